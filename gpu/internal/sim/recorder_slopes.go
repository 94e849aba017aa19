package sim

import (
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/vec"
)

// Comparisons are followed only while their numbers are far from overflow. Sums and
// products need no such care: a slope wraps round just as its value does.
const (
	maxSlope  = 1 << 29
	maxStatic = 1 << 60
)

func within(x, limit int64) bool { return x > -limit && x < limit }

// keepSign narrows the tape to the blocks in which x + slope·shift is on the same side of
// -½ as x is.
func (r *recorder) keepSign(x, slope int64) {
	if x < 0 {
		x, slope = ^x, -slope
	}
	if slope < 0 {
		r.reach = min(r.reach, x/-slope)
	}
}

// bounds returns the least and the most that a static integer is in the running lanes, or
// bounds around those, and false if they or its slope are too large to reason about.
func (r *recorder) bounds(reg code.Reg) (lo, hi int64, ok bool) {
	v := &r.g.regs[reg]
	if lo, hi, ok = r.g.span(v); !ok {
		lo, hi = maxStatic, -maxStatic
		for lane := range r.g.mask.All() {
			lo, hi = min(lo, v.in(lane, 8)), max(hi, v.in(lane, 8))
		}
	}
	return lo, hi, within(lo, maxStatic) && within(hi, maxStatic) && within(r.regs[reg].slope, maxSlope)
}

// keepLess narrows the tape to the blocks in which a < b is, in each lane, what it is now.
func (r *recorder) keepLess(a, b code.Reg) bool {
	loA, hiA, okA := r.bounds(a)
	loB, hiB, okB := r.bounds(b)
	slope := r.regs[b].slope - r.regs[a].slope
	switch {
	case !okA || !okB:
		return false
	case hiA < loB:
		r.keepSign(loB-hiA-1, slope)
	case loA >= hiB:
		r.keepSign(hiB-loA-1, slope)
	case slope != 0:
		for lane := range r.g.mask.All() {
			r.keepSign(r.g.regs[b].in(lane, 8)-r.g.regs[a].in(lane, 8)-1, slope)
		}
	}
	return true
}

// keepBetween narrows the tape to the blocks in which a value stays from least to most,
// and reports whether it is now.
func (r *recorder) keepBetween(reg code.Reg, least, most int64) bool {
	lo, hi, ok := r.bounds(reg)
	if !ok || lo < least || hi > most {
		return false
	}
	r.keepSign(lo-least, r.regs[reg].slope)
	r.keepSign(most-hi, -r.regs[reg].slope)
	return true
}

// affine makes an operation on static operands static too, and reports whether it could.
func (r *recorder) affine(in *code.Instr) bool {
	slope, ok := r.slopeOf(in)
	if ok {
		r.putStatic(in, slope)
	}
	return ok
}

func (r *recorder) slopeOf(in *code.Instr) (int64, bool) {
	a, b := &r.g.regs[in.A], &r.g.regs[in.B]
	slopeA, slopeB := r.regs[in.A].slope, r.regs[in.B].slope
	fixedA, fixedB := a.form == uniform && slopeA == 0, b.form == uniform && slopeB == 0
	switch in.Op {
	case code.Move, code.Add:
		return slopeA + slopeB, true
	case code.Sub:
		return slopeA - slopeB, true
	case code.Mul:
		return slopeA*b.scalar + slopeB*a.scalar, fixedA || fixedB
	case code.Shl:
		return slopeA << uint64(b.scalar), fixedB
	case code.Less:
		return 0, r.keepLess(in.A, in.B)
	case code.Equal:
		return 0, r.keepLess(in.A, in.B) && r.keepLess(in.B, in.A)
	case code.Compare:
		return 0, in.Func == vec.LessU && r.keepBetween(in.A, 0, maxStatic) && r.keepBetween(in.B, 0, maxStatic) && r.keepLess(in.A, in.B)
	case code.Extend:
		return slopeA, r.keepBetween(in.A, ^(b.scalar >> 1), b.scalar>>1)
	case code.Min, code.Max:
		return r.slopeOfExtreme(in)
	case code.Div, code.Rem, code.Shr, code.And:
		if d := divisor(in.Op, b.scalar); fixedB && d > 0 {
			return r.slopeOfDivision(in, d)
		}
	default:
	}
	return 0, false
}

func (r *recorder) slopeOfExtreme(in *code.Instr) (int64, bool) {
	loA, hiA, okA := r.bounds(in.A)
	loB, hiB, okB := r.bounds(in.B)
	if !okA || !okB || hiA >= loB && loA < hiB {
		return 0, false
	}
	chosen := in.B
	if hiA < loB == (in.Op == code.Min) {
		chosen = in.A
	}
	return r.regs[chosen].slope, r.keepLess(in.A, in.B)
}

func (r *recorder) slopeOfDivision(in *code.Instr, d int64) (int64, bool) {
	slope, remainder := r.regs[in.A].slope, in.Op == code.Rem || in.Op == code.And
	lo, _, ok := r.bounds(in.A)
	switch {
	case !ok || lo < 0:
		return 0, false
	case slope%d == 0: // each block moves on by whole multiples of d
		return slope / d * truth(!remainder), r.keepBetween(in.A, 0, maxStatic)
	case within(2*minReplays*slope, d): // the quotient stays the same for a good many blocks
		return slope * truth(remainder), r.keepBetween(in.A, lo/d*d, lo/d*d+d-1)
	}
	return 0, false
}
