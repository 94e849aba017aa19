package picture

import (
	"fmt"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// blockLayout sets a block's threads out in rows.
type blockLayout struct {
	perRow, rows int
	byAxes       bool // a row is one y and z; otherwise it is just the next threads
	cell         svg.Box
}

func layOutBlock(block record.Dim) blockLayout {
	const left, top = 78, 22
	rows := block.Y * block.Z
	if rows > 1 && rows <= 64 && block.X <= 128 {
		height := min(18, max(11, 260/float64(rows)))
		return blockLayout{block.X, rows, true, box(left, top, min(max(22, 64/float64(block.X)), 768/float64(block.X)), height)}
	}
	perRow := min(device.Warps(block.Count()), 8) * device.WarpSize
	return blockLayout{perRow, ceilDiv(block.Count(), perRow), false, box(left, 8, min(8, 768/float64(perRow)), 38)}
}

// place is the box of some threads of one row.
func (b blockLayout) place(threads interval) svg.Box {
	return box(b.cell.X+b.cell.W*float64(threads.lo%b.perRow), b.cell.Y+b.cell.H*float64(threads.lo/b.perRow), b.cell.W*float64(threads.len()), b.cell.H)
}

// Warps alternate between two shades, as the other colours are the states of lanes.
var warpColors = [...]page.Color{page.Sky, paleSky}

const paleSky page.Color = "#A5D7F3"

// drawBlock shows how a block is cut into warps, and which of its threads are idle.
func drawBlock(block record.Dim, warps []*record.Warp) page.Part {
	threads := block.Count()
	layout := layOutBlock(block)
	c := &svg.Canvas{W: max(260, layout.cell.X+layout.cell.W*float64(layout.perRow)+8), H: layout.cell.Y + layout.cell.H*float64(layout.rows) + 8}
	piece := func(t int) [2]int { return [2]int{t / layout.perRow, t / device.WarpSize} }
	for r, key := range runs(threads, piece) {
		c.Rect(layout.place(r).Inset(0.7), svg.Paint{Fill: string(warpColors[key[1]%2])})
	}
	if idle := idleBoxes(layout, threads, warps); len(idle) > 0 {
		c.Rects(idle, svg.Paint{Fill: "#fff", Opacity: 0.75})
		c.Hatch(idle...)
		c.Text(at(layout.cell.X, c.H+2), "hatched: idle threads", caption)
		c.H += 14
	}
	for r, key := range runs(threads, piece) {
		b, name := layout.place(r), fmt.Sprint("warp ", key[1])
		if layout.byAxes {
			lanes := interval{r.lo % device.WarpSize, (r.hi-1)%device.WarpSize + 1}
			c.Label(b, on(page.Sky, min(11, b.H-1)), name+", "+lanes.named("lane"), name, fmt.Sprint(key[1]))
			continue
		}
		c.Rect(b.Inset(0.7), svg.Paint{Stroke: string(page.Blue)})
		c.Label(box(b.X, b.Y+3, b.W, 18), svg.Font{Color: "#000", Bold: true}, name, fmt.Sprint(key[1]))
		c.Label(box(b.X, b.Y+19, b.W, 14), on(page.Sky, 10), r.named("thread"), r.String())
	}
	if rest := threads % device.WarpSize; rest != 0 && !layout.byAxes {
		b := layout.place(interval{threads, threads - rest + device.WarpSize})
		c.Rect(b.Inset(1), svg.Paint{Stroke: "#888", Dashed: true})
		c.Label(b, caption, plural.Count(device.WarpSize-rest, "unused lane"), "unused")
	}
	layout.labelAxes(c, block)
	cut := cutInWords(block)
	return page.Group{page.Diagram{Canvas: c, Alt: "A block of " + block.Size() + " threads cut into warps of 32"}, cut}
}

func idleBoxes(layout blockLayout, threads int, warps []*record.Warp) []svg.Box {
	idle := make([]bool, threads)
	for _, t := range idleIn(warps) {
		idle[t] = true
	}
	var boxes []svg.Box
	for r, row := range runs(threads, func(t int) int {
		if idle[t] {
			return t / layout.perRow
		}
		return -1
	}) {
		if row >= 0 {
			boxes = append(boxes, layout.place(r))
		}
	}
	return boxes
}

func (b blockLayout) labelAxes(c *svg.Canvas, block record.Dim) {
	if !b.byAxes {
		c.Text(at(b.cell.X-8, b.cell.Y+b.cell.H/2), "the block", rowName)
		return
	}
	c.Text(at(b.cell.X-8, 12), "x", rowName)
	for x := 0; x < block.X; x += ceilDiv(block.X, 32) {
		c.Text(at(b.cell.X+b.cell.W*(float64(x)+0.5), 12), fmt.Sprint(x), tick)
	}
	for row := range b.rows {
		label := fmt.Sprint("y ", row)
		if block.Z > 1 {
			label = fmt.Sprintf("y %d, z %d", row%block.Y, row/block.Y)
		}
		c.Text(at(b.cell.X-8, b.cell.Y+b.cell.H*(float64(row)+0.5)), label, svg.Font{Size: 10, Faint: true, Anchor: svg.End})
	}
}

// cutInWords says which threads each warp has.
func cutInWords(block record.Dim) page.Part {
	var warps []string
	for r, warp := range runs(block.Count(), func(t int) int { return t / device.WarpSize }) {
		threads := r.named("thread")
		if block.Y*block.Z > 1 {
			threads = "threads " + block.Name(block.Index(r.lo)) + " to " + block.Name(block.Index(r.hi-1))
		}
		warps = append(warps, fmt.Sprintf("  warp %d has %s", warp, threads))
	}
	list := page.Written(strings.Join(warps, "\n"))
	switch {
	case block.Z > 1:
		return page.Group{page.Note(fmt.Sprintf("Threads are numbered x + %d × (y + %d × z), and each 32 in that order make a warp.", block.X, block.Y)), list}
	case block.Y > 1:
		return page.Group{page.Note(fmt.Sprintf("Threads are numbered x + %d × y, and each 32 in that order make a warp.", block.X)), list}
	}
	return list
}
