package picture

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/source"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// laneState is what a lane does during a step of its warp.
type laneState int

const (
	together laneState = iota // active, as is every lane of the warp
	active
	repeating
	waiting
	masked
	exited
	absent
	laneStates
)

var laneMarks = [laneStates]struct {
	color               page.Color
	mark, word, meaning string
}{
	together:  {paleSky, "●", "all active", "the whole warp runs the line"},
	active:    {page.Blue, "●", "active", "only these lanes run it"},
	repeating: {page.Green, "↻", "looping", "more rounds of a loop, folded"},
	waiting:   {page.Orange, "‖", "waiting", "waiting at a barrier or warp operation"},
	masked:    {"", "·", "masked", "masked: on another path"},
	exited:    {page.Pink, "×", "exited", "exited"},
	absent:    {"", "∅", "no thread", "no thread"},
}

func stateOf(w *record.Warp, step record.Step, lane int) laneState {
	switch bit := uint32(1) << lane; {
	case w.Lanes&bit == 0:
		return absent
	case step.Active&bit != 0 && step.Kind == record.Repeated:
		return repeating
	case step.Active == w.Lanes && step.Kind == record.Ran:
		return together
	case step.Active&bit != 0 && step.Kind == record.Ran:
		return active
	case (step.Active|step.Waiting)&bit != 0:
		return waiting
	case step.Exited&bit != 0:
		return exited
	}
	return masked
}

// laneSheet draws the timelines of one block, so that their columns line up.
type laneSheet struct {
	lines     []source.Pos // every line that some warp ran, in source order
	labels    map[source.Pos]string
	worked    map[source.Pos]bool // the line is run other than as a loop's test
	width     int                 // of the longest label, in characters
	manyFiles bool
	used      [laneStates]bool
}

func newLaneSheet(groups []warpGroup) *laneSheet {
	s := &laneSheet{labels: map[source.Pos]string{}, worked: map[source.Pos]bool{}}
	for _, g := range groups {
		for _, step := range g.Steps {
			s.labels[step.Line] = strings.TrimRight(strings.ReplaceAll(step.Line.Text, "\t", "  "), " \r")
			s.worked[step.Line] = s.worked[step.Line] || step.Kind == record.Ran && !step.Tests && !step.Unfolded
		}
	}
	s.lines = slices.SortedFunc(maps.Keys(s.labels), source.Pos.Compare)
	s.manyFiles = len(s.lines) > 0 && s.lines[0].File != s.lines[len(s.lines)-1].File
	indent, digits := maxQuoted, 0
	for line, text := range s.labels {
		indent = min(indent, len(text)-len(strings.TrimLeft(text, " ")))
		digits = max(digits, len(s.place(line)))
	}
	for line, text := range s.labels {
		s.labels[line] = fmt.Sprintf("%*s %s", digits, s.place(line), clip(text[indent:], maxQuoted))
		s.width = max(s.width, utf8.RuneCountInString(s.labels[line]))
	}
	return s
}

// place names a line by its number, and by its cell too if the kernel spans several.
func (s *laneSheet) place(line source.Pos) string {
	if s.manyFiles {
		return lineName(line)
	}
	return strconv.Itoa(line.Line)
}

const maxLabel = 36 // characters before a line of source wraps, so that all 32 lanes fit

// draw sets the lanes of a warp against its steps. If those need more than their
// room, the middle ones are left out.
func (s *laneSheet) draw(g warpGroup, room int) page.Part {
	if len(g.Steps) == 0 {
		return page.Note("No line was run.")
	}
	grid := page.Grid{
		Alt: "Lanes against source lines for " + numbered("warp", g.numbers), Corner: "line \\ lane",
		Remark: "active", CellWidth: 15, LabelWidth: min(s.width, maxLabel)*67/10 + 8,
	}
	for lane := range device.WarpSize {
		grid.Columns = append(grid.Columns, strconv.Itoa(lane))
	}
	var text []string
	remark := func(words string) {
		grid.Rows, text = append(grid.Rows, page.GridRow{Remark: words}), append(text, "  "+words)
	}
	rows := fold(g.Steps)
	skip := rowsToSkip(g.Warp, rows, room)
	for i, row := range rows {
		switch {
		case skip.has(i) && i == skip.lo:
			remark("⋯ " + plural.Count(skip.len(), "row") + " left out ⋯")
		case skip.has(i):
		case row.times > 0:
			remark(fmt.Sprintf("↻ the %s above, %s", plural.Count(row.rows, "row"), plural.Count(row.times, "more time")))
		default:
			if row.Unfolded {
				remark("⋯ a new split, in the last of the folded rounds or the test after it ⋯")
			}
			grid.Rows, text = append(grid.Rows, s.row(g.Warp, row.Step)), append(text, s.inWords(g.Warp, row.Step))
		}
	}
	if g.Cut {
		remark("⋯ the warp ran on; its later steps were not recorded and are left out ⋯")
	}
	return page.Group{grid, page.Written(strings.Join(text, "\n"))}
}

// label tells a loop's test from a body on the same line.
func (s *laneSheet) label(step record.Step) string {
	if step.Tests && s.worked[step.Line] {
		return s.labels[step.Line] + " (the test)"
	}
	return s.labels[step.Line]
}

func (s *laneSheet) row(w *record.Warp, step record.Step) page.GridRow {
	row := page.GridRow{Label: s.label(step), Remark: strconv.Itoa(bits.OnesCount32(step.Active))}
	for lanes, state := range runs(device.WarpSize, func(lane int) laneState { return stateOf(w, step, lane) }) {
		s.used[state] = true
		mark := laneMarks[state]
		word := mark.word
		if state == repeating {
			word = plural.Count(step.Count, "more round")
		}
		cell := page.Cell{Text: mark.mark, Title: lanes.named("lane") + ": " + word, Color: mark.color, Span: lanes.len()}
		if 3*lanes.len() >= len(word)+3 {
			cell.Text += " " + word
		} else if state == repeating {
			row.Remark += ", " + word
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

func (s *laneSheet) inWords(w *record.Warp, step record.Step) string {
	var lanes [laneStates][]int
	for lane := range device.WarpSize {
		state := stateOf(w, step, lane)
		lanes[state] = append(lanes[state], lane)
	}
	var clauses []string
	for state, numbers := range lanes[:absent] {
		word := laneMarks[state].word
		switch {
		case len(numbers) == 0:
			continue
		case laneState(state) == repeating:
			word = "looping for " + plural.Count(step.Count, "more round")
		case laneState(state) == waiting && step.Kind == record.Waited:
			word = "waiting at the barrier"
		}
		clauses = append(clauses, numbered("lane", numbers)+" "+word)
	}
	return fmt.Sprintf("  %-*s  %s", min(s.width, 60), s.label(step), strings.Join(clauses, "; "))
}

func (s *laneSheet) legend() page.Legend {
	var legend page.Legend
	for state, mark := range laneMarks {
		if s.used[state] {
			legend = append(legend, page.Key{Color: mark.color, Mark: mark.mark, Meaning: mark.meaning})
		}
	}
	return legend
}
