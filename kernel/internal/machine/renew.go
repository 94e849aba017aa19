package machine

import (
	"reflect"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// Renew gives their latest dynamic types to the boxed values that some variables lead to,
// so that compiled code sees methods that were added after they were boxed. It does not
// look inside channels or libraries' hidden fields, and does nothing while a goroutine
// of an earlier cell keeps running, since that could be changing the same data.
//
// It returns the types of those values and the code of the closures on the way, or nil.
func Renew(addresses []reflect.Value) (reached *Reached) {
	whileParked(func() { reached = renew(addresses) })
	return reached
}

// Reached is what [Renew] came across.
type Reached struct {
	Types map[*Type]bool
	Codes map[*Code]bool
}

func renew(addresses []reflect.Value) *Reached {
	r := renewal{Reached: Reached{map[*Type]bool{}, map[*Code]bool{}}, seen: map[reference]bool{}, boxes: map[reflect.Type]bool{}}
	for _, address := range addresses {
		r.visit(address)
	}
	for len(r.queue) > 0 {
		v := r.queue[len(r.queue)-1]
		r.queue = r.queue[:len(r.queue)-1]
		r.follow(v)
	}
	return &r.Reached
}

type reference struct {
	address unsafe.Pointer
	length  int
	t       reflect.Type
}

type renewal struct {
	Reached
	seen  map[reference]bool
	boxes map[reflect.Type]bool
	queue []reflect.Value
}

// mayBox reports whether a value of type t can lead to an interface.
func (r *renewal) mayBox(t reflect.Type) bool {
	may, known := r.boxes[t]
	if known {
		return may
	}
	r.boxes[t] = true // the safe answer within a recursive type
	switch t.Kind() {
	case reflect.Interface, reflect.Func:
		may = true
	case reflect.Pointer, reflect.Slice, reflect.Array:
		may = r.mayBox(t.Elem())
	case reflect.Map:
		may = r.mayBox(t.Key()) || r.mayBox(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			may = may || f.IsExported() && r.mayBox(f.Type)
		}
	}
	r.boxes[t] = may
	return may
}

// visit renews v in place, and reports whether its own bytes changed.
func (r *renewal) visit(v reflect.Value) (changed bool) {
	if !v.CanInterface() || !r.mayBox(v.Type()) {
		return false
	}
	switch v.Kind() {
	case reflect.Interface:
		return !v.IsNil() && r.rebox(v)
	case reflect.Struct:
		for i := range v.NumField() {
			changed = r.visit(v.Field(i)) || changed
		}
	case reflect.Array:
		for i := range v.Len() {
			changed = r.visit(v.Index(i)) || changed
		}
	case reflect.Func:
		if c := Open(v); c != nil {
			r.Codes[c.Code] = true
			for _, captured := range c.Captured {
				r.visit(copyOf(captured))
			}
		}
	default:
		key := reference{address: v.UnsafePointer(), t: v.Type()}
		if v.Kind() == reflect.Slice {
			key.length = v.Len()
		}
		if !v.IsNil() && !r.seen[key] {
			r.seen[key], r.queue = true, append(r.queue, v)
		}
	}
	return changed
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (r *renewal) rebox(box reflect.Value) bool {
	held := box.Elem()
	layout, latest := held.Type(), held.Type()
	if t := typeOf(held.Type()); t != nil {
		layout, latest, r.Types[t] = t.Layout, t.Dynamic(), true
	}
	copied := copyOf(forge.View(held, layout))
	if changed := r.visit(copied) || latest != held.Type(); !changed || !latest.Implements(box.Type()) {
		return false
	}
	box.Set(forge.View(copied, latest))
	return true
}

// follow renews what a pointer, a slice or a map refers to.
func (r *renewal) follow(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		r.visit(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			r.visit(v.Index(i))
		}
	default:
		for _, old := range v.MapKeys() {
			found := v.MapIndex(old)
			if !found.IsValid() {
				continue // its key holds a NaN
			}
			key, element := copyOf(old), copyOf(found)
			if keyChanged := r.visit(key); r.visit(element) || keyChanged {
				v.SetMapIndex(old, reflect.Value{})
				v.SetMapIndex(key, element)
			}
		}
	}
}
