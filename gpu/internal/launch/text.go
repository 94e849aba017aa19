package launch

import (
	"fmt"
	"slices"

	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/report"
	"warpbook/internal/run/record"
)

// A kernel in CUDA C goes to a card as its own text, with none of our checks in it. Its
// owners are therefore the simulator's, and one that the simulator stops stays there.

func stops(f record.Finding) bool {
	return f.Stop != 0 || f.Kind == record.OutOfRange || f.Kind == record.Fault
}

func (a *attempt) unsafeAsText() bool {
	return a.job.Call != nil && slices.ContainsFunc(a.launch.Findings, stops)
}

// onlySimulated runs the launch on the simulator, although there is a card.
func (a *attempt) onlySimulated(why cuda.NotForCard) {
	a.Device.Card = nil
	a.launch.WhyNotOnCard = fmt.Sprintf("%s runs on the simulator and not on the card, because %s.", a.launch.Kernel, why)
}

func (a *attempt) addCrash(crash *cuda.Crash) {
	if crash != nil {
		a.launch.Findings = slices.Insert(a.launch.Findings, 0, report.Crash(a.job, crash.Stop, crash.Reason, a.launch.Checked))
	}
}
