package native

import (
	"maps"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
)

// Plan is the guess at a kernel's machine code.
type Plan struct {
	*code.Program
	steps []step
	lines []source.Pos // in source order
	local []bool       // by site: it accesses local memory

	Registers, LocalBytes int // of a thread
}

// rate says that something runs share times for each time that the simulator runs the instruction at.
type rate struct {
	at    int
	share float64
}

type step struct {
	pc, line int
	rate
	price
	space space
	// turns is the least that a request for global memory takes. For shared memory it is the cost against loading each element by itself.
	turns float64
	// merged says that the lanes of an atomic combine their operands first.
	merged  bool
	fusible bool // it is a product that FastMath would make one with its sum
	// What it adds to the critical path, each time that the simulator runs it.
	globalWaits, sharedWaits, waits float64
	// together is how many rounds share that wait, if the loop that starts at enter has as many.
	together float64
	enter    int
}

// Compile returns the plan for a program. A Go kernel is compiled for its block's shape,
// and fuses multiplies with adds only with FastMath.
func Compile(p *code.Program, block record.Dim, fastMath bool) *Plan {
	isC := p.Kernel.Language == language.C
	if isC {
		block = record.Dim{}
	}
	a := &analysis{
		Program: p, fused: isC || fastMath, regs: make([]*value, p.Registers), results: make([]*value, len(p.Code)),
		nests: make([][]*loop, len(p.Code)), numbered: map[key]*value{}, memory: new(value), indexed: map[int]bool{},
	}
	for r, in := range p.Inputs {
		a.regs[r] = a.input(in, block.Axes())
	}
	a.number()
	a.markUses()
	plan := &Plan{Program: p, local: make([]bool, len(p.Sites)), Registers: a.registers()}
	for slot := range a.indexed {
		plan.LocalBytes += p.Slots[slot]
	}
	a.schedule(plan)
	plan.numberLines()
	return plan
}

func (p *Plan) numberLines() {
	lineOf := func(s *step) source.Pos {
		if in := &p.Code[s.pc]; in.Op.Addresses() {
			return in.Site.Pos.WholeLine()
		}
		return p.Origins[s.pc].Pos.WholeLine()
	}
	numbers := map[source.Pos]int{}
	for i := range p.steps {
		numbers[lineOf(&p.steps[i])] = 0
	}
	p.lines = slices.SortedFunc(maps.Keys(numbers), source.Pos.Compare)
	for i, line := range p.lines {
		numbers[line] = i
	}
	for i := range p.steps {
		p.steps[i].line = numbers[lineOf(&p.steps[i])]
	}
}

// Local reports whether a site accesses an array that lives in local memory.
func (p *Plan) Local(site *code.Site) bool { return p.local[site.ID] }

func (a *analysis) hasEffect(pc int) bool {
	in := &a.Code[pc]
	return in.Dst == 0 || in.Op == code.Atomic || in.Op == code.Barrier
}

// markUses counts the uses of each value that an effect depends on, and finds where each is last needed.
func (a *analysis) markUses() {
	var pending []*value
	for pc, v := range a.results {
		if v != nil && a.hasEffect(pc) {
			v.uses, pending = 1, append(pending, v)
		}
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, o := range v.operands {
			o.last = max(o.last, v.first)
			for _, l := range a.nests[v.first] {
				if o.first < int(l.Head)-1 {
					o.last = max(o.last, int(l.End))
				}
			}
			if o.uses++; o.uses == 1 {
				pending = append(pending, o)
			}
		}
	}
}

// registers is the most values that are live at once, with the arrays that stay in
// registers and what every kernel needs for addresses and for loads in flight.
func (a *analysis) registers() int {
	const reserved, scarce = 8, 32 // beside so many in arrays, the compiler spends none on loading ahead
	change := make([]int, len(a.Code)+1)
	for _, v := range a.all {
		if v.uses == 0 || v.constant || v.last <= v.first || v.pc < 0 && len(v.operands) == 0 && !v.perLane {
			continue
		}
		words := 1
		if v.pc >= 0 && a.Code[v.pc].Size == 0 {
			continue // a predicate
		} else if v.pc >= 0 && (a.Code[v.pc].Kind == ir.F64 || a.wide(v.pc)) {
			words = 2
		}
		change[v.first] += words
		change[v.last] -= words
	}
	most, live, arrays := 0, 0, a.accumulators()
	for pc, by := range change[:len(a.Code)] {
		live += by
		ahead := 0
		if nest := a.nests[pc]; arrays < scarce && len(nest) > 0 && nest[len(nest)-1].overlaps && nest[len(nest)-1].loads > 0 {
			ahead = loadsInFlight / 2
		}
		most = max(most, live+ahead)
	}
	return reserved + most + arrays
}

