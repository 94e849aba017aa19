package devicecode

import (
	"strconv"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
)

// typeOf gives a byte for what has no size.
func (l *lowering) typeOf(t *tree.Type) *ir.Type {
	switch {
	case t.Kind.Scalar():
		return t.Kind.IR().Type()
	case t.Size == 0 && t.Kind != tree.Array:
		return ir.U8.Type()
	case l.types[t] != nil:
	case t.Kind == tree.Array:
		l.types[t] = ir.ArrayOf(l.typeOf(t.Elem), t.Len)
	default:
		lowered := &ir.Type{Kind: ir.Struct, Name: t.Name, Size: t.Size, Align: t.Align}
		for _, f := range t.Fields {
			if f.Type.Align > t.Align {
				l.refuse(l.pos, "Warpbook does not support packed structs, such as %s, in device code", t.Name)
			}
			lowered.Fields = append(lowered.Fields, ir.Field{Name: f.Name, Type: l.typeOf(f.Type), Offset: f.Offset})
		}
		if lowered.Fields == nil {
			lowered.Fields = []ir.Field{{Type: ir.U8.Type()}}
		}
		l.types[t] = lowered
	}
	return l.types[t]
}

func same(a, b *ir.Type) bool {
	return a == b || a.Kind == ir.Array && b.Kind == ir.Array && a.Len == b.Len && same(a.Elem, b.Elem)
}

func zero(t *ir.Type) ir.Expr {
	if t.Kind.Scalar() {
		return &ir.Const{Kind: t.Kind}
	}
	return &ir.Composite{Of: t}
}

// eachScalar visits the scalars in a place or a value, with their offsets and how they are named.
func eachScalar(x ir.Expr, offset int, name string, visit func(x ir.Expr, offset int, name string)) {
	t := x.Type()
	if t.Kind.Scalar() {
		visit(x, offset, name)
	}
	for i := range t.Len {
		eachScalar(&ir.Index{Name: name, X: x, I: ir.Int(i)}, offset+i*t.Elem.Size, indexed(name, i), visit)
	}
	for i, f := range t.Fields {
		eachScalar(&ir.Member{X: x, Field: i}, offset+f.Offset, dotted(name, f.Name), visit)
	}
}

func indexed(name string, i int) string { return name + "[" + strconv.Itoa(i) + "]" }

func dotted(name, field string) string {
	if field == "" {
		return name
	}
	return name + "." + field
}
