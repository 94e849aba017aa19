package sim

import (
	"math/bits"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
)

// This file keeps integers in the form base + pattern through as many operations as it
// can. Whatever it cannot do falls back to applyToLanes.

// shaped is the integer base + pattern.
type shaped struct {
	base    int64
	pattern *lanes.Pattern
}

// derivation is an operation on two shaped integers.
type derivation struct {
	f    *vec.Func
	a, b shaped
}

// memo is the last derivation of an instruction.
type memo struct {
	derivation
	result shaped
}

// memos is what an instruction remembers.
type memos struct {
	derived  [2]memo
	pointers *lanes.Pattern
}

const (
	// maxMisses is how many new derivations an instruction may make, for each group, in
	// one launch. One that needs more depends on the block, and is not worth remembering.
	maxMisses  = 96
	maxDerived = 1 << 14
)

// derive returns the result of a derivation, working it out only the first time.
func (g *group) derive(slot int, d derivation) (shaped, bool) {
	last := &g.memos[g.pc].derived[slot]
	if last.derivation != d {
		m := g.m
		if int(m.misses[g.pc]) >= maxMisses*len(m.groups) {
			return shaped{}, false
		}
		// A partial warp has patterns of its own, so the two never share an entry.
		result, ok := m.derived[d]
		if !ok {
			m.misses[g.pc]++
			if m.derived == nil || len(m.derived) >= maxDerived {
				m.derived = map[derivation]shaped{}
			}
			result = g.evaluate(d)
			m.derived[d] = result
		}
		*last = memo{d, result}
	}
	return last.result, last.result.pattern != nil
}

func (g *group) evaluate(d derivation) shaped {
	n := lanes.Padded(g.n)
	for i, operand := range [2]shaped{d.a, d.b} {
		g.shaped.setShaped(operand.base, operand.pattern)
		spread(g.operands[i], &g.shaped, 8, 0, n)
	}
	d.f.Fast(g.result, g.operands[0], g.operands[1], vec.Each, vec.Each, n)
	base, pattern := g.m.table.Pattern(g.ints(g.result)[:g.n])
	return shaped{base, pattern}
}

// putPointers makes g.result the result of an instruction, as a pattern if that is one it has
// had before. The rows of a matrix that is a table of pointers mostly are.
func (g *group) putPointers(in *code.Instr) {
	values, last := g.ints(g.result)[:g.n], &g.memos[g.pc]
	if g.mask.Count < g.n || int(g.m.misses[g.pc]) >= maxMisses*len(g.m.groups) {
		g.put(in)
		return
	}
	if last.pointers == nil || !last.pointers.Fits(values) {
		g.m.misses[g.pc]++
		if _, last.pointers = g.m.table.Pattern(append(g.ints(g.operands[0])[:0], values...)); last.pointers == nil {
			g.put(in)
			return
		}
	}
	g.putShaped(in, values[0], last.pointers)
}

// add adds or subtracts; base is the sum or difference of the scalars.
func (g *group) add(in *code.Instr, a, b *value, base int64) {
	switch {
	case (a.form|b.form)&varying != 0:
		g.applyToLanes(in, a, b)
	case b.form == uniform:
		g.putShaped(in, base, a.shape())
	case a.form == uniform && in.Op == code.Add:
		g.putShaped(in, base, b.pattern)
	default:
		if s, ok := g.derive(0, derivation{in.Func, shaped{0, a.shape()}, shaped{0, b.pattern}}); ok {
			g.putShaped(in, base, s.pattern)
		} else {
			g.applyToLanes(in, a, b)
		}
	}
}

// scaled returns a pattern times a factor, or nil.
func (g *group) scaled(p *lanes.Pattern, factor int64) *lanes.Pattern {
	s, _ := g.derive(1, derivation{vec.Mul, shaped{0, p}, shaped{factor, lanes.Flat}})
	return s.pattern
}

func (g *group) multiply(in *code.Instr, a, b *value) {
	if a.form == uniform {
		a, b = b, a
	}
	if a.form != patterned || b.form != uniform {
		g.apply(in, a, b)
	} else if p := g.scaled(a.pattern, b.scalar); p != nil {
		g.putShaped(in, a.scalar*b.scalar, p)
	} else {
		g.applyToLanes(in, a, b)
	}
}

func (g *group) shiftLeft(in *code.Instr, a, b *value) {
	if a.form != patterned || b.form != uniform {
		g.apply(in, a, b)
	} else if p := g.scaled(a.pattern, 1<<uint64(b.scalar)); p != nil {
		g.putShaped(in, a.scalar<<uint64(b.scalar), p)
	} else {
		g.applyToLanes(in, a, b)
	}
}

