package ranges

import (
	"math"
	"math/bits"
	"slices"

	"warpbook/gpu/internal/ir"
)

// tally is the most that some code costs and changes, as if it took every branch.
type tally struct {
	cost    float64
	changes map[int]change // by slot
}

type change struct {
	growth span // includes 0
	// only is the one assignment that was run, if it moves the slot one way: by at
	// least stride or, if that is 0, by a factor of two or more.
	only   *ir.Assign
	stride uint64
}

func newTally() *tally { return &tally{changes: map[int]change{}} }

func (t *tally) record(slot int, c change) {
	if before, ok := t.changes[slot]; ok {
		growth, _ := apply(add, before.growth, c.growth)
		if before.growth == anything || c.growth == anything {
			growth = anything
		}
		c = change{growth: growth}
	}
	t.changes[slot] = c
}

func (t *tally) overwrite(slot int) { t.record(slot, change{growth: anything}) }

// update records s, which sets a slot from x to x op y.
func (t *tally) update(slot int, s *ir.Assign, op ir.Op, x, y span, exact bool) {
	c := change{growth: anything}
	switch op {
	case ir.Add, ir.Sub:
		step := y
		if op == ir.Sub {
			step, _ = apply(sub, exactly(0), y)
		}
		c.growth = step.join(exactly(0))
		if exact && step.lo > 0 {
			c.only, c.stride = s, uint64(step.lo)
		} else if exact && step.hi < 0 {
			c.only, c.stride = s, -uint64(step.hi)
		}
	case ir.Mul, ir.Div, ir.Shl, ir.Shr:
		if exact && x.lo > 0 && (y.lo > 1 || y.lo == 1 && (op == ir.Shl || op == ir.Shr)) {
			c.only = s
		}
	}
	t.record(slot, c)
}

// repeat is the growth over some rounds, or over any number if that is negative.
func repeat(growth span, rounds int64) span {
	if rounds < 0 || growth == anything {
		return anything
	}
	total, _ := apply(mul, growth, exactly(rounds))
	return total
}

// round is the outcome of running a loop's test and body once.
type round struct {
	*tally
	started, again, done *state
	skipped              bool // a continue may have passed over part of the body
}

// round uses up head. It lets the caller narrow the state in which the body starts.
func (a *analysis) round(loop *ir.Loop, head *state, narrow func(*state)) round {
	outer := a.tally
	a.tally = newTally()
	r := round{tally: a.tally}
	if a.now = head; loop.Cond != nil {
		a.now, r.done = a.split(loop.Cond, head)
	}
	if narrow != nil && a.now != nil {
		narrow(a.now)
	}
	r.started = a.now.clone()
	a.run(loop.Body)
	r.skipped = a.continues[loop] != nil
	a.now = join(a.now, a.continues[loop])
	a.endScope(loop.Body)
	a.list(loop.Post)
	r.again, r.done = a.now, join(r.done, a.breaks[loop])
	delete(a.continues, loop)
	delete(a.breaks, loop)
	r.cost += 2
	a.tally = outer
	return r
}

func (a *analysis) loop(loop *ir.Loop) {
	entry, wasTrying := a.now, a.trying
	if entry == nil {
		return
	}
	a.trying = true
	head := entry.clone()
	settled := a.round(loop, head.clone(), nil)
	for a.widen(head, settled.again) {
		settled = a.round(loop, head.clone(), nil)
	}
	head = join(entry.clone(), settled.again.clone())
	rounds := settled.count(loop, head)
	a.trying = wasTrying

	a.accumulate(head, entry, settled.tally, rounds)
	last := a.round(loop, head, func(s *state) { a.accumulate(s, entry, settled.tally, rounds-1) })
	if rounds < 0 {
		// With its ranges narrowed, an inner loop or a step may now be bounded.
		rounds = last.count(loop, nil)
	}
	total := float64(rounds) * last.cost
	brief := rounds >= 0 && total <= briefCost
	a.note(node{stmt: loop}, when(brief, Safe))
	if !a.trying {
		a.facts.rounds[loop] = max(a.facts.rounds[loop], last.cost)
	}
	if a.tally.cost += last.cost; brief {
		a.tally.cost += total
	}
	for slot, c := range last.changes {
		a.tally.record(slot, change{growth: repeat(c.growth, rounds)})
	}
	a.now = last.done
}

// widen moves each end of head that again exceeds to its limit, and reports whether any was.
func (a *analysis) widen(head, again *state) (grew bool) {
	if again == nil {
		return false
	}
	for i, now := range again.slots {
		s := &head.slots[i]
		if now.within(*s) {
			continue
		}
		grew = true
		widest := a.limits(a.kinds[i]).join(now)
		if now.lo < s.lo {
			s.lo = widest.lo
		}
		if now.hi > s.hi {
			s.hi = widest.hi
		}
		if a.kinds[i] == ir.U64 && s.lo < 0 {
			*s = anything
		}
	}
	before := len(head.bounds)
	head.bounds = slices.DeleteFunc(head.bounds, func(b bound) bool {
		at := again.find(b.terms)
		return at < 0 || !again.bounds[at].within(b.span)
	})
	return grew || len(head.bounds) < before
}

// count bounds how often a loop's body starts, or returns -1. A slot that moves one
// way in every round starts each round with another value from its range.
func (r round) count(loop *ir.Loop, head *state) int64 {
	switch {
	case r.started == nil:
		return 0
	case r.again == nil:
		return 1
	}
	fewest := uint64(math.MaxInt64)
	for slot, c := range r.changes {
		var step ir.Stmt = c.only
		if c.only == nil || !slices.Contains(loop.Post, step) && (r.skipped || !slices.Contains(loop.Body, step)) {
			continue
		}
		values := r.started.slots[slot]
		if head != nil {
			values = values.refine(head.slots[slot])
		}
		if c.stride == 0 && values.lo <= 0 {
			fewest = min(fewest, 64)
		} else if c.stride == 0 {
			fewest = min(fewest, uint64(bits.Len64(uint64(values.hi/values.lo))-1))
		} else {
			fewest = min(fewest, (uint64(values.hi)-uint64(values.lo))/c.stride)
		}
	}
	if fewest == math.MaxInt64 {
		return -1
	}
	return int64(fewest) + 1
}

// accumulate narrows each slot that is only added to, to what some rounds can make of it.
func (a *analysis) accumulate(s, entry *state, t *tally, rounds int64) {
	for slot, c := range t.changes {
		growth, start := repeat(c.growth, rounds), entry.slots[slot]
		if total, ok := apply(add, start, growth); ok && growth != anything && total.fits(a.kinds[slot]) {
			s.slots[slot] = s.slots[slot].refine(total)
		}
	}
}
