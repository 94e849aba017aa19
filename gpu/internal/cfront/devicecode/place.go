package devicecode

import (
	"cmp"
	"slices"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// place lowers a place. For a variable that stands for its value, that value comes back.
func (l *lowering) place(e tree.Expr) ir.Expr {
	switch e := e.(type) {
	case *tree.Ref:
		switch e.Var.Space {
		case tree.Local:
			return l.local(e.Var)
		case tree.Builtin:
			return l.builtin(e.Var)
		default:
			return l.global(e.Var, e.Pos)
		}
	case *tree.Member:
		return l.member(l.place(e.X), e)
	}
	index := e.(*tree.Index)
	if index.I == nil {
		return l.through(l.value(index.X), nil, index)
	}
	operands := l.values(index.X, index.I)
	return l.through(operands[0], operands[1], index)
}

func (l *lowering) local(v *tree.Var) ir.Expr {
	if l.frame.vars[v] == nil { // a temporary of a branch that is never taken
		l.frame.vars[v] = l.variable(l.typeOf(v.Type), nil)
	}
	return l.frame.vars[v]
}

func (l *lowering) member(of ir.Expr, e *tree.Member) ir.Expr {
	i := slices.Index(e.X.Type().Fields, e.Field)
	if i < 0 { // an empty base
		return l.variable(l.typeOf(e.Field.Type), nil)
	}
	if all, ok := of.(*ir.Composite); ok && all.Elems != nil {
		return all.Elems[i]
	}
	return &ir.Member{X: of, Field: i}
}

// through returns the place pointer[i], as a part of what the pointer was taken from if that is known.
func (l *lowering) through(pointer, i ir.Expr, e *tree.Index) ir.Expr {
	t, pos := l.typeOf(e.Of), l.position(e.Pos)
	if moved, ok := pointer.(*ir.Advance); ok && i == nil && moved.Size == t.Size {
		pointer, i = moved.X, moved.I
	}
	name := e.Name
	if name == "" || l.frame.f.System {
		name = cmp.Or(nameOf(pointer), name, "a pointer")
	}
	if address, ok := pointer.(*ir.AddressOf); ok && !e.Volatile {
		from := address.X.Type()
		_, direct := e.X.(*tree.Addr)
		_, whole := address.X.(*ir.Var)
		switch {
		case (i == nil || isZero(i)) && same(from, t):
			return movedTo(address.X, pos)
		case (l.arrays[address.X] || from.Kind == ir.Array && from.Len > 0 && (direct || whole)) && same(from.Elem, t):
			return &ir.Index{Pos: pos, Name: name, X: address.X, I: cmp.Or[ir.Expr](i, ir.Int(0))}
		}
	}
	return &ir.Pointee{Pos: pos, Name: name, Of: t, X: l.escaping(pointer), I: i, Volatile: e.Volatile}
}

func isZero(e ir.Expr) bool {
	c, ok := e.(*ir.Const)
	return ok && c.Bits == 0
}

// movedTo returns a place as it is accessed somewhere else than where its address was taken.
func movedTo(place ir.Expr, pos source.Pos) ir.Expr {
	switch e := place.(type) {
	case *ir.Member:
		return &ir.Member{X: movedTo(e.X, pos), Field: e.Field}
	case *ir.Index:
		if e.Pos.WholeLine() != pos.WholeLine() {
			return &ir.Index{Pos: pos, Name: e.Name, X: movedTo(e.X, pos), I: e.I}
		}
	case *ir.Pointee:
		if moved := *e; e.Pos.WholeLine() != pos.WholeLine() {
			moved.Pos = pos
			return &moved
		}
	}
	return place
}

// nameOf is what the user calls the array that a pointer is into, or "".
func nameOf(e ir.Expr) string {
	switch e := e.(type) {
	case *ir.Var:
		return e.Name
	case *ir.Shared:
		return e.Name
	case *ir.Index:
		return e.Name
	case *ir.Pointee:
		return e.Name
	case *ir.Member:
		return dotted(nameOf(e.X), e.X.Type().Fields[e.Field].Name)
	case *ir.AddressOf:
		return nameOf(e.X)
	case *ir.Advance:
		return nameOf(e.X)
	}
	return ""
}

// access lowers a place that is read or written whole.
func (l *lowering) access(e tree.Expr) ir.Expr {
	place := l.place(e)
	if place.Type().Kind == ir.Slice {
		return &ir.Pointee{Pos: l.pos, Name: nameOf(place), Of: l.typeOf(e.Type()), X: &ir.AddressOf{X: place}}
	}
	return place
}

func (l *lowering) address(e tree.Expr) ir.Expr {
	place := l.place(e)
	if place.Type().Kind != ir.Slice && !ir.IsPlace(place) {
		place = l.variable(place.Type(), place)
	}
	return &ir.AddressOf{X: place}
}
