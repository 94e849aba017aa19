package sim

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/device"
)

// runBlock runs one block to its end, with no other resident, and reports whether the launch should go on.
func (m *machine) runBlock(block int) bool {
	m.beginBlock(block)
	before := m.work
	for !m.advance() {
		if m.checked && len(m.reads) > 0 && m.launch.Grid.Count() > 1 && m.pollsOutput() {
			m.launch.fail(errUnproven) // it may be waiting for another block
			m.stopped = true
		}
		if m.stopped {
			return false
		}
		m.stall(false)
	}
	m.endBlock()
	m.blockWork = m.work - before
	return m.finishBlock()
}

// advance runs the block until it ends, which it reports, or until it should let other blocks run.
func (m *machine) advance() (ended bool) {
	for {
		paused := false
		for turn := range m.groups {
			g := m.turn(turn)
			if g.run(); m.stopped {
				return false
			}
			paused, g.paused = paused || g.paused, false
		}
		switch m.spinning = !paused && m.spins(); {
		case paused:
		case m.spinning:
			if m.asleep = !m.wakeSpinners(); m.asleep {
				return false
			}
			m.yields = m.launch.turns
		case !m.releaseBarrier():
			return true
		}
		if m.yields {
			m.yields = false
			return false
		}
	}
}

// finishBlock reports whether the launch should go on after a block.
func (m *machine) finishBlock() bool {
	m.finished++
	m.work += int64(len(m.program.Code) * max(32, m.threads))
	m.workAtFinish = m.work
	return m.work-m.polled < pollWork || m.poll()
}

// turn returns the group that has the given turn.
func (m *machine) turn(turn int) *group {
	if len(m.groups) == 1 {
		return m.groups[0]
	}
	return m.groups[m.warpAt(turn)]
}

// warpAt returns the warp that has the given turn. No two neighbouring blocks begin with the same one.
func (m *machine) warpAt(turn int) int {
	return m.launch.warpOrder.nth((turn + m.block) % device.Warps(m.threads))
}

func (m *machine) beginBlock(block int) {
	m.block, m.first, m.explained, m.split = block, block*m.threads, false, false
	m.votes, m.spent, m.yields, m.waiting = 0, 0, false, waiting{reads: m.reads[:0]}
	if len(m.shared) > 0 {
		buffer.FillPoison(m.shared)
	}
	index := [3]int{block}
	if grid := m.launch.Grid; block >= grid.X {
		index = grid.Index(block).Axes()
	}
	for _, g := range m.groups {
		g.begin(index)
	}
	if !m.checked {
		return
	}
	if m.order != nil {
		m.order.BeginBlock(block)
	}
	m.beginWriters()
}

func (m *machine) beginWriters() {
	for i := range m.spaces {
		if writers := m.spaces[i].writers; writers != nil {
			writers.BeginBlock()
		}
	}
}

func (m *machine) endBlock() {
	if !m.checked {
		return
	}
	if m.order != nil {
		m.order.EndBlock()
	}
	for _, c := range m.checkers {
		c.EndBlock(m.block)
	}
	m.blockIdle = 0
	for _, g := range m.groups {
		mask := &g.split
		if *mask = (lanes.Mask{}); !g.allBusy {
			mask.Bits = g.all.Bits
			mask.AndNot(&g.busy)
			mask.Measure(g.words)
		}
		g.trace.End(mask)
		m.blockIdle += mask.Count
	}
	m.timelines.Add(m.block, m.traces)
	m.countIdle()
}

func (m *machine) countIdle() {
	if m.idle += m.blockIdle; m.blockIdle == m.threads {
		m.log.Add(watch.Key{Cause: evidence.HadNoWork}, evidence.Incident{First: evidence.Party{Thread: m.first}, Count: 1})
	}
}

// arrival is the threads of a block that are at one place.
type arrival struct {
	pc            int32
	site          *code.Site
	lowest, count int
}

func arrive(list []arrival, pc int32, site *code.Site, lowest, count int) []arrival {
	for i := range list {
		if g := &list[i]; g.pc == pc {
			g.lowest, g.count = min(g.lowest, lowest), g.count+count
			return list
		}
	}
	return append(list, arrival{pc, site, lowest, count})
}

// lowestFirst moves the arrival with the lowest thread to the front.
func lowestFirst(list []arrival) {
	for i := range list {
		if list[i].lowest < list[0].lowest {
			list[0], list[i] = list[i], list[0]
		}
	}
}

// barrier brings the running path to a barrier, with its votes.
func (g *group) barrier(in *code.Instr, vote *value) {
	m := g.m
	g.record(watch.Waited, g.pc, in.Site, &g.mask)
	if in.Dst != 0 {
		m.votes += g.mask.Count - g.failing(vote).Count
	}
	if g.mask.Count < m.threads {
		g.hold(atBarrier)
		return
	}
	if in.Dst != 0 {
		g.putUniform(in, int64(m.votes))
	}
	m.passBarrier(in.Site)
	g.record(watch.Released, g.pc, nil, &g.mask)
}

// countVotes gives the paths at a barrier with a result the number of votes.
func (g *group) countVotes() {
	for i := range g.held {
		if h := &g.held[i]; h.why == atBarrier && g.m.program.Code[h.pc].Dst != 0 {
			g.shaped.setUniform(int64(g.m.votes))
			spread(g.result, &g.shaped, 8, 0, lanes.Padded(g.n))
			g.blend(&g.regs[g.m.program.Code[h.pc].Dst], g.result, 8, &h.mask)
		}
	}
}

// releaseBarrier lets the threads at barriers go on, once no other can run, and reports
// whether there were any. As on a card, threads that have ended are not waited for.
func (m *machine) releaseBarrier() bool {
	var space [2]arrival
	barriers := space[:0]
	for _, g := range m.groups {
		for i := range g.held {
			h := &g.held[i]
			barriers = arrive(barriers, h.pc, m.program.Code[h.pc].Site, g.first+h.mask.Lo, h.mask.Count)
		}
	}
	if len(barriers) == 0 {
		return false
	}
	if split := len(barriers) > 1; split && !m.split || !m.explained && barriers[0].count < m.threads {
		m.split = split
		m.reportBarrier(barriers)
	}
	for _, g := range m.groups {
		g.countVotes()
		g.release(atBarrier)
	}
	m.passBarrier(barriers[0].site)
	return true
}

func (m *machine) passBarrier(site *code.Site) {
	m.votes = 0
	for _, c := range m.checkers {
		c.Barrier()
	}
	if m.order != nil {
		m.order.Barrier(site)
	}
	if r := m.groups[0].recorder; r != nil {
		r.barrier()
	}
}

func (m *machine) reportBarrier(barriers []arrival) {
	m.explained = true
	lowestFirst(barriers)
	cause, first, second := evidence.SplitBarrier, barriers[0], barriers[0]
	count := 1
	if len(barriers) > 1 {
		lowestFirst(barriers[1:])
		second = barriers[1]
	} else {
		var exits []arrival
		for _, g := range m.groups {
			for _, exit := range g.exits {
				exits = arrive(exits, exit.pc, exit.site, exit.lowest, exit.count)
			}
		}
		lowestFirst(exits)
		count = m.threads - second.count
		cause, first = evidence.LeftEarly, exits[0]
		first.count = count
	}
	m.log.Add(watch.Key{Cause: cause, A: first.site, B: second.site}, evidence.Incident{
		First: watch.Party(m.first+first.lowest, first.site), Second: watch.Party(m.first+second.lowest, second.site),
		Values: [3]int64{int64(first.count), int64(second.count)}, Count: count,
	})
}
