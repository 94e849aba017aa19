package ranges

import (
	"math"
	"slices"
)

// term is a multiple of the value that a slot has now.
type term struct {
	slot  int
	times int64
}

// value is an integer or a slice's length. It lies within its span, and it is the sum,
// without wrapping, of its terms and some number within rest.
type value struct {
	span
	terms []term // in order of slot
	rest  span
}

func opaque(s span) value { return value{span: s, rest: s} }

// combine returns x + times·y, where both that and its span fit an int64.
func combine(x, y value, times int64) (value, bool) {
	whole, ok := addScaled(x.span, y.span, times)
	if !ok {
		return opaque(anything), false
	}
	rest, ok := addScaled(x.rest, y.rest, times)
	if !ok {
		return opaque(whole), true
	}
	terms := slices.Clone(x.terms)
	for _, t := range y.terms {
		at, found := slices.BinarySearchFunc(terms, t.slot, func(t term, slot int) int { return t.slot - slot })
		if !found {
			terms = slices.Insert(terms, at, term{t.slot, 0})
		}
		sum, ok := addScaled(exactly(terms[at].times), exactly(t.times), times)
		if !ok || sum.lo == math.MinInt64 {
			return opaque(whole), true
		}
		terms[at].times = sum.lo
	}
	return value{whole, slices.DeleteFunc(terms, func(t term) bool { return t.times == 0 }), rest}, true
}

func addScaled(x, y span, times int64) (span, bool) {
	if times == -1 {
		return apply(sub, x, y)
	}
	scaled, ok := apply(mul, y, exactly(times))
	if !ok {
		return anything, false
	}
	return apply(add, x, scaled)
}

// bound is the range of a sum of several terms, learned from a condition.
type bound struct {
	terms []term
	span
}

const maxBounds = 16

// state is what is known at one point of a kernel. Nil is a point that is not reached.
type state struct {
	slots  []span
	bounds []bound
}

func (s *state) clone() *state {
	if s == nil {
		return nil
	}
	return &state{slices.Clone(s.slots), slices.Clone(s.bounds)}
}

func (s *state) read(slot int) value {
	if s.slots[slot].single() {
		return opaque(s.slots[slot])
	}
	return value{span: s.slots[slot], terms: []term{{slot, 1}}}
}

func (s *state) write(slot int, to span) {
	s.slots[slot] = to
	s.bounds = slices.DeleteFunc(s.bounds, func(b bound) bool {
		return slices.ContainsFunc(b.terms, func(t term) bool { return t.slot == slot })
	})
}

func (s *state) find(terms []term) int {
	return slices.IndexFunc(s.bounds, func(b bound) bool { return slices.Equal(b.terms, terms) })
}

// join returns what holds on both paths. It uses up its arguments.
func join(s, t *state) *state {
	if s == nil {
		return t
	}
	if t == nil {
		return s
	}
	for i := range s.slots {
		s.slots[i] = s.slots[i].join(t.slots[i])
	}
	kept := s.bounds[:0]
	for _, b := range s.bounds {
		if at := t.find(b.terms); at >= 0 {
			kept = append(kept, bound{b.terms, b.join(t.bounds[at].span)})
		}
	}
	s.bounds = kept
	return s
}

// sum is the range of a sum of terms, by way of the bounds on parts of it.
func (s *state) sum(terms []term) (total span, ok bool) {
	for i := len(s.bounds) - 1; i >= 0 && len(terms) > 1; i-- {
		if others, times := factor(terms, s.bounds[i].terms); times != 0 {
			if total, ok = addScaled(total, s.bounds[i].span, times); !ok {
				return anything, false
			}
			terms = others
		}
	}
	for _, t := range terms {
		if total, ok = addScaled(total, s.slots[t.slot], t.times); !ok {
			return anything, false
		}
	}
	return total, true
}

// factor writes terms as others + times·part. It returns 0 times if it cannot.
func factor(terms, part []term) (others []term, times int64) {
	for _, t := range terms {
		if len(part) == 0 || t.slot != part[0].slot {
			others = append(others, t)
			continue
		}
		if t.times%part[0].times != 0 || times != 0 && times != t.times/part[0].times {
			return nil, 0
		}
		times, part = t.times/part[0].times, part[1:]
	}
	if len(part) > 0 {
		return nil, 0
	}
	return others, times
}

// tighten narrows a value's span to what its terms allow.
func (s *state) tighten(v value) value {
	if total, ok := s.sum(v.terms); ok {
		if total, ok = apply(add, total, v.rest); ok {
			v.span = v.refine(total)
		}
	}
	if v.single() {
		return opaque(v.span)
	}
	return v
}

// restrict learns that v lies within to. It returns nil if it cannot.
func (s *state) restrict(v value, to span) *state {
	if s == nil || v.meet(to).empty() {
		return nil
	}
	known, ok := s.sum(v.terms)
	if !ok || len(v.terms) == 0 {
		return s
	}
	if lo, ok := sub(to.lo, v.rest.hi); ok {
		known.lo = max(known.lo, lo)
	}
	if hi, ok := sub(to.hi, v.rest.lo); ok {
		known.hi = min(known.hi, hi)
	}
	if known.empty() {
		return nil
	}
	if len(v.terms) == 1 {
		// Rounding toward zero never leaves out a whole number that the range holds.
		if own, ok := apply(quo, known, exactly(v.terms[0].times)); ok {
			s.slots[v.terms[0].slot] = s.slots[v.terms[0].slot].refine(own)
		}
		return s
	}
	if at := s.find(v.terms); at >= 0 {
		s.bounds = slices.Delete(s.bounds, at, at+1)
	}
	s.bounds = append(s.bounds[max(0, len(s.bounds)+1-maxBounds):], bound{v.terms, known})
	return s
}
