package notebooks_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu"
	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
	"warpbook/internal/test/testenv"
	"warpbook/notebooks"
)

func TestLessonsShowTheFiguresThatTheyQuote(t *testing.T) {
	eachNotebook(t, lessons, func(t *testing.T, path string, notebook *ipynb.Notebook) {
		run(t, notebook)
		for _, figures := range entries(t, "figures.txt", path) {
			for line := range strings.Lines(figures.text) {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "#", `[1-9]\d*`)
				shows(t, notebook, figures.cell, pattern)
			}
		}
		if !slices.ContainsFunc(notebook.Cells, func(c *ipynb.Cell) bool { return isCUDA(c.Source) }) {
			shows(t, notebook, "cuda", `__global__ void`)
		}
	})
}

func shows(t *testing.T, notebook *ipynb.Notebook, id, pattern string) {
	t.Helper()
	if text := shown(cellByID(t, notebook, id)); !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("cell %s does not show %s:\n%s", id, pattern, text)
	}
}

func TestRegisterLessonShowsTheCompilersFigures(t *testing.T) {
	empty := must(gpu.Compile("func empty(t gpu.Thread) {}", "empty"))(t)
	if _, err := (gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}).Launch(empty).Compiled(); err != nil {
		testenv.Missing(t, "%v", err)
	}
	notebook := must(ipynb.Read("12-registers-and-local-memory.ipynb"))(t)
	run(t, notebook)
	// Ranges, because the counts move with the compiler's version. CUDA 13 gives 72 registers
	// and 48 bytes of spills, which are the figures published for a T4.
	shows(t, notebook, "registers", `mix: (6[5-9]|7\d) registers, 0 bytes of local memory, occupancy 75%`)
	shows(t, notebook, "local", ` 256 bytes of local memory, occupancy 100%`)
	shows(t, notebook, "cap", ` 64 registers, [1-9]\d bytes of local memory, occupancy 100%`)
}

func TestExperimentsSayWhetherThereIsACard(t *testing.T) {
	notebook := must(ipynb.Read("14-on-a-real-card.ipynb"))(t)
	run(t, notebook)
	if _, err := gpu.Card(); err != nil {
		shows(t, notebook, "card", "No card was found")
	} else {
		shows(t, notebook, "blocks", `moving [1-9]\d* GB/s`)
	}
}

// These lessons ask the student to break a program, and say what then happens.
func TestTheChangesThatLessonsAskForAreReported(t *testing.T) {
	for path, changes := range map[string][]struct{ cell, old, changed, reason string }{
		"17-cuda-c.ipynb": {
			{"c", "n * sizeof(float)", "n", "sizeof"}, {"c", "d_x, d_y, n)", "d_x, y, n)", "host memory"},
			{"c", "d_y, n);", `d_y, n); printf("%g", d_y[1337]);`, "cudaMemcpy"}, {"c", "/ 256, 256>>>", "/ 256, 2048>>>", "1024"},
		},
		"18-runtime-and-streams.ipynb": {
			{"errors", `printf("cudaGetLastError`, "//", "1024"}, {"wait", "CHECK(cudaDeviceSynchronize());", "", "cudaDeviceSynchronize"},
			{"order", "CHECK(cudaStreamWaitEvent(second, produced));", "", "race"},
		},
	} {
		notebook := must(ipynb.Read(path))(t)
		var trials []trial
		for _, c := range changes {
			trials = append(trials, trial{c.old, strings.Replace(cellByID(t, notebook, c.cell).Source, c.old, c.changed, 1), true, c.reason})
		}
		run(t, notebook, trials...)
	}
}

// Run from the last cell to the first, each finds that what it needs has not been run.
func TestACellRunTooEarlySaysToRunThoseAbove(t *testing.T) {
	eachNotebook(t, lessons, func(t *testing.T, _ string, notebook *ipynb.Notebook) {
		slices.Reverse(notebook.Cells)
		for _, result := range must(runner.Run(t.Context(), notebook, runner.Options{Dir: t.TempDir(), KeepGoing: true}))(t) {
			if strings.Contains(result.Error, "undefined") && !strings.Contains(result.Error, "run the cells above") {
				t.Errorf("%s: %s", result.ID, result.Error)
			}
		}
	})
}

