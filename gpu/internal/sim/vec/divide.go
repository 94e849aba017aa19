package vec

import (
	"math/bits"
	"unsafe"
)

// reciprocal returns m such that x/d is the high half of m·x for every x below 2^32,
// if the divisor is one such d for all lanes. A multiplication is several times faster
// than a division.
func reciprocal(b unsafe.Pointer, mb, n int) (m uint64, ok bool) {
	d := *At[uint64](b, 0)
	if mb != One || n == 1 || d < 2 || d>>32 != 0 {
		return 0, false
	}
	return ^uint64(0)/d + 1, true
}

func quotient[T int64 | uint64](dst, a, b unsafe.Pointer, ma, mb, n int) {
	m, quick := reciprocal(b, mb, n)
	for i := range n {
		*At[T](dst, i) = divideOne(*At[T](a, i&ma), *At[T](b, i&mb), m, quick)
	}
}

func remainder[T int64 | uint64](dst, a, b unsafe.Pointer, ma, mb, n int) {
	m, quick := reciprocal(b, mb, n)
	for i := range n {
		x, d := *At[T](a, i&ma), *At[T](b, i&mb)
		*At[T](dst, i) = x - d*divideOne(x, d, m, quick)
	}
}

func divideOne[T int64 | uint64](x, d T, m uint64, quick bool) T {
	switch {
	case quick && uint64(x)>>32 == 0:
		q, _ := bits.Mul64(m, uint64(x))
		return T(q)
	case d == 0:
		return 0
	}
	return x / d
}
