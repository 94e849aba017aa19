package watch

import (
	"math/bits"

	"warpbook/gpu/internal/evidence"
)

// Unread tallies the values that blocks leave in a shared array without reading them.
// Blocks at the edge of the data often do that for good reason, so it is worth a hint
// only if every block that uses the array does.
type Unread struct {
	Thorough  bool // it goes on counting when no hint can come of it
	justified bool // some block read all that it wrote
	count     int
	block     int // the lowest that left any, and the first that it left
	unit      int64

	lastCount int // of the latest block
	lastUnit  int64
}

func (u *Unread) add(block int, defined, unread bitmap) {
	if u.justified && !u.Thorough {
		return
	}
	u.lastCount, u.lastUnit = unread.count(), unread.first()
	u.justified = u.justified || u.lastCount == 0 && defined.count() > 0
	u.Repeat(block)
}

// Repeat counts a block that did the same as the latest.
func (u *Unread) Repeat(block int) {
	u.Merge(&Unread{count: u.lastCount, block: block, unit: u.lastUnit})
}

// Merge adds another worker's tally.
func (u *Unread) Merge(other *Unread) {
	if other.count > 0 && (u.count == 0 || other.block < u.block) {
		u.block, u.unit = other.block, other.unit
	}
	u.justified, u.count = u.justified || other.justified, u.count+other.count
}

// Count is the values so far.
func (u *Unread) Count() int { return u.count }

// Report logs the tally if it is worth a hint.
func (u *Unread) Report(log *Log, index int, region *Region, blockThreads int) {
	if u.count > 0 && !u.justified && region.Use.Atomics() == 0 {
		log.Add(Key{Cause: evidence.NeverRead, Region: index}, evidence.Incident{
			First: evidence.Party{Thread: u.block * blockThreads}, Where: region.location(u.unit), Count: u.count,
		})
	}
}

func (b bitmap) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

func (b bitmap) first() int64 {
	for i, word := range b {
		if word != 0 {
			return int64(i*64 + bits.TrailingZeros64(word))
		}
	}
	return -1
}
