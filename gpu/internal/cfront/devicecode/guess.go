package devicecode

import (
	"strings"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
)

// guess lowers the plain read that starts a loop of atomicCAS, as in the programming guide's
// old = *address; do { … } while (…). The swap fails if the value is stale, so the read is no
// race with other atomics, and it becomes an atomic load. It returns nil for any other read.
func (l *lowering) guess(e tree.Expr, place ir.Expr) ir.Expr {
	index, ok := e.(*tree.Index)
	if !ok || index.Volatile || index.Of.Size < 4 || !index.Of.Kind.Integer() && !index.Of.Kind.Float() || ir.Root(place) != nil {
		return nil
	}
	if !l.swapped(l.frame.f)[baseOf(index.X)] {
		return nil
	}
	return l.frozen(&ir.Atomic{Pos: l.position(index.Pos), Op: ir.AtomicLoad, Ptr: &ir.Addr{X: place}})
}

// swapped returns the pointers and arrays that f gives to atomicCAS, with those that they were copied from.
func (l *lowering) swapped(f *tree.Func) map[*tree.Var]bool {
	if l.swaps[f] != nil {
		return l.swaps[f]
	}
	all, copies := map[*tree.Var]bool{}, map[*tree.Var]*tree.Var{}
	tree.Walk(f.Body, func(s tree.Stmt) {
		if d, ok := s.(*tree.Declare); ok && d.Value != nil && d.Var.Type.Kind == tree.Pointer {
			copies[d.Var] = baseOf(d.Value)
		}
	}, func(e tree.Expr) {
		if call, ok := e.(*tree.Call); ok && call.Func != nil && call.Func.System && strings.HasPrefix(call.Func.Name, "atomicCAS") {
			for v := baseOf(call.Args[0]); v != nil && !all[v]; v = copies[v] {
				all[v] = true
			}
		}
	})
	l.swaps[f] = all
	return all
}

// baseOf returns the variable that a pointer is computed from, or nil.
func baseOf(e tree.Expr) *tree.Var {
	switch e := e.(type) {
	case *tree.Ref:
		return e.Var
	case *tree.Convert:
		return baseOf(e.X)
	case *tree.Advance:
		return baseOf(e.X)
	case *tree.Addr:
		if index, ok := e.X.(*tree.Index); ok {
			return baseOf(index.X)
		}
		return baseOf(e.X)
	}
	return nil
}
