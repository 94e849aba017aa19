package picture

import (
	"strconv"

	"warpbook/display/internal/picture/page"
)

// matrix is a flat array seen as rows.
type matrix struct {
	width, height int
	direct        bool // the thread at (x, y) owns row y, column x
}

// findMatrix works out the length of a row from the owners of a 2-D or 3-D launch,
// since a flat slice does not know it. It returns zero if they show no rows.
func (o *ownership) findMatrix(ranges digest) matrix {
	if isLine(o.Shape) || o.cover.Written < 2 {
		return matrix{}
	}
	var samples []int
	for _, s := range ranges.kept {
		if s.first.Written() {
			samples = append(samples, s.lo, s.hi-1)
		}
	}
	if len(samples) == 0 {
		return matrix{}
	}
	n := o.array.Len
	if width := o.solveWidth(samples, false); width > 1 && width < n {
		return matrix{width, ceilDiv(n, width), true}
	}
	for _, width := range [...]int{o.solveWidth(samples, true), o.blockPeriod(samples[0]), o.threadPeriod(samples[0])} {
		if width > 1 && width < n && n%width == 0 {
			return matrix{width: width, height: n / width}
		}
	}
	return matrix{}
}

// solveWidth returns the width for which every sample is element y·width + x of its
// owner, or x·width + y if transposed; 0 if there is none.
func (o *ownership) solveWidth(samples []int, transposed bool) int {
	width, widest := 0, 0
	for _, i := range samples {
		g := globalIndex(o.Shape, o.array.Claim(i))
		row, column := g.Y, g.X
		if transposed {
			row, column = column, row
		}
		if width == 0 && row > 0 {
			width = (i - column) / row
		}
		if row*width+column != i {
			return 0
		}
		widest = max(widest, column)
	}
	if widest >= width {
		return 0
	}
	return width
}

// blockPeriod is the distance from an element to where its block next starts writing.
func (o *ownership) blockPeriod(first int) int {
	block, left := o.Thread(o.array.Claim(first).Number()).Block, false
	for i, c := range o.array.Claims(first, min(o.array.Len, first+maxRowLength)) {
		inside := c.Written() && o.Thread(c.Number()).Block == block
		if inside && left {
			return i - first
		}
		left = left || !inside
	}
	return 0
}

// threadPeriod is the distance from an element to where its owner's x and y have both changed
// or the one that changed first has come back, for rows that lie within one block.
func (o *ownership) threadPeriod(first int) int {
	start := globalIndex(o.Shape, o.array.Claim(first))
	var movedX, movedY bool
	for i, c := range o.array.Claims(first, min(o.array.Len, first+maxRowLength)) {
		if !c.Written() {
			continue
		}
		g := globalIndex(o.Shape, c)
		if movedX && g.X == start.X || movedY && g.Y == start.Y {
			return i - first
		}
		movedX, movedY = g.X != start.X, g.Y != start.Y
	}
	return 0
}

const (
	maxRowLength = 1 << 17 // that is searched for
	// A matrix of up to this many rows and columns is shown whole in a table.
	maxWholeMatrix = 24
)

// drawMatrix draws the map of block tiles and, in a table, the threads of one part of it.
func (o *ownership) drawMatrix(lastWritten int) page.Part {
	m := o.matrix
	rows, columns := interval{0, m.height}, interval{0, m.width}
	if m.width > maxWholeMatrix || m.height > maxWholeMatrix {
		rows, columns = o.window(lastWritten)
	}
	grid := page.Grid{Alt: "The thread that wrote each element of " + o.name, Corner: "row \\ column", CellWidth: 28}
	for column := columns.lo; column < columns.hi; column++ {
		grid.Columns = append(grid.Columns, strconv.Itoa(column))
	}
	for row := rows.lo; row < rows.hi; row++ {
		elements := interval{row*m.width + columns.lo, min(row*m.width+columns.hi, o.array.Len)}
		if elements.len() > 0 {
			grid.Rows = append(grid.Rows, o.row(strconv.Itoa(row), elements, func(t int) string { return tight(o.Block, t) }))
		}
	}
	legend := o.legend()
	legend[0].Mark, legend[0].Meaning = "x,y", "written by the thread with this "+o.Language.Words().OwnIndex+"; colours tell blocks apart"
	if o.Block.Z > 1 {
		legend[0].Mark = "x,y,z"
	}
	if rows.len() == m.height && columns.len() == m.width {
		return page.Group{o.tileMap(rows, columns), page.Drawn{grid, legend}}
	}
	closeUp := page.Heading{Text: "Close-up of the framed part", Remark: rows.named("row") + ", " + columns.named("column") + "; the rest is left out"}
	return page.Group{o.tileMap(rows, columns), page.Drawn{closeUp, grid, legend}}
}

// window is the part of a large matrix around the first element asked for, or else the
// last one written, where a grid's edge shows.
func (o *ownership) window(lastWritten int) (rows, columns interval) {
	centre := lastWritten
	if len(o.asked) > 0 {
		centre = o.asked[0]
	}
	around := func(i, size, limit int) interval {
		lo := max(0, min(i-size/2, limit-size))
		return interval{lo, min(lo+size, limit)}
	}
	return around(centre/o.matrix.width, 8, o.matrix.height), around(centre%o.matrix.width, 20, o.matrix.width)
}
