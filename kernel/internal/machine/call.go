package machine

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// This file has the scalar machine's calls and interfaces.

// Apply is results = body(args), through reflect. It serves all that has no instruction.
func (b *Builder) Apply(name string, body forge.Body, results, args []Reg) {
	b.step(name, applying(body, results, args))
}

func applying(body forge.Body, results, args []Reg) step {
	return func(f *frame) { f.set(results, body(f.get(args))) }
}

// transfer copies registers from one frame to another.
type transfer struct {
	words, pointers []move
	blocks          []block
}

type move struct{ dst, src int32 }

type block struct {
	move
	assign func(dst, src unsafe.Pointer)
}

func newTransfer(dsts, srcs []Reg) (t transfer) {
	const large = 64
	for i, dst := range dsts {
		if dst.Type.Size() > large || dst.Type.Size() < 8 && !IsNarrow(dst.Type) { // a wider read would stall
			t.blocks = append(t.blocks, block{move{dst.at, srcs[i].at}, forge.Copier(dst.Type)})
			continue
		}
		parts := forge.Parts(nil, dst.Type, 0)
		for offset := range registerSize(dst.Type) / 8 {
			list := &t.words
			if slices.Contains(parts, forge.Part{Offset: uintptr(8 * offset), Size: 8, Kind: reflect.UnsafePointer}) {
				list = &t.pointers
			}
			*list = append(*list, move{dst.at + int32(8*offset), srcs[i].at + int32(8*offset)})
		}
	}
	return t
}

// do is short enough for Go to inline.
func (t *transfer) do(dst, src *frame) {
	for _, m := range t.words {
		*(*uint64)(unsafe.Add(unsafe.Pointer(dst), m.dst)) = *(*uint64)(unsafe.Add(unsafe.Pointer(src), m.src))
	}
	for _, m := range t.pointers {
		*(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(dst), m.dst)) = *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(src), m.src))
	}
}

func (t *transfer) doBlocks(dst, src *frame) {
	for _, b := range t.blocks {
		b.assign(dst.at(b.dst), src.at(b.src))
	}
}

// site is a call, which may reach a routine or any other function.
type site struct {
	results, args []Reg
	in, out       transfer
	direct        *forge.Call // nil if the signature does not allow it
	narrow        []narrow    // among the results
}

type narrow struct {
	at   int32
	kind reflect.Kind
}

// newSite leaves it to the caller to give a routine the first few arguments.
func newSite(results, args []Reg, skipped int) *site {
	callee := Builder{size: int(unsafe.Sizeof(frame{}))}
	itsResults, itsParams := convention(results, args, callee.reserve)
	s := &site{
		results: results, args: args, in: newTransfer(itsParams[skipped:], args[skipped:]), out: newTransfer(results, itsResults),
		direct: forge.NewCall(operands(args), operands(results)),
	}
	for _, r := range results {
		if IsNarrow(r.Type) {
			s.narrow = append(s.narrow, narrow{r.at, r.Type.Kind()})
		}
	}
	return s
}

func operands(registers []Reg) (list []forge.Operand) {
	for _, r := range registers {
		list = append(list, forge.Operand{Offset: uintptr(r.at), Type: r.Type})
	}
	return list
}

// call runs a closure. The callee, if it has been entered, is its frame. A panic leaves
// popping that to the [thread.try] that catches it.
//
//go:norace
//go:nocheckptr
func (s *site) call(f *frame, c *Closure, callee *frame) {
	r, th := c.Code.Routine, f.thread
	if r == nil {
		f.set(s.results, th.call(c, f.get(s.args)))
		return
	}
	if callee == nil {
		callee = th.enter(c)
	}
	if s.in.do(callee, f); s.in.blocks != nil {
		s.in.doBlocks(callee, f)
	}
	if r.recovery == nil {
		compute(callee, &r.code[0])
		th.top = f
	} else {
		callee.runGuarded()
	}
	if s.out.do(f, callee); s.out.blocks != nil {
		s.out.doBlocks(f, callee)
	}
	th.release(callee, r)
}

// poll follows a call that can outlast an interrupt, and then return.
func (f *frame) poll() {
	if *f.Stop {
		f.thread.exit()
	}
}

func (s *site) callDirect(f *frame, fn unsafe.Pointer) {
	s.direct.Do(fn, unsafe.Pointer(f))
	for _, r := range s.narrow {
		f.extend(r.at, r.kind)
	}
	f.poll()
}

func (s *site) callReflect(f *frame, fn reflect.Value) {
	f.set(s.results, apply(fn, f.get(s.args)))
	f.poll()
}

// Call is results = fn(args), for a declared function.
func (b *Builder) Call(fn *Slot, results, args []Reg) {
	s := newSite(results, args, 0)
	b.step("call", func(f *frame) { s.call(f, fn.latest.Load(), nil) })
}

// CallCompiled is results = fn(args), for a library's function.
func (b *Builder) CallCompiled(fn reflect.Value, results, args []Reg) {
	s, record := newSite(results, args, 0), forge.Context(fn)
	if numeric, ok := fn.Interface().(func(float64) float64); ok { // most of package math
		dst, x := results[0].at, args[0].at
		b.step("call.math", func(f *frame) { *f.f64(dst) = numeric(*f.f64(x)) })
	} else if s.direct != nil {
		b.step("call.direct", func(f *frame) { s.callDirect(f, record) })
	} else {
		b.step("call.reflect", func(f *frame) { s.callReflect(f, fn) })
	}
}

