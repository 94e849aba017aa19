package sim

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// undo is a copy-on-write snapshot of an allocation before a launch. It saves a page just before the
// first write to it, while the page is about to be in the cache anyway, and needs no
// room for a page of zeros, which is what a new output holds.
type undo struct {
	data  []byte
	pages []savedPage
	all   atomic.Bool
}

type savedPage struct {
	sync.Mutex
	saved atomic.Bool
	copy  *page // nil for zeros
}

const pageShift = 15

type page [1 << pageShift]byte

var (
	zeros     page
	freePages = sync.Pool{New: func() any { return new(page) }}
)

func newUndo(data []byte) *undo {
	return &undo{data: data, pages: make([]savedPage, (len(data)+len(zeros)-1)>>pageShift)}
}

// save must come before a write to any byte from lo to hi. Those may lie outside the allocation.
func (u *undo) save(lo, hi int64) {
	first, last := max(0, lo>>pageShift), min(int64(len(u.pages))-1, hi>>pageShift)
	if last-first > 8 {
		u.saveAll()
		return
	}
	for i := first; i <= last; i++ {
		if !u.pages[i].saved.Load() {
			u.savePage(int(i))
		}
	}
}

func (u *undo) saveAll() {
	if u.all.Load() {
		return
	}
	for i := range u.pages {
		u.savePage(i)
	}
	u.all.Store(true)
}

func (u *undo) page(i int) []byte { return u.data[i<<pageShift : min(len(u.data), (i+1)<<pageShift)] }

func (u *undo) savePage(i int) {
	p := &u.pages[i]
	p.Lock()
	defer p.Unlock()
	if p.saved.Load() {
		return
	}
	if data := u.page(i); !bytes.Equal(data, zeros[:len(data)]) {
		p.copy, _ = freePages.Get().(*page)
		copy(p.copy[:], data)
	}
	p.saved.Store(true)
}

func (u *undo) restore() {
	for i := range u.pages {
		if p := &u.pages[i]; p.copy != nil {
			copy(u.page(i), p.copy[:])
		} else if p.saved.Load() {
			clear(u.page(i))
		}
	}
}

func (u *undo) release() {
	for i := range u.pages {
		if p := &u.pages[i]; p.copy != nil {
			freePages.Put(p.copy)
		}
	}
}
