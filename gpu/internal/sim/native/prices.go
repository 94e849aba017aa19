package native

import (
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/language"
)

// price is the instructions that one operation becomes, and the cycles until its result.
type price struct {
	float32, float64, integer, special, other float64
	flops, cycles                             float64
	branches                                  bool // it has a slow path, which the compiler moves no load across
}

func (p price) total() float64 { return p.float32 + p.float64 + p.integer + p.special + p.other }

// The cycles from an instruction to one that needs its result. Those of memory only order
// the waits here; an estimate puts in the device's own.
const (
	plainCycles   = 4.5
	doubleCycles  = 8
	specialCycles = 19
	branchCycles  = 14
	sharedCycles  = 29
	globalCycles  = 500
)

// routines has the library's functions in float32 and float64, as the microbenchmarks in
// gpu/internal/test/costbench time them on an H100.
var routines = map[ir.MathFunc][2]price{
	"div":    {{float32: 16, special: 1, cycles: 58, branches: true}, {float64: 12, special: 1, cycles: 125, branches: true}},
	ir.Sqrt:  {{float32: 9, special: 1, cycles: 56, branches: true}, {float64: 14, special: 1, cycles: 93, branches: true}},
	ir.Rsqrt: {{float32: 4, special: 1, cycles: 40}, {float64: 10, special: 1, cycles: 68, branches: true}},
	ir.Exp:   {{float32: 9, special: 1, cycles: 42}, {float64: 20, cycles: 151, branches: true}},
	ir.Log:   {{float32: 28, cycles: 91}, {float64: 52, special: 1, cycles: 299, branches: true}},
	ir.Sin:   {{float32: 25, special: 2, cycles: 108, branches: true}, {float64: 28, special: 2, cycles: 231, branches: true}},
	ir.Tanh:  {{float32: 18, special: 2, cycles: 64}, {float64: 24, special: 1, cycles: 164, branches: true}},
	ir.Pow:   {{float32: 40, special: 2, cycles: 159, branches: true}, {float64: 122, special: 1, cycles: 752, branches: true}},
	ir.Floor: {{special: 1, cycles: specialCycles}, {special: 1, cycles: specialCycles}},
}

// alike gives a function the price of a measured one, or with "" that of one instruction. Any other costs as a logarithm does.
var alike = map[ir.MathFunc]ir.MathFunc{
	ir.Exp2: ir.Exp, ir.Exp10: ir.Exp, ir.Cos: ir.Sin, ir.Tan: ir.Sin, ir.Sinpi: ir.Sin, ir.Cospi: ir.Sin, ir.Atan2: ir.Pow, ir.Mod: ir.Pow,
	ir.Ceil: ir.Floor, ir.Trunc: ir.Floor, ir.Round: ir.Floor, ir.RoundToEven: ir.Floor,
	ir.Min: "", ir.Max: "", ir.FMin: "", ir.FMax: "", ir.Abs: "", ir.Copysign: "", ir.FMA: "", ir.Bitcast: "", ir.FromHalf: "", ir.ToHalf: "",
}

var division = price{integer: 17, special: 2, cycles: 134}

// function returns the price of a library routine, or none if the instruction is no such thing.
func (a *analysis) function(pc int) price {
	in, name := &a.Code[pc], a.Origins[pc].Math
	if in.Op != code.Apply || !in.Kind.Float() {
		return price{}
	}
	if name == "" && a.Origins[pc].Op == ir.Div && !a.halves(in) {
		name = "div"
	} else if like, ok := alike[name]; ok {
		name = like
	}
	both, ok := routines[name]
	if !ok && name != "" {
		both = routines[ir.Log]
	}
	if in.Kind == ir.F64 {
		return both[1]
	}
	return both[0]
}

// halves reports whether a division of floats is by a power of two, and so is a multiplication.
func (a *analysis) halves(in *code.Instr) bool {
	fraction := int64(1<<23 - 1)
	if in.Kind == ir.F64 {
		fraction = 1<<52 - 1
	}
	return int(in.B) < len(a.Inputs) && a.Inputs[in.B].From == code.Constant && a.Inputs[in.B].Value&fraction == 0
}

// wide reports whether an instruction works on 64-bit integers. Go's int counts as 32 bits, as it is on a card wherever it fits.
func (a *analysis) wide(pc int) bool {
	kind := a.Origins[pc].Kind
	return kind == ir.U64 || kind == ir.I64 && a.Kernel.Language == language.C
}

func powerOfTwo(v *value) bool { return v.known && v.literal > 0 && v.literal&(v.literal-1) == 0 }

// priceOf is for an instruction that has no address.
func (a *analysis) priceOf(pc int, v *value) price {
	in, origin := &a.Code[pc], a.Origins[pc]
	integers := func(n float64) price {
		if a.wide(pc) {
			n *= 2
		}
		return price{integer: n, cycles: n * plainCycles}
	}
	switch in.Op {
	case code.Logic: // a comparison takes a predicate too
		return price{}
	case code.Branch, code.Jump:
		return price{other: 1, cycles: branchCycles}
	case code.Exit, code.Barrier, code.Fence, code.Print:
		return price{other: 1}
	case code.Warp:
		return price{other: 1, cycles: sharedCycles}
	default:
	}
	switch by := v.operands[1]; {
	case in.Kind.Float():
		return a.floatPrice(pc)
	case origin.Op != ir.Div && origin.Op != ir.Rem:
		if in.Op == code.Apply && in.Func.Name == "saturate" { // from a float
			return price{special: 1, cycles: specialCycles}
		}
		return integers(1)
	case powerOfTwo(by):
		return integers(1)
	case by.constant:
		return integers(4)
	}
	return division
}

func (a *analysis) floatPrice(pc int) price {
	in, origin := &a.Code[pc], a.Origins[pc]
	p := a.function(pc)
	switch {
	case p.cycles > 0:
		p.flops = 1
		return p
	case origin.Op == "" && origin.Math == "": // a conversion
		return price{special: 1, cycles: specialCycles}
	case in.Kind == ir.F64:
		p = price{float64: 1, flops: 1, cycles: doubleCycles}
	default:
		p = price{float32: 1, flops: 1, cycles: plainCycles}
	}
	if in.Op == code.FMA {
		p.flops = 2
	} else if origin.Math == ir.Abs {
		return price{} // a modifier of the operand
	}
	return p
}

// fusedInto returns the product that a sum can take in as one multiply-add, or nil.
func (a *analysis) fusedInto(pc int, v *value) *value {
	in, op := &a.Code[pc], a.Origins[pc].Op
	if in.Op != code.Add && (!in.Kind.Float() || op != ir.Add && op != ir.Sub) {
		return nil
	}
	for _, o := range v.operands[:2] {
		if o.pc >= 0 && o.uses == 1 && o.varies == v.varies && (a.Code[o.pc].Op == code.Mul || a.Origins[o.pc].Op == ir.Mul) {
			return o
		}
	}
	return nil
}
