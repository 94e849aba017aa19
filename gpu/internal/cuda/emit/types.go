package emit

import (
	"fmt"
	"strings"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/gpu/internal/ir"
)

var scalarNames = [...]string{
	ir.Bool: "bool", ir.I8: "signed char", ir.I16: "short", ir.I32: "int", ir.I64: "long long",
	ir.U8: "unsigned char", ir.U16: "unsigned short", ir.U32: "unsigned", ir.U64: "unsigned long long",
	ir.F32: "float", ir.F64: "double",
}

// structure is the C spelling of a struct.
type structure struct {
	name   string
	fields []string
}

// declarator declares name with a type, or names the type if name is empty.
func (g *generator) declarator(t *ir.Type, name string) string {
	var base string
	switch {
	case t.Kind == ir.Pointer:
		return g.declarator(t.Elem, "*"+name)
	case g.bareArray(t):
		if strings.HasPrefix(name, "*") || strings.HasPrefix(name, "&") {
			name = "(" + name + ")"
		}
		return g.declarator(t.Elem, fmt.Sprintf("%s[%d]", name, t.Len))
	case t.Kind == ir.Array:
		base = fmt.Sprintf("%s<%s, %d>", g.helper("Array"), g.typeName(t.Elem), t.Len)
	case t.Kind == ir.Slice:
		base = fmt.Sprintf("%s<%s>", g.helper("Slice"), g.typeName(t.Elem))
	case t.Kind == ir.Struct:
		base = g.structure(t).name
	default:
		base = scalarNames[t.Kind]
	}
	return strings.TrimSpace(base + " " + name)
}

func (g *generator) typeName(t *ir.Type) string { return g.declarator(t, "") }

func (g *generator) structure(t *ir.Type) *structure {
	key := t.String()
	if s := g.structs[key]; s != nil {
		return s
	}
	s := &structure{name: g.names.global(t.Name, "Values")}
	g.structs[key] = s
	var body strings.Builder
	for _, f := range t.Fields {
		g.typeName(f.Type) // so that no field takes the name of a type
	}
	fields := newNames(g.names.marked)
	for _, other := range g.structs {
		fields.taken[other.name] = true
	}
	for _, f := range t.Fields {
		name := fields.local(f.Name, "field")
		s.fields = append(s.fields, name)
		fmt.Fprintf(&body, "    %s;\n", g.declarator(f.Type, name))
	}
	fmt.Fprintf(&g.types, "struct %s {\n%s};\n\n", s.name, body.String())
	if !g.plain() && !t.Contains(ir.Slice) {
		fmt.Fprintf(&g.types, "static_assert(sizeof(%s) == %d, \"a struct has another layout in C\");\n\n", s.name, t.Size)
	}
	return s
}

// lengthKind is the C type of a slice's length.
func (g *generator) lengthKind() ir.Kind {
	if g.facts.Short {
		return ir.I32
	}
	return ir.I64
}

// storage is the C type of a variable.
func (g *generator) storage(v *ir.Var) *ir.Type {
	if v.Of.Kind == ir.I64 && g.facts.Of(v, ranges.Small) {
		return ir.I32.Type()
	}
	return v.Of
}

// habits are the ways in which plain text departs from the simplest C because the
// kernel needs it. They show while the text is written, so it is written until none is new.
type habits struct {
	copied map[string]bool // array types that are used as values, and so need a struct around them
	parts  map[*ir.Var][3]bool
	boxed  map[*ir.Var]bool // slices that cannot be split into their parts
	isNew  bool
}

func newHabits() *habits {
	return &habits{copied: map[string]bool{}, parts: map[*ir.Var][3]bool{}, boxed: map[*ir.Var]bool{}}
}

func (g *generator) bareArray(t *ir.Type) bool {
	return t.Kind == ir.Array && g.plain() && !g.habits.copied[t.String()]
}

// asValue notes that a type is copied whole.
func (g *generator) asValue(t *ir.Type) {
	if t != nil && g.bareArray(t) {
		g.habits.copied[t.String()], g.habits.isNew = true, true
	}
}

// initializer is an expression where braces may stand for an array or struct.
func (g *generator) initializer(e ir.Expr) string {
	c, ok := e.(*ir.Composite)
	if !ok || c.Of.Kind == ir.Pointer {
		return g.expr(e).text
	}
	var elems []string
	for _, elem := range c.Elems {
		elems = append(elems, g.initializer(elem))
	}
	text := "{" + strings.Join(elems, ", ") + "}"
	if len(elems) > 0 && c.Of.Kind == ir.Array && !g.bareArray(c.Of) {
		return "{" + text + "}"
	}
	return text
}

func (g *generator) composite(e *ir.Composite) code {
	if e.Of.Kind == ir.Pointer {
		return code{text: "(" + g.typeName(e.Of) + ")nullptr", level: prefix}
	}
	return code{text: g.typeName(e.Of) + g.initializer(e)}
}
