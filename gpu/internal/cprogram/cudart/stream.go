package cudart

import (
	"fmt"
	"strings"
	"time"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/scalar"
)

// MaxStreams is how many a program may have at a time, counting the branches of graphs.
const MaxStreams = 4096

// The handles of the streams that always exist, after null.
const (
	streamLegacy    = 1
	streamPerThread = 2
)

func (r *Runtime) withQueue(stream scalar.Pointer, use func(*queue) *failure) *failure {
	switch stream {
	case 0, streamLegacy:
		return use(r.legacy)
	case streamPerThread:
		return use(r.perThread)
	}
	return with(r, stream, "a stream", use)
}

// mark returns the moment at which all that has been given to q so far is done.
func (r *Runtime) mark(q *queue) moment {
	r.begin(q, r.call, "", noEngine, 0)
	return q.end.clone()
}

// query is a wait that is over, or else fails. A program that asks in a loop lets time pass.
func (r *Runtime) query(m moment) *failure {
	if left := m.time - r.Clock.Now(); left > 0 {
		r.Clock.Pass(left / 1000)
		return &failure{code: notReady}
	}
	r.waitFor(m)
	return nil
}

func (r *Runtime) createStream(at scalar.Pointer, flags, priority int) *failure {
	const nonBlocking = 1
	q := r.newQueue(flags&nonBlocking == 0)
	if r.created++; q.id >= MaxStreams {
		r.SayOnce(fmt.Sprintf("%s failed, though on a card it might not: a program here may have %d streams at a time.", r.call.name, MaxStreams))
		return r.fail(memoryAllocation, "Wait for streams and destroy them when they are done.", "there are too many streams")
	}
	r.overlaps = true
	q.flags, q.priority, q.name = flags, priority, "another stream"
	if written := r.Arguments(r.call.pos, r.call.name); len(written) > 0 {
		if name, plain := strings.CutPrefix(written[0].Text, "&"); plain && !strings.ContainsAny(name, "[(") {
			q.name = "the stream " + name
		} else {
			q.name = fmt.Sprintf("stream number %d, in the order of creation", r.created)
		}
	}
	return r.create(at, q)
}

// hostWork calls a function of the program when the stream gets there.
func (r *Runtime) hostWork(function scalar.Pointer, arguments ...uint64) *work {
	return &work{do: func(q *queue) *failure {
		r.mark(q)
		outer := r.callback
		r.callback = q
		r.CallPointer(function, arguments...)
		r.callback = outer
		return nil
	}}
}

func (r *Runtime) streamAPI() api {
	waiting := func(wait func(moment) *failure) func(args) *failure {
		return func(a args) *failure {
			return r.withQueue(a.Pointer(0), func(q *queue) *failure {
				if q.capture != nil {
					return r.fail(captureUnsupported, "End the capture first.", "the stream is being captured")
				}
				if q == r.legacy {
					return wait(r.blocking)
				}
				return wait(q.end)
			})
		}
	}
	const highestPriority = -5
	return api{
		"cudaDeviceSynchronize":     func(args) *failure { r.waitForAll(); return nil },
		"cudaStreamCreate":          func(a args) *failure { return r.createStream(a.Pointer(0), 0, 0) },
		"cudaStreamCreateWithFlags": func(a args) *failure { return r.createStream(a.Pointer(0), a.Int(1), 0) },
		"cudaStreamCreateWithPriority": func(a args) *failure {
			return r.createStream(a.Pointer(0), a.Int(1), min(0, max(highestPriority, a.Int(2))))
		},
		"cudaStreamDestroy": func(a args) *failure {
			if q, ok := r.handles[a.Pointer(0)].(*queue); ok {
				r.destroyed = append(r.destroyed, q)
			}
			return destroyer[queue](r, "a stream")(a)
		},
		"cudaStreamSynchronize": waiting(func(m moment) *failure { r.waitFor(m); return nil }),
		"cudaStreamQuery":       waiting(r.query),
		"cudaStreamGetFlags": func(a args) *failure {
			return r.withQueue(a.Pointer(0), func(q *queue) *failure { return r.give(a.Pointer(1), 4, q.flags) })
		},
		"cudaStreamGetPriority": func(a args) *failure {
			return r.withQueue(a.Pointer(0), func(q *queue) *failure { return r.give(a.Pointer(1), 4, q.priority) })
		},
		"cudaDeviceGetStreamPriorityRange": func(a args) *failure {
			for i, priority := range []int{0, highestPriority} {
				if a[i] != 0 {
					r.Put(a.Pointer(i), 4, priority)
				}
			}
			return nil
		},
		"cudaStreamAddCallback": func(a args) *failure {
			return r.submit(a.Pointer(0), r.hostWork(a.Pointer(1), a[0], uint64(r.coming), a[2]), false)
		},
		"cudaLaunchHostFunc": func(a args) *failure { return r.submit(a.Pointer(0), r.hostWork(a.Pointer(1), a[2]), false) },
	}
}

