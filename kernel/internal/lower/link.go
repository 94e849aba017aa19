package lower

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
	"warpbook/kernel/internal/stdlib"
	"warpbook/kernel/internal/typecheck"
)

// instance is a declared function, with type arguments if it is generic.
type instance struct {
	slot      *machine.Slot
	typeArgs  []types.Type
	signature *types.Signature
	receiver  types.Type

	// What the slot's body was made from.
	syntax ast.Node
	epoch  int
}

// declaration returns the function or method that fn is, or is an instance of. It is
// nil for a literal or a wrapper.
func declaration(fn *ssa.Function) *types.Func {
	object, _ := fn.Object().(*types.Func)
	if object == nil || isWrapper(fn) {
		return nil
	}
	return object.Origin()
}

func isWrapper(fn *ssa.Function) bool {
	return slices.ContainsFunc([]string{"wrapper for", "bound method wrapper for", "thunk for"}, func(prefix string) bool {
		return strings.HasPrefix(fn.Synthetic, prefix)
	})
}

// slot returns the slot of a function that is interpreted and captures nothing.
func (l *loader) slot(fn *ssa.Function) *machine.Slot {
	if slot := l.slots[fn]; slot != nil {
		return slot
	}
	in := l.instance(fn)
	l.slots[fn] = in.slot
	if in.slot.Code() == nil && fn.Pkg != nil && l.notebook.Imported(fn.Pkg.Pkg) != nil {
		fn.Pkg.Build()
	}
	// Which methods an instance calls depends on the method sets of its type arguments.
	if fn.Blocks != nil && (in.slot.Code() == nil || in.syntax != fn.Syntax() || in.epoch != l.epoch) {
		code := l.code(fn)
		l.install = append(l.install, func() {
			in.syntax, in.epoch = fn.Syntax(), l.epoch
			in.slot.Set(code)
		})
	}
	return in.slot
}

func (l *loader) instance(fn *ssa.Function) *instance {
	b := new(binding)
	if object := declaration(fn); object != nil {
		b = l.binding(object)
	}
	earlier := b.instances
	for _, in := range earlier {
		if slices.EqualFunc(in.typeArgs, fn.TypeArgs(), types.Identical) {
			return in
		}
	}
	in := &instance{slot: machine.NewSlot(l.funcLayout(fn.Signature)), typeArgs: fn.TypeArgs(), signature: fn.Signature}
	if receiver := fn.Signature.Recv(); receiver != nil {
		in.receiver = receiver.Type()
	}
	b.instances = append(earlier, in)
	l.undo = append(l.undo, func() { b.instances = earlier })
	return in
}

// code returns the code of a function, whose source is printed later.
func (l *loader) code(fn *ssa.Function) *machine.Code {
	if code := l.codes[fn]; code != nil {
		return code
	}
	code := &machine.Code{Type: l.funcLayout(fn.Signature), Wrapper: isWrapper(fn)}
	l.codes[fn], l.cell.codes = code, append(l.cell.codes, code)
	l.queue = append(l.queue, func() {
		code.Origin, code.Name = l.origin(fn), l.name(fn)
		if source := code.Origin.Func; source != nil {
			code.Keep = l.mentions(source.Syntax, source.Info)
		}
		if code.Origin.Func != nil && typecheck.IsKernel(fn.Signature) {
			code.Native = onlyOnDevice(code.Name + " takes a gpu.Thread, so it")
			return
		}
		if l.suits(fn) {
			code.Routine = l.compile(fn)
		}
		if code.Routine == nil {
			code.Source, code.Symbols = l.print(fn)
		}
	})
	return code
}

func onlyOnDevice(subject string) forge.Body {
	return func([]reflect.Value) []reflect.Value {
		host.Fail("UsageError", "%s runs only in GPU threads; start the kernel with gpu.Launch(grid, block, kernel, args...) instead of calling it", subject)
		return nil
	}
}

// name is what a traceback calls a function. A cell's statements have none.
func (l *loader) name(fn *ssa.Function) string {
	switch syntax := fn.Syntax().(type) {
	case *ast.RangeStmt:
		return l.name(fn.Parent())
	case *ast.FuncLit:
		if literal := l.literals[syntax]; literal != nil {
			return cmp.Or(literal.Name, "a function literal")
		}
	case *ast.FuncDecl:
		if receiver := fn.Signature.Recv(); receiver != nil {
			return l.notebook.Name(typecheck.Deref(receiver.Type())) + "." + syntax.Name.Name
		}
		if pkg := fn.Object().Pkg(); l.notebook.Imported(pkg) != nil {
			return pkg.Name() + "." + syntax.Name.Name
		}
		if syntax.Name.Pos().IsValid() {
			return syntax.Name.Name
		}
	}
	return ""
}

