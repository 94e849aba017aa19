package gpu_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

const markSource = `func k(t gpu.Thread, out []int32) {
	if i := t.Global().X; i < len(out) {
		out[i] = int32(i)
	}
}`

// fakeNotebook keeps what a launch prints and reports.
type fakeNotebook struct {
	host.Standalone
	ctx      context.Context
	printed  bytes.Buffer
	reported []record.Finding
}

func (n *fakeNotebook) Context() context.Context { return n.ctx }
func (n *fakeNotebook) Stdout() io.Writer        { return &n.printed }
func (n *fakeNotebook) Report(_ *record.Launch, findings []record.Finding) {
	n.reported = append(n.reported, findings...)
}

func attachNotebook(t *testing.T) *fakeNotebook {
	n := &fakeNotebook{ctx: t.Context()}
	t.Cleanup(host.Attach(n))
	return n
}

// failure returns the error with which f fails the cell.
func failure(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestWhoOwnsElement1337(t *testing.T) {
	k := mustCompile(t, markSource)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		for want, shape := range map[string][2]int{
			"1792 208 0 block 5, thread 57 (warp 1, lane 25)": {7, 256},
			"2048 0 48 block 5, thread 57 (warp 1, lane 25)":  {8, 256},
			"2048 0 48 block 1, thread 313 (warp 9, lane 25)": {2, 1024},
		} {
			out := make([]int32, 2000)
			run := gpu.Config{Grid: shape[0], Block: shape[1], Device: d}.Launch(k, out)
			owner, _ := run.Owner(out, 1337)
			if got := fmt.Sprint(run.Threads, run.Coverage(out).Unwritten, run.Idle, owner); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if part, _ := run.Owner(out[1000:], 337); part != owner {
				t.Errorf("through a part of the slice the owner is %v", part)
			}
			if _, written := run.Owner(out, 1999); written != (shape[0] != 7) {
				t.Errorf("%v: the last element is written: %v", shape, written)
			}
		}
	})
}

// ownerCases have owners that are regular, scattered, overwritten, partial and atomic.
var ownerCases = []struct {
	body        string
	grid, block gpu.Dim3
}{
	{`if i := t.Global().X; i < len(out) { out[i] = 1 }`, gpu.Dim(3907), gpu.Dim(256)},
	{`for i := t.Global().X; i < len(out); i += t.GridDim.X * t.BlockDim.X { out[i] = 1 }`, gpu.Dim(37), gpu.Dim(100)},
	{`if p := t.Global(); p.X < 1000 && p.Y < 990 { out[p.X*1000+p.Y] = 1 }`, gpu.Dim(63, 63), gpu.Dim(16, 16)},
	{`p := t.Global(); out[(p.Z*100+p.Y)*100+p.X] = 1`, gpu.Dim(20, 33, 16), gpu.Dim(5, 3, 6)},
	{`out[t.Global().X*7919%len(out)] = 1`, gpu.Dim(500), gpu.Dim(64)},
	{`out[t.Global().X] = 1; t.SyncThreads(); if t.Lane() < 5 { out[t.Global().X^32] = 2 }`, gpu.Dim(50), gpu.Dim(64)},
	{`gpu.AtomicAdd(&out[t.Global().X*t.Global().X%1000], 1)`, gpu.Dim(300), gpu.Dim(128)},
}

func TestCardAndSimulatorAgreeOnEveryOwner(t *testing.T) {
	card, err := gpu.Card()
	if err != nil {
		t.Skip(err)
	}
	for _, c := range ownerCases {
		k, out := mustCompile(t, "func k(t gpu.Thread, out []int32) {"+c.body+"}"), make([]int32, 1_000_000)
		want := gpu.Config{Grid: c.grid, Block: c.block, Device: gpu.T4}.Launch(k, out)
		got := gpu.Config{Grid: c.grid, Block: c.block, Device: card}.Launch(k, out)
		if !record.Of(got).OnCard || got.Elapsed == 0 || got.Idle != want.Idle || got.Coverage(out) != want.Coverage(out) {
			t.Errorf("%s: the card has %d idle and %+v in %v, the simulator %d and %+v", c.body, got.Idle, got.Coverage(out), got.Elapsed, want.Idle, want.Coverage(out))
		}
		for i := range out {
			a, wroteA := got.Owner(out, i)
			if b, wroteB := want.Owner(out, i); a != b || wroteA != wroteB {
				t.Fatalf("%s: element %d belongs to %v on the card and to %v on the simulator", c.body, i, a, b)
			}
		}
	}
}

