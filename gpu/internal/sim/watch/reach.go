package watch

import (
	"slices"

	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/cell/source"
)

// Reach counts how often each site touches each unit of a region. The counts wrap round, from 255 to 1.
type Reach struct {
	region *Region
	sites  map[*code.Site][]uint8
}

// NewReach returns an observer of a region.
func NewReach(region *Region) *Reach { return &Reach{region, map[*code.Site][]uint8{}} }

func (r *Reach) of(site *code.Site) []uint8 {
	if r.sites[site] == nil {
		r.sites[site] = make([]uint8, r.region.Units)
	}
	return r.sites[site]
}

func plus(a, b uint8) uint8 {
	if sum := int(a) + int(b); sum > 255 {
		return uint8(sum - 255)
	}
	return a + b
}

// Access records one unit for each lane.
func (r *Reach) Access(a *Access) {
	counts, shift := r.of(a.Site), r.region.Shift
	for lane := range a.Mask.All() {
		count := &counts[a.Offset(lane)>>shift]
		*count = plus(*count, 1)
	}
}

// Merge adds what another worker recorded.
func (r *Reach) Merge(other *Reach) {
	for site, counts := range other.sites {
		own := r.of(site)
		for i, n := range counts {
			own[i] = plus(own[i], n)
		}
	}
}

// Coverage is how much of a region was touched, in units.
type Coverage struct {
	Units, Read, Written int
	At                   map[source.Pos]Touched
	Unread               int // the values that blocks left in a shared array
}

// Touched is how many units the sites at one place touched, and how many of those they touched equally often.
type Touched struct{ Units, Alike int }

// Coverage counts what was recorded.
func (r *Reach) Coverage() Coverage {
	c, read, written := Coverage{Units: r.region.Units, At: map[source.Pos]Touched{}}, newBitmap(r.region.Units), newBitmap(r.region.Units)
	for site, counts := range r.sites {
		var units [256]int // by count
		for unit, n := range counts {
			if units[n]++; n > 0 && site.Class.Changes() {
				written.set(int64(unit))
			}
			if n > 0 && !site.Overwrites {
				read.set(int64(unit))
			}
		}
		at := c.At[site.Pos]
		c.At[site.Pos] = Touched{at.Units + len(counts) - units[0], at.Alike + slices.Max(units[1:])}
	}
	c.Read, c.Written = read.count(), written.count()
	return c
}
