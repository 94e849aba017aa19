package costbench

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
)

//go:embed testdata/kernels.go
var kernels string

// workload is a kernel with its arguments, in five shapes.
type workload struct {
	name   string // the kernel's, and after a slash what tells two uses of it apart
	shapes []gpu.Config
	n      int
	arrays []array
}

type array func() any

func noise(i int) uint32 {
	h := uint32(i) * 2654435761
	h = (h ^ h>>15) * 2246822519
	return h ^ h>>13
}

func filled[T gpu.Number](n int, value func(i int) T) array {
	return func() any {
		values := make([]T, n)
		for i := range values {
			values[i] = value(i)
		}
		return values
	}
}

func floats(n int) array {
	return filled(n, func(i int) float32 { return float32(noise(i)>>8) / (1 << 24) })
}

func doubles(n int) array {
	return filled(n, func(i int) float64 { return float64(noise(i)) / (1 << 32) })
}

func pixels(n int) array { return filled(n, func(i int) uint8 { return uint8(noise(i)) }) }

func indexes(n, below int) array {
	return filled(n, func(i int) int32 { return int32(noise(i) % uint32(below)) })
}

func line(n int) []gpu.Config { return gpu.Shapes(n, 32, 64, 128, 256, 1024) }

func tree(n int) []gpu.Config { return gpu.Shapes(n, 64, 128, 256, 512, 1024) }

func plane(n int) []gpu.Config {
	return gpu.Shapes(gpu.Dim(n, n), gpu.Dim(8, 8), gpu.Dim(16, 16), gpu.Dim(32, 8), gpu.Dim(32, 32), gpu.Dim(4, 32))
}

func tiles(n int) []gpu.Config {
	return gpu.Shapes(gpu.Dim(n, n), gpu.Dim(8, 8), gpu.Dim(16, 16), gpu.Dim(32, 8), gpu.Dim(32, 16), gpu.Dim(16, 8))
}

func grids(block int, sizes ...int) (shapes []gpu.Config) {
	for _, grid := range sizes {
		shapes = append(shapes, gpu.Config{Grid: grid, Block: block})
	}
	return shapes
}

func blocks(grid any, sizes ...any) (shapes []gpu.Config) {
	for _, block := range sizes {
		shapes = append(shapes, gpu.Config{Grid: grid, Block: block})
	}
	return shapes
}

const k, m = 1 << 10, 1 << 20

func of(name string, shapes []gpu.Config, n int, arrays ...array) workload {
	return workload{name, shapes, n, arrays}
}

var rows = blocks(gpu.Dim(64, 64), gpu.Dim(32, 2), gpu.Dim(32, 4), gpu.Dim(32, 8), gpu.Dim(32, 16), gpu.Dim(32, 32))

