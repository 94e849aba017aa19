package watch

import (
	"math/bits"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
)

// Order is the happens-before relation of a launch. Each block has its own time, which
// ticks at whatever may order accesses. Barriers and SyncWarps take a comparison of times;
// fences take vector clocks, and only a kernel that has them pays for those.
type Order struct {
	*BlockOrder // of the block that has the turn

	blockThreads int
	log          *Log
	// Times are handed out in runs, and owners has the block of each, so that a time names its block.
	owners  []int
	running map[int]*BlockOrder

	// What the kernel needs: see [NewOrder].
	fences, blockFences, updates, signals, remembers bool

	locations map[locationKey]*location // in global memory
	located   uint64                    // how many there have been, in any memory
	histories map[int][]event
	events    int
	sequence  uint64
	lastSeen  [2]lastJoin // by scope
}

const timeRun = 16

// BlockOrder is the part of an [Order] that belongs to one resident block.
type BlockOrder struct {
	// Poisoned has the threads that have read uninitialized memory.
	Poisoned lanes.Bits

	block                       int
	now, blockStart, epochStart uint64
	barrier                     *code.Site // where the epoch began
	warps                       [device.MaxBlockThreads / device.WarpSize]warpOrder

	common  knowledge     // what all its threads had at the last barrier
	threads []threadOrder // what each has gained since
	gained  lanes.Bits    // those that have gained anything
	shared  map[locationKey]*location
	nearby  map[*location]release // what its own threads released there, at any scope
	loaded  map[loadKey]loaded
	history []event
}

type warpOrder struct {
	all uint64 // the last SyncWarp of the whole warp
	// known[a][b] is the time before which all that lane b did comes before what a does now.
	known *[device.WarpSize][device.WarpSize]uint64
}

// NewOrder returns the order of a launch that has not begun. races says whether it can have any.
func NewOrder(p *code.Program, blockThreads int, races bool, log *Log) *Order {
	fences := p.Fences && p.Fetches && races
	return &Order{
		blockThreads: blockThreads, log: log, owners: []int{-1}, running: map[int]*BlockOrder{},
		fences: fences, blockFences: fences && p.BlockFences, updates: p.Updates, signals: p.Signals, remembers: p.Signals && races,
		locations: map[locationKey]*location{}, histories: map[int][]event{},
	}
}

// BeginBlock starts a block in the present BlockOrder. Nothing orders it with any other yet.
func (o *Order) BeginBlock(block int) {
	o.block, o.running[block] = block, o.BlockOrder
	o.now, o.gained = timeRun-1, lanes.Bits{}
	o.Barrier(nil)
	o.blockStart, o.Poisoned, o.common, o.history = o.now, lanes.Bits{}, knowledge{}, o.history[:0]
	clear(o.shared)
	clear(o.nearby)
	clear(o.loaded)
}

// EndBlock ends the block that has the turn.
func (o *Order) EndBlock() {
	delete(o.running, o.block)
	o.archive()
}

func (o *Order) tick() {
	if o.now++; o.now%timeRun == 0 {
		o.now, o.owners = uint64(len(o.owners))*timeRun, append(o.owners, o.block)
	}
}

// Barrier orders all that the block did before all that it will do.
func (o *Order) Barrier(site *code.Site) {
	if o.fences {
		o.poolBlock()
	}
	o.tick()
	o.epochStart, o.barrier = o.now, site
}

// present returns the lanes of a warp that exist.
func (o *Order) present(warp int) uint32 {
	return uint32(1<<min(device.WarpSize, o.blockThreads-warp*device.WarpSize) - 1)
}

// SyncWarp does the same for some lanes of a warp.
func (o *Order) SyncWarp(warp int, joined uint32) {
	if o.gained.Warp(warp)&joined != 0 {
		o.poolWarp(warp, joined)
	}
	o.tick()
	w := &o.warps[warp]
	if joined == o.present(warp) {
		w.all = o.now
		return
	}
	if w.known == nil {
		w.known = new([device.WarpSize][device.WarpSize]uint64)
	}
	var pooled [device.WarpSize]uint64
	for a := range lanes.In(joined) {
		for b, time := range &w.known[a] {
			pooled[b] = max(pooled[b], time)
		}
		pooled[a] = o.now
	}
	for a := range lanes.In(joined) {
		w.known[a] = pooled
	}
}

// stamp is accesses by some lanes of a warp, at one site and time.
type stamp struct {
	time  uint64
	site  int32
	warp  int32
	lanes uint32
}

// stampOf returns the stamp of an access that a thread of the block makes now.
func (o *Order) stampOf(thread int, site *code.Site) stamp {
	return stamp{o.now, int32(site.ID), int32(thread / device.WarpSize), 1 << (thread % device.WarpSize)}
}

func (o *Order) blockOf(t stamp) int { return o.owners[t.time/timeRun] }

// foreign reports whether a stamp is another block's.
func (o *Order) foreign(t stamp) bool { return t.time < o.blockStart || o.blockOf(t) != o.block }

// unordered returns the lanes of t that nothing orders before the present access by a thread.
func (o *Order) unordered(t stamp, thread int) uint32 {
	rest := o.unsynchronized(t, thread)
	if rest != 0 && o.fences {
		rest = o.unknown(t, rest, o.common.acquired)
		if rest != 0 && o.gained.Has(thread) {
			rest = o.unknown(t, rest, o.threads[thread].acquired)
		}
	}
	return rest
}

// unsynchronized is unordered, by barriers and SyncWarps alone.
func (o *Order) unsynchronized(t stamp, thread int) uint32 {
	switch {
	case o.foreign(t):
		return t.lanes
	case t.time < o.epochStart:
		return 0
	case int(t.warp) != thread/device.WarpSize:
		return t.lanes
	}
	w, lane := &o.warps[t.warp], thread%device.WarpSize
	if t.time < w.all {
		return 0
	}
	others := t.lanes &^ (1 << lane)
	if w.known != nil {
		for other := range lanes.In(others) {
			if t.time < w.known[lane][other] {
				others &^= 1 << other
			}
		}
	}
	return others
}

// thread returns the number in the launch of the lowest of some lanes of t.
func (o *Order) thread(t stamp, some uint32) int {
	return o.blockOf(t)*o.blockThreads + int(t.warp)*device.WarpSize + bits.TrailingZeros32(some)
}

func (o *Order) lowest(t stamp) int { return o.thread(t, t.lanes) }
