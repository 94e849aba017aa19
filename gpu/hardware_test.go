package gpu_test

import (
	"embed"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"warpbook/display"
	"warpbook/gpu"
	"warpbook/internal/run/device"
)

//go:embed testdata/hardware/*.csv testdata/hardware/*.json
var recordings embed.FS

type h100Recording struct {
	Device struct {
		SMs            int
		ThreadsPerSM   int    `json:"max_threads_per_sm"`
		BlocksPerSM    int    `json:"max_blocks_per_sm"`
		Registers      int    `json:"regs_per_sm"`
		SharedPerSM    int    `json:"shared_per_sm"`
		SharedPerBlock int    `json:"shared_per_block"`
		SharedOptIn    int    `json:"shared_per_block_optin"`
		Reserved       int    `json:"shared_reserved_per_block"`
		MaxBlock       [3]int `json:"max_block"`
		MaxGrid        [3]int `json:"max_grid"`
	}
	Launches []struct {
		Grid, Block  [3]int
		Shared, Code int
		OptIn        bool
	}
	Registers72 struct{ Error string } `json:"launch_1024_threads_72_registers"`
	Carving     []struct {
		Block  [3]int
		Lane   []int
		First  []int    `json:"first_thread_of_warp"`
		Active []uint32 `json:"active_mask"`
	} `json:"warp_carving"`
	Shuffles []struct {
		Op         string
		Arg, Width int
		Out        []int32
	}
	Reverse []struct {
		Block, Mismatches int
		Barrier           bool
	} `json:"tile_reverse_65536"`
	EarlyReturn struct{ Arrived int32 } `json:"early_return_96_of_256"`
	Increment   map[string]int32        `json:"plain_increment"`
}

func readH100(t *testing.T) (h h100Recording) {
	t.Helper()
	data, err := recordings.ReadFile("testdata/hardware/h100.json")
	if err == nil {
		err = json.Unmarshal(data, &h)
	}
	if err != nil || len(h.Launches) == 0 || len(h.Carving) == 0 || len(h.Shuffles) == 0 || len(h.Reverse) == 0 || len(h.Increment) == 0 {
		t.Fatalf("the recording is incomplete: %v", err)
	}
	return h
}

// readTable returns the rows of a recording: a name, and numbers.
func readTable(t *testing.T, name string) (names []string, numbers [][]int) {
	t.Helper()
	data, err := recordings.ReadFile("testdata/hardware/" + name)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%s has no rows: %v", name, err)
	}
	for _, row := range rows[1:] {
		values := make([]int, len(row)-1)
		for i, field := range row[1:] {
			if values[i], err = strconv.Atoi(field); err != nil {
				t.Fatal(err)
			}
		}
		names, numbers = append(names, row[0]), append(numbers, values)
	}
	return names, numbers
}

func dim(d [3]int) gpu.Dim3 { return gpu.Dim(d[0], d[1], d[2]) }

