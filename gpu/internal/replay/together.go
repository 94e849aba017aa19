package replay

import (
	"fmt"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
	"warpbook/internal/run/device"
)

// offer is what a thread brings to a barrier or a warp operation.
type offer struct {
	value
	vote   ir.VoteOp
	warp   *ir.Warp
	mask   uint32
	source int // the lane that a shuffle reads
}

func (t *thread) wait(s state, o offer) value {
	t.state, t.offer = s, o
	t.pause()
	t.mayDependOnOrder(t.doubt && (o.warp != nil || o.vote != ""))
	return t.result
}

func (t *thread) barrier(vote ir.VoteOp, v value) value {
	t.log("waits at the barrier", v.from)
	return t.wait(atBarrier, offer{value: v, vote: vote})
}

// release lets the threads at a barrier go on.
func release(waiting []*thread) {
	var votes value
	for _, t := range waiting {
		votes.bits, votes.from = votes.bits+t.offer.bits, join(votes.from, t.offer.from)
	}
	for _, t := range waiting {
		t.state, t.result, t.released = ready, votes, t.offer.vote == ""
		switch t.offer.vote {
		case ir.VoteAnd:
			t.result.bits = truth(votes.bits == uint64(len(waiting)))
		case ir.VoteOr:
			t.result.bits = truth(votes.bits != 0)
		default:
		}
	}
}

func (t *thread) warpOp(e *ir.Warp) value {
	if e.Op == ir.ActiveMask {
		return value{bits: uint64(t.active)}
	}
	o := offer{warp: e, mask: uint32(t.steering(e.Mask).bits), value: t.eval(e.Value)}
	if e.Op.Shuffles() {
		by, width := int(t.steering(e.Lane).bits%device.WarpSize), t.steering(e.Width).bits
		if width == 0 || width > device.WarpSize || width&(width-1) != 0 {
			t.fault(nil, "a shuffle's width cannot be %d", int64(width))
		}
		o.source = sourceLane(e.Op, t.id.Lane(), by, int(width))
	}
	v := t.wait(inWarpOp, o)
	if e.Op.Shuffles() && t.traced {
		t.log(fmt.Sprintf("gets %s from lane %d", format(e.Type().Kind, v.bits), o.source), nil)
	}
	return v
}

func sourceLane(op ir.WarpOp, lane, by, width int) int {
	first, source := lane&^(width-1), lane^by
	switch op {
	case ir.Shuffle:
		source = first | by&(width-1)
	case ir.ShuffleUp:
		if source = lane - by; source < first {
			return lane
		}
	case ir.ShuffleDown:
		source = lane + by
	default:
	}
	if source >= first+width {
		return lane
	}
	return source
}

var reductions = map[ir.WarpOp]ir.AtomicOp{
	ir.ReduceAdd: ir.AtomicAdd, ir.ReduceMin: ir.AtomicMin, ir.ReduceMax: ir.AtomicMax,
	ir.ReduceAnd: ir.AtomicAnd, ir.ReduceOr: ir.AtomicOr, ir.ReduceXor: ir.AtomicXor,
}

// exchange does a warp operation among the lanes that have met.
func exchange(met []*thread) {
	var byLane [device.WarpSize]value
	var lanes, votes uint64
	var all *node
	op := met[0].offer.warp.Op
	for _, t := range met {
		if byLane[t.id.Lane()] = t.offer.value; !op.Shuffles() {
			lanes, votes, all = lanes|1<<t.id.Lane(), votes|t.offer.bits&1<<t.id.Lane(), join(all, t.offer.from)
		}
	}
	for _, t := range met {
		v := value{from: all}
		switch {
		case op.Shuffles():
			v = byLane[t.offer.source] // 0 from a lane that is absent, as on the simulator
		case op.Reduces():
			v.bits = met[0].offer.bits
			for _, other := range met[1:] {
				v.bits = t.combine(reductions[op], t.offer.warp.Value, value{bits: v.bits}, value{bits: other.offer.bits}).bits
			}
		case op == ir.MatchAny || op == ir.MatchAll:
			for _, other := range met {
				v.bits |= truth(other.offer.bits == t.offer.bits) << other.id.Lane()
			}
			v.bits *= truth(op == ir.MatchAny || v.bits == lanes)
		case op == ir.Ballot:
			v.bits = votes
		default:
			v.bits = truth(votes == lanes || op == ir.Any && votes != 0)
		}
		v.how = nil // it is in another thread's names
		t.state, t.result = ready, v
	}
}

var operators = map[ir.AtomicOp]ir.Op{ir.AtomicAdd: ir.Add, ir.AtomicAnd: ir.And, ir.AtomicOr: ir.Or, ir.AtomicXor: ir.Xor}

// combine applies an atomic that combines to two values of the operand's type.
func (t *thread) combine(op ir.AtomicOp, operand ir.Expr, x, y value) value {
	both := []ir.Expr{operand, operand}
	if operator, ok := operators[op]; ok {
		return t.apply(&ir.Binary{Op: operator, X: operand, Y: operand}, both, x, y)
	}
	extreme := &ir.Math{Func: ir.Max, Result: operand.Type().Kind}
	if op == ir.AtomicMin {
		extreme.Func = ir.Min
	}
	return t.apply(extreme, both, x, y)
}

func (t *thread) atomic(e *ir.Atomic) value {
	pointer := t.steering(e.Ptr)
	p := t.at(pointer, e.Ptr.Type().Elem)
	if p.index = pointer.from; p.in == nil {
		t.fault(nil, "the pointer is nil")
	}
	args := t.evalAll(e.Args)
	t.mayDependOnOrder(!t.discards)
	old := t.inside(p).load()
	var now value
	switch {
	case e.Op == ir.AtomicLoad:
		return old
	case e.Op.Combines():
		now = t.combine(e.Op, e.Args[0], old, args[0])
	case e.Op == ir.AtomicCAS:
		if t.steer(join(old.from, args[0].from)); old.bits != args[0].bits {
			return old
		}
		now = args[1]
	case e.Op == ir.AtomicInc:
		now = value{bits: fold.Int(p.of.Kind, old.bits+1).Bits * truth(old.bits < args[0].bits), from: join(old.from, args[0].from)}
	case e.Op == ir.AtomicDec:
		if now = (value{bits: args[0].bits, from: join(old.from, args[0].from)}); old.bits > 0 && old.bits <= now.bits {
			now.bits = old.bits - 1
		}
	default:
		now = args[0]
	}
	if t.explained {
		p.how = pointedAt(pointer.how)
		t.wrote(p)
	}
	if p.store(now, t); t.traced {
		// What the element holds just then depends on the order of the threads, so only the operand is shown.
		last := args[len(args)-1]
		t.stored = nil
		t.log(fmt.Sprintf("atomic %s on %s, with %s", e.Op, p.name(), format(p.of.Kind, last.bits)), &node{a: last.from, b: p.index, steers: true})
	}
	return old
}
