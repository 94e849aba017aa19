package sim

import (
	"math/bits"
	"slices"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
)

const warpSize = device.WarpSize

// warpOp runs a warp operation. Nearly always every lane that it names is running it;
// otherwise lanes wait for the others, which on a card may arrive by another path.
func (g *group) warpOp(in *code.Instr) {
	if in.Warp == ir.ActiveMask {
		result := g.ints(g.result)
		for lane := range g.mask.All() {
			result[lane] = int64(g.mask.Warp(lane / warpSize))
		}
		g.put(in)
		return
	}
	if in.Warp != ir.SyncWarp {
		g.work()
	}
	if in.Warp.Shuffles() && in.Warp != ir.Shuffle && g.m.checked {
		g.checkDistance(in)
	}
	if !g.converged(in) {
		g.record(watch.Blocked, g.pc, in.Site, &g.mask)
		g.hold(inWarpOp)
		g.interleaved = true
		g.lookAhead()
		g.meetAll(false)
		return
	}
	if in.Warp == ir.SyncWarp {
		g.syncWarps()
	} else if !g.shuffleWholeWarps(in) {
		for w, active := range g.mask.Warps() {
			rendezvous := rendezvous{warp: w, lanes: active, mask: uint32(g.regs[in.A].scalar)}
			for lane := range lanes.In(active) {
				rendezvous.at[lane] = in
			}
			g.exchange(&rendezvous)
		}
	}
	if in.Dst != 0 {
		g.put(in)
	}
}

// checkDistance logs a shuffle by as many lanes as its width or more, which does not do what it seems to.
func (g *group) checkDistance(in *code.Instr) {
	distance, width := &g.regs[in.C], &g.regs[in.D]
	for lane := range g.mask.All() {
		if by, size := distance.in(lane, 8), width.in(lane, 8); uint64(by) >= uint64(size) {
			g.m.log.Add(watch.Key{Cause: evidence.ShuffledTooFar, A: in.Site},
				evidence.Incident{First: watch.Party(g.thread(lane), in.Site), Values: [3]int64{by, size, int64(in.Warp)}})
			return
		} else if distance.form|width.form == uniform {
			return
		}
	}
}

// syncWarps tells the order of a SyncWarp, and the provers of the warps in which every lane is running it.
func (g *group) syncWarps() {
	var warps uint32
	for w, active := range g.mask.Warps() {
		if active == g.all.Warp(w) {
			warps |= 1 << w
		}
		if g.m.order != nil {
			g.m.order.SyncWarp(g.first/warpSize+w, active)
		}
	}
	for _, c := range g.m.checkers {
		c.SyncWarps(warps)
	}
}

// converged reports whether, in each warp, the running lanes are just the live ones that they name.
func (g *group) converged(in *code.Instr) bool {
	mask := &g.regs[in.A]
	if mask.form != uniform {
		return false
	}
	for w, active := range g.mask.Warps() {
		if uint32(mask.scalar)&g.live.Warp(w) != active {
			return false
		}
	}
	return true
}

// sourceLane returns the lane that a shuffle reads in the given one.
func sourceLane(op ir.WarpOp, lane int, operand, width int64) int {
	by, size := int(operand&(warpSize-1)), int(width)
	first := lane &^ (size - 1)
	source := lane
	switch op {
	case ir.Shuffle:
		source = first | by&(size-1)
	case ir.ShuffleUp:
		if lane-by >= first {
			source = lane - by
		}
	case ir.ShuffleDown:
		source = lane + by
	default:
		source = lane ^ by
	}
	if source >= first+size {
		return lane
	}
	return source
}

// permutation returns the source of each lane, if in is the commonest kind of shuffle: the same in every warp, and in all its lanes.
func (g *group) permutation(in *code.Instr) (from [warpSize]uint32, ok bool) {
	operand, width := &g.regs[in.C], &g.regs[in.D]
	if !in.Warp.Shuffles() || operand.form|width.form != uniform || g.taint.active || g.mask.Count != warpSize*g.mask.WarpCount() {
		return from, false
	}
	for lane := range from {
		from[lane] = uint32(sourceLane(in.Warp, lane, operand.scalar, width.scalar))
	}
	return from, true
}

// shuffleWholeWarps runs a shuffle into g.result, if it is a permutation.
func (g *group) shuffleWholeWarps(in *code.Instr) (ok bool) {
	if g.sources, ok = g.permutation(in); ok {
		size := int(in.Size)
		at := g.mask.Lo * size
		vec.Permutes[size](unsafe.Add(g.result, at), unsafe.Add(g.expanded(&g.regs[in.B], size, 0), at), &g.sources, (g.mask.Hi-g.mask.Lo)/warpSize)
	}
	return ok
}

// rendezvous is lanes of one warp that run the same operation with the same mask, each at some instruction.
type rendezvous struct {
	warp        int
	lanes, mask uint32
	at          [warpSize]*code.Instr
}

