// Package native guesses the machine code that NVIDIA's compiler would make of a kernel, so
// that the simulator's counts of basic blocks become counts of a card's instructions.
//
// It follows what every optimizing compiler does: constant folding, value numbering,
// loop-invariant code motion, unrolling, folding offsets into addresses, fusing multiplies
// with adds, and scalar replacement of arrays. It changes no code. It only works out how
// often each instruction would still run, what it would cost, and what would wait for it.
package native

import (
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
)

// loops is a set of the enclosing loops, by depth. Those deeper than it has bits count as never changing a value.
type loops uint64

type space uint8

const (
	global space = iota
	shared
	frame
	constantBank
)

// value is what is known of the result of an instruction, an input, or a variable at the head of a loop.
type value struct {
	pc       int // -1 if no instruction makes it
	operands []*value

	constant bool // the compiler knows it, once loops are unrolled
	known    bool // it is always literal
	literal  int64
	perLane  bool // it may differ within a warp
	aligned  bool // it is a multiple of four

	varies  loops // it changes from round to round
	offset  loops // but only by a constant
	unit    loops // and that is 1, from an aligned start
	carried loops // it depends on the round before, other than through a counter

	space space // of what it points to
	slot  int   // the offset in the frame of the variable that it points into

	uses        int
	first, last int // the instructions between which it needs a register
	ready       float64
}

// key identifies a computation, for value numbering.
type key struct {
	op            code.Op
	name          string
	not           bool
	a, b, c       *value
	scale, offset int64
}

type analysis struct {
	*code.Program
	fused bool

	regs     []*value
	results  []*value // by instruction; nil where the compiler emits nothing for it
	numbered map[key]*value
	made     []numbering
	memory   *value // stands for the contents of memory, so it is new after each store
	nest     []*loop
	nests    [][]*loop // by instruction
	all      []*value
	indexed  map[int]bool // the slots that have an address that is no constant
}

// numbering is a key that holds up to an instruction: the end of the branch that it was made in.
type numbering struct {
	key
	until int
}

func (a *analysis) newValue(v value) *value {
	a.all = append(a.all, &v)
	return &v
}

func (a *analysis) input(in code.Input, block [3]int) *value {
	v := a.newValue(value{pc: -1})
	switch in.From {
	case code.Constant:
		v.constant, v.known, v.literal, v.aligned = true, true, in.Value, in.Value%4 == 0
		if id, _ := ir.SplitRaw(uint64(in.Value)); id >= code.FirstLocalID && id-code.FirstLocalID < len(a.Locals) {
			if local := a.Locals[id-code.FirstLocalID]; local.Base.From == code.FrameAddress {
				v.space, v.slot = frame, local.Offset
			}
		}
	case code.Builtin:
		if in.Named == ir.BlockDim && block[0] != 0 {
			v.constant, v.known, v.literal = true, true, int64(block[in.Index])
		}
		v.perLane = in.Named == ir.ThreadIdx || in.Named == ir.LaneIdx || in.Named == ir.WarpIdx
	case code.SharedAddress, code.SharedRaw:
		v.constant, v.aligned, v.space = true, true, shared
	case code.FrameAddress:
		v.constant, v.space, v.slot = true, frame, -1
	case code.ParamAddress, code.ParamRaw:
		if p := a.Kernel.Params[in.Index]; p.Constant || p.Var.Of.Kind != ir.Slice {
			v.constant, v.space = true, constantBank
		}
	default:
	}
	return v
}

// number gives each instruction its value, in one pass in the order of the code.
func (a *analysis) number() {
	type branch struct{ start, end int }
	var open []branch // those that the pass is in
	for pc := range a.Code {
		for n := len(a.made); n > 0 && a.made[n-1].until <= pc; n-- {
			delete(a.numbered, a.made[n-1].key)
			a.made = a.made[:n-1]
		}
		for n := len(open); n > 0 && open[n-1].end <= pc; n-- {
			open = open[:n-1]
		}
		in, within := &a.Code[pc], branch{-1, len(a.Code)}
		if len(open) > 0 {
			within = open[len(open)-1]
		}
		a.nests[pc] = a.nest
		switch in.Op {
		case code.Enter:
			a.enter(pc)
		case code.Repeat:
			a.leave(pc)
		case code.Line, code.Round, code.Guard:
		default:
			if v := a.evaluate(pc, in, within.end); in.Dst != 0 {
				a.assign(pc, in, v, a.regs[in.Dst] != nil && a.regs[in.Dst].first < within.start)
			}
			if in.Op == code.Jump && within.end == pc+1 { // over an else
				open = open[:max(0, len(open)-1)]
			}
			if in.Op == code.Branch || in.Op == code.Jump {
				open = append(open, branch{pc, int(in.Target)})
			}
		}
	}
}

// assign puts a value in a register. If only some paths do, the result is either value.
func (a *analysis) assign(pc int, in *code.Instr, v *value, conditional bool) {
	if old := a.regs[in.Dst]; conditional && !in.First && old != v {
		v = a.newValue(value{
			pc: -1, operands: []*value{old, v}, perLane: true, varies: a.every(), carried: old.carried | v.carried,
			space: v.space, slot: v.slot, first: pc,
		})
	}
	a.regs[in.Dst] = v
}

