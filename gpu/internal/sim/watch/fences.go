package watch

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
)

// This file is the causality order of the PTX memory model (Lustig, Sahasrabuddhe and
// Giroux, 2019), kept as ThreadSanitizer keeps C++'s fences. A fence followed by an atomic
// write releases a clock to the location. Read-modify-writes pass it on, a store replaces
// it, and an atomic read followed by a fence acquires it. A barrier may stand between any
// two of these steps, and then different threads can make them.

// knowledge is the clocks of a thread. The arrays are by scope, from ir.BlockScope.
type knowledge struct {
	acquired *clock    // what comes before its next access
	seen     [2]*clock // what its next fence will acquire
	released [2]*clock // what its next atomic write will release
}

const (
	inBlock = iota
	inDevice
)

func (k *knowledge) join(other *knowledge) {
	k.acquired = k.acquired.join(other.acquired)
	for scope := range k.seen {
		k.seen[scope], k.released[scope] = k.seen[scope].join(other.seen[scope]), k.released[scope].join(other.released[scope])
	}
}

type threadOrder struct {
	knowledge
	// fenced is its last fence. That goes into released only when it is needed, since most
	// threads that pass a fence make no atomic write after it.
	fenced [2]fence
}

// fence is what came before a thread's fence.
type fence struct {
	time, epoch, synced uint64 // when it was, and when the thread's block and its warp had last synchronized
	own, common         *clock // what the thread and its block had acquired
}

// A clock has keys for each thread, each warp and the whole of a block, and for locations.
const (
	firstWarpKey = device.MaxBlockThreads
	blockKey     = firstWarpKey + device.MaxBlockThreads/device.WarpSize
	locationKeys = 1 << 63
)

func keyOf(block, slot int) uint64 { return uint64(block)<<11 | uint64(slot) }

// unknown returns those of some lanes of t that a clock does not cover.
func (o *Order) unknown(t stamp, rest uint32, c *clock) uint32 {
	block := o.blockOf(t)
	if c == nil {
		return rest
	}
	if t.time < c.get(keyOf(block, blockKey)) || t.time < c.get(keyOf(block, firstWarpKey+int(t.warp))) {
		return 0
	}
	for lane := range lanes.In(rest) {
		if t.time < c.get(keyOf(block, int(t.warp)*device.WarpSize+lane)) {
			rest &^= 1 << lane
		}
	}
	return rest
}

// unseen is like unknown, for what a thread has read the release of, with or without a fence since.
func (o *Order) unseen(t stamp, rest uint32, thread int) uint32 {
	for scope := range o.common.seen {
		if rest = o.unknown(t, rest, o.common.seen[scope]); o.gained.Has(thread) {
			rest = o.unknown(t, rest, o.threads[thread].seen[scope])
		}
	}
	return rest
}

// own returns a thread's own clocks, to be changed.
func (o *Order) own(thread int) *threadOrder {
	if len(o.threads) < o.blockThreads {
		o.threads = make([]threadOrder, o.blockThreads)
	}
	if !o.gained.Has(thread) {
		o.gained.Set(thread)
		o.threads[thread] = threadOrder{}
	}
	return &o.threads[thread]
}

// Fence takes a fence by some lanes of a group whose first thread is given.
func (o *Order) Fence(first int, m *lanes.Mask, site *code.Site) {
	if !o.fences && !o.remembers {
		return
	}
	o.Step()
	scopes := int(site.Scope-ir.BlockScope) + 1
	// Neighbours mostly come with the same clocks, and leave with the same.
	var before, after knowledge
	known := false
	for w, active := range m.Warps() {
		warp := first/device.WarpSize + w
		o.remember(event{site: site, warp: warp, lanes: active})
		for lane := range lanes.In(active) {
			if !o.fences {
				break
			}
			t := o.own(warp*device.WarpSize + lane)
			if !known || t.knowledge != before {
				before, after, known = t.knowledge, t.knowledge, true
				o.acquire(&after, scopes)
			}
			t.knowledge = after
			f := fence{o.now, o.epochStart, o.warps[warp].all, o.withSyncWarps(t.acquired, warp, lane), o.common.acquired}
			for scope := range scopes {
				t.fenced[scope] = f
			}
		}
	}
}

