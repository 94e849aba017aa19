package cudart

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
	"warpbook/internal/scalar"
)

// moment is a point in the work: a vector clock (Fidge, Mattern) that counts, for each queue, the
// operations known to be over by then, and the estimated time.
type moment struct {
	counts []int32
	time   time.Duration
}

func (m *moment) join(other moment) {
	m.counts = append(m.counts, make([]int32, max(0, len(other.counts)-len(m.counts)))...)
	for i, n := range other.counts {
		m.counts[i] = max(m.counts[i], n)
	}
	m.time = max(m.time, other.time)
}

func (m moment) clone() moment { return moment{slices.Clone(m.counts), m.time} }

func (m moment) follows(op *operation) bool {
	return op.queue.id < len(m.counts) && m.counts[op.queue.id] >= op.number
}

// queue is a stream.
type queue struct {
	id       int
	blocking bool   // it takes turns with the default stream
	end      moment // of its latest operation
	name     string
	flags    int
	priority int

	capture *graph  // takes its work instead, if not nil
	tails   []*node // what its next node there depends on
}

// operation is a launch, a copy or a fill that has been given to a queue.
type operation struct {
	site
	what   string
	queue  *queue
	number int32
}

// engine is a part of the device that does one thing at a time.
type engine uint8

const (
	noEngine engine = iota // the work can overlap any other
	allSMs
	uploader
	downloader
)

type order struct {
	overlaps          bool // the program has streams, or memory that both sides can reach
	queues            int
	created           int // streams
	destroyed         []*queue
	legacy, perThread *queue
	host              moment // what the host has waited for
	callback          *queue // whose host function is running, if any
	blocking          moment // the end of all work in blocking streams
	all               moment
	engines           [downloader + 1]time.Duration // when each is free
}

// newQueue takes the place in the clocks of a destroyed queue whose work the host has waited for, if there is one.
func (o *order) newQueue(blocking bool) *queue {
	q := &queue{id: o.queues, blocking: blocking, name: "the default stream"}
	over := func(old *queue) bool {
		return old.id >= len(old.end.counts) || o.host.follows(&operation{queue: old, number: old.end.counts[old.id]})
	}
	if i := slices.IndexFunc(o.destroyed, over); i >= 0 {
		q.id = o.destroyed[i].id
		o.destroyed = slices.Delete(o.destroyed, i, i+1)
	} else {
		o.queues++
	}
	return q
}

// begin puts an operation at the end of q.
func (r *Runtime) begin(q *queue, call site, what string, e engine, cost time.Duration) *operation {
	q.end.join(moment{r.host.counts, max(r.Clock.Now(), r.engines[e])})
	if q == r.legacy {
		q.end.join(r.blocking)
	} else if q.blocking {
		q.end.join(r.legacy.end)
	}
	q.end.counts = append(q.end.counts, make([]int32, max(0, q.id+1-len(q.end.counts)))...)
	q.end.counts[q.id]++
	if q.end.time += cost; e != noEngine {
		r.engines[e] = q.end.time
	}
	if r.all.join(q.end); q.blocking {
		r.blocking.join(q.end)
	}
	return &operation{call, what, q, q.end.counts[q.id]}
}

// waitFor has the host wait. It then learns of faults, and what kernels have printed comes out.
func (r *Runtime) waitFor(m moment) {
	r.host.join(m)
	r.Clock.Pass(m.time - r.Clock.Now())
	if r.coming != success {
		r.sticky = r.coming
	}
	r.showPrinted()
}

func (r *Runtime) waitForAll() { r.waitFor(r.all) }

// span is the bytes from lo up to hi.
type span struct{ lo, hi int }

// footprint is bytes that an operation is known to touch. Each list is sorted.
type footprint struct{ reads, writes, atomics []span }

// touch is an operation's use of a block. Its footprint is worked out only if something may race with it.
type touch struct {
	*operation
	footprint func() footprint
}

// maxPending is how many of the latest touches of one block are checked for races.
const maxPending = 64

// overlap returns the first byte that is in both lists.
func overlap(a, b []span) (int, bool) {
	for _, x := range a {
		if i := sort.Search(len(b), func(i int) bool { return b[i].hi > x.lo }); i < len(b) && b[i].lo < x.hi {
			return max(x.lo, b[i].lo), true
		}
	}
	return 0, false
}

