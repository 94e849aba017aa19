package machine

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// This file has the scalar machine's interfaces.

// inlineCache remembers what one instruction does for each of the last few dynamic types.
type inlineCache[T any] struct{ entries atomic.Pointer[[]cached[T]] }

type cached[T any] struct {
	key   int64 // the first word of the interface
	owner *Type // if it is a cell's type, whose form must stay the same
	form  *form
	value T
}

func (c *inlineCache[T]) find(key int64) *T {
	if entries := c.entries.Load(); entries != nil {
		for i := range *entries {
			if e := &(*entries)[i]; e.key == key && (e.owner == nil || e.owner.form.Load() == e.form) {
				return &e.value
			}
		}
	}
	return nil
}

func (c *inlineCache[T]) add(key int64, dynamicType reflect.Type, compute func() T) *T {
	const most = 16
	entries := []cached[T]{{key: key, owner: typeOf(dynamicType)}}
	if entries[0].owner != nil {
		entries[0].form = entries[0].owner.form.Load()
	}
	entries[0].value = compute()
	if old := c.entries.Load(); old != nil {
		entries = append(entries, (*old)[:min(len(*old), most)]...)
	}
	c.entries.Store(&entries)
	return &entries[0].value
}

// method is what a call of an interface's method reaches.
type method struct {
	// For a cell's type.
	slot     *Slot
	isWord   bool
	kind     reflect.Kind
	receiver func(dst, src unsafe.Pointer)

	compiled unsafe.Pointer // for a library's pointer type
}

func findMethod(dynamicType reflect.Type, name string) (m method, signature *Type) {
	if owner := typeOf(dynamicType); owner != nil {
		found, t := owner.form.Load().methods[name], owner.Layout
		return method{slot: found.Slot, isWord: forge.IsWord(t), kind: t.Kind(), receiver: forge.Copier(t)}, found.Signature
	}
	if compiled, ok := dynamicType.MethodByName(name); ok && dynamicType.Kind() == reflect.Pointer {
		m.compiled = forge.Context(compiled.Func)
	}
	return m, nil
}

// closure returns the method's body if that is a routine, and otherwise nil.
func (m *method) closure() *Closure {
	if m.slot != nil {
		if c := m.slot.latest.Load(); c.Code.Routine != nil {
			return c
		}
	}
	return nil
}

// bind gives a call its receiver, from the data word of an interface.
func (m *method) bind(callee *frame, data *unsafe.Pointer) {
	if receiver := callee.code.Routine.params[0].at; m.isWord {
		*callee.pointer(receiver) = *data
	} else {
		m.receiver(callee.at(receiver), *data)
		callee.extend(receiver, m.kind)
	}
}

// Invoke is results = args[0].name(args[1:]), for an interface.
func (b *Builder) Invoke(name string, signature *Type, results, args []Reg) {
	boxed, data := args[0], args[0].Part(8, pointerType)
	s, unbox := newSite(results, append([]Reg{data}, args[1:]...), 1), unboxer(boxed)
	general := applying(Invoke(name, signature), results, args)
	var cache inlineCache[method]
	b.step("invoke "+name, func(f *frame) {
		m := cache.find(*f.i64(boxed.at))
		if m == nil {
			held := reflect.TypeOf(unbox(f))
			if held == nil {
				NilDereference()
			}
			m = cache.add(*f.i64(boxed.at), held, func() method {
				found, has := findMethod(held, name)
				if has != signature {
					found.slot = nil
				}
				return found
			})
		}
		if c := m.closure(); c != nil {
			callee := f.thread.enter(c)
			m.bind(callee, f.pointer(data.at))
			s.call(f, c, callee)
		} else if m.compiled != nil && s.direct != nil {
			s.callDirect(f, m.compiled)
		} else {
			general(f)
			f.poll()
		}
	})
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
		boxed := b.Register(reflect.TypeFor[any]())
		b.Box(boxed, x, t)
		b.Rebox([]Reg{dst}, boxed, (&Type{Layout: dst.Type}).Rebox)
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

// Rebox is results = body(x), for a conversion or an assertion from one interface to another.
// Whether that succeeds, and the first word of its result, depend only on the dynamic type.
func (b *Builder) Rebox(results []Reg, x Reg, body forge.Body) {
	dst, unbox, general := results[0], unboxer(x), applying(body, results, []Reg{x})
	var cache inlineCache[int64]
	b.step("rebox", func(f *frame) {
		key, data := *f.i64(x.at), *f.pointer(x.at + 8)
		first := cache.find(key)
		if first == nil {
			cache.add(key, reflect.TypeOf(unbox(f)), func() int64 { general(f); return *f.i64(dst.at) })
			return
		}
		if *first == 0 {
			data = nil
		}
		if *f.i64(dst.at), *f.pointer(dst.at + 8) = *first, data; len(results) > 1 {
			f.setBool(results[1].at, *first != 0)
		}
	})
}

// Assert is results = x.(t), with one result or two. The body does the same through reflect.
func (b *Builder) Assert(results []Reg, x Reg, t *Type, body forge.Body) {
	if t.Layout.Kind() == reflect.Interface {
		b.Rebox(results, x, body)
		return
	}
	general := applying(body, results, []Reg{x})
	if t.Accepts != nil {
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
