package ranges

import "warpbook/gpu/internal/ir"

// flows is where a kernel's integers come from, without regard to order.
type flows struct {
	sources     map[*ir.Var][]node // the values and assignments that set a variable
	results     map[*ir.Func][]*ir.Return
	roots       []ir.Expr // indices, bounds, divisors, shift counts and loop conditions
	comparisons []*ir.Binary
}

func traceFlows(k *ir.Kernel) *flows {
	f := &flows{sources: map[*ir.Var][]node{}, results: map[*ir.Func][]*ir.Return{}}
	for _, fn := range k.Funcs {
		ir.WalkStmts(fn.Body, func(s ir.Stmt) {
			if r, ok := s.(*ir.Return); ok && r.Value != nil {
				f.results[fn] = append(f.results[fn], r)
			}
		})
	}
	for _, body := range k.Bodies() {
		ir.WalkStmts(body, f.traceStmt)
		ir.WalkExprs(body, f.traceExpr)
	}
	return f
}

func (f *flows) traceStmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Declare:
		if s.Value != nil {
			f.sources[s.Var] = append(f.sources[s.Var], node{expr: s.Value})
		}
	case *ir.Assign:
		if v := ir.Root(s.Place); v != nil {
			f.sources[v] = append(f.sources[v], node{stmt: s})
		}
		f.traceOperator(s.Op, s.Value)
	case *ir.Loop:
		if s.Cond != nil {
			f.roots = append(f.roots, s.Cond)
		}
	}
}

func (f *flows) traceExpr(e ir.Expr) {
	switch e := e.(type) {
	case *ir.Index:
		f.roots = append(f.roots, e.I)
	case *ir.Reslice:
		f.roots = append(f.roots, e.Operands()[1:]...)
	case *ir.Call:
		for i, v := range e.Func.Params {
			f.sources[v] = append(f.sources[v], node{expr: e.Args[i]})
		}
	case *ir.Binary:
		f.traceOperator(e.Op, e.Y)
		if e.Op.Compares() && e.X.Type().Kind.Integer() {
			f.comparisons = append(f.comparisons, e)
		}
	}
}

func (f *flows) traceOperator(op ir.Op, y ir.Expr) {
	if (op == ir.Div || op == ir.Rem || op == ir.Shl || op == ir.Shr) && y.Type().Kind.Integer() {
		f.roots = append(f.roots, y)
	}
}

// search collects what leads to the roots.
type search struct {
	*flows
	throughHashes bool
	found         map[node]bool
}

// toRoots returns all that a root is computed from or compared with. Unless
// throughHashes is set, it stops where a number is cut down to size, as h is in h % n.
func (f *flows) toRoots(throughHashes bool) map[node]bool {
	s := search{f, throughHashes, map[node]bool{}}
	for _, e := range f.roots {
		s.expr(e)
	}
	for before := -1; before < len(s.found); {
		before = len(s.found)
		for _, c := range f.comparisons {
			if s.guards(c) {
				s.expr(c)
			}
		}
	}
	return s.found
}

// guards reports whether a comparison is about something that leads to a root.
func (s search) guards(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Builtin, *ir.Len:
		return true
	case *ir.Var:
		for _, source := range s.sources[e] {
			// A test that was moved into a function sees only copies.
			if v, ok := source.expr.(*ir.Var); ok && s.found[node{expr: v}] {
				return true
			}
		}
		return s.found[node{expr: e}]
	case *ir.Index, *ir.Deref:
		return false
	}
	for _, operand := range e.Operands() {
		if s.guards(operand) {
			return true
		}
	}
	return false
}

func (s search) visit(n node) bool {
	seen := s.found[n]
	s.found[n] = true
	return !seen
}

func (s search) passes(op ir.Op) bool {
	return s.throughHashes || op != ir.Rem && op != ir.And && op != ir.Xor && op != ir.Or && op != ir.Shr
}

func (s search) expr(e ir.Expr) {
	if t := e.Type(); t == nil || t.Kind.Float() || !s.visit(node{expr: e}) {
		return
	}
	switch e := e.(type) {
	case *ir.Var:
		for _, source := range s.sources[e] {
			if assign, ok := source.stmt.(*ir.Assign); ok {
				s.visit(source)
				s.expr(assign.Value)
			} else {
				s.expr(source.expr)
			}
		}
	case *ir.Call:
		for _, r := range s.results[e.Func] {
			s.visit(node{stmt: r})
			s.expr(r.Value)
		}
	case *ir.Binary:
		if s.passes(e.Op) {
			s.expr(e.X)
		}
		s.expr(e.Y)
	case nil, *ir.Index, *ir.Deref, *ir.Atomic, *ir.Warp, *ir.BarrierVote:
		// What memory or another lane holds is not known.
	default:
		for _, operand := range e.Operands() {
			s.expr(operand)
		}
	}
}
