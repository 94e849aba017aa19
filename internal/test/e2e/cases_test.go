package e2e

import (
	"embed"
	"flag"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
	"warpbook/kernel"
	"warpbook/notebooks"
)

//go:embed testdata/cases
var embedded embed.FS

var casesDir = flag.String("cases", "", "run the case files in this folder, not the built-in ones")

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

func TestCases(t *testing.T) {
	files := must(fs.Sub(embedded, "testdata/cases"))(t)
	if *casesDir != "" {
		files = os.DirFS(*casesDir)
	}
	names := must(fs.Glob(files, "*.txt"))(t)
	if len(names) == 0 {
		t.Fatal("there are no case files")
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(name, path.Ext(name)), func(t *testing.T) {
			for _, c := range split(string(must(fs.ReadFile(files, name))(t)), "== ") {
				t.Run(c.title, func(t *testing.T) {
					t.Parallel()
					runCase(t, split(c.body, "-- "))
				})
			}
		})
	}
}

type section struct{ title, body string }

// split cuts text at the lines that start with a mark.
func split(text, mark string) (sections []section) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		if title, found := strings.CutPrefix(line, mark); found {
			sections = append(sections, section{title: strings.TrimSpace(title)})
		} else if len(sections) > 0 {
			sections[len(sections)-1].body += line
		}
	}
	return sections
}

func runCase(t *testing.T, sections []section) {
	notebook := ipynb.New()
	for _, s := range sections {
		if strings.HasPrefix(s.title, "cell") {
			notebook.Cells = append(notebook.Cells, ipynb.NewCodeCell(s.body))
		}
	}
	results := must(runner.Run(t.Context(), notebook, runner.Options{Dir: t.TempDir(), Timeout: time.Minute, KeepGoing: true}))(t)
	if len(results) != len(notebook.Cells) || len(results) == 0 {
		t.Fatal("the case has an empty cell, or none")
	}
	printed, next := "", 0
	for _, s := range sections {
		switch mode, words, _ := strings.Cut(s.title, ":"); mode {
		case "cell", "cell fails", "cell shows":
			stdout, shown := texts(notebook.Cells[next])
			checkCell(t, results[next], mode == "cell fails", shown, words)
			printed, next = printed+stdout, next+1
		case "stdout", "stdout unordered":
			got, want := lines(printed), lines(s.body)
			if mode == "stdout unordered" {
				slices.Sort(got)
				slices.Sort(want)
			}
			if !slices.Equal(got, want) {
				t.Errorf("printed:\n%.2000s\nwant:\n%s", printed, s.body)
			}
		default:
			t.Fatalf("unknown section %q", s.title)
		}
	}
}

func lines(text string) []string { return strings.Split(strings.TrimRight(text, " \t\n"), "\n") }

// texts returns what a cell printed, and the plain text of the HTML that it showed.
func texts(cell *ipynb.Cell) (stdout, shown string) {
	for _, output := range cell.Outputs {
		if output.Stream == "stdout" {
			stdout += output.Text
		} else if output.Data["text/html"] != "" {
			shown += output.Data["text/plain"]
		}
	}
	return stdout, shown
}

var numberWithCommas = regexp.MustCompile(`\d(,\d{3})+`)

func checkCell(t *testing.T, result runner.CellResult, mustFail bool, shown, words string) {
	want, text := runner.OK, shown
	if mustFail {
		want, text = runner.Failed, result.Error
	}
	if result.Status != want {
		t.Fatalf("cell %d: status %s, want %s\n%s", result.Number, result.Status, want, result.Error)
	}
	text = numberWithCommas.ReplaceAllStringFunc(text, strings.NewReplacer(",", "").Replace)
	for word := range strings.SplitSeq(words, "|") {
		word, banned := strings.CutPrefix(strings.TrimSpace(word), "!")
		if strings.Contains(strings.ToLower(text), strings.ToLower(word)) == banned {
			t.Errorf("cell %d: has %q is %v in:\n%.2000s", result.Number, word, banned, text)
		}
	}
}

func TestLessonsRunWithoutPython(t *testing.T) {
	for _, name := range lessonNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			notebook := must(ipynb.Parse(must(notebooks.Lessons.ReadFile(name))(t)))(t)
			results := must(runner.Run(t.Context(), notebook, runner.Options{Dir: t.TempDir(), Timeout: 2 * time.Minute}))(t)
			if len(results) == 0 {
				t.Error("no cell ran")
			}
			for _, result := range results {
				if result.Bad() {
					t.Errorf("cell %d: %s", result.Number, result.Error)
				}
			}
		})
	}
}

func lessonNames(t testing.TB) []string { return must(fs.Glob(notebooks.Lessons, "*.ipynb"))(t) }