// Each thread also writes its own number, which says who really wrote last.
func TestOwnersAreTheThreadsThatWrote(t *testing.T) {
	const number = `int32(1 + ((t.BlockIdx.Z*t.GridDim.Y+t.BlockIdx.Y)*t.GridDim.X+t.BlockIdx.X)*1024 + t.Warp()*32 + t.Lane())`
	for _, c := range ownerCases[:6] {
		body := strings.NewReplacer("] = 1", "] = "+number, "] = 2", "] = "+number).Replace(c.body)
		out := make([]int32, 1_000_000)
		run := gpu.Config{Grid: c.grid, Block: c.block, Device: gpu.T4}.Launch(mustCompile(t, "func k(t gpu.Thread, out []int32) {"+body+"}"), out)
		for i := 0; i < len(out); i += 1 + i/2000 {
			got := 0
			if o, ok := run.Owner(out, i); ok {
				got = 1 + ((o.Block.Z*c.grid.Y+o.Block.Y)*c.grid.X+o.Block.X)*1024 + o.Warp*32 + o.Lane
			}
			if got != int(out[i]) {
				t.Fatalf("%s: element %d was written by %d, but its owner is %d", c.body, i, out[i], got)
			}
		}
	}
}

func TestOwnerFailsTheCellForAnArrayItKnowsNothingOf(t *testing.T) {
	out, k := make([]int32, 64), mustCompile(t, markSource)
	run := gpu.Config{Grid: 1, Block: 64, Device: gpu.T4}.Launch(k, out)
	wantError(t, failure(func() { run.Owner(slices.Clone(out), 0) }), "did not have that slice; it had out")
	wantError(t, failure(func() { run.Owner(out, 64) }), "no element 64")
	wantError(t, failure(func() { run.Coverage(7) }), "not int")
	run = gpu.Config{Grid: 1, Block: 64, Device: gpu.T4, Unchecked: true}.Launch(k, out)
	wantError(t, failure(func() { run.Coverage(out) }), "Unchecked")
	wantError(t, failure(func() { new(gpu.Run).Has(gpu.Race) }), "did not come from a launch")
}

func TestEmptySliceHasNoElementsToCover(t *testing.T) {
	out := []int32{}
	if c := (gpu.Config{Grid: 1, Block: 8, Device: gpu.T4}).Launch(mustCompile(t, markSource), out).Coverage(out); c != (gpu.Coverage{}) {
		t.Errorf("got %+v", c)
	}
}

func TestWrongCallsSayWhatToWrite(t *testing.T) {
	k, out := mustCompile(t, markSource), make([]int32, 8)
	for words, try := range map[string]func() (*gpu.Run, error){
		"gpu.Blocks(n, threadsPerBlock)": func() (*gpu.Run, error) { return gpu.Try(2.5, 8, k, out) },
		"the order is":                   func() (*gpu.Run, error) { return gpu.Try(1, 8, out) },
		"the block is missing":           func() (*gpu.Run, error) { return gpu.Config{Grid: 1}.Try(k, out) },
		"gpu.Dim(16, 16), not [2]int":    func() (*gpu.Run, error) { return gpu.Try(1, [2]int{2, 2}, k, out) },
		"gpu.Dim(x, y) sets those":       func() (*gpu.Run, error) { return gpu.Try(1, gpu.Dim3{X: 8}, k, out) },
		"gpu.Compile":                    func() (*gpu.Run, error) { return gpu.Try(1, 8, func(gpu.Thread) {}) },
		"from 1 to 255 registers":        func() (*gpu.Run, error) { return gpu.Config{Grid: 1, Block: 8, Registers: 300}.Try(k, out) },
		"that is not a device":           func() (*gpu.Run, error) { return gpu.Config{Grid: 1, Block: 8, Device: new(gpu.Device)}.Try(k, out) },
		"more than 2^56 threads":         func() (*gpu.Run, error) { return gpu.Try(gpu.Dim(1<<31-1, 65535, 65535), 8, k, out) },
		"blocks of at most 896 threads": func() (*gpu.Run, error) {
			return gpu.Config{Grid: 1, Block: 1024, Registers: 72, Device: gpu.T4}.Try(k, out)
		},
	} {
		run, err := try()
		if wantError(t, err, words); run == nil || !run.Has(gpu.BadLaunch) || run.Checked {
			t.Errorf("%s: the run is %v", words, run)
		}
	}
}

