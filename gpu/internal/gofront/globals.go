package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// initialize gives values to the variables of a source file that are zero, or made of
// constants. Nothing runs the others' initializers, so a kernel cannot use them, and an
// initializer that could change another variable is refused.
func (f *file) initialize() error {
	lowering := &compiler{types: map[types.Type]*ir.Type{}}
	values := map[*types.Var]ast.Expr{}
	for _, init := range f.info.InitOrder {
		if call := f.callIn(init.Rhs); call != nil {
			return source.Errors{{Pos: f.Position(call.Pos()), Message: "the variables in a GPU kernel's source must be initialized with constants; pass computed values as arguments"}}
		}
		for _, v := range init.Lhs {
			values[v] = init.Rhs
		}
	}
	for _, name := range f.pkg.Scope().Names() {
		if v, ok := f.pkg.Scope().Lookup(name).(*types.Var); ok {
			if t, p := lowering.lowerType(v.Type()); p == nil {
				f.initializeOne(v, t, values[v])
			}
		}
	}
	return nil
}

// callIn returns a call of a function within e, or nil.
func (f *file) callIn(e ast.Expr) *ast.CallExpr {
	for n := range ast.Preorder(e) {
		if call, ok := n.(*ast.CallExpr); ok && f.info.Types[call].Value == nil && !f.info.Types[call.Fun].IsType() {
			return call
		}
	}
	return nil
}

func (f *file) initializeOne(v *types.Var, t *ir.Type, e ast.Expr) {
	held := t
	if literal, ok := e.(*ast.CompositeLit); ok && t.Kind == ir.Slice {
		length := 0
		for i := range literalParts(f.info, literal, v.Type()) {
			length = max(length, min(i, maxValueBytes)+1)
		}
		held = ir.ArrayOf(t.Elem, length)
	}
	if !plain(held) || held.Size > maxValueBytes {
		return
	}
	value := reflect.New(hostType(held)).Elem()
	if e != nil && !f.fill(unsafe.Slice((*byte)(value.Addr().UnsafePointer()), held.Size), held, e) {
		return
	}
	if held != t {
		value = value.Slice(0, held.Len)
	}
	f.globals[v] = value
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
	for i, elem := range literalParts(f.info, literal, f.info.TypeOf(literal)) {
		part := ir.Field{Type: t.Elem}
		if t.Kind == ir.Struct {
			part = t.Fields[i]
		} else {
			part.Offset = i * t.Elem.Size
		}
		if !f.fill(memory[part.Offset:], part.Type, elem) {
			return false
		}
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
