package split

import (
	"strings"
	"testing"
)

var samples = map[string][2]string{
	"import \"fmt\"\nx := 1\nfunc f() {}\nf()":             {`import "fmt" func f() {}`, "x := 1 f()"},
	"package main\nvar a = 1; const b = 2; type T int":     {"const b = 2; type T int", "var a = 1;"},
	"func (t *T) M(a int) T { return t }":                  {"func (t *T) M(a int) T { return t }", ""},
	"func(a int) T { return T{} }(1)":                      {"", "func(a int) T { return T{} }(1)"},
	"func() List[int] { return nil }()":                    {"", "func() List[int] { return nil }()"},
	"for i := 0; i < 3; i++ { type T int; const c = 1 }":   {"", "for i := 0; i < 3; i++ { type T int; const c = 1 }"},
	"s := `\nfunc f() {`\n// doc\nfunc g() {} // end\ng()": {"// doc func g() {} // end", "s := ` func f() {` g()"},
	"x := 1 /* a\nb */ type T int":                         {"type T int", "x := 1 /* a b */"},
	"type T int /* a\nb */ x := 1":                         {"type T int /* a b */", "x := 1"},
	"\ufeffx\u00a0:= \"\u00a0\"\r\ntype T int\r\n":         {"type T int", "x := \"\u00a0\""},
	"x := 1 // only\n// comments":                          {"", "x := 1 // only // comments"},
}

func squeeze(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \r\n", r) }), " ")
}

func TestDeclarationsAndStatementsPartWays(t *testing.T) {
	for code, want := range samples {
		cell, err := Split(code)
		if got := [2]string{squeeze(cell.Declarations), squeeze(cell.Statements)}; err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", code, got, err, want)
		}
	}
}

func TestOversizedCellsAreRefused(t *testing.T) {
	for _, code := range []string{strings.Repeat("x", MaxBytes+1), strings.Repeat("(", 5000) + strings.Repeat(")", 5000)} {
		if _, err := Split(code); err == nil {
			t.Errorf("%.10s... was accepted", code)
		}
	}
}

// FuzzSplit checks that no byte moves, and that every token lands whole in one part.
func FuzzSplit(f *testing.F) {
	for code := range samples {
		f.Add(code)
	}
	for _, code := range []string{"%time", "!ls", "k<<<1, 2>>>()", "“a”", "func (", "}", "'", "x[(]", "f[T](g(", "\xff\x00"} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		Unfinished(code)
		EndsInText(code)
		OpenCalls(Close(code))
		cell, err := Split(code)
		if err != nil {
			if err.Offset < 0 || err.Offset > len(code) || err.Message == "" {
				t.Fatalf("bad error %+v", err)
			}
			return
		}
		left := map[item]bool{}
		whole, _ := scan(clean(code), 0)
		for _, it := range whole {
			left[it] = true
		}
		for _, part := range []string{cell.Declarations, cell.Statements} {
			items, problem := scan([]byte(part), 0)
			if open, err := unclosed(items); len(part) != len(code) || problem != nil || err != nil || len(open) > 0 {
				t.Fatalf("bad part %q: %v, %v", part, problem, err)
			}
			for _, it := range items {
				if !left[it] && it.token.String() != ";" && it.token.String() != "EOF" {
					t.Fatalf("%q has a stray %v", part, it)
				}
				delete(left, it)
			}
		}
		for it := range left {
			if it.token.String() != ";" && whole[0].text != "package" {
				t.Fatalf("%v was lost", it)
			}
		}
	})
}
