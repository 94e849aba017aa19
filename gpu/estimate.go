package gpu

import (
	"fmt"
	"time"

	"warpbook/internal/cell/host"
	"warpbook/internal/run/estimate"
)

// Estimate is what a model says of a launch's time. It is never a measurement.
type Estimate struct {
	Time time.Duration
	// BoundBy is what takes longest: "memory bandwidth", "L2 cache bandwidth", "L1 cache
	// bandwidth", "shared memory", "local memory", "atomics", "arithmetic", "float64 arithmetic",
	// "special functions", "barriers", "latency", "block scheduling", "too few blocks" or "launch overhead".
	BoundBy string
	// L2Bytes and DRAMBytes are the traffic that reaches the L2 cache, and the memory behind it.
	L2Bytes, DRAMBytes int
}

// String returns "an estimated 43.2µs, bound by memory bandwidth".
func (e Estimate) String() string {
	unit := time.Duration(1)
	for e.Time >= 1000*unit {
		unit *= 10
	}
	return fmt.Sprintf("an estimated %v, bound by %s", e.Time.Round(unit), e.BoundBy)
}

// Estimate says how long the launch would take on its device, with its arrays already
// there, and what bounds it. It needs no card. It fails the cell if the launch was not
// checked. display.Time shows where the time goes.
func (r *Run) Estimate() Estimate {
	launch := r.record()
	e := estimate.Of(launch)
	if e == nil {
		host.Fail("RunError", "there is no estimate for a launch that was not checked. %s", launch.WhyUnchecked)
	}
	return Estimate{e.Time, e.BoundBy, int(e.L2Bytes), int(e.DRAMBytes)}
}
