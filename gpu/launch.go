package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/recent"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

// Launch runs a kernel once for every thread of a grid of blocks, and returns when all
// are done. The grid and the block are each an int or a [Dim3]. The kernel is a
// func(Thread, ...) or a [Kernel], and args fill its other parameters. Slices, captured
// or passed, are copied to the device, and back if the kernel writes them.
//
// A finding that is an error fails the cell; warnings and hints are shown. To look at a
// launch that goes wrong, use [Try].
func Launch(grid, block, kernel any, args ...any) *Run {
	return Config{Grid: grid, Block: block}.Launch(kernel, args...)
}

// Try is [Launch] for showing a bug: it shows nothing, and returns the findings that are
// errors as an error. The Run is never nil.
func Try(grid, block, kernel any, args ...any) (*Run, error) {
	return Config{Grid: grid, Block: block}.Try(kernel, args...)
}

// Config is a launch's shape and options. The zero value of every option is the default.
type Config struct {
	Grid, Block any     // each an int or a Dim3
	Device      *Device // nil for [Current]
	// Seed picks the order of the simulator's blocks and warps.
	Seed int
	// Unchecked runs at full speed, with no race checks, owners or counters. Bounds are always checked.
	Unchecked bool
	// FastMath lets a card use fused and approximate arithmetic.
	FastMath bool
	// SharedBytes is the size of a CUDA C kernel's extern __shared__ array: the third number in <<<>>>.
	SharedBytes int
	// SharedOptIn allows more than 49,152 bytes of shared memory a block.
	SharedOptIn bool
	// Registers is how many a thread is assumed to use on the simulator. If it is unset, that is estimated.
	Registers int
	// MaxRegisters caps the registers that the CUDA compiler may give a thread.
	MaxRegisters int
	// Label names the launch in pictures, such as display.Compare.
	Label string
	// Kernel, if set, is launched in place of the one that is passed, so that a [Sweep] can vary it.
	Kernel any
}

// Launch is [Launch] with this shape and these options.
func (c Config) Launch(kernel any, args ...any) *Run {
	run, err := c.Try(kernel, args...)
	if launch := record.Of(run); len(launch.Findings) > 0 {
		host.Current().Report(launch, launch.Findings)
		if advice := launch.TraceAdvice(launch.Findings[0]); err != nil && advice != "" {
			err = fmt.Errorf("%w\n%s, with the run that gpu.Try returns", err, advice)
		}
	}
	failOn("LaunchError", err)
	tellIfUnchecked(run, c)
	tellIfTooManyRegisters(run)
	return run
}

// Try is [Try] with this shape and these options.
func (c Config) Try(kernel any, args ...any) (*Run, error) {
	run, _ := c.run(kernel, args, false)
	recent.Add(record.Of(run))
	return run, errorOf(run)
}

// errorOf joins the findings that are errors.
func errorOf(run *Run) error {
	isError := func(f Finding) bool { return f.Level == Error }
	if !slices.ContainsFunc(run.Findings, isError) {
		return nil
	}
	var messages []string
	for _, f := range run.Findings {
		if isError(f) {
			messages = append(messages, f.Message)
		}
	}
	return errors.New(strings.Join(messages, "\n\n"))
}
