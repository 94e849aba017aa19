package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file tells the compiler when it may leave out a copy.

func isUsedAsPointer(address ssa.Value) bool {
	return slices.ContainsFunc(*address.Referrers(), func(use ssa.Instruction) bool { return needsPointer(use, address) })
}

// escapes reports whether a variable or a part of it is reached other than by its name.
func escapes(address ssa.Value) bool {
	return isUsedAsPointer(address) || slices.ContainsFunc(*address.Referrers(), func(use ssa.Instruction) bool {
		return isPartAddress(use) && escapes(use.(ssa.Value))
	})
}

func isPartAddress(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr:
		return true
	}
	return false
}

// variableOf returns the pointer that the address of a field or an element comes from.
func variableOf(address ssa.Value) ssa.Value {
	switch v := address.(type) {
	case *ssa.FieldAddr:
		return variableOf(v.X)
	case *ssa.IndexAddr:
		return variableOf(v.X)
	}
	return address
}

func isOnlyAccessedBy(address ssa.Value, instr ssa.Instruction) bool {
	return slices.Equal(*address.Referrers(), []ssa.Instruction{instr}) && !needsPointer(instr, address) && !isPartAddress(instr)
}

// sharesRegister reports whether the value of an instruction may be left in the register of an operand.
func sharesRegister(instr ssa.Instruction) bool {
	switch v := instr.(type) {
	case *ssa.Convert, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Field, *ssa.FieldAddr, *ssa.Range:
		return true
	case *ssa.IndexAddr: // of an array, or one that the next instruction finishes
		return true
	case *ssa.BinOp:
		return isFusedProduct(v) || isIndexSum(v)
	case *ssa.UnOp: // a slice that is not copied
		return v.Op == token.MUL && isOnlyIndexed(v)
	case *ssa.Call:
		builtin, ok := v.Call.Value.(*ssa.Builtin)
		return ok && slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "ssa:wrapnilchk"}, builtin.Name())
	}
	return false
}

// isFusedProduct reports whether v is left to the addition that follows it.
func isFusedProduct(v *ssa.BinOp) bool {
	if v.Op != token.MUL || len(*v.Referrers()) != 1 || v.Type().Underlying().(*types.Basic).Info()&types.IsComplex != 0 {
		return false
	}
	instrs := v.Block().Instrs
	sum, ok := (*v.Referrers())[0].(*ssa.BinOp)
	return ok && sum.Op == token.ADD && sum.Block() == v.Block() && instrs[slices.Index(instrs, ssa.Instruction(v))+1] == sum
}

// isIndexSum reports whether v is an addition that can be left to the elements that it picks.
func isIndexSum(v *ssa.BinOp) bool {
	_, isConstant := v.Y.(*ssa.Const)
	return (v.Op == token.ADD || v.Op == token.SUB && isConstant) && v.Type() == types.Typ[types.Int] &&
		!slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
			_, isIndex := use.(*ssa.IndexAddr)
			return !isIndex || use.Block() != v.Block()
		})
}

// reading is an instruction that reads a register, as one of the values in it.
type reading struct {
	ssa.Instruction
	value ssa.Value
}

// mostReaders bounds the search. A value that has more is copied.
const mostReaders = 64

// readers appends all that may read the register of v.
func readers(list []reading, v ssa.Value) []reading {
	for _, use := range *v.Referrers() {
		if len(list) > mostReaders {
			break
		}
		if list = append(list, reading{use, v}); sharesRegister(use) {
			list = readers(list, use.(ssa.Value))
		}
	}
	return list
}

// isUnchangedWhileRead reports whether a load's value is read only by the next few
// instructions, before any of them changes the variable.
func isUnchangedWhileRead(load ssa.Value, rest []ssa.Instruction, changes func(ssa.Instruction) bool) bool {
	const reach = 48
	waiting := readers(nil, load)
	if len(waiting) > mostReaders {
		return false
	}
	for _, instr := range rest[:min(len(rest), reach)] {
		if waiting = slices.DeleteFunc(waiting, func(r reading) bool { return r.Instruction == instr }); len(waiting) == 0 {
			return true
		}
		if changes(instr) {
			return false
		}
	}
	return false
}

