package sim

import (
	"context"
	"errors"
	"hash/maphash"
	"math/bits"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/memlimit"
)

// Trial is what a variant of a wrong launch did.
type Trial struct {
	Incidents     []evidence.Incident
	Read, Written []int  // by allocation: how many of its units
	Digest        uint64 // of the arrays that it can change, if it was asked for
}

// TrialOptions says how far a trial goes.
type TrialOptions struct {
	Budget int64 // as in Options
	// GoOn runs past mistakes. Without it the first may end the trial, with [ErrMistaken].
	GoOn   bool
	Digest bool
}

// ErrMistaken is the cause for a trial that was ended by a mistake.
var ErrMistaken = errors.New("the trial has a mistake")

var digestSeed = maphash.MakeSeed()

// Try runs a checked job of host slices, and leaves them as they were. It keeps nothing of the kernel.
func Try(ctx context.Context, j *job.Job, o TrialOptions) (*Trial, error) {
	program, err := newProgram(j.Kernel, true)
	if err != nil {
		return nil, err
	}
	trial := new(Trial)
	result, err := runProgram(ctx, j, Options{Checked: true, Reads: true, Budget: o.Budget, trial: trial, goOn: o.GoOn}, program, func(m *memory, _ *Result) {
		var hash maphash.Hash
		hash.SetSeed(digestSeed)
		for i, u := range m.undo {
			if u != nil && o.Digest {
				_, _ = hash.Write(m.data[i]) // it never fails
			}
		}
		trial.Digest = hash.Sum64()
		m.restore()
	})
	if err != nil {
		return nil, err
	}
	trial.Incidents = result.Incidents
	return trial, nil
}

// collectTrial stands in for the collecting of all that the observers saw.
func (l *launch) collectTrial(machines []*machine, t *Trial) {
	lead := machines[0]
	for i, region := range l.regions {
		first := &lead.spaces[observedSpaces+i]
		for _, m := range machines[1:] {
			if other := &m.spaces[observedSpaces+i]; region.Shared {
				first.checker.Unread().Merge(other.checker.Unread())
			} else {
				first.extent.Merge(other.extent)
			}
		}
		if region.Shared {
			first.checker.Unread().Report(&lead.log, i, region, l.Block.Count())
		} else {
			t.Read, t.Written = append(t.Read, countBits(first.extent.Units)), append(t.Written, countBits(region.Written))
		}
	}
}

func countBits(words []uint64) (n int) {
	for _, word := range words {
		n += bits.OnesCount64(word)
	}
	return n
}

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
