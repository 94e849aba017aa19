package gpu

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

// told is the last kernel that a cell was told is unchecked, so that a loop says it once.
var told struct {
	sync.Mutex
	cell   context.Context
	kernel *ir.Kernel
}

// tellIfUnchecked says so if a launch went unchecked although it did not ask to, or passed a card by.
func tellIfUnchecked(run *Run, c Config) {
	launch := record.Of(run)
	if (run.Checked || c.Unchecked) && launch.WhyNotOnCard == "" {
		return
	}
	if firstTelling(run) {
		host.Current().Notice(cmp.Or(launch.WhyNotOnCard, fmt.Sprintf("%s was not checked for races, and has no counters. %s", launch.Kernel, launch.WhyUnchecked)))
	}
}

// firstTelling reports whether the last notice was of another cell or kernel.
func firstTelling(run *Run) bool {
	cell := host.Current().Context()
	told.Lock()
	defer told.Unlock()
	first := told.cell != cell || told.kernel != run.job.Kernel
	told.cell, told.kernel = cell, run.job.Kernel
	return first
}
