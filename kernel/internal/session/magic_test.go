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
