package record

import "warpbook/internal/cell/source"

// Work is what a card would have to do for a launch, or for one of its lines. Atomics and
// Barriers are exact. The rest is modelled, from a guess at the compiler's code and from a sample of blocks.
type Work struct {
	// These are instructions by warps. Instructions has those of every kind.
	Instructions, Float32, Float64, Integer, Special float64
	Flops                                            float64 // by threads
	Fusible                                          float64 // by warps: the multiplications that FastMath would take away

	Barriers            float64 // by warps
	Atomics, Collisions float64 // by threads; one collides if a lower lane has its address

	LocalLoads, LocalLoadSectors, LocalStores, LocalStoreSectors float64

	// Shared memory and the L1 cache are one piece of hardware. These are the requests to it,
	// and the turns that it takes for each kind.
	Requests, SharedTurns, L1Turns, AtomicTurns float64

	// These lie on the critical path of a typical block: trips to global and to shared
	// memory, barriers, and the cycles of all else.
	GlobalWaits, SharedWaits, BarrierWaits, Cycles float64
}

// Add adds v to w.
func (w *Work) Add(v *Work) {
	w.Instructions += v.Instructions
	w.Float32 += v.Float32
	w.Float64 += v.Float64
	w.Integer += v.Integer
	w.Special += v.Special
	w.Flops += v.Flops
	w.Fusible += v.Fusible
	w.Barriers += v.Barriers
	w.Atomics += v.Atomics
	w.Collisions += v.Collisions
	w.LocalLoads += v.LocalLoads
	w.LocalLoadSectors += v.LocalLoadSectors
	w.LocalStores += v.LocalStores
	w.LocalStoreSectors += v.LocalStoreSectors
	w.Requests += v.Requests
	w.SharedTurns += v.SharedTurns
	w.L1Turns += v.L1Turns
	w.AtomicTurns += v.AtomicTurns
	w.GlobalWaits += v.GlobalWaits
	w.SharedWaits += v.SharedWaits
	w.BarrierWaits += v.BarrierWaits
	w.Cycles += v.Cycles
}

// LineWork is the work of one source line.
type LineWork struct {
	Line source.Pos
	Work
}

// Flow is the traffic of one load, store or atomic with global memory.
type Flow struct {
	Line          source.Pos
	Allocation    int // in Profile.Reuse
	Store, Atomic bool
	// Lines counts the 128-byte cache lines of each request. An atomic takes a pass for
	// each lane that has the same address, and its Sectors are those of all passes.
	Requests, Sectors, Lines float64
	Scattered                float64 // the share of requests whose addresses follow no pattern
	// Queued is how many of an atomic's sectors go to the busiest slice of the L2 cache,
	// and Repeats how many of those are further passes on a float.
	Queued, Repeats float64
}

// Reuse says how much of an allocation's traffic is new to the block that makes it.
type Reuse struct {
	Bytes int
	// Loaded is the share of loaded sectors that the block had not loaded before.
	Loaded float64
	// Touched is the bytes that the block touches, in the pieces that DRAM moves, for each
	// sector that it asks for: in loads, and in stores and atomics.
	Touched [2]float64
}

// Profile is all that an estimate needs to know of a checked launch.
type Profile struct {
	Work
	Lines []LineWork // in source order
	Flows []Flow
	Reuse []Reuse // by allocation
	// LocalBytes is the size of a thread's arrays that are indexed by a variable.
	LocalBytes int
}
