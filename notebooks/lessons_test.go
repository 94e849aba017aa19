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
		shows(t, notebook, "cuda", `__global__ void`)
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

const checkMark = "// ---- The check ----"

var goFence = regexp.MustCompile("(?s)```go\n(.*?)```")

func TestExercisesAcceptTheirSolutionAndRejectWrongAnswers(t *testing.T) {
	eachNotebook(t, lessons, func(t *testing.T, path string, notebook *ipynb.Notebook) {
		wrong := entries(t, "wrong-answers.txt", path)
		var trials []trial
		for _, cell := range notebook.Cells {
			if strings.HasPrefix(cell.ID, "exercise-") {
				trials = append(trials, exerciseTrials(t, notebook, cell, wrong)...)
			}
		}
		if len(trials) == 0 {
			t.Fatal("the lesson has no exercise")
		}
		run(t, notebook, trials...)
	})
}

// exerciseTrials answers an exercise as a student would: at the top of its cell, with the check on.
func exerciseTrials(t *testing.T, notebook *ipynb.Notebook, exercise *ipynb.Cell, wrong []entry) []trial {
	start, check, _ := strings.Cut(exercise.Source, checkMark)
	check = strings.Replace(check, "ready := false", "ready := true", 1)
	solution := goFence.FindStringSubmatch(cellByID(t, notebook, strings.Replace(exercise.ID, "exercise", "solution", 1)).Source)
	if solution == nil || !slices.ContainsFunc(wrong, func(e entry) bool { return e.cell == exercise.ID }) {
		t.Fatalf("%s needs a solution, and an entry in testdata/wrong-answers.txt", exercise.ID)
	}
	trials := []trial{
		{name: exercise.ID + " left as it is", source: start + check, wrong: true},
		{name: "the solution of " + exercise.ID, source: solution[1] + check},
	}
	for _, answer := range wrong {
		if answer.cell == exercise.ID {
			trials = append(trials, trial{"a wrong answer to " + exercise.ID, answer.text + check, true, answer.note})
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
