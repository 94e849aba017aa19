package device

// The resources that can limit occupancy, as Occupancy.LimitedBy names them.
const (
	ByThreads   = "threads"
	ByBlocks    = "blocks"
	ByRegisters = "registers"
	ByShared    = "shared memory"
)

// Occupancy is how much of an SM the blocks of one launch can fill.
type Occupancy struct {
	BlocksPerSM, WarpsPerSM int
	Ratio                   float64
	LimitedBy               string
}

// Limit is how many blocks one resource has room for on an SM.
type Limit struct {
	Resource string
	Blocks   int
}

// Limits returns a limit for each resource that such a block uses.
func (s *Spec) Limits(blockThreads, registers, sharedBytes int) []Limit {
	return s.appendLimits(nil, blockThreads, registers, sharedBytes)
}

func (s *Spec) appendLimits(limits []Limit, blockThreads, registers, sharedBytes int) []Limit {
	if blockThreads < 1 || blockThreads > MaxBlockThreads {
		return append(limits, Limit{ByThreads, 0})
	}
	warps := Warps(blockThreads)
	limits = append(limits, Limit{ByThreads, s.ThreadsPerSM / WarpSize / warps}, Limit{ByBlocks, s.BlocksPerSM})
	if registers > 0 {
		limits = append(limits, Limit{ByRegisters, WarpsWithRegisters(registers) / warps})
	}
	if sharedBytes > s.SharedOptIn {
		limits = append(limits, Limit{ByShared, 0})
	} else if need := roundUp(sharedBytes+s.SharedReserved, s.sharedUnit()); need > 0 {
		limits = append(limits, Limit{ByShared, s.SharedPerSM / need})
	}
	return limits
}

// Occupancy applies the tightest limit. No blocks per SM means a refused launch.
func (s *Spec) Occupancy(blockThreads, registers, sharedBytes int) Occupancy {
	limits := s.appendLimits(make([]Limit, 0, 4), blockThreads, registers, sharedBytes)
	tightest := limits[0]
	for _, limit := range limits[1:] {
		if limit.Blocks < tightest.Blocks {
			tightest = limit
		}
	}
	warps := tightest.Blocks * Warps(blockThreads)
	return Occupancy{tightest.Blocks, warps, float64(warps*WarpSize) / float64(s.ThreadsPerSM), tightest.Resource}
}

// WarpsWithRegisters is how many warps an SM has registers for, at a positive count
// per thread. A warp cannot span two sub-partitions.
func WarpsWithRegisters(registers int) int {
	if registers > MaxRegisters {
		return 0
	}
	return RegistersPerSM / SubPartitions / roundUp(registers*WarpSize, registerUnit) * SubPartitions
}

// RegistersThatFit is the most registers that each thread of such a block can have.
func RegistersThatFit(blockThreads int) int {
	perPartition := roundUp(Warps(blockThreads), SubPartitions) / SubPartitions
	return min(MaxRegisters, RegistersPerSM/SubPartitions/perPartition/registerUnit*registerUnit/WarpSize)
}

// Warps is the number of warps in a block, counting a partial one.
func Warps(blockThreads int) int { return (blockThreads + WarpSize - 1) / WarpSize }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
