package cudart

import (
	"time"

	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// Rough costs, the same for every device.
const (
	startCost     = 2 * time.Microsecond // of a kernel or a copy
	pinnedSpeed   = 12.0                 // bytes a nanosecond, over PCIe 3
	pageableSpeed = 5.0
	memoryLatency = 400 // cycles
	sharedLatency = 30
	roundCycles   = 12 // of the instructions between two branches
)

// bandwidth is the device's own memory's, in bytes a nanosecond.
func bandwidth(b Backend) float64 {
	kHz, _ := b.Attribute(memoryClockRate)
	bits, _ := b.Attribute(busWidth)
	return max(1, 2*float64(kHz)*float64(bits)/8/1e6)
}

// EstimateTime is how long a checked launch would take: the worst of moving its sectors, issuing
// its instructions, and the latency that one warp sees. Of an unchecked one only the size of its arrays is known.
func EstimateTime(b Backend, l *record.Launch) time.Duration {
	footprint := 0
	for _, a := range l.Arrays {
		footprint += a.Memory.Size
	}
	if !l.Checked {
		return startCost + time.Duration(float64(footprint)/bandwidth(b))
	}
	kHz, _ := b.Attribute(clockRate)
	c, blocks, sms := l.Counters, l.Grid.Count(), b.Spec().SMs
	warps := float64(blocks * device.Warps(l.Block.Count()))
	shared := c.SharedLoad.Cost + c.SharedStore.Cost
	rounds := (float64(c.Branches) + warps) * roundCycles

	// Sectors that are loaded again mostly come from a cache, but every store leaves its SM.
	loaded, stored := float64(c.GlobalLoad.Cost*device.SectorBytes), float64(c.GlobalStore.Cost*device.SectorBytes)
	moving := (max(min(loaded, float64(footprint)), loaded/8) + stored) / bandwidth(b)
	issuing := (rounds/device.SubPartitions + float64(shared)) / float64(min(sms, blocks))
	waves := (blocks + sms*l.Occupancy.BlocksPerSM - 1) / max(1, sms*l.Occupancy.BlocksPerSM)
	waiting := (rounds + float64(c.GlobalLoad.Requests*memoryLatency/4+c.SharedLoad.Requests*sharedLatency/4)) / warps * float64(waves)
	return startCost + time.Duration(max(moving, max(issuing, waiting)*1e6/float64(max(1, kHz))))
}

// copyCost returns what does a copy, and how long that takes. Nil is pageable memory.
func (r *Runtime) copyCost(to, from *block, bytes int) (engine, time.Duration) {
	inDevice := func(b *block) bool { return b != nil && (b.space == onDevice || b.space == managed) }
	e, speed := uploader, pinnedSpeed
	switch {
	case inDevice(to) && inDevice(from):
		e, speed = allSMs, bandwidth(r.backend)/2
	case inDevice(from):
		e = downloader
	}
	if to == nil || from == nil {
		speed = pageableSpeed
	}
	return e, startCost + time.Duration(float64(bytes)/speed)
}