const checkMark = "// ---- The check ----"

var fence = regexp.MustCompile("(?s)```(?:go|cpp)\n(.*?)```")

func TestExercisesAcceptTheirSolutionAndRejectWrongAnswers(t *testing.T) {
	eachNotebook(t, lessons, func(t *testing.T, path string, notebook *ipynb.Notebook) {
		wrong := wrongAnswers(t, path)
		var trials []trial
		for _, cell := range notebook.Cells {
			if strings.HasPrefix(cell.ID, "exercise-") {
				trials = append(trials, exerciseTrials(t, notebook, cell, wrong)...)
			}
		}
		if len(trials) == 0 {
			t.Fatal("the lesson has no exercise")
		}
		// An exercise relies on no other cell. That of the experiments goes on to race the lesson's kernels.
		if !strings.HasPrefix(path, "14-") {
			trials = append([]trial{{name: "taking the names", source: takenNames}}, trials...)
		}
		run(t, notebook, trials...)
	})
}

// exerciseTrials answers an exercise as a student would: at the top of its cell, with the check on.
func exerciseTrials(t *testing.T, notebook *ipynb.Notebook, exercise *ipynb.Cell, wrong []entry) []trial {
	start, check, _ := strings.Cut(exercise.Source, checkMark)
	if isCUDA(start) {
		check = cellByID(t, notebook, strings.Replace(exercise.ID, "exercise", "check", 1)).Source
	}
	check = strings.Replace(check, "ready := false", "ready := true", 1)
	solution := fence.FindStringSubmatch(cellByID(t, notebook, strings.Replace(exercise.ID, "exercise", "solution", 1)).Source)
	if solution == nil || !slices.ContainsFunc(wrong, func(e entry) bool { return e.cell == exercise.ID }) {
		t.Fatalf("%s needs a solution, and an entry in testdata/wrong-answers.txt", exercise.ID)
	}
	trials := append(withCheck(start, trial{name: exercise.ID + " left as it is", source: check, wrong: true}),
		withCheck(solution[1], trial{name: "the solution of " + exercise.ID, source: check})...)
	for _, answer := range wrong {
		if answer.cell == exercise.ID {
			trials = append(trials, withCheck(answer.text, trial{"a wrong answer to " + exercise.ID, check, true, answer.note})...)
		}
	}
	return trials
}

var link = regexp.MustCompile(`\]\(([^):]+\.ipynb)\)`)

func TestLessonsAskForAPredictionAndLinkToTheNext(t *testing.T) {
	all := paths(t, lessons)
	for i, path := range all {
		text := string(must(os.ReadFile(path))(t))
		if !strings.Contains(text, "**Predict:**") {
			t.Errorf("%s asks for no prediction", path)
		}
		if next := link.FindStringSubmatch(text); i+1 < len(all) && (next == nil || next[1] != all[i+1]) {
			t.Errorf("%s does not link to %s", path, all[i+1])
		}
	}
}

func TestNotebooksAreSavedWithIDsAndWithoutOutputs(t *testing.T) {
	for _, path := range slices.Concat(paths(t, lessons), paths(t, assignments)) {
		var file struct {
			Minor int `json:"nbformat_minor"`
			Cells []struct {
				ID      string
				Outputs []json.RawMessage
			}
		}
		if err := json.Unmarshal(must(os.ReadFile(path))(t), &file); err != nil || file.Minor != 5 {
			t.Fatalf("%s is not in format 4.5 (%v)", path, err)
		}
		seen := map[string]bool{"": true}
		for i, cell := range file.Cells {
			if seen[cell.ID] || len(cell.Outputs) > 0 {
				t.Errorf("%s: cell %d has outputs, or no id of its own", path, i+1)
			}
			seen[cell.ID] = true
		}
	}
}

func TestStudentsGetEveryLessonAndNoHomework(t *testing.T) {
	var handedOut []string
	for _, file := range must(fs.ReadDir(notebooks.Lessons, "."))(t) {
		handedOut = append(handedOut, file.Name())
	}
	if want := paths(t, lessons); !slices.Equal(handedOut, want) {
		t.Errorf("students get %v, want %v", handedOut, want)
	}
}