// exchange runs a rendezvous's operation, and leaves each lane's result in g.result.
func (g *group) exchange(m *rendezvous) {
	first := m.warp * warpSize
	op := m.at[bits.TrailingZeros32(m.lanes)].Warp
	switch {
	case op.Shuffles():
		g.shuffle(m)
		return
	case op == ir.SyncWarp:
		if g.m.order != nil {
			g.m.order.SyncWarp(g.first/warpSize+m.warp, m.lanes)
		}
		return
	case op.Reduces():
		g.reduce(m, op)
		return
	case op == ir.MatchAny || op == ir.MatchAll:
		g.match(m, op)
		return
	}
	var votes uint32
	for lane := range lanes.In(m.lanes) {
		votes |= uint32(g.regs[m.at[lane].B].in(first+lane, 0)) << lane
	}
	if op == ir.Ballot {
		for lane := range lanes.In(m.lanes) {
			setLane(g.result, first+lane, 8, int64(votes))
		}
		return
	}
	(*lanes.Bits)(g.result).SetWarp(m.warp, -uint32(truth(votes == m.lanes || op == ir.Any && votes != 0)))
}

// operandOf returns the integer that a lane brings to a rendezvous.
func (g *group) operandOf(m *rendezvous, lane int) int64 {
	return g.regs[m.at[lane].B].in(m.warp*warpSize+lane, 8)
}

var reductions = map[ir.WarpOp]ir.AtomicOp{
	ir.ReduceAdd: ir.AtomicAdd, ir.ReduceMin: ir.AtomicMin, ir.ReduceMax: ir.AtomicMax,
	ir.ReduceAnd: ir.AtomicAnd, ir.ReduceOr: ir.AtomicOr, ir.ReduceXor: ir.AtomicXor,
}

func (g *group) reduce(m *rendezvous, op ir.WarpOp) {
	total, combine := g.operandOf(m, bits.TrailingZeros32(m.lanes)), reductions[op]
	for lane := range lanes.In(m.lanes & (m.lanes - 1)) {
		total = update(combine, ir.I64, total, g.operandOf(m, lane))
	}
	for lane := range lanes.In(m.lanes) {
		setLane(g.result, m.warp*warpSize+lane, 8, total)
	}
}

func (g *group) match(m *rendezvous, op ir.WarpOp) {
	for rest := m.lanes; rest != 0; {
		value, peers := g.operandOf(m, bits.TrailingZeros32(rest)), uint32(0)
		for lane := range lanes.In(rest) {
			peers |= uint32(truth(g.operandOf(m, lane) == value)) << lane
		}
		for lane := range lanes.In(peers) {
			setLane(g.result, m.warp*warpSize+lane, 8, int64(peers)*truth(op == ir.MatchAny || peers == m.lanes))
		}
		rest &^= peers
	}
}

func (g *group) shuffle(m *rendezvous) {
	first := m.warp * warpSize
	var origins [warpSize]*origin
	for lane := range lanes.In(m.lanes) {
		in := m.at[lane]
		source := sourceLane(in.Warp, lane, g.regs[in.C].in(first+lane, 8), g.regs[in.D].in(first+lane, 8))
		if m.lanes>>source&1 == 0 {
			// A card gives no particular value. Zero is the likeliest to checkSpin right, so
			// nothing but the finding may depend on it.
			setLane(g.result, first+lane, in.Size, 0)
			origins[lane] = &origin{in.Site, first + lane, source, m.mask}
			continue
		}
		setLane(g.result, first+lane, in.Size, g.regs[m.at[source].B].in(first+source, in.Size))
		origins[lane] = g.taint.of(m.at[source].B, first+source)
	}
	for lane := range lanes.In(m.lanes) {
		g.setTaint(m.at[lane].Dst, first+lane, origins[lane])
	}
}

// settleWarpOps is called when no lane of the group can run, and reports whether some now can.
func (g *group) settleWarpOps() bool {
	waiting := func(why reason) bool {
		for i := range g.held {
			if g.held[i].why == why {
				return true
			}
		}
		return false
	}
	// Lanes that spin may still come; lanes that are held anywhere else never will.
	return waiting(inWarpOp) && (g.meetAll(false) || !waiting(spinning) && g.meetAll(true))
}

// meetAll runs the waiting warp operations whose lanes have all come, and reports whether
// there were any. If forced, it runs one in each warp without them.
func (g *group) meetAll(force bool) bool {
	met := false
	for w := range device.Warps(g.n) {
		var waiting uint32
		var at [warpSize]*code.Instr
		for i := range g.held {
			if h := &g.held[i]; h.why == inWarpOp {
				waiting |= h.mask.Warp(w)
				for lane := range lanes.In(h.mask.Warp(w)) {
					at[lane] = &g.m.program.Code[h.pc]
				}
			}
		}
		for rest := waiting; rest != 0; {
			m := g.rendezvousOf(w, rest, &at)
			rest &^= m.lanes
			if missing := m.mask & g.live.Warp(w) &^ m.lanes; missing != 0 {
				if !force {
					continue
				}
				g.neverJoined(&m, missing, g.siteOf(w*warpSize+bits.TrailingZeros32(missing)))
				rest = 0
			}
			g.meet(&m)
			met = true
		}
	}
	g.held = slices.DeleteFunc(g.held, func(h hold) bool { return h.mask.Count == 0 })
	g.lookAhead()
	return met
}

