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

func unconverted(e ir.Expr) ir.Expr {
	if c, ok := e.(*ir.Convert); ok {
		return unconverted(c.X)
	}
	return e
}
