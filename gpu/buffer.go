package gpu

import (
	"reflect"

	"warpbook/internal/cell/host"
	"warpbook/internal/run/buffer"
)

// Buffer is an array that stays on the device between launches. Pass it to a launch
// where the kernel takes a []T. Its memory is given back by Free, or some time after
// nothing refers to it.
type Buffer[T any] struct{ sealedBuffer }

type sealedBuffer = buffer.Sealed

// ToDevice returns a buffer that holds a copy of a slice.
func ToDevice[T any](host []T) *Buffer[T] {
	return wrapBuffer[T](buffer.From(reflect.ValueOf(host)))
}

// Alloc returns a buffer of n elements that are not initialized: as with cudaMalloc,
// a kernel must write an element before it reads it.
func Alloc[T any](n int) *Buffer[T] {
	return wrapBuffer[T](buffer.Alloc(reflect.TypeFor[T](), n))
}

// ToHost returns a new slice with the buffer's contents.
func (b *Buffer[T]) ToHost() []T {
	slice, err := b.held().ToHost()
	failOn("BufferError", err)
	elements, _ := reflect.TypeAssert[[]T](slice)
	return elements
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.held().Len() }

// Free gives the memory back at once. The buffer cannot be used afterwards.
func (b *Buffer[T]) Free() { b.held().Free() }

func wrapBuffer[T any](b *buffer.Buffer, err error) *Buffer[T] {
	failOn("BufferError", err)
	return &Buffer[T]{buffer.Seal(b)}
}

func (b *Buffer[T]) held() *buffer.Buffer {
	held := buffer.Of(b)
	if held == nil {
		host.Fail("BufferError", "this gpu.Buffer has no memory; make one with gpu.ToDevice or gpu.Alloc")
	}
	return held
}

// failOn fails the cell if there is an error.
func failOn(name string, err error) {
	if err != nil {
		host.Fail(name, "%v", err)
	}
}
