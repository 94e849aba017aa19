package bind_test

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

var shape = record.Shape{Grid: record.Dim{X: 3, Y: 1, Z: 1}, Block: record.Dim{X: 16, Y: 4, Z: 1}}

func source(t testing.TB, text string) bind.Source {
	t.Helper()
	program, closure, err := gofront.Source(text, "k")
	if err != nil {
		t.Fatal(err)
	}
	return bind.Source{Program: program, Closure: closure}
}

func mustBind(t testing.TB, kernel bind.Source, args ...any) *job.Job {
	t.Helper()
	j, err := bind.Job(kernel, args, shape)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func wantError(t *testing.T, kernel bind.Source, want string, args ...any) {
	t.Helper()
	if _, err := bind.Job(kernel, args, shape); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("with %v: got %v, want %q", args, err, want)
	}
}

func TestNumbersConvertAsConstantsWould(t *testing.T) {
	for _, c := range []struct {
		param     string
		arg, want any // a nil want is a refusal
	}{
		{"float32", 3, float32(3)}, {"float32", 0.1, float32(0.1)}, {"float32", math.Inf(-1), float32(math.Inf(-1))}, {"float32", 1e39, nil},
		{"float64", uint64(math.MaxUint64), float64(1 << 64)}, {"int", 2.0, int64(2)}, {"int", 2.5, nil}, {"int", math.NaN(), nil},
		{"int", float64(1 << 63), nil}, {"int", uint64(1 << 63), nil}, {"int8", -128, int8(-128)}, {"int8", -129, nil}, {"int8", 128, nil},
		{"uint8", 255, uint8(255)}, {"uint8", 256, nil}, {"uint64", -1, nil}, {"uint64", float64(1 << 63), uint64(1 << 63)},
		{"bool", true, true}, {"bool", 1, nil}, {"int", true, nil}, {"int", "1", nil}, {"int", nil, nil}, {"int", []int{1}, nil},
		{"[2]int16", [2]int16{1, -2}, [2]int16{1, -2}}, {"[2]int16", [2]uint16{}, nil}, {"[2]int16", [3]int16{}, nil},
		{"struct{ a, b int32 }", struct{ x, y int32 }{1, 2}, [2]int32{1, 2}}, {"struct{ a, b int32 }", struct{ x, y float32 }{}, nil},
	} {
		kernel := source(t, "func k(t gpu.Thread, v "+c.param+") {}")
		if c.want == nil {
			wantError(t, kernel, "the kernel's parameter v has type", c.arg)
			continue
		}
		want, _ := binary.Append(nil, binary.LittleEndian, c.want)
		if got := mustBind(t, kernel, c.arg).Args[0].Value; !slices.Equal(got, want) {
			t.Errorf("%v as %s: got %v, want %v", c.arg, c.param, got, want)
		}
	}
}

func newBuffer(t *testing.T, elements any) *buffer.Buffer {
	t.Helper()
	b, err := buffer.From(reflect.ValueOf(elements))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	kernel := source(t, "func k(t gpu.Thread, out []float32, n int) {}")
	freed := newBuffer(t, []float32{1})
	freed.Free()
	wantError(t, kernel, "k takes 2 arguments after its gpu.Thread (out []float32, n int), but the launch gave it 1", 1)
	wantError(t, kernel, "out has type []float32, but the launch gave it a value of type []float64", []float64{}, 1)
	wantError(t, kernel, "as in a[:]", [4]float32{}, 1)
	wantError(t, kernel, "a gpu.Buffer of int32", newBuffer(t, []int32{1}), 1)
	wantError(t, kernel, "a nil gpu.Buffer", (*buffer.Buffer)(nil), 1)
	wantError(t, kernel, "out: this gpu.Buffer was freed", freed, 1)
}

