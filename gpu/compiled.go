package gpu

import (
	"errors"

	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/cuda/emit"
	"warpbook/gpu/internal/report"
	"warpbook/internal/run/record"
)

var errNotCompiled = errors.New("the launch was refused before its kernel was compiled")

// CUDA returns the kernel as plain CUDA C, with the names that it has in Go. For a
// kernel that was written in CUDA C it returns the text of its cell.
func (r *Run) CUDA() string {
	if r.record(); r.text != "" {
		return r.text
	}
	if r.job == nil {
		failOn("RunError", errNotCompiled)
	}
	return emit.Plain(r.job)
}

// Compiled returns the run with the Registers, LocalBytes and Occupancy that NVIDIA's
// compiler gives its kernel on its device, where the simulator only assumed them. It
// needs NVRTC but no card, and the error says how to get NVRTC. If the kernel needs too
// many registers for its block, the result has a [BadLaunch] finding.
func (r *Run) Compiled() (*Run, error) {
	launch := *r.record()
	if r.job == nil {
		return r, errNotCompiled
	}
	if !launch.Device.Simulated {
		return r, nil
	}
	used, err := cuda.Compile(r.job, launch.Device)
	if err != nil {
		return r, err
	}
	launch.Registers, launch.LocalBytes, launch.RegistersAssumed = used.Registers, used.LocalBytes, false
	launch.Occupancy = launch.Device.Occupancy(launch.Block.Count(), launch.Registers, launch.SharedBytes)
	if refusal := report.Registers(launch.Language, launch.Block.Count(), launch.Registers); refusal != nil && !launch.Refused {
		launch.Findings = append([]record.Finding{*refusal}, launch.Findings...)
	}
	compiled := newRun(&launch, r.Device, r.job)
	compiled.text = r.text
	return compiled, nil
}
