package watch

import (
	"math/bits"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/device"
)

// This file explains a race, and never decides whether there is one. It keeps each block's
// recent atomics and fences, and looks there for the chain that was meant to order the two accesses.

// event is a fence, or an atomic or volatile access to one location, by some lanes of a warp.
type event struct {
	site     *code.Site
	key      locationKey
	warp     int
	lanes    uint32
	time     uint64 // in its block
	sequence uint64 // in the launch
	// epoch and synced are when its block and its warp last synchronized.
	epoch, synced uint64
}

const (
	maxHistory = 256 // events of one block
	maxEvents  = 1 << 16
)

func (o *Order) remember(e event) {
	if !o.remembers {
		return
	}
	e.time, e.sequence, e.epoch, e.synced = o.now, o.sequence, o.epochStart, o.warps[e.warp].all
	if n := len(o.history); n > 0 {
		// The lanes of one instruction are one event, and of a wait only the last try matters.
		if last := &o.history[n-1]; last.site == e.site && last.key == e.key && last.warp == e.warp {
			if last.sequence == e.sequence {
				last.lanes |= e.lanes
				return
			} else if last.lanes == e.lanes && e.site.Signal {
				*last = e
				return
			}
		}
	}
	if len(o.history) == maxHistory {
		o.history = slices.Delete(o.history, maxHistory/4, maxHistory*3/4)
	}
	o.history = append(o.history, e)
}

// archive keeps the history of a block that has ended, while there is room. Findings cite
// the lowest threads, so there is always room for the lowest blocks.
func (o *Order) archive() {
	if o.remembers && (o.events < maxEvents || o.block < maxEvents/maxHistory) {
		o.histories[o.block], o.events = slices.Clone(o.history), o.events+len(o.history)
	}
}

func (o *Order) historyOf(block int) []event {
	if b := o.running[block]; b != nil {
		return b.history
	}
	return o.histories[block]
}

func (e *event) by(thread int) bool {
	return e.warp == thread/device.WarpSize && e.lanes>>(thread%device.WarpSize)&1 != 0
}

func (e *event) first() int { return e.warp*device.WarpSize + bits.TrailingZeros32(e.lanes) }

// precedes reports whether what e's threads did comes before a later event of the same block.
func (e *event) precedes(later *event) bool {
	return e.time < later.time && (e.time < later.epoch || e.warp == later.warp && (e.lanes&later.lanes != 0 || e.time < later.synced))
}

// fenceBetween returns the widest fence in a history that comes after one event and before another.
func fenceBetween(history []event, from, to *event) (fence evidence.Fence) {
	for i := range history {
		if f := &history[i]; f.site.Scope > fence.Scope && from.precedes(f) && f.precedes(to) {
			fence = evidence.Fence{Scope: f.site.Scope, Pos: f.site.Pos}
		}
	}
	return fence
}

// explain returns the chain that comes nearest to ordering some lanes of t before the present access of a thread, or nil.
func (o *Order) explain(t stamp, racing uint32, thread int) (best *evidence.Chain) {
	if !o.remembers {
		return nil
	}
	block, theirs, needed := o.blockOf(t), o.history, ir.BlockScope
	if block != o.block {
		theirs, needed = o.historyOf(block), ir.DeviceScope
	}
	earlier := &event{warp: int(t.warp), lanes: racing & -racing, time: t.time}
	later := &event{warp: thread / device.WarpSize, lanes: 1 << (thread % device.WarpSize), time: o.now + 1, epoch: o.epochStart}
	later.synced = o.warps[later.warp].all
	party := func(block int, e *event) evidence.Party { return Party(block*o.blockThreads+e.first(), e.site) }
	if test, set := testThenSet(o.history, later); set != nil {
		if otherTest, otherSet := testThenSet(theirs, earlier); otherSet != nil && otherSet.key == set.key &&
			otherTest.sequence < set.sequence && test.sequence < otherSet.sequence {
			return &evidence.Chain{TestThenSet: true, Flag: set.key.location(), Wait: party(o.block, test), Signal: party(o.block, set)}
		}
	}
	for r := len(o.history) - 1; r >= 0; r-- {
		read := &o.history[r]
		for w := 0; read.site.Signal && w < len(theirs); w++ {
			write := &theirs[w]
			if write.key != read.key || !write.site.Class.Changes() || write.sequence > read.sequence || write.time <= t.time ||
				block == o.block && (write == read && bits.OnesCount32(read.lanes) == 1 || write.by(thread) && !write.by(earlier.first())) {
				continue
			}
			c := &evidence.Chain{
				Signal: party(block, write), Wait: party(o.block, read), Flag: write.key.location(), Needs: needed,
				SignalApart: !earlier.precedes(write), WaitApart: !read.precedes(later),
				Release: fenceBetween(theirs, earlier, write), Acquire: fenceBetween(o.history, read, later),
			}
			// Within a block, a race that takes a barrier to cure needs nothing else.
			if apart := c.SignalApart || c.WaitApart; (!apart || block != o.block) && (best == nil || c.Flaws() < best.Flaws()) {
				best = c
			}
		}
	}
	if best != nil && best.Flaws() == 0 {
		return nil // a store came between, so the value that was read is not the one that was released
	}
	return best
}

// testThenSet returns a thread's last atomic before an access, if that is a store, and its load of the same location before.
func testThenSet(history []event, access *event) (test, set *event) {
	for i := len(history) - 1; i >= 0; i-- {
		switch e := &history[i]; {
		case !e.by(access.first()) || e.time > access.time || e.site.Scope != 0:
		case set == nil && e.site.Overwrites:
			set = e
		case set != nil && e.key == set.key && e.site.Class == code.AtomicRead && e.site.Signal:
			return e, set
		default:
			return nil, nil
		}
	}
	return nil, nil
}
