package page

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Column is the heading of a column of a Table and how its cells are set.
type Column struct {
	Name         string
	Number, Code bool
}

// Table is rows of figures and words, the same in HTML and in plain text.
type Table struct {
	Columns []Column
	Rows    []Row
}

// Row is a row of a Table. If it is short of cells, its last spans the rest.
type Row struct {
	Cells []string
	Color Color // of a bar at its left, to point at what its words say
}

// Add appends a row.
func (t *Table) Add(color Color, cells ...string) { t.Rows = append(t.Rows, Row{cells, color}) }

// Setting returns how cell i of a row is set, for the template.
func (t Table) Setting(row Row, i int) Setting {
	if i == len(row.Cells)-1 && i < len(t.Columns)-1 {
		return Setting{Span: len(t.Columns) - i}
	}
	return Setting{Column: t.Columns[i]}
}

// Setting is how one cell of a Table is set.
type Setting struct {
	Column
	Span int // 0 for a cell in one column
}

func (t Table) html(w *bytes.Buffer) { execute(w, "table", t) }

func (t Table) text() string {
	var head Row
	for _, column := range t.Columns {
		head.Cells = append(head.Cells, column.Name)
	}
	rows := slices.Concat([]Row{head}, t.Rows)
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row.Cells {
			if t.Setting(row, i).Span == 0 {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row.Cells {
			gap := strings.Repeat(" ", max(0, widths[i]-utf8.RuneCountInString(cell)))
			if t.Setting(row, i).Number {
				line.WriteString("  " + gap + cell)
			} else {
				line.WriteString("  " + cell + gap)
			}
		}
		lines[r] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(lines, "\n")
}

// Grid is a table of small coloured cells, such as elements or lanes. It has no plain
// text of its own.
type Grid struct {
	Alt       string
	Corner    string // heads the rows' labels
	Remark    string // heads their remarks
	Columns   []string
	Rows      []GridRow
	CellWidth int // the least, in pixels
	// LabelWidth, if set, is the width of the labels in pixels, so that grids line up.
	// The labels are then source code.
	LabelWidth int
}

// GridRow is a row of a Grid. One without cells is a remark across the whole grid.
type GridRow struct {
	Label, Remark string
	Cells         []Cell
}

// Pieces cuts the label where a long expression may wrap, for the template.
func (r GridRow) Pieces() (pieces []string) {
	start, word := 0, 0
	for i, c := range r.Label {
		if word++; c == ' ' {
			word = 0
		} else if word > 10 && strings.ContainsRune("[(+-*/,", c) {
			pieces, start, word = append(pieces, r.Label[start:i+1]), i+1, 0
		}
	}
	return append(pieces, r.Label[start:])
}

// Cell is a cell of a Grid.
type Cell struct {
	Text   string
	Title  string // shown on hover and on a click
	Color  Color
	Span   int  // columns, if more than one
	Picked bool // framed, on white
	Edge   bool // the first cell of a block
}

// HasSpace reports whether the text has blanks or lines for the template to keep.
func (c Cell) HasSpace() bool { return strings.ContainsAny(c.Text, " \n") }

// Missing is how many columns a short row leaves empty, for the template.
func (g Grid) Missing(row GridRow) int {
	missing := len(g.Columns)
	for _, cell := range row.Cells {
		missing -= max(1, cell.Span)
	}
	return missing
}

// room is the width in pixels of an output in JupyterLab, in a window of 1280 with the file browser open.
const room = 820

// Fits reports whether the grid can be set whole. Source wraps, so a grid of it always can.
func (g Grid) Fits() bool { return g.LabelWidth > 0 || len(g.Columns) < 2 || g.width(9) <= room }

// html sets a grid that is too wide in smaller type or, failing that, as two grids.
func (g Grid) html(w *bytes.Buffer) {
	if half := (len(g.Columns) + 1) / 2; !g.Fits() {
		g.columns(0, half).html(w)
		g.columns(half, len(g.Columns)).html(w)
		return
	}
	size := 10
	if g.LabelWidth == 0 && g.width(size) > room {
		size = 9
	}
	execute(w, "grid", struct {
		Grid
		FontSize int
	}{g, size})
}

// width estimates the least that a grid without spans takes, with its remarks wrapped.
func (g Grid) width(fontSize int) (total int) {
	pixels := func(lines []string, size int) (widest int) {
		for _, line := range lines {
			widest = max(widest, ((2*utf8.RuneCountInString(line)-strings.Count(line, ","))*size*32+99)/100)
		}
		return widest
	}
	label, remark, columns := pixels([]string{g.Corner}, fontSize), 0, make([]int, len(g.Columns))
	for _, row := range g.Rows {
		if len(row.Cells) > 0 {
			label, remark = max(label, pixels([]string{row.Label}, 11)), max(remark, pixels(strings.Fields(row.Remark), 11))
		}
		for i, cell := range row.Cells {
			width := pixels(strings.Split(cell.Text, "\n"), fontSize) + 2
			if cell.Edge || cell.Picked {
				width += 2
			}
			columns[i] = max(columns[i], width)
		}
	}
	for _, column := range columns {
		total += max(column, g.CellWidth) + 1
	}
	return total + label + remark + 16
}

func (g Grid) columns(lo, hi int) Grid {
	rows := g.Rows
	g.Columns, g.Rows = g.Columns[lo:hi], nil
	for _, row := range rows {
		if n := len(row.Cells); n == 0 || n > lo {
			row.Cells = row.Cells[min(lo, n):min(hi, n)]
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}

func (Grid) text() string { return "" }
