package sim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

var (
	kernelCount = flag.Int("kernels", 150, "how many generated kernels to compare")
	firstSeed   = flag.Int("seed", 0, "the seed of the first")
)

func compiled(t *testing.T, text string) bind.Source {
	t.Helper()
	program, closure, err := gofront.Source(text, "k")
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return bind.Source{Program: program, Closure: closure}
}

func newJob(t *testing.T, kernel bind.Source, shape record.Shape, args ...any) *job.Job {
	t.Helper()
	j, err := bind.Job(kernel, args, shape)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func shapeOf(gridX, gridY, blockX, blockY int) record.Shape {
	return record.Shape{Grid: record.Dim{X: gridX, Y: gridY, Z: 1}, Block: record.Dim{X: blockX, Y: blockY, Z: 1}}
}

// outcome is all that can be learnt of a launch, in comparable form.
type outcome struct {
	Out       []uint32
	Hashes    []uint32
	Totals    []int64
	Incidents []evidence.Incident
	Idle      int
	Sites     []record.Site
	Branches  []record.Branch
	Claims    [][]record.Claim
	Warps     [][]*record.Warp
}

func generatedJob(t *testing.T, kernel bind.Source, seed int) (*job.Job, []float32, *outcome) {
	shapes := []record.Shape{shapeOf(40, 1, 64, 1), shapeOf(24, 2, 8, 8), shapeOf(50, 1, 40, 1), shapeOf(20, 1, 256, 1), shapeOf(30, 3, 5, 3)}
	in, out, bytes := make([]float32, 2500), make([]float32, generatedElements), make([]uint8, 2500)
	for i := range in {
		in[i], bytes[i], out[i] = float32(i%97), uint8(i*7), float32(i%3)
	}
	o := &outcome{Hashes: make([]uint32, generatedElements), Totals: make([]int64, 300)}
	return newJob(t, kernel, shapes[seed%len(shapes)], in, out, bytes, o.Hashes, o.Totals, 1234), out, o
}

func runGenerated(t *testing.T, kernel bind.Source, seed int, options Options) *outcome {
	j, out, o := generatedJob(t, kernel, seed)
	result, err := Run(t.Context(), j, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range out {
		o.Out = append(o.Out, math.Float32bits(f))
	}
	if !options.Checked {
		return o
	}
	o.Incidents, o.Idle, o.Sites, o.Branches = result.Incidents, result.Idle, result.Sites, result.Branches
	for i, owners := range result.Owners {
		o.Claims = append(o.Claims, make([]record.Claim, j.Memory[i].Size()/j.Memory[i].Unit))
		owners.Read(0, o.Claims[i])
	}
	for block := range j.Grid.Count() {
		warps := result.Timelines.Block(block)
		for _, w := range warps { // where a long timeline is cut depends on how it was packed
			w.Steps, w.Cut = w.Steps[:min(len(w.Steps), 200)], false
		}
		o.Warps = append(o.Warps, warps)
	}
	return o
}

func (o *outcome) racy() bool {
	return slices.ContainsFunc(o.Incidents, func(i evidence.Incident) bool {
		return i.Cause == evidence.Raced || i.Cause == evidence.RacedSameValue || i.Cause == evidence.ReadUndefined
	})
}

func differences(got, want *outcome) (fields []string) {
	a, b := reflect.ValueOf(*got), reflect.ValueOf(*want)
	for i := range a.NumField() {
		if !reflect.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
			fields = append(fields, a.Type().Field(i).Name)
		}
	}
	return fields
}

// The narrow machine is the definition; every faster way must be indistinguishable from it.
func TestEveryWayOfRunningGivesTheSameOutcome(t *testing.T) {
	racy := 0
	for seed := *firstSeed; seed < *firstSeed+*kernelCount; seed++ {
		text := generate(seed)
		kernel := compiled(t, text)
		want := runGenerated(t, kernel, seed, Options{Checked: true, narrow: true})
		if want.racy() {
			racy++
			if raceDetector {
				continue // it would rightly object to the racy kernel's own accesses
			}
		}
		for _, options := range []Options{
			{Checked: true, workers: 1, noTapes: true}, {Checked: true, workers: 1}, {Checked: true, workers: 3}, {workers: 2},
		} {
			if options.whole = true; !options.Checked {
				if want.racy() {
					continue
				}
				want = &outcome{Out: want.Out, Hashes: want.Hashes, Totals: want.Totals}
			}
			if fields := differences(runGenerated(t, kernel, seed, options), want); fields != nil {
				t.Fatalf("seed %d, options %+v: %v differ for\n%s", seed, options, fields, text)
			}
		}
	}
	if racy == 0 || racy > *kernelCount/2 {
		t.Errorf("%d of the kernels are racy, so one side is hardly tested", racy)
	}
}

var globalAtomic = regexp.MustCompile(`(h \+= uint32\()?gpu\.Atomic\w+\(&totals\[j\].*\)`)

// The two checkers share no logic, so each is the other's oracle.
func TestProverFailsJustWhereTheDetectorFindsSomething(t *testing.T) {
	compared, altered, races := 0, 0, 0
	for seed := 0; seed < 2**kernelCount; seed += 3 {
		text := generate(seed)
		kernel := compiled(t, text)
		j, _, _ := generatedJob(t, kernel, seed)
		o := Options{Checked: true, workers: 1}
		program, _ := programFor(j.Kernel, true)
		memory, _ := load(j, o)
		plan := planFor(j, program, o)
		if plan.narrow {
			// The order of its atomics shows, so no prover ever sees it. Without them one does.
			text = globalAtomic.ReplaceAllString(text, "h += uint32(j)")
			kernel, altered = compiled(t, text), altered+1
			j, _, _ = generatedJob(t, kernel, seed)
			program, _ = programFor(j.Kernel, true)
			memory, _ = load(j, o)
			if plan = planFor(j, program, o); plan.narrow {
				t.Fatalf("seed %d: no prover sees\n%s", seed, text)
			}
		}
		_, err := newLaunch(t.Context(), j, o, program, memory, plan).run()
		racy := runGenerated(t, kernel, seed, Options{Checked: true, narrow: true}).racy()
		// A SyncWarp that some lanes have faulted before is more than the prover follows.
		if racy != errors.Is(err, errUnproven) && (racy || !strings.Contains(text, "SyncWarp")) {
			t.Fatalf("seed %d: the detector says %v and the prover %v of\n%s", seed, racy, err, text)
		}
		compared, races = compared+1, races+int(truth(racy))
	}
	t.Logf("compared all %d kernels, %d of them without their global atomics; %d are racy", compared, altered, races)
	if altered > compared/2 {
		t.Errorf("only %d of %d kernels were compared as they were generated", compared-altered, compared)
	}
	if races < compared/10 || races > compared*9/10 {
		t.Errorf("%d of %d kernels are racy, so one answer is hardly tested", races, compared)
	}
}

// An interleaved launch has its own schedule, but the same verdict and, without a race, the same results.
func TestInterleavedLaunchesAgreeWithNarrowOnes(t *testing.T) {
	for seed := range *kernelCount / 2 {
		text := globalAtomic.ReplaceAllString(generate(seed), "h += uint32(j)")
		text = strings.Replace(text, "var local", "if tid == 0 && gpu.AtomicAdd(&totals[0], 1) < 0 { return }\nt.ThreadFence()\nvar local", 1)
		kernel := compiled(t, text)
		got, want := runGenerated(t, kernel, seed, Options{Checked: true}), runGenerated(t, kernel, seed, Options{Checked: true, narrow: true})
		if fields := differences(got, want); got.racy() != want.racy() || !want.racy() && fields != nil {
			t.Fatalf("seed %d: racy %t, want %t, and %v differ for\n%s", seed, got.racy(), want.racy(), fields, text)
		}
	}
}

func TestRegularBlocksAreReplayed(t *testing.T) {
	kernel := compiled(t, `func k(t gpu.Thread, out []int32) { if i := t.Global().X; i < len(out) { out[i] = int32(i) } }`)
	j, o := newJob(t, kernel, shapeOf(100, 1, 64, 1), make([]int32, 64*90+5)), Options{Checked: true, workers: 1}
	program, _ := programFor(j.Kernel, true)
	memory, _ := load(j, o)
	m := program.machine(j.Block, false)
	m.begin(newLaunch(t.Context(), j, o, program, memory, planFor(j, program, o)), 0)
	if m.runOrReplay(0); m.tape == nil || m.tape.reach != 89 {
		t.Errorf("the tape is %+v, want one that holds up to the last full block", m.tape)
	}
}

const endless = `func k(t gpu.Thread, out []int32) { for { out[t.Global().X]++ } }`

func TestEndlessKernelStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, narrow := range []bool{false, true} {
		j := newJob(t, compiled(t, endless), shapeOf(20, 1, 64, 1), make([]int32, 20*64))
		if _, err := Run(ctx, j, Options{Checked: true, narrow: narrow}); !errors.Is(err, context.Canceled) {
			t.Errorf("narrow %v: got %v", narrow, err)
		}
	}
}

