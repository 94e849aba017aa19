// Package buffers is gpu.Buffer's functions and methods without their type parameter,
// which the interpreter cannot instantiate. Package gpu and cells both call these, and
// each fails the cell if it cannot be done.
package buffers

import (
	"reflect"

	"warpbook/internal/cell/host"
	"warpbook/internal/run/buffer"
)

// Alloc is gpu.Alloc.
func Alloc(elem reflect.Type, n int) *buffer.Buffer { return must(buffer.Alloc(elem, n)) }

// ToDevice is gpu.ToDevice.
func ToDevice(slice reflect.Value) *buffer.Buffer { return must(buffer.From(slice)) }

// ToHost is the method of that name.
func ToHost(h buffer.Holder) reflect.Value { return must(held(h).ToHost()) }

// Len is the method of that name.
func Len(h buffer.Holder) int { return held(h).Len() }

// Free is the method of that name.
func Free(h buffer.Holder) { held(h).Free() }

const failureName = "BufferError"

func held(h buffer.Holder) *buffer.Buffer {
	b := buffer.Of(h)
	if b == nil || b.Elem() == nil {
		host.Fail(failureName, "this gpu.Buffer has no memory; make one with gpu.ToDevice or gpu.Alloc")
	}
	return b
}

func must[T any](value T, err error) T {
	if err != nil {
		host.Fail(failureName, "%v", err)
	}
	return value
}
