// Package svg draws diagrams that need no script.
//
// A [Canvas] yields two documents. The still one goes in an <img>, which is all that an
// untrusted notebook shows. The live one goes inline, follows the page's theme, and has
// the parts that answer a click. All text is escaped here; colours and path data are
// the caller's constants and numbers.
package svg

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ink is the colour of text: dark in the still document, the theme's in the live one.
const Ink = "currentColor"

// Point is a place on a canvas, in pixels from the top left.
type Point struct{ X, Y float64 }

// Box is a rectangle.
type Box struct{ X, Y, W, H float64 }

// Top is the middle of the upper edge.
func (b Box) Top() Point { return Point{b.X + b.W/2, b.Y} }

// Bottom is the middle of the lower edge.
func (b Box) Bottom() Point { return Point{b.X + b.W/2, b.Y + b.H} }

// Inset returns the box with each edge moved inwards by d.
func (b Box) Inset(d float64) Box { return Box{b.X + d, b.Y + d, b.W - 2*d, b.H - 2*d} }

// Paint says how a shape is drawn. An empty colour is none.
type Paint struct {
	Fill, Stroke string
	Width        float64 // of the stroke; 1 if zero
	Opacity      float64 // 1 if zero
	Radius       float64 // of a rectangle's corners
	Dashed       bool
	Hatched      bool // a rectangle is, for what is empty or unused
}

// Anchor is the part of a text that lies at its position.
type Anchor string

// The anchors besides the start of the text, which is the zero value.
const (
	Middle Anchor = "middle"
	End    Anchor = "end"
)

// Font says how text is drawn.
type Font struct {
	Size              float64 // 12 if zero
	Color             string  // Ink if empty
	Anchor            Anchor
	Bold, Mono, Faint bool
}

// Width estimates the width of text, erring on the wide side.
func (f Font) Width(text string) float64 {
	em := 0.57
	if f.Mono {
		em = 0.61
	}
	return float64(utf8.RuneCountInString(text)) * f.size() * em
}

func (f Font) size() float64 { return cmp.Or(f.Size, 12) }

// Canvas is a drawing in progress. Its size may be set at any time.
type Canvas struct {
	W, H        float64
	Footer      float64 // more height for the live document alone, where clicks are answered
	still, live strings.Builder
	liveOnly    bool
}

func (c *Canvas) put(markup string) {
	c.live.WriteString(markup)
	if !c.liveOnly {
		c.still.WriteString(markup)
	}
}

// Rect draws a rectangle.
func (c *Canvas) Rect(b Box, p Paint) {
	if p.Hatched {
		c.Hatch(b)
		p.Fill = "#8881" // so that all of it can be clicked
	}
	c.put("<rect" + b.attributes() + p.attributes() + "/>")
}

// Hatch fills boxes with diagonal lines, further apart if there would be very many. It uses
// no <pattern>: a page finds one by its id, and draws nothing if the first with that id is hidden.
func (c *Canvas) Hatch(boxes ...Box) {
	const mostLines = 600
	var joined []Box
	length := 0.0
	for _, b := range boxes {
		if n := len(joined) - 1; n >= 0 && joined[n].X == b.X && joined[n].W == b.W && math.Abs(joined[n].Y+joined[n].H-b.Y) < 0.1 {
			joined[n].H, length = joined[n].H+b.H, length+b.H
		} else {
			joined, length = append(joined, b), length+b.W+b.H
		}
	}
	var lines [][]Point
	for _, b := range joined {
		gap := min(max(6, length/mostLines), max(1, b.W+b.H))
		for along := gap / 2; along < b.W+b.H; along += gap {
			down, across := min(along, b.H), min(along, b.W)
			lines = append(lines, []Point{{b.X + along - down, b.Y + down}, {b.X + across, b.Y + along - across}})
		}
	}
	c.Lines(Paint{Stroke: "#888", Opacity: 0.7}, lines...)
}

// Rects draws many square-cornered rectangles as one shape.
func (c *Canvas) Rects(boxes []Box, p Paint) {
	if len(boxes) == 0 {
		return
	}
	var d strings.Builder
	for _, b := range boxes {
		fmt.Fprintf(&d, "M%vh%sv%sh%sz", Point{b.X, b.Y}, number(b.W), number(b.H), number(-b.W))
	}
	c.put(`<path d="` + d.String() + `"` + p.attributes() + "/>")
}

// Dot draws a circle.
func (c *Canvas) Dot(at Point, radius float64, p Paint) {
	c.put(`<circle cx="` + number(at.X) + `" cy="` + number(at.Y) + `" r="` + number(radius) + `"` + p.attributes() + "/>")
}

// Line draws straight lines through the points.
func (c *Canvas) Line(p Paint, points ...Point) { c.Lines(p, points) }

// Lines draws several lines as one shape.
func (c *Canvas) Lines(p Paint, lines ...[]Point) {
	if len(lines) == 0 {
		return
	}
	var d strings.Builder
	for _, line := range lines {
		command := "M"
		for _, at := range line {
			d.WriteString(command + at.String())
			command = "L"
		}
	}
	c.put(`<path d="` + d.String() + `"` + p.attributes() + "/>")
}

