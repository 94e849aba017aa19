package watch

import (
	"slices"
	"unsafe"

	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/record"
)

// Past these limits a worker keeps no more timelines, except those of the blocks at
// either end of the grid. Only a launch whose blocks all differ comes near them.
const (
	maxTimelineWords = 2 << 20
	maxSpans         = 1 << 18
	keptAtEachEnd    = 64
)

// Timelines keeps one worker's traces, each distinct one once.
type Timelines struct {
	blocks     int
	groupLanes int
	distinct   map[string]*[]uint64
	words      int
	spans      []span
	joined     []uint64
}

type span struct {
	first, count int
	groupLanes   int
	trace        *[]uint64
}

// NewTimelines returns an observer for a grid of so many blocks, which run in groups of so many lanes.
func NewTimelines(blocks, groupLanes int) *Timelines {
	return &Timelines{blocks: blocks, groupLanes: groupLanes}
}

// Add takes the ended traces of a block's groups.
func (t *Timelines) Add(block int, traces []*Trace) {
	words := traces[0].words
	if len(traces) > 1 {
		t.joined = t.joined[:0]
		for _, trace := range traces {
			t.joined = append(t.joined, trace.words...)
		}
		words = t.joined
	}
	if n := len(t.spans); n > 0 {
		if last := &t.spans[n-1]; last.first+last.count == block && slices.Equal(*last.trace, words) {
			last.count++
			return
		}
	}
	wanted := block < keptAtEachEnd || block >= t.blocks-keptAtEachEnd
	trace := t.distinct[asString(words)]
	if !wanted && (len(t.spans) >= maxSpans || trace == nil && t.words >= maxTimelineWords) {
		return
	}
	if trace == nil {
		if t.distinct == nil {
			t.distinct = map[string]*[]uint64{}
		}
		trace = new(slices.Clone(words))
		t.distinct[asString(*trace)], t.words = trace, t.words+len(words)
	}
	t.spans = append(t.spans, span{block, 1, t.groupLanes, trace})
}

func asString(words []uint64) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// MergeTimelines joins the timelines of all workers.
func MergeTimelines(all []*Timelines, sites []*code.Site, blockThreads int) *record.Timelines {
	var spans []span
	for _, t := range all {
		spans = append(spans, t.spans...)
	}
	slices.SortFunc(spans, func(a, b span) int { return a.first - b.first })
	merged := new(record.Timelines)
	for i, s := range spans {
		if i > 0 && spans[i-1].first+spans[i-1].count == s.first && slices.Equal(*spans[i-1].trace, *s.trace) {
			merged.Spans[len(merged.Spans)-1].Count += s.count
			continue
		}
		merged.Spans = append(merged.Spans, record.Span{First: s.first, Count: s.count, Warps: func() []*record.Warp {
			return unpackBlock(*s.trace, sites, blockThreads, s.groupLanes)
		}})
	}
	return merged
}
