// Package watch holds the simulator's observers. They are told of whole accesses, by a
// warp or a block at a time, and change nothing.
//
// Most accesses are regular: a base plus a lanes.Pattern. Observers do their work on a
// pattern once and remember it, so that the next block costs a comparison. Each worker
// has its own observers, and their results are merged when the launch ends.
package watch

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// Region is an allocation in global memory, or an array in shared memory.
type Region struct {
	Shared   bool
	Index    int  // in Job.Shared or Job.Memory
	Origin   int  // of a shared array, in the block's shared memory
	Constant bool // it is __constant__ memory
	Bytes    int
	Units    int  // see buffer.Unit
	Shift    uint // a unit has 1<<Shift bytes
	Use      ir.Use
	// Defined has the units of a buffer that were written before the launch, or is nil if all were.
	Defined []uint64
	// Written and Read have the units that finished blocks wrote and
	// read. They are nil unless the region is global and needs checks.
	Written, Read []uint64
}

// NeedsChecks reports whether an access to the region could be a race or read
// uninitialized memory.
func (r *Region) NeedsChecks() bool {
	plain := r.Use&(ir.Reads|ir.Writes) != 0
	return r.Shared || r.Defined != nil || plain && r.Use.Changes()
}

func (r *Region) location(unit int64) evidence.Location {
	return evidence.Location{Shared: r.Shared, Index: r.Index, Offset: int(unit << r.Shift)}
}

// Access is one load, store or atomic by the active lanes of a group.
type Access struct {
	Site   *code.Site
	Region int // its index among the regions that the observer was made with
	// Width is the bytes of each lane, and Request is as in code.Instr. Observers other than
	// the counters hear of one unit at a time, which is Part bytes into the Width.
	Width, Request, Part int
	Block                int
	First                int // the thread of lane 0, in its block
	Mask                 *lanes.Mask

	// Lane i is at byte Base + Scale·Index[i] of the region. Scale is 0 if they are known to be at one.
	Base, Scale int64
	Index       []int64
	// Pattern is not nil if the access is regular: then Index is its values, and Set is Mask.
	Pattern *lanes.Pattern
	Set     lanes.Set

	// Changed has, for each lane of a store, a bit for each byte that it changed. Only a [Detector] is told.
	Changed []uint8
	// Packed is kept by [Access.Active]. Whoever changes Mask or Index must empty its Lanes.
	Packed Packed
}

// Packed is the active lanes of an access and the Index of each, side by side.
type Packed struct {
	Lanes []uint16
	index []int64
}

var laneNumbers = func() (all [lanes.Max]uint16) {
	for lane := range all {
		all[lane] = uint16(lane)
	}
	return all
}()

// Active returns the active lanes in ascending order, and the Index of each. A loop over
// these is several times faster than one over the bits of a mask.
func (a *Access) Active() (active []uint16, index []int64) {
	m, p := a.Mask, &a.Packed
	if m.Dense() {
		return laneNumbers[m.Lo:m.Hi], a.Index[m.Lo:m.Hi]
	}
	if len(p.Lanes) == 0 {
		p.Lanes, p.index = slices.Grow(p.Lanes, m.Count)[:m.Count], slices.Grow(p.index[:0], m.Count)[:m.Count]
		p.fill(m.Bits[:lanes.Words(m.Hi)], a.Index)
	}
	return p.Lanes, p.index
}

// Span returns the lowest and the highest offset of the active lanes.
func (a *Access) Span() (lo, hi int64) {
	_, index := a.Active()
	lo, hi = index[0], index[0]
	for _, at := range index {
		lo, hi = min(lo, at), max(hi, at)
	}
	return a.Base + a.Scale*lo, a.Base + a.Scale*hi
}

func (p *Packed) fill(words []uint64, from []int64) {
	active, index, n := p.Lanes, p.index[:len(p.Lanes)], 0
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			lane := i<<6 + bits.TrailingZeros64(word)
			active[n], index[n] = uint16(lane), from[lane]
			n++
		}
	}
}

// Offset returns the byte that a lane accesses.
func (a *Access) Offset(lane int) int64 { return a.Base + a.Scale*a.Index[lane] }

// Key is what makes two incidents the same one.
type Key struct {
	A, B, Since *code.Site
	Region      int
	Reach       int // of a race: 0 within a warp, or one of the constants below
	Cause       evidence.Cause
	Fault       job.FaultKind
}

const (
	acrossWarps = 1 + iota
	acrossBlocks
)

// Log collects incidents. The zero value is ready.
type Log struct {
	incidents map[Key]*evidence.Incident
	recent    [8]struct { // a cache of the map, since each lane of a racy access asks
		Key
		incident *evidence.Incident
	}
}

// Add records an incident.
func (l *Log) Add(key Key, incident evidence.Incident) {
	incident.Cause = key.Cause
	if known := l.incidents[key]; known != nil {
		known.Absorb(&incident)
		return
	}
	if l.incidents == nil {
		l.incidents = map[Key]*evidence.Incident{}
	}
	l.incidents[key] = new(incident)
}

// Merge adds the incidents of another log.
func (l *Log) Merge(other *Log) {
	for key, incident := range other.incidents {
		l.Add(key, *incident)
	}
}

// Has reports whether any incident so far has a cause.
func (l *Log) Has(cause evidence.Cause) bool {
	for key := range l.incidents {
		if key.Cause == cause {
			return true
		}
	}
	return false
}

// SpoilsResults reports whether any incident so far does.
func (l *Log) SpoilsResults() bool {
	for key := range l.incidents {
		if key.Cause.SpoilsResults() {
			return true
		}
	}
	return false
}

// Incidents returns them all, in an order that depends on the code alone.
func (l *Log) Incidents() []evidence.Incident {
	if len(l.incidents) == 0 {
		return nil
	}
	id := func(s *code.Site) int {
		if s == nil {
			return -1
		}
		return s.ID
	}
	var list []evidence.Incident
	for _, key := range slices.SortedFunc(maps.Keys(l.incidents), func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Cause, b.Cause), cmp.Compare(id(a.A), id(b.A)), cmp.Compare(id(a.B), id(b.B)),
			cmp.Compare(id(a.Since), id(b.Since)), cmp.Compare(a.Region, b.Region), a.Reach-b.Reach, cmp.Compare(a.Fault, b.Fault))
	}) {
		list = append(list, *l.incidents[key])
	}
	return list
}

// Party returns a thread, by its number in the launch, at a site.
func Party(thread int, site *code.Site) evidence.Party {
	return evidence.Party{
		Thread: thread, Pos: site.Pos, Name: site.Name, Writes: site.Class.Changes(),
		Atomic: site.Class.Atomic() && !site.Volatile, Volatile: site.Volatile, EndsLoop: site.EndsLoop,
	}
}

// bitmap has a bit for each unit of a region.
type bitmap []uint64

func newBitmap(units int) bitmap { return make(bitmap, lanes.Words(units)) }

func (b bitmap) has(unit int64) bool { return b[unit>>6]>>(unit&63)&1 != 0 }

func (b bitmap) set(unit int64) { b[unit>>6] |= 1 << (unit & 63) }

func (b bitmap) unset(unit int64) { b[unit>>6] &^= 1 << (unit & 63) }
