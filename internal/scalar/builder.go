package scalar

import (
	"fmt"
	"math"
	"slices"
)

// MaxScale is the largest K of an instruction, and so the most arguments of a call.
const MaxScale = math.MaxUint16

// Label is a place in the code, which jumps may name before it is bound.
type Label int32

// Builder assembles the code of one function.
type Builder struct {
	Site Site // of the instructions that follow

	f         *Function
	first     []Instr // the Locals, with their sites
	sites     []Site
	labels    []int
	constants map[uint64]Reg
	next      Reg
	bound     int // where the latest label is
}

// NewBuilder starts the code of f, whose Params must be set.
func NewBuilder(f *Function) *Builder {
	f.registers = f.Params
	return &Builder{f: f, constants: map[uint64]Reg{}, next: Reg(f.Params), bound: -1}
}

// Temp returns a register that is free until a Release of an earlier Mark.
func (b *Builder) Temp() Reg {
	b.next++
	b.f.registers = max(b.f.registers, int(b.next))
	return b.next - 1
}

// Mark returns the first register that Temp has not given out.
func (b *Builder) Mark() Reg { return b.next }

// Release frees the registers from mark on.
func (b *Builder) Release(mark Reg) { b.next = mark }

// Const returns a register that always holds value.
func (b *Builder) Const(value uint64) Reg {
	r, found := b.constants[value]
	if !found {
		r = b.reserve(value)
		b.constants[value] = r
	}
	return r
}

// reserve returns a register that is never freed, and holds value when the function starts.
func (b *Builder) reserve(value uint64) Reg {
	b.f.constants = append(b.f.constants, value)
	return Reg(-len(b.f.constants))
}

// Local returns a register that points to size bytes of the function's own, from its start to its return.
func (b *Builder) Local(size int, site Site) Reg {
	r := b.reserve(0)
	b.first, b.sites = append(b.first, Instr{Op: Local, A: r, B: b.Const(uint64(size))}), append(b.sites, site)
	return r
}

// Emit adds an instruction that neither jumps nor calls.
func (b *Builder) Emit(in Instr) {
	b.f.code, b.f.sites = append(b.f.code, in), append(b.f.sites, b.Site)
}

// Last returns the latest instruction, for a peephole to change, or nil if a jump may come after it.
func (b *Builder) Last() *Instr {
	if n := len(b.f.code); n > 0 && n != b.bound {
		return &b.f.code[n-1]
	}
	return nil
}

// Call adds a Call of the function with the given index, or a CallPointer through the given register.
func (b *Builder) Call(op Op, result, callee Reg, args []Reg) {
	b.Emit(Instr{Op: op, A: result, B: callee, C: Reg(len(b.f.args)), K: uint16(len(args))})
	b.f.args = append(b.f.args, args...)
}

// Label returns a new label.
func (b *Builder) Label() Label {
	b.labels = append(b.labels, -1)
	return Label(len(b.labels) - 1)
}

// Bind puts l before the next instruction.
func (b *Builder) Bind(l Label) { b.labels[l], b.bound = len(b.f.code), len(b.f.code) }

// Jump adds a jump that is always taken.
func (b *Builder) Jump(to Label) { b.Emit(Instr{Op: Jump, C: Reg(to)}) }

// Branch adds a jump that is taken if x and y compare as op says.
func (b *Builder) Branch(op Op, x, y Reg, to Label) { b.Emit(Instr{Op: op, A: x, B: y, C: Reg(to)}) }

// Finish makes the function ready to run. It panics if the code could leave its frame.
func (b *Builder) Finish() {
	f := b.f
	b.Emit(Instr{Op: Return, A: b.Const(0)})
	zero, one := b.Const(0), b.Const(1)
	f.firstPart = Reg(f.registers)
	b.promote()
	for pc := range f.code {
		if in := &f.code[pc]; operations[in.Op].jumps {
			in.C = Reg(b.labels[in.C] - pc)
		}
	}
	f.code, f.sites = append(b.first, f.code...), append(b.sites, f.sites...)
	slices.Reverse(f.constants)
	f.verify()
	f.optimize(zero, one)
	f.compact()
}

// operands returns the registers that an instruction names.
func (f *Function) operands(in Instr) []Reg {
	op := operations[in.Op]
	used := []Reg{in.A, in.B, in.C}[:op.registers]
	if op.calls {
		used = append(used, f.args[in.C:][:in.K]...)
	}
	return used
}

func (f *Function) verify() {
	for pc, in := range f.code {
		op := operations[in.Op]
		outside := func(r Reg) bool { return int(r) >= f.registers || int(-r) > len(f.constants) }
		if to := pc + int(in.C); slices.ContainsFunc(f.operands(in), outside) || op.jumps && (to < 0 || to >= len(f.code)) {
			panic(fmt.Sprintf("scalar: instruction %d of %s, %v, is out of range", pc, f.Name, in))
		}
	}
}

// compact removes the Nops, and lets each backward jump count for the instructions that it passes.
func (f *Function) compact() {
	moved, kept := make([]int, len(f.code)), 0
	for pc, in := range f.code {
		if moved[pc] = kept; in.Op != Nop {
			kept++
		}
	}
	for pc, in := range f.code {
		if operations[in.Op].jumps {
			distance := moved[pc+int(in.C)] - moved[pc]
			in.C, in.K = Reg(distance), uint16(min(max(0, 1-distance), MaxScale))
		}
		f.code[moved[pc]], f.sites[moved[pc]] = in, f.sites[pc]
	}
	// compute points one past the instruction that it runs.
	f.code, f.sites = slices.Grow(f.code[:kept], 1), f.sites[:kept]
}