// seen has the kernels whose times were known while the model was written.
var seen = []workload{
	of("saxpy", line(8*m), 8*m, floats(8*m), floats(8*m), floats(8*m)),
	of("saxpy/small", line(16*k), 16*k, floats(16*k), floats(16*k), floats(16*k)),
	of("scale", line(2*m), 2*m, floats(2*m), floats(2*m)),
	of("gridStride", grids(256, 8, 64, 132, 528, 4096), 4*m, floats(4*m), floats(4*m)),
	of("strided", line(2*m), 2*m, floats(16*m), floats(2*m)),
	of("gather", line(2*m), 2*m, indexes(2*m, 2*m), floats(2*m), floats(2*m)),
	of("gather/far", line(2*m), 2*m, indexes(2*m, 32*m), floats(32*m), floats(2*m)),
	of("rowSums", line(16*k), 16*k, floats(4*m), floats(16*k)),
	of("columnSums", line(4*k), 4*k, floats(4*m), floats(4*k)),
	of("stencil", plane(2*k), 2*k, floats(4*m), floats(4*m)),
	of("blur", plane(k), k, floats(m), floats(m)),
	of("horner", line(m), m, floats(m), floats(m)),
	of("horner64", line(m), m, doubles(m), doubles(m)),
	of("waves", line(512*k), 512*k, floats(512*k), floats(512*k)),
	of("bodies", line(4*k), 4*k, floats(4*k), floats(4*k)),
	of("mandelbrot", plane(k), k, indexes(m, 1)),
	of("collatz", line(128*k), 128*k, indexes(128*k, 1)),
	of("atomicSum", line(m), m, floats(m), floats(1)),
	of("atomicCount", line(2*m), 2*m, floats(2*m), indexes(1, 1)),
	of("histogram", line(m), m, indexes(m, 256), indexes(256, 1)),
	of("sharedHistogram", grids(256, 16, 132, 528, 2048, 16384), 4*m, indexes(4*m, 256), indexes(256, 1)),
	of("filterInRegisters", gpu.Shapes(256*k, 32, 64, 128, 256, 512), 256*k, floats(64), floats(257*k), floats(256*k)),
	of("filterInLocalMemory", gpu.Shapes(256*k, 32, 64, 128, 256, 512), 256*k, floats(64), floats(257*k), floats(256*k)),
	of("reduce1", tree(4*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce2", tree(4*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce3", tree(4*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce4", tree(2*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce5", tree(2*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce6", tree(2*m), 4*m, floats(4*m), floats(64*k)),
	of("reduce7", tree(128*k), 4*m, floats(4*m), floats(64*k)),
	of("transpose", plane(2*k), 2*k, floats(4*m), floats(4*m)),
	of("transposeTiled", rows, 2*k, floats(4*m), floats(4*m)),
	of("transposePadded", rows, 2*k, floats(4*m), floats(4*m)),
	of("matmul", tiles(512), 512, floats(256*k), floats(256*k), floats(256*k)),
	of("matmulTiled", tiles(512), 512, floats(256*k), floats(256*k), floats(256*k)),
	of("matmulRegisters", tiles(128), 512, floats(256*k), floats(256*k), floats(256*k)),
}

// unseen has the kernels that were written after the model was fixed.
var unseen = []workload{
	of("particles", line(2*m), 2*m, floats(12*m)),
	of("sparse", line(256*k), 256*k, indexes(2*m, 256*k), floats(2*m), floats(256*k), floats(256*k)),
	of("sobel", plane(2*k), 2*k, pixels(4*m), pixels(4*m)),
	of("options", line(m), m, floats(m), floats(m), floats(m)),
	of("integrate", line(256*k), 256*k, doubles(256*k)),
	of("search", line(256*k), 256*k, indexes(256*k, m), filled(m, func(i int) int32 { return int32(i) }), indexes(256*k, 1)),
	of("primes", line(128*k), 128*k, indexes(128*k, 1)),
	of("dot", line(2*m), 2*m, floats(2*m), floats(2*m), floats(1)),
	of("scan", line(2*m), 2*m, floats(2*m), floats(2*m)),
	of("softmax", line(2*k), 2*k, floats(m), floats(m)),
}

func (w workload) sweep(t *testing.T, d *gpu.Device) []*gpu.Run {
	t.Helper()
	name, _, _ := strings.Cut(w.name, "/")
	kernel, err := gpu.Compile(kernels, name)
	if err != nil {
		t.Fatal(err)
	}
	args := []any{w.n}
	for _, a := range w.arrays {
		args = append(args, a())
	}
	var runs []*gpu.Run
	for _, c := range w.shapes {
		if c.Device, c.Unchecked = d, !d.Simulated(); !d.Simulated() {
			runs = append(runs, gpu.Sweep([]gpu.Config{c}, kernel, args...)...)
		} else if run, err := c.Try(kernel, args...); err != nil {
			t.Fatal(w.name, err)
		} else {
			runs = append(runs, run)
		}
	}
	return runs
}

var recordTo = flag.String("record", "", "time the kernels on the card, and write the times to this file")

func TestRecord(t *testing.T) {
	if *recordTo == "" {
		t.Skip("needs -record and a card")
	}
	card, err := gpu.Card()
	if err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("# %s: the kernel, its registers and local bytes, and the median microseconds of each shape\n", card.Name())
	for _, w := range slices.Concat(seen, unseen) {
		runs := w.sweep(t, card)
		text += fmt.Sprint(w.name, " ", runs[0].Registers, " ", runs[0].LocalBytes)
		for _, run := range runs {
			if run.Elapsed == 0 {
				t.Errorf("%s did not run: %v", w.name, run)
			}
			text += fmt.Sprintf(" %.2f", run.Elapsed.Seconds()*1e6)
		}
		text += "\n"
	}
	if err := os.WriteFile(*recordTo, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
