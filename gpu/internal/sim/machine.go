package sim

import (
	"slices"
	"time"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// machine runs blocks on one core.
type machine struct {
	program *code.Program
	shape   record.Dim
	threads int // in a block
	width   int // the lanes of a group
	narrow  bool

	*resident             // the block that has the turn
	residents []*resident // all that it has room for so far

	table   lanes.Table
	scratch watch.Scratch
	derived map[derivation]shaped
	misses  []int32   // by instruction: how often a derivation was new
	memos   [][]memos // by group and instruction

	running
}

// running is the part of a machine that belongs to one launch.
type running struct {
	launch       *launch
	leads        bool // it is the first machine, which tells of progress
	started      time.Time
	finished     int
	batch        int64 // the number of the blocks that it has claimed
	work, polled int64 // so far, and at the last poll
	workAtFinish int64 // when a block last ended
	stopped      bool
	looping      *Looping // where it stopped

	tape             *tape
	pause, nextPause int   // blocks to let by before recording again
	blockWork        int64 // of the last block that was run
	blockIdle        int

	targets []*target // by instruction: what its last raw pointer pointed into
	regions []space   // what the spaces of all residents have in common
	// version changes whenever polled memory may have. Once a loop of a block is seen to
	// spin, its stores are compared with what was there, and change it only when memory does.
	version uint64
	stalls  []stall

	log     watch.Log
	printed job.Printed
	prints  int

	checked   bool
	order     *watch.Order   // only if narrow or interleaved
	unread    []watch.Unread // by shared array, for detectors
	counters  *watch.Counters
	timelines *watch.Timelines
	idle      int
}

// space is a region of memory as one machine sees it.
type space struct {
	data    []byte
	unit    int
	part    int  // from 1: its place in group.parts, while those are gathered
	polled  bool // a loop may be waiting for it to change
	undo    *undo
	sum     *floatSum // if its atomics wait for their turn
	region  *watch.Region
	checker checker
	detects bool          // the checker is a detector
	prover  *watch.Prover // that the checkers of interleaved blocks defer to
	extent  *watch.Extent
	writers *watch.WriterLog
	readers *watch.Readers
	reach   *watch.Reach
}

// checker is a watch.Prover, a watch.Deferred or a watch.Detector.
type checker interface {
	Access(*watch.Access)
	Barrier()
	SyncWarps(warps uint32)
	EndBlock(block int)
	CatchUp()
	Failed() bool
	Unread() *watch.Unread
}

// The regions that addresses can name. From observedSpaces on they are launch.regions.
const (
	frameSpace     = 1
	paramSpace     = 2
	observedSpaces = code.FirstObserved
)

func (l *launch) globalSpace(allocation int) int { return observedSpaces + len(l.Shared) + allocation }

func address(space, offset int) int64 { return int64(space)<<code.RegionShift + int64(offset) }

func newMachine(p *code.Program, shape record.Dim, narrow bool) *machine {
	m := &machine{program: p, shape: shape, threads: shape.Count(), width: lanes.Max, narrow: narrow, misses: make([]int32, len(p.Code))}
	if narrow {
		m.width = device.WarpSize
	}
	for first := 0; first < m.threads; first += m.width {
		m.memos = append(m.memos, make([]memos, len(p.Code)))
	}
	return m
}

// begin readies the machine to be the nth of a launch.
func (m *machine) begin(l *launch, n int) {
	m.running = running{launch: l, leads: n == 0, checked: l.options.Checked, regions: make([]space, observedSpaces+len(l.regions))}
	clear(m.misses)
	if l.program.hasRaw {
		m.targets = make([]*target, len(m.program.Code))
	}
	m.regions[paramSpace].data = l.params
	for i, region := range l.regions {
		s := &m.regions[observedSpaces+i]
		if s.region, s.unit = region, 1<<region.Shift; region.Shared {
			continue
		} else if param := l.private[region.Index]; param != nil {
			s.data = privateCopy(l.memory.data[region.Index], param)
		} else {
			s.data, s.undo = l.memory.data[region.Index], l.memory.undo[region.Index]
			if kind, ok := l.summed[region.Index]; ok && !m.narrow {
				s.sum = &floatSum{m: m, kind: kind, data: s.data}
			}
		}
	}
	m.markPolled(l)
	if m.checked {
		m.observe(l, n)
	}
	m.enter(m.newResident(0))
}

func (m *machine) markPolled(l *launch) {
	for i := range m.regions {
		m.regions[i].polled = m.program.PollsAnywhere
	}
	for _, in := range m.program.Polled {
		space := int64(frameSpace)
		if at, ok := l.input(in); ok && in.From != code.ParamRaw && in.From != code.SharedRaw {
			space = at >> code.RegionShift
		} else if t := l.targets[int64(uint64(at)>>ir.RawShift)]; ok && t != nil {
			space = t.address >> code.RegionShift
		}
		m.regions[space].polled = true
	}
}

func (m *machine) observe(l *launch, n int) {
	m.counters, m.timelines = watch.NewCounters(m.program, l.regions, l.Grid, &m.scratch), watch.NewTimelines(l.Grid.Count(), m.width)
	if m.narrow || l.interleaved {
		m.order = watch.NewOrder(m.program, m.threads, slices.ContainsFunc(l.regions, (*watch.Region).NeedsChecks), &m.log)
		m.unread = make([]watch.Unread, len(l.Shared))
	}
	for i, region := range l.regions {
		s := &m.regions[observedSpaces+i]
		switch s.detects = region.NeedsChecks() && (m.narrow || l.interleaved && l.detected[i]); {
		case !region.NeedsChecks() || s.detects && region.Shared:
		case s.detects:
			s.checker = watch.NewDetector(region, m.program, m.order, nil)
		case l.interleaved:
			s.prover = watch.NewProver(region)
		default:
			prover := watch.NewProver(region)
			if prover.Log, prover.BlockThreads = &m.log, m.threads; l.sampled {
				prover.Known = l.known[i]
			}
			s.checker = prover
		}
		if !region.Shared && region.Use.Changes() && l.options.trial == nil {
			s.writers = l.claims[i].WriterLog(n, m.order == nil)
		}
		if !region.Shared && l.options.Reads {
			s.extent = new(watch.Extent)
		}
		if trial := l.options.trial; trial == nil {
			s.readers = watch.NewReaders(region, l.Grid.Count()*m.threads)
		} else if !trial.Screen {
			s.reach = watch.NewReach(region)
		}
	}
}

// end lets go of the launch's memory.
func (m *machine) end() {
	m.running = running{}
	for _, r := range m.residents {
		r.spaces, r.checkers, r.blockOrder, r.reads = nil, nil, nil, nil
	}
}

// input returns the value of an input that is the same for every thread of the launch.
func (l *launch) input(in code.Input) (int64, bool) {
	switch in.From {
	case code.Builtin:
		return int64(l.Grid.Axes()[in.Index]), in.Named == ir.GridDim
	case code.ParamScalar:
		return loadScalar(unsafe.Pointer(&l.params[l.paramAt[in.Index]+int(in.Value)]), in.Kind), true
	case code.ParamAddress:
		if arg := l.Args[in.Index]; l.Kernel.Params[in.Index].Var.Of.Kind == ir.Slice {
			return address(l.globalSpace(arg.Memory), arg.Offset), true
		}
		return address(paramSpace, l.paramAt[in.Index]), true
	case code.ParamLen:
		return int64(l.Args[in.Index].Len), true
	case code.SharedAddress:
		return address(observedSpaces+sharedRegion(l.Kernel, in.Index), 0), true
	case code.FrameAddress:
		return address(frameSpace, 0), true
	case code.ParamRaw:
		return l.rawOfParam(in.Index), true
	case code.SharedRaw:
		return int64(ir.RawAddress(code.FirstSharedID+sharedRegion(l.Kernel, in.Index), 0)), true
	case code.SharedLen:
		return int64(l.Shared[in.Index].Len), true
	default:
		return 0, false
	}
}

func (m *machine) unproven() bool {
	for _, c := range m.checkers {
		if c.Failed() {
			return true
		}
	}
	return false
}
