package sim

import (
	"time"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// machine runs blocks, one at a time, on one core.
type machine struct {
	program *code.Program
	shape   record.Dim
	threads int // in a block
	groups  []*group
	traces  []*watch.Trace
	shared  []byte

	table   lanes.Table
	derived map[derivation]shaped
	misses  []int32 // by instruction: how often a derivation was new

	running
}

// running is the part of a machine that belongs to one launch.
type running struct {
	launch       *launch
	leads        bool // it is the first machine, which tells of progress
	started      time.Time
	finished     int
	work, polled int64 // so far, and at the last poll
	workAtFinish int64 // when a block last ended
	stopped      bool
	looping      *Looping // where it stopped

	tape             *tape
	pause, nextPause int   // blocks to let by before recording again
	blockWork        int64 // of the last block that was run
	blockIdle        int

	targets []*target // by instruction: what its last raw pointer pointed into
	spaces  []space   // by the region number in an address
	block   int
	first   int // the number in the launch of the block's first thread
	// version changes whenever polled memory may have. Once a loop of the block is seen to
	// spin, stores are compared with what was there, and it changes only when memory does.
	version        uint64
	comparesStores bool
	// explained says that the block already has a finding that explains a missed barrier.
	explained bool
	votes     int  // at the barrier that it is coming to
	split     bool // its threads have waited at different barriers

	log     watch.Log
	printed job.Printed
	prints  int

	checked   bool
	checkers  []checker    // those of the shared arrays first
	order     *watch.Order // only if narrow
	counters  *watch.Counters
	timelines *watch.Timelines
	idle      int
}

// space is a region of memory as one machine sees it.
type space struct {
	data    []byte
	unit    int
	polled  bool // a loop may be waiting for it to change
	undo    *undo
	checker checker
	writers *watch.WriterLog
	readers *watch.Readers
}

// checker is a watch.Prover or a watch.Detector.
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
	m := &machine{program: p, shape: shape, threads: shape.Count(), misses: make([]int32, len(p.Code))}
	threads, width := shape.Count(), lanes.Max
	if narrow {
		width = device.WarpSize
	}
	for first := 0; first < threads; first += width {
		g := newGroup(m, first, min(width, threads-first))
		m.groups, m.traces = append(m.groups, g), append(m.traces, &g.trace)
	}
	return m
}

// begin readies the machine for a launch.
func (m *machine) begin(l *launch) {
	m.running = running{launch: l, checked: l.options.Checked, spaces: make([]space, observedSpaces+len(l.regions))}
	clear(m.misses)
	if l.program.hasRaw {
		m.targets = make([]*target, len(m.program.Code))
	}
	if len(m.shared) != l.SharedBytes {
		m.shared = buffer.Aligned(l.SharedBytes)
	}
	m.spaces[paramSpace].data = l.params
	for i, region := range l.regions {
		s := &m.spaces[observedSpaces+i]
		if s.unit = 1 << region.Shift; region.Shared {
			s.data = m.shared[region.Origin:][:region.Bytes]
		} else if param := l.private[region.Index]; param != nil {
			s.data = privateCopy(l.memory.data[region.Index], param)
		} else {
			s.data, s.undo = l.memory.data[region.Index], l.memory.undo[region.Index]
		}
	}
	m.markPolled(l)
	if m.checked {
		m.observe(l)
	}
	for _, g := range m.groups {
		for r, in := range m.program.Inputs {
			if value, ok := l.input(in); ok {
				g.regs[r].scalar = value
			}
		}
	}
}

func (m *machine) markPolled(l *launch) {
	for i := range m.spaces {
		m.spaces[i].polled = m.program.PollsAnywhere
	}
	for _, in := range m.program.Polled {
		space := int64(frameSpace)
		if at, ok := l.input(in); ok && in.From != code.ParamRaw && in.From != code.SharedRaw {
			space = at >> code.RegionShift
		} else if t := l.targets[int64(uint64(at)>>ir.RawShift)]; ok && t != nil {
			space = t.address >> code.RegionShift
		}
		m.spaces[space].polled = true
	}
}

func (m *machine) observe(l *launch) {
	m.counters, m.timelines = watch.NewCounters(m.program, l.regions), watch.NewTimelines(l.Grid.Count())
	if l.narrow {
		m.order = watch.NewOrder(m.threads)
	}
	for i, region := range l.regions {
		s := &m.spaces[observedSpaces+i]
		if region.NeedsChecks() {
			if l.narrow {
				s.checker = watch.NewDetector(region, m.program, m.order, &m.log)
			} else {
				s.checker = watch.NewProver(region)
			}
			m.checkers = append(m.checkers, s.checker)
		}
		if !region.Shared && region.Use.Changes() {
			s.writers = l.claims[i].WriterLog(!l.narrow)
		}
		s.readers = watch.NewReaders(region, l.Grid.Count()*m.threads)
	}
}

// end lets go of the launch's memory.
func (m *machine) end() { m.running = running{} }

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
