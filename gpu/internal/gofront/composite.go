package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"

	"warpbook/gpu/internal/ir"
)

func (f *frame) composite(e *ast.CompositeLit) value {
	t := f.typeOf(e)
	if elem := pointee(t); elem != nil { // &T is left out within another literal
		return f.addressOf(f.compositeOf(e, elem), e.Pos())
	}
	return f.compositeOf(e, t)
}

func (f *frame) compositeOf(e *ast.CompositeLit, t types.Type) value {
	if isEmpty(t) {
		return value{}
	}
	of := f.irType(t, "this literal", e.Pos())
	var values []value
	var places []int
	length := of.Len + len(of.Fields)
	for i, elem := range literalParts(f.source.Info, e, t) {
		values = f.then(values, elem.Pos(), func() value {
			v := f.settled(f.valueFor(elem, partType(t, i)), elem.Pos())
			return value{expr: f.data(v, elem.Pos())}
		})
		places, length = append(places, i), max(length, min(i, 2*maxOperations)+1)
	}
	if len(values) == 0 {
		return value{expr: zero(of)}
	}
	f.spend(length)
	elems := make([]ir.Expr, length)
	for i := range elems {
		if of.Kind == ir.Struct {
			elems[i] = zero(of.Fields[i].Type)
		} else {
			elems[i] = zero(of.Elem)
		}
	}
	for i, v := range values {
		elems[places[i]] = v.expr
	}
	if of.Kind == ir.Slice {
		return value{expr: f.sliceOf(elems, e.Pos())}
	}
	return value{expr: &ir.Composite{Of: of, Elems: elems}}
}

// sliceOf returns a slice of a new array of the thread's own.
func (f *frame) sliceOf(elems []ir.Expr, at token.Pos) ir.Expr {
	array := &ir.Composite{Of: ir.ArrayOf(elems[0].Type(), len(elems)), Elems: elems}
	return &ir.Reslice{Pos: f.position(at), Name: "array", X: f.storage(array, at)}
}

// literalParts yields the values in a literal of type t, each with the number of its field or element.
func literalParts(info *types.Info, e *ast.CompositeLit, t types.Type) iter.Seq2[int, ast.Expr] {
	return func(yield func(int, ast.Expr) bool) {
		next := 0
		for _, elem := range e.Elts {
			if pair, ok := elem.(*ast.KeyValueExpr); ok {
				next, elem = keyIndex(info, t, pair.Key), pair.Value
			}
			if !yield(next, elem) {
				return
			}
			next++
		}
	}
}

func keyIndex(info *types.Info, t types.Type, key ast.Expr) int {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if s.Field(i).Name() == types.ExprString(key) {
				return i
			}
		}
	}
	return int(constantOf(info.Types[key].Value, ir.I64).Bits)
}

func partType(t types.Type, i int) types.Type {
	if s, ok := t.Underlying().(*types.Struct); ok {
		return s.Field(i).Type()
	}
	return elemOf(t)
}

func (f *frame) conversion(e *ast.CallExpr) value {
	t, arg := f.typeOf(e), e.Args[0]
	if f.isNil(arg) {
		return f.zeroValue(t, "nil", e.Pos())
	}
	if isFunc(t) || isEmpty(t) {
		return f.value(arg)
	}
	to := f.irTypeOf(e)
	if c := f.source.Info.Types[arg].Value; c != nil && to.Kind.Scalar() { // to a type parameter
		return value{expr: constantOf(c, to.Kind)}
	}
	x := f.expr(arg)
	switch from := x.Type(); {
	case to.Kind.Scalar():
		return value{expr: convert(x, to.Kind)}
	case from.Kind == ir.Slice && to.Kind == ir.Array:
		x = f.reusable(x, e.Pos())
		f.spend(min(3*to.Len, 2*maxOperations))
		array := &ir.Composite{Of: to}
		for i := range to.Len {
			array.Elems = append(array.Elems, f.element(arg, x, ir.Int(i)))
		}
		return value{expr: array}
	}
	return value{expr: f.coerce(x, to, e.Pos())}
}

// coerce gives e a type that differs from its own at most in the name of a struct.
func (f *frame) coerce(e ir.Expr, to *ir.Type, at token.Pos) ir.Expr {
	from := e.Type()
	if from.Equal(to) {
		return e
	}
	if from.Kind != ir.Struct || to.Kind != ir.Struct || len(from.Fields) != len(to.Fields) {
		f.refuse(at, "GPU kernels cannot convert %s to %s; copy the values that you need one by one", from, to)
	}
	e = f.reusable(e, at)
	renamed := &ir.Composite{Of: to}
	for i, field := range to.Fields {
		renamed.Elems = append(renamed.Elems, f.coerce(member(e, i), field.Type, at))
	}
	return renamed
}
