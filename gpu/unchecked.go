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
	notebook := host.Current()
	told.Lock()
	defer told.Unlock()
	if told.cell != notebook.Context() || told.kernel != run.job.Kernel {
		told.cell, told.kernel = notebook.Context(), run.job.Kernel
		notebook.Notice(cmp.Or(launch.WhyNotOnCard, fmt.Sprintf("%s was not checked for races, and has no counters. %s", launch.Kernel, launch.WhyUnchecked)))
	}
}
