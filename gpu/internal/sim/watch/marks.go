package watch

import (
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// marks finds conflicts between the threads of one block in one epoch. Its memory is
// in pages of 64 units, which are used again in the next epoch.
type marks struct {
	units  int
	pageOf []int32 // from 1, or 0 for none
	pages  [][64]mark
	used   []int32 // the indexes of pageOf that have a page

	classes    mark // of all accesses
	everywhere mark // the classes of accesses that count as touching every unit
}

// mark is a thread's number plus one, and the flags.
type mark uint16

const (
	threadBits mark = 1<<11 - 1
	several    mark = 1 << 11 // more than one thread
	markRead   mark = 1 << 12
	markWrite  mark = 1 << 13
	markAtomic mark = 1 << 14
)

var markOf = [code.Classes]mark{markRead, markWrite, markAtomic, markAtomic}

func (m mark) conflicts() bool {
	return m&several != 0 && (m&markWrite != 0 || m&(markRead|markAtomic) == markRead|markAtomic)
}

func newMarks(units int) marks { return marks{units: units} }

// add marks an access, and reports whether there is still no conflict.
func (m *marks) add(a *Access, class code.Class, shift uint) bool {
	if m.pageOf == nil {
		m.pageOf = make([]int32, lanes.Words(m.units))
	}
	flag, ok := markOf[class], true
	for lane := range a.Mask.All() {
		unit := a.Offset(lane) >> shift
		page := m.pageOf[unit>>6]
		if page == 0 {
			m.used, m.pages = append(m.used, int32(unit>>6)), append(m.pages, [64]mark{})
			page = int32(len(m.pages))
			m.pageOf[unit>>6] = page
		}
		at, thread := &m.pages[page-1][unit&63], mark(lane+1)
		switch old := *at; {
		case old == 0:
			*at = thread | flag
		case old&(threadBits|several) == thread:
			*at = old | flag
		default:
			*at = old | flag | several
			ok = ok && !at.conflicts()
		}
	}
	m.classes |= flag
	return ok && m.clearOfEverywhere()
}

// addEverywhere marks an access whose addresses were not kept.
func (m *marks) addEverywhere(class code.Class) bool {
	m.everywhere |= markOf[class]
	return m.clearOfEverywhere()
}

func (m *marks) clearOfEverywhere() bool {
	return m.everywhere == 0 || !(m.everywhere | m.classes | several).conflicts()
}

func (m *marks) reset() {
	for _, at := range m.used {
		m.pageOf[at] = 0
	}
	m.used, m.pages, m.classes, m.everywhere = m.used[:0], m.pages[:0], 0, 0
}
