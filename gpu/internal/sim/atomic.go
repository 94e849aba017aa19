package sim

import (
	"math"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/device"
)

// atomic applies an atomic lane by lane. It needs no real atomics, since no two
// machines ever update the same memory.
func (g *group) atomic(in *code.Instr, s *space, data []byte) {
	a, operand := &g.access, &g.regs[in.D]
	memory := unsafe.Pointer(unsafe.SliceData(data))
	var followed *watch.Region
	if o := g.m.order; o != nil && o.Follows() && s.region != nil && (s.region.Use&ir.Fetches != 0 || g.m.program.Volatile) {
		followed = s.region
		o.Step()
	}
	adds := in.Atomic == ir.AtomicAdd && (!g.m.comparesStores || !s.polled || s.sum != nil) && followed == nil
	if adds && in.Dst == 0 {
		index := a.Index[g.mask.Lo:g.mask.Hi]
		values, mask := g.operand(operand, in.Cell.Lane, g.mask.Lo, 0)
		if !g.mask.Dense() {
			values, index = g.packed(g.expanded(operand, in.Cell.Lane, 0), in.Cell.Lane)
			mask = vec.Each
		}
		s.adder(in.Kind)(values, mask, memory, index, a.Base, a.Scale)
		g.m.version++
		return
	}
	values, mask := g.operand(operand, in.Cell.Lane, 0, 0)
	inTurns := g.n > warpSize && (g.m.launch.program.oneAtomic || g.m.launch.interleaved) && (in.Dst != 0 || !in.Atomic.Combines())
	for turn := range device.Warps(g.n) {
		warp := turn
		if inTurns {
			warp = g.m.warpAt(turn)
		}
		if adds {
			fetchers[in.Kind](g.result, values, mask, memory, a.Index, a.Base, a.Scale, warp*warpSize, g.mask.Warp(warp))
			g.m.version++
			continue
		}
		for lane := range lanes.In(g.mask.Warp(warp)) {
			g.atomicIn(in, warp*warpSize+lane, memory, followed)
		}
	}
	if in.Dst != 0 {
		g.put(in)
	}
}

func (g *group) atomicIn(in *code.Instr, lane int, memory unsafe.Pointer, followed *watch.Region) {
	p, size := unsafe.Add(memory, g.access.Offset(lane)), uint8(in.Cell.Lane)
	old := loadScalar(p, in.Kind)
	now := update(in.Atomic, in.Kind, old, g.regs[in.D].in(lane, size))
	if in.Atomic == ir.AtomicCAS && old != g.regs[in.Args[0]].in(lane, size) {
		now = old
	}
	if now != old {
		setLane(p, 0, uint8(in.Cell.Width), now)
		g.m.version++
	}
	setLane(g.result, lane, size, old)
	if followed != nil {
		g.m.order.Sync(&watch.Sync{
			Site: in.Site, Region: followed, Offset: g.access.Offset(lane), Width: in.Cell.Width, Thread: g.first + lane,
			Fetches: in.Dst != 0, Old: old, New: loadScalar(p, in.Kind),
		})
	}
}

var adders = [...]vec.Scatter{
	ir.I32: vec.AddAt[int32, int64], ir.U32: vec.AddAt[int32, int64], ir.I64: vec.AddAt[int64, int64], ir.U64: vec.AddAt[int64, int64],
	ir.F32: vec.AddAt[float32, float32], ir.F64: vec.AddAt[float64, float64],
}

var fetchers = [...]vec.Fetch{
	ir.I32: vec.FetchAdd[int32, int64], ir.U32: vec.FetchAdd[uint32, int64], ir.I64: vec.FetchAdd[int64, int64], ir.U64: vec.FetchAdd[int64, int64],
	ir.F32: vec.FetchAdd[float32, float32], ir.F64: vec.FetchAdd[float64, float64],
}

// update returns what an atomic leaves in memory, given register values.
func update(op ir.AtomicOp, kind ir.Kind, old, operand int64) int64 {
	switch {
	case op == ir.AtomicLoad:
		return old
	case op == ir.AtomicAnd:
		return old & operand
	case op == ir.AtomicOr:
		return old | operand
	case op == ir.AtomicXor:
		return old ^ operand
	case op == ir.AtomicInc:
		return (old + 1) * truth(old < operand)
	case op == ir.AtomicDec && old > 0 && old <= operand:
		return old - 1
	case !op.Combines():
		return operand
	case kind == ir.F32:
		return int64(math.Float32bits(arithmetic(op, math.Float32frombits(uint32(old)), math.Float32frombits(uint32(operand)))))
	case kind == ir.F64:
		return int64(math.Float64bits(arithmetic(op, math.Float64frombits(uint64(old)), math.Float64frombits(uint64(operand)))))
	case kind == ir.U64:
		return int64(arithmetic(op, uint64(old), uint64(operand)))
	}
	return arithmetic(op, old, operand)
}

func arithmetic[T int64 | uint64 | float32 | float64](op ir.AtomicOp, old, operand T) T {
	switch op {
	case ir.AtomicAdd:
		return old + operand
	case ir.AtomicMin:
		return min(old, operand)
	default:
		return max(old, operand)
	}
}

// privateCopy returns a worker's own copy of integers that one commuting atomic changes.
func privateCopy(data []byte, param *ir.Param) []byte {
	// The slack keeps two workers' copies out of one cache line.
	own := buffer.Aligned(len(data) + cacheLine)[:len(data)]
	if op, _ := soleAtomic(param.Use); op != ir.AtomicAdd && op != ir.AtomicXor {
		copy(own, data)
	}
	return own
}

// combine applies a private copy to the memory that it stands for.
func combine(data, own []byte, param *ir.Param) {
	op, _ := soleAtomic(param.Use)
	elem := param.Var.Of.Elem
	for at := 0; at < len(data); at += elem.Size {
		p := unsafe.Pointer(&data[at])
		setLane(p, 0, uint8(elem.Size), update(op, elem.Kind, loadScalar(p, elem.Kind), loadScalar(unsafe.Pointer(&own[at]), elem.Kind)))
	}
}
