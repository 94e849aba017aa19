package host

import (
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

// Pictures has those that a notebook draws without being asked. They are not API, so
// package display sets them when it is initialized.
var Pictures struct {
	Summary func(launch *record.Launch) output.Content
	// Headline is Summary without the findings, for a cell that has shown them.
	Headline func(launch *record.Launch) output.Content
	// Launch is all that a CUDA C cell shows of one with --show.
	Launch func(launch *record.Launch) []output.Content
	// Findings takes a nil launch for those of host code.
	Findings func(launch *record.Launch, findings []record.Finding) output.Content
}
