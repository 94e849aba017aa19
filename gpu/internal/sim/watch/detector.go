package watch

import (
	"math/bits"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/device"
)

// Detector finds the races and uninitialized reads in one region, with both parties. It
// is told of one warp at a time, and of blocks one after another. A race is a matter of
// Lamport's happens-before relation alone, which [Order] keeps, so it is found whichever access happens to run first.
type Detector struct {
	region *Region
	order  *Order
	sites  []*code.Site
	log    *Log

	shadows [code.Classes]shadow
	written bitmap
	pending bitmap    // shared units that were written and not read since
	counted [2]bitmap // units that already count in a race, and in a same-value write
	unread  Unread
}

// NewDetector returns a detector for a region that needs checks.
func NewDetector(region *Region, p *code.Program, order *Order, log *Log) *Detector {
	d := &Detector{region: region, order: order, sites: p.Sites, log: log, written: region.Written}
	if region.Shared {
		d.written, d.pending = newBitmap(region.Units), newBitmap(region.Units)
	}
	return d
}

// Failed is always false: a detector gives a full account and never gives up.
func (*Detector) Failed() bool { return false }

// CatchUp does nothing: a detector puts no check off.
func (*Detector) CatchUp() {}

// Unread returns what the blocks so far left unread.
func (d *Detector) Unread() *Unread { return &d.unread }

// Barrier does nothing: the Order keeps track of barriers.
func (*Detector) Barrier() {}

// SyncWarps does nothing, for the same reason.
func (*Detector) SyncWarps(uint32) {}

// Access takes an access by one warp.
func (d *Detector) Access(a *Access) {
	class, region := a.Site.Class, d.region
	for lane := range a.Mask.All() {
		unit := a.Offset(lane) >> region.Shift
		thread := a.Block*d.order.blockThreads + a.First + lane
		if !a.Site.Overwrites && d.undefined(unit) {
			d.order.Poisoned.Set(a.First + lane)
			d.log.Add(Key{Cause: evidence.ReadUndefined, Region: a.Region, A: a.Site},
				evidence.Incident{First: Party(thread, a.Site), Where: region.location(unit), Count: rank(a.Part == 0 || !d.undefined(unit-1) && class != code.AtomicWrite)})
		}
		if !region.Use.Changes() {
			continue
		}
		for other := range code.Classes {
			if d.shadows[other].pages != nil && class.Conflicts(other) {
				d.compare(a, lane, unit, other)
			}
		}
		d.shadows[class].add(d.order, region.Units, unit, stamp{d.order.now, int32(a.Site.ID), int32(a.First / device.WarpSize), 1 << lane})
		if class.Changes() {
			d.written.set(unit)
		} else if !region.Shared {
			bitmap(region.Read).set(unit)
		}
		if region.Shared && class == code.Write {
			d.pending.set(unit)
		} else if region.Shared {
			d.pending.unset(unit)
		}
	}
}

func (d *Detector) undefined(unit int64) bool {
	defined := bitmap(d.region.Defined)
	return (d.region.Shared || defined != nil && !defined.has(unit)) && !d.written.has(unit)
}

// compare logs the races of one lane's access with earlier ones of another class.
func (d *Detector) compare(a *Access, lane int, unit int64, other code.Class) {
	var space [1]stamp
	for _, t := range d.shadows[other].stamps(unit, &space) {
		racing := d.order.unordered(t, a.First+lane)
		if racing == 0 {
			continue
		}
		key := Key{Cause: evidence.Raced, Region: a.Region, A: d.sites[t.site], B: a.Site, Since: d.order.barrier}
		if t.time < d.order.blockStart {
			key.Reach = acrossBlocks
		} else if int(t.warp) != a.First/device.WarpSize {
			key.Reach = acrossWarps
		}
		counted := &d.counted[0]
		if a.Site.Class == code.Write && other == code.Write && a.Unchanged>>lane&1 != 0 {
			key.Cause, counted = evidence.RacedSameValue, &d.counted[1]
		}
		first, second := d.order.thread(t, bits.TrailingZeros32(racing)), a.Block*d.order.blockThreads+a.First+lane
		if *counted == nil {
			*counted = newBitmap(d.region.Units)
		}
		count := 0
		if first := unit - int64(a.Part>>d.region.Shift); !counted.has(first) {
			counted.set(first)
			count = 1
		}
		if d.log.outranked(key, min(first, second), count) {
			continue
		}
		incident := evidence.Incident{First: Party(first, key.A), Second: Party(second, key.B), Where: d.region.location(unit), Count: count}
		if key.Since != nil {
			incident.Since = key.Since.Pos
		}
		d.log.Add(key, incident)
	}
}

// outranked counts an incident, and returns true, if the log has one like it with a lower thread.
func (l *Log) outranked(key Key, thread, count int) bool {
	known := l.incidents[key]
	if known == nil {
		return false
	}
	if lowest, _ := known.Threads(); lowest >= thread {
		return false
	}
	known.Count += count
	return true
}

// EndBlock ends a block.
func (d *Detector) EndBlock(block int) {
	for class := range d.shadows {
		if d.region.Shared {
			d.shadows[class].forget()
		} else {
			d.shadows[class].endBlock(d.order)
		}
	}
	if d.region.Shared {
		d.unread.add(block, d.written, d.pending)
		for _, b := range []bitmap{d.written, d.pending, d.counted[0], d.counted[1]} {
			clear(b)
		}
	}
}
