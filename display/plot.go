package display

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"warpbook/display/internal/picture"
	"warpbook/gpu"
	"warpbook/internal/run/estimate"
)

// Axes says how [Plot] draws. The zero value is lines on linear axes.
type Axes struct {
	Title, X, Y      string // X and Y label the axes
	LogX, LogY, Bars bool
}

// Series is one line, or one set of bars.
type Series struct {
	Name string
	// X is a slice of numbers, or for bars of strings too. If it is nil the values are
	// numbered from 0, except that bars of runs take their labels.
	X any
	// Y is a slice of numbers, or a []*gpu.Run for their microseconds: the card's if it
	// timed all the runs of the plot, and otherwise estimates.
	Y any
}

// Plot draws up to 6 series, as lines of up to 2000 points or as up to 48 bars each:
//
//	sizes := []int{32, 64, 128, 256}
//	runs := gpu.Sweep(gpu.Shapes(n, 32, 64, 128, 256), kernel)
//	display.Plot(display.Axes{X: "threads a block", LogX: true}, display.Series{X: sizes, Y: runs})
func Plot(axes Axes, series ...Series) Output {
	if len(series) == 0 || len(series) > picture.MaxSeries {
		fail("Plot", "it draws from 1 to %d series, not %d", picture.MaxSeries, len(series))
	}
	chart := picture.Chart{Title: axes.Title, XLabel: axes.X, YLabel: axes.Y, LogX: axes.LogX, LogY: axes.LogY, Bars: axes.Bars}
	most, measured := picture.MaxPoints, allTimed(series)
	if axes.Bars {
		most = picture.MaxBars
	}
	for i, s := range series {
		drawn, names := picture.Series{Name: s.Name}, []string(nil)
		if runs, ok := s.Y.([]*gpu.Run); ok {
			drawn.Y, names = microseconds(runs, measured)
			if chart.YLabel = "µs, estimated"; measured {
				chart.YLabel = "µs on the card"
			}
			if axes.Y != "" {
				chart.YLabel = axes.Y + " (" + chart.YLabel + ")"
			}
			s.Y = drawn.Y
		}
		drawn.Y = numbers(fmt.Sprintf("Y of series %d", i), s.Y, most, axes.LogY)
		given, named := s.X.([]string)
		if s.X == nil || named && axes.Bars {
			if drawn.X = make([]float64, len(drawn.Y)); named {
				drawn.X, names = make([]float64, len(given)), given
			} else if axes.LogX && !axes.Bars {
				fail("Plot", "series %d has no X, and a log axis cannot number its values from 0", i)
			}
			for k := range drawn.X {
				drawn.X[k] = float64(k)
			}
		} else {
			drawn.X, names = numbers(fmt.Sprintf("X of series %d", i), s.X, most, axes.LogX && !axes.Bars), nil
		}
		if len(drawn.X) != len(drawn.Y) {
			fail("Plot", "series %d has %d values in X and %d in Y", i, len(drawn.X), len(drawn.Y))
		}
		if axes.Bars && i > 0 && s.X != nil && !reflect.DeepEqual(s.X, series[0].X) {
			fail("Plot", "bars stand over the X of the first series, and series %d has another", i)
		}
		if chart.Series = append(chart.Series, drawn); axes.Bars && i == 0 {
			chart.Names = names
		} else if axes.Bars {
			copy(drawn.X, chart.Series[0].X)
		}
	}
	return show(picture.Plot(chart))
}

func allTimed(series []Series) bool {
	for _, s := range series {
		runs, _ := s.Y.([]*gpu.Run)
		for _, run := range runs {
			if !recordOf("Plot", run).OnCard {
				return false
			}
		}
	}
	return true
}

func microseconds(runs []*gpu.Run, measured bool) (times []float64, names []string) {
	for i, run := range runs {
		l := recordOf("Plot", run)
		took := l.Elapsed
		if e := estimate.Of(l); !measured && e == nil {
			fail("Plot", "run %d has no estimate, as it was not checked. %s", i, l.WhyUnchecked)
		} else if !measured {
			took = e.Time
		}
		times, names = append(times, took.Seconds()*1e6), append(names, cmp.Or(l.Label, fmt.Sprint("#", i)))
	}
	return times, names
}

func numbers(what string, values any, most int, positive bool) []float64 {
	const largest = 1e300
	v := reflect.ValueOf(values)
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		fail("Plot", "%s must be a slice of numbers, not %T", what, values)
	}
	if v.Len() == 0 || v.Len() > most {
		fail("Plot", "%s has %d values; give from 1 to %d", what, v.Len(), most)
	}
	list := make([]float64, v.Len())
	for i := range list {
		if e := v.Index(i); e.CanInt() || e.CanUint() || e.CanFloat() {
			list[i] = e.Convert(reflect.TypeFor[float64]()).Float()
		} else {
			fail("Plot", "%s must be a slice of numbers, not %T", what, values)
		}
		if math.IsNaN(list[i]) || math.Abs(list[i]) > largest {
			fail("Plot", "%s has %v at index %d, which has no place on an axis", what, list[i], i)
		} else if positive && list[i] <= 0 {
			fail("Plot", "%s has %v at index %d, and a log axis takes only positive numbers", what, list[i], i)
		}
	}
	return list
}
