package sim

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
)

// plan is how much of a launch may run at once without that showing.
type plan struct {
	narrow  bool // a warp in each dispatch
	ordered bool // wide, but with blocks in the seed's order
	// interleaved is wide on one core, with the resident blocks taking turns. The regions
	// that are detected have a detector, and the others a prover.
	interleaved bool
	detected    []bool
	// sampled is wide but for a few blocks, which are examined first.
	sampled bool
	workers int
	// private has, for each allocation that only one commuting atomic changes, a
	// parameter in it. Each worker has its own copy, and they are combined at the end.
	private map[int]*ir.Param
	// summed has the type of each allocation of floats that atomics only add to. See [floatSum].
	summed map[int]ir.Kind
}

// maxPrivateBytes bounds the workers' copies of one allocation.
const maxPrivateBytes = 16 << 20

var commuting = []ir.AtomicOp{ir.AtomicAdd, ir.AtomicMin, ir.AtomicMax, ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor}

// soleAtomic returns the operation if use is one commuting atomic and nothing else.
func soleAtomic(use ir.Use) (ir.AtomicOp, bool) {
	for _, op := range commuting {
		if use == op.Use() {
			return op, true
		}
	}
	return 0, false
}

// beyondProof guesses which regions of an interleaved launch a prover would fail on: those
// with atomics that it cannot follow, and those small enough to be what blocks hand each other.
func beyondProof(j *job.Job, p *program) (detected []bool) {
	for _, r := range regions(j, false) {
		if r.Shared {
			detected = append(detected, r.Use&ir.Fetches != 0 && p.Signals)
		} else {
			detected = append(detected, r.Use.Atomics() != 0 || r.Units <= 1024+8*j.Grid.Count())
		}
	}
	return detected
}

// atomicsHaveOneType reports whether an allocation is that of parameters whose elements are
// what the kernel's atomics work on. A cast, a struct or a stored pointer can make it otherwise.
func atomicsHaveOneType(j *job.Job, p *program, allocation int) bool {
	found := false
	for i, param := range j.Kernel.Params {
		if param.Use.Atomics() == 0 || j.Args[i].Memory != allocation || j.Args[i].Len == 0 {
			continue
		}
		elem := param.Var.Of.Elem
		if found = true; !elem.Kind.Scalar() || j.Memory[allocation].Size()%elem.Size != 0 ||
			slices.ContainsFunc(p.Code, func(in code.Instr) bool { return in.Op == code.Atomic && in.Kind != elem.Kind && in.Site.MayReach(i) }) {
			return false
		}
	}
	return found
}

func planFor(j *job.Job, p *program, o Options) plan {
	serial := plan{narrow: true, workers: 1}
	if p.Prints || o.narrow {
		return serial
	}
	if p.Fences && p.Fetches || p.Watches {
		return plan{interleaved: true, detected: beyondProof(j, p), workers: 1}
	}
	for _, s := range j.Kernel.Shared {
		if _, ok := soleAtomic(s.Use.Atomics() | s.Use&ir.Fetches); !ok && s.Use.Atomics() != 0 && !p.oneAtomic {
			return serial
		}
	}
	wide := plan{workers: workersFor(j, p, o)}
	for i := range j.Memory {
		if j.Memory[i].Use.Atomics() != 0 && p.hasRaw && !atomicsHaveOneType(j, p, i) {
			return serial
		}
	}
	for i, param := range j.Kernel.Params {
		if param.Use.Atomics() == 0 || j.Args[i].Len == 0 {
			continue
		}
		index := j.Args[i].Memory
		a := &j.Memory[index]
		_, commutes := soleAtomic(a.Use)
		if !commutes && !p.oneAtomic || a.Use&(ir.Reads|ir.Writes) != 0 || o.Checked && a.Buffer != nil && a.Buffer.Defined != nil {
			return serial
		}
		if wide.private == nil {
			wide.private, wide.summed = map[int]*ir.Param{}, map[int]ir.Kind{}
		}
		wide.workers = max(1, min(wide.workers, maxPrivateBytes/a.Size()))
		switch kind := param.Var.Of.Elem.Kind; {
		case commutes && kind.Integer():
			wide.private[index] = param
		case a.Use == ir.AtomicAdd.Use() && kind.Float():
			wide.ordered, wide.summed[index] = true, kind
		default:
			wide.ordered, wide.workers = true, 1
		}
	}
	if wide.workers == 1 {
		wide.private, wide.summed = nil, nil
	}
	return wide
}

// parallelThreads is where a second core repays its start, for a kernel without loops.
const parallelThreads = 1 << 15

// maxFrameBytes bounds the local memory of the blocks that run at once.
const maxFrameBytes = 256 << 20

func workersFor(j *job.Job, p *program, o Options) int {
	blocks, threads := j.Grid.Count(), j.Grid.Count()*j.Block.Count()
	switch {
	case o.workers > 0:
		return min(o.workers, blocks)
	case threads <= 256 || threads < parallelThreads && len(p.Loops) == 0:
		return 1
	}
	return max(1, min(runtime.GOMAXPROCS(0), blocks, maxFrameBytes/max(1, p.Frame*j.Block.Count())))
}

// shuffle is an order of the numbers below n that a seed picks.
type shuffle struct {
	table       []int32
	n, step, at uint64 // where a table would be large
}

const maxShuffleTable = 1 << 16

// newShuffle never picks the ascending order, which would hide that there is no promised
// one, unless that is the only way for a seed to differ from the default.
func newShuffle(n, seed int, salt uint64) shuffle {
	if n == 1 {
		return shuffle{n: 1}
	}
	random := rand.New(rand.NewPCG(uint64(seed), salt))
	if n > maxShuffleTable {
		s := shuffle{n: uint64(n), at: random.Uint64N(uint64(n))}
		for s.step < 2 || gcd(s.step, s.n) != 1 {
			s.step = random.Uint64N(s.n)
		}
		return s
	}
	if n == 2 {
		return shuffle{table: []int32{int32(^seed & 1), int32(seed & 1)}}
	}
	table := make([]int32, n)
	for ascending := true; ascending; { // each pass fills the whole table
		for i := range table {
			other := random.IntN(i + 1)
			table[i] = table[other]
			table[other] = int32(i)
			ascending = ascending && other == i
		}
	}
	return shuffle{table: table}
}

func (s *shuffle) nth(i int) int {
	if s.table != nil {
		return int(s.table[i])
	}
	hi, lo := bits.Mul64(uint64(i), s.step)
	return int((bits.Rem64(hi, lo, s.n) + s.at) % s.n)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
