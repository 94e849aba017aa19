package watch

import "warpbook/gpu/internal/sim/code"

// Reach records which units of a region each site touches.
type Reach struct {
	region *Region
	sites  map[*code.Site]bitmap
}

// NewReach returns an observer of a region.
func NewReach(region *Region) *Reach { return &Reach{region, map[*code.Site]bitmap{}} }

func (r *Reach) of(site *code.Site) bitmap {
	if r.sites[site] == nil {
		r.sites[site] = newBitmap(r.region.Units)
	}
	return r.sites[site]
}

// Access records one unit for each lane.
func (r *Reach) Access(a *Access) {
	units, shift := r.of(a.Site), r.region.Shift
	for lane := range a.Mask.All() {
		units.set(a.Offset(lane) >> shift)
	}
}

// Merge adds what another worker recorded.
func (r *Reach) Merge(other *Reach) {
	for site, units := range other.sites {
		r.of(site).add(units)
	}
}

// Coverage is how much of a region was touched, in units.
type Coverage struct {
	Units, Read, Written int
	Sites                int // the sum of what each site touched
}

// Coverage counts what was recorded.
func (r *Reach) Coverage() Coverage {
	c, read, written := Coverage{Units: r.region.Units}, newBitmap(r.region.Units), newBitmap(r.region.Units)
	for site, units := range r.sites {
		if c.Sites += units.count(); site.Class.Changes() {
			written.add(units)
		}
		if !site.Overwrites {
			read.add(units)
		}
	}
	c.Read, c.Written = read.count(), written.count()
	return c
}

func (b bitmap) add(other bitmap) {
	for i, word := range other {
		b[i] |= word
	}
}
