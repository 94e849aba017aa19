package display_test

import (
	_ "embed"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"warpbook/display"
	"warpbook/gpu"
	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
)

//go:embed testdata/kernels.go.txt
var kernels string

func kernel(t testing.TB, name string) *gpu.Kernel {
	t.Helper()
	k, err := gpu.Compile(kernels, name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// try launches a kernel on the simulated T4. Its findings are for the picture to show.
func try(t testing.TB, grid, block any, name string, args ...any) *gpu.Run {
	t.Helper()
	run, _ := gpu.Config{Grid: grid, Block: block, Device: gpu.T4}.Try(kernel(t, name), args...)
	return run
}

func ints(n int) []int32 { return make([]int32, n) }

// says checks the plain text, taking any run of spaces as one, and that the HTML is sound.
func says(t *testing.T, o display.Output, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(o.String()), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the plain text lacks %q:\n%s", phrase, o)
		}
	}
	checkHTML(t, o)
}

func TestOwnersNamesEveryElementOfASmallArray(t *testing.T) {
	in, out := ints(10), ints(10)
	run := try(t, 3, 4, "neighbours", in, out)
	says(t, display.Owners(run, out), "8 of 10 elements written; 2 unwritten; 4 idle threads of 12",
		"out[0] unwritten", "out[5] block 1, thread 1 (warp 0, lane 1)", "block 0, thread 0; block 2, threads 1–3")
	says(t, display.Owners(run, in, 4), "No thread wrote to in", "read by block 0, thread 3; block 1, thread 1")
}

func TestOwnersSpellsOutAnElement(t *testing.T) {
	out := ints(2000)
	says(t, display.Owners(try(t, 8, 256, "mark", out), out, 1337), "out[1337]: block 5, thread 57 (warp 1, lane 25)",
		"5 × 256 + 57 = 1337", "48 idle threads: block 7, threads 208–255", "1792–1999 block 7, thread 0")
	says(t, display.Owners(try(t, 7, 256, "mark", out), out, 1999), "208 unwritten", "1792–1999 208 unwritten elements", "out[1999]: unwritten")
	says(t, display.Owners(try(t, 2, 256, "gridStride", out), out, 1337), "1 × 256 + 57 = 313", "i = i + GridDim.X × BlockDim.X = 825 + 2 × 256 = 1337 (the last of 2 times)")
}

func TestOwnersOfAMatrixAndOfAVolume(t *testing.T) {
	out := ints(100 * 50)
	says(t, display.Owners(try(t, gpu.Dim(7, 4), gpu.Dim(16, 16), "fill", out, 100, 50), out, 35*100+20),
		"50 rows of 100", "block (1, 2), thread (4, 3) (warp 1, lane 20)", "1 × 16 + 4 = 20", "2 × 16 + 3 = 35", "out[(0 × 50 + 35) × 100 + 20] = out[3520]",
		"2168 idle threads: those past the edge, whose global index has x ≥ 100 or y ≥ 50")
	says(t, display.Owners(try(t, gpu.Dim(7, 1), gpu.Dim(16, 16), "fill", out, 100, 50), out), "3400 unwritten", "block 6, threads (4–15, 0–15)")
	out = ints(8 * 8 * 8)
	says(t, display.Owners(try(t, gpu.Dim(2, 2, 2), gpu.Dim(4, 4, 4), "fill", out, 8, 8), out, 511),
		"block (1, 1, 1), thread (3, 3, 3) (warp 1, lane 31)", "ThreadIdx.Z = 1 × 4 + 3 = 7", "8 planes of 8 rows of 8", "out[511] at x 7, y 7, z 7")
}

func TestOwnersMarksSharedWrites(t *testing.T) {
	out := ints(32)
	says(t, display.Owners(try(t, 1, 64, "clash", out), out), "32 contested", "the last of several writers", "This launch has an error")
	says(t, display.Owners(try(t, 2, 64, "tally", out), out, 3), "block 1, thread 35 (warp 1, lane 3), the highest thread to update it atomically")
}

func TestOwnersOfABuffer(t *testing.T) {
	out := gpu.Alloc[int32](100)
	says(t, display.Owners(try(t, 3, 32, "mark", out), out), "96 of 100 elements written", "96–99 4 unwritten elements")
}

