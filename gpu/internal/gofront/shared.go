package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
)

// sharedKey makes one array of each call of gpu.Shared in the source, however often its
// function is called. Like a C++ template, it has another for other types and lengths.
type sharedKey struct {
	call         *ast.CallExpr
	elem, length string
}

func (f *frame) sharedArray(site callSite) ir.Expr {
	for scope := f; scope != nil; scope = scope.outer {
		if slices.ContainsFunc(scope.targets, func(t *target) bool { return t.loop != nil && within(site.Pos(), t.syntax) }) {
			f.refuse(site.Pos(), "gpu.Shared cannot be in a loop, as each call of it in the source is one array; move it above the loop")
		}
	}
	elem := f.irType(site.signature.Results().At(0).Type(), "this shared array", site.Pos()).Elem
	length := f.atLaunch(f.data(site.args[1], site.Pos()))
	if length == nil {
		n := site.Args[len(site.Args)-1]
		f.refuse(n.Pos(), "the length of a gpu.Shared array must be known at launch, and %s is not; "+
			"use constants, number arguments and captures, len, t.BlockDim, t.GridDim and variables that are set once from those", types.ExprString(n))
	}
	key := sharedKey{site.CallExpr, elem.String(), spell(length)}
	if f.shared[key] == nil {
		f.shared[key] = &ir.Shared{Pos: f.position(site.Pos()), Elem: elem, Len: length}
		f.kernel.Shared = append(f.kernel.Shared, f.shared[key])
	}
	return f.shared[key]
}

// maxLengthSteps bounds the work of expanding one length.
const maxLengthSteps = 2000

// atLaunch returns e in terms of what is known at launch (see ir.Shared), or nil.
func (c *compiler) atLaunch(e ir.Expr) ir.Expr {
	x := expander{compiler: c}
	expanded := x.expand(e)
	if x.steps > maxLengthSteps || !c.knownAtLaunch(expanded) {
		return nil
	}
	x.commit()
	return expanded
}

// expander replaces variables that never change by their values.
type expander struct {
	*compiler
	steps  int
	params []*variable
}

// commit notes that the functions whose parameters were expanded are good only for
// callers that pass the same.
func (x *expander) commit() {
	for _, param := range x.params {
		param.of.lengths[param.index] = (&expander{compiler: x.compiler}).expand(param.value)
	}
}

func (x *expander) expand(e ir.Expr) ir.Expr {
	if x.steps++; x.steps > maxLengthSteps {
		return e
	}
	switch e := e.(type) {
	case *ir.Var:
		known := x.variables[e]
		if known.value == nil {
			return e
		}
		if known.of != nil {
			x.params = append(x.params, known)
		}
		return x.expand(known.value)
	case *ir.Call:
		if result := soleResult(e.Func); result != nil {
			return x.expand(substitute(result, e.Func.Params, e.Args))
		}
	case *ir.Len:
		return lengthOf(x.expand(e.X), e.Cap)
	}
	return folded(mapOperands(e, x.expand))
}

func lengthOf(slice ir.Expr, capacity bool) ir.Expr {
	switch slice := slice.(type) {
	case *ir.Shared:
		return slice.Len
	case *ir.Reslice:
		if capacity || slice.X.Type().Kind != ir.Slice {
			break
		}
		length := slice.Hi
		if length == nil {
			length = lengthOf(slice.X, false)
		}
		if slice.Lo == nil {
			return length
		}
		return &ir.Binary{Pos: slice.Pos, Op: ir.Sub, X: length, Y: slice.Lo}
	}
	return &ir.Len{X: slice, Cap: capacity}
}

func (c *compiler) knownAtLaunch(e ir.Expr) bool {
	return !contains(e, func(e ir.Expr) bool {
		switch e := e.(type) {
		case *ir.Const, *ir.Member, *ir.Len:
			return false
		case *ir.Var:
			return !c.variables[e].atLaunch
		case *ir.Builtin:
			return e.Name != ir.BlockDim && e.Name != ir.GridDim
		case *ir.Index:
			return e.X.Type().Kind != ir.Array
		case *ir.Deref:
			return c.launch != nil // a pointer parameter may turn out to come from the host
		}
		return !fold.Supports(e)
	})
}

// spell returns a text that is the same for expressions that are the same.
func spell(e ir.Expr) string {
	var text strings.Builder
	text.WriteString(ir.ExprString(e))
	ir.WalkExpr(e, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			fmt.Fprintf(&text, " %p", v)
		}
	})
	return text.String()
}
