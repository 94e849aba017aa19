package machine

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"warpbook/kernel/internal/forge"
)

// Type is a Go type at run time. Identical types are one *Type.
//
// The Go runtime remembers for good which interfaces a type lacks, so a type that gains
// a method in a later cell gets a new dynamic type. Values boxed before that still have the
// old one; both lead back to the same *Type, and they are updated where they are used.
type Type struct {
	Layout reflect.Type
	// Plain types are those that compiled code has too: their layout is their dynamic type.
	Plain bool
	// Requires has the methods of an interface that a cell wrote. Its layout is any.
	Requires []Method
	// Accepts, if set, is a further test that a value must pass in a type assertion.
	Accepts func(reflect.Value) bool

	form atomic.Pointer[form]
}

// Method is an entry of a method set.
type Method struct {
	Name      string
	Signature *Type
	Slot      *Slot // nil in an interface
}

type form struct {
	dynamic reflect.Type
	methods map[string]Method
}

var dynamicTypes sync.Map // from reflect.Type to *Type, for those that are not plain

// Reify sets the type that values have inside interfaces, and their methods.
func (t *Type) Reify(dynamicType reflect.Type, methods []Method) {
	f := &form{dynamic: dynamicType, methods: make(map[string]Method, len(methods))}
	for _, m := range methods {
		f.methods[m.Name] = m
	}
	t.form.Store(f)
	dynamicTypes.Store(dynamicType, t)
}

// Dynamic returns the type that values have inside interfaces.
func (t *Type) Dynamic() reflect.Type {
	if t.Plain {
		return t.Layout
	}
	return t.form.Load().dynamic
}

// Unload frees what it can of the methods of a type that will seldom be used again.
func (t *Type) Unload() {
	if f := t.form.Load(); f != nil {
		for _, m := range f.methods {
			m.Slot.unload()
		}
	}
}

// Is reports whether t has, or once had, a dynamic type.
func (t *Type) Is(dynamicType reflect.Type) bool {
	return dynamicType == t.Dynamic() || !t.Plain && typeOf(dynamicType) == t
}

func typeOf(dynamicType reflect.Type) *Type {
	value, _ := dynamicTypes.Load(dynamicType)
	t, _ := value.(*Type)
	return t
}

// Updated gives a value that came out of an interface its type's latest dynamic type.
func Updated(v reflect.Value) reflect.Value {
	if t := typeOf(v.Type()); t != nil {
		return forge.View(v, t.Dynamic())
	}
	return v
}

// Box converts a value of type t to an interface.
func (t *Type) Box(args []reflect.Value) []reflect.Value {
	return []reflect.Value{forge.View(args[0], t.Dynamic())}
}

// Rebox converts an interface value to the interface t, which it implements.
func (t *Type) Rebox(args []reflect.Value) []reflect.Value {
	if args[0].IsNil() {
		return []reflect.Value{reflect.Zero(t.Layout)}
	}
	return []reflect.Value{Updated(args[0].Elem())}
}

// Equal compares two interface values.
func Equal(a, b any) bool {
	if a != nil && b != nil && reflect.TypeOf(a) != reflect.TypeOf(b) {
		return Updated(reflect.ValueOf(a)).Interface() == Updated(reflect.ValueOf(b)).Interface()
	}
	return a == b
}

// holds returns v, which came out of an interface, as a t if a type assertion would.
func (t *Type) holds(v reflect.Value) (reflect.Value, bool) {
	switch {
	case !v.IsValid():
	case t.Layout.Kind() == reflect.Interface:
		if v = Updated(v); t.missingMethod(v.Type()) == "" {
			return v, true
		}
	case t.Is(v.Type()):
		if t.Accepts == nil || t.Accepts(v) {
			return forge.View(v, t.Layout), true
		}
	}
	return reflect.Zero(t.Layout), false
}

// missingMethod names a method of the interface t that a dynamic type lacks.
func (t *Type) missingMethod(dynamicType reflect.Type) string {
	if !dynamicType.Implements(t.Layout) {
		for want := range t.Layout.Methods() {
			if !hasMethod(dynamicType, want.Name, want.Type) {
				return want.Name
			}
		}
	}
	dynamic := typeOf(dynamicType)
	for _, want := range t.Requires {
		var has bool
		if dynamic != nil {
			has = dynamic.form.Load().methods[want.Name].Signature == want.Signature || slices.Contains(dynamic.Requires, want)
		} else {
			has = want.Signature.Plain && hasMethod(dynamicType, want.Name, want.Signature.Layout)
		}
		if !has {
			return want.Name
		}
	}
	return ""
}

