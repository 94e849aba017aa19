package sim

import (
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
)

// wholeChunks returns the whole chunks among the lanes from lo up to hi, if there is a way to move rows.
func wholeChunks(rows vec.Transfer, lo, hi int) (from, to int) {
	if from, to = lanes.Padded(lo), hi&^(lanes.Chunk-1); rows == nil || from >= to {
		return hi, hi
	}
	return from, to
}

func loadRows(cell *vec.Cell, p *lanes.Pattern, scale int64) vec.Transfer {
	switch {
	case p == nil || !p.Chunked:
		return nil
	case p.Step*scale == int64(cell.Width) && len(p.Runs) == 1 && cell.LoadRun != nil:
		return cell.LoadRun
	case p.Step*scale == int64(cell.Width):
		return cell.LoadRow
	case p.Step == 0:
		return cell.LoadSame
	}
	return nil
}

func storeRows(cell *vec.Cell, p *lanes.Pattern, scale int64) vec.Transfer {
	switch {
	case p == nil || !p.Chunked || p.Step*scale != int64(cell.Width):
		return nil
	case len(p.Runs) == 1 && cell.StoreRun != nil:
		return cell.StoreRun
	}
	return cell.StoreRow
}

// transfer moves every lane from the lowest running one to the highest.
func (g *group) transfer(each, rows vec.Transfer, size int, register unsafe.Pointer, index []int64, data []byte) {
	memory, a, lo, hi := unsafe.Pointer(unsafe.SliceData(data)), &g.access, g.mask.Lo, g.mask.Hi
	from, to := wholeChunks(rows, lo, hi)
	if lo < from {
		each(unsafe.Add(register, lo*size), memory, &index[lo], a.Base, a.Scale, from-lo)
	}
	if from < to {
		rows(unsafe.Add(register, from*size), memory, &index[from], a.Base, a.Scale, to-from)
	}
	if to < hi {
		each(unsafe.Add(register, to*size), memory, &index[to], a.Base, a.Scale, hi-to)
	}
}

func (g *group) load(in *code.Instr, pattern *lanes.Pattern, data []byte) {
	a, cell := &g.access, in.Cell
	if pattern == lanes.Flat {
		g.putUniform(in, loadScalar(unsafe.Pointer(&data[a.Base]), in.Kind))
		return
	}
	index := a.Index
	if !g.mask.Dense() && (pattern == nil || !g.inside(pattern, len(data))) {
		pattern, index = nil, g.safeIndex()
	}
	g.transfer(cell.Load, loadRows(cell, pattern, a.Scale), cell.Lane, g.result, index, data)
	if in.Kind == ir.Raw {
		g.putPointers(in)
	} else {
		g.put(in)
	}
}

// safeIndex returns the access's index with the inactive lanes, which are loaded too,
// pointed at the same place as an active one.
func (g *group) safeIndex() []int64 {
	index := g.ints(g.operands[0])
	lo, n := g.chunks()
	g.shaped.setUniform(g.access.Index[g.mask.Lo])
	spread(g.operands[0], &g.shaped, 8, lo, n)
	vec.Blends[8](unsafe.Pointer(&index[lo]), unsafe.Pointer(&g.access.Index[lo]), unsafe.Add(unsafe.Pointer(&g.mask.Bits), lo/8), n)
	return index
}

// inside reports whether the addresses of all lanes, active or not, are within size bytes.
func (g *group) inside(p *lanes.Pattern, size int) bool {
	a := &g.access
	return g.compact(p) && a.Base+a.Scale*p.Min >= 0 && a.Base+a.Scale*p.Max+8 <= int64(size)
}

// compact reports whether the addresses of inactive lanes, which nothing has checked,
// are near enough to the others to be compared without overflow.
func (g *group) compact(p *lanes.Pattern) bool { return p.Max-p.Min < 1<<36 && g.access.Scale < 1<<20 }

func (g *group) store(in *code.Instr, pattern *lanes.Pattern, data []byte) {
	a, cell := &g.access, in.Cell
	g.m.version++
	values := g.expanded(&g.regs[in.D], cell.Lane, 0)
	if g.mask.Dense() {
		g.transfer(cell.Store, storeRows(cell, pattern, a.Scale), cell.Lane, values, a.Index, data)
		return
	}
	packed, index := g.packed(values, cell.Lane)
	cell.Store(packed, unsafe.Pointer(unsafe.SliceData(data)), &index[0], a.Base, a.Scale, len(index))
}

// packed returns some values and the access's index in the running lanes, side by side.
func (g *group) packed(values unsafe.Pointer, size int) (unsafe.Pointer, []int64) {
	active, index := g.access.Active()
	if size == 4 {
		pick[uint32](g.result, values, active)
	} else {
		pick[uint64](g.result, values, active)
	}
	return g.result, index
}

func pick[T uint32 | uint64](dst, src unsafe.Pointer, active []uint16) {
	for i, lane := range active {
		*vec.At[T](dst, i) = *vec.At[T](src, int(lane))
	}
}

// storeAndCompare stores lane by lane, to learn which bytes change.
func (g *group) storeAndCompare(in *code.Instr, data []byte) {
	a, cell := &g.access, in.Cell
	for lane := range g.mask.All() {
		at, now := unsafe.Pointer(&data[a.Offset(lane)]), uint64(g.regs[in.D].in(lane, uint8(cell.Lane)))
		var differ uint64
		switch cell.Width {
		case 1:
			differ = exchange[uint8](at, now)
		case 2:
			differ = exchange[uint16](at, now)
		case 4:
			differ = exchange[uint32](at, now)
		default:
			differ = exchange[uint64](at, now)
		}
		// The top bit of each byte says whether that is not zero, and the product gathers those bits.
		const low = 0x7f7f7f7f7f7f7f7f
		changed := ((differ&low + low) | differ) &^ low * 0x0002040810204081 >> 56
		a.Changed[lane] = uint8(changed)
		g.m.version += changed
	}
}

// exchange stores a value, and returns the bits that it changes.
func exchange[T uint8 | uint16 | uint32 | uint64](at unsafe.Pointer, value uint64) uint64 {
	old := *(*T)(at)
	*(*T)(at) = T(value)
	return uint64(old ^ T(value))
}

// loadScalar returns a scalar in memory as a register holds it.
func loadScalar(p unsafe.Pointer, kind ir.Kind) int64 {
	switch kind {
	case ir.Bool:
		return truth(*(*uint8)(p) != 0)
	case ir.I8:
		return int64(*(*int8)(p))
	case ir.U8:
		return int64(*(*uint8)(p))
	case ir.I16:
		return int64(*(*int16)(p))
	case ir.U16:
		return int64(*(*uint16)(p))
	case ir.I32:
		return int64(*(*int32)(p))
	case ir.U32, ir.F32:
		return int64(*(*uint32)(p))
	default:
		return *(*int64)(p)
	}
}
