// Package display draws what a GPU launch did, and shows results and controls.
//
// Each function returns an [Output]. A cell shows every Output that is its last
// expression or that a statement discards, in a loop too:
//
//	run := gpu.Launch(gpu.Blocks(n, 256), 256, kernel)
//	display.Owners(run, out, 1337) // who wrote this element?
//	display.Warps(run, 7)          // what did each lane of block 7 do?
//	display.Memory(run)            // why is it slow?
//
// Every picture has a plain-text form that says the same, and needs no script or
// network. A bad argument fails the cell with a message; in a compiled program it panics
// with an error.
package display

import (
	"html"
	"regexp"
	"strings"

	"warpbook/display/internal/picture"
	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
)

func init() {
	host.Pictures.Summary, host.Pictures.Headline = picture.Summary, picture.Headline
	host.Pictures.Launch, host.Pictures.Findings = picture.Launch, picture.Findings
}

type sealed = output.Sealed

// Output is something that a cell can show. The zero value shows nothing.
type Output struct{ sealed }

func show(c output.Content) Output { return Output{output.Seal(c)} }

// String returns the output as plain text: for a control, what it draws at first.
func (o Output) String() string {
	c := output.Of(o)
	if c.Widget != nil {
		c = c.Widget.Settle(nil, func(output.Control) {})
	}
	return c.Text
}

// fail fails the cell over an argument of the named function.
func fail(function, format string, args ...any) {
	host.Fail("DisplayError", "display."+function+": "+format, args...)
}

// HTML shows source as HTML, just as it is. Pass text from elsewhere through
// html.EscapeString first.
func HTML(source string) Output {
	text := source
	for _, rule := range [...]struct{ pattern, replacement string }{
		{`(?is)<(script|style)\b.*?</(script|style)>|<!--.*?-->`, ""},
		{`(?i)<br\b[^>]*>|</(p|div|tr|li|h[1-6])>`, "\n"},
		{`(?i)</t[dh]>`, "\t"},
		{`</?[a-zA-Z!][^>]*>`, ""},
	} {
		text = regexp.MustCompile(rule.pattern).ReplaceAllString(text, rule.replacement)
	}
	if text = strings.TrimSpace(html.UnescapeString(text)); text == "" {
		text = source
	}
	return show(output.Content{Text: text, HTML: source})
}

// Markdown shows source as Markdown, with $formulas$ where the notebook draws them.
func Markdown(source string) Output { return show(output.Content{Text: source, Markdown: source}) }

// Update shows o in the place of what was last shown under the same name, by this cell
// or an earlier one. The first time, it shows o as usual. Use it to animate a result:
//
//	for step := range 100 {
//		gpu.Launch(grid, block, diffuse, heat)
//		display.Update("heat", display.Heatmap(heat, width))
//	}
func Update(name string, o Output) Output {
	c := output.Of(o)
	switch {
	case name == "":
		fail("Update", `the name is empty; give one such as "result", and the same each time`)
	case c.Widget != nil || c.Clear:
		fail("Update", "want a picture or text to show, not a slider, a drop-down or display.Clear()")
	}
	c.Slot = name
	return show(c)
}

// Clear removes all that the cell has printed and shown so far. It does so when the next
// output arrives, so that nothing flickers.
func Clear() Output { return show(output.Content{Clear: true}) }
