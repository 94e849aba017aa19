package picture

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const (
	rowLength = device.WarpSize // so that a row is one warp's work in the simplest kernels
	maxRows   = 16
	// An array of up to maxUnfolded elements is also given whole, unless its launch is so
	// large that the picture has to stay small.
	maxUnfolded        = 2048
	maxUnfoldedThreads = 1 << 16
)

// table draws the elements in rows, each with the number of its thread. A long array
// keeps the rows at its edges, at its gaps and of the elements asked for.
func (o *ownership) table(ranges digest) page.Part {
	all := ceilDiv(o.array.Len, rowLength)
	every := make([]int, min(all, maxUnfolded/rowLength))
	for i := range every {
		every[i] = i
	}
	if all <= maxRows {
		return page.Drawn{o.rows(every), o.legend()}
	}
	parts := page.Drawn{o.rows(o.notableRows(ranges, all)), o.legend()}
	if o.array.Len <= maxUnfolded && o.Threads <= maxUnfoldedThreads {
		parts = append(parts, page.Details{Summary: fmt.Sprintf("All %d elements", o.array.Len), Parts: page.Group{o.rows(every)}})
	}
	return parts
}

func (o *ownership) notableRows(ranges digest, all int) []int {
	rows := map[int]bool{0: true, 1: true, all - 2: true, all - 1: true}
	keep := func(element int) {
		if len(rows) < maxRows {
			rows[max(0, element)/rowLength] = true
		}
	}
	for _, i := range o.asked {
		keep(i)
	}
	for _, s := range ranges.kept {
		if !s.first.Written() || s.first&record.Contested != 0 {
			keep(s.lo - 1)
			keep(s.lo)
			keep(s.hi - 1)
		}
	}
	return slices.Sorted(maps.Keys(rows))
}

// rows sets each row as one line or, if that is too wide, as two.
func (o *ownership) rows(rows []int) page.Grid {
	if grid := o.lines(rows, rowLength); grid.Fits() {
		return grid
	}
	return o.lines(rows, rowLength/2)
}

func (o *ownership) lines(rows []int, length int) page.Grid {
	grid := page.Grid{Alt: "The thread that wrote each element of " + o.name, Corner: "index", CellWidth: 19}
	for column := range min(length, o.array.Len) {
		grid.Columns = append(grid.Columns, "+"+strconv.Itoa(column))
	}
	next := 0
	for _, row := range rows {
		if skipped := (interval{next * rowLength, row * rowLength}); skipped.len() > 0 {
			grid.Rows = append(grid.Rows, page.GridRow{Remark: "⋯ " + skipped.named("element") + " left out ⋯"})
		}
		next = row + 1
		for i := row * rowLength; i < min(next*rowLength, o.array.Len); i += length {
			grid.Rows = append(grid.Rows, o.row(strconv.Itoa(i), interval{i, min(i+length, o.array.Len)}, strconv.Itoa))
		}
	}
	return grid
}

// row draws some neighbouring elements. The blocks are named beside it, or in each cell
// if they change too often for that.
func (o *ownership) row(label string, elements interval, threadLabel func(int) string) page.GridRow {
	row := page.GridRow{Label: label}
	var owners []record.Thread // of the written cells
	var written []int
	var blocks []string
	for i, c := range o.array.Claims(elements.lo, elements.hi) {
		cell := page.Cell{Text: "–", Title: o.element(i) + ": " + writers(o.Shape, o.array, i, 2), Color: o.claimColor(c), Picked: o.wasAsked(i)}
		if readers := o.readers(i, 2); readers != "" {
			cell.Title += "; " + clip(readers, 80)
		}
		if c.Written() {
			t := o.Thread(c.Number())
			if n := len(owners); n == 0 || owners[n-1].Block != t.Block {
				cell.Edge, blocks = n > 0, append(blocks, blockName(o.Shape, t.Block))
			}
			cell.Text = threadLabel(t.Thread) + claimMark(c)
			owners, written = append(owners, t), append(written, len(row.Cells))
		}
		row.Cells = append(row.Cells, cell)
	}
	switch {
	case len(blocks) == 0:
		row.Remark = "unwritten"
	case len(blocks) > 4:
		row.Remark = "block\nthread"
		for k, t := range owners {
			cell := &row.Cells[written[k]]
			cell.Text = tight(o.Grid, t.Block) + "\n" + cell.Text
		}
	default:
		row.Remark = plural.Noun(len(blocks), "block") + " " + strings.Join(blocks, " | ")
		if !slices.ContainsFunc(owners, func(t record.Thread) bool { return t.Block != owners[0].Block || t.Warp() != owners[0].Warp() }) {
			row.Remark += fmt.Sprint(", warp ", owners[0].Warp())
		}
	}
	return row
}

func claimMark(c record.Claim) string {
	switch {
	case c&record.Contested != 0:
		return "!"
	case c&record.Atomic != 0:
		return "+"
	case c&record.Parted != 0:
		return "*"
	}
	return ""
}

func (o *ownership) legend() page.Legend {
	legend := page.Legend{{Color: page.Sky, Mark: "n", Meaning: "written by thread n of its block; colours tell blocks apart"}}
	if o.cover.Unwritten > 0 {
		legend = append(legend, page.Key{Mark: "–", Meaning: "unwritten"})
	}
	if o.cover.Contested > 0 {
		legend = append(legend, page.Key{Color: page.Red, Mark: "n!", Meaning: "contested: n was the last of several writers"})
	}
	if o.atomic {
		legend = append(legend, page.Key{Color: page.Sky, Mark: "n+", Meaning: "updated by atomics: n is the highest thread"})
	}
	if o.parted {
		legend = append(legend, page.Key{Color: page.Sky, Mark: "n*", Meaning: "several threads each wrote a part: n is the highest"})
	}
	return legend
}
