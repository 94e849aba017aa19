package session

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/traefik/yaegi/interp"
)

// grow runs the cells of a long notebook, of all the usual kinds.
func (n *notebook) grow(cells int) {
	for i := 0; n.cells < cells; i++ {
		n.run(fmt.Sprintf("type T%d struct{ A, B int }\nfunc (t T%[1]d) Sum() int { return t.A + t.B }", i))
		n.run(fmt.Sprintf("func f%d[E any](e E) string { return fmt.Sprint(e) }", i))
		n.run(fmt.Sprintf("v%d := T%[1]d{1, 2}", i))
		n.run(fmt.Sprintf("f%d(v%[1]d) + f%[1]d(v%[1]d.Sum())", i))
	}
}

// BenchmarkCell times a cell in a new notebook, and as cell 1,000.
func BenchmarkCell(b *testing.B) {
	for _, cells := range []int{4, 1000} {
		n := &notebook{Session: New(new(notebook)), t: b}
		n.grow(cells)
		for _, c := range []struct{ name, failing, code string }{
			{"trivial", "", "x := 1"},
			{"call", "", "f0(v0)"},
			{"after_error", "v0 := undefined()", "v0.Sum()"},
			{"method_again", "", "func (t T0) Sum() int { return 0 }"},
		} {
			b.Run(fmt.Sprint(c.name, "/after_", cells), func(b *testing.B) {
				for b.Loop() {
					if c.failing != "" {
						_, _ = n.try(c.failing, time.Minute)
					}
					n.run(c.code)
				}
			})
		}
	}
}

// BenchmarkHostCode times interpreted code, beside yaegi given the same source as typed.
func BenchmarkHostCode(b *testing.B) {
	for _, c := range []struct{ name, source string }{
		{"fill", "func work() { s := make([]float32, 1000000); for i := 0; i < len(s); i++ { s[i] = float32(i) } }"},
		{"matmul", `func work() {
			n := 64
			x, y := make([]float32, n*n), make([]float32, n*n)
			for i := 0; i < n; i++ { for j := 0; j < n; j++ { for k := 0; k < n; k++ { y[i*n+j] += x[i*n+k] * x[k*n+j] } } }
		}`},
		{"calls", "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nfunc work() { fib(25) }"},
		{"append", "func work() { var s []int; for i := 0; i < 100000; i++ { s = append(s, i) } }"},
	} {
		b.Run(c.name+"/warpbook", func(b *testing.B) {
			n := &notebook{Session: New(new(notebook)), t: b}
			n.run(c.source)
			for b.Loop() {
				n.run("work()")
			}
		})
		b.Run(c.name+"/yaegi", func(b *testing.B) {
			yaegi := interp.New(interp.Options{Stderr: io.Discard})
			if _, err := yaegi.Eval(c.source); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := yaegi.Eval("work()"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
