package gpu_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"warpbook/gpu"
)

func TestThreadOperationsFailOnTheHost(t *testing.T) {
	var thread gpu.Thread
	for want, call := range map[string]func(){
		"gpu.Thread.SyncThreads works only in a GPU thread": thread.SyncThreads,
		"gpu.Thread.Ballot works only":                      func() { thread.Ballot(gpu.FullMask, true) },
		"gpu.Shared works only":                             func() { gpu.Shared[int](thread, 1) },
		"gpu.ShuffleDown works only":                        func() { gpu.ShuffleDown(thread, gpu.FullMask, 1, 1) },
		"one to three sizes":                                func() { gpu.Dim(1, 2, 3, 4) },
		"at least one thread":                               func() { gpu.Blocks(10, 0) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want %q", got, want)
				}
			}()
			call()
		}()
	}
}

func TestBlocksRoundsUpWithoutOverflow(t *testing.T) {
	for _, c := range [][3]int{{0, 256, 0}, {1, 256, 1}, {256, 256, 1}, {257, 256, 2}, {math.MaxInt, 2, 1 << 62}} {
		if got := gpu.Blocks(c[0], c[1]); got != c[2] {
			t.Errorf("Blocks(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestAtomicsAreAtomicOnTheHost(t *testing.T) {
	var sum float32
	var highest int64
	var workers sync.WaitGroup
	for w := range 4 {
		workers.Go(func() {
			for i := range 1000 {
				gpu.AtomicAdd(&sum, 1)
				gpu.AtomicMax(&highest, int64(w*i))
			}
		})
	}
	workers.Wait()
	if old := gpu.AtomicCAS(&sum, 4000, -1); old != 4000 || sum != -1 || highest != 2997 {
		t.Errorf("the sum was %v and is %v, and the highest is %d", old, sum, highest)
	}
}

func TestFMARoundsOnceInFloat32(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		// Short factors put the product on a tie, which only the tiny addend breaks.
		x, y := float32(1<<12+r.IntN(1<<12)), float32(1<<12+r.IntN(1<<12))
		z := float32(math.Ldexp(r.NormFloat64(), -r.IntN(80)))
		sum := new(big.Float).SetPrec(400).SetFloat64(float64(x) * float64(y))
		want, _ := sum.Add(sum, big.NewFloat(float64(z))).Float32()
		if got := gpu.FMA(x, y, z); got != want {
			t.Fatalf("FMA(%v, %v, %v) = %v, want %v", x, y, z, got, want)
		}
	}
}
