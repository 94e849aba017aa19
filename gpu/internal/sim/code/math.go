package code

import (
	"math"
	"math/bits"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/libm"
	"warpbook/gpu/internal/sim/vec"
)

// A float32 goes through these as a float64, which rounds the exact ones correctly.
var (
	unaryMath = map[ir.MathFunc]func(float64) float64{
		ir.Abs: math.Abs, ir.Floor: math.Floor, ir.Ceil: math.Ceil, ir.Trunc: math.Trunc, ir.Round: math.Round,
		ir.RoundToEven: math.RoundToEven, ir.Logb: math.Logb, ir.Exp: libm.Exp, ir.Exp2: libm.Exp2, ir.Exp10: libm.Exp10, ir.Expm1: libm.Expm1,
		ir.Log: libm.Log, ir.Log2: libm.Log2, ir.Log10: libm.Log10, ir.Log1p: math.Log1p, ir.Cbrt: math.Cbrt, ir.Rsqrt: libm.Rsqrt,
		ir.Sin: libm.Sin, ir.Cos: libm.Cos, ir.Tan: libm.Tan, ir.Sinpi: libm.Sinpi, ir.Cospi: libm.Cospi,
		ir.Asin: libm.Asin, ir.Acos: libm.Acos, ir.Atan: math.Atan,
		ir.Sinh: libm.Sinh, ir.Cosh: libm.Cosh, ir.Tanh: libm.Tanh, ir.Asinh: math.Asinh, ir.Acosh: math.Acosh, ir.Atanh: math.Atanh,
		ir.Erf: math.Erf, ir.Erfc: math.Erfc, ir.Erfinv: libm.Erfinv, ir.Erfcinv: libm.Erfcinv, ir.Gamma: libm.Gamma, ir.Lgamma: libm.Lgamma,
	}
	binaryMath = map[ir.MathFunc]func(x, y float64) float64{
		ir.Copysign: math.Copysign, ir.Mod: math.Mod, ir.Remainder: math.Remainder, ir.Nextafter: libm.Nextafter[float64],
		ir.Pow: libm.Pow, ir.Atan2: libm.Atan2, ir.Hypot: libm.Hypot, ir.FMin: libm.FMin[float64], ir.FMax: libm.FMax[float64],
		ir.Ldexp: func(x, n float64) float64 { return math.Ldexp(x, int(min(max(n, -1<<20), 1<<20))) },
	}
	// quickMath is faster, and has digits enough for a float32.
	quickMath = map[ir.MathFunc]func(float64) float64{
		ir.Exp: math.Exp, ir.Exp2: math.Exp2, ir.Expm1: math.Expm1, ir.Log: math.Log, ir.Log2: math.Log2, ir.Log10: math.Log10,
		ir.Sin: math.Sin, ir.Cos: math.Cos, ir.Tanh: math.Tanh, ir.Rsqrt: func(x float64) float64 { return 1 / math.Sqrt(x) },
	}
	halfMath = map[ir.MathFunc]func(x, y uint16) uint16{ir.HalfAdd: libm.HalfAdd, ir.HalfSub: libm.HalfSub, ir.HalfMul: libm.HalfMul}
)

var halfFMA = vec.Map3(func(x, y, z int64) int64 { return int64(libm.HalfFMA(uint16(x), uint16(y), uint16(z))) })

func (l *lowering) math(e *ir.Math) Reg {
	var args [3]Reg
	for i, arg := range e.Args {
		args[i] = l.scalar(arg)
	}
	defer l.from(Origin{Math: e.Func})()
	x, y, kind := args[0], args[1], e.Args[0].Type().Kind
	switch {
	case e.Func == ir.Bitcast && kind == ir.U32:
		return l.apply(ir.F32, vec.F32OfBits, x, 0)
	case e.Func == ir.Bitcast:
		return l.asWord(x, kind)
	case e.Func == ir.FMA:
		return l.compute(kind, Instr{Op: FMA, Fused: vec.FMA[laneSize(kind)], A: x, B: y, C: args[2]})
	case e.Func == ir.HalfFMA:
		return l.compute(kind, Instr{Op: FMA, Fused: halfFMA, A: x, B: y, C: args[2]})
	case e.Func == ir.ToHalf:
		toHalf := vec.Map("ToHalf", func(x, _ float64) int64 { return int64(libm.ToHalf(x)) })
		return l.apply(ir.U16, toHalf, l.convert(x, kind, ir.F64), 0)
	case e.Func == ir.FromHalf:
		return l.apply(ir.F32, vec.Map("FromHalf", func(x, _ int64) float32 { return libm.FromHalf(uint16(x)) }), x, 0)
	case e.Func == ir.MulHigh && kind.Type().Size == 4:
		return l.shift(ir.Shr, map[ir.Kind]ir.Kind{ir.I32: ir.I64, ir.U32: ir.U64}[kind], l.integer(Mul, vec.Mul, x, y), l.constant(32), ir.U64, l.pos)
	case e.Func == ir.MulHigh && kind == ir.I64:
		return l.apply(kind, vec.Map("MulHigh", signedMulHigh), x, y)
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
	case name == ir.Nextafter && kind == ir.F32:
		return vec.Map(string(name), libm.Nextafter[float32])
	case name == ir.FMin && kind == ir.F32:
		return vec.Map(string(name), libm.FMin[float32])
	case name == ir.FMax && kind == ir.F32:
		return vec.Map(string(name), libm.FMax[float32])
	case quickMath[name] != nil && kind == ir.F32:
		g := quickMath[name]
		return vec.Map(string(name), func(x, _ float32) float32 { return float32(g(float64(x))) })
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

func signedMulHigh(x, y int64) int64 {
	high, _ := bits.Mul64(uint64(x), uint64(y))
	return int64(high) - x>>63&y - y>>63&x
}

func unsignedFunc(name ir.MathFunc, width int) *vec.Func {
	if f := halfMath[name]; f != nil {
		return vec.Map(string(name), func(x, y int64) int64 { return int64(f(uint16(x), uint16(y))) })
	}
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
