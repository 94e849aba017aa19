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
// For several controls above one picture, let draw return another Slider or [Choice].
// What draw prints, its launches' hints and any failure are part of the picture.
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
	return control(output.Control{Label: label, Min: lo, Max: hi, Step: step, Value: lo}, draw)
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
	return control(output.Control{Label: label, Max: len(options) - 1, Step: 1, Options: options}, func(i int) Output { return draw(options[i]) })
}

func control(c output.Control, draw func(int) Output) Output {
	return show(output.Content{Widget: &output.Widget{Control: c, Draw: func(value int) output.Content { return output.Of(draw(value)) }}})
}
