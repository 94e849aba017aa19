package parse

import (
	"slices"

	"warpbook/gpu/internal/cfront/tree"
)

// filling is an aggregate being initialized from a list, whose inner braces may be left out.
type filling struct {
	*parser
	items []value // those not yet used
	stmts []tree.Stmt
	pos   Pos
	gaps  bool // something is left zero
}

func (p *parser) initializeAggregate(place tree.Expr, t *ctype, items []value, pos Pos) []tree.Stmt {
	f := &filling{parser: p, items: items, pos: pos}
	if f.fill(place, t); len(f.items) > 0 {
		p.fail(f.items[0].pos, "there are more values here than %s has room for", t.bare)
	}
	if f.gaps && (t.kind != classKind || t.class.bits > 0) {
		return append([]tree.Stmt{clearing(place, pos)}, f.stmts...)
	}
	return f.stmts
}

// countElements returns the size that a list gives an array which has none.
func (p *parser) countElements(t *ctype, init initializer) (count int) {
	if len(init.values) == 1 && init.values[0].isString && isText(t) {
		return init.values[0].t.count
	}
	if !isAggregate(t.elem) {
		return len(init.values)
	}
	p.withoutEvaluating(func() value {
		f := &filling{parser: p, items: init.values, pos: p.pos()}
		place := ref(p.temporary(p.sized(t.elem, f.pos)), f.pos)
		for left := -1; len(f.items) > 0 && len(f.items) != left; count++ {
			left = len(f.items)
			f.part(place, t.elem, nil)
		}
		return p.nothing(f.pos)
	})
	return count
}

func isAggregate(t *ctype) bool {
	return t.kind == arrayKind || t.kind == classKind && t.class.aggregate
}

func (f *filling) fill(place tree.Expr, t *ctype) {
	if t.kind == arrayKind {
		f.fillArray(place, t)
		return
	}
	c := t.class
	parts := slices.Concat(c.bases, c.fields)
	for i, part := range parts {
		at := &tree.Member{X: place, Field: part.storage}
		f.gaps = f.gaps || c.union || part.width > 0
		if len(f.items) > 0 && (f.items[0].designator == "" || f.items[0].designator == part.name) {
			if f.items[0].designator != "" {
				f.items = slices.Clone(f.items)
				f.items[0].designator = ""
			}
			if f.part(at, part.t, part); c.union {
				return
			}
			continue
		}
		if len(f.items) > 0 && !slices.ContainsFunc(parts[i:], func(later *field) bool { return later.name == f.items[0].designator }) {
			f.fail(f.items[0].pos, "%s has no member %s after those before it in this list; name the members in their order", c, f.items[0].designator)
		}
		f.omitted(at, part, c)
	}
}

func (f *filling) omitted(place tree.Expr, part *field, c *class) {
	switch inner := part.t.innermost().class; {
	case part.fallback != 0:
		f.within(part.fallback, c.scope, func() {
			f.stmts = append(f.stmts, f.initializePart(place, part.t, part, f.initializer(), f.pos)...)
		})
	case part.t.isReference():
		f.fail(f.pos, "the reference %s in %s needs a value", part.name, c)
	case inner != nil && inner.constructs && !c.union:
		f.stmts = append(f.stmts, f.initialize(place, part.t, initializer{form: assignedList}, f.pos)...)
	default:
		f.gaps = true
	}
}

func (f *filling) fillArray(place tree.Expr, t *ctype) {
	done := 0
	for ; done < t.count && len(f.items) > 0; done++ {
		f.part(f.element(place, t, f.constantOf(f.long, uint64(done)), f.pos), t.elem, nil)
	}
	if done == t.count {
		return
	}
	if c := t.innermost().class; c == nil || !c.constructs {
		f.gaps = true
		return
	}
	f.stmts = append(f.stmts, f.repeat(f.constantOf(f.long, uint64(t.count-done)), f.pos, false, func(i tree.Expr) []tree.Stmt {
		at := f.element(place, t, binary(tree.Add, i, f.constantOf(f.long, uint64(done)), f.pos), f.pos)
		return f.initialize(at, t.elem, initializer{form: assignedList}, f.pos)
	})...)
}

// part initializes one element or member from the next item or, if it is an aggregate
// without braces of its own, from as many as it takes.
func (f *filling) part(place tree.Expr, t *ctype, member *field) {
	item := f.items[0]
	if t.kind == classKind {
		f.sized(t, item.pos)
	}
	if isAggregate(t) && !item.braced && (!item.isString || !isText(t)) && (t.kind == arrayKind || f.implicitly(item, t, true) == nil) {
		f.fill(place, t)
		return
	}
	f.items = f.items[1:]
	f.stmts = append(f.stmts, f.initializePart(place, t, member, copyOf(item), item.pos)...)
}
