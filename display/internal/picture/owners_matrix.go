package picture

import (
	"fmt"
	"strconv"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/run/record"
)

// matrix is a flat array seen as rows, and those as planes.
type matrix struct {
	width, height, depth int
	from                 basis
	direct               bool // there is one plane, and the thread at (x, y) owns row y, column x
}

// basis is how the shape of a matrix is known.
type basis string

const (
	given    basis = "as given"
	indexed  basis = "as the kernel indexes it"
	inferred basis = "as inferred from its owners"
)

// place writes where an element is in a volume or a matrix, to follow its name.
func (m matrix) place(i int) string {
	switch {
	case m.width == 0:
		return ""
	case m.depth > 1:
		return fmt.Sprintf(" at x %d, y %d, z %d", i%m.width, i/m.width%m.height, i/m.width/m.height)
	}
	return fmt.Sprintf(" at x %d, y %d", i%m.width, i/m.width)
}

// findMatrix takes the shape that is given or else, for a 2-D or 3-D launch, the one that the
// kernel's index shows, or that fits every owner. It returns zero if the array is a line.
func (o *ownership) findMatrix(shape record.Dim) matrix {
	n, row, plane, from := o.array.Len, shape.X, shape.X*shape.Y, given
	if shape == (record.Dim{}) && !isLine(o.Shape) && o.cover.Written > 1 {
		if len(o.writes) > 0 {
			last := o.writes[len(o.writes)-1]
			row, plane, from = last.Row, last.Plane, indexed
		}
		if row == 0 {
			row, plane, from = o.fit(false), 0, inferred
		}
		if row == 0 {
			row = o.fit(true)
		}
	}
	switch {
	case row == 0 || row >= n || row == 1 && from != given:
		return matrix{}
	case plane > 0 && plane < n && n%plane == 0:
		return matrix{width: row, height: plane / row, depth: n / plane, from: from}
	}
	return matrix{row, ceilDiv(n, row), 1, from, o.fit(false) == row}
}

// fit returns the width for which every written element is number y·width + x of its
// owner, or x·width + y if transposed; 0 if there is none.
func (o *ownership) fit(transposed bool) int {
	width, widest := 0, 0
	for i, c := range o.array.Claims(0, o.array.Len) {
		if !c.Written() {
			continue
		}
		g := globalIndex(o.Shape, c)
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

// A matrix of up to this many rows and columns is shown whole in a table.
const maxWholeMatrix = 24

// drawMatrix draws the map of block tiles and, in a table, the threads around the first
// element asked for, or else the last one written, where a grid's edge shows.
func (o *ownership) drawMatrix(centre int) page.Part {
	m := o.matrix
	if len(o.asked) > 0 {
		centre = o.asked[0]
	}
	z, rows, columns := centre/m.width/m.height, interval{0, m.height}, interval{0, m.width}
	if m.width > maxWholeMatrix || m.height > maxWholeMatrix {
		rows, columns = around(centre/m.width%m.height, 8, m.height), around(centre%m.width, 16, m.width)
	}
	grid := page.Grid{Alt: "The thread that wrote each element of " + o.name, Corner: "y \\ x", CellWidth: 26}
	for column := columns.lo; column < columns.hi; column++ {
		grid.Columns = append(grid.Columns, strconv.Itoa(column))
	}
	for row := rows.lo; row < rows.hi; row++ {
		start := (z*m.height + row) * m.width
		if elements := (interval{start + columns.lo, min(start+columns.hi, o.array.Len)}); elements.len() > 0 {
			grid.Rows = append(grid.Rows, o.row(strconv.Itoa(row), elements, func(t int) string { return tight(o.Block, t) }))
		}
	}
	legend := o.legend()
	legend[0].Meaning = "written by the thread with this " + o.Language.Words().OwnIndex + "; colours tell blocks apart"
	if o.Block.Z > 1 {
		legend[0].Mark = "x,y,z"
	} else if o.Block.Y > 1 {
		legend[0].Mark = "x,y"
	}
	closeUp := page.Heading{Text: "Close-up of the framed part", Remark: rows.named("row") + ", " + columns.named("column") + "; the rest is left out"}
	switch {
	case m.depth > 1:
		closeUp.Remark = fmt.Sprintf("plane %d, %s", z, closeUp.Remark)
		return page.Group{o.planeMaps(z, rows, columns), page.Drawn{closeUp, grid, legend}}
	case rows.len() == m.height && columns.len() == m.width:
		return page.Group{o.tileMap(rows, columns), page.Drawn{grid, legend}}
	}
	return page.Group{o.tileMap(rows, columns), page.Drawn{closeUp, grid, legend}}
}

// around returns so many of the numbers below limit, with i among them.
func around(i, size, limit int) interval {
	lo := max(0, min(i-size/2, limit-size))
	return interval{lo, min(lo+size, limit)}
}
