package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu"
	"warpbook/gpu/internal/replay"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/cell/host"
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

// MaxAtomics checks that the threads of a launch made at most limit atomic operations in all,
// AtomicLoad and AtomicStore among them. Atomics cost no sectors and have no bank conflicts,
// so a budget of those needs this one beside it.
func MaxAtomics(run *gpu.Run, limit int) {
	withinBudget(run, limit, "atomic operations", func(c gpu.Counters) int { return c.Atomics },
		"Use plain loads and stores where no two threads share an element, and combine values within a warp or block first.")
}

// MaxLocalBytes checks that a thread has at most limit bytes of local memory: arrays of its
// own that cannot be in registers, as a variable indexes them. It goes by the simulator's
// reading of the kernel even on a card, whose compiler may report another Run.LocalBytes.
func MaxLocalBytes(run *gpu.Run, limit int) {
	launch := withoutErrors(run)
	if bytes := launch.Profile.LocalBytes; bytes > limit {
		fail("%s is over its budget of local memory: a thread has %d bytes, and the limit is %d%s\n%s", launch.Kernel, bytes, limit,
			costliest(run, func(c gpu.Counters) int { return c.LocalLoad.Requests + c.LocalStore.Requests }),
			"Index a thread's own arrays only with constants, or keep the values in shared memory.")
	}
}

// MaxThreadWork checks that no thread of a launch did more than limit units of work. A unit is
// one round of a loop, or one load, store or atomic in global or shared memory. A launch
// lasts as long as its longest thread, so this rejects an answer that leaves the job to a few.
//
// It runs the launch again on the simulator, from the inputs that the launch had.
func MaxThreadWork(run *gpu.Run, limit int) {
	launch := withoutErrors(run)
	kept, ok := launch.Values.(*replay.Launch)
	if !ok {
		fail("the work of the threads of %s cannot be counted: %s", launch.Kernel, launch.WhyNoValues)
	}
	ctx := host.Current().Context()
	var work []int
	again, err := kept.Job()
	if err == nil {
		work, err = sim.ThreadWork(ctx, again)
	}
	if ctx.Err() != nil {
		panic(ctx.Err())
	} else if err != nil {
		fail("the work of the threads of %s cannot be counted: %v", launch.Kernel, err)
	}
	if most := slices.Max(work); most > limit {
		fail("%s is over its budget of work for one thread: %s has %d loop rounds and memory accesses, and the limit is %d\n%s",
			launch.Kernel, launch.Name(launch.Thread(slices.Index(work, most))), most, limit,
			"A launch lasts as long as its longest thread. Share the work out, so that each thread does a small part.")
	}
}

// shownLines is how many of the costliest lines a failure quotes.
const shownLines = 3

func withoutErrors(run *gpu.Run) *record.Launch {
	launch := checked(run)
	if errors := list(launch, record.Error); errors != "" {
		// Threads that stop early cost less.
		fail("the launch of %s has errors, so its counts mean nothing%s", launch.Kernel, errors)
	}
	return launch
}

func withinBudget(run *gpu.Run, limit int, what string, cost func(gpu.Counters) int, advice string) {
	launch, total := withoutErrors(run), 0
	for _, line := range run.Lines() { // and not run.Counters, which a cell can assign to
		total += cost(line.Counters)
	}
	if total > limit {
		fail("%s is over its budget of %s: it has %d, and the limit is %d%s\n%s", launch.Kernel, what, total, limit, costliest(run, cost), advice)
	}
}

// costliest quotes the lines that cost most, each on a new line.
func costliest(run *gpu.Run, cost func(gpu.Counters) int) string {
	lines := run.Lines()
	slices.SortStableFunc(lines, func(a, b gpu.Line) int { return cmp.Compare(cost(b.Counters), cost(a.Counters)) })
	var worst strings.Builder
	for _, line := range lines[:min(shownLines, len(lines))] {
		if n := cost(line.Counters); n > 0 {
			fmt.Fprintf(&worst, "\n  %d at %s:%d: %s", n, line.File, line.Number, strings.TrimSpace(line.Text))
		}
	}
	return worst.String()
}
