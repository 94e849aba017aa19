package ir

import "warpbook/internal/cell/source"

// Expr is an expression. A place is one that can be assigned to or have its address
// taken: a [Var], a [Deref], an [Index] of a slice, or an [Index] or [Member] of a place.
// Only the part of a place that is finally named is read: a[i].x loads x alone.
type Expr interface {
	// Type is nil for an operation without a result.
	Type() *Type
}

// Const is a scalar. Bits holds an integer extended to 64 bits by its sign, a bool as
// 0 or 1, or a float's own bits (a float32's in the low half).
type Const struct {
	Kind Kind
	Bits uint64
}

// Composite is an array or struct made of all its elements or, with none, the zero
// value of an array, struct, slice or pointer.
type Composite struct {
	Of    *Type
	Elems []Expr
}

// BuiltinName names a value that the launch gives a thread.
type BuiltinName uint8

// The built-in values. WarpIdx and LaneIdx have no axis.
const (
	ThreadIdx BuiltinName = iota
	BlockIdx
	BlockDim
	GridDim
	WarpIdx // in its block
	LaneIdx
)

// Builtin is a built-in int64 along axis 0, 1 or 2.
type Builtin struct {
	Name BuiltinName
	Axis int
}

// Op is an operator.
type Op string

// The operators. Sub, Xor and Not are the unary ones: negation, complement and logical not.
const (
	Add    Op = "+"
	Sub    Op = "-"
	Mul    Op = "*"
	Div    Op = "/"
	Rem    Op = "%"
	And    Op = "&"
	Or     Op = "|"
	Xor    Op = "^"
	AndNot Op = "&^"
	Shl    Op = "<<"
	Shr    Op = ">>"
	Eq     Op = "=="
	Ne     Op = "!="
	Lt     Op = "<"
	Le     Op = "<="
	Gt     Op = ">"
	Ge     Op = ">="
	AndAnd Op = "&&"
	OrOr   Op = "||"
	Not    Op = "!"
)

// Compares reports whether op is a comparison.
func (op Op) Compares() bool {
	return op == Eq || op == Ne || op == Lt || op == Le || op == Gt || op == Ge
}

// Unary applies an operator to a scalar.
type Unary struct {
	Op Op
	X  Expr
}

// Binary applies an operator to two scalars of one type; Eq and Ne take pointers too.
// Integers wrap, also the lowest value divided by -1. Integer division by zero is a
// fault. A shift's count has any integer type, may exceed the width, and is a fault if
// negative. AndAnd and OrOr evaluate Y only where it matters.
type Binary struct {
	Pos  source.Pos
	Op   Op
	X, Y Expr
}

// Convert changes a number's type. A float that a 32- or 64-bit integer cannot hold
// gives the nearest value that it can, and NaN gives 0; narrower integers go by way of int32.
type Convert struct {
	To Kind
	X  Expr
}

// Index is an element of an array or slice. I has any integer type. Out of range is a fault.
type Index struct {
	Pos  source.Pos
	Name string // X as the user wrote it
	X, I Expr
}

// Member is a field of a struct.
type Member struct {
	X     Expr
	Field int
}

// Deref is what a pointer points to. Nil is a fault.
type Deref struct {
	Pos source.Pos
	X   Expr
}

// Addr is the address of a place. The address of a variable is not used after the
// variable's scope has ended.
type Addr struct{ X Expr }

// Reslice is X[Lo:Hi:Max], where X is a slice or a place that is an array. The bounds
// are int64, or nil for 0, the length and the capacity. Unless they are in order and
// within the capacity it is a fault. A slice from the host has no spare capacity.
type Reslice struct {
	Pos         source.Pos
	Name        string // X as the user wrote it
	X           Expr
	Lo, Hi, Max Expr
}

// Len is a slice's length, or its capacity, as an int64.
type Len struct {
	X   Expr
	Cap bool
}

