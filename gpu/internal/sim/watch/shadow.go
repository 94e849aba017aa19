package watch

import (
	"math/bits"
	"slices"
)

// shadow remembers, for each unit of a region, enough of the accesses of one class that
// no race with any of them is missed. Nearly always that is one access, in one word, which
// inflates to a set only when it must, as in FastTrack (Flanagan and Freund, 2009).
type shadow struct {
	pages []*[shadowPage]slot
	sets  []accessSet
	spare [][4]stamp // room for new sets
	swept int        // how many sets there were after the last sweep
}

const shadowPage = 256

// slot is a stamp by one lane, or the index of an accessSet, or 0 for nothing.
type slot uint64

const (
	inflated  slot = 1 << 63
	siteShift      = 10
	timeShift      = 30
)

// accessSet is what a unit needs while it has several unordered accesses. Without fences
// that is the lowest access of another block, the lowest of another warp, and the last of
// each lane of the latest warp. With them, any access may be the one that is left unordered.
type accessSet struct {
	home   *slot
	stamps []stamp
	pruned int // how many there were after the last pruning
}

func slotOf(t stamp) slot {
	return slot(t.time)<<timeShift | slot(t.site)<<siteShift | slot(t.warp)<<5 | slot(bits.TrailingZeros32(t.lanes))
}

func (s slot) stamp() stamp {
	return stamp{uint64(s >> timeShift), int32(s >> siteShift & (1<<(timeShift-siteShift) - 1)), int32(s >> 5 & 31), 1 << (s & 31)}
}

// settled is a quick test that a slot has nothing unordered with the present access by a thread. It may say no in error.
func (o *Order) settled(s slot, thread int) bool {
	time := uint64(s >> timeShift)
	return s == 0 || s < inflated && (time < o.epochStart || int(s%(1<<siteShift)) == thread) && o.owners[time/timeRun] == o.block
}

func (s *shadow) at(unit int64) slot {
	if page := uint64(unit) / shadowPage; s.pages != nil && s.pages[page] != nil {
		return s.pages[page][uint64(unit)%shadowPage]
	}
	return 0
}

// stamps returns what is remembered of a unit, in space if it needs any.
func (s *shadow) stamps(unit int64, space *[1]stamp) []stamp {
	switch at := s.at(unit); {
	case at == 0:
		return nil
	case at&inflated != 0:
		return s.sets[at&^inflated].stamps
	default:
		space[0] = at.stamp()
		return space[:]
	}
}

func (s *shadow) slotAt(units int, unit int64) *slot {
	if s.pages == nil {
		s.pages = make([]*[shadowPage]slot, units/shadowPage+1)
	}
	page := &s.pages[uint64(unit)/shadowPage]
	if *page == nil {
		*page = new([shadowPage]slot)
	}
	return &(*page)[uint64(unit)%shadowPage]
}

// add remembers an access that a thread makes now, in a slot that has others. If every one counts, none is ever dropped or merged.
func (s *shadow) add(o *Order, at *slot, t stamp, thread int, everyOne bool) {
	if *at&inflated == 0 {
		old := at.stamp()
		if !everyOne && o.unordered(old, thread) == 0 {
			*at = slotOf(t)
			return
		}
		if !o.fences && len(o.running) == 1 && o.foreign(old) && o.lowest(old) < o.lowest(t) {
			return // old's block has ended, so whatever conflicts with t conflicts with old too
		}
		*at = inflated | slot(len(s.sets))
		s.sets = slices.Grow(s.sets, 1)[:len(s.sets)+1]
		set := &s.sets[len(s.sets)-1]
		if set.stamps == nil {
			if len(s.spare) == 0 {
				s.spare = make([][4]stamp, min(len(s.sets), 256))
			}
			set.stamps, s.spare = s.spare[0][:], s.spare[1:]
		}
		set.home, set.stamps, set.pruned = at, append(set.stamps[:0], old), 0
	}
	set := &s.sets[*at&^inflated]
	switch n := len(set.stamps) - 1; {
	case everyOne:
		set.stamps = append(set.stamps, t)
	case n >= 0 && set.stamps[n].time == t.time && set.stamps[n].warp == t.warp && set.stamps[n].site == t.site:
		set.stamps[n].lanes |= t.lanes
	case o.fences:
		set.addUnordered(o, t, thread)
	default:
		set.addWitness(o, t)
	}
}

// addUnordered drops what comes before t: from the whole set when that has doubled, and otherwise from its end.
func (set *accessSet) addUnordered(o *Order, t stamp, thread int) {
	from := max(0, len(set.stamps)-2)
	whole := len(set.stamps) > 2*set.pruned
	if whole {
		from = 0
	}
	kept := set.stamps[:from]
	for _, old := range set.stamps[from:] {
		if old.lanes = o.unordered(old, thread); old.lanes != 0 {
			kept = append(kept, old)
		}
	}
	if set.stamps = append(kept, t); whole {
		set.pruned = len(set.stamps)
	}
}

func (set *accessSet) addWitness(o *Order, t stamp) {
	kept, other := set.stamps[:0], [2]int{-1, -1} // of another warp, and of another block
	for _, old := range set.stamps {
		foreign := o.foreign(old)
		switch at := &other[rank(foreign)]; {
		case !foreign && old.time < o.epochStart:
			continue
		case !foreign && old.warp == t.warp:
			if old.lanes &^= t.lanes; old.lanes == 0 {
				continue
			}
		case *at < 0:
			*at = len(kept)
		default:
			if o.lowest(old) < o.lowest(kept[*at]) {
				kept[*at] = old
			}
			continue
		}
		kept = append(kept, old)
	}
	set.stamps = append(kept, t)
}

// drop forgets the accesses to a unit.
func (s *shadow) drop(unit int64) {
	if s.pages == nil || s.pages[unit/shadowPage] == nil {
		return
	}
	if at := &s.pages[unit/shadowPage][unit%shadowPage]; *at&inflated == 0 {
		*at = 0
	} else {
		set := &s.sets[*at&^inflated]
		set.stamps, set.pruned = set.stamps[:0], 0
	}
}

// sweep keeps only the lowest thread of each set whose blocks have all ended: without
// fences, all are alike to other blocks. While some block runs, it waits for the sets to double.
func (s *shadow) sweep(o *Order) {
	if o.fences || len(o.running) > 0 && len(s.sets) <= 2*s.swept {
		return
	}
	s.swept = 0
	for i := range s.sets {
		set := &s.sets[i]
		if len(o.running) > 0 && slices.ContainsFunc(set.stamps, func(t stamp) bool { return o.running[o.blockOf(t)] != nil }) {
			*set.home = inflated | slot(s.swept)
			s.sets[i], s.sets[s.swept] = s.sets[s.swept], s.sets[i]
			s.swept++
		} else {
			*set.home = slotOf(slices.MinFunc(set.stamps, func(a, b stamp) int { return o.lowest(a) - o.lowest(b) }))
		}
	}
	s.sets = s.sets[:s.swept]
}

// forget empties the shadow of a shared array, which the next block has afresh.
func (s *shadow) forget() {
	for _, page := range s.pages {
		if page != nil {
			clear(page[:])
		}
	}
	s.sets = s.sets[:0]
}
