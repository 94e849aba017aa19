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

// Instr is one instruction.
type Instr struct {
	Op    Op
	Not   bool
	First bool  // nothing before it writes Dst
	Leads bool  // it starts a basic block of an observed program
	Size  uint8 // bytes per lane of Dst, or 0 for a bool
	// Unbounded says that the index of an address has no length to be below.
	Unbounded bool
	// Request is the bytes that a load or store asks of the memory system: its own, or in a
	// vector access all of them for the first element and none for the others.
	Request uint8
	Kind    ir.Kind
	Logic   Op // And, Add (or) or Equal
	Atomic  ir.AtomicOp
	Warp    ir.WarpOp

	Dst, A, B, C, D Reg
	// Until is the last instruction that may need Dst. Lanes that wait at or before
	// it must keep their own value of Dst.
	Until  int32
	Target int32

	Scale, Offset int64
	Most          int64 // if not 0, B is known to be from 0 to this
	Func          *vec.Func
	Fused         vec.Loop3
	Extent        *Extent
	Cell          *vec.Cell
	Site          *Site
	Loop          *Loop
	Args          []Reg
}

// Bounded reports whether the index B of an address must be below C.
func (in *Instr) Bounded() bool { return in.Scale != 0 && !in.Unbounded }

// Extent is what a Resolve checks.
type Extent struct {
	Bytes  int64 // from the address on
	Align  int64 // of the address without its Offset
	Size   int64 // of the type that the user's pointer points to
	Writes bool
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
	Loops      bool // it is a loop's, and so of the line that tests it
	Volatile   bool
	array      *Input   // as in register
	Scope      ir.Scope // of a fence
	Print      *ir.Print

	Copies     Whole // if it is set, a load may be of uninitialized memory, unless all of the Whole is
	Swaps      bool  // an access that Overwrites is a read-modify-write all the same
	Signal     bool  // it is an atomic read whose result decides a branch
	EndsLoop   bool  // it is a load on which the end of a loop depends
	Updates    []Update
	Remembered bool // it is the Load of an Update
	Turn       int  // from 1, if other threads get a turn after it
}

// MayReach reports whether an access may be through the parameter with the given index.
func (s *Site) MayReach(param int) bool {
	return s.array == nil || s.array.Index == param && (s.array.From == ParamAddress || s.array.From == ParamRaw)
}

// InFrame reports whether an access is known to be to one of the thread's own variables.
func (s *Site) InFrame() bool { return s.array != nil && s.array.From == FrameAddress }

// MayBeInFrame reports whether an access is not known to be to anything else.
func (s *Site) MayBeInFrame() bool { return s.array == nil || s.InFrame() }

// InShared reports whether an access is known to be to shared memory.
func (s *Site) InShared() bool {
	return s.array != nil && (s.array.From == SharedAddress || s.array.From == SharedRaw)
}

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

	Variables []Variable
}

// Program is a lowered kernel.
type Program struct {
	Kernel    *ir.Kernel
	Code      []Instr
	Origins   []Origin    // by instruction
	Blocks    []int32     // by instruction: the number of its basic block
	Slots     map[int]int // the size of the largest variable at each offset of the frame
	Sites     []*Site
	Loops     []*Loop
	Locals    []Local
	Inputs    []Input // the first registers, which no instruction writes
	Registers int
	Frame     int // bytes of local memory per thread
	Turns     int // how many sites have a Turn
	Traits
	// Polled has the addresses of the arrays that loops with a Poll depend on, unless
	// one of them reads through a pointer or a reslice.
	Polled        []Input
	PollsAnywhere bool
}

// Origin is what an instruction was made from.
type Origin struct {
	Pos      source.Pos // of its statement
	Declares bool       // that is a declaration without a value
	// The operator or function that it applies, if any, and the type of the operator's last operand.
	Op   ir.Op
	Kind ir.Kind
	Math ir.MathFunc
}

// Local is a variable that has a raw address.
type Local struct {
	Name         string
	Base         Input // the frame, or a parameter
	Offset, Size int
}

// The ids in the raw addresses of the kernel's first shared array and first [Local].
const (
	FirstSharedID = 1
	FirstLocalID  = 1024
)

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
	ParamRaw // the ir.Raw of a slice's first element
	SharedRaw
)

// An address is a region's number in the high bits and a byte offset in the low ones.
// No region has the number 0, so that nil is no address.
const (
	RegionShift = 40
	// FirstObserved is the first region that is shared or global memory.
	FirstObserved = 3
)
