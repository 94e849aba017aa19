package lower

import (
	"reflect"

	"golang.org/x/tools/go/ssa"

	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
)

// arguments gives those of a call the types of a function's parameters.
func (c *compiler) arguments(call *ssa.CallCommon, layout reflect.Type) []machine.Reg {
	args := c.operands(arguments(call)...)
	for i, arg := range args {
		args[i] = arg.As(layout.In(i))
	}
	return args
}

// callee reduces any call to a func value.
func (c *compiler) callee(call *ssa.CallCommon) machine.Reg {
	if call.IsInvoke() {
		c.CheckNil(c.operand(call.Value))
		return c.Constant(c.invoker(call))
	}
	switch fn := call.Value.(type) {
	case *ssa.Builtin:
		return c.Constant(c.builtinFunc(fn, call, c.Pos))
	case *ssa.Function:
		return c.Constant(c.declaredFunc(fn, c.Pos))
	}
	return c.operand(call.Value)
}

// laterCall returns the function and the arguments of a go or defer statement.
func (c *compiler) laterCall(call *ssa.CallCommon) []machine.Reg {
	callee := c.callee(call)
	return append([]machine.Reg{callee}, c.arguments(call, callee.Type)...)
}

// deferCall keeps a call's arguments in registers, unless the statement can run again.
func (c *compiler) deferCall(v *ssa.Defer) {
	later, stack := c.laterCall(v.Common()), c.Zero(unsafePointerType)
	if v.DeferStack != nil {
		stack = c.operand(v.DeferStack)
	}
	const mostBlocks = 500 // that are worth searching for each defer
	if v.DeferStack != nil || len(c.fn.Blocks) > mostBlocks || reachable(v.Block(), c.fn.Blocks[0])[v.Block()] {
		c.Apply("defer", machine.Defer, nil, append([]machine.Reg{stack}, later...))
		return
	}
	var discarded []machine.Reg
	for t := range later[0].Type.Outs() {
		discarded = append(discarded, c.Register(t))
	}
	for i, r := range later {
		later[i] = c.Register(r.Type)
		c.Move(later[i], r)
	}
	c.CallValue(later[0], discarded, later[1:])
	c.Defer()
}

func (c *compiler) call(v *ssa.Call) {
	call := v.Common()
	if call.IsInvoke() {
		args := c.arguments(call, c.invoker(call).Type())
		if standIn, ok := native.Lookup(call.Method.FullName()); ok {
			c.CallCompiled(standIn, c.results(v), args)
		} else {
			c.Invoke(c.methodKey(call.Method), c.entry(call.Method.Type()).Type, c.results(v), args)
		}
		return
	}
	switch fn := call.Value.(type) {
	case *ssa.Builtin:
		c.builtin(v, fn)
	case *ssa.Function:
		switch args := c.arguments(call, c.funcLayout(fn.Signature)); {
		case mathName(fn) == "Sqrt" || mathName(fn) == "Abs":
			c.Math(c.result(v), fn.Name(), args[0])
		case c.isCompiled(fn):
			c.CallCompiled(c.compiledFunc(fn, c.Pos), c.results(v), args)
		default:
			c.Call(c.slot(fn), c.results(v), args)
		}
	default:
		callee := c.operand(fn)
		c.CallValue(callee, c.results(v), c.arguments(call, callee.Type))
	}
}

func (c *compiler) builtin(v *ssa.Call, fn *ssa.Builtin) {
	name := fn.Name()
	if name == "len" || name == "cap" {
		c.size(v, name, v.Call.Args[0])
		return
	}
	switch args := c.operands(v.Call.Args...); name {
	case "append":
		c.Append(c.result(v), args[0], args[1])
	case "copy":
		c.Copy(c.result(v), args[0], args[1])
	case "delete":
		c.Delete(args[0], args[1])
	case "min", "max":
		extreme := args[0]
		for _, other := range args[1:] {
			next := c.Register(extreme.Type)
			c.Extreme(next, name, extreme, other)
			extreme = next
		}
		c.define(v, extreme)
	case "real":
		c.define(v, args[0])
	case "imag":
		c.define(v, args[0].Part(args[0].Type.Size()/2, args[0].Type))
	case "complex":
		z := c.Register(c.layout(v.Type()))
		for i, part := range args {
			c.Store(z.Place().Part(uintptr(i)*part.Type.Size(), part.Type), part)
		}
		c.define(v, z)
	case "ssa:wrapnilchk":
		isNil, isNot := c.NewLabel(), c.NewLabel()
		c.IfNil(args[0], isNil, isNot)
		c.Mark(isNil)
		c.CallCompiled(reflect.ValueOf(machine.NilReceiver(printedName(elem(v.Type())), c.fn.Name())), nil, nil)
		c.Mark(isNot)
		c.define(v, args[0])
	default:
		compiled := c.builtinFunc(fn, v.Common(), c.Pos)
		if body := forge.BodyOf(compiled); body != nil {
			c.Apply(name, body, c.results(v), args)
		} else {
			c.CallCompiled(compiled, c.results(v), args)
		}
	}
}

func (c *compiler) size(v *ssa.Call, name string, x ssa.Value) {
	switch t := c.layout(x.Type()); t.Kind() {
	case reflect.Slice, reflect.String:
		c.read(v, c.container(x).Part(map[string]uintptr{"len": 8, "cap": 16}[name], intType))
	case reflect.Pointer:
		c.define(v, c.Constant(reflect.ValueOf(t.Elem().Len())))
	case reflect.Array:
		c.define(v, c.Constant(reflect.ValueOf(t.Len())))
	default:
		c.Size(c.result(v), name, c.operand(x))
	}
}
