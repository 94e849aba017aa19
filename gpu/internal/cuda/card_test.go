package cuda

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

func needCard(t *testing.T) *Card {
	t.Helper()
	c, err := Open()
	if err != nil {
		t.Skip(err)
	}
	return c
}

func line(n int) record.Dim { return record.Dim{X: n, Y: 1, Z: 1} }

// launcher makes jobs of the kernel called k in some source.
type launcher func(grid, block record.Dim, args ...any) *job.Job

func kernelOf(t *testing.T, source string) launcher {
	t.Helper()
	program, closure, err := gofront.Source(source, "k")
	if err != nil {
		t.Fatal(err)
	}
	return func(grid, block record.Dim, args ...any) *job.Job {
		t.Helper()
		j, err := bind.Job(bind.Source{Program: program, Closure: closure}, args, record.Shape{Grid: grid, Block: block})
		if err != nil {
			t.Fatal(err)
		}
		return j
	}
}

func mustRun(t *testing.T, j *job.Job, o Options) *Outcome {
	t.Helper()
	outcome, err := needCard(t).Run(context.Background(), j, o)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// inEachBuild runs a test with and without owners.
func inEachBuild(t *testing.T, test func(t *testing.T, o Options)) {
	needCard(t)
	for _, owners := range []bool{false, true} {
		t.Run(fmt.Sprint("owners=", owners), func(t *testing.T) { test(t, Options{Owners: owners}) })
	}
}

func bufferOf[T int32 | uint8](t *testing.T, values ...T) *buffer.Buffer {
	t.Helper()
	b, err := buffer.From(reflect.ValueOf(values))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func contentsOf(t *testing.T, b *buffer.Buffer) []int32 {
	t.Helper()
	values, err := b.ToHost()
	if err != nil {
		t.Fatal(err)
	}
	return values.Interface().([]int32)
}

func TestFaultsNameTheLowestThreadAndCountTheRest(t *testing.T) {
	for _, test := range []struct {
		body string
		want job.Fault
	}{
		{"out[i] = 2", job.Fault{Kind: job.BadIndex, Text: "out", Thread: 1000, Values: [4]int64{1000, 1000}, Count: 1<<20 - 1000}},
		{"_ = out[min(0, 70000-i)]", job.Fault{Kind: job.BadIndex, Text: "out", Thread: 70001, Values: [4]int64{-1, 1000}, Count: 1<<20 - 70001}},
		{"_ = out[uint(i/9)-1 : 0]", job.Fault{Kind: job.BadBounds, Text: "out", Values: [4]int64{-1, 0, 1000, 1000}, Count: 1<<20 - 9}},
		{"_ = 1 / (i%512 - 300)", job.Fault{Kind: job.DivideByZero, Thread: 300, Count: 2048}},
		{"_ = i << (5 - i)", job.Fault{Kind: job.NegativeShift, Thread: 6, Values: [4]int64{-1}, Count: 1<<20 - 6}},
		{"var p *int; if i != 77 { p = &i }; *p = 1", job.Fault{Kind: job.NilPointer, Thread: 77, Count: 1}},
		{"gpu.Shuffle(t, gpu.FullMask, i, 0, 16+i/1024)", job.Fault{Kind: job.BadWidth, Thread: 1024, Values: [4]int64{17}, Count: 1<<20 - 2048}},
		{`if i > 4 { panic(fmt.Sprintf("%d and %v", -i, float32(i)/2)) }`, job.Fault{Kind: job.Panicked, Text: "-5 and 2.5", Thread: 5, Count: 1<<20 - 5}},
	} {
		k := kernelOf(t, "func k(t gpu.Thread, out []int32) {\ni := t.Global().X\nif i == 1 { out[1] = 2 }\n"+test.body+"\nt.SyncThreads()\n}")
		inEachBuild(t, func(t *testing.T, o Options) {
			out := make([]int32, 1000)
			faults := mustRun(t, k(line(4096), line(256), out), o).Faults
			if len(faults) == 1 {
				test.want.Pos = faults[0].Pos
			}
			if !slices.Equal(faults, []job.Fault{test.want}) || test.want.Pos.Line != 4 || out[1] != 2 {
				t.Errorf("%s: got %+v and out[1] = %d, want %+v", test.body, faults, out[1], test.want)
			}
		})
	}
}

func TestChangedValuesCompileNothingAndAreStillChecked(t *testing.T) {
	c := needCard(t)
	k := kernelOf(t, "func k(t gpu.Thread, n, step int, out []int32) { if i := t.Global().X; i < n { out[i*step] = int32(i + 7001) } }")
	out := make([]int32, 64)
	first := k(line(2), line(32), 64, 1, out)
	mustRun(t, first, Options{Owners: true})
	known := c.plan(first).kernel
	if !known.general.timed.started.Load() || !known.general.owners.started.Load() {
		t.Error("the general variant is not being compiled")
	}
	for _, test := range []struct {
		n, step, faults int
		tuned           bool
	}{{10, 2, 0, true}, {64, 2, 32, false}, {64, 1 << 32, 63, false}, {64, -1, 63, false}, {1 << 40, 1, 0, false}, {64, 1, 0, true}} {
		j, faults := k(line(2), line(32), test.n, test.step, out), 0
		for _, fault := range mustRun(t, j, Options{}).Faults {
			faults += fault.Count
		}
		if p := c.plan(j); faults != test.faults || p.kernel != known || (p.variant == &known.tuned) != test.tuned {
			t.Errorf("%+v: %d threads faulted, in %+v", test, faults, p)
		}
	}
}

func TestOwnersAndIdleThreadsAreTheSimulators(t *testing.T) {
	needCard(t)
	k := kernelOf(t, `
type pair struct { a uint8; b [2]int32 }
func k(t gpu.Thread, in, sum []int32, out []pair) {
	var own [4]int32
	local := own[:]
	local[t.Lane()%4] = 1
	if i := t.Global().Y*40 + t.Global().X; t.Global().X < 40 && i < 700 {
		if i%3 == 0 { out[i] = pair{} } else { out[i].b[1] = in[i] + own[1] }
		gpu.AtomicAdd(&sum[i%5], 1)
	}
}`)
	type pair struct {
		a uint8
		b [2]int32
	}
	j := k(record.Dim{X: 5, Y: 3, Z: 1}, record.Dim{X: 10, Y: 7, Z: 1}, make([]int32, 800), make([]int32, 6), slices.Repeat([]pair{{1, [2]int32{2, 3}}}, 800))
	want, err := sim.Run(context.Background(), j, sim.Options{Checked: true, OnCopy: true})
	if err != nil {
		t.Fatal(err)
	}
	got := mustRun(t, j, Options{Owners: true})
	if got.Idle != want.Idle || len(got.Placements) != 15 {
		t.Errorf("%d idle threads, want %d; %d placements", got.Idle, want.Idle, len(got.Placements))
	}
	for i, m := range j.Memory {
		view := func(o *record.Owners) []record.Claim {
			size := map[int]int{1: 12, 4: 4}[m.Unit]
			var claims []record.Claim
			for _, claim := range (&record.Array{Memory: &record.Memory{Unit: m.Unit, Owners: o}, ElemSize: size}).Claims(0, m.Size()/size) {
				claims = append(claims, claim)
			}
			return claims
		}
		if !slices.Equal(view(got.Owners[i]), view(want.Owners[i])) {
			t.Errorf("allocation %d: claims %x, want %x", i, view(got.Owners[i]), view(want.Owners[i]))
		}
	}
}

func TestRacingWritesAreContested(t *testing.T) {
	k := kernelOf(t, "func k(t gpu.Thread, out []int32) { out[min(t.Global().X, 1)] = 1 }")
	claims := make([]record.Claim, 3)
	mustRun(t, k(line(1000), line(256), make([]int32, 3)), Options{Owners: true}).Owners[0].Read(0, claims)
	if claims[0] != 1 || claims[1]&record.Contested == 0 || claims[2] != 0 {
		t.Errorf("claims %x", claims)
	}
}

func TestBlocksSpreadOverEverySM(t *testing.T) {
	sms := needCard(t).Spec().SMs
	k := kernelOf(t, "func k(t gpu.Thread, out []float32) { for range 2000 { out[t.Global().X] += 1 } }")
	used, waves := map[int]bool{}, false
	for _, p := range mustRun(t, k(line(4*sms), line(1024), make([]float32, 4*sms*1024)), Options{Owners: true}).Placements {
		used[p.SM], waves = true, waves || p.Start > 0
	}
	if len(used) != sms || !waves {
		t.Errorf("%d of %d SMs were used; some block started later: %t", len(used), sms, waves)
	}
}

func TestRepeatsAndOwnersHaveTheirEffectsOnce(t *testing.T) {
	k := kernelOf(t, `func k(t gpu.Thread, a, b []int32) { a[0]++; b[0]++; fmt.Println("once") }`)
	inEachBuild(t, func(t *testing.T, o Options) {
		o.Repeats = 5
		a, b := []int32{10}, bufferOf[int32](t, 20)
		got := mustRun(t, k(line(1), line(1), a, b), o)
		if a[0] != 11 || contentsOf(t, b)[0] != 21 || string(got.Printed.Text) != "once\n" {
			t.Errorf("a = %v, b = %v, printed %q", a, contentsOf(t, b), got.Printed.Text)
		}
		if len(got.Timings) != 5 || !slices.IsSorted(got.Timings) || got.Elapsed != got.Timings[2] || got.Elapsed <= 0 {
			t.Errorf("elapsed %v of %v", got.Elapsed, got.Timings)
		}
	})
}

func TestPrintsComeByBlockThenBarrierThenThread(t *testing.T) {
	k := kernelOf(t, `func k(t gpu.Thread) { fmt.Println("a", t.Global().X); t.SyncThreads(); fmt.Println("b", [2]int8{-1, int8(t.Lane())}) }`)
	var want strings.Builder
	for block := range 3 {
		for i := range 70 {
			fmt.Fprintln(&want, "a", 70*block+i)
		}
		for i := range 70 {
			fmt.Fprintln(&want, "b", []int{-1, i % 32})
		}
	}
	inEachBuild(t, func(t *testing.T, o Options) {
		if got := mustRun(t, k(line(3), line(70)), o).Printed; string(got.Text) != want.String() {
			t.Errorf("got\n%s", got.Text)
		}
		got := mustRun(t, k(line(1000), line(70)), o).Printed
		if lines := strings.Count(string(got.Text), "\n"); lines != job.MaxPrints || got.Dropped != 140000-lines {
			t.Errorf("%d lines and %d dropped", lines, got.Dropped)
		}
	})
}

func TestSharedMemoryStartsAsPoisonAndCanBeLarge(t *testing.T) {
	k := kernelOf(t, `func k(t gpu.Thread, n int, out []uint32) {
		a, b := gpu.Shared[uint8](t, n), gpu.Shared[uint32](t, n)
		a[n-1], b[n-1] = 3, 4
		out[0], out[1], out[2] = b[0], uint32(a[n-1])+b[n-1], uint32(len(b))
	}`)
	for _, n := range []int{3, 12001} {
		out := make([]uint32, 3)
		mustRun(t, k(line(1), line(1), n, out), Options{Owners: true})
		if !slices.Equal(out, []uint32{buffer.Poison, 7, uint32(n)}) {
			t.Errorf("n = %d: got %x", n, out)
		}
	}
}

func TestLargeValuesReachTheKernel(t *testing.T) {
	k := kernelOf(t, "func k(t gpu.Thread, b bool, small [3]int8, big [5000]int32, out []int32) { if b { out[t.Lane()] = big[4998+t.Lane()] + int32(small[1+t.Lane()]) } }")
	inEachBuild(t, func(t *testing.T, o Options) {
		out := make([]int32, 2)
		mustRun(t, k(line(1), line(2), true, [3]int8{1, 2, -3}, [5000]int32{4998: 10, 20}, out), o)
		if !slices.Equal(out, []int32{12, 17}) {
			t.Errorf("got %v", out)
		}
	})
}

func TestHugeGridsSeeTheirWholeShape(t *testing.T) {
	needCard(t)
	k := kernelOf(t, `func k(t gpu.Thread, out []int) {
		if t.BlockIdx.X == t.GridDim.X-1 && t.BlockIdx.Y == t.GridDim.Y-1 && t.BlockIdx.Z == t.GridDim.Z-1 {
			out[0] += t.BlockIdx.X + t.BlockIdx.Y + t.BlockIdx.Z
			out[1] = 0
		}
	}`)
	for _, grid := range []record.Dim{line(3), {X: 70_000_000, Y: 1, Z: 2}, {X: 9000, Y: 9000, Z: 1}} {
		out := make([]int, 1)
		faults := mustRun(t, k(grid, line(1), out), Options{}).Faults
		if out[0] != grid.X+grid.Y+grid.Z-3 || len(faults) != 1 || faults[0].Thread != grid.Count()-1 {
			t.Errorf("%v: got %v and %+v", grid, out, faults)
		}
	}
}

// hungry keeps 100 floats in registers, and indexes a local array.
const hungry = `func k(t gpu.Thread, n int, x []float32) {
	var local [64]float32
	var a [100]float32
	for i := range n {
		local[i%64] += x[i]
		v := x[i] + float32(t.Lane())
		UPDATES
	}
	x[0] = local[n%64] SUM
}`

func hungryKernel(t *testing.T) launcher {
	var updates, sum strings.Builder
	for i := range 100 {
		fmt.Fprintf(&updates, "a[%d] = a[%[1]d]*v + %[1]d; ", i)
		fmt.Fprintf(&sum, "+ a[%d]", i)
	}
	return kernelOf(t, strings.NewReplacer("UPDATES", updates.String(), "SUM", sum.String()).Replace(hungry))
}

func TestResourcesAreHonestAndCanBeCapped(t *testing.T) {
	c, k := needCard(t), hungryKernel(t)
	for _, limit := range []int{0, 64} {
		j := k(line(1), line(1024), 1, make([]float32, 1))
		j.MaxRegisters = limit
		got, err := c.Resources(j)
		if err != nil {
			t.Fatal(err)
		}
		if want, err := Compile(j, c.Spec()); err != nil || got != want {
			t.Errorf("the driver says %+v and the cubin %+v (%v)", got, want, err)
		}
		if fits(got.Registers, j.Block) != (limit > 0) || got.LocalBytes < 256 {
			t.Errorf("with a cap of %d: %+v", limit, got)
		}
		if limit > 0 {
			mustRun(t, j, Options{Owners: true})
		}
	}
}

func TestInt16WrapsWhenItIsNegated(t *testing.T) {
	k := kernelOf(t, "func k(t gpu.Thread, x []int16, out []int32) { out[0], out[1] = int32(-x[0]), int32(gpu.Abs(x[0])) }")
	inEachBuild(t, func(t *testing.T, o Options) {
		out := make([]int32, 2)
		if mustRun(t, k(line(1), line(1), []int16{-32768}, out), o); out[0] != -32768 || out[1] != -32768 {
			t.Errorf("got %v", out)
		}
	})
}
