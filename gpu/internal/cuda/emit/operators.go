package emit

import (
	"fmt"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// operator is a binary operation, in an expression or an assignment.
type operator struct {
	origin
	op                   ir.Op
	kind, yKind          ir.Kind // of the operands, in Go
	pos                  source.Pos
	safe, small, natural bool
}

func (g *generator) operatorOf(e *ir.Binary) operator {
	return operator{
		origin{expr: e}, e.Op, e.X.Type().Kind, e.Y.Type().Kind, e.Pos,
		g.facts.Of(e, ranges.Safe), g.facts.Of(e, ranges.Small), g.facts.Of(e, ranges.Natural),
	}
}

func (g *generator) operatorAt(s *ir.Assign) operator {
	return operator{
		origin{stmt: s}, s.Op, s.Place.Type().Kind, s.Value.Type().Kind, s.Pos,
		g.facts.At(s, ranges.Safe), g.facts.At(s, ranges.Small), g.facts.At(s, ranges.Natural),
	}
}

func (g *generator) binary(o operator, x, y code) code {
	if o.op == ir.AndNot {
		o.op, o.natural, y = ir.And, false, unary("~", y.signed())
	}
	if !o.natural || !o.small && !o.op.Compares() {
		x, y = x.signed(), y.signed()
	}
	var c code
	switch {
	case o.op.Compares():
		c = infix(x, o.op, y)
		c.kind = ir.Bool
		return c
	case !o.kind.Integer():
		return infix(x, o.op, y)
	case o.op == ir.Shl || o.op == ir.Shr:
		return g.shift(o, x, y)
	case (o.op == ir.Div || o.op == ir.Rem) && !o.safe && !g.plain():
		return g.divide(o, x, y)
	}
	// Of the other operators, only these can leave the range of their operands.
	grows := (o.op == ir.Add || o.op == ir.Sub || o.op == ir.Mul || o.op == ir.Div && !o.safe) && !o.small
	switch {
	case grows && (o.kind == ir.U16 || o.kind.Signed() && !g.plain()):
		wraps := unsignedFor(o.kind)
		c = infix(x.as(wraps), o.op, y.as(wraps))
	case grows && o.kind == ir.I64 && y.kind != ir.I64:
		c = infix(x.as(ir.I64), o.op, y)
	default:
		c = infix(x, o.op, y)
		c.kind = max(promoted(x.kind), promoted(y.kind))
		if o.kind == ir.I64 || o.kind == ir.I32 {
			c.unsigned = c.kind == ir.I32 && (x.unsigned || y.unsigned)
			return c
		}
	}
	return c.as(o.kind)
}

// promoted is the type in which C does arithmetic on a kind.
func promoted(k ir.Kind) ir.Kind {
	if k.Type().Size < 4 {
		return ir.I32
	}
	return k
}

// unsignedFor is a type whose arithmetic wraps in C, as all arithmetic does in Go.
func unsignedFor(k ir.Kind) ir.Kind {
	if k.Type().Size == 8 {
		return ir.U64
	}
	return ir.U32
}

func (g *generator) divide(o operator, x, y code) code {
	k := o.kind
	if k == ir.I64 && x.kind == ir.I32 && y.kind == ir.I32 && (o.small || o.op == ir.Rem) {
		k = ir.I32
	}
	name := "wb::quotient"
	if o.op == ir.Rem {
		name = "wb::remainder"
	}
	return invoke(k, fmt.Sprintf("%s<%s>", name, scalarNames[k]), thread, x, y, g.program.divideSite(o))
}

func (g *generator) shift(o operator, x, y code) code {
	k := o.kind
	if !o.safe {
		if o.yKind.Signed() && !g.plain() {
			y = invoke(ir.I64, "wb::shift_count", thread, y, g.program.shiftSite(o))
		}
		name := "go_shift_left"
		if o.op == ir.Shr {
			name = "go_shift_right"
		}
		return invoke(k, fmt.Sprintf("%s<%s>", g.helper(name), scalarNames[k]), x, y)
	}
	if k == ir.I64 && x.kind == ir.I32 && o.small {
		k = ir.I32
	}
	if x.kind != k && k.Type().Size >= 4 {
		x = x.as(k)
	}
	if o.op == ir.Shl && !g.plain() {
		x = x.as(unsignedFor(k))
	}
	c := infix(x, o.op, y)
	if c.kind = promoted(x.kind); x.unsigned {
		c.unsigned = true
		return c
	}
	return c.as(k)
}

func (g *generator) unary(e *ir.Unary) code {
	x, k := g.expr(e.X).signed(), e.Type().Kind
	if !k.Integer() {
		return unary(string(e.Op), x)
	}
	op := "~"
	if e.Op == ir.Sub {
		op = "-"
		if !g.facts.Of(e, ranges.Small) && g.plain() {
			x = x.as(k)
		} else if !g.facts.Of(e, ranges.Small) {
			return unary(op, x.as(unsignedFor(k))).as(k)
		}
	}
	c := unary(op, x)
	if c.kind = promoted(x.kind); k == ir.I64 {
		return c
	}
	return c.as(k)
}