// accumulators is the words of the arrays in registers that a loop which is not unrolled
// keeps. Any other array is spread out over straight code, where few of its elements are live at once.
func (a *analysis) accumulators() (words int) {
	outside, kept := map[int]bool{}, map[int]bool{}
	for pc, v := range a.results {
		if in := &a.Code[pc]; v != nil && in.Op.Addresses() && in.Op != code.Address && v.operands[0].space == frame {
			slot := a.slotOf(in, v.operands[0])
			if !slices.ContainsFunc(a.nests[pc], func(l *loop) bool { return !l.whole }) {
				outside[slot] = true
			} else if outside[slot] && !a.indexed[slot] && !kept[slot] {
				kept[slot], words = true, words+(a.Slots[slot]+3)/4
			}
		}
	}
	return words
}

// rateOf says how often something at pc runs that changes in some loops, and in some of those only by a constant.
func (a *analysis) rateOf(pc int, varies, offset loops) rate {
	r, movable := rate{pc, 1}, true
	for depth, l := range slices.Backward(a.nests[pc]) {
		switch bit := loops(1) << depth; {
		case varies&bit == 0 && movable && r.share == 1:
			r.at = int(l.Head) - 1
		case varies&bit == 0 && l.whole, offset&bit != 0:
			r.share /= float64(l.unroll)
			movable = movable && l.whole
		default:
			movable = false
		}
	}
	return r
}

// schedule prices each instruction, and follows the dependences through the code as if each
// started as soon as it could. An instruction is on the critical path by as much as it ends after all before it.
func (a *analysis) schedule(plan *Plan) {
	folded, fusible := map[*value]bool{}, map[*value]bool{}
	for pc, v := range a.results {
		if v == nil || v.uses == 0 {
			continue
		} else if a.fused || a.Code[pc].Op == code.Add {
			folded[a.fusedInto(pc, v)] = true
		} else {
			fusible[a.fusedInto(pc, v)] = true
		}
	}
	var floor, horizon, stored float64
	for pc := range a.Code {
		in, v := &a.Code[pc], a.results[pc]
		if in.Op == code.Enter || in.Op == code.Repeat || in.Op == code.Barrier || in.Op == code.Jump {
			floor = horizon
		}
		if v == nil || v.uses == 0 || v.constant || in.Op == code.Branch && v.operands[0].constant {
			continue
		}
		start := max(floor, readyAt(v.operands, pc))
		s := a.stepFor(plan, pc, v)
		if s.fusible = fusible[v]; folded[v] {
			s.price = price{flops: s.flops}
		}
		switch in.Op {
		case code.Load:
			start = max(start, stored)
		case code.Store:
			if s.space == global {
				stored = start
			}
		case code.Branch:
			floor = start + s.cycles
		default:
		}
		v.ready = start + s.cycles
		if late := v.ready - horizon; late > 0 {
			horizon, late = v.ready, min(late, s.cycles)
			s.together, s.enter = a.overlap(pc, v)
			switch {
			case in.Op.Addresses() && s.cycles == globalCycles:
				s.globalWaits = late / globalCycles
			case in.Op.Addresses() && s.cycles == sharedCycles:
				s.sharedWaits = late / sharedCycles
			default:
				s.waits = late
			}
		}
		plan.steps = append(plan.steps, s)
		if in.Op.Addresses() && in.Op != code.Address && s.other > 0 {
			if base, index := v.operands[0], v.operands[1]; !index.constant {
				plan.steps = append(plan.steps, step{pc: pc, rate: a.rateOf(pc, base.varies|index.varies, base.steady()&index.steady()), price: price{integer: 1}})
			}
		}
	}
}