// divisor returns what an operation divides by, or 0 if it is no division.
func divisor(op code.Op, b int64) int64 {
	switch {
	case b < 0 || b >= 1<<60:
		return 0
	case op == code.Shr && b < 60:
		return 1 << b
	case op == code.And && b&(b+1) == 0:
		return b + 1
	case op == code.Div || op == code.Rem:
		return b
	}
	return 0
}

func quotient(x, d int64) int64 {
	if d&(d-1) == 0 {
		return x >> bits.TrailingZeros64(uint64(d))
	}
	return x / d
}

// divide runs /, %, >> and &. Whole multiples of the divisor are taken out of the base,
// which leaves few distinct derivations however many blocks there are.
func (g *group) divide(in *code.Instr, a, b *value) {
	d := divisor(in.Op, b.scalar)
	lo, hi, ok := g.span(a)
	if !ok || b.form != uniform || d == 0 || lo < 0 {
		g.apply(in, a, b)
		return
	}
	remainder := in.Op == code.Rem || in.Op == code.And
	q := quotient(lo, d)
	switch {
	case hi-q*d < d && remainder:
		g.putShaped(in, a.scalar-q*d, a.shape())
		return
	case hi-q*d < d:
		g.putUniform(in, q)
		return
	}
	q = quotient(max(0, a.scalar+a.pattern.Min), d)
	s, ok := g.derive(0, derivation{in.Func, shaped{a.scalar - q*d, a.pattern}, shaped{b.scalar, lanes.Flat}})
	switch {
	case !ok:
		g.applyToLanes(in, a, b)
	case remainder:
		g.putShaped(in, s.base, s.pattern)
	default:
		g.putShaped(in, s.base+q, s.pattern)
	}
}

func (g *group) extend(in *code.Instr, a, kept *value) {
	if lo, hi, ok := g.span(a); ok && hi <= kept.scalar>>1 && lo >= ^(kept.scalar>>1) {
		g.putShaped(in, a.scalar, a.shape())
	} else {
		g.apply(in, a, kept)
	}
}

// extreme runs min and max.
func (g *group) extreme(in *code.Instr, a, b *value) {
	loA, hiA, okA := g.span(a)
	loB, hiB, okB := g.span(b)
	switch {
	case !okA || !okB || hiA > loB && hiB > loA:
		g.apply(in, a, b)
	case hiA <= loB == (in.Op == code.Min):
		g.putShaped(in, a.scalar, a.shape())
	default:
		g.putShaped(in, b.scalar, b.shape())
	}
}

func (g *group) less(in *code.Instr, a, b *value) {
	loA, hiA, okA := g.span(a)
	loB, hiB, okB := g.span(b)
	switch {
	case !okA || !okB:
		g.applyToLanes(in, a, b)
	case hiA < loB || loA >= hiB:
		g.putUniform(in, truth(hiA < loB != in.Not))
	case b.form == uniform && a.pattern.Rising:
		g.putRange(in, 0, g.search(a, b.scalar))
	case a.form == uniform && b.pattern.Rising:
		g.putRange(in, g.search(b, a.scalar+1), g.n)
	default:
		g.applyToLanes(in, a, b)
	}
}

func (g *group) equal(in *code.Instr, a, b *value) {
	if a.form == uniform {
		a, b = b, a
	}
	lo, hi, ok := g.span(a)
	switch {
	case !ok || b.form != uniform:
		g.applyToLanes(in, a, b)
	case b.scalar < lo || b.scalar > hi || lo == hi:
		g.putUniform(in, truth((lo == hi && lo == b.scalar) != in.Not))
	case a.pattern.Rising:
		g.putRange(in, g.search(a, b.scalar), g.search(a, b.scalar+1))
	default:
		g.applyToLanes(in, a, b)
	}
}

// search returns the first lane in which a rising value is at least x, a number near its span.
func (g *group) search(v *value, x int64) int {
	x -= v.scalar
	if runs := v.pattern.Runs; len(runs) == 1 && runs[0].Step == 1 {
		return int(min(max(x, 0), int64(g.n)))
	}
	lo, hi := 0, g.n
	for lo < hi {
		if mid := (lo + hi) / 2; v.pattern.Values[mid] < x {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// putRange makes the result of a comparison true from lane lo up to hi.
func (g *group) putRange(in *code.Instr, lo, hi int) {
	result := (*lanes.Bits)(g.result)
	fillBits(result, g.words, 0)
	if in.Not {
		lanes.Fill(result[:], 0, lo)
		lanes.Fill(result[:], hi, g.n)
	} else {
		lanes.Fill(result[:], lo, hi)
	}
	g.put(in)
}
