package code

import (
	"fmt"
	"strings"

	"warpbook/gpu/internal/ir"
)

// String lists the program, an instruction to a line, for tests and debugging. A register
// that holds an input is shown as that input.
func (p *Program) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d registers, %d bytes of frame\n", p.Registers-len(p.Inputs), p.Frame)
	for pc := range p.Code {
		in, result := &p.Code[pc], ""
		if in.Dst != 0 {
			result = p.register(in.Dst) + " = "
		}
		fmt.Fprintf(&out, "%3d  %s\n", pc, strings.TrimSpace(result+mnemonic(in)+" "+strings.Join(p.operands(in), ", ")))
	}
	return out.String()
}

func mnemonic(in *Instr) string {
	name := in.Op.String()
	switch in.Op {
	case Apply, Compare:
		name = in.Func.Name
	case Logic:
		name += "." + in.Logic.String()
	case Load, Store:
		if name += fmt.Sprint(8 * in.Cell.Width); int(in.Request) != in.Cell.Width {
			name += fmt.Sprint(".request", 8*int(in.Request))
		}
	case Atomic:
		name += "." + in.Atomic.String()
	case Warp:
		name = in.Warp.String()
	default:
	}
	if in.Not {
		return "not " + name
	}
	return name
}

func (p *Program) operands(in *Instr) (list []string) {
	if in.Op.Addresses() {
		list = append(list, p.addressOf(in))
	}
	for _, r := range []Reg{in.A, in.B, in.C, in.D}[:ops[in.Op].operands] {
		list = append(list, p.register(r))
	}
	for _, r := range in.Args {
		list = append(list, p.register(r))
	}
	switch in.Op {
	case Store, Atomic:
		list = append(list, p.register(in.D))
	case Branch, Jump:
		list = append(list, fmt.Sprint("→", in.Target))
	case Repeat:
		list = append(list, fmt.Sprint("→", in.Loop.Head))
	case Line:
		list = append(list, fmt.Sprint(in.Site.Pos.Line))
	default:
	}
	return list
}

func (p *Program) addressOf(in *Instr) string {
	text := "[" + p.register(in.A)
	if in.Offset != 0 {
		text += fmt.Sprint(" + ", in.Offset)
	}
	if in.Unbounded && in.Scale != 0 {
		text += fmt.Sprintf(" + %d·%s", in.Scale, p.register(in.B))
	} else if in.Scale != 0 {
		text += fmt.Sprintf(" + %d·(%s < %s)", in.Scale, p.register(in.B), p.register(in.C))
	}
	return text + "]"
}

func (p *Program) register(r Reg) string {
	if int(r) >= len(p.Inputs) {
		return fmt.Sprint("r", int(r)-len(p.Inputs))
	}
	switch in := p.Inputs[r]; in.From {
	case Constant:
		return fmt.Sprint(in.Value)
	case Builtin:
		return ir.ExprString(&ir.Builtin{Name: in.Named, Axis: in.Index})
	case ParamScalar:
		return strings.TrimSuffix(fmt.Sprint(p.Kernel.Params[in.Index].Var.Name, "@", in.Value), "@0")
	case ParamAddress:
		return "&" + p.Kernel.Params[in.Index].Var.Name
	case ParamLen:
		return "len(" + p.Kernel.Params[in.Index].Var.Name + ")"
	case SharedAddress:
		return "&" + p.Kernel.Shared[in.Index].Name
	case ParamRaw:
		return "raw(" + p.Kernel.Params[in.Index].Var.Name + ")"
	case SharedRaw:
		return "raw(" + p.Kernel.Shared[in.Index].Name + ")"
	case SharedLen:
		return "len(" + p.Kernel.Shared[in.Index].Name + ")"
	default:
		return "&frame"
	}
}
