package code

import (
	"math"
	"math/bits"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
	"warpbook/gpu/internal/ir/libm"
)

// Evaluate applies a function to one lane's arguments, with the result that its instructions give.
func Evaluate(e *ir.Math, args []*ir.Const) *ir.Const {
	var f [3]float64
	var n [3]uint64
	for i, arg := range args {
		n[i], f[i] = arg.Bits, math.Float64frombits(arg.Bits)
		if arg.Kind == ir.F32 {
			f[i] = float64(math.Float32frombits(uint32(arg.Bits)))
		}
	}
	kind, name := args[0].Kind, e.Func
	float := func(x float64) *ir.Const { return fold.Float(e.Result, x) }
	integer := func(x uint64) *ir.Const { return fold.Int(e.Result, x) }
	switch {
	case name == ir.FMA && kind == ir.F32:
		return float(float64(libm.FMA32(float32(f[0]), float32(f[1]), float32(f[2]))))
	case name == ir.FMA:
		return float(math.FMA(f[0], f[1], f[2]))
	case name == ir.Nextafter && kind == ir.F32:
		return float(float64(libm.Nextafter(float32(f[0]), float32(f[1]))))
	case name == ir.ToHalf:
		return integer(uint64(libm.ToHalf(f[0])))
	case name == ir.FromHalf:
		return float(float64(libm.FromHalf(uint16(n[0]))))
	case name == ir.HalfFMA:
		return integer(uint64(libm.HalfFMA(uint16(n[0]), uint16(n[1]), uint16(n[2]))))
	case halfMath[name] != nil:
		return integer(uint64(halfMath[name](uint16(n[0]), uint16(n[1]))))
	case name == ir.Reverse:
		return integer(bits.Reverse64(n[0]) >> (64 - 8*kind.Type().Size))
	case name == ir.MulHigh && kind.Type().Size == 4:
		return integer(n[0] * n[1] >> 32)
	case name == ir.MulHigh && kind == ir.I64:
		return integer(uint64(signedMulHigh(int64(n[0]), int64(n[1]))))
	case name == ir.MulHigh:
		high, _ := bits.Mul64(n[0], n[1])
		return integer(high)
	case kind == ir.F32 && quickMath[name] != nil:
		return float(quickMath[name](f[0]))
	case kind.Float() && unaryMath[name] != nil:
		return float(unaryMath[name](f[0]))
	case kind.Float() && binaryMath[name] != nil:
		return float(binaryMath[name](f[0], f[1]))
	}
	result, err := fold.Apply(e, args)
	if err != nil {
		panic(unknown(name))
	}
	return result
}
