package gpu

import (
	"fmt"

	"warpbook/gpu/internal/ir/libm"
)

// Half is a 16-bit float (IEEE 754 binary16, CUDA's __half): about three digits, up to
// 65504. Its methods work in a kernel and on the host, round once, and give the same
// bits everywhere. The zero value is 0. Compare with [Half.Equal]: == compares the bits.
type Half struct{ bits uint16 }

// ToHalf returns the Half nearest to x, or an infinity if x is too large.
func ToHalf[T Float](x T) Half { return Half{libm.ToHalf(float64(x))} }

// HalfFromBits is the inverse of [Half.Bits].
func HalfFromBits(bits uint16) Half { return Half{bits} }

// Bits returns the sign, the 5 bits of the exponent and the 10 of the fraction.
func (h Half) Bits() uint16 { return h.bits }

// Float32 returns h exactly.
func (h Half) Float32() float32 { return libm.FromHalf(h.bits) }

// Add returns h + x (CUDA's __hadd).
func (h Half) Add(x Half) Half { return Half{libm.HalfAdd(h.bits, x.bits)} }

// Sub returns h - x (CUDA's __hsub).
func (h Half) Sub(x Half) Half { return Half{libm.HalfSub(h.bits, x.bits)} }

// Mul returns h * x (CUDA's __hmul).
func (h Half) Mul(x Half) Half { return Half{libm.HalfMul(h.bits, x.bits)} }

// Div returns h / x (CUDA's __hdiv).
func (h Half) Div(x Half) Half { return ToHalf(h.Float32() / x.Float32()) }

// FMA returns h*x + y, rounded once (CUDA's __hfma).
func (h Half) FMA(x, y Half) Half { return Half{libm.HalfFMA(h.bits, x.bits, y.bits)} }

// Less reports whether h < x.
func (h Half) Less(x Half) bool { return h.Float32() < x.Float32() }

// Equal reports whether h and x are the same number: -0 equals 0, and NaN equals nothing.
func (h Half) Equal(x Half) bool { return h.Float32() == x.Float32() }

// Format makes package fmt print h as it does a float32.
func (h Half) Format(state fmt.State, verb rune) {
	fmt.Fprintf(state, fmt.FormatString(state, verb), h.Float32())
}
