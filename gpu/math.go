package gpu

import (
	"math"
	"unsafe"

	"warpbook/gpu/internal/gofront/devicelib"
	"warpbook/gpu/internal/ir/libm"
)

// Number is any integer or float type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// Float is any float type.
type Float interface{ ~float32 | ~float64 }

// Sqrt returns the square root of x. Like the other math functions here it works in
// x's own type, in a kernel or on the host; package math works in float64 only,
// which is slow on most cards.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Rsqrt returns 1/√x, which a card finds faster than it divides. Its last bits may differ
// between simulator and card.
func Rsqrt[T Float](x T) T { return T(libm.Rsqrt(float64(x))) }

// Exp returns e to the power x. Its last bits may differ between simulator and card.
func Exp[T Float](x T) T { return T(libm.Exp(float64(x))) }

// Log returns the natural logarithm of x. Its last bits may differ between simulator and card.
func Log[T Float](x T) T { return T(libm.Log(float64(x))) }

// Pow returns x to the power y. Its last bits may differ between simulator and card.
func Pow[T Float](x, y T) T { return T(libm.Pow(float64(x), float64(y))) }

// Sin returns the sine of x radians. Its last bits may differ between simulator and card.
func Sin[T Float](x T) T { return T(libm.Sin(float64(x))) }

// Cos returns the cosine of x radians. Its last bits may differ between simulator and card.
func Cos[T Float](x T) T { return T(libm.Cos(float64(x))) }

// Tanh returns the hyperbolic tangent of x. Its last bits may differ between simulator and card.
func Tanh[T Float](x T) T { return T(libm.Tanh(float64(x))) }

// Floor returns the greatest whole number that is not above x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Ceil returns the least whole number that is not below x.
func Ceil[T Float](x T) T { return T(math.Ceil(float64(x))) }

// FMA returns x*y + z, rounded once. Without Config.FastMath it is the only way to
// get a fused multiply-add.
func FMA[T Float](x, y, z T) T {
	if unsafe.Sizeof(x) == 4 {
		return T(libm.FMA32(float32(x), float32(y), float32(z)))
	}
	return T(math.FMA(float64(x), float64(y), float64(z)))
}

// Abs returns the absolute value of any number. The lowest value of a signed integer
// type has none, and is returned as it is.
func Abs[T Number](x T) T {
	if x <= 0 {
		return 0 - x // not -x, which would turn +0 into -0
	}
	return x
}

// Random returns number n of the random sequence that seed picks, from 0 up to but not
// including 1. It keeps no state, so give each thread and each draw its own n:
// gpu.Random(42, t.Global().X). The host, the simulator and a card get the same number.
func Random(seed, n int) float32 { return devicelib.Random(seed, n) }

// RandomBits is like [Random], for 128 random bits. The generator is Philox4x32-10, as
// in cuRAND, with seed as its key and n as its counter.
func RandomBits(seed, n int) [4]uint32 { return devicelib.RandomBits(seed, n) }