// acquire is the half of a fence that looks back.
func (o *Order) acquire(k *knowledge, scopes int) {
	for scope := range scopes {
		k.acquired, k.seen[scope] = k.acquired.join(k.seen[scope]).join(o.common.seen[scope]), nil
	}
}

// withSyncWarps adds to a clock what a lane has from SyncWarps of only part of its warp.
func (o *Order) withSyncWarps(c *clock, warp, lane int) *clock {
	if known := o.warps[warp].known; known != nil {
		for other, time := range &known[lane] {
			if time > o.epochStart {
				c = c.with(keyOf(o.block, warp*device.WarpSize+other), time)
			}
		}
	}
	return c
}

// behind returns all that came before a fence by a thread, or by all of a warp, as the slot of a key names it.
func (o *Order) behind(f fence, warp, slot int) *clock {
	if f.time == 0 {
		return nil
	}
	// The block's own keys are neighbours, so they are put together first, and cost one path of a large clock.
	own := (*clock)(nil).with(keyOf(o.block, slot), f.time)
	if f.epoch > o.blockStart {
		own = own.with(keyOf(o.block, blockKey), f.epoch)
	}
	if f.synced > f.epoch {
		own = own.with(keyOf(o.block, firstWarpKey+warp), f.synced)
	}
	return f.own.join(f.common).join(own)
}

// pool adds the clocks of some lanes of a warp to k.
func (o *Order) pool(k *knowledge, warp int, some uint32) {
	threads, whole := o.threads[warp*device.WarpSize:], some == o.present(warp)
	var last knowledge
	for lane := range lanes.In(some) {
		if t := &threads[lane]; t.knowledge != last {
			last = t.knowledge
			k.join(&last)
		}
		whole = whole && threads[lane].fenced == threads[0].fenced
	}
	for scope := range k.released {
		switch {
		case scope == inBlock && !o.blockFences:
		case whole:
			k.released[scope] = k.released[scope].join(o.behind(threads[0].fenced[scope], warp, firstWarpKey+warp))
		default:
			for lane := range lanes.In(some) {
				k.released[scope] = k.released[scope].join(o.behind(threads[lane].fenced[scope], warp, warp*device.WarpSize+lane))
			}
		}
	}
}

func (o *Order) poolBlock() {
	for warp := range device.Warps(o.blockThreads) {
		if some := o.gained.Warp(warp); some != 0 {
			o.pool(&o.common, warp, some)
		}
	}
	o.gained = lanes.Bits{}
}

func (o *Order) poolWarp(warp int, joined uint32) {
	var all knowledge
	o.pool(&all, warp, joined&o.gained.Warp(warp))
	for lane := range lanes.In(joined) {
		*o.own(warp*device.WarpSize + lane) = threadOrder{knowledge: all}
	}
}

type locationKey struct {
	region *Region
	offset int64
}

func (k locationKey) location() evidence.Location {
	return k.region.location(k.offset >> k.region.Shift)
}

// location is a word that atomics or volatile accesses use.
type location struct {
	key uint64 // in a clock, where its time is how many of its writes have been observed
	release
	width  int
	writes uint64
	last   stamp // of the write that last changed it
}

// release is what the writes to a location have released since its last store.
type release struct {
	clock  *clock
	stores int
}

// locate returns a location, or nil if it is new and need not be made.
func (o *Order) locate(key locationKey, create bool) *location {
	all := o.locations
	if key.region.Shared {
		if o.shared == nil {
			o.shared = map[locationKey]*location{}
		}
		all = o.shared
	}
	at := all[key]
	if at == nil && create {
		o.located++
		at = &location{key: locationKeys | o.located}
		all[key] = at
	}
	return at
}

