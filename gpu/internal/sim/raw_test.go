package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/report"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
)

// handmade builds a C kernel in IR, with its job.
type handmade struct {
	job.Job
	line int
}

var (
	i32    = ir.I32.Type()
	vector = &ir.Type{Kind: ir.Struct, Name: "int4", Size: 16, Align: 16, Fields: []ir.Field{
		{Name: "x", Type: i32}, {Name: "y", Type: i32, Offset: 4}, {Name: "z", Type: i32, Offset: 8}, {Name: "w", Type: i32, Offset: 12},
	}}
	tid    = &ir.Convert{To: ir.U32, X: &ir.Builtin{Name: ir.ThreadIdx}}
	global = &ir.Convert{To: ir.I32, X: binary(ir.Add, tid, binary(ir.Mul,
		&ir.Convert{To: ir.U32, X: &ir.Builtin{Name: ir.BlockIdx}}, &ir.Convert{To: ir.U32, X: &ir.Builtin{Name: ir.BlockDim}}))}
)

func binary(op ir.Op, x, y ir.Expr) ir.Expr { return &ir.Binary{Op: op, X: x, Y: y} }

func int32Of(n int) ir.Expr { return &ir.Const{Kind: ir.I32, Bits: uint64(n)} }

func newHandmade(grid, block int) *handmade {
	return &handmade{Job: job.Job{Shape: shapeOf(grid, 1, block, 1), Kernel: &ir.Kernel{Name: "k", Language: language.C}}}
}

func (h *handmade) at() ir.At {
	h.line++
	return ir.At{Pos: source.Pos{File: "k", Line: h.line, Col: 1}}
}

// array adds a pointer parameter, to an element of some data.
func (h *handmade) array(name string, data []int32, first int, use ir.Use) ir.Expr {
	v := &ir.Var{Name: name, Of: ir.SliceOf(i32)}
	h.Kernel.Params = append(h.Kernel.Params, &ir.Param{Var: v, Use: use})
	h.Args = append(h.Args, job.Arg{Memory: len(h.Memory), Offset: 4 * first, Len: len(data) - first})
	h.Memory = append(h.Memory, job.Allocation{Host: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), 4*len(data)), Unit: 4, Use: use})
	return &ir.AddressOf{X: v}
}

func (h *handmade) shared(name string, n int, dynamic bool) ir.Expr {
	s := &ir.Shared{Name: name, Elem: i32, Len: ir.Int(n), Use: ir.Reads | ir.Writes, Dynamic: dynamic}
	h.Kernel.Shared, h.Shared, h.SharedBytes = append(h.Kernel.Shared, s), append(h.Shared, job.SharedArray{Len: n}), 4*n
	return &ir.AddressOf{X: s}
}

func (h *handmade) of(t *ir.Type, pointer, index ir.Expr) *ir.Pointee {
	return &ir.Pointee{Pos: h.at().Pos, Name: "p", Of: t, X: pointer, I: index}
}

func (h *handmade) do(s ...ir.Stmt) { h.Kernel.Body = append(h.Kernel.Body, s...) }

func (h *handmade) set(place, value ir.Expr) ir.Stmt {
	return &ir.Assign{At: h.at(), Place: place, Value: value}
}

func (h *handmade) declare(name string, t *ir.Type, value ir.Expr) *ir.Var {
	v := &ir.Var{Name: name, Of: t}
	h.do(&ir.Declare{At: h.at(), Var: v, Value: value})
	return v
}

func (h *handmade) run(t *testing.T) (*Result, []record.Finding) {
	t.Helper()
	if err := ir.Verify(h.Kernel); err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), &h.Job, Options{Checked: true})
	if err != nil {
		t.Fatal(err)
	}
	return result, slices.DeleteFunc(report.Findings(&h.Job, result.Incidents, noAdvice{}), func(f record.Finding) bool { return f.Kind.Level() == record.Hint })
}

// noAdvice leaves a finding with what the simulator saw.
type noAdvice struct{}

func (noAdvice) Fix([]evidence.Incident) evidence.Fix    { return nil }
func (noAdvice) Index(source.Pos) (evidence.Index, bool) { return evidence.Index{}, false }
func (noAdvice) Working(*evidence.Incident, evidence.Party) evidence.Working {
	return evidence.Working{}
}

func (h *handmade) clean(t *testing.T) *Result {
	t.Helper()
	result, findings := h.run(t)
	for _, f := range findings {
		t.Error(f.Message)
	}
	return result
}

func (h *handmade) finds(t *testing.T, kind record.Kind, words ...string) {
	t.Helper()
	_, findings := h.run(t)
	if len(findings) != 1 || findings[0].Kind != kind {
		t.Fatalf("got %+v, want one %v", findings, kind)
	}
	t.Log(findings[0].Message)
	for _, word := range words {
		if !strings.Contains(findings[0].Message, word) {
			t.Errorf("%q is missing from\n%s", word, findings[0].Message)
		}
	}
}

