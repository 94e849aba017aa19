package replay

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/device"
	"warpbook/internal/run/memlimit"
	"warpbook/internal/run/record"
)

const (
	maxThreads = 1 << 17 // of a launch that is run again whole
	turnSteps  = 1 << 12 // after which a thread or a warp lets others run, in case it waits for them
)

// maxSteps is the statements, times the threads that run them, for one question. Each may leave some hundred bytes of graph.
func maxSteps() int { return int(min(1<<22, memlimit.Bytes()>>10)) }

var errTooLong = errors.New("the launch is too much work to run again. Launch it on smaller data")

type state uint8

const (
	ready state = iota
	storing
	atBarrier
	inWarpOp
	ended
)

// site numbers a statement, and a loop's test and the end of its body, in the order of the code.
type site struct {
	pos            source.Pos
	pc, cond, post int
}

// machine answers one question.
type machine struct {
	ctx    context.Context
	job    *job.Job
	record *record.Launch
	sites  map[ir.Stmt]*site

	cooperative bool // threads can affect each other
	racy        bool
	volatile    bool
	ordered     bool // the order of threads can show in values
	lockstep    bool

	memories     map[int]*memory // by id
	globals      []*memory       // by allocation
	after        [][]byte        // likewise
	constant     map[*memory]bool
	params       map[*ir.Var]*memory
	sharedSlices map[*ir.Shared]value

	deep   bool // the whole graph is wanted, and not only the operands of a traced thread
	doubt  bool // some thread has a value that may depend on the order
	limit  int
	steps  int
	active uint32 // the lanes that are running
	paths  *node  // those of the threads that have ended

	watched map[record.Thread][]*watched // the threads that are explained
	sought  *sought

	stepper  *stepper // nil unless the block is being stepped through
	move     int
	unsureAt int // the first move that may depend on the order of threads, or 0
}

func (l *Launch) machine(ctx context.Context) (*machine, error) {
	own, err := l.copies.pinned()
	if err != nil {
		return nil, err
	}
	return newMachine(ctx, l.job, l.record, own), nil
}

func newMachine(ctx context.Context, j *job.Job, l *record.Launch, own *copies) *machine {
	m := &machine{
		ctx: ctx, job: j, record: l, after: own.after, limit: maxSteps(), sites: map[ir.Stmt]*site{},
		memories: map[int]*memory{}, constant: map[*memory]bool{}, params: map[*ir.Var]*memory{},
	}
	m.survey()
	m.layOut(own.before)
	return m
}

// survey finds how much of the launch a thread's values can depend on.
func (m *machine) survey() {
	k := m.job.Kernel
	m.racy = !m.record.Checked || slices.ContainsFunc(m.record.Findings, func(f record.Finding) bool {
		return f.Kind == record.Race || f.Kind == record.BarrierDivergence || f.Kind == record.WarpMask // which may stand for races
	})
	m.ordered, m.cooperative = m.racy, len(k.Shared) > 0
	pc := 0
	for _, body := range k.Bodies() {
		m.number(body, &pc)
		ir.WalkStmts(body, func(s ir.Stmt) {
			_, isBarrier := s.(*ir.Barrier)
			_, discards := s.(*ir.Eval)
			m.cooperative = m.cooperative || isBarrier
			for _, e := range s.Exprs() {
				if a, ok := e.(*ir.Atomic); ok {
					m.cooperative, m.ordered = true, m.ordered || !discards || !a.Op.Combines()
				}
			}
		})
		ir.WalkExprs(body, func(e ir.Expr) {
			switch e := e.(type) {
			case *ir.Warp:
				m.cooperative, m.lockstep = true, m.lockstep || e.Op == ir.ActiveMask
			case *ir.BarrierVote:
				m.cooperative = true
			case *ir.Pointee:
				m.volatile = m.volatile || e.Volatile
			}
		})
	}
	m.ordered = m.ordered || m.volatile
	m.lockstep, m.cooperative = m.lockstep || m.ordered, m.cooperative || m.ordered
}

