package gpu

import (
	"warpbook/internal/cell/host"
)

// Shapes returns a Config for each block, with the grid that just covers size. The size
// and the blocks are each an int or a [Dim3].
func Shapes(size any, blocks ...any) []Config {
	whole, err := sizeOf("size", size)
	failOn("LaunchError", err)
	// A block with no threads gets a grid all the same, and is refused when it is launched.
	cover := func(n, per int) int { return Blocks(max(0, n), max(1, per)) }
	configs := make([]Config, len(blocks))
	for i, block := range blocks {
		b, err := sizeOf("block", block)
		failOn("LaunchError", err)
		configs[i] = Config{Grid: Dim3{cover(whole.X, b.X), cover(whole.Y, b.Y), cover(whole.Z, b.Z)}, Block: Dim3(b)}
	}
	return configs
}

// Sweep launches a kernel with each Config, each time from the same inputs, and leaves
// the arrays as they were. A shape that is refused or has findings is a Run like any
// other: show them with display.Compare. On a card each shape is timed several times.
// If every Config has a Kernel of its own, kernel may be nil.
func Sweep(configs []Config, kernel any, args ...any) []*Run {
	notebook := host.Current()
	runs := make([]*Run, len(configs))
	defer notebook.Progress(sweepLabel, len(configs), len(configs))
	for i, c := range configs {
		notebook.Progress(sweepLabel, i, len(configs))
		run, misuse := c.run(kernel, args, true)
		failOn("LaunchError", misuse)
		runs[i] = run
	}
	return runs
}

const sweepLabel = "Sweeping shapes"
