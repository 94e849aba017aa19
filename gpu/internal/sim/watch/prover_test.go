package watch

import (
	"math/rand/v2"
	"testing"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

func TestProverInLockstepLetsNothingButWarpSynchronousAccessesBy(t *testing.T) {
	program := new(code.Program)
	for id := range 4 {
		class := []code.Class{code.Read, code.Write}[id%2]
		program.Sites = append(program.Sites, &code.Site{ID: id, Class: class, Overwrites: class == code.Write, Volatile: id >= 2})
	}
	random, tolerated := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		region, log := &Region{Shared: true, Bytes: 4, Units: 1, Shift: 2, Use: ir.Reads | ir.Writes}, new(Log)
		order := NewOrder(program, 64, true, log)
		order.BlockOrder = new(BlockOrder)
		order.BeginBlock(0)
		detector, prover := NewDetector(region, program, order, new(Unread)), NewProver(region)
		prover.Known = evidence.RacedInWarp
		var steps [][2]int
		access := func(site, thread int) {
			a := &Access{Site: program.Sites[site], Width: 4, Mask: new(lanes.Range(thread, thread+1)), Index: lanes.Flat.Values, Changed: make([]uint8, 64)}
			detector.Access(a)
			prover.Access(a)
			steps = append(steps, [2]int{site, thread})
		}
		access(1, 0)
		order.Barrier(nil)
		prover.Barrier()
		for range 2 + random.IntN(4) {
			if access([]int{0, 1, 2, 2, 3}[random.IntN(5)], []int{0, 0, 1, 2, 32}[random.IntN(5)]); random.IntN(6) == 0 {
				order.SyncWarp(0, 0xffffffff)
				prover.SyncWarps(1)
			}
		}
		if prover.EndBlock(0); prover.Failed() {
			continue
		}
		if log.Has(evidence.Raced) || log.Has(evidence.RacedSameValue) {
			t.Fatalf("the prover accepts these sites and threads: %v", steps)
		}
		tolerated += rank(log.Has(evidence.RacedInWarp))
	}
	if tolerated < 100 {
		t.Errorf("only %d sequences with a warning were accepted", tolerated)
	}
}
