package gofront_test

import (
	"regexp"
	"strings"
	"testing"

	"warpbook/gpu/internal/gofront"
)

var (
	threadFirst = regexp.MustCompile(`(?m)^func (\w+)(\[.*\])?\(t gpu\.Thread`)
	wanted      = regexp.MustCompile(`// want "(.*)"$`)
)

func TestRefusals(t *testing.T) {
	for _, c := range chunks(t, "testdata/refusals.txt") {
		t.Run(c.name, func(t *testing.T) {
			got := map[int]string{}
			for _, match := range threadFirst.FindAllStringSubmatch(c.text, -1) {
				program, fn, err := gofront.Declaration(c.text, match[1])
				if err != nil {
					t.Fatal(err)
				}
				for _, e := range gofront.Check(program, fn) {
					got[e.Pos.Line] = e.Message
				}
			}
			for i, line := range strings.Split(c.text, "\n") {
				message, refused := got[i+1]
				want := wanted.FindStringSubmatch(line)
				switch {
				case want == nil && refused:
					t.Errorf("%s\nis refused: %s", line, message)
				case want != nil && !regexp.MustCompile(want[1]).MatchString(message):
					t.Errorf("%s\ngets %q", line, message)
				}
			}
		})
	}
}

func TestSourceErrors(t *testing.T) {
	const generic = "func k[T gpu.Number](t gpu.Thread, a []T) {}"
	for _, c := range []struct{ source, name, want string }{
		{"func k(t gpu.Thread) { x = 1 }", "k", "source:1:24: undefined: x"},
		{"package p\nfunc k(t gpu.Thread) {", "k", "source:2:23: expected"},
		{"import \"os\"\nfunc k(t gpu.Thread) { os.Exit(1) }", "k", "can import only"},
		{"func a(t gpu.Thread) {}\nfunc b(t gpu.Thread) {}\nfunc c() {}", "k", `no function "k"; it has a, b`},
		{"", "k", "is declared as func name(t gpu.Thread"},
		{generic, "k", `as in "k[float32]"`},
		{generic, "k[string]", "string does not satisfy"},
		{generic, "k[", "cannot be named"},
		{"var root = math.Sqrt(2)", "k", "source:1:12: the variables in a GPU kernel's source must be initialized with constants"},
		{"func init() {}", "k", "cannot have an init function"},
		{"func k(n int) {}", "k", "its first parameter must be t gpu.Thread"},
		{"func k(t gpu.Thread) int { return 1 }", "k", "returns a value"},
		{"func k(t gpu.Thread, a ...int) {}", "k", "make a a slice"},
		{"func k(t gpu.Thread, p *int) { *p = 1 }", "k", "cannot change p"},
		{"func k(t gpu.Thread, out [4]int) { out[t.Lane()] = 2 * out[0] }", "k", "out is each thread's own copy"},
		{"func k(t gpu.Thread, sum int) { sum += t.Lane() }", "k", "what is written to it is lost"},
		{"func k(t gpu.Thread, n int) { _ = n" + strings.Repeat("+n", 1000) + " }", "k", "nested more than 1000 deep"},
		{strings.Repeat(" ", 2<<20), "k", "the limit is 1048576"},
	} {
		program, kernel, err := gofront.Source(c.source, c.name)
		if err == nil {
			_, err = gofront.Unbound(program, kernel)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q as %s: got %v, want %q", c.source, c.name, err, c.want)
		}
	}
}

func TestSourceMayLeaveOutItsHeader(t *testing.T) {
	const kernel = "func k(t gpu.Thread, a []float64) { a[0] = math.Sqrt(2) }"
	for _, header := range []string{
		"", "\ufeff", "// A comment.\r\n", "package kernels\n", "import \"math\"\n", "import \"fmt\"\n", "const bits = 8\n",
		"package main\nimport (\n\"math\"\n\"warpbook/gpu\"\n)\n",
	} {
		if _, _, err := gofront.Source(header+kernel, "k"); err != nil {
			t.Errorf("after %q: %v", header, err)
		}
	}
}
