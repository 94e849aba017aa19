package native

import (
	"slices"

	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/language"
)

// How far the compiler unrolls.
const (
	mostRounds  = 256  // of a loop that it writes out in full
	mostWritten = 8192 // instructions that those may come to
	partly      = 4    // rounds at a time of a simple inner loop
	// unknownRounds stands in for a count that the compiler knows and this package does not.
	unknownRounds = 8
	loadsInFlight = 16 // of one thread
)

type loop struct {
	*code.Loop
	exit     int // the branch that tests its condition, or -1
	unroll   int
	whole    bool                   // it is unrolled in full
	clobbers [constantBank + 1]bool // by space: it may change memory there
	// overlaps says that the loads of a round can start before the round before has ended.
	overlaps    bool
	loads       int
	loadsShared bool
	writes      map[code.Reg][]int
	heads       map[code.Reg]*value // the variables that go from round to round
}

// enter decides how a loop is unrolled, and gives the variables that it changes their values at its head.
func (a *analysis) enter(pc int) {
	l := &loop{Loop: a.Code[pc].Loop, exit: -1, unroll: 1, writes: map[code.Reg][]int{}, heads: map[code.Reg]*value{}}
	inner, leaves, straight := a.survey(l)
	steps := map[code.Reg]*code.Instr{}
	for r := range l.writes {
		steps[r] = a.stepOf(l, r)
	}
	if l.exit >= 0 {
		if rounds := a.rounds(l, steps); rounds > 0 && rounds <= mostRounds && rounds*int(l.End-l.Head) <= mostWritten {
			l.unroll, l.whole = rounds, true
		} else if !inner && !leaves && !l.Barrier && a.follows(l, l.exit, a.Code[l.exit].A, func(r code.Reg) bool { return l.writes[r] == nil || steps[r] != nil }) {
			l.unroll = partly
		}
	}
	l.overlaps = !l.clobbers[global] && (!l.clobbers[shared] || !l.loadsShared) && !leaves && (l.whole || l.unroll > 1 && straight)
	bit := loops(1) << len(a.nest)
	for r := range code.Reg(len(a.regs)) {
		start := a.regs[r]
		if start == nil || l.writes[r] == nil || a.Code[l.writes[r][0]].First {
			continue
		}
		v := value{pc: -1, first: pc, operands: []*value{start}, perLane: true, varies: a.every() | bit, carried: bit, space: start.space, slot: start.slot}
		if step := steps[r]; step != nil {
			by := a.read(step.B)
			fixed := l.writes[step.B] == nil && by.constant
			v.perLane, v.varies, v.carried, v.constant = start.perLane || by.perLane, start.varies|bit, 0, l.whole && start.constant && fixed
			if fixed && (step.Op == code.Add || step.Op == code.Sub) {
				v.offset, v.aligned = start.steady()|bit, start.aligned && by.aligned
			}
			if fixed && step.Op == code.Add && by.literal == 1 && start.aligned {
				v.unit = bit
			}
		}
		l.heads[r] = a.newValue(v)
	}
	for r, v := range l.heads {
		a.regs[r] = v
	}
	if a.nest = append(a.nest[:len(a.nest):len(a.nest)], l); l.clobbers[global] || l.clobbers[shared] {
		a.memory = new(value)
	}
}

// survey reports whether a loop has others in it, has a second way out, and is free of branches.
func (a *analysis) survey(l *loop) (inner, leaves, straight bool) {
	straight = true
	for pc := int(l.Head); pc < int(l.End); pc++ {
		in := &a.Code[pc]
		if in.Dst != 0 {
			l.writes[in.Dst] = append(l.writes[in.Dst], pc)
		}
		inFrame := in.Op.Addresses() && in.Site.InFrame()
		inShared := in.Op.Addresses() && in.Site.InShared()
		if clobbers(in) && !inFrame {
			l.clobbers[global] = l.clobbers[global] || !inShared || in.Op == code.Atomic
			l.clobbers[shared] = l.clobbers[shared] || inShared || !in.Op.Addresses()
		}
		switch {
		case in.Op == code.Enter:
			inner = true
		case in.Op == code.Load && !inFrame:
			l.loads, l.loadsShared = l.loads+1, l.loadsShared || inShared
			// Go's check of an index that comes from memory stays in, and is a way out.
			leaves = leaves || a.Kernel.Language != language.C && in.Most == 0 && a.loaded(l, pc, in.B)
		case in.Op == code.Branch && in.Target > l.End && l.exit < 0:
			l.exit = pc
		case in.Op == code.Exit, in.Op == code.Jump && in.Target > l.End:
			leaves = true
		case in.Op == code.Branch, a.function(pc).branches:
			straight = false
		}
	}
	return inner, leaves, straight
}

