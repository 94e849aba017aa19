package sim

import (
	"context"

	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/sim/code"
	"warpbook/internal/run/memlimit"
)

// ThreadWork runs a job that has no errors, and returns the work of each thread, by its number in
// the launch: the loop rounds that it finishes, and its accesses to anything but its own variables.
func ThreadWork(ctx context.Context, j *job.Job) ([]int, error) {
	if !memlimit.Fits(8 * int64(j.Grid.Count()) * int64(j.Block.Count())) {
		return nil, ErrTooLarge
	}
	result, err := Run(ctx, j, Options{Checked: true, PartialOutputs: true, noTapes: true, countThreadWork: true})
	if err != nil {
		return nil, err
	}
	return result.threadWork, nil
}

// addThreadWork charges the running lanes for the basic block that they start.
func (g *group) addThreadWork() {
	p, work := g.m.program, 0
	for pc := int(g.pc); pc < len(p.Code) && p.Blocks[pc] == p.Blocks[g.pc]; pc++ {
		in := &p.Code[pc]
		if in.Op == code.Repeat || in.Op == code.Atomic || (in.Op == code.Load || in.Op == code.Store) && in.Request > 0 && !in.Site.InFrame() {
			work++
		}
	}
	for lane := range g.mask.All() {
		g.m.launch.threadWork[g.thread(lane)] += work
	}
}
