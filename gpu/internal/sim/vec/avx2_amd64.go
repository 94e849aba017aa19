//go:build !purego

package vec

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func init() {
	if !cpu.X86.HasAVX2 {
		return
	}
	for f, loop := range map[*Func]Loop{
		Add: addAVX2, Sub: subAVX2, Mul: mulAVX2, And: andAVX2, Or: orAVX2, Xor: xorAVX2,
		Shl: shlAVX2, Shr: shrAVX2, ShrU: shrUAVX2, Min: minAVX2, Max: maxAVX2, Extend: extendAVX2,
		Less: lessAVX2, LessU: lessUAVX2, Equal: equalAVX2,
		F32.Add: add32AVX2, F32.Sub: sub32AVX2, F32.Mul: mul32AVX2, F32.Div: div32AVX2, F32.Sqrt: sqrt32AVX2,
		F32.Min: min32AVX2, F32.Max: max32AVX2,
		F32.Less: less32AVX2, F32.LessEqual: lessEqual32AVX2, F32.Equal: equal32AVX2,
		F64.Add: add64AVX2, F64.Sub: sub64AVX2, F64.Mul: mul64AVX2, F64.Div: div64AVX2, F64.Sqrt: sqrt64AVX2,
		F64.Less: less64AVX2, F64.LessEqual: lessEqual64AVX2, F64.Equal: equal64AVX2,
		Copy[4]: copy32AVX2, Copy[8]: copy64AVX2,
	} {
		f.Fast = loop
	}
	for f, loop := range map[*Func]func(dst, a unsafe.Pointer, n int){
		SmallToF32: smallToF32AVX2, SmallToF64: smallToF64AVX2, F32ToF64: f32ToF64AVX2, F64ToF32: f64ToF32AVX2,
	} {
		f.Fast = func(dst, a, b unsafe.Pointer, ma, mb, n int) {
			if ma == One {
				f.Go(dst, a, b, ma, mb, n)
			} else {
				loop(dst, a, n)
			}
		}
	}
	if cpu.X86.HasFMA {
		FMA[4], FMA[8] = fma32AVX2, fma64AVX2
	}
	Permutes[4] = permute32AVX2
	Blends[4], Blends[8] = blend32AVX2, blend64AVX2
	Bits32.LoadRow, Bits32.LoadSame, Bits32.StoreRow = loadRow32AVX2, loadSame32AVX2, storeRow32AVX2
	Bits64.LoadRow, Bits64.LoadSame, Bits64.StoreRow = loadRow64AVX2, loadSame64AVX2, storeRow64AVX2
	Int32.LoadRow, Uint32.LoadRow, Uint8.LoadRow = loadRowInt32AVX2, loadRowUint32AVX2, loadRowUint8AVX2
	Int32.StoreRow, Uint32.StoreRow = storeRowLow32AVX2, storeRowLow32AVX2
	Int8.StoreRow, Uint8.StoreRow = storeRowLow8AVX2, storeRowLow8AVX2
}

//go:noescape
func addAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func subAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func andAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func orAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func xorAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func shlAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func shrUAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func shrAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func mulAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func minAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func maxAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func extendAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func lessAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func lessUAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func equalAVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func copy32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func copy64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func min32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func max32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func add32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func sub32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func mul32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func div32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func sqrt32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func less32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func lessEqual32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func equal32AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func add64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func sub64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func mul64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func div64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func sqrt64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func less64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func lessEqual64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func equal64AVX2(dst, a, b unsafe.Pointer, ma, mb, n int)

//go:noescape
func smallToF32AVX2(dst, a unsafe.Pointer, n int)

//go:noescape
func smallToF64AVX2(dst, a unsafe.Pointer, n int)

//go:noescape
func f32ToF64AVX2(dst, a unsafe.Pointer, n int)

//go:noescape
func f64ToF32AVX2(dst, a unsafe.Pointer, n int)

//go:noescape
func blend32AVX2(dst, src, mask unsafe.Pointer, n int)

//go:noescape
func blend64AVX2(dst, src, mask unsafe.Pointer, n int)

//go:noescape
func loadRow32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadSame32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func storeRow32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadRow64AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadSame64AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func storeRow64AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadRowInt32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadRowUint32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func loadRowUint8AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func storeRowLow32AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func storeRowLow8AVX2(register, memory unsafe.Pointer, index *int64, offset, scale int64, n int)

//go:noescape
func permute32AVX2(dst, src unsafe.Pointer, from *[32]uint32, warps int)

//go:noescape
func fma32AVX2(dst, a, b, c unsafe.Pointer, ma, mb, mc, n int)

//go:noescape
func fma64AVX2(dst, a, b, c unsafe.Pointer, ma, mb, mc, n int)