func (m *machine) number(list []ir.Stmt, pc *int) {
	next := func() int { *pc++; return *pc }
	for _, s := range list {
		at := &site{pos: s.Position(), pc: next()}
		m.sites[s] = at
		switch s := s.(type) {
		case *ir.If:
			m.number(s.Then, pc)
			m.number(s.Else, pc)
		case *ir.Block:
			m.number(s.Body, pc)
		case *ir.Loop:
			m.number(s.Init, pc)
			at.cond = next()
			m.number(s.Body, pc)
			at.post = next()
			m.number(s.Post, pc)
		}
	}
}

func (m *machine) layOut(before [][]byte) {
	const firstParamID, firstUnnumberedID = 1 << 22, 1 << 21
	for i, a := range m.job.Memory {
		g := &memory{id: a.ID, space: global, use: a.Use, data: before[i]}
		if a.ID == 0 {
			g.id = firstUnnumberedID + i
		}
		m.memories[g.id], m.globals = g, append(m.globals, g)
	}
	for i, param := range m.job.Kernel.Params {
		arg, v := m.job.Args[i], newVariable(firstParamID+i, param.Var)
		m.params[param.Var], m.memories[v.id] = v, v
		if param.Var.Of.Kind != ir.Slice {
			copy(v.data, arg.Value)
			continue
		}
		g := m.globals[arg.Memory]
		g.arrays = append(g.arrays, array{param.Var.Name, param.Var.Of.Elem, arg.Offset, arg.Len, param.Single})
		m.constant[g] = param.Constant
		address := ir.RawAddress(g.id, arg.Offset)
		if arg.Address != 0 || len(g.data) == 0 && m.job.Memory[arg.Memory].ID == 0 {
			address = arg.Address
		}
		place{in: v, of: param.Var.Of}.store(value{bits: address, len: arg.Len, cap: arg.Len}, nil)
	}
}

// freshShared gives a block its shared arrays. The dynamic ones are all one memory.
func (m *machine) freshShared() {
	m.sharedSlices = map[*ir.Shared]value{}
	var dynamic *memory
	for i, s := range m.job.Kernel.Shared {
		at, mem := m.job.Shared[i], dynamic
		if !s.Dynamic || mem == nil {
			mem = &memory{id: 1 + i, space: shared, data: make([]byte, at.Len*s.Elem.Size)}
			if s.Dynamic {
				mem.data, dynamic = make([]byte, m.job.SharedBytes-at.Offset), mem
			}
			buffer.FillPoison(mem.data)
			m.memories[mem.id] = mem
		}
		mem.use, mem.arrays = mem.use|s.Use, append(mem.arrays, array{s.Name, s.Elem, 0, at.Len, s.Single})
		m.sharedSlices[s] = value{bits: ir.RawAddress(mem.id, 0), len: at.Len, cap: at.Len}
	}
}

// nobody is the thread to trace when there is none.
var nobody = record.Thread{Block: -1}

// runAll runs the blocks in turn, and returns the traced thread.
func (m *machine) runAll(traced record.Thread) (found *thread, err error) {
	if m.record.Threads > maxThreads {
		return nil, errTooLong
	}
	for block := range m.job.Grid.Count() {
		t, err := m.runThreads(block, 0, m.job.Block.Count(), traced)
		if err != nil {
			return nil, err
		} else if t != nil {
			found = t
		}
	}
	return found, nil
}

// runAround runs a thread, with its block if that can affect it.
func (m *machine) runAround(t, traced record.Thread) (*thread, error) {
	if m.cooperative {
		return m.runThreads(t.Block, 0, m.job.Block.Count(), traced)
	}
	return m.runThreads(t.Block, t.Thread, t.Thread+1, traced)
}

