package gpu_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
	"warpbook/gpu/internal/test/corpus/random"
	"warpbook/internal/run/record"
)

func launchRandom(t *testing.T, k random.Kernel, in []uint64) (l *record.Launch, out, totals []uint64) {
	t.Helper()
	config := gpu.Config{Device: gpu.T4, Grid: gpu.Dim(k.Grid[0], k.Grid[1:]...), Block: gpu.Dim(k.Block[0], k.Block[1:]...)}
	out, totals = make([]uint64, random.Slots*k.Threads()), make([]uint64, random.Totals)
	run, _ := config.Try(compileOnce(t, corpus.Kernel{Source: k.Source(), Name: k.Name}), in, out, totals, k.N)
	return record.Of(run), out, totals
}

func TestTracesOfRandomKernelsAgreeWithCompiledGo(t *testing.T) {
	kernels, compared := generateKernels(), 0
	words := runAsGo(t, kernels)
	for _, k := range kernels {
		l, out, _ := launchRandom(t, k, randomInput())
		for _, number := range []int{0, k.Threads() / 2} {
			trace, err := l.Values.Trace(t.Context(), l.Thread(number))
			if err != nil {
				t.Fatalf("%s: %v", k.Name, err)
			}
			last := map[int]uint64{}
			for _, e := range trace.Events {
				var i int
				var word uint64
				if n, _ := fmt.Sscanf(e.Result, "out[%d] = %d", &i, &word); n == 2 {
					last[i] = word
				} else if !e.Pos.Valid() {
					clear(last) // what is left out may write it again
				}
			}
			for i, word := range last {
				if compared++; word != words[i] && trace.Caveat == "" {
					t.Errorf("%s: the trace has out[%d] = %d, want %d", k.Name, i, word, words[i])
				}
			}
		}
		words = words[len(out)+random.Totals:]
	}
	if compared < len(kernels) {
		t.Errorf("only %d values were compared", compared)
	}
}

func TestInputsThatWhyDoesNotListLeaveTheElementAlone(t *testing.T) {
	for _, k := range generateKernels() {
		l, out, _ := launchRandom(t, k, randomInput())
		view, err := l.View(out)
		if err != nil {
			continue // the kernel does not use it
		}
		r := rand.New(rand.NewPCG(uint64(k.N), 3))
		i := random.Slots * r.IntN(k.Threads())
		d, err := l.Values.Why(t.Context(), view, i)
		if err != nil {
			t.Fatalf("%s: %v", k.Name, err)
		}
		if len(d.Events) == 0 {
			continue
		}
		var listed record.Input
		if at := slices.IndexFunc(d.Inputs, func(in record.Input) bool { return in.Name == "in" }); at >= 0 {
			listed = d.Inputs[at]
		}
		changed := slices.Clone(randomInput())
		for j := range changed {
			if _, steered := slices.BinarySearch(listed.Steered, j); listed.Fed[j] == 0 && !steered {
				changed[j] = r.Uint64()
			}
		}
		if _, again, _ := launchRandom(t, k, changed); again[i] != out[i] || !strings.HasSuffix(d.Events[0].Result, fmt.Sprint("= ", out[i])) {
			t.Errorf("%s: out[%d] is %d, explained as %s, and %d with other inputs", k.Name, i, out[i], d.Events[0].Result, again[i])
		}
	}
}
