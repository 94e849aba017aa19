// Package ranges finds what the CUDA emitter may leave out of a kernel: checks that
// cannot fail, the high half of an int, and polls of the stop flag in loops that end soon.
//
// It runs the kernel on ranges in place of numbers. A value is a range and also a sum
// of multiples of variables, so that the guard k+tx < n says something about the index
// row*n+k+tx. Calls are followed as if inlined. A loop is run until its ranges stop
// growing, and a counter that moves one way bounds its rounds. Nothing is known of
// what memory holds, or of a variable whose address is taken.
//
// [Kernel.Always] knows only the block's shape. [Kernel.For] also knows a launch's grid,
// lengths and integers, which is what proves most indices. Code that relies on the
// second may run any launch whose own facts [Facts.Cover] it.
package ranges

import (
	"encoding/binary"
	"math"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
)

// Fact is a set of properties that an operation has every time it runs.
type Fact uint8

const (
	// Safe says that an index or reslice is in range, a divisor is neither 0 nor -1, a
	// shift's count is less than the width, or a loop ends soon.
	Safe Fact = 1 << iota
	// Small says that the exact result, or every value of a variable, fits an int32.
	// For a shift it also says that the count is less than 32.
	Small
	// Natural says that the operands and the result are not negative.
	Natural
)

// node is an expression or a statement.
type node struct {
	expr ir.Expr
	stmt ir.Stmt
}

// Facts is what was proven of a kernel.
type Facts struct {
	// Short says that every length fits an int32.
	Short bool
	// Whole says that the grid is launched in one piece: see [Pace].
	Whole bool
	// Light says that a thread does little, whatever the launch.
	Light bool

	holds   map[node]Fact // of each operation that can be reached
	assumed map[node]Fact // the part of holds that is not always true
	gaveUp  bool

	blocks, blockThreads float64

	cost   float64              // of a thread, counting one round of a loop that may not end soon
	rounds map[*ir.Loop]float64 // the cost of one round
}

// Of reports whether a fact holds for an expression.
func (f *Facts) Of(e ir.Expr, fact Fact) bool { return f.holds[node{expr: e}]&fact != 0 }

// At reports whether a fact holds for a loop, the operator of an assignment, or the
// value of a return.
func (f *Facts) At(s ir.Stmt, fact Fact) bool { return f.holds[node{stmt: s}]&fact != 0 }

// Cover reports whether the launch that f is about can run code that relies on other.
func (f *Facts) Cover(other *Facts) bool {
	if other.Short && !f.Short || other.Whole && !f.Whole || f.gaveUp && len(other.assumed) > 0 {
		return false
	}
	for n, needed := range other.assumed {
		if have, reached := f.holds[n]; reached && needed&^have != 0 {
			return false
		}
	}
	return true
}

// Kernel is a kernel that is ready for proofs.
type Kernel struct {
	*ir.Kernel
	escapes    map[*ir.Var]bool // its address is taken
	deciding   map[node]bool    // its value bears on an index, a divisor or a loop
	addressing map[node]bool    // likewise, and not by way of a hash
}

// Prepare studies a kernel.
func Prepare(k *ir.Kernel) *Kernel {
	p := &Kernel{Kernel: k, escapes: map[*ir.Var]bool{}}
	for _, body := range k.Bodies() {
		ir.WalkExprs(body, func(e ir.Expr) {
			if addr, ok := e.(*ir.Addr); ok && ir.Root(addr.X) != nil {
				p.escapes[ir.Root(addr.X)] = true
			}
		})
	}
	flows := traceFlows(k)
	p.deciding, p.addressing = flows.toRoots(true), flows.toRoots(false)
	return p
}

// Always returns what holds for any launch with j's block.
func (k *Kernel) Always(j *job.Job) *Facts {
	f := analyze(k, j, false)
	f.Light = f.cost <= lightCost
	for loop := range f.rounds {
		f.Light = f.Light && f.At(loop, Safe)
	}
	return f
}

