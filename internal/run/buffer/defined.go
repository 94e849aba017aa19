package buffer

import (
	"math/bits"
	"slices"
)

// units returns how many bits Defined stands for.
func (b *Buffer) units() int { return b.Size() / Unit(b.elem) }

// growDefined gives Defined a bit for every unit.
func (b *Buffer) growDefined() {
	if b.Defined == nil {
		b.Defined = slices.Repeat([]uint64{^uint64(0)}, (b.units()+63)/64)
	}
	b.Defined = append(b.Defined, make([]uint64, (b.units()+63)/64-len(b.Defined))...)
}

// settleDefined drops a Defined in which every unit is set.
func (b *Buffer) settleDefined() {
	if nextBit(b.Defined, 0, b.units(), false) == b.units() {
		b.Defined = nil
	}
}

// Define notes that n bytes from offset on have been written.
func (b *Buffer) Define(offset, n int) {
	switch unit := Unit(b.elem); {
	case n == b.Size():
		b.Defined = nil
	case b.Defined != nil:
		b.growDefined()
		fillBits(b.Defined, offset/unit, (offset+n+unit-1)/unit, true)
		b.settleDefined()
	}
}

// CopyDefined makes n bytes from offset on as defined as those of src from srcOffset on are.
func (b *Buffer) CopyDefined(offset int, src *Buffer, srcOffset, n int) {
	b.DefineAllBut(offset, n, src.Gaps(srcOffset, n))
}

// Gaps returns the unwritten ranges among n bytes from offset on, counted from there.
func (b *Buffer) Gaps(offset, n int) (gaps [][2]int) {
	if b.Defined != nil {
		unit := Unit(b.elem)
		runs(b.Defined, offset/unit, (offset+n+unit-1)/unit, false, func(lo, hi int) {
			gaps = append(gaps, [2]int{max(lo*unit-offset, 0), min(hi*unit-offset, n)})
		})
	}
	return gaps
}

// DefineAllBut makes n bytes from offset on written, and then the gaps among them unwritten.
func (b *Buffer) DefineAllBut(offset, n int, gaps [][2]int) {
	b.Define(offset, n)
	for _, gap := range gaps {
		unit := Unit(b.elem)
		b.growDefined()
		fillBits(b.Defined, (offset+gap[0])/unit, (offset+gap[1]+unit-1)/unit, false)
	}
}

// FirstUndefined returns the first of n bytes from offset on that has not been written, or -1.
func (b *Buffer) FirstUndefined(offset, n int) int {
	unit := Unit(b.elem)
	end := (offset + n + unit - 1) / unit
	if b.Defined == nil || n == 0 {
		return -1
	}
	if at := nextBit(b.Defined, offset/unit, end, false); at < end {
		return max(at*unit, offset)
	}
	return -1
}

// DefinedUnits returns a bit for each piece of the given size, set if all of it has been
// written. Defined must not be nil.
func (b *Buffer) DefinedUnits(size int) []uint64 {
	own, pieces := Unit(b.elem), make([]uint64, (b.Size()/size+63)/64)
	if own == size {
		copy(pieces, b.Defined)
		return pieces
	}
	runs(b.Defined, 0, b.units(), true, func(lo, hi int) { fillBits(pieces, (lo*own+size-1)/size, hi*own/size, true) })
	return pieces
}

// DefineUnits notes that the pieces of the given size whose bits are set have been written.
func (b *Buffer) DefineUnits(size int, written []uint64) {
	if b.Defined == nil {
		return
	}
	b.growDefined()
	if own := Unit(b.elem); own == size {
		for i, word := range written {
			b.Defined[i] |= word
		}
	} else {
		runs(written, 0, b.Size()/size, true, func(lo, hi int) { fillBits(b.Defined, lo*size/own, (hi*size+own-1)/own, true) })
	}
	b.settleDefined()
}

// nextBit returns the first bit from lo up to hi that has a value, or hi. Those past the bitmap's end are clear.
func nextBit(bitmap []uint64, lo, hi int, value bool) int {
	for ; lo < hi; lo = lo&^63 + 64 {
		var word uint64
		if lo>>6 < len(bitmap) {
			word = bitmap[lo>>6]
		}
		if !value {
			word = ^word
		}
		if word >>= lo & 63; word != 0 {
			return min(lo+bits.TrailingZeros64(word), hi)
		}
	}
	return hi
}

// runs visits each run of bits from lo up to hi that have a value.
func runs(bitmap []uint64, lo, hi int, value bool, visit func(lo, hi int)) {
	for lo = nextBit(bitmap, lo, hi, value); lo < hi; lo = nextBit(bitmap, lo, hi, value) {
		end := nextBit(bitmap, lo, hi, !value)
		visit(lo, end)
		lo = end
	}
}

func fillBits(bitmap []uint64, lo, hi int, value bool) {
	for ; lo < hi; lo = lo&^63 + 64 {
		mask := ^uint64(0) << (lo & 63)
		if hi < lo&^63+64 {
			mask &= 1<<(hi&63) - 1
		}
		if bitmap[lo>>6] &^= mask; value {
			bitmap[lo>>6] |= mask
		}
	}
}
