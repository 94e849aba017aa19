package vec

import (
	"math"
	"unsafe"
)

// FMA has the loops that compute x·y + z with one rounding, for floats of 4 and of 8 bytes.
var FMA = [9]func(dst, x, y, z unsafe.Pointer, n int){4: fused(FMA32), 8: fused(math.FMA)}

func fused[T float](f func(x, y, z T) T) func(dst, x, y, z unsafe.Pointer, n int) {
	return func(dst, x, y, z unsafe.Pointer, n int) {
		for i := range n {
			*At[T](dst, i) = f(*At[T](x, i), *At[T](y, i), *At[T](z, i))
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
