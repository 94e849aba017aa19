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
}

const shadowPage = 256

// slot is a stamp by one lane, or the index of an accessSet, or 0 for nothing.
type slot uint64

const (
	inflated  slot = 1 << 63
	siteShift      = 10
	timeShift      = 30
)

// accessSet is what a unit needs while the running block has several unordered accesses to it:
// the lowest access of an earlier block, the lowest of another warp, and the last of each
// lane of the latest warp.
type accessSet struct {
	home   *slot
	stamps []stamp
}

func slotOf(t stamp) slot {
	return slot(t.time)<<timeShift | slot(t.site)<<siteShift | slot(t.warp)<<5 | slot(bits.TrailingZeros32(t.lanes))
}

func (s slot) stamp() stamp {
	return stamp{uint64(s >> timeShift), int32(s >> siteShift & (1<<(timeShift-siteShift) - 1)), int32(s >> 5 & 31), 1 << (s & 31)}
}

// stamps returns what is remembered of a unit, in space if it needs any.
func (s *shadow) stamps(unit int64, space *[1]stamp) []stamp {
	if s.pages == nil || s.pages[unit/shadowPage] == nil {
		return nil
	}
	switch at := s.pages[unit/shadowPage][unit%shadowPage]; {
	case at == 0:
		return nil
	case at&inflated != 0:
		return s.sets[at&^inflated].stamps
	default:
		space[0] = at.stamp()
		return space[:]
	}
}

// add remembers a stamp by one lane.
func (s *shadow) add(o *Order, units int, unit int64, t stamp) {
	if s.pages == nil {
		s.pages = make([]*[shadowPage]slot, units/shadowPage+1)
	}
	page := &s.pages[unit/shadowPage]
	if *page == nil {
		*page = new([shadowPage]slot)
	}
	at := &(*page)[unit%shadowPage]
	if *at&inflated == 0 {
		old := at.stamp()
		earlier := old.time < o.blockStart
		if *at == 0 || !earlier && (old.time < o.epochStart || old.warp == t.warp && old.lanes == t.lanes) {
			*at = slotOf(t)
			return
		}
		if earlier && o.lowest(old) < o.lowest(t) {
			return // whatever conflicts with t conflicts with old too
		}
		*at = inflated | slot(len(s.sets))
		s.sets = slices.Grow(s.sets, 1)[:len(s.sets)+1]
		c := &s.sets[len(s.sets)-1]
		c.home, c.stamps = at, append(c.stamps[:0], old)
	}
	s.sets[*at&^inflated].add(o, t)
}

func (o *Order) lowest(t stamp) int { return o.thread(t, bits.TrailingZeros32(t.lanes)) }

func (c *accessSet) add(o *Order, t stamp) {
	if last := &c.stamps[len(c.stamps)-1]; last.time == t.time && last.warp == t.warp && last.site == t.site {
		last.lanes |= t.lanes
		return
	}
	kept, other := c.stamps[:0], -1
	for _, old := range c.stamps {
		switch {
		case old.time < o.blockStart:
		case old.time < o.epochStart:
			continue
		case old.warp == t.warp:
			if old.lanes &^= t.lanes; old.lanes == 0 {
				continue
			}
		case other < 0:
			other = len(kept)
		default:
			if o.lowest(old) < o.lowest(kept[other]) {
				kept[other] = old
			}
			continue
		}
		kept = append(kept, old)
	}
	c.stamps = append(kept, t)
}

// endBlock keeps only the lowest thread of each set: to later blocks, all are alike.
func (s *shadow) endBlock(o *Order) {
	for _, c := range s.sets {
		*c.home = slotOf(slices.MinFunc(c.stamps, func(a, b stamp) int { return o.lowest(a) - o.lowest(b) }))
	}
	s.sets = s.sets[:0]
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