func TestBudgetStopsALaunchOnACopyAndChangesNothing(t *testing.T) {
	out := make([]int32, 64)
	_, err := Run(t.Context(), newJob(t, compiled(t, endless), shapeOf(1, 1, 64, 1), out), Options{Checked: true, OnCopy: true, Budget: 1 << 20})
	if !errors.Is(err, ErrOverBudget) || out[0] != 0 {
		t.Errorf("got %v, and out[0] is %d", err, out[0])
	}
}

func TestShuffleIsAPermutationThatIsNotAscending(t *testing.T) {
	for _, n := range []int{2, 3, 4, 100, maxShuffleTable + 4} {
		for seed := 0; seed < 40; seed += 2 {
			s, order := newShuffle(n, seed, 1), make([]int, n)
			for i := range order {
				order[i] = s.nth(i)
			}
			if slices.IsSorted(order) {
				t.Fatalf("%d blocks with seed %d are in ascending order", n, seed)
			}
			if slices.Sort(order); len(slices.Compact(order)) != n || order[n-1] != n-1 {
				t.Fatalf("%d blocks with seed %d: some are missing", n, seed)
			}
		}
	}
}

const reversal = `func k(t gpu.Thread, in, out []int32) {
	tile, other, i := gpu.Shared[int32](t, 256), gpu.Shared[int32](t, 256), t.ThreadIdx.X
	tile[i] = in[t.Global().X]
	out[t.Global().X] = tile[255-i]
	if t.BlockIdx.X == 7 { %s }
	_ = other
}`

