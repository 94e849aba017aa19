package cuda

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

// mathRecording is what an H100 with NVRTC 13.0 gave for mathInputs(recordedInputs): for each
// function and then each float kind, the results as little-endian numbers of that kind.
//
//go:embed testdata/math.bin
var mathRecording []byte

var recordMath = flag.String("record", "", "write the card's math results to this file")

const recordedInputs = 500

// mathBounds has the largest errors in ulps, for float32 and float64, from the appendix on
// mathematical functions of the CUDA C++ Programming Guide. Where its editions differ, the larger.
var mathBounds = []struct {
	f    ir.MathFunc
	args int
	ulps [2]uint64
}{
	{ir.Exp, 1, [2]uint64{2, 1}}, {ir.Exp2, 1, [2]uint64{2, 1}}, {ir.Exp10, 1, [2]uint64{2, 1}}, {ir.Expm1, 1, [2]uint64{1, 1}},
	{ir.Log, 1, [2]uint64{1, 1}}, {ir.Log2, 1, [2]uint64{1, 1}}, {ir.Log10, 1, [2]uint64{2, 1}}, {ir.Log1p, 1, [2]uint64{1, 1}},
	{ir.Sin, 1, [2]uint64{2, 2}}, {ir.Cos, 1, [2]uint64{2, 2}}, {ir.Tan, 1, [2]uint64{4, 2}}, {ir.Sinpi, 1, [2]uint64{2, 2}}, {ir.Cospi, 1, [2]uint64{2, 2}},
	{ir.Asin, 1, [2]uint64{4, 2}}, {ir.Acos, 1, [2]uint64{3, 2}}, {ir.Atan, 1, [2]uint64{2, 2}}, {ir.Atan2, 2, [2]uint64{3, 2}},
	{ir.Sinh, 1, [2]uint64{3, 2}}, {ir.Cosh, 1, [2]uint64{2, 1}}, {ir.Tanh, 1, [2]uint64{2, 1}},
	{ir.Asinh, 1, [2]uint64{3, 3}}, {ir.Acosh, 1, [2]uint64{4, 3}}, {ir.Atanh, 1, [2]uint64{3, 2}},
	{ir.Pow, 2, [2]uint64{8, 2}}, {ir.Cbrt, 1, [2]uint64{1, 1}}, {ir.Rsqrt, 1, [2]uint64{2, 1}}, {ir.Hypot, 2, [2]uint64{3, 2}},
	{ir.Erf, 1, [2]uint64{2, 2}}, {ir.Erfc, 1, [2]uint64{4, 5}}, {ir.Erfinv, 1, [2]uint64{2, 5}}, {ir.Erfcinv, 1, [2]uint64{4, 6}},
	{ir.Gamma, 1, [2]uint64{11, 10}}, {ir.Lgamma, 1, [2]uint64{6, 4}},
	{f: ir.Sqrt, args: 1}, {f: ir.Floor, args: 1}, {f: ir.Ceil, args: 1}, {f: ir.Trunc, args: 1}, {f: ir.Round, args: 1}, {f: ir.RoundToEven, args: 1},
	{f: ir.Logb, args: 1}, {f: ir.Mod, args: 2}, {f: ir.Remainder, args: 2}, {f: ir.FMin, args: 2}, {f: ir.FMax, args: 2}, {f: ir.Nextafter, args: 2},
}

