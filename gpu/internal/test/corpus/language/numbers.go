package language

import (
	"math"
	"math/bits"

	"warpbook/gpu"
)

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func arithmetic[T integer](a, b T) int {
	sum := int(a+b) ^ int(a-b)*3 ^ int(a*b)*5 ^ int(-a)*7 ^ int(^a)*11 ^ int(+a&b|a&^b^b)*13
	if b != 0 {
		sum += int(a/b)*17 + int(a%b)*19
	}
	if a < b {
		sum++
	}
	return sum + int(min(a, b, 100))*23 + int(max(a, b))*29 + int(gpu.Abs(a))
}

// Widths wraps at every integer size.
func Widths(x, y int, r []int) {
	r[0], r[1] = arithmetic(int8(x), int8(y)), arithmetic(uint8(x), uint8(y))
	r[2], r[3] = arithmetic(int16(x), int16(y)), arithmetic(uint16(x), uint16(y))
	r[4], r[5] = arithmetic(int32(x), int32(y)), arithmetic(uint32(x), uint32(y))
	r[6], r[7] = arithmetic(int64(x), int64(y)), arithmetic(uintptr(x), uintptr(y))
}

// Shifts has counts of any type, also past the width.
func Shifts(x, y int, r []int) {
	r[0], r[1] = x<<uint8(y), x>>uint64(y)
	r[2], r[3] = int(int8(x)>>(y&15)), int(uint8(x)<<(int16(y)&15))
	r[4], r[5] = int(int32(x)<<(y&63)), int(uint32(x)>>(y&63))
	var narrow uint8 = 1 << (y & 15)
	r[6], r[7] = int(narrow), 1<<(y&127)>>3
}

// Compound uses every assignment operator.
func Compound(x, y int, r []int) {
	a := int32(x)
	a += int32(y)
	a *= 31
	a -= 5
	a ^= 0x55
	a |= 2
	a &^= 8
	a <<= uint8(y) % 5
	a >>= 1
	a /= 3
	r[0] = int(a)
	a %= 7
	a &= 0xff
	a++
	r[1] = int(a)
	r[y&1+2]--
	f := float32(x % 100)
	f++
	f /= 4
	r[4] = int(f)
}

func floatBits(f float64) int {
	if math.IsNaN(f) {
		return 1
	}
	return int(math.Float64bits(f))
}

// special turns small numbers into the floats that are hardest to get right.
func special(n int) float64 {
	hard := [...]float64{
		0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 0.5, -1.5, 2.5, 5e-324, -3e-310,
		math.MaxFloat64, math.MaxFloat32, 1e-42, 1<<52 + 1, 0.49999999999999994,
	}
	if n >= 0 && n < len(hard) {
		return hard[n]
	}
	return float64(n%100000) / 37
}

func floatArithmetic[T gpu.Float](a, b T, r []int) {
	r[0], r[1], r[2], r[3] = floatBits(float64(a+b)), floatBits(float64(a*b)), floatBits(float64(a/b)), floatBits(float64(gpu.Sqrt(a)))
	r[4], r[5] = floatBits(float64(min(a, b)))*3+floatBits(float64(max(a, b))), floatBits(float64(gpu.FMA(a, b, -a)))
	r[6] = floatBits(float64(gpu.Floor(a)))*3 + floatBits(float64(gpu.Ceil(b)))*5 + floatBits(float64(gpu.Abs(-a)))
	for i, holds := range [...]bool{a == b, a != b, a < b, a <= b, a > b, a >= b} {
		if holds {
			r[7] |= 1 << i
		}
	}
}

// Float32 is exact.
func Float32(x, y int, r []int) { floatArithmetic(float32(special(x)), float32(special(y)), r) }

type metres float64

// Float64 is exact, in a named type too.
func Float64(x, y int, r []int) { floatArithmetic(metres(special(x)), metres(special(y)), r) }

