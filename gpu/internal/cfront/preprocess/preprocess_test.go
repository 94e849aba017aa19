package preprocess

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"warpbook/internal/cell/source"
)

var system = fstest.MapFS{
	"prelude.h":  {Data: []byte("#define TWICE(x) (2 * (x))\n")},
	"guarded.h":  {Data: []byte("#ifndef G\n#define G\ng\n#endif\n")},
	"sys/once.h": {Data: []byte("#pragma once\nonce\n")},
	"loop.h":     {Data: []byte("#include <loop.h>\n")},
}

func run(text string) (*Result, error) {
	return Run(context.Background(), "In[1]", text, Options{System: system, Prelude: "prelude.h", Defines: []string{"ONE", "SUM(a)=a+1"}})
}

func words(r *Result) string {
	var all []string
	for _, t := range r.Tokens[:len(r.Tokens)-1] {
		all = append(all, t.Text)
	}
	return strings.Join(all, " ")
}

var expansions = []struct{ text, want string }{
	{"k<<<1, 1'000>>>(.5e+3f, L'\\'', u8\"a\\\"\")", `k << < 1 , 1'000 >> > ( .5e+3f , L'\'' , u8"a\"" )`},
	{"ONE SUM(2) a and not b", "1 2 + 1 a && ! b"},
	{"lo\\\nng /* a\nb */ // c \\\n d\ne", "long e"},
	{"R\"x(a\\\n)\")x\" b", "R\"x(a\\\n)\")x\" b"},
	{"#define a a b\n#define b a\na b", "a a a b"},
	{"#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"},
	{"#define f(x) [x]\nf f\n(f(1)) f", "f [ [ 1 ] ] f"},
	{"#define S(x) #x\n#define X(x) S(x)\nS( a  +\n\"b\\n\" ) X(ONE ONE) S()", `"a + \"b\\n\"" "1 1" ""`},
	{"#define J(a,b,c) a##b##c\nJ(1,,3) J(,,) J(O,N,E) J(x y,,z w) J(<,<,=)", "13 1 x yz w <<="},
	{"#define P(f, ...) p(f, ## __VA_ARGS__)\nP(a) P(a, ONE, 2)", "p ( a ) p ( a , 1 , 2 )"},
	{"#define P(f, rest...) p(f __VA_OPT__(,) rest) #rest\nP(a) P(a, b,c)", `p ( a ) "" p ( a , b , c ) "b,c"`},
	{"#define N() n\n#define V (x)\nN() V", "n ( x )"},
	{"#define f(x) x\nf(\n#ifdef ONE\na\n#else\nb\n#endif\n)", "a"},
	{"#if -1 < 0u\na\n#elif 0 && 1/0 || (1 ? 'a' == 97 : 1%0) && '\\0' == 0\nb\n#else\nc\n#endif", "b"},
	{"#if 0\n#if 1\ndon't\n#else\n#bad\n#endif\n#elif defined ONE && !defined(TWO) && TWO == 0\ny\n#endif", "y"},
	{"#if -7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4 && 0x10 + 010 + 0b1 == 25L\ny\n#endif", "y"},
	{"#if __has_include(<sys/once.h>) && !__has_include(\"no.h\")\ny\n#endif", "y"},
	{"#include <guarded.h>\n#include \"guarded.h\"\n#define H <sys/once.h>\n#include H\n#include H", "g once"},
	{"#define L __LINE__\n\nL __FILE__ __COUNTER__ __COUNTER__\n#line 40 \"x.cu\"\nL __FILE__", `3 "In[1]" 0 1 40 "x.cu"`},
	{"#pragma unroll  4\n_Pragma(\"unroll\") x", "unroll 4 unroll x"},
	{"#pragma push_macro(\"ONE\")\n#undef ONE\nONE\n#pragma pop_macro(\"ONE\")\nONE", "ONE 1"},
	{"\uFEFF#define A 1 \\\r\n + 2\r\nA // \x95\x5c\r\nb\r\n", "1 + 2 b"},
	{"\xff\xfea\x00 \x00b\x00", "a b"},
}