func TestH100HasTheRecordedLimits(t *testing.T) {
	h, s := readH100(t).Device, device.H100
	got := fmt.Sprint(s.SMs, s.ThreadsPerSM, s.BlocksPerSM, device.RegistersPerSM, s.SharedPerSM, device.SharedWithoutOpt,
		s.SharedOptIn, s.SharedReserved, device.MaxBlock, device.MaxGrid)
	want := fmt.Sprint(h.SMs, h.ThreadsPerSM, h.BlocksPerSM, h.Registers, h.SharedPerSM, h.SharedPerBlock, h.SharedOptIn, h.Reserved, h.MaxBlock, h.MaxGrid)
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLaunchesAreRefusedAsOnAnH100(t *testing.T) {
	h := readH100(t)
	k := mustCompile(t, `func k(t gpu.Thread, n int) { if s := gpu.Shared[uint8](t, n); n > 0 && t.ThreadIdx.X == 0 { s[n-1] = 1 } }`)
	onEachBackEnd(t, gpu.H100, func(t *testing.T, d *gpu.Device) {
		for _, l := range h.Launches {
			if l.Shared > 200_000 && !strings.Contains(d.Name(), "H100") && !strings.Contains(d.Name(), "H200") {
				continue
			}
			run, err := gpu.Config{Grid: dim(l.Grid), Block: dim(l.Block), SharedOptIn: l.OptIn, Device: d}.Try(k, l.Shared)
			if refused := l.Code != 0; run.Has(gpu.BadLaunch) != refused || (err != nil) != refused {
				t.Errorf("%+v: got %v", l, err)
			}
		}
	})
	_, err := gpu.Config{Grid: 1, Block: 1024, Registers: 72, Device: gpu.H100}.Try(k, 0)
	if err == nil || !strings.Contains(err.Error(), h.Registers72.Error) {
		t.Errorf("1024 threads of 72 registers: got %v", err)
	}
}

func TestBlocksAreCutIntoWarpsAsOnAnH100(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, lane, first []int, active []uint32) {
		i := t.ThreadIdx.X + t.BlockDim.X*(t.ThreadIdx.Y+t.BlockDim.Y*t.ThreadIdx.Z)
		mask := t.ActiveMask()
		lane[i], first[i], active[i] = t.Lane(), gpu.Shuffle(t, mask, i, 0), mask
	}`)
	onEachBackEnd(t, gpu.H100, func(t *testing.T, d *gpu.Device) {
		for _, c := range readH100(t).Carving {
			n := len(c.Lane)
			lane, first, active := make([]int, n), make([]int, n), make([]uint32, n)
			run := gpu.Config{Grid: 1, Block: dim(c.Block), Device: d}.Launch(k, lane, first, active)
			if text := display.Owners(run, lane, n-1).String(); !strings.Contains(text, fmt.Sprintf("= warp %d × 32 + lane %d", c.First[n-1]/32, c.Lane[n-1])) {
				t.Errorf("block %v: Owners puts the last thread elsewhere than the card did:\n%s", c.Block, text)
			}
			if !slices.Equal(lane, c.Lane) || !slices.Equal(first, c.First) || !slices.Equal(active, c.Active) {
				t.Errorf("block %v: lanes %v, first threads %v, masks %x", c.Block, lane, first, active)
			}
		}
	})
}

func TestShufflesMatchAnH100(t *testing.T) {
	onEachBackEnd(t, gpu.H100, func(t *testing.T, d *gpu.Device) {
		kernels := map[string]*gpu.Kernel{}
		for op, name := range map[string]string{"idx": "Shuffle", "up": "ShuffleUp", "down": "ShuffleDown", "xor": "ShuffleXor"} {
			// The second operand is the first, but read from memory lane by lane.
			kernels[op] = mustCompile(t, strings.ReplaceAll(`func k(t gpu.Thread, out, again []int32, args []int, arg, width int) {
				out[t.Lane()] = gpu.OP(t, gpu.FullMask, int32(100+t.Lane()), arg, width)
				again[t.Lane()] = gpu.OP(t, gpu.FullMask, int32(100+t.Lane()), args[t.Lane()], width)
			}`, "OP", name))
		}
		for _, s := range readH100(t).Shuffles {
			out, again := make([]int32, 32), make([]int32, 32)
			gpu.Config{Grid: 1, Block: 32, Device: d}.Launch(kernels[s.Op], out, again, slices.Repeat([]int{s.Arg}, 32), s.Arg, s.Width)
			if !slices.Equal(out, s.Out) || !slices.Equal(again, s.Out) {
				t.Errorf("%s by %d in widths of %d: got %v and %v, want %v", s.Op, s.Arg, s.Width, out, again, s.Out)
			}
		}
	})
}

func TestTileReverseGoesWrongWhereItDoesOnAnH100(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, in, out []int32, barrier bool) {
		tile := gpu.Shared[int32](t, t.BlockDim.X)
		tile[t.ThreadIdx.X] = in[t.Global().X]
		if barrier {
			t.SyncThreads()
		}
		out[t.Global().X] = tile[t.BlockDim.X-1-t.ThreadIdx.X]
	}`)
	in, out := counting[int32](65536, 1), make([]int32, 65536)
	for _, r := range readH100(t).Reverse {
		run, _ := gpu.Config{Grid: len(in) / r.Block, Block: r.Block, Device: gpu.H100}.Try(k, in, out, r.Barrier)
		wrong := false
		for i := range out {
			wrong = wrong || out[i] != in[i/r.Block*r.Block+r.Block-1-i%r.Block]
		}
		if wrong != (r.Mismatches > 0) || run.Has(gpu.Race) == r.Barrier {
			t.Errorf("%+v: wrong %v, findings %v", r, wrong, run.Findings)
		}
	}
}

