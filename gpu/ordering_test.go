package gpu_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"warpbook/gpu"
)

// In a litmus test, the threads of a role are a block or, nearby, a warp. Each thread makes
// one try, with words of its own. A reader first loads the word beside its data, so that
// its SM's cache has a copy that can go stale. A result is 0 for no signal, 1 for fresh and 2 for stale.
const litmus = `
func await(flag *int32, want int32) bool {
	for range 2000 {
		if gpu.AtomicLoad(flag) == want {
			return true
		}
	}
	return false
}

func k(t gpu.Thread, data, flags, results []int32, nearby bool) {
	role, try := t.BlockIdx.X%3, t.BlockIdx.X/3*t.BlockDim.X+t.ThreadIdx.X
	if nearby {
		role, try = t.Warp(), t.BlockIdx.X*32+t.Lane()
	}
	value, flag, other := &data[2*try], &flags[2*try], &flags[2*try+1]
	_ = other
	beside := data[2*try+1]
	BODY
}`

const (
	writer = "if role == 0 { *value = 1; FIRST; gpu.AtomicStore(flag, 1) }\n"
	reader = "if role == 2 && await(flag, WANT+beside) { SECOND; results[try] = 2 - *value }\n"
)

var litmusPatterns = []struct {
	name, body string
	ordered    bool // given both fences
}{
	{"message passing", writer + strings.ReplaceAll(reader, "WANT", "1"), true},
	{"release sequence", writer + "if role == 1 && await(flag, 1) { gpu.AtomicAdd(flag, 1) }\n" + strings.ReplaceAll(reader, "WANT", "2"), true},
	{"broken release sequence", writer + "if role == 1 && await(flag, 1) { gpu.AtomicStore(flag, 2); gpu.AtomicStore(other, 1) }\n" +
		strings.ReplaceAll(reader, "await(flag, WANT", "await(other, 1) && await(flag, 2"), false},
	{"cumulativity", writer + "if role == 1 && await(flag, 1) { t.ThreadFence(); gpu.AtomicStore(flag, 2) }\n" + strings.ReplaceAll(reader, "WANT", "2"), true},
	{"store buffering of plain words", "if role == 0 { *value = 1; FIRST; results[try] = *flag }; if role == 2 { *flag = 1 + beside; SECOND; _ = *value }", false},
}

var fences = map[string]string{"none": "", "block": "t.ThreadFenceBlock()", "device": "t.ThreadFence()"}

// eachFencing visits each choice of the two fences and of where the threads are, and says whether both fences are wide enough.
func eachFencing(t *testing.T, body string, visit func(t *testing.T, k *gpu.Kernel, nearby, fenced bool)) {
	for first := range fences {
		for second := range fences {
			k := mustCompile(t, strings.NewReplacer("FIRST", fences[first], "SECOND", fences[second]).Replace(strings.Replace(litmus, "BODY", body, 1)))
			for _, nearby := range []bool{false, true} {
				enough := func(fence string) bool { return fence == "device" || fence == "block" && nearby }
				t.Run(fmt.Sprintf("%s,%s,nearby=%t", first, second, nearby), func(t *testing.T) { visit(t, k, nearby, enough(first) && enough(second)) })
			}
		}
	}
}

func tryLitmus(config gpu.Config, k *gpu.Kernel, tries int, nearby bool) (*gpu.Run, []int32) {
	if config.Grid, config.Block = 3*tries/32, 32; nearby {
		config.Grid, config.Block = tries/32, 96
	}
	results := make([]int32, tries)
	run, _ := config.Try(k, make([]int32, 2*tries), make([]int32, 2*tries), results, nearby)
	return run, results
}

// millionTries runs a litmus test on the card, if there is one, until a million tries have seen their signal. It returns how many were stale.
func millionTries(t *testing.T, k *gpu.Kernel, nearby bool, outcome func(result int32) int32) (stale int) {
	card, err := gpu.Card()
	if err != nil {
		return 0
	}
	seen := 0
	for launches := 0; seen < 1_000_000; launches++ {
		run, results := tryLitmus(gpu.Config{Device: card, Unchecked: true}, k, 1<<16, nearby)
		if launches == 200 || len(run.Findings) > 0 {
			t.Fatalf("only %d tries saw their signal: %v", seen, run)
		}
		for _, result := range results {
			seen, stale = seen+int(min(outcome(result), 1)), stale+int(outcome(result)/2)
		}
	}
	t.Logf("on the card, %d of %d were stale", stale, seen)
	return stale
}

func TestLitmusPatternsAreOrderedJustWherePTXSays(t *testing.T) {
	for _, pattern := range litmusPatterns {
		t.Run(pattern.name, func(t *testing.T) {
			eachFencing(t, pattern.body, func(t *testing.T, k *gpu.Kernel, nearby, fenced bool) {
				for seed := range 3 {
					run, results := tryLitmus(gpu.Config{Device: gpu.T4, Seed: seed}, k, 64, nearby)
					if ordered := pattern.ordered && fenced; run.Has(gpu.Race) == ordered || ordered && slices.ContainsFunc(results, func(r int32) bool { return r != 1 }) {
						t.Fatalf("seed %d gives %v: %v", seed, results, run)
					}
					if text := fmt.Sprint(run); pattern.name == "message passing" && !fenced && !strings.Contains(text, "with a fence on each side. ") {
						t.Fatalf("no fence is named: %s", text)
					}
				}
				if pattern.ordered && millionTries(t, k, nearby, func(r int32) int32 { return r }) > 0 && fenced {
					t.Error("the card shows a stale value where the simulator sees order")
				}
			})
		})
	}
}

