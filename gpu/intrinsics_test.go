package gpu_test

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"warpbook/gpu"
)

// halfResults are what halfKernel gives for one x and y.
func halfResults(x, y gpu.Half) [8]uint16 {
	wide := math.Float32frombits(uint32(x.Bits())<<16 | uint32(y.Bits()))
	var flags uint16
	if x.Less(y) {
		flags = 1
	} else if x.Equal(y) {
		flags = 2
	}
	return [8]uint16{
		x.Add(y).Bits(), x.Sub(y).Bits(), x.Mul(y).Bits(), x.Div(y).Bits(), x.FMA(y, gpu.HalfFromBits(x.Bits()*31+y.Bits())).Bits(),
		gpu.ToHalf(wide).Bits(), gpu.ToHalf((float64(x.Float32()) + float64(gpu.HalfFromBits(x.Bits()+1).Float32())) * (0.5 + float64(int(y.Bits()%3)-1)*0x1p-40)).Bits(),
		uint16(math.Float32bits(x.Float32())>>13) ^ flags,
	}
}

const halfKernel = `func k(t gpu.Thread, xs, ys []gpu.Half, out [][8]uint16) {
	i := t.Global().X
	x, y := xs[i], ys[i]
	wide := math.Float32frombits(uint32(x.Bits())<<16 | uint32(y.Bits()))
	var flags uint16
	if x.Less(y) {
		flags = 1
	} else if x.Equal(y) {
		flags = 2
	}
	out[i] = [8]uint16{
		x.Add(y).Bits(), x.Sub(y).Bits(), x.Mul(y).Bits(), x.Div(y).Bits(), x.FMA(y, gpu.HalfFromBits(x.Bits()*31+y.Bits())).Bits(),
		gpu.ToHalf(wide).Bits(), gpu.ToHalf((float64(x.Float32()) + float64(gpu.HalfFromBits(x.Bits()+1).Float32())) * (0.5 + float64(int(y.Bits()%3)-1)*0x1p-40)).Bits(),
		uint16(math.Float32bits(x.Float32())>>13) ^ flags,
	}
}`

// Every Half meets special values, its neighbour and noise. Doubles on both sides of each tie show any second rounding.
func TestHalfGivesTheBitsOfAnH100(t *testing.T) {
	const recorded = 0xaf4a3d4e // the CRC-32 of the results on an H100
	var xs, ys []gpu.Half
	for bits := range 1 << 16 {
		x := uint16(bits)
		for _, y := range []uint16{0, 0x8000, 1, 0x3c00, 0x7bff, 0x7c00, 0x7e00, x, x ^ 0x8001, x*40503 + 7, x * x, x>>3 ^ 0x3555} {
			xs, ys = append(xs, gpu.HalfFromBits(x)), append(ys, gpu.HalfFromBits(y))
		}
	}
	onEachBackEnd(t, gpu.H100, func(t *testing.T, d *gpu.Device) {
		out := make([][8]uint16, len(xs))
		gpu.Config{Grid: len(xs) / 256, Block: 256, Device: d, Unchecked: true}.Launch(mustCompile(t, halfKernel), xs, ys, out)
		if got := crc32.ChecksumIEEE(unsafe.Slice((*byte)(unsafe.Pointer(&out[0])), 16*len(out))); got != recorded {
			t.Errorf("the results have the checksum %#x", got)
		}
		for i, got := range out {
			if want := halfResults(xs[i], ys[i]); got != want {
				t.Fatalf("%#x and %#x give %#x, and on the host %#x", xs[i].Bits(), ys[i].Bits(), got, want)
			}
		}
	})
	if got := fmt.Sprintf("%v %.2f", gpu.ToHalf(0.1), gpu.ToHalf(65519.0)); got != "0.099975586 65504.00" {
		t.Errorf("printed as %s", got)
	}
}