func TestEarlyReturnLetsTheOthersThroughAsOnAnH100(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, arrived []int32) {
		if t.ThreadIdx.X >= 96 {
			return
		}
		t.SyncThreads()
		gpu.AtomicAdd(&arrived[0], 1)
	}`)
	onEachBackEnd(t, gpu.H100, func(t *testing.T, d *gpu.Device) {
		arrived := []int32{0}
		run := gpu.Config{Grid: 1, Block: 256, Device: d}.Launch(k, arrived)
		if arrived[0] != readH100(t).EarlyReturn.Arrived || !run.Has(gpu.EarlyExit) {
			t.Errorf("%d arrived, with findings %v", arrived[0], run.Findings)
		}
	})
}

// What a race between warps leaves depends on timing, so only whether updates are lost can be compared.
func TestPlainIncrementsAreLostAsOnAnH100(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, sum []int32) { sum[0]++ }`)
	for shape, want := range readH100(t).Increment {
		var grid, block int
		if _, err := fmt.Sscanf(shape, "%dx%d", &grid, &block); err != nil {
			t.Fatal(err)
		}
		sum := []int32{0}
		run, _ := gpu.Config{Grid: grid, Block: block, Device: gpu.H100}.Try(k, sum)
		if oneWarp := grid*block == gpu.WarpSize; oneWarp && sum[0] != want || sum[0] < 1 || int(sum[0]) >= grid*block || !run.Has(gpu.Race) {
			t.Errorf("%s: sum %d (the card gave %d), findings %v", shape, sum[0], want, run.Findings)
		}
	}
}

func TestOccupancyMatchesNVIDIAsCalculator(t *testing.T) {
	devices := map[string]*gpu.Device{}
	for _, d := range []*gpu.Device{gpu.T4, gpu.A100, gpu.RTX3080, gpu.RTX4090, gpu.H100, gpu.RTX5080} {
		devices[strings.ReplaceAll(d.Name(), " ", "")] = d
	}
	names, rows := readTable(t, "occupancy.csv")
	for i, row := range rows {
		if got := devices[strings.ReplaceAll(names[i], " ", "")].Occupancy(row[0], row[1], row[2]); got.BlocksPerSM != row[3] {
			t.Errorf("%s %v: got %+v", names[i], row, got)
		}
	}
}

// launchCounted runs the kernel that a row of counters.csv names, such as "gather elem=4 stride=2 offset=0".
func launchCounted(t *testing.T, name string) *gpu.Run {
	words, p := strings.Fields(name), map[string]int{"elem": 4}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		p[key], _ = strconv.Atoi(value)
	}
	const size = 1 << 16
	arrays := map[int][]any{
		1: {make([]uint8, size), make([]uint8, size)},
		2: {make([]uint16, size), make([]uint16, size)},
		4: {make([]float32, size), make([]float32, size)},
		8: {make([]float64, size), make([]float64, size)},
	}[p["elem"]]
	launch := func(grid, block gpu.Dim3, body string) *gpu.Run {
		source := fmt.Sprintf("type T = %s\nconst n, stride, offset, div, width = %d, %d, %d, %d, %d\nfunc k(t gpu.Thread, in, out []T) {\n%s\n}",
			map[int]string{1: "uint8", 2: "uint16", 4: "float32", 8: "float64"}[p["elem"]], p["n"], p["stride"], p["offset"], p["div"], p["width"], body)
		return gpu.Config{Grid: grid, Block: block, Device: gpu.H100}.Launch(mustCompile(t, source), arrays...)
	}
	switch n := p["n"]; words[0] {
	case "gather":
		return launch(gpu.Dim(4), gpu.Dim(256), `i := t.Global().X; out[i] = in[i*stride+offset]`)
	case "guarded":
		return launch(gpu.Dim(gpu.Blocks(n, p["block"])), gpu.Dim(p["block"]), `if i := t.Global().X; i < n { out[i] = in[i] }`)
	case "transpose":
		return launch(gpu.Dim(n/p["bx"], n/p["by"]), gpu.Dim(p["bx"], p["by"]), `p := t.Global(); out[p.X*n+p.Y] = in[p.Y*n+p.X]`)
	case "banks":
		return launch(gpu.Dim(1), gpu.Dim(32), `s, at := gpu.Shared[T](t, 2048), t.ThreadIdx.X/div*stride
			s[at] = 1
			t.SyncThreads()
			out[t.ThreadIdx.X] = s[at]`)
	case "partial":
		return launch(gpu.Dim(1), gpu.Dim(32), fmt.Sprintf(`s, at := gpu.Shared[T](t, 2048), t.ThreadIdx.X/div%%%d*stride
			active := uint32(%d)>>t.ThreadIdx.X&1 != 0
			if active { s[at] = 1 }
			t.SyncThreads()
			if active { out[t.ThreadIdx.X] = s[at] }`, p["mod"], p["active"]))
	default:
		return launch(gpu.Dim(n/32, n/32), gpu.Dim(32, 32), `tile, tx, ty := gpu.Shared[[width]T](t, 32), t.ThreadIdx.X, t.ThreadIdx.Y
			tile[ty][tx] = in[t.Global().Y*n+t.Global().X]
			t.SyncThreads()
			out[(t.BlockIdx.X*32+ty)*n+t.BlockIdx.Y*32+tx] = tile[tx][ty]`)
	}
}

