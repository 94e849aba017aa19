package machine

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// Go takes a function and its arguments, and calls it in a new goroutine of the same task.
func Go(args []reflect.Value) []reflect.Value {
	Spawn(func() { apply(args[0], args[1:]) }, func() {})
	return nil
}

// Spawn calls f in a new goroutine of the same task, and then after, however f ends.
func Spawn(f, after func()) {
	th := &thread{task: current().task}
	th.task.spawned.Add(1)
	go func() {
		defer after()
		defer th.task.spawned.Add(-1)
		th.run(f)
	}()
}

// Failures is how many goroutines failed, and why the first did.
type Failures struct {
	First *Stop
	Count int
}

// Report is told of a goroutine's failure that has failed no cell: either none was
// running, or the goroutine's own cell has failed already, as told says.
type Report func(failure *Stop, told bool)

// failureGrace is how long a cell goes on after a goroutine has failed. The others can
// finish their work meanwhile, and a cell that waits for the failed one does not hang.
const failureGrace = time.Second

// goroutineFailed fails the running cell, as the failure would end a compiled program.
func (t *task) goroutineFailed(why *Stop) {
	if told := t.failed.Load(); told || !latest.Load().adopt(why) {
		t.report(why, told)
	}
}

func (t *task) adopt(why *Stop) (adopted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.running {
		return false
	}
	if t.failures.Count++; t.failures.First == nil {
		t.failures.First = why
		time.AfterFunc(failureGrace, func() {
			if t.isRunning() {
				t.abort(&Stop{Cause: InGoroutine, Value: true})
			}
		})
	}
	return true
}

func (t *task) isRunning() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running
}

func (t *task) end() (failures Failures) {
	t.mu.Lock()
	defer t.mu.Unlock()
	failures, t.running, t.failures = t.failures, false, Failures{}
	t.failed.Store(failures.Count > 0)
	return failures
}

// unwinding counts the goroutines, other than cells' first, with a panic that is not yet
// recovered or reported.
var unwinding atomic.Int64

func (th *thread) setUnwinding(now bool) {
	switch {
	case th.first || th.unwinding == now:
	case now:
		th.unwinding = true
		unwinding.Add(1)
	default:
		th.unwinding = false
		unwinding.Add(-1)
	}
}

// world is locked to keep parked goroutines from going on.
var world sync.RWMutex

// Park calls wait, which blocks and touches none of the cells' data.
func Park(wait func()) {
	if th := current(); th != nil {
		th.spare = [spareLists]*frame{} // they hold the variables of functions that may be replaced meanwhile
		th.parked.Store(true)
		defer func() {
			world.RLock()
			th.parked.Store(false)
			world.RUnlock()
		}()
	}
	wait()
}

// whileParked calls f at a moment when every goroutine of the cells is parked, and reports
// whether one came soon.
func whileParked(f func()) bool {
	const patience = 100 * time.Millisecond
	world.Lock()
	defer world.Unlock()
	for deadline := time.Now().Add(patience); !allParked(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	f()
	return true
}

func allParked() bool {
	for _, th := range threads.Range {
		if !th.(*thread).parked.Load() {
			return false
		}
	}
	return true
}