func TestExpansion(t *testing.T) {
	for _, c := range expansions {
		if r, err := run(c.text); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := words(r); got != c.want {
			t.Errorf("%q gives\n%s, want\n%s", c.text, got, c.want)
		}
	}
}

func doubling(levels int) string {
	text := "#define m0 x\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("#define m%d m%d m%[2]d\n", i, i-1)
	}
	return text + fmt.Sprint("m", levels)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"\n#include <no.h>", "In[1]:2:10: cannot find the header no.h"},
		{"#include <loop.h>", "more than 200 deep"},
		{"#error too  old", "In[1]:1:2: #error too old"},
		{"#if 1\n", "has no #endif"},
		{"#endif", "has no #if"},
		{"#if 1 +\n#endif", "needs a value"},
		{"#if 1/0\n#endif", "divides by zero"},
		{"#inclde <a>", "#inclde is not a directive"},
		{"a /* b", "In[1]:1:3: this comment never ends"},
		{"puts(\"a);", `the closing " is missing`},
		{"puts(“a”);", "typographic quote"},
		{"int\u00a0a;", "invisible character"},
		{"TWICE(f<1, 2>())", "put that argument in parentheses"},
		{"TWICE(1", "no closing )"},
		{"#define J(a) a##+\nJ(x)", "In[1]:2:1: ## in the macro J joins x and +"},
		{"#define N(1 << 2)", "put a space before it"},
		{strings.Repeat("TWICE(", 300) + strings.Repeat(")", 300), "limit of 256"},
		{"#if " + strings.Repeat("(", 300), "limit of 256"},
		{doubling(40), "limit of 4194304 tokens"},
	} {
		_, err := run(c.text)
		if list := (source.Errors{}); !errors.As(err, &list) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestPlacesAreWhereTheUserSeesThem(t *testing.T) {
	r, err := run("#define OUTER(x) TWICE(x)\n#include <guarded.h>\na \\\n OUTER(b)")
	if err != nil {
		t.Fatal(err)
	}
	places := map[string]string{}
	for _, token := range r.Tokens {
		places[token.Text] = fmt.Sprint(r.Files.Position(token.Pos), " ", r.Files.System(token.Pos), " ", r.Files.Macro(token.Pos))
	}
	for text, want := range map[string]string{"g": "guarded.h:3:1 true ", "a": "In[1]:3:1 false ", "2": "In[1]:4:2 false OUTER", "b": "In[1]:4:8 false "} {
		if places[text] != want {
			t.Errorf("%s is at %q, want %q", text, places[text], want)
		}
	}
}

func TestHeadersAreFoundBesideTheFileThatIncludesThem(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"common/a.h": {Data: []byte("#pragma once\n#include \"b.h\"\n")},
		"common/b.h": {Data: []byte("#ifndef __CUDA_ARCH__\nb\n#endif\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), "x.cu", "#include \"..\\common\\a.h\"\n#include <a.h>",
		Options{Dir: filepath.Join(dir, "src"), IncludeDirs: []string{filepath.Join(dir, "common")}})
	if err != nil {
		t.Fatal(err)
	}
	if at := r.Files.Position(r.Tokens[0].Pos); words(r) != "b" || at.File != filepath.FromSlash("../common/b.h") || !r.UsesArch {
		t.Errorf("got %q at %v, UsesArch %v", words(r), at, r.UsesArch)
	}
}

func TestAnInterruptStopsExpansion(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, "x.cu", doubling(40), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRun(f *testing.F) {
	for _, c := range expansions {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := run(text)
		if err != nil {
			if list := (source.Errors{}); !errors.As(err, &list) || !list[0].Pos.Valid() {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		for _, token := range r.Tokens {
			if token.Kind > Pragma || !r.Files.Position(token.Pos).Valid() {
				t.Fatalf("bad token %+v", token)
			}
		}
	})
}