func TestLaunchShowsFindingsAndTryDoesNot(t *testing.T) {
	notebook, k, out := attachNotebook(t), mustCompile(t, markSource), make([]int32, 100)
	c := gpu.Config{Grid: 1, Block: 64, Device: gpu.T4}
	if run, err := c.Try(k, out); err != nil || !run.Has(gpu.Unwritten) || len(notebook.reported) != 0 {
		t.Errorf("Try gave %v and showed %v", err, notebook.reported)
	}
	if c.Launch(k, out); len(notebook.reported) != 1 {
		t.Errorf("Launch showed %v", notebook.reported)
	}
}

func TestSeedPicksAnOrderThatIsNotAscending(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread) { fmt.Println(t.BlockIdx.X) }`)
	order := func(seed int) string {
		notebook := attachNotebook(t)
		gpu.Config{Grid: 8, Block: 1, Seed: seed, Device: gpu.T4}.Launch(k)
		return strings.ReplaceAll(notebook.printed.String(), "\n", "")
	}
	if first, again, other := order(0), order(0), order(1); first != again || first == other || first == "01234567" || len(first) != 8 {
		t.Errorf("seed 0 gave %s and %s, and seed 1 gave %s", first, again, other)
	}
}

func TestPrintingIsLimited(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread) { fmt.Printf("%v %.1f\n", t.BlockDim, float32(1.5)) }`)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		notebook := attachNotebook(t)
		gpu.Config{Grid: 101, Block: 100, Device: d}.Launch(k)
		if text := notebook.printed.String(); strings.Count(text, "{100 1 1} 1.5\n") != 10_000 || !strings.Contains(text, "100 more prints were left out") {
			t.Errorf("printed %d bytes, ending %q", len(text), text[max(0, len(text)-120):])
		}
	})
}

