package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
	"warpbook/kernel/internal/typecheck"
)

// This file has what yaegi and the scalar machine both leave to compiled code.

// operation returns the compiled function that does an instruction, and its arguments.
func (l *loader) operation(instr ssa.Instruction) (forge.Body, []ssa.Value) {
	switch v := instr.(type) {
	case *ssa.Send:
		return machine.Send, []ssa.Value{v.Chan, v.X}
	case *ssa.Panic:
		return machine.Panic, []ssa.Value{v.X}
	case *ssa.MakeSlice:
		return machine.Make(l.layout(v.Type())), []ssa.Value{v.Len, v.Cap}
	case *ssa.MakeChan:
		return machine.Make(l.layout(v.Type())), []ssa.Value{v.Size}
	case *ssa.MakeMap:
		return machine.Make(l.layout(v.Type())), nil
	case *ssa.MakeClosure:
		return l.code(v.Fn.(*ssa.Function)).Bind, v.Bindings
	case *ssa.SliceToArrayPointer:
		return machine.ArrayPointer(l.layout(v.Type())), []ssa.Value{v.X}
	case *ssa.Slice:
		args := slices.DeleteFunc([]ssa.Value{v.X, v.Low, v.High, v.Max}, func(bound ssa.Value) bool { return bound == nil })
		return machine.Slice(l.layout(v.Type()), givenBounds(v)), args
	case *ssa.TypeAssert:
		if v.CommaOk {
			return l.asserted(v.AssertedType).AssertOK, []ssa.Value{v.X}
		}
		return l.asserted(v.AssertedType).Assert(printedName(v.X.Type())), []ssa.Value{v.X}
	case *ssa.Select:
		var args []ssa.Value
		cases := make([]reflect.SelectDir, len(v.States))
		for i, state := range v.States {
			args, cases[i] = append(args, state.Chan), reflect.SelectRecv
			if state.Send != nil {
				args, cases[i] = append(args, state.Send), reflect.SelectSend
			}
		}
		return machine.Select(cases, v.Blocking), args
	}
	panic(fmt.Sprintf("cannot lower %T", instr))
}

func givenBounds(v *ssa.Slice) [3]bool { return [3]bool{v.Low != nil, v.High != nil, v.Max != nil} }

// asserted returns the target of a type assertion. Buffers of all element types share one
// dynamic type, so they must be told apart by value.
func (l *loader) asserted(t types.Type) *machine.Type {
	if buffer := typecheck.Deref(t); buffer != types.Unalias(t) && typecheck.IsNamed(buffer, typed.GPUPath, "Buffer") {
		element := l.dynamic(typecheck.Parts(buffer)[0])
		return &machine.Type{Layout: l.layout(t), Plain: true, Accepts: native.BufferOf(element)}
	}
	return l.dynamic(t)
}

// mustRebox reports whether converting x to the interface type of v does more than copy it.
func (l *loader) mustRebox(v, x ssa.Value) bool {
	return l.layout(v.Type()) != l.layout(x.Type()) || !l.entry(x.Type()).Plain
}

func (l *loader) layouts(values ...ssa.Value) []reflect.Type {
	layouts := make([]reflect.Type, len(values))
	for i, v := range values {
		layouts[i] = l.layout(v.Type())
	}
	return layouts
}

func (l *loader) resultLayouts(instr any) (layouts []reflect.Type) {
	v, ok := instr.(ssa.Value)
	if !ok {
		return nil
	}
	if _, ok := v.Type().(*types.Tuple); !ok {
		return l.layouts(v)
	}
	for _, t := range typecheck.Parts(v.Type()) {
		layouts = append(layouts, l.layout(t))
	}
	return layouts
}

// declaredFunc returns a declared function, for a call that follows it when it is declared again.
func (l *loader) declaredFunc(fn *ssa.Function, pos token.Pos) reflect.Value {
	if l.isCompiled(fn) {
		return l.compiledFunc(fn, pos)
	}
	return l.slot(fn).Call
}

// invoker returns a function that calls a method of the interface which is its first argument.
func (l *loader) invoker(call *ssa.CallCommon) reflect.Value {
	signature := l.entry(call.Method.Type())
	in := append(l.layouts(call.Value), slices.Collect(signature.Layout.Ins())...)
	layout := reflect.FuncOf(in, slices.Collect(signature.Layout.Outs()), signature.Layout.IsVariadic())
	if standIn, ok := native.Lookup(call.Method.FullName()); ok {
		return standIn
	}
	return reflect.MakeFunc(layout, machine.Invoke(l.methodKey(call.Method), signature.Type))
}

// arguments includes the receiver of an interface's method.
func arguments(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

func (l *loader) builtinFunc(fn *ssa.Builtin, call *ssa.CallCommon, pos token.Pos) reflect.Value {
	switch fn.Name() {
	case "recover":
		return reflect.ValueOf(machine.Recover)
	case "ssa:deferstack":
		return reflect.ValueOf(machine.DeferStack)
	}
	var out []reflect.Type
	var result reflect.Type
	for v := range call.Signature().Results().Variables() {
		result = l.layout(v.Type())
		out = append(out, result)
	}
	body := machine.Builtin(fn.Name(), result)
	if body == nil {
		l.refuse(pos, "%s cannot be used here in a cell", fn.Name())
	}
	return reflect.MakeFunc(reflect.FuncOf(l.layouts(call.Args...), out, false), body)
}
