package sim

import (
	"unsafe"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
)

// value is the contents of a register, in the cheapest form that holds it. Lanes that
// will not read the register again may hold anything. The forms generalize the uniform
// and affine vectors of Collange, Defour and Zhang (2009).
type value struct {
	form    form
	scalar  int64 // a float is its bits, and a bool 0 or 1
	pattern *lanes.Pattern
	lanes   unsafe.Pointer // kept when not in use, for the next time
}

type form uint8

const (
	uniform   form = 0 // scalar in every lane
	patterned form = 1 // the integer scalar + pattern
	varying   form = 2 // as lanes has it
)

func (v *value) setUniform(scalar int64) { v.form, v.scalar = uniform, scalar }

func (v *value) setShaped(base int64, p *lanes.Pattern) {
	if v.setUniform(base); p != lanes.Flat {
		v.form, v.pattern = patterned, p
	}
}

// shape returns the pattern of a value that is not varying.
func (v *value) shape() *lanes.Pattern {
	if v.form == uniform {
		return lanes.Flat
	}
	return v.pattern
}

// bits returns the lanes of a varying bool.
func (v *value) bits() *lanes.Bits { return (*lanes.Bits)(v.lanes) }

// in returns one lane of a value whose lanes have the given size.
func (v *value) in(lane int, size uint8) int64 {
	switch {
	case v.form == uniform:
		return v.scalar
	case v.form == patterned:
		return v.scalar + v.pattern.Values[lane]
	case size == 8:
		return *vec.At[int64](v.lanes, lane)
	case size == 4:
		return int64(*vec.At[uint32](v.lanes, lane))
	}
	return truth(v.bits().Has(lane))
}

// setLane sets one lane of numbers of the given size.
func setLane(p unsafe.Pointer, lane int, size uint8, x int64) {
	if size == 4 {
		*vec.At[uint32](p, lane) = uint32(x)
	} else {
		*vec.At[int64](p, lane) = x
	}
}

// span returns bounds on an integer that is not varying, in the running lanes.
func (g *group) span(v *value) (lo, hi int64, ok bool) {
	if v.form == patterned {
		return v.pattern.Span(v.scalar, &g.mask)
	}
	return v.scalar, v.scalar, v.form == uniform
}

const cacheLine = 64

// newLanes returns room for a value of any size in every lane of whole warps.
func (g *group) newLanes() unsafe.Pointer {
	room := unsafe.Pointer(unsafe.SliceData(make([]int64, g.room()+cacheLine/8)))
	return unsafe.Add(room, -uintptr(room)&(cacheLine-1))
}

func (g *group) room() int { return (g.n + 31) &^ 31 }

func (g *group) ints(p unsafe.Pointer) []int64 { return unsafe.Slice((*int64)(p), g.room()) }

// chunks returns the whole chunks that cover the running lanes.
func (g *group) chunks() (lo, n int) {
	lo = g.mask.Lo &^ (lanes.Chunk - 1)
	return lo, lanes.Padded(g.mask.Hi) - lo
}

// spread writes n lanes from lo of a number that is not varying.
func spread(dst unsafe.Pointer, v *value, size, lo, n int) {
	dst = unsafe.Add(dst, lo*size)
	if base := unsafe.Pointer(&v.scalar); v.form == patterned && size == 8 {
		vec.Add.Fast(dst, unsafe.Pointer(&v.pattern.Values[lo]), base, vec.Each, vec.One, n)
	} else {
		vec.Copy[size].Fast(dst, base, base, vec.One, vec.One, n)
	}
}

// expanded returns a number lane by lane, using one of g.operands if it must.
func (g *group) expanded(v *value, size, operand int) unsafe.Pointer {
	if v.form == varying {
		return v.lanes
	}
	lo, n := g.chunks()
	spread(g.operands[operand], v, size, lo, n)
	return g.operands[operand]
}

// operand returns a number as a vec.Loop that starts at lane lo takes it.
func (g *group) operand(v *value, size, lo, operand int) (unsafe.Pointer, int) {
	if v.form == uniform {
		return unsafe.Pointer(&v.scalar), vec.One
	}
	return unsafe.Add(g.expanded(v, size, operand), lo*size), vec.Each
}

// putShaped makes base + p the result of an instruction.
func (g *group) putShaped(in *code.Instr, base int64, p *lanes.Pattern) {
	dst := &g.regs[in.Dst]
	if in.Until < g.keep {
		dst.setShaped(base, p)
		return
	}
	if dst.form != varying && dst.scalar == base && dst.shape() == p {
		return
	}
	if in.Size == 0 {
		fillBits((*lanes.Bits)(g.result), g.words, base)
	} else {
		v := &g.shaped
		v.setShaped(base, p)
		lo, n := g.chunks()
		spread(g.result, v, int(in.Size), lo, n)
	}
	g.blend(dst, g.result, in.Size, &g.mask)
}

func (g *group) putUniform(in *code.Instr, scalar int64) { g.putShaped(in, scalar, lanes.Flat) }

// put makes g.result the result of an instruction.
func (g *group) put(in *code.Instr) {
	dst := &g.regs[in.Dst]
	if in.Until >= g.keep {
		g.blend(dst, g.result, in.Size, &g.mask)
		return
	}
	if dst.lanes == nil {
		dst.lanes = g.newLanes()
	}
	dst.form, dst.lanes, g.result = varying, g.result, dst.lanes
}

func fillBits(bits *lanes.Bits, words int, truth int64) {
	for i := range words {
		bits[i] = -uint64(truth & 1)
	}
}

// blend sets some lanes of dst, and leaves the others as they are.
func (g *group) blend(dst *value, src unsafe.Pointer, size uint8, m *lanes.Mask) {
	if dst.lanes == nil {
		dst.lanes = g.newLanes()
	}
	if dst.form != varying && size == 0 {
		fillBits(dst.bits(), g.words, dst.scalar)
	} else if dst.form != varying {
		spread(dst.lanes, dst, int(size), 0, lanes.Padded(g.n))
	}
	dst.form = varying
	if size == 0 {
		to, from := dst.bits(), (*lanes.Bits)(src)
		for i := range g.words {
			to[i] = to[i]&^m.Bits[i] | from[i]&m.Bits[i]
		}
		return
	}
	lo := m.Lo &^ (lanes.Chunk - 1)
	at := lo * int(size)
	vec.Blends[size](unsafe.Add(dst.lanes, at), unsafe.Add(src, at), unsafe.Add(unsafe.Pointer(&m.Bits), lo/8), lanes.Padded(m.Hi)-lo)
}

func (g *group) move(in *code.Instr, a *value) {
	switch {
	case a.form != varying:
		g.putShaped(in, a.scalar, a.shape())
	case in.Until >= g.keep:
		g.blend(&g.regs[in.Dst], a.lanes, in.Size, &g.mask)
	case in.Size == 0:
		*(*lanes.Bits)(g.result) = *a.bits()
		g.put(in)
	default:
		lo, hi := g.mask.Lo*int(in.Size), g.mask.Hi*int(in.Size)
		copy(unsafe.Slice((*byte)(g.result), hi)[lo:], unsafe.Slice((*byte)(a.lanes), hi)[lo:])
		g.put(in)
	}
}
