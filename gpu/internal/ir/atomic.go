package ir

import "warpbook/internal/cell/source"

// AtomicOp is an atomic operation.
type AtomicOp uint8

// The atomic operations. And, Or and Xor take integers, and Inc and Dec a uint32; the others
// also take floats. On floats, Min and Max are those of [Math], and CAS compares bits. To
// subtract is to add the negation.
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
	AtomicXor
	AtomicInc // adds 1, or gives 0 from the operand on
	AtomicDec // subtracts 1, or gives the operand from 0 and from above it
)

var atomicOps = [...]struct {
	name     string
	combines bool
}{
	AtomicAdd:   {"add", true},
	AtomicMin:   {"min", true},
	AtomicMax:   {"max", true},
	AtomicAnd:   {"and", true},
	AtomicOr:    {"or", true},
	AtomicSwap:  {"swap", false},
	AtomicCAS:   {"cas", false},
	AtomicLoad:  {"load", false},
	AtomicStore: {"store", false},
	AtomicXor:   {"xor", true},
	AtomicInc:   {"inc", false},
	AtomicDec:   {"dec", false},
}

func (op AtomicOp) String() string { return atomicOps[op].name }

// Combines reports whether op is a reduction: on integers, what it leaves in memory does
// not depend on the order of the threads.
func (op AtomicOp) Combines() bool { return atomicOps[op].combines }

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

// Type implements [Expr].
func (e *Atomic) Type() *Type {
	if e.Op == AtomicStore {
		return nil
	}
	return e.Ptr.Type().Elem
}

// Operands implements [Expr].
func (e *Atomic) Operands() []Expr { return append([]Expr{e.Ptr}, e.Args...) }