func TestWarpsShowsTheGuard(t *testing.T) {
	says(t, display.Warps(try(t, 8, 256, "mark", ints(2000)), 7), "1 divergent warp; 48 idle threads", "warps 0–5: each keeps all lanes together",
		"warp 6: splits at line 5: 16 of 32 lanes at line 6", "out[i] = int32(i) lanes 0–15 active; lanes 16–31 masked", "warp 7: keeps all lanes together; skips line 6; has 32 idle lanes")
}

func TestWarpsShowsBarriersExitsLoopsAndPartialWarps(t *testing.T) {
	says(t, display.Warps(try(t, 1, 64, "sum", ints(64), ints(1)), 0), "t.SyncThreads() lanes 0–31 waiting at the barrier", "lane 0 active")
	says(t, display.Warps(try(t, 1, 40, "spin", ints(24)), 0), "lanes 24–31 exited", "looping for 99 more rounds", "a partial warp of 8 lanes", "24 lanes unused")
	says(t, display.Warps(try(t, 1, 32, "oneLine", ints(10)), 0), "1 divergent warp", "lanes 0–9 active; lanes 10–31 masked")
	says(t, display.Warps(try(t, 1, 1, "empty"), 0), "1 idle thread")
}

func TestWarpsShowsAllOfAFullBlocksReduction(t *testing.T) {
	o := display.Warps(try(t, 1, 1024, "sum", ints(1024), ints(1)), 0)
	says(t, o, "warps 16–31", "lanes 0–15 active", "lanes 0–1 active")
	if strings.Contains(o.String(), "left out") {
		t.Errorf("rows were left out:\n%s", o)
	}
}

func TestWarpsNamesBothSidesOfABranchAndCountsAnUnevenLoop(t *testing.T) {
	work := ints(32)
	work[3] = 19
	o := display.Warps(try(t, 1, 32, "uneven", work), 0)
	says(t, o, "16 of 32 lanes at line", ", then 16 at line", "lane 3 looping for 18 more rounds")
	if n := strings.Count(o.String(), "for round"); n != 4 {
		t.Errorf("the loop's line is shown %d times, want two tests, the fold and the count of branches:\n%s", n, o)
	}
	if n := strings.Count(o.String(), "total += round"); n != 2 {
		t.Errorf("%d rounds are shown before the 18 more, want 2 of the 20:\n%s", n, o)
	}
}

func TestWarpsTakesABlockByNumberOrIndex(t *testing.T) {
	run := try(t, gpu.Dim(2, 3), gpu.Dim(16, 4), "fill", ints(32*12), 32, 12)
	for _, block := range []any{5, uint8(5), gpu.Dim(1, 2), gpu.Dim3{X: 1, Y: 2}} {
		says(t, display.Warps(run, block), "block (1, 2)", "warp 1 has threads (0, 2) to (15, 3)")
	}
	says(t, display.Warps(run, gpu.Dim(0, 0)), "block (0, 0)")
}

func TestMemoryCountsSectorsAgainstTheIdeal(t *testing.T) {
	in, out := ints(2000), ints(32)
	says(t, display.Memory(try(t, 1, 32, "gather", in, out, 1, 0)), "8 sectors (ideal 8)", "coalesced", "lanes 8–15 → sector 1")
	says(t, display.Memory(try(t, 1, 32, "gather", in, out, 1, 1)), "5 sectors where 4 would do", "misaligned")
	says(t, display.Memory(try(t, 1, 32, "gather", in, out, 32, 0)), "uncoalesced: 8× the ideal", "lanes are 128 bytes apart", "128 of the 1024 bytes")
	says(t, display.Memory(try(t, 1, 32, "empty")), "0 sectors")
}

func TestMemoryCountsBankConflicts(t *testing.T) {
	says(t, display.Memory(try(t, 1, 32, "banks", ints(32), 32)), "62 bank conflicts", "32-way bank conflict", "lanes 0–31 → bank 0 (32 words)")
	says(t, display.Memory(try(t, 1, 32, "banks", ints(32), 33)), "0 bank conflicts", "lane 5 → bank 5 (1 word)")
}

