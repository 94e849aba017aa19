package sim

import (
	"slices"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
)

// waiting is the state of a block whose loops poll memory.
type waiting struct {
	comparesStores bool
	// asleep says that no thread of the block can go on until another block changes memory.
	asleep   bool
	spinning bool // it is asleep, or its last turn ended in a loop that may be waiting
	// reads has what its loops have read of global memory since that was last at another
	// version than readsAt. If it would be too long, any change wakes the block.
	reads   []read
	readsAt uint64
}

type read struct {
	at    unsafe.Pointer
	kind  ir.Kind
	value int64
}

const maxReads = 4096

func (r read) changed() bool { return loadScalar(r.at, r.kind) != r.value }

func (g *group) noteReads(in *code.Instr, data []byte) {
	m := g.m
	if m.readsAt != m.version {
		m.reads, m.readsAt = m.reads[:0], m.version
	}
	for lane := range g.mask.All() {
		at := unsafe.Pointer(&data[g.access.Offset(lane)])
		if n := len(m.reads); n == maxReads {
			return
		} else if n == 0 || m.reads[n-1].at != at {
			m.reads = append(m.reads, read{at, in.Kind, loadScalar(at, in.Kind)})
		}
	}
}

// spins reports whether some path of the block is held in a loop.
func (m *machine) spins() bool {
	for _, g := range m.groups {
		for i := range g.held {
			if g.held[i].why == spinning {
				return true
			}
		}
	}
	return false
}

// wakeSpinners lets spinning paths try again, and reports that it did, unless that is in
// vain: memory is as it was, or all threads only go round and round a loop with a barrier.
func (m *machine) wakeSpinners() bool {
	changed, inStep := false, true
	for _, g := range m.groups {
		inStep = inStep && (g.live == lanes.Bits{} || g.stuckAt == m.version)
		for i := range g.held {
			changed = changed || g.held[i].why == spinning && g.held[i].version != m.version
		}
	}
	if !changed || inStep {
		if m.readsAt != m.version {
			m.reads, m.readsAt = m.reads[:0], m.version
		}
		return false
	}
	for _, g := range m.groups {
		g.release(spinning)
	}
	return true
}

// wakes wakes a sleeping block if what it read has changed, and reports whether it did.
func (m *machine) wakes() bool {
	if m.readsAt == m.version || len(m.reads) < maxReads && !slices.ContainsFunc(m.reads, read.changed) {
		return false
	}
	m.asleep = false
	for _, g := range m.groups {
		g.release(spinning)
	}
	return true
}

// stall is threads that were ended in a wait.
type stall struct {
	site *code.Site
	evidence.Incident
	reads []read // some that they waited on, if blocks had yet to start
	freed bool   // one of those changed afterwards
}

// stall ends the threads of a sleeping block that nothing is left to wake.
func (m *machine) stall(blocksLeft bool) {
	m.explained, m.asleep = true, false
	for _, g := range m.groups {
		for i := range g.held {
			h := &g.held[i]
			if h.why != spinning {
				continue
			}
			site := m.program.Code[h.pc].Loop.Poll
			at := slices.IndexFunc(m.stalls, func(s stall) bool { return s.site == site })
			incident := evidence.Incident{First: watch.Party(g.thread(h.mask.Lo), site), Count: h.mask.Count}
			if at < 0 {
				at, m.stalls = len(m.stalls), append(m.stalls, stall{site: site, Incident: incident})
			} else {
				m.stalls[at].Absorb(&incident)
			}
			s := &m.stalls[at]
			if s.freed = s.freed || slices.ContainsFunc(s.reads, read.changed); blocksLeft && len(s.reads) < maxReads {
				s.reads = append(s.reads, m.reads...)
			}
		}
		g.ready, g.held = g.ready[:0], g.held[:0]
	}
}

// logStalls comes at the end of the launch, when it is known whether later blocks would have ended the waits.
func (m *machine) logStalls() {
	for _, s := range m.stalls {
		cause := evidence.Spun
		if s.freed || slices.ContainsFunc(s.reads, read.changed) {
			cause = evidence.AwaitedAbsent
		}
		s.Values[0] = truth(m.pollsOutput() && m.launch.Grid.Count()*m.threads > 1)
		m.log.Add(watch.Key{Cause: cause, A: s.site}, s.Incident)
	}
}
