package bind

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
)

var kinds = [reflect.UnsafePointer + 1]ir.Kind{
	reflect.Bool: ir.Bool, reflect.Float32: ir.F32, reflect.Float64: ir.F64,
	reflect.Int: ir.I64, reflect.Int8: ir.I8, reflect.Int16: ir.I16, reflect.Int32: ir.I32, reflect.Int64: ir.I64,
	reflect.Uint: ir.U64, reflect.Uint8: ir.U8, reflect.Uint16: ir.U16, reflect.Uint32: ir.U32, reflect.Uint64: ir.U64,
	reflect.Uintptr: ir.U64, reflect.Array: ir.Array, reflect.Struct: ir.Struct,
}

// sameLayout ignores names, which differ between a kernel's source and its caller's.
func sameLayout(host reflect.Type, t *ir.Type) bool {
	if kinds[host.Kind()] != t.Kind || int(host.Size()) != t.Size {
		return false
	}
	if t.Kind == ir.Array {
		return sameLayout(host.Elem(), t.Elem)
	}
	if t.Kind == ir.Struct && host.NumField() != len(t.Fields) {
		return false
	}
	for i, field := range t.Fields {
		if !sameLayout(host.Field(i).Type, field.Type) {
			return false
		}
	}
	return true
}

// encode fills memory with v as a value of type t.
func encode(memory []byte, in *gofront.Input, t *ir.Type, v reflect.Value) error {
	from := kinds[v.Kind()]
	if !t.Kind.Scalar() {
		if !v.IsValid() || !sameLayout(v.Type(), t) {
			return in.Mismatch(gofront.Describe(v))
		}
		copy(memory, unsafe.Slice((*byte)(gofront.Addressable(v).Addr().UnsafePointer()), t.Size))
		return nil
	}
	if from == 0 || !from.Scalar() || (from == ir.Bool) != (t.Kind == ir.Bool) {
		return in.Mismatch(gofront.Describe(v))
	}
	bits, ok := scalar(t.Kind, from, v)
	if !ok {
		return in.Mismatch(fmt.Sprintf("%v, which that type cannot hold", v))
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(memory, word[:])
	return nil
}

// Scalar returns the bits of a bool or a number as one of another kind, if that can hold it.
func Scalar(to ir.Kind, v reflect.Value) (bits uint64, ok bool) {
	from := KindOf(v.Kind())
	if from == 0 || !from.Scalar() || (from == ir.Bool) != (to == ir.Bool) {
		return 0, false
	}
	return scalar(to, from, v)
}

// KindOf returns the device's kind for one of Go's, or 0 if there is none.
func KindOf(k reflect.Kind) ir.Kind { return kinds[k] }

// scalar converts a number as Go would a constant: a float may be rounded, and
// nothing else may change its value.
func scalar(to, from ir.Kind, v reflect.Value) (bits uint64, ok bool) {
	switch {
	case to == ir.Bool:
		if v.Bool() {
			return 1, true
		}
		return 0, true
	case from.Signed():
		return fromInteger(to, v.Int())
	case from.Integer():
		return fromInteger(to, v.Uint())
	}
	switch x := v.Float(); {
	case to == ir.F64:
		return math.Float64bits(x), true
	case to == ir.F32:
		return uint64(math.Float32bits(float32(x))), math.IsInf(x, 0) || !math.IsInf(float64(float32(x)), 0)
	case x != math.Trunc(x) || x < math.MinInt64 || x >= 1<<64:
		return 0, false
	case x < 0:
		return fromInteger(to, int64(x))
	default:
		return fromInteger(to, uint64(x))
	}
}

func fromInteger[T int64 | uint64](to ir.Kind, n T) (bits uint64, ok bool) {
	width := 8 * to.Type().Size
	switch {
	case to == ir.F32:
		return uint64(math.Float32bits(float32(n))), true
	case to == ir.F64:
		return math.Float64bits(float64(n)), true
	case n < 0:
		return uint64(n), to.Signed() && int64(n)>>(width-1) == -1
	case to.Signed():
		return uint64(n), n>>(width-1) == 0
	}
	return uint64(n), n>>width == 0
}
