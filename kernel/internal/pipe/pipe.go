// Package pipe is what the supervisor and its worker process say to each other.
//
// Requests and events travel over two pipes, in gob. What cells print travels over two
// more, so that it survives a crash. To keep text and events in order, the worker
// writes a marker into both text pipes before each event, and the supervisor holds
// each pipe at its marker until the event has been dealt with.
package pipe

import "warpbook/internal/cell/output"

// Variable is the environment variable that makes a process a worker. Its value is a
// JSON [Setup]. It is not for users, and the worker hides it from cells.
const Variable = "WARPBOOK_INTERNAL_WORKER"

// Setup tells a worker its ends of the pipes. Cells print to its standard output and
// to Stderr; its standard error is left to the Go runtime's crash report.
type Setup struct {
	Requests, Events, Stderr uintptr
	Token                    string // random, so that no cell prints the marker by chance
}

// Marker returns the bytes that stand for an event in a text pipe. Text seldom ends in
// a NUL, so it is seldom held back for looking like the start of a marker.
func (s Setup) Marker() []byte { return []byte("\x00" + s.Token) }

// LinesVariable is the environment variable that sets how many lines of a cell are shown.
const LinesVariable = "WARPBOOK_MAX_LINES"

// MaxWidgets is how many widgets stay alive; each holds on to all that it draws from.
const MaxWidgets = 100

// Op is what a request asks for.
type Op int

// Each of the first six is answered by one [Done] event before the next is sent.
const (
	Execute Op = iota + 1
	Evaluate
	Complete
	Inspect
	IsComplete
	Redraw
	Interrupt // the request that is running
	Input     // answers an [Ask] event
)

// Request goes from the supervisor to the worker.
type Request struct {
	Op       Op
	Text     string // code, or a line of input
	Number   int    // the cell's number, the cursor, or the question's number
	Widget   int
	Controls []output.Control // the widget's, as they are set
	Release  []int            // widgets that are no longer shown
	EOF      bool             // there is no line of input
}

// Kind is what an event tells.
type Kind int

// The kinds of event.
const (
	Done Kind = iota + 1
	Show
	Draw // what is shown and printed is part of a widget's first picture, which the next Show with a Widget ends
	Progress
	Ask // for a line of input
)

// Event goes from the worker to the supervisor.
type Event struct {
	Kind Kind

	Content  output.Content   // Show; Done, as the value
	Widget   int              // numbers the widget that drew Content, from 1
	Controls []output.Control // those that it came to, each inside the one before

	Text         string // the label of Progress; help; the status of IsComplete
	Count, Total int    // Progress; Count also numbers an Ask
	Answer
}

// Answer is the rest of a [Done] event.
type Answer struct {
	Failure    *Failure
	Matches    []Match
	Start, End int
	Indent     string
	MaxLines   string // the value of LinesVariable, which a cell may have set
}

// Failure is why a cell failed.
type Failure struct {
	Name, Message string
	Traceback     []string
}

// Match is one way to complete.
type Match struct{ Text, Kind, Signature string }
