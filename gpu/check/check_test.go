package check_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/check"
)

// expect runs a check, which must fail with each of the given phrases or, with none, pass.
func expect(t *testing.T, run func(), phrases ...string) {
	t.Helper()
	failure := func() (r any) {
		defer func() { r = recover() }()
		run()
		return nil
	}()
	if len(phrases) == 0 && failure != nil {
		t.Errorf("failed: %v", failure)
	}
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(failure), phrase) {
			t.Errorf("got %v\nwant %q", failure, phrase)
		}
	}
}

// kernel compiles a body that has i, the thread's index, and the slices in and out.
func kernel(t *testing.T, body string) *gpu.Kernel {
	t.Helper()
	k, err := gpu.Compile("func k(t gpu.Thread, in, out []int32) {\ni := t.Global().X\n"+body+"\n}", "k")
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func try(t *testing.T, grid, block int, body string, in, out any) *gpu.Run {
	t.Helper()
	run, _ := gpu.Config{Grid: grid, Block: block, Device: gpu.T4}.Try(kernel(t, body), in, out)
	return run
}

func multiples(n int, of int32) []int32 {
	list := make([]int32, n)
	for i := range list {
		list[i] = int32(i) * of
	}
	return list
}

type point struct{ X, y float32 }

func TestEqualComparesByValue(t *testing.T) {
	type label string
	nan := math.NaN()
	for _, same := range [][2]any{
		{int32(2048), 2048}, {uint8(3), 3.0}, {float32(0.1), 0.1}, {nan, float32(nan)}, {0.0, math.Copysign(0, -1)},
		{uint64(1 << 62), int64(1 << 62)}, {[]int32{1, 2}, [2]int{1, 2}}, {[]int(nil), []int{}}, {label("a"), "a"}, {true, true}, {nil, nil},
		{&point{1, 2}, point{1, 2}}, {map[string]int{"a": 1}, map[string]int8{"a": 1}}, {gpu.ToDevice([]int32{4}), []int32{4}},
	} {
		expect(t, func() { check.Equal(same[0], same[1]) })
	}
	for want, pair := range map[string][2]any{
		"the result is 1, want 2":                          {1, 2},
		"is -1, want 18446744073709551615":                 {-1, uint64(math.MaxUint64)},
		"is 9007199254740993, want 9.007199254740992e+15":  {1<<53 + 1, float64(1 << 53)},
		"is +Inf, want 1e+300":                             {float32(math.Inf(1)), 1e300},
		"is NaN, want 0":                                   {nan, 0},
		`is "a", want "b"`:                                 {"a", "b"},
		"is of type string, want of type int":              {"1", 1},
		"is nil, want of type []int":                       {nil, []int{}},
		"has length 1, want 2":                             {[]int{1}, []int{1, 2}},
		"result[1] is 5, want 2; 2 of 3 elements are":      {[]int{1, 5, 6}, []int{1, 2, 3}},
		"result[0][1].y is 2, want 3; the only element is": {[][]point{{{}, {1, 2}}}, [][]point{{{}, {1, 3}}}},
		`has no key "b"`:                                   {map[string]int{}, map[string]int{"b": 1}},
		`the result["a"] is 1, want 2`:                     {map[string]int{"a": 1}, map[string]int{"a": 2}},
		"is a function":                                    {multiples, multiples},
		"that gpu.Buffer is nil":                           {(*gpu.Buffer[int])(nil), []int{}},
	} {
		expect(t, func() { check.Equal(pair[0], pair[1]) }, want)
	}
	cycle := []any{nil}
	cycle[0] = cycle
	expect(t, func() { check.Equal(cycle, cycle) }, "refer to themselves")
}

func TestCloseIsRelativeAboveOne(t *testing.T) {
	expect(t, func() {
		check.Close([]float32{1000.5, 0.0009, float32(math.Inf(-1))}, []float64{1000, 0, math.Inf(-1)}, 1e-3)
	})
	expect(t, func() { check.Close(1002, 1000, 1e-3) }, "is 1002, want 1000 to within 1")
	expect(t, func() { check.Close(math.NaN(), 1, 1e9) }, "is NaN")
	expect(t, func() { check.Close(1, math.Inf(1), 1) }, "want +Inf")
	expect(t, func() { check.Close(1, 1, math.NaN()) }, "the tolerance must be")
}

func TestEqualNamesTheThreadBehindAWrongElement(t *testing.T) {
	out := make([]int32, 2000)
	try(t, 7, 256, "if i != 1337 { out[i] = int32(i) } else { out[i] = -1 }", nil, out)
	try(t, 1, 1, "out[i] = in[0]", out, []int32{0})
	want := multiples(2000, 1)
	expect(t, func() { check.Equal(out, want) },
		"out[1337] is -1, want 1337; 209 of 2000 elements are wrong", "(grid 7, block 256), out[1337] was written by block 5, thread 57 (warp 1, lane 25)")
	expect(t, func() { check.Equal(out[1400:], want[1400:]) }, "result[392] is 0", "out[1792] was written by no thread")

	buffer := gpu.ToDevice(out)
	try(t, 1, 2, "out[i] = 9", nil, buffer)
	expect(t, func() { check.Equal(buffer, want) }, "out[0] was written by block 0, thread 0")
}

func TestEqualBlamesNobodyAfterAnUncheckedLaunch(t *testing.T) {
	out := make([]int32, 4)
	try(t, 1, 4, "out[i] = 1", nil, out)
	gpu.Config{Grid: 1, Block: 4, Device: gpu.T4, Unchecked: true}.Launch(kernel(t, "out[3-i] = 2"), nil, out)
	defer func() {
		if got := fmt.Sprint(recover()); got != "result[0] is 2, want 0; 4 of 4 elements are wrong" {
			t.Errorf("got %s", got)
		}
	}()
	check.Equal(out, make([]int32, 4))
}

func TestWrittenOnce(t *testing.T) {
	out := make([]int32, 10)
	for body, want := range map[string][]string{
		"if i < 10 { out[i] = 1; out[i]++ }": nil,
		"if i < 8 { out[i] = 1 }":            {"out[8] was written by no thread; 2 of 10 elements are not"},
		"out[i%10] = 1":                      {"out[0] was written by several threads"},
		"gpu.AtomicAdd(&out[i%10], 1)":       {"out[0] was updated with atomics"},
	} {
		expect(t, func() { check.WrittenOnce(try(t, 3, 4, body, nil, out), out) }, want...)
	}
	run := try(t, 2, 4, "out[i] = 1", nil, out)
	expect(t, func() { check.WrittenOnce(run, out[:8]) })
	expect(t, func() { check.WrittenOnce(run, make([]int32, 8)) }, "did not have that slice")
}

func TestCleanAllowsOnlyHints(t *testing.T) {
	for body, want := range map[string][]string{
		"out[i] = 1":                             nil,
		"out[0] = int32(i)":                      {"is not clean", "error: ", "out[0]"},
		"if i < 5 { t.SyncThreads(); out[i]++ }": {"is not clean", "warning: "},
	} {
		expect(t, func() { check.Clean(try(t, 1, 64, body, nil, make([]int32, 100))) }, want...)
	}
}

func TestLaunchesWithoutFindingsToTrustAlwaysFail(t *testing.T) {
	out := make([]int32, 1)
	unchecked := gpu.Config{Grid: 1, Block: 1, Device: gpu.T4, Unchecked: true}.Launch(kernel(t, "out[i] = 1"), nil, out)
	runs := map[*gpu.Run]string{
		unchecked: "was not checked", try(t, 1, 2048, "out[i] = 1", nil, out): "was refused", nil: "no launch to check", {}: "no launch to check",
	}
	for run, want := range runs {
		expect(t, func() { check.Clean(run) }, want)
		expect(t, func() { check.WrittenOnce(run, out) }, want)
		expect(t, func() { check.MaxSectors(run, 100) }, want)
	}
}

func TestBudgetsQuoteTheCostliestLines(t *testing.T) {
	run := try(t, 1, 32, `tile := gpu.Shared[int32](t, 128)
tile[4*i] = in[8*i]
if i < 16 { out[i] = tile[4*i] }`, make([]int32, 256), make([]int32, 16))
	expect(t, func() { check.MaxSectors(run, 34); check.MaxConflicts(run, 4); check.MaxDivergent(run, 1) })
	expect(t, func() { check.MaxSectors(run, 33) }, "it has 34, and the limit is 33\n  32 at source:4: tile[4*i] = in[8*i]\n  2 at source:5")
	expect(t, func() { check.MaxConflicts(run, 0) }, "bank conflicts: it has 4", "3 at source:4")
	expect(t, func() { check.MaxDivergent(run, 0) }, "divergent branches: it has 1", "1 at source:5")
	expect(t, func() { check.MaxSectors(try(t, 1, 32, "out[i] = 1", nil, nil), 100) }, "has errors")
}

func doubling(n int, _ gpu.Dim3) check.Case {
	out := make([]int32, n)
	return check.Case{Args: []any{multiples(n, 1), out}, Got: out, Want: multiples(n, 2)}
}

func TestKernelFindsTheSmallestFailingCase(t *testing.T) {
	for body, want := range map[string][]string{
		"if i < len(in) { out[i] = 2 * in[i] }": nil,
		"out[i] = 2 * in[i]":                    {"with n = 1, grid 1, block 32 and Seed 0:", "in[1]"},
		"if i = t.ThreadIdx.X; i < len(in) && t.BlockIdx.X == 0 { out[i] = 2*in[i] }": {"with n = 33, grid 2, block 32", "out[32] is 0, want 64", "by no thread"},
		"if i < len(in) && t.ThreadIdx.X < 64 { out[i] = 2 * in[i] }":                 {"with n = 100, grid 1, block 100"},
		"for j := range in { out[j] = 2 * in[j] }; _ = i":                             {"is not clean"},
	} {
		expect(t, func() { check.Kernel(kernel(t, body), doubling) }, want...)
	}
}

func TestTrialsChooseWhatIsTried(t *testing.T) {
	gpu.Use(gpu.H100)
	defer gpu.Use(nil)
	var tried []string
	k := kernel(t, "if i < len(in) && t.Global().Y == 0 { in[i]++; out[i] = 1000 }")
	check.Trials{Sizes: []int{0, 9}, Blocks: []any{gpu.Dim(4, 2)}, Seeds: 1, Tolerance: 0.01}.Kernel(k, func(n int, block gpu.Dim3) check.Case {
		in, out, ones, about := make([]int32, n), gpu.Alloc[int32](n), make([]int, n), make([]int, n)
		for i := range n {
			ones[i], about[i] = 1, 1001
		}
		return check.Case{Args: []any{in, out}, Got: []any{in, out}, Want: []any{ones, about}, Size: gpu.Dim(n, 3), Also: func(run *gpu.Run) {
			tried = append(tried, fmt.Sprint(run.Device, run.Grid, block))
		}}
	})
	if got, want := strings.Join(tried, "; "), "simulated T4 {1 2 1} {4 2 1}; simulated T4 {3 2 1} {4 2 1}"; got != want {
		t.Errorf("tried %s, want %s", got, want)
	}
}

func TestCasesThatProveNothingAreRefused(t *testing.T) {
	k, out := kernel(t, "_ = i"), make([]int32, 1)
	for want, c := range map[string]check.Case{
		"needs Got":             {Args: []any{out, out}},
		"the slice or gpu.Buff": {Args: []any{out, out}, Got: out[0], Want: 0},
		"are the same array":    {Args: []any{out, out}, Got: out, Want: out},
		"of the same length":    {Args: []any{out, out}, Got: []any{out}, Want: out},
		"not both":              {Size: 1, Grid: 1},
		"a grid is an int":      {Grid: 1.5},
		"takes 2 arguments":     {Got: out, Want: []int{0}},
	} {
		expect(t, func() { check.Kernel(k, func(int, gpu.Dim3) check.Case { return c }) }, want)
	}
}

func TestAnEndlessKernelFailsByItsStepBudget(t *testing.T) {
	endless := kernel(t, "for j := 0; j < 10; j *= 2 { out[i] = 1 }")
	expect(t, func() {
		check.Trials{Blocks: []any{1024}, Sizes: []int{1024}}.Kernel(endless, func(n int, _ gpu.Dim3) check.Case {
			out := make([]int32, n)
			return check.Case{Args: []any{out, out}, Got: out, Want: make([]int32, n)}
		})
	}, "n = 1024", "did not end within the step budget", "for j := 0; j < 10; j *= 2", "had j = 0")
}

func TestBudgetsOfWorkAtomicsAndLocalMemoryAreExact(t *testing.T) {
	for _, c := range []struct {
		body                 string
		work, atomics, local int
		thread               string
	}{
		{"out[i] = in[i]", 2, 0, 0, "block 0, thread 0"},
		{"if i == 200 { for k := range in { out[k] = in[k] } }", 3 * 2048, 0, 0, "block 3, thread 8"},
		{"s := int32(0); for k := range i % 50 { s += int32(k) }; out[i] = s", 49 + 1, 0, 0, "block 0, thread 49"},
		{"for range in[i] % 7 { gpu.AtomicAdd(&out[0], 1) }", 1 + 2*6, 292*21 + 6, 0, "block 0, thread 6"},
		{"gpu.AtomicStore(&out[i], gpu.AtomicLoad(&in[i]))", 2, 2 * 2048, 0, "block 0, thread 0"},
		{"gpu.AtomicLoad(&in[i]); gpu.AtomicLoad(&in[i])", 2, 2 * 2048, 0, "block 0, thread 0"},
		{"if i < 512 { gpu.Store4(out[4*i:], gpu.Load4(in[4*i:])) }", 2, 0, 0, "block 0, thread 0"},
		{"s := gpu.Shared[int32](t, 64); s[i%64] = 1; t.SyncThreads(); out[i] = s[63-i%64]", 3, 0, 0, "block 0, thread 0"},
		{"var a [8]int32; a[in[i]%8] = 1; out[i] = a[i%8]", 2, 0, 32, "block 0, thread 0"},
	} {
		t.Run(c.body, func(t *testing.T) {
			in := multiples(2048, 1)
			run := try(t, 32, 64, c.body, in, gpu.ToDevice(make([]int32, 2048)))
			clear(in) // the count is of the inputs that the launch had
			expect(t, func() { check.MaxThreadWork(run, c.work) })
			expect(t, func() { check.MaxThreadWork(run, c.work-1) }, fmt.Sprintf("%s has %d loop rounds", c.thread, c.work))
			expect(t, func() { check.MaxAtomics(run, c.atomics) })
			expect(t, func() { check.MaxAtomics(run, c.atomics-1) }, fmt.Sprintf("atomic operations: it has %d,", c.atomics))
			expect(t, func() { check.MaxLocalBytes(run, c.local) })
			expect(t, func() { check.MaxLocalBytes(run, c.local-1) }, fmt.Sprintf("a thread has %d bytes", c.local))
		})
	}
	wrong := try(t, 1, 64, "out[i] = 1", multiples(1, 1), multiples(1, 1))
	for _, budget := range []func(*gpu.Run, int){check.MaxThreadWork, check.MaxAtomics, check.MaxLocalBytes} {
		expect(t, func() { budget(wrong, 1000) }, "has errors")
	}
}
