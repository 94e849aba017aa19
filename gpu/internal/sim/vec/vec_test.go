package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"warpbook/gpu/internal/ir/libm"
)

const testLanes = 72

// awkward returns words that are often at the edge of some type.
func awkward(random *rand.Rand) []uint64 {
	edges := []uint64{
		0, 1, 2, 7, 31, 32, 63, 64, 255, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32, 1<<63 - 1, 1 << 63, math.MaxUint64, 1<<63 | 1<<31,
		math.Float64bits(math.Inf(1)), math.Float64bits(math.NaN()), math.Float64bits(-2.5), 0x7fc00000_7f800000, 0x3f800000_bf800000,
	}
	words := make([]uint64, testLanes)
	for i := range words {
		if words[i] = random.Uint64() >> (random.IntN(2) * 40); random.IntN(2) == 0 {
			words[i] = edges[random.IntN(len(edges))]
		}
	}
	return words
}

func pointer(words []uint64) unsafe.Pointer { return unsafe.Pointer(&words[0]) }

// sameLanes compares bits, except that one NaN is as good as another.
func sameLanes(a, b []uint64, floatSize int) bool {
	for i := range 2 * len(a) {
		x, y := *At[uint32](pointer(a), i), *At[uint32](pointer(b), i)
		nan32 := floatSize == 4 && math.IsNaN(float64(math.Float32frombits(x))) && math.IsNaN(float64(math.Float32frombits(y)))
		nan64 := floatSize == 8 && math.IsNaN(math.Float64frombits(a[i/2])) && math.IsNaN(math.Float64frombits(b[i/2]))
		if x != y && !nan32 && !nan64 {
			return false
		}
	}
	return true
}

func TestFastLoopsGiveTheBitsOfTheirGoTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for floatSize, funcs := range map[int][]*Func{
		0: {
			Add, Sub, Mul, And, Or, Xor, Shl, Shr, ShrU, Min, Max, Extend, Less, LessU, Equal, Copy[4], Copy[8], SmallToF32, SmallToF64,
			F32.Less, F32.LessEqual, F32.Equal, F64.Less, F64.LessEqual, F64.Equal,
		},
		4: {F32.Add, F32.Sub, F32.Mul, F32.Div, F32.Min, F32.Max, F32.Sqrt, F64ToF32},
		8: {F64.Add, F64.Sub, F64.Mul, F64.Div, F64.Min, F64.Max, F64.Sqrt, F32ToF64},
	} {
		for number, f := range funcs {
			for round := range 100 {
				a, b := awkward(random), awkward(random)
				if f == Extend {
					b = slices.Repeat([]uint64{0xff, 0xffff, 0xffffffff}, testLanes/3)
				}
				ma, mb, n := -(round & 1), -(round >> 1 & 1), 8+8*random.IntN(8)
				got, want := make([]uint64, testLanes), make([]uint64, testLanes)
				f.Fast(pointer(got), pointer(a), pointer(b), ma, mb, n)
				f.Go(pointer(want), pointer(a), pointer(b), ma, mb, n)
				if !sameLanes(got, want, floatSize) {
					t.Fatalf("function %d of floats of size %d, masks %d %d:\n   a %x\n   b %x\n got %x\nwant %x", number, floatSize, ma, mb, a, b, got, want)
				}
			}
		}
	}
}

func TestFusedLoopsMatchTheirGoTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for size, twin := range map[int]Loop3{4: Map3(libm.FMA32), 8: Map3(math.FMA)} {
		for round := range 400 {
			a, b, c := pointer(awkward(random)), pointer(awkward(random)), pointer(awkward(random))
			ma, mb, mc := -(round & 1), -(round >> 1 & 1), -(round >> 2 & 1)
			got, want := make([]uint64, testLanes), make([]uint64, testLanes)
			FMA[size](pointer(got), a, b, c, ma, mb, mc, 64)
			twin(pointer(want), a, b, c, ma, mb, mc, 64)
			if !sameLanes(got, want, size) {
				t.Fatalf("size %d, round %d: got %x, want %x", size, round, got, want)
			}
		}
	}
}

func TestBlendsMatchTheirGoTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for size, twin := range map[int]Blend{4: blend[uint32], 8: blend[uint64]} {
		got, src, mask := awkward(random), awkward(random), []uint64{random.Uint64()}
		want := slices.Clone(got)
		Blends[size](pointer(got), pointer(src), pointer(mask), 64)
		twin(pointer(want), pointer(src), pointer(mask), 64)
		if !slices.Equal(got, want) {
			t.Errorf("size %d: got %x, want %x", size, got, want)
		}
	}
}

func TestRowTransfersMatchLaneByLane(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	rows, same := make([]int64, 24), make([]int64, 24)
	for i := range rows {
		same[i] = []int64{40, 3, 17}[i/8]
		rows[i] = same[i] + int64(i%8)
	}
	for _, cell := range []*Cell{Int8, Int16, Int32, Uint8, Uint16, Uint32, Bits32, Bits64} {
		for number, c := range []struct {
			fast, twin Transfer
			index      []int64
		}{{cell.LoadRow, cell.Load, rows}, {cell.LoadSame, cell.Load, same}, {cell.StoreRow, cell.Store, rows}} {
			register, memory := awkward(random), awkward(random)
			wantRegister, wantMemory := slices.Clone(register), slices.Clone(memory)
			c.fast(pointer(register), pointer(memory), &c.index[0], 8, int64(cell.Width), len(c.index))
			c.twin(pointer(wantRegister), pointer(wantMemory), &c.index[0], 8, int64(cell.Width), len(c.index))
			if !slices.Equal(register, wantRegister) || !slices.Equal(memory, wantMemory) {
				t.Errorf("transfer %d of cells of %d bytes differs", number, cell.Width)
			}
		}
	}
}

func TestDivisionByOneDivisorIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		a, b := awkward(random), awkward(random)
		quotients, remainders := make([]uint64, testLanes), make([]uint64, testLanes)
		Div.Fast(pointer(quotients), pointer(a), pointer(b), Each, One, testLanes)
		Rem.Fast(pointer(remainders), pointer(a), pointer(b), Each, One, testLanes)
		for i, x := range a {
			if d := int64(b[0]); d != 0 && (int64(quotients[i]) != int64(x)/d || int64(remainders[i]) != int64(x)%d) {
				t.Fatalf("%d / %d gave %d and %d", int64(x), d, int64(quotients[i]), int64(remainders[i]))
			}
		}
	}
}

func TestPermuteMatchesItsGoTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 20 {
		var from [32]uint32
		for lane := range from {
			from[lane] = random.Uint32N(32)
		}
		src, got, want := awkward(random), make([]uint64, testLanes), make([]uint64, testLanes)
		Permutes[4](pointer(got), pointer(src), &from, 3)
		permute[uint32](pointer(want), pointer(src), &from, 3)
		if !slices.Equal(got, want) {
			t.Fatalf("from %v: got %x, want %x", from, got, want)
		}
	}
}
