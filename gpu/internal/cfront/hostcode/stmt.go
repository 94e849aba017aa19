package hostcode

import (
	"cmp"
	"fmt"
	"slices"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/internal/scalar"
)

func (f *function) stmt(s tree.Stmt) {
	mark, temporaries := f.Mark(), len(f.busy)
	f.at(s.Position(), "")
	switch s := s.(type) {
	case *tree.Declare:
		f.declaration(s)
	case *tree.Clear:
		if r, ok := f.register(s.Place); ok {
			f.move(r, f.Const(0))
		} else {
			f.Emit(scalar.Instr{Op: scalar.Zero, A: f.pointer(f.place(s.Place), anywhere), B: f.size(s.Place.Type())})
		}
	case *tree.Eval:
		f.effects(s.X)
	case *tree.Block:
		for _, inner := range s.List {
			f.stmt(inner)
		}
	case *tree.If:
		f.choice(s)
	case *tree.Loop:
		f.loop(s)
	case *tree.Switch:
		f.selection(s)
	case *tree.Label:
		f.Bind(f.label(s))
	case *tree.Goto:
		f.Jump(f.label(s.Target))
	case *tree.Break:
		f.Jump(f.label(s.Target))
	case *tree.Continue:
		f.Jump(f.rounds[s.Target])
	case *tree.Return:
		f.leave(s)
	default:
		panic(fmt.Sprintf("hostcode: unknown statement %T", s))
	}
	f.Release(mark)
	f.releaseTemporaries(temporaries)
}

// label returns the label of a Label, or the one after a Loop or a Switch.
func (f *function) label(s tree.Stmt) scalar.Label {
	if _, found := f.labels[s]; !found {
		f.labels[s] = f.Label()
	}
	return f.labels[s]
}

func (f *function) declaration(s *tree.Declare) {
	switch r := f.vars[s.Var]; {
	case s.Value == nil && inMemory(s.Var):
		f.Emit(scalar.Instr{Op: scalar.Forget, A: r, B: f.size(s.Var.Type)})
	case s.Value == nil:
		f.Emit(scalar.Instr{Op: scalar.Unset, A: r})
	case f.ignores(s.Var, s.Value):
		f.effects(s.Value)
	case inMemory(s.Var):
		f.initialize(r, s.Value)
	default:
		// A variable that only ever holds a constant or an object's address becomes that, which
		// lets the object be kept in registers.
		if value := f.value(s.Value, r); value < 0 && !f.assigned[s.Var] {
			f.vars[s.Var] = value
		} else {
			f.move(r, value)
		}
	}
}

func (f *function) choice(s *tree.If) {
	otherwise, end := f.Label(), f.Label()
	f.branch(s.Cond, false, otherwise)
	f.stmt(s.Then)
	if s.Else != nil {
		f.Jump(end)
	}
	f.Bind(otherwise)
	if s.Else != nil {
		f.stmt(s.Else)
		f.Bind(end)
	}
}

// loop puts the test at the bottom. Where that is cheap it is also copied to the top (loop
// inversion), so that nothing jumps between the increment and the test and they can be fused.
func (f *function) loop(s *tree.Loop) {
	body, test, end := f.Label(), f.Label(), f.label(s)
	f.rounds[s] = f.Label()
	if s.Cond != nil && !s.Do {
		plain := true
		tree.WalkExpr(s.Cond, func(tree.Stmt) { plain = false }, nil)
		if plain {
			f.branch(s.Cond, false, end)
		} else {
			f.Jump(test)
		}
	}
	f.Bind(body)
	f.stmt(s.Body)
	f.Bind(f.rounds[s])
	if s.Post != nil {
		f.effects(s.Post)
	}
	f.Bind(test)
	if s.Cond != nil {
		f.branch(s.Cond, true, body)
	} else {
		f.Jump(body)
	}
	f.Bind(end)
}

func (f *function) selection(s *tree.Switch) {
	otherwise := f.label(s)
	if s.Default != nil {
		otherwise = f.label(s.Default)
	}
	cases := slices.SortedFunc(slices.Values(s.Cases), func(a, b tree.Case) int { return cmp.Compare(a.Bits, b.Bits) })
	f.search(f.value(s.Value, anywhere), cases, otherwise)
	f.stmt(s.Body)
	f.Bind(f.label(s))
}

// search jumps to the case that value equals, by bisection.
func (f *function) search(value scalar.Reg, cases []tree.Case, otherwise scalar.Label) {
	if half := len(cases) / 2; half > 2 {
		lower := f.Label()
		f.Branch(scalar.IfLtU, value, f.Const(cases[half].Bits), lower)
		f.search(value, cases[half:], otherwise)
		f.Bind(lower)
		f.search(value, cases[:half], otherwise)
		return
	}
	for _, c := range cases {
		f.Branch(scalar.IfEq, value, f.Const(c.Bits), f.label(c.Label))
	}
	f.Jump(otherwise)
}

func (f *function) leave(s *tree.Return) {
	result := f.Const(0)
	switch {
	case s.Value == nil:
	case isObject(f.source.Result):
		f.initialize(f.result, s.Value)
	case f.unread:
		f.effects(s.Value)
	case f.outer != nil:
		f.into(f.result, s.Value)
	default:
		result = f.value(s.Value, anywhere)
	}
	if f.outer != nil {
		f.Jump(f.exit)
	} else {
		f.Emit(scalar.Instr{Op: scalar.Return, A: result})
	}
}

// branch jumps if the bool e is as wanted.
func (f *function) branch(e tree.Expr, want bool, to scalar.Label) {
	defer f.Release(f.Mark())
	switch e := e.(type) {
	case *tree.Const:
		if (e.Bits != 0) == want {
			f.Jump(to)
		}
		return
	case *tree.Unary:
		if e.Op == tree.Not {
			f.branch(e.X, !want, to)
			return
		}
	case *tree.Convert:
		if !e.X.Type().Kind.Float() && (e.To.Kind == tree.Bool || e.X.Type().Kind == tree.Bool) {
			f.branch(e.X, want, to)
			return
		}
	case *tree.Binary:
		if e.Op == tree.AndAnd || e.Op == tree.OrOr {
			f.shortCircuit(e, want, to)
			return
		}
		if e.Op.Compares() && !e.X.Type().Kind.Float() {
			x, y := f.pair(e.X, e.Y)
			op := e.Op
			if !want {
				op = opposites[op]
			}
			compare, x, y := comparison(op, e.X.Type().Kind, x, y)
			f.Branch(branches[compare], x, y, to)
			return
		}
	}
	op := scalar.IfEq
	if want {
		op = scalar.IfNe
	}
	f.Branch(op, f.value(e, anywhere), f.Const(0), to)
}

func (f *function) shortCircuit(e *tree.Binary, want bool, to scalar.Label) {
	if (e.Op == tree.OrOr) == want {
		f.branch(e.X, want, to)
		f.branch(e.Y, want, to)
		return
	}
	decided := f.Label()
	f.branch(e.X, !want, decided)
	f.branch(e.Y, want, to)
	f.Bind(decided)
}
