package check

import (
	"cmp"
	"reflect"
	"strings"
	"sync/atomic"

	"warpbook/gpu"
	"warpbook/gpu/internal/launch"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

// Case is one launch for [Kernel] to try, and what it should compute.
type Case struct {
	// Args are the kernel's arguments after its gpu.Thread.
	Args []any
	// Got is the slice or gpu.Buffer that the kernel writes, or a []any of several, and
	// Want is what it should hold afterwards.
	Got, Want any
	// Size is how many threads the grid must cover: an int or a gpu.Dim3. It is n if left out.
	Size any
	// Grid is the grid itself, in place of Size.
	Grid any
	// Also makes further checks of the launch, such as [WrittenOnce] or [MaxSectors].
	Also func(run *gpu.Run)
}

// Trials says what [Trials.Kernel] tries. The zero value of each field is its default.
type Trials struct {
	// Sizes are the values of n: by default 1, 2, 31, 32, 33, 100, 255, 256, 257, 1000 and 2051.
	Sizes []int
	// Blocks are block shapes, each an int or a gpu.Dim3: by default 32, 100 and 256.
	Blocks []any
	// Seeds is how many orders of blocks and warps to try: by default 2.
	Seeds int
	// Tolerance is as for [Close]. By default results must be equal.
	Tolerance float64
	// Device is the simulated T4 by default, whatever gpu.Use was told.
	Device *gpu.Device
}

// Kernel tries a kernel at awkward sizes, in several block shapes and in several orders.
// For each launch it calls setup, which makes new arrays for size n and works out the
// right answer in plain Go. Every launch must be [Clean] and give that answer.
//
//	check.Kernel(double, func(n int, block gpu.Dim3) check.Case {
//		data, want := make([]int32, n), make([]int32, n)
//		for i := range n {
//			data[i], want[i] = int32(i), int32(2*i)
//		}
//		return check.Case{Args: []any{data}, Got: data, Want: want}
//	})
//
// Use [Trials] to choose the sizes, the blocks or a tolerance.
func Kernel(kernel any, setup func(n int, block gpu.Dim3) Case) { Trials{}.Kernel(kernel, setup) }

// Kernel is the function [Kernel] with these trials. It stops at the first that fails.
func (t Trials) Kernel(kernel any, setup func(n int, block gpu.Dim3) Case) {
	if setup == nil || t.Seeds < 0 {
		fail("check.Kernel needs a setup function, and a number of seeds that is not negative")
	}
	if len(t.Sizes) == 0 {
		t.Sizes = []int{1, 2, 31, 32, 33, 100, 255, 256, 257, 1000, 2051}
	}
	if len(t.Blocks) == 0 {
		t.Blocks = []any{32, 100, 256}
	}
	for _, n := range t.Sizes {
		for _, shape := range t.Blocks {
			block := dim(shape, "a block", 1)
			for seed := range cmp.Or(t.Seeds, 2) {
				c := setup(n, block)
				t.try(kernel, c, n, gpu.Config{Grid: c.grid(n, block), Block: block, Seed: seed, Device: cmp.Or(t.Device, gpu.T4)})
			}
		}
	}
}

var lastRun atomic.Pointer[gpu.Run]

// LastRun returns the launch that [Kernel] made last, or nil. After a failure it is the
// one that failed, for display.Why, display.Memory and the other pictures.
func LastRun() *gpu.Run { return lastRun.Load() }

const lastRunCall = "check.LastRun()"

func (t Trials) try(kernel any, c Case, n int, config gpu.Config) {
	results := c.results()
	defer func() {
		r := recover()
		if failure, ok := r.(*host.Failure); ok {
			fail("with n = %d, grid %s, block %s and Seed %d:\n%s",
				n, record.Dim(dim(config.Grid, "", 0)).Size(), record.Dim(dim(config.Block, "", 0)).Size(), config.Seed, failure.Message)
		}
		if r != nil {
			panic(r)
		}
	}()
	run, err := config.Try(launch.Bounded{Kernel: kernel}, c.Args...)
	lastRun.Store(run)
	record.Of(run).Expression = lastRunCall
	if err != nil {
		fail("%s", strings.TrimSpace(err.Error()+"\n"+record.Of(run).TraceAdvice(record.Of(run).Findings[0])))
	}
	Clean(run)
	for _, r := range results {
		Close(r.got, r.want, t.Tolerance)
	}
	if c.Also != nil {
		c.Also(run)
	}
}

type result struct{ got, want any }

// results pairs Got with Want, and refuses a case that would pass whatever the kernel did.
func (c Case) results() []result {
	if c.Got == nil && c.Want == nil && c.Also != nil {
		return nil
	}
	got, several := c.Got.([]any)
	want, _ := c.Want.([]any)
	if !several {
		got, want = []any{c.Got}, []any{c.Want}
	}
	if len(got) == 0 || len(got) != len(want) {
		fail("a check.Case with several results needs a []any of the same length for Got and for Want")
	}
	results := make([]result, len(got))
	for i := range got {
		g, w := reflect.ValueOf(got[i]), reflect.ValueOf(want[i])
		_, isBuffer := got[i].(buffer.Holder)
		switch {
		case g.Kind() != reflect.Slice && !isBuffer || !w.IsValid():
			fail("a check.Case needs Got, the slice or gpu.Buffer that the kernel writes, and Want, what it should hold afterwards")
		case g.Type() == w.Type() && g.Pointer() == w.Pointer() && (isBuffer || g.Len() > 0):
			fail("Got and Want of a check.Case are the same array, so they would always agree; work out Want in a copy")
		}
		results[i] = result{got[i], want[i]}
	}
	return results
}

func (c Case) grid(n int, block gpu.Dim3) gpu.Dim3 {
	size := gpu.Dim(n)
	switch {
	case c.Grid != nil && c.Size != nil:
		fail("a check.Case takes a Size or a Grid, not both")
	case c.Grid != nil:
		return dim(c.Grid, "a grid", 1)
	case c.Size != nil:
		size = dim(c.Size, "a size", 0)
	}
	return gpu.Dim(max(1, gpu.Blocks(size.X, block.X)), max(1, gpu.Blocks(size.Y, block.Y)), max(1, gpu.Blocks(size.Z, block.Z)))
}

func dim(shape any, what string, least int) gpu.Dim3 {
	d, ok := shape.(gpu.Dim3)
	if v := reflect.ValueOf(shape); v.CanInt() {
		d, ok = gpu.Dim(int(v.Int())), true
	}
	if !ok || min(d.X, d.Y, d.Z) < least {
		fail("%s is an int or a gpu.Dim(x, y, z), at least %d along each axis, not %#v", what, least, shape)
	}
	return d
}
