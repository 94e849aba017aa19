package sim

import (
	"math"
	"slices"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/device"
)

// group is the threads that one dispatch runs: a block or a warp. Its lanes part at
// branches into paths. The path that is furthest behind in the code always runs, and
// takes in the others as it reaches them: the min-PC policy (Collange, "Stack-less SIMT
// reconvergence at low cost", 2011).
type group struct {
	pc   int32
	next int32 // where the nearest ready path waits
	// A result that is needed at or after keep must leave inactive lanes as they are.
	keep int32
	mask lanes.Mask // the running path, which is empty if there is none
	regs []value

	m        *machine
	first, n int // its first thread in the block, and how many
	words    int
	all      lanes.Mask
	live     lanes.Bits
	ready    []path // nearest last
	held     []hold
	// interleaved says that paths have overtaken each other, so that one may wait anywhere.
	interleaved bool
	exits       []arrival

	blockIdx   []code.Reg
	frame      []byte
	frameIndex []int64
	numbers    *lanes.Pattern // of each lane
	loops      []loopState
	visits     []int   // by code.Site.Turn
	paused     bool    // it has stopped to give others a turn
	stuckAt    uint64  // the version of memory at which all its lanes repeated a round with a barrier
	memos      []memos // by instruction

	// result is where an operation puts its lanes, before they become a register's.
	result   unsafe.Pointer
	operands [3]unsafe.Pointer
	word     int64
	shaped   value
	sources  [warpSize]uint32
	split    lanes.Mask
	access   watch.Access
	parts    []part
	set      lanes.Set // of mask, if setKnown
	setKnown bool

	trace    watch.Trace
	busy     lanes.Bits
	allBusy  bool
	taint    taint
	counted  map[evidence.Cause]lanes.Bits // the lanes that already count in a mistake with a mask
	recorder *recorder                     // nil unless the block is being recorded
}

type path struct {
	pc   int32
	bits lanes.Bits
}

// hold is a path that cannot run until something else has.
type hold struct {
	why      reason
	pc       int32 // of the instruction that holds it
	mask     lanes.Mask
	version  uint64     // a spinning path goes on once memory is at another
	accessed lanes.Bits // the lanes that have accessed memory since a warp operation began to wait
}

type reason uint8

const (
	atBarrier reason = iota
	inWarpOp
	spinning
)

const nowhere = math.MaxInt32

func newGroup(m *machine, first, n int) *group {
	p := m.program
	g := &group{
		m: m, first: first, n: n, words: lanes.Words(n), all: lanes.Range(0, n), regs: make([]value, p.Registers),
		frame: buffer.Aligned(n * p.Frame), loops: make([]loopState, len(p.Loops)), memos: m.memos[first/m.width],
		visits: make([]int, p.Turns),
	}
	g.access.Changed = make([]uint8, n)
	g.result, g.access.First, g.access.Mask = g.newLanes(), first, &g.mask
	for i := range g.operands {
		g.operands[i] = g.newLanes()
	}
	if p.Frame > 0 {
		g.fill(&g.shaped, func(thread int) int64 { return int64(thread) })
		g.numbers = g.shaped.shape()
	}
	for r, in := range p.Inputs {
		switch {
		case in.From == code.Constant:
			g.regs[r].scalar = in.Value
		case in.From == code.Builtin && in.Named == ir.BlockIdx:
			g.blockIdx = append(g.blockIdx, code.Reg(r))
		case in.From == code.Builtin:
			g.fill(&g.regs[r], func(thread int) int64 { return int64(m.builtin(in, thread)) })
		}
	}
	return g
}

func (m *machine) builtin(in code.Input, thread int) int {
	switch in.Named {
	case ir.ThreadIdx:
		return m.shape.Index(thread).Axes()[in.Index]
	case ir.WarpIdx:
		return thread / device.WarpSize
	case ir.LaneIdx:
		return thread % device.WarpSize
	default:
		return m.shape.Axes()[in.Index]
	}
}

// fill gives an input its value in each thread.
func (g *group) fill(v *value, of func(thread int) int64) {
	values := g.ints(g.result)[:g.n]
	for lane := range values {
		values[lane] = of(g.first + lane)
	}
	v.setShaped(g.m.table.Pattern(values))
}

func (g *group) begin(blockIdx [3]int) {
	g.pc, g.next, g.keep, g.interleaved = 0, nowhere, nowhere, false
	g.mask, g.live, g.setKnown = g.all, g.all.Bits, false
	g.ready, g.held, g.exits = g.ready[:0], g.held[:0], g.exits[:0]
	g.taint.active, g.stuckAt, g.counted = false, math.MaxUint64, nil
	g.paused = false
	clear(g.visits)
	for _, r := range g.blockIdx {
		g.regs[r].scalar = int64(blockIdx[g.m.program.Inputs[r].Index])
	}
	if g.m.checked {
		g.busy, g.allBusy = lanes.Bits{}, false
		g.trace.Reset(len(g.m.groups))
	}
}

// changed must follow any change to the bits of the running path.
func (g *group) changed() {
	g.mask.Measure(g.words)
	g.setKnown = false
}

// park makes lanes wait at an instruction.
func (g *group) park(pc int32, bits *lanes.Bits) {
	at := len(g.ready)
	for at > 0 && g.ready[at-1].pc < pc {
		at--
	}
	switch {
	case at > 0 && g.ready[at-1].pc == pc:
		for i := range g.words {
			g.ready[at-1].bits[i] |= bits[i]
		}
	case at == len(g.ready):
		g.ready = slices.Grow(g.ready, 1)[:at+1]
		g.ready[at].pc, g.ready[at].bits = pc, *bits
	default:
		g.ready = slices.Insert(g.ready, at, path{pc, *bits})
	}
	g.lookAhead()
}

func (g *group) lookAhead() {
	g.next = nowhere
	if n := len(g.ready); n > 0 {
		g.next = g.ready[n-1].pc
	} else if len(g.held) == 0 {
		g.interleaved = false
	}
	if g.keep = g.next; g.interleaved {
		g.keep = 0
	}
}

// join adds the nearest ready path to the running one, which is there too or is empty.
func (g *group) join() {
	nearest := &g.ready[len(g.ready)-1]
	g.pc = nearest.pc
	for i := range g.words {
		g.mask.Bits[i] |= nearest.bits[i]
	}
	g.ready = g.ready[:len(g.ready)-1]
	g.changed()
	g.lookAhead()
}

// drop leaves the group with no running path.
func (g *group) drop() {
	clear(g.mask.Bits[:g.words])
	g.mask.Count = 0
}

// resume finds a path to run when there is none, and reports whether it did.
func (g *group) resume() bool {
	if len(g.ready) == 0 && (len(g.held) == 0 || !g.settleWarpOps()) {
		return false
	}
	g.join()
	return true
}

// jump sends the running path ahead.
func (g *group) jump(target int32) {
	if target <= g.next {
		g.pc = target
		return
	}
	g.park(target, &g.mask.Bits)
	g.drop()
}

// hold sets the running path aside.
func (g *group) hold(why reason) {
	g.interleaved = g.interleaved || len(g.ready)+len(g.held) > 0
	g.held = slices.Grow(g.held, 1)[:len(g.held)+1]
	h := &g.held[len(g.held)-1]
	h.why, h.pc, h.mask, h.version = why, g.pc, g.mask, g.m.version
	if why == inWarpOp {
		h.accessed = lanes.Bits{}
	}
	g.drop()
	g.lookAhead()
}

// release makes ready the paths that are held for one reason.
func (g *group) release(why reason) {
	kept := 0
	for i := range g.held {
		h := &g.held[i]
		switch {
		case h.why != why:
			g.held[kept] = *h
			kept++
		case why == spinning:
			g.park(g.m.program.Code[h.pc].Loop.Head, &h.mask.Bits)
		default:
			g.record(watch.Released, h.pc, nil, &h.mask)
			g.park(h.pc+1, &h.mask.Bits)
		}
	}
	g.held = g.held[:kept]
}

func (g *group) record(event watch.Event, pc int32, site *code.Site, m *lanes.Mask) {
	if g.m.checked {
		g.trace.Add(event, pc, site, m)
	}
}

// retire ends some lanes of the running path.
func (g *group) retire(gone *lanes.Mask) {
	g.record(watch.Exited, g.pc, nil, gone)
	if len(g.held) > 0 {
		g.checkLeavers(gone)
	}
	for i := range g.words {
		g.live[i] &^= gone.Bits[i]
	}
	if gone == &g.mask {
		g.drop()
		return
	}
	g.mask.AndNot(&gone.Bits)
	g.changed()
}

// work notes that the running lanes are not idle.
func (g *group) work() {
	if g.mask.Count == g.n {
		g.allBusy = true
	} else if !g.allBusy {
		g.busy.Or(&g.mask.Bits)
	}
}

// thread returns a lane's number in the launch.
func (g *group) thread(lane int) int { return g.m.first + g.first + lane }
