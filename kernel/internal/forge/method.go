package forge

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"
)

type method struct {
	name, signature      int32
	fromInterface, plain int32
}

// Method is an exported method of a forged type.
type Method struct {
	Name      string
	Signature reflect.Type // without the receiver
	// Value takes the receiver as its first parameter. Pointer takes its address
	// instead, and is needed unless the receiver is itself a single pointer.
	Value, Pointer reflect.Value
}

// A method table holds bare code addresses, but a function made at run time is a code
// address and a context. Stub i, in assembly, loads targets[i] as the context and
// jumps to its code, leaving the arguments where they are.
const stubCount = 1 << 14

var targets [stubCount]unsafe.Pointer

var stubs struct {
	sync.Mutex
	offsets map[unsafe.Pointer]int32
}

// ErrTooManyMethods is returned when the process has used all its method stubs.
var ErrTooManyMethods = errors.New("this notebook has declared too many methods; restart the Jupyter kernel")

// SetMethods fills the room that was left for methods, which must be sorted by name.
func (t *Type) SetMethods(methods []Method) error {
	table := unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(t.uncommon), t.uncommon.offset)), len(methods))
	for i, m := range methods {
		fromInterface := m.Pointer
		if IsWord(t.layout) {
			fromInterface = m.Value
		}
		entry := method{name: nameOffset(m.Name), signature: addReflectOff(descriptor(m.Signature))}
		var err1, err2 error
		entry.fromInterface, err1 = stub(fromInterface)
		entry.plain, err2 = stub(m.Value)
		if err1 != nil || err2 != nil {
			return ErrTooManyMethods
		}
		table[i] = entry
	}
	t.uncommon.methods, t.uncommon.exported = uint16(len(methods)), uint16(len(methods))
	return nil
}

// IsWord reports whether an interface holds a value of type t itself, not its address.
func IsWord(t reflect.Type) bool {
	zero := reflect.Zero(t).Interface()
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&zero))[1] == nil
}

func stub(fn reflect.Value) (int32, error) {
	stubs.Lock()
	defer stubs.Unlock()
	target := Context(fn)
	if offset, ok := stubs.offsets[target]; ok {
		return offset, nil
	}
	i := len(stubs.offsets)
	if i == stubCount {
		return 0, ErrTooManyMethods
	}
	if i == 0 {
		stubs.offsets = map[unsafe.Pointer]int32{}
	}
	targets[i] = target
	stubs.offsets[target] = addReflectOff(unsafe.Add(firstStub(), i*stubSize))
	return stubs.offsets[target], nil
}

func firstStub() unsafe.Pointer

// Goroutine identifies the calling goroutine among those that have not ended.
func Goroutine() uintptr
