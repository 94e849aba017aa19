package vec

import (
	"math"
	"unsafe"

	"warpbook/gpu/internal/ir/libm"
)

// Loop3 is a [Loop] of three operands. It takes a positive multiple of 8 lanes.
type Loop3 func(dst, a, b, c unsafe.Pointer, maskA, maskB, maskC, n int)

// FMA has the loops that compute a·b + c with one rounding, for floats of 4 and of 8 bytes.
var FMA = [9]Loop3{4: Map3(libm.FMA32), 8: Map3(math.FMA)}

// Map3 returns the loop that calls f for each lane.
func Map3[T number](f func(a, b, c T) T) Loop3 {
	return func(dst, a, b, c unsafe.Pointer, ma, mb, mc, n int) {
		for i := range n {
			*At[T](dst, i) = f(*At[T](a, i&ma), *At[T](b, i&mb), *At[T](c, i&mc))
		}
	}
}
