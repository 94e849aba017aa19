package sim

import (
	"unsafe"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
)

// apply runs any operation on any operands.
func (g *group) apply(in *code.Instr, a, b *value) {
	f := in.Func
	switch forms := a.form | b.form; {
	case forms == uniform:
		g.word = 0
		f.Go(unsafe.Pointer(&g.word), unsafe.Pointer(&a.scalar), unsafe.Pointer(&b.scalar), vec.One, vec.One, 1)
		g.putUniform(in, g.word^truth(in.Not))
		return
	case forms == patterned && in.Kind.Integer():
		if s, ok := g.derive(0, derivation{f, shaped{a.scalar, a.shape()}, shaped{b.scalar, b.shape()}}); ok {
			g.putShaped(in, s.base, s.pattern)
			return
		}
	}
	g.applyToLanes(in, a, b)
}

func (g *group) applyToLanes(in *code.Instr, a, b *value) {
	f := in.Func
	lo, n := g.chunks()
	pa, maskA := g.operand(a, f.In, lo, 0)
	pb, maskB := g.operand(b, f.In, lo, 1)
	if f.Out != 0 {
		f.Fast(unsafe.Add(g.result, lo*f.Out), pa, pb, maskA, maskB, n)
	} else if f.Fast(unsafe.Add(g.result, lo/8), pa, pb, maskA, maskB, n); in.Not {
		bits := (*lanes.Bits)(g.result)
		for i := range g.words {
			bits[i] = ^bits[i]
		}
	}
	g.put(in)
}

func (g *group) logic(in *code.Instr, a, b *value) {
	var invert uint64
	if in.Not {
		invert = ^invert
	}
	if a.form|b.form == uniform {
		g.putUniform(in, int64((logic(in.Logic, uint64(a.scalar), uint64(b.scalar))^invert)&1))
		return
	}
	result := (*lanes.Bits)(g.result)
	for i := range g.words {
		result[i] = logic(in.Logic, a.word(i), b.word(i)) ^ invert
	}
	g.put(in)
}

func logic(op code.Op, a, b uint64) uint64 {
	switch op {
	case code.And:
		return a & b
	case code.Add:
		return a | b
	default:
		return ^(a ^ b)
	}
}

// word returns 64 lanes of a bool.
func (v *value) word(i int) uint64 {
	if v.form == uniform {
		return -uint64(v.scalar)
	}
	return v.bits()[i]
}

func (g *group) fromBool(in *code.Instr, a *value) {
	if a.form == uniform {
		g.putUniform(in, a.scalar)
		return
	}
	result, bits := g.ints(g.result), a.bits()
	for lane := g.mask.Lo; lane < g.mask.Hi; lane++ {
		result[lane] = int64(bits[lane>>6] >> (lane & 63) & 1)
	}
	g.put(in)
}

func (g *group) fma(in *code.Instr, a, b *value) {
	size := int(in.Size)
	lo, n := g.chunks()
	x, maskX := g.operand(a, size, lo, 0)
	y, maskY := g.operand(b, size, lo, 1)
	z, maskZ := g.operand(&g.regs[in.C], size, lo, 2)
	in.Fused(unsafe.Add(g.result, lo*size), x, y, z, maskX, maskY, maskZ, n)
	g.put(in)
}
