package devicecode

import (
	"cmp"
	"encoding/binary"
	"slices"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
)

// Memory is a program's memory as a kernel sees it.
type Memory interface {
	// Find returns the allocation that an address is into, if the device can reach it.
	Find(address uint64) (job.Allocation, bool)
	// All returns every such allocation.
	All() []job.Allocation
	// Global returns the address of a variable.
	Global(v *tree.Var) uint64
	// Explain and Printf are as in job.Job.
	Explain(address uint64) string
	Printf(format string, args []uint64) []byte
}

// Call is a kernel with its arguments. It is a launch.Kernel.
type Call struct {
	kernel      *Kernel
	sharedBytes int
	args        [][]byte
	memory      Memory

	children []Child
	prints   int
}

// Call takes the bytes of dynamic shared memory, and those of each argument.
func (k *Kernel) Call(sharedBytes int, args [][]byte, memory Memory) *Call {
	return &Call{kernel: k, sharedBytes: sharedBytes, args: args, memory: memory}
}

// Name is the kernel's, with its template arguments.
func (c *Call) Name() string { return c.kernel.IR.Name }

// Language is C.
func (*Call) Language() language.Language { return language.C }

// Job lays out the launch's arguments and memory.
func (c *Call) Job(shape record.Shape) (*job.Job, error) {
	k := c.kernel
	j := &job.Job{Shape: shape, Kernel: k.IR, Args: make([]job.Arg, len(k.inputs)), Printf: c.printf, Explain: c.memory.Explain}
	j.Call = &job.Call{Text: k.text, Args: c.args, DynamicBytes: c.sharedBytes}
	for i, from := range k.inputs {
		param := k.IR.Params[i]
		var bytes []byte
		if from.global != nil {
			bytes = binary.LittleEndian.AppendUint64(nil, c.memory.Global(from.global))
		} else {
			bytes = c.args[from.argument][from.offset:]
		}
		if param.Var.Of.Kind == ir.Slice {
			j.Args[i] = c.pointer(j, param, binary.LittleEndian.Uint64(bytes))
		} else {
			j.Args[i].Value = bytes
		}
	}
	if k.elsewhere.Use != 0 {
		for _, a := range c.memory.All() {
			add(j, a, k.elsewhere.Use, k.elsewhere.Unit)
		}
	}
	j.Shared, j.SharedBytes = k.layOutShared(c.sharedBytes)
	return j, nil
}

func (c *Call) pointer(j *job.Job, param *ir.Param, address uint64) job.Arg {
	elem := param.Var.Of.Elem
	unit := cmp.Or(param.Unit, elem.Unit())
	if a, ok := c.memory.Find(address); ok {
		_, offset := ir.SplitRaw(address)
		if offset != 0 {
			unit = min(unit, offset&-offset)
		}
		if at := add(j, a, param.Use, unit); offset >= 0 && offset <= a.Size() {
			return job.Arg{Memory: at, Offset: offset, Len: (a.Size() - offset) / elem.Size}
		}
	}
	j.Memory = append(j.Memory, job.Allocation{Unit: unit})
	return job.Arg{Memory: len(j.Memory) - 1, Address: address}
}

// add puts an allocation in a job, unless it is there, and returns its index.
func add(j *job.Job, a job.Allocation, use ir.Use, unit int) int {
	at := slices.IndexFunc(j.Memory, func(known job.Allocation) bool { return known.ID == a.ID })
	if at < 0 {
		a.Unit, a.Use, at = unit, 0, len(j.Memory)
		j.Memory = append(j.Memory, a)
	}
	known := &j.Memory[at]
	known.Use, known.Unit = known.Use|use, min(known.Unit, unit)
	if size := known.Size(); size > 0 {
		known.Unit = min(known.Unit, size&-size)
	}
	return at
}

// layOutShared puts the static arrays first, and then the dynamic bytes.
func (k *Kernel) layOutShared(dynamic int) (arrays []job.SharedArray, bytes int) {
	arrays = make([]job.SharedArray, len(k.IR.Shared))
	for i, s := range k.IR.Shared {
		if !s.Dynamic {
			arrays[i] = job.SharedArray{Offset: ir.AlignUp(bytes, k.aligns[i]), Len: int(s.Len.(*ir.Const).Bits)}
			bytes = arrays[i].Offset + arrays[i].Len*s.Elem.Size
		}
	}
	for i, s := range k.IR.Shared {
		if s.Dynamic {
			bytes = ir.AlignUp(bytes, ir.MaxRequest)
			arrays[i] = job.SharedArray{Offset: bytes, Len: dynamic / s.Elem.Size}
		}
	}
	return arrays, bytes + dynamic
}

// StaticSharedBytes is the shared memory that a block needs before any dynamic bytes.
func (k *Kernel) StaticSharedBytes() int {
	_, bytes := k.layOutShared(0)
	return bytes
}

// Unlaunched is a job that serves only to compile the kernel for a card.
func (k *Kernel) Unlaunched() *job.Job { return &job.Job{Kernel: k.IR, Call: &job.Call{Text: k.text}} }
