package sim

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
)

// A race in shared memory is a block's own affair, and in a large launch nearly every block repeats it.
// So a few blocks run narrow, under detectors. If they show such a race, the others run wide, which
// is another order that a card could choose, and nothing more is asked about the arrays that have one.
// For all other memory the provers must still say yes.
const (
	// maxNarrowWork is the launch that is examined whole, which takes some hundredths of a second.
	maxNarrowWork = 1 << 22
	// minSampledGrid is the fewest blocks of which a sample saves much.
	minSampledGrid = 8
)

func maySample(j *job.Job, o Options, p plan) bool {
	return !p.interleaved && len(j.Shared) > 0 && j.Grid.Count() >= minSampledGrid && o.trial == nil && !o.whole
}

// examine runs the sample on a narrow machine, and reports whether the rest may run wide.
func (l *launch) examine(m *machine) bool {
	blocks := l.Grid.Count()
	l.racy = make([]bool, len(l.Shared))
	found := false
	for _, block := range []int{0, blocks - 1, m.counters.Middle()} {
		if found && m.work > maxNarrowWork/8 {
			break
		}
		if !m.runBlock(block) || len(l.examined) == 0 && m.work <= maxNarrowWork/int64(blocks) {
			return false
		}
		l.examined = append(l.examined, block)
		for _, i := range m.log.Incidents() {
			// A race on what a loop waits for may hang a card, so none may go unseen.
			if i.Cause == evidence.Raced && i.Where.Shared && !m.spaces[observedSpaces+i.Where.Index].polled {
				l.racy[i.Where.Index], found = true, true
			}
		}
	}
	for _, i := range m.log.Incidents() {
		if i.Cause.NeedsDetector() && (!i.Where.Shared || !l.racy[i.Where.Index]) {
			return false
		}
	}
	return found
}

// unproven reports whether a prover has said no, of an array that is not known to have a race.
func (m *machine) unproven() bool {
	racy := m.launch.racy
	for i, c := range m.checkers {
		if c.Failed() && (i >= len(racy) || !racy[i]) {
			return true
		}
	}
	return false
}
