package flow

import (
	"cmp"

	"warpbook/gpu/internal/ir"
)

// Raws are followed through variables, but not through memory or integers: what comes from
// there may point anywhere.

// Reach is what a kernel may do through Raws of unknown origin.
type Reach struct {
	Use  ir.Use
	Unit int // of the smallest access, or 0
}

func narrow(unit *int, to int) { *unit = min(cmp.Or(*unit, to), to) }

// spread adds r to every array, since any of them may be what is reached.
func (r Reach) spread(k *ir.Kernel) {
	for _, p := range k.Params {
		if p.Var.Of.Kind == ir.Slice {
			settle(&p.Unit, p.Var.Of.Elem, r.Unit)
			if p.Constant {
				p.Use |= r.Use & ir.Reads
			} else {
				p.Use |= r.Use
			}
		}
	}
	for _, s := range k.Shared {
		settle(&s.Unit, s.Elem, r.Unit)
		s.Use |= r.Use
	}
}

// settle leaves a unit 0 unless it is less than the elements' own.
func settle(unit *int, elem *ir.Type, also int) {
	if also != 0 {
		narrow(unit, also)
	}
	if *unit >= elem.Unit() {
		*unit = 0
	}
}

func (a *analysis) pointee(e *ir.Pointee, in *scope) []location {
	a.value(e.I, in)
	found := targets(a.value(e.X, in))
	for _, at := range found {
		narrow(at.object.unit, e.Of.Unit())
	}
	return found
}

func (a *analysis) addressOf(x ir.Expr, in *scope) (edges []edge) {
	var found []location
	if x.Type().Kind == ir.Slice {
		found = a.elements(x, in)
	} else {
		found = a.locations(x, in)
	}
	for _, at := range found {
		o := at.object
		if o.use == nil {
			a.changed, o.exposed, o = a.changed || !o.exposed, true, a.locals
		}
		edges = append(edges, edge{to: location{object: o}})
	}
	return edges
}

// unknownRaws returns what the Raws in a value of type t may point to, beyond what was seen to be stored in o.
func (a *analysis) unknownRaws(o *object, t *ir.Type) (edges []edge) {
	if !t.Contains(ir.Raw) || o.use == nil && !o.exposed && (o.variable == nil || !overlaps(o.variable.Of)) {
		return nil
	}
	var visit func(t *ir.Type, path string)
	visit = func(t *ir.Type, path string) {
		switch t.Kind {
		case ir.Raw:
			edges = append(edges, edge{path, location{object: a.anywhere}})
		case ir.Array:
			visit(t.Elem, path)
		default:
			for i, f := range t.Fields {
				visit(f.Type, path+fieldPath(i))
			}
		}
	}
	visit(t, "")
	return edges
}

// overlaps reports whether a type has a union in it.
func overlaps(t *ir.Type) bool {
	for i, f := range t.Fields {
		if overlaps(f.Type) || i > 0 && f.Offset < t.Fields[i-1].Offset+t.Fields[i-1].Type.Size {
			return true
		}
	}
	return t.Kind == ir.Array && overlaps(t.Elem)
}
