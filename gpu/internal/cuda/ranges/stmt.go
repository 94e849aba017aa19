package ranges

import "warpbook/gpu/internal/ir"

// list runs statements in a scope of their own.
func (a *analysis) list(list []ir.Stmt) {
	a.run(list)
	a.endScope(list)
}

func (a *analysis) run(list []ir.Stmt) {
	for _, s := range list {
		if a.steps > maxSteps {
			a.now = nil
		}
		if a.now == nil {
			return
		}
		a.stmt(s)
	}
}

// endScope keeps dead variables from making a loop's ranges seem to grow.
func (a *analysis) endScope(list []ir.Stmt) {
	for _, s := range list {
		if d, ok := s.(*ir.Declare); ok {
			a.forget(a.now, d.Var)
		}
	}
}

func (a *analysis) forget(s *state, vars ...*ir.Var) {
	for _, v := range vars {
		if first, ok := a.first[v]; ok && s != nil {
			for i := range leaves(v.Of) {
				s.write(first+i, anything)
			}
		}
	}
}

func (a *analysis) stmt(s ir.Stmt) {
	a.steps += 1 + len(a.kinds)/64
	switch s := s.(type) {
	case *ir.Declare:
		a.tally.cost += float64(s.Var.Of.Size / 16)
		if s.Value == nil {
			a.define(s.Var, make([]span, leaves(s.Var.Of)))
		} else {
			a.define(s.Var, a.evalLeaves(s.Value))
		}
	case *ir.Assign:
		a.assign(s)
	case *ir.If:
		yes, no := a.split(s.Cond, a.now)
		a.now = yes
		a.list(s.Then)
		yes, a.now = a.now, no
		a.list(s.Else)
		a.now = join(yes, a.now)
	case *ir.Loop:
		a.run(s.Init)
		a.loop(s)
		a.endScope(s.Init)
	case *ir.Block:
		a.run(s.Body)
		a.now = join(a.now, a.breaks[s])
		delete(a.breaks, s)
		a.endScope(s.Body)
	case *ir.Break:
		a.breaks[s.Target], a.now = join(a.breaks[s.Target], a.now), nil
	case *ir.Continue:
		a.continues[s.Target], a.now = join(a.continues[s.Target], a.now), nil
	case *ir.Return:
		a.leave(s)
	default:
		a.tally.cost += slowCost
		for _, e := range s.Exprs() {
			a.evalLeaves(e)
		}
		if p, ok := s.(*ir.Print); ok && p.Style == ir.Panic {
			a.now = nil
		}
	}
}

// define gives a whole variable, or a field of one, new values.
func (a *analysis) define(place ir.Expr, values []span) {
	first, ok := a.slot(place)
	if !ok {
		return
	}
	for i, v := range values {
		a.now.write(first+i, v)
		a.tally.overwrite(first + i)
	}
	a.noteVar(place, values)
}

func (a *analysis) noteVar(place ir.Expr, values []span) {
	if v, ok := place.(*ir.Var); ok && v.Of.Kind == ir.I64 && !a.escapes[v] {
		a.note(node{expr: v}, when(values[0].within(int32s), Small))
	}
}

func (a *analysis) assign(s *ir.Assign) {
	t := s.Place.Type()
	slot, followed := a.slot(s.Place)
	op, operand, n := s.Op, s.Value, node{stmt: s}
	if b, ok := s.Value.(*ir.Binary); ok && op == "" && followed && b.X == s.Place {
		op, operand, n = b.Op, b.Y, node{expr: b}
	}
	if op == "" || !t.Kind.Integer() {
		a.tally.cost += float64(1 + t.Size/16)
		values := a.evalLeaves(s.Value)
		if !followed {
			a.evalLeaves(s.Place)
		}
		a.define(s.Place, values)
		return
	}
	x, y := a.eval(s.Place), a.eval(operand)
	result, exact := a.binary(n, op, t.Kind, x, y, operand.Type().Kind)
	if followed {
		a.now.write(slot, result.span)
		a.tally.update(slot, s, op, x.span, y.span, exact)
		a.noteVar(s.Place, []span{result.span})
	}
}

func (a *analysis) leave(s *ir.Return) {
	if s.Value != nil {
		values := a.evalLeaves(s.Value)
		a.note(node{stmt: s}, when(s.Value.Type().Kind == ir.I64 && values[0].within(int32s), Small))
		for i := range a.returned {
			values[i] = values[i].join(a.returned[i])
		}
		a.returned = values
	}
	a.returns, a.now = join(a.returns, a.now), nil
}

// enter sets a function's parameters, and returns the arguments that are integers.
func (a *analysis) enter(e *ir.Call) []value {
	integers := make([]value, len(e.Args))
	args := make([][]span, len(e.Args))
	for i, arg := range e.Args {
		if arg.Type().Kind.Integer() {
			integers[i] = a.eval(arg)
			args[i] = []span{integers[i].span}
		} else {
			args[i] = a.evalLeaves(arg)
		}
	}
	for i, v := range e.Func.Params {
		a.define(v, args[i])
	}
	return integers
}

func (a *analysis) call(e *ir.Call) []span {
	a.enter(e)
	before, outerValues, outerReturns := a.now.clone(), a.returned, a.returns
	a.returned, a.returns = nil, nil
	a.run(e.Func.Body)
	values := a.returned
	// After a call that never returns, any state is true; the rest of the expression needs one.
	if a.now = join(a.now, a.returns); a.now == nil || e.Func.Pure {
		a.now = before
	}
	a.endScope(e.Func.Body)
	a.forget(a.now, e.Func.Params...)
	a.returned, a.returns = outerValues, outerReturns
	if values == nil {
		return a.unknown(e.Func.Result)
	}
	return values
}