func runReversal(t *testing.T, blocks int, inBlock7 string, o Options) (*Result, []int32) {
	in, out := make([]int32, 256*blocks), make([]int32, 256*blocks)
	for i := range in {
		in[i] = int32(i)
	}
	o.Checked = true
	result, err := Run(t.Context(), newJob(t, compiled(t, fmt.Sprintf(reversal, inBlock7)), shapeOf(blocks, 1, 256, 1), in, out), o)
	if err != nil {
		t.Fatal(err)
	}
	return result, out
}

func TestLargeLaunchWithARaceInSharedMemoryIsSampled(t *testing.T) {
	const blocks = 2000
	got, out := runReversal(t, blocks, "", Options{})
	want, narrow := runReversal(t, blocks, "", Options{narrow: true})
	want.Incidents = slices.DeleteFunc(want.Incidents, func(i evidence.Incident) bool { return i.Cause == evidence.NeverRead })
	if !reflect.DeepEqual(got.Sites, want.Sites) || !reflect.DeepEqual(got.Profile, want.Profile) || len(got.Incidents) != len(want.Incidents) {
		t.Fatalf("the counters differ, or the incidents: %+v, want %+v", got.Incidents, want.Incidents)
	}
	raced := 0
	for n, i := range got.Incidents {
		if other := want.Incidents[n]; i.Examined != 3 || i.First != other.First || i.Second != other.Second {
			t.Errorf("got %+v, want the threads of %+v in 3 blocks", i, other)
		}
		raced += i.Count * int(truth(i.Cause == evidence.Raced))
	}
	if raced != 3*256 {
		t.Errorf("%d elements have a race, want those of 3 blocks", raced)
	}
	for i, value := range out {
		// The other blocks have their warps in step, which gives the tile reversed.
		block, expected := i/256, int32(i^255)
		if block == 0 || block == blocks/2 || block == blocks-1 {
			expected = narrow[i]
		}
		if value != expected {
			t.Fatalf("out[%d] is %d, want %d", i, value, expected)
		}
	}
	for _, block := range []int{0, 1} {
		if !reflect.DeepEqual(got.Timelines.Block(block), want.Timelines.Block(block)) {
			t.Errorf("the timeline of block %d differs", block)
		}
	}
}

