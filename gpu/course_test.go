package gpu_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
	"warpbook/gpu/internal/test/corpus/course"
)

// exercise runs the kernels of one topic and compares them with plain Go.
type exercise struct {
	*testing.T
	*rand.Rand
	launch func(kernel string, grid, block any, args ...any)
}

var topics = []struct {
	name string
	run  func(e exercise)
}{
	{"thread ids", threadIDs}, {"saxpy", saxpyTopic}, {"grid stride", gridStride}, {"grayscale", grayscale}, {"box blur", boxBlur},
	{"plain matmul", matMulWith("MatMul", gpu.Dim(13, 5), gpu.Dim(13, 5))}, {"tile reverse", tileReverse}, {"transpose", transposes},
	{"tiled matmul", matMulWith("MatMulTiled", gpu.Dim(16, 16), gpu.Dim(16, 16))},
	{"coarsened matmul", matMulWith("MatMulCoarse", gpu.Dim(16, 16), gpu.Dim(64, 16))},
	{"1-D convolution", convolution1D}, {"3-D convolution", convolution3D}, {"heat", heatSteps}, {"dot product", dotProduct},
	{"shuffle reduction", shuffleReduction}, {"histogram", histograms}, {"equalization", equalization}, {"simple scan", simpleScan},
	{"multi-block scan", multiBlockScan}, {"compaction", compaction}, {"radix sort and merge", sortAndMerge}, {"sparse product", sparseProduct},
	{"breadth-first search", breadthFirst}, {"softmax and layer norm", rowNorms}, {"convolution layer", convolutionLayer},
}

func newExercise(t *testing.T, launch func(kernel string, grid, block any, args ...any)) exercise {
	return exercise{t, rand.New(rand.NewPCG(5, 6)), launch}
}

func courseKernels() map[string]corpus.Kernel {
	kernels := map[string]corpus.Kernel{}
	for _, k := range corpus.Course() {
		kernels[k.Name] = k
	}
	return kernels
}

func TestCourseKernelsAgreeWithPlainGo(t *testing.T) {
	kernels := courseKernels()
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		for _, topic := range topics {
			t.Run(topic.name, func(t *testing.T) {
				topic.run(newExercise(t, func(name string, grid, block any, args ...any) {
					config.Grid, config.Block = grid, block
					config.Seed++
					launchCleanly(t, config, kernels[name], args...)
				}))
			})
		}
	})
}

func TestCourseKernelsNeedEveryBarrier(t *testing.T) {
	kernels, barriers := courseKernels(), map[string]bool{}
	onEachBackEnd(t, gpu.T4, func(t *testing.T, device *gpu.Device) {
		config := gpu.Config{Device: device}
		clear(barriers)
		for _, topic := range topics {
			used := map[corpus.Kernel]bool{}
			topic.run(newExercise(t, func(name string, grid, block any, args ...any) {
				used[kernels[name]], config.Grid, config.Block = true, grid, block
				launchCleanly(t, config, kernels[name], args...)
			}))
			for k := range used {
				mutants, err := k.WithoutEachBarrier()
				if err != nil {
					t.Fatal(err)
				}
				for line, mutant := range mutants {
					barriers[fmt.Sprint(len(k.Source), line)] = true
					if !findsRace(t, config, kernels, mutant, topic.run) {
						t.Errorf("%s has no race without its barrier on line %d", k.Name, line)
					}
				}
			}
		}
		sources := map[string]bool{}
		for _, k := range kernels {
			sources[k.Source] = true
		}
		all := 0
		for source := range sources {
			all += len(corpus.BarrierLine.FindAllString(source, -1))
		}
		if len(barriers) != all || all == 0 {
			t.Errorf("took out %d of %d barriers", len(barriers), all)
		}
	})
}

// findsRace runs a topic, and at each launch of a kernel first tries its mutant on a copy.
func findsRace(t *testing.T, config gpu.Config, kernels map[string]corpus.Kernel, mutant corpus.Kernel, topic func(exercise)) bool {
	t.Helper()
	found := false
	topic(newExercise(t, func(name string, grid, block any, args ...any) {
		config.Grid, config.Block = grid, block
		if name == mutant.Name && !found {
			found = gpu.Sweep([]gpu.Config{config}, compileOnce(t, mutant), args...)[0].Has(gpu.Race)
		}
		launchCleanly(t, gpu.Config{Grid: grid, Block: block, Device: gpu.T4, Unchecked: true}, kernels[name], args...)
	}))
	return found
}

var awkwardSizes = []int{1, 31, 33, 257, 1000}

