// Package cardbench times Go kernels on a card beside the same kernels in CUDA C, and a
// launch beside CuPy's. It is all benchmarks, which need a card, nvcc, and python3 with CuPy:
//
//	go test ./gpu/internal/test/cardbench -bench . -benchtime 1x
package cardbench
