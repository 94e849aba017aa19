package course

import (
	"math"

	"warpbook/gpu"
)

// reduce gives every thread the combination of all their values. The block's size is a power of two.
func reduce[T gpu.Number](t gpu.Thread, part []T, v T, combine func(a, b T) T) T {
	i := t.ThreadIdx.X
	part[i] = v
	t.SyncThreads()
	for step := t.BlockDim.X / 2; step > 0; step /= 2 {
		if i < step {
			part[i] = combine(part[i], part[i+step])
		}
		t.SyncThreads()
	}
	return part[0]
}

func plus[T gpu.Number](a, b T) T { return a + b }

// Dot leaves a part of the dot product for each block.
func Dot[T gpu.Number](t gpu.Thread, x, y, parts []T) {
	var product T
	if i := t.Global().X; i < len(x) {
		product = x[i] * y[i]
	}
	if sum := reduce(t, gpu.Shared[T](t, t.BlockDim.X), product, plus); t.ThreadIdx.X == 0 {
		parts[t.BlockIdx.X] = sum
	}
}

// SumShuffled sums each warp with shuffles, and the warps' sums in the first warp.
func SumShuffled(t gpu.Thread, in, total []float32) {
	sums := gpu.Shared[float32](t, gpu.WarpSize)
	var v float32
	for i := t.Global().X; i < len(in); i += t.GridDim.X * t.BlockDim.X {
		v += in[i]
	}
	for delta := gpu.WarpSize / 2; delta > 0; delta /= 2 {
		v += gpu.ShuffleDown(t, gpu.FullMask, v, delta)
	}
	if t.Lane() == 0 {
		sums[t.Warp()] = v
	}
	t.SyncThreads()
	if t.Warp() > 0 {
		return
	}
	for lane, n := t.Lane(), t.BlockDim.X/gpu.WarpSize; n > 1; n = (n + 1) / 2 {
		if lane < n/2 {
			sums[lane] += sums[lane+(n+1)/2]
		}
		t.SyncWarp(gpu.FullMask)
	}
	if t.Lane() == 0 {
		gpu.AtomicAdd(&total[0], sums[0])
	}
}

// Histogram counts in global memory.
func Histogram(t gpu.Thread, in []uint8, bins []uint32) {
	if i := t.Global().X; i < len(in) {
		gpu.AtomicAdd(&bins[in[i]], 1)
	}
}

// HistogramPrivate counts in shared memory first.
func HistogramPrivate(t gpu.Thread, in []uint8, bins []uint32) {
	private := gpu.Shared[uint32](t, len(bins))
	for b := t.ThreadIdx.X; b < len(bins); b += t.BlockDim.X {
		private[b] = 0
	}
	t.SyncThreads()
	for i := t.Global().X; i < len(in); i += t.GridDim.X * t.BlockDim.X {
		gpu.AtomicAdd(&private[in[i]], 1)
	}
	t.SyncThreads()
	for b := t.ThreadIdx.X; b < len(bins); b += t.BlockDim.X {
		if n := private[b]; n > 0 {
			gpu.AtomicAdd(&bins[b], n)
		}
	}
}

// Equalize spreads the levels of an image, given their cumulative counts.
func Equalize(t gpu.Thread, pixels []uint8, cumulative []uint32) {
	if i := t.Global().X; i < len(pixels) {
		lowest := float32(cumulative[0])
		level := 255 * (float32(cumulative[pixels[i]]) - lowest) / (float32(len(pixels)) - lowest)
		pixels[i] = uint8(min(max(level, 0), 255))
	}
}

// Softmax takes a block for each row.
func Softmax(t gpu.Thread, in, out []float32, cols int) {
	part := gpu.Shared[float32](t, t.BlockDim.X)
	first := t.BlockIdx.X * cols
	in = in[first:][:cols]
	top, sum := float32(math.Inf(-1)), float32(0)
	for i := t.ThreadIdx.X; i < cols; i += t.BlockDim.X {
		top = max(top, in[i])
	}
	top = reduce(t, part, top, func(a, b float32) float32 { return max(a, b) })
	t.SyncThreads()
	for i := t.ThreadIdx.X; i < cols; i += t.BlockDim.X {
		out[first+i] = gpu.Exp(in[i] - top)
		sum += out[first+i]
	}
	sum = reduce(t, part, sum, plus)
	for i := t.ThreadIdx.X; i < cols; i += t.BlockDim.X {
		out[first+i] /= sum
	}
}

// LayerNorm gives each row a mean of 0 and a variance of 1.
func LayerNorm(t gpu.Thread, in, out []float32, cols int) {
	each := func(do func(i int)) {
		for i := t.ThreadIdx.X; i < cols; i += t.BlockDim.X {
			do(t.BlockIdx.X*cols + i)
		}
	}
	var sum, squares float32
	each(func(i int) { sum += in[i] })
	mean := reduce(t, gpu.Shared[float32](t, t.BlockDim.X), sum, plus) / float32(cols)
	each(func(i int) { squares += (in[i] - mean) * (in[i] - mean) })
	variance := reduce(t, gpu.Shared[float32](t, t.BlockDim.X), squares, plus) / float32(cols)
	each(func(i int) { out[i] = (in[i] - mean) / gpu.Sqrt(variance+1e-5) })
}
