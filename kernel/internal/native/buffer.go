package native

import (
	"reflect"

	"warpbook/internal/cell/buffers"
	"warpbook/internal/run/buffer"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
)

// BufferType stands for gpu.Buffer of every element type.
var BufferType = reflect.TypeFor[buffer.Buffer]()

// Buffer returns the function of package gpu, or the method of gpu.Buffer, with a name
// and a signature, for an element type. It returns nil for any other name.
func Buffer(name string, signature, elem reflect.Type) forge.Body {
	one := func(v any) []reflect.Value { return []reflect.Value{reflect.ValueOf(v)} }
	receiver := func(args []reflect.Value) *buffer.Buffer { return (*buffer.Buffer)(args[0].UnsafePointer()) }
	return map[string]forge.Body{
		"Alloc": func(args []reflect.Value) []reflect.Value { return one(buffers.Alloc(elem, int(args[0].Int()))) },
		"ToDevice": func(args []reflect.Value) []reflect.Value {
			return one(buffers.ToDevice(forge.View(args[0], reflect.SliceOf(elem))))
		},
		"ToHost": func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{forge.View(buffers.ToHost(receiver(args)), signature.Out(0))}
		},
		"Slice": func(args []reflect.Value) []reflect.Value {
			return one(buffers.Slice(receiver(args), int(args[1].Int()), int(args[2].Int())))
		},
		"Fill": func(args []reflect.Value) []reflect.Value {
			buffers.Fill(receiver(args), reflect.Append(reflect.Zero(reflect.SliceOf(elem)), forge.View(args[1], elem)))
			return nil
		},
		"CopyFrom": func(args []reflect.Value) []reflect.Value {
			buffers.CopyFrom(receiver(args), forge.View(args[1], reflect.SliceOf(elem)))
			return nil
		},
		"Len": func(args []reflect.Value) []reflect.Value { return one(buffers.Len(receiver(args))) },
		"Free": func(args []reflect.Value) []reflect.Value {
			buffers.Free(receiver(args))
			return nil
		},
	}[name]
}

// BufferOf returns a test of whether a pointer to a buffer is one with an element type.
func BufferOf(element *machine.Type) func(reflect.Value) bool {
	return func(v reflect.Value) bool {
		b := (*buffer.Buffer)(v.UnsafePointer())
		return b == nil || element.Is(b.Elem())
	}
}
