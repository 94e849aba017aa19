package output

import (
	"fmt"
	"slices"
)

// Control is a slider or, if it has Options, a drop-down.
type Control struct {
	Label          string
	Min, Max, Step int
	Options        []string
	Value          int // a slider's, or an option's index
}

// Widget is a control and what it draws.
type Widget struct {
	Control
	// Draw takes a Value, and may return a further widget. It runs the user's code, so it
	// may print, panic or never return.
	Draw func(value int) Content
}

// Settle draws a widget, and those that it leads to, down to the picture. Each control takes
// the setting of its like in before, and is passed to reach before it is drawn.
func (w *Widget) Settle(before []Control, reach func(Control)) Content {
	const mostControls = 100
	for level := range mostControls {
		c := w.Control
		if level < len(before) && before[level].Label == c.Label {
			c.take(before[level])
		}
		reach(c)
		content := w.Draw(c.Value)
		if w = content.Widget; w == nil {
			content.Slot, content.Clear = "", false // the control already replaces its picture
			return content
		}
	}
	return Content{Text: fmt.Sprintf("There is no picture after %d controls: each one's function returns another.", mostControls)}
}

// take moves c as near as it goes to the setting of another control.
func (c *Control) take(other Control) {
	switch {
	case c.Options == nil && other.Options == nil:
		if c.Value = max(c.Min, min(other.Value, c.Max)); c.Min != other.Min || c.Max != other.Max || c.Step != other.Step {
			c.Value -= (c.Value - c.Min) % c.Step
		}
	case slices.Equal(c.Options, other.Options):
		c.Value = other.Value
	case c.Options != nil && other.Options != nil:
		c.Value = max(0, slices.Index(c.Options, other.Options[other.Value]))
	}
}
