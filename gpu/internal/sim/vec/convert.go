package vec

import (
	"math"
	"unsafe"
)

// Conversions that keep a value as nearly as they can. Small says that every active
// lane fits an int32.
var (
	IntToF32   = newFunc("intToF32", 8, 4, convert[int64, float32])
	IntToF64   = newFunc("intToF64", 8, 8, convert[int64, float64])
	SmallToF32 = newFunc("smallToF32", 8, 4, convertSmall[float32])
	SmallToF64 = newFunc("smallToF64", 8, 8, convertSmall[float64])
	UintToF32  = newFunc("uintToF32", 8, 4, convert[uint64, float32])
	UintToF64  = newFunc("uintToF64", 8, 8, convert[uint64, float64])
	F32ToF64   = newFunc("f32ToF64", 4, 8, convert[float32, float64])
	F64ToF32   = newFunc("f64ToF32", 8, 4, convert[float64, float32])
)

// Copy has the copies of lanes of 4 and 8 bytes, which also spread one value over all lanes.
var Copy = [9]*Func{4: newFunc("copy", 4, 4, convert[uint32, uint32]), 8: newFunc("copy", 8, 8, convert[uint64, uint64])}

// Moves of a float32's bits to and from an integer lane.
var (
	BitsOfF32 = newFunc("bitsOfF32", 4, 8, convert[uint32, uint64])
	F32OfBits = newFunc("f32OfBits", 8, 4, convert[uint64, uint32])
)

func convert[T, U number](dst, a, _ unsafe.Pointer, ma, _, n int) {
	for i := range n {
		*At[U](dst, i) = U(*At[T](a, i&ma))
	}
}

func convertSmall[U float](dst, a, _ unsafe.Pointer, ma, _, n int) {
	for i := range n {
		*At[U](dst, i) = U(int32(*At[int64](a, i&ma)))
	}
}

// Saturate returns the conversion of a float to an integer from lo to hi. As on a
// card, a value outside gives the nearer end and NaN gives 0.
func Saturate[T float](lo int64, hi uint64) *Func {
	bottom, top := float64(lo), float64(hi)
	return newFunc("saturate", size[T](), 8, func(dst, a, _ unsafe.Pointer, ma, _, n int) {
		for i := range n {
			var result int64
			switch x := float64(*At[T](a, i&ma)); {
			case x > bottom && x < top && x < 1<<63:
				result = int64(x)
			case x >= top:
				result = int64(hi)
			case x <= bottom:
				result = lo
			case !math.IsNaN(x):
				result = int64(uint64(x))
			}
			*At[int64](dst, i) = result
		}
	})
}
