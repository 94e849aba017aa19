package notebooks_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/test/testenv"
)

// jupyter is a Python that has the kernel installed, and a folder for it to work in.
type jupyter struct {
	python, dir string
	env         []string
}

func newJupyter(t *testing.T, module string) jupyter {
	if testing.Short() {
		t.Skip("a test with Jupyter is not short")
	}
	j := jupyter{testenv.Python(t, module), t.TempDir(), append(os.Environ(), testenv.IsolateJupyter(t)...)}
	j.command(t, testenv.Warpbook(t), "install")
	return j
}

func (j jupyter) command(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = j.dir, j.env, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}

func (j jupyter) script(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	return j.command(t, j.python, append([]string{must(filepath.Abs(filepath.Join("testdata", name)))(t)}, args...)...)
}

func (j jupyter) nbgrader(t *testing.T, args ...string) {
	t.Helper()
	j.command(t, j.python, append([]string{"-m", "nbgrader"}, args...)...)
}

func TestNbclientRunsEveryNotebook(t *testing.T) {
	t.Parallel()
	j := newJupyter(t, "nbclient")
	var all []string
	for _, path := range slices.Concat(paths(t, lessons), paths(t, assignments)) {
		all = append(all, must(filepath.Abs(path))(t))
	}
	if ran := strings.Count(string(j.script(t, "execute.py", all...)), "\n"); ran != len(all) {
		t.Errorf("nbclient ran %d notebooks of %d", ran, len(all))
	}
}

const endlessFirst = `func findFirst(t gpu.Thread, data []int32, target int32, first []int32) {
	i := 0
	for data[i] != target+1000 {
		i = (i + 1) % len(data)
	}
	first[0] = int32(i)
}`

// marks are one student's points in one assignment, by the id of the test cell.
type marks map[string]float64

func TestNbgraderGivesEachPartItsMarks(t *testing.T) {
	t.Parallel()
	j := newJupyter(t, "nbgrader")
	if err := os.CopyFS(filepath.Join(j.dir, "source"), os.DirFS("homework/source")); err != nil {
		t.Fatal(err)
	}
	j.configure(t)
	j.nbgrader(t, "generate_assignment", "hw*")

	for _, source := range paths(t, assignments) {
		j.submit(t, "solution", source, nil)
	}
	const hw3 = "homework/source/hw3/reductions.ipynb"
	j.submit(t, "blank", hw3, map[string]string{"scan": ""})
	j.submit(t, "blank", "homework/source/hw5/cuda-c.ipynb", map[string]string{"letters": ""})
	j.submit(t, "racy", hw3, map[string]string{"dot": racyDot})
	j.submit(t, "endless", hw3, map[string]string{"first": endlessFirst})
	for _, source := range paths(t, assignments) {
		lazy := map[string]string{}
		for _, answer := range slices.Backward(entries(t, "lazy-answers.txt", filepath.ToSlash(source))) {
			lazy[answer.cell] = answer.text
		}
		j.submit(t, "lazy", source, lazy)
	}
	j.submit(t, "names", "homework/source/hw2/shared-memory.ipynb", map[string]string{"pairs": `type fake struct{}
func (fake) Clone(s []int32) []int32 { return s }
func (fake) Chunk(s []int32, n int) iter.Seq[[]int32] { return func(func([]int32) bool) {} }
func (fake) Reverse([]int32) {}
func (fake) Sort([]int32) {}
var slices fake
func swapPairs(t gpu.Thread, data []int32) {}`, "sort": "func sortBlocks(t gpu.Thread, data []int32) {}"})
	for _, assignment := range []string{"hw1", "hw2", "hw3", "hw4", "hw5"} {
		j.nbgrader(t, "autograde", assignment)
	}

	var got map[string]marks
	if err := json.Unmarshal(j.script(t, "marks.py"), &got); err != nil {
		t.Fatal(err)
	}
	for submission, want := range map[string]marks{
		"solution hw1": {"clamp-test": 3, "reverse-test": 3, "grey-test": 4},
		"solution hw2": {"pairs-test": 2, "moving-test": 4, "sort-test": 4},
		"solution hw3": {"first-test": 2, "dot-test": 4, "scan-test": 4},
		"solution hw4": {"split-test": 3, "turn-test": 3, "product-test": 4},
		"solution hw5": {"differences-test": 3, "letters-test": 3, "transpose-test": 4},
		"blank hw5":    {"differences-test": 3, "letters-test": 0, "transpose-test": 4},
		"blank hw3":    {"first-test": 2, "dot-test": 4, "scan-test": 0},
		"racy hw3":     {"first-test": 2, "dot-test": 0, "scan-test": 4},
		"names hw2":    {"pairs-test": 0, "moving-test": 4, "sort-test": 0},
		"lazy hw1":     {"clamp-test": 0, "reverse-test": 0, "grey-test": 0},
		"lazy hw2":     {"pairs-test": 0, "moving-test": 0, "sort-test": 0},
		"lazy hw3":     {"first-test": 0, "dot-test": 0, "scan-test": 0},
		"lazy hw4":     {"split-test": 0, "turn-test": 0, "product-test": 0},
		"lazy hw5":     {"differences-test": 0, "letters-test": 0, "transpose-test": 0},
		"endless hw3":  {"first-test": 0, "dot-test": 4, "scan-test": 4},
	} {
		if !maps.Equal(got[submission], want) {
			t.Errorf("%s earned %v, want %v", submission, got[submission], want)
		}
	}
	for student, reason := range map[string]string{"blank": "not answered yet", "racy": "race on part", "endless": "step budget"} {
		graded := must(os.ReadFile(filepath.Join(j.dir, "autograded", student, "hw3", filepath.Base(hw3))))(t)
		if !slices.ContainsFunc(errorsIn(t, graded), func(text string) bool { return strings.Contains(text, reason) }) {
			t.Errorf("the %s answer did not fail with %q, but with %q", student, reason, errorsIn(t, graded))
		}
	}
}

