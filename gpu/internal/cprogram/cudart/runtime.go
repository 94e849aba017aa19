// Package cudart is the CUDA runtime API for one program, on one device.
//
// Work is done when it is asked for, whatever its stream. Streams and events only say what is
// ordered, by vector clocks, and when it would have finished. Two pieces of work that touch the
// same bytes with nothing to order them are a race, and so is such an access by the host.
// A kernel's fault and its printing reach the program when it next waits, as on a card.
package cudart

import (
	"context"
	"maps"
	"slices"
	"time"

	"warpbook/gpu/internal/cfront/hostcode"
	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/run/record"
	"warpbook/internal/scalar"
)

type args = process.Args

// Runtime is the state of one program's device.
type Runtime struct {
	*process.Process
	ctx      context.Context
	backend  Backend
	progress func(label string, done, total int)

	call site // the one that is running
	errorState
	order
	launches

	blocks    map[int]*block             // by id
	variables map[int]*hostcode.Variable // by the id of its address and of its symbol
	used      int                        // bytes of device memory
	handles   map[scalar.Pointer]any     // a *queue, *event, *graph or *node
	settings  map[[2]int]int
}

// site is a call of the runtime.
type site struct {
	name string
	pos  scalar.Pos
}

// New returns the runtime of p. Prepare must be called before the program runs.
func New(ctx context.Context, p *process.Process, backend Backend, progress func(label string, done, total int)) *Runtime {
	r := &Runtime{
		Process: p, ctx: ctx, backend: backend, progress: progress,
		blocks: map[int]*block{}, variables: map[int]*hostcode.Variable{}, handles: map[scalar.Pointer]any{}, settings: maps.Clone(defaultSettings),
	}
	r.legacy, r.perThread = r.newQueue(true), r.newQueue(true)
	p.Foreign = r.describe
	return r
}

// api is functions that return a cudaError_t, by name.
type api map[string]func(args) *failure

func succeeds(args) *failure { return nil }

// callCost is about what a call of the runtime takes the host.
const callCost = time.Microsecond

// Natives returns the runtime's functions.
func (r *Runtime) Natives() process.Library {
	all := r.errorNatives()
	for _, part := range []api{r.deviceAPI(), r.memoryAPI(), r.copyAPI(), r.streamAPI(), r.eventAPI(), r.launchAPI(), r.graphAPI()} {
		for name, f := range part {
			all[name] = func(a args) int {
				outer := r.call
				r.call = site{name, r.Where().Pos}
				if err := r.ctx.Err(); err != nil { // a call can take far longer than the steps that it counts for
					r.Stop(err)
				}
				r.Clock.Pass(callCost)
				result := r.sticky
				if result == success || name == "cudaDeviceReset" {
					result = r.conclude(f(a))
				}
				r.call = outer
				return int(result)
			}
		}
	}
	return all
}

// Finish reports what shows only at the program's end. A program that ends in failure is told
// why even the calls that it checked failed.
func (r *Runtime) Finish(failed bool) {
	for _, f := range r.failures {
		if !f.read || failed {
			r.Report(f.mistake())
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.blocks)) {
		r.judgeShortCopy(r.blocks[id])
	}
	if len(r.printed) > 0 && !failed {
		r.Report(process.Mistake{
			Kind: record.LostOutput, Pos: r.Code.Position(r.printedAt), Fix: "Call cudaDeviceSynchronize() after the launch.",
			Summary: "what this kernel prints is lost: the program ends without waiting for it.",
		})
	}
}

// create stores a new handle for object at a pointer.
func (r *Runtime) create(at scalar.Pointer, object any) *failure {
	if at == 0 {
		return r.needsAddress()
	}
	handle := r.MustAllocate(scalar.Foreign, 0, r.call.name).Address()
	r.handles[handle] = object
	r.Put(at, 8, int(handle))
	return nil
}

// lookUp returns what a handle stands for, which messages call what.
func lookUp[T any](r *Runtime, handle scalar.Pointer, what string) (*T, *failure) {
	if object, ok := r.handles[handle].(*T); ok {
		return object, nil
	}
	return nil, r.fail(invalidResourceHandle, "Create it first, and use it only until it is destroyed.", "it needs %s, but is given %s", what, r.Describe(handle))
}

// with calls use for what a handle stands for.
func with[T any](r *Runtime, handle scalar.Pointer, what string, use func(*T) *failure) *failure {
	object, failed := lookUp[T](r, handle, what)
	if failed != nil {
		return failed
	}
	return use(object)
}

func destroyer[T any](r *Runtime, what string) func(args) *failure {
	return func(a args) *failure {
		return with(r, a.Pointer(0), what, func(*T) *failure {
			delete(r.handles, a.Pointer(0))
			r.Free(r.Allocation(a.Pointer(0)))
			return nil
		})
	}
}

// give stores a result of size bytes.
func (r *Runtime) give(at scalar.Pointer, size, value int) *failure {
	if at == 0 {
		return r.needsAddress()
	}
	r.Put(at, size, value)
	return nil
}

func (r *Runtime) needsAddress() *failure {
	return r.fail(invalidValue, "Pass the address of a variable, with &.", "the place for its result is a null pointer")
}

// structure is a struct in the program's memory, whose layout the header gives.
type structure struct {
	r  *Runtime
	at scalar.Pointer
	*tree.Type
}

// structure returns what argument i of the running call points to, or is.
func (r *Runtime) structure(a args, i int) structure {
	t := r.Code.Natives[r.call.name].Params[i].Type
	if t.Kind == tree.Pointer {
		t = t.Elem
	}
	return structure{r, a.Pointer(i), t}
}

func (s structure) field(name string) structure {
	f := s.Fields[slices.IndexFunc(s.Fields, func(f *tree.Field) bool { return f.Name == name })]
	return structure{s.r, s.at.Add(f.Offset), f.Type}
}

func (s structure) element(i int) structure { return structure{s.r, s.at.Add(i * s.Elem.Size), s.Elem} }

func (s structure) get(name string) int {
	f := s.field(name)
	return int(s.r.Load(f.at, f.Size))
}

func (s structure) pointer(name string) scalar.Pointer { return scalar.Pointer(s.get(name)) }

func (s structure) put(value int) { s.r.Put(s.at, s.Size, value) }

func (s structure) zero() { clear(s.r.Write(s.at, uint64(s.Size))) }

// Close gives back the program's memory, which the records of its launches would otherwise keep.
func (r *Runtime) Close() {
	for _, b := range r.blocks {
		if b.buffer != nil {
			b.buffer.Free()
		}
	}
}