// For returns what holds for j.
func (k *Kernel) For(j *job.Job) *Facts {
	f := analyze(k, j, true)
	f.blocks, f.blockThreads = float64(j.Grid.X)*float64(j.Grid.Y)*float64(j.Grid.Z), float64(j.Block.Count())
	f.Whole = f.blocks <= f.pieceBlocks()
	return f
}

// Assume adds to always those facts of one launch that later launches are likely to
// share. That a product of data happened to be small is not among them.
func (k *Kernel) Assume(always, launch *Facts) *Facts {
	f := &Facts{Short: launch.Short, Whole: launch.Whole, Light: always.Light, holds: map[node]Fact{}, assumed: map[node]Fact{}}
	for n, fact := range always.holds {
		f.holds[n] = fact
	}
	for n, fact := range launch.holds {
		if !k.addressing[n] {
			fact &^= Small
		}
		if extra := fact &^ f.holds[n] &^ Natural; extra != 0 {
			f.assumed[n] = extra
		}
		f.holds[n] |= fact
	}
	return f
}

// AppendKey appends all that For reads of j, apart from its block.
func (k *Kernel) AppendKey(key []byte, j *job.Job) []byte {
	for _, n := range [...]int{j.Grid.X, j.Grid.Y, j.Grid.Z} {
		key = binary.AppendUvarint(key, uint64(n))
	}
	for _, array := range j.Shared {
		key = binary.AppendUvarint(key, uint64(array.Len))
	}
	for i, p := range k.Params {
		if p.Var.Of.Kind == ir.Slice {
			key = binary.AppendUvarint(key, uint64(j.Args[i].Len))
		} else if k.knows(p) {
			key = append(key, j.Args[i].Value...)
		}
	}
	return key
}

func (k *Kernel) knows(p *ir.Param) bool {
	return k.deciding[node{expr: p.Var}] && leaves(p.Var.Of) > 0
}

// Fixed reports whether a shared array's length follows from the block's shape alone.
func Fixed(s *ir.Shared) bool {
	fixed := true
	ir.WalkExpr(s.Len, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Var, *ir.Shared:
			fixed = false
		case *ir.Builtin:
			fixed = fixed && e.Name == ir.BlockDim
		}
	})
	return fixed
}

// Costs are in rough machine instructions, with slow ones counted several times.
const (
	slowCost   = 16 // memory, division, a barrier or a math function
	atomicCost = 256

	lightCost = 1 << 10
	pollCost  = 1 << 16 // between a thread's polls
	briefCost = 1 << 21 // of a loop that needs no polls
	drainCost = 1 << 38 // of all that a card still does once it is told to stop
)

// A card starts about a billion blocks a second, even if they end at once.
const (
	maxPieceBlocks  = 1 << 26
	maxPieceThreads = 1 << 32
)

// Pace is how a launch is kept within reach of an interrupt.
type Pace struct {
	// Period is the number of rounds between polls, in loops that poll.
	Period int
	// Watch says that each thread also polls before it starts.
	Watch bool
	// PieceBlocks is the most blocks to launch at once, unless the code relies on
	// Whole.
	PieceBlocks int
}

// Pace returns the pace for the launch that f is about, in code that relies on other
// and is some times slower than the kernel alone.
func (f *Facts) Pace(other *Facts, slowdown float64) Pace {
	piece := math.Floor(f.pieceBlocks() / slowdown)
	threads := min(f.blocks, piece) * f.blockThreads * slowdown
	round := 1.0
	for loop, cost := range f.rounds {
		if !other.At(loop, Safe) {
			round = max(round, cost)
		}
	}
	if f.gaveUp {
		round = lightCost
	}
	return Pace{
		Period:      int(max(1, min(pollCost, drainCost/threads)/round)),
		Watch:       threads*f.cost > drainCost,
		PieceBlocks: int(piece),
	}
}

func (f *Facts) pieceBlocks() float64 {
	threads := min(maxPieceThreads, drainCost/min(f.cost, lightCost))
	return math.Floor(min(maxPieceBlocks, threads/f.blockThreads))
}
