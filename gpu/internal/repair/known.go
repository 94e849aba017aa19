package repair

import (
	"encoding/binary"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/record"
)

// evaluator works out integers and conditions without running a launch.
type evaluator struct {
	*outline
	job    *job.Job
	thread *record.Thread // nil for what is the same in all threads
}

// value is nil unless it is known.
func (v evaluator) value(e ir.Expr) *ir.Const {
	switch e := e.(type) {
	case nil:
		return nil
	case *ir.Const:
		return e
	case *ir.Builtin:
		return v.builtin(e)
	case *ir.Len:
		if shared, ok := v.resolved(e.X).(*ir.Shared); ok {
			return ir.Int(v.job.Shared[slices.Index(v.Shared, shared)].Len)
		} else if i := v.param(v.resolved(e.X)); i >= 0 {
			return ir.Int(v.job.Args[i].Len)
		}
		return nil
	case *ir.Var, *ir.Member:
		if bytes := v.argument(e); bytes != nil && e.Type().Kind.Integer() {
			var word [8]byte
			copy(word[:e.Type().Size], bytes)
			return fold.Int(e.Type().Kind, binary.LittleEndian.Uint64(word[:]))
		} else if value := v.resolved(e); value != e {
			return v.value(value)
		}
		return nil
	}
	if !fold.Supports(e) {
		return nil
	}
	var operands []*ir.Const
	for _, operand := range e.Operands() {
		if operands = append(operands, v.value(operand)); operands[len(operands)-1] == nil {
			return nil
		}
	}
	result, _ := fold.Apply(e, operands) // nil for a fault
	return result
}

func (v evaluator) builtin(e *ir.Builtin) *ir.Const {
	block, grid := v.job.Block, v.job.Grid
	switch t := v.thread; {
	case e.Name == ir.BlockDim:
		return ir.Int(block.Axes()[e.Axis])
	case e.Name == ir.GridDim:
		return ir.Int(grid.Axes()[e.Axis])
	case e.Name == ir.ThreadIdx && block.Axes()[e.Axis] == 1, e.Name == ir.BlockIdx && grid.Axes()[e.Axis] == 1:
		return ir.Int(0)
	case t == nil:
		return nil
	case e.Name == ir.ThreadIdx:
		return ir.Int(block.Index(t.Thread).Axes()[e.Axis])
	case e.Name == ir.BlockIdx:
		return ir.Int(grid.Index(t.Block).Axes()[e.Axis])
	case e.Name == ir.WarpIdx:
		return ir.Int(t.Warp())
	default:
		return ir.Int(t.Lane())
	}
}

// argument returns the bytes of a parameter from where a part of it begins, or nil.
func (v evaluator) argument(e ir.Expr) []byte {
	if member, ok := e.(*ir.Member); ok {
		if whole := v.argument(member.X); whole != nil {
			return whole[member.X.Type().Fields[member.Field].Offset:]
		}
	} else if i := v.param(e); i >= 0 {
		return v.job.Args[i].Value
	}
	return nil
}

// param returns which parameter an expression is, or -1.
func (o *outline) param(e ir.Expr) int {
	return slices.IndexFunc(o.Params, func(p *ir.Param) bool { return ir.Expr(p.Var) == e })
}

// resolved follows variables that only ever have one value.
func (o *outline) resolved(e ir.Expr) ir.Expr {
	switch e := e.(type) {
	case *ir.Var:
		if values := o.values[e]; len(values) == 1 && values[0].value != nil && !o.addressed[e] {
			return o.resolved(values[0].value)
		}
	case *ir.Member:
		if whole, ok := o.resolved(e.X).(*ir.Composite); ok && whole.Elems != nil {
			return o.resolved(whole.Elems[e.Field])
		}
	}
	return e
}

// arrayOf returns the parameter or shared array that an access is to, if that is certain.
func (o *outline) arrayOf(a *access) ir.Expr {
	for e := a.of; ; {
		switch array := o.resolved(e).(type) {
		case *ir.AddressOf:
			e = array.X
		case *ir.Index:
			e = array.X
		default:
			return array
		}
	}
}

// mayBe reports whether an access can be to an array.
func (o *outline) mayBe(a *access, array ir.Expr) (found bool) {
	o.behind(a.of, map[*ir.Var]bool{}, func(e ir.Expr) { found = found || e == array })
	return found || o.arrayOf(a) == array
}

// mayBeShared reports whether an access can be to shared memory.
func (o *outline) mayBeShared(a *access) bool {
	return slices.ContainsFunc(o.Shared, func(s *ir.Shared) bool { return o.mayBe(a, s) })
}

func baseName(array string) string {
	base, _, _ := strings.Cut(array, "[")
	return base
}
