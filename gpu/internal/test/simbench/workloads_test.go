package simbench

import (
	_ "embed"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"warpbook/gpu"
)

//go:embed testdata/kernels.go
var kernels string

// instance is a workload with its data.
type instance struct {
	grid, block gpu.Dim3
	args        []any
	serial      func()      // the same algorithm as a plain loop, on its own output
	agree       func() bool // after one run of each
	reset       func()      // if not nil, comes before each launch
}

func (in *instance) threads() int { return in.grid.X * in.grid.Y * in.block.X * in.block.Y }

type workload struct {
	name    string // of the kernel
	threads int
	make    func(threads int) *instance
}

// The five that the targets are set on, and others, so that tuning stays general.
var (
	standard = []workload{
		{"saxpy", 1 << 24, newSAXPY}, {"reduce", 1 << 22, newReduce}, {"matmul", 256 * 256, newMatmul},
		{"histogram", 1 << 22, func(n int) *instance { return newHistogram(n, n/256) }}, {"blur", 1920 * 1080, newBlur},
	}
	others = []workload{
		{"transpose", 1 << 22, newTranspose}, {"privateHistogram", 1 << 22, func(n int) *instance { return newHistogram(n, 64) }},
		{"shuffleSum", 1 << 22, newShuffleSum}, {"mandelbrot", 1 << 18, newMandelbrot}, {"gather", 1 << 22, newGather}, {"compact", 1 << 22, newCompact},
		{"matmulRegisters", 1024 * 1024, newMatmulRegisters},
	}
	// Single-pass scans of as many elements, with one and with eight for each thread.
	scans = []workload{
		{"scan1", 1 << 22, func(n int) *instance { return newScan(n, 1) }}, {"scan8", 1 << 22, func(n int) *instance { return newScan(n, 8) }},
	}
)

