// Package output describes what a cell shows, apart from how Jupyter carries it.
package output

// Content is one thing shown, in each form that it has. Text is always complete.
type Content struct {
	Text     string
	HTML     string
	Markdown string
	PNG      []byte
	// Widget, if set, is a control that redraws this content; the other fields are
	// then the drawing for its first value.
	Widget *Widget
}

// Widget is a slider or, if it has Options, a drop-down.
type Widget struct {
	Label          string
	Min, Max, Step int
	Options        []string
	// Draw takes a slider's value or an option's index. It runs the user's code,
	// so it may print, panic or never return.
	Draw func(value int) Content
}

// Sealed holds Content inside an exported type without adding to its API: embed it
// under an unexported alias, and read it back with [Of].
type Sealed struct{ held Content }

// Seal wraps c.
func Seal(c Content) Sealed { return Sealed{c} }

func (s Sealed) content() Content { return s.held }

// Holder is any type that embeds [Sealed].
type Holder interface{ content() Content }

// Of returns the content that h holds.
func Of(h Holder) Content { return h.content() }
