// Package record is what a launch did, in full: what gpu.Run summarizes, pictures
// draw and checks judge. A record does not change once its launch has returned.
//
// Blocks are numbered x + X·(y + Y·z) in their grid, and threads likewise in their
// block. A thread's number in the launch is block·(threads per block) + thread.
package record

import (
	"fmt"
	"time"

	"warpbook/internal/run/device"
	"warpbook/internal/run/language"
)

// Dim is a size or an index along three axes.
type Dim struct{ X, Y, Z int }

// Count is the number of cells in a box of this size.
func (d Dim) Count() int { return d.X * d.Y * d.Z }

// Axes returns X, Y and Z, to be picked by number.
func (d Dim) Axes() [3]int { return [3]int{d.X, d.Y, d.Z} }

// Index returns the cell of the box that has the given number.
func (d Dim) Index(number int) Dim {
	return Dim{number % d.X, number / d.X % d.Y, number / (d.X * d.Y)}
}

// Number is the inverse of Index.
func (d Dim) Number(index Dim) int { return index.X + d.X*(index.Y+d.Y*index.Z) }

// Size writes a size: "256", "16×16" or "8×8×4".
func (d Dim) Size() string {
	switch {
	case d.Z != 1:
		return fmt.Sprintf("%d×%d×%d", d.X, d.Y, d.Z)
	case d.Y != 1:
		return fmt.Sprintf("%d×%d", d.X, d.Y)
	}
	return fmt.Sprint(d.X)
}

// Name writes an index with as many axes as a box of size d uses: "5" or "(4, 3)".
func (d Dim) Name(index Dim) string {
	switch {
	case d.Z != 1:
		return fmt.Sprintf("(%d, %d, %d)", index.X, index.Y, index.Z)
	case d.Y != 1:
		return fmt.Sprintf("(%d, %d)", index.X, index.Y)
	}
	return fmt.Sprint(index.X)
}

// Shape is the grid and block of a launch.
type Shape struct{ Grid, Block Dim }

// Thread is one thread of a launch.
type Thread struct {
	Block, Thread int // numbers in the grid and in the block
}

// Warp is the thread's warp in its block.
func (t Thread) Warp() int { return t.Thread / device.WarpSize }

// Lane is the thread's lane in its warp.
func (t Thread) Lane() int { return t.Thread % device.WarpSize }

// Thread returns the thread that has the given number in the launch.
func (s Shape) Thread(number int) Thread {
	return Thread{number / s.Block.Count(), number % s.Block.Count()}
}

// Name writes "block 5, thread 57".
func (s Shape) Name(t Thread) string {
	return fmt.Sprintf("block %s, thread %s", s.Grid.Name(s.Grid.Index(t.Block)), s.Block.Name(s.Block.Index(t.Thread)))
}

// FullName writes "block 5, thread 57 (warp 1, lane 25)".
func (s Shape) FullName(t Thread) string {
	return fmt.Sprintf("%s (warp %d, lane %d)", s.Name(t), t.Warp(), t.Lane())
}

// Launch is the record of one launch.
type Launch struct {
	Shape
	Kernel   string // its name, or "kernel"
	Label    string // the user's name for it, or ""
	Language language.Language
	Device   *device.Spec

	Refused bool // nothing ran; a BadLaunch finding says why, and Shape may be invalid
	OnCard  bool // a card ran it; false also where findings kept it from the card
	// WhyNotOnCard is a sentence, if there is a card and the kernel is of a kind that it cannot take.
	WhyNotOnCard string
	// Checked says that findings, Counters, Sites, Branches and Timelines are
	// complete. If not, WhyUnchecked is a sentence that says why and what to do.
	Checked      bool
	WhyUnchecked string

	Threads, Idle int
	Findings      []Finding // errors first
	Arrays        []*Array  // the slices and buffers that the kernel had

	Counters  Counters
	Sites     []Site     // in source order
	Branches  []Branch   // in source order
	Profile   *Profile   // nil unless Checked
	Timelines *Timelines // nil if not recorded

	Occupancy                          device.Occupancy
	Registers, LocalBytes, SharedBytes int
	RegistersAssumed                   bool // no compiler reported Registers
	// RegistersWanted is the estimate of Registers, if that was more than such a block can have.
	RegistersWanted int

	Placements []Placement     // by block number; only from a card, and nil for very large grids
	Elapsed    time.Duration   // on a card
	Timings    []time.Duration // from a sweep on a card: repeats after a warm-up, sorted
	// Digest identifies what the launch left in its arrays, so that the launches of a
	// sweep can be compared. It is 0 outside a sweep.
	Digest uint64

	// Values is nil if the launch cannot be run again. WhyNoValues then says why, and what to do.
	Values      Values
	WhyNoValues string
	// Expression gives a Go cell the Run of a launch that the user's own Go did not make.
	Expression string
}

// Placement is where and when a card ran a block.
type Placement struct {
	SM    int
	Start time.Duration // after the first block's start
}

// Sealed holds a *Launch inside an exported type without adding to its API: embed it
// under an unexported alias, and read it back with [Of].
type Sealed struct{ held *Launch }

// Seal wraps l.
func Seal(l *Launch) Sealed { return Sealed{l} }

func (s Sealed) launch() *Launch { return s.held }

// Holder is any type that embeds [Sealed], such as *gpu.Run.
type Holder interface{ launch() *Launch }

// Of returns the record that h holds: nil if h did not come from a launch.
func Of(h Holder) *Launch { return h.launch() }
