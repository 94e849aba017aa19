package watch

import (
	"cmp"
	"math/bits"
	"slices"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// What caches and atomics make of a launch is too slow to work out for every request. So
// it is sampled: the first requests of each warp at each site, in the first and the middle block.
const (
	sampledRequests = 32

	lineBytes  = 128
	burstBytes = 64  // the least that DRAM moves
	sliceBytes = 512 // that lie together in one slice of the L2 cache
	// linesPerTurn is how many tags the L1 cache looks up at once.
	linesPerTurn = 4
)

// Runs counts how often a basic block ran: by warps, by threads, and by the first warps of blocks.
type Runs struct{ Warps, Threads, FirstWarps int }

func (r *Runs) add(s Runs, times int) {
	r.Warps, r.Threads, r.FirstWarps = r.Warps+times*s.Warps, r.Threads+times*s.Threads, r.FirstWarps+times*s.FirstWarps
}

// Ran counts the lanes that start a basic block. first is the thread of lane 0.
func (c *Counters) Ran(block int32, m *lanes.Mask, first int) {
	r := &c.runs[block]
	r.Warps += m.WarpCount()
	if r.Threads += m.Count; first+m.Lo < device.WarpSize {
		r.FirstWarps++
	}
}

// Sampled is sums over the sampled requests of a site.
type Sampled struct {
	Requests, Lanes, Sectors, Lines, Scattered float64
	Turns                                      float64 // of the L1 cache, or of shared memory
	// Of atomics: the lanes that share a lower one's address, the most lanes on one bank,
	// and for each sector the most on one address.
	Collisions, Passes, SectorPasses float64
}

func (s *Sampled) add(t Sampled, times float64) {
	*s = Sampled{
		s.Requests + times*t.Requests, s.Lanes + times*t.Lanes, s.Sectors + times*t.Sectors, s.Lines + times*t.Lines, s.Scattered + times*t.Scattered,
		s.Turns + times*t.Turns, s.Collisions + times*t.Collisions, s.Passes + times*t.Passes, s.SectorPasses + times*t.SectorPasses,
	}
}

// Mean returns the figures of one request, or zeros if there was none.
func (s Sampled) Mean() (mean Sampled) {
	mean.add(s, 1/max(1, s.Requests))
	return mean
}

// sample is what one block did.
type sample struct {
	sites   []*siteSample // nil for those that were not sampled
	sectors [][2][]int64  // by region: of each load, and of each store and atomic
}

type siteSample struct {
	Sampled
	taken  [lanes.Max / device.WarpSize]uint8
	slices map[int64]int // the lanes of atomics that went to each
}

// Middle returns the block that is sampled besides the first.
func (c *Counters) Middle() int { return c.middle }

// Samples reports whether a block is one of those that [Counters.Sample] must hear of.
func (c *Counters) Samples(block int) bool { return block == 0 || block == c.middle }

// Sample notes an access of a sampled block to a region or, if that is nil, to local memory.
func (c *Counters) Sample(a *Access, region *Region) {
	if region != nil && (region.Constant || region.Shared && !a.Site.Class.Atomic()) {
		return
	}
	at := &c.samples[rank(a.Block != 0)]
	if at.sites == nil {
		at.sites, at.sectors = make([]*siteSample, len(c.sites)), make([][2][]int64, len(c.regions))
	}
	if at.sites[a.Site.ID] == nil {
		at.sites[a.Site.ID] = new(siteSample)
	}
	site := at.sites[a.Site.ID]
	for warp, active := range a.Mask.Warps() {
		taken := &site.taken[a.First/device.WarpSize+warp]
		if *taken == sampledRequests {
			continue
		}
		*taken++
		offsets := c.scratch.offsets[:0]
		for ; active != 0; active &= active - 1 {
			lane := bits.TrailingZeros32(active)
			offset := a.Offset(warp*device.WarpSize + lane)
			if region == nil { // local memory is interleaved by words
				offset = offset/4*lineBytes + int64(4*lane)
			}
			offsets = append(offsets, offset)
		}
		var sectors *[]int64
		if region != nil && !region.Shared {
			sectors = &at.sectors[a.Region][rank(a.Site.Class != code.Read)]
		}
		site.measure(offsets, max(a.Request, a.Width), a.Site.Class.Atomic(), sectors)
	}
}

// measure sorts the offsets of a request, and adds its sectors to a list if there is one.
func (s *siteSample) measure(offsets []int64, width int, atomic bool, sectors *[]int64) {
	one := Sampled{Requests: 1, Lanes: float64(len(offsets))}
	irregular := 0
	for i := 3; i < len(offsets); i++ {
		if step := offsets[i] - offsets[i-1]; step != offsets[i-1]-offsets[i-2] && step != offsets[i-2]-offsets[i-3] {
			irregular++
		}
	}
	if !slices.IsSorted(offsets) {
		sortFew(offsets)
	}
	var words, all [device.Banks]uint8
	last, same, most := int64(-lineBytes), 0, 0
	var collisions, distinct, passes, lines int
	for _, offset := range offsets {
		bank := offset >> 2 & (device.Banks - 1)
		if all[bank]++; offset>>2 != last>>2 {
			words[bank]++
		}
		if same++; offset == last {
			collisions++
		} else {
			same = 1
		}
		if offset>>5 != last>>5 {
			if distinct, most = distinct+1, 0; sectors != nil {
				*sectors = append(*sectors, offset>>5)
			}
		}
		if same > most {
			most, passes = same, passes+1
		}
		lines += rank(offset>>7 != last>>7)
		last = offset
	}
	if atomic && sectors != nil {
		s.countSlices(offsets)
	}
	one.Collisions, one.Sectors, one.SectorPasses, one.Lines = float64(collisions), float64(distinct), float64(passes), float64(lines)
	one.Passes = float64(slices.Max(all[:]))
	one.Turns = max(float64(slices.Max(words[:])), one.Lines/linesPerTurn, (one.Lanes-one.Collisions)*float64(width)/lineBytes)
	if 2*one.Lines > one.Lanes && 4*irregular > 3*len(offsets) {
		one.Scattered = 1
	}
	s.add(one, 1)
}

// sortFew is an insertion sort with no branch on the values, which for a warp's is several times faster.
func sortFew(values []int64) {
	for i, carried := range values {
		for j, value := range values[:i] {
			values[j], carried = min(value, carried), max(value, carried)
		}
		values[i] = carried
	}
}

// countSlices takes sorted offsets.
func (s *siteSample) countSlices(offsets []int64) {
	if s.slices == nil {
		s.slices = map[int64]int{}
	}
	for len(offsets) > 0 {
		slice := offsets[0] / sliceBytes
		n, _ := slices.BinarySearch(offsets, (slice+1)*sliceBytes)
		s.slices[slice], offsets = s.slices[slice]+n, offsets[n:]
	}
}

// Seen is what the counters of all workers saw, by basic block, site and allocation.
type Seen struct {
	Runs  []Runs
	Sites []SiteSeen
	Reuse []record.Reuse
}

// SiteSeen is the traffic of a site.
type SiteSeen struct {
	Global, Shared record.Traffic
	Allocation     int // that it accesses, or -1
	Sampled        Sampled
	Busiest        float64 // the share of its atomics that go to one slice of the L2 cache
}

// Merge adds up the counters of all workers.
func Merge(all []*Counters) *Seen {
	lead := all[0]
	seen := &Seen{Runs: make([]Runs, len(lead.runs)), Sites: make([]SiteSeen, len(lead.sites))}
	var samples []*sample
	for _, c := range all {
		for i, r := range c.runs {
			seen.Runs[i].add(r, 1)
		}
		for i := range c.samples {
			if c.samples[i].sites != nil {
				samples = append(samples, &c.samples[i])
			}
		}
	}
	for id := range seen.Sites {
		site := &seen.Sites[id]
		site.Allocation = -1
		for _, c := range all {
			t := &c.tallies[id]
			site.Allocation = max(site.Allocation, t.allocation-1)
			for space, sum := range []*record.Traffic{&site.Global, &site.Shared} {
				if t.traffic[space] != nil {
					sum.Add(t.traffic[space].Traffic)
				}
			}
		}
		for _, s := range samples {
			if s.sites[id] != nil {
				site.Sampled.add(s.sites[id].Sampled, 1)
			}
		}
		site.Busiest = busiest(samples, id)
	}
	for i, region := range lead.regions {
		if !region.Shared {
			seen.Reuse = append(seen.Reuse, reuse(samples, i, region))
		}
	}
	return seen
}

// busiest goes by the slices that every sampled block uses, since all blocks are likely to.
func busiest(samples []*sample, site int) (share float64) {
	var first, last *siteSample
	for _, s := range samples {
		if sampled := s.sites[site]; sampled != nil && sampled.slices != nil {
			first, last = cmp.Or(first, sampled), sampled
		}
	}
	if first == nil {
		return 0
	}
	for slice, n := range first.slices {
		// Among many slices, two blocks meet at some by chance.
		if both := min(n, last.slices[slice]); both > 2 || max(len(first.slices), len(last.slices)) <= 2 {
			share = max(share, float64(both)/max(first.Lanes, last.Lanes))
		}
	}
	return share
}

func reuse(samples []*sample, index int, region *Region) record.Reuse {
	r := record.Reuse{Bytes: region.Bytes, Loaded: 1, Touched: [2]float64{device.SectorBytes, device.SectorBytes}}
	for kind := range 2 {
		var asked, distinct, bursts float64
		for _, s := range samples {
			sectors := s.sectors[index][kind]
			slices.Sort(sectors)
			for i, sector := range sectors {
				asked++
				distinct += float64(rank(i == 0 || sector != sectors[i-1]))
				bursts += float64(rank(i == 0 || sector>>1 != sectors[i-1]>>1))
			}
		}
		if asked > 0 {
			if r.Touched[kind] = bursts * burstBytes / asked; kind == 0 {
				r.Loaded = distinct / asked
			}
		}
	}
	return r
}
