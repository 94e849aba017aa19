package ir

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the kind of a Type. Go's int, uint and uintptr are the 64-bit kinds.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota + 1
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
	Raw // a C pointer: see [RawShift]
	Array
	Struct
	Slice
	Pointer
)

var kinds = [...]struct {
	name                   string
	size                   int // of a scalar
	integer, signed, float bool
}{
	Bool:    {name: "bool", size: 1},
	I8:      {name: "int8", size: 1, integer: true, signed: true},
	I16:     {name: "int16", size: 2, integer: true, signed: true},
	I32:     {name: "int32", size: 4, integer: true, signed: true},
	I64:     {name: "int64", size: 8, integer: true, signed: true},
	U8:      {name: "uint8", size: 1, integer: true},
	U16:     {name: "uint16", size: 2, integer: true},
	U32:     {name: "uint32", size: 4, integer: true},
	U64:     {name: "uint64", size: 8, integer: true},
	F32:     {name: "float32", size: 4, float: true},
	F64:     {name: "float64", size: 8, float: true},
	Raw:     {name: "raw", size: 8},
	Array:   {},
	Struct:  {},
	Slice:   {},
	Pointer: {},
}

// Scalar reports whether k is a number, a bool or a Raw.
func (k Kind) Scalar() bool { return kinds[k].size > 0 }

// Integer reports whether k is an integer.
func (k Kind) Integer() bool { return kinds[k].integer }

// Signed reports whether k is a signed integer.
func (k Kind) Signed() bool { return kinds[k].signed }

// Float reports whether k is a float.
func (k Kind) Float() bool { return kinds[k].float }

// Type is the type of a value. Sizes and offsets are Go's on a 64-bit machine, which
// are also C's. A slice is a pointer, a length and a capacity. No type contains itself.
//
// The fields of a struct may overlap, as those of a union do. Align may be more than any
// field needs: a whole load or store then takes one request for each Align bytes, up to 16.
type Type struct {
	Kind        Kind
	Name        string  // a struct's name in the source, if it has one
	Elem        *Type   // of an array, slice or pointer
	Len         int     // of an array
	Fields      []Field // of a struct
	Size, Align int
}

// Field is a field of a struct.
type Field struct {
	Name   string
	Type   *Type
	Offset int
}

var scalars = func() (all [len(kinds)]*Type) {
	for k, kind := range kinds {
		all[k] = &Type{Kind: Kind(k), Size: kind.size, Align: kind.size}
	}
	return all
}()

// Type returns the one type of a scalar kind.
func (k Kind) Type() *Type { return scalars[k] }

// ArrayOf returns the type of n elements.
func ArrayOf(elem *Type, n int) *Type {
	return &Type{Kind: Array, Elem: elem, Len: n, Size: n * elem.Size, Align: elem.Align}
}

// SliceOf returns a slice type.
func SliceOf(elem *Type) *Type { return &Type{Kind: Slice, Elem: elem, Size: 24, Align: 8} }

// PointerTo returns a pointer type.
func PointerTo(elem *Type) *Type { return &Type{Kind: Pointer, Elem: elem, Size: 8, Align: 8} }

// StructOf returns a struct type, and sets the offsets of its fields.
func StructOf(name string, fields []Field) *Type {
	t := &Type{Kind: Struct, Name: name, Fields: fields, Align: 1}
	for i := range fields {
		f := &fields[i]
		f.Offset = AlignUp(t.Size, f.Type.Align)
		t.Size = f.Offset + f.Type.Size
		t.Align = max(t.Align, f.Type.Align)
	}
	t.Size = AlignUp(t.Size, t.Align)
	return t
}

// AlignUp rounds n up to a multiple of align.
func AlignUp(n, align int) int { return (n + align - 1) / align * align }

// Contains reports whether t, or a field or array element within it, has one of the kinds.
func (t *Type) Contains(wanted ...Kind) bool {
	if slices.Contains(wanted, t.Kind) {
		return true
	}
	for _, f := range t.Fields {
		if f.Type.Contains(wanted...) {
			return true
		}
	}
	return t.Kind == Array && t.Elem.Contains(wanted...)
}

// Unit is the size of the smallest scalar in a type that holds no pointers.
func (t *Type) Unit() int {
	if t.Kind == Array {
		return t.Elem.Unit()
	}
	unit := t.Align
	for _, f := range t.Fields {
		unit = min(unit, f.Type.Unit())
	}
	return unit
}

// String spells out the whole type: two types are the same if their strings are.
func (t *Type) String() string {
	switch t.Kind {
	case Array:
		return fmt.Sprintf("[%d]%s", t.Len, t.Elem)
	case Slice:
		return "[]" + t.Elem.String()
	case Pointer:
		return "*" + t.Elem.String()
	case Struct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + " " + f.Type.String()
		}
		return t.Name + "{" + strings.Join(fields, "; ") + "}"
	default:
		return kinds[t.Kind].name
	}
}