// CallValue is results = fn(args), for a func value.
func (b *Builder) CallValue(fn Reg, results, args []Reg) {
	s, open := newSite(results, args, 0), opener()
	b.step("call.value", func(f *frame) {
		record := *f.pointer(fn.at)
		if c := open(record); c != nil {
			s.call(f, c, nil)
		} else if record != nil && s.direct != nil {
			s.callDirect(f, record)
		} else {
			s.callReflect(f, f.variable(fn))
		}
	})
}

// method is an entry of an inline cache: what a call of an interface's method does for one dynamic type.
type method struct {
	key int64 // the first word of the interface

	// For a cell's type, while it has this form.
	owner    *Type
	form     *form
	slot     *Slot
	kind     reflect.Kind
	isWord   bool
	receiver func(dst, src unsafe.Pointer)

	compiled unsafe.Pointer // for a library's pointer type
}

// Invoke is results = args[0].name(args[1:]), for an interface.
func (b *Builder) Invoke(name string, signature *Type, results, args []Reg) {
	const mostCached = 16
	boxed, data := args[0], args[0].Part(8, pointerType)
	s, unbox := newSite(results, append([]Reg{data}, args[1:]...), 1), unboxer(boxed)
	general := applying(Invoke(name, signature), results, args)
	var cache atomic.Pointer[[]method]
	cache.Store(new([]method))
	find := func(f *frame) *method {
		known, key := *cache.Load(), *f.i64(boxed.at)
		for i := range known {
			if m := &known[i]; m.key == key && (m.owner == nil || m.owner.form.Load() == m.form) {
				return m
			}
		}
		m := findMethod(reflect.TypeOf(unbox(f)), name, signature)
		m.key = key
		cache.Store(new(append([]method{m}, known[:min(len(known), mostCached)]...)))
		return &m
	}
	b.CheckNil(boxed)
	b.step("invoke "+name, func(f *frame) {
		m := find(f)
		var c *Closure
		if m.slot != nil {
			c = m.slot.latest.Load()
		}
		switch {
		case c != nil && c.Code.Routine != nil:
			callee, receiver, value := f.thread.enter(c), c.Code.Routine.params[0], f.at(data.at)
			if !m.isWord {
				value = *f.pointer(data.at)
			}
			m.receiver(callee.at(receiver.at), value)
			callee.extend(receiver.at, m.kind)
			s.call(f, c, callee)
		case m.compiled != nil && s.direct != nil:
			s.callDirect(f, m.compiled)
		default:
			general(f)
			f.poll()
		}
	})
}

func findMethod(dynamicType reflect.Type, name string, signature *Type) (m method) {
	if m.owner = typeOf(dynamicType); m.owner != nil {
		if m.form = m.owner.form.Load(); m.form.methods[name].Signature == signature {
			t := m.owner.Layout
			m.slot, m.kind, m.isWord, m.receiver = m.form.methods[name].Slot, t.Kind(), forge.IsWord(t), forge.Copier(t)
		}
	} else if compiled, ok := dynamicType.MethodByName(name); ok && dynamicType.Kind() == reflect.Pointer {
		m.compiled = forge.Context(compiled.Func)
	}
	return m
}

// unboxer returns the value of an interface register as an any.
func unboxer(r Reg) func(f *frame) any {
	if r.Type.NumMethod() == 0 {
		return func(f *frame) any { return *(*any)(f.at(r.at)) }
	}
	return func(f *frame) any { return *(*error)(f.at(r.at)) } // all that have methods are laid out alike
}

// Box is dst = x, for an interface and a value of type t.
func (b *Builder) Box(dst, x Reg, t *Type) {
	if dst.Type.NumMethod() > 0 {
		b.Apply("box", t.Box, []Reg{dst}, []Reg{x})
		return
	}
	isWord, assign := forge.IsWord(x.Type), forge.Copier(x.Type)
	b.step("box", func(f *frame) {
		var data unsafe.Pointer
		if isWord {
			data = *f.pointer(x.at)
		} else {
			data = forge.Alloc(x.Type)
			assign(data, f.at(x.at))
		}
		*(*any)(f.at(dst.at)) = forge.Pack(t.Dynamic(), data)
	})
}

// Assert is results = x.(t), with one result or two. The body does the same through reflect.
func (b *Builder) Assert(results []Reg, x Reg, t *Type, body forge.Body) {
	general := applying(body, results, []Reg{x})
	if t.Layout.Kind() == reflect.Interface || t.Accepts != nil {
		b.step("assert", general)
		return
	}
	dst, ok, mayFail := results[0], b.Register(reflect.TypeFor[bool]()), len(results) == 2
	if mayFail {
		ok = results[1]
	}
	unbox, isWord, assign, kind := unboxer(x), forge.IsWord(dst.Type), forge.Copier(dst.Type), dst.Type.Kind()
	b.step("assert", func(f *frame) {
		held := reflect.TypeOf(unbox(f))
		holds := held != nil && t.Is(held)
		switch f.setBool(ok.at, holds); {
		case holds && isWord:
			*f.pointer(dst.at) = *f.pointer(x.at + 8)
		case holds:
			assign(f.at(dst.at), *f.pointer(x.at + 8))
		case mayFail:
			forge.Zero(dst.Type, f.at(dst.at))
		default:
			general(f)
		}
		f.extend(dst.at, kind)
	})
}
