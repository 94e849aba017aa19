package sim

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/watch"
)

// taint follows values that were shuffled from lanes which took no part. Making one is
// no mistake: a reduction in a partial warp makes many that never reach its result. The
// mistake is to store one, print it, or branch or index by it. Taint costs nothing until
// a block has such a value.
type taint struct {
	active bool
	regs   [][]*origin // by register and lane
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
		t.active, t.regs = true, make([][]*origin, len(g.regs))
	}
	if t.regs[r] == nil {
		t.regs[r] = make([]*origin, g.n)
	}
	t.regs[r][lane] = o
}

// spreadTaint is called before each instruction while taint is active.
func (g *group) spreadTaint(in *code.Instr) {
	shuffles := in.Op == code.Warp && in.Warp >= ir.Shuffle
	// A load's address and every operand of an instruction without a result is used.
	uses := in.Dst == 0 || in.Op == code.Load || in.Op == code.Atomic || in.Op == code.Warp
	if in.Op == code.Repeat {
		return
	}
	for lane := range g.mask.All() {
		var found *origin
		in.Sources(func(r *code.Reg) {
			if o := g.taint.of(*r, lane); found == nil && (!shuffles || r != &in.B) {
				found = o
			}
		})
		if found != nil && uses && !g.storesLocally(in, lane) {
			g.m.log.Add(watch.Key{Cause: evidence.UsedAbsent, A: found.site}, evidence.Incident{
				First: watch.Party(g.thread(lane), in.Site), Second: watch.Party(g.thread(found.lane), found.site),
				Values: [3]int64{int64(found.mask), int64(found.source)}, Count: 1,
			})
			found = nil
		}
		if in.Dst != 0 && !shuffles {
			g.setTaint(in.Dst, lane, found)
		}
	}
}

func (g *group) storesLocally(in *code.Instr, lane int) bool {
	return in.Op == code.Store && g.regs[in.A].in(lane, 8)>>code.RegionShift == frameSpace
}
