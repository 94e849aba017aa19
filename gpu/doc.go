// Package gpu launches GPU kernels written in Go: on an NVIDIA card when there is one,
// and otherwise on a simulator that runs them warp by warp.
//
// A kernel is a function whose first parameter is a [Thread]. [Launch] runs it once for
// every thread of a grid of blocks, and returns a [Run] that tells who wrote what, what
// the memory traffic was, and what is wrong.
//
//	out := make([]int32, 2000)
//	run := gpu.Launch(gpu.Blocks(len(out), 256), 256, func(t gpu.Thread) {
//		if i := t.Global().X; i < len(out) {
//			out[i] = int32(i)
//		}
//	})
//
// In a notebook any function or closure can be a kernel. A compiled program has no
// source to read at run time, so it gets its kernels from [Compile].
package gpu
