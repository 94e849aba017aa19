package code

import (
	"fmt"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// Lower returns the program for a kernel. An observed one also reports lines and rounds.
func Lower(k *ir.Kernel, observed bool) *Program {
	l := &lowering{
		Program: &Program{Kernel: k, Slots: map[int]int{}}, observed: observed,
		inputs: map[Input]Reg{}, vars: map[*ir.Var]place{},
		assigned: map[*ir.Var]bool{}, addressed: map[*ir.Var]bool{}, sums: map[*ir.Var]bool{},
		breaks: map[ir.Stmt]*label{}, continues: map[*ir.Loop]*label{},
	}
	l.constant(0)
	l.survey()
	l.findSums()
	for i, param := range k.Params {
		l.vars[param.Var] = l.param(i, param.Var)
	}
	l.stmts(k.Body)
	l.emit(Instr{Op: Exit, Site: l.site(Site{})})
	l.Frame = ir.AlignUp(l.Frame, 8)
	l.allocate()
	l.findBlocks()
	return l.Program
}

// findBlocks numbers the basic blocks. Each of them that runs is counted once, at its first instruction.
func (l *lowering) findBlocks() {
	leads := make([]bool, len(l.Code)+1)
	for pc := range l.Code {
		switch in := &l.Code[pc]; in.Op {
		case Branch, Jump:
			leads[in.Target], leads[pc+1] = true, true
		case Enter, Repeat, Exit:
			leads[pc+1] = true
		default:
		}
	}
	block := int32(-1)
	for pc := range l.Code {
		if pc == 0 || leads[pc] {
			block, l.Code[pc].Leads = block+1, l.observed
		}
		l.Blocks = append(l.Blocks, block)
	}
}

// lowering emits instructions on as many registers as it likes; allocate packs them.
type lowering struct {
	*Program
	observed bool

	regs   []register
	inputs map[Input]Reg
	vars   map[*ir.Var]place

	assigned, addressed map[*ir.Var]bool
	sums                map[*ir.Var]bool // see findSums
	frameTop            int

	breaks    map[ir.Stmt]*label
	continues map[*ir.Loop]*label
	call      *call      // the innermost inlined call
	joined    int        // where the last label was bound
	line      source.Pos // the line that the code since then is on
	pos       source.Pos // of the statement being lowered
	origin    Origin
}

type register struct {
	input    *Input
	array    *Input // the address of the array that it points into, if that is known
	most     int64  // if not 0, its value is from 0 to this
	variable bool   // it is assigned to after its first value
}

type call struct {
	result place
	end    label
}

// survey finds the variables that change, and those that must have an address.
func (l *lowering) survey() {
	for _, body := range l.Kernel.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			if assign, ok := s.(*ir.Assign); ok {
				l.assigned[ir.Root(assign.Place)] = true
			}
		})
		ir.WalkExprs(body, func(e ir.Expr) {
			switch e := e.(type) {
			case *ir.Addr:
				l.addressed[ir.Root(e.X)] = true
			case *ir.AddressOf:
				if e.X.Type().Kind != ir.Slice {
					l.addressed[ir.Root(e.X)] = true
				}
			case *ir.Reslice:
				if e.X.Type().Kind == ir.Array {
					l.addressed[ir.Root(e.X)] = true
				}
			}
		})
	}
}

func (l *lowering) param(index int, v *ir.Var) place {
	address := Input{From: ParamAddress, Index: index}
	switch {
	case v.Of.Kind == ir.Slice:
		length := l.input(Input{From: ParamLen, Index: index})
		p := place{typ: v.Of, regs: []Reg{l.input(address), length, length}}
		if l.addressed[v] {
			return l.copied(p, true)
		}
		return p
	case l.addressed[v] || inMemory(v.Of):
		return place{typ: v.Of, memory: true, base: l.input(address)}
	}
	p := place{typ: v.Of}
	for _, part := range leaves(v.Of) {
		p.regs = append(p.regs, l.input(Input{From: ParamScalar, Kind: part.kind, Index: index, Value: part.offset}))
	}
	return p
}

func (l *lowering) input(in Input) Reg {
	r, ok := l.inputs[in]
	if !ok {
		r = l.temp()
		l.regs[r].input, l.inputs[in] = &in, r
		if in.From != ParamScalar && in.From != Constant {
			l.regs[r].array = &in
		}
	}
	return r
}

func (l *lowering) constant(bits int64) Reg { return l.input(Input{From: Constant, Value: bits}) }

// known returns the value of a register that holds a constant.
func (l *lowering) known(r Reg) (int64, bool) {
	if in := l.regs[r].input; in != nil && in.From == Constant {
		return in.Value, true
	}
	return 0, false
}

func (l *lowering) temp() Reg {
	l.regs = append(l.regs, register{})
	return Reg(len(l.regs) - 1)
}

func (l *lowering) emit(in Instr) {
	l.origin.Pos = l.pos
	l.Code, l.Origins = append(l.Code, in), append(l.Origins[:len(l.Code)], l.origin)
}

// from gives the instructions their origin, until the function that it returns is called.
func (l *lowering) from(o Origin) (done func()) {
	before := l.origin
	l.origin = o
	return func() { l.origin = before }
}

// compute emits an instruction whose result has the given kind, in a new register.
func (l *lowering) compute(kind ir.Kind, in Instr) Reg {
	in.Dst, in.Kind, in.Size = l.temp(), kind, laneSize(kind)
	l.emit(in)
	return in.Dst
}

func laneSize(kind ir.Kind) uint8 {
	switch kind {
	case ir.Bool:
		return 0
	case ir.F32:
		return 4
	default:
		return 8
	}
}

func (l *lowering) site(s Site) *Site {
	s.ID = len(l.Sites)
	l.Sites = append(l.Sites, &s)
	return &s
}

// label is a place ahead that jumps go to.
type label struct{ from []int }

func (l *lowering) jump(to *label, in Instr) {
	to.from = append(to.from, len(l.Code))
	l.emit(in)
}

func (l *lowering) bind(to *label) {
	// A jump to the next instruction does nothing, unless another jump ends at it.
	if n := len(to.from); n > 0 && to.from[n-1] == len(l.Code)-1 && l.Code[len(l.Code)-1].Op == Jump && l.joined < len(l.Code) {
		l.Code, to.from = l.Code[:len(l.Code)-1], to.from[:n-1]
	}
	for _, from := range to.from {
		l.Code[from].Target = int32(len(l.Code))
		l.joined, l.line = len(l.Code), source.Pos{}
	}
}

// reach notes that the lanes start a source line.
func (l *lowering) reach(pos source.Pos) {
	if line := pos.WholeLine(); l.observed && pos.Valid() && line != l.line {
		l.line = line
		l.emit(Instr{Op: Line, Site: l.site(Site{Pos: line})})
	}
}

func unknown[T any](node T) string { return fmt.Sprintf("simulator: unexpected %T %[1]v", node) }
