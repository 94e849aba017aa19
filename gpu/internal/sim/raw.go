package sim

import (
	"slices"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/vec"
)

// target is an allocation that raw pointers can point into.
type target struct {
	origin   int64 // the ir.Raw of its first byte
	address  int64 // the same as the machine addresses it
	size     int64
	constant bool
	within   job.Within
}

// numbered returns the id of each allocation, giving one to those that have none.
func numbered(j *job.Job) []int {
	ids, next := make([]int, len(j.Memory)), ir.FirstID
	for i := range j.Memory {
		ids[i] = j.Memory[i].ID
	}
	for i := range ids {
		for ; ids[i] == 0; next++ {
			if !slices.Contains(ids, next) {
				ids[i] = next
			}
		}
	}
	return ids
}

// findTargets lists the allocations by id.
func (l *launch) findTargets() {
	l.ids, l.targets = numbered(l.Job), map[int64]*target{}
	add := func(id int, t target) {
		t.origin, l.targets[int64(id)] = int64(ir.RawAddress(id, 0)), &t
	}
	for i, id := range l.ids {
		add(id, target{address: address(l.globalSpace(i), 0), size: int64(l.Memory[i].Size()), constant: l.regions[len(l.Shared)+i].Constant})
	}
	for i, s := range l.Kernel.Shared {
		add(code.FirstSharedID+i, target{
			address: address(observedSpaces+i, 0), size: int64(l.regions[i].Bytes), within: job.Within{Name: s.Name, Shared: true, Dynamic: s.Dynamic},
		})
	}
	for i, local := range l.program.Locals {
		base, _ := l.input(local.Base)
		add(code.FirstLocalID+i, target{address: base + int64(local.Offset), size: int64(local.Size), within: job.Within{Name: local.Name}})
	}
}

// rawOfParam returns the ir.Raw of a slice parameter.
func (l *launch) rawOfParam(index int) int64 {
	arg := l.Args[index]
	if a := &l.Memory[arg.Memory]; arg.Address != 0 || a.Size() == 0 && a.ID == 0 {
		return int64(arg.Address)
	}
	return int64(ir.RawAddress(l.ids[arg.Memory], arg.Offset))
}

// targetOf returns what a pointer of the running instruction points into, or nil.
func (g *group) targetOf(pointer int64) *target {
	last, id := &g.m.targets[g.pc], int64(uint64(pointer)>>ir.RawShift)
	if *last == nil || ((*last).origin^pointer)>>ir.RawShift != 0 {
		*last = g.m.launch.targets[id]
	}
	return *last
}

// soleTarget returns what a pointer that is not varying points into, if that is one
// allocation in all lanes, with bounds on its offset there.
func (g *group) soleTarget(pointer *value) (t *target, lo, hi int64) {
	lo, hi, ok := g.span(pointer)
	if !ok || (lo^hi)>>ir.RawShift != 0 {
		return nil, 0, 0
	}
	if t = g.targetOf(lo); t == nil {
		return nil, 0, 0
	}
	return t, lo - t.origin, hi - t.origin
}

// resolve stops the lanes whose raw pointer is bad, and gives the others an address in its place.
func (g *group) resolve(in *code.Instr, pointer, index *value) {
	t, lo, hi := g.soleTarget(pointer)
	valid, near := t != nil && g.allValid(in, t, pointer, lo, hi, index), false
	if !valid {
		valid, near = g.resolveLanes(in, pointer, index)
	}
	if !valid {
		if g.checkPointers(in, pointer, index); g.mask.Count == 0 {
			return
		}
		g.resolveLanes(in, pointer, index)
	}
	switch {
	case t != nil:
		g.putShaped(in, pointer.scalar-t.origin+t.address, pointer.shape())
	case near:
		g.putPointers(in)
	default:
		g.put(in)
	}
}

// regionsApart is the least distance between two addresses that are each near another region.
const regionsApart = 1 << (code.RegionShift - 1)