// loaded reports whether a register at pc is straight from a load in the loop.
func (a *analysis) loaded(l *loop, pc int, r code.Reg) bool {
	at, _ := a.source(l, pc, r)
	return at >= 0 && a.Code[at].Op == code.Load
}

// writer returns the last instruction of a loop before pc that writes a register, or -1.
func (l *loop) writer(pc int, r code.Reg) int {
	if before, _ := slices.BinarySearch(l.writes[r], pc); before > 0 {
		return l.writes[r][before-1]
	}
	return -1
}

// source follows a register at pc back through the instructions that only hand it on.
func (a *analysis) source(l *loop, pc int, r code.Reg) (at int, from code.Reg) {
	for at = l.writer(pc, r); at >= 0 && a.passes(&a.Code[at]); at = l.writer(at, r) {
		r = a.Code[at].A
	}
	return at, r
}

// follows reports whether a register at pc is plain arithmetic on registers that are ok at the head of the loop.
func (a *analysis) follows(l *loop, pc int, r code.Reg, ok func(code.Reg) bool) bool {
	const deepest = 6
	var visit func(pc int, r code.Reg, depth int) bool
	visit = func(pc int, r code.Reg, depth int) bool {
		at, r := a.source(l, pc, r)
		if at < 0 {
			return ok(r)
		}
		in := &a.Code[at]
		return depth < deepest && in.Op.Vector() && visit(at, in.A, depth+1) && visit(at, in.B, depth+1)
	}
	return visit(pc, r, 0)
}

// stepOf returns the instruction that advances an induction variable, or nil if r is none.
func (a *analysis) stepOf(l *loop, r code.Reg) *code.Instr {
	if len(l.writes[r]) != 1 {
		return nil
	}
	at, _ := a.source(l, int(l.End), r)
	if at < 0 {
		return nil
	}
	in := &a.Code[at]
	_, steps := fold(in.Op, 1, 1)
	if before, from := a.source(l, at, in.A); !steps || before >= 0 || from != r || !a.follows(l, at, in.B, func(r code.Reg) bool { return l.writes[r] == nil }) {
		return nil
	}
	return in
}

// rounds returns how often a loop goes round, or 0 if the compiler cannot know.
func (a *analysis) rounds(l *loop, steps map[code.Reg]*code.Instr) int {
	condition := a.Code[l.exit].A
	if !a.follows(l, l.exit, condition, func(r code.Reg) bool {
		return a.read(r).constant && (l.writes[r] == nil || steps[r] != nil && l.writes[steps[r].B] == nil && a.read(steps[r].B).constant)
	}) {
		return 0
	}
	at, _ := a.source(l, l.exit, condition)
	if at < 0 || a.Code[at].Op != code.Less {
		return unknownRounds
	}
	test := &a.Code[at]
	var sides, by [2]int64
	ops := [2]code.Op{code.Add, code.Add}
	for i, r := range []code.Reg{test.A, test.B} {
		before, r := a.source(l, at, r)
		if before >= 0 || !a.read(r).known || steps[r] != nil && !a.read(steps[r].B).known {
			return unknownRounds
		}
		if sides[i] = a.read(r).literal; steps[r] != nil {
			ops[i], by[i] = steps[r].Op, a.read(steps[r].B).literal
		}
	}
	n := 0
	for ; n <= mostRounds && sides[0] < sides[1] != test.Not; n++ {
		for i := range sides {
			sides[i], _ = fold(ops[i], sides[i], by[i])
		}
	}
	return n
}

// leave ends a loop. What it changed is known no better afterwards than any other variable.
func (a *analysis) leave(pc int) {
	l := a.nest[len(a.nest)-1]
	a.nest = a.nest[:len(a.nest)-1]
	for r, head := range l.heads {
		end := a.regs[r]
		head.operands = append(head.operands, end)
		a.regs[r] = a.newValue(value{
			pc: -1, first: pc, operands: []*value{end}, perLane: true, varies: a.every(), carried: head.operands[0].carried, space: end.space, slot: end.slot,
		})
	}
}
