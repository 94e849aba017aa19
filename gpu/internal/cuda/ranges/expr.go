package ranges

import (
	"math"

	"warpbook/gpu/internal/ir"
)

// slot returns the first slot of a variable or of a field of one.
func (a *analysis) slot(e ir.Expr) (int, bool) {
	switch e := e.(type) {
	case *ir.Var:
		first, ok := a.first[e]
		return first, ok
	case *ir.Member:
		first, ok := a.slot(e.X)
		return first + leavesBefore(e.X.Type(), e.Field), ok
	}
	return 0, false
}

// evalLeaves evaluates an expression of any type.
func (a *analysis) evalLeaves(e ir.Expr) []span {
	if t := e.Type(); t != nil && (t.Kind.Integer() || t.Kind == ir.Slice) {
		return []span{a.eval(e).span}
	}
	return a.evalAggregate(e)
}

func (a *analysis) evalAggregate(e ir.Expr) []span {
	if first, ok := a.slot(e); ok {
		return append([]span(nil), a.now.slots[first:first+leaves(e.Type())]...)
	}
	switch e := e.(type) {
	case *ir.Member:
		return a.evalAggregate(e.X)[leavesBefore(e.X.Type(), e.Field):][:leaves(e.Type())]
	case *ir.Composite:
		var all []span
		for _, elem := range e.Elems {
			all = append(all, a.evalLeaves(elem)...)
		}
		if len(e.Elems) == 0 || e.Of.Kind == ir.Array {
			return make([]span, leaves(e.Of))
		}
		return all
	case *ir.Call:
		return a.call(e)
	case *ir.Index:
		a.index(e)
	case *ir.Binary:
		if e.Type().Kind == ir.Bool {
			before := a.now
			a.split(e, before.clone())
			a.now = before
			return nil
		}
		a.operands(e)
	default:
		a.operands(e)
	}
	return a.unknown(e.Type())
}

// operands evaluates the parts of an operation whose result is not followed.
func (a *analysis) operands(e ir.Expr) {
	a.steps++
	for _, operand := range e.Operands() {
		a.evalLeaves(operand)
	}
	switch e.(type) {
	case *ir.Atomic:
		a.tally.cost += atomicCost
	case *ir.Deref, *ir.Math, *ir.Warp, *ir.BarrierVote:
		a.tally.cost += slowCost
	case *ir.Binary, *ir.Unary, *ir.Convert:
		a.tally.cost++
	}
}

// eval evaluates an integer, or the length of a slice.
func (a *analysis) eval(e ir.Expr) value {
	a.steps++
	switch e := e.(type) {
	case *ir.Const:
		return opaque(constant(e.Kind, e.Bits))
	case *ir.Builtin:
		return a.now.read(builtinSlot(e.Name, e.Axis))
	case *ir.Shared:
		return opaque(a.shared[e])
	case *ir.Binary:
		x := a.eval(e.X)
		v, _ := a.binary(node{expr: e}, e.Op, e.Type().Kind, x, a.eval(e.Y), e.Y.Type().Kind)
		return v
	case *ir.Unary:
		zero := opaque(exactly(0))
		if e.Op == ir.Xor {
			zero = opaque(exactly(-1))
		}
		v, _ := a.binary(node{expr: e}, ir.Sub, e.Type().Kind, zero, a.eval(e.X), e.Type().Kind)
		return v
	case *ir.Index:
		a.index(e)
		return opaque(a.limits(e.Type().Kind))
	case *ir.Reslice:
		return a.reslice(e)
	case *ir.Var:
		return a.load(e)
	}
	v := a.evalOther(e)
	a.note(node{expr: e}, when(v.within(int32s), Small))
	return v
}

func (a *analysis) load(e ir.Expr) value {
	if slot, ok := a.slot(e); ok {
		return a.now.read(slot)
	}
	return opaque(a.evalAggregate(e)[0])
}

func (a *analysis) evalOther(e ir.Expr) value {
	switch e := e.(type) {
	case *ir.Len:
		if v := a.eval(e.X); !e.Cap {
			return v
		}
		return opaque(a.lengths)
	case *ir.Convert:
		if from := e.X.Type().Kind; from.Integer() {
			if v := a.eval(e.X); v.fits(from) && v.fits(e.To) {
				return v
			}
			return opaque(limits(e.To))
		}
	case *ir.Math:
		return opaque(a.math(e))
	}
	return a.load(e)
}

