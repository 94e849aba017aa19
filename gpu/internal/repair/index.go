package repair

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// Index is as in [evidence.Advisor].
func Index(k *ir.Kernel, pos source.Pos) (index evidence.Index, found bool) {
	o := surveyOf(k)
	index.Literal = true
	for _, a := range o.accesses { // tile[y][x] is two
		if a.pos != pos && (pos.Valid() || !a.store || o.mayBeShared(a)) {
			continue
		}
		_, literal := o.resolved(a.index).(*ir.Const)
		index.Origins, found = index.Origins|o.indexOrigins(a), true
		index.Literal = index.Literal && (literal || a.index == nil) && index.Origins == 0
		index.Neighbour, index.FillsTile = index.Neighbour || o.neighbours(a.index) != nil, index.FillsTile || o.fillsTile(a)
		if assign, ok := a.in.Stmt.(*ir.Assign); ok && a.store {
			index.Update = assign.Op
		}
		for st := a.in.parent; st != nil; st = st.parent {
			index.Chosen = index.Chosen || o.origins(conditionOf(st.Stmt))&evidence.FromMemory != 0
			index.UnsignedTest = index.UnsignedTest || neverNegative(conditionOf(st.Stmt))
		}
		if e, ok := o.resolved(unconverted(a.index)).(*ir.Binary); ok {
			index.Remainder = e.Op == ir.Rem
		}
		for _, part := range []ir.Expr{a.index, a.of} {
			o.behind(part, map[*ir.Var]bool{}, func(e ir.Expr) {
				if b, ok := e.(*ir.Builtin); ok && b.Name == ir.ThreadIdx {
					index.ThreadAxes[b.Axis] = true
				} else if ok && b.Name == ir.BlockIdx {
					index.BlockAxes[b.Axis] = true
				} else if ok && (b.Name == ir.LaneIdx || b.Name == ir.WarpIdx) {
					index.ThreadAxes = [3]bool{true, true, true}
				}
			})
		}
	}
	return index, found
}

// neighbours returns the parts of an index that are a thread's place, plus or less a constant.
func (o *outline) neighbours(index ir.Expr) (all []*ir.Binary) {
	ir.WalkExpr(index, func(e ir.Expr) {
		if sum, ok := e.(*ir.Binary); ok && (sum.Op == ir.Add || sum.Op == ir.Sub) && o.origins(sum.X)&(evidence.FromThread|evidence.FromLoop) == evidence.FromThread {
			if _, constant := sum.Y.(*ir.Const); constant {
				all = append(all, sum)
			}
		}
	})
	return all
}

func (o *outline) clamped(a *access) (found bool) {
	o.behind(a.index, map[*ir.Var]bool{}, func(e ir.Expr) {
		m, ok := e.(*ir.Math)
		found = found || ok && (m.Func == ir.Min || m.Func == ir.Max) && o.origins(e)&evidence.FromThread != 0
	})
	return found
}

// neverNegative reports whether a condition tests that an unsigned number is at least 0.
func neverNegative(condition ir.Expr) (found bool) {
	ir.WalkExpr(condition, func(e ir.Expr) {
		if test, ok := e.(*ir.Binary); ok && test.Op == ir.Ge {
			zero, _ := test.Y.(*ir.Const)
			found = found || zero != nil && zero.Bits == 0 && zero.Kind.Integer() && !zero.Kind.Signed()
		}
	})
	return found
}

func unconverted(e ir.Expr) ir.Expr {
	if c, ok := e.(*ir.Convert); ok {
		return unconverted(c.X)
	}
	return e
}
