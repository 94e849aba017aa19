package sim

import (
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
)

// In a large launch, nearly every block repeats a race among its own threads. So a few blocks run
// narrow, under detectors. If they show such a race, the others run wide, which is another order that
// a card could choose. The provers must still rule out races between blocks, and all races in other
// arrays. A warning of warps that rely on lockstep is sampled too, but hides no race.
const (
	// maxNarrowWork is the launch that is examined whole, which takes some hundredths of a second.
	maxNarrowWork = 1 << 22
	// minSampledGrid is the fewest blocks of which a sample saves much.
	minSampledGrid = 8
)

func maySample(j *job.Job, o Options, failed plan) bool {
	return !failed.interleaved && j.Grid.Count() >= minSampledGrid && o.trial == nil && !o.whole
}

// examine runs the sample on a narrow machine, and reports whether the rest may run wide.
func (l *launch) examine(m *machine) bool {
	blocks := l.Grid.Count()
	l.known = make([]evidence.Cause, len(l.regions))
	for _, block := range []int{0, blocks - 1, m.counters.Middle()} {
		if !m.runBlock(block) || len(l.examined) == 0 && m.work <= maxNarrowWork/int64(blocks) {
			return false
		}
		if l.examined = append(l.examined, block); m.log.Has(evidence.Raced) && m.work > maxNarrowWork/8 {
			break
		}
	}
	incidents := m.log.Incidents()
	for _, i := range incidents {
		switch region := l.regionOf(i.Where); {
		case !i.Cause.NeedsDetector():
		case i.Cause != evidence.ReadUndefined && i.First.Thread/m.threads != i.Second.Thread/m.threads:
			return false
		// A race on what a loop waits for may hang a card, so none may go unseen.
		case i.Cause == evidence.Raced && !m.spaces[observedSpaces+region].polled:
			l.known[region] = evidence.Raced
		case i.Cause == evidence.RacedInWarp && l.known[region] == 0:
			l.known[region] = evidence.RacedInWarp
		}
	}
	return slices.ContainsFunc(incidents, l.onlySampled) && !slices.ContainsFunc(incidents, func(i evidence.Incident) bool {
		return i.Cause.NeedsDetector() && !l.onlySampled(i) && (i.Cause != evidence.ReadUndefined || i.Where.Shared)
	})
}

func (l *launch) regionOf(at evidence.Location) int {
	if at.Shared {
		return at.Index
	}
	return len(l.Shared) + at.Index
}

// onlySampled reports whether the blocks outside the sample are not searched for such an incident.
func (l *launch) onlySampled(i evidence.Incident) bool {
	if !l.sampled || !i.Cause.NeedsDetector() {
		return false
	}
	known := l.known[l.regionOf(i.Where)]
	return known == evidence.Raced || known == i.Cause
}
