// Package host is how gpu, display and check reach the notebook that calls them.
// A worker process serves one notebook, so there is one per process; a compiled
// program has none.
package host

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"warpbook/internal/cell/typed"
	"warpbook/internal/run/record"
)

// Notebook is what the code in a cell runs in. Its methods may be called from any goroutine.
type Notebook interface {
	// Program is the source of the cells so far, or nil outside a notebook.
	Program() typed.Program
	// Context is cancelled when the running cell is interrupted. A launch that is
	// stopped by it panics with an error that wraps the context's, and says how far it had got.
	Context() context.Context
	// Stdout takes what GPU threads print.
	Stdout() io.Writer
	// Report shows findings of a launch, leaving out the warnings and hints that the
	// running cell has already shown for the same kind and source position.
	Report(launch *record.Launch, findings []record.Finding)
	// Reported reports whether the running cell has shown all the findings of a launch.
	Reported(launch *record.Launch) bool
	// Notice shows a remark that is no error, never on stderr.
	Notice(text string)
	// Progress tells of long work. The notebook shows one line and updates it in place,
	// a few times a second at most; done == total ends it.
	Progress(label string, done, total int)
}

var attached atomic.Pointer[Notebook]

// Attach makes n the notebook of this process, and returns a function that undoes it.
func Attach(n Notebook) (detach func()) {
	previous := attached.Swap(&n)
	return func() { attached.Store(previous) }
}

// Current returns the attached notebook, or else [Standalone].
func Current() Notebook {
	if n := attached.Load(); n != nil {
		return *n
	}
	return Standalone{}
}

// Standalone stands in for the notebook in a compiled program.
type Standalone struct{}

// Program returns nil: a compiled program's kernels come from gpu.Compile.
func (Standalone) Program() typed.Program { return nil }

// Context is never cancelled.
func (Standalone) Context() context.Context { return context.Background() }

// Stdout is the process's own.
func (Standalone) Stdout() io.Writer { return os.Stdout }

// Report does nothing: a program reads Run.Findings.
func (Standalone) Report(*record.Launch, []record.Finding) {}

// Reported is always false.
func (Standalone) Reported(*record.Launch) bool { return false }

// Notice writes to the process's stderr, as there is no cell to grade.
func (Standalone) Notice(text string) { fmt.Fprintln(os.Stderr, text) }

// Progress does nothing.
func (Standalone) Progress(string, int, int) {}

// Failure is the panic value with which gpu, display and check fail a cell. The
// notebook shows its message as it is, not as a crash.
type Failure struct {
	Name    string // the kind of failure, such as "LaunchError"
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Fail fails the running cell, or panics in a compiled program.
func Fail(name, format string, args ...any) {
	panic(&Failure{Name: name, Message: fmt.Sprintf(format, args...)})
}
