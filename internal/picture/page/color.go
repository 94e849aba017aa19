package page

import "html/template"

// Color is a background colour in hex. The empty one is the page's own.
type Color string

// The Okabe-Ito colours, which stay apart under every kind of colour blindness.
const (
	Sky    Color = "#56B4E9"
	Orange Color = "#E69F00"
	Green  Color = "#009E73"
	Yellow Color = "#F0E442"
	Pink   Color = "#CC79A7"
	Blue   Color = "#0072B2"
	Red    Color = "#D55E00" // kept for what is wrong
)

// Cycle returns the colour for the nth of many things, such as blocks.
func Cycle(n int) Color {
	colors := [...]Color{Sky, Orange, Green, Yellow, Pink, Blue}
	return colors[n%len(colors)]
}

// Ink is the colour of text that can be read on c.
func (c Color) Ink() string {
	if c == Blue {
		return "#fff"
	}
	return "#000"
}

// Style is the inline style of something filled with c.
func (c Color) Style() template.CSS {
	if c == "" {
		return "background:#8882"
	}
	return template.CSS("background:" + string(c) + ";color:" + c.Ink()) //nolint:gosec // colours are constants
}
