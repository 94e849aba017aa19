package vec

import (
	"math"
	"unsafe"
)

// Loop3 is a [Loop] of three operands. It takes a positive multiple of 8 lanes.
type Loop3 func(dst, a, b, c unsafe.Pointer, maskA, maskB, maskC, n int)

// FMA has the loops that compute a·b + c with one rounding, for floats of 4 and of 8 bytes.
var FMA = [9]Loop3{4: Map3(FMA32), 8: Map3(math.FMA)}

// Map3 returns the loop that calls f for each lane.
func Map3[T number](f func(a, b, c T) T) Loop3 {
	return func(dst, a, b, c unsafe.Pointer, ma, mb, mc, n int) {
		for i := range n {
			*At[T](dst, i) = f(*At[T](a, i&ma), *At[T](b, i&mb), *At[T](c, i&mc))
		}
	}
}

// FMA32 rounds once. The product is exact as a float64; the sum is rounded to an odd
// last bit where it is inexact, which the rounding to float32 then cannot take for a tie.
func FMA32(x, y, z float32) float32 {
	product, addend := float64(float64(x)*float64(y)), float64(z)
	sum := product + addend
	part := sum - product
	lost := product - (sum - part) + (addend - part)
	if math.Float64bits(sum)&1 == 0 && (lost > 0 || lost < 0) {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}