func TestSMsAndOccupancyNameWhatIsAssumed(t *testing.T) {
	run := gpu.Config{Grid: 130, Block: 256, Device: gpu.T4, Registers: 72}.Launch(kernel(t, "empty"))
	says(t, display.SMs(run), "A model", "2 waves", "10 blocks in the tail", "24 resident warps in 32 places", "sub-partition 3: block 0 warp 3")
	says(t, display.Occupancy(run), "75% occupancy", "limited by registers", "72 registers a thread (assumed)", "128: 87.5%", "a block of 897 or more does not fit")
}

func TestCompareFlagsRefusedShapesAndOtherOutput(t *testing.T) {
	out := ints(2000)
	configs := append(gpu.Shapes(2000, 256, 1024, 2048), gpu.Config{Grid: 7, Block: 256})
	for i := range configs {
		configs[i].Device = gpu.T4
	}
	runs := gpu.Sweep(configs, kernel(t, "mark"), out)
	says(t, display.Compare(runs...), "0 8 256 2048 48 0 100% 0.05 250 0", "2 1 2048 launch refused", "3 7 256 1792 0 208", "output differs from #0")
	says(t, display.CompareOwners(out, 1337, runs...), "owner of out[1337]", "block 5, thread 57 (warp 1, lane 25)", "block 1, thread 313 (warp 9, lane 25)")
}

// everyPicture draws all there is of a run, but for owners.
func everyPicture(run *gpu.Run) []display.Output {
	return []display.Output{display.Warps(run, 0), display.Memory(run), display.SMs(run), display.Occupancy(run), display.Compare(run), display.Time(run)}
}

func TestRefusedLaunchIsExplainedByEveryPicture(t *testing.T) {
	out := ints(8)
	for _, shape := range [][2]any{{1, 2048}, {0, 32}, {1, gpu.Dim3{}}, {-1, -1}} {
		run := try(t, shape[0], shape[1], "mark", out)
		for _, o := range append(everyPicture(run), display.Owners(run, out), display.CompareOwners(out, 0, run)) {
			says(t, o, "refused")
		}
	}
}

func TestFaultedLaunchIsFlaggedByEveryPicture(t *testing.T) {
	out := ints(100)
	run := try(t, 2, 64, "unguarded", out)
	for _, o := range append(everyPicture(run), display.Owners(run, out)) {
		says(t, o, "error")
	}
}

func TestUncheckedLaunchSaysWhatItLacks(t *testing.T) {
	out := ints(100)
	run := gpu.Config{Grid: 2, Block: 64, Device: gpu.T4, Unchecked: true}.Launch(kernel(t, "mark"), out)
	says(t, display.Warps(run, 0), "not recorded", "Unchecked", "warp 1 has threads 32–63")
	says(t, display.Memory(run), "No sectors or bank conflicts were counted")
	says(t, display.CompareOwners(out, 0, run), "128 – – 100%", "not recorded")
	fails(t, "recorded no owners", func() { display.Owners(run, out) })
}

func fails(t *testing.T, want string, call func()) {
	t.Helper()
	defer func() {
		t.Helper()
		err, _ := recover().(error)
		if failure, ok := errors.AsType[*host.Failure](err); !ok || !strings.Contains(failure.Message, want) {
			t.Errorf("got %v, want a failure with %q", err, want)
		}
	}()
	call()
}

func TestBadArgumentsFailTheCellInTheUsersWords(t *testing.T) {
	out := ints(100)
	run := try(t, 4, 32, "mark", out)
	fails(t, "display.Memory: the run is nil", func() { display.Memory(nil) })
	fails(t, "the run is nil or empty", func() { display.SMs(&gpu.Run{}) })
	fails(t, "did not have that slice; it had out", func() { display.Owners(run, ints(100)) })
	fails(t, "or its name in quotes, not int", func() { display.Owners(run, 7) })
	fails(t, `no array called "nowhere"`, func() { display.Owners(run, "nowhere") })
	fails(t, "out[100] is out of range (len 100)", func() { display.Owners(run, out, 100) })
	fails(t, "out[-1] is out of range", func() { display.CompareOwners(out, -1, run) })
	fails(t, "run 0: the launch did not have", func() { display.CompareOwners(ints(1), 0, run) })
	fails(t, "spell out 64 elements, not 65", func() { display.Owners(run, out, make([]int, 65)...) })
	fails(t, "no block 4; the grid has blocks 0 to 3", func() { display.Warps(run, 4) })
	fails(t, "no block (1, 2, 0) in a grid of 4", func() { display.Warps(run, gpu.Dim(1, 2)) })
	fails(t, "not float64", func() { display.Warps(run, 1.5) })
	fails(t, "not <nil>", func() { display.Warps(run, nil) })
	fails(t, "no runs to compare", func() { display.Compare() })
}

