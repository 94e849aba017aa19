// Package output describes what a cell shows, apart from how Jupyter carries it.
package output

// Content is one thing shown, in each form that it has. Text is always complete.
type Content struct {
	Text     string
	HTML     string
	Markdown string
	PNG      []byte
	// Widget, if set, is a control that draws the content when it is shown. Nothing else is set.
	Widget *Widget
	// Slot, if set, makes this content take the place of what was last shown in the
	// same slot, by this cell or an earlier one.
	Slot string
	// Clear removes what the running cell has shown, when its next output arrives.
	// Nothing else is set.
	Clear bool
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
