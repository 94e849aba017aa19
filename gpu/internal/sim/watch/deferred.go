package watch

import (
	"slices"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// Deferred keeps one resident block's accesses, and hands them to a prover when the block
// ends. So blocks that take turns can share a prover, which follows one block at a time.
type Deferred struct {
	prover   *Prover
	accesses []deferredAccess
	lanes    int // of those that are irregular
	caughtUp bool
}

type deferredAccess struct {
	edge
	site  *code.Site // nil for a barrier or a SyncWarp
	mask  *lanes.Mask
	index []int64
}

// maxDeferred bounds what waits for one prover, in lanes of irregular accesses.
const (
	maxDeferred   = 1 << 24
	deferredLanes = 16 // what any access counts for
)

// Defer returns a new block's way to a prover.
func Defer(p *Prover) *Deferred { return &Deferred{prover: p} }

func (d *Deferred) add(a deferredAccess) {
	size := deferredLanes + len(a.index)
	if d.prover.deferred+size > maxDeferred {
		d.prover.failed = true
		return
	}
	d.accesses, d.lanes, d.prover.deferred = append(d.accesses, a), d.lanes+size, d.prover.deferred+size
}

// Access takes an access by a whole block.
func (d *Deferred) Access(a *Access) {
	kept := deferredAccess{edge: edge{a.Pattern, a.Set, a.Base, a.Scale, a.Site.Class}, site: a.Site}
	if a.Pattern == nil {
		kept.mask, kept.index = new(*a.Mask), slices.Clone(a.Index[:a.Mask.Hi])
	}
	d.add(kept)
}

// Barrier ends an epoch.
func (d *Deferred) Barrier() {
	if n := len(d.accesses); n > 0 && (d.accesses[n-1].site != nil || d.accesses[n-1].class == syncing) {
		d.add(deferredAccess{})
	}
}

// SyncWarps takes a SyncWarp by all the lanes of each of some warps.
func (d *Deferred) SyncWarps(warps uint32) {
	if d.prover.region.Shared {
		d.add(deferredAccess{edge: edge{class: syncing, base: int64(warps)}})
	}
}

func (d *Deferred) replay(p *Prover) {
	var space lanes.Mask
	for i := range d.accesses {
		switch kept := &d.accesses[i]; {
		case kept.class == syncing:
			p.SyncWarps(uint32(kept.base))
		case kept.site == nil:
			p.Barrier()
		default:
			a := Access{Site: kept.site, Mask: kept.mask, Base: kept.base, Scale: kept.scale, Index: kept.index, Pattern: kept.pattern, Set: kept.set}
			if a.Pattern != nil {
				a.Mask, a.Index = a.Set.Mask(&space), a.Pattern.Values
			}
			p.Access(&a)
		}
	}
}

// EndBlock ends a block.
func (d *Deferred) EndBlock(block int) {
	d.replay(d.prover)
	d.prover.EndBlock(block)
	d.prover.deferred -= d.lanes
	d.accesses, d.lanes, d.caughtUp = d.accesses[:0], 0, false
}

// CatchUp checks the block so far for uninitialized reads, once.
func (d *Deferred) CatchUp() {
	if region := d.prover.region; !d.caughtUp && (region.Shared || region.Defined != nil) {
		trial := NewProver(region)
		d.replay(trial)
		trial.CatchUp()
		d.prover.failed, d.caughtUp = d.prover.failed || trial.failed, true
	}
}

// Failed reports whether anything so far, in any block, could not be proven.
func (d *Deferred) Failed() bool { return d.prover.failed }

// Unread returns what the blocks so far left unread.
func (d *Deferred) Unread() *Unread { return d.prover.Unread() }
