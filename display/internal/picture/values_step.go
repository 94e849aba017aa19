package picture

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const (
	maxBarrierCells = 2048
	maxStepLines    = 30
)

// Barriers draws a block's shared memory at each barrier.
func Barriers(l *record.Launch, block int, steps *record.Steps) output.Content {
	parts := page.Group{
		title(l, fmt.Sprintf("Block %s in %s", blockName(l.Shape, block), plural.Count(len(steps.Moves), "step"))), faultNote(l), caveat(steps.Caveat),
		page.Note("In each step one warp runs one line. The warps take turns in one of the orders that a GPU may choose."),
	}
	shown, cells := 0, 0
	for _, b := range steps.Barriers {
		for _, a := range b.Shared {
			cells += len(a.Cells)
		}
		if len(b.Shared) == 0 || cells > maxBarrierCells {
			break
		}
		shown++
		parts = append(parts, page.Heading{Text: fmt.Sprintf("Barrier %d", shown), Remark: fmt.Sprintf("%s, step %d", lineName(b.Pos), b.Move)}, sharedArrays(b.Shared))
	}
	switch {
	case len(steps.Barriers) == 0:
		parts = append(parts, page.Text("There is no barrier in these steps."))
	case shown < len(steps.Barriers):
		parts = append(parts, page.Note("Left out: "+plural.Count(len(steps.Barriers)-shown, "barrier")+"."))
	}
	if shown > 0 {
		parts = append(parts, page.Legend{{Color: page.Orange, Mark: "7", Meaning: "written since the barrier before"}, {Mark: "·", Meaning: "not written yet"}})
	}
	return page.Render(parts)
}

// valueCell keeps a float short, and its whole text for a click.
func valueCell(c record.Cell) page.Cell {
	cell := page.Cell{Text: c.Text}
	if x, err := strconv.ParseFloat(c.Text, 64); err == nil && len(c.Text) > 5 && strings.ContainsAny(c.Text, ".e") {
		cell.Text, cell.Title = strconv.FormatFloat(x, 'g', 3, 64), c.Text
	} else if c.Text == "" {
		cell.Text = "·"
	}
	if c.Changed {
		cell.Color = page.Orange
	}
	return cell
}

func valueRow(label string, cells []record.Cell) (page.GridRow, page.Written) {
	row, text := page.GridRow{Label: label}, "  "+label+":"
	for _, c := range cells {
		row.Cells = append(row.Cells, valueCell(c))
		if c.Text == "" {
			c.Text = "·"
		}
		text += " " + c.Text
	}
	return row, page.Written(text)
}

