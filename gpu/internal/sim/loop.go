package sim

import (
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
)

// loopState is a group's progress through one loop.
type loopState struct {
	rounds int
	// A loop that polls memory is looked at now and then, at the end of two rounds in a row.
	seen    []int64
	lanes   lanes.Bits
	version uint64
}

const (
	// spinPeriod is how many rounds of a polling loop go by between looks.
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
	if state.rounds%spinPeriod <= 1 && state.rounds >= spinPeriod {
		if state.rounds%runawayRounds == 0 && m.checked {
			g.stopPoisoned()
		}
		if loop.Poll != nil && g.mask.Count > 0 {
			g.checkSpin(in, state)
		}
	}
	return true
}

// stopPoisoned ends the running lanes that have read uninitialized memory, since a loop
// that counts up to poison would keep the finding from the user for hours.
func (g *group) stopPoisoned() {
	m := g.m
	if m.order == nil { // only a detector knows the lanes, and a prover has yet to call for one
		for _, c := range m.checkers {
			c.CatchUp()
		}
		return
	}
	if poisoned := g.poisoned() & g.mask.Warp(0); poisoned != 0 {
		m.explained = true
		g.retire(new(lanes.Of(&lanes.Bits{uint64(poisoned)})))
	}
}

// poisoned returns the lanes of a narrow group that have read uninitialized memory.
func (g *group) poisoned() uint32 {
	if g.m.order == nil {
		return 0
	}
	return g.m.order.Poisoned.Warp(g.first / warpSize)
}

// checkSpin holds the running path if it should let others run.
func (g *group) checkSpin(in *code.Instr, state *loopState) {
	loop, m := in.Loop, g.m
	same := g.sameAsBefore(in, state)
	if state.rounds%spinPeriod == 0 {
		state.version = m.version
		return
	}
	m.comparesStores = m.comparesStores || same
	stuck := same && state.version == m.version
	if stuck && loop.Barrier && g.mask.Bits == g.live {
		if g.stuckAt = m.version; m.stallInStep(loop) {
			return
		}
	}
	// A loop that is getting somewhere, if only by counting its tries, still gives a turn to the
	// thread that it may wait for. To wait with plain reads is a race, so those seldom need to.
	if stuck || loop.Poll.Class != code.Read || state.rounds%runawayRounds == 1 && m.pollsOutput() {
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

// stallInStep ends the block, and reports that it did, if all its threads only go round
// and round a loop with a barrier.
func (m *machine) stallInStep(loop *code.Loop) bool {
	if slices.ContainsFunc(m.groups, func(g *group) bool { return g.live != lanes.Bits{} && g.stuckAt != m.version }) {
		return false
	}
	for _, g := range m.groups {
		if live := lanes.Of(&g.live); live.Count > 0 {
			g.spun(loop, &live)
		}
		g.ready, g.held = g.ready[:0], g.held[:0]
		g.drop()
	}
	return true
}

// wakeSpinners lets spinning paths try again if memory may have changed, and reports
// whether it did. If it has not, nothing will change it: the block is stalled, and ends.
func (m *machine) wakeSpinners() bool {
	changed, stuck := false, false
	for _, g := range m.groups {
		for i := range g.held {
			if h := &g.held[i]; h.why == spinning {
				changed, stuck = changed || h.version != m.version, true
			}
		}
	}
	for _, g := range m.groups {
		if changed {
			g.release(spinning)
		} else if stuck {
			g.stall()
		}
	}
	return changed
}

func (g *group) stall() {
	for i := range g.held {
		if h := &g.held[i]; h.why == spinning {
			g.spun(g.m.program.Code[h.pc].Loop, &h.mask)
		}
	}
	g.held = g.held[:0]
}

func (g *group) spun(loop *code.Loop, stuck *lanes.Mask) {
	g.m.explained = true
	g.m.log.Add(watch.Key{Cause: evidence.Spun, A: loop.Poll},
		evidence.Incident{First: watch.Party(g.thread(stuck.Lo), loop.Poll), Count: stuck.Count})
}
