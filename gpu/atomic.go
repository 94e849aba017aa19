package gpu

import (
	"sync/atomic"
	"unsafe"
)

// Word is any number type of 32 or 64 bits: what atomics work on.
type Word interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

type integerWord interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

// AtomicAdd adds v to *p in one indivisible step, and returns the OLD value, as CUDA's
// atomicAdd does and Go's sync/atomic does not. p points at an element of a slice or
// of shared memory: gpu.AtomicAdd(&sum[0], v).
//
// Two atomics never race, but an atomic and a plain access do. Atomics alone order
// nothing else: a lock or a flag also needs [Thread.ThreadFence].
func AtomicAdd[T Word](p *T, v T) T { return atomically(p, func(old T) T { return old + v }) }

// AtomicSub subtracts v from *p in one indivisible step, and returns the old value.
func AtomicSub[T Word](p *T, v T) T { return atomically(p, func(old T) T { return old - v }) }

// AtomicInc adds 1 to *p, or sets it to 0 if it was limit or more, in one indivisible
// step. It returns the old value. So it counts from 0 to limit, round and round.
func AtomicInc(p *uint32, limit uint32) uint32 {
	return atomically(p, func(old uint32) uint32 {
		if old >= limit {
			return 0
		}
		return old + 1
	})
}

// AtomicDec subtracts 1 from *p, or sets it to limit if it was 0 or above limit, in one
// indivisible step. It returns the old value.
func AtomicDec(p *uint32, limit uint32) uint32 {
	return atomically(p, func(old uint32) uint32 { return min(old-1, limit) })
}

// AtomicMin sets *p to min(*p, v) in one indivisible step, and returns the old value.
func AtomicMin[T Word](p *T, v T) T { return atomically(p, func(old T) T { return min(old, v) }) }

// AtomicMax sets *p to max(*p, v) in one indivisible step, and returns the old value.
func AtomicMax[T Word](p *T, v T) T { return atomically(p, func(old T) T { return max(old, v) }) }

// AtomicAnd sets the integer *p to *p & v in one indivisible step, and returns the old value.
func AtomicAnd[T integerWord](p *T, v T) T { return atomically(p, func(old T) T { return old & v }) }

// AtomicOr sets the integer *p to *p | v in one indivisible step, and returns the old value.
func AtomicOr[T integerWord](p *T, v T) T { return atomically(p, func(old T) T { return old | v }) }

// AtomicXor sets the integer *p to *p ^ v in one indivisible step, and returns the old value.
func AtomicXor[T integerWord](p *T, v T) T { return atomically(p, func(old T) T { return old ^ v }) }

// AtomicSwap sets *p to v in one indivisible step, and returns the old value (CUDA's atomicExch).
func AtomicSwap[T Word](p *T, v T) T { return atomically(p, func(T) T { return v }) }

// AtomicCAS sets *p to new if it holds old, in one indivisible step. It returns what
// *p held before, so it succeeded if the result equals old. Floats are compared bit by bit.
func AtomicCAS[T Word](p *T, old, new T) T {
	return atomically(p, func(held T) T {
		if wordBits(held) == wordBits(old) {
			return new
		}
		return held
	})
}

// AtomicLoad returns *p, and does not race with other atomics on it.
func AtomicLoad[T Word](p *T) T { return atomically(p, func(old T) T { return old }) }

// AtomicStore sets *p to v, and does not race with other atomics on it.
func AtomicStore[T Word](p *T, v T) { AtomicSwap(p, v) }

// atomically is how atomics work on the host, where goroutines may share p.
func atomically[T Word](p *T, next func(old T) T) T {
	for {
		var old T
		if unsafe.Sizeof(old) == 4 {
			word := (*uint32)(unsafe.Pointer(p))
			*(*uint32)(unsafe.Pointer(&old)) = atomic.LoadUint32(word)
			if atomic.CompareAndSwapUint32(word, uint32(wordBits(old)), uint32(wordBits(next(old)))) {
				return old
			}
			continue
		}
		word := (*uint64)(unsafe.Pointer(p))
		*(*uint64)(unsafe.Pointer(&old)) = atomic.LoadUint64(word)
		if atomic.CompareAndSwapUint64(word, wordBits(old), wordBits(next(old))) {
			return old
		}
	}
}

func wordBits[T Word](v T) uint64 {
	if unsafe.Sizeof(v) == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(&v)))
	}
	return *(*uint64)(unsafe.Pointer(&v))
}
