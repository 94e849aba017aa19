package display_test

import (
	"bytes"
	"testing"

	"warpbook/internal/test/labtest"
)

// awkward is pictures that need more width than the manual's examples.
var awkward = []example{
	{"hatched", `out := make([]int32, 3000)
func mark(t gpu.Thread, out []int32) {
	if i := t.Global().X; i < len(out) {
		out[i] = 1
	}
}
short, _ := gpu.Try(2, 1024, mark, out)
display.Owners(short, out, 1020)`},
	{"blocks", "display.Owners(gpu.Launch(1000, 3, mark, out), out, 1020)"},
	{"close-up", `pixels := make([]int32, 24*24)
display.OwnersAs(gpu.Launch(1, gpu.Dim(12, 12, 4), func(t gpu.Thread) { pixels[t.Warp()*32+t.Lane()] = 1 }), pixels, gpu.Dim(24, 24))`},
	{"parts", `points := make([]struct{ X, Y, Z float32 }, 4)
display.Owners(gpu.Launch(1, 8, func(t gpu.Thread) {
	if i := t.ThreadIdx.X; i%2 == 0 {
		points[i/2].X = 1
	} else {
		points[i/2].Y = 2
	}
}), points, 1)`},
	{"long-lines", `table := make([]int32, 48)
for k := range table {
	table[k] = int32(47 - k)
}
display.Warps(gpu.Launch(1, 32, func(t gpu.Thread) {
	for position := range table {
		if table[position] == int32(t.ThreadIdx.X) && position < len(table) && t.ThreadIdx.X < len(out) {
			out[t.BlockIdx.X*t.BlockDim.X+t.ThreadIdx.X] = int32(position)
		}
	}
}), 0)`},
	{"compare", `shapes := gpu.Shapes(1<<20, 32, 256, 1024, 2048)
shapes[0].Label = "one warp to a block"
large := make([]int32, 1<<20)
display.CompareOwners(large, 1000000, gpu.Sweep(shapes, mark, large)...)`},
	{"floats", `display.Step(gpu.Launch(1, 64, func(t gpu.Thread) {
	tile := gpu.Shared[float32](t, 64)
	tile[t.ThreadIdx.X] = -1e-7 / float32(t.ThreadIdx.X+3)
	t.SyncThreads()
}), 0)`},
	{"control", `display.Slider("threads", 0, 64, 32, func(threads int) display.Output { return display.Warps(gpu.Launch(1, threads, mark, out), 0) })`},
	{"error", "gpu.Launch(2, 64, func(t gpu.Thread) { out[t.ThreadIdx.X] += 1 })"},
}

// A window of 1280 px with the file browser open leaves an output about 828.
func TestPicturesAreWholeAt1280Pixels(t *testing.T) {
	g := openGallery(t, "first.ipynb", awkward)
	for i, cell := range g.RunAll() {
		if cell.Failed != (g.examples[i].name == "error") {
			t.Fatalf("%s shows %q", g.examples[i].name, cell.Text)
		}
	}
	if width := labtest.Eval[int](g.Lab, "document.querySelector('.wb').parentElement.offsetWidth"); width > 850 {
		t.Errorf("an output is %d px wide, so the file browser is closed", width)
	}
	g.checkWhole("1280 px")
	g.saveViews("narrow")

	// Another notebook has the same drawing, later in the page than that in the tab which it hides.
	const drawing = ".jp-NotebookPanel:not(.lm-mod-hidden) .wb-live svg"
	alone := g.Screenshot(drawing)
	g.Write("second.ipynb", g.examples[0].code)
	g.OpenTab("second.ipynb")
	g.RunAll()
	g.WaitFor("document.querySelector('.jp-NotebookPanel.lm-mod-hidden .wb-live svg')")
	if !bytes.Equal(g.Screenshot(drawing), alone) {
		t.Error("a hatched drawing looks different beside a hidden tab")
	}
}
