package sim

import (
	"errors"
	"slices"

	"warpbook/gpu/internal/ir/fold"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/cell/source"
)

// ErrEndless is the cause for a job with a block that goes past Options.BlockBudget.
var ErrEndless = errors.New("a block did not end within its budget")

// Stopped is the error for a job that was stopped on its way, and tells how far it had got.
type Stopped struct {
	Cause    error // the context's error, ErrOverBudget or ErrEndless
	Finished int   // blocks
	Printed  job.Printed
	Looping  *Looping // nil if it stopped between blocks
}

func (s *Stopped) Error() string { return s.Cause.Error() }
func (s *Stopped) Unwrap() error { return s.Cause }

// Looping is a thread at the end of a round of a loop.
type Looping struct {
	Thread int         // its number in the launch
	Loops  []LoopRound // innermost first
}

// LoopRound is a thread's progress through one loop.
type LoopRound struct {
	Pos       source.Pos
	Rounds    int      // that it has finished
	Variables []string // such as "i = 3"
}

// pollInLoop is poll, at the end of a round. If the launch must stop, it notes where the running path is.
func (g *group) pollInLoop(innermost *code.Loop) bool {
	m := g.m
	if m.poll() {
		return true
	}
	if g.mask.Count == 0 {
		return false
	}
	at := &Looping{Thread: g.thread(g.mask.Lo)}
	var named []code.Reg
	for _, loop := range m.program.Loops {
		if loop.Head > innermost.Head || loop.End < innermost.End || !loop.Site.Pos.Valid() {
			continue
		}
		round := LoopRound{Pos: loop.Site.Pos, Rounds: g.loops[loop.ID].rounds}
		for _, v := range loop.Variables {
			if !slices.Contains(named, v.Reg) {
				named = append(named, v.Reg)
				bits := uint64(g.regs[v.Reg].in(g.mask.Lo, v.Size()))
				if v.Kind.Integer() {
					bits = fold.Int(v.Kind, bits).Bits // a sum may not have been wrapped yet
				}
				round.Variables = append(round.Variables, v.Name+" = "+job.FormatScalar(v.Kind, bits))
			}
		}
		at.Loops = append(at.Loops, round)
	}
	m.looping = at
	return false
}

// stopped describes a launch that ends with a cause.
func stopped(cause error, machines []*machine) *Stopped {
	s := &Stopped{Cause: cause, Printed: machines[0].printed}
	longest := int64(-1) // the block that has run longest is the likeliest never to end
	for _, m := range machines {
		s.Finished += m.finished
		if work := m.work - m.workAtFinish; m.looping != nil && len(m.looping.Loops) > 0 && work > longest {
			s.Looping, longest = m.looping, work
		}
	}
	return s
}
