package sim

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/memlimit"
)

// Trial is what a variant of a wrong launch did.
type Trial struct {
	Incidents []evidence.Incident
	Coverage  []watch.Coverage // of the shared arrays, and after them of the allocations
	Digest    uint64           // of the arrays that it can change, if all blocks ran
	Work      int64
}

// TrialOptions says how far a trial goes.
type TrialOptions struct {
	Blocks []int // those to run, or nil for all
	Budget int64 // as in Options
	// GoOn runs past mistakes. Without it the first may end the trial, with [ErrMistaken].
	GoOn bool
	// Screen only looks for mistakes, and takes for one whatever it cannot quickly prove to be
	// none. OnlyFaults does not even look for races. Neither gives the coverage.
	Screen, OnlyFaults bool
}

// ErrMistaken is the cause for a trial that was ended by a mistake.
var ErrMistaken = errors.New("the trial has a mistake")

var digestSeed = maphash.MakeSeed()

// Try runs a checked job of host slices, and leaves them as they were. It keeps nothing of the kernel.
func Try(ctx context.Context, j *job.Job, o TrialOptions) (*Trial, error) {
	program, err := newProgram(j.Kernel, !o.OnlyFaults)
	if err != nil {
		return nil, err
	}
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	options := Options{Checked: !o.OnlyFaults, Budget: o.Budget, trial: &o}
	if o.Blocks != nil {
		options.workers = 1
	}
	result, err := runProgram(ctx, j, options, program, func(m *memory, _ *Result) {
		for i, u := range m.undo {
			if u != nil && o.Blocks == nil {
				_, _ = hash.Write(m.data[i]) // it never fails
			}
		}
		m.restore()
	})
	if err != nil {
		return nil, err
	}
	return &Trial{result.Incidents, result.coverage, hash.Sum64(), result.Work}, nil
}

// blocks is how many blocks a launch runs.
func (l *launch) blocks() int {
	if only := l.onlyBlocks(); only != nil {
		return len(only)
	}
	return l.Grid.Count()
}

func (l *launch) onlyBlocks() []int {
	if l.options.trial == nil {
		return nil
	}
	return l.options.trial.Blocks
}

// collectTrial stands in for the collecting of all that the observers saw.
func (l *launch) collectTrial(machines []*machine, result *Result) {
	if o := l.options.trial; o.Screen || o.OnlyFaults {
		return
	}
	lead := machines[0]
	for i, region := range l.regions {
		first := &lead.spaces[observedSpaces+i]
		for _, m := range machines[1:] {
			other := &m.spaces[observedSpaces+i]
			if first.reach.Merge(other.reach); region.Shared {
				first.checker.Unread().Merge(other.checker.Unread())
			}
		}
		if result.coverage = append(result.coverage, first.reach.Coverage()); region.Shared {
			result.coverage[i].Unread = first.checker.Unread().Count()
			first.checker.Unread().Report(&lead.log, i, region, l.Block.Count())
		}
	}
}

// maxHintedWork is the largest launch whose inputs are copied for a mere hint.
const maxHintedWork = 1 << 24

// maxInputBytes is the most that is copied for [Result.Inputs].
const maxInputBytes = 256 << 20

// inputs returns what the allocations held before the launch, or nil if they are too large.
func (m *memory) inputs() [][]byte {
	size := 0
	for i, u := range m.undo {
		if u != nil {
			size += len(m.data[i])
		}
	}
	if size > maxInputBytes || size > 1<<20 && !memlimit.Fits(4*int64(size)) {
		return nil
	}
	all := slices.Clone(m.data)
	for i, u := range m.undo {
		if u != nil {
			all[i] = append(buffer.Aligned(len(u.data))[:0], u.data...)
			(&undo{data: all[i], pages: u.pages}).restore()
		}
	}
	return all
}
