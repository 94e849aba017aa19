package picture

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/cell/output"
)

// The most that a Chart takes.
const (
	MaxSeries = 6
	MaxPoints = 2000 // of one line
	MaxBars   = 48   // of one series
)

const mostListed = 24

// Series is finite values, which are positive along a log axis.
type Series struct {
	Name string
	X, Y []float64
	bare bool // its points are not marked
}

// Chart is lines or bars. Bars stand side by side in the order of their values, over Names.
type Chart struct {
	Title, XLabel, YLabel string
	LogX, LogY, Bars      bool
	Names                 []string
	Series                []Series
}

// Plot draws a chart, with its first values as plain text.
func Plot(chart Chart) output.Content {
	table := page.Table{Columns: []page.Column{{Name: "series"}, {Name: cmp.Or(chart.XLabel, "x"), Number: true}, {Name: cmp.Or(chart.YLabel, "y"), Number: true}}}
	var leftOut page.Note
	for _, s := range chart.Series {
		for i, y := range s.Y {
			if i == mostListed {
				leftOut = page.Note("Left out: all but the first " + strconv.Itoa(mostListed) + " values of a series.")
				break
			}
			table.Add("", s.Name, chart.nameOf(s, i), short(y))
		}
	}
	heading, alt := cmp.Or(chart.Title, "Plot"), "A plot of "+cmp.Or(chart.YLabel, "y")+" against "+cmp.Or(chart.XLabel, "x")
	return page.Render(page.Title{Text: heading}, page.Diagram{Canvas: chart.draw(300), Alt: alt}, page.Printed{table, leftOut})
}

func (chart Chart) nameOf(s Series, i int) string {
	if i < len(chart.Names) {
		return chart.Names[i]
	}
	return short(s.X[i])
}

// short writes a whole number in full, and any other to three digits.
func short(v float64) string {
	if size := math.Abs(v); size < 1e7 && (size >= 100 || v == math.Round(v)) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// axis maps values to pixels.
type axis struct {
	lo, hi, step float64 // logarithms, if log
	from, to     float64
	log          bool
}

// newAxis takes in some values, between round numbers.
func newAxis(values []float64, log bool, from, to float64) axis {
	const ticks = 6
	a := axis{lo: slices.Min(values), hi: slices.Max(values), from: from, to: to, log: log}
	if log {
		a.lo, a.hi = math.Log10(a.lo), math.Log10(a.hi)
	}
	if a.hi-a.lo <= 1e-9*math.Abs(a.hi) || a.hi-a.lo < 1e-290 {
		margin := max(0.5, math.Abs(a.hi)/100)
		a.lo, a.hi = a.lo-margin, a.hi+margin
	}
	rough := (a.hi - a.lo) / ticks
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{10, 5, 2, 1} {
		if factor*power >= rough {
			a.step = factor * power
		}
	}
	if log {
		a.step = max(1, a.step)
	}
	a.lo, a.hi = math.Floor(a.lo/a.step)*a.step, math.Ceil(a.hi/a.step)*a.step
	return a
}

func (a axis) at(v float64) float64 {
	if a.log {
		v = math.Log10(v)
	}
	return a.from + (a.to-a.from)*(v-a.lo)/(a.hi-a.lo)
}

// ticks calls mark with the place and the text of each.
func (a axis) ticks(mark func(place float64, text string)) {
	n := math.Round((a.hi - a.lo) / a.step)
	for i := range int(n) + 1 {
		v := (math.Round(a.lo/a.step) + float64(i)) * a.step
		if a.log {
			v = math.Pow(10, v)
		}
		mark(a.from+(a.to-a.from)*float64(i)/n, strconv.FormatFloat(v, 'g', 7, 64))
	}
}

func (chart Chart) draw(height float64) *svg.Canvas {
	const left, right, top = 70, 620, 28
	bottom := height - 42
	c := &svg.Canvas{W: fullWidth, H: height}
	var xs, ys []float64
	for _, s := range chart.Series {
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
	}
	if chart.Bars && chart.LogY {
		ys = append(ys, slices.Min(ys)/2) // so that the lowest bar shows
	} else if chart.Bars {
		ys = append(ys, 0)
	}
	y := newAxis(ys, chart.LogY, bottom, top)
	y.ticks(func(place float64, text string) {
		c.Line(hairline, at(left, place), at(right, place))
		c.Text(at(left-6, place), text, svg.Font{Size: 10, Faint: true, Anchor: svg.End})
	})
	c.Text(at(4, 10), clip(chart.YLabel, 100), caption)
	c.Text(at((left+right)/2, height-10), clip(chart.XLabel, 90), svg.Font{Size: 11, Faint: true, Anchor: svg.Middle})
	if chart.Bars {
		chart.drawBars(c, y, left, right)
	} else {
		chart.drawLines(c, newAxis(xs, chart.LogX, left, right), y)
	}
	for i, s := range chart.Series {
		if s.Name != "" || len(chart.Series) > 1 {
			key := box(right+24, top+plotPitch*float64(i), 14, 14)
			c.Rect(key, solid(page.Cycle(i)))
			c.Label(key, on(page.Cycle(i), 10), strconv.Itoa(i+1))
			c.Text(at(key.X+20, key.Y+7), clip(s.Name, 30), svg.Font{Size: 11})
		}
	}
	return c
}

func (chart Chart) drawLines(c *svg.Canvas, x, y axis) {
	const mostMarked = 64
	x.ticks(func(place float64, text string) {
		c.Line(hairline, at(place, y.from), at(place, y.to))
		c.Text(at(place, y.from+12), text, tick)
	})
	for n, s := range chart.Series {
		color, points := string(page.Cycle(n)), make([]svg.Point, len(s.Y))
		for i := range points {
			if points[i] = at(x.at(s.X[i]), y.at(s.Y[i])); len(points) <= mostMarked && !s.bare {
				c.Dot(points[i], 3.5, svg.Paint{Fill: color})
			}
		}
		c.Line(svg.Paint{Stroke: color, Width: 2}, points...)
		if end := points[len(points)-1]; len(chart.Series) > 1 { // the number tells the lines apart without colour
			c.Text(at(end.X+7, end.Y), strconv.Itoa(n+1), svg.Font{Size: 10})
		}
	}
}

func (chart Chart) drawBars(c *svg.Canvas, y axis, left, right float64) {
	longest := slices.MaxFunc(chart.Series, func(a, b Series) int { return len(a.Y) - len(b.Y) })
	pitch, base := (right-left)/float64(len(longest.Y)), y.from
	if !y.log {
		base = y.at(0)
	}
	width := 0.8 * pitch / float64(len(chart.Series))
	for n, s := range chart.Series {
		for i, v := range s.Y {
			bar := box(left+pitch*(float64(i)+0.1)+width*float64(n), min(base, y.at(v)), width, math.Abs(base-y.at(v)))
			c.Rect(bar, svg.Paint{Fill: string(page.Cycle(n))})
			c.Label(box(bar.X, bar.Y-14, width, 14), svg.Font{Size: 10}, short(v))
		}
	}
	for i := range longest.Y {
		name := clip(chart.nameOf(longest, i), max(2, int(pitch/tick.Width("x"))))
		c.Label(box(left+pitch*float64(i), y.from+5, pitch, 14), tick, name)
	}
}