// mathInputs returns pairs of arguments: special values with each other, and then numbers
// of every size, near the edges of domains and ranges. No rounding of the host's enters them.
func mathInputs(n int) (xs, ys []float64) {
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 0.5, -3, 2, 5e-324, math.MaxFloat64}
	edges := []float64{1, 2, 0.5, math.Pi, math.Pi / 2, 100 * math.Pi, 709.6, 710.4, 745, 88.7, 103, 1023.9, 1074, 308.2, 171.5, 27, 0x1p-1022, 0x1p-126}
	for _, x := range special {
		for _, y := range special {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	number := func() float64 {
		sign := float64(1 - 2*(random.IntN(3)/2))
		switch random.IntN(6) {
		case 0:
			return math.Float64frombits(random.Uint64())
		case 1:
			return float64(math.Float32frombits(random.Uint32()))
		case 2:
			return sign * float64(random.IntN(400)) / 2
		case 3:
			return sign * math.Float64frombits(math.Float64bits(edges[random.IntN(len(edges))])+uint64(int64(random.Uint64())>>(12+random.IntN(52))))
		}
		return sign * math.Ldexp(random.Float64(), random.IntN(14)-3)
	}
	for len(xs) < n {
		xs, ys = append(xs, number()), append(ys, number())
	}
	return xs, ys
}

// mathJob returns a launch that applies a function to each input, and the memory of its results.
func mathJob(f ir.MathFunc, args int, kind ir.Kind, xs, ys []float64) (*job.Job, []byte) {
	const block = 250
	pos := source.Pos{File: "k", Line: 1, Col: 1}
	j := &job.Job{Shape: record.Shape{Grid: line(len(xs) / block), Block: line(block)}, Kernel: &ir.Kernel{Name: "k", Pos: pos}}
	i := &ir.Binary{Op: ir.Add, X: &ir.Builtin{Name: ir.ThreadIdx}, Y: &ir.Binary{Op: ir.Mul, X: &ir.Builtin{Name: ir.BlockIdx}, Y: ir.Int(block)}}
	element := func(of ir.Kind, data []byte, use ir.Use) ir.Expr {
		v := &ir.Var{Name: fmt.Sprint("v", len(j.Args)), Of: ir.SliceOf(of.Type())}
		j.Kernel.Params, j.Args = append(j.Kernel.Params, &ir.Param{Var: v, Use: use}), append(j.Args, job.Arg{Memory: len(j.Args), Len: len(xs)})
		j.Memory = append(j.Memory, job.Allocation{Host: data, Unit: of.Type().Size, Use: use})
		return &ir.Index{Pos: pos, X: v, I: i}
	}
	call := &ir.Math{Func: f, Result: kind}
	for _, inputs := range [][]float64{xs, ys}[:args] {
		call.Args = append(call.Args, &ir.Convert{To: kind, X: element(ir.F64, buffer.Bytes(reflect.ValueOf(inputs)), ir.Reads)})
	}
	results := buffer.Aligned(len(xs) * kind.Type().Size)
	j.Kernel.Body = []ir.Stmt{&ir.Assign{At: ir.At{Pos: pos}, Place: element(kind, results, ir.Writes), Value: call}}
	return j, results
}

// floatAt returns a result, and its place among the floats of its kind.
func floatAt(results []byte, kind ir.Kind, i int) (x float64, place uint64) {
	if kind == ir.F32 {
		bits := binary.LittleEndian.Uint32(results[4*i:])
		return float64(math.Float32frombits(bits)), uint64(bits &^ (1 << 31))
	}
	bits := binary.LittleEndian.Uint64(results[8*i:])
	return math.Float64frombits(bits), bits &^ (1 << 63)
}

// compareMath holds the simulator to the results that fromCard gives for each job.
func compareMath(t *testing.T, inputs int, fromCard func(j *job.Job, results []byte)) {
	xs, ys := mathInputs(inputs)
	for _, c := range mathBounds {
		for k, kind := range []ir.Kind{ir.F32, ir.F64} {
			j, want := mathJob(c.f, c.args, kind, xs, ys)
			fromCard(j, want)
			j, got := mathJob(c.f, c.args, kind, xs, ys)
			if _, err := sim.Run(t.Context(), j, sim.Options{}); err != nil {
				t.Fatal(err)
			}
			wrong := 0
			for i, x := range xs {
				a, placeA := floatAt(got, kind, i)
				b, placeB := floatAt(want, kind, i)
				near := math.Signbit(a) == math.Signbit(b) && max(placeA, placeB)-min(placeA, placeB) <= c.ulps[k] && !math.IsNaN(a) && !math.IsNaN(b)
				unbounded := c.f == ir.Lgamma && x > -23.0001 && x < -2.2637 && math.Abs(a-b) < 1e-5*(1+math.Abs(b))
				if near || math.IsNaN(a) && math.IsNaN(b) || unbounded {
					continue
				}
				if wrong++; wrong <= 4 {
					t.Errorf("%s%v of %v is %v, and %v on the card", c.f, []float64{x, ys[i]}[:c.args], kind.Type(), a, b)
				}
			}
		}
	}
}

func TestMathIsWithinCUDAsBoundsOfARecordedCard(t *testing.T) {
	rest := mathRecording
	compareMath(t, recordedInputs, func(_ *job.Job, results []byte) { rest = rest[copy(results, rest):] })
}

func TestMathIsWithinCUDAsBoundsOfTheCard(t *testing.T) {
	needCard(t)
	var recording bytes.Buffer
	compareMath(t, 100_000, func(j *job.Job, results []byte) {
		mustRun(t, j, Options{})
		recording.Write(results[:len(results)/100_000*recordedInputs])
	})
	if *recordMath != "" {
		if err := os.WriteFile(*recordMath, recording.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
