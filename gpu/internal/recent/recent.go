// Package recent remembers who wrote what in the last few launches, so that a check
// which is given only an array can name the thread behind a wrong element.
//
// Remembering an array keeps it from being collected, so large ones are not remembered.
package recent

import (
	"slices"
	"sync"

	"warpbook/internal/run/record"
)

const (
	maxLaunches = 8
	maxBytes    = 64 << 20 // in the arrays of all of them
)

var (
	mu       sync.Mutex
	launches []*record.Launch // oldest first
)

// Add notes a launch that has changed the user's arrays. If it cannot be remembered, what
// came before it is forgotten too, as it may have written over that.
func Add(launch *record.Launch) {
	if launch.Refused {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	if !launch.Checked {
		launches = nil
		return
	}
	launches = append(launches, &record.Launch{Shape: launch.Shape, Kernel: launch.Kernel, Arrays: launch.Arrays, WhyNoValues: launch.WhyNoValues})
	for len(launches) > maxLaunches || size(launches) > maxBytes {
		launches = slices.Delete(launches, 0, 1)
	}
}

func size(launches []*record.Launch) int {
	total := 0
	for _, launch := range launches {
		for _, array := range launch.Arrays {
			total += array.Memory.Size
		}
	}
	return total
}

// Writer returns the latest launch that wrote any of a slice or buffer or, if none did,
// the latest that had it. It returns nil if none of those remembered had it.
func Writer(array any) (*record.Launch, *record.Array) {
	if _, isText := array.(string); isText { // a value to compare, not an array's name
		return nil, nil
	}
	mu.Lock()
	remembered := slices.Clone(launches)
	mu.Unlock()
	var had *record.Launch
	var unwritten *record.Array
	for _, launch := range slices.Backward(remembered) {
		view, err := launch.Find(array)
		if err != nil {
			continue
		}
		if view.Coverage().Written > 0 {
			return launch, view
		}
		if had == nil {
			had, unwritten = launch, view
		}
	}
	return had, unwritten
}
