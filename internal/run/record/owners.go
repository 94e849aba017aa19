package record

import (
	"sort"
	"sync"
)

// Claim says who wrote one unit of memory (see buffer.Unit). Zero is nobody; otherwise
// the low bits are the thread's number in the launch plus one. A plain write replaces
// the thread. Atomics have no last writer worth the name, so one keeps the higher thread.
type Claim uint64

// Flags of a Claim.
const (
	Contested Claim = 1 << 63 // several threads made plain writes
	Atomic    Claim = 1 << 62 // an atomic updated it
	Parted    Claim = 1 << 61 // of an element: different threads own its units

	flags = Contested | Atomic | Parted
)

// Written reports whether any thread wrote the unit.
func (c Claim) Written() bool { return c != 0 }

// Number is the owner's number in the launch.
func (c Claim) Number() int { return int(c&^flags) - 1 }

// Write returns the claim after a plain write by the thread with the given number.
func (c Claim) Write(thread int) Claim {
	next := Claim(thread+1) | c&Contested
	if c != 0 && c&Atomic == 0 && c.Number() != thread {
		next |= Contested
	}
	return next
}

// Update returns the claim after an atomic by the thread with the given number.
func (c Claim) Update(thread int) Claim { return c.join(Claim(thread+1) | Atomic) }

func (c Claim) join(d Claim) Claim { return max(c&^flags, d&^flags) | (c|d)&flags }

// Owners holds a claim for each unit of an allocation, as ranges where they are regular.
type Owners struct {
	once   sync.Once
	paint  func() []Claim
	ranges []claimRange
	dense  []Claim
}

// claimRange covers the units from start up to the next range's start.
type claimRange struct {
	start       int
	first, step Claim
}

// NewOwners returns the owners that paint yields, calling it when they are first
// needed. Units past the end of its result are unwritten.
func NewOwners(paint func() []Claim) *Owners { return &Owners{paint: paint} }

func (o *Owners) load() {
	claims := o.paint()
	o.paint = nil
	for i := 0; i < len(claims); {
		if len(o.ranges) > len(claims)/4 {
			o.ranges, o.dense = nil, claims
			return
		}
		r := claimRange{start: i, first: claims[i]}
		if i++; i < len(claims) {
			r.step = claims[i] - r.first
		}
		for i < len(claims) && claims[i]-claims[i-1] == r.step {
			i++
		}
		o.ranges = append(o.ranges, r)
	}
	o.ranges = append(o.ranges, claimRange{start: len(claims)})
}

// Read fills dst with the claims of the units from first on.
func (o *Owners) Read(first int, dst []Claim) {
	o.once.Do(o.load)
	if o.dense != nil {
		clear(dst[copy(dst, o.dense[min(first, len(o.dense)):]):])
		return
	}
	at := sort.Search(len(o.ranges), func(i int) bool { return o.ranges[i].start > first }) - 1
	for i := range dst {
		if at+1 < len(o.ranges) && o.ranges[at+1].start == first+i {
			at++
		}
		r := &o.ranges[at]
		dst[i] = r.first + r.step*Claim(first+i-r.start)
	}
}
