package gpu

import (
	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/ckernels"
	"warpbook/gpu/internal/gofront"
	"warpbook/internal/cell/typed"
)

func init() { typed.CheckKernel = gofront.Check }

// Kernel is a GPU kernel made by [Compile], or a __global__ function of a CUDA C cell.
// Launch it as you would a function in a cell.
type Kernel struct {
	held bind.Source
	c    *ckernels.Kernel
	text string // of c's cell
}

// Compile returns the kernel with the given name in some Go source. It is for compiled
// Go programs and tests, whose functions have no source at run time; a cell launches
// its functions directly. It needs no Go toolchain.
//
// The package clause and the imports of gpu, fmt, math and math/bits may be left out.
// A generic kernel is named with its type arguments, as in "scale[float32]". A struct
// that is passed to the kernel must have the same field types as the one in the source.
// Package-level variables must be initialized with constants.
func Compile(source, name string) (*Kernel, error) {
	program, closure, err := gofront.Source(source, name)
	if err != nil {
		return nil, err
	}
	if _, err := gofront.Unbound(program, closure); err != nil {
		return nil, err
	}
	return &Kernel{held: bind.Source{Program: program, Closure: closure}}, nil
}

// source has a nil Closure if k did not come from Compile.
func (k *Kernel) source() bind.Source {
	if k == nil {
		return bind.Source{}
	}
	return k.held
}
