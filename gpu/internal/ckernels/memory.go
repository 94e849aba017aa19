package ckernels

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/cprogram/libc"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
)

// memory is what one launch can reach. It is a [devicecode.Memory].
type memory struct {
	*module
	pointers    []*pointer
	allocations []job.Allocation // by id, from ir.FirstID
}

// pointer is a slice or a buffer among the arguments.
type pointer struct {
	data             []byte // where its address goes
	buffer           *buffer.Buffer
	host             []byte
	id, offset, size int
}

func (p *pointer) start() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p.host))) }

// place gives an allocation to each buffer and to each group of slices that overlap, and
// every pointer its address. Ids are in the order of the arguments, so that a launch is repeatable.
func (m *memory) place() {
	sorted := slices.SortedFunc(slices.Values(m.pointers), func(a, b *pointer) int { return cmp.Compare(a.start(), b.start()) })
	spans, span := map[*pointer]*pointer{}, new(pointer)
	for _, p := range sorted {
		if len(p.host) == 0 {
			continue
		}
		if p.start() >= span.start()+uintptr(len(span.host)) {
			span = &pointer{host: p.host}
		}
		p.offset, spans[p] = int(p.start()-span.start()), span
		span.host = unsafe.Slice(&span.host[0], max(len(span.host), p.offset+p.size))
	}
	m.allocations = slices.Clone(m.variables)
	for i, p := range m.pointers {
		same := slices.IndexFunc(m.pointers[:i], func(q *pointer) bool {
			return p.buffer != nil && q.buffer == p.buffer || spans[p] != nil && spans[q] == spans[p]
		})
		if same >= 0 {
			p.id = m.pointers[same].id
		} else {
			p.id = ir.FirstID + len(m.allocations)
			m.allocations = append(m.allocations, job.Allocation{ID: p.id, Name: "memory", Buffer: p.buffer, Host: cmp.Or(spans[p], p).host})
		}
		binary.LittleEndian.PutUint64(p.data, ir.RawAddress(p.id, p.offset))
	}
}

// trim ends each array where its slice or view does, not where its allocation does.
func (m *memory) trim(j *job.Job) {
	for i, param := range j.Kernel.Params {
		if param.Var.Of.Kind != ir.Slice {
			continue
		}
		arg, size := &j.Args[i], -1
		for _, p := range m.pointers {
			if p.id == j.Memory[arg.Memory].ID && p.offset == arg.Offset {
				size = max(size, p.size)
			}
		}
		if size >= 0 {
			arg.Len = size / param.Var.Of.Elem.Size
		}
	}
}

func (m *memory) Find(address uint64) (job.Allocation, bool) {
	id, _ := ir.SplitRaw(address)
	if i := id - ir.FirstID; i >= 0 && i < len(m.allocations) {
		return m.allocations[i], true
	}
	return job.Allocation{}, false
}

func (m *memory) All() []job.Allocation { return m.allocations }

func (m *memory) Global(v *tree.Var) uint64 { return ir.RawAddress(m.ids[v.Symbol], 0) }

func (m *memory) Explain(uint64) string { return "" }

func (m *memory) Printf(format string, args []uint64) []byte {
	return libc.FormatForKernel(format, args, func(address uint64) []byte {
		a, _ := m.Find(address)
		data, _ := a.Bytes() // what cannot be had is no string
		if _, offset := ir.SplitRaw(address); offset >= 0 && offset < len(data) {
			return data[offset:]
		}
		return nil
	})
}
