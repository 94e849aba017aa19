package ranges

import (
	"math"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/device"
)

// maxSteps bounds the work of one analysis, which grows steeply with the depth of
// loops and calls. Past it nothing is proven, so every check stays.
const maxSteps = 1 << 20

// The first slots hold the built-in values, three for each name.
const builtinSlots = 3 * (int(ir.LaneIdx) + 1)

// analysis is one run of a kernel on ranges. Each integer and slice that is a variable,
// or a field of one, has a slot in the state.
type analysis struct {
	*Kernel
	facts   *Facts
	first   map[*ir.Var]int // slot
	kinds   []ir.Kind       // of each slot
	shared  map[*ir.Shared]span
	lengths span // of any slice

	now       *state
	breaks    map[ir.Stmt]*state
	continues map[*ir.Loop]*state
	returned  []span // the leaves of what the current function returns
	returns   *state
	tally     *tally
	// trying is set while a loop's ranges may still grow. What is found then does not count.
	trying bool
	steps  int
}

func analyze(k *Kernel, j *job.Job, launch bool) *Facts {
	a := &analysis{
		Kernel: k, first: map[*ir.Var]int{}, shared: map[*ir.Shared]span{}, lengths: span{0, 1 << 47},
		facts:  &Facts{holds: map[node]Fact{}, rounds: map[*ir.Loop]float64{}},
		breaks: map[ir.Stmt]*state{}, continues: map[*ir.Loop]*state{}, tally: newTally(),
	}
	if a.facts.Short = launch && short(j); a.facts.Short {
		a.lengths.hi = math.MaxInt32
	}
	a.allocate()
	a.setShape(j, launch)
	for i, p := range k.Params {
		values := a.unknown(p.Var.Of)
		if launch && p.Var.Of.Kind == ir.Slice {
			values = []span{exactly(int64(j.Args[i].Len))}
		} else if launch && k.knows(p) {
			values = decode(nil, p.Var.Of, j.Args[i].Value)
		}
		a.define(p.Var, values)
	}
	a.list(k.Body)
	a.facts.cost = 1 + a.tally.cost
	if a.steps > maxSteps {
		return &Facts{Short: a.facts.Short, gaveUp: true, cost: briefCost}
	}
	return a.facts
}

func short(j *job.Job) bool {
	for _, arg := range j.Args {
		if arg.Len > math.MaxInt32 {
			return false
		}
	}
	for _, p := range j.Kernel.Params {
		// An array within an element can be resliced.
		if t := p.Var.Of; t.Kind == ir.Slice && t.Elem.Size > math.MaxInt32 {
			return false
		}
	}
	return true
}

func (a *analysis) allocate() {
	for range builtinSlots {
		a.kinds = append(a.kinds, ir.I64)
	}
	place := func(v *ir.Var) {
		a.first[v] = len(a.kinds)
		eachLeaf(v.Of, 0, func(t *ir.Type, _ int) { a.kinds = append(a.kinds, t.Kind) })
	}
	local := func(v *ir.Var) {
		if !a.escapes[v] {
			place(v)
		}
	}
	for _, p := range a.Params {
		place(p.Var)
	}
	for _, f := range a.Funcs {
		for _, v := range f.Params {
			local(v)
		}
	}
	for _, body := range a.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			if d, ok := s.(*ir.Declare); ok {
				local(d.Var)
			}
		})
	}
	a.now = &state{slots: make([]span, len(a.kinds))}
	for i := range a.now.slots {
		a.now.slots[i] = anything
	}
}

func builtinSlot(name ir.BuiltinName, axis int) int { return 3*int(name) + axis }

func (a *analysis) setShape(j *job.Job, launch bool) {
	slots := a.now.slots
	grid := [...]int{j.Grid.X, j.Grid.Y, j.Grid.Z}
	for axis, threads := range [...]int{j.Block.X, j.Block.Y, j.Block.Z} {
		blocks := span{1, int64(device.MaxGrid[axis])}
		if launch {
			blocks = exactly(int64(grid[axis]))
		}
		slots[builtinSlot(ir.ThreadIdx, axis)] = below(threads)
		slots[builtinSlot(ir.BlockDim, axis)] = exactly(int64(threads))
		slots[builtinSlot(ir.BlockIdx, axis)] = span{0, blocks.hi - 1}
		slots[builtinSlot(ir.GridDim, axis)] = blocks
	}
	slots[builtinSlot(ir.WarpIdx, 0)] = below(device.Warps(j.Block.Count()))
	slots[builtinSlot(ir.LaneIdx, 0)] = below(min(device.WarpSize, j.Block.Count()))
	for i, s := range a.Shared {
		a.shared[s] = span{0, math.MaxInt32}
		if launch || Fixed(s) {
			a.shared[s] = exactly(int64(j.Shared[i].Len))
		}
	}
}

// eachLeaf visits the integers and slices of a type that are not within arrays.
func eachLeaf(t *ir.Type, offset int, visit func(t *ir.Type, offset int)) {
	if t.Kind.Integer() || t.Kind == ir.Slice {
		visit(t, offset)
	}
	for _, f := range t.Fields {
		eachLeaf(f.Type, offset+f.Offset, visit)
	}
}

func leaves(t *ir.Type) (n int) {
	eachLeaf(t, 0, func(*ir.Type, int) { n++ })
	return n
}

// leavesBefore counts the leaves of a struct that come before a field.
func leavesBefore(t *ir.Type, field int) (n int) {
	for _, f := range t.Fields[:field] {
		n += leaves(f.Type)
	}
	return n
}

func (a *analysis) limits(k ir.Kind) span {
	if k == ir.Slice {
		return a.lengths
	}
	return limits(k)
}

func (a *analysis) unknown(t *ir.Type) (all []span) {
	if t != nil {
		eachLeaf(t, 0, func(t *ir.Type, _ int) { all = append(all, a.limits(t.Kind)) })
	}
	return all
}

func decode(all []span, t *ir.Type, memory []byte) []span {
	eachLeaf(t, 0, func(t *ir.Type, offset int) {
		var bits uint64
		for i, b := range memory[offset : offset+t.Size] {
			bits |= uint64(b) << (8 * i)
		}
		if spare := 64 - 8*t.Size; t.Kind.Signed() {
			bits = uint64(int64(bits<<spare) >> spare)
		}
		all = append(all, constant(t.Kind, bits))
	})
	return all
}

func constant(k ir.Kind, bits uint64) span {
	if s := exactly(int64(bits)); k.Integer() && s.fits(k) {
		return s
	}
	return anything
}

// note records which facts hold for an operation this time.
func (a *analysis) note(n node, facts Fact) {
	if a.trying {
		return
	}
	if before, ok := a.facts.holds[n]; ok {
		facts &= before
	}
	a.facts.holds[n] = facts
}

func when(holds bool, fact Fact) Fact {
	if holds {
		return fact
	}
	return 0
}
