package watch

import (
	"math"
	"sync"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/record"
)

// Claims is the claims on one region. Writes are only logged, while that takes less room, and
// turned into claims only if somebody asks for the owners.
type Claims struct {
	region *Region
	once   sync.Once
	units  []record.Claim
	logs   []*WriterLog
}

// NewClaims returns the claims on a region that nothing has written, for so many workers.
func NewClaims(region *Region, workers int) *Claims {
	return &Claims{region: region, logs: make([]*WriterLog, workers)}
}

// WriterLog records one worker's writes to a region.
type WriterLog struct {
	claims  *Claims
	writes  []affineWrite
	listed  [][]listedWrite // the irregular ones, which come after all of those
	last    affineWrite
	highest int            // every thread whose atomic has made its claim is below this
	direct  bool           // the writes were too irregular to log
	own     []record.Claim // where workers may write one unit, each has its own claims

	// A block's writes usually repeat those of the block before, moved along. Those
	// were the writes from previous on, and next is the one to expect now.
	extend                  bool
	previous, current, next int
}

// affineWrite is one regular write, repeated by count blocks.
type affineWrite struct {
	pattern              *lanes.Pattern
	set                  lanes.Set
	base, scale          int64
	thread               int // of lane 0
	count                int
	baseStep, threadStep int64
	atomic               bool
}

// listedWrite is a plain write of one unit. It has as many bytes as a claim.
type listedWrite struct{ unit, thread uint32 }

const listedPage = 4 * lanes.Max

// WriterLog returns a new log for the nth worker. If blocks are independent, none writes a unit
// that another does except by atomics, so the order of their writes does not matter.
func (c *Claims) WriterLog(n int, independent bool) *WriterLog {
	b := &WriterLog{claims: c, extend: independent}
	c.logs[n] = b
	return b
}

// BeginBlock says that later writes are by another block.
func (b *WriterLog) BeginBlock() {
	b.previous, b.current = b.current, -1
	b.next = b.previous
}

// Access records a store or atomic by the block whose first thread has the given number.
func (b *WriterLog) Access(a *Access, blockThread int) {
	thread, atomic := blockThread+a.First, a.Site.Class == code.AtomicWrite
	if w := &b.last; a.Pattern != nil && w.pattern == a.Pattern && w.base == a.Base && w.thread == thread && w.set == a.Set && w.scale == a.Scale && w.atomic == atomic {
		return // as in a loop that adds to one element
	}
	b.last.pattern, b.last.set, b.last.base, b.last.scale, b.last.thread, b.last.atomic = a.Pattern, a.Set, a.Base, a.Scale, thread, atomic
	if !b.direct && (a.Pattern == nil || b.listed != nil) && !atomic && b.list(a, thread) {
		return
	}
	if !b.direct && (a.Pattern == nil || b.listed != nil || len(b.writes) > 256+b.claims.region.Units/16) {
		b.flush()
		b.direct = true
	}
	if b.direct {
		b.claim(a, thread, atomic)
		return
	}
	if b.extend && b.next >= 0 && b.next < len(b.writes) && b.writes[b.next].grow(a, thread, atomic) {
		b.next++
	} else {
		b.writes = append(b.writes, affineWrite{
			pattern: a.Pattern, set: a.Set, base: a.Base, scale: a.Scale, thread: thread, count: 1, atomic: atomic,
		})
		b.next = len(b.writes)
	}
	if b.current < 0 {
		b.current = b.next - 1
	}
}