// Odd shapes reach the corners of every layout: one row, one column, one thread, no elements.
func TestEveryShapeCanBeDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	size := func(most int) int { return max(1, random.IntN(most+1)>>random.IntN(5)) }
	for range 25 {
		grid, block := gpu.Dim(size(40), size(6), size(2)), gpu.Dim(size(70), size(70), size(3))
		width, height := size(200), size(200)
		out := ints(width * height * random.IntN(3))
		name, args := "fill", []any{out, width, height}
		if random.IntN(2) == 0 {
			name, args = []string{"mark", "gridStride", "clash"}[random.IntN(3)], args[:1]
		}
		run := try(t, grid, block, name, args...)
		pictures := everyPicture(run)
		if len(out) > 0 {
			pictures = append(pictures, display.Owners(run, out), display.Owners(run, out, random.IntN(len(out))))
		}
		for _, o := range pictures {
			says(t, o, name)
		}
	}
}

func TestOwnersOfAnEmptyArray(t *testing.T) {
	out := ints(0)
	says(t, display.Owners(try(t, 1, 32, "mark", out), out), "out has no elements", "32 idle threads")
}

func TestCompareRanksByEstimateAndSaysWhy(t *testing.T) {
	const n = 1 << 16
	out := ints(n)
	runs := gpu.Sweep([]gpu.Config{
		{Grid: 2, Block: 64, Label: "<two>", Kernel: kernel(t, "gridStride"), Device: gpu.T4},
		{Grid: n / 256, Block: 256, Device: gpu.T4},
		{Grid: 1, Block: 2048, Device: gpu.T4},
	}, kernel(t, "mark"), out)
	says(t, display.Compare(runs...), "Fastest by estimate: #1, mark", "#1 beats #0 because it spends less on", "#0 has too few blocks", "Its output differs",
		"rank launch registers local bytes estimate bound by 1 #1: mark", "2 #0: <two>", "not confirmed on a card")
	says(t, display.Compare(runs[1], runs[1]), "too close to call")
	says(t, display.Time(runs[0]), "<two>, gridStride", "bound by too few blocks", "The grid has 2 blocks, and the 40 SMs can hold 640", "Costliest lines")
	says(t, display.Plot(display.Axes{Bars: true, LogY: true}, display.Series{Y: runs[:2]}), "µs, estimated", "<two>", "#1")
	fails(t, "run 2 has no estimate", func() { display.Plot(display.Axes{}, display.Series{Y: runs}) })
}

func TestPlotDrawsAnyNumbersAndRefusesTheRest(t *testing.T) {
	log := display.Axes{LogX: true, LogY: true, X: "<n>", Y: "steps"}
	says(t, display.Plot(log, display.Series{Name: "a", X: []int{1, 1000}, Y: []float32{0.5, 8}}), "series <n> steps a 1 0.5 a 1000 8")
	says(t, display.Plot(display.Axes{Bars: true}, display.Series{X: []string{"up", "down"}, Y: []int{3, -2}}, display.Series{Y: []uint8{1}}), "up 3 down -2 up 1")
	for _, values := range [][]float64{{0}, {7, 7}, {-1e300, 1e300}, {5e-324, 1e-323}, {1e17, 1e17 + 16}} {
		if o := output.Of(display.Plot(display.Axes{}, display.Series{Y: values})); strings.Contains(o.HTML, "NaN ") || strings.Contains(o.HTML, "Inf") {
			t.Errorf("%v is drawn off the canvas", values)
		}
	}
	fails(t, "from 1 to 6 series, not 0", func() { display.Plot(log) })
	fails(t, "a log axis takes only positive", func() { display.Plot(log, display.Series{X: []int{1}, Y: []int{0}}) })
	fails(t, "has 1 values in X and 2 in Y", func() { display.Plot(log, display.Series{X: []int{1}, Y: []int{1, 2}}) })
	fails(t, "NaN at index 0", func() { display.Plot(display.Axes{}, display.Series{Y: []float64{math.NaN()}}) })
	fails(t, "must be a slice of numbers, not <nil>", func() { display.Plot(log, display.Series{}) })
}
