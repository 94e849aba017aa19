package gpu

import (
	"errors"
	"hash/maphash"
	"slices"

	"warpbook/gpu/internal/job"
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
func Sweep(configs []Config, kernel any, args ...any) []*Run {
	notebook := host.Current()
	runs := make([]*Run, len(configs))
	defer notebook.Progress(sweepLabel, len(configs), len(configs))
	for i, c := range configs {
		notebook.Progress(sweepLabel, i, len(configs))
		a := attempt{Config: c, inSweep: true}
		runs[i] = a.run(kernel, args)
		failOn("LaunchError", a.misuse)
	}
	return runs
}

const sweepLabel = "Sweeping shapes"

// outputs is what the arrays that a job can change held before it ran.
type outputs []output

type output struct {
	*job.Allocation
	data    []byte
	defined []uint64
}

func saveOutputs(j *job.Job) (outputs, error) {
	var saved outputs
	for i := range j.Memory {
		o := output{Allocation: &j.Memory[i]}
		if !o.Use.Changes() {
			continue
		}
		data, err := o.Bytes()
		if err != nil {
			return nil, err
		}
		if o.data = slices.Clone(data); o.Buffer != nil {
			o.defined = slices.Clone(o.Buffer.Defined)
		}
		saved = append(saved, o)
	}
	return saved, nil
}

var digestSeed = maphash.MakeSeed()

// digestNow identifies what the arrays hold now. It is never 0.
func (saved outputs) digestNow() (uint64, error) {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	for _, o := range saved {
		data, err := o.Bytes()
		if err != nil {
			return 0, err
		}
		_, _ = hash.Write(data) // it never fails
	}
	return hash.Sum64() | 1, nil
}

func (saved outputs) restore() (err error) {
	for _, o := range saved {
		data, failed := o.Bytes()
		if err = errors.Join(err, failed); failed != nil {
			continue
		}
		if copy(data, o.data); o.Buffer != nil {
			o.Buffer.ChangedOnHost()
			o.Buffer.Defined = o.defined
		}
	}
	return err
}
