package gpu

import (
	"maps"
	"slices"

	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// Counters are what a profiler would count. A request is one load or store by one
// warp; atomics are not counted.
type Counters struct {
	GlobalLoad, GlobalStore GlobalTraffic
	SharedLoad, SharedStore SharedTraffic
	// Branches counts each time a warp tests the condition of an if, a case or a
	// loop, and DivergentBranches the times that its lanes disagree.
	Branches, DivergentBranches int
}

// GlobalTraffic counts requests to global memory and the 32-byte sectors that they touch.
type GlobalTraffic struct{ Requests, Sectors int }

// SharedTraffic counts requests to shared memory, the wavefronts (turns) that they
// take, and how many of those are due to bank conflicts.
type SharedTraffic struct{ Requests, Wavefronts, Conflicts int }

// Line is the share of one source line in a launch's counters.
type Line struct {
	File     string // "In[4]" for a cell
	Number   int
	Text     string
	Counters Counters
}

// Lines returns the counters of each source line that has any, in source order.
func (r *Run) Lines() []Line {
	launch := r.record()
	byLine := map[source.Pos]record.Counters{}
	for _, site := range launch.Sites {
		c := byLine[site.Pos.WholeLine()]
		c.AddSite(site)
		byLine[site.Pos.WholeLine()] = c
	}
	for _, branch := range launch.Branches {
		c := byLine[branch.Pos.WholeLine()]
		c.AddBranch(branch)
		byLine[branch.Pos.WholeLine()] = c
	}
	var lines []Line
	for _, pos := range slices.SortedFunc(maps.Keys(byLine), source.Pos.Compare) {
		lines = append(lines, Line{pos.File, pos.Line, pos.Text, countersOf(byLine[pos])})
	}
	return lines
}

func countersOf(c record.Counters) Counters {
	global := func(t record.Traffic) GlobalTraffic { return GlobalTraffic{t.Requests, t.Cost} }
	shared := func(t record.Traffic) SharedTraffic { return SharedTraffic{t.Requests, t.Cost, t.Cost - t.Ideal} }
	return Counters{
		global(c.GlobalLoad), global(c.GlobalStore), shared(c.SharedLoad), shared(c.SharedStore),
		c.Branches, c.DivergentBranches,
	}
}