// Math is a function of scalars. See [MathFunc] for the types.
type Math struct {
	Func   MathFunc
	Result Kind
	Args   []Expr
}

// Call calls a function.
type Call struct {
	Pos  source.Pos
	Func *Func
	Args []Expr
}

// AtomicOp is an atomic operation.
type AtomicOp uint8

// The atomic operations. And and Or take integers; the others also take floats. On
// floats, Min and Max are those of [Math], and CAS compares bits.
const (
	AtomicAdd AtomicOp = iota
	AtomicMin
	AtomicMax
	AtomicAnd
	AtomicOr
	AtomicSwap
	AtomicCAS
	AtomicLoad
	AtomicStore
)

// Use is the part of a [Use] that stands for op.
func (op AtomicOp) Use() Use { return firstAtomic << op }

// Atomic is a relaxed atomic on a 32- or 64-bit number in global or shared memory. It
// yields the old value, except AtomicStore. A nil Ptr is a fault. Args has the operand:
// none for AtomicLoad, and the expected and the new value for AtomicCAS.
type Atomic struct {
	Pos  source.Pos
	Op   AtomicOp
	Ptr  Expr
	Args []Expr
}

// WarpOp is an operation that the lanes of a warp do together.
type WarpOp uint8

// The warp operations, with CUDA's meaning.
const (
	SyncWarp WarpOp = iota
	ActiveMask
	Ballot
	Any
	All
	Shuffle
	ShuffleUp
	ShuffleDown
	ShuffleXor
)

// Warp is a warp operation. Mask is a uint32, and nil for ActiveMask. Value is a vote's
// bool or a shuffle's number. A shuffle also has the int64s Lane (the source, delta or
// xor mask, of which the low five bits count) and Width (a fault unless it is a power
// of two up to 32).
type Warp struct {
	Pos                      source.Pos
	Op                       WarpOp
	Mask, Value, Lane, Width Expr
}

// Type implements [Expr].
func (e *Var) Type() *Type { return e.Of }

// Type implements [Expr].
func (e *Shared) Type() *Type { return SliceOf(e.Elem) }

// Type implements [Expr].
func (e *Const) Type() *Type { return e.Kind.Type() }

// Type implements [Expr].
func (e *Composite) Type() *Type { return e.Of }

// Type implements [Expr].
func (*Builtin) Type() *Type { return I64.Type() }

// Type implements [Expr].
func (e *Unary) Type() *Type { return e.X.Type() }

// Type implements [Expr].
func (e *Binary) Type() *Type {
	if e.Op.Compares() {
		return Bool.Type()
	}
	return e.X.Type()
}

// Type implements [Expr].
func (e *Convert) Type() *Type { return e.To.Type() }

// Type implements [Expr].
func (e *Index) Type() *Type { return e.X.Type().Elem }

// Type implements [Expr].
func (e *Member) Type() *Type { return e.X.Type().Fields[e.Field].Type }

// Type implements [Expr].
func (e *Deref) Type() *Type { return e.X.Type().Elem }

// Type implements [Expr].
func (e *Addr) Type() *Type { return PointerTo(e.X.Type()) }

// Type implements [Expr].
func (e *Reslice) Type() *Type { return SliceOf(e.X.Type().Elem) }

// Type implements [Expr].
func (*Len) Type() *Type { return I64.Type() }

// Type implements [Expr].
func (e *Math) Type() *Type { return e.Result.Type() }

// Type implements [Expr].
func (e *Call) Type() *Type { return e.Func.Result }

// Type implements [Expr].
func (e *Atomic) Type() *Type {
	if e.Op == AtomicStore {
		return nil
	}
	return e.Ptr.Type().Elem
}

// Type implements [Expr].
func (e *Warp) Type() *Type {
	switch e.Op {
	case SyncWarp:
		return nil
	case ActiveMask, Ballot:
		return U32.Type()
	default:
		return e.Value.Type()
	}
}

// Int returns an int64 constant.
func Int(n int) *Const { return &Const{I64, uint64(n)} }
