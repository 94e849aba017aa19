package buffer

import "fmt"

// Slice returns the part of b from element lo up to hi. The methods about where contents
// live and what is defined are only for its [Buffer.Whole].
func (b *Buffer) Slice(lo, hi int) (*Buffer, error) {
	if b.Freed() {
		return nil, ErrFreed
	}
	if lo < 0 || hi < lo || hi > b.n {
		return nil, fmt.Errorf("Slice(%d, %d) is out of range for a gpu.Buffer of %d elements", lo, hi, b.n)
	}
	whole, offset := b.Whole()
	return &Buffer{elem: b.elem, n: hi - lo, whole: whole, offset: offset + lo*int(b.elem.Size())}, nil
}

// Whole returns the buffer that owns b's memory, and the byte of it at which b starts.
func (b *Buffer) Whole() (whole *Buffer, offset int) {
	if b.whole == nil {
		return b, 0
	}
	return b.whole, b.offset
}

// Fill sets the contents to some bytes, repeated as often as it takes.
func (b *Buffer) Fill(pattern []byte) error {
	whole, offset := b.Whole()
	data, err := whole.Host()
	if err != nil {
		return err
	}
	data = data[offset:][:b.Size()]
	for done := copy(data, pattern); done < len(data); done *= 2 {
		copy(data[done:], data[:done])
	}
	whole.ChangedOnHost()
	whole.Define(offset, len(data))
	return nil
}