func storesTo(variable ssa.Value) func(ssa.Instruction) bool {
	return func(instr ssa.Instruction) bool {
		store, ok := instr.(*ssa.Store)
		return ok && variableOf(store.Addr) == variable
	}
}

// mayChangeSlice reports whether an instruction can assign to a slice or a string, or let another goroutine.
func mayChangeSlice(instr ssa.Instruction) bool {
	switch v := instr.(type) {
	case *ssa.BinOp, *ssa.Convert, *ssa.ChangeType, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup:
		return false
	case *ssa.UnOp:
		return v.Op == token.ARROW
	case *ssa.Store:
		basic, ok := v.Val.Type().Underlying().(*types.Basic)
		return !ok || basic.Info()&types.IsString != 0
	}
	return !sharesRegister(instr)
}

func isSliceOrString(t types.Type) bool {
	basic, _ := t.Underlying().(*types.Basic)
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || basic != nil && basic.Info()&types.IsString != 0
}

// isOnlyIndexed reports whether v is a slice or a string of which only elements and sizes are taken.
func isOnlyIndexed(v ssa.Value) bool {
	return isSliceOrString(v.Type()) && !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.IndexAddr:
			return use.X != v
		case *ssa.Index:
			return use.X != v
		case *ssa.Call:
			return builtinArgs(use, "len") == nil
		}
		return true
	})
}

// returnedAs returns which result v is, if the end of its block is all that reads it, or -1.
func returnedAs(v ssa.Value) int {
	if uses := *v.Referrers(); len(uses) == 1 && uses[0].Block() == v.(ssa.Instruction).Block() {
		if exit, ok := uses[0].(*ssa.Return); ok {
			return slices.Index(exit.Results, v)
		}
	}
	return -1
}

// coalescible returns a φ-node whose register v can be computed in, or nil. The node must take v from
// the block that computes it, v must not be read after that block, and the old value not after v.
func coalescible(v ssa.Value) *ssa.Phi {
	b := v.(ssa.Instruction).Block()
	if increment, ok := v.(*ssa.BinOp); ok {
		if phi, ok := increment.X.(*ssa.Phi); ok && phi.Comment == "rangeindex" && len(*phi.Referrers()) == 1 {
			return phi // which is only ever -1 or v
		}
	}
	index := slices.IndexFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		phi, ok := use.(*ssa.Phi)
		return ok && slices.Contains(edgesFrom(phi, v), b)
	})
	if index < 0 {
		return nil
	}
	phi := (*v.Referrers())[index].(*ssa.Phi)
	newer, older := readers(nil, v), readers(nil, phi)
	if len(newer) > mostReaders || len(older) > mostReaders {
		return nil
	}
	for _, r := range newer {
		if slices.ContainsFunc(r.blocks(), func(at *ssa.BasicBlock) bool { return at != b }) {
			return nil
		}
	}
	later, after := b.Instrs[slices.Index(b.Instrs, v.(ssa.Instruction))+1:], reachable(b, phi.Block())
	for _, r := range older {
		_, isPhi := r.Instruction.(*ssa.Phi)
		if slices.Contains(later, r.Instruction) || slices.ContainsFunc(r.blocks(), func(at *ssa.BasicBlock) bool { return after[at] || isPhi && at == b }) {
			return nil
		}
	}
	return phi
}

// blocks returns where r reads. A φ-node does so at the ends of its predecessors.
func (r reading) blocks() []*ssa.BasicBlock {
	if phi, ok := r.Instruction.(*ssa.Phi); ok {
		return edgesFrom(phi, r.value)
	}
	return []*ssa.BasicBlock{r.Block()}
}

func edgesFrom(phi *ssa.Phi, v ssa.Value) (blocks []*ssa.BasicBlock) {
	for i, edge := range phi.Edges {
		if edge == v {
			blocks = append(blocks, phi.Block().Preds[i])
		}
	}
	return blocks
}

// reachable returns the blocks that can follow b before head does, among those that head dominates.
func reachable(b, head *ssa.BasicBlock) map[*ssa.BasicBlock]bool {
	reached := map[*ssa.BasicBlock]bool{}
	for queue := slices.Clone(b.Succs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next != head && !reached[next] && head.Dominates(next) {
			reached[next], queue = true, append(queue, next.Succs...)
		}
	}
	return reached
}