// resolveLanes leaves each lane's address in g.result, unless some access is a fault. It also
// reports whether all are near their regions, so that a pattern of them shows if those differ.
func (g *group) resolveLanes(in *code.Instr, pointer, index *value) (valid, near bool) {
	near = true
	pointers, indexes, result := g.ints(g.expanded(pointer, 8, 0)), g.ints(g.expanded(index, 8, 1)), g.ints(g.result)
	var t *target
	for lane := range g.mask.All() {
		raw := pointers[lane]
		if t == nil || (t.origin^raw)>>ir.RawShift != 0 {
			if t = g.targetOf(raw); t == nil {
				return false, false
			}
		}
		if t.fault(in, raw, indexes[lane]) != 0 {
			return false, false
		}
		result[lane], near = raw-t.origin+t.address, near && within(raw-t.origin, regionsApart/2)
	}
	return true, near
}

// allValid is a quick test of an access whose pointer is from lo to hi bytes into t. It may say no in error.
func (g *group) allValid(in *code.Instr, t *target, pointer *value, lo, hi int64, index *value) bool {
	e := in.Extent
	if ((pointer.scalar-t.origin)|pointer.shape().Bits|in.Scale)&(e.Align-1) != 0 || e.Writes && t.constant || in.Scale > 1<<20 {
		return false
	}
	lo, room := lo+in.Offset, t.size-e.Bytes-(hi+in.Offset)
	first, last, ok := g.span(index)
	if !ok && in.Most != 0 {
		first, last, ok = 0, in.Most, true
	}
	if ok && within(first, 1<<40) && within(last, 1<<40) && lo+in.Scale*first >= 0 && in.Scale*last <= room {
		return true
	}
	if index.form == uniform || lo < 0 || room < 0 {
		return false
	}
	from, n := g.chunks()
	indexes, each := g.operand(index, 8, from, 0)
	g.word = room/in.Scale + 1
	vec.LessU.Fast(unsafe.Add(g.result, from/8), indexes, unsafe.Pointer(&g.word), each, vec.One, n)
	return g.failing(&value{form: varying, lanes: g.result}).Count == 0
}

// badPointer returns the fault of one lane's access, or 0.
func (g *group) badPointer(in *code.Instr, pointer, index int64) job.FaultKind {
	switch t := g.targetOf(pointer); {
	case t != nil:
		return t.fault(in, pointer, index)
	case within(pointer, ir.RawBias):
		return job.NilPointer
	}
	return job.WildPointer
}

func (t *target) fault(in *code.Instr, pointer, index int64) job.FaultKind {
	e := in.Extent
	switch at := pointer - t.origin + in.Scale*index; {
	case at+in.Offset < 0 || at+in.Offset > t.size-e.Bytes:
		return job.OutOfBounds
	case at&(e.Align-1) != 0:
		return job.Misaligned
	case e.Writes && t.constant:
		return job.ReadOnly
	}
	return 0
}

// checkPointers stops the lanes whose access is a fault, one kind of fault at a time.
func (g *group) checkPointers(in *code.Instr, pointer, index *value) {
	for g.mask.Count > 0 {
		var kind job.FaultKind
		failed := &g.split
		clear(failed.Bits[:])
		for lane := range g.mask.All() {
			if bad := g.badPointer(in, pointer.in(lane, 8), index.in(lane, 8)); bad != 0 && (kind == 0 || bad == kind) {
				kind = bad
				failed.Set(lane)
			}
		}
		if kind == 0 {
			return
		}
		failed.Measure(g.words)
		raw := pointer.in(failed.Lo, 8)
		f := job.Fault{Kind: kind, Address: uint64(raw), Values: [4]int64{index.in(failed.Lo, 8), 0, in.Extent.Size}}
		if t := g.targetOf(raw); t != nil {
			f.Values[1], f.Values[3], f.Within = raw-t.origin, t.size, t.within
		}
		if kind == job.Misaligned {
			f.Values[1], f.Values[2] = f.Values[1]+in.Scale*f.Values[0], in.Extent.Align
		}
		g.fault(in.Site, failed, f)
	}
}