// Sync is one lane's atomic or volatile access.
type Sync struct {
	Site   *code.Site
	Region *Region
	Offset int64
	Width  int
	Thread int // in its block
	// Fetches says that its result is used. Old and New are what the location holds before and after an atomic.
	Fetches  bool
	Old, New int64
}

// Follows reports whether the order needs to hear of atomic and volatile accesses.
func (o *Order) Follows() bool { return o.fences || o.updates || o.remembers }

// Step comes before the lanes of each instruction that the order follows.
func (o *Order) Step() {
	o.sequence++
	o.tick()
}

// Sync takes one lane's atomic or volatile access, in the order in which memory does.
func (o *Order) Sync(s *Sync) {
	key, writes := locationKey{s.Region, s.Offset}, s.Site.Class.Changes()
	o.remember(event{site: s.Site, key: key, warp: s.Thread / device.WarpSize, lanes: 1 << (s.Thread % device.WarpSize)})
	var released [2]*clock
	if o.fences && writes {
		released = o.releasedBy(s.Thread)
	}
	// A plain access that has observed an atomic write comes after it, with or without a fence.
	counts := o.fences && s.Site.Class == code.AtomicWrite && s.Region.Use&(ir.Reads|ir.Writes) != 0
	at := o.locate(key, counts || released != [2]*clock{} || o.updates && writes)
	if o.updates {
		o.followUpdate(s, key, at)
	}
	if at == nil || !o.fences {
		return
	}
	if at.width = s.Width; counts {
		at.writes++
	}
	nearby := o.nearby[at]
	if nearby.stores != at.stores {
		nearby = release{stores: at.stores}
	}
	if s.Fetches && (at.clock != nil || nearby.clock != nil || at.writes > 0) {
		t := o.own(s.Thread)
		t.seen[inDevice], t.seen[inBlock] = o.lastSeen[inDevice].join(t.seen[inDevice], at.clock), o.lastSeen[inBlock].join(t.seen[inBlock], nearby.clock)
		t.acquired = t.acquired.with(at.key, at.writes)
	}
	if !writes {
		return
	}
	if s.Site.Overwrites && !s.Site.Swaps {
		at.release, nearby = release{stores: at.stores + 1}, release{stores: at.stores + 1}
	}
	if at.clock = at.clock.join(released[inDevice]); released[inBlock] != nil {
		if o.nearby == nil {
			o.nearby = map[*location]release{}
		}
		o.nearby[at] = release{nearby.clock.join(released[inBlock]), at.stores}
	}
}

func (o *Order) releasedBy(thread int) (released [2]*clock) {
	for scope := range released {
		if scope == inBlock && !o.blockFences {
			continue
		}
		if released[scope] = o.common.released[scope]; o.gained.Has(thread) {
			t := &o.threads[thread]
			if t.fenced[scope].time != 0 {
				t.released[scope], t.fenced[scope] = o.behind(t.fenced[scope], thread/device.WarpSize, thread).join(t.released[scope]), fence{}
			}
			released[scope] = released[scope].join(t.released[scope])
		}
	}
	return released
}

// containing returns the location that has a byte, or nil.
func (o *Order) containing(region *Region, offset int64) *location {
	if at := o.locate(locationKey{region, offset &^ 3}, false); at != nil {
		return at
	}
	if at := o.locate(locationKey{region, offset &^ 7}, false); at != nil && at.width == 8 {
		return at
	}
	return nil
}

// observed returns how many of the atomic writes to a byte a thread has observed.
func (o *Order) observed(region *Region, offset int64, thread int) int {
	at := o.containing(region, offset)
	if at == nil {
		return 0
	}
	count := o.common.acquired.get(at.key)
	if o.gained.Has(thread) {
		count = max(count, o.threads[thread].acquired.get(at.key))
	}
	return int(count)
}

// overwrite takes a plain write, which ends a release sequence.
func (o *Order) overwrite(region *Region, offset int64) {
	if at := o.containing(region, offset); at != nil {
		at.release = release{stores: at.stores + 1}
	}
}
