// Package protocol speaks version 5.5 of the Jupyter messaging protocol. It knows
// nothing of Go cells or GPUs.
//
// A [Server] owns the five sockets and all that is the same for every language: status
// messages, the execution counter, history, aborting the queue after an error, and
// pacing output. A [Kernel] supplies the language. A [Client] is the other end, enough
// to run notebooks and tests with no Python.
//
// Requests on the shell channel are handled one at a time, in order; the control
// channel is served beside them. The debugger and subshells are not supported.
package protocol

import (
	"context"
	"encoding/json"
)

// Kernel is a language behind a [Server]. Info may be called at any time, the other
// methods one at a time. Their context is cancelled by an interrupt. Cursors are byte
// offsets; the server converts from and to the code points of the protocol.
type Kernel interface {
	Info() Info
	// Execute runs a cell. It may go on using out after it returns, for what
	// background work prints.
	Execute(ctx context.Context, cell Cell, out *Output) *Error
	// Evaluate returns the value of one of a request's user_expressions.
	Evaluate(ctx context.Context, expression string) (Bundle, *Error)
	Complete(ctx context.Context, code string, cursor int) Completion
	Inspect(ctx context.Context, code string, cursor int) (help string, found bool)
	// IsComplete returns "complete", "incomplete", "invalid" or "unknown", and the
	// indentation of the next line of incomplete code.
	IsComplete(ctx context.Context, code string) (status, indent string)
	// Receive takes a message for a comm that was opened with [Output.OpenComm].
	Receive(ctx context.Context, comm string, data json.RawMessage, out *Output)
}

// Info describes a kernel to front ends.
type Info struct {
	Implementation string   `json:"implementation"`
	Version        string   `json:"implementation_version"`
	Language       Language `json:"language_info"`
	Banner         string   `json:"banner"`
}

// Language describes what cells are written in. Notebooks keep it in their metadata.
type Language struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	MIMEType      string `json:"mimetype"`
	FileExtension string `json:"file_extension"`
}

// Cell is code to run.
type Cell struct {
	Code   string
	Number int    // the n of In[n], or 0 if the cell is kept out of the history
	ID     string // the notebook's id of the cell, if the front end gave it
}

// Error is why a cell failed. Front ends show only the traceback, so it must repeat
// the message.
type Error struct {
	Name      string   `json:"ename"`
	Message   string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

// NewError returns an error whose traceback is its message.
func NewError(name, message string) *Error {
	return &Error{Name: name, Message: message, Traceback: []string{message}}
}

// Bundle is one thing to show, in each of its forms.
type Bundle struct {
	Text     string `json:"text/plain"`
	HTML     string `json:"text/html,omitempty"`
	Markdown string `json:"text/markdown,omitempty"`
	PNG      []byte `json:"image/png,omitempty"`
	// Widget is the view of a widget, as the ipywidgets protocol writes it.
	Widget json.RawMessage `json:"application/vnd.jupyter.widget-view+json,omitempty"`
}

// Completion is what may replace the bytes from Start to End.
type Completion struct {
	Matches    []Match
	Start, End int
}

// Match is one way to complete. Kind picks its icon: "function", "variable" and so on.
type Match struct {
	Text, Kind, Signature string
}
