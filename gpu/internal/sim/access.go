package sim

import (
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/gpu/internal/sim/vec"
	"warpbook/gpu/internal/sim/watch"
)

// memory runs an instruction that has an address.
func (g *group) memory(in *code.Instr, base, index *value) {
	if in.Bounded() {
		length := &g.regs[in.C]
		lo, hi, ok := g.span(index)
		if !ok && in.Most != 0 {
			lo, hi, ok = 0, in.Most, true
		}
		if !ok || length.form != uniform || lo < 0 || hi >= length.scalar {
			if g.checkIndex(in, index, length); g.mask.Count == 0 {
				return
			}
		}
	}
	if in.Op == code.Resolve {
		g.resolve(in, base, index)
		return
	}
	pattern := g.locate(in, base, index)
	a := &g.access
	switch {
	case in.Op == code.Address:
		g.putAddress(in, pattern)
	case base.form == varying || base.form == patterned && base.pattern.Max-base.pattern.Min >= regionsApart:
		g.accessEachRegion(in, pattern)
	default:
		g.accessRegion(in, pattern, int(a.Offset(g.mask.Lo)>>code.RegionShift))
	}
}

// checkIndex stops the lanes whose index is out of range.
func (g *group) checkIndex(in *code.Instr, index, length *value) {
	lo, n := g.chunks()
	pa, maskA := g.operand(index, 8, lo, 0)
	pb, maskB := g.operand(length, 8, lo, 1)
	vec.LessU.Fast(unsafe.Add(g.result, lo/8), pa, pb, maskA, maskB, n)
	if failed := g.failing(&value{form: varying, lanes: g.result}); failed.Count > 0 {
		g.fault(in.Site, failed, job.Fault{Values: [4]int64{index.in(failed.Lo, 8), length.in(failed.Lo, 8)}})
	}
}

// locate works out the addresses, in g.access, and returns their pattern if they have one.
func (g *group) locate(in *code.Instr, base, index *value) *lanes.Pattern {
	a := &g.access
	a.Base, a.Scale = base.scalar+in.Offset+in.Scale*index.scalar, 1
	var pattern *lanes.Pattern
	switch {
	case base.form == varying:
	case index.form == uniform:
		pattern = base.shape()
	case base.form == uniform && index.form == patterned:
		a.Scale, pattern = in.Scale, index.pattern
	case base.form == uniform:
		a.Base, a.Scale, a.Index = base.scalar+in.Offset, in.Scale, g.ints(index.lanes)
		return nil
	case index.form == patterned:
		if p := g.scaled(index.pattern, in.Scale); p != nil {
			s, _ := g.derive(0, derivation{vec.Add, shaped{0, base.pattern}, shaped{0, p}})
			pattern = s.pattern
		}
	}
	if pattern != nil {
		a.Index = pattern.Values
		return pattern
	}
	bases, indexes := g.ints(g.expanded(base, 8, 0)), g.ints(g.expanded(index, 8, 1))
	a.Base, a.Index = in.Offset, g.ints(g.operands[2])
	for lane := g.mask.Lo; lane < g.mask.Hi; lane++ {
		a.Index[lane] = bases[lane] + in.Scale*indexes[lane]
	}
	return nil
}

func (g *group) putAddress(in *code.Instr, pattern *lanes.Pattern) {
	a := &g.access
	if pattern != nil && a.Scale != 1 {
		pattern = g.scaled(pattern, a.Scale)
	}
	if pattern != nil {
		g.putShaped(in, a.Base, pattern)
		return
	}
	result := g.ints(g.result)
	for lane := g.mask.Lo; lane < g.mask.Hi; lane++ {
		result[lane] = a.Offset(lane)
	}
	g.put(in)
}

// accessEachRegion runs an access whose lanes may have pointers into different arrays.
func (g *group) accessEachRegion(in *code.Instr, pattern *lanes.Pattern) {
	a := &g.access
	all, base, scale, index, keep := g.mask, a.Base, a.Scale, a.Index, g.keep
	parts, spaces := g.parts[:0], g.m.spaces
	for lane := range all.All() {
		region := int((base + scale*index[lane]) >> code.RegionShift)
		if spaces[region].part == 0 {
			parts = append(parts, part{region: region})
			spaces[region].part = len(parts)
		}
		parts[spaces[region].part-1].lanes.Set(lane)
	}
	if g.parts = parts; len(parts) > 1 {
		g.keep = 0
	}
	if len(parts)*lanes.Chunk > all.Count { // so few lanes are not worth remembering
		pattern = nil
	}
	for i := range parts {
		a.Base, a.Scale, a.Index, g.mask.Bits, spaces[parts[i].region].part = base, scale, index, parts[i].lanes, 0
		g.changed()
		g.accessRegion(in, pattern, parts[i].region)
	}
	g.mask, g.keep, g.setKnown = all, keep, false
}

