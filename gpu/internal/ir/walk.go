package ir

// WalkStmts calls visit for each statement in list and nested in it, parents first.
// It does not follow calls.
func WalkStmts(list []Stmt, visit func(Stmt)) {
	for _, s := range list {
		visit(s)
		switch s := s.(type) {
		case *If:
			WalkStmts(s.Then, visit)
			WalkStmts(s.Else, visit)
		case *Loop:
			WalkStmts(s.Init, visit)
			WalkStmts(s.Body, visit)
			WalkStmts(s.Post, visit)
		case *Block:
			WalkStmts(s.Body, visit)
		}
	}
}

// WalkExprs calls visit for each expression in list and nested in it, parents first.
// It does not follow calls.
func WalkExprs(list []Stmt, visit func(Expr)) {
	WalkStmts(list, func(s Stmt) {
		for _, e := range Exprs(s) {
			WalkExpr(e, visit)
		}
	})
}

// WalkExpr calls visit for e and each expression in it, parents first.
func WalkExpr(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range Operands(e) {
		WalkExpr(operand, visit)
	}
}

// Exprs returns the expressions of a statement itself.
func Exprs(s Stmt) []Expr {
	switch s := s.(type) {
	case *Declare:
		return present(s.Value)
	case *Assign:
		return present(s.Value, s.Place)
	case *Eval:
		return present(s.X)
	case *If:
		return present(s.Cond)
	case *Loop:
		return present(s.Cond)
	case *Return:
		return present(s.Value)
	case *Print:
		values := make([]Expr, len(s.Args))
		for i, arg := range s.Args {
			values[i] = arg.Value
		}
		return present(values...)
	}
	return nil
}

// Operands returns the direct operands of an expression.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Composite:
		return e.Elems
	case *Unary:
		return present(e.X)
	case *Binary:
		return present(e.X, e.Y)
	case *Convert:
		return present(e.X)
	case *Index:
		return present(e.X, e.I)
	case *Member:
		return present(e.X)
	case *Deref:
		return present(e.X)
	case *Addr:
		return present(e.X)
	case *Reslice:
		return present(e.X, e.Lo, e.Hi, e.Max)
	case *Len:
		return present(e.X)
	case *Math:
		return e.Args
	case *Call:
		return e.Args
	case *Atomic:
		return append([]Expr{e.Ptr}, e.Args...)
	case *Warp:
		return present(e.Mask, e.Value, e.Lane, e.Width)
	}
	return nil
}

// Root returns the variable that a place is part of, or nil if the place is reached
// through a slice or pointer, or e is no place.
func Root(e Expr) *Var {
	switch e := e.(type) {
	case *Var:
		return e
	case *Member:
		return Root(e.X)
	case *Index:
		if e.X.Type().Kind == Array {
			return Root(e.X)
		}
	}
	return nil
}

// Bodies returns the body of each function and, last, of the kernel.
func (k *Kernel) Bodies() [][]Stmt {
	bodies := make([][]Stmt, 0, len(k.Funcs)+1)
	for _, f := range k.Funcs {
		bodies = append(bodies, f.Body)
	}
	return append(bodies, k.Body)
}

func present(list ...Expr) []Expr {
	kept := list[:0]
	for _, e := range list {
		if e != nil {
			kept = append(kept, e)
		}
	}
	return kept
}
