package sim

import (
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// loopState is a group's progress through one loop.
type loopState struct {
	rounds int
	// A loop that polls memory is looked at, at the end of two rounds in a row: now and
	// then, or all the time if it polls with atomics.
	seen     []int64
	lanes    lanes.Bits
	version  uint64
	compared bool // stores were compared all through the round
}

const (
	// spinPeriod is how many rounds of a polling loop go by between looks, and between turns for others.
	spinPeriod = 64
	// runawayRounds is how many rounds a loop runs before it is suspected of being the result of a mistake.
	runawayRounds = 1 << 14
)

// repeat ends a round of a loop, and reports whether the launch should go on.
func (g *group) repeat(in *code.Instr) bool {
	loop, m := in.Loop, g.m
	state := &g.loops[loop.ID]
	m.work += int64(loop.End-loop.Head+1) * int64(max(32, g.mask.Count))
	g.pc = loop.Head
	if state.rounds++; m.work-m.polled >= pollWork && !g.pollInLoop(loop) {
		return false
	}
	if state.rounds%runawayRounds == 0 && m.checked {
		g.stopPoisoned()
	}
	if loop.Poll != nil && g.mask.Count > 0 && state.rounds > 1 && (state.rounds%spinPeriod <= 1 || loop.Poll.Class.Atomic()) {
		g.checkSpin(in, state)
	}
	return true
}

// stopPoisoned ends the running lanes that have read uninitialized memory, since a loop
// that counts up to poison would keep the finding from the user for hours.
func (g *group) stopPoisoned() {
	m := g.m
	for _, c := range m.checkers { // only a detector knows the lanes, and a prover may have yet to call for one
		c.CatchUp()
	}
	if m.needPoisoned(); m.order == nil && slices.Contains(m.launch.known, evidence.Raced) { // the race may hide such a read
		m.launch.fail(errUnproven)
	}
	if poisoned := g.poisoned(&g.mask); poisoned.Count > 0 {
		m.explained = true
		g.retire(&poisoned)
	}
}

// needPoisoned calls for a detector if a prover has seen reads of uninitialized memory, since that does not know whose.
func (m *machine) needPoisoned() {
	if m.order == nil && m.log.Has(evidence.ReadUndefined) {
		m.launch.fail(errUnproven)
	}
}

// poisoned returns those of some lanes that a detector has seen read uninitialized memory.
func (g *group) poisoned(some *lanes.Mask) (found lanes.Mask) {
	if g.m.order != nil {
		for w, active := range some.Warps() {
			found.SetWarp(w, active&g.m.order.Poisoned.Warp(g.first/warpSize+w))
		}
		found.Measure(g.words)
	}
	return found
}

// checkSpin holds the running path if it should let others run.
func (g *group) checkSpin(in *code.Instr, state *loopState) {
	loop, m := in.Loop, g.m
	same, atomic := g.sameAsBefore(in, state), loop.Poll.Class.Atomic()
	if state.rounds%2 == 0 {
		m.comparesStores = m.comparesStores || atomic
		state.version, state.compared = m.version, m.comparesStores
		return
	}
	m.comparesStores = m.comparesStores || same
	stuck := same && state.compared && state.version == m.version
	if stuck && loop.Barrier && g.mask.Bits == g.live {
		g.stuckAt = m.version
	}
	// A loop that is getting somewhere, if only by counting its tries, still gives a turn to the
	// thread that it may wait for. To wait with plain reads is a race, so those seldom need to.
	if stuck || atomic && state.rounds%spinPeriod == 1 || state.rounds%runawayRounds == 1 && m.pollsOutput() {
		g.pc = loop.End
		g.hold(spinning)
		if !stuck || loop.Barrier {
			g.held[len(g.held)-1].version-- // it may go on though nothing changes
		}
	}
}

// pollsOutput reports whether some loop depends on an array that the kernel can change.
func (m *machine) pollsOutput() bool {
	for i, region := range m.launch.regions {
		if m.spaces[observedSpaces+i].polled && region.Use.Changes() {
			return true
		}
	}
	return false
}

// sameAsBefore reports whether the lanes and their progress are those of the last check.
func (g *group) sameAsBefore(in *code.Instr, state *loopState) bool {
	before := len(state.seen)
	for i, r := range in.Args {
		for lane := range g.mask.All() {
			state.seen = append(state.seen, g.regs[r].in(lane, in.Loop.Sizes[i]))
		}
	}
	was, now := state.seen[:before], state.seen[before:]
	same := state.lanes == g.mask.Bits && slices.Equal(was, now)
	state.seen, state.lanes = append(state.seen[:0], now...), g.mask.Bits
	return same
}
