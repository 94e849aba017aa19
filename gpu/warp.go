package gpu

// SyncWarp waits until all the lanes in mask have reached a SyncWarp (CUDA's
// __syncwarp). What they wrote before it, all of them can read after it.
// The mask must include the calling lane.
func (t Thread) SyncWarp(mask uint32) { onlyInKernel("Thread.SyncWarp") }

// ActiveMask returns the lanes of this warp that happen to be running this call
// together (CUDA's __activemask). It waits for nobody: to learn which lanes take a
// branch, call [Thread.Ballot] before the branch.
func (t Thread) ActiveMask() uint32 {
	onlyInKernel("Thread.ActiveMask")
	return 0
}

// Ballot returns a mask of the lanes in mask whose p is true (CUDA's __ballot_sync).
// Every lane in mask must make the call.
func (t Thread) Ballot(mask uint32, p bool) uint32 {
	onlyInKernel("Thread.Ballot")
	return 0
}

// Any reports whether p is true in any lane in mask (CUDA's __any_sync).
// Every lane in mask must make the call.
func (t Thread) Any(mask uint32, p bool) bool {
	onlyInKernel("Thread.Any")
	return false
}

// All reports whether p is true in every lane in mask (CUDA's __all_sync).
// Every lane in mask must make the call.
func (t Thread) All(mask uint32, p bool) bool {
	onlyInKernel("Thread.All")
	return false
}

// Shuffle returns the v of the given lane of this warp (CUDA's __shfl_sync). Every
// lane in mask must make the call. A width, which is a power of two up to 32, cuts the
// warp into groups that each number their lanes from 0.
func Shuffle[T Number](t Thread, mask uint32, v T, lane int, width ...int) T {
	onlyInKernel("Shuffle")
	return v
}

// ShuffleUp returns the v of the lane delta below this one, or this lane's own v if
// there is none (CUDA's __shfl_up_sync). The mask and width are as for [Shuffle].
func ShuffleUp[T Number](t Thread, mask uint32, v T, delta int, width ...int) T {
	onlyInKernel("ShuffleUp")
	return v
}

// ShuffleDown returns the v of the lane delta above this one, or this lane's own v if
// there is none (CUDA's __shfl_down_sync). The mask and width are as for [Shuffle].
//
// This leaves the sum of a whole warp in lane 0:
//
//	for delta := gpu.WarpSize / 2; delta > 0; delta /= 2 {
//		v += gpu.ShuffleDown(t, gpu.FullMask, v, delta)
//	}
func ShuffleDown[T Number](t Thread, mask uint32, v T, delta int, width ...int) T {
	onlyInKernel("ShuffleDown")
	return v
}

// ShuffleXor returns the v of the lane numbered t.Lane() ^ laneMask (CUDA's
// __shfl_xor_sync). The mask and width are as for [Shuffle].
func ShuffleXor[T Number](t Thread, mask uint32, v T, laneMask int, width ...int) T {
	onlyInKernel("ShuffleXor")
	return v
}

// MatchAny returns the lanes in mask whose v has the same bits as this lane's (CUDA's
// __match_any_sync). Every lane in mask must make the call.
func MatchAny[T Word](t Thread, mask uint32, v T) uint32 {
	onlyInKernel("MatchAny")
	return 0
}

type integer32 interface{ ~int32 | ~uint32 }

// ReduceAdd returns the sum of v over the lanes in mask, to each of them (CUDA's
// __reduce_add_sync). Every lane in mask must make the call. As in CUDA, v is a 32-bit
// integer; add up other types with [ShuffleDown].
func ReduceAdd[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceAdd")
	return v
}

// ReduceMin is like [ReduceAdd], for the least v (CUDA's __reduce_min_sync).
func ReduceMin[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceMin")
	return v
}

// ReduceMax is like [ReduceAdd], for the greatest v (CUDA's __reduce_max_sync).
func ReduceMax[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceMax")
	return v
}

// ReduceAnd is like [ReduceAdd], for the & of v (CUDA's __reduce_and_sync).
func ReduceAnd[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceAnd")
	return v
}

// ReduceOr is like [ReduceAdd], for the | of v (CUDA's __reduce_or_sync).
func ReduceOr[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceOr")
	return v
}

// ReduceXor is like [ReduceAdd], for the ^ of v (CUDA's __reduce_xor_sync).
func ReduceXor[T integer32](t Thread, mask uint32, v T) T {
	onlyInKernel("ReduceXor")
	return v
}
