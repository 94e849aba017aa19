package simbench

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
)

// courseLaunches has a launch of each course kernel with a barrier, on about n elements.
func courseLaunches(n int) map[string]func() *instance {
	floats := func(n int) []float32 { return noise[float32](n, 10) }
	shaped := func(grid, block gpu.Dim3, args ...any) *instance {
		return &instance{grid: grid, block: block, args: args}
	}
	wide, small := side(n)&^31, side(n/16)&^63
	matMul := func(across int) func() *instance {
		return func() *instance {
			return shaped(gpu.Dim(small/across, small/16), gpu.Dim(16, 16), floats(small*small), floats(small*small), make([]float32, small*small), small, small, small)
		}
	}
	transpose := func() *instance {
		return shaped(gpu.Dim(wide/32, wide/32), gpu.Dim(32, 8), floats(wide*wide), make([]float32, wide*wide), wide, wide)
	}
	rows := func() *instance { return linear(n/1024, floats(n), make([]float32, n), 1024) }
	return map[string]func() *instance{
		"ReverseStatic":               func() *instance { return shaped(gpu.Dim(n/64), gpu.Dim(64), noise[int32](n, 10)) },
		"ReverseDynamic":              func() *instance { return linear(n/256, noise[int32](n, 10)) },
		"TransposeTiled[[32]float32]": transpose,
		"TransposeTiled[[33]float32]": transpose,
		"MatMulTiled":                 matMul(16),
		"MatMulCoarse":                matMul(64),
		"Convolve1D":                  func() *instance { return linear(n/256, floats(n), floats(7), make([]float32, n)) },
		"Convolve3D": func() *instance {
			size := gpu.Dim(96, 96, n>>15)
			return shaped(gpu.Dim(16, 16, gpu.Blocks(size.Z, 6)), gpu.Dim(8, 8, 8), floats(96*96*size.Z), make([]float32, 96*96*size.Z), size, [3][3][3]float32{{{1, 2, 3}}})
		},
		"Dot[float32]":     func() *instance { return linear(n/256, floats(n), floats(n), make([]float32, n/256)) },
		"Dot[int64]":       func() *instance { return linear(n/256, noise[int64](n, 10), noise[int64](n, 7), make([]int64, n/256)) },
		"SumShuffled":      func() *instance { return linear(n/4096, floats(n), make([]float32, 1)) },
		"HistogramPrivate": func() *instance { return linear(64, noise[uint8](n, 256), make([]uint32, 256)) },
		"Softmax":          rows,
		"LayerNorm":        rows,
		"ScanSimple": func() *instance {
			return shaped(gpu.Dim(1), gpu.Dim(1024), noise[uint32](1024, 10), make([]uint32, 1024))
		},
		"ScanBlocks": func() *instance { return linear(n/512, noise[uint32](n, 10), make([]uint32, n/512)) },
	}
}

// eachMissingBarrier visits each course kernel without each of its barriers.
func eachMissingBarrier(t testing.TB, n, launchesOfEach int, visit func(name string, right, wrong func() *gpu.Run)) {
	launches := courseLaunches(n)
	for _, k := range corpus.Course() {
		mutants, err := k.WithoutEachBarrier()
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range slices.Sorted(maps.Keys(mutants)) {
			if launches[k.Name] == nil {
				t.Fatalf("%s has a barrier and no launch", k.Name)
			}
			in := launches[k.Name]()
			// A fix is looked for only once for a kernel, so each launch has one of its own.
			try := func(k corpus.Kernel) func() *gpu.Run {
				var compiled []*gpu.Kernel
				for range launchesOfEach {
					kernel, err := gpu.Compile(k.Source, k.Name)
					if err != nil {
						t.Fatal(err)
					}
					compiled = append(compiled, kernel)
				}
				return func() *gpu.Run {
					run, _ := gpu.Config{Grid: in.grid, Block: in.block, Device: gpu.T4}.Try(compiled[0], in.args...) // it has the findings too
					compiled = append(compiled[1:], compiled[0])
					return run
				}
			}
			visit(fmt.Sprintf("%s:%d", k.Name, line), try(k), try(mutants[line]))
		}
	}
}

func TestLargeCourseLaunchesNeedEveryBarrier(t *testing.T) {
	eachMissingBarrier(t, 1<<18, 1, func(name string, right, wrong func() *gpu.Run) {
		if right().Has(gpu.Race) {
			t.Errorf("%s has a race with its barrier", name)
		}
		if !wrong().Has(gpu.Race) {
			t.Errorf("%s has no race without its barrier", name)
		}
	})
}

// BenchmarkWrong gives the time to report each missing barrier, over that of the right kernel. The matrices are 512².
// Up to -benchtime 15x each launch is a kernel's first, with the search for its fix.
func BenchmarkWrong(b *testing.B) {
	eachMissingBarrier(b, 1<<22, 16, func(name string, right, wrong func() *gpu.Run) {
		b.Run(name, func(b *testing.B) {
			t := medians(b, func() { right() }, func() { wrong() })
			b.ReportMetric(t[0]*1e3, "right-ms")
			b.ReportMetric(t[1]/t[0], "wrong-×")
		})
	})
}
