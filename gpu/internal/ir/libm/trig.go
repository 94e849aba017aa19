package libm

import (
	"math"
	"math/big"
	"sync"
)

// reductionBits is enough to find the remainder of the largest float64 to two words.
const reductionBits = 1400

// halfPi is π/2, by the iteration of Gauss and Legendre.
var halfPi = sync.OnceValue(func() *big.Float {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(reductionBits) }
	a, b, t := number(1), number(0).Sqrt(number(0.5)), number(0.25)
	for round := range 11 {
		mean := number(0).Add(a, b)
		mean.SetMantExp(mean, -1)
		b.Sqrt(number(0).Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), round))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t.Add(t, t))
})

// reduce returns x as r + quadrant·π/2, give or take whole turns. A moderate x goes by Cody and Waite's method.
func reduce(x float64) (r pair, quadrant int) {
	if math.Abs(x) < 1<<40 {
		const rest = -2.9947698097183397e-33 // of π, after its first two words
		n := math.RoundToEven(x * (2 / math.Pi))
		return of(math.FMA(-n, pi.hi/2, x)).sub(product(n, pi.lo/2)).sub(of(n * (rest / 2))), int(int64(n) & 3)
	}
	turns := new(big.Float).Quo(big.NewFloat(x), halfPi())
	n, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	hi, _ := turns.Sub(turns, new(big.Float).SetInt(n)).Float64()
	lo, _ := turns.Sub(turns, big.NewFloat(hi)).Float64()
	return pair{hi, lo}.mul(pi.times(0.5)), int(n.And(n, big.NewInt(3)).Int64())
}

var sixth = one.div(of(6))

// sine returns sin(r + quadrant·π/2), for an r of at most about π/4 either way.
func sine(r pair, quadrant int) (y pair) {
	z := r.mul(r)
	if quadrant&1 == 0 {
		tail := z.hi * polynomial(z.hi, 1./120, -1./5040, 1./362880, -1./39916800, 1./6227020800, -1./1307674368000, 1./355687428096000, -1./121645100408832000)
		y = r.add(r.mul(z).mul(of(tail).sub(sixth)))
	} else {
		tail := z.hi * polynomial(z.hi, 1./24, -1./720, 1./40320, -1./3628800, 1./479001600, -1./87178291200, 1./20922789888000, -1./6402373705728000)
		y = one.add(z.mul(normalized(-0.5, tail)))
	}
	if quadrant&2 != 0 {
		return y.neg()
	}
	return y
}

// Sin returns the sine of x.
func Sin(x float64) float64 {
	if !ordinary(x) {
		return math.Sin(x)
	}
	return sine(reduce(x)).hi
}

// Cos returns the cosine of x.
func Cos(x float64) float64 {
	if !ordinary(x) {
		return math.Cos(x)
	}
	r, quadrant := reduce(x)
	return sine(r, quadrant+1).hi
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	if !ordinary(x) {
		return math.Tan(x)
	}
	r, quadrant := reduce(x)
	return sine(r, quadrant).div(sine(r, quadrant+1)).hi
}

// sinpi returns sin(πx + quadrant·π/2) for a finite x.
func sinpi(x float64, quadrant int) pair {
	x -= 2 * math.Trunc(x/2)
	n := math.RoundToEven(2 * x)
	return sine(pi.mul(of(x-n/2)), int(n)+quadrant)
}

// Sinpi returns sin(πx).
func Sinpi(x float64) float64 {
	switch {
	case !ordinary(x):
		return math.Sin(x)
	case x == math.Trunc(x):
		return math.Copysign(0, x)
	}
	return sinpi(x, 0).hi
}

// Cospi returns cos(πx).
func Cospi(x float64) float64 {
	if !ordinary(x) {
		return math.Cos(x)
	}
	if y := sinpi(x, 1).hi; y != 0 {
		return y
	}
	return 0 // never -0
}

// angle corrects package math's angle of a point on the unit circle by a step of Newton's method.
func angle(y, x pair) float64 {
	rough := math.Atan2(y.hi, x.hi)
	r, quadrant := reduce(rough)
	return rough + y.mul(sine(r, quadrant+1)).sub(x.mul(sine(r, quadrant))).hi
}

// Asin returns the arcsine of x.
func Asin(x float64) float64 {
	if x == 0 || !(math.Abs(x) < 1) {
		return math.Asin(x)
	}
	return angle(of(x), one.sub(product(x, x)).sqrt())
}

// Acos returns the arccosine of x.
func Acos(x float64) float64 {
	if !(math.Abs(x) < 1) {
		return math.Acos(x)
	}
	return angle(one.sub(product(x, x)).sqrt(), of(x))
}

// Atan2 returns the angle of the point (x, y). Package math loses the sign where y/x underflows.
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }
