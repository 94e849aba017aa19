package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/memlimit"
)

// maxCheckedBytes is the most global memory that a checked launch may be able to change.
// The checks can need several times as much again.
const maxCheckedBytes = 1 << 30

// detectorFactor is how many times its arrays' size the records of a narrow run take.
const detectorFactor = 5

// memory is the global memory of a launch.
type memory struct {
	job  *job.Job
	data [][]byte // by allocation, as is the next
	undo []*undo  // nil where nothing can change, and in a launch that is not checked
}

func load(j *job.Job, o Options) (*memory, error) {
	m := &memory{job: j, data: make([][]byte, len(j.Memory)), undo: make([]*undo, len(j.Memory))}
	for i := range j.Memory {
		a := &j.Memory[i]
		data, err := a.Bytes()
		if err != nil {
			return nil, err
		}
		if a.Use.Changes() {
			if o.OnCopy {
				data = append(buffer.Aligned(len(data))[:0], data...)
			} else if a.Buffer != nil {
				a.Buffer.ChangedOnHost()
			}
			if o.Checked || o.trial != nil {
				m.undo[i] = newUndo(data)
			}
		}
		m.data[i] = data
	}
	return m, nil
}

// affordable refuses a launch whose checks would not fit in memory. A detector needs as
// much for a byte as for a 32-bit number, so in a narrow run each counts as one.
func affordable(j *job.Job, o Options, narrow bool) error {
	if !o.Checked {
		return nil
	}
	changing, charged := 0, 0
	for i := range j.Memory {
		if a := &j.Memory[i]; a.Use.Changes() && a.Size() > 0 {
			changing += a.Size()
			charged += a.Size() / max(1, a.Unit) * max(a.Unit, 4*int(truth(narrow)))
		}
	}
	limit := int64(maxCheckedBytes)
	if charged > 1<<20 { // asking costs more than a small launch does
		if allowed := memlimit.Bytes(); allowed < math.MaxInt64 {
			limit = min(limit, allowed/8)
		}
	}
	switch {
	case int64(changing) > limit:
		return fmt.Errorf("%w: the kernel can write %d MiB of arrays, and the limit is %d MiB; use smaller arrays, or launch with gpu.Config{Unchecked: true}",
			ErrTooLarge, changing>>20, limit>>20)
	case int64(charged) > limit:
		return fmt.Errorf("%w: it may have a race, and finding out takes a record of each of %d numbers, where the limit is %d; launch it on smaller arrays",
			ErrTooLarge, charged/4, limit/4)
	case narrow && charged > 1<<20 && !memlimit.Fits(detectorFactor*int64(charged)):
		return fmt.Errorf("%w: it may have a race, and finding out takes %d MiB, more than the memory limit leaves; launch it on smaller arrays, or set those that you no longer need to nil",
			ErrTooLarge, detectorFactor*charged>>20)
	}
	return nil
}

// restore undoes a wide run.
func (m *memory) restore() {
	for _, u := range m.undo {
		if u != nil {
			u.restore()
		}
	}
}

// restoreSlices leaves slices as a card does when it is interrupted: they are not copied back.
func (m *memory) restoreSlices() {
	for i, u := range m.undo {
		if u != nil && m.job.Memory[i].Buffer == nil {
			u.restore()
		}
	}
}

func (m *memory) release() {
	for i, u := range m.undo {
		if u != nil {
			u.release()
			m.undo[i] = nil
		}
	}
}

// regions describes the shared arrays, and after them the allocations, for observers.
func regions(j *job.Job, checked bool) []*watch.Region {
	all := make([]*watch.Region, 0, len(j.Shared)+len(j.Memory))
	add := func(r watch.Region, size, unit int) *watch.Region {
		r.Shift = uint(bits.TrailingZeros(uint(max(1, unit))))
		r.Bytes, r.Units = size, size>>r.Shift
		all = append(all, &r)
		return &r
	}
	for i, s := range j.Kernel.Shared {
		size, use, unit := 0, ir.Use(0), 8
		for other, alias := range j.Kernel.Shared {
			if other == i && !s.Dynamic || alias.Dynamic && sharedRegion(j.Kernel, other) == i {
				size, use, unit = j.Shared[i].Len*s.Elem.Size, use|alias.Use, min(unit, alias.Elem.Unit(), cmp.Or(alias.Unit, unit))
				if s.Dynamic {
					size = j.SharedBytes - j.Shared[i].Offset
				}
			}
		}
		add(watch.Region{Shared: true, Index: i, Origin: j.Shared[i].Offset, Use: use}, size, unit)
	}
	for i := range j.Memory {
		a := &j.Memory[i]
		r := add(watch.Region{Index: i, Use: a.Use}, a.Size(), a.Unit)
		for p, param := range j.Kernel.Params {
			r.Constant = r.Constant || param.Constant && j.Args[p].Memory == i
		}
		if !checked {
			continue
		}
		words := lanes.Words(r.Units)
		if a.Buffer != nil && a.Buffer.Defined != nil {
			r.Defined = a.Buffer.DefinedUnits(1 << r.Shift)
		}
		if r.NeedsChecks() {
			r.Written, r.Read = make([]uint64, words), make([]uint64, words)
		}
	}
	return all
}

// sharedRegion returns the region of a shared array. All dynamic ones have that of the first.
func sharedRegion(k *ir.Kernel, index int) int {
	if !k.Shared[index].Dynamic {
		return index
	}
	return slices.IndexFunc(k.Shared, func(s *ir.Shared) bool { return s.Dynamic })
}

// parameters lays out the parameters that are not slices, for kernels that index them
// or take their address, and returns where each begins.
func parameters(j *job.Job) (data []byte, offsets []int) {
	offsets = make([]int, len(j.Args))
	size := 0
	for i, arg := range j.Args {
		offsets[i] = size
		size += ir.AlignUp(len(arg.Value), 8)
	}
	data = buffer.Aligned(size)
	for i, arg := range j.Args {
		copy(data[offsets[i]:], arg.Value)
	}
	return data, offsets
}
