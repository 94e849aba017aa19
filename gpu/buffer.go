package gpu

import (
	"reflect"

	"warpbook/internal/cell/buffers"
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
	return &Buffer[T]{buffer.Seal(buffers.ToDevice(reflect.ValueOf(host)))}
}

// Alloc returns a buffer of n elements that are not initialized: as with cudaMalloc,
// a kernel must write an element before it reads it.
func Alloc[T any](n int) *Buffer[T] {
	return &Buffer[T]{buffer.Seal(buffers.Alloc(reflect.TypeFor[T](), n))}
}

// ToHost returns a new slice with the buffer's contents.
func (b *Buffer[T]) ToHost() []T {
	elements, _ := reflect.TypeAssert[[]T](buffers.ToHost(b))
	return elements
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return buffers.Len(b) }

// Slice returns the elements from lo up to hi as a buffer that shares their memory, as
// s[lo:hi] does for a slice. Free the whole buffer, not a part of it.
func (b *Buffer[T]) Slice(lo, hi int) *Buffer[T] {
	return &Buffer[T]{buffer.Seal(buffers.Slice(b, lo, hi))}
}

// Fill sets every element to v.
func (b *Buffer[T]) Fill(v T) { buffers.Fill(b, reflect.ValueOf([]T{v})) }

// CopyFrom sets the elements to those of a slice of the same length.
func (b *Buffer[T]) CopyFrom(host []T) { buffers.CopyFrom(b, reflect.ValueOf(host)) }

// Free gives the memory back at once. The buffer cannot be used afterwards.
func (b *Buffer[T]) Free() { buffers.Free(b) }

// failOn fails the cell if there is an error.
func failOn(name string, err error) {
	if err != nil {
		host.Fail(name, "%v", err)
	}
}
