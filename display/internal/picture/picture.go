// Package picture draws what a launch did. Each picture is a pure function of a
// launch's record, and comes as HTML and as plain text that says the same.
//
// Pictures stay small however large the launch: they keep the edges and what was
// asked for, and say what they left out. What the record does not know is labelled:
// assumed registers as assumed, a guessed placement as a model. The simulator's own
// running time is never shown.
package picture

import (
	"fmt"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

// fullWidth is the width of a diagram, in pixels, that fills a notebook's output area.
const fullWidth = 860

// title heads a picture with the launch that it is of.
func title(l *record.Launch, text string) page.Title {
	context := shapeOf(l) + " on " + deviceOf(l)
	if l.Kernel != "kernel" { // which stands for no name
		context = clip(l.Kernel, 40) + ": " + context
	}
	if l.Label != "" {
		context = labelOf(l) + ", " + context
	}
	return page.Title{Text: text, Context: context}
}

// shapeOf writes "8 blocks of 256 threads".
func shapeOf(l *record.Launch) string {
	return l.Grid.Size() + " " + plural.Noun(l.Grid.Count(), "block") + " of " + l.Block.Size() + " " + plural.Noun(l.Block.Count(), "thread")
}

func deviceOf(l *record.Launch) string {
	switch {
	case l.Device == nil:
		return "no device"
	case !l.Device.Simulated && !l.OnCard && !l.Refused:
		return "the simulator, in place of " + l.Device.Name
	}
	return l.Device.Label()
}

// faultNote warns that a picture is of a launch that went wrong.
func faultNote(l *record.Launch) page.Part {
	if !hasError(l) {
		return nil
	}
	return page.Callout{Color: page.Red, Parts: page.Group{page.Text("This launch has an error: " + l.Findings[0].Summary)}}
}

func countFact(n int, singular string) page.Fact {
	return page.Fact{Value: strconv.Itoa(n), Label: plural.Noun(n, singular)}
}

// decimal writes a figure with at most the given number of decimals.
func decimal(v float64, decimals int) string {
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if decimals == 0 {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func percent(ratio float64) string { return decimal(100*ratio, 2) + "%" }

// capitalize takes text that starts with an ASCII letter.
func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

func registersOf(l *record.Launch) string {
	text := fmt.Sprintf("%s a thread", plural.Count(l.Registers, "register"))
	if l.RegistersAssumed {
		text += " (assumed)"
	}
	return text
}

func solid(c page.Color) svg.Paint { return svg.Paint{Fill: string(c), Radius: 3} }

// on returns the font of a label on a fill.
func on(c page.Color, size float64) svg.Font { return svg.Font{Size: size, Color: c.Ink()} }

func at(x, y float64) svg.Point { return svg.Point{X: x, Y: y} }

func box(x, y, w, h float64) svg.Box { return svg.Box{X: x, Y: y, W: w, H: h} }

// The paints and fonts of lines, empty things and labels, which follow the theme.
var (
	stroke   = svg.Paint{Stroke: svg.Ink, Width: 1.4}
	outline  = svg.Paint{Stroke: svg.Ink, Opacity: 0.55, Radius: 3}
	hairline = svg.Paint{Stroke: svg.Ink, Opacity: 0.2}
	hatched  = svg.Paint{Hatched: true, Stroke: "#888", Radius: 3}
	caption  = svg.Font{Size: 11, Faint: true}
	tick     = svg.Font{Size: 10, Faint: true, Anchor: svg.Middle}
	rowName  = svg.Font{Size: 11, Faint: true, Anchor: svg.End}
)
