package simbench

import (
	"context"
	_ "embed"
	"encoding/binary"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"warpbook/gpu/internal/cfront"
	"warpbook/gpu/internal/cfront/devicecode"
	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/launch"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

//go:embed testdata/kernels.cu
var kernelsInC string

// inC has the workloads of kernels.cu. Mandelbrot is not one, since fusing changes its answer.
var inC = slices.DeleteFunc(slices.Concat(standard, others), func(w workload) bool { return w.name == "mandelbrot" })

// hostProgram stands for the C program round a launch. Its allocations are an instance's slices.
type hostProgram struct {
	testing.TB
	allocations []job.Allocation
}

func (p *hostProgram) Find(address uint64) (job.Allocation, bool) {
	id, _ := ir.SplitRaw(address)
	return p.allocations[id-ir.FirstID], true
}

func (p *hostProgram) All() []job.Allocation        { return p.allocations }
func (*hostProgram) Global(*tree.Var) uint64        { return 0 }
func (*hostProgram) Explain(uint64) string          { return "" }
func (*hostProgram) Printf(string, []uint64) []byte { return nil }
func (p *hostProgram) Context() context.Context     { return p.TB.Context() }
func (*hostProgram) Stdout() io.Writer              { return io.Discard }
func (*hostProgram) Progress(string, int, int)      {}

// launchInC returns a function that launches a workload's C kernel on an instance.
func (w workload) launchInC(t testing.TB, in *instance) func(unchecked bool) {
	program, err := cfront.Compile(t.Context(), "kernels.cu", kernelsInC, cfront.Options{})
	if err != nil {
		t.Fatal(err)
	}
	k, err := devicecode.Lower(program, program.Funcs[slices.IndexFunc(program.Funcs, func(f *tree.Func) bool { return f.Name == w.name })])
	if err != nil {
		t.Fatal(err)
	}
	host, length := &hostProgram{TB: t}, 0
	var args [][]byte
	pass := func(bits uint64) { args = append(args, binary.LittleEndian.AppendUint64(nil, bits)) }
	for _, arg := range in.args {
		switch v := reflect.ValueOf(arg); v.Kind() {
		case reflect.Int:
			pass(uint64(v.Int()))
		case reflect.Float32:
			pass(uint64(math.Float32bits(float32(v.Float()))))
		default:
			a := job.Allocation{ID: ir.FirstID + len(host.allocations), Host: unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))}
			host.allocations, length = append(host.allocations, a), max(length, v.Len())
			pass(ir.RawAddress(a.ID, 0))
		}
	}
	pass(uint64(length))
	shape := record.Shape{Grid: record.Dim(in.grid), Block: record.Dim(in.block)}
	return func(unchecked bool) {
		if in.reset != nil {
			in.reset()
		}
		result := launch.Run(host, k.Call(0, args, host), shape, launch.Options{Device: launch.Device{Spec: device.T4}, Unchecked: unchecked})
		if result.Misuse != nil || result.Record.Refused {
			t.Fatal(result.Misuse, result.Record.Findings)
		}
	}
}

func TestWorkloadsInCAgreeWithTheirBaselines(t *testing.T) {
	for _, w := range inC {
		for _, unchecked := range []bool{false, true} {
			in := w.make(1 << 15)
			w.launchInC(t, in)(unchecked)
			if in.serial(); !in.agree() {
				t.Errorf("%s (unchecked %v) differs from its serial loop", w.name, unchecked)
			}
		}
	}
}

// BenchmarkC gives the time of each kernel in CUDA C over that of the same kernel in Go.
func BenchmarkC(b *testing.B) {
	for _, w := range inC {
		b.Run(w.name, func(b *testing.B) {
			in, k := w.make(w.threads), w.kernel(b)
			c := w.launchInC(b, in)
			t := medians(b, func() { in.launch(k, false) }, func() { c(false) }, func() { in.launch(k, true) }, func() { c(true) })
			b.ReportMetric(t[0]*1e3, "Go-ms")
			b.ReportMetric(t[1]/t[0], "checked-×")
			b.ReportMetric(t[3]/t[2], "unchecked-×")
		})
	}
}
