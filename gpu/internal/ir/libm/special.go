package libm

import (
	"math"
	"unsafe"
)

var halfLog2Pi = log(pi.times(2)).times(0.5)

// logGamma returns log |Γ(x)| and the sign of Γ(x), by Stirling's series and Euler's
// reflection, for an x that is no pole and below 1e15 either way.
func logGamma(x float64) (y pair, sign float64) {
	if x < -tiny {
		s := sinpi(x, 0)
		sign = math.Copysign(1, s.hi)
		mirrored, _ := logGamma(-x)
		return log(pi.div(s.mul(of(-x * sign)))).sub(mirrored), sign
	}
	if x < tiny {
		return log(of(math.Abs(x))).neg(), math.Copysign(1, x)
	}
	z, skipped := of(x), one
	for ; z.hi < 15; z = z.add(one) {
		skipped = skipped.mul(z)
	}
	tail := polynomial(1/(z.hi*z.hi), 1./12, -1./360, 1./1260, -1./1680, 1./1188, -691./360360, 1./156, -3617./122400) / z.hi
	return z.sub(of(0.5)).mul(log(z)).sub(z).add(halfLog2Pi).add(of(tail)).sub(log(skipped)), 1
}

// tiny is where Γ(x) is 1/x to the last bit.
const tiny = 0x1p-70

func pole(x float64) bool { return x <= 0 && x == math.Trunc(x) }

// Gamma returns Γ(x).
func Gamma(x float64) float64 {
	if pole(x) || !(math.Abs(x) < 200) {
		return math.Gamma(x)
	}
	y, sign := logGamma(x)
	return sign * exp(y)
}

// Lgamma returns log |Γ(x)|.
func Lgamma(x float64) float64 {
	// Package math is good near the zeros at 1 and 2, and from there on.
	if x < 1.8 && math.Abs(x-1) > 0.1 && x > -1e15 && !pole(x) {
		y, _ := logGamma(x)
		return y.hi
	}
	if math.IsInf(x, 0) {
		return math.Inf(1)
	}
	y, _ := math.Lgamma(x)
	return y
}

// Erfinv returns the inverse of erf at x.
func Erfinv(x float64) float64 {
	if math.Abs(x) > 0.5 && math.Abs(x) < 1 {
		return math.Copysign(Erfcinv(1-math.Abs(x)), x)
	}
	y := math.Erfinv(x)
	if !ordinary(y) {
		return y
	}
	return y - (math.Erf(y)-x)*(math.SqrtPi/2)*math.Exp(y*y)
}

// Erfcinv returns the inverse of erfc at x, by Newton's method on the logarithm.
func Erfcinv(x float64) float64 {
	switch {
	case x < 0:
		return math.NaN()
	case !(x > 0 && x < 2):
		return math.Erfcinv(x)
	case x >= 1.5:
		return -tail(2 - x)
	case x > 0.5:
		return Erfinv(1 - x)
	}
	return tail(x)
}

func tail(x float64) float64 {
	want := log(of(x))
	y := math.Sqrt(-want.hi)
	for range 8 {
		var got pair
		if y < 25 {
			got = log(of(math.Erfc(y)))
		} else { // erfc is about to underflow
			series := polynomial(1/(2*y*y), 1, -1, 3, -15, 105, -945)
			got = log(of(series / (y * math.SqrtPi))).sub(product(y, y))
		}
		y += got.sub(want).hi * (math.SqrtPi / 2) * math.Exp(got.hi+y*y)
	}
	return y
}

// FMin is C's fmin: a NaN is ignored.
func FMin[T float32 | float64](x, y T) T {
	switch {
	case x != x:
		return y
	case y != y:
		return x
	}
	return min(x, y)
}

// FMax is C's fmax: a NaN is ignored.
func FMax[T float32 | float64](x, y T) T { return -FMin(-x, -y) }

// Nextafter returns the float after x on the way to y. Unlike package math's, it is y if the two are equal.
func Nextafter[T float32 | float64](x, y T) T {
	switch {
	case x == y:
		return y
	case unsafe.Sizeof(x) == 4:
		return T(math.Nextafter32(float32(x), float32(y)))
	}
	return T(math.Nextafter(float64(x), float64(y)))
}