// event is a cudaEvent_t.
type event struct {
	moment
	recorded, untimed bool
	capture           *graph // in which it was last recorded, if any
	tails             []*node
}

func (r *Runtime) eventAPI() api {
	const (
		anEvent       = "an event"
		disableTiming = 2
	)
	return api{
		"cudaEventCreate":          func(a args) *failure { return r.create(a.Pointer(0), &event{}) },
		"cudaEventCreateWithFlags": func(a args) *failure { return r.create(a.Pointer(0), &event{untimed: a[1]&disableTiming != 0}) },
		"cudaEventDestroy":         destroyer[event](r, anEvent),
		"cudaEventRecord": func(a args) *failure {
			return with(r, a.Pointer(0), anEvent, func(e *event) *failure {
				return r.withQueue(a.Pointer(1), func(q *queue) *failure {
					if e.capture, e.tails = q.capture, q.tails; q.capture == nil {
						e.moment, e.recorded = r.mark(q), true
					}
					return nil
				})
			})
		},
		"cudaStreamWaitEvent": func(a args) *failure {
			return with(r, a.Pointer(1), anEvent, func(e *event) *failure {
				return r.withQueue(a.Pointer(0), func(q *queue) *failure {
					if e.capture != nil && e.capture.streams != nil {
						e.capture.include(q, e.tails)
					} else {
						q.end.join(e.moment)
						r.mark(q)
					}
					return nil
				})
			})
		},
		"cudaEventSynchronize": func(a args) *failure {
			return with(r, a.Pointer(0), anEvent, func(e *event) *failure { r.waitFor(e.moment); return nil })
		},
		"cudaEventQuery": func(a args) *failure {
			return with(r, a.Pointer(0), anEvent, func(e *event) *failure { return r.query(e.moment) })
		},
		"cudaEventElapsedTime": func(a args) *failure {
			return with(r, a.Pointer(1), anEvent, func(start *event) *failure {
				return with(r, a.Pointer(2), anEvent, func(stop *event) *failure { return r.elapsed(a.Pointer(0), start, stop) })
			})
		},
	}
}

func (r *Runtime) elapsed(result scalar.Pointer, start, stop *event) *failure {
	switch {
	case !start.recorded || !stop.recorded:
		return r.fail(invalidResourceHandle, "Call cudaEventRecord for both first.", "one of the events was never recorded")
	case start.untimed || stop.untimed:
		return r.fail(invalidResourceHandle, "", "one of the events was created with cudaEventDisableTiming")
	case max(start.time, stop.time) > r.Clock.Now():
		return r.fail(notReady, "Call cudaEventSynchronize for the later event first.", "the device has not got to both events yet")
	}
	r.Clock.Measured()
	return r.give(result, 4, process.Float(float64(stop.time-start.time)/float64(time.Millisecond)))
}
