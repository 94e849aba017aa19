package libm

import "math"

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
