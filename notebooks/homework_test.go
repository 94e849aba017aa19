package notebooks_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"warpbook/internal/notebook/ipynb"
)

var solutionRegion = regexp.MustCompile(`(?s)// BEGIN SOLUTION.*?// END SOLUTION`)

// An answer cell with the id X is judged by the cell X-test.
func TestHomeworkAcceptsItsSolutionsAndRejectsWrongAnswers(t *testing.T) {
	eachNotebook(t, assignments, func(t *testing.T, path string, notebook *ipynb.Notebook) {
		wrong := wrongAnswers(t, path)
		var trials []trial
		for _, cell := range notebook.Cells {
			if !solutionRegion.MatchString(cell.Source) {
				continue
			}
			test := "\n" + cellByID(t, notebook, cell.ID+"-test").Source
			if !strings.Contains(test, "// BEGIN HIDDEN TESTS") || !slices.ContainsFunc(entries(t, "lazy-answers.txt", path), func(e entry) bool { return e.cell == cell.ID }) {
				t.Errorf("%s needs hidden tests, and an entry in testdata/lazy-answers.txt", cell.ID)
			}
			trials = append(trials, withCheck(solutionRegion.ReplaceAllString(cell.Source, ""), trial{name: "an empty " + cell.ID, source: test, wrong: true})...)
		}
		for _, answer := range wrong {
			test := cellByID(t, notebook, answer.cell+"-test").Source
			trials = append(trials, withCheck(answer.text, trial{"a wrong answer to " + answer.cell, test, true, answer.note})...)
		}
		for _, answer := range entries(t, "other-answers.txt", path) {
			trials = append(trials, withCheck(answer.text, trial{name: "another answer to " + answer.cell, source: cellByID(t, notebook, answer.cell+"-test").Source})...)
		}
		run(t, notebook, trials...)
	})
}

func TestHomeworkIsGradedAlikeWhateverNamesAreTaken(t *testing.T) {
	for _, solved := range []bool{true, false} {
		eachNotebook(t, assignments, func(t *testing.T, _ string, notebook *ipynb.Notebook) {
			var answers, tests []trial
			for _, cell := range notebook.Cells {
				if !solutionRegion.MatchString(cell.Source) {
					continue
				}
				answer, test := trial{name: cell.ID, source: cell.Source}, trial{name: cell.ID + "-test", source: cellByID(t, notebook, cell.ID+"-test").Source}
				if !solved {
					answer.source, test.wrong, test.reason = solutionRegion.ReplaceAllString(cell.Source, ""), true, ", want "
				}
				answers, tests = append(answers, answer), append(tests, test)
			}
			notebook.Cells = nil
			run(t, notebook, slices.Concat(answers, []trial{{name: "taking the names", source: takenNames}}, tests)...)
		})
	}
}

// racyDot leaves out the barriers of the last warp, as older tutorials do.
const racyDot = `func dot(t gpu.Thread, x, y, sums []float32) {
	part, me := gpu.Shared[float32](t, t.BlockDim.X), t.ThreadIdx.X
	part[me] = 0
	if i := t.Global().X; i < len(x) {
		part[me] = x[i] * y[i]
	}
	for step := t.BlockDim.X / 2; step > 0; step /= 2 {
		if step >= 32 {
			t.SyncThreads()
		}
		if me < step {
			part[me] += part[me+step]
		}
	}
	if me == 0 {
		sums[t.BlockIdx.X] = part[0]
	}
}
`

func TestRacyAnswerIsRejectedThoughItsOutputIsRight(t *testing.T) {
	notebook := must(ipynb.Read("homework/source/hw3/reductions.ipynb"))(t)
	const outputOnly = `for _, block := range []int{32, 128, 1024} {
	c := dotCase(2051, gpu.Dim(block))
	gpu.Config{Grid: gpu.Blocks(2051, block), Block: block, Device: gpu.T4}.Try(dot, c.Args...)
	check.Equal(c.Got, c.Want)
}`
	run(t, notebook,
		trial{name: "the racy answer's output", source: racyDot + outputOnly},
		trial{"the racy answer", cellByID(t, notebook, "dot-test").Source, true, "race on part"})
}
