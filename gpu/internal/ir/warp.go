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
	MatchAny // the lanes whose Value has the same bits
	MatchAll // the lanes that take part if all their Values have the same bits, or else 0
	// The reductions take 32-bit integers.
	ReduceAdd
	ReduceMin
	ReduceMax
	ReduceAnd
	ReduceOr
	ReduceXor
)

var warpOps = [...]struct {
	name     string
	shuffles bool
	reduces  bool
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
	MatchAny:    {name: "matchAny", result: U32.Type()},
	MatchAll:    {name: "matchAll", result: U32.Type()},
	ReduceAdd:   {name: "reduceAdd", reduces: true},
	ReduceMin:   {name: "reduceMin", reduces: true},
	ReduceMax:   {name: "reduceMax", reduces: true},
	ReduceAnd:   {name: "reduceAnd", reduces: true},
	ReduceOr:    {name: "reduceOr", reduces: true},
	ReduceXor:   {name: "reduceXor", reduces: true},
}

func (op WarpOp) String() string { return warpOps[op].name }

// Shuffles reports whether op gives each lane the value of another.
func (op WarpOp) Shuffles() bool { return warpOps[op].shuffles }

// Reduces reports whether op gives each lane a combination of all their values.
func (op WarpOp) Reduces() bool { return warpOps[op].reduces }

// Warp is a warp operation. Mask is a uint32, and nil for ActiveMask. Value is a vote's
// bool or another operation's number. A shuffle also has the int64s Lane (the source, delta or
// xor mask, of which the low five bits count) and Width (a fault unless it is a power
// of two up to 32).
type Warp struct {
	Pos                      source.Pos
	Op                       WarpOp
	Mask, Value, Lane, Width Expr
}

// Type implements [Expr].
func (e *Warp) Type() *Type {
	if e.Op.Shuffles() || e.Op.Reduces() {
		return e.Value.Type()
	}
	return warpOps[e.Op].result
}

// Operands implements [Expr].
func (e *Warp) Operands() []Expr { return present(e.Mask, e.Value, e.Lane, e.Width) }
