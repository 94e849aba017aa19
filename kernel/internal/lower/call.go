package lower

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
)

func (p *printer) operands(values []ssa.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = p.operand(v)
	}
	return names
}

// results prints a call, and returns new variables with its results.
func (p *printer) results(callee string, out []reflect.Type, args ...string) []string {
	names := make([]string, len(out))
	for i, t := range out {
		names[i] = p.newVariable(t)
	}
	p.assignCall(names, out, callee, args...)
	return names
}

func (p *printer) assignCall(names []string, out []reflect.Type, callee string, args ...string) {
	switch call := fmt.Sprintf("%s(%s)", callee, strings.Join(args, ", ")); {
	case len(out) == 0:
		p.line("%s", call)
	case len(out) == 1 && out[0].Kind() == reflect.Func:
		// Without the brackets the interpreter would make the variable read-only.
		p.line("%s = (%s)", names[0], call)
	default:
		p.line("%s = %s", strings.Join(names, ", "), call)
	}
}

func (p *printer) callee(fn *ssa.Function) string {
	return p.once(fn, func() string { return p.symbol(p.declaredFunc(fn, p.pos)) })
}

// target reduces any call to a func value, its layout, and its arguments.
func (p *printer) target(call *ssa.CallCommon) (callee string, layout reflect.Type, args []string) {
	switch fn := call.Value.(type) {
	case *ssa.Builtin:
		builtin := p.builtinFunc(fn, call, p.pos)
		callee, layout = p.symbol(builtin), builtin.Type()
	case *ssa.Function:
		callee, layout = p.callee(fn), p.funcLayout(fn.Signature)
	default:
		callee, layout = p.operand(fn), p.layout(fn.Type())
	}
	if call.IsInvoke() {
		invoker := p.invoker(call)
		callee, layout = p.symbol(invoker), invoker.Type()
	}
	for i, v := range arguments(call) {
		args = append(args, p.cast(p.operand(v), p.layout(v.Type()), layout.In(i)))
	}
	return callee, layout, args
}

func (p *printer) callInstruction(v *ssa.Call) {
	call := v.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok && p.inlineBuiltin(v, builtin.Name(), call.Args) {
		return
	}
	callee, layout, args := p.target(call)
	if _, isSymbol := p.symbols[callee]; !isSymbol {
		p.failIf(callee+" == nil", machine.NilDereference)
	}
	if layout.IsVariadic() {
		args[len(args)-1] += "..."
	}
	p.recordPos()
	p.names[v] = p.results(callee, slices.Collect(layout.Outs()), args...)
	if p.mayBlock(call) {
		p.safepoint()
	}
}

// mayBlock reports whether a call can outlast an interrupt, and then return.
func (p *printer) mayBlock(call *ssa.CallCommon) bool {
	switch fn := call.Value.(type) {
	case *ssa.Builtin, *ssa.MakeClosure:
		return false
	case *ssa.Function:
		return p.isCompiled(fn) && !strings.HasPrefix(declaration(fn).Pkg().Path(), "math")
	}
	return true
}

func (p *printer) deferCall(v *ssa.Defer) {
	stack := p.zero(unsafePointerType)
	if v.DeferStack != nil {
		stack = p.operand(v.DeferStack)
	}
	p.laterCall(machine.Defer, v.Common(), []reflect.Type{unsafePointerType}, []string{stack})
}

// laterCall passes a call's function and arguments to body, after some others.
func (p *printer) laterCall(body forge.Body, call *ssa.CallCommon, in []reflect.Type, first []string) {
	if call.IsInvoke() {
		p.failIf(p.operand(call.Value)+" == nil", machine.NilDereference)
	}
	callee, layout, args := p.target(call)
	in = slices.AppendSeq(append(in, layout), layout.Ins())
	p.recordPos()
	p.results(p.runtimeFunc(body, in), nil, slices.Concat(first, []string{callee}, args)...)
}

// inlineBuiltin prints the built-in functions that the interpreter can do by itself.
func (p *printer) inlineBuiltin(v *ssa.Call, name string, args []ssa.Value) bool {
	if len(args) == 0 {
		return false
	}
	t := p.layout(args[0].Type())
	switch name {
	case "len", "cap":
		if t.Kind() == reflect.Pointer {
			p.set(v, "%s", p.literal(reflect.ValueOf(t.Elem().Len())))
		} else {
			p.set(v, "%s(%s)", name, p.variable(args[0]))
		}
	case "append":
		if t != p.layout(args[1].Type()) {
			return false
		}
		p.set(v, "append(%s, %s...)", p.operand(args[0]), p.operand(args[1]))
	case "min", "max":
		if t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 {
			return false // NaN and the sign of zero need care
		}
		p.set(v, "%s", p.operand(args[0]))
		for _, other := range p.operands(args[1:]) {
			p.line("if %s %s %s { %[1]s = %[3]s }", p.register(v), map[string]string{"min": ">", "max": "<"}[name], other)
		}
	case "ssa:wrapnilchk":
		p.names[v] = []string{p.operand(args[0])}
		p.failIf(p.operand(args[0])+" == nil", machine.NilReceiver(printedName(elem(v.Type())), p.fn.Name()))
	default:
		return false
	}
	return true
}
