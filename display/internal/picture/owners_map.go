package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"math"
	"slices"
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
	maxPlanes           = 12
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
	r := o.drawPlane(c, area, 0, maxMapBytes)
	labelMatrix(c, area, m.width, m.height)
	if rows.len() < m.height || columns.len() < m.width {
		m.frame(c, area, rows, columns)
	}
	o.labelTiles(c, r, area)
	o.dotAsked(c, area, 0)
	alt := fmt.Sprintf("%s as a map of %d rows and %d columns, cut into the tiles that %s blocks wrote", o.name, m.height, m.width, o.Grid.Size())
	return page.Group{page.Diagram{Canvas: c, Alt: alt}, o.mapNote(r)}
}

// planeMaps draws the planes of a volume side by side, and frames a part of one.
func (o *ownership) planeMaps(framed int, rows, columns interval) page.Part {
	const side, pitch, perRow = 168.0, 192.0, 4
	m, planes := o.matrix, o.notablePlanes(framed)
	scale := min(side/float64(max(m.width, m.height)), 24)
	w, h := max(24, math.Ceil(scale*float64(m.width))), max(24, math.Ceil(scale*float64(m.height)))
	c := &svg.Canvas{W: pitch*float64(min(len(planes), perRow)) + 8, H: (h+28)*float64(ceilDiv(len(planes), perRow)) + 4}
	var r raster
	for k, z := range planes {
		area := box(10+pitch*float64(k%perRow), 22+(h+28)*float64(k/perRow), w, h)
		c.Text(at(area.X, area.Y-11), fmt.Sprint("z = ", z), caption)
		if r = o.drawPlane(c, area, z, maxMapBytes/len(planes)); z == framed {
			m.frame(c, area, rows, columns)
		}
		if k == 0 || z == framed {
			o.labelTiles(c, r, area)
		}
		o.dotAsked(c, area, z)
	}
	alt := fmt.Sprintf("%s of %s, each with x across and y down", numbered("plane", planes), o.name)
	if len(planes) < m.depth {
		alt += "; the others are left out"
	}
	return page.Group{page.Diagram{Canvas: c, Alt: alt}, o.mapNote(r), page.Note(capitalize(alt) + ".")}
}

// notablePlanes returns the edges, the first with a gap and with a clash, those asked about, and then some evenly spaced.
func (o *ownership) notablePlanes(framed int) []int {
	m := o.matrix
	planes, size := map[int]bool{0: true, m.depth - 1: true, framed: true}, m.width*m.height
	gap, clash := o.cover.Unwritten > 0, o.cover.Contested > 0
	for i, c := range o.array.Claims(0, o.array.Len) {
		if !gap && !clash {
			break
		}
		if gap && !c.Written() || clash && c&record.Contested != 0 {
			planes[i/size], gap, clash = true, gap && c.Written(), clash && !c.Written()
		}
	}
	keep := func(z int) {
		if len(planes) < maxPlanes {
			planes[z] = true
		}
	}
	for _, i := range o.asked {
		keep(i / size)
	}
	for k := range maxPlanes {
		keep(k * (m.depth - 1) / (maxPlanes - 1))
	}
	return slices.Sorted(maps.Keys(planes))
}

// drawPlane stretches one plane over an area, more coarsely if its image would take more than so many bytes.
func (o *ownership) drawPlane(c *svg.Canvas, area svg.Box, z, most int) raster {
	for w, h := int(area.W), int(area.H); ; w, h = ceilDiv(w, 3), ceilDiv(h, 3) {
		r := o.rasterize(z, w, h)
		if encoded := r.encode(); len(encoded) <= most {
			c.Image(area, encoded)
			return r
		}
	}
}

func (m matrix) frame(c *svg.Canvas, area svg.Box, rows, columns interval) {
	sx, sy := area.W/float64(m.width), area.H/float64(m.height)
	frame := box(area.X+sx*float64(columns.lo), area.Y+sy*float64(rows.lo), sx*float64(columns.len()), sy*float64(rows.len())).Inset(-1)
	frame = frame.Inset(min(0, min(frame.W, frame.H)/2-7))
	c.Rect(frame, svg.Paint{Stroke: "#fff", Width: 3.5})
	c.Rect(frame, svg.Paint{Stroke: "#000", Width: 1.5})
}

func (o *ownership) dotAsked(c *svg.Canvas, area svg.Box, z int) {
	m := o.matrix
	for _, i := range o.asked {
		if x, y := float64(i%m.width)+0.5, float64(i/m.width%m.height)+0.5; i/m.width/m.height == z {
			c.Dot(at(area.X+area.W*x/float64(m.width), area.Y+area.H*y/float64(m.height)), 3, svg.Paint{Fill: "#000", Stroke: "#fff"})
		}
	}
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
	m := o.matrix
	shape := fmt.Sprintf("%s of %d", plural.Count(m.height, "row"), m.width)
	if m.depth > 1 {
		shape = plural.Count(m.depth, "plane") + " of " + shape
	}
	if text = fmt.Sprintf("%s is drawn as %s, %s. %s", o.name, shape, m.from, text); m.from == inferred {
		text += " display.OwnersAs takes another shape."
	}
	if o.cover.Unwritten > 0 {
		text += " Hatching marks every spot with an unwritten element."
	}
	if o.cover.Contested > 0 {
		text += " Dots on red mark every spot with a contested element."
	}
	return page.Note(text)
}

func (o *ownership) rasterize(z, w, h int) raster {
	m := o.matrix
	r := raster{w: w, h: h, tile: make([]int, w*h)}
	r.group = record.Dim{X: ceilDiv(min(o.Grid.X, m.width)*leastTile, w), Y: ceilDiv(min(o.Grid.Y, m.height)*leastTile, h), Z: 1}
	r.tiles = record.Dim{X: ceilDiv(o.Grid.X, r.group.X), Y: ceilDiv(o.Grid.Y, r.group.Y), Z: o.Grid.Z}
	r.fine = r.tiles.X*r.tiles.Y*16*16 > w*h
	// Sample on a grid no finer than the matrix, and then stretch that over the pixels.
	sw, sh := min(w, m.width), min(h, m.height)
	samples := make([]int, sw*sh)
	for i := range samples {
		samples[i] = unsetPixel
	}
	column, row, line := 0, 0, samples
	for _, c := range o.array.Claims(z*m.width*m.height, min((z+1)*m.width*m.height, o.array.Len)) {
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
	case x > 0 && x+1 < r.w && r.tile[i-1] != tile && r.tile[i+1] == tile, y > 0 && y+1 < r.h && r.tile[i-r.w] != tile && r.tile[i+r.w] == tile:
		// The edge of a tile, unless that is all there is of it.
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