var awkwardImages = []gpu.Dim3{gpu.Dim(1, 1), gpu.Dim(33, 7), gpu.Dim(18, 67)}

func tabulate[T any](n int, element func(i int) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = element(i)
	}
	return list
}

// wholeNumbers are small enough that sums of their products are exact in any order.
func wholeNumbers[T gpu.Number](e exercise, n, lo, hi int) []T {
	return tabulate(n, func(int) T { return T(lo + e.IntN(hi-lo+1)) })
}

func sumOver[T gpu.Number](n int, term func(i int) T) (sum T) {
	for i := range n {
		sum += term(i)
	}
	return sum
}

func covering(size, block gpu.Dim3) gpu.Dim3 {
	return gpu.Dim(gpu.Blocks(size.X, block.X), gpu.Blocks(size.Y, block.Y), gpu.Blocks(size.Z, block.Z))
}

func expectNear[T gpu.Number](e exercise, got, want []T, tolerance float64) {
	e.Helper()
	if len(got) != len(want) {
		e.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance) {
			e.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

func expectSame[T gpu.Number](e exercise, got, want []T) {
	e.Helper()
	expectNear(e, got, want, 0)
}

func threadIDs(e exercise) {
	got := slices.Sorted(strings.Lines(printedBy(func() { e.launch("Hello", 2, gpu.Dim(3, 2)) })))
	want := tabulate(12, func(i int) string { return fmt.Sprintf("block %d thread (%d, %d)\n", i/6, i/2%3, i%2) })
	if !slices.Equal(got, want) {
		e.Fatalf("got %q, want %q", got, want)
	}
}

func saxpyTopic(e exercise) {
	for _, n := range awkwardSizes {
		x, y := tabulate(n, func(int) float32 { return e.Float32() }), wholeNumbers[float32](e, n, -9, 9)
		want := tabulate(n, func(i int) float32 { return y[i] + float32(0.3*x[i]) })
		e.launch("Saxpy", gpu.Blocks(n, 100), 100, 0.3, x, y)
		expectSame(e, y, want)
	}
}

func gridStride(e exercise) {
	for _, n := range awkwardSizes {
		in, out := wholeNumbers[int32](e, n, -1e6, 1e6), gpu.Alloc[int64](n)
		e.launch("Squares", 3, 48, gpu.ToDevice(in), out)
		expectSame(e, out.ToHost(), tabulate(n, func(i int) int64 { return int64(in[i]) * int64(in[i]) }))
	}
}

func grayscale(e exercise) {
	for _, size := range awkwardImages {
		in := tabulate(size.X*size.Y, func(int) course.Pixel { return course.Pixel{R: uint8(e.Int()), G: uint8(e.Int()), B: uint8(e.Int())} })
		out := make([]uint8, len(in))
		e.launch("InvertedGray", covering(size, gpu.Dim(16, 16)), gpu.Dim(16, 16), in, out, size.X, size.Y)
		expectSame(e, out, tabulate(len(in), func(i int) uint8 {
			return uint8(255 - (77*int(in[i].R)+150*int(in[i].G)+29*int(in[i].B))/256)
		}))
	}
}

func boxBlur(e exercise) {
	for radius, size := range awkwardImages {
		in, out := wholeNumbers[uint8](e, size.X*size.Y, 0, 255), make([]uint8, size.X*size.Y)
		e.launch("Blur", covering(size, gpu.Dim(10, 10)), gpu.Dim(10, 10), in, out, size.X, size.Y, radius)
		expectSame(e, out, tabulate(len(in), func(i int) uint8 {
			left, top := max(i%size.X-radius, 0), max(i/size.X-radius, 0)
			w, h := min(i%size.X+radius+1, size.X)-left, min(i/size.X+radius+1, size.Y)-top
			return uint8(sumOver(w*h, func(j int) int { return int(in[(top+j/w)*size.X+left+j%w]) }) / (w * h))
		}))
	}
}

func matMulWith(kernel string, block, tile gpu.Dim3) func(exercise) {
	return func(e exercise) {
		for _, size := range [][3]int{{1, 1, 1}, {17, 35, 70}, {33, 16, 5}} {
			rows, inner, cols := size[0], size[1], size[2]
			a, b, c := wholeNumbers[float32](e, rows*inner, -9, 9), wholeNumbers[float32](e, inner*cols, -9, 9), make([]float32, rows*cols)
			e.launch(kernel, covering(gpu.Dim(cols, rows), tile), block, a, b, c, rows, inner, cols)
			expectSame(e, c, tabulate(len(c), func(i int) float32 {
				return sumOver(inner, func(k int) float32 { return a[i/cols*inner+k] * b[k*cols+i%cols] })
			}))
		}
	}
}

func tileReverse(e exercise) {
	for kernel, block := range map[string]int{"ReverseStatic": 64, "ReverseDynamic": 50} {
		for _, n := range awkwardSizes {
			data := tabulate(n, func(i int) int32 { return int32(i) })
			want := slices.Clone(data)
			for tile := range slices.Chunk(want, block) {
				slices.Reverse(tile)
			}
			e.launch(kernel, gpu.Blocks(n, block), block, data)
			expectSame(e, data, want)
		}
	}
}

func transposes(e exercise) {
	for _, size := range awkwardImages {
		in := tabulate(size.X*size.Y, func(i int) float32 { return float32(i + 1) })
		for kernel, rows := range map[string]int{"Transpose": 8, "TransposeTiled[[32]float32]": 32, "TransposeTiled[[33]float32]": 32} {
			out := make([]float32, len(in))
			e.launch(kernel, covering(size, gpu.Dim(32, rows)), gpu.Dim(32, 8), in, out, size.Y, size.X)
			expectSame(e, out, tabulate(len(in), func(i int) float32 { return in[i%size.Y*size.X+i/size.Y] }))
		}
	}
}

func convolution1D(e exercise) {
	for radius, n := range awkwardSizes {
		in, filter, out := wholeNumbers[float32](e, n, -9, 9), wholeNumbers[float32](e, 2*radius+1, -9, 9), make([]float32, n)
		e.launch("Convolve1D", gpu.Blocks(n, 96), 96, in, filter, out)
		padded := slices.Concat(make([]float32, radius), in, make([]float32, radius))
		expectSame(e, out, tabulate(n, func(i int) float32 {
			return sumOver(len(filter), func(j int) float32 { return filter[j] * padded[i+j] })
		}))
	}
}

func convolution3D(e exercise) {
	var filter [3][3][3]float32
	for i := range 27 {
		filter[i/9][i/3%3][i%3] = float32(e.IntN(9))
	}
	for _, size := range []gpu.Dim3{gpu.Dim(1), gpu.Dim(13, 5, 7)} {
		in := wholeNumbers[float32](e, size.X*size.Y*size.Z, -9, 9)
		out := make([]float32, len(in))
		e.launch("Convolve3D", covering(size, gpu.Dim(6, 6, 6)), gpu.Dim(8, 8, 8), in, out, size, filter)
		expectSame(e, out, tabulate(len(in), func(i int) float32 {
			return sumOver(27, func(j int) float32 {
				x, y, z := i%size.X+j%3-1, i/size.X%size.Y+j/3%3-1, i/size.X/size.Y+j/9-1
				if min(x, y, z) < 0 || x == size.X || y == size.Y || z == size.Z {
					return 0
				}
				return filter[j/9][j/3%3][j%3] * in[(z*size.Y+y)*size.X+x]
			})
		}))
	}
}

func heatSteps(e exercise) {
	for _, size := range awkwardImages {
		want := wholeNumbers[float64](e, size.X*size.Y, 0, 100)
		now, next := gpu.ToDevice(want), gpu.Alloc[float64](len(want))
		for range 5 {
			e.launch("Heat", covering(size, gpu.Dim(16, 4)), gpu.Dim(16, 4), now, next, size.X, size.Y)
			now, next = next, now
			before := slices.Clone(want)
			for y := 1; y < size.Y-1; y++ {
				for i := y*size.X + 1; i < (y+1)*size.X-1; i++ {
					want[i] = (before[i-1] + before[i+1] + before[i-size.X] + before[i+size.X]) / 4
				}
			}
		}
		expectSame(e, now.ToHost(), want)
	}
}

func dotProduct(e exercise) {
	dotIn[int64](e, "Dot[int64]", 8)
	dotIn[float32](e, "Dot[float32]", 128)
}

func dotIn[T gpu.Number](e exercise, kernel string, block int) {
	for _, n := range awkwardSizes {
		x, y := wholeNumbers[T](e, n, -9, 9), wholeNumbers[T](e, n, -9, 9)
		want := sumOver(n, func(i int) T { return x[i] * y[i] })
		for pass := 0; pass == 0 || len(x) > 1; pass++ {
			parts := make([]T, gpu.Blocks(len(x), block))
			e.launch(kernel, len(parts), block, x, y, parts)
			x, y = parts, wholeNumbers[T](e, len(parts), 1, 1)
		}
		expectSame(e, x, []T{want})
	}
}

func shuffleReduction(e exercise) {
	for i, n := range awkwardSizes {
		in, total := wholeNumbers[float32](e, n, -9, 9), []float32{0}
		e.launch("SumShuffled", 3, []int{32, 224}[i%2], in, total)
		expectSame(e, total, []float32{sumOver(n, func(i int) float32 { return in[i] })})
	}
}

func countLevels(pixels []uint8) []uint32 {
	bins := make([]uint32, 256)
	for _, level := range pixels {
		bins[level]++
	}
	return bins
}

func prefixSums(in []uint32) []uint32 {
	var sum uint32
	return tabulate(len(in), func(i int) uint32 { sum += in[i]; return sum })
}

func histograms(e exercise) {
	for _, n := range awkwardSizes {
		in, global, private := wholeNumbers[uint8](e, n, 0, 255), make([]uint32, 256), make([]uint32, 256)
		e.launch("Histogram", gpu.Blocks(n, 100), 100, in, global)
		e.launch("HistogramPrivate", 2, 100, in, private)
		expectSame(e, global, countLevels(in))
		expectSame(e, private, countLevels(in))
	}
}

func equalization(e exercise) {
	for _, n := range awkwardSizes {
		pixels := wholeNumbers[uint8](e, n, 90, 140)
		image, bins, cumulative := gpu.ToDevice(pixels), gpu.ToDevice(make([]uint32, 256)), gpu.Alloc[uint32](256)
		e.launch("HistogramPrivate", 2, 100, image, bins)
		e.launch("ScanSimple", 1, 256, bins, cumulative)
		e.launch("Equalize", gpu.Blocks(n, 64), 64, image, cumulative)
		below := prefixSums(countLevels(pixels))
		expectSame(e, image.ToHost(), tabulate(n, func(i int) uint8 { return uint8(255 * float32(below[pixels[i]]) / float32(n)) }))
	}
}

func simpleScan(e exercise) {
	for _, n := range awkwardSizes {
		in, out := wholeNumbers[uint32](e, n, 0, 1<<30), make([]uint32, n)
		e.launch("ScanSimple", 1, n+3, in, out)
		expectSame(e, out, prefixSums(in))
	}
}

func scanInPlace(e exercise, data []uint32) {
	totals := make([]uint32, gpu.Blocks(len(data), 128))
	e.launch("ScanBlocks", len(totals), 64, data, totals)
	e.launch("ScanSimple", 1, 256, totals, totals)
	e.launch("AddTotals", len(totals), 128, data, totals)
}

func multiBlockScan(e exercise) {
	for _, n := range awkwardSizes {
		data := wholeNumbers[uint32](e, n, 0, 1000)
		want := prefixSums(data)
		scanInPlace(e, data)
		expectSame(e, data, want)
	}
}

func compaction(e exercise) {
	for _, n := range awkwardSizes {
		in, out, count := wholeNumbers[int32](e, n, -99, 99), make([]int32, n), []int32{0}
		e.launch("Compact", gpu.Blocks(n, 80), 80, in, out, count)
		want := slices.DeleteFunc(in, func(v int32) bool { return v <= 0 })
		expectSame(e, slices.Sorted(slices.Values(out[:count[0]])), slices.Sorted(slices.Values(want)))
	}
}

func sortAndMerge(e exercise) {
	for _, n := range awkwardSizes {
		keys, next, ones := wholeNumbers[uint32](e, n, 0, 63), make([]uint32, n), make([]uint32, n)
		want := slices.Sorted(slices.Values(keys))
		for bit := range 6 {
			e.launch("RadixBits", gpu.Blocks(n, 64), 64, keys, ones, bit)
			scanInPlace(e, ones)
			e.launch("RadixScatter", gpu.Blocks(n, 64), 64, keys, ones, next, bit)
			keys, next = next, keys
		}
		expectSame(e, keys, want)
		other, merged := slices.Sorted(slices.Values(wholeNumbers[uint32](e, n/3, 0, 99))), make([]uint32, n+n/3)
		e.launch("Merge", 2, 40, keys, other, merged)
		expectSame(e, merged, slices.Sorted(slices.Values(slices.Concat(keys, other))))
	}
}

// randomRows returns the columns in each row of a square matrix, or the edges of each node.
func randomRows(e exercise, n int) (rows [][]int32, starts []int32) {
	rows, starts = tabulate(n, func(int) []int32 { return wholeNumbers[int32](e, e.IntN(7), 0, n-1) }), []int32{0}
	for i, row := range rows {
		starts = append(starts, starts[i]+int32(len(row)))
	}
	return rows, starts
}

func sparseProduct(e exercise) {
	for _, n := range awkwardSizes {
		rows, starts := randomRows(e, n)
		csr := course.SparseRows{Starts: starts, Cols: slices.Concat(rows...), Values: wholeNumbers[float32](e, int(starts[n]), -9, 9)}
		order := tabulate(n, func(i int) int32 { return int32(i) })
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(len(rows[b]), len(rows[a])) })
		jds := course.SparseRows{Starts: []int32{0}}
		for d := range rows[order[0]] {
			for _, r := range order {
				if d < len(rows[r]) {
					jds.Cols, jds.Values = append(jds.Cols, rows[r][d]), append(jds.Values, csr.Values[int(starts[r])+d])
				}
			}
			jds.Starts = append(jds.Starts, int32(len(jds.Cols)))
		}
		x, byRows, byDiagonals := wholeNumbers[float32](e, n, -9, 9), make([]float32, n), make([]float32, n)
		e.launch("SparseCSR", gpu.Blocks(n, 64), 64, csr, x, byRows)
		e.launch("SparseJDS", gpu.Blocks(n, 64), 64, jds, order, x, byDiagonals)
		want := tabulate(n, func(r int) float32 {
			return sumOver(len(rows[r]), func(j int) float32 { return csr.Values[int(starts[r])+j] * x[rows[r][j]] })
		})
		expectSame(e, byRows, want)
		expectSame(e, byDiagonals, want)
	}
}

