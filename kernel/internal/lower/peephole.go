package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has peephole optimizations and bounds-check elimination for the commonest loops.

// feedsBranch reports whether a comparison can be printed as the condition that uses it.
func feedsBranch(v *ssa.BinOp) bool {
	instrs := v.Block().Instrs
	_, isBranch := instrs[len(instrs)-1].(*ssa.If)
	return isBranch && instrs[len(instrs)-2] == v && len(*v.Referrers()) == 1 && (*v.Referrers())[0] == instrs[len(instrs)-1]
}

// inductionVariable returns the loop variable that v adds a constant to, if it can be updated in
// place: v is the last thing before the jump back, and only that variable takes it.
func inductionVariable(v *ssa.BinOp) *ssa.Phi {
	phi, isPhi := v.X.(*ssa.Phi)
	_, isConstant := v.Y.(*ssa.Const)
	b := v.Block()
	if !isPhi || !isConstant || v.Op != token.ADD || len(b.Succs) != 1 || b.Succs[0] != phi.Block() ||
		b.Instrs[len(b.Instrs)-2] != v || !slices.Equal(*v.Referrers(), []ssa.Instruction{phi}) {
		return nil
	}
	// Another variable may take the old value on the same jump, or a conversion of it.
	if slices.ContainsFunc(*phi.Referrers(), func(use ssa.Instruction) bool {
		switch use.(type) {
		case *ssa.Phi, *ssa.ChangeType, *ssa.Convert:
			return hasOtherPhis(phi)
		}
		return false
	}) {
		return nil
	}
	return phi
}

func hasOtherPhis(phi *ssa.Phi) bool {
	_, second := phi.Block().Instrs[1].(*ssa.Phi)
	return second
}

// isNonNegativeCounter reports whether v is a loop counter that starts at zero or above and grows
// by one. It would take centuries to overflow.
func isNonNegativeCounter(v ssa.Value, assumed map[ssa.Value]bool) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return v.Int64() >= 0
	case *ssa.BinOp:
		step, ok := v.Y.(*ssa.Const)
		phi, isPhi := v.X.(*ssa.Phi)
		return ok && v.Op == token.ADD && v.Type() == types.Typ[types.Int] && step.Int64() == 1 &&
			(isPhi && startsAtMinusOne(phi, v) || isNonNegativeCounter(v.X, assumed))
	case *ssa.Phi:
		if assumed[v] {
			return true
		}
		assumed[v] = true
		return !slices.ContainsFunc(v.Edges, func(edge ssa.Value) bool { return !isNonNegativeCounter(edge, assumed) })
	}
	return false
}

// startsAtMinusOne reports whether phi is only ever -1 or next, as the index of a range loop is.
func startsAtMinusOne(phi *ssa.Phi, next ssa.Value) bool {
	return !slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool {
		c, isConstant := edge.(*ssa.Const)
		return edge != next && (!isConstant || c.Int64() != -1)
	})
}

// belowLength reports whether a block is reached only after "index < len(x)" was true.
func belowLength(b *ssa.BasicBlock, x, index ssa.Value) bool {
	if index.Referrers() == nil {
		return false
	}
	return slices.ContainsFunc(*index.Referrers(), func(use ssa.Instruction) bool {
		less, ok := use.(*ssa.BinOp)
		if !ok || less.Op != token.LSS || less.X != index || !feedsBranch(less) {
			return false
		}
		then := less.Block().Succs[0]
		args := builtinArgs(less.Y, "len")
		return args != nil && args[0] == x && len(then.Preds) == 1 && then.Dominates(b)
	})
}

func builtinArgs(v ssa.Value, name string) []ssa.Value {
	if call, ok := v.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == name {
			return call.Call.Args
		}
	}
	return nil
}

// singleAppend recognizes append(s, x), for which go/ssa makes an array of one element,
// stores x in it and slices it. It returns x if those are the first of some instructions.
func singleAppend(instrs []ssa.Instruction) (call *ssa.Call, x ssa.Value) {
	if len(instrs) < 5 {
		return nil, nil
	}
	array, isAlloc := instrs[0].(*ssa.Alloc)
	store, isStore := instrs[2].(*ssa.Store)
	slice, isSlice := instrs[3].(*ssa.Slice)
	call, isCall := instrs[4].(*ssa.Call)
	if !isAlloc || !isStore || !isSlice || !isCall || array.Comment != "varargs" || slice.X != array {
		return nil, nil
	}
	if args := builtinArgs(call, "append"); args == nil || args[1] != slice {
		return nil, nil
	}
	return call, store.Val
}

// canAppend is false where the interpreter would take an x that is a slice or an array to mean x...
func (p *printer) canAppend(call *ssa.Call, x ssa.Value) bool {
	element := p.layout(x.Type())
	return element == p.layout(call.Type()).Elem() &&
		!slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Interface, reflect.Func, reflect.Pointer}, element.Kind())
}
