package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"warpbook/kernel/internal/machine"
)

func elem(pointer types.Type) types.Type { return pointer.Underlying().(*types.Pointer).Elem() }

func (p *printer) alloc(v *ssa.Alloc) {
	t := p.layout(elem(v.Type()))
	p.checkSize(t)
	p.set(v, "new(%s)", p.typeName(t))
	// After a recovered panic a function returns what its Recover block loads.
	if p.fn.Recover != nil && slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool { return use.Block() == p.fn.Recover }) {
		p.compiledCall(nil, machine.KeepResult, v)
	}
}

// base returns an expression, a pointer or a place, for selecting within what v points to.
func (p *printer) base(v ssa.Value) string {
	if place, ok := p.places[v]; ok {
		return place
	}
	switch name := p.operand(v); v.(type) {
	case *ssa.Alloc, *ssa.Global:
		return name
	default:
		if _, isFree := v.(*ssa.FreeVar); !isFree || isWrapper(p.fn) {
			p.failIf(name+" == nil", machine.NilDereference)
		}
		return name
	}
}

// place returns an expression for the variable that v points to.
func (p *printer) place(v ssa.Value) string {
	if place, ok := p.places[v]; ok {
		return place
	}
	return "*" + p.base(v)
}

// setAddress defines v as the address of a place. Loads and stores name the place
// itself, which is safe anywhere, since the variables in it are not assigned again.
func (p *printer) setAddress(v ssa.Value, place string) {
	p.places[v] = place
	if isUsedAsPointer(v) {
		p.set(v, "&%s", place)
	}
}

func needsPointer(use ssa.Instruction, v ssa.Value) bool {
	switch use := use.(type) {
	case *ssa.Store:
		return use.Val == v
	case *ssa.UnOp, *ssa.FieldAddr, *ssa.IndexAddr:
		return false
	}
	return true
}

// field returns a struct's field in its layout.
func field(layout reflect.Type, t types.Type, index int) reflect.StructField {
	f := layout.Field(min(index, layout.NumField()-1))
	if f.Name != fmt.Sprint("F", index) { // a library's, in which a later Go may have moved it
		f, _ = layout.FieldByName(t.Underlying().(*types.Struct).Field(index).Name())
	}
	return f
}

func (p *printer) fieldAddress(v *ssa.FieldAddr) {
	s := elem(v.X.Type())
	f := field(p.layout(s), s, v.Field)
	place, t := p.base(v.X)+"."+f.Name, f.Type
	if s.Underlying().(*types.Struct).Field(v.Field).Name() == "_" {
		place = p.newVariable(t) // blank fields stay zero, so that comparisons can ignore them
	}
	if want := p.layout(v.Type()); t != want.Elem() {
		p.names[v] = []string{p.cast(p.temporary("&"+place, reflect.PointerTo(t)), reflect.PointerTo(t), want)}
		return
	}
	p.setAddress(v, place)
}

// array returns an expression to index for the array that x points to. Each mention of an
// array costs the interpreter a variable of its size, so a large one is sliced once instead.
func (p *printer) array(x ssa.Value) string {
	const large, often = 1 << 10, 8
	t := p.layout(x.Type()).Elem()
	if g, ok := x.(*ssa.Global); ok && t.Size() > large {
		type sliceOf struct{ *ssa.Global }
		p.checkSize(t)
		return p.once(sliceOf{g}, func() string { return p.symbol(p.global(g).Elem().Slice(0, t.Len())) })
	}
	if view, ok := p.views[x]; ok {
		return view
	}
	place := p.place(x)
	if p.places[x] == "" {
		place = "(" + place + ")"
	}
	if t.Size() <= large || x.Referrers() == nil || len(*x.Referrers()) < often {
		return place
	}
	p.views[x] = p.temporary(place+"[:]", reflect.SliceOf(t.Elem()))
	return p.views[x]
}

// element checks an index into a string, a slice, an array or a pointer to an array.
// The interpreter's own check would not say what the index and the length were.
func (p *printer) element(at ssa.Instruction, x, index ssa.Value) string {
	t, container := p.layout(x.Type()), ""
	if t.Kind() == reflect.Pointer {
		t, container = t.Elem(), p.array(x)
	} else {
		container = p.variable(x)
	}
	if c, ok := index.(*ssa.Const); ok && t.Kind() == reflect.Array && c.Uint64() < uint64(t.Len()) && c.Int64() >= 0 {
		return fmt.Sprintf("%s[%s]", container, p.literal(reflect.ValueOf(int(c.Int64()))))
	}
	i := p.variable(index)
	if p.layout(index.Type()) != intType {
		i = p.temporary(fmt.Sprintf("%s(%s)", p.typeName(intType), i), intType)
	}
	place := fmt.Sprintf("%s[%s]", container, i)
	if p.verified[place] {
		return place
	}
	p.verified[place] = true
	nonNegative := isNonNegativeCounter(index, map[ssa.Value]bool{})
	if nonNegative && belowLength(at.Block(), x, index) {
		return place
	}
	var length string
	if t.Kind() == reflect.Array {
		length = p.literal(reflect.ValueOf(t.Len()))
	} else {
		type scratch struct{}
		length = p.once(scratch{}, func() string { return p.newVariable(intType) })
		p.line("%s = len(%s)", length, container)
	}
	fault := fmt.Sprintf("%s(%s, %s)", p.function(machine.OutOfRange(p.pos)), i, length)
	if !nonNegative {
		p.line("if %s < %s { %s }", i, p.literal(reflect.ValueOf(0)), fault)
	}
	p.line("if %s >= %s { %s }", i, length, fault)
	return place
}
