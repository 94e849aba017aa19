package gpu

import (
	"maps"
	"math"
	"slices"

	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// Counters are what a profiler would count. A request is one load or store by one
// warp; an atomic is neither. The fields up to Atomics are exact. The others are modelled, since
// they depend on NVIDIA's compiler or come from a sample of blocks.
type Counters struct {
	GlobalLoad, GlobalStore GlobalTraffic
	SharedLoad, SharedStore SharedTraffic
	// Branches counts each time a warp tests the condition of an if, a case or a
	// loop, and DivergentBranches the times that its lanes disagree.
	Branches, DivergentBranches int
	// Barriers counts each warp at each barrier, and Atomics each thread's atomic operations.
	Barriers, Atomics int

	// AtomicCollisions is how many of the Atomics have the address of a lower lane of their warp.
	AtomicCollisions int
	// Instructions counts those of every kind, by warps. The next four are parts of it. Special
	// has what the special function units do: a step of a division, root or exponential, or a conversion.
	Instructions, Float32, Float64, Integer, Special int
	// LocalLoad and LocalStore are of a thread's own arrays, where a variable indexes them.
	LocalLoad, LocalStore GlobalTraffic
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
	work := map[source.Pos]record.Work{}
	if launch.Profile != nil {
		for _, line := range launch.Profile.Lines {
			if c := byLine[line.Line]; line.Line.Valid() && line.Instructions >= 0.5 {
				byLine[line.Line], work[line.Line] = c, line.Work
			}
		}
	}
	var lines []Line
	for _, pos := range slices.SortedFunc(maps.Keys(byLine), source.Pos.Compare) {
		lines = append(lines, Line{pos.File, pos.Line, pos.Text, countersOf(byLine[pos], work[pos])})
	}
	return lines
}

func countersOf(c record.Counters, w record.Work) Counters {
	n := func(modelled float64) int { return int(math.Round(modelled)) }
	global := func(t record.Traffic) GlobalTraffic { return GlobalTraffic{t.Requests, t.Cost} }
	shared := func(t record.Traffic) SharedTraffic { return SharedTraffic{t.Requests, t.Cost, t.Cost - t.Ideal} }
	return Counters{
		global(c.GlobalLoad), global(c.GlobalStore), shared(c.SharedLoad), shared(c.SharedStore),
		c.Branches, c.DivergentBranches, n(w.Barriers), n(w.Atomics),
		n(w.Collisions), n(w.Instructions), n(w.Float32), n(w.Float64), n(w.Integer), n(w.Special),
		GlobalTraffic{n(w.LocalLoads), n(w.LocalLoadSectors)}, GlobalTraffic{n(w.LocalStores), n(w.LocalStoreSectors)},
	}
}
