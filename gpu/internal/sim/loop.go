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

// spinPeriod is how many rounds of a polling loop go by between looks.
const spinPeriod = 64

// repeat ends a round of a loop, and reports whether the launch should go on.
func (g *group) repeat(in *code.Instr) bool {
	loop, m := in.Loop, g.m
	state := &g.loops[loop.ID]
	state.rounds++
	if loop.Poll != nil && state.rounds >= spinPeriod && state.rounds%spinPeriod <= 1 && g.spins(in, state) {
		g.hold(spinning)
		g.held[len(g.held)-1].version = state.version
	} else {
		g.pc = loop.Head
	}
	m.work += int64(loop.End-loop.Head+1) * int64(max(32, g.mask.Count))
	return m.work-m.polled < pollWork || m.poll()
}

// spins reports whether the running strand should let others run. It then waits until
// memory is no longer at state.version.
func (g *group) spins(in *code.Instr, state *loopState) bool {
	before := len(state.seen)
	for i, r := range in.Args {
		for lane := range g.mask.All() {
			state.seen = append(state.seen, g.regs[r].in(lane, in.Loop.Sizes[i]))
		}
	}
	was, now := state.seen[:before], state.seen[before:]
	same := state.lanes == g.mask.Bits && slices.Equal(was, now)
	state.seen, state.lanes = append(state.seen[:0], now...), g.mask.Bits
	switch {
	case state.rounds%spinPeriod == 0:
		state.version = g.m.version
		return false
	case same:
		g.m.watchful = true
		return true
	}
	// A loop that counts its tries is getting somewhere, but should not use them all up
	// while the thread that it waits for has no turn.
	state.version = g.m.version - 1
	return in.Loop.Poll.Class != code.Read
}

// wakeSpinners lets spinning strands try again if memory may have changed, and reports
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
			poll := g.m.program.Code[h.pc].Loop.Poll
			g.m.log.Add(watch.Key{Cause: evidence.Spun, A: poll},
				evidence.Incident{First: watch.Party(g.thread(h.mask.Lo), poll), Count: h.mask.Count})
		}
	}
	g.held = g.held[:0]
}