func (a *analysis) math(e *ir.Math) span {
	a.tally.cost++
	args := make([]span, len(e.Args))
	known := true
	for i, arg := range e.Args {
		if values := a.evalLeaves(arg); len(values) == 1 && values[0].fits(arg.Type().Kind) {
			args[i] = values[0]
		} else {
			known = false
		}
	}
	switch {
	case e.Func == ir.OnesCount || e.Func == ir.LeadingZeros || e.Func == ir.TrailingZeros:
		return below(width(e.Args[0].Type().Kind) + 1)
	case known && e.Func == ir.Min:
		return span{min(args[0].lo, args[1].lo), min(args[0].hi, args[1].hi)}
	case known && e.Func == ir.Max:
		return span{max(args[0].lo, args[1].lo), max(args[0].hi, args[1].hi)}
	case known && e.Func == ir.Abs && args[0].lo > limits(e.Result).lo:
		return span{0, max(args[0].hi, -args[0].lo)}
	}
	return limits(e.Result)
}

// binary applies an arithmetic operator, and reports whether it cannot have wrapped.
func (a *analysis) binary(n node, op ir.Op, k ir.Kind, x, y value, yKind ir.Kind) (value, bool) {
	a.tally.cost++
	v, exact := arithmetic(op, k, x, y, yKind)
	if exact = exact && v.fits(k); exact {
		v = a.now.tighten(v)
	} else {
		v = opaque(limits(k))
	}
	facts := when(exact && v.within(int32s), Small) | when(x.lo >= 0 && y.lo >= 0 && exact && v.lo >= 0, Natural)
	switch op {
	case ir.Div, ir.Rem:
		a.tally.cost += slowCost
		facts |= when(y.lo > 0 || y.hi < -1, Safe)
	case ir.Shl, ir.Shr:
		facts |= when(y.within(below(width(k))), Safe)
		facts &^= when(!y.within(below(32)), Small)
	}
	a.note(n, facts)
	return v, exact
}

func arithmetic(op ir.Op, k ir.Kind, x, y value, yKind ir.Kind) (value, bool) {
	switch known := x.fits(k) && y.fits(yKind); {
	case op == ir.And || op == ir.AndNot || op == ir.Or || op == ir.Xor:
		return opaque(bitwise(op, x.span, y.span).meet(limits(k))), true
	case !known && op == ir.Rem && y.lo > 0:
		return opaque(span{0, y.hi - 1}), true
	case !known && op == ir.Shr && y.lo > 0:
		return opaque(span{0, math.MaxInt64 >> (y.lo - 1)}), true
	case !known:
		return x, false
	case op == ir.Add:
		return combine(x, y, 1)
	case op == ir.Sub:
		return combine(x, y, -1)
	case op == ir.Mul && x.single():
		return combine(value{}, y, x.lo)
	case op == ir.Mul && y.single():
		return combine(value{}, x, y.lo)
	case op == ir.Shl && y.single() && y.within(below(63)):
		return combine(value{}, x, 1<<y.lo)
	}
	s, ok := nonlinear(op, x.span, y.span)
	return opaque(s), ok
}

func nonlinear(op ir.Op, x, y span) (span, bool) {
	// A negative count stops the thread.
	count := span{min(max(y.lo, 0), 64), min(max(y.hi, 0), 64)}
	switch op {
	case ir.Mul:
		return apply(mul, x, y)
	case ir.Div:
		return quotient(x, y)
	case ir.Rem:
		return remainder(x, y), true
	case ir.Shl:
		return apply(shl, x, count)
	default:
		return apply(shr, x, count)
	}
}

// length evaluates an array or a slice.
func (a *analysis) length(e ir.Expr) value {
	if e.Type().Kind == ir.Slice {
		return a.eval(e)
	}
	a.evalAggregate(e)
	return opaque(exactly(int64(e.Type().Len)))
}

// gap is the range of y - x, or anything.
func (a *analysis) gap(x, y value) span {
	difference, _ := combine(y, x, -1)
	return a.now.tighten(difference).span
}

func (a *analysis) index(e *ir.Index) {
	length, i := a.length(e.X), a.eval(e.I)
	if ir.Root(e) == nil {
		a.tally.cost += slowCost
	}
	a.note(node{expr: e}, when(i.lo >= 0 && a.gap(i, length).lo > 0, Safe))
}

