package estimate

// These were measured on an H100 by gpu/internal/test/costbench/testdata/micro.cu, and
// micro.txt beside it has the readings. Other devices are taken to need as many cycles.
const (
	// An empty launch takes 3.42 µs, of which one block's turnaround is a part.
	launchNanoseconds = 3270
	dispatchCycles    = 1.19 // from the start of one block to that of the next, on the whole device
	turnaroundCycles  = 287  // from the end of a block to the start of the one that takes its place
	barrierCycles     = 12   // and warpCycles for each warp
	warpCycles        = 2.1

	sharedLatency = 29
	l1Latency     = 40
	l2Latency     = 284
	dramLatency   = 678

	// One SM by itself takes so many cycles for a cache line or a sector to or from the L2 cache,
	smLoadLine, smLoadSector   = 1, 0.5
	smStoreLine, smStoreSector = 2, 1.07
	// and so many when all SMs are at it.
	l2LoadLine, l2LoadSector   = 1.87, 1.25
	l2StoreLine, l2StoreSector = 3.7, 2.06

	// Data stays in the L2 cache from launch to launch while it fills less than the first
	// share of it, and none does from the second on.
	l2Holds, l2Spills = 0.55, 0.9

	dramEfficiency = 0.91 // of the peak, in a copy
	scatteredBytes = 90   // that DRAM could have moved in the time of one access at a random address

	// A slice of the L2 cache takes so many cycles for an atomic's sector, and more to add to the same float again.
	atomicCycles, repeatCycles = 1.44, 2.03
)

// The lanes of an SM for integers and for special functions, from the CUDA C++ Programming Guide.
const integerLanes, specialLanes = 64, 16