func TestRaceInGlobalMemoryIsSampledOnlyIfItIsWithinBlocks(t *testing.T) {
	for other, examined := range map[string]int{"i^255": 3, "i+1": 0, "0": 0} {
		kernel := compiled(t, "func k(t gpu.Thread, data []int32) { i := t.Global().X; data[i] = data["+other+"] + 1 }")
		result, err := Run(t.Context(), newJob(t, kernel, shapeOf(3000, 1, 256, 1), make([]int32, 3000*256+1)), Options{Checked: true, workers: 1})
		if err != nil || result.Incidents[0].Cause != evidence.Raced || result.Incidents[0].Examined != examined {
			t.Errorf("data[%s]: got %+v, %v, want a race in %d blocks", other, result.Incidents[0], err, examined)
		}
	}
}

func TestLaunchIsExaminedWholeIfItIsSmallOrHasAnotherMistake(t *testing.T) {
	for inBlock7, blocks := range map[string]int{"": 100, "other[0] = int32(i)": 2000, "out[0] = 1": 2000, "out[t.Global().X] = other[i]": 2000} {
		if raceDetector && inBlock7 == "out[0] = 1" {
			continue
		}
		got, out := runReversal(t, blocks, inBlock7, Options{})
		want, narrow := runReversal(t, blocks, inBlock7, Options{narrow: true})
		if !reflect.DeepEqual(got.Incidents, want.Incidents) || !slices.Equal(out, narrow) {
			t.Errorf("with %q: got %+v, want %+v, or the results differ", inBlock7, got.Incidents, want.Incidents)
		}
	}
}

func TestFloatSumsRoundAlikeOnAnyNumberOfCores(t *testing.T) {
	kernel := compiled(t, `func k(t gpu.Thread, bins []float32, total []float64, count []int32, rounds int) {
		i := t.Global().X
		for round := range rounds {
			gpu.AtomicAdd(&bins[(i*i+round)%len(bins)], 1/float32(i+1))
		}
		if i%3 == 0 { gpu.AtomicAdd(&total[0], 1/float64(i+1)) }
		gpu.AtomicAdd(&total[1], 0.1)
		gpu.AtomicAdd(&count[0], 1)
	}`)
	for _, rounds := range []int{1, 2 * maxPending / 256} {
		run := func(o Options) string {
			bins, total, count := make([]float32, 7), make([]float64, 2), make([]int32, 1)
			j := newJob(t, kernel, shapeOf(max(6, 300/rounds), 1, 256, 1), bins, total, count, rounds)
			program, _ := programFor(j.Kernel, o.Checked)
			if _, err := Run(t.Context(), j, o); err != nil || planFor(j, program, o).workers != o.workers {
				t.Fatalf("it failed with %v, or is not on %d cores", err, o.workers)
			}
			return fmt.Sprint(bins, total, count)
		}
		want := run(Options{workers: 1})
		for _, o := range []Options{{workers: 3}, {workers: 4, Checked: true}} {
			if got := run(o); got != want {
				t.Errorf("%d rounds with %+v: got %s, want %s", rounds, o, got, want)
			}
		}
	}
}