// Atomics never race, and the simulator never shows a stale one. Only with both fences does a card promise the same.
func TestStoreBufferingOfAtomics(t *testing.T) {
	const body = `
	if role == 0 { gpu.AtomicStore(value, 1); FIRST; gpu.AtomicAdd(&results[try], gpu.AtomicLoad(flag)+beside) }
	if role == 2 { gpu.AtomicStore(flag, 1); SECOND; gpu.AtomicAdd(&results[try], gpu.AtomicLoad(value)) }`
	eachFencing(t, body, func(t *testing.T, k *gpu.Kernel, nearby, fenced bool) {
		if run, results := tryLitmus(gpu.Config{Device: gpu.T4}, k, 64, nearby); run.Has(gpu.Race) || slices.Contains(results, 0) {
			t.Fatalf("got %v: %v", results, run)
		}
		if millionTries(t, k, nearby, func(sum int32) int32 { return 2 - min(sum, 1) }) > 0 && fenced {
			t.Error("on the card neither thread saw the other's store")
		}
	})
}

func TestLostUpdatesGrowWithTheGrid(t *testing.T) {
	for name, body := range map[string]string{
		"load and store": `gpu.AtomicStore(&v[0], gpu.AtomicLoad(&v[0])+1)`,
		"test and set":   `for gpu.AtomicLoad(&v[1]) != 0 {}; gpu.AtomicStore(&v[1], 1); t.ThreadFence(); v[0]++; t.ThreadFence(); gpu.AtomicStore(&v[1], 0)`,
	} {
		k := mustCompile(t, "func k(t gpu.Thread, v []int32) { if t.ThreadIdx.X == 0 { "+body+" } }")
		for seed := range 3 {
			before := 0
			for _, grid := range []int{2, 64, 2000} {
				v, unchecked := make([]int32, 2), make([]int32, 2)
				run, _ := gpu.Config{Grid: grid, Block: 32, Device: gpu.T4, Seed: seed}.Try(k, v)
				gpu.Config{Grid: grid, Block: 32, Device: gpu.T4, Seed: seed, Unchecked: true}.Launch(k, unchecked)
				lost := grid - int(v[0])
				if lost <= before || unchecked[0] != v[0] || !run.Has(gpu.LostUpdate) && !run.Has(gpu.Race) {
					t.Errorf("%s: %d blocks count to %d, or unchecked to %d: %v", name, grid, v[0], unchecked[0], run)
				}
				before = lost
			}
		}
	}
}

func TestAsManyBlocksAreResidentAsTheDeviceHolds(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, arrived []int32, words int) {
		_ = gpu.Shared[int32](t, words)
		if t.ThreadIdx.X == 0 {
			gpu.AtomicAdd(&arrived[0], 1)
			for gpu.AtomicLoad(&arrived[0]) < int32(t.GridDim.X) {
			}
		}
		t.SyncThreads()
	}`)
	for _, c := range []struct {
		device              *gpu.Device
		block, words, holds int
		why                 string
	}{
		{gpu.T4, 1024, 1, 40, "an SM holds 1024 threads"},
		{gpu.T4, 32, 1, 640, "however small"},
		{gpu.T4, 32, 8000, 80, "shared memory"},
		{gpu.H100, 256, 1, 1056, "8 blocks on each of its 132 SMs"},
	} {
		gpu.Config{Grid: c.holds, Block: c.block, Device: c.device}.Launch(k, make([]int32, 1), c.words)
		for _, grid := range []int{c.holds + 1, 3 * c.holds} {
			run, _ := gpu.Config{Grid: grid, Block: c.block, Device: c.device}.Try(k, make([]int32, 1), c.words)
			if len(run.Findings) != 1 || !strings.Contains(run.Findings[0].Message, fmt.Sprintf("Only %d of the %d blocks", c.holds, grid)) ||
				!strings.Contains(run.Findings[0].Message, c.why) {
				t.Errorf("%+v: %v", c, run)
			}
		}
	}
	never := mustCompile(t, `func k(t gpu.Thread, flag []int32) { for gpu.AtomicLoad(&flag[0]) == 0 {} }`)
	if _, err := (gpu.Config{Grid: 100, Block: 1024, Device: gpu.T4}).Try(never, make([]int32, 1)); err == nil ||
		!strings.Contains(err.Error(), "would hang") || strings.Contains(err.Error(), "resident") {
		t.Errorf("a wait that no block ends gives %v", err)
	}
}

func TestRacesAreFoundByBytesWhateverTheSeed(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, words []uint32, bytes []uint8, at int, value uint8, read bool) {
		if t.Global().X == 0 {
			words[1] = 0x04030201
		} else if t.Global().X == t.GridDim.X*t.BlockDim.X-1 && read {
			words[3] = uint32(bytes[at])
		} else if t.Global().X == t.GridDim.X*t.BlockDim.X-1 {
			bytes[at] = value
		}
	}`)
	for _, shape := range [][2]int{{2, 1}, {1, 2}, {1, 64}, {40, 1024}} {
		for seed := range 4 {
			for at := 3; at <= 8; at++ {
				for _, value := range []uint8{0, uint8(at - 3), 99} {
					words := make([]uint32, 4)
					run, _ := gpu.Config{Grid: shape[0], Block: shape[1], Device: gpu.T4, Seed: seed}.Try(k, words, unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 16), at, value, value == 99)
					inside := at >= 4 && at < 8
					if same := int(value) == at-3; run.Has(gpu.Race) != (inside && !same) || run.Has(gpu.SameValueWrite) != (inside && same) {
						t.Fatalf("%v, seed %d, value %d at byte %d: %v", shape, seed, value, at, run)
					}
				}
			}
		}
	}
}
