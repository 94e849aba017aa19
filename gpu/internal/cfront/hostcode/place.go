package hostcode

import (
	"fmt"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/internal/scalar"
)

// address is base + index·scale + offset, not yet added up, so that a load or store can do that.
type address struct {
	base, index   scalar.Reg
	scale, offset int // there is no index if scale is 0
	place         Place
	name          string
}

// register returns the register of e, if e is a variable that lives in one.
func (f *function) register(e tree.Expr) (scalar.Reg, bool) {
	ref, ok := e.(*tree.Ref)
	if !ok || inMemory(ref.Var) {
		return 0, false
	}
	return f.variable(ref.Var), true
}

func (f *function) variable(v *tree.Var) scalar.Reg {
	r, found := f.vars[v]
	if !found {
		panic(fmt.Sprintf("hostcode: %s uses %q, which it does not declare", f.source.Name, v.Name))
	}
	return r
}

// place returns the address of a place that is in memory, or of an object's value.
func (f *function) place(e tree.Expr) address {
	switch e := e.(type) {
	case *tree.Ref:
		a := address{place: Place{Pos: e.Pos}, name: e.Var.Name}
		if e.Var.Space == tree.Local {
			a.base = f.variable(e.Var)
		} else if a.base = f.Const(uint64(f.onHost[e.Var])); f.onHost[e.Var] == 0 {
			f.at(e.Pos, "")
			f.trap(e.Var.Name + " exists only on the device, but host code uses it")
		}
		return a
	case *tree.Member:
		a := f.place(e.X)
		a.offset += e.Field.Offset
		if e.Field.Name != "" && a.name == "this" {
			a.name = e.Field.Name
		}
		return a
	case *tree.Index:
		a := f.indexed(e.X, e.I, e.Of.Size)
		a.place, a.name = Place{Pos: e.Pos, Partial: e.Partial}, e.Name
		if e.I != nil && startsAtBase(e.X) && e.Of.Size <= scalar.MaxScale {
			a.place.Element = e.Of.Size
		}
		return a
	}
	return address{base: f.value(e, anywhere)}
}

// startsAtBase reports whether indexed adds nothing of the pointer x to an address's index or offset.
func startsAtBase(x tree.Expr) bool {
	switch x := x.(type) {
	case *tree.Addr:
		_, whole := x.X.(*tree.Ref)
		return whole
	case *tree.Advance:
		return false
	}
	return true
}

// indexed returns the address that is i elements of the given size past the pointer x.
func (f *function) indexed(x, i tree.Expr, size int) address {
	var a address
	switch x := x.(type) {
	case *tree.Addr:
		a = f.place(x.X)
	case *tree.Advance:
		a = f.indexed(x.X, x.I, x.Size)
	default:
		mark := f.Mark()
		a.base = f.value(x, anywhere)
		// The address that an inlined operator[] has just worked out is better left to the access.
		if last := f.Last(); i == nil && last != nil && last.Op == scalar.Index && last.A == a.base && a.base >= mark {
			a, last.Op = address{base: last.B, index: last.C, scale: int(last.K)}, scalar.Nop
			f.Release(max(f.Mark(), a.base+1, a.index+1))
		}
	}
	if i == nil || size == 0 {
		return a
	}
	if n, ok := i.(*tree.Const); ok {
		a.offset += int(n.Bits) * size
		return a
	}
	if a.scale != 0 {
		a = address{base: f.pointer(a, anywhere)}
	}
	a.base = f.steady(a.base, i)
	a.index, a.scale = f.value(i, anywhere), size
	if size < 0 || size > scalar.MaxScale {
		a.index, a.scale = f.emit(scalar.Mul, anywhere, a.index, f.Const(uint64(size))), 1
	}
	return a
}

// instr returns an instruction that has a as its B, C and K.
func (f *function) instr(op scalar.Op, a address) scalar.Instr {
	if a.scale == 0 {
		return scalar.Instr{Op: op, B: a.base, C: f.Const(uint64(a.offset)), K: 1}
	}
	if a.offset != 0 {
		a.base = f.emit(scalar.Add, anywhere, a.base, f.Const(uint64(a.offset)))
	}
	return scalar.Instr{Op: op, B: a.base, C: a.index, K: uint16(a.scale)}
}

