package habits_test

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"warpbook/internal/cell/cudac"
	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/habits"
	"warpbook/kernel/internal/session"
)

type notebook struct {
	host.Standalone
	session *session.Session
	t       *testing.T
}

func (*notebook) Show(output.Content)                      {}
func (*notebook) Notice(string)                            {}
func (*notebook) ReadLine(context.Context) (string, error) { return "", io.EOF }
func (n *notebook) Program() typed.Program                 { return n.session.Program() }

func newNotebook(t *testing.T) *notebook {
	n := &notebook{t: t}
	n.session = session.New(n)
	t.Cleanup(host.Attach(n))
	n.accepts("gpu.Use(gpu.T4)")
	return n
}

func (n *notebook) accepts(code string) {
	n.t.Helper()
	if _, err := n.session.Execute(n.t.Context(), 1, code); err != nil {
		n.t.Errorf("%s\n%v", code, err)
	}
}

func (n *notebook) refuses(code, words string) {
	n.t.Helper()
	if _, err := n.session.Execute(n.t.Context(), 1, code); err == nil || err.Name != "CompileError" || !strings.Contains(err.Message, words) {
		n.t.Errorf("%s\nwant a refusal with %q, got: %v", code, words, err)
	}
}

const (
	inGo = `func inGo(t gpu.Thread, out []float64, a []uint32) {
	i, n, width, height, mask := t.Global().X, 3, 4, 5, gpu.FullMask
	x, y, z, w, v, old, p := float32(i)/16+0.125, float32(1.5), float32(2.25), float32(3), uint32(i*5+2), uint32(7), i%%3 == 0
	h, g, k := gpu.ToHalf(x), gpu.ToHalf(y), gpu.ToHalf(z)
	%s
}`
	inC = `%%%%cuda
#include <cuda_fp16.h>
#include <float.h>
#include <limits.h>
__global__ void inC(double *out, unsigned *a) {
	int i = blockIdx.x * blockDim.x + threadIdx.x, n = 3;
	float x = i / 16.0f + 0.125f, y = 1.5f, z = 2.25f;
	unsigned mask = 0xffffffff, v = i * 5 + 2, old = 7;
	bool p = i %% 3 == 0;
	half h = x, g = y, k = z;
	out[i] = %s;
}`
	bothAgree = `{
	outputs, arrays := [2][]float64{}, [2][]uint32{}
	for i, kernel := range []any{inGo, inC} {
		outputs[i], arrays[i] = make([]float64, 64), slices.Repeat([]uint32{7, 100}, 32)
		gpu.Launch(2, 32, kernel, outputs[i], arrays[i])
	}
	check.Close(outputs[0], outputs[1], 1e-5)
	check.Equal(arrays[0], arrays[1])
}`
	onHost = `func _(data, to, from []float32, buffer *gpu.Buffer[float32], n int, kernel any, run *gpu.Run) { %s }`
)

func TestEverySpellingCompilesAndComputesWhatCUDADoes(t *testing.T) {
	n := newNotebook(t)
	isStatement := regexp.MustCompile(`^(if|for) |= |^(t\.Sync|t\.ThreadFence|panic|fmt|clear|gpu\.Use|buffer\.)`)
	for _, s := range habits.Spellings() {
		n.refuses("_ = "+s.Name+"(1)", "write "+s.Go)
		use := map[string]string{
			"number": "out[i] = float64(%s)", "math": "out[i] = float64(%s)", "bool": "if %s { out[i] = 1 }", "half": "out[i] = float64(%s.Float32())",
		}[s.Kind]
		if use != "" {
			n.accepts(fmt.Sprintf(inGo, fmt.Sprintf(use, s.Go)))
			n.accepts(fmt.Sprintf(inC, map[bool]string{true: "!!", false: ""}[s.Kind == "bool"]+s.Name+s.Rest))
			n.accepts("// " + s.Name + "\n" + bothAgree)
			continue
		}
		for code := range strings.SplitSeq(s.Go, " or ") {
			switch {
			case strings.HasPrefix(code, "nothing"):
			case s.Kind == "type":
				n.accepts(fmt.Sprintf(inGo, "var _ "+code))
			case s.Kind == "device" && isStatement.MatchString(code):
				n.accepts(fmt.Sprintf(inGo, code))
			case s.Kind == "device":
				n.accepts(fmt.Sprintf(inGo, "_ = "+code))
			case isStatement.MatchString(code):
				n.accepts(fmt.Sprintf(onHost, code))
			default:
				n.accepts(fmt.Sprintf(onHost, "var _ any = "+code))
			}
		}
	}
}

