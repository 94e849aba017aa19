package picture

import (
	"fmt"

	"warpbook/internal/picture/page"
	"warpbook/internal/picture/svg"
	"warpbook/internal/record"
)

// maxArrows is the most threads, and the most elements, that are drawn one by one.
const maxArrows = 40

// arrowLayout places threads inside their blocks, above a row of elements.
type arrowLayout struct {
	threads, elements, blocks []svg.Box
	width                     float64
}

func (o *ownership) layOutArrows() arrowLayout {
	const left, padding, gap = 70.0, 5.0, 6.0
	blocks, perBlock := o.Grid.Count(), o.Block.Count()
	scale := min(1, 14/float64(blocks)) // many small blocks get thinner frames
	frame := (2*padding + gap) * scale
	pitch := min(50, (fullWidth-left-8-frame*float64(blocks))/float64(max(o.Threads, o.array.Len)))
	var a arrowLayout
	x := left
	for range blocks {
		a.blocks = append(a.blocks, box(x, 8, pitch*float64(perBlock)+2*padding*scale, 64))
		for t := range perBlock {
			a.threads = append(a.threads, box(x+padding*scale+pitch*float64(t)+1.5, 34, pitch-3, 32))
		}
		x += pitch*float64(perBlock) + frame
	}
	pitch = (x - left - gap*scale) / float64(o.Threads)
	pitch = min(pitch, (fullWidth-left-8)/float64(o.array.Len))
	for i := range o.array.Len {
		a.elements = append(a.elements, box(left+pitch*float64(i)+0.5, 142, pitch-1, 32))
	}
	a.width = max(x, left+pitch*float64(o.array.Len)+8, 600)
	return a
}

// arrows draws each thread inside its block, with an arrow to each element that it wrote.
func (o *ownership) arrows() page.Part {
	a := o.layOutArrows()
	c := &svg.Canvas{W: a.width, H: 196, Footer: 38}
	c.Text(at(62, 50), "thread", rowName)
	c.Text(at(62, 158), clip(o.name, 9), rowName)
	for b, frame := range a.blocks {
		c.Rect(frame, svg.Paint{Stroke: string(blockColor(o.Shape, b)), Width: 2, Radius: 6})
		c.Label(box(frame.X, frame.Y, frame.W, 26), svg.Font{Bold: true}, "block "+blockName(o.Shape, b), tight(o.Grid, b))
	}
	for number, b := range a.threads {
		o.drawThread(c, o.Thread(number), b)
	}
	c.UntilClick(func() { c.Text(at(70, c.H+8), "Click an element to see who wrote it and who read it.", caption) })
	for i, claim := range o.array.Claims(0, o.array.Len) {
		story := o.element(i) + ": " + writer(o.Shape, claim)
		c.Item(story, func() {
			o.drawElement(c, a, i, claim)
			c.OnClick(func() { o.drawSelection(c, a, i, claim, story) })
		})
	}
	alt := fmt.Sprintf("%s above the %s of %s, with an arrow from each thread to the elements that it wrote",
		shapeOf(o.Launch), count(o.array.Len, "element"), o.name)
	return page.Diagram{Canvas: c, Alt: alt}
}

func (o *ownership) drawThread(c *svg.Canvas, t record.Thread, b svg.Box) {
	label, color := tight(o.Block, t.Thread), blockColor(o.Shape, t.Block)
	if !isIdle(o.Launch, t) {
		c.Rect(b, solid(color))
		c.Label(b, on(color, min(14, b.W*0.7)), label)
		return
	}
	c.Rect(b, svg.Paint{Stroke: "#888", Dashed: true, Radius: 3})
	c.Label(b, svg.Font{Size: min(14, b.W*0.7), Faint: true}, label)
	c.Label(box(b.X-2, b.Y+b.H+8, b.W+4, 14), svg.Font{Size: min(11, b.W*0.5)}, "idle")
}

func (o *ownership) drawElement(c *svg.Canvas, a arrowLayout, i int, claim record.Claim) {
	b, color := a.elements[i], o.claimColor(claim)
	size, below := min(14, b.W*0.6), box(b.X, b.Y+b.H+2, b.W, 14)
	if claim.Written() {
		c.Arrow(a.threads[claim.Number()].Bottom(), b.Top(), stroke)
		c.Rect(b, solid(color))
		c.Label(b, on(color, size), fmt.Sprintf("[%d]", i), fmt.Sprint(i))
	} else {
		c.Rect(b, hatched)
		c.Label(b, svg.Font{Size: size, Bold: true}, fmt.Sprintf("[%d]", i), fmt.Sprint(i))
	}
	switch font := (svg.Font{Size: 10}); {
	case !claim.Written():
		c.Label(below, font, "unwritten", "none", "–")
	case claim&record.Contested != 0:
		c.Label(below, font, "contested", "!")
	case claim&record.Atomic != 0:
		c.Label(below, font, "atomic", "+")
	}
	if o.wasAsked(i) {
		c.Rect(b, svg.Paint{Stroke: svg.Ink, Width: 2.5, Radius: 3})
	}
}

// drawSelection answers a click: it rings the element and its owner, and adds a dashed
// arrow to each reader.
func (o *ownership) drawSelection(c *svg.Canvas, a arrowLayout, i int, claim record.Claim, story string) {
	ring := svg.Paint{Stroke: svg.Ink, Width: 3, Radius: 3}
	b := a.elements[i]
	c.Rect(b.Inset(1), ring)
	if claim.Written() {
		owner := a.threads[claim.Number()]
		c.Rect(owner, ring)
		c.Line(ring, owner.Bottom(), b.Top())
	}
	readers, _ := o.array.Readers(i)
	for _, number := range readers {
		from, to := b.Top(), a.threads[number].Bottom()
		c.Arrow(at(from.X+b.W/4, from.Y), at(to.X+b.W/4, to.Y), svg.Paint{Stroke: string(page.Red), Width: 1.6, Dashed: true})
	}
	text := clip(o.readers(i, 3), 76)
	if len(readers) > 0 {
		text += " (dashed)"
	}
	c.Text(at(70, c.H+8), story, svg.Font{Bold: true})
	c.Text(at(70, c.H+26), text, svg.Font{})
}
