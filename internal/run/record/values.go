package record

import (
	"cmp"
	"context"
	"fmt"

	"warpbook/internal/cell/source"
)

// Values answers questions on a launch's values by running part of it again. Its errors are worded for the user.
type Values interface {
	Trace(ctx context.Context, t Thread) (*Trace, error)
	Why(ctx context.Context, array *Array, index int) (*Derivation, error)
	Steps(ctx context.Context, block int) (*Steps, error)
	// Writes fills in the writes of an array for the Element and Thread of each that is wanted. It
	// takes little time, and leaves out those that would take more, or that it cannot be sure of.
	Writes(array *Array, wanted []Write) []Write
}

// Write is a thread's last write of an element, or of a part of one.
type Write struct {
	Element int
	Thread  Thread
	Pos     source.Pos
	// Working is the kernel's own arithmetic for the place, with the thread's values, in the order that it was done.
	Working []string
	// Row and Plane are the elements in each, where that arithmetic shows them, and otherwise 0.
	Row, Plane int
}

// View is [Launch.Find] for an array whose owners are not needed.
func (l *Launch) View(array any) (*Array, error) { return l.view(array) }

// Event is one thing that a thread did or, without a position, a remark on what is left out.
type Event struct {
	Pos      source.Pos
	Thread   Thread
	Result   string   // such as "s = 17" or "true"
	Operands []string // such as "a[1] = 2"
}

// Trace is what one thread did, in order.
type Trace struct {
	Events []Event
	Caveat string // a sentence, if the launch may have had other values
}

// Derivation is where an element's value came from.
type Derivation struct {
	Element, Value string
	Events         []Event // the write, and then what led to it, nearest first; none if no thread wrote it
	More           int     // events left out
	Inputs         []Input
	Origins        []Event // of a NaN, an infinity, or what nothing had written
	Caveat         string  // as in Trace
}

// Input is the elements of one array, as it was before the launch, that an element depends on.
type Input struct {
	Name string
	Len  int
	// Fed has, by index, along how many paths an element's value reached the result, up to [ManyPaths].
	Fed map[int]int
	// Steered has the sorted indexes of those that only decided a branch or an index.
	Steered []int
}

// ManyPaths stands for that many paths or more.
const ManyPaths = 1000

// TraceAdvice is a sentence with the call that traces a finding's thread, or "" if there is none.
func (l *Launch) TraceAdvice(f Finding) string {
	if l == nil || l.Values == nil || len(f.Sides) == 0 {
		return ""
	}
	t := f.Sides[0].Thread
	return fmt.Sprintf("To see the values of %s: display.Trace(%s, %d, %d)", l.Name(t), cmp.Or(l.Expression, "run"), t.Block, t.Thread)
}

// Steps is a block's run, one warp and one line at a time. Moves are numbered from 1.
type Steps struct {
	Moves    []Move
	Barriers []Barrier
	Caveat   string // as in Trace
	After    func(ctx context.Context, move int) (*State, error)
}

// Move is some lanes of a warp running a line.
type Move struct {
	Pos   source.Pos
	Warp  int
	Lanes uint32
	Tests bool // whether a loop has another round
}

// Barrier is a barrier that a block has reached, with its Move.
type Barrier struct {
	Pos    source.Pos
	Move   int
	Shared []SharedArray // at the first few; changes are since the barrier before
}

// State is a block after a move, with the variables of the warp that made it.
type State struct {
	Variables []Variable
	More      int // variables left out: those that were set longest ago
	Shared    []SharedArray
	Sources   map[int]int // by lane, the lane that it read in a shuffle
}

// Variable is the value that each lane last gave a name.
type Variable struct {
	Name  string
	Lanes []Cell
}

// SharedArray is some of the Len numbers in a shared array, from the First.
type SharedArray struct {
	Name       string
	Len, First int
	Row        int // the length of a row, if it has two dimensions
	Cells      []Cell
}

// Cell is a number, or no text if nothing has written it.
type Cell struct {
	Text    string
	Changed bool
}
