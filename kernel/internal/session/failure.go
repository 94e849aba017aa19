package session

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/source"
	"warpbook/internal/plural"
	"warpbook/kernel/internal/machine"
)

func newError(name, message string, more ...string) *Error {
	if where, _, _ := strings.Cut(message, ": "); len(more) > 0 && more[0] == "  at "+where {
		more = more[1:] // the message has just said so
	}
	return &Error{Name: name, Message: message, Traceback: append(strings.Split(message, "\n"), more...)}
}

const ownFault = "this is a bug in Warpbook, not in your code; please report it with the cell: "

func catchOwnFault(err **Error) {
	if r := recover(); r != nil {
		*err = newError("InternalError", fmt.Sprint(ownFault, r), strings.Split(string(debug.Stack()), "\n")...)
	}
}

func compileError(refused source.Errors) *Error {
	return &Error{Name: "CompileError", Message: refused.Error(), Traceback: refused.Lines()}
}

// runError explains why a cell stopped. It is nil for os.Exit(0).
func (s *Session) runError(stop *machine.Stop) *Error {
	own := s.ownError(stop)
	if stop.Goroutines.Count == 0 {
		return own
	}
	err := s.ownError(stop.Goroutines.First)
	err.Traceback = append(err.Traceback, "This happened in a goroutine, and fails the cell that was running.")
	if more := stop.Goroutines.Count - 1; more > 0 {
		err.Traceback = append(err.Traceback, plural.Count(more, "more goroutine")+" failed too.")
	}
	switch {
	case own != nil:
		err.Traceback = append(append(err.Traceback, "The cell itself then ended with:"), own.Traceback...)
	case stop.Value == true:
		err.Traceback = append(err.Traceback, "The cell was stopped a second later; variables are kept.")
	}
	return err
}

// ownError explains why one goroutine stopped.
func (s *Session) ownError(stop *machine.Stop) *Error {
	where, trace := s.traceback(stop.Trace)
	switch stop.Cause {
	case machine.InGoroutine:
		return nil
	case machine.Exited:
		if stop.Value == 0 {
			return nil
		}
		return newError("Exit", fmt.Sprintf("%sexit status %d: os.Exit or log.Fatal ended the cell; variables are kept", where, stop.Value), trace...)
	case machine.Overflowed:
		return newError("StackOverflow", fmt.Sprintf("%sstack overflow: calls are nested more than %d deep; does the recursion ever end?", where, stop.Value), trace...)
	case machine.Panicked:
		if failure, ok := stop.Value.(*host.Failure); ok {
			return newError(failure.Name, failure.Message, trace...)
		}
		if fault, ok := stop.Value.(*machine.Fault); ok {
			return newError("InternalError", ownFault+fault.Message, trace...)
		}
		return newError("Panic", where+"panic: "+stop.Text, trace...)
	}
	return newError("Interrupted", strings.TrimSpace("the cell was interrupted; variables are kept\n"+stop.Text), trace...)
}

// traceback lists the calls in progress in the user's code, innermost first, and gives
// the first one's position as the start of a message.
func (s *Session) traceback(calls []machine.Call) (where string, lines []string) {
	const most = 10
	for shown := 0; len(calls) > 0; {
		call, repeats := calls[0], 1
		for repeats < len(calls) && calls[repeats] == call {
			repeats++
		}
		pos := s.notebook.Position(call.Pos)
		if pos.Valid() && shown == most {
			return where, append(lines, fmt.Sprintf("  and %d more calls", len(calls)))
		}
		if calls = calls[repeats:]; !pos.Valid() {
			continue
		}
		shown++
		where = cmp.Or(where, pos.String()+": ")
		heading := "  at " + pos.String()
		if call.Function != "" {
			heading += ", in " + call.Function
		}
		if repeats > 1 {
			heading += fmt.Sprintf(" (%d times)", repeats)
		}
		lines = append(append(lines, heading), pos.Quote(false)...)
	}
	return where, lines
}

// lateFailure is a goroutine's failure while no cell ran.
type lateFailure struct {
	*Error
	at time.Time
}

// betweenCells is the longest gap that counts as part of a run of cells, as in Run All.
const betweenCells = time.Second

// reportGoroutine tells of a failure that has failed no cell, and keeps it for the next.
func (s *Session) reportGoroutine(stop *machine.Stop, told bool) {
	err := s.ownError(stop)
	if !told {
		s.late.Store(&lateFailure{err, time.Now()})
	}
	fmt.Fprintf(os.Stderr, "a goroutine has stopped: %s\n", strings.Join(err.Traceback, "\n"))
}

// takeLateFailure returns the failure that a cell which starts now has only just missed, or nil.
func (s *Session) takeLateFailure() *Error {
	late := s.late.Swap(nil)
	if late == nil || time.Since(late.at) > betweenCells {
		return nil
	}
	return &Error{late.Name, late.Message, append(slices.Clip(late.Traceback), "This happened in a goroutine just before this cell began. The cell itself ran to its end.")}
}
