// Package launch takes a kernel of any language from a shape to a record: it refuses what
// the device would, chooses the back end, and has the simulator check a launch before a
// card gets it.
package launch

import (
	"cmp"
	"context"
	"errors"
	"io"

	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/replay"
	"warpbook/gpu/internal/report"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/run/device"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
	"warpbook/internal/run/stream"
)

// AssumedRegisters is what a thread is taken to use before its kernel has been launched.
const AssumedRegisters = 32

// lowestCap is what NVIDIA's compiler raises a lower cap on registers to.
const lowestCap = 24

// Device is where a launch runs.
type Device struct {
	Spec *device.Spec
	Card *cuda.Card // nil for the simulator
}

// Options are as in gpu.Config.
type Options struct {
	Device                           Device
	Seed                             int
	Unchecked, FastMath, SharedOptIn bool
	Registers, MaxRegisters          int
	// RunIfTooLarge has the simulator run unchecked what it cannot check, since a program has no way to ask for that.
	RunIfTooLarge bool
	// InSweep leaves the arrays as they were, and has a card time the launch several times.
	InSweep bool
	// Reads sets record.Memory.Read in a checked launch.
	Reads bool
	// PartialOutputs is as in sim.Options.
	PartialOutputs bool
	// Resident is as in cuda.Options.
	Resident bool
	// Bounded gives up on a block that takes too many steps on the simulator.
	Bounded bool
	// KeepValues sets record.Launch.Values in a checked launch.
	KeepValues bool
}

// Kernel is a kernel with its arguments.
type Kernel interface {
	// Name is "" for a kernel without one.
	Name() string
	Language() language.Language
	// Job lays the arguments out, for a shape that every device accepts.
	Job(shape record.Shape) (*job.Job, error)
}

// Caller is the cell or program that launches.
type Caller interface {
	Context() context.Context
	Stdout() io.Writer
	Progress(label string, done, total int)
}

// Result is what a launch leaves. Its record is never nil.
type Result struct {
	Record *record.Launch
	Job    *job.Job // nil if the kernel or its arguments were refused
	// Misuse is why no shape could have been launched: a mistake in the call, a device that
	// failed, or an interrupt.
	Misuse error
}

// attempt is one launch on its way.
type attempt struct {
	Options
	caller Caller
	ctx    context.Context // the caller's, which the stream may cancel too
	launch *record.Launch
	job    *job.Job

	writing    bool         // a back end has been given the arrays themselves
	racyLoop   bool         // the check before a card found a race on what ends a loop
	overBudget *sim.Stopped // how far the check before a card got, if not to the end
}

// Run launches a kernel after all earlier launches, and returns when it is done.
func Run(caller Caller, kernel Kernel, shape record.Shape, o Options) Result {
	l := &record.Launch{Shape: shape, Kernel: cmp.Or(kernel.Name(), unnamed), Language: kernel.Language(), Device: o.Device.Spec}
	a := &attempt{Options: o, caller: caller, launch: l}
	var refusal *record.Finding
	var err error
	if interrupted := stream.Do(caller.Context(), func(ctx context.Context) {
		a.ctx = ctx
		if refusal, err = a.prepare(kernel); refusal != nil || err != nil {
			return
		}
		if err = a.execute(); ctx.Err() != nil && errors.Is(err, ctx.Err()) || errors.Is(err, sim.ErrEndless) {
			err = a.explainStop(err)
		}
	}); interrupted != nil {
		err = interrupted
	}
	if err != nil {
		refusal = report.Refusal(err.Error(), "")
	}
	if refusal != nil {
		refuse(l, refusal)
	}
	return Result{l, a.job, err}
}

const unnamed = "kernel"

// Misused is the result of a call that went wrong before there was a kernel to run.
func Misused(spec *device.Spec, shape record.Shape, err error) Result {
	l := &record.Launch{Shape: shape, Kernel: unnamed, Device: spec}
	refuse(l, report.Refusal(err.Error(), ""))
	return Result{Record: l, Misuse: err}
}

func refuse(l *record.Launch, why *record.Finding) {
	l.Refused, l.Checked, l.Threads, l.Findings = true, false, 0, []record.Finding{*why}
	l.WhyUnchecked = "The launch was refused, so nothing ran."
}

// prepare makes the job, unless the device refuses it or the call is wrong.
func (a *attempt) prepare(kernel Kernel) (refusal *record.Finding, err error) {
	l := a.launch
	if refusal := report.Shape(l.Language, l.Shape); refusal != nil {
		return refusal, nil
	}
	if a.job, err = kernel.Job(l.Shape); err != nil {
		return nil, err
	}
	a.job.Seed, a.job.FastMath, a.job.MaxRegisters = a.Seed, a.FastMath, a.MaxRegisters
	l.Threads, l.SharedBytes, l.Arrays = l.Grid.Count()*l.Block.Count(), a.job.SharedBytes, arraysOf(a.job)
	if refusal := report.Shared(a.job, l.Device, a.SharedOptIn); refusal != nil {
		return refusal, nil
	}
	if err := a.findResources(); err != nil {
		return nil, err
	}
	l.Occupancy = l.Device.Occupancy(l.Block.Count(), l.Registers, l.SharedBytes)
	a.job.Device, a.job.Occupancy = l.Device, l.Occupancy
	return report.Registers(l.Language, l.Block.Count(), l.Registers), nil
}

func (a *attempt) findResources() error {
	l := a.launch
	if card := a.Device.Card; card != nil {
		used, err := card.Resources(a.job)
		why, simulated := errors.AsType[cuda.NotForCard](err)
		if l.Registers, l.LocalBytes = used.Registers, used.LocalBytes; !simulated {
			return err
		}
		a.onlySimulated(why)
	}
	registers, localBytes, err := sim.Resources(a.job)
	l.Registers, l.LocalBytes, l.RegistersAssumed = cmp.Or(a.Registers, registers), localBytes, true
	if a.MaxRegisters > 0 {
		l.Registers = min(l.Registers, max(a.MaxRegisters, lowestCap))
	}
	// A launch is never refused on an estimate.
	if fit := device.RegistersThatFit(l.Block.Count()); a.Registers == 0 && l.Registers > fit {
		l.RegistersWanted, l.Registers = l.Registers, fit
	}
	return err
}

// execute runs a job that the device has accepted, and completes its record.
func (a *attempt) execute() error {
	if a.Unchecked {
		a.launch.WhyUnchecked = "It was launched with Unchecked; launch it without."
	}
	backEnd := a.onSimulator
	if a.Device.Card != nil {
		backEnd = a.onCard
	}
	if a.Unchecked {
		a.launch.WhyNoValues = "it was launched with Unchecked, so its arrays were not kept. Launch it without"
	} else if run := backEnd; a.KeepValues {
		backEnd = func() error { return replay.Keep(a.ctx, a.job, a.launch, run) }
	}
	if !a.InSweep {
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
