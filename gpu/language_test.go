package gpu_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
	"warpbook/gpu/internal/test/corpus/language"
)

// operandPairs has every pair of some edge cases and small numbers, and some noise.
func operandPairs() (x, y []int) {
	edges := append(tabulate(18, func(i int) int { return i - 1 }), -128, 127, 255, math.MinInt16, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64)
	for _, a := range edges {
		for _, b := range edges {
			x, y = append(x, a), append(y, b)
		}
	}
	r := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		x, y = append(x, int(r.Uint64())>>r.IntN(64)), append(y, int(r.Uint64())>>r.IntN(64))
	}
	return x, y
}

func TestLanguageHasGosMeaning(t *testing.T) {
	x, y := operandPairs()
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = gpu.Blocks(len(x), 72), 72
		for _, k := range corpus.Language() {
			name := strings.TrimSuffix(k.Name, "Kernel")
			t.Run(name, func(t *testing.T) {
				got := make([]int, 8*len(x))
				launchCleanly(t, config, k, x, y, got)
				for i := range x {
					want := make([]int, 8)
					language.Cases[name](x[i], y[i], want)
					if !slices.Equal(got[8*i:][:8], want) {
						t.Fatalf("for %d and %d:\n got %d\nwant %d", x[i], y[i], got[8*i:][:8], want)
					}
				}
			})
		}
	})
}

// eachThread is a kernel whose thread i runs some statements, with x = in[i].
func eachThread(elem, result, statements string) corpus.Kernel {
	return corpus.Kernel{Name: "k", Source: fmt.Sprintf("func k(t gpu.Thread, in []%s, out []%s) {\ni := t.Global().X\nx := in[i]\n_ = x\n%s\n}", elem, result, statements)}
}

func TestLanguageHasPackageMath(t *testing.T) {
	functions := map[string]func(x float64) float64{
		"Exp(x)": math.Exp, "Exp2(x)": math.Exp2, "Expm1(x)": math.Expm1, "Log(x)": math.Log, "Log2(x)": math.Log2, "Log10(x)": math.Log10,
		"Log1p(x)": math.Log1p, "Cbrt(x)": math.Cbrt, "Sin(x)": math.Sin, "Cos(x)": math.Cos, "Tan(x)": math.Tan, "Asin(x)": math.Asin,
		"Acos(x)": math.Acos, "Atan(x)": math.Atan, "Sinh(x)": math.Sinh, "Cosh(x)": math.Cosh, "Tanh(x)": math.Tanh, "Asinh(x)": math.Asinh,
		"Acosh(x)": math.Acosh, "Atanh(x)": math.Atanh, "Erf(x)": math.Erf, "Erfc(x)": math.Erfc, "Gamma(x)": math.Gamma,
		"Pow(x, 7)": func(x float64) float64 { return math.Pow(x, 7) }, "Pow(1.5, x)": func(x float64) float64 { return math.Pow(1.5, x) },
		"Atan2(x, -2)": func(x float64) float64 { return math.Atan2(x, -2) }, "Hypot(x, 2)": func(x float64) float64 { return math.Hypot(x, 2) },
	}
	calls := slices.Sorted(maps.Keys(functions))
	var statements strings.Builder
	for j, call := range calls {
		fmt.Fprintf(&statements, "out[%d*len(in)+i] = math.%s\n", j, call)
	}
	in := []float64{0, 0.3, -0.7, 1, -1, 2.5, -9.25, 40, math.Inf(1), math.NaN()}
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, len(in)
		out := make([]float64, len(calls)*len(in))
		launchCleanly(t, config, eachThread("float64", "float64", statements.String()), in, out)
		for j, got := range out {
			call, x := calls[j/len(in)], in[j%len(in)]
			if want := functions[call](x); got != want && !(math.Abs(got-want) <= 1e-13*math.Abs(want)) && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Errorf("math.%s is %v for x = %v, want %v", call, got, x, want)
			}
		}
	})
}

func TestLanguageSaturatesFloatsThatDoNotFit(t *testing.T) {
	k := eachThread("float32", "[4]int", "out[i] = [4]int{int(x), int(int32(x)), int(uint32(x)), int(uint8(x))}")
	want := [][4]int{{}, {math.MaxInt64, math.MaxInt32, math.MaxUint32, 255}, {math.MinInt64, math.MinInt32, 0, 0}, {-3, -3, 0, 253}, {300, 300, 300, 44}}
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, len(want)
		got := make([][4]int, len(want))
		launchCleanly(t, config, k, []float32{float32(math.NaN()), 1e30, float32(math.Inf(-1)), -3.9, 300.5}, got)
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestLanguageHasCUDAsWarpOperations(t *testing.T) {
	choose := func(condition bool, yes, no int) int {
		if condition {
			return yes
		}
		return no
	}
	cases := map[string]func(i int) int{
		"out[i] = gpu.Shuffle(t, gpu.FullMask, x, 37)":                               func(i int) int { return i&^31 + 5 },
		"out[i] = gpu.Shuffle(t, gpu.FullMask, x, -1, 8)":                            func(i int) int { return i | 7 },
		"out[i] = int(gpu.ShuffleUp(t, gpu.FullMask, int8(x), 3, 16))":               func(i int) int { return choose(i%16 < 3, i, i-3) },
		"out[i] = int(gpu.ShuffleDown(t, gpu.FullMask, float64(x), 2, 4))":           func(i int) int { return choose(i%4 < 2, i+2, i) },
		"out[i] = gpu.ShuffleXor(t, gpu.FullMask, x, 9, 8)":                          func(i int) int { return choose(i&8 == 0, i, i^9) },
		"if x%2 == 0 { out[i] = gpu.ShuffleXor(t, 0x55555555, x, 2) }":               func(i int) int { return choose(i%2 == 0, i^2, 0) },
		"out[i] = int(t.Ballot(gpu.FullMask, x%3 == 0))":                             func(i int) int { return choose(i < 32, 0x49249249, 0x92492492) },
		"if t.Any(gpu.FullMask, x == 40) || t.All(gpu.FullMask, x > 0) { out[i]++ }": func(i int) int { return i / 32 },
		"t.SyncWarp(gpu.FullMask); out[i] = int(t.ActiveMask() >> t.Lane() & 1)":     func(int) int { return 1 },
	}
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, 64
		for statements, want := range cases {
			got := make([]int, 64)
			launchCleanly(t, config, eachThread("int", "int", statements), tabulate(64, func(i int) int { return i }), got)
			if !slices.Equal(got, tabulate(64, want)) {
				t.Errorf("%s: got %v, want %v", statements, got, tabulate(64, want))
			}
		}
	})
}

