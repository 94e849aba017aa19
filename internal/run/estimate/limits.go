package estimate

import (
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// part is a part of the device.
type part int

const (
	dram part = iota
	l2
	l1 // which is also shared memory
	atomics
	issue
	doubles
	specials
	barriers
	latency // last, since it is no throughput
	parts
)

// demand is how long some work keeps each part busy.
type demand struct {
	cycles             [parts]float64
	l2Bytes, dramBytes float64
	localL2, localDRAM float64 // the bytes of those that are local memory
}

// names says for each part what in the kernel keeps it busy.
func (d *demand) names(w *record.Work) [parts]string {
	names := [parts]string{Bandwidth, L2, L1, Atomics, Arithmetic, Float64, Special, Barriers, Latency}
	if 2*d.localDRAM > d.dramBytes {
		names[dram] = Local
	}
	if 2*d.localL2 > d.l2Bytes {
		names[l2] = Local
	}
	switch {
	case w.AtomicTurns > max(w.SharedTurns, w.L1Turns):
		names[l1] = Atomics
	case w.SharedTurns > w.L1Turns:
		names[l1] = Shared
	case 2*(w.LocalLoads+w.LocalStores) > w.Requests:
		names[l1] = Local
	}
	return names
}

// shares splits the parts that go by several names.
func (m *model) shares(d *demand, w *record.Work) map[string]float64 {
	turn, inDRAM, inL2 := m.Device.TurnCycles()/m.sms, d.localDRAM/max(1, d.dramBytes), d.localL2/max(1, d.l2Bytes)
	return map[string]float64{
		Shared: w.SharedTurns * turn, L1: w.L1Turns * turn, Atomics: w.AtomicTurns * turn,
		Bandwidth: d.cycles[dram] * (1 - inDRAM), L2: d.cycles[l2] * (1 - inL2),
		Local: max(d.cycles[dram]*inDRAM, d.cycles[l2]*inL2, (w.LocalLoads+w.LocalStores)*turn),
	}
}

// caches has the shares of traffic that miss.
type caches struct {
	l1Miss []float64    // by allocation, of loaded sectors
	bytes  [][2]float64 // by allocation: DRAM's for each sector that is loaded, and stored
	// l2Miss is for data that is gone through in order, and randomMiss for addresses at random.
	l2Miss, randomMiss                    float64
	localL1Miss, localL2Miss, localSpills float64
}

// overflow is the share of random accesses to so many bytes that miss a cache.
func overflow(bytes, cache float64) float64 { return max(0, 1-cache/max(1, bytes)) }

func (m *model) spills(bytes float64) float64 {
	return min(1, max(0, (bytes/float64(m.Device.L2Bytes)-l2Holds)/(l2Spills-l2Holds)))
}

func (m *model) fillCaches() {
	const lineBytes = 128
	p := m.Profile
	l1Bytes := max(16<<10, float64(m.Device.L1Bytes())-m.resident*float64(m.SharedBytes+m.Device.SharedReserved))
	asked, lines := make([][2]float64, len(p.Reuse)), make([]float64, len(p.Reuse))
	for _, f := range p.Flows {
		if asked[f.Allocation][kindOf(f)] += f.Sectors; !f.Store {
			lines[f.Allocation] = max(lines[f.Allocation], f.Lines/f.Requests)
		}
	}
	m.l1Miss, m.bytes = make([]float64, len(p.Reuse)), make([][2]float64, len(p.Reuse))
	footprint := 0.0
	for i, r := range p.Reuse {
		size := float64(r.Bytes)
		// A line is used again only if it outlasts those that the other warps bring in.
		live := min(size, lines[i]*lineBytes*m.resident*m.warps)
		m.l1Miss[i] = r.Loaded + (1-r.Loaded)*overflow(live, l1Bytes)
		// What fits is fetched once by each SM.
		if once := m.sms * size / device.SectorBytes / max(1, asked[i][0]); once < m.l1Miss[i] {
			m.l1Miss[i] = once + (m.l1Miss[i]-once)*overflow(size, l1Bytes)
		}
		var touched [2]float64
		for kind, sectors := range asked[i] {
			touched[kind] = min(size, sectors*r.Touched[kind])
			m.bytes[i][kind] = touched[kind] / max(1, sectors)
		}
		footprint += max(touched[0], touched[1])
	}
	holds := l2Holds * float64(m.Device.L2Bytes)
	m.l2Miss, m.randomMiss = m.spills(footprint), overflow(footprint, holds)
	local := float64(p.LocalBytes) * m.resident * m.warps * device.WarpSize
	m.localL1Miss, m.localL2Miss, m.localSpills = overflow(local, l1Bytes), overflow(local*m.sms, holds), m.spills(local*m.sms)
}

func kindOf(f record.Flow) int {
	if f.Store {
		return 1
	}
	return 0
}

// demand works out what some work, with its traffic, asks of each part.
func (m *model) demand(w *record.Work, flows []record.Flow) (d demand) {
	var lines, sectors [2]float64 // that reach the L2 cache: loads, and stores
	var requests, waited float64  // of those that are waited for
	var dramCost float64          // in bytes
	trip := func(n, l1Miss, l2Miss float64) {
		requests, waited = requests+n, waited+n*(l1Latency+l1Miss*(l2Latency-l1Latency+l2Miss*(dramLatency-l2Latency)))
	}
	for _, f := range flows {
		kind, miss := kindOf(f), 1.0
		if !f.Store {
			miss = m.l1Miss[f.Allocation]
		}
		lines[kind] += max(f.Lines*miss, min(f.Requests, f.Sectors*miss))
		sectors[kind] += f.Sectors * miss
		inOrder := f.Sectors * m.bytes[f.Allocation][kind] * m.l2Miss
		atRandom := f.Sectors * miss * m.randomMiss * overflow(float64(m.Profile.Reuse[f.Allocation].Bytes), float64(m.Device.L2Bytes)/4) * float64(1+kind)
		d.dramBytes += max(inOrder, f.Scattered*atRandom*2*device.SectorBytes)
		dramCost += max(inOrder, f.Scattered*atRandom*scatteredBytes)
		d.cycles[atomics] += f.Queued*atomicCycles + f.Repeats*repeatCycles
		if !f.Store || f.Atomic {
			// A request waits for its slowest sector.
			slowest := min(1, miss*f.Sectors/f.Requests)
			trip(f.Requests, slowest, min(1, max(inOrder/device.SectorBytes/(f.Requests*slowest), f.Scattered*m.randomMiss)))
		}
	}
	local := [2]float64{w.LocalLoadSectors * m.localL1Miss, w.LocalStoreSectors}
	for kind, n := range local {
		sectors[kind], lines[kind] = sectors[kind]+n, lines[kind]+n/4
	}
	trip(w.LocalLoads, m.localL1Miss, m.localL2Miss)
	d.localL2, d.localDRAM = (local[0]+local[1])*device.SectorBytes, (local[0]*m.localL2Miss+local[1]*m.localSpills)*device.SectorBytes
	d.l2Bytes, d.dramBytes = (sectors[0]+sectors[1])*device.SectorBytes, d.dramBytes+d.localDRAM

	spec := m.Device
	warpsPerCycle := func(lanes int) float64 { return float64(lanes) / device.WarpSize * m.sms }
	d.cycles[dram] = (dramCost + d.localDRAM) / (dramEfficiency * spec.Bandwidth()) * float64(spec.ClockMHz) / 1e3
	d.cycles[l2] = max(
		max(lines[0]*smLoadLine, sectors[0]*smLoadSector, lines[1]*smStoreLine, sectors[1]*smStoreSector)/m.sms,
		max(lines[0]*l2LoadLine+lines[1]*l2StoreLine, (sectors[0]+sectors[1])*l2LoadSector, sectors[1]*l2StoreSector)/float64(spec.SMs))
	d.cycles[l1] = (w.SharedTurns + w.L1Turns + w.AtomicTurns) * spec.TurnCycles() / m.sms
	// A warp stays with one scheduler, so an SM with few warps has the use of only a part of its lanes.
	schedulers := min(1, m.resident*m.warps/device.SubPartitions)
	d.cycles[issue] = max(w.Instructions/device.SubPartitions/m.sms, w.Float32/warpsPerCycle(spec.FloatLanes()), w.Integer/warpsPerCycle(integerLanes)) / schedulers
	d.cycles[doubles] = w.Float64 * float64(spec.FloatsPerDouble) / warpsPerCycle(spec.FloatLanes())
	d.cycles[specials] = w.Special / warpsPerCycle(specialLanes) / schedulers
	d.cycles[barriers] = w.Barriers * warpCycles / m.sms
	d.cycles[latency] = m.waves * (w.Cycles + w.SharedWaits*sharedLatency + w.GlobalWaits*max(l1Latency, waited/max(1, requests)) +
		w.BarrierWaits*(barrierCycles+warpCycles*m.warps))
	return d
}

// L2Bandwidth is the most that a device's L2 cache delivers, in GB/s.
func L2Bandwidth(s *device.Spec) float64 {
	return float64(s.SMs*s.ClockMHz) / 1e3 * device.SectorBytes / l2LoadSector
}
