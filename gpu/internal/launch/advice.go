package launch

import (
	"context"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/repair"
	"warpbook/gpu/internal/replay"
	"warpbook/gpu/internal/report"
	"warpbook/gpu/internal/sim"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// findings words what a back end saw. Without the launch's inputs no fix is tried.
func (a *attempt) findings(result *sim.Result) []record.Finding {
	incidents := result.Incidents
	if result.Profile != nil { // it was checked
		incidents = append(incidents, repair.Hints(a.job, result.Branches)...)
	}
	return report.Findings(a.job, incidents, advisor{a.ctx, repair.Launch{Job: a.job, Inputs: result.Inputs, Work: result.Work, Incidents: incidents}})
}

// advisor implements [evidence.Advisor].
type advisor struct {
	ctx    context.Context
	launch repair.Launch
}

func (a advisor) Fix(mistakes []evidence.Incident) evidence.Fix {
	return repair.Find(a.ctx, a.launch, mistakes)
}

func (a advisor) Index(pos source.Pos) (evidence.Index, bool) {
	return repair.Index(a.launch.Job.Kernel, pos)
}

func (a advisor) Working(i *evidence.Incident, p evidence.Party) evidence.Working {
	return replay.Working(a.ctx, a.launch.Job, a.launch.Inputs, i, p)
}
