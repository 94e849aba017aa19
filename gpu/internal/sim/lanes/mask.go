// Package lanes describes the threads that the simulator runs in one dispatch: which of
// them are active, and values that vary across them in the same way in every block.
package lanes

import (
	"iter"
	"math/bits"

	"warpbook/internal/run/device"
)

// Max is the most lanes in one dispatch: a whole block.
const Max = device.MaxBlockThreads

// Bits has one bit for each lane.
type Bits [Max / 64]uint64

// Words is how many words of a Bits n lanes take.
func Words(n int) int { return (n + 63) / 64 }

// Has reports whether a lane's bit is set.
func (b *Bits) Has(lane int) bool { return b[lane>>6]>>(lane&63)&1 != 0 }

// Set sets a lane's bit.
func (b *Bits) Set(lane int) { b[lane>>6] |= 1 << (lane & 63) }

// Warp returns the bits of one warp.
func (b *Bits) Warp(w int) uint32 { return uint32(b[w>>1] >> (w & 1 * 32)) }

// SetWarp replaces the bits of one warp.
func (b *Bits) SetWarp(w int, lanes uint32) {
	shift := w & 1 * 32
	b[w>>1] = b[w>>1]&^(0xffffffff<<shift) | uint64(lanes)<<shift
}

// Or adds the lanes of c.
func (b *Bits) Or(c *Bits) {
	for i := range b {
		b[i] |= c[i]
	}
}

// AndNot removes the lanes of c.
func (b *Bits) AndNot(c *Bits) {
	for i := range b {
		b[i] &^= c[i]
	}
}

// SetRange sets exactly the lanes from lo up to hi.
func (b *Bits) SetRange(lo, hi int) {
	*b = Bits{}
	Fill(b[:], lo, hi)
}

// Fill sets the bits from lo up to hi of a bitmap.
func Fill(bitmap []uint64, lo, hi int) {
	if lo >= hi {
		return
	}
	first, last := lo>>6, (hi-1)>>6
	head, tail := ^uint64(0)<<(lo&63), ^uint64(0)>>(63-(hi-1)&63)
	if first == last {
		bitmap[first] |= head & tail
		return
	}
	bitmap[first] |= head
	for i := first + 1; i < last; i++ {
		bitmap[i] = ^uint64(0)
	}
	bitmap[last] |= tail
}

// Mask is a set of lanes with its measurements.
type Mask struct {
	Bits
	Lo, Hi int // the lowest lane, and one past the highest
	Count  int
}

// Range returns the mask of the lanes from lo up to hi.
func Range(lo, hi int) Mask {
	m := Mask{Lo: lo, Hi: hi, Count: hi - lo}
	Fill(m.Bits[:], lo, hi)
	return m
}

// Measure updates the measurements after a change to the bits, all of which are in
// the first words.
func (m *Mask) Measure(words int) {
	lo, hi, count := 0, 0, 0
	for i, word := range m.Bits[:words] {
		if word == 0 {
			continue
		}
		if count == 0 {
			lo = i*64 + bits.TrailingZeros64(word)
		}
		hi = i*64 + bits.Len64(word)
		if word == ^uint64(0) {
			count += 64
		} else {
			count += bits.OnesCount64(word)
		}
	}
	m.Lo, m.Hi, m.Count = lo, hi, count
}

// Dense reports whether every lane from Lo up to Hi is in the mask.
func (m *Mask) Dense() bool { return m.Count == m.Hi-m.Lo }

// All yields the lanes in ascending order.
func (m *Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := m.Lo >> 6; i<<6 < m.Hi; i++ {
			for word := m.Bits[i]; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Warps yields each warp that has lanes in the mask, with those lanes.
func (m *Mask) Warps() iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		for w := m.Lo >> 5; w<<5 < m.Hi; w++ {
			if active := m.Warp(w); active != 0 && !yield(w, active) {
				return
			}
		}
	}
}

// WarpCount is how many warps have lanes in a mask that is not empty.
func (m *Mask) WarpCount() int {
	if m.Dense() {
		return (m.Hi-1)>>5 - m.Lo>>5 + 1
	}
	n := 0
	for range m.Warps() {
		n++
	}
	return n
}

// In yields the lanes of one warp's bits in ascending order.
func In(warp uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := warp; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros32(rest)) {
				return
			}
		}
	}
}
