package watch

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/device"
	"warpbook/internal/record"
	"warpbook/internal/source"
)

// Counters counts requests, sectors, wavefronts and branches, site by site.
type Counters struct {
	regions  []*Region
	sites    []*code.Site
	traffic  [][2]*siteTraffic // by site, global and shared
	branches []record.Branch   // by site
	costs    *Costs
}

type siteTraffic struct {
	record.Traffic
	worst record.Request
}

// Costs remembers the costs of regular accesses. It holds for any launch.
type Costs struct {
	known [512]struct {
		key costKey
		cost
	}
	scratch scratch
}

type costKey struct {
	pattern *lanes.Pattern
	set     lanes.Set
	scale   int64
	shape   int32 // the width, the space, and as much of the base as matters
}

// cost is the traffic of an access, and its costliest warp.
type cost struct {
	record.Traffic
	worstWarp, worstCost, worstIdeal int32
}

// NewCounters returns counters at zero.
func NewCounters(p *code.Program, regions []*Region, costs *Costs) *Counters {
	return &Counters{regions, p.Sites, make([][2]*siteTraffic, len(p.Sites)), make([]record.Branch, len(p.Sites)), costs}
}

// Branch counts warps that test a condition, and those of them that split.
func (c *Counters) Branch(site *code.Site, warps, divergent int) {
	c.branches[site.ID].Count += warps
	c.branches[site.ID].Divergent += divergent
}

// Access counts a load or store.
func (c *Counters) Access(a *Access) {
	region := c.regions[a.Region]
	space, alignment := 0, int64(device.SectorBytes)
	if region.Shared {
		space, alignment = 1, 4 // moving all lanes by a word only turns the banks round
	}
	var result *cost
	if a.Pattern == nil {
		result = new(c.costs.measure(a, region))
	} else {
		shape := int32((a.Base+int64(region.Origin))&(alignment-1)) | int32(a.Width)<<5 | int32(space)<<9
		key := costKey{a.Pattern, a.Set, a.Scale, shape}
		hash := uint32(a.Site.ID)<<21 ^ uint32(shape)<<11 ^ uint32(a.Set.Hi+a.Set.Lo<<5) ^ uint32(a.First+a.Mask.Count)<<16
		slot := &c.costs.known[hash*0x9e3779b1>>23]
		if slot.key != key {
			slot.key, slot.cost = key, c.costs.measure(a, region)
		}
		result = &slot.cost
	}
	t := c.traffic[a.Site.ID][space]
	if t == nil {
		t = new(siteTraffic)
		c.traffic[a.Site.ID][space] = t
	}
	t.Add(result.Traffic)
	warp := int(result.worstWarp)
	if !beats(int(result.worstCost), a.Block, a.First/device.WarpSize+warp, &t.worst) {
		return
	}
	t.worst = record.Request{
		Block: a.Block, Warp: a.First/device.WarpSize + warp, Active: a.Mask.Warp(warp),
		Width: a.Width, Cost: int(result.worstCost), Ideal: int(result.worstIdeal),
	}
	for lane := range lanes.In(t.worst.Active) {
		t.worst.Offsets[lane] = region.Origin + int(a.Offset(warp*device.WarpSize+lane))
	}
}

func beats(cost, block, warp int, r *record.Request) bool {
	return cost > r.Cost || cost == r.Cost && (block < r.Block || block == r.Block && warp < r.Warp)
}

func (t *siteTraffic) merge(traffic record.Traffic, worst *record.Request) {
	t.Add(traffic)
	if beats(worst.Cost, worst.Block, worst.Warp, &t.worst) {
		t.worst = *worst
	}
}

