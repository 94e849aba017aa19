package compile

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/internal/typed"
)

// usage says where a variable, or a part of it, may change after its declaration.
type usage struct {
	first       token.Pos
	assignments []token.Pos
	escapes     bool // its address is taken, or a closure assigns to it
}

// changesIn reports whether the variable may change while scope runs, or at all if scope is nil.
func (u usage) changesIn(scope ast.Node) bool {
	return u.escapes || slices.ContainsFunc(u.assignments, func(at token.Pos) bool { return scope == nil || within(at, scope) })
}

type usages map[*types.Var]usage

// usageFinder walks one function, and hands each literal in it to a copy of itself.
type usageFinder struct {
	info     *types.Info
	function ast.Node
	found    usages
}

func findUsages(fn *typed.Func) usages {
	finder := usageFinder{fn.Info, fn.Syntax, usages{}}
	ast.Walk(finder, fn.Syntax)
	return finder.found
}

func (u usageFinder) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case *ast.FuncLit:
		u.function = n
	case *ast.AssignStmt:
		for _, place := range n.Lhs {
			u.note(place, false)
		}
	case *ast.IncDecStmt:
		u.note(n.X, false)
	case *ast.RangeStmt:
		u.note(n.Key, false)
		u.note(n.Value, false)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			u.note(n.X, true)
		}
	case *ast.SliceExpr:
		if !u.refers(n.X) {
			u.note(n.X, true)
		}
	case *ast.SelectorExpr:
		if s := u.info.Selections[n]; s != nil && s.Kind() == types.MethodVal && wantsPointer(s.Obj()) && !u.refers(n.X) {
			u.note(n.X, true)
		}
	}
	return u
}

// note records a change to the variable that place is a part of, if there is one.
func (u usageFinder) note(place ast.Expr, address bool) {
	switch e := ast.Unparen(place).(type) {
	case *ast.SelectorExpr:
		if s := u.info.Selections[e]; s != nil && !s.Indirect() {
			u.note(e.X, address)
		}
	case *ast.IndexExpr:
		if !u.refers(e.X) {
			u.note(e.X, address)
		}
	case *ast.Ident:
		obj, ok := u.info.Uses[e].(*types.Var)
		if !ok {
			return
		}
		use := u.found[obj]
		if !use.first.IsValid() {
			use.first = e.Pos()
		}
		use.assignments = append(use.assignments, e.Pos())
		use.escapes = use.escapes || address || !within(obj.Pos(), u.function)
		u.found[obj] = use
	}
}

// refers reports whether the elements or fields of e lie outside it.
func (u usageFinder) refers(e ast.Expr) bool {
	switch u.info.TypeOf(e).Underlying().(type) {
	case *types.Slice, *types.Pointer, *types.Map:
		return true
	}
	return false
}

func wantsPointer(method types.Object) bool {
	signature, ok := method.Type().(*types.Signature)
	return ok && signature.Recv() != nil && pointee(signature.Recv().Type()) != nil
}
