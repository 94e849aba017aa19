package record

import (
	"sort"

	"warpbook/internal/cell/source"
)

// StepKind says what a warp did in a step.
type StepKind uint8

const (
	// Ran means that the Active lanes ran the line.
	Ran StepKind = iota
	// Waited means that the Active lanes reached the barrier on the line.
	Waited
	// Repeated stands for Count more rounds of the loop on the line, each begun by the
	// Active lanes. Only a loop's first rounds are recorded line by line. Of a later one
	// in which the warp first splits at some condition, the rest follows this step.
	Repeated
)

// Step is one line run by some lanes of a warp. Lanes of the warp that are in none of
// the masks are masked off: they took another path and will go on later.
type Step struct {
	Kind     StepKind
	Line     source.Pos // a whole line
	Site     int        // tells apart the steps of one line; a loop's tests and its Repeated steps share one
	Tests    bool       // whether a loop has another round
	Unfolded bool       // it is the test at which a round that is only counted splits
	Active   uint32
	Exited   uint32 // finished before this step
	Waiting  uint32 // held at a barrier or a warp operation
	Count    int
}

// Warp is the timeline of one warp.
type Warp struct {
	Lanes uint32 // the lanes that exist: not all, in a block's last warp
	Idle  uint32
	Steps []Step
	Cut   bool // there were more steps than a record keeps
	// Splits has the first time at each condition, in order, whatever Steps leaves out.
	Splits []Split
}

// Split is a divergent branch.
type Split struct {
	Line          source.Pos
	Tested, First uint32 // the lanes that met the condition, and those of them that went on first
}

// Timelines has the warps of the blocks of a launch.
type Timelines struct {
	Spans []Span // in order and disjoint
}

// Span is a range of blocks that all did the same.
type Span struct {
	First, Count int
	Warps        func() []*Warp // a record keeps timelines packed until they are drawn
}

// Block returns the warps of a block, or nil if it was not recorded.
func (t *Timelines) Block(number int) []*Warp {
	i := sort.Search(len(t.Spans), func(i int) bool { return t.Spans[i].First+t.Spans[i].Count > number })
	if i == len(t.Spans) || t.Spans[i].First > number {
		return nil
	}
	return t.Spans[i].Warps()
}
