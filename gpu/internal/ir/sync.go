package ir

import "warpbook/internal/cell/source"

// Barrier holds each thread until all of its block that have not ended have arrived.
type Barrier struct{ At }

// Exprs implements [Stmt].
func (*Barrier) Exprs() []Expr { return nil }

// VoteOp says what a [BarrierVote] makes of the threads' values.
type VoteOp string

// The votes. Count gives an int64, and the others a bool.
const (
	VoteCount VoteOp = "count"
	VoteAnd   VoteOp = "and"
	VoteOr    VoteOp = "or"
)

// BarrierVote is a [Barrier] that combines a bool from each thread that arrives.
type BarrierVote struct {
	Pos   source.Pos
	Op    VoteOp
	Value Expr
}

// Type implements [Expr].
func (e *BarrierVote) Type() *Type {
	if e.Op == VoteCount {
		return I64.Type()
	}
	return Bool.Type()
}

// Operands implements [Expr].
func (e *BarrierVote) Operands() []Expr { return present(e.Value) }

// Scope is the threads among which a [Fence] orders accesses. A wider one compares greater.
type Scope uint8

// The scopes.
const (
	BlockScope Scope = iota + 1
	DeviceScope
)

// Fence is PTX's fence.sc. What its thread did before is ordered before what another thread
// of the scope does after reading, atomically, a later atomic write of this one and
// then passing a fence of its own.
type Fence struct {
	At
	Scope Scope
}

// Exprs implements [Stmt].
func (*Fence) Exprs() []Expr { return nil }
