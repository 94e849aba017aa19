package watch

import (
	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/sim/code"
)

type loadKey struct {
	site   *code.Site
	thread int
}

// loaded is a thread's last access at a site that a code.Update names.
type loaded struct {
	at    locationKey
	value int64 // that it left there
}

// followUpdate finds the atomic stores that put back a stale value.
func (o *Order) followUpdate(s *Sync, key locationKey, at *location) {
	for _, u := range s.Site.Updates {
		before := o.loaded[loadKey{u.Load, s.Thread}]
		me := o.block*o.blockThreads + s.Thread
		if before.at != key || at.last.lanes == 0 || o.lowest(at.last) == me {
			continue
		}
		// Where no thread waits for another, one that wrote earlier in this run may come between on a card.
		lost := before.value != s.Old && (!u.Guarded || s.New != s.Old)
		if lost || !o.signals && o.unordered(at.last, s.Thread) != 0 {
			o.log.Add(Key{Cause: evidence.SplitUpdate, A: s.Site}, evidence.Incident{
				First: Party(me, s.Site), Second: Party(me, u.Load), Where: key.location(),
				Values: [3]int64{int64(u.Op), int64(o.lowest(at.last)), int64(rank(u.Guarded))}, Count: 1,
			})
			break
		}
	}
	if s.Site.Remembered {
		if o.loaded == nil {
			o.loaded = map[loadKey]loaded{}
		}
		o.loaded[loadKey{s.Site, s.Thread}] = loaded{key, s.New}
	}
	if s.New != s.Old {
		at.last = o.stampOf(s.Thread, s.Site)
	}
}
