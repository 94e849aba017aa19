package vec

import "unsafe"

// Comparisons of 64-bit integers.
var (
	Less  = newFunc("less", 8, 0, less[int64])
	LessU = newFunc("lessU", 8, 0, less[uint64])
	Equal = newFunc("equal", 8, 0, equal[int64])
)

// Results are written a byte at a time, which makes the words of a lanes.Bits on the
// little-endian machines that Warpbook supports.

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func less[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for lo := 0; lo < n; lo += 8 {
		var result uint8
		for i := lo; i < min(lo+8, n); i++ {
			result |= bit(*At[T](a, i&ma) < *At[T](b, i&mb)) << (i & 7)
		}
		*At[uint8](dst, lo/8) = result
	}
}

func lessEqual[T float](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for lo := 0; lo < n; lo += 8 {
		var result uint8
		for i := lo; i < min(lo+8, n); i++ {
			result |= bit(*At[T](a, i&ma) <= *At[T](b, i&mb)) << (i & 7)
		}
		*At[uint8](dst, lo/8) = result
	}
}

func equal[T number](dst, a, b unsafe.Pointer, ma, mb, n int) {
	for lo := 0; lo < n; lo += 8 {
		var result uint8
		for i := lo; i < min(lo+8, n); i++ {
			result |= bit(*At[T](a, i&ma) == *At[T](b, i&mb)) << (i & 7)
		}
		*At[uint8](dst, lo/8) = result
	}
}

// Blend copies the lanes of src whose bit is set in mask to dst, out of n lanes, a
// positive multiple of 8.
type Blend func(dst, src, mask unsafe.Pointer, n int)

// Blends has the Blend for lanes of 4 and of 8 bytes.
var Blends = [9]Blend{4: blend[uint32], 8: blend[uint64]}

func blend[T uint32 | uint64](dst, src, mask unsafe.Pointer, n int) {
	for i := range n {
		take := -T(*At[uint8](mask, i>>3) >> (i & 7) & 1)
		*At[T](dst, i) = *At[T](src, i)&take | *At[T](dst, i)&^take
	}
}
