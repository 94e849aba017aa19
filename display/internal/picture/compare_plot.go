package picture

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/run/record"
)

const (
	maxPlotted = 40
	plotPitch  = 20.0
	plotTop    = 28.0
)

// plot draws a panel of bars for each measure in which the launches differ.
func plot(launches []*record.Launch, measures []measure, remarks []string) page.Part {
	measures = slices.DeleteFunc(slices.Clone(measures), func(m measure) bool {
		return m.name == "threads" || !m.varies() && m.name != "occupancy" && m.name != "time" && m.name != "estimate"
	})
	shown := launches[:min(len(launches), maxPlotted)]
	c := &svg.Canvas{H: plotTop + plotPitch*float64(len(shown)) + 6}
	labels, left := make([]string, len(shown)), 70.0
	for i, l := range shown {
		labels[i] = fmt.Sprintf("#%d: %s", i, tellApart(shown, l))
		left = max(left, rowName.Width(labels[i])+16)
	}
	width := min(260, (fullWidth-left)/float64(len(measures)))
	c.W = left + width*float64(len(measures))
	for i, l := range shown {
		y := plotTop + plotPitch*(float64(i)+0.5)
		c.Text(at(left-8, y), labels[i], svg.Font{Size: 11, Anchor: svg.End})
		if l.Refused {
			c.Text(at(left+4, y), "refused", caption)
		}
	}
	var names []string
	for k, m := range measures {
		m.figures = m.figures[:len(shown)]
		m.drawBars(c, box(left+width*float64(k), plotTop, width, plotPitch*float64(len(shown))), remarks)
		names = append(names, m.name)
	}
	parts := page.Drawn{page.Diagram{Canvas: c, Alt: "Bars of " + strings.Join(names, ", ") + " for each launch in the table"}}
	if len(shown) < len(launches) {
		parts = append(parts, page.Note(fmt.Sprintf("The plot has the first %d launches; the others are left out of it.", len(shown))))
	}
	return parts
}

// tellApart names a launch by the first two things in which the launches differ. The
// grid mostly follows from the block, so it is the last resort.
func tellApart(launches []*record.Launch, l *record.Launch) string {
	if l.Label != "" {
		return labelOf(l)
	}
	var words []string
	blockOf := func(l *record.Launch) string { return "blocks of " + sizeAmong(launches, l.Block) }
	for _, name := range []func(*record.Launch) string{kernelOf, deviceOf, blockOf} {
		if len(words) < 2 && differ(launches, name) {
			words = append(words, clip(name(l), 20))
		}
	}
	if len(words) == 0 {
		return "grid of " + l.Grid.Size()
	}
	return strings.Join(words, ", ")
}

func (m measure) varies() bool {
	texts := map[string]bool{"": true}
	for _, f := range m.figures {
		texts[f.text] = true
	}
	return len(texts) > 2
}

// drawBars draws one panel. The bars start at zero; a launch with a remark is red.
func (m measure) drawBars(c *svg.Canvas, area svg.Box, remarks []string) {
	font := svg.Font{Size: 10}
	top, room := 0.0, area.W
	for _, f := range m.figures {
		top, room = max(top, f.value, f.high), min(room, area.W-font.Width(f.text)-16)
	}
	if m.name == "occupancy" || top == 0 {
		top = 1
	}
	c.Text(at(area.X, 14), m.name, svg.Font{Bold: true})
	c.Line(outline, at(area.X, area.Y), at(area.X, area.Y+area.H))
	x := func(v float64) float64 { return area.X + room*v/top }
	for i, f := range m.figures {
		if f.text == "" {
			continue
		}
		y, color := area.Y+plotPitch*(float64(i)+0.5), page.Sky
		if remarks[i] != "" {
			color = page.Red
		}
		c.Rect(box(area.X, y-7, x(f.value)-area.X, 14), svg.Paint{Fill: string(color)})
		if f.high > f.low {
			c.Lines(stroke, []svg.Point{at(x(f.low), y), at(x(f.high), y)},
				[]svg.Point{at(x(f.low), y-3), at(x(f.low), y+3)}, []svg.Point{at(x(f.high), y-3), at(x(f.high), y+3)})
		}
		c.Text(at(x(max(f.value, f.high))+4, y), f.text, font)
	}
}
