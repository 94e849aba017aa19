// Package buffer is memory that stays on a device between launches. It is gpu.Buffer
// without the type parameter, which lets cells use it with their own element types:
// the interpreter cannot instantiate compiled generics. A launch takes a *Buffer
// wherever it takes a *gpu.Buffer.
//
// The contents live wherever they were last needed. They move to a card at the first
// launch there, and come back only when the host or the simulator asks for them.
package buffer

import (
	"errors"
	"fmt"
	"reflect"

	"warpbook/internal/run/memlimit"
)

// MaxHostBytes is the most that one buffer may hold outside a card. It may also
// take no more than half of the process's memory limit.
const MaxHostBytes = 4 << 30

// MaxBytes is the most that one buffer may hold anywhere.
const MaxBytes = 1 << 38

// Poison is the 32-bit word that fills memory which nothing has written. It reads as
// NaN in both float types and as a huge integer, so a use of it shows in results.
const Poison uint32 = 0x7ffadead

// ErrFreed is the error for any use of a buffer after Free.
var ErrFreed = errors.New("this gpu.Buffer was freed; make a new one with gpu.ToDevice or gpu.Alloc")

// Remote is a buffer's memory on a card.
type Remote interface {
	// Download copies all of it to dst.
	Download(dst []byte) error
	// Free gives it back.
	Free()
}

// Buffer is an array of pointer-free elements. Whoever reads or changes its contents
// must have its turn in package stream.
type Buffer struct {
	elem  reflect.Type
	n     int
	freed bool

	// A part has no memory of its own: it is that of whole, from a byte offset.
	whole  *Buffer
	offset int

	host   []byte // nil if it is out of date or was never needed
	remote Remote // likewise

	// Defined has a bit for each unit (see [Unit]) that has been written. It is empty
	// but not nil while nothing has, and nil once everything counts as written.
	Defined []uint64
}

// Alloc makes a buffer of n uninitialized elements.
func Alloc(elem reflect.Type, n int) (*Buffer, error) {
	if Unit(elem) == 0 {
		return nil, fmt.Errorf("a gpu.Buffer cannot hold %s: its elements must be numbers, bools, or arrays and structs of them", elem)
	}
	if n < 0 {
		return nil, fmt.Errorf("a gpu.Buffer cannot have %d elements", n)
	}
	if n > MaxBytes/int(elem.Size()) {
		return nil, fmt.Errorf("out of memory: a gpu.Buffer of %d elements of %d bytes is over the limit of %d GiB", n, elem.Size(), MaxBytes>>30)
	}
	return &Buffer{elem: elem, n: n, Defined: []uint64{}}, nil
}

// From makes a buffer that holds a copy of a slice.
func From(slice reflect.Value) (*Buffer, error) {
	b, err := Alloc(slice.Type().Elem(), slice.Len())
	if err != nil {
		return nil, err
	}
	if b.host, err = b.allocate(); err != nil {
		return nil, err
	}
	copy(b.host, Bytes(slice))
	b.Defined = nil
	return b, nil
}

// Elem is the type of the elements.
func (b *Buffer) Elem() reflect.Type { return b.elem }

// Len is the number of elements.
func (b *Buffer) Len() int { return b.n }

// Size is the number of bytes.
func (b *Buffer) Size() int { return b.n * int(b.elem.Size()) }

// Freed reports whether Free was called.
func (b *Buffer) Freed() bool { return b.freed || b.whole != nil && b.whole.freed }

// Free gives the memory back. It may be called again.
func (b *Buffer) Free() {
	b.ChangedOnHost()
	b.host, b.Defined, b.freed = nil, nil, true
}

// ToHost returns a new slice with the contents.
func (b *Buffer) ToHost() (reflect.Value, error) {
	whole, offset := b.Whole()
	data, err := whole.Host()
	if err != nil {
		return reflect.Value{}, err
	}
	slice := reflect.MakeSlice(reflect.SliceOf(b.elem), b.n, b.n)
	copy(Bytes(slice), data[offset:])
	return slice, nil
}

// Host returns the contents in host memory, fetching them from the card if they are
// only there. A caller that changes them must call ChangedOnHost.
func (b *Buffer) Host() ([]byte, error) {
	if b.freed {
		return nil, ErrFreed
	}
	if b.host != nil {
		return b.host, nil
	}
	data, err := b.allocate()
	if err != nil {
		return nil, err
	}
	if b.remote == nil {
		FillPoison(data)
	} else if err := b.remote.Download(data); err != nil {
		return nil, err
	}
	b.host = data
	return data, nil
}

// Remote returns the contents on the card. If they are not there it calls upload,
// with nil if the buffer holds only poison. A caller that changes them must call
// ChangedOnCard.
func (b *Buffer) Remote(upload func(size int, contents []byte) (Remote, error)) (Remote, error) {
	if b.freed {
		return nil, ErrFreed
	}
	if b.remote == nil {
		remote, err := upload(b.Size(), b.host)
		if err != nil {
			return nil, err
		}
		b.remote = remote
	}
	return b.remote, nil
}

// ChangedOnHost drops the card's copy.
func (b *Buffer) ChangedOnHost() {
	if b.remote != nil {
		b.remote.Free()
		b.remote = nil
	}
}

// ChangedOnCard drops the host's copy.
func (b *Buffer) ChangedOnCard() { b.host = nil }

func (b *Buffer) allocate() ([]byte, error) {
	if limit := min(MaxHostBytes, memlimit.Bytes()/2); int64(b.Size()) > limit {
		return nil, fmt.Errorf("out of memory: a gpu.Buffer of %d MiB is over the limit of %d MiB outside a card", b.Size()>>20, limit>>20)
	}
	return Aligned(b.Size()), nil
}

// Sealed holds a *Buffer inside an exported type without adding to its API: embed it
// under an unexported alias, and read it back with [Of].
type Sealed struct{ held *Buffer }

// Seal wraps b.
func Seal(b *Buffer) Sealed { return Sealed{b} }

func (s Sealed) buffer() *Buffer { return s.held }

func (b *Buffer) buffer() *Buffer { return b }

// Holder is a *Buffer or any type that embeds [Sealed].
type Holder interface{ buffer() *Buffer }

// Of returns the buffer that h holds, or nil if h is a nil pointer or a zero value.
func Of(h Holder) *Buffer {
	if v := reflect.ValueOf(h); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	return h.buffer()
}
