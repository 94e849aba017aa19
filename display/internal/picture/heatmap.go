package picture

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
)

// Values is numbers set out in rows. The last row may be short.
type Values struct {
	Len, Width int // both positive
	At         func(i int) float64
	Format     func(i int) string // exactly, which a float64 may not manage
}

// heat is values with the range of their finite ones.
type heat struct {
	Values
	height    int
	low, high int // the indices of the extremes; -1 if no value is finite
	odd       int // how many are NaN or infinite
}

const (
	maxHeatTable = 16  // rows and columns whose numbers are written out
	shades       = 254 // of the ramp, which leaves a palette two entries
	maxHeatBytes = 80 << 10
)

// Heatmap draws numbers as colours from dark to light, and writes them out if they are few.
func Heatmap(v Values) output.Content {
	h := heat{Values: v, height: ceilDiv(v.Len, v.Width), low: -1, high: -1}
	lowest, highest := math.Inf(1), math.Inf(-1)
	for i := range v.Len {
		x := v.At(i)
		if !finite(x) {
			h.odd++
			continue
		}
		if x < lowest {
			lowest, h.low = x, i
		}
		if x > highest {
			highest, h.high = x, i
		}
	}
	parts := page.Group{page.Title{Text: "Heatmap", Context: plural.Count(h.height, "row") + " of " + plural.Count(v.Width, "value")}, h.facts()}
	if h.height <= maxHeatTable && h.Width <= maxHeatTable {
		return page.Render(parts, h.grid(), page.Printed{h.sample()})
	}
	return page.Render(parts, h.diagram(), page.Details{Summary: "Values at evenly spaced rows and columns; the rest are left out", Parts: page.Group{h.sample()}})
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (h heat) facts() page.Facts {
	var facts page.Facts
	where := func(i int) string { return fmt.Sprintf(", at row %d, column %d", i/h.Width, i%h.Width) }
	if h.low >= 0 {
		facts = page.Facts{{Value: h.Format(h.low), Label: "lowest" + where(h.low)}, {Value: h.Format(h.high), Label: "highest" + where(h.high)}}
	}
	if h.odd > 0 {
		facts = append(facts, page.Fact{Value: strconv.Itoa(h.odd), Label: "NaN or infinite, in red", Alert: true})
	}
	return facts
}

// shade is a value's entry in the palette.
func (h heat) shade(x float64) uint8 {
	if !finite(x) {
		return shades
	}
	// Halving first keeps the widest range of floats from overflowing.
	low, high := h.At(h.low)/2, h.At(h.high)/2
	if low == high {
		return shades / 2
	}
	return uint8(max(0, min(1, (x/2-low)/(high-low))) * (shades - 1))
}

// heatPalette runs from dark blue to yellow with lightness rising all the way, so that
// it reads in grey too. Then come the colours of NaN and of no value.
func heatPalette() color.Palette {
	stops := [...]page.Color{"#10204B", page.Blue, page.Sky, page.Yellow}
	var palette color.Palette
	for i := range shades {
		place := float64(i) / shades * float64(len(stops)-1)
		from, to := stops[int(place)].RGBA(), stops[int(place)+1].RGBA()
		mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(place-math.Floor(place))) }
		palette = append(palette, color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 255})
	}
	return append(palette, page.Red.RGBA(), color.Transparent)
}

func (h heat) grid() page.Grid {
	palette := heatPalette()
	grid := page.Grid{Alt: "The values, each on a colour from dark for the lowest to light for the highest", Corner: "row \\ column", CellWidth: 40}
	for column := range h.Width {
		grid.Columns = append(grid.Columns, strconv.Itoa(column))
	}
	for i := range h.Len {
		if i%h.Width == 0 {
			grid.Rows = append(grid.Rows, page.GridRow{Label: strconv.Itoa(i / h.Width)})
		}
		r, g, b, _ := palette[h.shade(h.At(i))].RGBA()
		row := &grid.Rows[i/h.Width]
		row.Cells = append(row.Cells, page.Cell{
			Text: h.brief(i), Title: fmt.Sprintf("[%d], row %d, column %d: %s", i, i/h.Width, i%h.Width, h.Format(i)),
			Color: page.Color(fmt.Sprintf("#%02X%02X%02X", r>>8, g>>8, b>>8)),
		})
	}
	return grid
}

