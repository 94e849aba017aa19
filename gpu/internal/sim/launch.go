package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/native"
	"warpbook/gpu/internal/sim/watch"
	"warpbook/internal/run/device"
)

// launch is one run of a job under one plan: what its workers have in common.
type launch struct {
	*job.Job
	plan
	ctx     context.Context
	options Options
	program *program
	memory  *memory
	native  *native.Plan // if it is checked

	regions []*watch.Region
	claims  []*watch.Claims   // by region
	ids     []int             // of the allocations, in raw pointers
	targets map[int64]*target // by id
	params  []byte
	paramAt []int

	blockOrder, warpOrder shuffle
	shuffled              int  // how many blocks start in blockOrder; the rest are in ascending order
	turns                 bool // warps and blocks take turns wherever they can see each other

	examined []int            // the blocks of the sample
	known    []evidence.Cause // by region: the kind of race that they have in it, if any

	threadWork []int // by thread, if it is counted

	sums          turnstile
	claimed, work atomic.Int64
	stop          atomic.Pointer[error]
	lastProgress  time.Time
}

func newLaunch(ctx context.Context, j *job.Job, o Options, p *program, m *memory, plan plan) *launch {
	l := &launch{Job: j, plan: plan, ctx: ctx, options: o, program: p, memory: m, regions: regions(j, o.Checked)}
	l.sums.moved.L = &l.sums.Mutex
	l.params, l.paramAt = parameters(j)
	if o.countThreadWork {
		l.threadWork = make([]int, j.Grid.Count()*j.Block.Count())
	}
	if p.hasRaw {
		l.findTargets()
	}
	if o.Checked {
		if o.trial == nil {
			l.native = p.nativeFor(j)
		}
		for _, r := range l.regions {
			l.claims = append(l.claims, watch.NewClaims(r, l.machines()))
		}
	}
	if plan.narrow || plan.ordered || plan.interleaved {
		if l.shuffled = j.Grid.Count(); p.Waits {
			_, l.shuffled, _ = l.capacity()
		}
		l.blockOrder, l.turns = newShuffle(l.shuffled, j.Seed, 1), plan.interleaved || plan.narrow && p.takesTurns()
	}
	return l
}

func (l *launch) run() (*Result, error) {
	if l.narrow || l.interleaved || l.sampled || l.program.oneAtomic {
		l.warpOrder = newShuffle(device.Warps(l.Block.Count()), l.Seed, 2)
	}
	machines := make([]*machine, l.machines())
	if l.sampled {
		l.drive(machines, l.workers)
	}
	var others sync.WaitGroup
	for i := 1; i < l.workers; i++ {
		others.Go(func() { l.drive(machines, i) })
	}
	l.drive(machines, 0)
	others.Wait()
	if !l.lastProgress.IsZero() && l.options.Progress != nil {
		l.options.Progress(l.Grid.Count(), l.Grid.Count())
	}
	if err := l.stop.Load(); err != nil {
		for i := range l.detected {
			prover := machines[0].regions[observedSpaces+i].prover
			l.detected[i] = l.detected[i] || prover != nil && prover.Failed()
		}
		if errors.Is(*err, errUnproven) {
			defer l.release(machines)
		}
		return nil, stopped(*err, machines)
	}
	defer l.release(machines)
	return l.collect(machines), nil
}

// release keeps the machines for the next run.
func (l *launch) release(machines []*machine) {
	for _, m := range machines {
		m.end()
		l.program.pool(m.narrow).Put(m)
	}
}

// machines is how many there are: one for each worker, and one for a sample.
func (l *launch) machines() int { return l.workers + int(truth(l.sampled)) }

// drive makes the nth machine and runs blocks on it until none are left. What is allocated
// here lies apart from other workers' memory, so they do not fight over cache lines.
func (l *launch) drive(machines []*machine, n int) {
	m := l.program.machine(l.Block, l.narrow || n == l.workers)
	machines[n] = m
	m.begin(l, n)
	defer func() {
		if r := recover(); r != nil {
			l.fail(fmt.Errorf("this is a bug in Warpbook's simulator, not in your kernel: %v\n%s", r, debug.Stack()))
		}
	}()
	if l.stop.Load() != nil {
		return
	}
	if l.narrow || l.interleaved {
		m.interleave()
		m.poll()
		return
	}
	if m.narrow {
		if !l.examine(m) {
			l.fail(errUnproven)
		}
		m.poll()
		return
	}
	blocks := int64(l.blocks())
	batch := min(max(1, blocks/int64(16*l.workers)), 512)
	if row := int64(l.Grid.X); row <= 512 && blocks/row >= int64(4*l.workers) {
		batch = (batch + row - 1) / row * row // a tape holds within a row, so one worker should have all of it
	}
	for {
		end := l.claimed.Add(batch)
		m.batch = end/batch - 1
		for i := end - batch; i < min(end, blocks); i++ {
			block := int(i)
			if l.ordered || l.onlyBlocks() != nil {
				block = l.nthBlock(block)
			}
			if !slices.Contains(l.examined, block) && !m.runOrReplay(block) {
				return
			}
		}
		if m.finishBatch(); end >= blocks {
			m.dropTape()
			m.poll()
			return
		}
	}
}

func (l *launch) fail(err error) {
	l.stop.CompareAndSwap(nil, &err)
	l.sums.open(math.MaxInt64)
}

// pollWork is how much work a machine does between looks at the outside world: well
// under a millisecond's worth.
const pollWork = 1 << 18

const progressInterval = 250 * time.Millisecond

// poll reports whether the launch should go on.
func (m *machine) poll() bool {
	l := m.launch
	work := l.work.Add(m.work - m.polled)
	if err := l.ctx.Err(); err != nil {
		l.fail(err)
	} else if l.options.Budget > 0 && work > l.options.Budget {
		l.fail(ErrOverBudget)
	} else if l.options.BlockBudget > 0 && m.work-m.workAtFinish > l.options.BlockBudget {
		l.fail(ErrEndless)
	} else if l.options.trial != nil && !l.options.trial.GoOn && m.log.SpoilsResults() {
		l.fail(ErrMistaken)
	} else if m.unproven() {
		l.fail(errUnproven)
	}
	if m.leads && m.work-m.polled >= pollWork && l.options.Progress != nil {
		l.reportProgress(m)
	}
	m.polled, m.stopped = m.work, l.stop.Load() != nil
	return !m.stopped
}

func (l *launch) reportProgress(m *machine) {
	now := time.Now()
	if m.started.IsZero() {
		m.started = now
	}
	if now.Sub(m.started) > time.Second && now.Sub(l.lastProgress) > progressInterval {
		l.lastProgress = now
		l.options.Progress(min(m.finished*l.workers, l.Grid.Count()-1), l.Grid.Count())
	}
}
