package machine

import (
	"fmt"
	"go/token"
	"strings"
)

// runtimeError is a runtime.Error for what the Go runtime cannot be made to raise itself.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

// The faults below are committed for real, so that they panic with Go's own values.

// NilDereference panics as a use of a nil pointer does.
func NilDereference() { *nowhere = 0 }

var nowhere *int

// NilReceiver returns the fault of calling a value's method through a nil pointer.
func NilReceiver(typeName, method string) func() {
	short := typeName[strings.Index(typeName, ".")+1:]
	return func() {
		panic(runtimeError(fmt.Sprintf("value method %s.%s called using nil *%s pointer", typeName, method, short)))
	}
}

// DivideByZero panics as an integer division by zero does.
func DivideByZero() { runtimeKeep(1 / len(nothing)) }

// NegativeShift panics as a shift by a negative count does.
func NegativeShift() { runtimeKeep(1 << (len(nothing) - 1)) }

var nothing []int

//go:noinline
func runtimeKeep[T any](T) {}

// At returns fault, noting first that the running function has reached pos.
func At(pos token.Pos, fault func()) func() {
	return func() {
		current().top.At = &pos
		fault()
	}
}

// OutOfRange returns the fault of an index at pos that is out of range.
func OutOfRange(pos token.Pos) func(index, length int) {
	return func(index, length int) { At(pos, func() { outOfRange(index, length) })() }
}

func outOfRange(index, length int) { runtimeKeep(make([]struct{}, length)[index]) }
