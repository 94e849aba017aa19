package watch

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/device"
)

// Detector finds the races and uninitialized reads in one region, with both parties. A
// race is a matter of Lamport's happens-before relation alone, which [Order] keeps, so it
// is found whichever access happens to run first. A shared array has a detector for each
// resident block.
type Detector struct {
	region *Region
	order  *Order
	sites  []*code.Site
	log    *Log

	shadows [kinds]shadow
	// stale has, for each unit, the last write of a value that it no longer holds. A race
	// is between writes of one value only if that one is ordered too, whichever came first.
	stale   shadow
	written bitmap
	pending bitmap    // shared units that were written and not read since
	counted [3]bitmap // units that already count in a race, in a same-value write, and in a race within a warp
	unread  *Unread
	cleared clearance
}

// kind is an access's class, or for volatile data one of two more.
type kind = code.Class

const (
	volatileRead = code.Classes + iota
	volatileWrite
	kinds
)

func kindOf(site *code.Site) kind {
	if site.Volatile && !site.Class.Atomic() {
		return volatileRead + site.Class - code.Read
	}
	return site.Class
}

// conflicts says which kinds of access race if they are unordered. A volatile access is
// relaxed, so it never races with an atomic, or with a volatile read that is waited on.
var conflicts = func() (table [kinds][kinds]bool) {
	class := func(k kind) code.Class { return k % code.Classes }
	for a := range kinds {
		for b := range kinds {
			relaxed := a >= code.Classes && class(b).Atomic() || b >= code.Classes && class(a).Atomic()
			table[a][b] = class(a).Conflicts(class(b)) && !relaxed
		}
	}
	return table
}()

// clearance is a long list of stamps that were found to come before a thread, and so before all that know as much.
type clearance struct {
	first         *stamp
	count         int
	epoch         uint64
	common, owned *clock
}

