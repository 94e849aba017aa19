package watch

import (
	"math/bits"
	"slices"
)

// shadow remembers, for each unit of a region, enough of the accesses of one class that
// no race with any of them is missed. Nearly always that is one access, in one word.
type shadow struct {
	pages  []*[shadowPage]slot
	crowds []crowd
}

const shadowPage = 256

// slot is a touch by one lane, or the index of a crowd, or 0 for nothing.
type slot uint64

const (
	crowded   slot = 1 << 63
	siteShift      = 10
	timeShift      = 30
)

// crowd is what a unit needs while the running block has several unordered accesses to it:
// the lowest access of an earlier block, the lowest of another warp, and the last of each
// lane of the latest warp.
type crowd struct {
	home    *slot
	touches []touch
}

func slotOf(t touch) slot {
	return slot(t.time)<<timeShift | slot(t.site)<<siteShift | slot(t.warp)<<5 | slot(bits.TrailingZeros32(t.lanes))
}

func (s slot) touch() touch {
	return touch{uint64(s >> timeShift), int32(s >> siteShift & (1<<(timeShift-siteShift) - 1)), int32(s >> 5 & 31), 1 << (s & 31)}
}

// touches returns what is remembered of a unit, in space if it needs any.
func (s *shadow) touches(unit int64, space *[1]touch) []touch {
	if s.pages == nil || s.pages[unit/shadowPage] == nil {
		return nil
	}
	switch at := s.pages[unit/shadowPage][unit%shadowPage]; {
	case at == 0:
		return nil
	case at&crowded != 0:
		return s.crowds[at&^crowded].touches
	default:
		space[0] = at.touch()
		return space[:]
	}
}

// add remembers a touch by one lane.
func (s *shadow) add(o *Order, units int, unit int64, t touch) {
	if s.pages == nil {
		s.pages = make([]*[shadowPage]slot, units/shadowPage+1)
	}
	page := &s.pages[unit/shadowPage]
	if *page == nil {
		*page = new([shadowPage]slot)
	}
	at := &(*page)[unit%shadowPage]
	if *at&crowded == 0 {
		old := at.touch()
		earlier := old.time < o.blockStart
		if *at == 0 || !earlier && (old.time < o.epochStart || old.warp == t.warp && old.lanes == t.lanes) {
			*at = slotOf(t)
			return
		}
		if earlier && o.lowest(old) < o.lowest(t) {
			return // whatever conflicts with t conflicts with old too
		}
		*at = crowded | slot(len(s.crowds))
		s.crowds = slices.Grow(s.crowds, 1)[:len(s.crowds)+1]
		c := &s.crowds[len(s.crowds)-1]
		c.home, c.touches = at, append(c.touches[:0], old)
	}
	s.crowds[*at&^crowded].add(o, t)
}

func (o *Order) lowest(t touch) int { return o.thread(t, bits.TrailingZeros32(t.lanes)) }

func (c *crowd) add(o *Order, t touch) {
	if last := &c.touches[len(c.touches)-1]; last.time == t.time && last.warp == t.warp && last.site == t.site {
		last.lanes |= t.lanes
		return
	}
	kept, other := c.touches[:0], -1
	for _, old := range c.touches {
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
	c.touches = append(kept, t)
}

// endBlock keeps only the lowest thread of each crowd: to later blocks, all are alike.
func (s *shadow) endBlock(o *Order) {
	for _, c := range s.crowds {
		*c.home = slotOf(slices.MinFunc(c.touches, func(a, b touch) int { return o.lowest(a) - o.lowest(b) }))
	}
	s.crowds = s.crowds[:0]
}

// forget empties the shadow of a shared array, which the next block has afresh.
func (s *shadow) forget() {
	for _, page := range s.pages {
		if page != nil {
			clear(page[:])
		}
	}
	s.crowds = s.crowds[:0]
}
