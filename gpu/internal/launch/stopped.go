package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/plural"
)

// Bounded is a kernel, as gpu.Launch takes it, that is launched with Options.Bounded. It
// is how package check asks for that without a field in gpu.Config.
type Bounded struct{ Kernel any }

// blockBudget is the steps that a bounded launch may take for one block: instructions,
// times the lanes that run them. It is some seconds' worth, and the same on every machine.
const blockBudget = 1 << 31

// stoppedError says, in the user's words, how far a launch had got.
type stoppedError struct {
	message string
	cause   error
}

func (e *stoppedError) Error() string { return e.message }
func (e *stoppedError) Unwrap() error { return e.cause }

// StoppedLaunch tells the notebook that this is no failure of the goroutine that launched.
func (e *stoppedError) StoppedLaunch() {}

// explainStop shows what a launch had printed when it was interrupted or ran out of steps,
// and returns an error that says where its threads were and what became of its arrays.
func (a *attempt) explainStop(cause error) error {
	l := a.launch
	var lines []string
	s, onSimulator := errors.AsType[*sim.Stopped](cause)
	switch {
	case errors.Is(cause, sim.ErrEndless):
		lines = append(lines, fmt.Sprintf("%s did not end within the step budget of a check, %d steps for one block; does its loop ever end?", l.Kernel, blockBudget))
	case onSimulator:
		lines = append(lines, fmt.Sprintf("%s was stopped with %d of %s finished.", l.Kernel, s.Finished, plural.Count(l.Grid.Count(), "block")))
	case a.overBudget != nil:
		s = a.overBudget
		lines = append(lines, l.Kernel+" was stopped on the card, which cannot tell where its threads were. What it printed, and this, is from the simulator, which ran it first for a while:")
	default:
		lines = append(lines, l.Kernel+" was stopped on the card, which cannot tell where its threads were or what they had printed; the simulator can.")
	}
	if s != nil {
		lines = append(lines, a.whereabouts(s.Looping)...)
		_ = a.print(s.Printed) // the stop is the news
	}
	return &stoppedError{strings.Join(append(lines, a.abandonArrays()...), "\n"), cause}
}

func (a *attempt) whereabouts(at *sim.Looping) (lines []string) {
	if at == nil {
		return nil
	}
	lead := "The running threads were in"
	var variables []string
	for _, loop := range at.Loops {
		lines = append(lines, fmt.Sprintf("%s the loop at %s, after %s:", lead, loop.Pos, plural.Count(loop.Rounds, "round")), "    "+strings.TrimSpace(loop.Pos.Text))
		lead, variables = "which is inside", append(variables, loop.Variables...)
	}
	const mostVariables = 12
	thread := a.launch.Name(a.launch.Thread(at.Thread))
	if len(variables) > 0 {
		lines = append(lines, fmt.Sprintf("One of them, %s, had %s.", thread, strings.Join(variables[:min(len(variables), mostVariables)], ", ")))
	} else {
		lines = append(lines, fmt.Sprintf("One of them was %s.", thread))
	}
	return lines
}

// abandonArrays says which of the arrays that the kernel can write are as they were.
// What it wrote in the others is not known, so all of a buffer then counts as written.
func (a *attempt) abandonArrays() (lines []string) {
	var kept, partial []string
	for i, param := range a.job.Kernel.Params {
		if param.Var.Of.Kind != ir.Slice || !param.Use.Changes() {
			continue
		}
		b := a.job.Memory[a.job.Args[i].Memory].Buffer
		if a.InSweep || !a.writing || b == nil && (!a.Unchecked || a.Device.Card != nil) {
			kept = append(kept, param.Var.Name)
			continue
		}
		if partial = append(partial, param.Var.Name); b != nil {
			b.Defined = nil
		}
	}
	if len(kept) > 0 {
		lines = append(lines, "Left as before the launch: "+strings.Join(slices.Compact(kept), ", ")+".")
	}
	if len(partial) > 0 {
		lines = append(lines, "Left with what the threads had written so far: "+strings.Join(slices.Compact(partial), ", ")+".")
	}
	return lines
}
