package watch

import (
	"math/rand/v2"
	"slices"
	"testing"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

func TestClocksAgreeWithMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	keys := []uint64{0, 1, 2, 3, 1056, 2048, 2049, 1 << 40, 1 << 63, 1<<63 | 1}
	clocks, models := make([]*clock, 6), make([][10]uint64, 6)
	for round := range 20_000 {
		to, from, key := random.IntN(6), random.IntN(6), random.IntN(len(keys))
		switch random.IntN(5) {
		case 0:
			clocks[to], models[to] = nil, [10]uint64{}
		case 1, 2:
			time := random.Uint64N(uint64(round + 1))
			clocks[to], models[to][key] = clocks[to].with(keys[key], time), max(models[to][key], time)
		default:
			clocks[to] = clocks[to].join(clocks[from])
			for key := range keys {
				models[to][key] = max(models[to][key], models[from][key])
			}
		}
		for key, want := range models[to] {
			if got := clocks[to].get(keys[key]); got != want {
				t.Fatalf("round %d: key %#x has %d, want %d", round, keys[key], got, want)
			}
		}
	}
}

// action is one step of a random execution, by some threads of a block.
type action struct {
	block   int
	threads []int
	scope   ir.Scope // of a fence
	word    int      // of an atomic, from 1
	reads   bool
	writes  bool
	stamp   stamp // of a plain access
}

// causality returns, for each action, a bit for each that comes before it by the definition in the PTX manual.
func causality(actions []action) []uint64 {
	program, before := make([]uint64, len(actions)), make([]uint64, len(actions))
	follows := func(a, b action) bool {
		return a.block == b.block && slices.ContainsFunc(a.threads, func(t int) bool { return slices.Contains(b.threads, t) })
	}
	for i, b := range actions {
		for k, a := range actions[:i] {
			if follows(a, b) {
				program[i], before[i] = program[i]|program[k]|1<<k, before[i]|before[k]|1<<k
			}
		}
		for r := 0; b.scope != 0 && r < i; r++ {
			if !actions[r].reads || program[i]>>r&1 == 0 {
				continue
			}
			for w := r - 1; w >= 0; w-- {
				write := actions[w]
				if write.word != actions[r].word || !write.writes {
					continue
				}
				for f, fence := range actions[:w] {
					if fence.scope != 0 && program[w]>>f&1 != 0 && (fence.block == b.block || min(fence.scope, b.scope) == ir.DeviceScope) {
						before[i] |= before[f] | 1<<f
					}
				}
				if !write.reads {
					break // a store begins the release sequence
				}
			}
		}
	}
	return before
}

func TestOrderIsTheCausalityOrderOfRandomExecutions(t *testing.T) {
	threads := []int{0, 1, 32, 33} // the second warp has only these two
	p := &code.Program{Traits: code.Traits{Fences: true, BlockFences: true, Fetches: true}}
	region, throughFences := new(Region), 0
	for seed := range 3000 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		o, blocks := NewOrder(p, 34, true, nil), make([]BlockOrder, 1+seed%3)
		for i := range blocks {
			o.BlockOrder = &blocks[i]
			o.BeginBlock(i)
		}
		var actions []action
		for range 64 {
			thread := threads[random.IntN(len(threads))]
			a := action{block: random.IntN(len(blocks)), threads: []int{thread}}
			o.BlockOrder = &blocks[a.block]
			switch choice := random.IntN(20); {
			case choice == 0:
				a.threads = threads
				o.Barrier(nil)
			case choice == 1:
				a.threads = []int{thread &^ 1, thread | 1}
				o.SyncWarp(thread/32, 3)
			case choice < 8:
				a.scope = min(ir.BlockScope+ir.Scope(random.IntN(4)), ir.DeviceScope)
				o.Fence(0, new(lanes.Range(thread, thread+1)), &code.Site{Scope: a.scope})
			case choice < 15:
				a.word, a.reads, a.writes = 1+random.IntN(2), choice >= 9, choice < 12
				site := &code.Site{Class: map[bool]code.Class{false: code.AtomicRead, true: code.AtomicWrite}[a.writes], Overwrites: !a.reads}
				o.Sync(&Sync{Site: site, Region: region, Offset: 4 * int64(a.word), Width: 4, Thread: thread, Fetches: a.reads})
			default:
				a.stamp = o.stampOf(thread, new(code.Site))
				before := causality(append(actions, a))[len(actions)]
				for i, earlier := range actions {
					if earlier.stamp.lanes == 0 {
						continue
					}
					if got, want := o.unordered(earlier.stamp, thread) == 0, before>>i&1 != 0; got != want {
						t.Fatalf("seed %d: action %d before %+v is %t, want %t, after %+v", seed, i, a, got, want, actions)
					} else if got && earlier.block != a.block {
						throughFences++
					}
				}
			}
			actions = append(actions, a)
		}
	}
	if throughFences < 1000 {
		t.Errorf("only %d pairs of accesses were ordered between blocks", throughFences)
	}
}
