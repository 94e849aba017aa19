package cfront_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"warpbook/gpu/internal/cfront"
	"warpbook/gpu/internal/cfront/devicecode"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// lower compiles a program and its kernels.
func lower(ctx context.Context, text string) (kernels []*devicecode.Kernel, err error) {
	program, err := cfront.Compile(ctx, "x.cu", text, cfront.Options{})
	if err != nil {
		return nil, err
	}
	for _, f := range program.Funcs {
		if !f.Kernel {
			continue
		}
		k, err := devicecode.Lower(program, f)
		if err == nil {
			err = ir.Verify(k.IR)
		}
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

func refusedPrograms(t testing.TB) []string {
	return strings.Split(read(t, "testdata/refused.cu"), "---")
}

func TestRefusalsNameTheirLineAndCause(t *testing.T) {
	marker := regexp.MustCompile(`// want "(.*)"`)
	for _, text := range refusedPrograms(t) {
		at := marker.FindStringSubmatchIndex(text)
		line, want := 1+strings.Count(text[:at[0]], "\n"), text[at[2]:at[3]]
		_, err := lower(t.Context(), text)
		if list, _ := errors.AsType[source.Errors](err); len(list) != 1 || list[0].Pos.Line != line || !regexp.MustCompile(want).MatchString(list[0].Message) {
			t.Errorf("%sgot %v, want one error on line %d", text, err, line)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const n = 100_000
	for name, text := range map[string]string{
		"brackets":   "int x = " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + ";",
		"operators":  "int y; int x = " + strings.Repeat("y + ", n) + "1;",
		"prefixes":   "int y; int x = " + strings.Repeat("!", n) + "y;",
		"statements": "void f(int y) {" + strings.Repeat("if (y) ", n) + ";}",
		"templates":  "template <class> struct A {};" + strings.Repeat("A<", n) + "int" + strings.Repeat(">", n) + " a;",
		"pointers":   "int " + strings.Repeat("*", n) + "p;",
		"calls":      "template <int N> __device__ void f() { f<N - 1>(); f<N - 1>(); } template <> __device__ void f<0>() {} __global__ void k() { f<40>(); }",
	} {
		if _, err := lower(t.Context(), text); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

// FuzzCompile holds that any text is compiled to sound IR, or refused with a position.
func FuzzCompile(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*/*.cu")
	for _, path := range paths {
		f.Add(read(f, path))
	}
	for _, text := range refusedPrograms(f)[:40] {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := refusalOrFault(ctx, text); err != nil {
			t.Error(err)
		}
	})
}

var mutants = flag.Int("mutants", 150, "how many programs with a word changed to try")

// A slip of the hand gets further into the compiler than random bytes do.
func TestProgramsWithAWordChangedAreCompiledOrRefused(t *testing.T) {
	paths, _ := filepath.Glob("testdata/[kp]*/*.cu")
	word := regexp.MustCompile(`\w+|\S`)
	for seed := range *mutants {
		random := rand.New(rand.NewPCG(1, uint64(seed)))
		text := read(t, paths[seed%len(paths)])
		start := strings.Index(text, "\n\n")
		words := word.FindAllStringIndex(text[start:], -1)
		at, other := words[random.IntN(len(words))], words[random.IntN(len(words))]
		before, after, next := text[:start+at[0]], text[start+at[random.IntN(2)]:], text[start:][other[0]:other[1]]
		if random.IntN(3) == 0 {
			next, after = "", text[start+at[1]:]
		}
		if err := refusalOrFault(t.Context(), before+" "+next+" "+after); err != nil {
			t.Errorf("seed %d: %s «%s» %.30s: %.900v", seed, before[strings.LastIndex(before, "\n")+1:], next, after, err)
		}
	}
}

// refusalOrFault returns an error only if the fault is the compiler's.
func refusalOrFault(ctx context.Context, text string) (err error) {
	defer func() {
		if r := recover(); r != nil {
			_, stack, _ := strings.Cut(string(debug.Stack()), "runtime/panic.go")
			err = fmt.Errorf("%v\n%s", r, strings.Join(regexp.MustCompile(`cfront/\S+\.go:\d+`).FindAllString(stack, 8), " "))
		}
	}()
	if _, err = lower(ctx, text); errors.As(err, new(source.Errors)) || ctx.Err() != nil {
		return nil
	}
	return err
}
