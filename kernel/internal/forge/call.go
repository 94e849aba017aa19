package forge

import (
	"math"
	"reflect"
	"unsafe"
)

// Go passes the parts of arguments and results in integer and floating-point registers, in
// order, for as long as those last ("Go internal ABI specification"). So a function whose
// signature fits can be called as one that uses them all. These many exist on both processors.
const intRegisters, floatRegisters = 9, 4

type registerFunc func(a, b, c, d, e, f, g, h, i uint64, w, x, y, z float64) (_, _, _, _, _, _, _, _, _ uint64, _, _, _, _ float64)

// Operand is an argument or a result, at an offset in a block of memory.
type Operand struct {
	Offset uintptr
	Type   reflect.Type
}

// Call is a call of compiled code that is some twenty times as fast as reflect's.
type Call struct {
	args    [intRegisters + floatRegisters]uintptr // the offset for each register
	results []registerPart
}

type registerPart struct {
	Part
	register int
}

// NewCall returns nil if an operand would be passed on the stack.
func NewCall(args, results []Operand) *Call {
	in, inFits := assign(args)
	out, outFits := assign(results)
	if !inFits || !outFits {
		return nil
	}
	c := &Call{results: out}
	for _, part := range in {
		c.args[part.register] = part.Offset
	}
	return c
}

func assign(operands []Operand) (parts []registerPart, fits bool) {
	ints, floats := 0, intRegisters
	for _, operand := range operands {
		if !isRegisterAssignable(operand.Type) {
			return nil, false
		}
		for _, part := range Parts(nil, operand.Type, operand.Offset) {
			next := &ints
			if part.Kind == reflect.Float32 || part.Kind == reflect.Float64 {
				next = &floats
			}
			parts = append(parts, registerPart{part, *next})
			*next++
		}
	}
	return parts, ints <= intRegisters && floats <= intRegisters+floatRegisters
}

func isRegisterAssignable(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if !isRegisterAssignable(f.Type) {
				return false
			}
		}
	}
	return t.Kind() != reflect.Array && t.Size() > 0
}

// Do calls the func value fn. Eight bytes must be readable from each part of an argument.
//
// The block keeps the arguments alive. A pointer among the results is a mere number until it
// is stored, so nothing may be called before then: the collector then sees this frame only
// after an asynchronous preemption, when it scans conservatively.
//
//go:norace
//go:nocheckptr
func (c *Call) Do(fn, block unsafe.Pointer) {
	n := func(register int) uint64 { return *(*uint64)(unsafe.Add(block, c.args[register])) }
	x := func(register int) float64 { return math.Float64frombits(n(intRegisters + register)) }
	var r [intRegisters + floatRegisters]uint64
	var f [floatRegisters]float64
	r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], f[0], f[1], f[2], f[3] =
		(*(*registerFunc)(unsafe.Pointer(&fn)))(n(0), n(1), n(2), n(3), n(4), n(5), n(6), n(7), n(8), x(0), x(1), x(2), x(3))
	for _, part := range c.results {
		dst, src := unsafe.Add(block, part.Offset), unsafe.Pointer(&r[part.register])
		if part.register >= intRegisters {
			src = unsafe.Pointer(&f[part.register-intRegisters])
		}
		switch {
		case part.Kind == reflect.UnsafePointer:
			*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
		case part.Size == 8:
			*(*uint64)(dst) = *(*uint64)(src)
		case part.Size == 4:
			*(*uint32)(dst) = *(*uint32)(src)
		case part.Size == 2:
			*(*uint16)(dst) = *(*uint16)(src)
		default:
			*(*uint8)(dst) = *(*uint8)(src)
		}
	}
}
