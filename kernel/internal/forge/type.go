// Package forge makes run-time types that package reflect cannot: named ones, recursive
// ones, and ones with unexported fields or with methods. A cell's value in an interface
// has such a type, so fmt, encoding/json, errors and sort treat it as they would in a
// compiled program, with no stand-in for any of them.
//
// A forged type is a copy of the descriptor of a type with the same memory layout, with
// other names and children. This is the only package that knows how the Go runtime lays
// out descriptors and func values; [Verify] tells if a Go release changes that. Forged
// types are never freed, as with those that reflect makes.
package forge

import (
	"encoding/binary"
	"go/token"
	"hash/fnv"
	"reflect"
	"sync"
	"unsafe"
)

// header is the start of every descriptor.
type header struct {
	_            uintptr // the size
	pointerBytes uintptr
	hash         uint32
	flags        uint8
	_, _, _      uint8 // two alignments and the kind
	equal        func(x, y unsafe.Pointer) bool
	_            uintptr // the pointer mask
	name         int32
	pointerTo    int32
}

const (
	flagUncommon = 1 << iota
	flagExtraStar
	flagNamed
)

// uncommon follows the part of a descriptor that depends on its kind.
type uncommon struct {
	pkgPath           int32
	methods, exported uint16
	offset            uint32
	_                 uint32
}

type structBody struct {
	pkgPath *byte
	fields  []structField
}

type structField struct {
	name   *byte
	typ    unsafe.Pointer
	offset uintptr
}

const (
	word       = unsafe.Sizeof(uintptr(0))
	headerSize = unsafe.Sizeof(header{})
)

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

// kept holds what descriptors point to, since the collector does not scan them.
var kept struct {
	sync.Mutex
	values []any
}

func keep(v any) {
	kept.Lock()
	defer kept.Unlock()
	kept.values = append(kept.values, v)
}

// Type is a type under construction. It is valid from the start, so that it can be
// made part of its own definition, but no value may have it until it is complete.
type Type struct {
	base     unsafe.Pointer
	layout   reflect.Type
	uncommon *uncommon
}

// New starts a type that is laid out like layout, prints as name, and has room for a
// number of methods. A defined type has a pkgPath; a type literal has none.
func New(layout reflect.Type, name, pkgPath string, methods int) *Type {
	body := headerSize + bodySize(layout.Kind())
	table := unsafe.Sizeof(uncommon{})
	if layout.Kind() == reflect.Func {
		table += word * uintptr(layout.NumIn()+layout.NumOut())
	}
	memory := make([]uintptr, (body+table+uintptr(methods+1)*unsafe.Sizeof(method{}))/word)
	keep(memory)

	t := &Type{base: unsafe.Pointer(&memory[0]), layout: layout}
	t.uncommon = (*uncommon)(unsafe.Add(t.base, body))
	h := (*header)(t.base)
	*(*[headerSize]byte)(t.base) = *(*[headerSize]byte)(descriptor(layout))
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(name))
	h.hash, h.name, h.pointerTo = sum.Sum32(), nameOffset(name), 0
	h.flags = h.flags&^(flagExtraStar|flagNamed) | flagUncommon
	if pkgPath != "" {
		h.flags |= flagNamed
		t.uncommon.pkgPath = nameOffset(pkgPath)
	}
	t.uncommon.offset = uint32(table)
	t.Define(layout)
	return t
}

// Reflect returns the type.
func (t *Type) Reflect() reflect.Type {
	var value any
	(*[2]unsafe.Pointer)(unsafe.Pointer(&value))[0] = t.base
	return reflect.TypeOf(value)
}

// Define gives t the elements, fields or parameters of like, which has the same layout.
func (t *Type) Define(like reflect.Type) {
	size := bodySize(like.Kind())
	if size == 0 {
		return
	}
	body := func(p unsafe.Pointer) []byte { return unsafe.Slice((*byte)(unsafe.Add(p, headerSize)), size) }
	copy(body(t.base), body(descriptor(like)))
	if like.Kind() != reflect.Func {
		return
	}
	parameters := unsafe.Slice((*uintptr)(unsafe.Add(unsafe.Pointer(t.uncommon), unsafe.Sizeof(uncommon{}))), like.NumIn()+like.NumOut())
	for i := range like.NumIn() {
		parameters[i] = uintptr(descriptor(like.In(i)))
	}
	for i := range like.NumOut() {
		parameters[like.NumIn()+i] = uintptr(descriptor(like.Out(i)))
	}
}

// SetFields renames and retypes the fields of a struct. It reads Name, Type, Tag and Anonymous.
func (t *Type) SetFields(pkgPath string, fields []reflect.StructField) {
	body := &structBody{pkgPath: encodeName(pkgPath, "", false), fields: make([]structField, len(fields))}
	for i, f := range fields {
		body.fields[i] = structField{encodeName(f.Name, string(f.Tag), f.Anonymous), descriptor(f.Type), t.layout.Field(i).Offset}
	}
	keep(body)
	const size = unsafe.Sizeof(structBody{})
	*(*[size]byte)(unsafe.Add(t.base, headerSize)) = *(*[size]byte)(unsafe.Pointer(body))
}

// Pointer starts the type *t, with room for a number of methods.
func (t *Type) Pointer(methods int) *Type {
	plain := reflect.PointerTo(t.Reflect())
	p := New(plain, plain.String(), "", methods)
	(*header)(t.base).pointerTo = addReflectOff(p.base)
	return p
}

func descriptor(t reflect.Type) unsafe.Pointer {
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&t))[1]
}

// bodySize is the size of the part of a descriptor that depends on its kind.
func bodySize(kind reflect.Kind) uintptr {
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Func:
		return word
	case reflect.Chan:
		return 2 * word
	case reflect.Array:
		return 3 * word
	case reflect.Struct, reflect.Interface:
		return 4 * word
	case reflect.Map:
		return mapBodySize()
	default:
		return 0
	}
}

type mapProbe map[int]int

func (mapProbe) One()   {}
func (mapProbe) Two()   {}
func (mapProbe) Three() {}

// mapBodySize is measured, by finding the method count of a known type, because
// map descriptors change from one Go release to the next.
var mapBodySize = sync.OnceValue(func() uintptr {
	body := unsafe.Add(descriptor(reflect.TypeFor[mapProbe]()), headerSize)
	for size := 2 * word; size < 32*word; size += word {
		if u := (*uncommon)(unsafe.Add(body, size)); u.methods == 3 && u.exported == 3 {
			return size
		}
	}
	panic("forge: this Go release lays out map types in an unknown way")
})

func nameOffset(name string) int32 { return addReflectOff(unsafe.Pointer(encodeName(name, "", false))) }

// encodeName gives a name in the runtime's form: flags, then counted strings.
func encodeName(name, tag string, embedded bool) *byte {
	const isExported, hasTag, isEmbedded = 1, 2, 8
	data := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		data[0] |= isExported
	}
	if tag != "" {
		data[0] |= hasTag
		data = append(binary.AppendUvarint(data, uint64(len(tag))), tag...)
	}
	if embedded {
		data[0] |= isEmbedded
	}
	return &data[0]
}
