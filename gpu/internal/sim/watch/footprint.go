package watch

import (
	"math/bits"
	"sync/atomic"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// footprint finds conflicts between blocks in global memory. It collects the units that
// one block reads and writes, and then adds them to the region's own bitmaps.
type footprint struct {
	region *Region
	words  []footWord
	dirty  []int64
}

type footWord struct{ read, written uint64 }

func newFootprint(region *Region) footprint {
	return footprint{region: region, words: make([]footWord, lanes.Words(region.Units))}
}

// combs has, for each power of two, a word whose set bits are that far apart.
var combs = [...]uint64{
	1: 0xffffffffffffffff, 2: 0x5555555555555555, 4: 0x1111111111111111, 8: 0x0101010101010101, 16: 0x0001000100010001, 32: 0x0000000100000001,
}

// add takes a plain access, and reports whether all that it reads is defined.
func (f *footprint) add(a *Access) bool {
	shift, write, ok := f.region.Shift&63, a.Site.Class == code.Write, true
	if a.Pattern == nil || a.Set.Sparse != nil || len(a.Pattern.Runs)*4 > a.Mask.Count {
		_, index := a.Active()
		base, scale := a.Base, a.Scale
		word, units := (base+scale*index[0])>>shift>>6, uint64(0)
		for _, at := range index {
			unit := (base + scale*at) >> shift
			if unit>>6 != word {
				ok, word, units = f.mark(word, units, write) && ok, unit>>6, 0
			}
			units |= 1 << (unit & 63)
		}
		return f.mark(word, units, write) && ok
	}
	for _, run := range a.Pattern.Runs {
		lo, hi := max(run.Lo, a.Mask.Lo), min(run.Hi, a.Mask.Hi)
		if lo >= hi {
			continue
		}
		unit, step := a.Offset(lo)>>shift, run.Step*a.Scale>>shift
		stride := uint64(max(step, -step, 1))
		if stride > 32 || stride&(stride-1) != 0 {
			for range hi - lo {
				ok = f.mark(unit>>6, 1<<(unit&63), write) && ok
				unit += step
			}
			continue
		}
		last := unit + step*int64(hi-lo-1)
		unit, last = min(unit, last), max(unit, last)
		comb := combs[stride] << (uint64(unit) & (stride - 1))
		word, bits := unit>>6, comb&(^uint64(0)<<(unit&63))
		for ; word < last>>6; word, bits = word+1, comb {
			ok = f.mark(word, bits, write) && ok
		}
		ok = f.mark(word, bits&(^uint64(0)>>(63-last&63)), write) && ok
	}
	return ok
}

func (f *footprint) mark(word int64, units uint64, write bool) bool {
	w := &f.words[word]
	if w.read|w.written == 0 {
		f.dirty = append(f.dirty, word)
	}
	if write {
		w.written |= units
		return true
	}
	w.read |= units
	return f.region.Defined == nil || units&^(f.region.Defined[word]|w.written) == 0
}

// undefined reports whether a unit was written neither before the launch nor by the block.
func (f *footprint) undefined(unit int64) bool {
	return (f.region.Defined[unit>>6]|f.words[unit>>6].written)>>(unit&63)&1 == 0
}

// written returns how many units the block has written.
func (f *footprint) written() (n int) {
	for _, word := range f.dirty {
		n += bits.OnesCount64(f.words[word].written)
	}
	return n
}

// commit reports whether the block is clear of every block that committed before it.
// Each worker sets its own bits before it looks at the others', so of two that commit
// at once at least one sees the other.
func (f *footprint) commit() bool {
	var clash uint64
	written, read := f.region.Written, f.region.Read
	for _, word := range f.dirty {
		w := f.words[word]
		f.words[word] = footWord{}
		if w.written != 0 {
			clash |= atomic.OrUint64(&written[word], w.written) & w.written
			clash |= atomic.LoadUint64(&read[word]) & w.written
		}
		if only := w.read &^ w.written; only != 0 {
			if atomic.LoadUint64(&read[word])&only != only {
				atomic.OrUint64(&read[word], only)
			}
			clash |= atomic.LoadUint64(&written[word]) & only
		}
	}
	f.dirty = f.dirty[:0]
	return clash == 0
}
