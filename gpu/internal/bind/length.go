package bind

import (
	"encoding/binary"
	"fmt"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
	"warpbook/gpu/internal/job"
)

// evaluate returns the value of a scalar that is known at launch: see ir.Shared.
func evaluate(j *job.Job, e ir.Expr) (*ir.Const, error) {
	switch e := e.(type) {
	case *ir.Const:
		return e, nil
	case *ir.Builtin:
		size := j.Block
		if e.Name == ir.GridDim {
			size = j.Grid
		}
		return ir.Int([...]int{size.X, size.Y, size.Z}[e.Axis]), nil
	case *ir.Len:
		return ir.Int(argOf(j, e.X).Len), nil
	case *ir.Var, *ir.Member, *ir.Index:
		memory, err := memoryOf(j, e)
		if err != nil {
			return nil, err
		}
		var word [8]byte
		copy(word[:e.Type().Size], memory)
		return fold.Int(e.Type().Kind, binary.LittleEndian.Uint64(word[:])), nil
	}
	var operands []*ir.Const
	for _, operand := range e.Operands() {
		c, err := evaluate(j, operand)
		if err != nil {
			return nil, err
		}
		operands = append(operands, c)
	}
	return fold.Apply(e, operands)
}

func argOf(j *job.Job, param ir.Expr) job.Arg {
	return j.Args[slices.IndexFunc(j.Kernel.Params, func(p *ir.Param) bool { return ir.Expr(p.Var) == param })]
}

// memoryOf returns the bytes of a parameter from where e begins.
func memoryOf(j *job.Job, e ir.Expr) ([]byte, error) {
	switch e := e.(type) {
	case *ir.Member:
		memory, err := memoryOf(j, e.X)
		if err != nil {
			return nil, err
		}
		return memory[e.X.Type().Fields[e.Field].Offset:], nil
	case *ir.Index:
		memory, err := memoryOf(j, e.X)
		if err != nil {
			return nil, err
		}
		i, err := evaluate(j, e.I)
		if err != nil {
			return nil, err
		}
		if length := e.X.Type().Len; i.Bits >= uint64(length) {
			return nil, fmt.Errorf("%s[%d] is out of range (len %d)", e.Name, int64(i.Bits), length)
		}
		return memory[int(i.Bits)*e.Type().Size:], nil
	}
	return argOf(j, e).Value, nil
}
