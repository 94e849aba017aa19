package page

import (
	"html/template"
	"image/color"
	"math"
	"strconv"
)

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
	rgb := c.RGBA()
	linear := func(v uint8) float64 { return math.Pow(float64(v)/255, 2.2) }
	if luminance := 0.2126*linear(rgb.R) + 0.7152*linear(rgb.G) + 0.0722*linear(rgb.B); luminance < 0.18 {
		return "#fff"
	}
	return "#000"
}

// RGBA is the colour for an image.
func (c Color) RGBA() color.RGBA {
	v, _ := strconv.ParseUint(string(c[1:]), 16, 24)
	return color.RGBA{R: uint8(v >> 16), G: uint8(v >> 8), B: uint8(v), A: 255}
}

// Style is the inline style of something filled with c.
func (c Color) Style() template.CSS {
	if c == "" {
		return "background:#8882"
	}
	return template.CSS("background:" + string(c) + ";color:" + c.Ink()) //nolint:gosec // colours are constants
}
