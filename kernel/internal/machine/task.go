// Package machine is the run-time half of the evaluator. Lowered functions are run by
// yaegi, but only their arithmetic, loads, stores and jumps are: calls, closures, defer,
// panic, goroutines, channels and interfaces are done here, in compiled Go.
//
// Every type has a layout, the reflect type that the interpreter works with, which has
// no methods and no unexported fields unless it is a library's. A value gets its dynamic
// type only when it is put in an interface; see [Type].
//
// Code is stopped cooperatively. Loops test a flag, blocking operations also wait for
// their task to be aborted, and the goroutine then leaves by runtime.Goexit, which runs
// deferred calls and which recover cannot catch.
package machine

import (
	"context"
	"fmt"
	"go/token"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"warpbook/kernel/internal/forge"
)

// Cause is why code stopped early.
type Cause int

// The causes.
const (
	Panicked    Cause = iota // Value is the panic's, and Text how it prints
	Interrupted              // the task's context was cancelled
	Exited                   // Value is the status given to os.Exit
	Overflowed               // Value is how deep calls may nest
)

// Stop describes code that stopped early.
type Stop struct {
	Cause Cause
	Value any
	Text  string
	Trace []Call // innermost first
	// Cancelled is whether the task's context had been cancelled by the time it ended.
	Cancelled bool
}

// Call is a function in progress and where it had got to.
type Call struct {
	Function string
	Pos      token.Pos
}

const (
	// cleanupTime is how long the deferred calls of an aborted task may loop.
	cleanupTime = 200 * time.Millisecond
	// abandonTime is how long Run waits for a goroutine that is stuck in a library.
	// If that wakes later, it stops before it runs any more of the cell.
	abandonTime = 700 * time.Millisecond
)

// task is one run of a cell, with all the goroutines that it starts.
type task struct {
	ctx      context.Context // done once the task is aborted; never, if it ends by itself
	cancel   context.CancelFunc
	report   func(*Stop) // told of failures in other goroutines than the first
	maxDepth int

	// Interpreted loops read these. Deferred calls heed only the second.
	aborted, overdue bool

	outcome atomic.Pointer[Stop]
	ended   atomic.Bool
}

// latest owns the goroutines that libraries start and that call back into cells.
var latest atomic.Pointer[task]

// raise sets a flag that the interpreter reads without synchronization, by design.
//
//go:norace
//go:noinline
func raise(flag *bool) { *flag = true }

func (t *task) abort(why *Stop) {
	t.outcome.CompareAndSwap(nil, why)
	raise(&t.aborted)
	t.cancel()
	time.AfterFunc(cleanupTime, func() { raise(&t.overdue) })
}

// Run calls f as a cell, and returns nil unless it stops early. Cancelling ctx before
// then stops it and the goroutines that it started. Failures in those go to report.
func Run(ctx context.Context, report func(*Stop), f func()) *Stop {
	t := newTask(ctx, report)
	latest.Store(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		th := &thread{task: t, first: true}
		th.run(f)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		t.abort(&Stop{Cause: Interrupted})
	case <-t.ctx.Done():
	}
	if ctx.Err() != nil && t.outcome.Load() != nil {
		t.abort(nil) // a launch saw the interrupt first
	}
	select {
	case <-done:
	case <-time.After(abandonTime):
	}
	t.ended.Store(true)
	if t.ctx.Err() != nil {
		latest.Store(newTask(ctx, report))
	}
	outcome := t.outcome.Load()
	if outcome == nil {
		return nil
	}
	if outcome.Cause == Overflowed {
		go debug.FreeOSMemory()
	}
	stop := *outcome
	stop.Cancelled = ctx.Err() != nil
	return &stop
}

func newTask(values context.Context, report func(*Stop)) *task {
	t := &task{report: report, maxDepth: maxDepth()}
	t.ctx, t.cancel = context.WithCancel(context.WithoutCancel(values))
	return t
}

// thread is the state of one goroutine.
type thread struct {
	task    *task
	first   bool // the goroutine that Run started
	exiting bool
	raising bool // a panic may be on its way to the top frame
	top     *frame
	panic   *panicked // the latest panic to leave a frame
}

var threads sync.Map // from forge.Goroutine to *thread

// current returns the calling goroutine's state, or nil if it is not in a cell's code.
func current() *thread {
	value, _ := threads.Load(forge.Goroutine())
	th, _ := value.(*thread)
	return th
}

// register makes th the calling goroutine's state, until the result is called.
func (th *thread) register() (undo func()) {
	id := forge.Goroutine()
	threads.Store(id, th)
	return func() { threads.Delete(id) }
}

// run calls f on th, and reports whether f returned.
func (th *thread) run(f func()) bool {
	defer th.register()()
	p := th.try(nil, f)
	if p != nil {
		th.fail(&Stop{Cause: Panicked, Value: p.value, Trace: p.origin.trace(), Text: fmt.Sprint(p.value)})
	}
	return p == nil
}

func (th *thread) fail(why *Stop) {
	switch {
	case th.first:
		th.task.outcome.CompareAndSwap(nil, why)
	case th.task.ctx.Err() == nil:
		th.task.report(why)
	}
}

func (th *thread) stopFlag() *bool {
	if th.exiting {
		return &th.task.overdue
	}
	return &th.task.aborted
}

// exit ends the goroutine. The first one to do so for an interrupt says where it was.
func (th *thread) exit() {
	if why := th.task.outcome.Load(); th.first && !th.exiting && why != nil && why.Cause == Interrupted {
		th.task.outcome.Store(&Stop{Cause: Interrupted, Trace: th.top.trace()})
	}
	th.exiting = true
	runtime.Goexit()
}

// Halt ends the calling goroutine, whose task has been aborted.
func Halt() { current().exit() }

// Context is done once the calling goroutine's task is aborted. Code that stops
// waiting for that reason must call [Halt].
func Context() context.Context {
	if th := current(); th != nil {
		return th.task.ctx
	}
	return context.Background()
}

// Exit ends the task as os.Exit ends a program: at once, and without deferred calls.
func Exit(status int) {
	th := current()
	if th == nil {
		runtime.Goexit()
	}
	why := &Stop{Cause: Exited, Value: status, Trace: th.top.trace()}
	for f := th.top; f != nil; f = f.caller {
		f.defers = nil
	}
	if th.task.ended.Load() {
		th.fail(why)
	} else {
		th.task.abort(why)
	}
	th.exit()
}