func ascending(n int) []int32 {
	data := make([]int32, n)
	for i := range data {
		data[i] = int32(i)
	}
	return data
}

func TestPointerIntoTheMiddleReachesItsWholeAllocation(t *testing.T) {
	h, out := newHandmade(40, 64), make([]int32, 2560)
	in := h.declare("row", ir.Raw.Type(), &ir.Advance{X: h.array("in", ascending(2570), 10, ir.Reads), I: global, Size: 4})
	h.do(h.set(h.of(i32, h.array("out", out, 0, ir.Writes), global), h.of(i32, in, int32Of(-10))))
	if h.clean(t); !slices.Equal(out, ascending(2560)) {
		t.Errorf("got %v", out)
	}
	program, _ := programFor(h.Kernel, true)
	o := Options{Checked: true, workers: 1}
	memory, _ := load(&h.Job, o)
	m := program.machine(h.Block, false)
	m.begin(newLaunch(t.Context(), &h.Job, o, program, memory, planFor(&h.Job, program, o)), 0)
	if m.runOrReplay(0); m.tape == nil || m.tape.reach != 39 {
		t.Errorf("the tape is %+v, want one for all blocks", m.tape)
	}
}

func TestBadPointersAreExplained(t *testing.T) {
	out := func(h *handmade, n int) ir.Expr { return h.array("out", make([]int32, n), 0, ir.Writes) }
	nowhere := func(address uint64) func(h *handmade) ir.Expr {
		return func(h *handmade) ir.Expr {
			p := out(h, 0)
			h.Args[0].Address = address
			return h.of(i32, p, tid)
		}
	}
	for name, c := range map[string]struct {
		place func(h *handmade) ir.Expr
		kind  record.Kind
		words []string
	}{
		"past the end": {func(h *handmade) ir.Expr { return h.of(i32, out(h, 2500), global) },
			record.OutOfRange, []string{"p[2500]", "2500 elements fit in 10000 bytes of memory 4096", "block 39, thread 4, and 59 more", "from 0 to 2499"}},
		"before the start": {func(h *handmade) ir.Expr {
			return h.of(i32, h.array("out", make([]int32, 3000), 2, ir.Writes), binary(ir.Sub, global, int32Of(3)))
		}, record.OutOfRange, []string{"p[-3]", "byte -4", "from -2 to 2997"}},
		"elements for bytes": {func(h *handmade) ir.Expr { return h.of(i32, out(h, 640), global) }, record.OutOfRange, []string{"p[640]", "2560 * sizeof"}},
		"dynamic shared":     {func(h *handmade) ir.Expr { return h.of(i32, h.shared("s", 16, true), tid) }, record.OutOfRange, []string{"64 bytes of dynamic shared", "sizeof"}},
		"local": {func(h *handmade) ir.Expr {
			return h.of(i32, &ir.AddressOf{X: h.declare("a", ir.ArrayOf(i32, 8), nil)}, tid)
		},
			record.OutOfRange, []string{"p[8]", "variable a"}},
		"misaligned": {func(h *handmade) ir.Expr {
			return &ir.Member{X: h.of(vector, &ir.Advance{X: out(h, 20000), I: int32Of(1), Size: 4}, global)}
		}, record.Fault, []string{"aligned to 16", "4 bytes past"}},
		"constant": {func(h *handmade) ir.Expr {
			p := out(h, 64)
			h.Kernel.Params[0].Constant = true
			return h.of(i32, p, tid)
		}, record.Fault, []string{"__constant__"}},
		"null": {nowhere(0), record.Fault, []string{"null pointer", "cudaMalloc"}},
		"host": {nowhere(ir.RawAddress(5000, 0)), record.Fault, []string{"host memory", "cudaMalloc"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandmade(40, 64)
			h.Explain = func(address uint64) string {
				id, _ := ir.SplitRaw(address)
				return map[int]string{4096: "memory 4096", 5000: "host memory"}[id]
			}
			h.do(h.set(c.place(h), int32Of(1)))
			h.finds(t, c.kind, c.words...)
		})
	}
}