// NewDetector returns a detector for a region that needs checks. It tallies in unread.
func NewDetector(region *Region, p *code.Program, order *Order, unread *Unread) *Detector {
	d := &Detector{region: region, order: order, sites: p.Sites, log: order.log, written: region.Written, unread: unread}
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
func (d *Detector) Unread() *Unread { return d.unread }

// Barrier does nothing: the Order keeps track of barriers.
func (*Detector) Barrier() {}

// SyncWarps does nothing, for the same reason.
func (*Detector) SyncWarps(uint32) {}

// Access takes an access by a warp or a block.
func (d *Detector) Access(a *Access) {
	o, region, class, kind := d.order, d.region, a.Site.Class, kindOf(a.Site)
	against := make([]code.Class, 0, kinds)
	for other := range kinds {
		if conflicts[kind][other] && (other == kind || d.shadows[other].pages != nil) {
			against = append(against, other)
		}
	}
	reads, changes, writes := !a.Site.Overwrites && (region.Shared || region.Defined != nil), region.Use.Changes(), class.Changes()
	now, everyOne := slot(o.now)<<timeShift|slot(a.Site.ID)<<siteShift, o.fences && kind == code.AtomicWrite
	for lane := range a.Mask.All() {
		unit, thread := a.Offset(lane)>>(region.Shift&63), a.First+lane
		if reads && d.undefined(unit) && !d.partlyDefined(a, lane) {
			o.Poisoned.Set(thread)
			d.log.addUndefined(a, region, lane, a.Block*o.blockThreads+thread, rank(a.Part == 0 || !d.undefined(unit-1) && class != code.AtomicWrite))
		}
		if !changes {
			continue
		}
		for _, other := range against {
			if earlier := &d.shadows[other]; !o.settled(earlier.at(unit), thread) {
				d.compare(a, lane, unit, other, earlier)
			}
		}
		if class == code.Write {
			d.overwrite(a, lane, unit, kind)
		}
		if at := d.shadows[kind].slotAt(region.Units, unit); *at == 0 || !everyOne && o.settled(*at, thread) {
			*at = now | slot(thread)
		} else {
			d.shadows[kind].add(o, at, o.stampOf(thread, a.Site), thread, everyOne)
		}
		if writes {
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

// addUndefined records some reads of uninitialized memory, the first of them by a lane of an access.
func (l *Log) addUndefined(a *Access, region *Region, lane, thread, count int) {
	if key := (Key{Cause: evidence.ReadUndefined, Region: a.Region, A: a.Site}); !l.outranked(&key, thread, thread, count) {
		l.Add(key, evidence.Incident{First: Party(thread, a.Site), Where: region.location(a.Offset(lane) >> region.Shift), Count: count})
	}
}

func (d *Detector) undefined(unit int64) bool {
	defined := bitmap(d.region.Defined)
	return (d.region.Shared || defined != nil && !defined.has(unit)) && !d.written.has(unit)
}

// partlyDefined reports whether a lane only copies a struct, some of which is defined.
func (d *Detector) partlyDefined(a *Access, lane int) bool {
	start := a.Offset(lane) - int64(a.Part) - a.Site.Copies.Before
	for at := start; at < start+a.Site.Copies.Size; at += 1 << d.region.Shift {
		if !d.undefined(at >> d.region.Shift) {
			return true
		}
	}
	return false
}

// changes reports whether a lane's store changes the unit that the observers are hearing of.
func (d *Detector) changes(a *Access, lane int) bool {
	return a.Changed[lane]>>a.Part&(1<<(1<<d.region.Shift)-1) != 0
}

// overwrite does what only a store needs.
func (d *Detector) overwrite(a *Access, lane int, unit int64, kind kind) {
	var space [1]stamp
	o := d.order
	if !d.changes(a, lane) {
		if !o.settled(d.stale.at(unit), a.First+lane) {
			d.compare(a, lane, unit, kind, &d.stale)
		}
	} else if earlier := d.shadows[kind].stamps(unit, &space); len(earlier) > 0 && (!d.region.Shared || earlier[0].time >= o.epochStart) {
		*d.stale.slotAt(d.region.Units, unit) = slotOf(earlier[0])
	}
	if o.fences && kind == code.Write {
		// As in FastTrack: what races with an earlier read races with this write too, unless that read did.
		d.shadows[code.Read].drop(unit)
		if d.region.Use&ir.Fetches != 0 {
			o.overwrite(d.region, unit<<d.region.Shift)
		}
	}
}

// isFlag reports whether threads have used a unit to signal to each other.
func (d *Detector) isFlag(unit int64) bool {
	var space [1]stamp
	return len(d.shadows[code.AtomicRead].stamps(unit, &space))+len(d.shadows[code.AtomicWrite].stamps(unit, &space)) > 0
}

// longList is where a list of stamps is worth a clearance, and too long to report every race with.
const longList = 64

// compare logs the races of one lane's access with earlier ones of another kind.
func (d *Detector) compare(a *Access, lane int, unit int64, other kind, earlier *shadow) {
	var space [1]stamp
	o, thread, kind := d.order, a.First+lane, kindOf(a.Site)
	stamps := earlier.stamps(unit, &space)
	if len(stamps) == 0 || kind == volatileWrite && other == volatileWrite && d.isFlag(unit) {
		return
	}
	if o.fences && other == code.AtomicWrite {
		stamps = stamps[min(len(stamps), o.observed(d.region, unit<<d.region.Shift, thread)):]
	}
	var known clearance
	if len(stamps) >= longList {
		known = clearance{&earlier.sets[*earlier.slotAt(0, unit)&^inflated].stamps[0], len(stamps), o.epochStart, o.common.acquired, nil}
		if o.gained.Has(thread) {
			known.owned = o.threads[thread].acquired
		}
		if known == d.cleared {
			return
		}
	}
	for _, t := range stamps {
		racing := o.unordered(t, thread)
		if racing != 0 && kind >= volatileRead && o.fences {
			// The Programming Guide's own example reads and writes volatile data with no second fence.
			racing = o.unseen(t, racing, thread)
		}
		if racing != 0 {
			if d.report(a, lane, unit, t, racing, earlier == &d.stale); known.count > 0 {
				return
			}
		} else if known.count > 0 && (kind >= volatileRead || !o.foreign(t) && t.time >= o.epochStart) {
			known.first = nil // this one is ordered for this thread alone
		}
	}
	if known.first != nil {
		d.cleared = known
	}
}

func (d *Detector) report(a *Access, lane int, unit int64, t stamp, racing uint32, stale bool) {
	o, thread := d.order, a.First+lane
	var key Key // a literal would be built elsewhere and copied, which stalls the processor
	key.Cause, key.Region, key.A, key.B, key.Since = evidence.Raced, a.Region, d.sites[t.site], a.Site, o.barrier
	if o.foreign(t) {
		key.Reach = acrossBlocks
	} else if int(t.warp) != thread/device.WarpSize {
		key.Reach = acrossWarps
	}
	counted := &d.counted[0]
	switch writes := rank(key.A.Class == code.Write) + rank(key.B.Class == code.Write); {
	case writes == 2 && !stale && !d.changes(a, lane):
		key.Cause, counted = evidence.RacedSameValue, &d.counted[1]
	case writes == 1 && key.A.Volatile && key.B.Volatile && key.Reach == 0:
		key.Cause, counted = evidence.RacedInWarp, &d.counted[2]
	}
	if *counted == nil {
		*counted = newBitmap(d.region.Units)
	}
	count := 0
	if first := unit - int64(a.Part>>d.region.Shift); !counted.has(first) {
		counted.set(first)
		count = 1
	}
	first, second := o.thread(t, racing), a.Block*o.blockThreads+thread
	if d.log.outranked(&key, min(first, second), max(first, second), count) {
		return
	}
	incident := evidence.Incident{
		First: Party(first, key.A), Second: Party(second, key.B), Where: d.region.location(unit), Count: count, Chain: o.explain(t, racing, thread),
	}
	if key.Since != nil {
		incident.Since = key.Since.Pos
	}
	d.log.Add(key, incident)
}

// outranked counts an incident, and returns true, if the log has one like it with lower threads.
func (l *Log) outranked(key *Key, lo, hi, count int) bool {
	recent := &l.recent[(key.A.ID+5*key.Reach)%len(l.recent)]
	if recent.incident == nil || recent.Key != *key {
		recent.Key, recent.incident = *key, l.incidents[*key]
	}
	known := recent.incident
	if known == nil {
		return false
	}
	if knownLo, knownHi := known.Threads(); knownLo > lo || knownLo == lo && knownHi >= hi {
		return false
	}
	known.Count += count
	return true
}

// EndBlock ends a block, which the order has already ended.
func (d *Detector) EndBlock(block int) {
	if !d.region.Shared {
		for kind := range d.shadows {
			d.shadows[kind].sweep(d.order)
		}
		return
	}
	for kind := range d.shadows {
		d.shadows[kind].forget()
	}
	d.stale.forget()
	d.unread.add(block, d.written, d.pending)
	for _, b := range []bitmap{d.written, d.pending, d.counted[0], d.counted[1], d.counted[2]} {
		clear(b)
	}
}
