package forge

import (
	"reflect"
	"unsafe"
)

// This file does what compiled code asks of the runtime, for types that are known only at run
// time, and without reflect's checks and copies. The runtime promises to keep these entry points.

// Slice is the header of any slice. Its first two words are a string's.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

//go:linkname newObject reflect.unsafe_New
func newObject(t unsafe.Pointer) unsafe.Pointer

//go:linkname newArray reflect.unsafe_NewArray
func newArray(t unsafe.Pointer, n int) unsafe.Pointer

//go:linkname typedmemmove reflect.typedmemmove
func typedmemmove(t, dst, src unsafe.Pointer)

//go:linkname typedmemclr reflect.typedmemclr
func typedmemclr(t, p unsafe.Pointer)

//go:linkname typedslicecopy reflect.typedslicecopy
func typedslicecopy(elem unsafe.Pointer, dst, src Slice) int

//go:linkname growslice runtime.growslice
func growslice(data unsafe.Pointer, length, capacity, added int, elem unsafe.Pointer) Slice

//go:linkname mapaccess2 runtime.mapaccess2
func mapaccess2(t, m, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapassign runtime.mapassign
func mapassign(t, m, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapdelete runtime.mapdelete
func mapdelete(t, m, key unsafe.Pointer)

// Alloc is new(t).
func Alloc(t reflect.Type) unsafe.Pointer { return newObject(descriptor(t)) }

// AllocArray is new([n]elem).
func AllocArray(elem reflect.Type, n int) unsafe.Pointer { return newArray(descriptor(elem), n) }

// Zero clears the variable of type t at p.
func Zero(t reflect.Type, p unsafe.Pointer) { typedmemclr(descriptor(t), p) }

// CopySlice is the built-in function copy.
func CopySlice(elem reflect.Type, dst, src Slice) int {
	return typedslicecopy(descriptor(elem), dst, src)
}

// Extend returns s with n more elements, as append would, for the caller to set.
func Extend(elem reflect.Type, s Slice, n int) Slice {
	if s.Cap-s.Len < n {
		return growslice(s.Data, s.Len+n, s.Cap, n, descriptor(elem))
	}
	s.Len += n
	return s
}

// MapRead returns the address of a key's element in the map m of type t, if it is found.
func MapRead(t reflect.Type, m, key unsafe.Pointer) (elem unsafe.Pointer, found bool) {
	return mapaccess2(descriptor(t), m, key)
}

// MapWrite returns where to store a key's element in the map m of type t.
func MapWrite(t reflect.Type, m, key unsafe.Pointer) unsafe.Pointer {
	return mapassign(descriptor(t), m, key)
}

// MapDelete is the built-in function delete.
func MapDelete(t reflect.Type, m, key unsafe.Pointer) { mapdelete(descriptor(t), m, key) }

// Equal returns the operator == of a comparable type.
func Equal(t reflect.Type) func(x, y unsafe.Pointer) bool { return (*header)(descriptor(t)).equal }

// Copier returns the assignment of one variable of type t to another.
func Copier(t reflect.Type) func(dst, src unsafe.Pointer) {
	switch {
	case t.Kind() == reflect.String:
		return func(dst, src unsafe.Pointer) { *(*string)(dst) = *(*string)(src) }
	case t.Kind() == reflect.Slice:
		return func(dst, src unsafe.Pointer) { *(*Slice)(dst) = *(*Slice)(src) }
	case t.Kind() == reflect.Interface:
		return func(dst, src unsafe.Pointer) { *(*any)(dst) = *(*any)(src) }
	case HasPointers(t) && t.Size() == word:
		return func(dst, src unsafe.Pointer) { *(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src) }
	case HasPointers(t):
	case t.Size() == 1:
		return func(dst, src unsafe.Pointer) { *(*byte)(dst) = *(*byte)(src) }
	case t.Size() == 4:
		return func(dst, src unsafe.Pointer) { *(*[4]byte)(dst) = *(*[4]byte)(src) }
	case t.Size() == 8:
		return func(dst, src unsafe.Pointer) { *(*[8]byte)(dst) = *(*[8]byte)(src) }
	}
	return func(dst, src unsafe.Pointer) { typedmemmove(descriptor(t), dst, src) }
}

// HasPointers reports whether the garbage collector looks at values of type t.
func HasPointers(t reflect.Type) bool { return (*header)(descriptor(t)).pointerBytes > 0 }

// Pack returns the interface value of a dynamic type and a data word; see [IsWord].
func Pack(t reflect.Type, data unsafe.Pointer) (boxed any) {
	*(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed)) = [2]unsafe.Pointer{descriptor(t), data}
	return boxed
}

// Part is a number or a pointer within a value.
type Part struct {
	Offset, Size uintptr
	Kind         reflect.Kind // UnsafePointer, Float32, Float64, or else Uint
}

// Parts appends those of a value of type t at an offset, in order.
func Parts(list []Part, t reflect.Type, at uintptr) []Part {
	pointer, length := Part{at, word, reflect.UnsafePointer}, Part{at + word, word, reflect.Uint}
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func:
		return append(list, pointer)
	case reflect.String:
		return append(list, pointer, length)
	case reflect.Slice:
		return append(list, pointer, length, Part{at + 2*word, word, reflect.Uint})
	case reflect.Interface: // types are never freed, so the collector skips the first word
		return append(list, Part{at, word, reflect.Uint}, Part{at + word, word, reflect.UnsafePointer})
	case reflect.Float32, reflect.Float64:
		return append(list, Part{at, t.Size(), t.Kind()})
	case reflect.Complex64:
		return append(list, Part{at, 4, reflect.Float32}, Part{at + 4, 4, reflect.Float32})
	case reflect.Complex128:
		return append(list, Part{at, 8, reflect.Float64}, Part{at + 8, 8, reflect.Float64})
	case reflect.Struct:
		for f := range t.Fields() {
			list = Parts(list, f.Type, at+f.Offset)
		}
		return list
	case reflect.Array:
		for i := 0; i < t.Len() && t.Size() > 0; i++ {
			list = Parts(list, t.Elem(), at+uintptr(i)*t.Elem().Size())
		}
		return list
	}
	return append(list, Part{at, t.Size(), reflect.Uint})
}