func (c *Costs) measure(a *Access, region *Region) cost {
	var total cost
	base := a.Base + int64(region.Origin)
	for warp, active := range a.Mask.Warps() {
		var offsets [device.WarpSize]int64
		index, n := a.Index[warp*device.WarpSize:], 0
		for lane := range lanes.In(active) {
			offsets[n&31] = base + a.Scale*index[lane]
			n++
		}
		var spent, ideal int
		if region.Shared {
			spent, ideal = c.scratch.wavefronts(offsets[:n], active, a.Width)
		} else {
			spent, ideal = c.scratch.sectors(offsets[:n], a.Width)
		}
		total.Add(record.Traffic{Requests: 1, Cost: spent, Ideal: ideal})
		if spent > int(total.worstCost) {
			total.worstWarp, total.worstCost, total.worstIdeal = int32(warp), int32(spent), int32(ideal)
		}
	}
	return total
}

// scratch is a small hash table of the sectors or words of one request.
type scratch struct {
	slots [256]struct {
		key   int64
		round uint32
		bytes uint32
	}
	round uint32
}

func (s *scratch) reset() {
	if s.round++; s.round == 0 {
		*s = scratch{round: 1}
	}
}

// add notes some bytes of a key, and returns those that were noted before.
func (s *scratch) add(key int64, bytes uint32) uint32 {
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

func (s *scratch) sectors(offsets []int64, width int) (sectors, ideal int) {
	s.reset()
	distinct := 0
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
	return sectors, (distinct*width + device.SectorBytes - 1) / device.SectorBytes
}

// wavefronts counts the turns that shared memory takes. In each, a bank serves one
// 4-byte word to any number of lanes. Eight-byte accesses go half a warp at a time,
// unless lanes share their addresses in pairs.
func (s *scratch) wavefronts(offsets []int64, active uint32, width int) (turns, ideal int) {
	parts := [][]int64{offsets, nil}
	if half := bits.OnesCount16(uint16(active)); width == 8 && !paired(offsets, active, 1) && !paired(offsets, active, 2) {
		parts[0], parts[1] = offsets[:half], offsets[half:]
	}
	for _, part := range parts {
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

// Totals merges the counters of all workers. A function that was inlined twice, or a
// struct read field by field, has several sites at one place; they become one.
func Totals(all []*Counters) (record.Counters, []record.Site, []record.Branch) {
	var sites []record.Site
	branches := map[source.Pos]record.Branch{}
	for id, site := range all[0].sites {
		for space := range 2 {
			var sum siteTraffic
			for _, c := range all {
				if t := c.traffic[id][space]; t != nil {
					sum.merge(t.Traffic, &t.worst)
				}
			}
			if sum.Requests > 0 {
				name, _, _ := strings.Cut(site.Name, "[")
				sites = append(sites, record.Site{
					Pos: site.Pos, Array: name, Shared: space == 1, Store: site.Class == code.Write, Traffic: sum.Traffic, Worst: sum.worst,
				})
			}
		}
		for _, c := range all {
			if b := c.branches[id]; b.Count > 0 {
				sum := branches[site.Pos]
				branches[site.Pos] = record.Branch{Pos: site.Pos, Count: sum.Count + b.Count, Divergent: sum.Divergent + b.Divergent}
			}
		}
	}
	var totals record.Counters
	for _, site := range sites {
		totals.AddSite(site)
	}
	for _, branch := range branches {
		totals.AddBranch(branch)
	}
	return totals, mergeSites(sites), slices.SortedFunc(maps.Values(branches), func(a, b record.Branch) int { return a.Pos.Compare(b.Pos) })
}

func mergeSites(sites []record.Site) []record.Site {
	order := func(a, b record.Site) int {
		return cmp.Or(a.Pos.Compare(b.Pos), rank(a.Store)-rank(b.Store), rank(a.Shared)-rank(b.Shared))
	}
	slices.SortStableFunc(sites, order)
	merged := sites[:0]
	for _, site := range sites {
		last := len(merged) - 1
		if last < 0 || order(merged[last], site) != 0 {
			merged = append(merged, site)
			continue
		}
		sum := siteTraffic{merged[last].Traffic, merged[last].Worst}
		sum.merge(site.Traffic, &site.Worst)
		merged[last].Traffic, merged[last].Worst = sum.Traffic, sum.worst
	}
	return merged
}

// rank sorts false before true.
func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}
