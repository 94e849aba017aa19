package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/internal/cell/typed"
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
	*compiler
	info     *types.Info
	function ast.Node
	found    usages
	// receiver, if set, is a pointer that stands for what it points to.
	receiver *types.Var
}

func (c *compiler) findUsages(fn *typed.Func, receiver *types.Var) usages {
	finder := usageFinder{c, fn.Info, fn.Syntax, usages{}, receiver}
	ast.Walk(finder, fn.Syntax)
	return finder.found
}

// mayChangeReceiver is false for a method that only reads the fields of its receiver,
// as the At of a matrix does. Calling it needs no copy that could be written.
func (c *compiler) mayChangeReceiver(method *types.Func) bool {
	if !wantsPointer(method) {
		return false
	}
	source := c.program.Declared(method.Origin())
	if source == nil {
		return true
	}
	if _, seen := c.changers[source]; !seen {
		c.changers[source] = true // in case it calls itself
		signature, _ := parts(source)
		c.changers[source] = c.findUsages(source, signature.Recv())[signature.Recv()].changesIn(nil)
	}
	return c.changers[source]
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
		s := u.info.Selections[n]
		if s != nil && s.Kind() == types.MethodVal && !u.refers(n.X) && u.mayChangeReceiver(s.Obj().(*types.Func)) {
			u.note(n.X, true)
		}
		if u.isReceiver(n.X) {
			return nil
		}
	case *ast.Ident:
		if u.isReceiver(n) { // in any other use, it could be written through
			u.note(n, true)
		}
	}
	return u
}

func (u usageFinder) isReceiver(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && u.receiver != nil && u.info.Uses[id] == u.receiver
}

// note records a change to the variable that place is a part of, if there is one.
func (u usageFinder) note(place ast.Expr, address bool) {
	switch e := ast.Unparen(place).(type) {
	case *ast.SelectorExpr:
		if s := u.info.Selections[e]; s != nil && (!s.Indirect() || u.isReceiver(e.X)) {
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
		return !u.isReceiver(e)
	}
	return false
}

func wantsPointer(method types.Object) bool {
	signature, ok := method.Type().(*types.Signature)
	return ok && signature.Recv() != nil && pointee(signature.Recv().Type()) != nil
}
