package gpu

import "warpbook/internal/cell/host"

// Dim3 is a size or an index along three axes. Make a size with [Dim], which fills
// the axes that you leave out with 1.
type Dim3 struct{ X, Y, Z int }

// Dim returns a size of one, two or three dimensions: Dim(16, 16) is 16×16×1.
// A size of 0 is refused at launch.
func Dim(x int, yz ...int) Dim3 {
	if len(yz) > 2 {
		host.Fail("UsageError", "gpu.Dim takes one to three sizes (x, y and z), not %d", len(yz)+1)
	}
	sizes := [2]int{1, 1}
	copy(sizes[:], yz)
	return Dim3{x, sizes[0], sizes[1]}
}

// Blocks returns how many blocks of perBlock threads it takes to cover n elements:
// n / perBlock, rounded up. The last block may reach past n, so the kernel needs a
// guard such as "if i < n".
func Blocks(n, perBlock int) int {
	if perBlock <= 0 {
		host.Fail("UsageError", "gpu.Blocks(%d, %d): a block needs at least one thread", n, perBlock)
	}
	if n%perBlock > 0 {
		return n/perBlock + 1
	}
	return n / perBlock
}

// Thread tells one GPU thread where it is in its launch. A function whose first
// parameter is a Thread is GPU code: launch it with [Launch], or call it from a kernel.
type Thread struct {
	// ThreadIdx is this thread's index in its block, from 0 (CUDA's threadIdx).
	ThreadIdx Dim3
	// BlockIdx is this block's index in the grid, from 0 (CUDA's blockIdx).
	BlockIdx Dim3
	// BlockDim is the size of a block, in threads (CUDA's blockDim).
	BlockDim Dim3
	// GridDim is the size of the grid, in blocks (CUDA's gridDim).
	GridDim Dim3
}

// WarpSize is the number of threads that run together as one warp.
const WarpSize = 32

// FullMask names all 32 lanes of a warp. In a mask, bit i stands for lane i.
const FullMask uint32 = 0xffffffff

// Global returns this thread's index in the whole grid: BlockIdx*BlockDim + ThreadIdx
// along each axis.
func (t Thread) Global() Dim3 {
	return Dim3{
		t.BlockIdx.X*t.BlockDim.X + t.ThreadIdx.X,
		t.BlockIdx.Y*t.BlockDim.Y + t.ThreadIdx.Y,
		t.BlockIdx.Z*t.BlockDim.Z + t.ThreadIdx.Z,
	}
}

// Warp returns the number of this thread's warp in its block. A block is cut into
// warps of 32 threads along X first, then Y, then Z.
func (t Thread) Warp() int { return t.number() / WarpSize }

// Lane returns this thread's place in its warp, from 0 to 31.
func (t Thread) Lane() int { return t.number() % WarpSize }

func (t Thread) number() int {
	return t.ThreadIdx.X + t.BlockDim.X*(t.ThreadIdx.Y+t.BlockDim.Y*t.ThreadIdx.Z)
}

// SyncThreads waits until every thread of the block has reached this same call
// (CUDA's __syncthreads). What they wrote before it, all of them can read after it.
// It does not order different blocks.
func (t Thread) SyncThreads() { onlyInKernel("Thread.SyncThreads") }

// SyncThreadsCount is [Thread.SyncThreads], and returns how many threads of the block
// had a true p (CUDA's __syncthreads_count).
func (t Thread) SyncThreadsCount(p bool) int {
	onlyInKernel("Thread.SyncThreadsCount")
	return 0
}

// SyncThreadsAnd is [Thread.SyncThreads], and reports whether p was true in every thread
// of the block (CUDA's __syncthreads_and).
func (t Thread) SyncThreadsAnd(p bool) bool {
	onlyInKernel("Thread.SyncThreadsAnd")
	return false
}

// SyncThreadsOr is [Thread.SyncThreads], and reports whether p was true in any thread
// of the block (CUDA's __syncthreads_or).
func (t Thread) SyncThreadsOr(p bool) bool {
	onlyInKernel("Thread.SyncThreadsOr")
	return false
}

// ThreadFence keeps this thread's earlier reads and writes before its later ones, as all
// threads of the grid see them (CUDA's __threadfence). It waits for nobody. To hand data
// to another thread, both need one, with an atomic between them:
//
//	data[0] = 42                 // the writer
//	t.ThreadFence()
//	gpu.AtomicStore(&ready[0], 1)
//
//	for gpu.AtomicLoad(&ready[0]) == 0 { // the reader
//	}
//	t.ThreadFence()
//	x := data[0]
func (t Thread) ThreadFence() { onlyInKernel("Thread.ThreadFence") }

// ThreadFenceBlock is [Thread.ThreadFence] for the threads of this block only (CUDA's
// __threadfence_block).
func (t Thread) ThreadFenceBlock() { onlyInKernel("Thread.ThreadFenceBlock") }

// Shared returns an array of n elements that all threads of a block share (CUDA's
// __shared__). Each call site has one array per block, so it cannot be in a loop.
// The elements start undefined, not zero: write them, call [Thread.SyncThreads], then read.
//
// n must be known at launch. It may use constants, number arguments and captures,
// len, BlockDim and GridDim. Shared[[16]float32](t, 16) is a 16×16 tile.
func Shared[T any](t Thread, n int) []T {
	onlyInKernel("Shared")
	return nil
}

func onlyInKernel(name string) {
	host.Fail("UsageError", "gpu.%s works only in a GPU thread; start the kernel with gpu.Launch(grid, block, kernel, args...) instead of calling it", name)
}
