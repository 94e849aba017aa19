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
	name string
	ir   ir.Kind // of a scalar
}{
	Void:     {name: "void"},
	Bool:     {"bool", ir.Bool},
	I8:       {"char", ir.I8},
	I16:      {"short", ir.I16},
	I32:      {"int", ir.I32},
	I64:      {"long", ir.I64},
	U8:       {"unsigned char", ir.U8},
	U16:      {"unsigned short", ir.U16},
	U32:      {"unsigned", ir.U32},
	U64:      {"unsigned long", ir.U64},
	F32:      {"float", ir.F32},
	F64:      {"double", ir.F64},
	Pointer:  {"void*", ir.Raw},
	Array:    {},
	Struct:   {},
	Function: {},
}

// IR returns the IR's kind for a scalar, and otherwise 0.
func (k Kind) IR() ir.Kind { return kinds[k].ir }

// Scalar reports whether k is a bool, a number or a pointer.
func (k Kind) Scalar() bool { return k.IR().Scalar() }

// Integer reports whether k is an integer. Bool is none.
func (k Kind) Integer() bool { return k.IR().Integer() }

// Signed reports whether k is a signed integer.
func (k Kind) Signed() bool { return k.IR().Signed() }

// Float reports whether k is float or double.
func (k Kind) Float() bool { return k.IR().Float() }

// Type returns a type of a scalar kind, or void. Pointer gives void*.
func (k Kind) Type() *Type { return &basics[k] }

var basics [len(kinds)]Type

func init() {
	for k, kind := range kinds {
		size := kind.ir.Type().Size
		basics[k] = Type{Kind: Kind(k), Name: kind.name, Size: size, Align: max(1, size)}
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
