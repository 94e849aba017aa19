// Package libm computes the IR's math functions on the host, within the error bounds that
// CUDA documents. Package math misses those for many float64 arguments: it overflows early,
// mistakes subnormals, and loses digits in Pow, Gamma and near the zeros of Sin. Functions
// that it gets right are not here.
//
// The method is the textbook's: reduce the argument, and sum a Taylor series whose first
// terms are carried in double-double arithmetic.
package libm

import "math"

// pair is the double-double hi + lo (Dekker, 1971). Products are converted, so that no
// compiler fuses them.
type pair struct{ hi, lo float64 }

var (
	one  = pair{1, 0}
	pi   = pair{math.Pi, 1.2246467991473532e-16}
	ln2  = pair{math.Ln2, 2.3190468138462996e-17}
	ln10 = pair{math.Ln10, -2.1707562233822494e-16}
)

func of(x float64) pair { return pair{x, 0} }

// sum is Knuth's two-sum.
func sum(a, b float64) pair {
	s := a + b
	part := s - a
	return pair{s, a - (s - part) + (b - part)}
}

// normalized takes a lo that is no larger than hi.
func normalized(hi, lo float64) pair {
	s := hi + lo
	return pair{s, lo - (s - hi)}
}

func product(a, b float64) pair {
	p := float64(a * b)
	return pair{p, math.FMA(a, b, -p)}
}

func (a pair) add(b pair) pair {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+(a.lo+b.lo))
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

func (a pair) sub(b pair) pair { return a.add(b.neg()) }

func (a pair) mul(b pair) pair {
	p := product(a.hi, b.hi)
	return normalized(p.hi, p.lo+(a.hi*b.lo+a.lo*b.hi))
}

func (a pair) div(b pair) pair {
	q := a.hi / b.hi
	return normalized(q, (math.FMA(-q, b.hi, a.hi)+a.lo-q*b.lo)/b.hi)
}

func (a pair) sqrt() pair {
	root := math.Sqrt(a.hi)
	if root == 0 {
		return pair{}
	}
	return normalized(root, (math.FMA(-root, root, a.hi)+a.lo)/(2*root))
}

// times multiplies by a power of two.
func (a pair) times(power float64) pair { return pair{a.hi * power, a.lo * power} }

// polynomial is Horner's rule, with the constant term first.
func polynomial(x float64, coefficients ...float64) (y float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		y = y*x + coefficients[i]
	}
	return y
}

// ordinary reports whether x is finite and not zero.
func ordinary(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }
