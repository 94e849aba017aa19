package sim

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/watch"
)

// taint is a dynamic taint analysis. It follows values that were shuffled from lanes which took no part. Making one is
// no mistake: a reduction in a partial warp makes many that never reach its result. The
// mistake is to store one, print it, or branch or index by it. Taint costs nothing until
// a block has such a value.
type taint struct {
	active bool
	regs   [][]*origin // by register and lane
	frame  map[local]*origin
}

// local is an address in a lane's frame.
type local struct {
	lane    int
	address int64
}

// origin is the shuffle that made a value.
type origin struct {
	site         *code.Site
	lane, source int
	mask         uint32
}

func (t *taint) of(r code.Reg, lane int) *origin {
	if !t.active || t.regs[r] == nil {
		return nil
	}
	return t.regs[r][lane]
}

func (g *group) setTaint(r code.Reg, lane int, o *origin) {
	t := &g.taint
	if o == nil && t.of(r, lane) == nil {
		return
	}
	if !t.active {
		*t = taint{true, make([][]*origin, len(g.regs)), map[local]*origin{}}
	}
	if t.regs[r] == nil {
		t.regs[r] = make([]*origin, g.n)
	}
	t.regs[r][lane] = o
}

// spreadTaint is called before each instruction while taint is active.
func (g *group) spreadTaint(in *code.Instr) {
	if in.Op == code.Repeat {
		return
	}
	shuffles := in.Op == code.Warp && in.Warp.Shuffles()
	// A load's address and every operand of an instruction without a result is used.
	uses := in.Dst == 0 || in.Op == code.Load || in.Op == code.Atomic || in.Op == code.Warp
	for lane := range g.mask.All() {
		at, isLocal := g.localAddress(in, lane)
		var found *origin
		in.Sources(func(r *code.Reg) {
			if onlyMoved := shuffles && r == &in.B || isLocal && r == &in.D; found == nil && !onlyMoved {
				found = g.taint.of(*r, lane)
			}
		})
		if found != nil && uses {
			g.usedAbsent(in, lane, found)
		}
		if uses || g.decided(in, lane) {
			found = nil
		}
		if isLocal && in.Op == code.Store {
			g.taint.frame[at] = g.taint.of(in.D, lane)
		} else if isLocal {
			found = g.taint.frame[at]
		}
		if in.Dst != 0 && !shuffles {
			g.setTaint(in.Dst, lane, found)
		}
	}
}

func (g *group) usedAbsent(in *code.Instr, lane int, o *origin) {
	g.m.log.Add(watch.Key{Cause: evidence.UsedAbsent, A: o.site}, evidence.Incident{
		First: watch.Party(g.thread(lane), in.Site), Second: watch.Party(g.thread(o.lane), o.site),
		Values: [3]int64{int64(o.mask), int64(o.source)}, Count: g.countOnce(evidence.UsedAbsent, lane/warpSize, 1<<(lane%warpSize)),
	})
}

// decided reports whether an untainted side of && or || settles the result in a lane.
func (g *group) decided(in *code.Instr, lane int) bool {
	settles := func(r code.Reg) bool {
		return g.taint.of(r, lane) == nil && g.regs[r].in(lane, 0) == truth(in.Logic == code.Add)
	}
	return in.Op == code.Logic && in.Logic != code.Equal && (settles(in.A) || settles(in.B))
}

// localAddress returns where a lane loads or stores, and whether that is in its own frame.
func (g *group) localAddress(in *code.Instr, lane int) (local, bool) {
	if in.Op != code.Load && in.Op != code.Store {
		return local{}, false
	}
	base := g.regs[in.A].in(lane, 8)
	return local{lane, base + in.Offset + in.Scale*g.regs[in.B].in(lane, 8)}, base>>code.RegionShift == frameSpace
}
