package ckernels

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/run/buffer"
)

// inGo has Go's name for each of C's scalars.
var inGo = map[tree.Kind]string{
	tree.Bool: "bool", tree.F32: "float32", tree.F64: "float64", tree.I8: "int8", tree.I16: "int16", tree.I32: "int32", tree.I64: "int64",
	tree.U8: "byte", tree.U16: "uint16", tree.U32: "uint32", tree.U64: "uint64",
}

// leaf is a scalar within a value of C's.
type leaf struct {
	offset int
	t      *tree.Type
}

// leaves lists the scalars of a type. A union has those of its first member.
func leaves(list []leaf, t *tree.Type, offset int) []leaf {
	if t.Kind.Scalar() {
		return append(list, leaf{offset, t})
	}
	for i := range t.Len {
		list = leaves(list, t.Elem, offset+i*t.Elem.Size)
	}
	for _, f := range t.Fields {
		if len(list) == 0 || list[len(list)-1].offset < offset+f.Offset {
			list = leaves(list, f.Type, offset+f.Offset)
		}
	}
	return list
}

// values lists the scalars, slices and buffers in a value of Go's, but for blank fields.
func values(list []reflect.Value, v reflect.Value) []reflect.Value {
	switch v.Kind() {
	case reflect.Array:
		for i := range v.Len() {
			list = values(list, v.Index(i))
		}
	case reflect.Struct:
		v = gofront.Addressable(v)
		for f, field := range v.Fields() {
			if f.Name != "_" {
				list = values(list, reflect.NewAt(f.Type, field.Addr().UnsafePointer()).Elem())
			}
		}
	default:
		list = append(list, v)
	}
	return list
}

// encode fills an argument's bytes. The error is a noun phrase for what was given.
func (m *memory) encode(data []byte, t *tree.Type, v reflect.Value) error {
	want, given := leaves(nil, t, 0), []reflect.Value{v}
	if !t.Kind.Scalar() {
		if given = values(nil, v); v.Kind() != reflect.Struct && v.Kind() != reflect.Array || len(given) != len(want) {
			return fmt.Errorf("%s; it needs a struct with its %d numbers and pointers in the same order", gofront.Describe(v), len(want))
		}
	}
	for i, l := range want {
		err := m.encodeScalar(data[l.offset:][:l.t.Size], l.t, given[i])
		if err != nil && !t.Kind.Scalar() {
			return fmt.Errorf("a struct that has, for its %s, %w", l.t.Name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) encodeScalar(data []byte, t *tree.Type, v reflect.Value) error {
	if t.Kind == tree.Pointer {
		return m.encodePointer(data, t.Elem, v)
	}
	bits, ok := bind.Scalar(t.Kind.IR(), v)
	switch {
	case ok:
		copy(data, binary.LittleEndian.AppendUint64(nil, bits))
		return nil
	case t.Kind != tree.Bool && (v.CanInt() || v.CanUint() || v.CanFloat()):
		return fmt.Errorf("%v, which that type cannot hold", v)
	}
	return errors.New(gofront.Describe(v))
}

func (m *memory) encodePointer(data []byte, elem *tree.Type, v reflect.Value) error {
	if !v.IsValid() {
		return nil
	}
	p, given := &pointer{data: data}, v.Type()
	if holder, ok := reflect.TypeAssert[buffer.Holder](v); ok {
		b := buffer.Of(holder)
		if b == nil || b.Elem() == nil || b.Freed() {
			return errors.New("a gpu.Buffer that is nil or was freed; make one with gpu.ToDevice or gpu.Alloc")
		}
		p.buffer, p.offset = b.Whole()
		p.size, given = b.Size(), b.Elem()
	} else if v.Kind() == reflect.Slice {
		p.host, given = buffer.Bytes(v), given.Elem()
		p.size = len(p.host)
	} else {
		return fmt.Errorf("%s; a pointer takes a slice or a gpu.Buffer", gofront.Describe(v))
	}
	if !fits(given, elem) {
		return fmt.Errorf("elements of type %s; %s", given, whatFits(elem))
	}
	m.pointers = append(m.pointers, p)
	return nil
}

func whatFits(elem *tree.Type) string {
	switch {
	case elem.Holds(tree.Pointer):
		return "Go cannot give an array that has pointers in it, so pass each as an argument of its own"
	case elem.Kind.Scalar():
		return fmt.Sprintf("C's %s is Go's %s", elem.Name, inGo[elem.Kind])
	}
	return fmt.Sprintf("they must have the same fields as %s, and its size of %d bytes", elem.Name, elem.Size)
}

// fits reports whether a pointer to elem can point at Go's elements. Bytes go for char,
// whose sign is the compiler's choice, and anything that a device can hold for void.
func fits(given reflect.Type, elem *tree.Type) bool {
	switch {
	case buffer.Unit(given) == 0 || elem.Holds(tree.Pointer):
		return false
	case elem.Kind == tree.Void || elem.Kind == tree.I8 && given.Kind() == reflect.Uint8:
		return true
	}
	return int(given.Size()) == elem.Size && slices.EqualFunc(goLeaves(nil, given, 0), leaves(nil, elem, 0), func(g goLeaf, c leaf) bool {
		return g.offset == c.offset && (g.kind == c.t.Kind.IR() || g.kind == ir.U8 && c.t.Kind == tree.I8)
	})
}

type goLeaf struct {
	offset int
	kind   ir.Kind
}

func goLeaves(list []goLeaf, t reflect.Type, offset int) []goLeaf {
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			list = goLeaves(list, t.Elem(), offset+i*int(t.Elem().Size()))
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				list = goLeaves(list, f.Type, offset+int(f.Offset))
			}
		}
	default:
		list = append(list, goLeaf{offset, bind.KindOf(t.Kind())})
	}
	return list
}
