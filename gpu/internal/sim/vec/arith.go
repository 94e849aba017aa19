package vec

import (
	"math"
	"unsafe"
)

// Operations on 64-bit integers. Division by zero gives zero: the fault is raised before.
var (
	Add  = newFunc("add", 8, 8, add[int64])
	Sub  = newFunc("sub", 8, 8, sub[int64])
	Mul  = newFunc("mul", 8, 8, mul[int64])
	Div  = newFunc("div", 8, 8, quotient[int64])
	Rem  = newFunc("rem", 8, 8, remainder[int64])
	DivU = newFunc("divU", 8, 8, quotient[uint64])
	RemU = newFunc("remU", 8, 8, remainder[uint64])
	And  = newFunc("and", 8, 8, and)
	Or   = newFunc("or", 8, 8, or)
	Xor  = newFunc("xor", 8, 8, xor)
	Shl  = newFunc("shl", 8, 8, shl)
	Shr  = newFunc("shr", 8, 8, shr[int64])
	ShrU = newFunc("shrU", 8, 8, shr[uint64])
	Min  = newFunc("min", 8, 8, least[int64])
	Max  = newFunc("max", 8, 8, most[int64])
	MinU = newFunc("minU", 8, 8, least[uint64])
	MaxU = newFunc("maxU", 8, 8, most[uint64])
	// Extend keeps the bits of a that are in b, a run of low bits, and copies the
	// highest of them upwards: it wraps a to a narrower signed type.
	Extend = newFunc("extend", 8, 8, extend)
)

// Floats has the operations on one float type.
type Floats struct {
	Add, Sub, Mul, Div, Min, Max, Sqrt *Func
	Less, LessEqual, Equal             *Func
}

// The operations on each float type.
var (
	F32 = floats[float32]()
	F64 = floats[float64]()
)

func floats[T float]() Floats {
	n := size[T]()
	return Floats{
		newFunc("fadd", n, n, add[T]), newFunc("fsub", n, n, sub[T]), newFunc("fmul", n, n, mul[T]), newFunc("fdiv", n, n, divide[T]),
		newFunc("fmin", n, n, least[T]), newFunc("fmax", n, n, most[T]), newFunc("sqrt", n, n, sqrt[T]),
		newFunc("fless", n, 0, less[T]), newFunc("flessEqual", n, 0, lessEqual[T]), newFunc("fequal", n, 0, equal[T]),
	}
}

func add[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = *At[T](a, i&ma) + *At[T](b, i&mb)
	}
}

func sub[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = *At[T](a, i&ma) - *At[T](b, i&mb)
	}
}

func mul[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = *At[T](a, i&ma) * *At[T](b, i&mb)
	}
}

func divide[T float](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = *At[T](a, i&ma) / *At[T](b, i&mb)
	}
}

func least[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = min(*At[T](a, i&ma), *At[T](b, i&mb))
	}
}

func most[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = max(*At[T](a, i&ma), *At[T](b, i&mb))
	}
}

func and(dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[int64](dst, i) = *At[int64](a, i&ma) & *At[int64](b, i&mb)
	}
}

func or(dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[int64](dst, i) = *At[int64](a, i&ma) | *At[int64](b, i&mb)
	}
}

func xor(dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[int64](dst, i) = *At[int64](a, i&ma) ^ *At[int64](b, i&mb)
	}
}

func shl(dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[uint64](dst, i) = *At[uint64](a, i&ma) << *At[uint64](b, i&mb)
	}
}

func shr[T integer](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		*At[T](dst, i) = *At[T](a, i&ma) >> *At[uint64](b, i&mb)
	}
}

func sqrt[T float](dst, a, _ unsafe.Pointer, ma, _, n int) {
	for i := range n {
		*At[T](dst, i) = T(math.Sqrt(float64(*At[T](a, i&ma))))
	}
}

func extend(dst, a, b unsafe.Pointer, ma, mb, n int) {
	for i := range n {
		kept := *At[int64](b, i&mb)
		sign := kept ^ kept>>1
		*At[int64](dst, i) = (*At[int64](a, i&ma)&kept ^ sign) - sign
	}
}
