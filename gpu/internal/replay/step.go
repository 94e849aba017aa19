package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const (
	maxMoves       = 10_000
	maxVariables   = 16
	maxSharedCells = 256 // of one array
	maxShown       = 16  // arrays, at all barriers together
)

// errSeen ends a run that has shown all that was wanted of it.
var errSeen = errors.New("seen enough")

// stepper cuts a block's run into moves, each of one warp along one line.
type stepper struct {
	*machine
	steps   record.Steps
	last    int // the move to stop after, or 0 for none
	threads []*thread
	sources map[int]int // by lane, of a shuffle in the latest move
	rounds  map[int]bool
	shown   int
	cut     bool // at the first value that can depend on the order of threads
}

// Steps implements [record.Values].
func (l *Launch) Steps(ctx context.Context, block int) (*record.Steps, error) {
	m, err := l.machine(ctx)
	if err != nil {
		return nil, err
	}
	whole := false
	if m.ordered {
		_, err := m.runAll(nobody)
		whole = err == nil && m.leftTheSame()
	}
	// A slider may be moved long after the launch's copies have been pushed out.
	own := *l
	if own.copies, err = l.copies.pinned(); err != nil {
		return nil, err
	}
	s, err := own.step(ctx, block, whole, 0)
	if err != nil && !errors.Is(err, errSeen) && !errors.Is(err, errTooLong) {
		return nil, err
	}
	steps := s.steps
	switch {
	case errors.Is(err, errSeen):
		steps.Caveat = "The steps end early: what a thread reads next " + otherOrder + ", or takes too long."
	case err != nil:
		steps.Caveat = fmt.Sprintf("The steps end early: there are no more than %d, of %d statements in all.", maxMoves, m.limit)
	case whole:
		steps.Caveat = sameResults
	default:
		if steps.Caveat, err = s.disagreement(); err != nil {
			return nil, err
		}
	}
	steps.After = func(ctx context.Context, move int) (*record.State, error) {
		s, err := own.step(ctx, block, whole, move)
		if err != nil && !errors.Is(err, errSeen) && !errors.Is(err, errTooLong) {
			return nil, err
		}
		return s.state(), nil
	}
	return &steps, nil
}

// step runs a block, after those before it if they can affect it.
func (l *Launch) step(ctx context.Context, block int, whole bool, last int) (*stepper, error) {
	m, err := l.machine(ctx)
	if err != nil {
		return nil, err
	}
	s := &stepper{machine: m, last: last, cut: !whole, rounds: map[int]bool{}}
	for _, at := range m.sites {
		s.rounds[at.cond] = at.cond != 0
	}
	for before := 0; whole && before < block; before++ {
		if _, err := m.runThreads(before, 0, m.job.Block.Count(), nobody); err != nil {
			return s, err
		}
	}
	m.lockstep, m.stepper = true, s
	_, err = m.runThreads(block, 0, m.job.Block.Count(), nobody)
	if s.cut && m.unsureAt > 0 {
		s.steps.Moves, err = s.steps.Moves[:min(m.unsureAt-1, len(s.steps.Moves))], errSeen
	}
	return s, err
}

// see is told of lanes that are about to run.
func (s *stepper) see(group []*thread) error {
	t := group[0]
	if s.cut && s.unsureAt > 0 {
		return errSeen
	} else if t.pos == nil || !t.pos.Valid() || t.released {
		return nil
	}
	move := record.Move{
		Pos: t.pos.WholeLine(), Warp: t.id.Warp(), Tests: s.rounds[t.pc[len(t.pc)-1]],
		Lanes: lanesOf(those(group, func(other *thread) bool { return other.pos == t.pos })),
	}
	if n := len(s.steps.Moves); n > 0 && s.move == n {
		if latest := &s.steps.Moves[n-1]; latest.Pos == move.Pos && latest.Warp == move.Warp && latest.Lanes == move.Lanes && (!latest.Tests || !move.Tests) {
			latest.Tests = latest.Tests || move.Tests
			s.seeShuffle(group)
			return nil
		}
	}
	if s.last > 0 && s.move == s.last {
		return errSeen
	}
	if s.move == maxMoves {
		return errTooLong
	}
	s.move, s.steps.Moves, s.sources = s.move+1, append(s.steps.Moves, move), map[int]int{}
	s.seeShuffle(group)
	return nil
}