// Conversions go between all the kinds of number.
func Conversions(x, y int, r []int) {
	r[0], r[1] = floatBits(float64(float32(x))), floatBits(float64(float32(uint64(x))))
	r[2], r[3] = floatBits(float64(uint64(y))), floatBits(float64(int8(x))+float64(uint32(y)))
	small := float32(x%1000) / 8
	r[4], r[5], r[6] = int(small), int(int8(small)), int(uint16(small+200))
	r[7] = int(uint64(int8(x)) ^ uint64(uint16(int32(y))))
}

const (
	first = iota * 10
	second
	huge   = 1 << 100
	letter = 'a'
)

// Constants are exact until they are used.
func Constants(x, _ int, r []int) {
	const third = 1.0 / 3
	r[0], r[1], r[2] = first+second+x, huge>>98, int(letter+int32(x))
	r[3], r[4] = floatBits(float64(float32(third))), floatBits(math.Pi*float64(x%9))
	r[5], r[6], r[7] = int(uint64(x)&math.MaxUint64), x+math.MinInt64, len("four")*gpu.WarpSize
}

// Rounding covers the exact functions of package math.
func Rounding(x, y int, r []int) {
	a, b := special(x), special(y)
	r[0], r[1], r[2] = floatBits(math.Round(a)), floatBits(math.RoundToEven(a)), floatBits(math.Trunc(a))
	r[3], r[4], r[5] = floatBits(math.Mod(a, b)), floatBits(math.Remainder(a, b)), floatBits(math.Dim(a, b))
	r[6], r[7] = floatBits(math.Max(a, b)), floatBits(math.Min(a, b))
}

// FloatParts takes floats apart.
func FloatParts(x, y int, r []int) {
	a, b := special(x), special(y)
	fraction, exp := math.Frexp(a)
	whole, rest := math.Modf(a)
	r[0], r[1], r[2] = floatBits(fraction)+exp, floatBits(whole)*3+floatBits(rest), floatBits(math.Ldexp(a, y%1200))
	r[3], r[4] = floatBits(math.Logb(a))+math.Ilogb(a), floatBits(math.Nextafter(a, b))
	r[5] = floatBits(float64(math.Nextafter32(float32(a), float32(b))))
	if math.IsInf(a, y%2) || !math.IsNaN(b) && math.Signbit(b) {
		r[6] = 1
	}
	r[7] = int(math.Float32bits(math.Float32frombits(uint32(x)&^(1<<30)))) + floatBits(math.Float64frombits(uint64(y)))
}

// BitCounts covers math/bits at each size.
func BitCounts(x, y int, r []int) {
	r[0] = bits.OnesCount(uint(x)) + bits.OnesCount8(uint8(x))<<8 + bits.OnesCount32(uint32(y))<<16
	r[1] = bits.LeadingZeros16(uint16(x)) + bits.LeadingZeros8(uint8(x))<<8 + bits.LeadingZeros64(uint64(x))<<16
	r[2] = bits.TrailingZeros8(uint8(x)) + bits.TrailingZeros32(uint32(x))<<8 + bits.TrailingZeros(uint(x))<<16
	r[3] = bits.Len16(uint16(x)) + bits.Len(uint(y))<<8
	r[4] = int(bits.Reverse8(uint8(x))) + int(bits.Reverse16(uint16(x))) + int(bits.Reverse32(uint32(x))) + int(bits.Reverse64(uint64(y)))
	r[5] = int(bits.RotateLeft8(uint8(x), y)) + int(bits.RotateLeft32(uint32(x), -y)) + int(bits.RotateLeft(uint(x), y))
	r[6] = int(bits.ReverseBytes16(uint16(x))) + int(bits.ReverseBytes(uint(y)))
}

// WideArithmetic carries between words.
func WideArithmetic(x, y int, r []int) {
	a, b := uint64(x), uint64(y)
	high, low := bits.Mul64(a, b)
	sum, carry := bits.Add64(a, b, a&1)
	difference, borrow := bits.Sub32(uint32(a), uint32(b), 1)
	r[0], r[1], r[2], r[3] = int(high), int(low), int(sum*2+carry), int(difference)*2+int(borrow)
	if b != 0 {
		quotient, rem := bits.Div64(a%b, low, b)
		r[4], r[5] = int(quotient), int(rem)
	}
	r[6] = gpu.Blocks(x, y&63+1)
}
