package emit

import (
	"fmt"
	"strings"

	"warpbook/gpu/internal/ir"
)

// libm has the C names that are not Go's in lower case.
var libm = map[ir.MathFunc]string{
	ir.Min: "fmin", ir.Max: "fmax", ir.Abs: "fabs", ir.RoundToEven: "rint", ir.Mod: "fmod", ir.Gamma: "tgamma",
}

// approximate has the functions that FastMath hands to the special function units.
// Pow is not among them: its fast form is NaN for any negative base.
var approximate = map[ir.MathFunc]bool{ir.Exp: true, ir.Log: true, ir.Log2: true, ir.Log10: true, ir.Sin: true, ir.Cos: true, ir.Tan: true}

var halfNames = map[ir.MathFunc]string{
	ir.ToHalf: "go_float2half", ir.FromHalf: "go_half2float", ir.HalfAdd: "go_hadd", ir.HalfSub: "go_hsub", ir.HalfMul: "go_hmul", ir.HalfFMA: "go_hfma",
}

func (g *generator) math(e *ir.Math) code {
	args := make([]code, len(e.Args))
	for i, arg := range e.Args {
		args[i] = g.expr(arg).signed()
	}
	k := e.Args[0].Type().Kind
	switch {
	case e.Func == ir.Bitcast:
		return reinterpret(args[0], e.Result)
	case halfNames[e.Func] != "":
		g.helper("go_half")
		if k == ir.F64 {
			return invoke(e.Result, "go_double2half", args...)
		}
		return invoke(e.Result, halfNames[e.Func], args...)
	case k.Integer():
		return g.integerMath(e.Func, k, args)
	case (e.Func == ir.Min || e.Func == ir.Max) && !g.plain():
		g.helper("go_fmin")
		return invoke(k, "go_"+libm[e.Func], args...)
	}
	name := libm[e.Func]
	if name == "" {
		name = strings.ToLower(string(e.Func))
	}
	if k == ir.F32 {
		if name += "f"; g.FastMath && approximate[e.Func] {
			name = "__" + name
		}
	}
	return invoke(k, name, args...)
}

// reinterpret changes the type of some bits, between kinds of one size.
func reinterpret(x code, to ir.Kind) code {
	switch {
	case x.kind == to:
		return x
	case to == ir.F32:
		return invoke(to, "__uint_as_float", x)
	case to == ir.F64:
		return invoke(to, "__longlong_as_double", x)
	case x.kind == ir.F32:
		return invoke(ir.U32, "__float_as_uint", x)
	case x.kind == ir.F64:
		return invoke(ir.I64, "__double_as_longlong", x).as(to)
	}
	return x.as(to)
}

func (g *generator) integerMath(f ir.MathFunc, k ir.Kind, args []code) code {
	x, wide := args[0], ""
	if k.Type().Size == 8 {
		wide = "ll"
	}
	spare := 8 * (promoted(k).Type().Size - k.Type().Size) // bits that C adds
	switch f {
	case ir.Min, ir.Max:
		common := max(promoted(x.kind), promoted(args[1].kind))
		c := invoke(common, strings.ToLower(string(f)), x.as(common), args[1].as(common))
		if k == ir.I64 {
			return c
		}
		return c.as(k)
	case ir.Abs:
		return invoke(k, fmt.Sprintf("%s<%s>", g.helper("go_abs"), scalarNames[k]), x)
	case ir.OnesCount:
		return invoke(ir.I32, "__popc"+wide, x).cast()
	case ir.LeadingZeros:
		c := invoke(ir.I32, "__clz"+wide, x).cast()
		if spare > 0 {
			c = infix(c, ir.Sub, number(spare))
		}
		return c
	case ir.TrailingZeros:
		return invoke(ir.I32, fmt.Sprintf("%s<%s>", g.helper("go_trailing_zeros"), scalarNames[k]), x)
	case ir.Reverse:
		c := invoke(unsignedFor(k), "__brev"+wide, x)
		if spare > 0 {
			c = infix(c, ir.Shr, number(spare))
		}
		return c.as(k)
	default:
		return invoke(k, "__umul64hi", args...)
	}
}

// cast marks a count as one that may be unsigned in C, as it is in some versions of CUDA.
func (c code) cast() code {
	c.unsigned = true
	return c.signed()
}

var atomicNames = map[ir.AtomicOp]string{
	ir.AtomicAdd: "atomicAdd", ir.AtomicMin: "atomicMin", ir.AtomicMax: "atomicMax", ir.AtomicAnd: "atomicAnd",
	ir.AtomicOr: "atomicOr", ir.AtomicSwap: "atomicExch", ir.AtomicCAS: "atomicCAS",
	ir.AtomicXor: "atomicXor", ir.AtomicInc: "atomicInc", ir.AtomicDec: "atomicDec",
}

