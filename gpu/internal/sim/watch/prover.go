package watch

import (
	"slices"
	"unsafe"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// Prover shows cheaply that one region has no race and no uninitialized read. It only
// ever says yes or no: after a no, the launch is run again under a [Detector], which
// says who and where. It knows only of a SyncWarp that a whole warp joins, and only
// in shared memory, so a no may be mistaken; a yes is not.
//
// The accesses of a block between two barriers are an epoch (a barrier interval, in
// GPUVerify's words). The regular epochs seen so
// far form a prefix tree, with an edge for each access. A block that follows a path which was
// proven before needs no check; any other is checked unit by unit.
type Prover struct {
	// Known is what a detector has found already, and is no reason to say no. With Raced, only
	// blocks must keep apart. With RacedInWarp, the lanes of a warp may pass values through volatile accesses.
	Known evidence.Cause
	// Log, if it is set, takes the reads of uninitialized global memory, which are then no reason
	// to say no: without a race they are the same in any order. BlockThreads goes with it.
	Log          *Log
	BlockThreads int

	region   *Region
	failed   bool
	poisoned bool // it has logged such a read

	root, at *node // where this epoch began, and where it is; at is nil off the tree
	first    *node // where a block begins
	nodes    int
	anchor   int64 // in global memory, paths are relative to the epoch's first address
	marks    marks

	state  sharedState // off the tree
	states map[string]*node
	unread Unread

	footprint footprint
	last      []edge // by kind: off the tree, in this epoch
	lone      *loneWrite
	alone     bool // lone is of this epoch
	deferred  int  // see [Deferred]
}

// loneWrite is a block's first access, if that writes scattered units, each once. It needs no marks unless another follows in its epoch.
type loneWrite struct {
	Access
	mask  lanes.Mask
	class kind
}

func (p *Prover) keepLone(a *Access, class kind) {
	if p.alone = true; p.lone == nil {
		p.lone = new(loneWrite)
	}
	w := p.lone
	w.mask, w.class, w.Packed.Lanes = *a.Mask, class, w.Packed.Lanes[:0]
	w.Mask, w.Base, w.Scale, w.Index = &w.mask, a.Base, a.Scale, append(w.Index[:0], a.Index[:a.Mask.Hi]...)
}

// maxNodes bounds the tree. Epochs that find no room in it are checked one by one.
const maxNodes = 1 << 14

// syncing is the class of an edge for a SyncWarp, whose base has a bit for each warp.
const syncing = kinds

type edge struct {
	pattern     *lanes.Pattern // nil for atomics that may be anywhere
	set         lanes.Set
	base, scale int64
	class       code.Class
}

type node struct {
	edge
	parent   *node
	likely   *node // the child that was taken last
	children map[edge]*node
	after    *node        // where the next epoch begins, once this one is proven
	state    *sharedState // of a root in shared memory
}

// sharedState is what is known of a shared array at a barrier.
type sharedState struct {
	defined, unread bitmap
	complete        bool // every unit is defined
}

// NewProver returns a prover for a region that needs checks.
func NewProver(region *Region) *Prover {
	p := &Prover{region: region, marks: newMarks(region.Units)}
	if region.Shared {
		p.state = sharedState{defined: newBitmap(region.Units), unread: newBitmap(region.Units)}
		p.states = map[string]*node{}
		p.first = p.rootOfState()
	} else {
		p.footprint = newFootprint(region)
		p.first = new(node)
	}
	p.root, p.at = p.first, p.first
	return p
}

// Failed reports whether anything so far could not be proven.
func (p *Prover) Failed() bool { return p.failed }

// CatchUp makes the checks that would otherwise wait for the end of the epoch.
func (p *Prover) CatchUp() {
	if p.at != nil && p.at != p.root && p.at.after == nil {
		p.replay()
	}
}

// Unread returns what the blocks so far left unread.
func (p *Prover) Unread() *Unread { return &p.unread }

// Access takes an access by a whole block.
func (p *Prover) Access(a *Access) {
	if p.failed || p.Known == evidence.Raced && p.region.Shared {
		return
	}
	e := edge{a.Pattern, a.Set, a.Base, a.Scale, a.Site.Class}
	regular := a.Pattern != nil
	if p.Known == evidence.RacedInWarp {
		e.class = kindOf(a.Site)
	}
	if !p.region.Shared {
		if regular && p.at == nil && !p.poisoned && p.repeats(&e) {
			return
		}
		first := len(p.footprint.dirty) == 0
		p.failed = !p.footprint.add(a) && !p.logUndefined(a)
		if p.Known == evidence.Raced {
			return
		}
		if first && !regular && p.footprint.written() == a.Mask.Count {
			p.keepLone(a, e.class)
			return
		}
		if p.alone {
			p.at = nil
			p.check(&p.lone.Access, p.lone.class)
			p.alone = false
		}
		if p.at == p.root {
			p.anchor = a.Base
		}
		e.base -= p.anchor
	} else if !regular && e.class == code.AtomicWrite && p.root.state.complete {
		e, regular = edge{class: e.class}, true
	}
	if !p.advance(&e, regular) {
		p.check(a, e.class)
	}
}

// repeats reports whether an access is the last of its kind again, as in a long loop that adds to one element.
func (p *Prover) repeats(e *edge) bool {
	if p.last == nil {
		p.last = make([]edge, kinds)
	}
	same := p.last[e.class] == *e
	p.last[e.class] = *e
	return same
}

// logUndefined does what a [Detector] would, and reports whether it could.
func (p *Prover) logUndefined(a *Access) bool {
	if p.Log == nil || a.Site.Copies.Size != 0 {
		return false
	}
	first, count := -1, 0
	for lane := range a.Mask.All() {
		if unit := a.Offset(lane) >> (p.region.Shift & 63); p.footprint.undefined(unit) {
			if count += rank(a.Part == 0 || !p.footprint.undefined(unit-1)); first < 0 {
				first = lane
			}
		}
	}
	p.poisoned = true
	p.Log.addUndefined(a, p.region, first, a.Block*p.BlockThreads+first, count)
	return true
}

// SyncWarps takes a SyncWarp by all the lanes of each of some warps.
func (p *Prover) SyncWarps(warps uint32) {
	if p.region.Shared && !p.advance(&edge{class: syncing, base: int64(warps)}, true) {
		p.marks.syncWarps(warps)
	}
}

// advance goes along an edge of the tree if it can, and otherwise leaves the tree.
func (p *Prover) advance(e *edge, regular bool) bool {
	if p.at == nil {
		return false
	}
	// Field by field is much faster than ==, which would have to skip the padding.
	if next := p.at.likely; regular && next != nil &&
		next.base == e.base && next.pattern == e.pattern && next.set == e.set && next.scale == e.scale && next.class == e.class {
		p.at = next
		return true
	}
	if regular && p.follow(*e) {
		return true
	}
	p.replay()
	return false
}

func (p *Prover) follow(e edge) bool {
	at := p.at
	next := at.children[e]
	if next == nil {
		if p.nodes == maxNodes {
			return false
		}
		p.nodes++
		next = &node{edge: e, parent: at}
		if at.likely != nil && at.children == nil {
			at.children = map[edge]*node{at.likely.edge: at.likely}
		}
		if at.children != nil {
			at.children[e] = next
		}
	}
	at.likely, p.at = next, next
	return true
}

// replay leaves the tree, and checks the path so far unit by unit.
func (p *Prover) replay() {
	var path []*node
	for n := p.at; n != p.root; n = n.parent {
		path = append(path, n)
	}
	p.at = nil
	if state := p.root.state; state != nil {
		copy(p.state.defined, state.defined)
		copy(p.state.unread, state.unread)
	}
	var space lanes.Mask
	for _, n := range slices.Backward(path) {
		if p.failed {
			return
		} else if n.class == syncing {
			p.marks.syncWarps(uint32(n.base))
		} else if n.pattern == nil {
			p.failed = !p.marks.addEverywhere(n.class) || p.failed
		} else {
			p.check(&Access{Mask: n.set.Mask(&space), Base: p.anchor + n.base, Scale: n.scale, Index: n.pattern.Values}, n.class)
		}
	}
}

func (p *Prover) check(a *Access, class code.Class) {
	shift := p.region.Shift & 63
	p.failed = !p.marks.add(a, class, shift) || p.failed
	if !p.region.Shared {
		return
	}
	_, index := a.Active()
	for _, at := range index {
		unit := (a.Base + a.Scale*at) >> shift
		if class == code.Write || class == volatileWrite {
			p.state.defined.set(unit)
			p.state.unread.set(unit)
		} else {
			p.failed = p.failed || !p.state.defined.has(unit)
			p.state.unread.unset(unit)
		}
	}
}

// Barrier ends an epoch.
func (p *Prover) Barrier() {
	end := p.at
	p.alone = false
	switch {
	case end == p.root:
		return
	case end != nil && end.after != nil:
		p.root, p.at = end.after, end.after
		return
	case end != nil:
		p.replay()
	}
	p.marks.reset()
	clear(p.last)
	if p.region.Shared {
		p.root = p.rootOfState()
	}
	if p.at = p.root; end != nil {
		end.after = p.root
	}
}

// rootOfState returns the root for epochs that begin in the present state.
func (p *Prover) rootOfState() *node {
	words := slices.Concat(p.state.defined, p.state.unread)
	key := unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
	root := p.states[key]
	if root == nil {
		half := len(words) / 2
		root = &node{state: &sharedState{words[:half], words[half:], words[:half].count() == p.region.Units}}
		if len(p.states) < maxNodes/16 {
			p.states[key] = root
		}
	}
	return root
}

// EndBlock ends a block's last epoch, and checks the block against all others.
func (p *Prover) EndBlock(block int) {
	p.Barrier()
	if p.region.Shared {
		p.unread.add(block, p.root.state.defined, p.root.state.unread)
	} else {
		p.failed = !p.footprint.commit() || p.failed
	}
	p.root, p.at = p.first, p.first
}