func TestRandomIsPhiloxEverywhere(t *testing.T) {
	// The known answer of Random123 for a key and a counter of zero.
	if got := gpu.RandomBits(0, 0); got != [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8} {
		t.Errorf("got %#x", got)
	}
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		out := make([]float32, 1<<14)
		gpu.Config{Grid: 64, Block: 256, Device: d}.Launch(mustCompile(t, `func k(t gpu.Thread, out []float32) { out[t.Global().X] = gpu.Random(-7, t.Global().X<<20) }`), out)
		var sum float32
		for i, got := range out {
			if sum += got; got != gpu.Random(-7, i<<20) || got < 0 || got >= 1 {
				t.Fatalf("number %d is %v", i, got)
			}
		}
		if mean := sum / float32(len(out)); mean < 0.49 || mean > 0.51 {
			t.Errorf("the mean is %v", mean)
		}
	})
}

func TestWarpOperationsOfPartOfAWarp(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, out [][4]int32) {
		lane := int32(t.Lane())
		count := t.SyncThreadsCount(lane%5 == 0)
		if mask := t.Ballot(gpu.FullMask, lane%3 == 0); lane%3 == 0 {
			out[t.ThreadIdx.X] = [4]int32{gpu.ReduceAdd(t, mask, lane), gpu.ReduceMin(t, mask, 4-lane), int32(gpu.MatchAny(t, mask, float32(lane/6))), int32(count)}
		}
	}`)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		out := make([][4]int32, 40)
		gpu.Config{Grid: 1, Block: 40, Device: d}.Launch(k, out)
		if out[9] != [4]int32{165, -26, 1<<6 | 1<<9, 9} || out[38] != [4]int32{9, -2, 1 << 6, 9} {
			t.Errorf("got %v", out)
		}
	})
}

func TestBufferIsSlicedFilledAndCopiedInto(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, from, to []int32) { to[t.ThreadIdx.X] = 10 * from[t.ThreadIdx.X] }`)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		b, config := gpu.Alloc[int32](8), gpu.Config{Grid: 1, Block: 3, Device: d}
		b.Slice(0, 2).CopyFrom([]int32{1, 2})
		if _, err := config.Try(k, b, b.Slice(4, 7)); err == nil || !strings.Contains(err.Error(), "from[2] is uninitialized") {
			t.Errorf("got %v", err)
		}
		b.Slice(1, 8).Slice(1, 7).Fill(3)
		part := b.Slice(4, 7)
		run := config.Launch(k, b, part)
		if got := b.ToHost(); !slices.Equal(got, []int32{1, 2, 3, 3, 10, 20, 30, 3}) || !slices.Equal(part.ToHost(), got[4:7]) {
			t.Errorf("got %v", got)
		}
		inPart, _ := run.Owner(part, 2)
		if inWhole, _ := run.Owner(b, 5); inPart.Thread.X != 2 || inWhole.Thread.X != 1 {
			t.Errorf("the owners are %v and %v", inPart, inWhole)
		}
		if run, _ := config.Try(k, b, b.Slice(1, 4)); !run.Has(gpu.Race) {
			t.Errorf("parts that overlap give %v", run)
		}
		b.Free()
		if _, err := config.Try(k, part, part); err == nil || !strings.Contains(err.Error(), "freed") {
			t.Errorf("got %v", err)
		}
	})
}

func TestVectorsMoveTheirElements(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, in, out []float32) {
		_ = gpu.Shared[int8](t, 3)
		tile, i := gpu.Shared[float32](t, 1024), 4*t.ThreadIdx.X
		gpu.Store4(tile[i:], gpu.Load4(in[i:]))
		t.SyncThreads()
		gpu.Store4(out[i:], gpu.Load4(tile[1020-i:]))
	}`)
	onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
		out := make([]float32, 1024)
		c := gpu.Config{Grid: 1, Block: 256, Device: d}.Launch(k, counting[float32](1024, 0), out).Counters
		if !slices.Equal(out[:6], []float32{1020, 1021, 1022, 1023, 1016, 1017}) || c.GlobalStore != (gpu.GlobalTraffic{Requests: 8, Sectors: 128}) {
			t.Errorf("got %v and %+v", out[:6], c)
		}
		if _, err := (gpu.Config{Grid: 1, Block: 1, Device: d, Unchecked: true}).Try(k, gpu.ToDevice(out).Slice(1, 9), out); err == nil || !strings.Contains(err.Error(), "4 bytes past") {
			t.Errorf("got %v", err)
		}
	})
}