// target is the address that an atomic works on.
func (g *generator) target(e *ir.Atomic) code {
	p := g.pointer(e.Ptr, e, e.Pos)
	switch {
	case !g.owners():
		return p
	case e.Op == ir.AtomicLoad:
		return unary("&", invoke(0, "wb::read", thread, unary("*", p)))
	}
	return invoke(0, "wb::updated", thread, p)
}

// discardedAtomic is an atomic whose result is not used.
func (g *generator) discardedAtomic(e *ir.Atomic) code {
	if g.plain() || !e.Op.Combines() || e.Op != ir.AtomicAdd && e.Type().Kind.Float() {
		return g.atomic(e)
	}
	g.helper("go_reduce")
	return invoke(0, "go_"+atomicNames[e.Op], g.target(e), g.expr(e.Args[0]))
}

func (g *generator) atomic(e *ir.Atomic) code {
	k, p := e.Ptr.Type().Elem.Kind, g.target(e)
	name, carrier := atomicNames[e.Op], k
	switch extreme := e.Op == ir.AtomicMin || e.Op == ir.AtomicMax; {
	case e.Op == ir.AtomicLoad || e.Op == ir.AtomicStore:
		c := code{text: fmt.Sprintf("*(volatile %s *)%s", scalarNames[k], p.within(prefix)), level: prefix, kind: k}
		if e.Op == ir.AtomicStore {
			c.text += " = " + g.expr(e.Args[0]).text
		}
		return c
	case extreme && k.Float():
		name = fmt.Sprintf("%s<%t>", g.helper("go_atomic_extreme"), e.Op == ir.AtomicMin)
	case !extreme && k == ir.I64, e.Op == ir.AtomicCAS && k.Float(), e.Op == ir.AtomicSwap && k == ir.F64:
		carrier = unsignedFor(k) // CUDA has these for no other type of the size
		p = code{text: fmt.Sprintf("(%s *)%s", scalarNames[carrier], p.within(prefix))}
	}
	args := []code{p}
	for _, arg := range e.Args {
		if x := g.expr(arg); k.Float() {
			args = append(args, reinterpret(x, carrier))
		} else {
			args = append(args, x)
		}
	}
	return reinterpret(invoke(carrier, name, args...), k)
}

var warpNames = [...]string{
	ir.SyncWarp: "__syncwarp", ir.ActiveMask: "__activemask", ir.Ballot: "__ballot_sync", ir.Any: "__any_sync", ir.All: "__all_sync",
	ir.Shuffle: "__shfl_sync", ir.ShuffleUp: "__shfl_up_sync", ir.ShuffleDown: "__shfl_down_sync", ir.ShuffleXor: "__shfl_xor_sync",
	ir.MatchAny: "__match_any_sync", ir.ReduceAdd: "go_reduce_add", ir.ReduceMin: "go_reduce_min", ir.ReduceMax: "go_reduce_max",
	ir.ReduceAnd: "go_reduce_and", ir.ReduceOr: "go_reduce_or", ir.ReduceXor: "go_reduce_xor",
}

func (g *generator) vote(e *ir.BarrierVote) code {
	c := invoke(ir.I32, "__syncthreads_"+string(e.Op), g.expr(e.Value))
	if !g.plain() {
		c = invoke(ir.I32, "wb::voted", thread, c)
	}
	if e.Op == ir.VoteCount {
		return c
	}
	return c.as(ir.Bool)
}

func (g *generator) warp(e *ir.Warp) code {
	name := warpNames[e.Op]
	switch e.Op {
	case ir.ActiveMask:
		return invoke(ir.U32, name)
	case ir.SyncWarp:
		return invoke(0, name, g.expr(e.Mask))
	}
	k := e.Type().Kind
	mask, value := g.expr(e.Mask), g.expr(e.Value)
	if g.owners() {
		mask = invoke(ir.U32, "wb::works", thread, mask)
	}
	switch {
	case e.Op == ir.MatchAny:
		return invoke(k, name, mask, value.as(e.Value.Type().Kind))
	case e.Op.Reduces():
		g.helper("go_warp_reduce")
		return invoke(k, name, mask, value.as(k))
	case e.Lane == nil:
		return invoke(k, name, mask, value)
	}
	// Lanes may reach one shuffle from two places, so its size cannot depend on what is proven at one.
	carrier := promoted(k)
	args := []code{mask, value.as(carrier), g.expr(e.Lane)}
	if c, ok := e.Lane.(*ir.Const); !g.plain() || ok && c.Bits > 31 {
		args[2] = infix(args[2], ir.And, number(31))
	}
	switch c, _ := e.Width.(*ir.Const); {
	case c != nil && c.Bits == 32:
	case g.plain():
		args = append(args, g.expr(e.Width))
	default:
		args = append(args, invoke(ir.I32, "wb::shuffle_width", thread, g.expr(e.Width), g.program.widthSite(e)))
	}
	return invoke(carrier, name, args...).as(k)
}
