package cuda

import (
	"context"
	"flag"
	"slices"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim"
	"warpbook/gpu/internal/test/corpus/random"
	"warpbook/internal/run/record"
)

var (
	randomKernels = flag.Int("kernels", 10, "how many random kernels to run in the general variant")
	firstSeed     = flag.Int("seed", 0, "the first random kernel")
)

// randomJob returns a job, and the memory of its results.
func randomJob(t *testing.T, k random.Kernel) func() (*job.Job, []uint64) {
	program, closure, err := gofront.Source(k.Source(), k.Name)
	if err != nil {
		t.Fatal(err)
	}
	shape := record.Shape{Grid: record.Dim{X: k.Grid[0], Y: k.Grid[1], Z: k.Grid[2]}, Block: record.Dim{X: k.Block[0], Y: k.Block[1], Z: k.Block[2]}}
	return func() (*job.Job, []uint64) {
		results := make([]uint64, random.Totals+random.Slots*k.Threads())
		j, err := bind.Job(bind.Source{Program: program, Closure: closure}, []any{random.Input(), results[random.Totals:], results[:random.Totals], k.N}, shape)
		if err != nil {
			t.Fatal(err)
		}
		return j, results
	}
}

// A kernel's first launch never runs the general variant, so the tests of package gpu do not.
func TestTheGeneralVariantAgreesWithTheSimulator(t *testing.T) {
	c := needCard(t)
	for seed := *firstSeed; seed < *firstSeed+*randomKernels; seed++ {
		k := random.New(seed)
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			newJob := randomJob(t, k)
			j, want := newJob()
			if _, err := sim.Run(context.Background(), j, sim.Options{}); err != nil {
				t.Fatal(err)
			}
			p := c.plan(j)
			p.variant = &p.general
			if _, err := p.owners.compiled(); err != nil {
				t.Fatal(err)
			}
			if _, err := c.Resources(j); err != nil {
				t.Fatal(err)
			}
			for _, owners := range []bool{false, true} {
				j, got := newJob()
				if mustRun(t, j, Options{Owners: owners}); !slices.Equal(got, want) {
					t.Errorf("the results differ, with owners %t", owners)
				}
			}
		})
	}
}

// NVIDIA's compiler got each of these wrong until the emitter worked round its fault.
func TestKernelsThatWereMiscompiledAgreeWithTheSimulator(t *testing.T) {
	inEachBuild(t, func(t *testing.T, o Options) {
		for _, seed := range []int{20, 330, 350, 1132} {
			newJob := randomJob(t, random.Basic(seed))
			j, want := newJob()
			if _, err := sim.Run(context.Background(), j, sim.Options{}); err != nil {
				t.Fatal(err)
			}
			j, got := newJob()
			if mustRun(t, j, o); !slices.Equal(got, want) {
				t.Errorf("random kernel %d differs", seed)
			}
		}
	})
}
