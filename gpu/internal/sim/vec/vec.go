// Package vec holds the simulator's inner loops: one operation over many lanes.
//
// A lane of any integer type is an int64, extended as its own type would be; floats
// keep their own size; bools are one bit each. Every loop is written in Go, and the
// hottest have an AVX2 twin that gives the same bits.
package vec

import "unsafe"

// Loop computes n lanes of dst from a and b. An operand whose mask is [Each] has a
// value for each lane, and one whose mask is [One] a single value for all. A loop of
// one operand ignores b. No loop faults, since inactive lanes hold anything.
type Loop func(dst, a, b unsafe.Pointer, maskA, maskB, n int)

// The masks of an operand.
const (
	Each = -1
	One  = 0
)

// Func is an operation on lanes.
type Func struct {
	Name    string // for listings
	Go      Loop   // takes any n
	Fast    Loop   // takes a positive multiple of 8
	In, Out int    // bytes per lane; Out is 0 for one bit
}

type number interface {
	integer | float
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type float interface{ float32 | float64 }

// At returns the address of lane i.
func At[T number](p unsafe.Pointer, i int) *T {
	var zero T
	return (*T)(unsafe.Add(p, i*int(unsafe.Sizeof(zero))))
}

func newFunc(name string, in, out int, loop Loop) *Func {
	return &Func{Name: name, Go: loop, Fast: loop, In: in, Out: out}
}

func size[T number]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Map returns the operation that calls f for each lane, for those too rare or too
// slow to deserve a loop of their own.
func Map[T, U number](name string, f func(a, b T) U) *Func {
	return newFunc(name, size[T](), size[U](), func(dst, a, b unsafe.Pointer, ma, mb, n int) {
		for i := range n {
			*At[U](dst, i) = f(*At[T](a, i&ma), *At[T](b, i&mb))
		}
	})
}
