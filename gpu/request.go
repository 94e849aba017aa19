package gpu

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/ckernels"
	"warpbook/gpu/internal/launch"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// run turns a Config and what a cell passed into a launch. misuse is as in launch.Result.
func (c Config) run(kernel any, args []any, inSweep bool) (run *Run, misuse error) {
	notebook := host.Current()
	bounded, isBounded := kernel.(launch.Bounded)
	if isBounded {
		kernel = bounded.Kernel
	} else if c.Kernel != nil {
		kernel = c.Kernel
	}
	var result launch.Result
	if shape, bound, err := c.resolve(notebook, kernel, args); err != nil {
		result = launch.Misused(c.Device.spec, shape, err)
	} else {
		result = launch.Run(notebook, bound, shape, launch.Options{
			KeepValues: true,
			Device:     launch.Device{Spec: c.Device.spec, Card: c.Device.card}, Seed: c.Seed, Unchecked: c.Unchecked, FastMath: c.FastMath,
			SharedOptIn: c.SharedOptIn, Registers: c.Registers, MaxRegisters: c.MaxRegisters, InSweep: inSweep, Bounded: isBounded,
		})
	}
	if errors.Is(result.Misuse, context.Canceled) || errors.Is(result.Misuse, context.DeadlineExceeded) {
		panic(result.Misuse)
	}
	result.Record.Label = c.Label
	run = newRun(result.Record, c.Device, result.Job)
	if k, ok := kernel.(*Kernel); ok && k != nil {
		run.text = k.text
	}
	return run, result.Misuse
}

// resolve checks the call. It leaves a device in c whatever happens.
func (c *Config) resolve(notebook host.Notebook, kernel any, args []any) (shape record.Shape, bound launch.Kernel, err error) {
	if c.Device == nil {
		c.Device, err = current()
	} else if c.Device.spec == nil {
		err = errNoDevice
	}
	if err != nil {
		c.Device = T4
		return shape, nil, err
	}
	if min(c.Registers, c.MaxRegisters) < 0 || max(c.Registers, c.MaxRegisters) > device.MaxRegisters {
		return shape, nil, fmt.Errorf("the Config has Registers %d and MaxRegisters %d, but a thread has from 1 to %d registers; 0 is the default",
			c.Registers, c.MaxRegisters, device.MaxRegisters)
	}
	if shape.Grid, err = sizeOf("grid", c.Grid); err != nil {
		return shape, nil, err
	}
	if shape.Block, err = sizeOf("block", c.Block); err != nil {
		return shape, nil, err
	}
	if k, ok := kernel.(*Kernel); ok && k != nil && k.c != nil {
		return shape, ckernels.Call{Kernel: k.c, SharedBytes: c.SharedBytes, Args: args}, nil
	}
	if c.SharedBytes != 0 {
		return shape, nil, errors.New("the Config has SharedBytes, which is for a kernel in CUDA C; one in Go gives the length to gpu.Shared")
	}
	source, err := sourceOf(notebook, kernel)
	return shape, bind.Call{Source: source, Args: args}, err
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