func (w workload) kernel(t testing.TB) *gpu.Kernel {
	k, err := gpu.Compile(kernels, w.name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func (in *instance) launch(k *gpu.Kernel, unchecked bool) *gpu.Run {
	if in.reset != nil {
		in.reset()
	}
	return gpu.Config{Grid: in.grid, Block: in.block, Device: gpu.T4, Unchecked: unchecked}.Launch(k, in.args...)
}

// noise returns whole numbers below limit, which floats add up exactly in any order.
func noise[T gpu.Number](n, limit int) []T {
	random := rand.New(rand.NewPCG(uint64(n), uint64(limit)))
	values := make([]T, n)
	for i := range values {
		values[i] = T(random.IntN(limit))
	}
	return values
}

func linear(blocks int, args ...any) *instance {
	return &instance{grid: gpu.Dim(blocks), block: gpu.Dim(256), args: args}
}

func tiled(width, height int, args ...any) *instance {
	return &instance{grid: gpu.Dim(gpu.Blocks(width, 16), gpu.Blocks(height, 16)), block: gpu.Dim(16, 16), args: args}
}

// against gives an instance its baseline, which writes want.
func against[T comparable](in *instance, got []T, serial func(want []T)) *instance {
	want := slices.Clone(got)
	in.serial, in.agree = func() { serial(want) }, func() bool { return slices.Equal(got, want) }
	return in
}

func side(threads int) int { return int(math.Round(math.Sqrt(float64(threads))/16)) * 16 }

func newSAXPY(n int) *instance {
	x, y := noise[float32](n, 10), noise[float32](n, 7)
	return against(linear(gpu.Blocks(n, 256), float32(2), x, y), y, func(y []float32) {
		for i := range y {
			y[i] = 2*x[i] + y[i]
		}
	})
}

func newReduce(n int) *instance {
	in, sums := noise[float32](n, 10), make([]float32, n/256)
	return against(linear(len(sums), in, sums), sums, func(sums []float32) {
		var part [256]float32
		for block := range sums {
			copy(part[:], in[block*256:])
			for step := 128; step > 0; step /= 2 {
				for i := range step {
					part[i] += part[i+step]
				}
			}
			sums[block] = part[0]
		}
	})
}

func newMatmul(threads int) *instance {
	n := side(threads)
	a, b, c := noise[float32](n*n, 10), noise[float32](n*n, 7), make([]float32, n*n)
	return against(tiled(n, n, a, b, c, n), c, func(c []float32) {
		for row := 0; row < n; row += 16 {
			for col := 0; col < n; col += 16 {
				multiplyTiles(a, b, c, n, row, col)
			}
		}
	})
}

func multiplyTiles(a, b, c []float32, n, row, col int) {
	var tileA, tileB, sums [16][16]float32
	for at := 0; at < n; at += 16 {
		for y := range 16 {
			copy(tileA[y][:], a[(row+y)*n+at:])
			copy(tileB[y][:], b[(at+y)*n+col:])
		}
		addProduct(&sums, &tileA, &tileB)
	}
	for y := range 16 {
		copy(c[(row+y)*n+col:], sums[y][:])
	}
}

// addProduct stands apart so that its counters stay in registers. On the stack, their time depends on what else the processor runs.
//
//go:noinline
func addProduct(sums, a, b *[16][16]float32) {
	for y := range 16 {
		for x := range 16 {
			sum := sums[y][x]
			for k := range 16 {
				sum += a[y][k] * b[k][x]
			}
			sums[y][x] = sum
		}
	}
}

func newMatmulRegisters(elements int) *instance {
	n := side(elements) &^ 63
	a, b, c := noise[float32](n*n, 10), noise[float32](n*n, 7), make([]float32, n*n)
	return against(&instance{grid: gpu.Dim(n/64, n/64), block: gpu.Dim(16, 16), args: []any{a, b, c, n}}, c, func(c []float32) {
		for top := 0; top < n; top += 64 {
			for left := 0; left < n; left += 64 {
				multiplyInRegisters(a, b, c, n, top, left)
			}
		}
	})
}

func multiplyInRegisters(a, b, c []float32, n, top, left int) {
	var tileA [64][16]float32
	var tileB [16][64]float32
	var all [16][16][4][4]float32
	for at := 0; at < n; at += 16 {
		for y := range tileA {
			copy(tileA[y][:], a[(top+y)*n+at:])
		}
		for y := range tileB {
			copy(tileB[y][:], b[(at+y)*n+left:])
		}
		for thread := range 256 {
			y, x := thread/16, thread%16
			for k := range 16 {
				row := (*[4]float32)(tileB[k][4*x:])
				for i := range 4 {
					sums, v := &all[y][x][i], tileA[4*y+i][k]
					sums[0], sums[1], sums[2], sums[3] = sums[0]+v*row[0], sums[1]+v*row[1], sums[2]+v*row[2], sums[3]+v*row[3]
				}
			}
		}
	}
	for y := range 64 {
		for x := range 16 {
			copy(c[(top+y)*n+left+4*x:], all[y/4][x][y%4][:])
		}
	}
}

func newHistogram(n, blocks int) *instance {
	data, bins := noise[uint8](n, 256), make([]int32, 256)
	return against(linear(blocks, data, bins), bins, func(bins []int32) {
		for _, value := range data {
			bins[value]++
		}
	})
}

func newBlur(threads int) *instance {
	width := int(math.Round(math.Sqrt(float64(threads)*16/9)/16)) * 16
	height := threads / width
	in, out := noise[uint8](width*height, 256), make([]uint8, width*height)
	return against(tiled(width, height, in, out, width, height), out, func(out []uint8) {
		for py := range height {
			for px := range width {
				sum, count := 0, 0
				for dy := -1; dy <= 1; dy++ {
					for dx := -1; dx <= 1; dx++ {
						if x, y := px+dx, py+dy; x >= 0 && x < width && y >= 0 && y < height {
							sum += int(in[y*width+x])
							count++
						}
					}
				}
				out[py*width+px] = uint8(sum / count)
			}
		}
	})
}

func newTranspose(threads int) *instance {
	n := side(threads)
	in, out := noise[float32](n*n, 100), make([]float32, n*n)
	return against(tiled(n, n, in, out, n), out, func(out []float32) {
		for y := range n {
			for x := range n {
				out[x*n+y] = in[y*n+x]
			}
		}
	})
}

func newShuffleSum(n int) *instance {
	in, total := noise[float32](n, 2), make([]float32, 1)
	return against(linear(n/256, in, total), total, func(total []float32) {
		for first := 0; first < n; first += 32 {
			warp := [32]float32(in[first:])
			for delta := 16; delta > 0; delta /= 2 {
				for lane := range delta {
					warp[lane] += warp[lane+delta]
				}
			}
			total[0] += warp[0]
		}
	})
}

func newMandelbrot(threads int) *instance {
	n := side(threads)
	out := make([]int32, n*n)
	return against(tiled(n, n, out, n), out, func(out []int32) {
		for i := range out {
			cx, cy := 3*float32(i%n)/float32(n)-2, 3*float32(i/n)/float32(n)-1.5
			var x, y float32
			steps := int32(0)
			// The conversions forbid fused operations, on processors that have them.
			for ; steps < 100 && float32(x*x)+float32(y*y) < 4; steps++ {
				x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
			}
			out[i] = steps
		}
	})
}

func newGather(n int) *instance {
	index, in, out := noise[int32](n, n), noise[float32](n, 100), make([]float32, n)
	return against(linear(n/256, index, in, out), out, func(out []float32) {
		for i := range out {
			out[i] = in[index[i]]
		}
	})
}

func newCompact(n int) *instance {
	in, out, count := noise[uint8](n, 256), make([]int32, n), make([]int32, 1)
	kept := make([]int32, n)
	made := against(linear(n/256, in, out, count), count, func(count []int32) {
		count[0] = 0
		for i, value := range in {
			if value < 64 {
				kept[count[0]] = int32(i)
				count[0]++
			}
		}
	})
	made.reset = func() { count[0] = 0 }
	return made
}

func newScan(n, each int) *instance {
	tiles := n / 256 / each
	in, out, next, states := noise[int32](n, 10), make([]int32, n), make([]int32, 1), make([]int32, tiles)
	made := against(linear(tiles, in, out, next, states, make([]int32, tiles), make([]int32, tiles)), out, func(out []int32) {
		var sum int32
		for i, value := range in {
			sum += value
			out[i] = sum
		}
	})
	made.reset = func() {
		clear(next)
		clear(states)
	}
	return made
}

func TestWorkloadsAgreeWithTheirBaselines(t *testing.T) {
	for _, w := range slices.Concat(standard, others, scans) {
		for _, unchecked := range []bool{false, true} {
			in := w.make(1 << 15)
			in.launch(w.kernel(t), unchecked)
			if in.serial(); !in.agree() {
				t.Errorf("%s (unchecked %v) differs from its serial loop", w.name, unchecked)
			}
		}
	}
}
