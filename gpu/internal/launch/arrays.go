package launch

import (
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/record"
)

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

// eachMemory visits the record of each allocation that a slice parameter is in.
func (a *attempt) eachMemory(visit func(allocation int, m *record.Memory)) {
	arrays := a.launch.Arrays
	for i, param := range a.job.Kernel.Params {
		if param.Var.Of.Kind == ir.Slice {
			visit(a.job.Args[i].Memory, arrays[0].Memory)
			arrays = arrays[1:]
		}
	}
}