// readyAt looks through the variables that stand for one of several values.
func readyAt(values []*value, pc int) (at float64) {
	for _, v := range values {
		if v.pc < 0 && v.ready == 0 && len(v.operands) > 0 && v.first <= pc {
			v.ready = 1e-9 // so that a loop's variable is looked through once
			v.ready = max(v.ready, readyAt(v.operands, pc))
		}
		at = max(at, v.ready)
	}
	return at
}

// overlap returns how many rounds of unrolled loops wait for an instruction at once and, if
// the compiler does not know the rounds of the innermost, where that starts.
func (a *analysis) overlap(pc int, v *value) (together float64, enter int) {
	together, nest := 1.0, a.nests[pc]
	for depth, l := range slices.Backward(nest) {
		if !l.overlaps || v.carried>>depth&1 != 0 {
			break
		}
		if together *= float64(l.unroll); !l.whole {
			together, enter = loadsInFlight, int(l.Head)-1
			break
		}
	}
	if together > 1 {
		together = min(together, max(1, loadsInFlight/float64(max(1, nest[len(nest)-1].loads))))
	}
	return together, enter
}

func (a *analysis) stepFor(plan *Plan, pc int, v *value) step {
	in := &a.Code[pc]
	s := step{pc: pc, rate: a.rateOf(pc, v.varies, v.offset), turns: 1}
	if nest := a.nests[pc]; len(nest) > 0 {
		if l := nest[len(nest)-1]; pc == l.exit || pc == l.exit-1 {
			s.rate = rate{pc, 1 / float64(l.unroll)}
		}
	}
	if !in.Op.Addresses() || in.Op == code.Address {
		s.price = a.priceOf(pc, v)
		return s
	}
	base, index := v.operands[0], v.operands[1]
	if s.space = base.space; in.Request == 0 && in.Op != code.Atomic {
		s.share = 0 // a further part of a vector
	}
	switch s.space {
	case frame:
		// Only the simulator fills C's arrays with poison.
		if !a.indexed[a.slotOf(in, base)] || a.overwritten(pc) || in.Op == code.Store && v.operands[2].known && uint32(v.operands[2].literal) == buffer.Poison {
			return s
		}
		plan.local[in.Site.ID], s.cycles = true, globalCycles
	case constantBank:
		if base.constant && index.constant {
			return s
		}
		s.cycles = sharedCycles
	case shared:
		if s.cycles = sharedCycles; in.Op == code.Load && in.Scale == 4 && base.aligned && a.inFours(pc, index) {
			s.share, s.turns = s.share/4, broadcastTurns
		}
		// Shared memory has an instruction of its own for counting.
		s.merged = in.Op == code.Atomic && in.Atomic == ir.AtomicAdd && !in.Kind.Float() && v.operands[2].known && v.operands[2].literal == 1
	case global:
		if s.cycles = globalCycles; base.perLane || index.perLane {
			s.turns = laneAddressTurns
		}
	}
	if in.Op == code.Atomic && in.Atomic.Combines() && !in.Kind.Float() && !base.perLane && !index.perLane {
		s.merged = true
	}
	if s.other = 1; in.Dst == 0 {
		s.cycles = 0
	}
	return s
}

// inFours reports whether an index goes through neighbouring elements in an unrolled loop.
func (a *analysis) inFours(pc int, index *value) bool {
	for depth, l := range a.nests[pc] {
		if l.whole && l.unroll >= 4 && index.unit>>depth&1 != 0 {
			return true
		}
	}
	return false
}

// overwritten reports whether an instruction clears an array that is filled before it is read.
func (a *analysis) overwritten(pc int) bool {
	in := &a.Code[pc]
	if in.Op != code.Store || !a.Origins[pc].Declares || in.D != 0 {
		return false
	}
	slot := a.slotOf(in, a.results[pc].operands[0])
	for at := pc + 1; at < len(a.Code); at++ {
		next, v := &a.Code[at], a.results[at]
		if v != nil && (next.Op == code.Load || next.Op == code.Store) && v.operands[0].space == frame &&
			a.slotOf(next, v.operands[0]) == slot && !a.Origins[at].Declares {
			return next.Op == code.Store && v.operands[1].constant
		} else if v != nil && next.Op == code.Load && v.operands[0].space == frame {
			break
		}
	}
	return false
}
