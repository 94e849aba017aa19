package report

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
)

// maxThreads is the most threads that a launch can number. A card would need weeks for them.
const maxThreads = 1 << 56

// Refusal returns the finding for a launch that cannot start.
func Refusal(summary, fix string) *record.Finding {
	f := &record.Finding{Kind: record.BadLaunch, Count: 1, Summary: summary, Fix: fix}
	f.Message = message(record.Shape{}, f)
	return f
}

// badShape uses the name that CUDA 12 gives the error; CUDA 13 calls it "invalid argument".
func badShape(fix, format string, args ...any) *record.Finding {
	return Refusal("launch refused (CUDA: invalid configuration argument): "+fmt.Sprintf(format, args...)+".", fix)
}

// Shape returns why every device refuses a shape, or nil.
func Shape(in language.Language, s record.Shape) *record.Finding {
	say := in.Words()
	grid, block := s.Grid.Axes(), s.Block.Axes()
	if slices.Min(grid[:]) < 1 {
		return empty(say, "grid", s.Grid, "A grid needs at least 1 block. n/threadsPerBlock is 0 when n is small: "+say.BlocksFor+" rounds up. If n is 0, skip the launch.")
	}
	if slices.Min(block[:]) < 1 {
		return empty(say, "block", s.Block, "A block needs at least 1 thread; 256 is a good start.")
	}
	if threads := float64(block[0]) * float64(block[1]) * float64(block[2]); threads > device.MaxBlockThreads {
		size := fmt.Sprintf("%.0f", threads)
		if size != s.Block.Size() {
			size = s.Block.Size() + " = " + size
		}
		return badShape(smallerBlock(s), "a block of %s threads is over the limit of %d threads a block", size, device.MaxBlockThreads)
	}
	if limit := device.MaxBlock[2]; block[2] > limit {
		return badShape(fmt.Sprintf("Put the long side along x: %s(%d, %d, %d) would work.", say.Dim, block[2], block[1], block[0]),
			"the block %s has %d threads along z, and the limit is %d", s.Block.Size(), block[2], limit)
	}
	for axis, limit := range device.MaxGrid {
		if grid[axis] > limit {
			return badShape(fmt.Sprintf("Only x can be long. Launch at most %d blocks along %c, and let each thread loop over several elements.", limit, "xyz"[axis]),
				"the grid %s has %d blocks along %c, and the limit is %d", s.Grid.Size(), grid[axis], "xyz"[axis], limit)
		}
	}
	if s.Grid.Count() > maxThreads/s.Block.Count() {
		return Refusal(fmt.Sprintf("launch refused: the grid %s has more than 2^56 threads, which is Warpbook's limit.", s.Grid.Size()), "Launch a smaller grid.")
	}
	return nil
}

func empty(say *language.Words, what string, d record.Dim, fix string) *record.Finding {
	if d.X > 0 {
		fix = "Every axis needs a size of at least 1. " + say.UnsetAxes
	}
	return badShape(fix, "the %s has size %s", what, d.Size())
}

// smallerBlock suggests a shape that covers as much as s does.
func smallerBlock(s record.Shape) string {
	block := record.Dim{X: 256, Y: 1, Z: 1}
	if s.Block.Z > 1 {
		block = record.Dim{X: 8, Y: 8, Z: 4}
	} else if s.Block.Y > 1 {
		block = record.Dim{X: 16, Y: 16, Z: 1}
	}
	cover := func(blocks, was, now int) int { return (blocks*was + now - 1) / now }
	grid := record.Dim{X: cover(s.Grid.X, s.Block.X, block.X), Y: cover(s.Grid.Y, s.Block.Y, block.Y), Z: cover(s.Grid.Z, s.Block.Z, block.Z)}
	fix := fmt.Sprintf("Use more, smaller blocks: a grid of %s blocks of %s threads covers as much.", grid.Size(), block.Size())
	if n := s.Grid.Count(); n > 1 && n <= device.MaxBlockThreads {
		fix += fmt.Sprintf(" Or did you swap the two? The grid comes first: %s blocks of %s threads would work.", s.Block.Size(), s.Grid.Size())
	}
	return fix
}

// Shared returns why a device refuses so much shared memory a block, or nil.
func Shared(j *job.Job, spec *device.Spec, optIn bool) *record.Finding {
	in, bytes := j.Kernel.Language, j.SharedBytes
	const refused = "launch refused (CUDA: invalid argument): a block needs %d bytes of shared memory, and the limit %s is %d.%s"
	switch {
	case bytes > spec.SharedOptIn:
		return Refusal(fmt.Sprintf(refused, bytes, "on the "+spec.Label()+", even with "+in.Words().OptIn+",", spec.SharedOptIn, sharedSizes(j)),
			"Use smaller shared arrays, or smaller blocks if the arrays grow with the block.")
	case bytes > device.SharedWithoutOpt && !optIn:
		return Refusal(fmt.Sprintf(refused, bytes, "by default", device.SharedWithoutOpt, sharedSizes(j)),
			fmt.Sprintf("Use smaller shared arrays, or ask for up to %d bytes with %s.", spec.SharedOptIn, in.Words().AskForShared))
	}
	return nil
}

// sharedSizes spells out what the largest shared arrays take.
func sharedSizes(j *job.Job) string {
	type array struct {
		text  string
		bytes int
	}
	var all []array
	for i, s := range j.Kernel.Shared {
		if n, elem := j.Shared[i].Len, s.Elem; !s.Dynamic {
			counts := fmt.Sprint(n)
			for ; elem.Kind == ir.Array; elem = elem.Elem {
				counts += fmt.Sprint(" × ", elem.Len)
			}
			all = append(all, array{fmt.Sprintf("%s is %s elements × %s = %d", s.Name, counts, plural.Count(elem.Size, "byte"), n*s.Elem.Size), n * s.Elem.Size})
		}
	}
	if j.Call != nil && j.Call.DynamicBytes > 0 {
		all = append(all, array{fmt.Sprintf("the launch asks for %d bytes of dynamic shared memory", j.Call.DynamicBytes), j.Call.DynamicBytes})
	}
	slices.SortStableFunc(all, func(a, b array) int { return b.bytes - a.bytes })
	var texts []string
	for _, a := range all[:min(4, len(all))] {
		texts = append(texts, a.text)
	}
	return " Of that, " + strings.Join(texts, "; ") + "."
}

// Registers returns why a block does not fit in an SM's registers, or nil.
func Registers(in language.Language, blockThreads, registers int) *record.Finding {
	most := device.WarpsWithRegisters(registers) * device.WarpSize
	if blockThreads <= most {
		return nil
	}
	limit := registers
	for device.WarpsWithRegisters(limit) < device.Warps(blockThreads) {
		limit--
	}
	return Refusal(fmt.Sprintf("launch refused (CUDA: too many resources requested for launch): %d threads with %d registers each do not fit in the %d registers of an SM.",
		blockThreads, registers, device.RegistersPerSM),
		fmt.Sprintf("Use blocks of at most %d threads, or cap the registers with %s.", most, fmt.Sprintf(in.Words().CapRegisters, limit)))
}
