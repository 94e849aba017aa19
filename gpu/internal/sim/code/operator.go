package code

import (
	"math"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/internal/cell/source"
)

func (l *lowering) apply(result ir.Kind, f *vec.Func, a, b Reg) Reg {
	return l.compute(result, Instr{Op: Apply, Func: f, A: a, B: b})
}

func (l *lowering) integer(op Op, f *vec.Func, a, b Reg) Reg {
	r := l.compute(ir.I64, Instr{Op: op, Func: f, A: a, B: b})
	if kept, ok := l.known(b); ok && op == And && kept > 0 {
		l.regs[r].most = kept
	}
	return r
}

func (l *lowering) logic(op Op, a, b Reg) Reg {
	return l.compute(ir.Bool, Instr{Op: Logic, Logic: op, A: a, B: b})
}

// wrap brings a 64-bit result back into the range of a narrower integer.
func (l *lowering) wrap(kind ir.Kind, r Reg) Reg {
	size := kind.Type().Size
	if in := l.regs[r].input; size == 8 || size == 4 && in != nil && in.From == Builtin {
		return r
	}
	if n, constant := l.known(r); constant {
		return l.constant(int64(fold.Int(kind, uint64(n)).Bits))
	}
	kept := l.constant(1<<(8*size) - 1)
	if kind.Signed() {
		return l.integer(Extend, vec.Extend, r, kept)
	}
	return l.integer(And, vec.And, r, kept)
}

func floats(kind ir.Kind) *vec.Floats {
	if kind == ir.F32 {
		return &vec.F32
	}
	return &vec.F64
}

func (l *lowering) unary(op ir.Op, kind ir.Kind, x Reg) Reg {
	defer l.from(Origin{Op: op, Kind: kind})()
	switch {
	case op == ir.Add:
		return x
	case op == ir.Not:
		return l.logic(Equal, x, 0)
	case op == ir.Xor:
		return l.wrap(kind, l.integer(Sub, vec.Sub, l.constant(-1), x))
	case kind.Float():
		return l.apply(kind, floats(kind).Sub, l.float(kind, math.Copysign(0, -1)), x)
	}
	return l.wrap(kind, l.integer(Sub, vec.Sub, 0, x))
}

func (l *lowering) binary(op ir.Op, kind ir.Kind, x, y Reg, kindY ir.Kind, pos source.Pos) Reg {
	defer l.from(Origin{Op: op, Kind: kindY})()
	switch {
	case op.Compares():
		return l.compare(op, kind, x, y)
	case kind.Float():
		f := floats(kind)
		return l.apply(kind, map[ir.Op]*vec.Func{ir.Add: f.Add, ir.Sub: f.Sub, ir.Mul: f.Mul, ir.Div: f.Div}[op], x, y)
	}
	switch op {
	case ir.Add:
		return l.wrap(kind, l.integer(Add, vec.Add, x, y))
	case ir.Sub:
		return l.wrap(kind, l.integer(Sub, vec.Sub, x, y))
	case ir.Mul:
		return l.wrap(kind, l.integer(Mul, vec.Mul, x, y))
	case ir.And:
		return l.integer(And, vec.And, x, y)
	case ir.AndNot:
		return l.integer(And, vec.And, x, l.unary(ir.Xor, ir.I64, y))
	case ir.Or:
		return l.apply(kind, vec.Or, x, y)
	case ir.Xor:
		return l.apply(kind, vec.Xor, x, y)
	case ir.Div, ir.Rem:
		return l.divide(op, kind, x, y, pos)
	case ir.Shl, ir.Shr:
		return l.shift(op, kind, x, y, kindY, pos)
	default:
		panic(unknown(op))
	}
}

