package code

import (
	"slices"

	"warpbook/gpu/internal/ir"
)

// Registers are 64 bits wide, and most of C's integers are 32. Wrapping after every
// operation would double the work, so it is put off until the high bits matter.

// modular reports whether the low bits of op's result depend only on those of its operands.
func modular(op ir.Op) bool { return op == ir.Add || op == ir.Sub || op == ir.Mul }

// lowBits returns an integer of which only so many low bytes need be right.
func (l *lowering) lowBits(e ir.Expr, bytes int) Reg {
	switch e := e.(type) {
	case *ir.Var:
		if l.sums[e] && e.Of.Size >= bytes {
			return l.vars[e].regs[0]
		}
	case *ir.Binary:
		if modular(e.Op) {
			return l.binary(e.Op, ir.I64, l.lowBits(e.X, bytes), l.lowBits(e.Y, bytes), e.Type().Kind, e.Pos)
		}
	case *ir.Convert:
		if from := e.X.Type(); from.Kind.Integer() && from.Size >= bytes {
			return l.lowBits(e.X, bytes)
		}
	}
	return l.scalar(e)
}

// findSums finds the narrow variables that are added to in a deeper loop than any that reads
// them. Those are wrapped when they are read, rather than when they change.
func (l *lowering) findSums() {
	added, read := map[*ir.Var]int{}, map[*ir.Var]int{}
	var visit func(list []ir.Stmt, depth int)
	visit = func(list []ir.Stmt, depth int) {
		for _, s := range list {
			exprs, depth := s.Exprs(), depth
			switch s := s.(type) {
			case *ir.Assign:
				if v, ok := s.Place.(*ir.Var); ok {
					if exprs = []ir.Expr{s.Value}; modular(s.Op) {
						added[v] = max(added[v], depth)
					}
				}
			case *ir.If:
				visit(slices.Concat(s.Then, s.Else), depth)
			case *ir.Block:
				visit(s.Body, depth)
			case *ir.Loop:
				visit(s.Init, depth)
				depth++
				visit(slices.Concat(s.Body, s.Post), depth)
			}
			for _, e := range exprs {
				ir.WalkExpr(e, func(e ir.Expr) {
					if v, ok := e.(*ir.Var); ok {
						read[v] = max(read[v], depth)
					}
				})
			}
		}
	}
	for _, body := range l.Kernel.Bodies() {
		visit(body, 0)
	}
	for v, depth := range added {
		l.sums[v] = v.Of.Kind.Integer() && v.Of.Size < 8 && !l.addressed[v] && depth > read[v]
	}
}

// assignSum lowers an assignment to a variable of findSums.
func (l *lowering) assignSum(v *ir.Var, s *ir.Assign) {
	start, value := len(l.Code), s.Value
	if s.Op != "" {
		value = &ir.Binary{Pos: s.Pos, Op: s.Op, X: v, Y: s.Value}
	}
	l.write(l.vars[v], []Reg{l.lowBits(value, v.Of.Size)}, start)
}