func (a *analysis) reslice(e *ir.Reslice) value {
	length := a.length(e.X)
	lo, hi := opaque(exactly(0)), length
	if e.Lo != nil {
		lo = a.eval(e.Lo)
	}
	if e.Hi != nil {
		hi = a.eval(e.Hi)
	}
	most := hi
	if e.Max != nil {
		most = a.eval(e.Max)
	}
	result := a.gap(lo, hi)
	ordered := lo.lo >= 0 && result.lo >= 0 && (e.Max == nil || a.gap(hi, most).lo >= 0)
	a.note(node{expr: e}, when(ordered && a.gap(most, length).lo >= 0, Safe))
	return opaque(a.lengths.refine(result))
}

// split evaluates a condition in a state, which it uses up, and returns the states in
// which it is true and false.
func (a *analysis) split(e ir.Expr, s *state) (yes, no *state) {
	if s == nil {
		return nil, nil
	}
	a.now = s
	switch e := e.(type) {
	case *ir.Const:
		if e.Bits == 0 {
			return nil, s
		}
		return s, nil
	case *ir.Unary:
		no, yes = a.split(e.X, s)
		return yes, no
	case *ir.Call:
		if len(e.Func.Body) == 1 && e.Func.Pure {
			if ret, ok := e.Func.Body[0].(*ir.Return); ok {
				return a.splitCall(e, ret.Value)
			}
		}
	case *ir.Binary:
		return a.splitBinary(e, s)
	}
	a.evalAggregate(e)
	return a.now, a.now.clone()
}

func (a *analysis) splitBinary(e *ir.Binary, s *state) (yes, no *state) {
	switch {
	case e.Op == ir.AndAnd:
		first, never := a.split(e.X, s)
		yes, no = a.split(e.Y, first)
		return yes, join(never, no)
	case e.Op == ir.OrOr:
		always, second := a.split(e.X, s)
		yes, no = a.split(e.Y, second)
		return join(always, yes), no
	case !e.X.Type().Kind.Integer():
		a.operands(e)
		return a.now, a.now.clone()
	}
	x, y := a.eval(e.X), a.eval(e.Y)
	a.tally.cost++
	a.note(node{expr: e}, when(x.lo >= 0 && y.lo >= 0, Natural))
	k := e.X.Type().Kind
	return compare(a.now.clone(), e.Op, k, x, y), compare(a.now, opposite[e.Op], k, x, y)
}

var opposite = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Ge, ir.Ge: ir.Lt, ir.Le: ir.Gt, ir.Gt: ir.Le}

// splitCall carries what a one-line test such as inside(x, y) finds back to its arguments.
func (a *analysis) splitCall(e *ir.Call, test ir.Expr) (yes, no *state) {
	args := a.enter(e)
	yes, no = a.split(test, a.now)
	leave := func(s *state) *state {
		for i, v := range e.Func.Params {
			if slot, ok := a.first[v]; ok && s != nil && v.Of.Kind.Integer() {
				s = s.restrict(args[i], s.slots[slot])
			}
		}
		a.forget(s, e.Func.Params...)
		return s
	}
	return leave(yes), leave(no)
}

// compare learns that x op y holds.
func compare(s *state, op ir.Op, k ir.Kind, x, y value) *state {
	switch op {
	case ir.Gt:
		return compare(s, ir.Lt, k, y, x)
	case ir.Ge:
		return compare(s, ir.Le, k, y, x)
	case ir.Eq:
		return compare(compare(s, ir.Le, k, x, y), ir.Le, k, y, x)
	case ir.Ne:
		return differ(differ(s, k, x, y), k, y, x)
	}
	var least int64 // of y - x
	if op == ir.Lt {
		least = 1
	}
	switch {
	case !y.fits(k):
		return s
	case !x.fits(k):
		return s.restrict(x, span{0, y.hi - least})
	case least == 1 && x.lo >= y.hi:
		return nil
	}
	s = s.restrict(x, span{math.MinInt64, y.hi - least}).restrict(y, span{x.lo + least, math.MaxInt64})
	if difference, ok := combine(y, x, -1); ok && len(x.terms) > 0 && len(y.terms) > 0 {
		s = s.restrict(difference, span{least, math.MaxInt64})
	}
	return s
}

func differ(s *state, k ir.Kind, x, y value) *state {
	switch {
	case !y.single() || !x.fits(k):
		return s
	case x.lo == y.lo:
		return compare(s, ir.Lt, k, y, x)
	case x.hi == y.lo:
		return compare(s, ir.Lt, k, x, y)
	}
	return s
}