func numbers(n int) (texts []string) {
	for i := range n {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}

func sharedArrays(arrays []record.SharedArray) (parts page.Group) {
	for _, a := range arrays {
		width := max(1, min(a.Len, device.WarpSize))
		if a.Row > 0 {
			width = a.Row
		}
		grid, at := page.Grid{Alt: "The values in " + a.Name, Corner: a.Name, Columns: numbers(min(width, len(a.Cells))), CellWidth: 18}, a.First
		parts = append(parts, page.Written(a.Name))
		for cells := range slices.Chunk(a.Cells, width) {
			label := strconv.Itoa(at)
			if a.Row > 0 {
				label = fmt.Sprintf("[%d]", at/width)
			}
			row, text := valueRow(label, cells)
			grid.Rows, parts, at = append(grid.Rows, row), append(parts, text), at+width
		}
		if parts = append(parts, grid); len(a.Cells) < a.Len {
			parts = append(parts, page.Note(fmt.Sprintf("Left out: %d of the %d numbers in %s.", a.Len-len(a.Cells), a.Len, a.Name)))
		}
	}
	return parts
}

// Step draws a block after one of its moves.
func Step(l *record.Launch, block int, steps *record.Steps, number int, state *record.State) output.Content {
	move := steps.Moves[number-1]
	parts := page.Group{
		title(l, fmt.Sprintf("Block %s, step %d of %d", blockName(l.Shape, block), number, len(steps.Moves))), faultNote(l), caveat(steps.Caveat),
		warpPlaces(steps, number),
		page.Heading{Text: fmt.Sprintf("Warp %d", move.Warp), Remark: plural.Count(bits.OnesCount32(move.Lanes), "lane") + " ran the line"},
		shuffleArrows(state.Sources), laneTable(move, state),
	}
	if len(state.Shared) > 0 {
		parts = append(parts, page.Heading{Text: "Shared memory"}, sharedArrays(state.Shared))
	}
	return page.Render(parts, page.Legend{
		{Color: page.Orange, Mark: "7", Meaning: "just written"}, {Color: page.Sky, Mark: "7", Meaning: "in a lane that ran the line"},
		{Mark: "7", Meaning: "in a masked lane, or in shared memory"}, {Mark: "·", Meaning: "not written yet"},
	})
}

// warpPlaces quotes the lines that the block runs, with the one that each warp ran last.
func warpPlaces(steps *record.Steps, number int) page.Part {
	now, places, warps := steps.Moves[number-1], map[int]source.Pos{}, map[source.Pos][]string{}
	for i, m := range steps.Moves {
		if warps[m.Pos] = nil; i < number {
			places[m.Warp] = m.Pos
		}
	}
	for _, warp := range slices.Sorted(maps.Keys(places)) {
		warps[places[warp]] = append(warps[places[warp]], strconv.Itoa(warp))
	}
	all := slices.SortedFunc(maps.Keys(warps), source.Pos.Compare)
	first := max(0, min(slices.Index(all, now.Pos)-maxStepLines/2, len(all)-maxStepLines))
	var lines page.Source
	for _, pos := range all[first:min(len(all), first+maxStepLines)] {
		line := page.Line{Place: fmt.Sprintf("%s:%-3d", pos.File, pos.Line), Before: clip(strings.ReplaceAll(pos.Text, "\t", "  "), 100)}
		if here := warps[pos]; here != nil {
			line.Remark = plural.Noun(len(here), "warp") + " " + strings.Join(here, ", ")
		}
		if pos == now.Pos {
			code := strings.TrimLeft(line.Before, " ")
			line.Before, line.Marked, line.Color = strings.TrimSuffix(line.Before, code), code, page.Sky
		}
		lines = append(lines, line)
	}
	return lines
}

func laneTable(move record.Move, state *record.State) page.Part {
	if len(state.Variables) == 0 {
		return nil
	}
	grid := page.Grid{Alt: "Variables by lane", Corner: "lane", Columns: numbers(len(state.Variables[0].Lanes)), CellWidth: 18}
	var parts page.Group
	for _, v := range state.Variables {
		row, text := valueRow(clip(v.Name, 20), v.Lanes)
		for lane := range row.Cells {
			if move.Lanes>>lane&1 != 0 && row.Cells[lane].Color == "" {
				row.Cells[lane].Color = page.Sky
			}
		}
		grid.Rows, parts = append(grid.Rows, row), append(parts, text)
	}
	if parts = append(parts, grid); state.More > 0 {
		parts = append(parts, page.Note("Left out: the "+plural.Count(state.More, "variable")+" set longest ago."))
	}
	return parts
}

func shuffleArrows(sources map[int]int) page.Part {
	if len(sources) == 0 {
		return nil
	}
	c, text := &svg.Canvas{W: fullWidth, H: 96}, "Shuffle, as lane←source:"
	cell := func(lane int, y float64) svg.Box { return box(44+25*float64(lane), y, 22, 18) }
	c.Text(at(38, 15), "from", rowName)
	c.Text(at(38, 89), "to", rowName)
	for lane := range device.WarpSize {
		for _, y := range [...]float64{2, 76} {
			c.Rect(cell(lane, y), outline)
			c.Label(cell(lane, y), svg.Font{Size: 10}, strconv.Itoa(lane))
		}
		if from, ok := sources[lane]; ok {
			c.Arrow(cell(from, 2).Bottom(), cell(lane, 76).Top(), svg.Paint{Stroke: string(page.Sky), Width: 1.2})
			text += fmt.Sprintf(" %d←%d", lane, from)
		}
	}
	return page.Group{page.Diagram{Canvas: c, Alt: "An arrow to each lane from the lane that it reads"}, page.Written(text)}
}