func (l *lowering) divide(op ir.Op, kind ir.Kind, x, y Reg, pos source.Pos) Reg {
	d, constant := l.known(y)
	if !constant || d == 0 {
		l.guard(l.compare(ir.Ne, kind, y, 0), Site{Pos: pos, Fault: job.DivideByZero})
	}
	switch {
	case op == ir.Rem && kind == ir.U64:
		return l.apply(kind, vec.RemU, x, y)
	case op == ir.Rem:
		return l.integer(Rem, vec.Rem, x, y)
	case kind == ir.U64:
		return l.apply(kind, vec.DivU, x, y)
	case kind.Signed() && d <= 0: // the lowest value divided by -1 overflows
		return l.wrap(kind, l.integer(Div, vec.Div, x, y))
	}
	return l.integer(Div, vec.Div, x, y)
}

func (l *lowering) shift(op ir.Op, kind ir.Kind, x, count Reg, countKind ir.Kind, pos source.Pos) Reg {
	if n, constant := l.known(count); countKind.Signed() && (!constant || n < 0) {
		l.guard(l.compare(ir.Ge, ir.I64, count, 0), Site{Pos: pos, Fault: job.NegativeShift}, count)
	}
	switch {
	case op == ir.Shl:
		return l.wrap(kind, l.integer(Shl, vec.Shl, x, count))
	case kind == ir.U64:
		return l.apply(kind, vec.ShrU, x, count)
	}
	return l.integer(Shr, vec.Shr, x, count)
}

func (l *lowering) compare(op ir.Op, kind ir.Kind, x, y Reg) Reg {
	if mirrored, ok := map[ir.Op]ir.Op{ir.Gt: ir.Lt, ir.Ge: ir.Le}[op]; ok {
		op, x, y = mirrored, y, x
	}
	in := Instr{Op: Compare, A: x, B: y, Not: op == ir.Ne}
	equality := op == ir.Eq || op == ir.Ne
	switch {
	case kind == ir.Bool:
		in.Op, in.Logic = Logic, Equal
	case kind.Float() && equality:
		in.Func = floats(kind).Equal
	case kind.Float() && op == ir.Lt:
		in.Func = floats(kind).Less
	case kind.Float():
		in.Func = floats(kind).LessEqual
	case equality:
		in.Op, in.Func = Equal, vec.Equal
	case kind == ir.U64:
		in.Func = vec.LessU
	default:
		in.Op, in.Func = Less, vec.Less
	}
	if op == ir.Le && !kind.Float() {
		in.A, in.B, in.Not = y, x, true
	}
	return l.compute(ir.Bool, in)
}

func (l *lowering) convert(x Reg, from, to ir.Kind) Reg {
	pick := func(f32, f64 *vec.Func) Reg {
		if to == ir.F32 {
			return l.apply(to, f32, x, 0)
		}
		return l.apply(to, f64, x, 0)
	}
	sizeFrom, sizeTo := from.Type().Size, to.Type().Size
	switch {
	case from == to:
		return x
	case from == ir.Bool:
		return l.convert(l.asWord(x, from), ir.U8, to)
	case from.Float() && to.Float():
		return pick(vec.F64ToF32, vec.F32ToF64)
	case from.Float() && sizeTo < 4:
		return l.wrap(to, l.convert(x, from, ir.I32))
	case from.Float():
		return l.apply(to, saturate(from, to), x, 0)
	case to.Float() && from == ir.U64:
		return pick(vec.UintToF32, vec.UintToF64)
	case to.Float() && (sizeFrom < 4 || from == ir.I32):
		return pick(vec.SmallToF32, vec.SmallToF64)
	case to.Float():
		return pick(vec.IntToF32, vec.IntToF64)
	case sizeFrom < sizeTo && (to.Signed() || !from.Signed()):
		return x
	}
	return l.wrap(to, x)
}

func saturate(from, to ir.Kind) *vec.Func {
	lo, hi := int64(0), ^uint64(0)>>(64-8*to.Type().Size)
	if to.Signed() {
		hi >>= 1
		lo = -int64(hi) - 1
	}
	if from == ir.F32 {
		return vec.Saturate[float32](lo, hi)
	}
	return vec.Saturate[float64](lo, hi)
}
