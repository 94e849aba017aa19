package ranges

import (
	"math"
	"math/bits"

	"warpbook/gpu/internal/ir"
)

// span is the integers from lo to hi. A uint64 that may be 2^63 or more is anything.
type span struct{ lo, hi int64 }

var (
	anything = span{math.MinInt64, math.MaxInt64}
	int32s   = span{math.MinInt32, math.MaxInt32}
)

func exactly(n int64) span { return span{n, n} }

// below is the integers from 0 up to n.
func below(n int) span { return span{0, int64(n) - 1} }

// limits is all the values of a kind.
func limits(k ir.Kind) span {
	if !k.Integer() || k.Type().Size == 8 {
		return anything
	}
	count := int64(1) << width(k)
	if k.Signed() {
		return span{-count / 2, count/2 - 1}
	}
	return span{0, count - 1}
}

func width(k ir.Kind) int { return 8 * k.Type().Size }

func (s span) empty() bool        { return s.lo > s.hi }
func (s span) single() bool       { return s.lo == s.hi }
func (s span) within(t span) bool { return s.lo >= t.lo && s.hi <= t.hi }
func (s span) join(t span) span   { return span{min(s.lo, t.lo), max(s.hi, t.hi)} }
func (s span) meet(t span) span   { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

// fits reports whether a kind holds all of s without wrapping.
func (s span) fits(k ir.Kind) bool { return s.within(limits(k)) && (k != ir.U64 || s.lo >= 0) }

// refine is meet for two spans that both hold one value. They can be disjoint only
// where nothing runs, and then either will do.
func (s span) refine(t span) span {
	if both := s.meet(t); !both.empty() {
		return both
	}
	return s
}

// An operation reports false if its result does not fit an int64.
type operation func(x, y int64) (int64, bool)

func add(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) }
func sub(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }
func quo(x, y int64) (int64, bool) { return x / y, x != math.MinInt64 || y != -1 }
func shr(x, y int64) (int64, bool) { return x >> y, true }
func shl(x, y int64) (int64, bool) { return x << y, x<<y>>y == x }

func mul(x, y int64) (int64, bool) {
	return x * y, x == 0 || x*y/x == y && (x != -1 || y != math.MinInt64)
}

// apply is the range of an operation that has its extremes at the corners.
func apply(op operation, s, t span) (span, bool) {
	result := span{math.MaxInt64, math.MinInt64}
	for _, x := range [...]int64{s.lo, s.hi} {
		for _, y := range [...]int64{t.lo, t.hi} {
			n, ok := op(x, y)
			if !ok {
				return anything, false
			}
			result = result.join(exactly(n))
		}
	}
	return result, true
}

// quotient and remainder leave out the divisor 0, which stops the thread.
func quotient(x, y span) (span, bool) {
	switch {
	case y.lo >= 0 && y.hi > 0:
		return apply(quo, x, y.meet(span{1, math.MaxInt64}))
	case y.hi < 0:
		return apply(quo, x, y)
	}
	negated, ok := apply(sub, exactly(0), x)
	return x.join(negated), ok
}

func remainder(x, y span) span {
	if x.single() && y.single() && y.lo != 0 {
		return exactly(x.lo % y.lo)
	}
	most := max(0, y.hi-1, ^y.lo)
	if y.hi == math.MinInt64 {
		most = math.MaxInt64
	}
	return x.join(exactly(0)).meet(span{-most, most})
}

// bitwise is the range of And, AndNot, Or or Xor, and anything if it is not known.
func bitwise(op ir.Op, x, y span) span {
	switch {
	case op == ir.And && x.lo >= 0 && y.lo >= 0:
		return span{0, min(x.hi, y.hi)}
	case op == ir.And && y.lo >= 0:
		return span{0, y.hi}
	case (op == ir.And || op == ir.AndNot) && x.lo >= 0:
		return span{0, x.hi}
	case x.lo >= 0 && y.lo >= 0:
		return span{0, int64(uint64(1)<<bits.Len64(uint64(x.hi|y.hi)) - 1)}
	}
	return anything
}
