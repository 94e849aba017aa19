package devicecode

import (
	"slices"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
)

// A list with labels becomes blocks within blocks, each of which ends at a label, so that a
// jump forwards leaves one. For jumps backwards the whole is in a loop, whose next round
// starts by jumping forwards to the label that was asked for.

// label is one that can be reached from where the lowering is.
type label struct {
	ahead  *exit // nil once it has been passed
	number int
	list   *labelledList
}

type labelledList struct {
	again  *exit
	wanted *ir.Var // the number of a label, or 0
}

func isLabel(s tree.Stmt) bool {
	_, ok := s.(*tree.Label)
	return ok
}

func (l *lowering) switchStatement(s *tree.Switch) {
	value := l.frozen(l.value(s.Value))
	l.leavable(func(out *exit) {
		l.frame.breaks[s] = out
		l.labelled(s.Body.List, func() {
			for _, c := range s.Cases {
				cond := folded(&ir.Binary{Pos: l.pos, Op: ir.Eq, X: value, Y: &ir.Const{Kind: value.Type().Kind, Bits: c.Bits}})
				if !isZero(cond) {
					l.emit(&ir.If{At: ir.At{Pos: l.position(c.Label.Pos)}, Cond: cond, Then: l.perhaps(func() { l.jump(c.Label) })})
				}
			}
			if s.Default != nil {
				l.jump(s.Default)
			} else {
				l.leave(out)
			}
		})
	})
}

// labelled lowers a list that has labels. enter, if not nil, emits its first jumps.
func (l *lowering) labelled(list []tree.Stmt, enter func()) {
	f, loop := l.frame, &ir.Loop{At: l.at()}
	whole := &labelledList{again: &exit{target: loop, continues: true}, wanted: &ir.Var{Of: ir.I64.Type()}}
	var marks []*tree.Label
	for _, s := range list {
		switch s := s.(type) {
		case *tree.Label:
			marks = append(marks, s)
			f.labels[s] = &label{ahead: &exit{target: &ir.Block{At: l.at()}}, number: len(marks), list: whole}
		case *tree.Declare: // its scope reaches past the next label
			l.declareUnset(s.Var)
			f.early[s.Var] = f.vars[s.Var]
		}
	}
	var blocks []*ir.Block
	body := l.collect(func() {
		if enter != nil {
			enter()
		}
		for _, s := range list {
			mark, ok := s.(*tree.Label)
			if !ok {
				l.statement(s)
				continue
			}
			block := f.labels[mark].ahead.target.(*ir.Block)
			block.Body, l.out, blocks = l.out, []ir.Stmt{block}, append(blocks, block)
			l.arrivedAt(f.labels[mark].ahead)
			f.labels[mark].ahead = nil
		}
	})
	if whole.again.used {
		dispatch(whole.wanted, blocks)
		loop.Body = append(body, &ir.Break{At: loop.At, Target: loop})
		body = []ir.Stmt{&ir.Declare{At: loop.At, Var: whole.wanted}, loop}
	}
	l.out = append(l.out, body...)
	for _, mark := range marks {
		delete(f.labels, mark)
	}
}

// dispatch starts the innermost block with a jump to the label that is wanted.
func dispatch(wanted *ir.Var, blocks []*ir.Block) {
	for i, block := range blocks {
		cond := &ir.Binary{Op: ir.Eq, X: wanted, Y: ir.Int(i + 1)}
		test := &ir.If{At: block.At, Cond: cond, Then: []ir.Stmt{&ir.Break{At: block.At, Target: block}}, Implicit: true}
		blocks[0].Body = slices.Insert(blocks[0].Body, 0, ir.Stmt(test))
	}
}

func (l *lowering) jump(to *tree.Label) {
	target := l.frame.labels[to]
	switch {
	case target == nil:
		l.refuse(l.position(to.Pos), "Warpbook does not support jumping into the middle of a block or loop in device code")
	case target.ahead != nil:
		l.leave(target.ahead)
	default:
		l.assign(target.list.wanted, ir.Int(target.number))
		l.leave(target.list.again)
	}
}
