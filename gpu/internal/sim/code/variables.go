package code

import (
	"slices"

	"warpbook/gpu/internal/ir"
)

// Variable is a scalar of the user's that is in a register at the end of each round of a loop.
type Variable struct {
	Name string
	Kind ir.Kind
	Reg  Reg
}

// Size is as in [Instr].
func (v Variable) Size() uint8 { return laneSize(v.Kind) }

// loopVariables returns those that a loop tests or changes, and that outlive a round.
func (l *lowering) loopVariables(s *ir.Loop) (list []Variable) {
	seen := map[*ir.Var]bool{}
	add := func(e ir.Expr) {
		v, ok := e.(*ir.Var)
		if !ok || seen[v] || v.Name == "" || !v.Of.Kind.Scalar() {
			return
		}
		if p := l.vars[v]; !p.memory && len(p.regs) == 1 {
			seen[v], list = true, append(list, Variable{v.Name, v.Of.Kind, p.regs[0]})
		}
	}
	ir.WalkExpr(s.Cond, add)
	ir.WalkStmts(slices.Concat(s.Body, s.Post), func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Declare:
			seen[s.Var] = true
		case *ir.Assign:
			add(s.Place)
		}
	})
	return list
}

// numberVariables gives loop variables their allocated registers, and drops those that have none by then.
func (l *lowering) numberVariables(lives []life, number []Reg) {
	for _, loop := range l.Loops {
		loop.Variables = slices.DeleteFunc(loop.Variables, func(v Variable) bool {
			return l.regs[v.Reg].input == nil && (lives[v.Reg].from >= loop.Head || lives[v.Reg].to < loop.End)
		})
		for i := range loop.Variables {
			loop.Variables[i].Reg = number[loop.Variables[i].Reg]
		}
	}
}
