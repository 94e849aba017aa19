package ir

import "warpbook/internal/cell/source"

// A Raw is id<<RawShift + RawBias + a byte offset, where id names an allocation. It has the
// same value on the host, on the device and in memory. Null is 0.
const (
	RawShift = 40
	RawBias  = 1 << (RawShift - 1)
	// FirstID is the lowest id of an allocation in global memory. Those below are of
	// shared arrays and of threads' variables.
	FirstID = 4096
)

// RawAddress returns the Raw of a byte of an allocation.
func RawAddress(id, offset int) uint64 { return uint64(id)<<RawShift + RawBias + uint64(offset) }

// SplitRaw is the inverse of [RawAddress].
func SplitRaw(address uint64) (id, offset int) {
	return int(address >> RawShift), int(address&(1<<RawShift-1)) - RawBias
}

// AddressOf is the Raw of a place, or of the first element of a slice Param or a [Shared].
// The place's indexes are not checked, so it may be one past the end. It may not be reached
// through a [Deref] or through any other slice.
type AddressOf struct{ X Expr }

// Type implements [Expr].
func (*AddressOf) Type() *Type { return Raw.Type() }

// Operands implements [Expr].
func (e *AddressOf) Operands() []Expr { return present(e.X) }

// Advance is the Raw X + I·Size. I has any integer type. It is never a fault.
type Advance struct {
	X, I Expr
	Size int
}

// Type implements [Expr].
func (*Advance) Type() *Type { return Raw.Type() }

// Operands implements [Expr].
func (e *Advance) Operands() []Expr { return present(e.X, e.I) }

// Pointee is the place of type Of at the Raw X + I·Of.Size. I has any integer type, or is
// nil for 0. An access is a fault unless its bytes are inside the allocation that X
// points into, and the Of is at a multiple of Of.Align from the start of that.
//
// Each static shared array and each variable is an allocation, and all dynamic shared arrays are one.
type Pointee struct {
	Pos  source.Pos
	Name string // X as the user wrote it
	Of   *Type
	X, I Expr
	// Volatile accesses are relaxed, as in PTX: a thread can wait on one for another.
	Volatile bool
}

// Type implements [Expr].
func (e *Pointee) Type() *Type { return e.Of }

// Operands implements [Expr].
func (e *Pointee) Operands() []Expr { return present(e.X, e.I) }
