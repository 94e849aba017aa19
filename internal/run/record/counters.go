package record

import "warpbook/internal/cell/source"

// Traffic counts memory requests. A request is one access by one warp.
type Traffic struct {
	Requests int
	// Cost is in 32-byte sectors for global memory and in wavefronts for shared memory.
	Cost int
	// Ideal is the least that as many distinct bytes could cost. For shared memory,
	// Cost - Ideal is the number of bank conflicts.
	Ideal int
}

// Add adds u to t.
func (t *Traffic) Add(u Traffic) {
	t.Requests += u.Requests
	t.Cost += u.Cost
	t.Ideal += u.Ideal
}

// Counters are the totals of a launch. Atomics are not loads or stores.
type Counters struct {
	GlobalLoad, GlobalStore     Traffic
	SharedLoad, SharedStore     Traffic
	Branches, DivergentBranches int
}

// AddSite adds the traffic of one site.
func (c *Counters) AddSite(s Site) {
	switch {
	case s.Shared && s.Store:
		c.SharedStore.Add(s.Traffic)
	case s.Shared:
		c.SharedLoad.Add(s.Traffic)
	case s.Store:
		c.GlobalStore.Add(s.Traffic)
	default:
		c.GlobalLoad.Add(s.Traffic)
	}
}

// AddBranch adds the counts of one branch.
func (c *Counters) AddBranch(b Branch) {
	c.Branches += b.Count
	c.DivergentBranches += b.Divergent
}

// Site is the traffic of one load or store in the source.
type Site struct {
	Pos           source.Pos
	Array         string
	Shared, Store bool
	Traffic
	Worst Request // the costliest request; the lowest block and warp among equals
}

// Request is one access by one warp.
type Request struct {
	Block, Warp int
	Active      uint32
	// Offsets are each active lane's byte offset, from the start of the allocation
	// or of the block's shared memory.
	Offsets     [32]int
	Width       int // bytes per lane
	Cost, Ideal int
}

// Branch counts how often a warp met one condition, and how often its lanes disagreed.
type Branch struct {
	Pos              source.Pos
	Count, Divergent int
}
