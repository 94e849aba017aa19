package check

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"warpbook/gpu/internal/recent"
	"warpbook/internal/cell/buffers"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

// Equal checks that got is exactly want. They may be numbers, bools, strings, slices,
// arrays, gpu.Buffers, structs or maps. Numbers are compared by value whatever their
// types, so Equal(sum[0], 2048) works; a float64 is first rounded if the other is a
// float32, and NaN equals NaN.
//
// A failure names the first wrong element and the thread that wrote it, and gives the call
// to display.Why that explains it.
func Equal(got, want any) { Close(got, want, 0) }

// Close is [Equal] for results whose rounding may differ, such as a sum taken in another
// order. Each number may be off by tolerance × |want|, or by tolerance itself where
// |want| is below 1. 1e-4 suits most float32 kernels.
func Close(got, want any, tolerance float64) {
	if !(tolerance >= 0) || math.IsInf(tolerance, 1) {
		fail("the tolerance must be a number from 0 up, such as 1e-4, not %v", tolerance)
	}
	c := comparer{tolerance: tolerance}
	g, w := contents(got), contents(want)
	if !isList(g) || !isList(w) || g.Len() != w.Len() {
		if d := c.compare(g, w, 0); d != nil {
			fail("%s %s", "the result"+d.path, d.text)
		}
		return
	}
	var first *difference
	index, wrong := 0, 0
	for i := range g.Len() {
		if d := c.compare(g.Index(i), w.Index(i), 0); d != nil {
			if wrong++; wrong == 1 {
				first, index, c.brief = d, i, true
			}
		}
	}
	if first != nil {
		name, author := blame(got, index)
		fail("%s%s %s; %s wrong%s", name, first.path, first.text, share(wrong, g.Len()), author)
	}
}

// contents fetches a buffer's elements.
func contents(x any) reflect.Value {
	holder, ok := x.(buffer.Holder)
	if !ok {
		return reflect.ValueOf(x)
	}
	b := buffer.Of(holder)
	if b == nil {
		fail("that gpu.Buffer is nil; make one with gpu.ToDevice or gpu.Alloc")
	}
	elements, err := buffers.Contents(b)
	if err != nil {
		fail("%v", err)
	}
	return elements
}

// blame names an element of an array, and says on a new line who wrote it, if that is known.
func blame(array any, i int) (name, author string) {
	name = fmt.Sprintf("result[%d]", i)
	launch, view := recent.Writer(array)
	if launch == nil {
		return name, ""
	}
	inKernel, moved := elementName(launch, view, i)
	if !moved {
		name = inKernel
	}
	author = fmt.Sprintf("\nIn the launch of %s (grid %s, block %s), %s %s.",
		launch.Kernel, launch.Grid.Size(), launch.Block.Size(), inKernel, whoWrote(launch, view.Claim(i)))
	if array, index, ok := strings.Cut(inKernel, "["); ok && view.Claim(i).Written() && launch.WhyNoValues == "" {
		call := "To see why, with the run of that launch: display.Why(run"
		if last := LastRun(); last != nil && slices.Equal(record.Of(last).Arrays, launch.Arrays) {
			call = "To see why: display.Why(" + lastRunCall
		}
		author += fmt.Sprintf("\n%s, %q, %s)", call, array, strings.TrimSuffix(index, "]"))
	}
	return name, author
}
