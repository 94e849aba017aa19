package session

import (
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestWritefileMakesAHeaderThatACellIncludes(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t)
	n.run("%%writefile 'my header.h'\nwrong")
	n.run("%%writefile \"my header.h\"\n#define A 6")
	n.run("%%writefile -a 'my header.h'\r\n#define B 7\r\n")
	n.run("#include <stdio.h>\n#include \"my header.h\"\nint main() { printf(\"%d\", A * B); }")
	if got := n.read(n.stdout) + strings.Join(n.shown, ","); got != "42Wrote my header.h,Replaced my header.h,Added to my header.h" {
		t.Errorf("got %s", got)
	}
	for code, want := range map[string]string{"%%writefile\nx": "write %%writefile NAME", "%%writefile a b\nx": "in quotes", "%%writefile no/where\nx": "no/where"} {
		if _, err := n.try(code, time.Minute); err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("%q: got %v", code, err)
		}
	}
}

func TestCommandsRunInTheShellAndNegationsStayGo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are a Unix shell's")
	}
	n := newNotebook(t)
	n.run("done, echo := false, 1\n!echo \"it's\" \\\n  one | tr o O\nfmt.Println(`\n!echo quoted`)\n// a remark\n!exit 3\n!echo")
	if got := n.read(n.stdout) + strings.Join(n.shown, ","); got != "it's One\n\n!echo quoted\n\nThe command ended with exit status 3." {
		t.Errorf("got %q", got)
	}
	for _, code := range []string{"!done", "date := false\n!date", "!(1 > 2)", "!strings.Contains(`a`, `b`)", "true &&\n!done", "!done || echo > 0"} {
		if got := n.run(code); got != "true" {
			t.Errorf("%q gave %q", code, got)
		}
	}
	if _, err := n.try("!true a\n\nnowhere", time.Minute); err == nil || !strings.Contains(err.Message, ":3:1: undefined") {
		t.Errorf("got %v", err)
	}
	if _, err := n.try("!sleep 600 | cat", 100*time.Millisecond); err == nil || err.Name != "Interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestACUDACellReadsInputAndCanBeInterrupted(t *testing.T) {
	n := newNotebook(t)
	n.run("kept := 1")
	n.typed = []string{"20 22"}
	n.run("#include <iostream>\nint main() { int a, b; std::cin >> a >> b; std::cout << a + b; }")
	n.typed = nil
	for code, want := range map[string]string{
		"int main() { for (;;); }":                      "interrupted",
		"#include <stdio.h>\nint main() { getchar(); }": "interrupted",
		"__global__ void k(int n) { for (int i = 1; i != n; i |= 1); }\nint main() { k<<<1, 1>>>(0); }": "i = 1",
	} {
		err := &Error{}
		for limit := 200 * time.Millisecond; err != nil && !strings.Contains(err.Message, want) && limit < time.Minute; limit *= 4 {
			_, err = n.try(code, limit)
		}
		if err == nil || err.Name != "Interrupted" || !strings.Contains(err.Message, want) {
			t.Errorf("%q: got %v", code, err)
		}
	}
	if got := n.read(n.stdout) + n.run("kept"); got != "421" {
		t.Errorf("got %s", got)
	}
}

func TestTabKnowsCUDAsNames(t *testing.T) {
	n := newNotebook(t)
	for text, want := range map[string]string{
		"%%cuda\nint i = threadI‸":                            "threadIdx",
		"%%cuda\nint i = blockDim.‸":                          "x y z",
		"__global__ void k() { __syncthreads_a‸ }":            "__syncthreads_and",
		"%%cuda\ncudaMemcpyHostToD‸":                          "cudaMemcpyHostToDevice",
		"%%cuda\natomicX‸":                                    "atomicXor",
		"%%cuda\nint counter; // countless\nint b = counte‸r": "counter",
		"%%cuda\nstruct { int thrice; } s; s.thr‸":            "thrice",
		"%%cuda\nprintf(\"thread‸":                            "",
	} {
		before, after, _ := strings.Cut(text, "‸")
		var got []string
		for _, m := range n.Complete(before+after, len(before)).Matches {
			got = append(got, m.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
}

func TestShiftTabExplainsCUDAsNames(t *testing.T) {
	n := newNotebook(t)
	for text, want := range map[string]string{
		"cudaMal‸loc":                   "cudaError_t cudaMalloc(void **pointer, size_t bytes)",
		"cudaMemcpy(a, f(\"(\"), n‸":    "destination first",
		"int i = threadIdx.x‸":          "within its block",
		"__syncthreads‸();":             "__device__ void __syncthreads()\n\nWaits",
		"atomicAdd(&a[0], ‸":            "T atomicAdd(T *address, T value)",
		"cudaStreamDestroy(‸":           "cudaStreamDestroy(cudaStream_t",
		"cudaMalloc(&p, 4); int mine‸;": "",
	} {
		before, after, _ := strings.Cut("%%cuda\n"+text, "‸")
		if got, found := n.Inspect(before+after, len(before)); !strings.Contains(got, want) || found != (want != "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCellsThatAreNotGoEndWithAnEmptyLine(t *testing.T) {
	n := newNotebook(t)
	for code, want := range map[string]string{
		"%%cuda": "incomplete", "%%cuda\nint main() { // }\n\n": "incomplete", "#include <stdio.h>\nint main() {}": "incomplete",
		"%%cuda\nint main() {}\n": "complete", "%%cuda\nint main() }": "invalid", "%%writefile a\n}\n": "complete",
		"!ls -l *": "complete", "!ls \\": "incomplete", "!ls\nfor {": "incomplete",
	} {
		if got, _ := n.IsComplete(code); got != want {
			t.Errorf("%q is %s, want %s", code, got, want)
		}
	}
}
