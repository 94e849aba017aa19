package emit

import "unsafe"

// The names that a compiled program exports.
const (
	KernelSymbol  = "wb_kernel"
	ControlSymbol = "wb_control"
)

// The stop flag is any word that is not 0, in each of several lines of the cache.
const (
	stopCopies = 64
	stopStride = 32 // words

	// StopBytes is the size of the stop flag with all its copies.
	StopBytes = 4 * stopCopies * stopStride
)

// Control is what a program finds at [ControlSymbol]. Its addresses are the card's, and
// the tables at them are zero before a launch.
type Control struct {
	Stop    uint64
	Faulted uint64 // a word that becomes 1 at any fault
	Faults  uint64 // Program.FaultBytes
	Prints  uint64 // Program.PrintBytes; only its first word need be zero

	// For a program that records owners.
	Idle    uint64 // a count of 64 bits
	Places  uint64 // a Place for each block, or 0
	Regions uint64 // a Region for each allocation that has claims, then an empty one

	// For a piece of a grid, along each axis: how many blocks come before it, and how many are not in it.
	Before, Others [3]uint32
}

// Region is an allocation, with a record.Claim at Claims for each of its units.
type Region struct{ Start, Size, Unit, Claims uint64 }

// Place is where and when a block started.
type Place struct{ SM, Nanoseconds uint64 }

// Bytes returns the memory of some values.
func Bytes[T Control | Region | Place | ~uint64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
