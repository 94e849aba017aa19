package cuda

import (
	"iter"
	"time"
	"unsafe"

	"warpbook/gpu/internal/emit"
	"warpbook/gpu/internal/prove"
	"warpbook/internal/record"
)

// launch runs a build once, and returns its time on the card.
func (r *run) launch(b *build, pace prove.Pace) (total time.Duration, err error) {
	if err := r.clearTables(b); err != nil {
		return 0, err
	}
	b.Arguments(&r.arguments, r.job, r.params, pace)
	r.pointers = r.pointers[:0]
	for _, offset := range r.arguments.Offsets {
		r.pointers = append(r.pointers, uintptr(unsafe.Pointer(&r.arguments.Data[offset])))
	}
	grid := r.job.Grid
	if b.Facts.Whole {
		return r.launchPiece(b, record.Dim{}, grid)
	}
	for first, size := range pieces(grid, pace.PieceBlocks) {
		elapsed, err := r.launchPiece(b, first, size)
		if err != nil {
			return 0, err
		}
		total += elapsed
	}
	return total, nil
}

// pieces cuts a grid into boxes of at most some blocks, and yields the first block and the size of each.
func pieces(grid record.Dim, most int) iter.Seq2[record.Dim, record.Dim] {
	return func(yield func(first, size record.Dim) bool) {
		step := record.Dim{X: min(grid.X, most)}
		step.Y = min(grid.Y, most/step.X)
		step.Z = min(grid.Z, most/(step.X*step.Y))
		for z := 0; z < grid.Z; z += step.Z {
			for y := 0; y < grid.Y; y += step.Y {
				for x := 0; x < grid.X; x += step.X {
					if !yield(record.Dim{X: x, Y: y, Z: z}, record.Dim{X: min(step.X, grid.X-x), Y: min(step.Y, grid.Y-y), Z: min(step.Z, grid.Z-z)}) {
						return
					}
				}
			}
		}
	}
}

func (r *run) launchPiece(b *build, first, size record.Dim) (time.Duration, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	control, grid, block := r.tables, r.job.Grid, r.job.Block
	control.Before = [3]uint32{uint32(first.X), uint32(first.Y), uint32(first.Z)}
	control.Others = [3]uint32{uint32(grid.X - size.X), uint32(grid.Y - size.Y), uint32(grid.Z - size.Z)}
	if control != b.control {
		if err := r.upload(b.controlAddress, emit.Bytes([]emit.Control{control})); err != nil {
			return 0, err
		}
		b.control = control
	}
	err := r.quick(r.eventRecord, r.start, r.work)
	if err == nil {
		err = r.quick(r.launchKernel, b.function, uintptr(size.X), uintptr(size.Y), uintptr(size.Z),
			uintptr(block.X), uintptr(block.Y), uintptr(block.Z), uintptr(r.job.SharedBytes), r.work, uintptr(unsafe.Pointer(&r.pointers[0])), 0)
	}
	if err == nil {
		err = r.quick(r.eventRecord, r.end, r.work)
	}
	if err == nil {
		err = r.await()
	}
	if err == nil {
		err = r.ctx.Err()
	}
	return time.Duration(float64(r.milliseconds) * float64(time.Millisecond)), err
}

// eagerPolls is about 100 µs of asking whether a kernel has ended.
const eagerPolls = 400

// await waits for a launch and reads its time. Asking for the time until there is one
// sees a short kernel end 2 µs before waiting for the stream does.
func (c *Card) await() error {
	for range eagerPolls {
		if code := c.eventElapsed.Quick(uintptr(unsafe.Pointer(&c.milliseconds)), c.start, c.end); code == 0 {
			return nil
		} else if code != errNotReady {
			break
		}
	}
	if err := c.call(c.streamWait, c.work); err != nil {
		return err
	}
	return c.call(c.eventElapsed, uintptr(unsafe.Pointer(&c.milliseconds)), c.start, c.end)
}