func TestOverlappingSlicesShareAnAllocation(t *testing.T) {
	kernel := source(t, "func k(t gpu.Thread, a, b, c, d, e, f, g []int32) { a[0] = c[0]; _ = d[0] }")
	host, b := make([]int32, 100), newBuffer(t, []int32{1, 2})
	j := mustBind(t, kernel, host[30:50], host[10:20], host[15:35], host[50:60], host[12:12], b, b)
	want := []job.Arg{{Offset: 80, Len: 20}, {Len: 10}, {Offset: 20, Len: 20}, {Memory: 1, Len: 10}, {Memory: 2}, {Memory: 3, Len: 2}, {Memory: 3, Len: 2}}
	if !reflect.DeepEqual(j.Args, want) {
		t.Errorf("got %v, want %v", j.Args, want)
	}
	host[10] = 7
	if first := j.Memory[0]; len(j.Memory) != 4 || first.Size() != 160 || first.Host[0] != 7 || first.Use != ir.Reads|ir.Writes || j.Memory[1].Use != ir.Reads {
		t.Errorf("got allocations %v", j.Memory)
	}
}

func TestSharedArraysAreLaidOutAtLaunch(t *testing.T) {
	kernel := source(t, `
type options struct { on bool; sizes [2]int16 }
func k(t gpu.Thread, in []int, n int8, o options, scale float32) {
	_ = gpu.Shared[uint8](t, int(-n)+len(in))
	_ = gpu.Shared[float64](t, t.BlockDim.X*t.BlockDim.Y/int(n)*-t.GridDim.X)
	_ = gpu.Shared[[3]int16](t, int(float32(o.sizes[len(in)])*scale))
}`)
	options := struct {
		on    bool
		sizes [2]int16
	}{sizes: [2]int16{-1, 10}}
	j := mustBind(t, kernel, []int{0}, -2, options, 0.5)
	if want := []job.SharedArray{{Len: 3}, {Offset: 8, Len: 96}, {Offset: 776, Len: 5}}; !slices.Equal(j.Shared, want) || j.SharedBytes != 806 {
		t.Errorf("got %v in %d bytes, want %v in 806", j.Shared, j.SharedBytes, want)
	}
	wantError(t, kernel, "source:5:6: the length of the shared array shared cannot be worked out: integer division by zero", []int{0}, 0, options, 1)
	wantError(t, kernel, "would have -1 elements", []int{}, -2, options, 1)
	wantError(t, kernel, "o.sizes[2] is out of range (len 2)", []int{0, 0}, -2, options, 1)
	wantError(t, kernel, "far more than a block's shared memory holds", []int{0}, -2, options, 1e30)
}

func TestSourceMayHaveTablesOfConstants(t *testing.T) {
	kernel := source(t, `
var table = [2]struct{ a int8; b int16 }{1: {b: -2, a: 1}}
func k(t gpu.Thread, out []int16) { out[0] = table[t.Lane()].b }`)
	if got := mustBind(t, kernel, nil).Args[1].Value; !slices.Equal(got, []byte{0, 0, 0, 0, 1, 0, 254, 255}) {
		t.Errorf("got %v", got)
	}
	j := mustBind(t, source(t, "var zero int8\nvar list = []uint8{3: 7, 1: 5}\nfunc k(t gpu.Thread) { _ = list[zero] }"))
	if !slices.Equal(j.Memory[0].Host, []byte{0, 5, 0, 7}) || !slices.Equal(j.Args[1].Value, []byte{0}) {
		t.Errorf("got %v and %v", j.Memory, j.Args)
	}
	wantError(t, source(t, "var a, b = 1, a\nfunc k(t gpu.Thread, out []int) { out[0] = b }"), "b is not available", nil)
}

func BenchmarkCachedLaunch(b *testing.B) {
	kernel := source(b, "func k(t gpu.Thread, n int, a float32, x, y []float32) { y[n] += a * x[n] }")
	args := []any{1000, float32(2), make([]float32, 1000), make([]float32, 1000)}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := bind.Job(kernel, args, shape); err != nil {
			b.Fatal(err)
		}
	}
}
