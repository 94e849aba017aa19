package gofront

import (
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// halfFuncs has the functions and methods of gpu.Half, on the bits of each Half.
var halfFuncs = map[string]func(at source.Pos, args []ir.Expr) ir.Expr{
	"ToHalf":       halfMath(ir.ToHalf),
	"HalfFromBits": sameBits,
	"Half.Bits":    sameBits,
	"Half.Float32": func(_ source.Pos, args []ir.Expr) ir.Expr { return fromHalf(args[0]) },
	"Half.Add":     halfMath(ir.HalfAdd),
	"Half.Sub":     halfMath(ir.HalfSub),
	"Half.Mul":     halfMath(ir.HalfMul),
	"Half.FMA":     halfMath(ir.HalfFMA),
	"Half.Less":    inFloat32(ir.Lt),
	"Half.Equal":   inFloat32(ir.Eq),
	// A float32 has bits enough that rounding its quotient again gives the nearest Half.
	"Half.Div": func(at source.Pos, args []ir.Expr) ir.Expr {
		return halfMath(ir.ToHalf)(at, []ir.Expr{inFloat32(ir.Div)(at, args)})
	},
}

func sameBits(_ source.Pos, args []ir.Expr) ir.Expr { return args[0] }

func fromHalf(bits ir.Expr) ir.Expr {
	return &ir.Math{Func: ir.FromHalf, Result: ir.F32, Args: []ir.Expr{bits}}
}

func halfMath(fn ir.MathFunc) func(source.Pos, []ir.Expr) ir.Expr {
	return func(_ source.Pos, args []ir.Expr) ir.Expr { return &ir.Math{Func: fn, Result: ir.U16, Args: args} }
}

func inFloat32(op ir.Op) func(source.Pos, []ir.Expr) ir.Expr {
	return func(at source.Pos, args []ir.Expr) ir.Expr {
		return &ir.Binary{Pos: at, Op: op, X: fromHalf(args[0]), Y: fromHalf(args[1])}
	}
}

func (f *frame) half(name string, site callSite) ir.Expr {
	args := f.allData(site.args, site.Pos())
	for i, arg := range args {
		if arg.Type().Kind == ir.Struct {
			args[i] = member(arg, 0)
		}
	}
	result := halfFuncs[name](f.position(site.Pos()), args)
	if t := f.tupleType(site.signature.Results(), name, site.Pos()); t.Kind == ir.Struct {
		return &ir.Composite{Of: t, Elems: []ir.Expr{result}}
	}
	return result
}