// Curve joins two points, leaving and arriving vertically.
func (c *Canvas) Curve(from, to Point, p Paint) {
	middle := (from.Y + to.Y) / 2
	c.put(fmt.Sprintf(`<path d="M%vC%v %v %v"%s/>`, from, Point{from.X, middle}, Point{to.X, middle}, to, p.attributes()))
}

// Arrow draws a straight arrow.
func (c *Canvas) Arrow(from, to Point, p Paint) {
	length := max(1, math.Hypot(to.X-from.X, to.Y-from.Y))
	dx, dy := (to.X-from.X)/length, (to.Y-from.Y)/length
	base := Point{to.X - 8*dx, to.Y - 8*dy}
	c.Line(p, from, base)
	c.Line(Paint{Fill: p.Stroke, Opacity: p.Opacity}, to, Point{base.X - 4*dy, base.Y + 4*dx}, Point{base.X + 4*dy, base.Y - 4*dx})
}

// Text draws one line of text, centred vertically on its position.
func (c *Canvas) Text(at Point, text string, f Font) {
	size := f.size()
	markup := `<text x="` + number(at.X) + `" y="` + number(at.Y+size*0.35) + `"` +
		when(size != 12, "font-size", number(size)) + when(f.Color != "", "fill", f.Color) +
		when(f.Anchor != "", "text-anchor", string(f.Anchor)) + when(f.Bold, "font-weight", "600") +
		when(f.Mono, "font-family", "Menlo,Consolas,monospace") + when(f.Faint, "opacity", ".72")
	c.put(markup + ">" + escape(text) + "</text>")
}

// Label centres in a box the first of the texts that fits it, if any does.
func (c *Canvas) Label(b Box, f Font, texts ...string) {
	f.Anchor = Middle
	for _, text := range texts {
		if f.Width(text) <= b.W {
			c.Text(Point{b.X + b.W/2, b.Y + b.H/2}, text, f)
			return
		}
	}
}

// Image stretches a PNG over a box.
func (c *Canvas) Image(b Box, png []byte) {
	c.put("<image" + b.attributes() + ` preserveAspectRatio="none" href="data:image/png;base64,` + base64.StdEncoding.EncodeToString(png) + `"/>`)
}

// Item groups what draw draws into one thing that can be pointed at and clicked.
func (c *Canvas) Item(title string, draw func()) {
	c.live.WriteString(`<g class="wb-item" tabindex="-1"><title>` + escape(title) + "</title>")
	draw()
	c.live.WriteString("</g>")
}

// Hotspot gives a part of the drawing a title, for pointing at.
func (c *Canvas) Hotspot(b Box, title string) {
	c.live.WriteString("<rect" + b.attributes() + ` opacity="0"><title>` + escape(title) + "</title></rect>")
}

// OnClick draws what shows only while the Item that it is in is selected.
func (c *Canvas) OnClick(draw func()) { c.liveGroup("wb-click", draw) }

// UntilClick draws what shows only where items can be clicked, until one is.
func (c *Canvas) UntilClick(draw func()) { c.liveGroup("wb-prompt", draw) }

func (c *Canvas) liveGroup(class string, draw func()) {
	c.liveOnly = true
	c.put(`<g class="` + class + `">`)
	draw()
	c.put("</g>")
	c.liveOnly = false
}

// Still returns the drawing on its own white background, with no clickable parts.
func (c *Canvas) Still() string {
	return c.document(c.H, ` color="#1b1b1b"`, `<rect width="100%" height="100%" rx="4" fill="#fff"/>`+c.still.String())
}

// Live returns the drawing for use inside a page.
func (c *Canvas) Live(alt string) string {
	return c.document(c.H+c.Footer, ` role="img" aria-label="`+escape(alt)+`"`, c.live.String())
}

func (c *Canvas) document(height float64, attributes, body string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]s" height="%[2]s" viewBox="0 0 %[1]s %[2]s" `+
		`font-family="Helvetica,Arial,sans-serif" font-size="12" fill="currentColor"%s>%s</svg>`, number(c.W), number(height), attributes, body)
}

func (p Point) String() string { return number(p.X) + " " + number(p.Y) }

func (b Box) attributes() string {
	return ` x="` + number(b.X) + `" y="` + number(b.Y) + `" width="` + number(max(0, b.W)) + `" height="` + number(max(0, b.H)) + `"`
}

func (p Paint) attributes() string {
	if p.Fill == "" {
		p.Fill = "none"
	}
	return ` fill="` + p.Fill + `"` + when(p.Stroke != "", "stroke", p.Stroke) + when(p.Width != 0, "stroke-width", number(p.Width)) +
		when(p.Opacity != 0, "opacity", strconv.FormatFloat(p.Opacity, 'f', -1, 64)) +
		when(p.Radius != 0, "rx", number(p.Radius)) + when(p.Dashed, "stroke-dasharray", "4 3")
}

func when(set bool, name, value string) string {
	if !set {
		return ""
	}
	return " " + name + `="` + value + `"`
}

func number(v float64) string { return strconv.FormatFloat(math.Round(v*10)/10, 'f', -1, 64) }

// escape also replaces the characters that XML forbids: one would blank the whole image.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text))
}
