package display

import (
	"reflect"
	"slices"

	"warpbook/display/internal/picture"
	"warpbook/gpu"
	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

// Why shows where an element's value came from: the statement that wrote it with its
// operands, what led to those, and the elements of each input that fed it. For a NaN or an
// infinity it names the operation that made one. The array is given as to [Owners]:
//
//	display.Why(run, c, 0)
//
// It runs part of the launch again, from the inputs that the launch had.
func Why(run *gpu.Run, array any, index int) Output {
	l := recordOf("Why", run)
	if l.Refused {
		return show(picture.Summary(l))
	}
	view, err := l.View(array)
	failIf("Why", err)
	checkElement("Why", view, index)
	d, err := valuesOf("Why", l).Why(host.Current().Context(), view, index)
	failIf("Why", err)
	return show(picture.Why(l, d))
}

// Trace shows one thread's lines in order, with every value assigned, index used and
// condition tested. Long loops are folded. The block and the thread are each a number, or
// an index along every axis:
//
//	display.Trace(run, 5, 57)
//	display.Trace(run, gpu.Dim(1, 2), gpu.Dim(0, 3))
//
// It runs part of the launch again, from the inputs that the launch had.
func Trace(run *gpu.Run, block, thread any) Output {
	l := recordOf("Trace", run)
	if l.Refused {
		return show(picture.Summary(l))
	}
	t := record.Thread{Block: numberIn("Trace", "block", "grid", l.Grid, block), Thread: numberIn("Trace", "thread", "block", l.Block, thread)}
	trace, err := valuesOf("Trace", l).Trace(host.Current().Context(), t)
	failIf("Trace", err)
	return show(picture.Trace(l, t, trace))
}

// Step shows a slider that goes forwards and backwards through one block, given as to [Warps].
// In each step one warp runs one line; a drop-down makes it go by barrier or by loop round. The picture has
// the source with each warp's place, that warp's variables by lane, arrows for a shuffle, and shared memory with what just changed.
//
// At step 0, and where there are no widgets, it shows shared memory at each barrier.
func Step(run *gpu.Run, block any) Output {
	l := recordOf("Step", run)
	if l.Refused {
		return show(picture.Summary(l))
	}
	number := numberIn("Step", "block", "grid", l.Grid, block)
	steps, err := valuesOf("Step", l).Steps(host.Current().Context(), number)
	failIf("Step", err)
	at := 0 // the move on show, so that another way to go starts from there
	slider := func(label string, moves []int) Output {
		start, found := slices.BinarySearch(moves, at)
		if !found {
			start--
		}
		return control(output.Control{Label: label, Max: len(moves) - 1, Step: 1, Value: start}, func(i int) Output {
			if at = moves[i]; at == 0 {
				return show(picture.Barriers(l, number, steps))
			}
			state, err := steps.After(host.Current().Context(), at)
			failIf("Step", err)
			return show(picture.Step(l, number, steps, at, state))
		})
	}
	stops := stopsOf(steps)
	ways := slices.DeleteFunc([]string{"step", "barrier", "loop round"}, func(way string) bool { return len(stops[way]) == 0 })
	if len(ways) < 2 {
		return slider("step", append([]int{0}, stops["step"]...))
	}
	return Choice("go by", ways, func(way string) Output { return slider(way, append([]int{0}, stops[way]...)) })
}

// stopsOf returns the moves at which each way through a block stops.
func stopsOf(steps *record.Steps) map[string][]int {
	stops := map[string][]int{}
	for i, move := range steps.Moves {
		if stops["step"] = append(stops["step"], i+1); move.Tests {
			stops["loop round"] = append(stops["loop round"], i+1)
		}
	}
	for _, barrier := range steps.Barriers {
		stops["barrier"] = append(stops["barrier"], min(barrier.Move, len(steps.Moves)))
	}
	return stops
}

func valuesOf(function string, l *record.Launch) record.Values {
	if l.Values == nil {
		fail(function, "the launch cannot be run again: %s", l.WhyNoValues)
	}
	return l.Values
}

func failIf(function string, err error) {
	if err != nil {
		fail(function, "%v", err)
	}
}

// numberIn returns the number of a block in its grid, or of a thread in its block.
func numberIn(function, part, whole string, size record.Dim, which any) int {
	if dim, ok := which.(gpu.Dim3); ok {
		index := record.Dim(dim)
		// gpu.Dim makes sizes, so it fills an axis that was left out with 1. Nothing has
		// that index along an axis of size 1.
		if size.Z == 1 && index.Z == 1 {
			index.Z = 0
			if size.Y == 1 && index.Y == 1 {
				index.Y = 0
			}
		}
		if min(index.X, index.Y, index.Z) < 0 || index.X >= size.X || index.Y >= size.Y || index.Z >= size.Z {
			fail(function, "there is no %s (%d, %d, %d) in a %s of %s; the last is %[1]s %[7]s",
				part, index.X, index.Y, index.Z, whole, size.Size(), size.Name(size.Index(size.Count()-1)))
		}
		return size.Number(index)
	}
	number := -1
	switch v := reflect.ValueOf(which); {
	case v.CanInt():
		number = int(v.Int())
	case v.CanUint():
		number = int(v.Uint())
	default:
		fail(function, "the %s must be a number such as 7 or an index such as gpu.Dim(1, 2), not %T", part, which)
	}
	if number < 0 || number >= size.Count() {
		fail(function, "there is no %s %v; the %s has %[1]ss 0 to %[4]d", part, which, whole, size.Count()-1)
	}
	return number
}
