package sim

import (
	"math/bits"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// collect merges what the machines saw into the result of the launch.
func (l *launch) collect(machines []*machine) *Result {
	lead := machines[0]
	lead.logStalls()
	for _, m := range machines[1:] {
		m.logStalls()
		lead.log.Merge(&m.log)
	}
	for index, param := range l.private {
		if u := l.memory.undo[index]; u != nil {
			u.saveAll()
		}
		for _, m := range machines {
			combine(l.memory.data[index], m.spaces[l.globalSpace(index)].data, param)
		}
	}
	result := &Result{Printed: lead.printed, Work: l.work.Load(), threadWork: l.threadWork}
	if l.options.trial != nil {
		l.collectTrial(machines, result)
	} else if l.options.Checked {
		l.collectObservers(machines, result)
		if !l.options.PartialOutputs {
			l.findUnwritten(&lead.log, result.Sites)
		}
	}
	for i := range l.Memory {
		a, region := &l.Memory[i], l.regions[len(l.Shared)+i]
		if a.Buffer == nil || !a.Use.Changes() {
			continue // launches that only read a buffer may run at once
		}
		if region.Defined != nil {
			a.Buffer.DefineUnits(1<<region.Shift, region.Written)
		} else {
			a.Buffer.Defined = nil
		}
	}
	result.Incidents = lead.log.Incidents()
	for i := range result.Incidents {
		if incident := &result.Incidents[i]; l.onlySampled(*incident) {
			incident.Examined = len(l.examined)
		}
	}
	return result
}

func (l *launch) collectObservers(machines []*machine, result *Result) {
	lead := machines[0]
	counters, timelines := make([]*watch.Counters, len(machines)), make([]*watch.Timelines, len(machines))
	for i, m := range machines {
		counters[i], timelines[i] = m.counters, m.timelines
		result.Idle += m.idle
	}
	result.Counters, result.Sites, result.Branches = watch.Totals(counters)
	result.Profile = l.native.Profile(watch.Merge(counters), l.Shape)
	result.Timelines = watch.MergeTimelines(timelines, l.program.Sites, l.Block.Count())
	result.Owners, result.Readers = make([]*record.Owners, len(l.Memory)), make([][][]int, len(l.Memory))
	for i, region := range l.regions {
		first := &lead.spaces[observedSpaces+i]
		for _, m := range machines[1:] {
			if other := &m.spaces[observedSpaces+i]; region.Shared {
				first.checker.Unread().Merge(other.checker.Unread())
			} else if other.readers != nil {
				first.readers.Merge(other.readers)
			}
			if first.extent != nil {
				first.extent.Merge(m.spaces[observedSpaces+i].extent)
			}
		}
		if region.Shared {
			if !l.sampled || l.known[i] != evidence.Raced { // else the tally is of the sample alone
				first.checker.Unread().Report(&lead.log, i, region, l.Block.Count())
			}
			continue
		}
		result.Owners[region.Index] = l.claims[i].Owners()
		if first.extent != nil {
			result.Reads = append(result.Reads, [2]int{int(first.extent.Lo), int(first.extent.Hi)})
		}
		if first.readers != nil {
			result.Readers[region.Index] = first.readers.Lists()
		}
	}
}

// findUnwritten logs the elements of each output that no thread wrote.
func (l *launch) findUnwritten(log *watch.Log, sites []record.Site) {
	for i, param := range l.Kernel.Params {
		arg := l.Args[i]
		if param.Use&ir.Writes == 0 || param.Use.Atomics() != 0 || arg.Len == 0 || param.Single {
			continue
		}
		region := l.regions[len(l.Shared)+arg.Memory]
		start, per := arg.Offset>>region.Shift, max(1, param.Var.Of.Elem.Size>>region.Shift)
		incident := evidence.Incident{Values: [3]int64{int64(i)}}
		untouched := false // an update in place may read an element and rightly leave it alone
		for e := 0; e < arg.Len && start+(e+1)*per <= region.Units; e++ {
			unit := start + e*per
			if run := runOf(^uint64(0), region.Written, unit); run > 0 {
				e += (run - 1) / per
			} else if !anySet(region.Written, unit, unit+per) {
				if incident.Count == 0 {
					incident.Values[1] = int64(e)
				}
				untouched = untouched || !anySet(region.Read, unit, unit+per)
				n := 1
				if untouched {
					n = max(1, min(runOf(0, region.Written, unit), region.Units-unit, (arg.Len-e)*per)/per)
				}
				e += n - 1
				incident.Count, incident.Values[2] = incident.Count+n, int64(e)
			}
		}
		if untouched {
			incident.First.Pos = storeTo(param.Var.Name, sites)
			log.Add(watch.Key{Cause: evidence.NeverWritten, Region: i}, incident)
		}
	}
}

// storeTo returns where a global array of the given name was written or, since a helper
// may know it by another, where the first one was.
func storeTo(name string, sites []record.Site) (pos source.Pos) {
	for _, site := range sites {
		if site.Store && !site.Shared && (site.Array == name || !pos.Valid()) {
			pos = site.Pos
		}
	}
	return pos
}

// runOf returns how many bits in a row, from the given one, are like those of a word of ones or of zeros.
func runOf(like uint64, bitmap []uint64, from int) int {
	word := from >> 6
	run := min(bits.TrailingZeros64((bitmap[word]^like)>>(from&63)), 64-from&63)
	if from&63+run == 64 {
		for word++; word < len(bitmap) && bitmap[word] == like; word++ {
			run += 64
		}
	}
	return run
}

func anySet(bitmap []uint64, lo, hi int) bool {
	for i := lo; i < hi; i++ {
		if bitmap[i>>6]>>(i&63)&1 != 0 {
			return true
		}
	}
	return false
}
