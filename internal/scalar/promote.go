package scalar

import (
	"maps"
	"slices"
)

// MaxPromoted is the size of the largest Local that may be kept in registers.
const MaxPromoted = 64

// object is a small Local, and the parts of it that the code loads and stores.
type object struct {
	size    int
	widths  map[int]int // by offset
	escapes bool
	parts   map[int]Reg
}

func (o *object) use(offset, width int) (added bool) {
	if o.widths[offset] == width || o.escapes {
		return false
	}
	overlaps := o.widths[offset] != 0 || o.widths[offset-4] == 8 || width == 8 && o.widths[offset+4] != 0
	if o.escapes = overlaps || width < 4 || offset < 0 || offset%4 != 0 || offset > o.size-width; !o.escapes {
		o.widths[offset] = width
	}
	return true
}

// constant returns what r holds, if it came from Const.
func (b *Builder) constant(r Reg) (int, bool) {
	if r >= 0 {
		return 0, false
	}
	value := b.f.constants[-r-1]
	return int(value), b.constants[value] == r
}

// promote is scalar replacement of aggregates: a Local whose address is only ever used to reach
// fixed parts of it, or to copy all of it, becomes a register for each part.
func (b *Builder) promote() {
	objects := b.promotable()
	if len(objects) == 0 {
		return
	}
	var kept int
	for i, local := range b.first {
		o := objects[local.A]
		if o == nil {
			b.first[kept], b.sites[kept] = local, b.sites[i]
			kept++
			continue
		}
		for offset := 0; offset < o.size; offset += o.widths[offset] {
			o.widths[offset] = max(4, o.widths[offset])
			o.parts[offset] = Reg(b.f.registers)
			b.f.registers++
		}
	}
	b.first, b.sites = b.first[:kept], b.sites[:kept]

	code, sites := b.f.code, b.f.sites
	b.f.code, b.f.sites = nil, nil
	moved := make([]int, len(code))
	for pc, in := range code {
		moved[pc], b.Site = len(b.f.code), sites[pc]
		b.replace(in, objects)
	}
	for l, pc := range b.labels {
		if pc >= 0 {
			b.labels[l] = moved[pc]
		}
	}
}

func (b *Builder) promotable() map[Reg]*object {
	objects := map[Reg]*object{}
	for _, local := range b.first {
		if size, _ := b.constant(local.B); size <= MaxPromoted && size%4 == 0 {
			objects[local.A] = &object{size: size, widths: map[int]int{}, parts: map[int]Reg{}}
		}
	}
	var copies [][2]*object
	for _, in := range b.f.code {
		for i, r := range b.f.operands(in) {
			if o := objects[r]; o != nil && !b.reachesParts(in, i, o) {
				o.escapes = true
			}
		}
		if in.Op == Copy && objects[in.A] != nil && objects[in.B] != nil {
			copies = append(copies, [2]*object{objects[in.A], objects[in.B]}, [2]*object{objects[in.B], objects[in.A]})
		}
	}
	// The two sides of a copy need the same parts.
	for changed := true; changed; {
		changed = false
		for _, c := range copies {
			for _, offset := range slices.Sorted(maps.Keys(c[0].widths)) {
				changed = !c[0].escapes && c[1].use(offset, c[0].widths[offset]) || changed
			}
		}
	}
	maps.DeleteFunc(objects, func(_ Reg, o *object) bool { return o.escapes })
	return objects
}

// reachesParts reports whether an instruction, whose operand number i is o's address, could use registers instead.
func (b *Builder) reachesParts(in Instr, i int, o *object) bool {
	switch width := operations[in.Op].width; {
	case width > 0:
		index, fixed := b.constant(in.C)
		if i == 1 && fixed {
			o.use(index*int(in.K), width)
		}
		return i == 1 && fixed
	case in.Op == Copy:
		size, fixed := b.constant(in.C)
		return fixed && size == o.size
	case in.Op == Zero || in.Op == Forget:
		size, fixed := b.constant(in.B)
		return fixed && size == o.size
	}
	return false
}

var forParts = map[Op]Op{LoadI32: TakeI32, LoadU32: TakeU32, Load64: Take64, Store32: Put32, Store64: Put64}

func (b *Builder) replace(in Instr, objects map[Reg]*object) {
	op := operations[in.Op]
	var first, second *object
	if op.registers >= 2 {
		first, second = objects[in.A], objects[in.B]
	}
	if first == nil && second == nil {
		b.Emit(in)
		return
	}
	if op.width > 0 {
		index, _ := b.constant(in.C)
		if part := second.parts[index*int(in.K)]; op.sets {
			b.Emit(Instr{Op: forParts[in.Op], A: in.A, B: part, K: uint16(index * int(in.K))})
		} else {
			b.Emit(Instr{Op: forParts[in.Op], A: part, B: in.A})
		}
		return
	}
	o := first
	if o == nil {
		o = second
	}
	for offset := 0; offset < o.size; offset += o.widths[offset] {
		fetch, deposit := Fetch32, Deposit32
		if o.widths[offset] == 8 {
			fetch, deposit = Fetch64, Deposit64
		}
		switch part := o.parts[offset]; {
		case in.Op == Zero:
			b.Emit(Instr{Op: Move, A: part, B: b.Const(0)})
		case in.Op == Forget:
			b.Emit(Instr{Op: Unset, A: part})
		case first == nil:
			b.Emit(Instr{Op: deposit, A: part, B: in.A, C: b.Const(uint64(offset)), K: 1})
		case second == nil:
			b.Emit(Instr{Op: fetch, A: part, B: in.B, C: b.Const(uint64(offset)), K: 1})
		default:
			b.Emit(Instr{Op: Move, A: part, B: second.parts[offset]})
		}
	}
}
