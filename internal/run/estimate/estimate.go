// Package estimate says how long a checked launch would take on its device, and why.
//
// It is a bottleneck model. Each part of the device that the launch uses gives a limit: the time
// that it would be busy. Latency gives one more: each wave of blocks lasts as long as a block's
// critical path. Waiting and working overlap only in part, so the time is the root of the sum of the
// squares of the latency and the longest other limit, which is the curve of a copy's bandwidth
// against its warps. It is at least the time to start the blocks, and the launch's own cost comes on top.
//
// Data that fits in the L2 cache is taken to be there, as it is when a launch is repeated.
package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"warpbook/internal/cell/source"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// What can bound a launch.
const (
	Bandwidth  = "memory bandwidth"
	L2         = "L2 cache bandwidth"
	L1         = "L1 cache bandwidth"
	Shared     = "shared memory"
	Local      = "local memory"
	Atomics    = "atomics"
	Arithmetic = "arithmetic"
	Float64    = "float64 arithmetic"
	Special    = "special functions"
	Barriers   = "barriers"
	Latency    = "latency"
	Scheduling = "block scheduling"
	FewBlocks  = "too few blocks"
	Overhead   = "launch overhead"
)

// Limit is the time that a launch would take if nothing else counted.
type Limit struct {
	Name string
	Time time.Duration
}

// Line is the share of a source line in a limit.
type Line struct {
	Pos   source.Pos
	Share float64
}

// Estimate is the model's answer.
type Estimate struct {
	Time    time.Duration
	BoundBy string
	Limits  []Limit // longest first

	L2Bytes, DRAMBytes float64
	// Lines share out the limit LinesOf, which is the longest that is the lines' doing. The costliest is first.
	Lines   []Line
	LinesOf string

	minor map[string]time.Duration // the shares in a part that has another's name
}

// model is a launch with what follows from its shape.
type model struct {
	*record.Launch
	sms      float64 // the work of the launch over that of its busiest SM
	resident float64 // blocks on that SM at once
	waves    float64
	warps    float64 // in a block
	caches
}

// Of returns the estimate for a launch, or nil if it was not checked.
func Of(l *record.Launch) *Estimate {
	if !l.Checked || l.Profile == nil {
		return nil
	}
	blocks := float64(l.Grid.Count())
	busiest := math.Ceil(blocks / float64(l.Device.SMs))
	m := &model{Launch: l, sms: blocks / busiest, resident: min(busiest, float64(max(1, l.Occupancy.BlocksPerSM))), warps: float64(device.Warps(l.Block.Count()))}
	m.waves = math.Ceil(busiest / m.resident)
	m.fillCaches()

	whole := m.demand(&l.Profile.Work, l.Profile.Flows)
	whole.cycles[latency] += m.waves * turnaroundCycles
	starting := blocks * dispatchCycles
	running := max(starting, math.Hypot(whole.cycles[latency], slices.Max(whole.cycles[:latency])))
	e := &Estimate{
		Time: launchNanoseconds + m.duration(running), L2Bytes: whole.l2Bytes, DRAMBytes: whole.dramBytes,
		Limits: []Limit{{Overhead, launchNanoseconds}, {Scheduling, m.duration(starting)}},
	}
	names := whole.names(&l.Profile.Work)
	e.minor = map[string]time.Duration{}
	for name, cycles := range m.shares(&whole, &l.Profile.Work) {
		e.minor[name] = m.duration(cycles)
	}
	for part, cycles := range whole.cycles {
		if i := slices.IndexFunc(e.Limits, func(l Limit) bool { return l.Name == names[part] }); i >= 0 {
			e.Limits[i].Time = max(e.Limits[i].Time, m.duration(cycles))
		} else if cycles > 0 {
			e.Limits = append(e.Limits, Limit{names[part], m.duration(cycles)})
		}
	}
	slices.SortStableFunc(e.Limits, func(a, b Limit) int { return cmp.Compare(b.Time, a.Time) })
	top := part(slices.Index(whole.cycles[:], slices.Max(whole.cycles[:])))
	e.BoundBy, e.LinesOf, e.Lines = e.Limits[0].Name, names[top], m.lines(top)
	if e.BoundBy == e.LinesOf && m.starved(top) {
		e.BoundBy = FewBlocks
	}
	return e
}

// starved reports whether more blocks would shorten a limit: they would use idle SMs, or hide latency.
func (m *model) starved(p part) bool {
	if p == latency {
		return 2*m.Grid.Count() <= m.Device.SMs*m.Occupancy.BlocksPerSM
	}
	return p != dram && p != atomics && 2*m.Grid.Count() <= m.Device.SMs
}

func (m *model) duration(cycles float64) time.Duration {
	return time.Duration(cycles * 1e3 / float64(m.Device.ClockMHz))
}

func (m *model) lines(p part) (lines []Line) {
	flows := map[source.Pos][]record.Flow{}
	for _, f := range m.Profile.Flows {
		flows[f.Line] = append(flows[f.Line], f)
	}
	total := 0.0
	for i := range m.Profile.Lines {
		line := &m.Profile.Lines[i]
		if cycles := m.demand(&line.Work, flows[line.Line]).cycles[p]; cycles > 0 {
			lines, total = append(lines, Line{line.Line, cycles}), total+cycles
		}
	}
	for i := range lines {
		lines[i].Share /= total
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(b.Share, a.Share) })
	return lines
}

// Unchecked is the time for a launch of which only the size of its arrays is known: that of moving them once.
func Unchecked(l *record.Launch) time.Duration {
	bytes := 0
	for _, a := range l.Arrays {
		bytes += a.Memory.Size
	}
	return launchNanoseconds + time.Duration(float64(bytes)/(dramEfficiency*l.Device.Bandwidth()))
}

// Spent returns the time that goes on something, whether or not it gives its name to a limit.
func (e *Estimate) Spent(name string) time.Duration {
	if i := slices.IndexFunc(e.Limits, func(l Limit) bool { return l.Name == name }); i >= 0 {
		return e.Limits[i].Time
	}
	return e.minor[name]
}