// rendezvousOf returns the rendezvous of the lowest of some waiting lanes.
func (g *group) rendezvousOf(w int, waiting uint32, at *[warpSize]*code.Instr) rendezvous {
	maskOf := func(lane int) uint32 { return uint32(g.regs[at[lane].A].in(w*warpSize+lane, 8)) }
	lowest := bits.TrailingZeros32(waiting)
	m := rendezvous{warp: w, mask: maskOf(lowest), at: *at}
	for lane := range lanes.In(waiting) {
		if at[lane].Warp == at[lowest].Warp && at[lane].Size == at[lowest].Size && maskOf(lane) == m.mask {
			m.lanes |= 1 << lane
		}
	}
	return m
}

// meet runs a rendezvous of held lanes, and makes them ready.
func (g *group) meet(m *rendezvous) {
	if outside := m.lanes &^ m.mask; outside != 0 {
		lane := bits.TrailingZeros32(outside)
		site := m.at[lane].Site
		g.m.log.Add(watch.Key{Cause: evidence.OutsideMask, A: site}, evidence.Incident{
			First:  watch.Party(g.thread(m.warp*warpSize+lane), site),
			Values: [3]int64{int64(m.mask), int64(m.lanes)}, Count: g.countOnce(evidence.OutsideMask, m.warp, outside),
		})
	}
	g.exchange(m)
	for i := range g.held {
		h := &g.held[i]
		joined := h.mask.Warp(m.warp) & m.lanes
		if h.why != inWarpOp || joined == 0 {
			continue
		}
		var going lanes.Mask
		going.SetWarp(m.warp, joined)
		going.Measure(g.words)
		if in := &g.m.program.Code[h.pc]; in.Dst != 0 {
			g.blend(&g.regs[in.Dst], g.result, in.Size, &going)
		}
		g.record(watch.Released, h.pc, nil, &going)
		g.park(h.pc+1, &going.Bits)
		h.mask.AndNot(&going.Bits)
		h.mask.Measure(g.words)
	}
}

// countOnce returns how many of some lanes of a warp make a mistake for the first time.
func (g *group) countOnce(cause evidence.Cause, warp int, guilty uint32) int {
	if g.counted == nil {
		g.counted = map[evidence.Cause]lanes.Bits{}
	}
	known := g.counted[cause]
	fresh := guilty &^ known.Warp(warp)
	known.SetWarp(warp, known.Warp(warp)|guilty)
	g.counted[cause] = known
	return bits.OnesCount32(fresh)
}

// siteOf returns where a lane is held.
func (g *group) siteOf(lane int) *code.Site {
	for i := range g.held {
		if h := &g.held[i]; h.mask.Has(lane) {
			return g.m.program.Code[h.pc].Site
		}
	}
	return nil
}

// neverJoined reports lanes that a rendezvous names in vain. They are at elsewhere, or have gone on to their end.
func (g *group) neverJoined(m *rendezvous, missing uint32, elsewhere *code.Site) {
	lane, first := bits.TrailingZeros32(m.lanes), g.thread(m.warp*warpSize)
	incident := evidence.Incident{
		First:  evidence.Party{Thread: first + bits.TrailingZeros32(missing)},
		Second: watch.Party(first+lane, m.at[lane].Site),
		Values: [3]int64{int64(m.mask), int64(m.lanes), truth(m.at[lane].Warp == ir.SyncWarp)}, Count: g.countOnce(evidence.NeverJoined, m.warp, missing),
	}
	if elsewhere != nil {
		incident.First.Pos = elsewhere.Pos
	}
	g.m.log.Add(watch.Key{Cause: evidence.NeverJoined, A: m.at[lane].Site}, incident)
}

// checkLeavers looks at lanes that end while a warp operation waits for them. A lane that
// merely ends may be named. One that did other work first was alive and did not join.
func (g *group) checkLeavers(gone *lanes.Mask) {
	if g.m.program.Code[g.pc].Op != code.Exit {
		return
	}
	for i := range g.held {
		h := &g.held[i]
		if h.why != inWarpOp {
			continue
		}
		at := [warpSize]*code.Instr(slices.Repeat([]*code.Instr{&g.m.program.Code[h.pc]}, warpSize))
		for w, waiting := range h.mask.Warps() {
			m := g.rendezvousOf(w, waiting, &at)
			if missing := m.mask & gone.Warp(w) & h.accessed.Warp(w); missing != 0 {
				g.neverJoined(&m, missing, nil)
			}
		}
	}
}
