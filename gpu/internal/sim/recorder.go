package sim

import (
	"slices"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/gpu/internal/sim/watch"
)

// recorder makes a [tape] while a block runs wide. It sees each instruction first, and
// sorts results into two kinds.
//
// A static value depends on the block only by a slope: in the block n further along x, it
// is greater by n·slope. It needs no step on the tape. Each comparison or bounds check of
// static values narrows the tape's range to the blocks in which it comes out the same.
//
// Any other value is data, and the tape computes it. Data must never decide a branch or
// an address, and recording ends as soon as it might.
type recorder struct {
	tape
	g    *group
	regs []recorded
	free []unsafe.Pointer // room for lanes
	used []unsafe.Pointer // room that the present instruction's operands took
	mask *lanes.Mask      // the last one that an access kept
	left int              // bytes that it may yet take, roughly
}

type recorded struct {
	data   unsafe.Pointer // nil if static
	single bool           // data has one value for all lanes
	slope  int64
}

const (
	// A tape may take up to maxTapeBytes, and those of all workers together allTapesBytes.
	maxTapeBytes, allTapesBytes = 32 << 20, 256 << 20
	stepBytes                   = 128
)

func newRecorder(g *group, block int) *recorder {
	width := g.m.launch.Grid.X
	r := &recorder{g: g, regs: make([]recorded, len(g.regs)), left: min(maxTapeBytes, allTapesBytes/g.m.launch.workers)}
	r.block, r.reach = block, int64(width-1-block%width)
	for _, reg := range g.blockIdx {
		r.regs[reg].slope = truth(g.m.program.Inputs[reg].Index == 0)
	}
	if g.m.checked {
		r.counts, r.uneven = g.m.counters.Since(watch.Counts{}), map[*code.Site]bool{}
	}
	return r
}

// finish returns the tape, once the block has run.
func (r *recorder) finish() *tape {
	if !r.g.m.checked {
		return &r.tape
	}
	r.counts = r.g.m.counters.Since(r.counts)
	accesses := r.accesses[:0]
	for _, a := range r.accesses {
		a.count = r.uneven[a.Site]
		if s := a.space; s == nil && len(accesses) > 0 && accesses[len(accesses)-1].space != nil ||
			s != nil && (a.count || s.checker != nil || s.writers != nil || s.readers != nil || s.extent != nil || s.reach != nil) {
			accesses = append(accesses, a)
		}
	}
	r.accesses = accesses
	return &r.tape
}

// giveUp ends the recording.
func (r *recorder) giveUp() { r.g.recorder = nil }

func (r *recorder) emit(step func(shift int64)) {
	r.steps = append(r.steps, step)
	r.left -= stepBytes
}

// see is called before each instruction.
func (r *recorder) see(in *code.Instr) {
	if r.left < 0 || r.reach < minReplays {
		r.giveUp()
		return
	}
	r.free, r.used = append(r.free, r.used...), r.used[:0]
	data, sloped := false, false
	in.Sources(func(reg *code.Reg) {
		data, sloped = data || r.regs[*reg].data != nil, sloped || r.regs[*reg].slope != 0
	})
	switch {
	case in.Op.Addresses():
		r.address(in)
	case in.Op == code.Warp:
		r.warpOp(in)
	case in.Op == code.Barrier && in.Dst != 0 && r.g.mask.Count < r.g.n:
		r.giveUp()
	case in.Dst == 0: // control, whose conditions are all static
	case !data && !sloped:
		r.putStatic(in, 0)
	case !data && r.affine(in):
	case in.Size == 0:
		r.giveUp()
	default:
		r.compute(in)
	}
}

func (r *recorder) room() unsafe.Pointer {
	if n := len(r.free); n > 0 {
		p := r.free[n-1]
		r.free = r.free[:n-1]
		return p
	}
	r.left -= 8 * r.g.room()
	return r.g.newLanes()
}

// keep returns a copy of some lanes that is the tape's own.
func (r *recorder) keep(values []int64) []int64 {
	r.left -= 8 * len(values)
	return slices.Clone(values)
}

// operand returns where the tape will find a number, in n lanes from lo, and its mask for a vec.Loop.
func (r *recorder) operand(reg code.Reg, size, lo, n int) (unsafe.Pointer, int) {
	known, v := r.regs[reg], &r.g.regs[reg]
	switch {
	case known.data != nil && known.single:
		return known.data, vec.One
	case known.data != nil:
		return unsafe.Add(known.data, lo*size), vec.Each
	case v.form == varying && known.slope == 0:
		return unsafe.Add(unsafe.Pointer(&r.keep(r.g.ints(v.lanes))[0]), lo*size), vec.Each
	}
	base, slope := v.scalar, known.slope
	var values []int64
	if v.form == varying {
		base, values = 0, r.keep(r.g.ints(v.lanes))
	} else if v.form == patterned && size == 8 {
		values = v.pattern.Values
	}
	word := new(base)
	if slope != 0 {
		r.emit(func(shift int64) { *word = base + slope*shift })
	}
	if values == nil {
		return unsafe.Pointer(word), vec.One
	}
	room := r.room()
	r.used = append(r.used, room)
	r.loop(vec.Add.Fast, unsafe.Add(room, lo*8), unsafe.Pointer(&values[lo]), unsafe.Pointer(word), vec.Each, vec.One, n)
	return unsafe.Add(room, lo*8), vec.Each
}

func (r *recorder) loop(f vec.Loop, dst, a, b unsafe.Pointer, maskA, maskB, n int) {
	r.emit(func(int64) { f(dst, a, b, maskA, maskB, n) })
}

