package code

import (
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/vec"
)

// rawAddress returns the ir.Raw of a place, a slice parameter or a shared array.
func (l *lowering) rawAddress(e ir.Expr) Reg {
	switch e := e.(type) {
	case *ir.Shared:
		return l.input(Input{From: SharedRaw, Index: slices.Index(l.Kernel.Shared, e)})
	case *ir.Member:
		return l.advance(l.rawAddress(e.X), l.constant(int64(e.X.Type().Fields[e.Field].Offset)), 1)
	case *ir.Index:
		return l.advance(l.rawAddress(e.X), l.scalar(e.I), int64(e.Type().Size))
	case *ir.Pointee:
		p := l.pointee(e)
		return l.advance(p.base, p.index, p.scale)
	case *ir.Var:
		if e.Of.Kind == ir.Slice {
			return l.input(Input{From: ParamRaw, Index: slices.IndexFunc(l.Kernel.Params, func(p *ir.Param) bool { return p.Var == e })})
		}
		p := l.place(e)
		local := Local{e.Name, *l.regs[p.base].input, int(p.offset), e.Of.Size}
		if !slices.Contains(l.Locals, local) {
			l.Locals = append(l.Locals, local)
		}
		raw := l.constant(int64(ir.RawAddress(FirstLocalID+slices.Index(l.Locals, local), 0)))
		l.regs[raw].array = &local.Base
		return raw
	}
	panic(unknown(e))
}

func (l *lowering) advance(pointer, index Reg, size int64) Reg {
	if n, constant := l.known(index); constant && n*size == 0 {
		return pointer
	} else if constant {
		index = l.constant(n * size)
	} else if size != 1 {
		index = l.integer(Mul, vec.Mul, index, l.constant(size))
	}
	moved := l.integer(Add, vec.Add, pointer, index)
	l.regs[moved].array = l.regs[pointer].array
	return moved
}

func (l *lowering) pointee(e *ir.Pointee) place {
	p := place{typ: e.Of, memory: true, raw: e.Of, base: l.scalar(e.X), unbounded: true, volatile: e.Volatile, name: e.Name, pos: e.Pos}
	if e.I != nil {
		p.index, p.scale, p.unsigned = l.scalar(e.I), int64(e.Of.Size), !e.I.Type().Kind.Signed()
	}
	return p
}

// rawElements turns an array behind a raw pointer into a pointer to its first element.
func (l *lowering) rawElements(p place) place {
	p.base = l.advance(l.advance(p.base, p.index, p.scale), l.constant(p.offset), 1)
	p.raw, p.index, p.offset, p.scale, p.unbounded = p.typ.Elem, 0, 0, 0, false
	return p
}

// resolve checks a place that is behind a raw pointer, and returns it as any other.
func (l *lowering) resolve(p place, writes bool) place {
	if p.raw == nil {
		return p
	}
	in := l.access(Resolve, Read, p, 0)
	in.Extent = &Extent{Bytes: int64(p.typ.Size), Align: int64(p.raw.Align), Size: int64(p.raw.Size), Writes: writes}
	p.base, p.raw, p.unbounded = l.compute(ir.I64, in), nil, true
	l.regs[p.base].array = l.regs[in.A].array
	return p
}
