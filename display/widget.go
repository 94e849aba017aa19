package display

import (
	"slices"

	"warpbook/internal/cell/output"
)

// Slider shows a slider from lo to hi, and under it what draw returns. Moving the slider
// calls draw again and replaces the picture:
//
//	display.Slider("threads per block", 32, 1024, 32, func(threads int) display.Output {
//		return display.Owners(gpu.Launch(gpu.Blocks(n, threads), threads, kernel), out)
//	})
//
// It starts at lo. Where there are no widgets, as in an exported notebook, that picture stands alone.
func Slider(label string, lo, hi, step int, draw func(int) Output) Output {
	switch {
	case lo > hi:
		fail("Slider", "lo (%d) is above hi (%d)", lo, hi)
	case step < 1:
		fail("Slider", "the step is %d; it must be 1 or more", step)
	case draw == nil:
		fail("Slider", "draw is nil; pass a func(value int) display.Output")
	}
	return control("Slider", output.Widget{Label: label, Min: lo, Max: hi, Step: step}, draw)
}

// Choice shows a drop-down of options, and under it what draw returns for the chosen
// one. It starts at the first, and is otherwise like [Slider].
func Choice(label string, options []string, draw func(string) Output) Output {
	switch {
	case len(options) == 0:
		fail("Choice", "there are no options to choose from")
	case draw == nil:
		fail("Choice", "draw is nil; pass a func(option string) display.Output")
	}
	options = slices.Clone(options)
	widget := output.Widget{Label: label, Max: len(options) - 1, Step: 1, Options: options}
	return control("Choice", widget, func(i int) Output { return draw(options[i]) })
}

func control(function string, widget output.Widget, draw func(int) Output) Output {
	widget.Draw = func(value int) output.Content {
		c := output.Of(draw(value))
		if c.Widget != nil {
			fail(function, "draw returned another slider or drop-down; show the two one after the other, and let them share a variable")
		}
		c.Slot, c.Clear = "", false // the control already replaces its picture
		return c
	}
	first := widget.Draw(widget.Min)
	first.Widget = &widget
	return show(first)
}
