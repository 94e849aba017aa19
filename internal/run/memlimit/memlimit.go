// Package memlimit has the process's memory limit, of which the limits on buffers, checked
// launches and call depth are stated as fractions.
package memlimit

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

var stated atomic.Int64

// set states the limit. The collector aims at four fifths of it, so that garbage alone
// does not reach it. A lower GOMEMLIMIT stays in force.
func set(bytes int64) {
	collector := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(bytes/5*4, collector))
	stated.Store(min(bytes, collector))
}

// Bytes returns the stated limit or else the Go runtime's, which is math.MaxInt64 if there is none.
func Bytes() int64 {
	if bytes := stated.Load(); bytes > 0 {
		return bytes
	}
	return debug.SetMemoryLimit(-1)
}

// Fits reports whether so many more bytes stay within the limit. It collects garbage before it says no.
func Fits(bytes int64) bool {
	fits := func() bool {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		return int64(heap[0].Value.Uint64()) <= Bytes()-bytes
	}
	if !fits() {
		runtime.GC()
	}
	return fits()
}
