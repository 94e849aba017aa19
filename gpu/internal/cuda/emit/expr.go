package emit

import (
	"fmt"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// thread is the runtime's state of the current thread.
var thread = code{text: "wb_t"}

// expr returns the value of an expression.
func (g *generator) expr(e ir.Expr) code {
	g.asValue(e.Type())
	c := g.operation(e)
	if _, isVar := e.(*ir.Var); c.kind == ir.I64 && !isVar && !g.plain() && g.facts.Of(e, ranges.Small) {
		return c.as(ir.I32)
	}
	switch e.(type) {
	case *ir.Unary, *ir.Binary, *ir.Convert, *ir.Math:
		return g.computed(c)
	}
	return c
}

// computed passes the result of arithmetic round a fault of NVIDIA's compiler.
func (g *generator) computed(c code) code {
	if c.kind == ir.I16 && !g.plain() {
		return invoke(ir.I16, g.helper("go_int16"), c)
	}
	return c
}

func (g *generator) operation(e ir.Expr) code {
	switch e := e.(type) {
	case *ir.Const:
		return g.constant(e)
	case *ir.Composite:
		return g.composite(e)
	case *ir.Builtin:
		return g.builtin(e)
	case *ir.Unary:
		return g.unary(e)
	case *ir.Binary:
		return g.binary(g.operatorOf(e), g.expr(e.X), g.expr(e.Y))
	case *ir.Convert:
		return g.convert(e)
	case *ir.Addr:
		return unary("&", code{text: g.place(e.X).within(prefix)})
	case *ir.Shared:
		return g.gather(e)
	case *ir.Reslice:
		return g.reslice(e)
	case *ir.Len:
		if e.Cap {
			return g.part(e.X, capacity)
		}
		return g.part(e.X, length)
	case *ir.Math:
		return g.math(e)
	case *ir.Call:
		return g.call(e)
	case *ir.Atomic:
		return g.atomic(e)
	case *ir.Warp:
		return g.warp(e)
	case *ir.BarrierVote:
		return g.vote(e)
	case *ir.Vector:
		return g.vector("load", e)
	case *ir.AddressOf, *ir.Advance, *ir.Pointee:
		panic("emit: a kernel with C's pointers goes to a card as its own text")
	}
	if v, ok := e.(*ir.Var); ok && g.split(v) {
		return g.gather(v)
	}
	return g.observe("wb::read", e, g.place(e))
}

// observe passes a place that may be in global or shared memory through the owners' runtime.
func (g *generator) observe(function string, e ir.Expr, place code) code {
	if g.owners() && ir.IsPlace(e) && ir.Root(e) == nil {
		return invoke(place.kind, function, thread, place)
	}
	return place
}

// place names a place without reading it. Any other expression is evaluated.
func (g *generator) place(e ir.Expr) code {
	var c code
	switch e := e.(type) {
	case *ir.Var:
		return code{text: g.vars[e].name, kind: g.storage(e).Kind}
	case *ir.Index:
		c = g.index(e)
	case *ir.Member:
		c = g.member(e)
	case *ir.Deref:
		c = unary("*", g.pointer(e.X, e, e.Pos))
	default:
		return g.expr(e)
	}
	c.kind = e.Type().Kind
	return c
}

func (g *generator) member(e *ir.Member) code {
	field := g.structure(e.X.Type()).fields[e.Field]
	if d, ok := e.X.(*ir.Deref); ok {
		return code{text: g.pointer(d.X, d, d.Pos).within(primary) + "->" + field}
	}
	return code{text: g.place(e.X).within(primary) + "." + field}
}

// pointer returns a pointer that an operation needs not to be nil.
func (g *generator) pointer(p, user ir.Expr, pos source.Pos) code {
	if _, isAddr := p.(*ir.Addr); g.plain() || isAddr || !g.hasNil {
		return g.expr(p)
	}
	return invoke(0, "wb::not_nil", thread, g.expr(p), g.program.nilSite(user, pos))
}

func (g *generator) builtin(e *ir.Builtin) code {
	switch e.Name {
	case ir.WarpIdx:
		return infix(g.threadNumber(), ir.Div, number(32))
	case ir.LaneIdx:
		return infix(g.threadNumber(), ir.Rem, number(32))
	}
	axis := "xyz"[e.Axis : e.Axis+1]
	name := [...]string{ir.ThreadIdx: "threadIdx", ir.BlockIdx: "blockIdx", ir.BlockDim: "blockDim", ir.GridDim: "gridDim"}[e.Name]
	c := code{text: name + "." + axis, kind: ir.I32, unsigned: true}
	switch {
	case g.plain():
		return c
	case e.Name == ir.BlockDim:
		return number(along(g.Block, e.Axis))
	case e.Name == ir.ThreadIdx:
		return code{text: fmt.Sprintf("wb::below<%d>(%s)", along(g.Block, e.Axis), c), kind: ir.I32}
	case e.Name == ir.BlockIdx && !g.facts.Whole:
		c = infix(c, ir.Add, code{text: "wb::launch.before." + axis})
	case !g.facts.Whole:
		c = infix(c, ir.Add, code{text: "wb::launch.others." + axis})
	}
	return code{text: "(int)" + c.within(prefix), level: prefix, kind: ir.I32}
}

func along(d record.Dim, axis int) int { return [...]int{d.X, d.Y, d.Z}[axis] }

// threadNumber is the thread's number in its block.
func (g *generator) threadNumber() code {
	at := func(name ir.BuiltinName, axis int) code { return g.builtin(&ir.Builtin{Name: name, Axis: axis}) }
	c := at(ir.ThreadIdx, 0)
	if g.Block.Count() > g.Block.X {
		row := at(ir.ThreadIdx, 1)
		if g.Block.Z > 1 {
			row = infix(row, ir.Add, infix(at(ir.BlockDim, 1), ir.Mul, at(ir.ThreadIdx, 2)))
		}
		c = infix(c, ir.Add, infix(at(ir.BlockDim, 0), ir.Mul, row))
	}
	if g.plain() {
		c.unsigned = true
		return c.signed()
	}
	return c
}

func (g *generator) convert(e *ir.Convert) code {
	x, from := g.expr(e.X), e.X.Type().Kind
	switch {
	case from.Float() && e.To.Integer() && !g.plain():
		by := e.To
		if e.To.Type().Size < 4 {
			by = ir.I32
		}
		return invoke(by, fmt.Sprintf("%s<%s>", g.helper("go_convert"), scalarNames[by]), x).as(e.To)
	case e.To == ir.I64 && from.Integer() && (from.Type().Size < 4 || from == ir.I32):
		return x.as(ir.I32)
	case e.To == ir.I32 && x.unsigned:
		return x.signed()
	}
	return x.as(e.To)
}
