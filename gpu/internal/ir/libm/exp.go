package libm

import "math"

// exponential returns e^x as (1 + m)·2^k.
func exponential(x pair) (m pair, k int) {
	n := math.RoundToEven(x.hi * math.Log2E)
	r := x.sub(ln2.mul(of(n)))
	tail := r.hi * polynomial(r.hi, 1./6, 1./24, 1./120, 1./720, 1./5040, 1./40320, 1./362880, 1./3628800, 1./39916800,
		1./479001600, 1./6227020800, 1./87178291200, 1./1307674368000)
	return r.add(r.mul(r).mul(normalized(0.5, tail))), int(n)
}

// beyond is an exponent of e that overflows, and whose negation underflows to zero.
const beyond = 800

// expTimes returns e^(x·factor).
func expTimes(x float64, factor pair) float64 {
	if rough := x * factor.hi; !(math.Abs(rough) < beyond) || rough == 0 {
		return math.Exp(rough)
	}
	return exp(factor.mul(of(x)))
}

func exp(x pair) float64 {
	m, k := exponential(x)
	return math.Ldexp(one.add(m).hi, k)
}

// Exp returns e^x.
func Exp(x float64) float64 { return expTimes(x, one) }

// Exp2 returns 2^x.
func Exp2(x float64) float64 { return expTimes(x, ln2) }

// Exp10 returns 10^x.
func Exp10(x float64) float64 { return expTimes(x, ln10) }

// expm1 takes an x of at most 700 either way.
func expm1(x float64) pair {
	m, k := exponential(of(x))
	if k == 0 {
		return m
	}
	return one.add(m).times(math.Ldexp(1, k)).sub(one)
}

// Expm1 returns e^x - 1.
func Expm1(x float64) float64 {
	switch {
	case x == 0:
		return x
	case math.Abs(x) < 700:
		return expm1(x).hi
	}
	return Exp(x) - 1
}

// hyperbolic returns (e^x + sign·e^-x)/2 for an x that is not negative.
func hyperbolic(x, sign float64) float64 {
	switch {
	case !(x < beyond):
		return math.Exp(x)
	case x > 40:
		return exp(of(x).sub(ln2))
	}
	m := expm1(x)
	return m.sub(m.div(one.add(m)).times(sign)).add(of(1+sign)).hi / 2
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 { return math.Copysign(hyperbolic(math.Abs(x), -1), x) }

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 { return hyperbolic(math.Abs(x), 1) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	if x == 0 || !(math.Abs(x) < 20) {
		return math.Tanh(x)
	}
	m := expm1(2 * x)
	return m.div(m.add(of(2))).hi
}

var third, fifth = one.div(of(3)), one.div(of(5))

// log takes a positive, finite x. With x = m·2^k it sums 2·atanh((m-1)/(m+1)).
func log(x pair) pair {
	m, k := math.Frexp(x.hi)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	s := of(m - 1).div(sum(m, 1))
	z := s.mul(s)
	tail := z.hi * polynomial(z.hi, 1./7, 1./9, 1./11, 1./13, 1./15, 1./17, 1./19, 1./21, 1./23, 1./25, 1./27)
	series := s.add(s.mul(z).mul(third.add(z.mul(fifth.add(of(tail))))))
	return series.times(2).add(ln2.mul(of(float64(k)))).add(of(x.lo / x.hi))
}

func logIn(base pair, x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log(x)
	}
	return log(of(x)).div(base).hi
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return logIn(one, x) }

// Log2 returns the binary logarithm of x.
func Log2(x float64) float64 { return logIn(ln2, x) }

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 { return logIn(ln10, x) }

// Pow returns x^y, with C's special cases.
func Pow(x, y float64) float64 {
	whole := y == math.Trunc(y)
	switch {
	case y == 2:
		return x * x
	case !ordinary(x) || !ordinary(y) || x < 0 && !whole:
		return math.Pow(x, y)
	case x < 0 && math.Trunc(y/2) != y/2:
		return -expTimes(y, log(of(-x)))
	}
	return expTimes(y, log(of(math.Abs(x))))
}

// Rsqrt returns 1/√x.
func Rsqrt(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return 1 / math.Sqrt(x)
	}
	_, k := math.Frexp(x)
	return math.Ldexp(one.div(of(math.Ldexp(x, -k/2*2)).sqrt()).hi, -k/2)
}

// Hypot returns √(x² + y²).
func Hypot(x, y float64) float64 {
	if !ordinary(x) || !ordinary(y) {
		return math.Hypot(x, y)
	}
	_, k := math.Frexp(max(math.Abs(x), math.Abs(y)))
	x, y = math.Ldexp(x, -k), math.Ldexp(y, -k)
	return math.Ldexp(product(x, x).add(product(y, y)).sqrt().hi, k)
}
