package picture

import (
	"fmt"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

const maxPins = 4 // elements pointed at in a diagram

// segment is one box of the strip.
type segment struct {
	interval // of elements; past the array's end for idle threads
	color    page.Color
	paint    svg.Paint
	labels   []string // longest first
	title    string
	least    float64 // its width, before it gets a share for its elements
	folded   bool
}

// strip draws the array as one bar cut into the parts that each block wrote.
func (o *ownership) strip() page.Part {
	pins := o.asked[:min(len(o.asked), maxPins)]
	segments := o.segments(pins)
	if len(segments) < 2 && o.array.Len <= maxListed {
		return nil
	}
	top := 8 + 16*float64(len(pins))
	c := &svg.Canvas{W: fullWidth, H: top + 58}
	var alt []string
	tickEnd := 0.0
	for i, b := range layOut(segments, top) {
		s := segments[i]
		font := svg.Font{Size: 11}
		if s.color != "" {
			font = on(s.color, 12)
		}
		c.Item(s.title, func() {
			c.Rect(b.Inset(0.5), s.paint)
			c.Label(b, font, s.labels...)
		})
		if label := fmt.Sprint(s.lo); b.X >= tickEnd && b.X+tick.Width(label) < fullWidth {
			c.Line(outline, at(b.X, b.Y+b.H), at(b.X, b.Y+b.H+14))
			c.Text(at(b.X+3, b.Y+b.H+10), label, svg.Font{Size: 10, Faint: true})
			tickEnd = b.X + tick.Width(label) + 8
		}
		for k, pin := range pins {
			if s.has(pin) {
				drawPin(c, at(b.X+b.W*(float64(pin-s.lo)+0.5)/float64(s.len()), b.Y), 10+16*float64(k), o.element(pin))
			}
		}
		alt = append(alt, s.title)
	}
	return page.Diagram{Canvas: c, Alt: o.name + " as a bar, by the block that wrote each part. " + strings.Join(alt, ". ")}
}

// drawPin points at a place from a label at height y.
func drawPin(c *svg.Canvas, place svg.Point, y float64, label string) {
	font, x := svg.Font{Bold: true, Mono: true}, place.X+6
	if place.X > c.W/2 {
		font.Anchor, x = svg.End, place.X-6
	}
	c.Arrow(at(place.X, y-4), place, stroke)
	c.Text(at(x, y), label, font)
}

func (o *ownership) segments(pins []int) []segment {
	var segments []segment
	var previous stretch
	for _, s := range o.cut(cutRule{oneBlock: true}, 20, 2, pins).kept {
		if skipped := (interval{previous.hi, s.lo}); skipped.len() > 0 {
			segments = append(segments, segment{
				interval: skipped, paint: svg.Paint{Stroke: "#888", Dashed: true, Radius: 3}, folded: true, least: 76,
				labels: []string{fmt.Sprintf("⋯ %d more", s.ordinal-previous.ordinal-1), "⋯"},
				title:  fmt.Sprintf("%s: %s left out", skipped.named("element"), plural.Count(s.ordinal-previous.ordinal-1, "part")),
			})
		}
		previous = s
		segments = append(segments, o.segment(s))
	}
	// Where the idle threads are just those after the last element's, they hang over the end.
	if last := previous.last; o.Idle > 0 && last.Written() && last.Number()+1+o.Idle == o.Threads && last.Number()+1 == o.array.Len {
		segments = append(segments, segment{
			interval: interval{o.array.Len, o.Threads}, least: 56, folded: o.Idle > 2*o.Block.Count(),
			paint:  svg.Paint{Stroke: string(o.claimColor(last)), Width: 2, Dashed: true, Radius: 3},
			labels: []string{plural.Count(o.Idle, "idle thread"), fmt.Sprint(o.Idle, " idle"), "idle"},
			title:  plural.Count(o.Idle, "idle thread") + " past the end",
		})
	}
	return segments
}

func (o *ownership) segment(s stretch) segment {
	if !s.first.Written() {
		return segment{
			interval: s.interval, paint: hatched, least: 56, title: s.named("element") + ": unwritten",
			labels: []string{fmt.Sprint(s.len(), " unwritten"), "unwritten"},
		}
	}
	name, color := blockName(o.Shape, o.Thread(s.first.Number()).Block), o.claimColor(s.first)
	part := segment{
		interval: s.interval, color: color, paint: solid(color), least: 30,
		labels: []string{"block " + name, name}, title: s.named("element") + ": block " + name,
	}
	if s.first&record.Contested != 0 {
		part.labels, part.title = []string{"contested, last by block " + name, "contested", "!"}, part.title+", contested"
	}
	return part
}

// layOut gives each segment its least width and a share of the rest. A very long
// segment counts as a few typical ones, so that it cannot crowd the others out.
func layOut(segments []segment, top float64) []svg.Box {
	const width = fullWidth - 16
	longest := 0
	for _, s := range segments {
		if s.color != "" {
			longest = max(longest, s.len())
		}
	}
	weights := make([]float64, len(segments))
	var least, weight float64
	for i, s := range segments {
		if !s.folded {
			weights[i] = float64(min(s.len(), max(1, 4*longest)))
		}
		least, weight = least+s.least, weight+weights[i]
	}
	squeeze, spare := min(1, width/least), max(0, width-least)
	boxes := make([]svg.Box, len(segments))
	x := 8.0
	for i, s := range segments {
		boxes[i] = box(x, top, s.least*squeeze+spare*weights[i]/weight, 36)
		x += boxes[i].W
	}
	return boxes
}
