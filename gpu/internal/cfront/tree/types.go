package tree

import "warpbook/gpu/internal/ir"

// Kind is the kind of a Type. Enumerations are their underlying type.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	Bool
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
	Pointer
	Array
	Struct   // or union: then the fields overlap
	Function // only what a pointer points to
)

var kinds = [...]struct {
	name                   string
	size                   int // of a scalar
	integer, signed, float bool
}{
	Void:     {name: "void"},
	Bool:     {name: "bool", size: 1},
	I8:       {name: "char", size: 1, integer: true, signed: true},
	I16:      {name: "short", size: 2, integer: true, signed: true},
	I32:      {name: "int", size: 4, integer: true, signed: true},
	I64:      {name: "long", size: 8, integer: true, signed: true},
	U8:       {name: "unsigned char", size: 1, integer: true},
	U16:      {name: "unsigned short", size: 2, integer: true},
	U32:      {name: "unsigned", size: 4, integer: true},
	U64:      {name: "unsigned long", size: 8, integer: true},
	F32:      {name: "float", size: 4, float: true},
	F64:      {name: "double", size: 8, float: true},
	Pointer:  {name: "void*", size: 8},
	Array:    {},
	Struct:   {},
	Function: {},
}

// Scalar reports whether k is a bool, a number or a pointer.
func (k Kind) Scalar() bool { return kinds[k].size > 0 }

// Integer reports whether k is an integer. Bool is none.
func (k Kind) Integer() bool { return kinds[k].integer }

// Signed reports whether k is a signed integer.
func (k Kind) Signed() bool { return kinds[k].signed }

// Float reports whether k is float or double.
func (k Kind) Float() bool { return kinds[k].float }

var irKinds = [len(kinds)]ir.Kind{
	Bool: ir.Bool, I8: ir.I8, I16: ir.I16, I32: ir.I32, I64: ir.I64, U8: ir.U8, U16: ir.U16, U32: ir.U32, U64: ir.U64, F32: ir.F32, F64: ir.F64, Pointer: ir.Raw,
}

// IR returns the IR's kind for a scalar, and otherwise 0.
func (k Kind) IR() ir.Kind { return irKinds[k] }

// Type returns a type of a scalar kind, or void. Pointer gives void*.
func (k Kind) Type() *Type { return &basics[k] }

var basics [len(kinds)]Type

func init() {
	for k, kind := range kinds {
		basics[k] = Type{Kind: Kind(k), Name: kind.name, Size: kind.size, Align: max(1, kind.size)}
	}
	basics[Pointer].Elem = Void.Type()
}

// Type is laid out as on Linux x86-64. Scalars are the same type if their kinds are, and
// structs if they are the same pointer. A struct may contain pointers to itself.
type Type struct {
	Kind        Kind
	Name        string // as C++ spells it, without const
	Size, Align int    // Size is 0 for void, a function, and a struct that was never defined
	Elem        *Type  // of a pointer or an array
	Len         int    // of an array
	Fields      []*Field
}

// Field is a part of a struct: a member, a base class, or the word that holds bit-fields.
type Field struct {
	Name   string // "" for a base class or an anonymous member
	Type   *Type
	Offset int
}

// Holds reports whether a value of type t has a scalar of kind k in it.
func (t *Type) Holds(k Kind) bool {
	for _, f := range t.Fields {
		if f.Type.Holds(k) {
			return true
		}
	}
	return t.Kind == k || t.Kind == Array && t.Elem.Holds(k)
}
