package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

const (
	mapWidth, mapHeight = 720.0, 360.0
	leastTile           = 5        // pixels; smaller blocks are drawn in groups
	maxMapBytes         = 36 << 10 // of PNG; owners with no pattern are drawn coarser
	maxTileLabels       = 200
)

// A pixel of the map holds a tile's number, or one of these.
const (
	unwrittenPixel = -1 - iota
	contestedPixel
	unsetPixel
)

// raster is a matrix scaled to pixels, each with the tile that wrote it. A tile is a
// block, or a group of blocks where they are too small to see.
type raster struct {
	w, h  int
	tile  []int
	tiles record.Dim // how many there are
	group record.Dim // blocks in each
	fine  bool       // tiles are so small that colouring them apart would dazzle
}

// tileMap draws the whole matrix by the blocks that wrote it, and frames a part of it.
func (o *ownership) tileMap(rows, columns interval) page.Part {
	m := o.matrix
	across, down := o.reach()
	scale := min(mapWidth/float64(across), mapHeight/float64(down), 24)
	// A thin matrix is stretched, so that it stays visible.
	sx, sy := max(scale, min(24, 96/float64(across))), max(scale, min(24, 48/float64(down)))
	area := box(64, 26, math.Ceil(sx*float64(m.width)), math.Ceil(sy*float64(m.height)))
	c := &svg.Canvas{W: max(area.X+sx*float64(across)+16, 420), H: area.Y + sy*float64(down) + 10}
	if across > m.width || down > m.height {
		c.Rect(box(area.X, area.Y, sx*float64(across), sy*float64(down)), svg.Paint{Stroke: svg.Ink, Dashed: true, Opacity: 0.7})
		c.Text(at(area.X, c.H+2), fmt.Sprintf("dashed: the grid's %d×%d threads reach past the %d×%d elements", across, down, m.width, m.height), caption)
		c.H += 16
	}
	r := o.rasterize(int(area.W), int(area.H))
	encoded := r.encode()
	for len(encoded) > maxMapBytes {
		r = o.rasterize(ceilDiv(r.w, 3), ceilDiv(r.h, 3))
		encoded = r.encode()
	}
	c.Image(area, encoded)
	labelMatrix(c, area, m.width, m.height)
	if rows.len() < m.height || columns.len() < m.width {
		frame := box(area.X+sx*float64(columns.lo), area.Y+sy*float64(rows.lo), sx*float64(columns.len()), sy*float64(rows.len())).Inset(-1)
		frame = frame.Inset(min(0, min(frame.W, frame.H)/2-7))
		c.Rect(frame, svg.Paint{Stroke: "#fff", Width: 3.5})
		c.Rect(frame, svg.Paint{Stroke: "#000", Width: 1.5})
	}
	o.labelTiles(c, r, area)
	for _, i := range o.asked {
		c.Dot(at(area.X+sx*(float64(i%m.width)+0.5), area.Y+sy*(float64(i/m.width)+0.5)), 3, svg.Paint{Fill: "#000", Stroke: "#fff"})
	}
	alt := fmt.Sprintf("%s as a map of %d rows and %d columns, cut into the tiles that %s blocks wrote", o.name, m.height, m.width, o.Grid.Size())
	return page.Group{page.Diagram{Canvas: c, Alt: alt}, o.mapNote(r)}
}

// reach is the size of the matrix together with the threads that hang over its edges.
func (o *ownership) reach() (across, down int) {
	m := o.matrix
	x, y := o.Grid.X*o.Block.X, o.Grid.Y*o.Block.Y
	if !m.direct || x < m.width || y < m.height || x > 4*m.width || y > 4*m.height {
		return m.width, m.height
	}
	return x, y
}

func (o *ownership) mapNote(r raster) page.Note {
	text := "Each tile is what one block wrote."
	if r.group.Count() > 1 {
		text = fmt.Sprintf("Single blocks are too small to draw, so each tile is %d×%d of them.", r.group.X, r.group.Y)
	}
	text = fmt.Sprintf("%s is drawn as %s of %d, as inferred from its owners. %s", o.name, plural.Count(o.matrix.height, "row"), o.matrix.width, text)
	if o.cover.Unwritten > 0 {
		text += " Hatching marks every spot with an unwritten element."
	}
	if o.cover.Contested > 0 {
		text += " Dots on red mark every spot with a contested element."
	}
	return page.Note(text)
}

