package kernel

import (
	"sync"
	"time"
)

// After its first freeFrames redraws, a cell's page gets one every frameInterval.
const (
	freeFrames    = 100
	frameInterval = 50 * time.Millisecond
)

// frames skips the frames of an animation that a page would fall behind on, but never the
// last. A frame is an update of a slot, or all from one Clear to the next. Its methods
// need the lock.
type frames struct {
	lock sync.Locker
	free int // negative for no end
	sent time.Time

	cleared []func()          // the frame that waits, from its Clear on
	updates map[string]func() // those that wait, by slot
	due     *time.Timer       // set while any do
}

// tooSoon counts a frame, and reports whether it must wait.
func (f *frames) tooSoon() bool {
	if f.free != 0 {
		f.free--
		return false
	}
	if wait := frameInterval - time.Since(f.sent); f.due == nil && wait <= 0 {
		f.sent = time.Now()
	} else if f.due == nil {
		f.due = time.AfterFunc(wait, func() {
			f.lock.Lock()
			defer f.lock.Unlock()
			f.flush()
		})
	}
	return f.due != nil
}

// clear starts a frame.
func (f *frames) clear(send func()) {
	if f.tooSoon() {
		f.cleared = []func(){send}
	} else {
		send()
	}
}

// add sends a part of the latest frame.
func (f *frames) add(send func()) {
	if f.cleared != nil {
		f.cleared = append(f.cleared, send)
	} else {
		send()
	}
}

func (f *frames) update(slot string, send func()) {
	if f.tooSoon() {
		f.updates[slot] = send
	} else {
		send()
	}
}

// flush sends all that waits.
func (f *frames) flush() {
	for f.due != nil { // sending a part may update a slot
		cleared, updates := f.cleared, f.updates
		f.due.Stop()
		f.cleared, f.updates, f.due, f.sent = nil, map[string]func(){}, nil, time.Now()
		for _, send := range updates {
			send()
		}
		for _, send := range cleared {
			send()
		}
	}
}
