package gpu_test

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"warpbook/gpu"
)

func simulated(grid, block any) gpu.Config {
	return gpu.Config{Grid: grid, Block: block, Device: gpu.T4}
}

func TestWaitingLanesKeepTheirValuesWhileOthersRunAhead(t *testing.T) {
	for _, wait := range []string{"t.SyncThreads()", "t.SyncWarp(gpu.FullMask)"} {
		k := mustCompile(t, `func k(t gpu.Thread, in, out []float32) {
	i := t.ThreadIdx.X
	f, n, odd := in[i], int(in[i])*3, in[i] > 6
	if i%3 == 0 {
		`+wait+`
		if odd {
			f += float32(n)
		}
		out[i] = f
		return
	}
	a, b, c, d := int(in[i]), in[i]*2, in[i] > 3, int(in[i])+1
	e, g, h, j := in[i]+4, in[i] < 9, a*d, in[i]*in[i]
	if c && g || h < 0 {
		out[i] = b + e + j + float32(a+d)
	}
}`)
		in, out := counting[float32](64, 0), make([]float32, 64)
		_, _ = simulated(1, 64).Try(k, in, out) // the findings are beside the point
		for i := 0; i < len(out); i += 3 {
			if want := in[i] + 3*in[i]*float32(min(1, i/7)); out[i] != want {
				t.Fatalf("after %s out[%d] is %v, want %v", wait, i, out[i], want)
			}
		}
	}
}

func TestLaunchesFromSeveralGoroutinesAreIndependent(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, in, out []int32, shift int) {
	tile := gpu.Shared[int32](t, t.BlockDim.X)
	tile[t.ThreadIdx.X] = in[t.Global().X]
	t.SyncThreads()
	out[t.Global().X>>shift] = tile[t.BlockDim.X-1-t.ThreadIdx.X]
}`)
	in := counting[int32](1024, 0)
	launch := func(n int) ([]int32, []gpu.Finding, gpu.Counters) {
		out, block := make([]int32, len(in)), 32<<(n%3)
		run, _ := simulated(len(in)/block, block).Try(k, in, out, n%2) // odd ones race
		return out, run.Findings, run.Counters
	}
	var all sync.WaitGroup
	for n := range 6 {
		wantOut, wantFindings, wantCounters := launch(n)
		all.Go(func() {
			for range 5 {
				if out, findings, counters := launch(n); !slices.Equal(out, wantOut) || !reflect.DeepEqual(findings, wantFindings) || counters != wantCounters {
					t.Errorf("launch %d came out differently, with %v", n, findings)
				}
			}
		})
	}
	all.Wait()
}

func TestRacyLaunchUpdatesItsOtherArraysOnce(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, own, total, last []int32) {
	own[t.Global().X]++
	gpu.AtomicAdd(&total[0], 1)
	if t.Global().X >= len(own)-2 {
		last[0] = int32(t.ThreadIdx.X)
	}
}`)
	own, total := counting[int32](1<<16, 0), []int32{5}
	run, _ := simulated(256, 256).Try(k, own, total, make([]int32, 1))
	if !run.Has(gpu.Race) || !slices.Equal(own, counting[int32](1<<16, 1)) || total[0] != 5+1<<16 {
		t.Errorf("the total is %d and own starts with %v after %v", total[0], own[:4], run)
	}
}

func TestAllocKnowsEachFieldAndSurvivesASweep(t *testing.T) {
	type pair struct {
		A uint8
		B float64
	}
	const header = "type pair struct { A uint8; B float64 }\nfunc k(t gpu.Thread, p []pair) "
	setA, setB := mustCompile(t, header+"{ p[t.Global().X].A = 1 }"), mustCompile(t, header+"{ p[t.Global().X].B = 1 }")
	use := mustCompile(t, header+"{ if q := p[t.Global().X]; q.B != float64(q.A) { panic(\"unequal\") } }")
	b, config := gpu.Alloc[pair](64), simulated(2, 32)
	config.Launch(setA, b)
	gpu.Sweep([]gpu.Config{config}, setB, b)
	if run, err := config.Try(use, b); len(run.Findings) != 1 || !strings.Contains(err.Error(), "p[0].B is uninitialized") {
		t.Errorf("got %v", run)
	}
	config.Launch(setB, b)
	if run, _ := config.Try(use, b); len(run.Findings) != 0 {
		t.Errorf("got %v", run)
	}
}

func TestAtomicOnAllocMemoryReadsIt(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, bins []int32) { gpu.AtomicAdd(&bins[t.ThreadIdx.X%4], 1) }`)
	if run, _ := simulated(2, 32).Try(k, gpu.Alloc[int32](4)); len(run.Findings) != 1 || !run.Has(gpu.Uninitialized) {
		t.Errorf("got %v", run)
	}
}

func TestOneSliceAsInputAndOutputIsNoMistakeElementByElement(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, in, out []int32) { out[t.Global().X] = in[t.Global().X] + 1 }`)
	data := counting[int32](128, 0)
	if run, _ := simulated(2, 64).Try(k, data, data); len(run.Findings) != 0 || data[127] != 128 {
		t.Errorf("got %d and %v", data[127], run)
	}
	run, _ := simulated(1, 64).Try(k, data[:64], data[64:])
	if owner, _ := run.Owner(data[64:], 6); len(run.Findings) != 0 || owner.Thread.X != 6 {
		t.Errorf("got %v and %v", owner, run)
	}
}

func TestMemoryForChecksDoesNotGrowWithTheAccesses(t *testing.T) {
	for name, body := range map[string]string{
		"regular":   "out[i] += int32(r)",
		"scattered": "tile[tid] = out[i]; t.SyncThreads(); out[i] = tile[(tid*r+int(out[i]))&63] + 1; t.SyncThreads()",
		"racy":      "out[(i+r)%len(out)]++",
		"one warp":  "tile[tid] = out[i]; t.SyncWarp(gpu.FullMask); out[i] = tile[tid^(r&31)]; t.SyncWarp(gpu.FullMask)",
	} {
		k := mustCompile(t, "func k(t gpu.Thread, out []int32, rounds int) {\ni, tid, tile := t.Global().X, t.ThreadIdx.X, gpu.Shared[int32](t, 64)\n"+
			"_, _ = tid, tile\nfor r := range rounds { "+body+" } }")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run, _ := simulated(1, 64).Try(k, counting[int32](64, 0), 20_000)
		runtime.ReadMemStats(&after)
		if grown := after.TotalAlloc - before.TotalAlloc; grown > 8<<20 || !run.Checked {
			t.Errorf("%s: took %d MiB for %v", name, grown>>20, run)
		}
	}
}

func TestRaceOnMoreBytesThanCanBeTrackedIsRefusedAndLosesNothing(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	k := mustCompile(t, `func k(t gpu.Thread, pixels []uint8, shift int) { pixels[t.Global().X>>shift]++ }`)
	pixels := make([]uint8, 16<<20)
	if _, err := simulated(2, 32).Try(k, pixels, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := simulated(2, 32).Try(k, pixels, 1); err == nil || !strings.Contains(err.Error(), "may have a race") || pixels[0] != 1 {
		t.Errorf("got %v, and pixels[0] is %d", err, pixels[0])
	}
}