func TestCountersMatchNsightCompute(t *testing.T) {
	names, rows := readTable(t, "counters.csv")
	for i, want := range rows {
		c := launchCounted(t, names[i]).Counters
		got := []int{
			c.GlobalLoad.Requests, c.GlobalLoad.Sectors, c.GlobalStore.Requests, c.GlobalStore.Sectors,
			c.SharedLoad.Requests, c.SharedLoad.Wavefronts, c.SharedLoad.Conflicts,
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", names[i], got, want)
		}
	}
}

func TestBankConflictsOfEveryWidthMatchNsightCompute(t *testing.T) {
	names, rows := readTable(t, "banks.csv")
	for i, want := range rows {
		c := launchCounted(t, names[i]).Counters
		if got := []int{c.SharedLoad.Wavefronts, c.SharedLoad.Conflicts, c.SharedStore.Wavefronts, c.SharedStore.Conflicts}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", names[i], got, want)
		}
	}
}

func TestVectorsCostWhatNsightComputeCounts(t *testing.T) {
	names, rows := readTable(t, "vectors.csv")
	kernels := map[string]*gpu.Kernel{}
	for i, want := range rows {
		var elem, n, div, mod, stride, offset int
		var active uint32
		if _, err := fmt.Sscanf(names[i], "elem=%d len=%d div=%d mod=%d stride=%d offset=%d active=%d", &elem, &n, &div, &mod, &stride, &offset, &active); err != nil {
			t.Fatal(err)
		}
		source := strings.NewReplacer("T", fmt.Sprint("float", 8*elem), "N", fmt.Sprint(n)).Replace(`(in, out []T, at int, s []T, store bool) {
			if store { gpu.StoreN(s[N*at:], gpu.LoadN(in[N*at:])) } else { gpu.StoreN(out[N*at:], gpu.LoadN(s[N*at:])) }
		}`)
		source = "func move" + source + fmt.Sprintf(`
		func k(t gpu.Thread, in, out []float%d, div, mod, stride, offset int, active uint32) {
			s, at := gpu.Shared[float%[1]d](t, 2048), t.Lane()/div%%mod*stride+offset
			if active>>t.Lane()&1 != 0 { move(in, out, at, s, true) }
			t.SyncThreads()
			if active>>t.Lane()&1 != 0 { move(in, out, at, s, false) }
		}`, 8*elem)
		if kernels[source] == nil {
			kernels[source] = mustCompile(t, source)
		}
		arrays := map[int][]any{4: {make([]float32, 2048), make([]float32, 2048)}, 8: {make([]float64, 2048), make([]float64, 2048)}}[elem]
		c := gpu.Config{Grid: 1, Block: 32, Device: gpu.H100}.Launch(kernels[source], append(arrays, div, mod, stride, offset, active)...).Counters
		got := []int{
			c.GlobalLoad.Requests, c.GlobalLoad.Sectors, c.GlobalStore.Requests, c.GlobalStore.Sectors,
			c.SharedLoad.Wavefronts, c.SharedLoad.Conflicts, c.SharedStore.Wavefronts, c.SharedStore.Conflicts,
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", names[i], got, want)
		}
	}
}
