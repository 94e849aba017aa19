// Package eval runs a notebook's cells. It joins the passes: split, check, lower, run.
//
// Cells print to the process's own os.Stdout and os.Stderr. A Session's methods must
// be called one at a time, except for those of its Program.
package eval

import (
	"context"

	"warpbook/internal/output"
	"warpbook/internal/typed"
)

// Front is the notebook's front end. Its methods may be called from any goroutine.
type Front interface {
	// Show displays content in the running cell, after what was printed before.
	Show(content output.Content)
	// ReadLine asks the user for a line of standard input, and returns it without
	// its newline. It returns io.EOF if the front end cannot ask, and the context's
	// error if the cell is interrupted first.
	ReadLine(ctx context.Context) (string, error)
}

// Error is why a cell failed.
type Error struct {
	Name      string   // such as "CompileError", "Panic" or "Interrupted"
	Message   string   // may have several lines
	Traceback []string // all there is to show, the message included, as plain text
}

func (e *Error) Error() string { return e.Message }

// Session is the state of one notebook.
type Session struct {
	front Front
}

// New returns an empty session. It loads nothing until that is needed.
func New(front Front) *Session { return &Session{front: front} }

// Execute runs a cell, whose positions read In[number]. The content is the value of
// its last expression, or nil. Cancelling ctx interrupts the cell; goroutines that a
// finished cell left behind do not heed it.
func (s *Session) Execute(ctx context.Context, number int, code string) (*output.Content, *Error) {
	const message = "cells cannot run yet"
	return nil, &Error{Name: "CompileError", Message: message, Traceback: []string{message}}
}

// Evaluate returns the value of one expression, and declares nothing.
func (s *Session) Evaluate(ctx context.Context, expression string) (*output.Content, *Error) {
	return s.Execute(ctx, 0, expression)
}

// Call runs f, which may call into cells' code, under the same guards as a cell.
func (s *Session) Call(ctx context.Context, f func()) *Error {
	f()
	return nil
}

// Program returns the source of the cells so far.
func (s *Session) Program() typed.Program { return nil }

// Completion is what may replace the bytes from Start to End.
type Completion struct {
	Matches    []Match
	Start, End int
}

// Match is one way to complete.
type Match struct {
	Text      string
	Kind      string // "function", "variable", "constant", "type", "module", "field" or "keyword"
	Signature string
}

// Complete lists the names that fit at a byte offset in code.
func (s *Session) Complete(code string, cursor int) Completion {
	return Completion{Start: cursor, End: cursor}
}

// Inspect returns plain-text help for the name or call at a byte offset in code.
func (s *Session) Inspect(code string, cursor int) (help string, found bool) { return "", false }

// IsComplete says whether code is "complete", "incomplete" or "invalid", as Jupyter
// spells them, and how to indent the next line of incomplete code.
func (s *Session) IsComplete(code string) (status, indent string) { return "complete", "" }
