package vec

import (
	"math/bits"
	"unsafe"
)

// Transfer moves n lanes between a register and memory. Lane i is at byte
// offset + scale·index[i] of memory.
type Transfer func(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

// Cell has the transfers for one type in memory. All but Load and Store take a positive
// multiple of 8 lanes, and read only the first index of each 8.
type Cell struct {
	Width, Lane       int      // bytes in memory and in a register
	Load, Store       Transfer // at any addresses; of lanes that collide, the last wins
	LoadRow           Transfer // each 8 lanes are side by side in memory
	LoadSame          Transfer // each 8 lanes have one address
	StoreRow          Transfer
	LoadRun, StoreRun Transfer // all lanes are side by side; nil if that is no faster
}

// The cells of each type. A float is moved as its bits.
var (
	Int8   = newCell[int8, int64]()
	Int16  = newCell[int16, int64]()
	Int32  = newCell[int32, int64]()
	Uint8  = newCell[uint8, int64]()
	Uint16 = newCell[uint16, int64]()
	Uint32 = newCell[uint32, int64]()
	Bits32 = newBits[uint32]()
	Bits64 = newBits[int64]()
)

func newCell[M, L integer]() *Cell {
	return &Cell{size[M](), size[L](), load[M, L], store[M, L], loadRow[M, L], loadSame[M, L], storeRow[M, L], nil, nil}
}

// newBits returns the cell of a type that is the same in memory and in a register.
func newBits[T integer]() *Cell {
	c := newCell[T, T]()
	c.LoadRun = func(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
		copy(unsafe.Slice((*T)(register), n), unsafe.Slice((*T)(unsafe.Add(memory, offset+scale**index)), n))
	}
	c.StoreRun = func(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
		copy(unsafe.Slice((*T)(unsafe.Add(memory, offset+scale**index)), n), unsafe.Slice((*T)(register), n))
	}
	return c
}

func load[M, L integer](register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
	for i, at := range unsafe.Slice(index, n) {
		*At[L](register, i) = L(*(*M)(unsafe.Add(memory, offset+scale*at)))
	}
}

func store[M, L integer](register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
	for i, at := range unsafe.Slice(index, n) {
		*(*M)(unsafe.Add(memory, offset+scale*at)) = M(*At[L](register, i))
	}
}

func loadRow[M, L integer](register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
	for i := 0; i < n; i += 8 {
		m := (*[8]M)(unsafe.Add(memory, offset+scale**At[int64](unsafe.Pointer(index), i)))
		r := (*[8]L)(unsafe.Pointer(At[L](register, i)))
		r[0], r[1], r[2], r[3] = L(m[0]), L(m[1]), L(m[2]), L(m[3])
		r[4], r[5], r[6], r[7] = L(m[4]), L(m[5]), L(m[6]), L(m[7])
	}
}

func loadSame[M, L integer](register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
	for i := 0; i < n; i += 8 {
		v := L(*(*M)(unsafe.Add(memory, offset+scale**At[int64](unsafe.Pointer(index), i))))
		r := (*[8]L)(unsafe.Pointer(At[L](register, i)))
		r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7] = v, v, v, v, v, v, v, v
	}
}

func storeRow[M, L integer](register, memory unsafe.Pointer, index *int64, offset, scale int64, n int) {
	for i := 0; i < n; i += 8 {
		m := (*[8]M)(unsafe.Add(memory, offset+scale**At[int64](unsafe.Pointer(index), i)))
		r := (*[8]L)(unsafe.Pointer(At[L](register, i)))
		m[0], m[1], m[2], m[3] = M(r[0]), M(r[1]), M(r[2]), M(r[3])
		m[4], m[5], m[6], m[7] = M(r[4]), M(r[5]), M(r[6]), M(r[7])
	}
}

// Scatter adds lanes to memory, one after another. values is an operand as for a [Loop].
type Scatter func(values unsafe.Pointer, mask int, memory unsafe.Pointer, index []int64, offset, scale int64)

// AddAt is the Scatter for memory of type M and lanes of type L.
func AddAt[M, L number](values unsafe.Pointer, mask int, memory unsafe.Pointer, index []int64, offset, scale int64) {
	if mask == One && scale == int64(size[M]()) && offset == 0 {
		value := M(*At[L](values, 0))
		for ; len(index) >= 4; index = index[4:] {
			*At[M](memory, int(index[0])) += value
			*At[M](memory, int(index[1])) += value
			*At[M](memory, int(index[2])) += value
			*At[M](memory, int(index[3])) += value
		}
		for _, at := range index {
			*At[M](memory, int(at)) += value
		}
		return
	}
	for i, at := range index {
		*(*M)(unsafe.Add(memory, offset+scale*at)) += M(*At[L](values, i&mask))
	}
}

// Fetch is a [Scatter] for the active lanes of the warp that starts at a given lane. It leaves in old what each found.
type Fetch func(old, values unsafe.Pointer, mask int, memory unsafe.Pointer, index []int64, offset, scale int64, first int, active uint32)

// FetchAdd is the Fetch for memory of type M and lanes of type L.
func FetchAdd[M, L number](old, values unsafe.Pointer, mask int, memory unsafe.Pointer, index []int64, offset, scale int64, first int, active uint32) {
	for ; active != 0; active &= active - 1 {
		lane := first + bits.TrailingZeros32(active)
		at := (*M)(unsafe.Add(memory, offset+scale*index[lane]))
		*At[L](old, lane) = L(*at)
		*at += M(*At[L](values, lane&mask))
	}
}

// Permute sets each lane of some whole warps at dst to the lane of the same warp at src that from names.
type Permute func(dst, src unsafe.Pointer, from *[32]uint32, warps int)

// Permutes has the Permute for lanes of 4 and of 8 bytes.
var Permutes = [9]Permute{4: permute[uint32], 8: permute[uint64]}

func permute[T uint32 | uint64](dst, src unsafe.Pointer, from *[32]uint32, warps int) {
	for first := 0; first < 32*warps; first += 32 {
		to, values := (*[32]T)(unsafe.Pointer(At[T](dst, first))), (*[32]T)(unsafe.Pointer(At[T](src, first)))
		for lane := 0; lane < 32; lane += 4 {
			to[lane], to[lane+1] = values[from[lane]&31], values[from[lane+1]&31]
			to[lane+2], to[lane+3] = values[from[lane+2]&31], values[from[lane+3]&31]
		}
	}
}
