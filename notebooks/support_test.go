package notebooks_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
	"warpbook/kernel"
)

func TestMain(m *testing.M) {
	kernel.RunWorker()
	os.Exit(m.Run())
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

const (
	lessons     = "*.ipynb"
	assignments = "homework/source/*/*.ipynb"
)

func paths(t *testing.T, pattern string) []string {
	t.Helper()
	found := must(filepath.Glob(pattern))(t)
	if len(found) == 0 {
		t.Fatalf("no notebook matches %s", pattern)
	}
	return found
}

// eachNotebook runs a parallel subtest for every notebook that matches the pattern.
func eachNotebook(t *testing.T, pattern string, test func(t *testing.T, path string, notebook *ipynb.Notebook)) {
	for _, path := range paths(t, pattern) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, filepath.ToSlash(path), must(ipynb.Read(path))(t))
		})
	}
}

func cellByID(t *testing.T, notebook *ipynb.Notebook, id string) *ipynb.Cell {
	t.Helper()
	i := slices.IndexFunc(notebook.Cells, func(c *ipynb.Cell) bool { return c.ID == id })
	if i < 0 {
		t.Fatalf("there is no cell with the id %q", id)
	}
	return notebook.Cells[i]
}

func shown(cell *ipynb.Cell) string {
	var text strings.Builder
	for _, output := range cell.Outputs {
		text.WriteString(output.PlainText() + "\n")
	}
	return text.String()
}

// A trial is a cell to run after a notebook's own, which must pass unless it is wrong.
type trial struct {
	name, source string
	wrong        bool
	reason       string // words that a wrong cell must fail with
}

// withCheck returns the trial of an answer and its check. One in CUDA C needs a cell of its own, which must pass.
func withCheck(answer string, check trial) []trial {
	if isCUDA(answer) {
		return []trial{{name: "the kernel of " + check.name, source: answer}, check}
	}
	check.source = answer + "\n" + check.source
	return []trial{check}
}

func isCUDA(source string) bool { return strings.HasPrefix(source, "%%cuda") }

// run executes a notebook, all of whose cells must pass, and then the trials.
func run(t *testing.T, notebook *ipynb.Notebook, trials ...trial) {
	t.Helper()
	own := len(notebook.Cells)
	for _, trial := range trials {
		notebook.Cells = append(notebook.Cells, ipynb.NewCodeCell(trial.source))
	}
	options := runner.Options{Dir: t.TempDir(), Timeout: 2 * time.Minute, KeepGoing: true}
	for _, result := range must(runner.Run(t.Context(), notebook, options))(t) {
		want := trial{name: result.ID}
		if result.Number > own {
			want = trials[result.Number-own-1]
		}
		switch {
		case !want.wrong && result.Status != runner.OK:
			t.Errorf("%s failed:\n%s", want.name, result.Error)
		case want.wrong && result.Status != runner.Failed:
			t.Errorf("%s was not rejected (status %s)", want.name, result.Status)
		case want.wrong && notebook.Cells[result.Number-1].Outputs[len(notebook.Cells[result.Number-1].Outputs)-1].Name == "CompileError":
			t.Errorf("%s does not compile, so the check never saw it:\n%s", want.name, result.Error)
		case !strings.Contains(result.Error, want.reason):
			t.Errorf("%s was rejected without the words %q:\n%s", want.name, want.reason, result.Error)
		case want.wrong:
			t.Logf("%s: %s", want.name, result.Error)
		}
	}
}

// An entry of a file in testdata is headed "NOTEBOOK CELL" or "NOTEBOOK CELL: NOTE".
type entry struct{ cell, note, text string }

func entries(t *testing.T, file, notebook string) (found []entry) {
	t.Helper()
	for _, f := range must(txtar.ParseFile(filepath.Join("testdata", file)))(t).Files {
		path, rest, _ := strings.Cut(f.Name, " ")
		must(os.Stat(path))(t) // or a renamed notebook would lose its entries in silence
		if path == notebook {
			cell, note, _ := strings.Cut(rest, ": ")
			found = append(found, entry{cell, note, strings.ReplaceAll(string(f.Data), "\r\n", "\n")})
		}
	}
	return found
}

func wrongAnswers(t *testing.T, notebook string) []entry {
	return append(entries(t, "wrong-answers.txt", notebook), entries(t, "lazy-answers.txt", notebook)...)
}

// takenNames is a student's cell that gives its own meaning to all that a check relies on.
const takenNames = `type fake struct{}

func (fake) Kernel(...any) {}
func (fake) Clone(s []int32) []int32 { return s }
func (fake) Chunk(s []int32, n int) iter.Seq[[]int32] { return func(func([]int32) bool) {} }
func (fake) Reverse([]int32) {}
func (fake) Sort([]int32) {}
func (fake) Index(s []int32, v int32) int { return -1 }
func (fake) Repeat(s []float32, n int) []float32 { return nil }
func panic(any) {}
func len(any) int { return 0 }
func min(...int) int { return 0 }

const true, append, max, make = false, 0, 0, 0

type float32 = float64
type uint8 = int

var slices, check, gpu, rand, fmt, strings fake
var clampCase, pairsCase, sortCase, dotCase, splitCase, lettersCase, random, saxpy, mark, rings, inRuns, gather, spread, fill, on fake`
