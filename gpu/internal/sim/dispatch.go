package sim

import (
	"cmp"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/watch"
)

// run runs the group until all its lanes have ended or are held, or it pauses. The commonest
// cases of the commonest operations, on values that are the same in all lanes, are done in place.
func (g *group) run() {
	instrs, regs := g.m.program.Code, unsafe.Pointer(unsafe.SliceData(g.regs))
	reg := func(r code.Reg) *value { return (*value)(unsafe.Add(regs, uintptr(r)*unsafe.Sizeof(value{}))) }
	for g.mask.Count > 0 || g.resume() {
		if g.pc == g.next {
			g.join()
		}
		in := &instrs[g.pc]
		if in.Leads {
			g.m.counters.Ran(g.m.program.Blocks[g.pc], &g.mask, g.first)
			if g.m.launch.threadWork != nil {
				g.addThreadWork()
			}
		}
		if g.taint.active {
			g.spreadTaint(in)
		}
		if g.recorder != nil {
			g.recorder.see(in)
		}
		a, b := reg(in.A), reg(in.B)
		simple := a.form|b.form == uniform && in.Until < g.keep
		switch in.Op {
		case code.Add:
			if simple {
				reg(in.Dst).setUniform(a.scalar + b.scalar)
			} else {
				g.add(in, a, b, a.scalar+b.scalar)
			}
		case code.Sub:
			if simple {
				reg(in.Dst).setUniform(a.scalar - b.scalar)
			} else {
				g.add(in, a, b, a.scalar-b.scalar)
			}
		case code.Mul:
			if simple {
				reg(in.Dst).setUniform(a.scalar * b.scalar)
			} else {
				g.multiply(in, a, b)
			}
		case code.Less:
			if simple {
				reg(in.Dst).setUniform(truth(a.scalar < b.scalar != in.Not))
			} else {
				g.less(in, a, b)
			}
		case code.Equal:
			if simple {
				reg(in.Dst).setUniform(truth(a.scalar == b.scalar != in.Not))
			} else {
				g.equal(in, a, b)
			}
		case code.Move:
			g.move(in, a)
		case code.Logic:
			g.logic(in, a, b)
		case code.Apply, code.Compare:
			g.apply(in, a, b)
		case code.Shl:
			g.shiftLeft(in, a, b)
		case code.Div, code.Rem, code.Shr, code.And:
			g.divide(in, a, b)
		case code.Extend:
			g.extend(in, a, b)
		case code.Min, code.Max:
			g.extreme(in, a, b)
		case code.Resolve, code.Address, code.Load, code.Store, code.Atomic:
			if g.memory(in, a, b); g.paused {
				g.pc++
				return
			}
		case code.Branch:
			g.branch(in, a)
			continue
		case code.Jump:
			g.jump(in.Target)
			continue
		case code.Repeat:
			if !g.repeat(in) {
				return
			}
			continue
		case code.Line:
			g.trace.Add(watch.Ran, g.pc, in.Site, &g.mask)
		case code.Round:
			g.trace.Round(in.Loop, g.loops[in.Loop.ID].rounds+1, &g.mask)
		case code.Enter:
			g.loops[in.Loop.ID].rounds = 0
		case code.Barrier:
			g.barrier(in, a)
		case code.Exit:
			g.exits = append(g.exits, arrival{g.pc, in.Site, g.first + g.mask.Lo, g.mask.Count})
			g.retire(&g.mask)
		case code.Guard:
			g.guard(in, a)
		case code.Warp:
			g.warpOp(in)
		case code.FromBool:
			g.fromBool(in, a)
		case code.FMA:
			g.fma(in, a, b)
		case code.Print, code.Fence:
			if g.signal(in); g.paused {
				g.pc++
				return
			}
		}
		g.pc++
	}
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// failing puts the running lanes in which a bool is false in g.split.
func (g *group) failing(v *value) *lanes.Mask {
	failed := &g.split
	if v.form == uniform {
		if *failed = g.mask; v.scalar != 0 {
			*failed = lanes.Mask{}
		}
		return failed
	}
	bits := v.bits()
	for i := range g.words {
		failed.Bits[i] = g.mask.Bits[i] &^ bits[i]
	}
	failed.Measure(g.words)
	return failed
}

func (g *group) branch(in *code.Instr, cond *value) {
	leaving := 0
	if cond.form != uniform {
		leaving = g.failing(cond).Count
	} else if cond.scalar == 0 {
		leaving = g.mask.Count
	}
	warps := 0
	counted := g.m.checked && in.Site.Counted
	if counted {
		warps = g.mask.WarpCount()
	}
	divergent := 0
	switch leaving {
	case 0:
		g.pc++
	case g.mask.Count:
		g.jump(in.Target)
	default:
		for i := range g.words {
			g.mask.Bits[i] &^= g.split.Bits[i]
		}
		g.changed()
		g.park(in.Target, &g.split.Bits)
		if counted {
			divergent = g.mask.WarpCount() + g.split.WarpCount() - warps
		}
		if divergent > 0 {
			g.trace.Split(g.pc, in.Site, &g.mask, &g.split)
		}
		g.pc++
	}
	if counted {
		g.m.counters.Branch(in.Site, warps, divergent)
	}
}

func (g *group) guard(in *code.Instr, ok *value) {
	if ok.form == uniform && ok.scalar != 0 {
		return
	}
	if failed := g.failing(ok); failed.Count > 0 {
		var fault job.Fault
		copy(fault.Values[:], g.argsIn(in, failed.Lo))
		g.fault(in.Site, failed, fault)
	}
}

// argsIn returns the values of an instruction's integer Args in one lane.
func (g *group) argsIn(in *code.Instr, lane int) []int64 {
	values := make([]int64, len(in.Args))
	for i, r := range in.Args {
		values[i] = g.regs[r].in(lane, 8)
	}
	return values
}

// fault stops some of the running lanes. The details are those of the lowest.
func (g *group) fault(site *code.Site, failed *lanes.Mask, f job.Fault) {
	f.Kind, f.Pos, f.Unsigned, f.Thread, f.Count = cmp.Or(f.Kind, site.Fault), site.Pos, site.Unsigned, g.thread(failed.Lo), failed.Count
	if site.Print == nil {
		f.Text = site.Name
	}
	// The fault of a thread that has read poison is most likely the poison's doing.
	if g.m.needPoisoned(); g.poisoned(failed).Count < failed.Count {
		g.m.log.Add(watch.Key{Cause: evidence.Faulted, Fault: f.Kind, A: site}, evidence.OfFault(f))
	}
	g.m.explained = true
	g.busy.Or(&failed.Bits) // it tried to do something
	g.retire(failed)
}

// signal runs a print or a fence.
func (g *group) signal(in *code.Instr) {
	if in.Op == code.Print {
		g.print(in)
	} else if g.m.order != nil {
		g.m.order.Fence(g.first, &g.mask, in.Site)
	}
	if g.m.launch.turns {
		g.pause(in.Site, true)
	}
}

func (g *group) print(in *code.Instr) {
	text := func(lane int) string {
		values := g.argsIn(in, lane)
		words := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
		if p := in.Site.Print; p.Style == ir.CPrintf {
			return string(g.m.launch.Printf(p.Format, words))
		}
		return job.Format(in.Site.Print, words)
	}
	m := g.m
	if in.Site.Fault == job.Panicked {
		g.fault(in.Site, &g.mask, job.Fault{Text: text(g.mask.Lo)})
		return
	}
	g.work()
	for lane := range g.mask.All() {
		if m.prints++; m.prints > job.MaxPrints {
			m.printed.Dropped++
		} else {
			m.printed.Add(func() string { return text(lane) })
		}
	}
}
