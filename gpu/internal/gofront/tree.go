package gofront

import (
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
)

// mapOperands returns a copy of e with each direct operand replaced, in order.
func mapOperands(e ir.Expr, replace func(ir.Expr) ir.Expr) ir.Expr {
	one := func(operand ir.Expr) ir.Expr {
		if operand == nil {
			return nil
		}
		return replace(operand)
	}
	all := func(operands []ir.Expr) []ir.Expr {
		operands = slices.Clone(operands)
		for i := range operands {
			operands[i] = replace(operands[i])
		}
		return operands
	}
	switch e := e.(type) {
	case *ir.Composite:
		return &ir.Composite{Of: e.Of, Elems: all(e.Elems)}
	case *ir.Unary:
		return &ir.Unary{Op: e.Op, X: one(e.X)}
	case *ir.Binary:
		return &ir.Binary{Pos: e.Pos, Op: e.Op, X: one(e.X), Y: one(e.Y)}
	case *ir.Convert:
		return &ir.Convert{To: e.To, X: one(e.X)}
	case *ir.Index:
		return &ir.Index{Pos: e.Pos, Name: e.Name, X: one(e.X), I: one(e.I)}
	case *ir.Member:
		return member(one(e.X), e.Field)
	case *ir.Deref:
		return &ir.Deref{Pos: e.Pos, X: one(e.X)}
	case *ir.Addr:
		return &ir.Addr{X: one(e.X)}
	case *ir.Reslice:
		return &ir.Reslice{Pos: e.Pos, Name: e.Name, X: one(e.X), Lo: one(e.Lo), Hi: one(e.Hi), Max: one(e.Max)}
	case *ir.Len:
		return &ir.Len{X: one(e.X), Cap: e.Cap}
	case *ir.Math:
		return &ir.Math{Func: e.Func, Result: e.Result, Args: all(e.Args)}
	case *ir.Call:
		return &ir.Call{Pos: e.Pos, Func: e.Func, Args: all(e.Args)}
	}
	return e
}

// substitute replaces a function's parameters in e by arguments, and folds constants.
func substitute(e ir.Expr, params []*ir.Var, args []ir.Expr) ir.Expr {
	if v, ok := e.(*ir.Var); ok {
		if i := slices.Index(params, v); i >= 0 {
			return args[i]
		}
	}
	return folded(mapOperands(e, func(operand ir.Expr) ir.Expr { return substitute(operand, params, args) }))
}

// folded returns the value of e if its operands are constants and it does not fault.
func folded(e ir.Expr) ir.Expr {
	if !fold.Supports(e) {
		return e
	}
	var operands []*ir.Const
	for _, operand := range e.Operands() {
		c, ok := operand.(*ir.Const)
		if !ok {
			return e
		}
		operands = append(operands, c)
	}
	if c, err := fold.Apply(e, operands); err == nil {
		return c
	}
	return e
}

// soleResult returns the expression that is all of a function, or nil.
func soleResult(fn *ir.Func) ir.Expr {
	if len(fn.Body) == 1 && fn.Pure {
		if ret, ok := fn.Body[0].(*ir.Return); ok {
			return ret.Value
		}
	}
	return nil
}

func member(x ir.Expr, field int) ir.Expr {
	whole, ok := x.(*ir.Composite)
	switch {
	case !ok || contains(x, mayFault):
		return &ir.Member{X: x, Field: field}
	case len(whole.Elems) == 0:
		return zero(whole.Of.Fields[field].Type)
	}
	return whole.Elems[field]
}

func zero(t *ir.Type) ir.Expr {
	if t.Kind.Scalar() {
		return &ir.Const{Kind: t.Kind}
	}
	return &ir.Composite{Of: t}
}

func convert(e ir.Expr, to ir.Kind) ir.Expr {
	if e.Type().Kind == to {
		return e
	}
	return folded(&ir.Convert{To: to, X: e})
}

func not(e ir.Expr) ir.Expr {
	if u, ok := e.(*ir.Unary); ok && u.Op == ir.Not {
		return u.X
	}
	return &ir.Unary{Op: ir.Not, X: e}
}

func contains(e ir.Expr, wanted func(ir.Expr) bool) bool {
	found := false
	ir.WalkExpr(e, func(e ir.Expr) { found = found || wanted(e) })
	return found
}

// mayFault looks at e's own operation only.
func mayFault(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Index, *ir.Deref, *ir.Reslice, *ir.Call:
		return true
	case *ir.Binary:
		return e.Op == ir.Div || e.Op == ir.Rem || e.Op == ir.Shl || e.Op == ir.Shr
	}
	return false
}
