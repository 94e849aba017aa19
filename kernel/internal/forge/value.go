package forge

import (
	"reflect"
	"sync"
	"unsafe"
)

// View returns v as a value of type t, which has the same kind and memory layout.
func View(v reflect.Value, t reflect.Type) reflect.Value {
	*(*unsafe.Pointer)(unsafe.Pointer(&v)) = descriptor(t)
	return v
}

// Body is the implementation that reflect.MakeFunc is given.
type Body = func(args []reflect.Value) []reflect.Value

// readOnly has the flags of a reflect.Value that was reached through an unexported field.
const readOnly = 1<<5 | 1<<6

// context returns the record that a func value points to, whose first word is its code.
func context(fn reflect.Value) unsafe.Pointer {
	// A value reached through an unexported field may not be boxed until its flags are cleared.
	if !fn.CanInterface() {
		(*[3]uintptr)(unsafe.Pointer(&fn))[2] &^= readOnly
	}
	boxed := fn.Interface()
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1]
}

// made is what every result of reflect.MakeFunc has in common.
var made = sync.OnceValues(func() (code, bodyOffset uintptr) {
	body := func([]reflect.Value) []reflect.Value { return nil }
	record := context(reflect.MakeFunc(reflect.TypeFor[func()](), body))
	for offset := word; offset < 16*word; offset += word {
		if *(*uintptr)(unsafe.Add(record, offset)) == uintptr(context(reflect.ValueOf(body))) {
			return *(*uintptr)(record), offset
		}
	}
	panic("forge: this Go release lays out reflect.MakeFunc's results in an unknown way")
})

// BodyOf returns what reflect.MakeFunc made fn from, or nil if it did not make fn.
// Calling that directly saves packing the arguments only to unpack them again.
func BodyOf(fn reflect.Value) Body {
	code, offset := made()
	record := context(fn)
	if record == nil || *(*uintptr)(record) != code {
		return nil
	}
	return *(*Body)(unsafe.Add(record, offset))
}

// ReceiverOf returns x if body is the method value x.m, given any other such method
// value as a sample, and nil otherwise. The method must have a pointer receiver.
func ReceiverOf[T any](body, sample Body) *T {
	type methodValue struct {
		_        uintptr // the code
		receiver *T
	}
	if body == nil || reflect.ValueOf(body).Pointer() != reflect.ValueOf(sample).Pointer() {
		return nil
	}
	return (*(**methodValue)(unsafe.Pointer(&body))).receiver
}