func (m *machine) runThreads(block, from, to int, traced record.Thread) (found *thread, err error) {
	m.freshShared()
	threads := make([]*thread, to-from)
	stops := make([]func(), len(threads))
	for i := range threads {
		t := &thread{machine: m, id: record.Thread{Block: block, Thread: from + i}, variables: map[*ir.Var]*memory{}, pc: []int{0}, unsure: -1}
		if t.traced = t.id == traced; t.traced {
			found = t
		}
		t.explained = m.watched[t.id] != nil
		t.resume, stops[i] = iter.Pull(t.run)
		threads[i] = t
	}
	defer func() {
		for i, t := range threads {
			stops[i]()
			m.paths, t.variables, t.resume, t.yield = join(m.paths, t.path), nil, nil, nil
		}
	}()
	if m.stepper != nil {
		m.stepper.threads = threads
	}
	for {
		ran := false
		for warp := range slices.Chunk(threads, device.WarpSize) {
			moved, err := m.turn(warp)
			if err = cmp.Or(err, m.ctx.Err()); err != nil {
				return nil, err
			} else if ran = ran || moved; m.steps > m.limit {
				return found, errTooLong
			}
		}
		if !ran && !settle(threads) {
			return found, nil
		}
	}
}

// turn runs a warp until it waits or has had its share, and reports whether it could run.
func (m *machine) turn(warp []*thread) (ran bool, err error) {
	var room [device.WarpSize]*thread
	for limit := m.steps + turnSteps*device.WarpSize; ; ran = true {
		overdue := m.steps > limit // then the lanes that are ahead run too, since those behind may wait for them
		group := room[:0]
		for _, t := range warp {
			if t.state > storing {
				continue
			}
			order := 0
			if len(group) > 0 && m.lockstep && !overdue {
				order = slices.Compare(t.pc, group[0].pc)
			}
			if order < 0 {
				group = group[:0]
			}
			if order <= 0 {
				group = append(group, t)
			}
		}
		if len(group) == 0 {
			return ran, nil
		}
		if m.stepper != nil {
			if err := m.stepper.see(group); err != nil {
				return ran, err
			}
		}
		m.active = lanesOf(group)
		for _, t := range group {
			t.state, t.released, t.offer.warp = ready, false, nil
			t.resume()
		}
		if meet(warp, false); overdue {
			return true, nil
		}
	}
}

func lanesOf(threads []*thread) (lanes uint32) {
	for _, t := range threads {
		lanes |= 1 << t.id.Lane()
	}
	return lanes
}

func those(threads []*thread, keep func(*thread) bool) []*thread {
	return slices.DeleteFunc(slices.Clone(threads), func(t *thread) bool { return !keep(t) })
}

// meet does the warp operations whose live lanes have all come or, if forced, one without them.
func meet(warp []*thread, force bool) bool {
	var seen uint32
	for _, first := range warp {
		if first.state != inWarpOp || seen>>first.id.Lane()&1 != 0 {
			continue
		}
		met := those(warp, func(t *thread) bool {
			return t.state == inWarpOp && t.offer.warp.Op == first.offer.warp.Op && t.offer.mask == first.offer.mask
		})
		seen |= lanesOf(met)
		if live := lanesOf(those(warp, func(t *thread) bool { return t.state != ended })); force || first.offer.mask&live&^lanesOf(met) == 0 {
			if exchange(met); force {
				return true
			}
		}
	}
	return false
}

// settle is called when no thread can run, and reports whether some now can.
func settle(threads []*thread) (going bool) {
	for warp := range slices.Chunk(threads, device.WarpSize) {
		going = meet(warp, true) || going
	}
	if going {
		return true
	}
	waiting := those(threads, func(t *thread) bool { return t.state == atBarrier })
	if len(waiting) > 0 && waiting[0].stepper != nil {
		waiting[0].stepper.seeBarrier(*waiting[0].pos)
	}
	release(waiting)
	return len(waiting) > 0
}
