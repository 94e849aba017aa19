package launch

import (
	"errors"
	"fmt"

	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/run/record"
)

func (a *attempt) simulate(o sim.Options) (*sim.Result, error) {
	o.Progress = func(done, total int) { a.caller.Progress("Simulating blocks of "+a.launch.Kernel, done, total) }
	if o.Reads, o.PartialOutputs = a.Reads, a.PartialOutputs; a.Bounded {
		o.BlockBudget = blockBudget
	}
	return sim.Run(a.ctx, a.job, o)
}

func (a *attempt) onSimulator() error {
	a.writing = true
	result, err := a.simulate(sim.Options{Checked: !a.Unchecked})
	if a.RunIfTooLarge && errors.Is(err, sim.ErrTooLarge) {
		a.Unchecked, a.launch.WhyUnchecked = true, "Its arrays are too large for the simulator to check; use smaller ones."
		result, err = a.simulate(sim.Options{})
	}
	if err != nil {
		return err
	}
	a.launch.Findings = a.findings(result)
	if !a.Unchecked {
		a.keepChecks(result)
	}
	return a.print(result.Printed)
}

func (a *attempt) keepChecks(result *sim.Result) {
	l := a.launch
	l.Checked, l.Idle, l.Timelines = true, result.Idle, result.Timelines
	l.Counters, l.Sites, l.Branches, l.Profile = result.Counters, result.Sites, result.Branches, result.Profile
	a.eachMemory(func(i int, m *record.Memory) {
		if m.Owners, m.Readers = result.Owners[i], result.Readers[i]; a.Reads {
			m.Read = result.Reads[i]
		}
	})
}

func (a *attempt) print(printed job.Printed) error {
	text := printed.Text
	if printed.Dropped > 0 {
		text = fmt.Appendf(text, "… %d more prints were left out: a launch keeps %d, or %d MiB of them. Print from one thread or one block.\n", printed.Dropped, job.MaxPrints, job.MaxPrintedBytes>>20)
	}
	if len(text) == 0 {
		return nil
	}
	_, err := a.caller.Stdout().Write(text)
	return err
}