func TestLanguageAtomicsReturnTheOldValue(t *testing.T) {
	const source = `
func sequence[T gpu.Word](p *T) [8]T {
	gpu.AtomicStore(p, 5)
	return [8]T{gpu.AtomicAdd(p, 2), gpu.AtomicMin(p, 3), gpu.AtomicMax(p, 9), gpu.AtomicSwap(p, 4),
		gpu.AtomicCAS(p, 1, 8), gpu.AtomicCAS(p, 4, 6), gpu.AtomicLoad(p), *p}
}

func try[T gpu.Word](t gpu.Thread, cell []T, out [][8]int) {
	for i, values := range [2][8]T{sequence(&cell[0]), sequence(&gpu.Shared[T](t, 1)[0])} {
		for j, v := range values {
			out[i][j] = int(v)
		}
	}
}

func k(t gpu.Thread, a []int32, b []uint64, c []float32, d []float64, out [][8]int) {
	try(t, a, out)
	try(t, b, out[2:])
	try(t, c, out[4:])
	try(t, d, out[6:])
	a[0] = gpu.AtomicOr(&a[0], 9) + 100*gpu.AtomicAnd(&a[0], 5) + 10000*gpu.AtomicLoad(&a[0])
}`
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, 1
		a, out := []int32{0}, make([][8]int, 8)
		launchCleanly(t, config, corpus.Kernel{Source: source, Name: "k"}, a, []uint64{0}, []float32{0}, []float64{0}, out)
		if want := slices.Repeat([][8]int{{5, 7, 3, 9, 4, 4, 6, 6}}, 8); !slices.Equal(out, want) || a[0] != 51506 {
			t.Errorf("got %v and %d, want %v and 51506", out, a[0], want)
		}
	})
}

func TestLanguageFaultsWhereGoPanics(t *testing.T) {
	cases := map[string]gpu.Kind{
		"_ = in[x+2]": gpu.OutOfRange, "var a [2]int; a[uint8(x+1)]++": gpu.OutOfRange, "_ = in[x:0]": gpu.OutOfRange,
		"_ = in[:x+3]": gpu.OutOfRange, "_ = [3]int(in[x:])": gpu.OutOfRange, "_ = &in[-x]": gpu.OutOfRange,
		"_ = 7 / (x - 1)": gpu.Fault, "x %= x - 1": gpu.Fault, "x <<= -x": gpu.Fault, "if x == 1 { panic(\"one\") }": gpu.Fault,
		"var p *int; if x != 1 { p = &x }; x = *p": gpu.Fault, "_, _ = bits.Div32(0, 1, uint32(x-1))": gpu.Fault,
	}
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, 2
		for statements, want := range cases {
			out := make([]int, 2)
			run, err := config.Try(compileOnce(t, eachThread("int", "int", statements+"\nout[i] = 1")), []int{0, 1, 0}, out)
			if err == nil || !run.Has(want) || !slices.Equal(out, []int{1, 0}) {
				t.Errorf("%s: got %v and %v, want %v in the second thread", statements, out, err, want)
			}
		}
	})
}

func TestLanguagePrintsAsFmtDoes(t *testing.T) {
	k := eachThread("int", "int", `
type pair struct { a int8; b [2]float32 }
p := pair{int8(-x), [2]float32{0.1, 1e9}}
fmt.Println("100%", x, p, x > 1, 2.5, 'a')
fmt.Printf("%5.2f|%-4d|%#x|%c|%+v|%T %T|%s|%d%%\n", p.b[0], x, uint8(x*50), x+62, p, x, p, "a\"b", uint64(-x))
fmt.Print(x, x, "\n")`)
	const want = "100% 3 {-3 [0.1 1e+09]} true 2.5 97\n 0.10|3   |0x96|A|{a:-3 b:[0.1 1e+09]}|int main.pair|a\"b|18446744073709551613%\n3 3\n"
	inEachMode(t, func(t *testing.T, config gpu.Config) {
		config.Grid, config.Block = 1, 1
		if got := printedBy(func() { launchCleanly(t, config, k, []int{3}, nil) }); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}
