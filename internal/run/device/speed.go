package device

// Board is NVIDIA's published figures for a device, or what a card's driver reports.
type Board struct {
	MemoryGiB, ClockMHz, MemoryMHz, BusBits, L2Bytes int
	FloatsPerDouble                                  int // float32 operations in the time of one in float64
}

// Bandwidth is the peak of the device's memory, in bytes a nanosecond, which is GB/s.
func (b Board) Bandwidth() float64 { return 2 * float64(b.MemoryMHz) * float64(b.BusBits) / 8 / 1e3 }

// FloatLanes is how many float32 operations an SM starts in a cycle.
func (s *Spec) FloatLanes() int {
	if s.Major < 8 || s.Major == 8 && s.Minor == 0 {
		return 64
	}
	return 128
}

// L1Bytes is the size of the memory that an SM divides between its L1 cache and shared memory.
func (s *Spec) L1Bytes() int { return (s.SharedPerSM + 28<<10 + 32<<10 - 1) &^ (32<<10 - 1) }

// TurnCycles is how long the L1 cache or shared memory takes for 128 bytes.
func (s *Spec) TurnCycles() float64 {
	if s.Major == 7 && s.Minor == 5 {
		return 2
	}
	return 1
}
