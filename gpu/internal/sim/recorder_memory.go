package sim

import (
	"math"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
)

// address sees an instruction that has an address, before its index is checked.
func (r *recorder) address(in *code.Instr) {
	static := r.regs[in.A].data == nil && r.regs[in.B].data == nil && r.regs[in.C].data == nil
	if !static || r.g.regs[in.A].form == varying || in.Op == code.Atomic && (in.Atomic != ir.AtomicAdd || in.Dst != 0) {
		r.giveUp()
		return
	}
	if in.Bounded() && (r.regs[in.B].slope != 0 || r.regs[in.C].slope != 0) && (!r.keepLess(in.B, 0) || !r.keepLess(in.B, in.C)) {
		r.giveUp()
	} else if in.Op == code.Address {
		r.putStatic(in, r.addressSlope(in))
	} else if in.Op == code.Resolve {
		r.resolve(in)
	}
}

// resolve narrows the tape to the blocks in which a raw pointer stays in its allocation.
func (r *recorder) resolve(in *code.Instr) {
	g := r.g
	pointer, slope := &g.regs[in.A], r.addressSlope(in)
	t, first, last := g.soleTarget(pointer)
	if t == nil || !within(r.regs[in.A].slope, maxSlope) || !within(slope, maxSlope) || slope%in.Extent.Align != 0 {
		r.giveUp()
		return
	}
	if slope != 0 || r.regs[in.A].slope != 0 {
		lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
		for lane := range g.mask.All() {
			at := pointer.in(lane, 8) - t.origin + in.Offset + in.Scale*g.regs[in.B].in(lane, 8)
			lo, hi = min(lo, at), max(hi, at)
		}
		r.keepSign(lo, slope)
		r.keepSign(t.size-in.Extent.Bytes-hi, -slope)
		r.keepSign(first+ir.RawBias, r.regs[in.A].slope)
		r.keepSign(ir.RawBias-1-last, -r.regs[in.A].slope)
	}
	r.putStatic(in, r.regs[in.A].slope)
}

func (r *recorder) addressSlope(in *code.Instr) int64 {
	return r.regs[in.A].slope + in.Scale*r.regs[in.B].slope
}

// access puts on the tape the access that g.access describes.
func (r *recorder) access(in *code.Instr, pattern *lanes.Pattern, region int, data []byte) {
	g, cell := r.g, in.Cell
	a := tapedAccess{Access: g.access, space: &g.m.spaces[region], base: g.access.Base, slope: r.addressSlope(in)}
	if region == frameSpace && a.slope != 0 { // a step within a frame is no fixed step in memory
		r.giveUp()
		return
	}
	if a.Packed = (watch.Packed{}); pattern == nil {
		a.Index = r.keep(a.Index)
	}
	if region >= observedSpaces && g.m.checked {
		r.observed(in, a, g.m.launch.regions[region-observedSpaces].Shared)
	}
	memory := unsafe.Pointer(unsafe.SliceData(data))
	move := func(f vec.Transfer, register unsafe.Pointer, index []int64) {
		if len(index) == 0 {
			return
		}
		base, slope, scale, first, n := a.base, a.slope, a.Scale, &index[0], len(index)
		r.emit(func(shift int64) { f(register, memory, first, base+slope*shift, scale, n) })
	}
	dense := func(each, rows vec.Transfer, register unsafe.Pointer, index []int64) {
		lo, hi := g.mask.Lo, g.mask.Hi
		from, to := wholeChunks(rows, lo, hi)
		move(each, unsafe.Add(register, lo*cell.Lane), index[lo:from])
		move(rows, unsafe.Add(register, from*cell.Lane), index[from:to])
		move(each, unsafe.Add(register, to*cell.Lane), index[to:hi])
	}
	switch {
	case in.Op == code.Load:
		room := r.room()
		switch {
		case pattern == lanes.Flat:
			move(cell.Load, room, a.Index[:1])
		case g.mask.Dense():
			dense(cell.Load, loadRows(cell, pattern, a.Scale), room, a.Index)
		default:
			dense(cell.Load, nil, room, r.keep(g.safeIndex()))
		}
		r.putData(in, room, pattern == lanes.Flat)
	case in.Op == code.Store && g.mask.Dense():
		dense(cell.Store, storeRows(cell, pattern, a.Scale), r.expanded(in.D, cell.Lane), a.Index)
	case in.Op == code.Store:
		values, index := r.packed(in, a.Index)
		move(cell.Store, values, index)
	default:
		values, index := r.packed(in, a.Index)
		add, base, slope, scale := a.space.adder(in.Kind), a.base, a.slope, a.Scale
		r.emit(func(shift int64) { add(values, vec.Each, memory, index, base+slope*shift, scale) })
	}
}

// packed returns the operand and the index of the running lanes, side by side.
func (r *recorder) packed(in *code.Instr, index []int64) (unsafe.Pointer, []int64) {
	active, packedIndex := make([]int64, 0, r.g.mask.Count), make([]int64, 0, r.g.mask.Count)
	for lane := range r.g.mask.All() {
		active, packedIndex = append(active, int64(lane)), append(packedIndex, index[lane])
	}
	room := r.room()
	r.pick(room, r.expanded(in.D, in.Cell.Lane), in.Cell.Lane, active)
	r.used = append(r.used, room)
	return room, packedIndex
}

// observed notes what the observers must hear of an access when it is replayed.
func (r *recorder) observed(in *code.Instr, a tapedAccess, shared bool) {
	if shared {
		if a.slope != 0 {
			r.giveUp()
		}
		return
	}
	r.left -= 2 * stepBytes
	if a.Pattern == nil || a.Set.Sparse == nil {
		if r.mask == nil || *r.mask != r.g.mask {
			r.mask = new(r.g.mask)
		}
		a.Mask = r.mask
	} else {
		a.Mask = a.Set.Sparse
	}
	// An access costs the same in every block if it moves by whole sectors.
	if a.slope%device.SectorBytes != 0 {
		r.uneven[in.Site] = true
	}
	if a.Site.Class.Changes() {
		a.lo, a.hi = r.g.access.Span()
	}
	r.accesses = append(r.accesses, a)
}

func (r *recorder) barrier() {
	if n := len(r.accesses); n > 0 && r.accesses[n-1].space != nil {
		r.accesses = append(r.accesses, tapedAccess{})
	}
}