// part is the lanes of an access that are in one region.
type part struct {
	region int
	lanes  lanes.Bits
}

func (g *group) accessRegion(in *code.Instr, pattern *lanes.Pattern, region int) {
	a, m := &g.access, g.m
	a.Base -= int64(region) << code.RegionShift
	s := &m.spaces[region]
	data := s.data
	if region == frameSpace {
		if m.checked && m.counters.Samples(m.block) && m.launch.native != nil && m.launch.native.Local(in.Site) {
			a.Site, a.Block, a.Width, a.Request = in.Site, m.block, in.Cell.Width, 0
			m.counters.Sample(a, nil)
		}
		data, pattern = g.frame, g.locateInFrames(pattern)
	}
	if a.Packed.Lanes = a.Packed.Lanes[:0]; pattern == lanes.Flat {
		a.Scale = 0
	}
	if in.Op != code.Load && s.undo != nil {
		if pattern != nil && g.compact(pattern) {
			s.undo.save(a.Base+a.Scale*pattern.Min, a.Base+a.Scale*pattern.Max)
		} else if !s.undo.all.Load() {
			s.undo.save(a.Span())
		}
	}
	version := m.version
	stored := in.Op == code.Store && (s.detects || m.comparesStores && s.polled)
	if stored {
		g.storeAndCompare(in, data)
	}
	if region >= observedSpaces {
		for i := range g.held {
			g.held[i].accessed.Or(&g.mask.Bits)
		}
		if m.checked {
			g.observe(in, pattern, region)
		}
	}
	if g.recorder != nil {
		g.recorder.access(in, pattern, region, data)
	}
	switch {
	case in.Op == code.Load:
		g.load(in, pattern, data)
	case in.Op == code.Atomic:
		g.atomic(in, s, data)
	case !stored:
		g.store(in, pattern, data)
	}
	if !s.polled {
		m.version = version
	} else if m.comparesStores && in.Op != code.Store && region >= observedSpaces && !s.region.Shared {
		g.noteReads(in, data)
	}
	if in.Site.Turn != 0 && m.launch.turns && region >= observedSpaces {
		g.synchronize(in, s)
	}
}

// synchronize follows an access that other threads may see, or that may see them.
func (g *group) synchronize(in *code.Instr, s *space) {
	site, o := in.Site, g.m.order
	if in.Op != code.Atomic && site.Volatile && site.Class != code.Read && o != nil && o.Follows() {
		o.Step()
		for lane := range g.mask.All() {
			o.Sync(&watch.Sync{Site: site, Region: s.region, Offset: g.access.Offset(lane), Width: in.Cell.Width, Thread: g.first + lane, Fetches: in.Op == code.Load})
		}
	}
	use, global := s.region.Use, !s.region.Shared
	switch {
	case site.Class.Atomic() && (use&ir.Fetches != 0 || site.Volatile), site.Volatile && global:
		g.pause(site, global)
	case !site.Class.Atomic() && global && use.Changes():
		g.pause(site, true)
	}
}

func (g *group) observe(in *code.Instr, pattern *lanes.Pattern, region int) {
	a, m := &g.access, g.m
	if pattern != nil && !g.setKnown {
		if g.set, g.setKnown = m.table.Set(&g.mask); !g.setKnown {
			pattern = nil
		}
	}
	a.Site, a.Region, a.Block, a.Pattern, a.Set = in.Site, region-observedSpaces, m.block, pattern, g.set
	a.Width, a.Request = in.Cell.Width, int(in.Request)
	g.work()
	count := m.launch.options.trial == nil
	if m.counters.Reach(in.Site, m.spaces[region].region); count && m.counters.Samples(m.block) && (a.Request != 0 || in.Op == code.Atomic) {
		m.counters.Sample(a, m.spaces[region].region)
	}
	m.notify(&m.spaces[region], a, count)
}

// notify tells the observers of a space of an access. All but the counters hear of one
// that is wider than the region's unit a unit at a time, so races are found by bytes.
func (m *machine) notify(s *space, a *watch.Access, count bool) {
	if count && a.Request != 0 {
		m.counters.Access(a)
	}
	if s.extent != nil && !a.Site.Overwrites {
		s.extent.Access(a)
	}
	base := a.Base
	for a.Part = 0; a.Part < a.Width; a.Part += s.unit {
		a.Base = base + int64(a.Part)
		if s.checker != nil {
			s.checker.Access(a)
		}
		if s.writers != nil && a.Site.Class.Changes() {
			s.writers.Access(a, m.first)
		}
		if s.reach != nil {
			s.reach.Access(a)
		}
		if s.readers != nil && !a.Site.Class.Changes() {
			s.readers.Access(a, m.first)
		}
	}
	a.Base = base
}
