package gpu

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/report"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// assumedRegisters is what the simulator assumes that a thread uses.
const assumedRegisters = 32

// attempt is one launch on its way from a Config to a Run.
type attempt struct {
	Config
	inSweep bool

	notebook host.Notebook
	launch   *record.Launch
	job      *job.Job
	// misuse is why no shape could have been launched: a mistake in the call, or a device that failed.
	misuse error
}

func (a *attempt) run(kernel any, args []any) *Run {
	a.notebook = host.Current()
	a.launch = &record.Launch{Kernel: "kernel", Device: T4.spec}
	refusal, err := a.prepare(kernel, args)
	if refusal == nil && err == nil {
		err = a.execute()
	}
	if ctx := a.notebook.Context(); err != nil && ctx.Err() != nil {
		panic(ctx.Err())
	}
	if err != nil {
		a.misuse, refusal = err, report.Refusal(err.Error(), "")
	}
	if refusal != nil {
		l := a.launch
		l.Refused, l.Checked, l.Threads, l.Findings = true, false, 0, []record.Finding{*refusal}
		l.WhyUnchecked = "The launch was refused, so nothing ran."
	}
	if a.Device == nil || a.Device.spec == nil {
		a.Device = T4
	}
	return newRun(a.launch, a.Device, a.job)
}

// prepare makes the job, unless the device refuses it or the call is wrong.
func (a *attempt) prepare(kernel any, args []any) (refusal *record.Finding, err error) {
	if err := a.checkOptions(); err != nil {
		return nil, err
	}
	l := a.launch
	l.Device = a.Device.spec
	if l.Grid, err = sizeOf("grid", a.Grid); err != nil {
		return nil, err
	}
	if l.Block, err = sizeOf("block", a.Block); err != nil {
		return nil, err
	}
	source, err := sourceOf(a.notebook, kernel)
	if err != nil {
		return nil, err
	}
	if name := source.Closure.Func.Name; name != "" {
		l.Kernel = name
	}
	if refusal := report.Shape(l.Shape); refusal != nil {
		return refusal, nil
	}
	if a.job, err = bind.Job(source, args, l.Shape); err != nil {
		return nil, err
	}
	a.job.Seed, a.job.FastMath, a.job.MaxRegisters = a.Seed, a.FastMath, a.MaxRegisters
	l.Threads, l.SharedBytes, l.Arrays = l.Grid.Count()*l.Block.Count(), a.job.SharedBytes, arraysOf(a.job)
	if refusal := report.Shared(l.Device, l.SharedBytes, a.SharedOptIn); refusal != nil {
		return refusal, nil
	}
	if err := a.findResources(); err != nil {
		return nil, err
	}
	l.Occupancy = l.Device.Occupancy(l.Block.Count(), l.Registers, l.SharedBytes)
	return report.Registers(l.Block.Count(), l.Registers), nil
}

func (a *attempt) checkOptions() (err error) {
	switch {
	case a.Device == nil:
		if a.Device, err = current(); err != nil {
			return err
		}
	case a.Device.spec == nil:
		return errNoDevice
	}
	if min(a.Registers, a.MaxRegisters) < 0 || max(a.Registers, a.MaxRegisters) > device.MaxRegisters {
		return fmt.Errorf("the Config has Registers %d and MaxRegisters %d, but a thread has from 1 to %d registers; 0 is the default",
			a.Registers, a.MaxRegisters, device.MaxRegisters)
	}
	return nil
}

func (a *attempt) findResources() error {
	l := a.launch
	if card := a.Device.card; card != nil {
		used, err := card.Resources(a.job)
		l.Registers, l.LocalBytes = used.Registers, used.LocalBytes
		return err
	}
	if l.Registers, l.RegistersAssumed = a.Registers, true; l.Registers == 0 {
		l.Registers = assumedRegisters
	}
	if a.MaxRegisters > 0 {
		l.Registers = min(l.Registers, a.MaxRegisters)
	}
	return nil
}

// sizeOf reads a grid, block or size.
func sizeOf(what string, size any) (record.Dim, error) {
	if d, ok := size.(Dim3); ok {
		return record.Dim(d), nil
	}
	switch v := reflect.ValueOf(size); {
	case v.CanInt():
		return record.Dim{X: int(v.Int()), Y: 1, Z: 1}, nil
	case v.CanUint():
		return record.Dim{X: int(min(v.Uint(), 1<<62)), Y: 1, Z: 1}, nil
	case v.CanFloat():
		return record.Dim{}, fmt.Errorf("the %s is the float %v, but it must be an int or a gpu.Dim3; gpu.Blocks(n, threadsPerBlock) divides and rounds up", what, size)
	case size == nil:
		return record.Dim{}, fmt.Errorf("the %s is missing: give an int, or gpu.Dim(x, y)", what)
	case v.Kind() == reflect.Func:
		return record.Dim{}, fmt.Errorf("the %s is a function; the order is gpu.Launch(grid, block, kernel, args...)", what)
	}
	return record.Dim{}, fmt.Errorf("the %s must be an int, or a gpu.Dim3 such as gpu.Dim(16, 16), not %T", what, size)
}

func sourceOf(notebook host.Notebook, kernel any) (bind.Source, error) {
	if k, ok := kernel.(*Kernel); ok {
		if source := k.source(); source.Closure != nil {
			return source, nil
		}
		return bind.Source{}, errors.New("that gpu.Kernel is empty; check the error from gpu.Compile")
	}
	v := reflect.ValueOf(kernel)
	if v.Kind() != reflect.Func {
		return bind.Source{}, fmt.Errorf("the kernel must be a func(t gpu.Thread, ...), not %T; the order is gpu.Launch(grid, block, kernel, args...)", kernel)
	}
	if v.IsNil() {
		return bind.Source{}, errors.New("the kernel is a nil func")
	}
	program := notebook.Program()
	if program == nil {
		return bind.Source{}, errors.New("outside a notebook a func has no source to compile for the GPU; get the kernel from gpu.Compile")
	}
	closure, ok := program.Open(v)
	if !ok {
		return bind.Source{}, errors.New("the kernel must be a function written in a cell, whose first parameter is a gpu.Thread")
	}
	return bind.Source{Program: program, Closure: closure}, nil
}

// arraysOf lists a job's slices and buffers.
func arraysOf(j *job.Job) []*record.Array {
	memory, arrays := make([]record.Memory, len(j.Memory)), make([]*record.Array, 0, len(j.Args))
	for i := range j.Memory {
		a := &j.Memory[i]
		memory[i] = record.Memory{Buffer: a.Buffer, Host: unsafe.Pointer(unsafe.SliceData(a.Host)), Size: a.Size(), Unit: a.Unit}
	}
	for i, param := range j.Kernel.Params {
		if arg := j.Args[i]; param.Var.Of.Kind == ir.Slice {
			arrays = append(arrays, &record.Array{
				Name: param.Var.Name, Output: param.Use.Changes(), Memory: &memory[arg.Memory],
				Offset: arg.Offset, ElemSize: param.Var.Of.Elem.Size, Len: arg.Len,
			})
		}
	}
	return arrays
}