func (a *analysis) every() loops { return 1<<len(a.nest) - 1 }

func (a *analysis) read(r code.Reg) *value {
	if a.regs[r] == nil {
		return a.regs[0]
	}
	return a.regs[r]
}

// passes reports whether an instruction only hands on its operand on a card, whose registers are as wide as their types.
func (a *analysis) passes(in *code.Instr) bool {
	b := a.read(in.B)
	return in.Op == code.Move || in.Op == code.Extend || in.Op == code.Resolve || in.Op == code.And && b.known && b.literal == 1<<32-1
}

func (a *analysis) evaluate(pc int, in *code.Instr, until int) *value {
	x, y := a.read(in.A), a.read(in.B)
	if a.passes(in) {
		return x
	}
	k := key{op: in.Op, not: in.Not, a: x, b: y, scale: in.Scale, offset: in.Offset}
	v := value{pc: pc, first: pc, operands: []*value{x, y}}
	switch {
	case in.Op == code.Load:
		k.c = a.memory
	case in.Op.Addresses():
		v.operands = append(v.operands, a.read(in.D))
	default:
		k.c = a.read(in.C)
		v.operands = append(v.operands, k.c)
	}
	if k.name = in.Logic.String(); in.Func != nil {
		k.name = in.Func.Name
	}
	pure := in.Dst != 0 && in.Op != code.Atomic && in.Op != code.Warp && in.Op != code.Barrier &&
		(in.Op != code.Load || !in.Site.Volatile && x.space != frame)
	if same := a.numbered[k]; pure && same != nil {
		return same
	}
	v.constant = pure && in.Op != code.Load
	for _, o := range v.operands {
		v.constant, v.perLane = v.constant && o.constant, v.perLane || o.perLane
		v.varies, v.carried = v.varies|o.varies, v.carried|o.carried
	}
	a.arithmetic(&v, in, x, y)
	if in.Op.Addresses() {
		a.access(&v, in, x, y)
	}
	if !pure {
		v.varies, v.perLane = a.every(), true
	}
	if clobbers(in) && (!in.Op.Addresses() || x.space != frame) {
		a.memory = new(value)
	}
	result := a.newValue(v)
	if a.results[pc] = result; pure {
		a.numbered[k], a.made = result, append(a.made, numbering{k, until})
	}
	return result
}

func clobbers(in *code.Instr) bool {
	return in.Op == code.Store || in.Op == code.Atomic || in.Op == code.Barrier || in.Op == code.Fence
}

// steady is the loops in which a value is the same in each round, but for a constant.
func (v *value) steady() loops {
	if v.constant {
		return ^loops(0)
	}
	return ^v.varies | v.offset
}

func (a *analysis) arithmetic(v *value, in *code.Instr, x, y *value) {
	switch in.Op {
	case code.Add, code.Sub, code.Address:
		v.offset, v.aligned = x.steady()&y.steady(), x.aligned && (y.aligned || in.Op == code.Address && in.Scale%16 == 0)
		if v.space, v.slot = x.space, x.slot; in.Op == code.Add && x.aligned {
			v.unit = y.unit
		} else if in.Op == code.Add && y.aligned {
			v.unit = x.unit
		}
	case code.Mul, code.Shl:
		if v.aligned = x.aligned || y.aligned; y.known {
			v.offset = x.steady()
		} else if x.known && in.Op == code.Mul {
			v.offset = y.steady()
		}
	default:
	}
	if x.known && y.known && in.Op != code.Address {
		v.literal, v.known = fold(in.Op, x.literal, y.literal)
	}
}

func fold(op code.Op, x, y int64) (int64, bool) {
	switch {
	case op == code.Add:
		return x + y, true
	case op == code.Sub:
		return x - y, true
	case op == code.Mul:
		return x * y, true
	case op == code.Div && y > 0:
		return x / y, true
	case op == code.Shl && y >= 0:
		return x << y, true
	case op == code.Shr && y >= 0:
		return x >> y, true
	}
	return 0, false
}

// slotOf returns the offset of the variable in the frame that an instruction addresses.
func (a *analysis) slotOf(in *code.Instr, base *value) int {
	if base.slot >= 0 {
		return base.slot
	}
	slot := 0
	for start, size := range a.Slots {
		if start <= int(in.Offset) && int(in.Offset) < start+size {
			slot = max(slot, start)
		}
	}
	return slot
}

func (a *analysis) access(v *value, in *code.Instr, base, index *value) {
	if in.Op == code.Load {
		v.perLane = true
		for depth, l := range a.nest {
			if l.clobbers[base.space] {
				v.varies |= 1 << depth
			}
		}
	}
	if base.space != frame {
		return
	}
	slot := a.slotOf(in, base)
	if in.Op == code.Address {
		v.slot = slot
	} else if !base.constant || !index.constant {
		a.indexed[slot] = true
	}
}
