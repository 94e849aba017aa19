package native

import (
	"cmp"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// The turns are as the microbenchmarks find them on an H100.
const (
	// laneAddressTurns is for a hit in the L1 cache where each lane brings its own address.
	laneAddressTurns = 1.66
	// broadcastTurns is for a 16-byte load from shared memory that lanes share.
	broadcastTurns = 2.3
	// casTurns is the turns of an atomic on a float in shared memory, which is a loop of compare-and-swap.
	casTurns = 3.4
	// prologue is the instructions that read a thread's indices and the launch's arguments.
	prologue = 6
)

// Profile puts together what the simulator counted in a launch, and what a card makes of each instruction.
func (p *Plan) Profile(seen *watch.Seen, shape record.Shape) *record.Profile {
	blocks := float64(shape.Grid.Count())
	warps := blocks * float64(device.Warps(shape.Block.Count()))
	profile := &record.Profile{Reuse: seen.Reuse, LocalBytes: p.LocalBytes, Lines: make([]record.LineWork, len(p.lines))}
	for i := range p.steps {
		s := &p.steps[i]
		in, runs, rated := &p.Code[s.pc], seen.Runs[p.Blocks[s.pc]], seen.Runs[p.Blocks[s.at]]
		if runs.Warps == 0 {
			continue
		}
		n := float64(min(runs.Warps, rated.Warps)) * s.share
		// A block lasts as long as its busiest warp, which is mostly the first.
		path := max(float64(runs.Warps)/warps, float64(runs.FirstWarps)/blocks)
		waited := path * min(n/float64(runs.Warps), 1/p.together(s, seen))
		w := record.Work{
			Instructions: n * s.total(), Float32: n * s.float32, Float64: n * s.float64, Integer: n * s.integer, Special: n * s.special,
			Flops:       float64(runs.Threads) * s.flops * n / float64(runs.Warps),
			GlobalWaits: waited * s.globalWaits, SharedWaits: waited * s.sharedWaits,
			Cycles: max(waited*s.waits, path*s.total()*n/float64(runs.Warps)),
		}
		switch {
		case in.Op == code.Barrier:
			w.Barriers, w.BarrierWaits = float64(runs.Warps), path
		case in.Op == code.Warp:
			w.Requests, w.SharedTurns = n, n
		case in.Op.Addresses() && s.other > 0 && s.space != constantBank:
			if flow := p.access(s, &w, &seen.Sites[in.Site.ID], runs, n); flow.Requests > 0 {
				flow.Line = p.lines[s.line]
				profile.Flows = append(profile.Flows, flow)
			}
		}
		if s.fusible {
			w.Fusible = n
		}
		if i == 0 {
			w.Instructions, w.Cycles = w.Instructions+prologue*warps, w.Cycles+sharedCycles
		}
		profile.Lines[s.line].Add(&w)
		profile.Add(&w)
	}
	for i, line := range p.lines {
		profile.Lines[i].Line = line
	}
	return profile
}

// together is the step's own, unless its loop has too few rounds to leave the code for the remainder.
func (p *Plan) together(s *step, seen *watch.Seen) float64 {
	if s.enter == 0 {
		return max(1, s.together)
	}
	rounds := float64(seen.Runs[p.Blocks[s.pc]].Warps) / float64(max(1, seen.Runs[p.Blocks[s.enter]].Warps))
	if rounds < partly {
		return 1
	}
	return min(s.together, rounds)
}

// access adds the work of n requests by a site, and returns its traffic with global memory.
func (p *Plan) access(s *step, w *record.Work, site *watch.SiteSeen, runs watch.Runs, n float64) record.Flow {
	in, each := &p.Code[s.pc], site.Sampled.Mean()
	w.Requests = n
	if s.space == frame {
		sectors := n * cmp.Or(each.Sectors, device.WarpSize*4/device.SectorBytes)
		if w.L1Turns = n * max(1, each.Turns); in.Op == code.Store {
			w.LocalStores, w.LocalStoreSectors = n, sectors
		} else {
			w.LocalLoads, w.LocalLoadSectors = n, sectors
		}
		return record.Flow{}
	}
	flow := record.Flow{Allocation: site.Allocation, Store: in.Op != code.Load, Atomic: in.Op == code.Atomic, Scattered: each.Scattered}
	if !flow.Atomic {
		kept := n / float64(runs.Warps)
		w.SharedTurns = float64(site.Shared.Cost) * kept * s.turns
		flow.Requests, flow.Sectors = float64(site.Global.Requests)*kept, float64(site.Global.Cost)*kept
		flow.Lines = max(flow.Requests*max(1, each.Lines), flow.Sectors/4)
		w.L1Turns = flow.Requests * max(s.turns, each.Turns)
		return flow
	}
	w.Atomics, w.Collisions = float64(runs.Threads), n*each.Collisions
	passes := max(1, each.Passes)
	if s.merged {
		passes = max(1, each.Turns)
	}
	switch {
	case site.Allocation >= 0:
		flow.Requests, flow.Lines, flow.Sectors = n, n*max(1, each.Lines), n*max(1, each.Sectors)
		if !s.merged {
			flow.Sectors = n * max(1, each.SectorPasses)
		}
		if flow.Queued = flow.Sectors * site.Busiest; in.Kind.Float() && each.SectorPasses > 0 {
			flow.Repeats = flow.Queued * each.Collisions / each.Lanes
			if each.Lanes == 1 {
				flow.Repeats = flow.Queued
			}
		}
		w.L1Turns = n * passes
	case in.Kind.Float():
		w.AtomicTurns = n * passes * casTurns
	default:
		w.AtomicTurns = n * passes
	}
	return flow
}