// pointer adds an address up.
func (f *function) pointer(a address, to scalar.Reg) scalar.Reg {
	if a.scale == 0 && a.offset == 0 {
		return a.base
	}
	in := f.instr(scalar.Index, a)
	in.A = f.target(to)
	f.Emit(in)
	return in.A
}

func (f *function) size(t *tree.Type) scalar.Reg { return f.Const(uint64(t.Size)) }

func (f *function) atAddress(a address) {
	if a.place.Pos != 0 {
		f.atPlace(a.place, a.name)
	}
}

func (f *function) load(a address, t *tree.Type, to scalar.Reg) scalar.Reg {
	f.atAddress(a)
	if isObject(t) {
		return f.pointer(a, to)
	}
	in := f.instr(kinds[t.Kind].load, a)
	in.A = f.target(to)
	f.Emit(in)
	f.Site.Name = ""
	return in.A
}

func (f *function) store(a address, t *tree.Type, value scalar.Reg) {
	f.atAddress(a)
	if isObject(t) {
		f.Emit(scalar.Instr{Op: scalar.Copy, A: f.pointer(a, anywhere), B: value, C: f.size(t)})
	} else {
		in := f.instr(kinds[t.Kind].store, a)
		in.A = value
		f.Emit(in)
	}
	f.Site.Name = ""
}

// initialize gives new memory its first value. A call writes its result straight there.
func (f *function) initialize(at scalar.Reg, e tree.Expr) {
	if call, ok := e.(*tree.Call); ok && isObject(call.Of) {
		f.invoke(call, at, false)
	} else {
		f.store(address{base: at}, e.Type(), f.value(e, anywhere))
	}
}

func (f *function) assign(e *tree.Assign) scalar.Reg {
	if r, ok := f.register(e.Place); ok {
		f.into(r, e.Value)
		return r
	}
	value := f.steady(f.value(e.Value, anywhere), e.Place)
	f.store(f.place(e.Place), e.Type(), value)
	return value
}

// update compiles e. What it returns is e's value only if that is used.
func (f *function) update(e *tree.Update, used bool) scalar.Reg {
	t := e.Type()
	// x += y*z is one instruction, which rounds as two would.
	var y, z scalar.Reg
	product, fused := e.Value.(*tree.Binary)
	if fused = fused && product.Op == tree.Mul && e.Op == tree.Add && t.Kind.Float() && t.Kind == e.In.Kind; fused {
		y, z = f.pair(product.X, product.Y)
		z = f.steady(z, e.Place)
	} else {
		y = f.value(e.Value, anywhere)
	}
	y = f.steady(y, e.Place)

	var a address
	x, inRegister := f.register(e.Place)
	if inRegister {
		f.value(e.Place, anywhere) // to check that it is set
	} else {
		a = f.place(e.Place)
		x = f.load(a, t, anywhere)
	}
	result := x
	if used && e.Post {
		result = f.emit(scalar.Move, anywhere, x, 0)
	}
	f.at(e.Pos, "")
	switch {
	case fused:
		f.emit(kinds[t.Kind].addMul, x, y, z)
	case t.Kind == tree.Pointer:
		if step := t.Elem.Size; e.Op == tree.Sub || step > scalar.MaxScale {
			f.emit(arithmetic(e.Op, tree.U64), x, x, f.emit(scalar.Mul, anywhere, y, f.size(t.Elem)))
		} else {
			f.Emit(scalar.Instr{Op: scalar.Index, A: x, B: x, C: y, K: uint16(max(1, step))})
		}
	case t.Kind == e.In.Kind:
		f.emit(arithmetic(e.Op, t.Kind), x, x, y)
	default:
		wide := f.emit(arithmetic(e.Op, e.In.Kind), anywhere, f.convert(x, t.Kind, e.In.Kind, anywhere), y)
		f.move(x, f.convert(wide, e.In.Kind, t.Kind, x))
	}
	if !inRegister {
		f.store(a, t, x)
	}
	return result
}
