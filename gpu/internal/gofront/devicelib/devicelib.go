package devicelib

import (
	"math"
	"math/bits"
)

const (
	infinity = 0x7ff << 52
	signBit  = 1 << 63
)

// Blocks is gpu.Blocks.
func Blocks(n, perBlock int) int { return n/perBlock + min(max(n%perBlock, 0), 1) }

// RandomBits is gpu.RandomBits: Philox4x32-10 (Salmon et al., "Parallel random numbers: as
// easy as 1, 2, 3", 2011).
func RandomBits(seed, n int) [4]uint32 {
	a, b, c, d := philox(seed, n)
	return [4]uint32{a, b, c, d}
}

func philox(seed, n int) (a, b, c, d uint32) {
	a, b = uint32(n), uint32(n>>32)
	low, high := uint32(seed), uint32(seed>>32)
	for range 10 {
		x, y := uint64(a)*0xd2511f53, uint64(c)*0xcd9e8d57
		a, b, c, d = uint32(y>>32)^b^low, uint32(y), uint32(x>>32)^d^high, uint32(x)
		low, high = low+0x9e3779b9, high+0xbb67ae85
	}
	return a, b, c, d
}

// Random is gpu.Random.
func Random(seed, n int) float32 {
	a, _, _, _ := philox(seed, n)
	return float32(int32(a>>8)) * (1.0 / (1 << 24))
}

// Inf is math.Inf.
func Inf(sign int) float64 { return math.Copysign(math.Float64frombits(infinity), float64(sign)) }

// NaN is math.NaN.
func NaN() float64 { return math.Float64frombits(infinity | 1<<51 | 1) }

// IsNaN is math.IsNaN.
func IsNaN(x float64) bool { return x != x }

// IsInf is math.IsInf.
func IsInf(x float64, sign int) bool { return x == Inf(1) && sign >= 0 || x == Inf(-1) && sign <= 0 }

// Signbit is math.Signbit.
func Signbit(x float64) bool { return math.Float64bits(x) >= signBit }

// Max is math.Max, in which +Inf beats NaN.
func Max(x, y float64) float64 {
	if x == Inf(1) || y == Inf(1) {
		return Inf(1)
	}
	return max(x, y)
}

// Min is math.Min, in which -Inf beats NaN.
func Min(x, y float64) float64 {
	if x == Inf(-1) || y == Inf(-1) {
		return Inf(-1)
	}
	return min(x, y)
}

// Dim is math.Dim.
func Dim(x, y float64) float64 { return max(x-y, 0) }

// Modf is math.Modf.
func Modf(x float64) (whole, fraction float64) {
	return math.Trunc(x), math.Copysign(x-math.Trunc(x), x)
}

// Sincos is math.Sincos.
func Sincos(x float64) (sin, cos float64) { return math.Sin(x), math.Cos(x) }

func isOrdinary(x float64) bool { return x != 0 && math.Abs(x) < Inf(1) }

// exponent returns the whole part of the binary logarithm of an ordinary number.
func exponent(x float64) int {
	magnitude := math.Float64bits(x) &^ signBit
	if magnitude < 1<<52 {
		return Len64(magnitude) - 1075
	}
	return int(magnitude>>52) - 1023
}

// twoTo takes the exponent of a normal number.
func twoTo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// Frexp is math.Frexp.
func Frexp(x float64) (fraction float64, exp int) {
	if !isOrdinary(x) {
		return x, 0
	}
	n := exponent(x) + 1
	return x * twoTo(-n/2) * twoTo(n/2-n), n
}

// Ldexp is math.Ldexp.
func Ldexp(x float64, exp int) float64 {
	fraction, n := Frexp(x)
	n = min(max(n+min(max(exp, -4000), 4000), -1100), 1100)
	return fraction * twoTo(n/2) * twoTo(n-n/2) // only the second product rounds
}

// Logb is math.Logb.
func Logb(x float64) float64 {
	switch {
	case isOrdinary(x):
		return float64(exponent(x))
	case x == 0:
		return Inf(-1)
	}
	return math.Abs(x)
}

// Ilogb is math.Ilogb.
func Ilogb(x float64) int {
	switch {
	case isOrdinary(x):
		return exponent(x)
	case x == 0:
		return math.MinInt32
	}
	return math.MaxInt32
}

// Nextafter is math.Nextafter.
func Nextafter(x, y float64) float64 {
	if IsNaN(x) || IsNaN(y) {
		return NaN()
	}
	return math.Float64frombits(stepToward(math.Float64bits(x), signBit, x, y))
}

// Nextafter32 is math.Nextafter32.
func Nextafter32(x, y float32) float32 {
	if IsNaN(float64(x)) || IsNaN(float64(y)) {
		return float32(NaN())
	}
	return math.Float32frombits(uint32(stepToward(uint64(math.Float32bits(x)), 1<<31, float64(x), float64(y))))
}

// stepToward moves the bits of x, whose sign is the given bit, one step toward y.
func stepToward(pattern, sign uint64, x, y float64) uint64 {
	switch {
	case x == y:
		return pattern
	case x == 0 && y < 0:
		return sign + 1
	case x == 0:
		return 1
	case (x < y) == (x > 0):
		return pattern + 1
	}
	return pattern - 1
}

