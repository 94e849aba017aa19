package machine

import (
	"go/token"
	"reflect"

	"warpbook/kernel/internal/forge"
)

// Place is a variable: an offset from the pointer in a register, or an element of the slice there.
type Place struct {
	Type         reflect.Type
	base, offset int32

	// An element's index is checked by the one instruction that uses it; see [Builder.Fix].
	isElement     bool
	index, addend int32
	pos           token.Pos
}

// Target is what r points to. That must not be nil.
func (r Reg) Target(t reflect.Type) Place { return Place{Type: t, base: r.at} }

// Place names r as memory.
func (r Reg) Place() Place { return Place{Type: r.Type, base: self, offset: r.at} }

// Part is the field of p that is at an offset.
func (p Place) Part(offset uintptr, t reflect.Type) Place {
	return Place{Type: t, base: p.base, offset: p.offset + int32(offset)}
}

// Reg returns the register that p is, if it is one as it stands.
func (p Place) Reg() (Reg, bool) {
	return Reg{p.offset, p.Type}, p.base == self && !p.isElement && !IsNarrow(p.Type)
}

// Element is that of the array, slice or string in p, at index + addend.
func (b *Builder) Element(p Place, index, addend Reg) Place {
	elem := reflect.TypeFor[byte]()
	if p.Type.Kind() != reflect.String {
		elem = p.Type.Elem()
	}
	if p.Type.Kind() != reflect.Array {
		return Place{elem, p.base, p.offset, true, index.at, addend.at, b.Pos}
	}
	shifted := b.Register(pointerType)
	b.emit(opArray, shifted.at, p.base, int32(p.Type.Len()), index.at, addend.at, int32(elem.Size()))
	return Place{Type: elem, base: shifted.at, offset: p.offset}
}

// Fix checks an element's index now, so that the place may be used later, or often.
func (b *Builder) Fix(p Place) Place {
	if !p.isElement {
		return p
	}
	address := b.Register(pointerType)
	b.emitElement(opElement, address, p)
	return address.Target(p.Type)
}

func (b *Builder) emitElement(o op, r Reg, p Place) {
	b.emit(o, r.at, p.base, p.offset, p.index, p.addend, int32(p.Type.Size()))
	b.routine.code[len(b.routine.code)-1].pos = p.pos
}

// Address returns a register that points to p, as the type t.
func (b *Builder) Address(p Place, t reflect.Type) Reg {
	if p.base != self && p.offset == 0 {
		return Reg{p.base, t}
	}
	r := b.Register(t)
	b.emit(opAddress, r.at, p.base, p.offset)
	return r
}

// accesses returns the instructions that load and store a type, if there are any.
func accesses(t reflect.Type) (load, store op, ok bool) {
	signed := 0
	if isSigned(t) {
		signed = 1
	}
	switch {
	case t.Size() == 8 && forge.HasPointers(t):
		return opLoadPointer, opStorePointer, true
	case t.Size() == 8:
		return opLoad, opStore, true
	case t.Size() == 4:
		return [...]op{opLoadU32, opLoadI32}[signed], opStore32, true
	case t.Size() == 2:
		return [...]op{opLoadU16, opLoadI16}[signed], opStore16, true
	case t.Size() == 1:
		return [...]op{opLoadU8, opLoadI8}[signed], opStore8, true
	}
	return opCopy, opCopy, false
}

var elementAccesses = map[op]op{
	opLoad: opLoadElement, opLoadU8: opLoadElementU8, opLoadI32: opLoadElementI32, opLoadU32: opLoadElementU32,
	opStore: opStoreElement, opStore8: opStoreElement8, opStore32: opStoreElement32,
}

func (b *Builder) access(o op, r Reg, p Place) {
	if fused, ok := elementAccesses[o]; ok && p.isElement {
		b.emitElement(fused, r, p)
		return
	}
	p = b.Fix(p)
	b.emit(o, r.at, p.base, p.offset)
}

// Load is dst = p.
func (b *Builder) Load(dst Reg, p Place) {
	if load, _, ok := accesses(p.Type); ok {
		b.access(load, dst, p)
	} else {
		b.copy(dst.Place(), b.Fix(p))
	}
}

// Store is p = src.
func (b *Builder) Store(p Place, src Reg) {
	if _, store, ok := accesses(p.Type); ok {
		b.access(store, src, p)
	} else {
		b.copy(b.Fix(p), src.Place())
	}
}

var copies = map[reflect.Kind]op{reflect.Slice: opCopySlice, reflect.String: opCopyString, reflect.Interface: opCopyInterface}

func (b *Builder) copy(dst, src Place) {
	in := instr{op: opCopy, b: dst.base, c: dst.offset, d: src.base, e: src.offset, copy: forge.Copier(dst.Type)}
	if o, ok := copies[dst.Type.Kind()]; ok {
		in.op = o
	} else if dst.Type.Size() == 16 && !forge.HasPointers(dst.Type) {
		in.op = opCopy16
	}
	if dst.Type.Size() > 0 {
		b.add("", in)
	}
}

// Move is dst = src.
func (b *Builder) Move(dst, src Reg) {
	switch load, _, _ := accesses(dst.Type); {
	case dst.at == src.at:
	case load == opLoad || IsNarrow(dst.Type):
		b.emit(opMove, dst.at, src.at)
	default:
		b.Load(dst, src.As(dst.Type).Place())
	}
}

// Clear zeroes p.
func (b *Builder) Clear(p Place) {
	const large = 1 << 10 // a zero to copy from would take room in each frame
	if p.Type.Size() <= large {
		b.Store(p, b.Zero(p.Type))
		return
	}
	address := b.Address(b.Fix(p), pointerType)
	b.step("clear", func(f *frame) { forge.Zero(p.Type, *f.pointer(address.at)) })
}

// New is dst = new(t).
func (b *Builder) New(dst Reg, t reflect.Type) {
	b.step("new", func(f *frame) { *f.pointer(dst.at) = forge.Alloc(t) })
}

// CheckNil panics if the first word of r is zero.
func (b *Builder) CheckNil(r Reg) { b.emit(opCheckNil, r.at) }
