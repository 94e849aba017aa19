package gpu

import (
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

// tellIfUnchecked says so if a launch went unchecked although it did not ask to.
func tellIfUnchecked(run *Run, c Config) {
	if run.Checked || c.Unchecked {
		return
	}
	notebook := host.Current()
	told.Lock()
	defer told.Unlock()
	if told.cell != notebook.Context() || told.kernel != run.job.Kernel {
		told.cell, told.kernel = notebook.Context(), run.job.Kernel
		launch := record.Of(run)
		notebook.Notice(fmt.Sprintf("%s was not checked for races, and has no counters. %s", launch.Kernel, launch.WhyUnchecked))
	}
}
