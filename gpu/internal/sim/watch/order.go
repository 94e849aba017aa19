package watch

import (
	"sort"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
)

// Order knows which accesses are ordered, when blocks run one after another. Its clock
// ticks at the start of a block, at a barrier and at a SyncWarp, since nothing else
// orders anything.
type Order struct {
	// Poisoned has the threads of the running block that have read uninitialized memory.
	Poisoned lanes.Bits

	now, blockStart, epochStart uint64
	barrier                     *code.Site // where the epoch began
	blockThreads                int
	blocks                      []blockStart
	warps                       [device.MaxBlockThreads / device.WarpSize]warpOrder
}

type blockStart struct {
	time  uint64
	block int
}

type warpOrder struct {
	all uint64 // the last SyncWarp of the whole warp
	// known[a][b] is the time before which all that lane b did comes before what a does now.
	known *[device.WarpSize][device.WarpSize]uint64
}

// NewOrder returns the order of a launch that has not begun.
func NewOrder(blockThreads int) *Order { return &Order{blockThreads: blockThreads} }

// BeginBlock starts a block, which nothing orders with any other.
func (o *Order) BeginBlock(block int) {
	o.Barrier(nil)
	o.blockStart, o.Poisoned = o.now, lanes.Bits{}
	o.blocks = append(o.blocks, blockStart{o.now, block})
}

// Barrier orders all that the block did before all that it will do.
func (o *Order) Barrier(site *code.Site) {
	o.now++
	o.epochStart, o.barrier = o.now, site
}

// SyncWarp does the same for some lanes of a warp.
func (o *Order) SyncWarp(warp int, joined uint32) {
	o.now++
	w := &o.warps[warp]
	if present := min(device.WarpSize, o.blockThreads-warp*device.WarpSize); joined == uint32(1<<present-1) {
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

// unordered returns the lanes of t that nothing orders before the present access by a thread.
func (o *Order) unordered(t stamp, thread int) uint32 {
	switch {
	case t.time < o.blockStart:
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

// thread returns the number in the launch of a lane of t.
func (o *Order) thread(t stamp, lane int) int {
	at := len(o.blocks) - 1
	if t.time < o.blockStart {
		at = sort.Search(at, func(i int) bool { return o.blocks[i].time > t.time }) - 1
	}
	return o.blocks[at].block*o.blockThreads + int(t.warp)*device.WarpSize + lane
}
