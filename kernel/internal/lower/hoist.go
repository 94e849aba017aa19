package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has loop-invariant code motion. A cell's variables are global, so without it
// each mention of one in a loop would be a load. Only what cannot fail is moved.

// loop is a natural loop.
type loop struct {
	header *ssa.BasicBlock
	blocks map[*ssa.BasicBlock]bool
	stored map[ssa.Value]bool // the addresses that it stores to
	// isOpaque is set if it may change any variable, or may be waiting for another goroutine to:
	// it has an exit that does not test its counter.
	isOpaque bool
}

// loopAfter returns the loop that is entered from b alone, or nil.
func loopAfter(b, header *ssa.BasicBlock) *loop {
	latches := slices.DeleteFunc(slices.Clone(header.Preds), func(p *ssa.BasicBlock) bool { return !header.Dominates(p) })
	if len(latches) == 0 || len(latches) != len(header.Preds)-1 || header.Dominates(b) {
		return nil
	}
	l := &loop{header: header, blocks: map[*ssa.BasicBlock]bool{header: true}, stored: map[ssa.Value]bool{}}
	for queue := latches; len(queue) > 0; queue = queue[1:] {
		if !l.blocks[queue[0]] {
			l.blocks[queue[0]], queue = true, append(queue, queue[0].Preds...)
		}
	}
	exits := 0
	for b := range l.blocks {
		for _, instr := range b.Instrs {
			l.note(instr)
		}
		if slices.ContainsFunc(b.Succs, func(to *ssa.BasicBlock) bool { return !l.blocks[to] }) {
			exits, l.isOpaque = exits+1, l.isOpaque || !l.testsCounter(b.Instrs[len(b.Instrs)-1].(*ssa.If))
		}
	}
	l.isOpaque = l.isOpaque || exits == 0
	return l
}

func (l *loop) note(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Store:
		part, _ := v.Addr.(ssa.Instruction)
		l.stored[v.Addr], l.isOpaque = true, l.isOpaque || !isVariable(v.Addr) && !isPartAddress(part)
	case *ssa.Call:
		_, isBuiltin := v.Call.Value.(*ssa.Builtin)
		l.isOpaque = l.isOpaque || !isBuiltin && mathName(v.Call.StaticCallee()) == ""
	case *ssa.UnOp:
		l.isOpaque = l.isOpaque || v.Op == token.ARROW
	case *ssa.Send, *ssa.Select, *ssa.RunDefers:
		l.isOpaque = true
	}
}

// mathName returns the name of a function of package math, and otherwise "".
func mathName(fn *ssa.Function) string {
	if fn != nil && fn.Pkg != nil && fn.Pkg.Pkg.Path() == "math" {
		return fn.Name()
	}
	return ""
}

func isVariable(address ssa.Value) bool {
	switch address.(type) {
	case *ssa.Global, *ssa.FreeVar, *ssa.Alloc:
		return true
	}
	return false
}

// testsCounter reports whether a branch compares a variable of the loop.
func (l *loop) testsCounter(branch *ssa.If) bool {
	comparison, ok := branch.Cond.(*ssa.BinOp)
	if !ok {
		return false
	}
	counter := comparison.X
	if next, ok := counter.(*ssa.BinOp); ok {
		counter = next.X
	}
	phi, ok := counter.(*ssa.Phi)
	return ok && phi.Block() == l.header
}

// hoist compiles, at the end of b, what is invariant in a loop that follows it.
func (c *compiler) hoist(b *ssa.BasicBlock) {
	for _, header := range b.Succs {
		l := loopAfter(b, header)
		if l == nil {
			continue
		}
		for queue := []*ssa.BasicBlock{header}; len(queue) > 0; queue = queue[1:] {
			if l.blocks[queue[0]] {
				for _, instr := range queue[0].Instrs {
					c.hoistFrom(l, instr)
				}
				queue = append(queue, queue[0].Dominees()...)
			}
		}
	}
}

func (c *compiler) hoistFrom(l *loop, instr ssa.Instruction) {
	v, ok := instr.(ssa.Value)
	if !ok || c.hoisted[instr] || slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		definition, ok := (*operand).(ssa.Instruction)
		return ok && l.blocks[definition.Block()] && !c.hoisted[definition]
	}) {
		return
	}
	var compute func()
	basic, isBasic := v.Type().Underlying().(*types.Basic)
	switch v := v.(type) {
	case *ssa.UnOp:
		_, isSlice := v.Type().Underlying().(*types.Slice)
		if v.Op == token.MUL && (isBasic || isSlice) && isVariable(v.X) && !l.isOpaque && !l.stored[v.X] {
			compute = func() { c.Load(c.operand(v), c.place(v.X, v)) }
		}
	case *ssa.BinOp:
		if wraps(v) && basic.Info()&types.IsString == 0 {
			compute = func() { c.Binary(c.operand(v), c.operand(v.X), v.Op, c.operand(v.Y)) }
		}
	case *ssa.Call:
		if args := builtinArgs(v, "len"); args != nil && isSliceOrString(args[0].Type()) {
			compute = func() { c.Load(c.operand(v), c.operand(args[0]).Part(8, intType).Place()) }
		}
	}
	if compute != nil {
		c.hoisted[instr] = true
		c.define(v, c.Register(c.layout(v.Type())))
		compute()
	}
}
