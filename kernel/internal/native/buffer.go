package native

import (
	"reflect"

	"warpbook/internal/cell/host"
	"warpbook/internal/run/buffer"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
)

// BufferType stands for gpu.Buffer of every element type.
var BufferType = reflect.TypeFor[buffer.Buffer]()

// Buffer returns the function of package gpu, or the method of gpu.Buffer, with a name
// and a signature, for an element type. It returns nil for any other name.
func Buffer(name string, signature, elem reflect.Type) forge.Body {
	switch name {
	case "Alloc":
		return func(args []reflect.Value) []reflect.Value { return made(buffer.Alloc(elem, int(args[0].Int()))) }
	case "ToDevice":
		return func(args []reflect.Value) []reflect.Value {
			return made(buffer.From(forge.View(args[0], reflect.SliceOf(elem))))
		}
	case "ToHost":
		return func(args []reflect.Value) []reflect.Value {
			slice, err := receiver(args).ToHost()
			must(err)
			return []reflect.Value{forge.View(slice, signature.Out(0))}
		}
	case "Len":
		return func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(receiver(args).Len())}
		}
	case "Free":
		return func(args []reflect.Value) []reflect.Value {
			receiver(args).Free()
			return nil
		}
	}
	return nil
}

// BufferOf returns a test of whether a pointer to a buffer is one with an element type.
func BufferOf(element *machine.Type) func(reflect.Value) bool {
	return func(v reflect.Value) bool {
		b := (*buffer.Buffer)(v.UnsafePointer())
		return b == nil || element.Is(b.Elem())
	}
}

func made(b *buffer.Buffer, err error) []reflect.Value {
	must(err)
	return []reflect.Value{reflect.ValueOf(b)}
}

func receiver(args []reflect.Value) *buffer.Buffer {
	b := (*buffer.Buffer)(args[0].UnsafePointer())
	if b == nil || b.Elem() == nil {
		host.Fail("BufferError", "this gpu.Buffer has no memory; make one with gpu.ToDevice or gpu.Alloc")
	}
	return b
}

func must(err error) {
	if err != nil {
		host.Fail("BufferError", "%v", err)
	}
}
