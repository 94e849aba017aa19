// Package session runs a notebook's cells. It joins the passes: split, check, lower, run.
//
// Cells print to the process's own os.Stdout and os.Stderr. A Session's methods must
// be called one at a time, except for those of its Program.
package session

import (
	"context"
	"fmt"
	"go/parser"
	"log"
	"os"
	"sync/atomic"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/lower"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
	"warpbook/kernel/internal/typecheck"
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
	front    Front
	notebook *typecheck.Notebook
	program  *lower.Program
	late     atomic.Pointer[lateFailure]
}

// New returns an empty session. It loads nothing until that is needed.
func New(front Front) *Session {
	log.SetOutput(os.Stderr) // package log took the process's stderr before the worker replaced it
	s := &Session{front: front, notebook: typecheck.New()}
	s.program = lower.New(s.notebook, s.show)
	return s
}

// Execute runs a cell, whose positions read In[number]. The content is the value of
// its last expression, or nil. Cancelling ctx interrupts the cell; goroutines that a
// finished cell left behind do not heed it.
func (s *Session) Execute(ctx context.Context, number int, code string) (result *output.Content, err *Error) {
	defer catchOwnFault(&err)
	s.program.Collect()
	late := s.takeLateFailure()
	if result, err = s.dispatch(ctx, fmt.Sprintf("In[%d]", number), code); err == nil && late != nil {
		return result, late
	}
	return result, err
}

// Evaluate returns the value of one expression, and declares nothing.
func (s *Session) Evaluate(ctx context.Context, expression string) (result *output.Content, err *Error) {
	defer catchOwnFault(&err)
	if _, err := parser.ParseExpr(expression); err != nil {
		return nil, newError("CompileError", fmt.Sprintf("not an expression: %v", err))
	}
	return s.execute(ctx, "expression", expression)
}

func (s *Session) execute(ctx context.Context, name, code string) (*output.Content, *Error) {
	if ctx.Err() != nil {
		return nil, newError("Interrupted", "the cell was interrupted before it began")
	}
	checked, cell, refused := s.compile(ctx, name, code)
	if len(refused) > 0 && ctx.Err() != nil { // in a download
		return nil, newError("Interrupted", "the cell was interrupted before it began")
	}
	if len(refused) > 0 {
		return nil, compileError(refused)
	}
	for _, warning := range checked.Warnings {
		host.Current().Notice(warning)
	}
	// An abandoned goroutine may still be running when these are read.
	var result atomic.Pointer[output.Content]
	var finished atomic.Int64
	cell.Result = func(values []any) { result.Store(describe(values)) }
	cell.Finished = func(count int) { finished.Store(int64(count)) }
	var ended atomic.Bool
	err := s.Call(ctx, func() { cell.Run(); ended.Store(true) })
	checked.Stopped(int(finished.Load()))
	if err == nil && checked.IsTest && !ended.Load() {
		err = newError("Exit", "the test was ended early, as by os.Exit(0), so it has not passed")
	}
	if err != nil {
		return nil, err
	}
	return result.Load(), nil
}

// compile readies a cell to run, or else changes nothing.
func (s *Session) compile(ctx context.Context, name, code string) (checked *typecheck.Cell, cell *lower.Cell, refused source.Errors) {
	if checked, refused = s.notebook.Check(ctx, name, code); len(refused) > 0 {
		return nil, nil, refused
	}
	defer func(checked *typecheck.Cell) {
		if cell == nil {
			checked.Undo()
		}
	}(checked)
	if typed.CheckKernel != nil {
		for _, kernel := range checked.Kernels {
			refused = append(refused, typed.CheckKernel(s.program, kernel)...)
		}
	}
	if len(refused) == 0 {
		cell, refused = s.program.Load(checked)
	}
	return checked, cell, typecheck.Tidy(refused)
}

// Call runs f, which may call into cells' code, under the same guards as a cell.
func (s *Session) Call(ctx context.Context, f func()) *Error {
	stop := machine.Run(native.WithInput(ctx, s.front.ReadLine), s.reportGoroutine, f)
	if stop == nil {
		return nil
	}
	return s.runError(stop)
}

// Context is done once the calling goroutine's cell is interrupted or otherwise stopped.
// For a goroutine that is no cell's it is outside.
func (s *Session) Context(outside context.Context) context.Context { return machine.ContextOr(outside) }

// Program returns the source of the cells so far.
func (s *Session) Program() typed.Program { return s.program }
