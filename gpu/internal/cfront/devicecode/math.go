package devicecode

import (
	"math"
	"slices"
	"strings"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
)

// operation is a function of our headers that has no effects, as IR.
type operation func(l *lowering, args []ir.Expr, result ir.Kind) ir.Expr

// reals have a form for doubles, and one for floats whose name ends in f.
var reals = map[string]ir.MathFunc{
	"sin": ir.Sin, "cos": ir.Cos, "tan": ir.Tan, "asin": ir.Asin, "acos": ir.Acos, "atan": ir.Atan, "atan2": ir.Atan2, "sinpi": ir.Sinpi, "cospi": ir.Cospi,
	"sinh": ir.Sinh, "cosh": ir.Cosh, "tanh": ir.Tanh, "asinh": ir.Asinh, "acosh": ir.Acosh, "atanh": ir.Atanh,
	"exp": ir.Exp, "exp2": ir.Exp2, "exp10": ir.Exp10, "expm1": ir.Expm1, "log": ir.Log, "log2": ir.Log2, "log10": ir.Log10, "log1p": ir.Log1p, "logb": ir.Logb,
	"pow": ir.Pow, "sqrt": ir.Sqrt, "rsqrt": ir.Rsqrt, "cbrt": ir.Cbrt, "hypot": ir.Hypot,
	"erf": ir.Erf, "erfc": ir.Erfc, "erfinv": ir.Erfinv, "erfcinv": ir.Erfcinv, "tgamma": ir.Gamma, "lgamma": ir.Lgamma,
	"floor": ir.Floor, "ceil": ir.Ceil, "trunc": ir.Trunc, "round": ir.Round, "rint": ir.RoundToEven, "nearbyint": ir.RoundToEven,
	"lround": ir.Round, "llround": ir.Round, "lrint": ir.RoundToEven, "llrint": ir.RoundToEven,
	"fabs": ir.Abs, "fmod": ir.Mod, "remainder": ir.Remainder, "fmin": ir.FMin, "fmax": ir.FMax, "copysign": ir.Copysign, "nextafter": ir.Nextafter,
	"fma": ir.FMA, "ldexp": ir.Ldexp,
}

// computed converts the arguments to the kind in, or to the first one's if that is 0. out is
// the kind that f gives, if it is another.
func computed(f ir.MathFunc, in, out ir.Kind) operation {
	return func(l *lowering, args []ir.Expr, result ir.Kind) ir.Expr {
		e := &ir.Math{Func: f, Result: out}
		for _, arg := range args {
			kind := in
			if in == 0 {
				kind = args[0].Type().Kind
			}
			if e.Args = append(e.Args, l.convert(arg, kind)); out == 0 {
				e.Result = kind
			}
		}
		return l.convert(folded(e), result)
	}
}

// unfused keeps a sum or product from being fused with another.
func unfused(op ir.Op) operation {
	return func(l *lowering, args []ir.Expr, _ ir.Kind) ir.Expr {
		return l.frozen(&ir.Binary{Pos: l.pos, Op: op, X: args[0], Y: args[1]})
	}
}

var operations = map[string]operation{
	"abs": computed(ir.Abs, 0, 0), "labs": computed(ir.Abs, 0, 0), "llabs": computed(ir.Abs, 0, 0),
	"__popc": computed(ir.OnesCount, 0, ir.I64), "__popcll": computed(ir.OnesCount, 0, ir.I64),
	"__clz": computed(ir.LeadingZeros, ir.U32, ir.I64), "__clzll": computed(ir.LeadingZeros, ir.U64, ir.I64),
	"__brev": computed(ir.Reverse, 0, 0), "__brevll": computed(ir.Reverse, 0, 0),
	"__mulhi": computed(ir.MulHigh, 0, 0), "__umulhi": computed(ir.MulHigh, 0, 0), "__mul64hi": computed(ir.MulHigh, 0, 0), "__umul64hi": computed(ir.MulHigh, 0, 0),
	"__float_as_uint": computed(ir.Bitcast, 0, ir.U32), "__uint_as_float": computed(ir.Bitcast, 0, ir.F32),
	"__double_as_longlong": computed(ir.Bitcast, 0, ir.U64), "__longlong_as_double": computed(ir.Bitcast, ir.U64, ir.F64),
	"__float_to_half": computed(ir.ToHalf, 0, ir.U16), "__double_to_half": computed(ir.ToHalf, 0, ir.U16),
	"__half_to_float": computed(ir.FromHalf, 0, ir.F32), "__half_fma": computed(ir.HalfFMA, 0, 0),
	"__fmul_rn": unfused(ir.Mul), "__dmul_rn": unfused(ir.Mul), "__fadd_rn": unfused(ir.Add), "__dadd_rn": unfused(ir.Add),
	"fdim": difference, "fdimf": difference, "normcdf": normalDistribution, "normcdff": normalDistribution,
	"__lane_id": func(l *lowering, _ []ir.Expr, result ir.Kind) ir.Expr {
		return l.convert(&ir.Builtin{Name: ir.LaneIdx}, result)
	},
}

func difference(l *lowering, args []ir.Expr, result ir.Kind) ir.Expr {
	return &ir.Math{Func: ir.Max, Result: result, Args: []ir.Expr{&ir.Binary{Pos: l.pos, Op: ir.Sub, X: args[0], Y: args[1]}, zero(result.Type())}}
}

func normalDistribution(l *lowering, args []ir.Expr, result ir.Kind) ir.Expr {
	times := func(x ir.Expr, by float64) ir.Expr {
		return &ir.Binary{Pos: l.pos, Op: ir.Mul, X: x, Y: fold.Float(ir.F64, by)}
	}
	return l.convert(l.frozen(times(&ir.Math{Func: ir.Erfc, Result: ir.F64, Args: []ir.Expr{times(l.convert(args[0], ir.F64), -1/math.Sqrt2)}}, 0.5)), result)
}

var extremes = map[string]ir.MathFunc{"min": ir.Min, "max": ir.Max}

// operationOf returns what f is, or nil.
func operationOf(f *tree.Func) operation {
	switch {
	case !f.System:
		return nil
	case extremes[f.Name] != "" && f.Result.Kind.Integer():
		return computed(extremes[f.Name], f.Result.Kind.IR(), 0)
	case f.Body != nil:
		return nil
	}
	if at := slices.IndexFunc([]string{f.Name, strings.TrimSuffix(f.Name, "f")}, func(name string) bool { return reals[name] != "" }); at >= 0 {
		return computed(reals[f.Name[:len(f.Name)-at]], 0, 0)
	}
	return operations[f.Name]
}