func (l *loader) origin(fn *ssa.Function) (origin machine.Origin) {
	if isWrapper(fn) {
		return l.wrapperOrigin(fn)
	}
	if literal, ok := fn.Syntax().(*ast.FuncLit); ok {
		origin.Func = l.literals[literal]
	} else if object := declaration(fn); object != nil {
		origin.Func = l.Declared(object)
	}
	if origin.Func == nil {
		return origin
	}
	origin.TypeArgs = map[*types.TypeParam]types.Type{}
	for i, t := range fn.TypeArgs() {
		origin.TypeArgs[fn.TypeParams().At(i)] = t
	}
	if len(fn.FreeVars) > 0 {
		variables := variablesByPos(origin.Func)
		for _, free := range fn.FreeVars {
			origin.Captured = append(origin.Captured, variables[free.Pos()])
		}
	}
	return origin
}

func variablesByPos(fn *typed.Func) map[token.Pos]*types.Var {
	variables := map[token.Pos]*types.Var{}
	for n := range ast.Preorder(fn.Syntax) {
		if name, ok := n.(*ast.Ident); ok {
			if v, ok := fn.Info.Uses[name].(*types.Var); ok && !v.IsField() {
				variables[v.Pos()] = v
			}
		}
	}
	return variables
}

// wrapperOrigin notes the method that a wrapper calls.
func (l *loader) wrapperOrigin(fn *ssa.Function) (origin machine.Origin) {
	for _, instr := range fn.Blocks[0].Instrs {
		call, ok := instr.(*ssa.Call)
		if !ok || strings.HasPrefix(fn.Synthetic, "thunk") {
			continue
		}
		if callee := call.Call.StaticCallee(); call.Call.IsInvoke() {
			origin.MethodName = l.methodKey(call.Call.Method)
		} else if callee != nil && !l.isCompiled(callee) {
			origin.Method = l.slot(callee)
		}
	}
	return origin
}

func (l *loader) isCompiled(fn *ssa.Function) bool {
	if fn.Blocks == nil {
		return l.Declared(declaration(fn)) == nil
	}
	_, ok := l.nativeInstance(fn)
	return ok
}

func (l *loader) nativeInstance(fn *ssa.Function) (reflect.Value, bool) {
	if object := declaration(fn); object != nil && fn.TypeArgs() != nil && fn.Signature.Params().Len() > 0 {
		return native.Instance(object.FullName(), l.layout(fn.Signature.Params().At(0).Type()))
	}
	return reflect.Value{}, false
}

// compiledFunc returns a function that is not interpreted. It is viewed as having the
// layout of its signature, which differs where that mentions a generic type.
func (l *loader) compiledFunc(fn *ssa.Function, pos token.Pos) reflect.Value {
	object, signature := declaration(fn), l.funcLayout(fn.Signature)
	value, ok := l.hook(object)
	if !ok {
		value, ok = native.Lookup(object.FullName())
	}
	if !ok {
		value, ok = l.nativeInstance(fn)
	}
	switch {
	case ok:
	case isGeneric(object):
		value, ok = l.compiledInstance(fn, object, signature)
	case fn.Signature.Recv() != nil:
		var method reflect.Method
		method, ok = signature.In(0).MethodByName(object.Name())
		value = method.Func
	default:
		value, ok = stdlib.Symbol(object.Pkg(), object.Name())
	}
	if !ok {
		l.refuse(pos, "%s cannot be called from a cell", fn)
	}
	return forge.View(value, signature)
}

func (l *loader) compiledInstance(fn *ssa.Function, object *types.Func, signature reflect.Type) (reflect.Value, bool) {
	argument := fn.TypeArgs()[0]
	if value, ok := stdlib.Symbol(object.Pkg(), fmt.Sprintf("%s[%s]", object.Name(), l.layout(argument).Kind())); ok {
		return value, true
	}
	body := native.Buffer(object.Name(), signature, l.reify(argument))
	if typecheck.IsKernel(fn.Signature) {
		body = onlyOnDevice("gpu." + object.Name())
	}
	if body == nil || object.Pkg().Path() != typed.GPUPath {
		return reflect.Value{}, false
	}
	return reflect.MakeFunc(signature, body), true
}

// global returns the address of a cell's or a package's variable.
func (l *loader) global(g *ssa.Global) reflect.Value {
	v := g.Object().(*types.Var)
	if v.Pkg() == l.notebook.Package || l.notebook.Imported(v.Pkg()) != nil {
		return l.address(v)
	}
	address, ok := native.Lookup(v.Pkg().Path() + "." + v.Name())
	if !ok {
		address, _ = stdlib.Symbol(v.Pkg(), v.Name())
	}
	return forge.View(address, l.layout(g.Type()))
}
