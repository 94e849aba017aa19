package libm

import "math"

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfNaN      = 0x7fff // the one that a card makes
)

// ToHalf rounds x to IEEE 754 binary16, ties to even.
func ToHalf(x float64) uint16 {
	sign, size := uint16(math.Float64bits(x)>>48)&halfSign, math.Abs(x)
	switch {
	case x != x:
		return halfNaN
	case size >= 65520:
		return sign | halfInfinity
	}
	// A significand that rounds up to 2^11 carries into the exponent, as it should.
	exponent := max(int(math.Float64bits(size)>>52)-1023, -14)
	significand := math.RoundToEven(size * math.Float64frombits(uint64(1023+10-exponent)<<52))
	return sign | (uint16(exponent+14)<<10 + uint16(significand))
}

// FromHalf returns a binary16 number exactly.
func FromHalf(h uint16) float32 {
	sign, size := uint32(h&halfSign)<<16, uint32(h&^halfSign)
	switch {
	case size > halfInfinity:
		return math.Float32frombits(0x7fffffff)
	case size == halfInfinity:
		return math.Float32frombits(sign | 0x7f800000)
	}
	return math.Float32frombits(sign|size<<13) * 0x1p112
}

// HalfFMA returns x·y + z. In a float64 the product is exact, and the sum is either exact
// or far from a tie, so there is in effect one rounding.
func HalfFMA(x, y, z uint16) uint16 {
	return ToHalf(float64(FromHalf(x))*float64(FromHalf(y)) + float64(FromHalf(z)))
}

// HalfAdd returns x + y.
func HalfAdd(x, y uint16) uint16 { return ToHalf(float64(FromHalf(x)) + float64(FromHalf(y))) }

// HalfSub returns x - y.
func HalfSub(x, y uint16) uint16 { return HalfAdd(x, y^halfSign) }

// HalfMul returns x·y.
func HalfMul(x, y uint16) uint16 { return HalfFMA(x, y, halfSign) }