// copyInto puts n lanes from lo of a number in some room.
func (r *recorder) copyInto(room unsafe.Pointer, reg code.Reg, size, lo, n int) {
	p, mask := r.operand(reg, size, lo, n)
	r.loop(vec.Copy[size].Fast, unsafe.Add(room, lo*size), p, p, mask, mask, n)
}

// expanded returns where the tape will find a number lane by lane.
func (r *recorder) expanded(reg code.Reg, size int) unsafe.Pointer {
	if known := r.regs[reg]; known.data != nil && !known.single {
		return known.data
	}
	room := r.room()
	lo, n := r.g.chunks()
	r.copyInto(room, reg, size, lo, n)
	r.used = append(r.used, room)
	return room
}

// merges reports whether an instruction's result must be merged with what inactive lanes hold.
func (r *recorder) merges(in *code.Instr) bool {
	return in.Until >= r.g.keep && (!in.First || r.g.interleaved)
}

func (r *recorder) set(reg code.Reg, to recorded) {
	if old := r.regs[reg].data; old != nil {
		r.used = append(r.used, old)
	}
	r.regs[reg] = to
}

// putStatic makes an instruction's result static, unless inactive lanes are otherwise.
func (r *recorder) putStatic(in *code.Instr, slope int64) {
	switch old := r.regs[in.Dst]; {
	case !r.merges(in) || old.data == nil && old.slope == slope:
		r.set(in.Dst, recorded{slope: slope})
	case in.Size != 0 && in.Op.Vector():
		r.compute(in)
	default:
		r.giveUp()
	}
}

// putData makes what the tape leaves in some room an instruction's result.
func (r *recorder) putData(in *code.Instr, room unsafe.Pointer, single bool) {
	if !r.merges(in) {
		r.set(in.Dst, recorded{data: room, single: single})
		return
	}
	g, size := r.g, int(in.Size)
	lo, n := g.chunks()
	if r.used = append(r.used, room); single {
		from := room
		room = r.room()
		r.used = append(r.used, room)
		r.loop(vec.Copy[size].Fast, unsafe.Add(room, lo*size), from, from, vec.One, vec.One, n)
	}
	if old := r.regs[in.Dst]; old.data == nil || old.single {
		whole := r.room()
		r.copyInto(whole, in.Dst, size, 0, lanes.Padded(g.n))
		r.set(in.Dst, recorded{data: whole})
	}
	blend, mask := vec.Blends[size], unsafe.Add(unsafe.Pointer(new(g.mask.Bits)), lo/8)
	dst, src := unsafe.Add(r.regs[in.Dst].data, lo*size), unsafe.Add(room, lo*size)
	r.emit(func(int64) { blend(dst, src, mask, n) })
}

// compute puts arithmetic on the tape.
func (r *recorder) compute(in *code.Instr) {
	lo, n := r.g.chunks()
	f, room, size := in.Func, r.room(), int(in.Size)
	if in.Op == code.FMA {
		x, maskX := r.operand(in.A, size, lo, n)
		y, maskY := r.operand(in.B, size, lo, n)
		z, maskZ := r.operand(in.C, size, lo, n)
		dst, fused := unsafe.Add(room, lo*size), in.Fused
		r.emit(func(int64) { fused(dst, x, y, z, maskX, maskY, maskZ, n) })
		r.putData(in, room, false)
		return
	}
	if in.Op == code.Move {
		f = vec.Copy[size]
	}
	a, maskA := r.operand(in.A, f.In, lo, n)
	b, maskB := r.operand(in.B, f.In, lo, n)
	single := maskA == vec.One && maskB == vec.One
	if single {
		r.loop(f.Go, room, a, b, maskA, maskB, 1)
	} else {
		r.loop(f.Fast, unsafe.Add(room, lo*size), a, b, maskA, maskB, n)
	}
	r.putData(in, room, single)
}

func (r *recorder) warpOp(in *code.Instr) {
	g := r.g
	for _, reg := range []code.Reg{in.A, in.C, in.D} {
		if r.regs[reg] != (recorded{}) {
			r.giveUp()
			return
		}
	}
	switch value := r.regs[in.B]; {
	case in.Warp != ir.ActiveMask && !g.converged(in):
		r.giveUp()
	case in.Dst == 0:
	case !in.Warp.Shuffles() && value != (recorded{}):
		r.giveUp()
	case value.data == nil:
		r.putStatic(in, value.slope)
	default:
		r.shuffle(in)
	}
}

func (r *recorder) shuffle(in *code.Instr) {
	g, size, room := r.g, int(in.Size), r.room()
	dst, src := unsafe.Add(room, g.mask.Lo*size), r.expanded(in.B, size)
	if sources, ok := g.permutation(in); ok {
		permute, first, warps := vec.Permutes[size], unsafe.Add(src, g.mask.Lo*size), (g.mask.Hi-g.mask.Lo)/warpSize
		r.emit(func(int64) { permute(dst, first, &sources, warps) })
	} else {
		from := make([]int64, g.mask.Hi-g.mask.Lo)
		for lane := range g.mask.All() {
			first := lane &^ (warpSize - 1)
			from[lane-g.mask.Lo] = int64(first + sourceLane(in.Warp, lane-first, g.regs[in.C].in(lane, 8), g.regs[in.D].in(lane, 8)))
		}
		r.pick(dst, src, size, from)
	}
	r.putData(in, room, false)
}

// pick makes the tape copy the lanes that from lists.
func (r *recorder) pick(dst, src unsafe.Pointer, size int, from []int64) {
	load := vec.Bits64.Load
	if size == 4 {
		load = vec.Bits32.Load
	}
	r.left -= 8 * len(from)
	r.emit(func(int64) { load(dst, src, &from[0], 0, int64(size), len(from)) })
}
