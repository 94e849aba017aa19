// Package code lowers a kernel to the instructions that the simulator dispatches.
//
// Calls are inlined, structs and slices are split into registers, and arrays and
// variables whose address is taken go to a frame in each thread's local memory.
// Statements are laid out in source order, and only a loop jumps backwards. So lanes
// that part at a branch meet again if the machine always runs those that are furthest
// behind, and the code needs no instructions to mark where.
package code

import (
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/internal/cell/source"
)

// Reg is a register: one value for each lane. Register 0 is always zero.
type Reg int32

// Op is what an instruction does.
type Op uint8

// The operations. Those up to Compare are Dst = Func(A, B), and the machine knows
// shortcuts for those that have a name of their own.
const (
	Apply Op = iota
	Add
	Sub
	Mul
	Shl
	Div
	Rem
	Shr
	And
	Extend
	Min
	Max
	Less    // of signed integers; like the next two, inverted if Not
	Equal   // of integers
	Compare // any other comparison

	Move     // Dst = A
	Logic    // Dst = A Logic B on bools, inverted if Not
	FromBool // Dst = 1 where A, else 0
	FMA      // Dst = A·B + C

	// An address is A + Offset + Scale·B. If Scale is not 0, B must be below C.
	Address // Dst = the address
	Load    // Dst = what is at the address
	Store   // what is at the address = D
	Atomic  // Dst = Atomic(the address, D); a compare-and-swap expects Args[0]

	Guard   // lanes where A is false stop with the site's fault, which shows Args
	Print   // Args are printed, or are the message of a panic
	Branch  // lanes where A is false go to Target
	Jump    // go to Target, which is ahead
	Enter   // Loop is about to start
	Repeat  // go back to the head of Loop
	Exit    // the lanes end
	Barrier //
	Warp    // Dst = Warp(mask A, value B, lane C, width D)

	// These are only in observed programs.
	Line  // the lanes start the site's line
	Round // the lanes start a round of Loop
)

// Instr is one instruction.
type Instr struct {
	Op     Op
	Not    bool
	First  bool  // nothing before it writes Dst
	Size   uint8 // bytes per lane of Dst, or 0 for a bool
	Kind   ir.Kind
	Logic  Op // And, Add (or) or Equal
	Atomic ir.AtomicOp
	Warp   ir.WarpOp

	Dst, A, B, C, D Reg
	// Until is the last instruction that may need Dst. Lanes that wait at or before
	// it must keep their own value of Dst.
	Until  int32
	Target int32

	Scale, Offset int64
	Most          int64 // if not 0, B is known to be from 0 to this
	Func          *vec.Func
	Cell          *vec.Cell
	Site          *Site
	Loop          *Loop
	Args          []Reg
}

// Sources calls visit for each register that the instruction reads.
func (in *Instr) Sources(visit func(*Reg)) {
	visit(&in.A)
	visit(&in.B)
	visit(&in.C)
	visit(&in.D)
	for i := range in.Args {
		visit(&in.Args[i])
	}
}

// Site is the place in the source that an instruction reports.
type Site struct {
	ID         int // the index in Program.Sites
	Pos        source.Pos
	Name       string // of the array, as the user wrote it
	Class      Class  // of a memory access
	Overwrites bool   // an access does not depend on what was there
	Fault      job.FaultKind
	Unsigned   bool // an index has an unsigned type
	Counted    bool // a branch is one that the user wrote
	Print      *ir.Print
}

// Class is how an access can conflict with others.
type Class uint8

// The classes.
const (
	Read Class = iota
	Write
	AtomicRead
	AtomicWrite
	Classes
)

// Conflicts reports whether unordered accesses of the two classes are a race.
func (c Class) Conflicts(d Class) bool {
	return (c.Changes() || d.Changes()) && (c < AtomicRead || d < AtomicRead)
}

// Changes reports whether an access of this class can change memory.
func (c Class) Changes() bool { return c == Write || c == AtomicWrite }

// Loop is the instructions from Head to End, which is the Repeat.
type Loop struct {
	ID        int
	Head, End int32
	Site      *Site
	// Poll is a load that decides the way through the loop, so that the loop may be
	// waiting for another thread. It is nil if there is none. If a round changes
	// neither polled memory nor the Args of the Repeat, no later round will.
	Poll    *Site
	Sizes   []uint8 // of those Args, as in Instr.Size
	Barrier bool    // there is one in it
}

// Program is a lowered kernel.
type Program struct {
	Kernel    *ir.Kernel
	Code      []Instr
	Sites     []*Site
	Loops     []*Loop
	Inputs    []Input // the first registers, which no instruction writes
	Registers int
	Frame     int  // bytes of local memory per thread
	Prints    bool // it has a print that is not a panic
	// Polled has the addresses of the arrays that loops with a Poll depend on, unless
	// one of them reads through a pointer or a reslice.
	Polled        []Input
	PollsAnywhere bool
}

// Input says what fills a register before a thread starts.
type Input struct {
	From  Source
	Kind  ir.Kind
	Index int   // of the parameter or shared array, or the axis
	Value int64 // a constant, or a byte offset in the parameter
	Named ir.BuiltinName
}

// Source is a kind of input.
type Source uint8

// The kinds of input.
const (
	Constant Source = iota
	Builtin
	ParamScalar
	ParamAddress // of a slice's first element, or of the parameter itself
	ParamLen
	SharedAddress
	SharedLen
	FrameAddress
)

// An address is a region's number in the high bits and a byte offset in the low ones.
// No region has the number 0, so that nil is no address.
const (
	RegionShift = 40
	OffsetMask  = 1<<RegionShift - 1
)
