// Package buffers is gpu.Buffer's functions and methods without their type parameter,
// which the interpreter cannot instantiate. Package gpu and cells both call these, and
// each fails the cell if it cannot be done.
package buffers

import (
	"context"
	"reflect"

	"warpbook/internal/cell/host"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/stream"
)

// Alloc is gpu.Alloc.
func Alloc(elem reflect.Type, n int) *buffer.Buffer { return must(buffer.Alloc(elem, n)) }

// ToDevice is gpu.ToDevice.
func ToDevice(slice reflect.Value) (b *buffer.Buffer) {
	inOrder(func() { b = must(buffer.From(slice)) })
	return b
}

// ToHost is the method of that name.
func ToHost(h buffer.Holder) reflect.Value { return must(Contents(held(h))) }

// Contents is [ToHost] for a caller that words its own failure.
func Contents(b *buffer.Buffer) (slice reflect.Value, err error) {
	inOrder(func() { slice, err = b.ToHost() })
	return slice, err
}

// Len is the method of that name.
func Len(h buffer.Holder) int { return held(h).Len() }

// Free is the method of that name.
func Free(h buffer.Holder) {
	b := held(h)
	if whole, _ := b.Whole(); whole != b {
		host.Fail(failureName, "this gpu.Buffer is a Slice of another, whose memory it shares; free that one")
	}
	inOrder(b.Free)
}

// Slice is the method of that name.
func Slice(h buffer.Holder, lo, hi int) *buffer.Buffer { return must(held(h).Slice(lo, hi)) }

// Fill is the method of that name, with its value as a slice of one element.
func Fill(h buffer.Holder, one reflect.Value) {
	inOrder(func() { must(0, held(h).Fill(buffer.Bytes(one))) })
}

// CopyFrom is the method of that name.
func CopyFrom(h buffer.Holder, slice reflect.Value) {
	b := held(h)
	if slice.Len() != b.Len() {
		host.Fail(failureName, "CopyFrom needs as many elements as the gpu.Buffer has, %d, not %d; use Slice to copy into a part of it", b.Len(), slice.Len())
	}
	Fill(h, slice)
}

// inOrder calls f between launches. Like them, it panics if it is interrupted.
func inOrder(f func()) {
	if err := stream.Do(host.Current().Context(), func(context.Context) { f() }); err != nil {
		panic(err)
	}
}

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