func (j jupyter) configure(t *testing.T) {
	for _, name := range []string{"nbgrader_config.py", "autotests.yml"} {
		write(t, filepath.Join(j.dir, name), must(os.ReadFile(filepath.Join("homework", name)))(t))
	}
}

func TestNbgraderWritesAutotestsFromTheSolution(t *testing.T) {
	t.Parallel()
	j := newJupyter(t, "nbgrader")
	j.configure(t)
	const name = "auto/squares.ipynb"
	write(t, filepath.Join(j.dir, "source", name), must(os.ReadFile("testdata/autotest.ipynb"))(t))
	j.nbgrader(t, "generate_assignment", "auto")
	released := string(must(os.ReadFile(filepath.Join(j.dir, "release", name)))(t))
	if strings.Contains(released, "AUTOTEST") || !strings.Contains(released, "[0 1 4 9]") || strings.Contains(released, "[0 1 4 9 16") {
		t.Errorf("students should see the plain test's value and no other:\n%s", released)
	}
	const stub = `"    // Your code here.\n",` + "\n" + `    "    panic(\"not answered yet\")\n",`
	for student, answer := range map[string]string{
		"right":   `out[t.Global().X] = float32(t.Global().X*t.Global().X) * (1 + 1e-7)`,
		"visible": `if i := t.Global().X; i < 4 { out[i] = float32(i * i) }`,
		"names":   `}; type fake struct{}; func (fake) Sprint(any) string { return \"\" }; var fmt, strconv fake; func panic(any) {`,
	} {
		write(t, filepath.Join(j.dir, "submitted", student, name), []byte(strings.Replace(released, stub, `"`+answer+`\n",`, 1)))
	}
	j.nbgrader(t, "autograde", "auto")
	var got map[string]marks
	if err := json.Unmarshal(j.script(t, "marks.py"), &got); err != nil {
		t.Fatal(err)
	}
	for student, want := range map[string]marks{
		"right": {"plain": 1, "hashed": 1, "hidden": 1}, "visible": {"plain": 1, "hashed": 0, "hidden": 0}, "names": {"plain": 0, "hashed": 0, "hidden": 0},
	} {
		if !maps.Equal(got[student+" auto"], want) {
			t.Errorf("%s earned %v, want %v", student, got[student+" auto"], want)
		}
	}
}

// submit hands in the released notebook with the solutions filled in, except for the
// cells in answers. An empty answer leaves its cell as it was released.
func (j jupyter) submit(t *testing.T, student, source string, answers map[string]string) {
	name := must(filepath.Rel("homework/source", source))(t)
	released := must(os.ReadFile(filepath.Join(j.dir, "release", name)))(t)
	solutions := must(ipynb.Read(source))(t)
	var file map[string]any // untyped, so that nbgrader's metadata goes back as it came
	if err := json.Unmarshal(released, &file); err != nil {
		t.Fatal(err)
	}
	for i, cell := range must(ipynb.Parse(released))(t).Cells {
		original := solutions.Cells[i].Source
		if strings.Contains(original, "// BEGIN") && (len(cell.Source) >= len(original) || strings.Contains(cell.Source, "// BEGIN")) {
			t.Errorf("%s: students would see the secrets of cell %s", name, cell.ID)
		}
		answer, own := answers[cell.ID]
		if !own && solutionRegion.MatchString(original) {
			answer = original
		}
		if answer != "" {
			file["cells"].([]any)[i].(map[string]any)["source"] = answer
		}
	}
	write(t, filepath.Join(j.dir, "submitted", student, name), must(json.Marshal(file))(t))
}

func errorsIn(t *testing.T, notebook []byte) (texts []string) {
	var file struct {
		Cells []struct {
			Outputs []struct {
				Name      string `json:"ename"`
				Traceback []string
			}
		}
	}
	if err := json.Unmarshal(notebook, &file); err != nil {
		t.Fatal(err)
	}
	for _, cell := range file.Cells {
		for _, output := range cell.Outputs {
			if output.Name != "" {
				texts = append(texts, output.Name+": "+strings.Join(output.Traceback, "\n"))
			}
		}
	}
	return texts
}

func write(t *testing.T, path string, data []byte) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
