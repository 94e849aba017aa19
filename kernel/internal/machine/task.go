// Package machine is the run-time half of the evaluator. A lowered function is run by the
// scalar machine, as a [Routine], or else by yaegi. Of yaegi's, only arithmetic, loads, stores
// and jumps are its own: calls, closures, defer, panic, goroutines, channels and interfaces are
// done here, in compiled Go, and alike for both.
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
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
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
	Interrupted              // the task's context was cancelled; Text is what a launch said of it
	Exited                   // Value is the status given to os.Exit
	Overflowed               // Value is how deep calls may nest
	InGoroutine              // only other goroutines failed; Value is true if the task was stopped for that
)

// Stop describes code that stopped early.
type Stop struct {
	Cause Cause
	Value any
	Text  string
	Trace []Call // innermost first
	// Goroutines has the failures of others that came while the task ran.
	Goroutines Failures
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
	report   Report
	maxDepth int

	// Interpreted loops read these. Deferred calls heed only the second.
	aborted, overdue bool

	outcome atomic.Pointer[Stop]
	remark  atomic.Pointer[string] // of a launch that the abort stopped
	spawned atomic.Int64           // goroutines that have not ended
	failed  atomic.Bool

	mu       sync.Mutex
	running  bool
	failures Failures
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

// Run calls f as a cell, and returns nil unless it stops early or a goroutine fails
// meanwhile. Cancelling ctx before then stops it and the goroutines that it started.
func Run(ctx context.Context, report Report, f func()) *Stop {
	if ctx.Err() != nil {
		return &Stop{Cause: Interrupted}
	}
	t := newTask(ctx, report)
	t.running = true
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
	t.awaitGoroutines(done)
	failures := t.end()
	if t.ctx.Err() != nil {
		latest.Store(newTask(ctx, report))
	}
	stop := Stop{Cause: InGoroutine}
	if outcome := t.outcome.Load(); outcome != nil {
		stop = *outcome
	} else if failures.Count == 0 {
		return nil
	}
	if stop.Cause == Overflowed {
		go debug.FreeOSMemory()
	}
	if remark := t.remark.Load(); remark != nil && stop.Cause == Interrupted {
		stop.Text = *remark
	}
	stop.Goroutines = failures
	t.failed.Store(!stop.isSuccess())
	return &stop
}

func (s *Stop) isSuccess() bool { return s.Cause == Exited && s.Value == 0 && s.Goroutines.Count == 0 }

// awaitGoroutines waits a while for the first, for any that an abort is ending, and for
// any that a panic is ending: its deferred calls may have told the cell that it is done.
func (t *task) awaitGoroutines(first <-chan struct{}) {
	deadline := time.Now().Add(abandonTime)
	select {
	case <-first:
	case <-time.After(abandonTime):
	}
	for (unwinding.Load() > 0 || t.ctx.Err() != nil && t.spawned.Load() > 0) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

func newTask(values context.Context, report Report) *task {
	t := &task{report: report, maxDepth: maxDepth()}
	t.ctx, t.cancel = context.WithCancel(context.WithoutCancel(values))
	return t
}

// thread is the state of one goroutine.
type thread struct {
	task      *task
	first     bool // the goroutine that Run started
	exiting   bool
	raising   bool        // a panic may be on its way to the top frame
	unwinding bool        // it counts in the variable of that name
	parked    atomic.Bool // see [Park]
	top       *frame
	panic     *panicked          // the latest panic to leave a frame
	guards    int                // see [thread.guard]
	spare     [spareLists]*frame // lists of routines' frames, linked by caller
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
	defer th.setUnwinding(false)
	p := th.try(nil, f)
	if p == nil {
		return true
	}
	th.exitIfCancelled(p)
	// An interrupt of a later cell stops a launch that is in its way.
	if _, stopped := p.value.(interface{ StoppedLaunch() }); stopped && !th.first && th.task.ctx.Err() == nil {
		th.task.report(&Stop{Cause: Interrupted, Trace: p.origin.trace(), Text: fmt.Sprint(p.value)}, true)
	} else {
		th.fail(&Stop{Cause: Panicked, Value: p.value, Trace: p.origin.trace(), Text: fmt.Sprint(p.value)})
	}
	return false
}

func (th *thread) fail(why *Stop) {
	switch {
	case th.first:
		th.task.outcome.CompareAndSwap(nil, why)
	case th.task.ctx.Err() == nil:
		th.task.goroutineFailed(why)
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
	th.exiting, th.spare = true, [spareLists]*frame{} // they heed the other flag
	runtime.Goexit()
}

// exitIfCancelled ends the goroutine if a panic only tells that its task's abort has stopped
// a launch. A cell cannot recover from that.
func (th *thread) exitIfCancelled(p *panicked) {
	if err, _ := p.value.(error); th.task.ctx.Err() != nil && typeOf(reflect.TypeOf(p.value)) == nil && errors.Is(err, context.Canceled) {
		if text := strings.TrimSpace(strings.TrimPrefix(err.Error(), context.Canceled.Error())); text != "" {
			th.task.remark.CompareAndSwap(nil, &text)
		}
		th.top = p.origin // for the trace
		th.exit()
	}
}

// Halt ends the calling goroutine, whose task has been aborted.
func Halt() { current().exit() }

// Context is done once the calling goroutine's task is aborted. Code that stops
// waiting for that reason must call [Halt].
func Context() context.Context { return ContextOr(context.Background()) }

// ContextOr is [Context], but for a goroutine that is not in a cell's code.
func ContextOr(outside context.Context) context.Context {
	if th := current(); th != nil {
		return th.task.ctx
	}
	return outside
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
	if th.task.isRunning() {
		th.task.abort(why)
	} else if status != 0 {
		th.fail(why)
	}
	th.exit()
}