func (s *stepper) seeShuffle(group []*thread) {
	for _, t := range group {
		if t.offer.warp != nil && t.offer.warp.Op.Shuffles() {
			s.sources[t.id.Lane()] = t.offer.source
		}
	}
}

// seeBarrier is told of a barrier that all have reached.
func (s *stepper) seeBarrier(pos source.Pos) {
	if s.last > 0 || s.cut && s.unsureAt > 0 {
		return
	}
	b, since := record.Barrier{Pos: pos, Move: s.move}, 0
	if n := len(s.steps.Barriers); n > 0 {
		since = s.steps.Barriers[n-1].Move
	}
	if s.shown < maxShown {
		b.Shared = s.sharedArrays(since + 1)
		s.shown += len(b.Shared)
	}
	s.steps.Barriers = append(s.steps.Barriers, b)
}

// leaves adds the numbers in a place to a list, until that has the most.
func leaves(p place, most int, list []place) []place {
	if isNumber(p.of) {
		return append(list, p)
	}
	for i := 0; isAggregate(p.of) && i < partsOf(p.of) && len(list) < most; i++ {
		list = leaves(p.part(i), most, list)
	}
	return list
}

// written returns the latest write to a scalar, or nil.
func (p place) written() *fact {
	if n := p.origins()[0]; n != nil && n.fact != nil && n.fact.thread != nil {
		return n.fact
	}
	return nil
}

func cellOf(p place, since int) record.Cell {
	f := p.written()
	if f == nil {
		return record.Cell{}
	}
	return record.Cell{Text: p.textIn(p.in.data), Changed: f.move >= since}
}

func (s *stepper) sharedArrays(since int) (arrays []record.SharedArray) {
	for i, shared := range s.job.Kernel.Shared[:min(len(s.job.Kernel.Shared), 4)] {
		id, _ := ir.SplitRaw(s.sharedSlices[shared].bits)
		all := leaves(place{in: s.memories[id], of: ir.ArrayOf(shared.Elem, s.job.Shared[i].Len)}, 1<<20, nil)
		a := record.SharedArray{Name: shared.Name, Len: len(all)}
		if shared.Elem.Kind == ir.Array && isNumber(shared.Elem.Elem) {
			a.Row = shared.Elem.Len
		}
		if first := slices.IndexFunc(all, func(p place) bool { return cellOf(p, since).Changed }); first >= maxSharedCells {
			a.First = first - first%cmp.Or(a.Row, device.WarpSize)
		}
		for _, p := range all[a.First:min(len(all), a.First+maxSharedCells)] {
			a.Cells = append(a.Cells, cellOf(p, since))
		}
		arrays = append(arrays, a)
	}
	return arrays
}

// state is the block as the latest move left it.
func (s *stepper) state() *record.State {
	state := &record.State{Shared: s.sharedArrays(s.move), Sources: s.sources}
	rows, latest := map[string][]record.Cell{}, map[string][]int{}
	warp := s.threads[s.steps.Moves[s.move-1].Warp*device.WarpSize:]
	warp = warp[:min(len(warp), device.WarpSize)]
	for lane, t := range warp {
		for _, m := range t.locals {
			for _, p := range leaves(place{in: m, of: m.arrays[0].elem}, 4, nil) {
				f := p.written()
				if f == nil {
					continue
				}
				name := p.name()
				if rows[name] == nil {
					rows[name], latest[name] = make([]record.Cell, len(warp)), make([]int, len(warp))
				}
				if f.move >= latest[name][lane] { // of variables that share a name
					rows[name][lane], latest[name][lane] = cellOf(p, s.move), f.move
				}
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(rows), func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Max(latest[b]), slices.Max(latest[a])), cmp.Compare(a, b))
	})
	state.More = max(0, len(names)-maxVariables)
	for _, name := range slices.Sorted(slices.Values(names[:len(names)-state.More])) {
		state.Variables = append(state.Variables, record.Variable{Name: name, Lanes: rows[name]})
	}
	return state
}