func TestWorkersThatAwaitTheirTurnStopWithTheLaunch(t *testing.T) {
	kernel := compiled(t, `func k(t gpu.Thread, total []float32) { for { gpu.AtomicAdd(&total[0], 1) } }`)
	_, err := Run(t.Context(), newJob(t, kernel, shapeOf(8, 1, 64, 1), make([]float32, 1)), Options{workers: 4, BlockBudget: 1 << 24})
	if !errors.Is(err, ErrEndless) {
		t.Errorf("got %v", err)
	}
}

func TestScatteredWritesHaveTheirOwnersAndTheirGaps(t *testing.T) {
	const threads, n = 1 << 13, 1<<17 + 5
	kernel := compiled(t, `func k(t gpu.Thread, index, out []int32) {
		if i := t.Global().X; i%3 != 0 { out[index[i]] = 1 }
	}`)
	index := make([]int32, threads)
	for i := range index {
		index[i] = int32(i * 7919 % threads * 2)
	}
	result, err := Run(t.Context(), newJob(t, kernel, shapeOf(threads/256, 1, 256, 1), index, make([]int32, n)), Options{Checked: true, workers: 2})
	if err != nil {
		t.Fatal(err)
	}
	got, want := make([]record.Claim, n), make([]record.Claim, n)
	for i, at := range index {
		if i%3 != 0 {
			want[at] = record.Claim(0).Write(i)
		}
	}
	if result.Owners[1].Read(0, got); !slices.Equal(got, want) {
		t.Error("the owners differ")
	}
	if i := result.Incidents; len(i) != 1 || i[0].Count != n-threads*2/3 || i[0].Values != [3]int64{1, 0, n - 1} {
		t.Errorf("got %+v", i)
	}
}

func TestUninitializedReadsAreTheSameWithoutADetector(t *testing.T) {
	for body, needsDetector := range map[string]bool{
		"out[i] = in[i+300] + in[i/2]":                                         false,
		"in[i] += 1; out[i] = in[i]":                                           false,
		"for range 3 { out[i] += in[i*7%len(in)] }":                            false,
		"if i%2 == 0 { in[i] = 1 }; t.SyncThreads(); out[i] = in[i^1] + in[i]": false,
		"out[i] = in[in[i]]":                                                   true,
	} {
		kernel := compiled(t, "func k(t gpu.Thread, in, out []int32) { i := t.Global().X; "+body+" }")
		newRun := func() *job.Job {
			in, _ := buffer.Alloc(reflect.TypeFor[int32](), 64*40+300)
			data, _ := in.Host()
			clear(data[:4*700])
			in.Define(0, 4*700)
			return newJob(t, kernel, shapeOf(40, 1, 64, 1), in, make([]int32, 64*40))
		}
		j, o := newRun(), Options{Checked: true, workers: 1}
		program, _ := programFor(j.Kernel, true)
		memory, _ := load(j, o)
		if _, err := newLaunch(t.Context(), j, o, program, memory, planFor(j, program, o)).run(); errors.Is(err, errUnproven) != needsDetector {
			t.Errorf("%s: a wide run ends with %v", body, err)
		}
		if needsDetector {
			continue
		}
		got, _ := Run(t.Context(), newRun(), Options{Checked: true, workers: 3})
		want, _ := Run(t.Context(), newRun(), Options{Checked: true, narrow: true})
		if len(want.Incidents) == 0 || !reflect.DeepEqual(got.Incidents, want.Incidents) {
			t.Errorf("%s: got %+v, want %+v", body, got.Incidents, want.Incidents)
		}
	}
}
