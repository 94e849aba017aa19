package code

import (
	"math"
	"math/bits"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/vec"
)

// A float32 goes through these as a float64, which rounds the exact ones correctly.
var (
	unaryMath = map[ir.MathFunc]func(float64) float64{
		ir.Abs: math.Abs, ir.Floor: math.Floor, ir.Ceil: math.Ceil, ir.Trunc: math.Trunc, ir.Round: math.Round,
		ir.RoundToEven: math.RoundToEven, ir.Exp: math.Exp, ir.Exp2: math.Exp2, ir.Expm1: math.Expm1,
		ir.Log: math.Log, ir.Log2: math.Log2, ir.Log10: math.Log10, ir.Log1p: math.Log1p, ir.Cbrt: math.Cbrt,
		ir.Sin: math.Sin, ir.Cos: math.Cos, ir.Tan: math.Tan, ir.Asin: math.Asin, ir.Acos: math.Acos, ir.Atan: math.Atan,
		ir.Sinh: math.Sinh, ir.Cosh: math.Cosh, ir.Tanh: math.Tanh, ir.Asinh: math.Asinh, ir.Acosh: math.Acosh,
		ir.Atanh: math.Atanh, ir.Erf: math.Erf, ir.Erfc: math.Erfc, ir.Gamma: math.Gamma,
	}
	binaryMath = map[ir.MathFunc]func(x, y float64) float64{
		ir.Copysign: math.Copysign, ir.Mod: math.Mod, ir.Remainder: math.Remainder,
		ir.Pow: math.Pow, ir.Atan2: math.Atan2, ir.Hypot: math.Hypot,
	}
)

func (l *lowering) math(e *ir.Math) Reg {
	var args [3]Reg
	for i, arg := range e.Args {
		args[i] = l.scalar(arg)
	}
	x, y, kind := args[0], args[1], e.Args[0].Type().Kind
	switch {
	case e.Func == ir.Bitcast && kind == ir.U32:
		return l.apply(ir.F32, vec.F32OfBits, x, 0)
	case e.Func == ir.Bitcast:
		return l.asWord(x, kind)
	case e.Func == ir.FMA:
		return l.compute(kind, Instr{Op: FMA, A: x, B: y, C: args[2]})
	case kind.Float():
		return l.apply(kind, floatFunc(e.Func, kind), x, y)
	case e.Func == ir.Abs && !kind.Signed():
		return x
	case e.Func == ir.Abs:
		return l.wrap(kind, l.integer(Max, vec.Max, x, l.integer(Sub, vec.Sub, 0, x)))
	case e.Func == ir.Min && kind != ir.U64:
		return l.integer(Min, vec.Min, x, y)
	case e.Func == ir.Max && kind != ir.U64:
		return l.integer(Max, vec.Max, x, y)
	}
	return l.apply(e.Result, unsignedFunc(e.Func, 8*kind.Type().Size), x, y)
}

func floatFunc(name ir.MathFunc, kind ir.Kind) *vec.Func {
	f := binaryMath[name]
	switch {
	case name == ir.Min:
		return floats(kind).Min
	case name == ir.Max:
		return floats(kind).Max
	case name == ir.Sqrt:
		return floats(kind).Sqrt
	case unaryMath[name] != nil:
		g := unaryMath[name]
		f = func(x, _ float64) float64 { return g(x) }
	case f == nil:
		panic(unknown(name))
	}
	if kind == ir.F64 {
		return vec.Map(string(name), f)
	}
	return vec.Map(string(name), func(x, y float32) float32 { return float32(f(float64(x), float64(y))) })
}

func unsignedFunc(name ir.MathFunc, width int) *vec.Func {
	switch name {
	case ir.Min:
		return vec.MinU
	case ir.Max:
		return vec.MaxU
	case ir.OnesCount:
		return vec.Map(string(name), func(x, _ uint64) int64 { return int64(bits.OnesCount64(x)) })
	case ir.LeadingZeros:
		return vec.Map(string(name), func(x, _ uint64) int64 { return int64(width - bits.Len64(x)) })
	case ir.TrailingZeros:
		return vec.Map(string(name), func(x, _ uint64) int64 { return int64(min(width, bits.TrailingZeros64(x))) })
	case ir.Reverse:
		return vec.Map(string(name), func(x, _ uint64) uint64 { return bits.Reverse64(x) >> (64 - width) })
	case ir.MulHigh:
		return vec.Map(string(name), func(x, y uint64) uint64 {
			high, _ := bits.Mul64(x, y)
			return high
		})
	default:
		panic(unknown(name))
	}
}
