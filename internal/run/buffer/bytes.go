package buffer

import (
	"reflect"
	"unsafe"
)

// Bytes returns the memory of a slice's elements.
func Bytes(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// Aligned returns n zero bytes at an address that suits any element type.
func Aligned(n int) []byte {
	words := make([]uint64, n/8+1)
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), n)
}

// FillPoison fills data with [Poison].
func FillPoison(data []byte) {
	for i := range min(4, len(data)) {
		data[i] = byte(Poison >> (8 * i))
	}
	for done := 4; done < len(data); done *= 2 {
		copy(data[done:], data[:done])
	}
}

// Unit returns the size of the smallest number in a type, or 0 if a device cannot
// hold the type. Every number in an array starts at a multiple of it, so owners and
// races are tracked per unit: two threads may write two fields of one struct.
func Unit(t reflect.Type) int {
	switch k := t.Kind(); {
	case k >= reflect.Bool && k <= reflect.Float64:
		return int(t.Size())
	case k == reflect.Array && t.Len() > 0:
		return Unit(t.Elem())
	case k == reflect.Struct && t.NumField() > 0:
		unit := 8
		for field := range t.Fields() {
			unit = min(unit, Unit(field.Type))
		}
		return unit
	}
	return 0
}