func hasMethod(t reflect.Type, name string, signature reflect.Type) bool {
	if t.Kind() == reflect.Interface {
		m, _ := t.MethodByName(name)
		return m.Type == signature
	}
	m := reflect.Zero(t).MethodByName(name)
	return m.IsValid() && m.Type() == signature
}

// AssertOK is the type assertion to t that has two results.
func (t *Type) AssertOK(args []reflect.Value) []reflect.Value {
	v, ok := t.holds(args[0].Elem())
	return []reflect.Value{v, reflect.ValueOf(ok)}
}

// Assert returns the type assertion to t from the interface type named from.
func (t *Type) Assert(from string) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		held := args[0].Elem()
		v, ok := t.holds(held)
		switch isInterface := t.Layout.Kind() == reflect.Interface; {
		case ok:
			return []reflect.Value{v}
		case !held.IsValid() && isInterface:
			panic(runtimeError(fmt.Sprintf("interface conversion: interface is nil, not %s", t.Dynamic())))
		case !held.IsValid():
			panic(runtimeError(fmt.Sprintf("interface conversion: %s is nil, not %s", from, t.Dynamic())))
		case isInterface:
			panic(runtimeError(fmt.Sprintf("interface conversion: %s is not %s: missing method %s", held.Type(), t.Dynamic(), t.missingMethod(held.Type()))))
		case held.Type().String() == t.Dynamic().String():
			panic(runtimeError(fmt.Sprintf("interface conversion: %s is %s, not %[2]s (types from different scopes)", from, held.Type())))
		default:
			panic(runtimeError(fmt.Sprintf("interface conversion: %s is %s, not %s", from, held.Type(), t.Dynamic())))
		}
	}
}

// MethodOf returns a method of a cell's value that came out of an interface, and the
// value as its receiver. The slot is nil for a library's value.
func MethodOf(v reflect.Value, name string) (Method, reflect.Value) {
	t := typeOf(v.Type())
	if t == nil {
		return Method{}, v
	}
	return t.form.Load().methods[name], forge.View(v, t.Layout)
}

// Invoke returns a call of a method on the interface value that is its first argument.
func Invoke(name string, signature *Type) forge.Body {
	var compiled sync.Map // from reflect.Type to the method's function
	return func(args []reflect.Value) []reflect.Value {
		if args[0].IsNil() {
			NilDereference()
		}
		held := args[0].Elem()
		var m Method
		if m, args[0] = MethodOf(held, name); m.Signature == signature {
			return m.Slot.call(args)
		}
		cached, _ := compiled.Load(held.Type())
		fn, ok := cached.(reflect.Value)
		if !ok {
			method, found := held.Type().MethodByName(name)
			if !found || typeOf(held.Type()) != nil {
				panic(runtimeError(fmt.Sprintf("method %s of %s was changed or removed after this value was put in an interface", name, held.Type())))
			}
			fn = method.Func
			compiled.Store(held.Type(), fn)
		}
		return apply(fn, args)
	}
}

// Misfit reports whether v, an interface that a cell wrote, holds a value that lacks its
// methods. Compiled code can cause that, as reflect takes such an interface to have none.
func Misfit(v reflect.Value) bool {
	t := typeOf(v.Type())
	return t != nil && !v.IsNil() && t.missingMethod(Updated(v.Elem()).Type()) != ""
}

// HasMethods reports whether t is an interface with methods that a cell wrote.
func HasMethods(t reflect.Type) bool {
	own := typeOf(t)
	return own != nil && len(own.Requires) > 0
}

// Implements is that method of reflect.Type, knowing the interfaces that cells wrote.
func Implements(t, u reflect.Type) bool {
	if HasMethods(u) {
		return typeOf(u).missingMethod(t) == ""
	}
	if !HasMethods(t) || u.Kind() != reflect.Interface {
		return t.Implements(u)
	}
	for want := range u.Methods() {
		if !slices.ContainsFunc(typeOf(t).Requires, func(m Method) bool { return m.Name == want.Name && m.Signature.Layout == want.Type }) {
			return false
		}
	}
	return true
}

// Store sets *target to value, as errors.As does, if a type assertion would allow it.
// It knows the interfaces that cells wrote, which reflect takes to have no methods.
func Store(target reflect.Value, value any) bool {
	t := typeOf(target.Type().Elem())
	if t == nil {
		t = &Type{Layout: target.Type().Elem(), Plain: true}
	}
	v, ok := t.holds(reflect.ValueOf(value))
	if ok {
		reflect.NewAt(t.Layout, target.UnsafePointer()).Elem().Set(v)
	}
	return ok
}
