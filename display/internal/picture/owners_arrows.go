package picture

import (
	"fmt"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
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
		story := o.element(i) + ": " + writers(o.Shape, o.array, i, 4)
		c.Item(story, func() {
			o.drawElement(c, a, i, claim)
			c.OnClick(func() { o.drawSelection(c, a, i, story) })
		})
	}
	alt := fmt.Sprintf("%s above the %s of %s, with arrows between each thread and its elements",
		shapeOf(o.Launch), plural.Count(o.array.Len, "element"), o.name)
	if !o.array.Output && o.read {
		return page.Drawn{page.Diagram{Canvas: c, Alt: alt}, page.Note("The dashed arrows go from each element to the threads that read it.")}
	}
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
	labels := []string{fmt.Sprintf("[%d]", i), fmt.Sprint(i)}
	switch {
	case claim.Written():
		for _, number := range o.owners(i) {
			c.Arrow(a.threads[number].Bottom(), b.Top(), stroke)
		}
		c.Rect(b, solid(color))
		c.Label(b, on(color, size), labels...)
	case o.array.Output:
		c.Rect(b, hatched)
		c.Label(b, svg.Font{Size: size, Bold: true}, labels...)
		c.Label(below, svg.Font{Size: 10}, "unwritten", "none", "–")
	default: // of an input, what there is to show is who read it
		readers, _ := o.array.Readers(i)
		a.drawReads(c, i, readers, svg.Paint{Stroke: svg.Ink, Dashed: true})
		c.Rect(b, svg.Paint{Fill: "#8882", Stroke: "#888", Radius: 3})
		c.Label(b, svg.Font{Size: size}, labels...)
	}
	switch font := (svg.Font{Size: 10}); {
	case claim&record.Contested != 0:
		c.Label(below, font, "contested", "!")
	case claim&record.Atomic != 0:
		c.Label(below, font, "atomic", "+")
	}
	if o.wasAsked(i) {
		c.Rect(b, svg.Paint{Stroke: svg.Ink, Width: 2.5, Radius: 3})
	}
}

// drawReads draws arrows from an element to its readers, or plain lines if they are many.
func (a arrowLayout) drawReads(c *svg.Canvas, i int, readers []int, paint svg.Paint) {
	var lines [][]svg.Point
	for _, number := range readers {
		from, to := a.elements[i], a.threads[number]
		line := []svg.Point{at(from.X+from.W*0.7, from.Y), at(to.X+to.W*0.7, to.Y+to.H)}
		if len(readers) <= 4 {
			c.Arrow(line[0], line[1], paint)
		} else {
			lines = append(lines, line)
		}
	}
	c.Lines(paint, lines...)
}

// drawSelection answers a click: it rings the element and its owner, and adds a dashed
// arrow to each reader.
func (o *ownership) drawSelection(c *svg.Canvas, a arrowLayout, i int, story string) {
	ring := svg.Paint{Stroke: svg.Ink, Width: 3, Radius: 3}
	b := a.elements[i]
	c.Rect(b.Inset(1), ring)
	for _, number := range o.owners(i) {
		owner := a.threads[number]
		c.Rect(owner, ring)
		c.Line(ring, owner.Bottom(), b.Top())
	}
	readers, _ := o.array.Readers(i)
	a.drawReads(c, i, readers, svg.Paint{Stroke: string(page.Red), Width: 1.6, Dashed: true})
	text := clip(o.readers(i, 3), 76)
	if len(readers) > 0 {
		text += " (dashed)"
	} else if o.array.Memory.Readers != nil {
		text = "read by no thread"
	}
	c.Text(at(70, c.H+8), clip(story, int(c.W-70)/7), svg.Font{Bold: true})
	c.Text(at(70, c.H+26), text, svg.Font{})
}
