package gpu

import "warpbook/internal/run/record"

// Finding is one mistake in a launch, however many threads made it.
type Finding struct {
	Kind    Kind
	Level   Level
	Count   int    // how many threads, elements or blocks it concerns
	Message string // what is wrong, where, and the likely fix
}

// String returns the level and the message.
func (f Finding) String() string { return f.Level.String() + ": " + f.Message }

// Kind is a kind of mistake.
type Kind int

// The kinds of mistake.
const (
	// BadLaunch is a shape, shared memory size or register need that the device refuses.
	BadLaunch = Kind(record.BadLaunch)
	// OutOfRange is a bad index. That thread stops.
	OutOfRange = Kind(record.OutOfRange)
	// Fault is an integer division by zero, a panic or the like. That thread stops.
	Fault = Kind(record.Fault)
	// Race is two threads touching one location, one of them writing, with nothing to order them.
	Race = Kind(record.Race)
	// Uninitialized is a read of shared or Alloc memory that nothing has written.
	Uninitialized = Kind(record.Uninitialized)
	// BarrierDivergence is threads of one block waiting at different barriers.
	BarrierDivergence = Kind(record.BarrierDivergence)
	// WarpMask is a warp operation whose mask does not match the lanes that run it.
	WarpMask = Kind(record.WarpMask)
	// Stalled is a warp spinning on memory that no resident thread will change.
	Stalled = Kind(record.Stalled)
	// EarlyExit warns of threads that finished without reaching a barrier that others reached.
	EarlyExit = Kind(record.EarlyExit)
	// SameValueWrite warns of a race in which every access writes the same value.
	SameValueWrite = Kind(record.SameValueWrite)
	// Unwritten hints that part of an output was never written.
	Unwritten = Kind(record.Unwritten)
	// Unread hints that a shared value was written and never read.
	Unread = Kind(record.Unread)
	// IdleBlocks hints that whole blocks had no work.
	IdleBlocks = Kind(record.IdleBlocks)
	// LostUpdate warns of an atomic load and an atomic store that should be one atomic.
	LostUpdate = Kind(record.LostUpdate)
	// WarpSynchronous warns of volatile accesses in CUDA C that rely on a warp's lanes staying in step.
	WarpSynchronous = Kind(record.WarpSynchronous)
	// ShuffleDistance hints that a shuffle's distance is not below its width.
	ShuffleDistance = Kind(record.ShuffleDistance)
	// PartlyRead hints that a launch reads only the start of an input, because it has too few threads.
	PartlyRead = Kind(record.PartlyRead)
	// DivergentMask hints that a warp operation takes its mask from ActiveMask where the warp has split.
	DivergentMask = Kind(record.DivergentMask)
)

// String returns the name of the constant, such as "Race".
func (k Kind) String() string { return record.Kind(k).String() }

// Level is how bad a mistake is. Worse levels compare greater.
type Level int

// The levels.
const (
	// Hint marks something that may well be meant.
	Hint = Level(record.Hint)
	// Warning marks something that works on today's cards, but that CUDA does not promise.
	Warning = Level(record.Warning)
	// Error marks a launch whose results cannot be trusted. It fails the cell.
	Error = Level(record.Error)
)

// String returns "hint", "warning" or "error".
func (l Level) String() string { return record.Level(l).String() }
