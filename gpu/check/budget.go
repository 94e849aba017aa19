package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu"
	"warpbook/internal/run/record"
)

// MaxSectors checks that the global loads and stores of a launch touched at most limit
// 32-byte sectors in all, counting a sector again for each request. A warp that reads
// 32 neighbouring float32s costs 4; one that strides can cost 32.
func MaxSectors(run *gpu.Run, limit int) {
	withinBudget(run, limit, "sectors of global memory", func(c gpu.Counters) int { return c.GlobalLoad.Sectors + c.GlobalStore.Sectors },
		"Let neighbouring threads touch neighbouring elements, and keep what is read again in shared memory. display.Memory(run) draws the accesses.")
}

// MaxConflicts checks that the shared loads and stores of a launch had at most limit
// bank conflicts in all. A conflict is each turn that a request takes beyond the fewest possible.
func MaxConflicts(run *gpu.Run, limit int) {
	withinBudget(run, limit, "bank conflicts", func(c gpu.Counters) int { return c.SharedLoad.Conflicts + c.SharedStore.Conflicts },
		"Let the lanes of a warp use different banks, for instance by padding each row of a tile. display.Memory(run) draws the banks.")
}

// MaxDivergent checks that the lanes of a warp disagreed on a condition at most limit
// times in the whole launch.
func MaxDivergent(run *gpu.Run, limit int) {
	withinBudget(run, limit, "divergent branches", func(c gpu.Counters) int { return c.DivergentBranches },
		"Let the 32 threads of a warp take the same path. display.Warps(run, 0) draws a block's paths.")
}

// shownLines is how many of the costliest lines a failure quotes.
const shownLines = 3

func withinBudget(run *gpu.Run, limit int, what string, cost func(gpu.Counters) int, advice string) {
	launch := checked(run)
	if errors := list(launch, record.Error); errors != "" {
		// Threads that stop early cost less.
		fail("the launch of %s has errors, so its counts mean nothing%s", launch.Kernel, errors)
	}
	lines, total := run.Lines(), 0
	for _, line := range lines {
		total += cost(line.Counters)
	}
	if total <= limit {
		return
	}
	slices.SortStableFunc(lines, func(a, b gpu.Line) int { return cmp.Compare(cost(b.Counters), cost(a.Counters)) })
	var worst strings.Builder
	for _, line := range lines[:min(shownLines, len(lines))] {
		if n := cost(line.Counters); n > 0 {
			fmt.Fprintf(&worst, "\n  %d at %s:%d: %s", n, line.File, line.Number, strings.TrimSpace(line.Text))
		}
	}
	fail("%s is over its budget of %s: it has %d, and the limit is %d%s\n%s", launch.Kernel, what, total, limit, worst.String(), advice)
}
