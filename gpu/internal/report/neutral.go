package report

import (
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

var neutrals = map[string]string{
	string(ir.Add): "0, for this sum", string(ir.Mul): "1, for this product",
	string(ir.Or): "0, for this |", string(ir.Xor): "0, for this ^", string(ir.And): "all ones, for this &",
	string(ir.Max): lowest, string(ir.FMax): lowest, string(ir.Min): highest, string(ir.FMin): highest,
}

const (
	lowest  = "the lowest that the type holds, for this maximum"
	highest = "the highest that the type holds, for this minimum"
)

// neutral names a value that changes nothing in the operation that combines what is loaded or shuffled at a position.
func (w wording) neutral(pos source.Pos) string {
	found := map[string]bool{}
	holders := map[ir.Expr]bool{}
	var isIt func(e ir.Expr) bool
	isIt = func(e ir.Expr) bool {
		switch e := e.(type) {
		case *ir.Index:
			return e.Pos == pos
		case *ir.Pointee:
			return e.Pos == pos
		case *ir.Warp:
			return e.Pos == pos
		case *ir.Convert:
			return isIt(e.X)
		}
		return holders[e]
	}
	for _, body := range w.Kernel.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			if d, ok := s.(*ir.Declare); ok && isIt(d.Value) {
				holders[d.Var] = true
			} else if a, ok := s.(*ir.Assign); ok && a.Op != "" && (isIt(a.Value) || isIt(a.Place)) {
				found[string(a.Op)] = true
			}
			for _, root := range s.Exprs() {
				ir.WalkExpr(root, func(e ir.Expr) {
					for _, operand := range e.Operands() {
						if b, ok := e.(*ir.Binary); ok && isIt(operand) {
							found[string(b.Op)] = true
						} else if m, ok := e.(*ir.Math); ok && isIt(operand) {
							found[string(m.Func)] = true
						}
					}
				})
			}
		})
	}
	for op := range found {
		// A product may be a term of a sum, as in a dot product, where zero is what changes nothing.
		if len(found) == 1 && neutrals[op] != "" && (op != string(ir.Mul) || !w.addsOn(pos)) {
			return "a neutral value (" + neutrals[op] + ")"
		}
	}
	return "a value that leaves the result as it is"
}

// addsOn reports whether a line assigns a sum.
func (w wording) addsOn(pos source.Pos) (adds bool) {
	for _, body := range w.Kernel.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			if a, ok := s.(*ir.Assign); ok && a.Pos.WholeLine() == pos.WholeLine() {
				sum, isBinary := a.Value.(*ir.Binary)
				adds = adds || a.Op == ir.Add || isBinary && sum.Op == ir.Add
			}
		})
	}
	return adds
}