// conflict returns a byte that both touch, where the order matters, and what each does to it.
func conflict(earlier, later footprint) (at int, first, second string, found bool) {
	verbs := [...]string{"writes", "updates", "reads"}
	for i, a := range [...][]span{earlier.writes, earlier.atomics, earlier.reads} {
		for j, b := range [...][]span{later.writes, later.atomics, later.reads} {
			if at, found := overlap(b, a); found && (i == 0 || i != j) {
				return at, verbs[i], verbs[j], true
			}
		}
	}
	return 0, "", "", false
}

func (r *Runtime) forgetFinished(b *block) {
	b.pending = slices.DeleteFunc(b.pending, func(t touch) bool { return r.host.follows(t.operation) })
}

// touch notes that op uses b, and reports a race with any earlier operation.
func (r *Runtime) touch(b *block, op *operation, uses func() footprint) {
	r.forgetFinished(b)
	uses = sync.OnceValue(uses)
	for _, earlier := range b.pending {
		if op.queue.end.follows(earlier.operation) {
			continue
		}
		if at, first, second, found := conflict(earlier.footprint(), uses()); found {
			here, there := r.Code.Position(op.pos), r.Code.Position(earlier.pos)
			r.Report(process.Mistake{
				Kind: record.Race, Pos: here, Also: []source.Pos{there},
				Summary: fmt.Sprintf("race between streams on byte %d of %s: %s %s it in %s, and nothing makes that wait for %s at %s, which %s it in %s.",
					at, r.Describe(b.Address()), op.what, second, op.queue.name, earlier.what, process.Line(there), first, earlier.queue.name),
				Fix: "Put both in one stream, or order them: cudaEventRecord after the first, and cudaStreamWaitEvent before the second.",
			})
			break
		}
	}
	b.pending = append(b.pending[max(0, len(b.pending)+1-maxPending):], touch{op, uses})
	r.guard(b)
}

// hostTouches reports an access by host code to bytes that work under way may still be using.
func (r *Runtime) hostTouches(b *block, bytes span, write bool) {
	r.forgetFinished(b)
	access := footprint{reads: []span{bytes}}
	// Beside the host's own atomics, a plain read is the guess for a compare-and-swap.
	atomic := strings.HasPrefix(process.Callee(r.Place().Call), "__sync_")
	if b.hostAtomics = b.hostAtomics || atomic; atomic || b.hostAtomics && !write {
		access = footprint{atomics: access.reads}
	} else if write {
		access = footprint{writes: access.reads}
	}
	for _, t := range slices.Backward(b.pending) {
		if r.callback != nil && r.callback.end.follows(t.operation) {
			continue
		}
		at, verb, _, found := conflict(t.footprint(), access)
		if !found {
			continue
		}
		fix := "Wait first, with cudaDeviceSynchronize()."
		if t.queue != r.legacy {
			fix = "Wait first, with cudaStreamSynchronize for that stream, or cudaDeviceSynchronize()."
		}
		there := r.Code.Position(t.pos)
		m := r.Mistake(record.Race, "A launch or an asynchronous copy returns before its work is done. "+fix,
			"%s byte %d of %s without waiting for %s at %s, which %s it.",
			r.Subject(r.Access(b.Address().Add(bytes.lo), uint64(bytes.hi-bytes.lo), write)), at, r.Describe(b.Address()), t.what, process.Line(there), verb)
		m.Also = []source.Pos{there}
		r.Report(m)
		b.pending = nil // one finding is enough, and the program runs at full speed again
		return
	}
}

// work is something for a stream to do. Its arguments have been checked.
type work struct {
	do func(*queue) *failure
	// The host waits for it in its plain form, or in its Async form too.
	waitsIfPlain, waitsAlways bool
}

// submit gives work to the stream that a handle names.
func (r *Runtime) submit(stream scalar.Pointer, w *work, wait bool) *failure {
	return r.withQueue(stream, func(q *queue) *failure {
		if q.capture != nil {
			q.tails = []*node{q.capture.add(w, q.tails)}
			return nil
		}
		failed := w.do(q)
		if failed == nil && wait {
			r.waitFor(q.end)
		}
		return failed
	})
}