func TestInterruptedLaunchPanicsWithTheContextsError(t *testing.T) {
	notebook := attachNotebook(t)
	ctx, cancel := context.WithCancel(t.Context())
	notebook.ctx = ctx
	cancel()
	k := mustCompile(t, `func k(t gpu.Thread) { for {} }`)
	if err := failure(func() { _, _ = gpu.Config{Grid: 4, Block: 64, Device: gpu.T4}.Try(k) }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestChecksObeyTheMemoryLimit(t *testing.T) {
	k, out := mustCompile(t, markSource), gpu.Alloc[int32](1<<26)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	_, err := gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}.Try(k, out)
	wantError(t, err, "can write 256 MiB of arrays, and the limit is 128 MiB")
	wantError(t, failure(func() { gpu.Alloc[int32](1 << 28).ToHost() }), "1024 MiB is over the limit of 512 MiB")
}

func TestLinesShareOutTheCounters(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, in, out []float32) {
		v := in[t.ThreadIdx.X*8]
		if t.ThreadIdx.X < 40 {
			out[t.ThreadIdx.X] = v
		}
	}`)
	run := gpu.Config{Grid: 1, Block: 96, Device: gpu.T4}.Launch(k, make([]float32, 768), make([]float32, 40))
	var got []string
	for _, line := range run.Lines() {
		c := line.Counters
		got = append(got, fmt.Sprint(line.Number, c.GlobalLoad, c.GlobalStore, c.Branches, c.DivergentBranches, c.Instructions > 0))
	}
	want := []string{"2 {3 96} {0 0} 0 0 true", "3 {0 0} {0 0} 3 1 true", "4 {0 0} {2 5} 0 0 true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSweepRunsEachShapeFromTheSameInputs(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, data, copied []int32) {
		if i := t.Global().X; i < len(data) {
			data[i]++
			copied[i] = data[i]
		}
	}`)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		data, copied := counting[int32](1000, 0), gpu.ToDevice(make([]int32, 1000))
		configs := append(gpu.Shapes(len(data), 32, 100, 2048), gpu.Config{Grid: 3, Block: 256})
		for i := range configs {
			configs[i].Device = d
		}
		runs := gpu.Sweep(configs, k, data, copied)
		if !slices.Equal(data, counting[int32](1000, 0)) || slices.Max(copied.ToHost()) != 0 {
			t.Error("the sweep changed its inputs")
		}
		digest := func(i int) uint64 { return record.Of(runs[i]).Digest }
		if digest(0) != digest(1) || digest(0) == digest(3) || !runs[2].Has(gpu.BadLaunch) {
			t.Errorf("digests %x, %x and %x; the third run is %v", digest(0), digest(1), digest(3), runs[2])
		}
		if owner, _ := runs[1].Owner(copied, 337); owner.Block.X != 3 || runs[0].Idle != 24 {
			t.Errorf("the owner is %v, and %d threads are idle", owner, runs[0].Idle)
		}
		if timed := len(record.Of(runs[0]).Timings) > 0; timed == d.Simulated() {
			t.Errorf("timed: %v", timed)
		}
		wantError(t, failure(func() { gpu.Sweep(configs, k, data) }), "argument")
	})
}

func TestEnvironmentNamesTheDevice(t *testing.T) {
	for name, want := range map[string]*gpu.Device{"sim": gpu.T4, "H100": gpu.H100, "rtx4090": gpu.RTX4090, "RTX 5080": gpu.RTX5080} {
		if t.Setenv("WARPBOOK_DEVICE", name); gpu.Current() != want {
			t.Errorf("%s gives %v", name, gpu.Current())
		}
	}
	t.Setenv("WARPBOOK_DEVICE", "voodoo")
	wantError(t, failure(func() { gpu.Current() }), "voodoo names no device")
	if _, err := gpu.Card(); err != nil {
		t.Setenv("WARPBOOK_DEVICE", "cuda")
		wantError(t, failure(func() { gpu.Current() }), "asks for a card")
	}
	gpu.Use(gpu.A100)
	defer gpu.Use(nil)
	if gpu.Current() != gpu.A100 {
		t.Errorf("after Use the device is %v", gpu.Current())
	}
}

func TestBuffersRefuseWhatTheyCannotDo(t *testing.T) {
	wantError(t, failure(func() { gpu.Alloc[int32](-1) }), "-1 elements")
	wantError(t, failure(func() { gpu.Alloc[int32](1 << 50) }), "over the limit")
	wantError(t, failure(func() { gpu.Alloc[int32](1 << 32).ToHost() }), "over the limit of 4096 MiB")
	wantError(t, failure(func() { gpu.ToDevice([]string{"a"}) }), "cannot hold string")
	b := gpu.ToDevice([]int32{1, 2})
	b.Free()
	wantError(t, failure(func() { b.ToHost() }), "was freed")
}

// Idle lanes may hold any index, and a race makes the launch start again from saved memory.
func TestWildIndexesInIdleLanesHarmNothing(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, out, bins []int64) {
		if j := (t.ThreadIdx.X - 20) << 56; j >= 0 && j < len(out) {
			out[j] += 10
			gpu.AtomicAdd(&bins[j], 1)
		}
	}`)
	out, bins := []int64{1, 2}, []int64{0, 0}
	run, _ := gpu.Config{Grid: 2, Block: 32, Device: gpu.T4}.Try(k, out, bins)
	if !run.Has(gpu.Race) || out[0] != 21 || bins[0] != 2 {
		t.Errorf("out is %v and bins %v after %v", out, bins, run)
	}
}
