package watch

import (
	"math/bits"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// measure works out what an access costs, warp by warp.
func (c *Counters) measure(a *Access, region *Region) cost {
	var total cost
	base := a.Base + int64(region.Origin)
	_, index := a.Active()
	for warp := a.Mask.Lo / device.WarpSize; len(index) > 0; warp++ {
		active := a.Mask.Warp(warp)
		if active == 0 {
			continue
		}
		offsets, scale := c.scratch.offsets[:bits.OnesCount32(active)], a.Scale
		for i, at := range index[:len(offsets)] {
			offsets[i] = base + scale*at
		}
		index = index[len(offsets):]
		var spent, ideal int
		if region.Shared {
			spent, ideal = c.scratch.wavefronts(offsets, active, a.Request, a.Site.Class == code.Read)
		} else {
			spent, ideal = c.scratch.sectors(offsets, a.Request)
		}
		total.Add(record.Traffic{Requests: 1, Cost: spent, Ideal: ideal})
		if spent > total.worstCost {
			total.worstWarp, total.worstCost, total.worstIdeal = warp, spent, ideal
		}
	}
	return total
}

// Scratch is a small hash table of the sectors or words of one request. The zero value is ready.
type Scratch struct {
	slots [256]struct {
		key   int64
		round uint32
		bytes uint32
	}
	round   uint32
	offsets [device.WarpSize]int64
}

func (s *Scratch) reset() {
	if s.round++; s.round == 0 {
		*s = Scratch{round: 1, offsets: s.offsets}
	}
}

// add notes some bytes of a key, and returns those that were noted before.
func (s *Scratch) add(key int64, bytes uint32) uint32 {
	for at := uint8(uint64(key) * 0x9e3779b97f4a7c15 >> 56); ; at++ {
		slot := &s.slots[at]
		if slot.round != s.round {
			slot.key, slot.round, slot.bytes = key, s.round, bytes
			return 0
		}
		if slot.key == key {
			before := slot.bytes
			slot.bytes |= bytes
			return before
		}
	}
}

func (s *Scratch) sectors(offsets []int64, width int) (sectors, ideal int) {
	distinct, last := 0, int64(-1)
	for _, offset := range offsets { // ascending addresses need no table
		if offset < last {
			sectors, distinct = s.unsortedSectors(offsets)
			break
		}
		sectors, distinct, last = sectors+rank(offset>>5 != last>>5), distinct+rank(offset != last), offset
	}
	return sectors, (distinct*width + device.SectorBytes - 1) / device.SectorBytes
}

func (s *Scratch) unsortedSectors(offsets []int64) (sectors, distinct int) {
	s.reset()
	for _, offset := range offsets {
		this := uint32(1) << (offset & (device.SectorBytes - 1))
		before := s.add(offset>>5, this)
		if before == 0 {
			sectors++
		}
		if before&this == 0 {
			distinct++
		}
	}
	return sectors, distinct
}

// wavefronts counts the turns that shared memory takes. In each, a bank serves one
// 4-byte word to any number of lanes. Eight-byte accesses go half a warp at a time and
// 16-byte ones a quarter, or twice as many if they are loads whose lanes share their addresses in pairs.
func (s *Scratch) wavefronts(offsets []int64, active uint32, width int, load bool) (turns, ideal int) {
	together := device.WarpSize * 4 / max(4, width)
	if load && width > 4 && (paired(offsets, active, 1) || paired(offsets, active, 2)) {
		together *= 2
	}
	for first := 0; first < device.WarpSize; first += together {
		n := bits.OnesCount32(active >> first & (1<<together - 1))
		part := offsets[:n]
		offsets = offsets[n:]
		s.reset()
		var words [device.Banks]uint8
		var most uint8
		for _, offset := range part {
			if word := offset >> 2; s.add(word, 1) == 0 {
				words[word&(device.Banks-1)]++
				most = max(most, words[word&(device.Banks-1)])
			}
		}
		turns, ideal = turns+int(most), ideal+min(1, len(part))
	}
	return turns, ideal
}

// paired reports whether each active lane has the address of lane^distance, or that one is inactive.
func paired(offsets []int64, active uint32, distance int) bool {
	of := func(lane int) int64 { return offsets[bits.OnesCount32(active&(1<<lane-1))] }
	for lane := range lanes.In(active) {
		if active>>(lane^distance)&1 != 0 && of(lane) != of(lane^distance) {
			return false
		}
	}
	return true
}
