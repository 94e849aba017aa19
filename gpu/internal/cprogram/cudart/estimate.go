package cudart

import (
	"time"
)

// Rough costs, the same for every device.
const (
	startCost     = 2 * time.Microsecond // of a copy
	pinnedSpeed   = 12.0                 // bytes a nanosecond, over PCIe 3
	pageableSpeed = 5.0
)

// copyCost returns what does a copy, and how long that takes. Nil is pageable memory.
func (r *Runtime) copyCost(to, from *block, bytes int) (engine, time.Duration) {
	inDevice := func(b *block) bool { return b != nil && (b.space == onDevice || b.space == managed) }
	e, speed := uploader, pinnedSpeed
	switch {
	case inDevice(to) && inDevice(from):
		e, speed = allSMs, r.backend.Spec().Bandwidth()/2
	case inDevice(from):
		e = downloader
	}
	if to == nil || from == nil {
		speed = pageableSpeed
	}
	return e, startCost + time.Duration(float64(bytes)/speed)
}
