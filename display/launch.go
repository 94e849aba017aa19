package display

import (
	"warpbook/display/internal/picture"
	"warpbook/gpu"
	"warpbook/internal/run/record"
)

// Owners shows which thread wrote each element of an array: a slice or gpu.Buffer that
// the launch had, or its name in the kernel, such as "out". It marks and counts unwritten
// elements and idle threads. Each of the elements, up to 64, is spelled out with the
// kernel's own index arithmetic, in its owner's values:
//
//	display.Owners(run, out, 1337) // block 5, thread 57: i = 5 × 256 + 57 = 1337
//
// A small array gets arrows from its threads, a longer one a table and a summary of
// ranges, and a matrix or a volume a map of block tiles. Click an element for its
// owner and, in a small launch, its readers.
func Owners(run *gpu.Run, array any, elements ...int) Output {
	return owners("Owners", run, array, nil, elements)
}

// OwnersAs is [Owners] for an array whose shape you give: the length of a row, the number
// of rows and, for a volume, the number of planes.
//
//	display.OwnersAs(run, pixels, gpu.Dim(128, 64), 35*128+20)
func OwnersAs(run *gpu.Run, array any, shape gpu.Dim3, elements ...int) Output {
	return owners("OwnersAs", run, array, &shape, elements)
}

func owners(function string, run *gpu.Run, array any, given *gpu.Dim3, elements []int) Output {
	l := recordOf(function, run)
	if l.Refused {
		return show(picture.Summary(l))
	}
	view, err := l.Find(array)
	failIf(function, err)
	var shape record.Dim
	if given != nil {
		shape = record.Dim(*given)
		if min(shape.X, shape.Y, shape.Z) < 1 || float64(shape.X)*float64(shape.Y)*float64(shape.Z) != float64(view.Len) {
			fail(function, "%s has %d elements, which do not make a shape of %s; give it as gpu.Dim(width, height) or gpu.Dim(width, height, depth)", view.Name, view.Len, shape.Size())
		}
	}
	if len(elements) > picture.MaxElements {
		fail(function, "it can spell out %d elements, not %d; run.Owner(array, i) gives any number of them", picture.MaxElements, len(elements))
	}
	for _, i := range elements {
		checkElement(function, view, i)
	}
	return show(picture.Owners(l, view, shape, elements))
}

func checkElement(function string, view *record.Array, i int) {
	if i < 0 || i >= view.Len {
		fail(function, "%s[%d] is out of range (len %d)", view.Name, i, view.Len)
	}
}

// Warps shows one block cut into warps, and for each source line which of a warp's 32
// lanes were active, masked, exited or waiting at a barrier. Long loops are folded.
//
// The block is its number, or its index along every axis of a 2-D or 3-D grid:
//
//	display.Warps(run, 7)
//	display.Warps(run, gpu.Dim(1, 2)) // BlockIdx.X == 1, BlockIdx.Y == 2
func Warps(run *gpu.Run, block any) Output {
	l := recordOf("Warps", run)
	if l.Refused {
		return show(picture.Summary(l))
	}
	return show(picture.Warps(l, numberIn("Warps", "block", "grid", l.Grid, block)))
}

// Memory shows what each load and store in the kernel cost, against the ideal: 32-byte
// sectors for global memory, and wavefronts and bank conflicts for shared memory. For the
// most wasteful ones it draws where the lanes of one warp landed.
func Memory(run *gpu.Run) Output { return show(picture.Memory(recordOf("Memory", run))) }

// SMs shows the blocks on the device's SMs, in waves, with the partly filled last wave
// (the tail). On a card the placement is recorded; on the simulator it is a model. One SM
// is opened up to show its warps on four sub-partitions, always as a model.
func SMs(run *gpu.Run) Output { return show(picture.SMs(recordOf("SMs", run))) }

// Occupancy shows how much of an SM the launch's blocks can fill, whether threads,
// blocks, registers or shared memory limit that, and the figure at other block sizes.
func Occupancy(run *gpu.Run) Output { return show(picture.Occupancy(recordOf("Occupancy", run))) }

// Time shows where a launch's time goes, by estimate: how long each part of the device is
// busy, a roofline, the costliest lines, and the change that is most likely to help. On a
// card the measured time stands beside it.
func Time(run *gpu.Run) Output { return show(picture.Time(recordOf("Time", run))) }

// Compare sets launches side by side in a table and a plot: threads, idle threads,
// unwritten elements, occupancy, waves, sectors, bank conflicts, registers, local memory, the
// estimated time and, on a card, the measured one. It ranks them, and says why the fastest wins.
// A refused launch is a row that says why. Among the runs of a gpu.Sweep, one whose
// output differs is flagged:
//
//	display.Compare(gpu.Sweep(gpu.Shapes(n, 32, 256, 1024), kernel)...)
func Compare(runs ...*gpu.Run) Output { return show(picture.Compare(recordsOf("Compare", runs), nil)) }

// CompareOwners is [Compare] with the owner of one element of an array under each launch:
//
//	display.CompareOwners(out, 1337, runs...)
func CompareOwners(array any, element int, runs ...*gpu.Run) Output {
	launches := recordsOf("CompareOwners", runs)
	owners := &picture.Element{Index: element, Arrays: make([]*record.Array, len(launches))}
	for i, l := range launches {
		view, err := l.Find(array)
		switch {
		case err == nil:
			checkElement("CompareOwners", view, element)
			owners.Arrays[i] = view
		case !l.Refused && l.Checked:
			fail("CompareOwners", "run %d: %v", i, err)
		}
	}
	return show(picture.Compare(launches, owners))
}

func recordOf(function string, run *gpu.Run) *record.Launch {
	if run == nil || record.Of(run) == nil {
		fail(function, "the run is nil or empty; pass one that gpu.Launch, gpu.Try or gpu.Sweep returned")
	}
	return record.Of(run)
}

func recordsOf(function string, runs []*gpu.Run) []*record.Launch {
	if len(runs) == 0 {
		fail(function, "there are no runs to compare; pass some, such as gpu.Sweep(shapes, kernel)...")
	}
	launches := make([]*record.Launch, len(runs))
	for i, run := range runs {
		launches[i] = recordOf(function, run)
	}
	return launches
}
