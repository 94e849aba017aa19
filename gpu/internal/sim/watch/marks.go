package watch

import (
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
)

// marks finds conflicts between the threads of one block in one epoch. Its memory is
// in pages of 64 units, which are used again in the next epoch.
type marks struct {
	units  int
	pageOf []int32 // from 1, or 0 for none
	pages  [][64]mark
	used   []int32 // the indexes of pageOf that have a page

	rounds     [lanes.Max / device.WarpSize]uint16 // how many times each warp has synchronized
	classes    flags                               // of all accesses
	everywhere flags                               // the classes of accesses that count as touching every unit
}

// mark is what is known of one unit. The first two fields are of the accesses since
// the warp's last SyncWarp, and matter only while one warp has the unit to itself.
type mark struct {
	thread uint16 // plus one; 0 for no access
	recent flags
	all    flags // of the whole epoch, where several means several warps
	round  uint16
}

// flags are the classes of some accesses, and whether there are several parties to them.
type flags uint8

const (
	several flags = 1 << iota
	flagRead
	flagWrite
	flagAtomic
	// These two matter only to a prover in lockstep, and only within a warp. There a volatile
	// read is no party, and conflicts only with a change that is not volatile.
	flagWatched
	flagPlainChange

	parties = flagRead | flagWrite | flagAtomic
)

// flagsOf has the flags of each kind of access: between warps, and within one.
var flagsOf = [kinds]struct{ all, recent flags }{
	code.Read:        {flagRead, flagRead},
	code.Write:       {flagWrite, flagWrite | flagPlainChange},
	code.AtomicRead:  {flagAtomic, flagAtomic},
	code.AtomicWrite: {flagAtomic, flagAtomic | flagPlainChange},
	volatileRead:     {flagRead, flagWatched},
	volatileWrite:    {flagWrite, flagWrite},
}

func (f flags) conflict() bool {
	return f&several != 0 && (f&flagWrite != 0 || f&(flagRead|flagAtomic) == flagRead|flagAtomic) ||
		f&(flagWatched|flagPlainChange) == flagWatched|flagPlainChange
}

func newMarks(units int) marks { return marks{units: units} }

// add marks an access, and reports whether there is still no conflict.
func (m *marks) add(a *Access, class code.Class, shift uint) bool {
	if m.pageOf == nil {
		m.pageOf = make([]int32, lanes.Words(m.units))
	}
	flag, recent := flagsOf[class].all, flagsOf[class].recent
	ok, base, scale := true, a.Base, a.Scale
	active, index := a.Active()
	for i, lane := range active {
		unit := (base + scale*index[i]) >> (shift & 63)
		page := m.pageOf[unit>>6]
		if page == 0 {
			m.used, m.pages = append(m.used, int32(unit>>6)), append(m.pages, [64]mark{})
			page = int32(len(m.pages))
			m.pageOf[unit>>6] = page
		}
		at, thread, round := &m.pages[page-1][unit&63], lane+1, m.rounds[lane/device.WarpSize]
		if at.thread == 0 {
			at.thread, at.recent, at.all, at.round = thread, recent, flag, round
			continue
		}
		if (at.thread-1)/device.WarpSize != lane/device.WarpSize {
			at.all |= several
		} else if at.round != round {
			at.thread, at.recent, at.round = thread, 0, round
		} else if at.recent&parties == 0 {
			at.thread = thread
		} else if at.thread != thread && recent&parties != 0 {
			at.recent |= several
		}
		at.recent, at.all = at.recent|recent, at.all|flag
		ok = ok && !at.recent.conflict() && !at.all.conflict()
	}
	m.classes |= flag
	return ok && m.clearOfEverywhere()
}

// addEverywhere marks an access whose addresses were not kept.
func (m *marks) addEverywhere(class code.Class) bool {
	m.everywhere |= flagsOf[class].all
	return m.clearOfEverywhere()
}

func (m *marks) clearOfEverywhere() bool {
	return m.everywhere == 0 || !(m.everywhere | m.classes | several).conflict()
}

// syncWarps orders the accesses so far of each of some warps before its later ones. A
// count that wraps round can only make two ordered accesses look unordered.
func (m *marks) syncWarps(warps uint32) {
	for warp := range lanes.In(warps) {
		m.rounds[warp]++
	}
}

func (m *marks) reset() {
	for _, at := range m.used {
		m.pageOf[at] = 0
	}
	m.used, m.pages, m.classes, m.everywhere = m.used[:0], m.pages[:0], 0, 0
}
