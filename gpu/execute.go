package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/report"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

// Before a launch goes to a card the simulator checks it, if that takes a few seconds at most.
const (
	checkBudget  = 1 << 33 // instructions, times the lanes that run them
	checkThreads = 1 << 26
	checkBytes   = 512 << 20 // of all its arrays
)

// sweepRepeats is how many timed runs a card makes of each shape of a sweep.
const sweepRepeats = 15

// execute runs a job that the device has accepted, and completes its record.
func (a *attempt) execute() error {
	if a.Unchecked {
		a.launch.WhyUnchecked = "It was launched with Unchecked; launch it without."
	}
	backEnd := a.onSimulator
	if a.Device.card != nil {
		backEnd = a.onCard
	}
	if !a.inSweep {
		return backEnd()
	}
	saved, err := saveOutputs(a.job)
	if err != nil {
		return err
	}
	if err = backEnd(); err == nil {
		a.launch.Digest, err = saved.digestNow()
	}
	return errors.Join(err, saved.restore())
}

func (a *attempt) simulate(o sim.Options) (*sim.Result, error) {
	o.Progress = func(done, total int) { a.notebook.Progress("Simulating blocks of "+a.launch.Kernel, done, total) }
	return sim.Run(a.notebook.Context(), a.job, o)
}

func (a *attempt) onSimulator() error {
	result, err := a.simulate(sim.Options{Checked: !a.Unchecked})
	if err != nil {
		return err
	}
	a.launch.Findings = report.Findings(a.job, result.Incidents)
	if !a.Unchecked {
		a.keepChecks(result)
	}
	return a.print(result.Printed)
}

func (a *attempt) keepChecks(result *sim.Result) {
	l := a.launch
	l.Checked, l.Idle, l.Timelines = true, result.Idle, result.Timelines
	l.Counters, l.Sites, l.Branches = result.Counters, result.Sites, result.Branches
	a.eachMemory(func(i int, m *record.Memory) { m.Owners, m.Readers = result.Owners[i], result.Readers[i] })
}

// eachMemory visits the record of each allocation that a slice parameter is in.
func (a *attempt) eachMemory(visit func(allocation int, m *record.Memory)) {
	arrays := a.launch.Arrays
	for i, param := range a.job.Kernel.Params {
		if param.Var.Of.Kind == ir.Slice {
			visit(a.job.Args[i].Memory, arrays[0].Memory)
			arrays = arrays[1:]
		}
	}
}

func (a *attempt) print(printed job.Printed) error {
	text := printed.Text
	if printed.Dropped > 0 {
		text = fmt.Appendf(text, "… %d more prints were left out: a launch keeps %d. Print from one thread or one block.\n", printed.Dropped, job.MaxPrints)
	}
	if len(text) == 0 {
		return nil
	}
	_, err := a.notebook.Stdout().Write(text)
	return err
}

func (a *attempt) onCard() error {
	l, options := a.launch, cuda.Options{}
	if !a.Unchecked {
		if err := a.checkOnCopy(); err != nil {
			return err
		}
		if slices.ContainsFunc(l.Findings, mayHang) {
			return a.keepFromCard()
		}
		options.Owners = bytesOf(a.job, ir.Use.Changes) <= checkBytes
	}
	if a.inSweep {
		options.Repeats = sweepRepeats
	}
	outcome, err := a.Device.card.Run(a.notebook.Context(), a.job, options)
	if err != nil {
		return err
	}
	l.OnCard, l.Elapsed, l.Timings, l.Placements = true, outcome.Elapsed, outcome.Timings, outcome.Placements
	if options.Owners {
		l.Idle = outcome.Idle
		a.eachMemory(func(i int, m *record.Memory) { m.Owners = outcome.Owners[i] })
	}
	if !l.Checked {
		for _, m := range a.job.Memory {
			if m.Buffer != nil && m.Use.Changes() {
				m.Buffer.Defined = nil
			}
		}
	}
	a.addCardFaults(outcome.Faults)
	return a.print(outcome.Printed)
}

// checkOnCopy gives a launch for a card the findings that it would have on the simulator.
func (a *attempt) checkOnCopy() error {
	l := a.launch
	l.WhyUnchecked = "It is too large for the simulator to check before it goes to the card; launch it on smaller data to check it."
	if l.Threads > checkThreads || bytesOf(a.job, func(ir.Use) bool { return true }) > checkBytes {
		return nil
	}
	result, err := a.simulate(sim.Options{Checked: true, OnCopy: true, Budget: checkBudget})
	if errors.Is(err, sim.ErrOverBudget) || errors.Is(err, sim.ErrTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	l.WhyUnchecked, l.Findings = "", report.Findings(a.job, result.Incidents)
	a.keepChecks(result)
	return nil
}

func bytesOf(j *job.Job, counts func(ir.Use) bool) int {
	total := 0
	for i := range j.Memory {
		if counts(j.Memory[i].Use) {
			total += j.Memory[i].Size()
		}
	}
	return total
}

// mayHang counts uninitialized memory too, since a loop may take its bound from it.
func mayHang(f record.Finding) bool {
	return f.Kind == record.BarrierDivergence || f.Kind == record.WarpMask || f.Kind == record.Stalled || f.Kind == record.Uninitialized
}

// keepFromCard leaves in the arrays what the simulator makes of a launch that could hang the card.
func (a *attempt) keepFromCard() error {
	findings := a.launch.Findings
	err := a.onSimulator()
	a.launch.Findings = findings
	return err
}

// addCardFaults reports the card's faults, unless the simulator has already found an error to explain them.
func (a *attempt) addCardFaults(faults []job.Fault) {
	l := a.launch
	if len(faults) == 0 || len(l.Findings) > 0 && l.Findings[0].Kind.Level() == record.Error {
		return
	}
	incidents := make([]evidence.Incident, len(faults))
	for i, fault := range faults {
		incidents[i] = evidence.OfFault(fault)
	}
	l.Findings = append(report.Findings(a.job, incidents), l.Findings...)
}

// told is the last kernel that a cell was told is unchecked, so that a loop says it once.
var told struct {
	sync.Mutex
	cell   context.Context
	kernel *ir.Kernel
}

// tellIfUnchecked says so if a launch went unchecked although it did not ask to.
func tellIfUnchecked(run *Run, c Config) {
	if run.Checked || c.Unchecked {
		return
	}
	notebook := host.Current()
	told.Lock()
	defer told.Unlock()
	if told.cell != notebook.Context() || told.kernel != run.job.Kernel {
		told.cell, told.kernel = notebook.Context(), run.job.Kernel
		launch := record.Of(run)
		notebook.Notice(fmt.Sprintf("%s was not checked for races, and has no counters. %s", launch.Kernel, launch.WhyUnchecked))
	}
}
