// Package sim runs a job on a simulated GPU.
//
// What a user can observe is the resident blocks taking turns, in the seed's order, wherever
// they can see each other, and in each block warps in lockstep that take turns there and at
// barriers. The machine can run exactly so ("narrow"), but it first tries something much
// faster that gives the same results for a launch without races: a whole block in each
// dispatch, and blocks on all cores ("wide"). If the checks cannot prove that launch free
// of races, the arrays are restored and it runs again, narrow: all of it, or only a sample
// of a large launch whose races are within blocks. Kernels in which order shows
// anyway, through printing or the results of several atomics, are narrow from the start.
// Those with fences or waits run wide on one core, and take turns by blocks ("interleaved").
//
// Wide, blocks that only repeat a neighbour on other data are not dispatched at all, but
// replayed from its tape.
package sim

import (
	"context"
	"errors"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// Options says how to run a job.
type Options struct {
	// Checked turns on races, owners, counters and timelines. Faults, and mistakes with
	// barriers and masks, are always found.
	Checked bool
	// Reads adds Result.Reads to a checked job.
	Reads bool
	// PartialOutputs does not look for elements that no thread wrote.
	PartialOutputs bool
	// OnCopy leaves the job's memory as it is, except for what buffers count as defined.
	OnCopy bool
	// Budget is the most instructions, times the lanes that run them, or 0 for no limit.
	Budget int64
	// BlockBudget is the same for the work from the end of one block to the end of the next.
	BlockBudget int64
	// Progress, if set, is told of finished blocks a few times a second.
	Progress func(done, total int)

	trial *TrialOptions // if it is one

	countThreadWork bool

	workers int  // for tests: how many to use, or 0 for one per core
	narrow  bool // for tests: never run wide
	whole   bool // for tests: never examine only a sample
	noTapes bool // never replay a block
}

// Result is what a job did. All but the first three fields need Options.Checked.
type Result struct {
	Incidents []evidence.Incident
	Printed   job.Printed
	Work      int64 // as a budget counts it

	// Inputs is what the allocations held before a launch with incidents, unless they are very
	// large. Those that the kernel cannot change are the job's own memory, and the others are copies.
	Inputs [][]byte

	Idle      int
	Owners    []*record.Owners // by allocation, as is the next
	Readers   [][][]int
	Reads     [][2]int // likewise: the first byte that was read and one past the last, or zeros
	Counters  record.Counters
	Sites     []record.Site
	Branches  []record.Branch
	Profile   *record.Profile
	Timelines *record.Timelines

	coverage   []watch.Coverage // of a trial
	threadWork []int
}

// ErrOverBudget is the error for a job that needs more than its budget.
var ErrOverBudget = errors.New("the launch is more work than the budget allows")

// ErrTooLarge is the error for a job whose checks would not fit in memory.
var ErrTooLarge = errors.New("the launch is too large to check")

// errUnproven ends a wide run that may have a race.
var errUnproven = errors.New("not proven free of races")

// Run runs a job. If ctx ends first, or a budget does, it returns a [*Stopped]. Buffers are
// then half written, and so are slices unless the job is checked.
func Run(ctx context.Context, j *job.Job, o Options) (*Result, error) {
	program, err := programFor(j.Kernel, o.Checked)
	if err != nil {
		return nil, err
	}
	return runProgram(ctx, j, o, program, func(m *memory, result *Result) {
		if o.Checked && slices.ContainsFunc(result.Incidents, func(i evidence.Incident) bool { return !i.Cause.IsHint() || result.Work <= maxHintedWork }) {
			result.Inputs = m.inputs()
		}
	})
}

// runProgram calls finish for a job that has run to its end, while its memory can still be restored.
func runProgram(ctx context.Context, j *job.Job, o Options, program *program, finish func(*memory, *Result)) (*Result, error) {
	next := planFor(j, program, o)
	if err := affordable(j, o, next.narrow); err != nil {
		return nil, err
	}
	memory, err := load(j, o)
	if err != nil {
		return nil, err
	}
	defer memory.release()
	result, err := newLaunch(ctx, j, o, program, memory, next).run()
	if errors.Is(err, errUnproven) && o.trial != nil && o.trial.Screen && !next.interleaved {
		err = ErrMistaken
	} else if errors.Is(err, errUnproven) && maySample(j, o, next) {
		memory.restore()
		next.sampled = true
		result, err = newLaunch(ctx, j, o, program, memory, next).run()
	}
	for errors.Is(err, errUnproven) {
		memory.restore()
		if err := affordable(j, o, true); err != nil {
			return nil, err
		}
		// An interleaved run has marked the regions that need a detector, and takes the same turns again.
		if !next.interleaved {
			next = plan{narrow: true, workers: 1}
		}
		result, err = newLaunch(ctx, j, o, program, memory, next).run()
	}
	if err != nil {
		memory.restoreSlices()
		return nil, err
	}
	finish(memory, result)
	return result, nil
}

// Resources estimates the registers and the bytes of local memory that each thread of a job would have on a card.
func Resources(j *job.Job) (registers, localBytes int, err error) {
	program, err := programFor(j.Kernel, true)
	if err != nil {
		return 0, 0, err
	}
	plan := program.nativeFor(j)
	return min(plan.Registers, device.MaxRegisters), plan.LocalBytes, nil
}