func TestEveryNameOfCUDAsHeadersIsKnown(t *testing.T) {
	for name := range cudac.Declarations() {
		if !strings.Contains(habits.Name(name, ""), "C's "+name) {
			t.Errorf("%s is told %q", name, habits.Name(name, ""))
		}
	}
}

const kernel = `func k(me gpu.Thread, data []float32, n int, done bool, p *gpu.Dim3) {
	i, x := 0, float32(0)
	{
		%s
	}
}`

// A line that opens a block in Go is closed for both languages, if it has a brace as typed.
func TestLinesOfCAndPythonAreRewrittenAsGoThatCompiles(t *testing.T) {
	n := newNotebook(t)
	for typed, want := range map[string]string{
		"while n > 0 {":                          "for n > 0 {",
		"while (n > 0) {":                        "for n > 0 {",
		"while (1) {":                            "for {",
		"while True:":                            "for {",
		"while n > 0 and not done:":              "for n > 0 && !done {",
		"if i < n or not i > 3 {":                "if i < n || !(i > 3) {",
		"if (i < n) and (n > 0) {":               "if (i < n) && (n > 0) {",
		"done = i < n and done":                  "done = i < n && done",
		"if i = 0 {":                             "if i == 0 {",
		"if (i%2 = 0) {":                         "if i%2 == 0 {",
		"if k := i; k = 0 {":                     "if k := i; k == 0 {",
		"if i = 0 { return }":                    "if i == 0 { return }",
		"if i <= n:":                             "if i <= n {",
		"if data[i:][0] != 0: x = 1":             "if data[i:][0] != 0 { x = 1 }",
		"if (i >= n) return;":                    "if i >= n { return }",
		"if (i < n) data[i] = 2.0f * x;":         "if i < n { data[i] = 2.0 * x }",
		"if (i < n)\n\t\t\tdata[i] = 1;":         "if i < n {",
		"if (i < n)\n{\n}":                       "if i < n {",
		"for (int k = 0; k < n; ++k) {":          "for k := 0; k < n; k++ {",
		"for (k := 0; k < n; k += 2) {":          "for k := 0; k < n; k += 2 {",
		"for (unsigned s = 16; s > 0; s >>= 1)":  "for s := uint32(16); s > 0; s >>= 1 {",
		"for (i = 0; i < n; i++) x += data[i];":  "for i = 0; i < n; i++ { x += data[i] }",
		"for (;;) {":                             "for {",
		"for (float v : data) {":                 "for _, v := range data {",
		"for k in range(len(data)):":             "for k := range len(data) {",
		"for k in range(1, n) {":                 "for k := 1; k < n; k++ {",
		"for k in range(0, n, 4):":               "for k := 0; k < n; k += 4 {",
		"for k in range(n, 0, -1):":              "for k := n; k > 0; k -= 1 {",
		"for k, v in enumerate(data):":           "for k, v := range data {",
		"for v in data:":                         "for _, v := range data {",
		"int k = blockDim.y * threadIdx.x; // k": "k := me.BlockDim.Y * me.ThreadIdx.X",
		"const float half = 0.5f;":               "half := float32(0.5)",
		"float tile[16][17];":                    "var tile [16][17]float32",
		"unsigned int mask = 0xffffffffu;":       "mask := uint32(0xffffffff)",
		"x = (float) i / (float32)data[i]":       "x = float32(i) / float32(data[i])",
		"++i;":                                   "i++",
		"i = p->X":                               "i = p.X",
		`if i = 0: fmt.Println("a and b = c")`:   `if i == 0 { fmt.Println("a and b = c") }`,
	} {
		closed := func(line string) string {
			if strings.HasSuffix(line, "{") {
				line += "\n}"
			}
			return fmt.Sprintf(kernel, line)
		}
		n.refuses(closed(typed), "in Go write "+want)
		n.accepts(closed(want))
	}
}

