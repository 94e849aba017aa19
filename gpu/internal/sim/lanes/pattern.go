package lanes

import (
	"hash/maphash"
	"slices"
	"unsafe"
)

// Pattern is how an integer differs from lane to lane. A value that is a base plus a
// pattern takes one addition to change for all lanes, and whatever has been worked out
// about a pattern, such as its bank conflicts, holds in every block. Patterns never
// change, and equal ones from one [Table] are the same pointer.
type Pattern struct {
	// Values starts at 0, and is padded to a multiple of [Chunk] lanes with its last value.
	Values   []int64
	Min, Max int64
	Bits     int64 // those that are set in any value
	Rising   bool  // no value is below the one before
	// Step is the difference between neighbours within every whole chunk, if Chunked.
	Step    int64
	Chunked bool
	Runs    []Run
}

// Chunk is how many lanes the inner loops take at a time.
const Chunk = 8

// Padded rounds a count of lanes up to whole chunks.
func Padded(n int) int { return (n + Chunk - 1) &^ (Chunk - 1) }

// Run is the lanes from Lo up to Hi, whose values are Step apart.
type Run struct {
	Lo, Hi int
	Step   int64
}

// Flat is the pattern of a value that is the same in every lane.
var Flat = newPattern(make([]int64, Max))

// limit keeps sums of a pattern and a base far from overflow.
const limit = 1 << 61

// Span returns the least and the most that base+p is in the lanes of m, or bounds
// around those. It returns false if they might overflow.
func (p *Pattern) Span(base int64, m *Mask) (lo, hi int64, ok bool) {
	if base > limit || base < -limit {
		return 0, 0, false
	}
	if p.Rising {
		return base + p.Values[m.Lo], base + p.Values[m.Hi-1], true
	}
	return base + p.Min, base + p.Max, true
}

// Fits reports whether some values are their first plus p.
func (p *Pattern) Fits(values []int64) bool {
	var differ int64
	base, steps := values[0], p.Values[:len(values)]
	for i, value := range values {
		differ |= value - base - steps[i]
	}
	return differ == 0
}

func newPattern(values []int64) *Pattern {
	n := len(values)
	p := &Pattern{Min: slices.Min(values), Max: slices.Max(values), Rising: slices.IsSorted(values), Chunked: n >= Chunk}
	if p.Chunked {
		p.Step = values[1] - values[0]
	}
	for i := 1; i < n&^(Chunk-1); i++ {
		p.Chunked = p.Chunked && (i%Chunk == 0 || values[i]-values[i-1] == p.Step)
	}
	for lo := 0; lo < n; {
		run := Run{Lo: lo, Hi: min(lo+2, n)}
		run.Step = values[run.Hi-1] - values[lo]
		for run.Hi < n && values[run.Hi]-values[run.Hi-1] == run.Step {
			run.Hi++
		}
		p.Runs, lo = append(p.Runs, run), run.Hi
	}
	p.Values = make([]int64, Padded(n))
	for i := range p.Values {
		p.Values[i] = values[min(i, n-1)]
		p.Bits |= p.Values[i]
	}
	return p
}

// Set is a mask in a form that is small and comparable.
type Set struct {
	Lo, Hi int32
	Sparse *Mask // nil if every lane from Lo up to Hi is in the set
}

// Mask returns the lanes of s, using space if it needs any.
func (s Set) Mask(space *Mask) *Mask {
	if s.Sparse != nil {
		return s.Sparse
	}
	*space = Range(int(s.Lo), int(s.Hi))
	return space
}

// The most that a Table keeps. Past them values and masks are handled lane by lane.
const (
	maxPatternLanes = 1 << 19
	maxSets         = 1 << 12
)

// Table makes patterns and sets. The zero value is ready, for one goroutine.
type Table struct {
	patterns map[patternKey]*Pattern
	lanes    int
	sets     map[Bits]*Mask
}

type patternKey struct {
	hash uint64
	n    int
}

var seed = maphash.MakeSeed()

// Pattern splits values, which it overwrites, into a base and a pattern. The pattern
// is nil if the table is full or the values are too far apart.
func (t *Table) Pattern(values []int64) (int64, *Pattern) {
	base, flat := values[0], true
	for i := range values {
		values[i] -= base
		if values[i] > limit || values[i] < -limit {
			return 0, nil
		}
		flat = flat && values[i] == 0
	}
	if flat {
		return base, Flat
	}
	key := patternKey{maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values))), len(values)}
	if p := t.patterns[key]; p != nil && slices.Equal(p.Values[:len(values)], values) {
		return base, p
	}
	if t.lanes > maxPatternLanes {
		return 0, nil
	}
	if t.patterns == nil {
		t.patterns = map[patternKey]*Pattern{}
	}
	p := newPattern(values)
	t.patterns[key], t.lanes = p, t.lanes+len(values)
	return base, p
}

// Set returns the set of m's lanes, and false if the table is full.
func (t *Table) Set(m *Mask) (Set, bool) {
	s := Set{Lo: int32(m.Lo), Hi: int32(m.Hi)}
	if m.Dense() {
		return s, true
	}
	if s.Sparse = t.sets[m.Bits]; s.Sparse == nil {
		if len(t.sets) >= maxSets {
			return s, false
		}
		if t.sets == nil {
			t.sets = map[Bits]*Mask{}
		}
		s.Sparse = new(*m)
		t.sets[m.Bits] = s.Sparse
	}
	return s, true
}
