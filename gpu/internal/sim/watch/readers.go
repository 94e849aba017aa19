package watch

import (
	"math/bits"

	"warpbook/gpu/internal/sim/lanes"
)

// Readers are recorded for arrays and launches up to these sizes, which is more than a
// picture can show thread by thread.
const (
	MaxReaderUnits   = 256
	MaxReaderThreads = 1024
)

// Readers records which threads read each unit of a small region.
type Readers struct {
	region *Region
	words  int // per unit
	bits   bitmap
}

// NewReaders returns an observer for a launch of so many threads, or nil if that or the region is too large.
func NewReaders(region *Region, threads int) *Readers {
	if region.Shared || region.Units > MaxReaderUnits || threads > MaxReaderThreads {
		return nil
	}
	words := lanes.Words(threads)
	return &Readers{region, words, make(bitmap, words*region.Units)}
}

// Access records a read by the block whose first thread has the given number.
func (r *Readers) Access(a *Access, blockThread int) {
	first := blockThread + a.First
	if a.Scale == 0 && a.Mask.Dense() {
		lanes.Fill(r.bits[int(a.Base>>r.region.Shift)*r.words:], first+a.Mask.Lo, first+a.Mask.Hi)
		return
	}
	active, index := a.Active()
	for i, lane := range active {
		r.bits.set((a.Base+a.Scale*index[i])>>(r.region.Shift&63)*int64(r.words*64) + int64(first+int(lane)))
	}
}

// Merge adds what another worker recorded.
func (r *Readers) Merge(other *Readers) {
	for i, word := range other.bits {
		r.bits[i] |= word
	}
}

// Lists returns the threads that read each unit.
func (r *Readers) Lists() [][]int {
	total := 0
	for _, word := range r.bits {
		total += bits.OnesCount64(word)
	}
	lists, all := make([][]int, r.region.Units), make([]int, 0, total)
	for unit := range lists {
		start := len(all)
		for i, word := range r.bits[unit*r.words:][:r.words] {
			for ; word != 0; word &= word - 1 {
				all = append(all, i*64+bits.TrailingZeros64(word))
			}
		}
		lists[unit] = all[start:len(all):len(all)]
	}
	return lists
}

// Extent is the bytes of a region from the first that was read to the last.
type Extent struct{ Lo, Hi int64 }

// Access widens the extent to take in a read.
func (e *Extent) Access(a *Access) {
	if p := a.Pattern; p != nil && p.Rising {
		e.Merge(&Extent{a.Offset(a.Mask.Lo), a.Offset(a.Mask.Hi-1) + int64(a.Width)})
		return
	}
	lo, hi := a.Span()
	e.Merge(&Extent{lo, hi + int64(a.Width)})
}

// Merge widens the extent to take in another.
func (e *Extent) Merge(other *Extent) {
	if e.Hi == 0 {
		*e = *other
	} else if other.Hi != 0 {
		e.Lo, e.Hi = min(e.Lo, other.Lo), max(e.Hi, other.Hi)
	}
}
