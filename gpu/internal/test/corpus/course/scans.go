package course

import (
	"math/bits"

	"warpbook/gpu"
)

// ScanSimple makes the inclusive prefix sums of what fits one block.
func ScanSimple(t gpu.Thread, in, out []uint32) {
	from, to := gpu.Shared[uint32](t, t.BlockDim.X), gpu.Shared[uint32](t, t.BlockDim.X) //nolint:staticcheck // it takes the barrier, which fails on the host, for an exit
	i := t.ThreadIdx.X
	from[i] = 0
	if i < len(in) {
		from[i] = in[i]
	}
	for step := 1; step < t.BlockDim.X; step *= 2 {
		t.SyncThreads()
		to[i] = from[i]
		if i >= step {
			to[i] += from[i-step]
		}
		from, to = to, from
	}
	if i < len(out) {
		out[i] = from[i]
	}
}

// ScanBlocks scans two elements a thread in place, and leaves each block's total.
func ScanBlocks(t gpu.Thread, data, totals []uint32) {
	n := 2 * t.BlockDim.X
	tile, first := gpu.Shared[uint32](t, n), t.BlockIdx.X*n
	for i := t.ThreadIdx.X; i < n; i += t.BlockDim.X {
		tile[i] = 0
		if first+i < len(data) {
			tile[i] = data[first+i]
		}
	}
	for step := 1; step < n; step <<= 1 {
		t.SyncThreads()
		if i := (t.ThreadIdx.X+1)*2*step - 1; i < n {
			tile[i] += tile[i-step]
		}
	}
	for step := n / 4; step > 0; step >>= 1 {
		t.SyncThreads()
		if i := (t.ThreadIdx.X+1)*2*step - 1; i+step < n {
			tile[i+step] += tile[i]
		}
	}
	t.SyncThreads()
	for i := t.ThreadIdx.X; i < n && first+i < len(data); i += t.BlockDim.X {
		data[first+i] = tile[i]
	}
	if t.ThreadIdx.X == 0 {
		totals[t.BlockIdx.X] = tile[n-1]
	}
}

// AddTotals finishes ScanBlocks, given the scanned totals and a thread for each element.
func AddTotals(t gpu.Thread, data, totals []uint32) {
	if i := t.Global().X; t.BlockIdx.X > 0 && i < len(data) {
		data[i] += totals[t.BlockIdx.X-1]
	}
}

// Compact keeps the positive elements, in any order, with one atomic a warp.
func Compact(t gpu.Thread, in, out, count []int32) {
	i := t.Global().X
	keep := i < len(in) && in[i] > 0
	votes := t.Ballot(gpu.FullMask, keep)
	var first int32
	if t.Lane() == 0 {
		first = gpu.AtomicAdd(&count[0], int32(bits.OnesCount32(votes)))
	}
	first = gpu.Shuffle(t, gpu.FullMask, first, 0)
	if keep {
		out[int(first)+bits.OnesCount32(votes&(1<<t.Lane()-1))] = in[i]
	}
}

func bitOf(key uint32, bit uint) uint32 { return key >> bit & 1 }

// RadixBits picks one bit of each key.
func RadixBits(t gpu.Thread, keys, ones []uint32, bit uint) {
	if i := t.Global().X; i < len(keys) {
		ones[i] = bitOf(keys[i], bit)
	}
}

// RadixScatter moves the keys whose bit is set behind the others, given the scanned bits.
func RadixScatter(t gpu.Thread, keys, ones, out []uint32, bit uint) {
	i, n := uint32(t.Global().X), uint32(len(keys))
	if i >= n {
		return
	}
	if bitOf(keys[i], bit) == 0 {
		out[i-ones[i]] = keys[i]
	} else {
		out[n-ones[n-1]+ones[i]-1] = keys[i]
	}
}

// split returns how many of the k lowest elements are in a and in b.
func split(k int, a, b []uint32) (inA, inB int) {
	lo, hi := max(0, k-len(b)), min(k, len(a))
	for lo < hi {
		if mid := (lo + hi) / 2; a[mid] <= b[k-mid-1] {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, k - lo
}

// Merge merges two sorted arrays, with a run of the output for each thread.
func Merge(t gpu.Thread, a, b, out []uint32) {
	each := gpu.Blocks(len(out), t.GridDim.X*t.BlockDim.X)
	first := min(t.Global().X*each, len(out))
	i, j := split(first, a, b)
	for k := first; k < min(first+each, len(out)); k++ {
		if j == len(b) || i < len(a) && a[i] <= b[j] {
			out[k], i = a[i], i+1
		} else {
			out[k], j = b[j], j+1
		}
	}
}