func breadthFirst(e exercise) {
	for _, n := range awkwardSizes {
		edges, starts := randomRows(e, n)
		levels := wholeNumbers[int32](e, n, -1, -1)
		first := slices.IndexFunc(edges, func(out []int32) bool { return len(out) > 1 || n == 1 })
		levels[first] = 0
		want := slices.Clone(levels)
		for queue := []int32{int32(first)}; len(queue) > 0; queue = queue[1:] {
			for _, to := range edges[queue[0]] {
				if want[to] < 0 {
					want[to], queue = want[queue[0]]+1, append(queue, to)
				}
			}
		}
		for level, frontier := 1, []int32{int32(first)}; len(frontier) > 0 && level <= n; level++ {
			next, count := make([]int32, n), []int32{0}
			e.launch("Frontier", gpu.Blocks(len(frontier), 64), 64, starts, slices.Concat(edges...), levels, frontier, next, count, level)
			frontier = next[:count[0]]
		}
		expectSame(e, levels, want)
	}
}

func rowNorms(e exercise) {
	for _, cols := range awkwardSizes {
		in := tabulate(3*cols, func(int) float32 { return float32(3 * e.NormFloat64()) })
		soft, normal := make([]float32, len(in)), make([]float32, len(in))
		e.launch("Softmax", 3, 64, in, soft, cols)
		e.launch("LayerNorm", 3, 64, in, normal, cols)
		for r := range 3 {
			x := func(i int) float64 { return float64(in[r*cols+i]) }
			total, mean := sumOver(cols, func(i int) float64 { return math.Exp(x(i)) }), sumOver(cols, x)/float64(cols)
			spread := math.Sqrt(sumOver(cols, func(i int) float64 { return (x(i) - mean) * (x(i) - mean) })/float64(cols) + 1e-5)
			expectNear(e, soft[r*cols:][:cols], tabulate(cols, func(i int) float32 { return float32(math.Exp(x(i)) / total) }), 1e-6)
			expectNear(e, normal[r*cols:][:cols], tabulate(cols, func(i int) float32 { return float32((x(i) - mean) / spread) }), 1e-5)
		}
	}
}

func convolutionLayer(e exercise) {
	const images = 2
	l := course.Layer{Channels: 3, Maps: 4, Height: 13, Width: 21, Kernel: 3}
	h, w, taps := l.Height-l.Kernel+1, l.Width-l.Kernel+1, l.Channels*l.Kernel*l.Kernel
	in, weights := wholeNumbers[float32](e, images*l.Channels*l.Height*l.Width, -9, 9), wholeNumbers[float32](e, l.Maps*taps, -9, 9)
	out := make([]float32, images*l.Maps*h*w)
	e.launch("Forward", gpu.Dim(l.Maps, gpu.Blocks(h, 8)*gpu.Blocks(w, 8), images), gpu.Dim(8, 8), l, in, weights, out)
	expectSame(e, out, tabulate(len(out), func(i int) float32 {
		image, m, y, x := i/w/h/l.Maps, i/w/h%l.Maps, i/w%h, i%w
		return max(0, sumOver(taps, func(j int) float32 {
			return weights[m*taps+j] * in[((image*l.Channels+j/9)*l.Height+y+j/3%3)*l.Width+x+j%3]
		}))
	}))
}
