package gpu

import (
	"errors"
	"fmt"

	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/cuda/emit"
	"warpbook/gpu/internal/report"
	"warpbook/internal/cell/host"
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
// compiler gives its kernel on its device, where the simulator only estimated them. It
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
	launch.RegistersWanted = 0
	launch.Occupancy = launch.Device.Occupancy(launch.Block.Count(), launch.Registers, launch.SharedBytes)
	if refusal := report.Registers(launch.Language, launch.Block.Count(), launch.Registers); refusal != nil && !launch.Refused {
		launch.Findings = append([]record.Finding{*refusal}, launch.Findings...)
	}
	compiled := newRun(&launch, r.Device, r.job)
	compiled.text = r.text
	return compiled, nil
}

// tellIfTooManyRegisters warns of a launch that a card might refuse. It is no finding, since
// it would then depend on whether a machine has NVRTC, and so would grades.
func tellIfTooManyRegisters(run *Run) {
	launch := record.Of(run)
	if launch.RegistersWanted == 0 || !firstTelling(run) {
		return
	}
	needs := fmt.Sprintf("may need about %d registers a thread", launch.RegistersWanted)
	if used, err := cuda.Compile(run.job, launch.Device); err == nil && used.Registers <= launch.Registers {
		return
	} else if err == nil {
		needs = fmt.Sprintf("needs %d registers a thread", used.Registers)
	}
	host.Current().Notice(fmt.Sprintf("%s %s, and a card refuses a block of %d threads with more than %d. Use smaller blocks, or set Config.MaxRegisters.",
		launch.Kernel, needs, launch.Block.Count(), launch.Registers))
}
