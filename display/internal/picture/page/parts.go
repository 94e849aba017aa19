package page

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"warpbook/display/internal/picture/svg"
)

// Title opens a picture: what it shows, and of which launch.
type Title struct{ Text, Context string }

func (t Title) html(w *bytes.Buffer) { execute(w, "title", t) }

func (t Title) text() string {
	if t.Context == "" {
		return t.Text
	}
	return t.Text + " (" + t.Context + ")"
}

// Heading opens a section, with an optional remark beside it.
type Heading struct{ Text, Remark string }

func (h Heading) html(w *bytes.Buffer) { execute(w, "heading", h) }

func (h Heading) text() string {
	if h.Remark == "" {
		return "\n" + h.Text
	}
	return "\n" + h.Text + ": " + h.Remark
}

// Text is a paragraph. An empty one is skipped.
type Text string

func (t Text) html(w *bytes.Buffer) { execute(w, "text", t) }
func (t Text) text() string         { return string(t) }

// Note is a quieter paragraph, for what was assumed or left out. An empty one is skipped.
type Note string

func (n Note) html(w *bytes.Buffer) { execute(w, "note", n) }
func (n Note) text() string         { return string(n) }

// Code is lines in a fixed-width font.
type Code []string

func (c Code) html(w *bytes.Buffer) { execute(w, "code", c) }

func (c Code) text() string {
	if len(c) == 0 {
		return ""
	}
	return "  " + strings.Join(c, "\n  ")
}

// Fact is a headline figure. It reads as its value and then its label: "48 idle threads".
type Fact struct {
	Value, Label string
	Alert        bool
}

// Facts is a row of headline figures.
type Facts []Fact

func (f Facts) html(w *bytes.Buffer) { execute(w, "facts", f) }

func (f Facts) text() string {
	phrases := make([]string, len(f))
	for i, fact := range f {
		phrases[i] = fact.Value + " " + fact.Label
	}
	return strings.Join(phrases, "; ")
}

// Key explains one mark of a drawing.
type Key struct {
	Color         Color
	Mark, Meaning string
}

// Legend explains the marks of the drawing above it.
type Legend []Key

func (l Legend) html(w *bytes.Buffer) { execute(w, "legend", l) }
func (Legend) text() string           { return "" }

// Diagram is a drawing. Alt says what it shows; the plain text must come from other parts.
type Diagram struct {
	Canvas *svg.Canvas
	Alt    string
}

func (d Diagram) html(w *bytes.Buffer) {
	execute(w, "diagram", struct {
		Image
		Live template.HTML
	}{
		Image{Type: "image/svg+xml", Data: []byte(d.Canvas.Still()), Alt: d.Alt},
		template.HTML(d.Canvas.Live(d.Alt)), //nolint:gosec // package svg escapes its text
	})
}

func (Diagram) text() string { return "" }

// Image is an encoded image.
type Image struct {
	Type string // its MIME type
	Data []byte
	Alt  string
}

// URL is the image as a data URL.
func (i Image) URL() template.URL {
	return template.URL("data:" + i.Type + ";base64," + base64.StdEncoding.EncodeToString(i.Data)) //nolint:gosec // base64
}

func (i Image) html(w *bytes.Buffer) { execute(w, "image", i) }
func (Image) text() string           { return "" }

// Line is a quoted source line, with Marked picked out between Before and After.
type Line struct {
	Place                 string
	Before, Marked, After string
	Color                 Color
	Remark                string
}

// Source is quoted lines.
type Source []Line

func (s Source) html(w *bytes.Buffer) { execute(w, "source", s) }

func (s Source) text() string {
	lines := make([]string, len(s))
	for i, l := range s {
		lines[i] = fmt.Sprintf("  %s  %s%s%s", l.Place, l.Before, l.Marked, l.After)
		if l.Remark != "" {
			lines[i] += "  ← " + l.Remark
		}
	}
	return strings.Join(lines, "\n")
}