func TestPointersSurviveMemoryAndPointAnywhere(t *testing.T) {
	h, out, table := newHandmade(2, 32), make([]int32, 64), make([]int32, 2)
	*(*uint64)(unsafe.Pointer(&table[0])) = ir.RawAddress(7000, 8)
	stored := h.of(ir.Raw.Type(), h.array("table", table, 0, ir.Reads), nil)
	h.Memory = append(h.Memory, job.Allocation{Host: buffer.Bytes(reflect.ValueOf(ascending(4))), Unit: 4, Use: ir.Reads, ID: 7000})
	local, tile := h.declare("x", i32, global), h.shared("tile", 32, false)
	p := h.declare("p", ir.Raw.Type(), stored)
	is := func(n int) ir.Expr { return binary(ir.Eq, binary(ir.Rem, global, int32Of(3)), int32Of(n)) }
	h.do(h.set(h.of(i32, tile, tid), int32Of(-1)),
		&ir.If{At: h.at(), Cond: is(1), Then: []ir.Stmt{h.set(p, &ir.AddressOf{X: local})}},
		&ir.If{At: h.at(), Cond: is(2), Then: []ir.Stmt{h.set(p, &ir.AddressOf{X: h.of(i32, tile, tid)})}},
		h.set(h.of(i32, h.array("out", out, 0, ir.Writes), global), h.of(i32, p, nil)))
	h.clean(t)
	for i, got := range out {
		if want := []int32{2, int32(i), -1}[i%3]; got != want {
			t.Fatalf("out[%d] is %d, want %d", i, got, want)
		}
	}
}

func TestDynamicSharedArraysAreOne(t *testing.T) {
	h := newHandmade(1, 64)
	a, b := h.shared("a", 64, true), h.shared("b", 64, true)
	h.do(h.set(h.of(i32, a, tid), global), h.set(h.of(i32, h.array("out", make([]int32, 64), 0, ir.Writes), tid), h.of(i32, b, binary(ir.Sub, int32Of(63), global))))
	h.finds(t, record.Race, "__syncthreads()")
}

func TestVectorIsOneRequestAndRacesByBytes(t *testing.T) {
	h, out := newHandmade(1, 256), make([]int32, 1024)
	to := h.array("out", out, 0, ir.Writes)
	h.do(h.set(h.of(vector, to, tid), h.of(vector, h.array("in", ascending(1024), 0, ir.Reads), tid)))
	if got := h.clean(t).Counters; got.GlobalLoad != (record.Traffic{Requests: 8, Cost: 128, Ideal: 128}) || !slices.Equal(out, ascending(1024)) {
		t.Errorf("got %+v", got)
	}
	h.Kernel, h.Memory[0].Unit = new(*h.Kernel), 1
	h.do(&ir.If{At: h.at(), Cond: binary(ir.Eq, global, int32Of(40)), Then: []ir.Stmt{h.set(h.of(ir.U8.Type(), to, int32Of(5)), &ir.Const{Kind: ir.U8, Bits: 9})}})
	h.finds(t, record.Race, "out[1]", "thread 40")
}

func TestUnionSharesItsBytes(t *testing.T) {
	h, out := newHandmade(1, 1), make([]int32, 1)
	union := &ir.Type{Kind: ir.Struct, Size: 4, Align: 4, Fields: []ir.Field{{Name: "f", Type: ir.F32.Type()}, {Name: "i", Type: i32}, {Name: "b", Type: ir.Bool.Type()}}}
	u := h.declare("u", union, nil)
	h.do(h.set(&ir.Member{X: u}, &ir.Const{Kind: ir.F32, Bits: 0x3f800007}))
	v := h.declare("v", union, u)
	h.do(h.set(h.of(i32, h.array("out", out, 0, ir.Writes), nil), &ir.Member{X: v, Field: 1}))
	if h.clean(t); out[0] != 0x3f800007 {
		t.Errorf("got %#x", out[0])
	}
}

func TestBufferOfBytesIsDefinedByWords(t *testing.T) {
	h := newHandmade(1, 32)
	p := h.array("v", make([]int32, 32), 0, ir.Reads|ir.Writes)
	b, _ := buffer.Alloc(reflect.TypeFor[byte](), 128)
	b.Define(0, 42)
	h.Memory[0].Host, h.Memory[0].Buffer = nil, b
	h.do(&ir.Assign{At: h.at(), Place: h.of(i32, p, tid), Op: ir.Add, Value: int32Of(1)})
	if h.finds(t, record.Uninitialized, "v[10]", "22 reads", "cudaMemset"); b.Defined != nil {
		t.Errorf("after the launch the buffer is defined as %x", b.Defined)
	}
}

func TestStopsAndPrintf(t *testing.T) {
	for why, want := range map[ir.StopReason]record.Kind{ir.Assertion: record.Fault, ir.UnsetVariable: record.Uninitialized, ir.Unsupported: record.Fault} {
		h := newHandmade(1, 2)
		h.Printf = func(format string, args []uint64) []byte { return fmt.Appendf(nil, format, int64(args[0])) }
		h.do(&ir.Print{At: h.at(), Style: ir.CPrintf, Format: "%d;", Args: []ir.PrintArg{{Value: binary(ir.Sub, global, int32Of(1))}}}, &ir.Stop{At: h.at(), Why: why, Text: "sum"})
		h.finds(t, want, "sum", "1 more thread")
		if result, _ := h.run(t); string(result.Printed.Text) != "-1;0;" {
			t.Errorf("printed %q", result.Printed.Text)
		}
	}
}