func (h heat) brief(i int) string {
	if text := h.Format(i); len(text) <= 7 {
		return text
	}
	return strconv.FormatFloat(h.At(i), 'g', 4, 64)
}

// sample writes the values out: all of a small matrix, and of a large one a few rows and
// columns from edge to edge.
func (h heat) sample() page.Table {
	spread := func(n int) []int {
		picks := make([]int, min(n, maxHeatTable))
		for k := range picks {
			picks[k] = k * (n - 1) / max(1, len(picks)-1)
		}
		return picks
	}
	table := page.Table{Columns: []page.Column{{Name: "row \\ column", Number: true}}}
	columns := spread(h.Width)
	for _, column := range columns {
		table.Columns = append(table.Columns, page.Column{Name: strconv.Itoa(column), Number: true})
	}
	for _, row := range spread(h.height) {
		cells := make([]string, 1+len(columns))
		cells[0] = strconv.Itoa(row)
		for k, column := range columns {
			if i := row*h.Width + column; i < h.Len {
				cells[1+k] = h.brief(i)
			}
		}
		table.Add("", cells...)
	}
	return table
}

func (h heat) diagram() page.Part {
	scale := min(680/float64(h.Width), 400/float64(h.height), 24)
	area := box(56, 24, max(48, math.Ceil(scale*float64(h.Width))), max(24, math.Ceil(scale*float64(h.height))))
	w, rows := int(area.W), int(area.H)
	encoded := encodePNG(h.pixels(w, rows))
	for len(encoded) > maxHeatBytes {
		w, rows = ceilDiv(w*2, 3), ceilDiv(rows*2, 3)
		encoded = encodePNG(h.pixels(w, rows))
	}
	c := &svg.Canvas{W: area.X + area.W + 120, H: area.Y + max(area.H, 100) + 10}
	c.Image(area, encoded)
	labelMatrix(c, area, h.Width, h.height)
	alt := fmt.Sprintf("A heatmap of %d rows and %d columns", h.height, h.Width)
	if h.low >= 0 {
		ramp := image.NewPaletted(image.Rect(0, 0, 1, shades), heatPalette())
		for y := range shades {
			ramp.Pix[y] = uint8(shades - 1 - y)
		}
		bar := box(area.X+area.W+16, area.Y, 14, c.H-area.Y-10)
		c.Image(bar, encodePNG(ramp))
		c.Text(at(bar.X+20, bar.Y+6), h.brief(h.high), svg.Font{Size: 11})
		c.Text(at(bar.X+20, bar.Y+bar.H-6), h.brief(h.low), svg.Font{Size: 11})
		alt += ", from " + h.brief(h.low) + " (dark) to " + h.brief(h.high) + " (light)"
	}
	if w >= h.Width && rows >= h.height {
		return page.Diagram{Canvas: c, Alt: alt}
	}
	return page.Group{page.Diagram{Canvas: c, Alt: alt}, page.Note("There are more values than pixels, so each pixel is the mean of several; one NaN or infinity makes it red.")}
}

func (h heat) pixels(w, rows int) image.Image {
	img := image.NewPaletted(image.Rect(0, 0, w, rows), heatPalette())
	cover := func(pixel, pixels, values int) interval {
		lo := pixel * values / pixels
		return interval{lo, max(lo+1, (pixel+1)*values/pixels)}
	}
	for y := range rows {
		for x := range w {
			down, across := cover(y, rows, h.height), cover(x, w, h.Width)
			mean, n := 0.0, 0.0
			for row := down.lo; row < down.hi; row++ {
				for i := row*h.Width + across.lo; i < min(h.Len, row*h.Width+across.hi); i++ {
					n++
					mean += h.At(i)/n - mean/n
				}
			}
			img.Pix[y*w+x] = shades + 1
			if n > 0 {
				img.Pix[y*w+x] = h.shade(mean)
			}
		}
	}
	return img
}
