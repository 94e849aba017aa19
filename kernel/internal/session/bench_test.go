package session

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"warpbook/internal/test/testenv"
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

// BenchmarkHostCode times each workload as a cell, from its text to its result, beside the
// same as a function in compiled Go and in CPython. Each figure is the best of its runs.
func BenchmarkHostCode(b *testing.B) {
	const runs = 7
	var logSum, count float64
	for _, w := range readSections(b, "testdata/bench/workloads.txt") {
		parts := map[string]string{}
		for _, s := range sections(w.body, "--") {
			parts[s.heading] = strings.TrimSpace(s.body)
		}
		last := strings.LastIndex(parts["cell"], "\n") + 1
		compiled := program{source: fmt.Sprintf(`%s
			func work() int { %s return %s }
			func main() { for range %d { start := time.Now(); n := work(); fmt.Println(n, time.Since(start).Seconds()) } }`,
			parts["declarations"], parts["cell"][:last], parts["cell"][last:], runs)}
		python := fmt.Sprintf("import functools, math, operator, random, time\ndef work():\n    %s\n"+
			"for _ in range(%d):\n    start = time.perf_counter()\n    print(work(), time.perf_counter() - start)\n",
			strings.ReplaceAll(parts["python"], "\n", "\n    "), runs)

		b.Run(w.heading, func(b *testing.B) {
			n := &notebook{Session: New(new(notebook)), t: b}
			n.run(parts["declarations"])
			result, best := "", math.Inf(1)
			for b.Loop() {
				start := time.Now()
				result = n.run(parts["cell"])
				best = min(best, time.Since(start).Seconds())
			}
			inGo := bestTime(b, result, "main.go", compiled.whole(b, "main"), "go", "run")
			inPython := bestTime(b, result, "main.py", python, "python3")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best*1e3, "ms")
			b.ReportMetric(inGo*1e3, "Go-ms")
			b.ReportMetric(inPython*1e3, "CPython-ms")
			b.ReportMetric(best/inGo, "×Go")
			logSum, count = logSum+math.Log(best/inGo), count+1
		})
	}
	fmt.Printf("geometric mean of %v workloads: %.1f × Go\n", count, math.Exp(logSum/count))
}

// bestTime runs a program that prints a result and a time on each line.
func bestTime(b *testing.B, want, name, source, tool string, args ...string) float64 {
	file := filepath.Join(b.TempDir(), name)
	writeFile(b, file, source)
	out, err := exec.Command(testenv.Need(b, tool), append(args, file)...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out)
	}
	best := math.Inf(1)
	for line := range strings.Lines(string(out)) {
		var got string
		var seconds float64
		if _, err := fmt.Sscan(line, &got, &seconds); err != nil || got != want {
			b.Fatalf("%s printed %q, but the cell gave %s", name, line, want)
		}
		best = min(best, seconds)
	}
	return best
}
