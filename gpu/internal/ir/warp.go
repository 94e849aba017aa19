package ir

import "warpbook/internal/cell/source"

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

var warpOps = [...]struct {
	name     string
	shuffles bool
	result   *Type // unless it is the operand's
}{
	SyncWarp:    {name: "syncWarp"},
	ActiveMask:  {name: "activeMask", result: U32.Type()},
	Ballot:      {name: "ballot", result: U32.Type()},
	Any:         {name: "any", result: Bool.Type()},
	All:         {name: "all", result: Bool.Type()},
	Shuffle:     {name: "shuffle", shuffles: true},
	ShuffleUp:   {name: "shuffleUp", shuffles: true},
	ShuffleDown: {name: "shuffleDown", shuffles: true},
	ShuffleXor:  {name: "shuffleXor", shuffles: true},
}

func (op WarpOp) String() string { return warpOps[op].name }

// Shuffles reports whether op gives each lane the value of another.
func (op WarpOp) Shuffles() bool { return warpOps[op].shuffles }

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
func (e *Warp) Type() *Type {
	if e.Op.Shuffles() {
		return e.Value.Type()
	}
	return warpOps[e.Op].result
}

// Operands implements [Expr].
func (e *Warp) Operands() []Expr { return present(e.Mask, e.Value, e.Lane, e.Width) }