func TestOtherHabitsAreExplained(t *testing.T) {
	n := newNotebook(t)
	for _, c := range []struct{ typed, words, mended string }{
		{"if done {\n} elif i > 0 {\n}", "write } else if i > 0 {", "if done {\n} else if i > 0 {\n}"},
		{"if done {\n}\nelse {\n}", "} else {", "if done {\n} else {\n}"},
		{"do {\ni++\n} while (i < n);", "no do loop", "for {\ni++\nif !(i < n) { break }\n}"},
		{"data[i++] = 1", "i++ is a statement", "i++"},
		{"if n {\n}", "n != 0", "if n != 0 {\n}"},
		{"done = !n", "n != 0", "done = n != 0"},
		{"done = 0 <= i < n", "a < b && b < c", "done = 0 <= i && i < n"},
		{"x = x ** 2", "gpu.Pow(x, y)", "x = gpu.Pow(x, 2)"},
		{"x = data[-1]", "a[len(a)-1]", "x = data[len(data)-1]"},
		{"i = data.size()", "write len(data)", "i = len(data)"},
		{"data[i] = i + 1", "write float32(i + 1)", "data[i] = float32(i + 1)"},
		{"x = x * i", "float32(x)", "x = x * float32(i)"},
		{"sum = 0", "sum := ", "sum := 0"},
		{"list := [1, 2]", "[]int{1, 2, 3}", "list := []int{1, 2, 3}"},
		{"fmt.Println('hello')", "double quotes", `fmt.Println("hello")`},
		{"i = me.Global().y", "write .Y", "i = me.Global().Y"},
		{"float32 y = 3", "write y := float32(3)", "y := float32(3)"},
		{"x = gpu.Max(x, 1)", "write max(x, y)", "x = max(x, 1)"},
		{"tile := me.Shared(8)", "write gpu.Shared[float32](me, n)", "tile := gpu.Shared[float32](me, n)"},
		{"me.SyncWarp()", "me.SyncWarp(gpu.FullMask)", "me.SyncWarp(gpu.FullMask)"},
		{"gpu.SyncThreads()", "write me.SyncThreads()", "me.SyncThreads()"},
		{"SyncThreads()", "write me.SyncThreads()", "me.SyncThreads()"},
		{"i = gpu.threadIdx.x", "write me.ThreadIdx.X", "i = me.ThreadIdx.X"},
		{"me.AtomicAdd(&data[0], 1)", "write gpu.AtomicAdd(&", "gpu.AtomicAdd(&data[0], 1)"},
		{"gpu.AtomicExch(&data[0], 1)", "write gpu.AtomicSwap(&", "gpu.AtomicSwap(&data[0], 1)"},
		{"gpu.AtomicAdd(data, 1)", "&data[0]", "gpu.AtomicAdd(&data[0], 1)"},
		{"gpu.AtomicAdd(data[i], 1)", "write &data[i]", "gpu.AtomicAdd(&data[i], 1)"},
		{"gpu.AtomicAdd(&data, 1)", "one element", "gpu.AtomicAdd(&data[0], 1)"},
		{"x = __shfl_down_sync(0xffffffff, x, 1)", "gpu.ShuffleDown(me, ", "x = gpu.ShuffleDown(me, 0xffffffff, x, 1)"},
		{"tile := make([]float32, 32)", "write gpu.Shared[float32](t, n). A plain array", "tile := gpu.Shared[float32](me, n)"},
		{"cudaStreamCreate()", "%%cuda", ""},
		{"i = __dp4a(1, 2, 3)", "%%cuda", ""},
	} {
		n.refuses(fmt.Sprintf(kernel, c.typed), c.words)
		n.accepts(fmt.Sprintf(kernel, c.mended))
	}
	n.refuses("def square(x):\n    return x * x", "func square(")
	n.refuses("import numpy as np", "looks like Python")
	n.refuses("void fill(float *out) {\n}", "looks like C")
	n.refuses("func fill(t gpu.Thread, float *out, int n) {\n}", "(data []float32, n int)")
}

func TestOnlyANameThatTheCellLacksIsSaidToBeAbove(t *testing.T) {
	n := newNotebook(t)
	n.refuses("gpu.Launch(1, 1, saxpy)", "if an earlier cell defines saxpy, run the cells above")
	n.refuses("gpu.Launch(1, 1, double)", "if an earlier cell defines double, run the cells above")
	for _, code := range []string{"for i := range 3 {}\nfmt.Println(i)", "x := sqrtf(2)", "gpu.Alloc(3)", "slices.Collect(nil)"} {
		if _, err := n.session.Execute(t.Context(), 1, code); err == nil || regexp.MustCompile(`above|declared|line \d`).MatchString(err.Message) {
			t.Errorf("%s: %v", code, err)
		}
	}
}

func TestGoWithAnotherMistakeIsNotBlamedOnAHabit(t *testing.T) {
	for _, code := range []string{
		"x := 1 +", "import b \"bytes\"", "if x > 0 &&\n\ty > ) {", "for i := 0; i < n; i++ {\n\tx := := 1", "f(a,\n\tb c)", "switch x {\ncase 1:\n\t1 2", "s := \"while a and b\" 3",
	} {
		if advice := habits.Syntax(code, len(code)); advice != "" {
			t.Errorf("%q is told: %s", code, advice)
		}
	}
}

func FuzzSyntax(f *testing.F) {
	for _, seed := range []string{"if (", "for (;", "while ()", "else", "if )(:", "} elif x = :", " gpu.Thread"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if advice := habits.Syntax(code, len(code)); len(advice) > 2000+len(code)*200 {
			t.Errorf("%d bytes of advice", len(advice))
		}
	})
}
