package libc

import (
	"math"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/gpu/internal/ir/libm"
)

var unaryMath = map[string]func(float64) float64{
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"exp": math.Exp, "exp2": math.Exp2, "expm1": math.Expm1, "log": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p,
	"logb": math.Logb, "sqrt": math.Sqrt, "cbrt": math.Cbrt, "fabs": math.Abs, "erf": math.Erf, "erfc": math.Erfc,
	"erfinv": libm.Erfinv, "erfcinv": libm.Erfcinv, "tgamma": libm.Gamma, "j0": math.J0, "j1": math.J1, "y0": math.Y0, "y1": math.Y1,
	"floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "round": math.Round, "rint": math.RoundToEven, "nearbyint": math.RoundToEven,
	"exp10": libm.Exp10, "rsqrt": libm.Rsqrt, "sinpi": libm.Sinpi, "cospi": libm.Cospi, "lgamma": libm.Lgamma,
	"rcbrt":      func(x float64) float64 { return 1 / math.Cbrt(x) },
	"normcdf":    func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
	"normcdfinv": func(x float64) float64 { return -math.Sqrt2 * libm.Erfcinv(2*x) },
}

var binaryMath = map[string]func(x, y float64) float64{
	"pow": math.Pow, "atan2": math.Atan2, "hypot": math.Hypot, "fmod": math.Mod, "remainder": math.Remainder,
	"copysign": math.Copysign, "fdim": math.Dim, "fmax": libm.FMax[float64], "fmin": libm.FMin[float64],
}

// Package math is fast, and good enough for a float. For a double these are nearer to glibc's.
var (
	preciseUnary = map[string]func(float64) float64{
		"sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan, "asin": libm.Asin, "acos": libm.Acos, "sinh": libm.Sinh, "cosh": libm.Cosh,
		"tanh": libm.Tanh, "exp": libm.Exp, "exp2": libm.Exp2, "expm1": libm.Expm1, "log": libm.Log, "log2": libm.Log2, "log10": libm.Log10,
	}
	preciseBinary = map[string]func(x, y float64) float64{"pow": libm.Pow, "atan2": libm.Atan2, "hypot": libm.Hypot}
)

// width is float or double. A float function is the double one, rounded.
type width struct {
	suffix string
	size   int
	arg    func(args, int) float64
	result func(float64) int
}

// invalid gives a NaN that an operation makes from numbers the sign that it has on x86-64, where it prints as -nan.
func invalid(result, x, y float64) float64 {
	if math.IsNaN(result) && !math.IsNaN(x) && !math.IsNaN(y) {
		return math.Copysign(result, -1)
	}
	return result
}

func (l *Library) math() process.Library {
	library := process.Library{
		"nextafter": func(a args) int { return process.Double(math.Nextafter(a.Double(0), a.Double(1))) },
		"nextafterf": func(a args) int {
			return process.Float(float64(math.Nextafter32(float32(a.Float(0)), float32(a.Float(1)))))
		},
		"fma": func(a args) int { return process.Double(math.FMA(a.Double(0), a.Double(1), a.Double(2))) },
		"fmaf": func(a args) int {
			return process.Float(float64(libm.FMA32(float32(a.Float(0)), float32(a.Float(1)), float32(a.Float(2)))))
		},

		"__float_to_half":  func(a args) int { return int(libm.ToHalf(a.Float(0))) },
		"__double_to_half": func(a args) int { return int(libm.ToHalf(a.Double(0))) },
		"__half_to_float":  func(a args) int { return process.Float(float64(libm.FromHalf(uint16(a[0])))) },
	}
	for _, w := range []width{{"", 8, args.Double, process.Double}, {"f", 4, args.Float, process.Float}} {
		for name, f := range unaryMath {
			if precise := preciseUnary[name]; precise != nil && w.size == 8 {
				f = precise
			}
			library[name+w.suffix] = func(a args) int { x := w.arg(a, 0); return w.result(invalid(f(x), x, 0)) }
		}
		for name, f := range binaryMath {
			if precise := preciseBinary[name]; precise != nil && w.size == 8 {
				f = precise
			}
			library[name+w.suffix] = func(a args) int { x, y := w.arg(a, 0), w.arg(a, 1); return w.result(invalid(f(x, y), x, y)) }
		}
		for name, native := range l.mixedMath(w) {
			library[name+w.suffix] = native
		}
	}
	return library
}

// mixedMath has the functions that take or give something other than floats.
func (l *Library) mixedMath(w width) process.Library {
	toLong := func(round func(float64) float64) process.Native {
		return func(a args) int {
			if x := round(w.arg(a, 0)); math.Abs(x) < 1<<63 {
				return int(x)
			}
			return math.MinInt64
		}
	}
	scale := func(a args) int { return w.result(math.Ldexp(w.arg(a, 0), int(int32(a[1])))) }
	return process.Library{
		"lround": toLong(math.Round), "llround": toLong(math.Round), "lrint": toLong(math.RoundToEven), "llrint": toLong(math.RoundToEven),
		"ldexp": scale, "scalbn": scale, "scalbln": scale,
		"nan":   func(args) int { return w.result(math.Float64frombits(0x7ff8 << 48)) },
		"ilogb": func(a args) int { return math.Ilogb(w.arg(a, 0)) },
		"frexp": func(a args) int {
			fraction, exponent := math.Frexp(w.arg(a, 0))
			l.Put(a.Pointer(1), 4, exponent)
			return w.result(fraction)
		},
		"modf": func(a args) int {
			whole, fraction := math.Modf(w.arg(a, 0))
			l.Put(a.Pointer(1), w.size, w.result(whole))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return w.result(fraction)
		},
		"remquo": func(a args) int {
			x, y := w.arg(a, 0), w.arg(a, 1)
			rest := math.Remainder(x, y)
			l.Put(a.Pointer(2), 4, int(math.Mod(math.Round((x-rest)/y), 8)))
			return w.result(rest)
		},
		"sincos": func(a args) int {
			l.Put(a.Pointer(1), w.size, w.result(math.Sin(w.arg(a, 0))))
			l.Put(a.Pointer(2), w.size, w.result(math.Cos(w.arg(a, 0))))
			return 0
		},
	}
}
