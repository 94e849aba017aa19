package compile

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"unsafe"

	"warpbook/gpu/internal/ir"
)

// initialize gives values to the variables of a source file that are tables of
// constants. Nothing runs the others' initializers, so a kernel cannot use them.
func (f *file) initialize() {
	lowering := &compiler{types: map[types.Type]*ir.Type{}}
	for _, init := range f.info.InitOrder {
		v := init.Lhs[0]
		if t, p := lowering.lowerType(v.Type()); p == nil && plain(t) && t.Size <= maxValueBytes {
			value := reflect.New(hostType(t)).Elem()
			if f.fill(unsafe.Slice((*byte)(value.Addr().UnsafePointer()), t.Size), t, init.Rhs) {
				f.globals[v] = value
			}
		}
	}
}

// fill writes the value of e, and reports whether it is made of constants.
func (f *file) fill(memory []byte, t *ir.Type, e ast.Expr) bool {
	if c := f.info.Types[e].Value; c != nil {
		bits := constantOf(c, t.Kind).Bits
		for i := range t.Size {
			memory[i] = byte(bits >> (8 * i))
		}
		return true
	}
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return false
	}
	next := 0
	for _, elem := range literal.Elts {
		if pair, ok := elem.(*ast.KeyValueExpr); ok {
			next, elem = literalIndex(f.info, f.info.TypeOf(literal), pair.Key), pair.Value
		}
		part := ir.Field{Type: t.Elem}
		if t.Kind == ir.Struct {
			part = t.Fields[next]
		} else {
			part.Offset = next * t.Elem.Size
		}
		if !f.fill(memory[part.Offset:], part.Type, elem) {
			return false
		}
		next++
	}
	return true
}

var hostScalars = [...]reflect.Type{
	ir.Bool: reflect.TypeFor[bool](), ir.F32: reflect.TypeFor[float32](), ir.F64: reflect.TypeFor[float64](),
	ir.I8: reflect.TypeFor[int8](), ir.I16: reflect.TypeFor[int16](), ir.I32: reflect.TypeFor[int32](), ir.I64: reflect.TypeFor[int64](),
	ir.U8: reflect.TypeFor[uint8](), ir.U16: reflect.TypeFor[uint16](), ir.U32: reflect.TypeFor[uint32](), ir.U64: reflect.TypeFor[uint64](),
}

// hostType returns a type with the layout of t, which holds no pointers.
func hostType(t *ir.Type) reflect.Type {
	if t.Kind.Scalar() {
		return hostScalars[t.Kind]
	}
	if t.Kind == ir.Array {
		return reflect.ArrayOf(t.Len, hostType(t.Elem))
	}
	fields := make([]reflect.StructField, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: hostType(field.Type)}
	}
	return reflect.StructOf(fields)
}