func (o *ownership) rasterize(w, h int) raster {
	m := o.matrix
	r := raster{w: w, h: h, tile: make([]int, w*h)}
	r.group = record.Dim{X: ceilDiv(min(o.Grid.X, m.width)*leastTile, w), Y: ceilDiv(min(o.Grid.Y, m.height)*leastTile, h), Z: 1}
	r.tiles = record.Dim{X: ceilDiv(o.Grid.X, r.group.X), Y: ceilDiv(o.Grid.Y, r.group.Y), Z: o.Grid.Z}
	r.fine = r.tiles.Count()*20*20 > w*h
	// Sample on a grid no finer than the matrix, and then stretch that over the pixels.
	sw, sh := min(w, m.width), min(h, m.height)
	samples := make([]int, sw*sh)
	for i := range samples {
		samples[i] = unsetPixel
	}
	column, row, line := 0, 0, samples
	for _, c := range o.array.Claims(0, o.array.Len) {
		switch sample := &line[column*sw/m.width]; {
		case c&record.Contested != 0:
			*sample = contestedPixel
		case !c.Written():
			*sample = unwrittenPixel
		case *sample == unsetPixel:
			block := o.Grid.Index(o.Thread(c.Number()).Block)
			*sample = r.tiles.Number(record.Dim{X: block.X / r.group.X, Y: block.Y / r.group.Y, Z: block.Z})
		}
		if column++; column == m.width {
			column, row = 0, row+1
			line = samples[row*sh/m.height*sw:]
		}
	}
	for y := range h {
		line := samples[y*sh/h*sw:]
		for x := range w {
			r.tile[y*w+x] = line[x*sw/w]
		}
	}
	return r
}

// The entries of the map's palette, after those of tileColors.
const (
	edgeInk = uint8(len(tileColors)) + iota
	paperInk
	redInk
	clearInk
)

func (r raster) encode() []byte {
	var palette color.Palette
	for _, c := range append(tileColors[:], "#333333", "#FFFFFF", page.Red) {
		palette = append(palette, c.RGBA())
	}
	img := image.NewPaletted(image.Rect(0, 0, r.w, r.h), append(palette, color.Transparent))
	for y := range r.h {
		for x := range r.w {
			img.Pix[y*r.w+x] = r.ink(x, y)
		}
	}
	return encodePNG(img)
}

func (r raster) ink(x, y int) uint8 {
	i := y*r.w + x
	switch tile := r.tile[i]; {
	case tile == unsetPixel:
		return clearInk
	case tile == unwrittenPixel && (x+y)%6 == 0, tile == contestedPixel && x%3 == 0 && y%3 == 0:
		return edgeInk
	case tile == unwrittenPixel:
		return paperInk
	case tile == contestedPixel:
		return redInk
	case x > 0 && r.tile[i-1] != tile, y > 0 && r.tile[i-r.w] != tile:
		return paperInk
	case r.fine:
		return 0
	default:
		return uint8(tileColor(r.tiles.Index(tile)))
	}
}

func encodePNG(img image.Image) []byte {
	var b bytes.Buffer
	if err := png.Encode(&b, img); err != nil {
		panic(err) // only an empty image fails, and callers have none
	}
	return b.Bytes()
}

// labelTiles names the blocks whose tiles have room for it.
func (o *ownership) labelTiles(c *svg.Canvas, r raster, area svg.Box) {
	if r.group.Count() > 1 {
		return
	}
	sx, sy := area.W/float64(r.w), area.H/float64(r.h)
	labels := 0
	for i, tile := range r.tile {
		x, y := i%r.w, i/r.w
		if tile < 0 || x > 0 && r.tile[i-1] == tile || y > 0 && r.tile[i-r.w] == tile {
			continue // not a tile's top left corner
		}
		w, h := 1, 1
		for x+w < r.w && r.tile[i+w] == tile {
			w++
		}
		for y+h < r.h && r.tile[i+h*r.w] == tile {
			h++
		}
		if b := box(area.X+sx*float64(x), area.Y+sy*float64(y), sx*float64(w), sy*float64(h)); b.H >= 11 && b.W >= 16 && labels < maxTileLabels {
			name := blockName(o.Shape, tile)
			c.Label(b, svg.Font{Size: min(12, b.H-3, b.W/2.4), Color: "#000"}, "block "+name, name, tight(o.Grid, tile))
			labels++
		}
	}
}

// labelMatrix numbers the first and last column and row of a drawn matrix.
func labelMatrix(c *svg.Canvas, area svg.Box, width, height int) {
	c.Text(at(area.X-6, area.Y+6), "row 0", rowName)
	c.Text(at(area.X, area.Y-10), "column 0", caption)
	if height > 1 {
		c.Text(at(area.X-6, area.Y+area.H-6), strconv.Itoa(height-1), rowName)
	}
	if area.W >= 90 {
		c.Text(at(area.X+area.W, area.Y-10), strconv.Itoa(width-1), rowName)
	}
}