// Len is bits.Len.
func Len(x uint) int { return 64 - bits.LeadingZeros(x) }

// Len8 is bits.Len8.
func Len8(x uint8) int { return 8 - bits.LeadingZeros8(x) }

// Len16 is bits.Len16.
func Len16(x uint16) int { return 16 - bits.LeadingZeros16(x) }

// Len32 is bits.Len32.
func Len32(x uint32) int { return 32 - bits.LeadingZeros32(x) }

// Len64 is bits.Len64.
func Len64(x uint64) int { return 64 - bits.LeadingZeros64(x) }

// RotateLeft is bits.RotateLeft.
func RotateLeft(x uint, k int) uint { return x<<(k&63) | x>>(-k&63) }

// RotateLeft8 is bits.RotateLeft8.
func RotateLeft8(x uint8, k int) uint8 { return x<<(k&7) | x>>(-k&7) }

// RotateLeft16 is bits.RotateLeft16.
func RotateLeft16(x uint16, k int) uint16 { return x<<(k&15) | x>>(-k&15) }

// RotateLeft32 is bits.RotateLeft32.
func RotateLeft32(x uint32, k int) uint32 { return x<<(k&31) | x>>(-k&31) }

// RotateLeft64 is bits.RotateLeft64.
func RotateLeft64(x uint64, k int) uint64 { return x<<(k&63) | x>>(-k&63) }

// ReverseBytes is bits.ReverseBytes.
func ReverseBytes(x uint) uint { return uint(ReverseBytes64(uint64(x))) }

// ReverseBytes16 is bits.ReverseBytes16.
func ReverseBytes16(x uint16) uint16 { return RotateLeft16(x, 8) }

// ReverseBytes32 is bits.ReverseBytes32.
func ReverseBytes32(x uint32) uint32 {
	return RotateLeft32(x, 8)&0x00ff00ff | RotateLeft32(x, 24)&0xff00ff00
}

// ReverseBytes64 is bits.ReverseBytes64.
func ReverseBytes64(x uint64) uint64 {
	return uint64(ReverseBytes32(uint32(x)))<<32 | uint64(ReverseBytes32(uint32(x>>32)))
}

func halves(x uint64) (high, low uint32) { return uint32(x >> 32), uint32(x) }

// Add32 is bits.Add32.
func Add32(x, y, carry uint32) (sum, carryOut uint32) {
	carryOut, sum = halves(uint64(x) + uint64(y) + uint64(carry))
	return sum, carryOut
}

// Sub32 is bits.Sub32.
func Sub32(x, y, borrow uint32) (difference, borrowOut uint32) {
	borrowOut, difference = halves(uint64(x) - uint64(y) - uint64(borrow))
	return difference, borrowOut & 1
}

// Mul32 is bits.Mul32.
func Mul32(x, y uint32) (high, low uint32) { return halves(uint64(x) * uint64(y)) }

// Add64 is bits.Add64.
func Add64(x, y, carry uint64) (sum, carryOut uint64) {
	if x+y < x || x+y+carry < carry {
		carryOut = 1
	}
	return x + y + carry, carryOut
}

// Sub64 is bits.Sub64.
func Sub64(x, y, borrow uint64) (difference, borrowOut uint64) {
	if x < y || x-y < borrow {
		borrowOut = 1
	}
	return x - y - borrow, borrowOut
}

// Add is bits.Add.
func Add(x, y, carry uint) (sum, carryOut uint) {
	return words(Add64(uint64(x), uint64(y), uint64(carry)))
}

// Sub is bits.Sub.
func Sub(x, y, borrow uint) (difference, borrowOut uint) {
	return words(Sub64(uint64(x), uint64(y), uint64(borrow)))
}

// Mul is bits.Mul.
func Mul(x, y uint) (high, low uint) { return words(bits.Mul64(uint64(x), uint64(y))) }

func words(x, y uint64) (uint, uint) { return uint(x), uint(y) }

// Rem64 is bits.Rem64.
func Rem64(high, low, y uint64) uint64 {
	_, rem := Div64(high%y, low, y)
	return rem
}

// Div64 is bits.Div64, by long division.
func Div64(high, low, y uint64) (quotient, rem uint64) {
	if high >= y {
		panic("bits.Div: the divisor is zero, or the quotient overflows")
	}
	for range 64 {
		overflow := high >= signBit
		high, low = high<<1|low>>63, low<<1
		if overflow || high >= y {
			high, low = high-y, low|1
		}
	}
	return low, high
}

// Rem32 is bits.Rem32.
func Rem32(high, low, y uint32) uint32 { return uint32((uint64(high)<<32 + uint64(low)) % uint64(y)) }

// Div32 is bits.Div32.
func Div32(high, low, y uint32) (quotient, rem uint32) {
	if high >= y {
		panic("bits.Div32: the divisor is zero, or the quotient overflows")
	}
	return uint32((uint64(high)<<32 + uint64(low)) / uint64(y)), Rem32(high, low, y)
}

// Rem is bits.Rem.
func Rem(high, low, y uint) uint { return uint(Rem64(uint64(high), uint64(low), uint64(y))) }

// Div is bits.Div.
func Div(high, low, y uint) (quotient, rem uint) {
	return words(Div64(uint64(high), uint64(low), uint64(y)))
}
