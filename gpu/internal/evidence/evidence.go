// Package evidence is what a back end saw go wrong, before it is put into words.
package evidence

import (
	"cmp"

	"warpbook/gpu/internal/job"
	"warpbook/internal/cell/source"
)

// Cause says what happened, and what the fields of an [Incident] mean.
type Cause uint8

// The causes. Count is in threads unless it says otherwise.
const (
	// Faulted is the stop of First, for the reason in Fault.
	Faulted Cause = iota + 1
	// Raced is unordered accesses by First and Second. Count is in locations.
	Raced
	// RacedSameValue is the same for two writes of one value.
	RacedSameValue
	// ReadUndefined is First reading what nothing wrote. Count is in reads.
	ReadUndefined
	// SplitBarrier is First and Second waiting at two barriers. Values has how many
	// threads of that block wait at each, and Count is in blocks.
	SplitBarrier
	// LeftEarly is First ending without the barrier at which Second waits. Values has
	// how many threads of that block ended, and how many wait.
	LeftEarly
	// OutsideMask is First running a warp operation whose mask, Values[0], leaves it
	// out. Values[1] has the lanes that ran it, as for the next.
	OutsideMask
	// NeverJoined is Second naming First in a warp operation that First does not join.
	// Values[2] is 1 if that is a SyncWarp.
	NeverJoined
	// UsedAbsent is First using a value that Second shuffled from lane Values[1],
	// which took no part. Values[0] is the mask.
	UsedAbsent
	// Spun is First waiting in a loop on a read of what nothing can change.
	Spun
	// NeverRead is a shared value that every block writes and does not read. Count is in locations.
	NeverRead
	// NeverWritten is the first element that a parameter, number Values[0], lacks a
	// write to: number Values[1]. Values[2] is the last, and Count is in elements.
	NeverWritten
	// HadNoWork is the block of First being idle. Count is in blocks.
	HadNoWork
)

// SpoilsResults reports whether a launch with this cause may have computed the wrong thing.
func (c Cause) SpoilsResults() bool {
	switch c {
	case RacedSameValue, LeftEarly, NeverRead, NeverWritten, HadNoWork:
		return false
	default:
		return true
	}
}

// Party is a thread at an operation.
type Party struct {
	Thread int // its number in the launch
	Pos    source.Pos
	Name   string // of the array, as it is written there
	Writes bool
	Atomic bool
}

// Location is a byte of memory.
type Location struct {
	Shared bool
	Index  int // in Job.Shared or Job.Memory
	Offset int
}

// Incident stands for all the times that one thing happened at one place in the code.
// Its details are those of the lowest threads involved.
type Incident struct {
	Cause         Cause
	First, Second Party
	Where         Location
	Since         source.Pos // the last barrier before a race, if there was one
	Values        [3]int64
	Fault         job.Fault
	Count         int
}

// Order sorts incidents by the threads involved and then by location, lowest first.
func Order(a, b *Incident) int {
	loA, hiA := a.Threads()
	loB, hiB := b.Threads()
	return cmp.Or(cmp.Compare(loA, loB), cmp.Compare(hiA, hiB), cmp.Compare(a.Where.Offset, b.Where.Offset))
}

// Threads returns the lower and the higher thread involved.
func (i *Incident) Threads() (lo, hi int) {
	if i.Cause == Raced || i.Cause == RacedSameValue {
		return min(i.First.Thread, i.Second.Thread), max(i.First.Thread, i.Second.Thread)
	}
	return i.First.Thread, i.First.Thread
}

// Absorb makes i stand for other too.
func (i *Incident) Absorb(other *Incident) {
	count := i.Count + other.Count
	if Order(other, i) < 0 {
		*i = *other
	}
	i.Count = count
}

// OfFault returns the incident for a fault.
func OfFault(f job.Fault) Incident {
	incident := Incident{Cause: Faulted, First: Party{Thread: f.Thread, Pos: f.Pos}, Fault: f, Count: f.Count}
	incident.Fault.Count = 0 // the incident's is the one that grows
	return incident
}
