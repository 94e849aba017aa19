// Package scalar is a register machine for host code: one thread, unboxed values, checked pointers.
//
// A register has 64 bits. A narrower integer is kept extended by its own signedness, a float32 as
// its bits with zeros above, and a bool as 0 or 1. A function's constants are registers too, with
// negative numbers, so that each operation has one form.
//
// A pointer names its allocation (see [Pointer]), and every access is checked against that, so no
// program can reach the memory of the process that runs it. Memory that nothing has written holds
// [Unwritten]. A load that finds that is reported; a write to any byte of an aligned 4 counts for all.
//
// The machine knows no source language. It tells a [Monitor] what went wrong, and that finds the words.
package scalar

import (
	"fmt"
	"slices"
	"strings"
)

// Reg is a register of a function's frame. The parameters come first, from 0.
type Reg int32

// Instr is an instruction.
type Instr struct {
	Op      Op
	K       uint16 // a scale, a number of arguments, or the steps that a jump counts for
	A, B, C Reg
}

// Pos is a place in the source, in the front end's own numbering. Zero is in a library.
type Pos uint32

// Site is what an instruction came from.
type Site struct {
	Pos  Pos
	Name string // of the variable or array that it concerns
}

// Native is a function written in Go. It may call back into m, and panic to end the run.
type Native func(m *Machine, args []uint64) uint64

// Function is code, or a native.
type Function struct {
	Name   string
	Params int
	Native Native

	// Only a Builder sets these, since the machine trusts them.
	code      []Instr
	sites     []Site   // one for each instruction
	args      []Reg    // of all its calls
	constants []uint64 // the registers from -len up to -1
	registers int
	firstPart Reg // the registers from here on are parts of objects
}

// Global is an allocation that exists from the start.
type Global struct {
	Site
	Kind Kind
	Size int
	Data []byte // its first bytes; the rest are zero
}

// Program is what a Machine runs.
type Program struct {
	Functions []*Function
	Globals   []Global
	Pointers  map[Pointer]*Function // the functions whose address is taken; their ids are below FirstID
}

// AddGlobal adds g and returns its address.
func (p *Program) AddGlobal(g Global) Pointer {
	p.Globals = append(p.Globals, g)
	return Start(FirstID + len(p.Globals) - 1)
}

// String prints the globals and the code.
func (p *Program) String() string {
	var b strings.Builder
	for i, g := range p.Globals {
		fmt.Fprintf(&b, "@%d: %s %s[%d]", FirstID+i, g.Kind, g.Name, g.Size)
		if len(g.Data) > 0 {
			fmt.Fprintf(&b, " = %q", g.Data)
		}
		b.WriteByte('\n')
	}
	for _, f := range p.Functions {
		if f.code == nil {
			continue
		}
		fmt.Fprintf(&b, "\nfunc %s, %d parameters\n", f.Name, f.Params)
		for pc := range f.code {
			fmt.Fprintf(&b, "%4d  %s\n", pc, p.instruction(f, pc))
		}
	}
	return b.String()
}

func (p *Program) instruction(f *Function, pc int) string {
	in := f.code[pc]
	op := operations[in.Op]
	var operands []string
	for _, r := range []Reg{in.A, in.B, in.C}[:op.registers] {
		operands = append(operands, f.register(r))
	}
	switch {
	case op.addend:
		operands = append(operands, f.register(Reg(int16(in.K))))
	case op.scaled:
		operands[2] += fmt.Sprintf("*%d", in.K)
	case op.jumps:
		operands = append(operands, fmt.Sprint("to ", pc+int(in.C)))
	case op.calls:
		if in.Op == Call {
			operands = append(operands, p.Functions[in.B].Name)
		}
		for _, r := range f.args[in.C:][:in.K] {
			operands = append(operands, f.register(r))
		}
	}
	text := strings.TrimSpace(fmt.Sprintf("%-9s %s", op.name, strings.Join(operands, ", ")))
	if name := f.sites[pc].Name; name != "" {
		text += "  ; " + name
	}
	return text
}

func (f *Function) register(r Reg) string {
	if r >= 0 {
		return fmt.Sprint("r", r)
	}
	if slices.ContainsFunc(f.code, func(in Instr) bool { return in.Op == Local && in.A == r }) {
		return fmt.Sprint("local", -r)
	}
	value := f.constants[len(f.constants)+int(r)]
	if p := Pointer(value); p.ID() >= FirstID && p.ID() < 2*FirstID && p.Offset() >= 0 {
		return strings.TrimSuffix(fmt.Sprintf("@%d+%d", p.ID(), p.Offset()), "+0")
	}
	if n := int64(value); -1<<24 < n && n < 1<<24 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%#x", value)
}
