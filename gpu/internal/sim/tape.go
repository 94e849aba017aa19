package sim

import (
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
)

// tape is one block's work on data, with all else worked out: the inner loops that it
// called, in order, with no branches, masks or index arithmetic between them. It stands
// for every later block of the same row of the grid that provably takes the same path, at
// addresses that move in step with BlockIdx.X. It is a trace, as in a tracing
// compiler (Bala et al., Dynamo, 2000), whose guards are all decided while recording. See [recorder].
type tape struct {
	block int
	reach int64 // it holds up to block+reach
	steps []func(shift int64)

	// Observers are told of the accesses to global memory in each block. The counters hear
	// only of the sites whose cost may differ from block to block, and are later told
	// how many blocks repeated the rest.
	accesses []tapedAccess
	uneven   map[*code.Site]bool
	counts   watch.Counts
	repeats  int
}

type tapedAccess struct {
	watch.Access
	space       *space // nil for a barrier
	base, slope int64
	lo, hi      int64 // the first and last byte that it touches in the recorded block
	count       bool  // its site is uneven
}

const (
	// minReplays is about how many blocks repay the recording of one.
	minReplays = 4
	// maxPause is the most blocks that go by between two tries at recording.
	maxPause = 512
)

// runOrReplay runs a block, from the tape if it can, and records one if that may pay.
func (m *machine) runOrReplay(block int) bool {
	if t := m.tape; t != nil {
		if shift := int64(block - t.block); shift > 0 && shift <= t.reach && (!m.checked || !m.counters.Samples(block)) {
			m.replay(block, shift)
			return m.finishBlock()
		}
		m.dropTape()
	}
	l := m.launch
	if l.options.noTapes || l.Grid.X-1-block%l.Grid.X < minReplays {
		return m.runBlock(block)
	}
	if m.pause > 0 {
		m.pause--
		return m.runBlock(block)
	}
	g := m.groups[0]
	g.recorder = newRecorder(g, block)
	ok := m.runBlock(block)
	if r := g.recorder; r != nil && !m.explained && !g.taint.active {
		m.tape = r.finish()
	} else {
		m.backOff()
	}
	g.recorder = nil
	return ok
}

func (m *machine) backOff() {
	m.pause = m.nextPause
	m.nextPause = min(2*m.nextPause+1, maxPause)
}

// dropTape gives the counters what the tape's repeats added up to.
func (m *machine) dropTape() {
	t := m.tape
	if t == nil {
		return
	}
	if m.tape = nil; t.repeats >= minReplays {
		m.nextPause = 0
	} else {
		m.backOff()
	}
	if m.checked {
		m.counters.Repeat(t.counts, t.repeats, t.uneven)
	}
}

func (m *machine) replay(block int, shift int64) {
	t := m.tape
	m.block, m.first = block, block*m.threads
	if t.repeats++; m.checked {
		m.notifyReplay(shift)
	}
	if len(m.shared) > 0 && (!m.checked || m.launch.sampled) { // else a read of it would fail the proof
		buffer.FillPoison(m.shared)
	}
	for _, step := range t.steps {
		step(shift)
	}
	m.work += m.blockWork
}

// notifyReplay tells the observers of a block that is about to be replayed. What they concluded
// about shared memory, and the timeline, are those of the recorded block.
func (m *machine) notifyReplay(shift int64) {
	m.beginWriters()
	global := m.checkers[len(m.launch.Shared):]
	for i := range m.tape.accesses {
		a := &m.tape.accesses[i]
		if a.space == nil {
			for _, c := range global {
				c.Barrier()
			}
			continue
		}
		a.Block, a.Base = m.block, a.base+a.slope*shift
		if a.space.undo != nil && a.Site.Class.Changes() {
			a.space.undo.save(a.lo+a.slope*shift, a.hi+a.slope*shift)
		}
		m.notify(a.space, &a.Access, a.count)
	}
	for _, c := range global {
		c.EndBlock(m.block)
	}
	for _, c := range m.checkers[:len(m.launch.Shared)] {
		c.Unread().Repeat(m.block)
	}
	if !m.timelines.Repeat(m.block) {
		m.timelines.Add(m.block, m.traces)
	}
	m.countIdle()
}
