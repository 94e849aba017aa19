package lower

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"warpbook/kernel/internal/machine"
)

// alloc keeps a variable in the frame if it is small and only loaded and stored.
func (c *compiler) alloc(v *ssa.Alloc, rest []ssa.Instruction) {
	const large = 1 << 10
	t := c.layout(elem(v.Type()))
	if t.Size() > large || escapes(v) {
		c.New(c.result(v), t)
		return
	}
	first, isStore := rest[0].(*ssa.Store)
	if isSet := isStore && first.Addr == v; !isSet {
		c.places[v] = c.Register(t).Place()
		c.Clear(c.places[v])
	} else if parameter, ok := first.Val.(*ssa.Parameter); ok && len(*parameter.Referrers()) == 1 && v.Block().Index == 0 {
		c.places[v] = c.operand(parameter).Place()
	} else {
		c.places[v] = c.Register(t).Place()
	}
}

// place returns the variable that v points to, after any check that v is not nil.
func (c *compiler) place(v ssa.Value, at ssa.Instruction) machine.Place {
	if place, ok := c.places[v]; ok {
		return place
	}
	pointer := c.operand(v)
	switch v.(type) {
	case *ssa.Alloc, *ssa.Global:
	default:
		_, isFree := v.(*ssa.FreeVar)
		if known := c.checked[v]; (!isFree || isWrapper(c.fn)) && (known == nil || !known.Dominates(at.Block())) {
			c.CheckNil(pointer)
			c.checked[v] = at.Block()
		}
	}
	return pointer.Target(c.layout(elem(v.Type())))
}

func (c *compiler) setAddress(v ssa.Value, place machine.Place) {
	c.places[v] = place
	if isUsedAsPointer(v) {
		c.define(v, c.Address(place, c.layout(v.Type())))
	}
}

func (c *compiler) fieldOf(place machine.Place, t types.Type, index int) machine.Place {
	f := field(place.Type, t, index)
	return place.Part(f.Offset, c.layout(t.Underlying().(*types.Struct).Field(index).Type()))
}

func (c *compiler) fieldAddress(v *ssa.FieldAddr) {
	s := elem(v.X.Type())
	place := c.fieldOf(c.place(v.X, v), s, v.Field)
	if s.Underlying().(*types.Struct).Field(v.Field).Name() == "_" {
		place = c.Register(place.Type).Place() // blank fields stay zero, so that comparisons can ignore them
	}
	c.setAddress(v, place)
}

// container returns the place of a slice, a string or an array.
func (c *compiler) container(x ssa.Value) machine.Place {
	if place, ok := c.unloaded[x]; ok {
		return place
	}
	return c.operand(x).Place()
}

func (c *compiler) element(container machine.Place, index ssa.Value) machine.Place {
	sum, isSum := index.(*ssa.BinOp)
	switch {
	case !isSum || c.registers[sum] != nil:
		return c.Element(container, c.operand(index), c.Zero(intType))
	case sum.Op == token.SUB:
		return c.Element(container, c.operand(sum.X), c.Constant(reflect.ValueOf(-int(sum.Y.(*ssa.Const).Int64()))))
	}
	return c.Element(container, c.operand(sum.X), c.operand(sum.Y))
}

func (c *compiler) elementAddress(v *ssa.IndexAddr, next ssa.Instruction) {
	var container machine.Place
	if global, ok := v.X.(*ssa.Global); ok {
		array := c.global(global).Elem()
		container = c.Constant(array.Slice(0, array.Len())).Place()
	} else if c.layout(v.X.Type()).Kind() == reflect.Pointer {
		container = c.place(v.X, v)
	} else {
		container = c.container(v.X)
	}
	var place machine.Place
	if i, ok := v.Index.(*ssa.Const); ok && container.Type.Kind() == reflect.Array && i.Int64() >= 0 && i.Uint64() < uint64(container.Type.Len()) {
		place = container.Part(uintptr(i.Int64())*container.Type.Elem().Size(), container.Type.Elem())
	} else {
		place = c.element(container, v.Index)
	}
	if !isOnlyAccessedBy(v, next) {
		place = c.Fix(place)
	}
	c.setAddress(v, place)
}

// load copies nothing where the variable stays as it is for as long as its value is used.
func (c *compiler) load(v *ssa.UnOp, rest []ssa.Instruction) {
	place := c.place(v.X, v)
	_, isRegister := place.Reg()
	switch {
	case isRegister && isUnchangedWhileRead(v, rest, storesTo(variableOf(v.X))):
		c.read(v, place)
	case isOnlyIndexed(v) && isUnchangedWhileRead(v, rest, mayChangeSlice):
		c.unloaded[v] = c.Fix(place)
	default:
		c.Load(c.result(v), place)
	}
}

// read defines v as the value in a place that does not change.
func (c *compiler) read(v ssa.Value, place machine.Place) {
	if r, ok := place.Reg(); ok {
		c.define(v, r)
	} else {
		c.Load(c.result(v), place)
	}
}

func (c *compiler) store(v *ssa.Store) {
	place := c.place(v.Addr, v)
	if zero, ok := v.Val.(*ssa.Const); ok && zero.Value == nil {
		c.Clear(place)
	} else if value := c.operand(v.Val); value.Place() != place {
		c.Store(place, value)
	}
}