// list logs a write lane by lane, and reports whether there was room.
func (b *WriterLog) list(a *Access, thread int) bool {
	region, n := b.claims.region, len(b.listed)-1
	if n < 0 || len(b.listed[n])+a.Mask.Count > listedPage {
		if (n+2)*listedPage > region.Units/2/len(b.claims.logs) {
			return false
		}
		b.listed, n = append(b.listed, make([]listedWrite, 0, listedPage)), n+1
	}
	if uint64(thread+lanes.Max) > math.MaxUint32 {
		return false
	}
	active, index := a.Active()
	used, base, scale, shift := len(b.listed[n]), a.Base, a.Scale, region.Shift&63
	b.listed[n] = b.listed[n][:used+len(index)]
	page := b.listed[n][used:]
	for i, at := range index {
		page[i] = listedWrite{uint32((base + scale*at) >> shift), uint32(thread) + uint32(active[i])}
	}
	return true
}

func (s *affineWrite) grow(a *Access, thread int, atomic bool) bool {
	if s.pattern != a.Pattern || s.set != a.Set || s.scale != a.Scale || s.atomic != atomic {
		return false
	}
	if s.count == 1 {
		s.baseStep, s.threadStep = a.Base-s.base, int64(thread-s.thread)
	} else if n := int64(s.count); a.Base != s.base+n*s.baseStep || int64(thread-s.thread) != n*s.threadStep {
		return false
	}
	s.count++
	return true
}

func (c *Claims) all() []record.Claim {
	c.once.Do(func() { c.units = make([]record.Claim, c.region.Units) })
	return c.units
}

func (b *WriterLog) claim(a *Access, thread int, atomic bool) {
	shift := b.claims.region.Shift & 63
	if !atomic {
		claims := b.claims.all()
		for lane := range a.Mask.All() {
			at := &claims[a.Offset(lane)>>shift]
			*at = at.Write(thread + lane)
		}
		return
	}
	if b.own == nil && len(b.claims.logs) > 1 {
		b.own = make([]record.Claim, b.claims.region.Units)
	}
	claims := b.own
	if claims == nil {
		claims = b.claims.all()
	}
	highest := b.highest
	b.highest = max(highest, thread+a.Mask.Hi)
	if a.Scale == 0 {
		claims[a.Base>>shift] = claims[a.Base>>shift].Update(thread + a.Mask.Hi - 1)
		return
	}
	if b.extend && a.Mask.Dense() && thread+a.Mask.Lo >= highest {
		overwrite(claims, a.Index[a.Mask.Lo:a.Mask.Hi], a.Base, a.Scale, shift, record.Claim(0).Update(thread+a.Mask.Lo))
		return
	}
	for lane := range a.Mask.All() {
		at := &claims[a.Offset(lane)>>shift]
		*at = at.Update(thread + lane)
	}
}

// overwrite is Update for consecutive threads that are above all before them, where no unit has a plain write.
//
//go:noinline
func overwrite(claims []record.Claim, index []int64, base, scale int64, shift uint, claim record.Claim) {
	if base == 0 && scale == 1<<shift {
		for _, at := range index {
			claims[at] = claim
			claim++
		}
		return
	}
	for i, at := range index {
		claims[(base+scale*at)>>(shift&63)] = claim + record.Claim(i)
	}
}

func (b *WriterLog) flush() {
	var space lanes.Mask
	for _, s := range b.writes {
		a := Access{Mask: s.set.Mask(&space), Scale: s.scale, Index: s.pattern.Values}
		for i := range int64(s.count) {
			a.Base = s.base + i*s.baseStep
			b.claim(&a, s.thread+int(i*s.threadStep), s.atomic)
		}
	}
	for _, page := range b.listed {
		claims := b.claims.all()
		for _, w := range page {
			claims[w.unit] = claims[w.unit].Write(int(w.thread))
		}
	}
	b.writes, b.listed = nil, nil
}

// Owners returns the owners, once every worker has finished.
func (c *Claims) Owners() *record.Owners {
	return record.NewOwners(func() []record.Claim {
		for _, b := range c.logs {
			if b == nil { // the kernel cannot change the region
				break
			}
			b.flush()
			for unit, claim := range b.own {
				if claim.Written() {
					c.all()[unit] = c.all()[unit].Update(claim.Number())
				}
			}
		}
		return c.units
	})
}
