package sim

import (
	"slices"

	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
)

// resident is room for one block on the device, and the state of the block that is in it.
type resident struct {
	groups []*group
	traces []*watch.Trace
	shared []byte

	spaces     []space   // by the region number in an address
	checkers   []checker // those of the shared arrays first
	blockOrder *watch.BlockOrder

	block int
	first int   // the number in the launch of the block's first thread
	spent int64 // its work, up to the end of its last turn
	votes int   // at the barrier that it is coming to
	// explained says that the block already has a finding that explains a missed barrier.
	explained bool
	split     bool // its threads have waited at different barriers

	yields bool // a group has paused where other blocks could see it
	waiting
}

// newResident returns the machine's nth resident, ready for the present launch.
func (m *machine) newResident(n int) *resident {
	l := m.launch
	if n == len(m.residents) {
		r := new(resident)
		for first := 0; first < m.threads; first += m.width {
			g := newGroup(m, first, min(m.width, m.threads-first))
			r.groups, r.traces = append(r.groups, g), append(r.traces, &g.trace)
		}
		m.residents = append(m.residents, r)
	}
	r := m.residents[n]
	if len(r.shared) != l.SharedBytes {
		r.shared = buffer.Aligned(l.SharedBytes)
	}
	if r.spaces, r.checkers = m.regions, nil; m.narrow || l.interleaved {
		r.spaces = slices.Clone(m.regions)
	}
	if m.order != nil {
		r.blockOrder = new(watch.BlockOrder)
	}
	for i, region := range l.regions {
		s := &r.spaces[observedSpaces+i]
		if region.Shared {
			s.data = r.shared[region.Origin:][:region.Bytes]
		}
		if s.prover != nil {
			s.checker = watch.Defer(s.prover)
		} else if s.detects && region.Shared {
			s.checker = watch.NewDetector(region, m.program, m.order, &m.unread[i])
		}
		if s.checker != nil {
			r.checkers = append(r.checkers, s.checker)
		}
		if s.reach != nil && region.Shared {
			s.checker.Unread().Thorough = true
		}
	}
	for _, g := range r.groups {
		for reg, in := range m.program.Inputs {
			if value, ok := l.input(in); ok {
				g.regs[reg].scalar = value
			}
		}
	}
	return r
}

// enter gives a resident the turn.
func (m *machine) enter(r *resident) {
	if m.resident = r; m.order != nil {
		m.order.BlockOrder = r.blockOrder
	}
}

const (
	// maxResidentBytes is the memory that the blocks which take turns may use.
	maxResidentBytes = 256 << 20
	// Where threads wait for each other, each block that overlaps with the others makes a
	// look-back longer and a lock more contended. So a launch starts with so many at once,
	// and goes on with so many. A card is free to do the same.
	waitersAtFirst, waitersLater = 64, 2
	// patientPasses is how many turns all blocks take, with none ending, before more are started.
	patientPasses = 64
)

// capacity returns how many blocks the device holds at once, and how many of those to
// start at first and to keep going later. The rest start only if those wait.
func (l *launch) capacity() (most, atFirst, later int) {
	if most = l.Grid.Count(); l.Device != nil {
		most = min(most, max(1, l.Device.SMs*l.Occupancy.BlocksPerSM))
	}
	p := l.program
	fit := max(1, min(most, maxResidentBytes/(l.Block.Count()*(p.Frame+8*p.Registers+128)+8*l.SharedBytes)))
	if p.Waits {
		return most, min(fit, waitersAtFirst), min(fit, waitersLater)
	}
	return most, fit, fit
}

// interleave runs all blocks on one machine. The resident ones take turns, round robin. A block
// keeps its turn until it pauses or waits, so where none can see another they run one after the other.
func (m *machine) interleave() {
	l := m.launch
	blocks, started, made, idlePasses := l.blocks(), 0, 1, 0
	most, atFirst, later := l.capacity()
	limit := atFirst
	free, queue := []*resident{m.resident}, []*resident(nil)
	for started < blocks || len(queue) > 0 {
		kept, progress, allWait := 0, false, true
		for i := 0; i < len(queue) || kept < limit && started < blocks; i++ {
			if i < len(queue) {
				m.enter(queue[i])
			} else {
				if len(free) == 0 {
					free, made = append(free, m.newResident(made)), made+1
				}
				m.enter(free[len(free)-1])
				m.beginBlock(l.nthBlock(started))
				free, queue, started = free[:len(free)-1], append(queue, m.resident), started+1
			}
			awake := !m.asleep || m.wakes()
			if progress = progress || awake; awake && m.takeTurn() {
				if free, idlePasses, allWait = append(free, m.resident), 0, false; started >= atFirst {
					limit = later
				}
			} else {
				queue[kept], allWait = m.resident, allWait && m.spinning
				kept++
			}
			if m.stopped {
				return
			}
		}
		queue, idlePasses = queue[:kept], idlePasses+1
		switch {
		case !allWait && idlePasses < patientPasses:
		case kept < most && started < blocks:
			limit, idlePasses = min(2*max(kept, 1), most), 0
		case !progress:
			for _, r := range queue {
				m.enter(r)
				m.stall(started < blocks)
			}
		}
	}
}

// takeTurn runs the block that has the turn, and reports whether it ended.
func (m *machine) takeTurn() bool {
	m.workAtFinish = m.work - m.spent
	if m.advance() {
		m.endBlock()
		m.finishBlock()
		return true
	}
	m.spent = m.work - m.workAtFinish
	return false
}

// nthBlock returns the block that starts in a given place. Cards start them in ascending
// order, and a look-back scan relies on that, so where threads wait only those that
// start together are shuffled.
func (l *launch) nthBlock(n int) int {
	if only := l.onlyBlocks(); only != nil {
		return only[n]
	} else if n >= l.shuffled {
		return n
	}
	return l.blockOrder.nth(n)
}

// lastTurn is the last visit to a site at which a group gives others a turn.
const lastTurn = 1 << 10

// pause gives other warps, and if they can see this site other blocks, a turn after the running
// instruction. That happens on a group's first visit, its second, its fourth and so on, so
// that a loop of compare-and-swaps is not beaten by every resident warp in every round.
func (g *group) pause(site *code.Site, visible bool) {
	m := g.m
	visits := &g.visits[site.Turn-1]
	*visits++
	if *visits&(*visits-1) == 0 && *visits <= lastTurn || site.Print != nil && m.prints < job.MaxPrints {
		g.paused, m.yields = true, m.yields || visible
	}
}
