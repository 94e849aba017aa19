package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// function is something that can be called. It has source, a path, a method, or is unknown.
type function struct {
	source   *typed.Func
	typeArgs map[*types.TypeParam]types.Type
	outer    *frame // the GPU code around a literal
	closure  *Input // the host value that holds its captures
	library  bool

	path, name string       // of a function that the compiler itself provides
	method     types.Object // of a method expression, whose first argument decides
	unknown    bool         // until the launch

	bound []value // the receiver of a method value
}

func (fn *function) same(other *function) bool {
	if fn == nil || other == nil {
		return fn == other
	}
	return fn.sameCode(other) && slices.Equal(fn.bound, other.bound)
}

func (fn *function) sameCode(other *function) bool {
	return fn.source == other.source && fn.outer == other.outer && fn.closure == other.closure && fn.method == other.method &&
		fn.path == other.path && fn.name == other.name && sameTypeArgs(fn.typeArgs, other.typeArgs)
}

// parts returns a function's signature and body.
func parts(fn *typed.Func) (*types.Signature, *ast.BlockStmt) {
	if decl, ok := fn.Syntax.(*ast.FuncDecl); ok {
		return fn.Info.Defs[decl.Name].Type().(*types.Signature), decl.Body
	}
	lit := fn.Syntax.(*ast.FuncLit)
	return fn.Info.TypeOf(lit).Underlying().(*types.Signature), lit.Body
}

func (f *frame) literal(e *ast.FuncLit) *function {
	return &function{source: &typed.Func{Syntax: e, Info: f.source.Info}, typeArgs: f.typeArgs, outer: f, closure: f.closure}
}

// declared returns the present definition of a function or method.
func (f *frame) declared(obj *types.Func, typeArgs []types.Type, at token.Pos) *function {
	obj = obj.Origin()
	if obj.Pkg() != nil && provided(obj.Pkg().Path()) {
		fn := &function{path: obj.Pkg().Path(), name: obj.Name()}
		recv := obj.Signature().Recv()
		if recv != nil && isGPUType(recv.Type(), "Half") {
			fn.name, recv = "Half."+fn.name, nil
		}
		if recv != nil && !isGPUType(recv.Type(), "Thread") || !fn.available() {
			f.refuseCall(obj, at)
		}
		return fn
	}
	if f.library {
		return libraryFunction(obj.Name())
	}
	source := f.program.Declared(obj)
	if source == nil {
		f.refuseCall(obj, at)
	}
	if call := (declaredCall{obj, source}); !slices.Contains(f.plan.calls, call) {
		f.plan.calls = append(f.plan.calls, call)
	}
	signature, _ := parts(source)
	params := slices.Concat(slices.Collect(signature.RecvTypeParams().TypeParams()), slices.Collect(signature.TypeParams().TypeParams()))
	if len(params) != len(typeArgs) {
		f.refuse(at, redefined, obj.Name())
	}
	fn := &function{source: source, typeArgs: map[*types.TypeParam]types.Type{}}
	for i, param := range params {
		fn.typeArgs[param] = typeArgs[i]
	}
	return fn
}

const redefined = "%s has been defined again with other parameters or results since this call was written; run this cell again"

func (f *frame) boundMethod(e *ast.SelectorExpr) *function {
	return f.methodOf(f.value(e.X), f.typeOf(e.X), f.source.Info.Selections[e].Obj(), e)
}

// methodOf binds a method to a receiver of type t. It looks the method up again, since
// the one that the type checker saw may be that of a type parameter's constraint.
func (f *frame) methodOf(receiver value, t types.Type, method types.Object, e ast.Expr) *function {
	found, path, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
	obj, ok := found.(*types.Func)
	if !ok {
		if f.launch == nil {
			return &function{unknown: true} // t only stands in for a type parameter
		}
		obj, path = method.(*types.Func), []int{0}
	}
	receiver, t = f.fields(receiver, t, path[:len(path)-1], e)
	if types.IsInterface(t) {
		f.refuseType(noInterfaces, t, "the receiver of "+method.Name(), e.Pos())
	}
	elem := pointee(t)
	if elem != nil {
		t = elem
	}
	var typeArgs []types.Type
	if named, ok := types.Unalias(t).(*types.Named); ok {
		typeArgs = slices.Collect(named.TypeArgs().Types())
	}
	fn := f.declared(obj, typeArgs, e.Pos())
	if wantsPointer(obj) && elem == nil {
		receiver = f.addressOf(receiver, e.Pos())
	} else if !wantsPointer(obj) && elem != nil {
		receiver = f.deref(receiver, e.Pos())
	}
	fn.bound = []value{receiver}
	return fn
}

// callee lowers the function of a call.
func (f *frame) callee(e ast.Expr) *function {
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		if s := f.source.Info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			return f.boundMethod(sel)
		}
	}
	v := f.value(e)
	if v.host != nil {
		return f.hostFunction(v.host, e.Pos())
	}
	return v.fn
}

// callSite is a call whose arguments have been lowered.
type callSite struct {
	*ast.CallExpr
	signature *types.Signature
	args      []value // with the receiver first
}

func (f *frame) call(e *ast.CallExpr) value {
	switch fun := f.source.Info.Types[e.Fun]; {
	case fun.IsType():
		return f.conversion(e)
	case fun.IsBuiltin():
		return value{expr: f.builtin(e)}
	}
	fn := f.callee(e.Fun)
	if fn.path == "fmt" {
		f.refuse(e.Pos(), "GPU kernels cannot use the results of fmt.%s; call it as a statement of its own", fn.name)
	}
	return f.callFunction(fn, e)
}

func (f *frame) callFunction(fn *function, e *ast.CallExpr) value {
	site := callSite{CallExpr: e, signature: f.typeOf(e.Fun).Underlying().(*types.Signature)}
	site.args = f.arguments(slices.Clone(fn.bound), site)
	if fn.method != nil {
		fn = f.methodOf(site.args[0], site.signature.Params().At(0).Type(), fn.method, e)
		site.args = slices.Concat(fn.bound, site.args[1:])
	}
	if fn.path != "" {
		return value{expr: f.intrinsic(fn, site)}
	}
	if fn.unknown {
		return value{expr: f.unknownCall(site)}
	}
	if site.signature.Variadic() && !e.Ellipsis.IsValid() {
		site.args = f.packVariadic(site, len(fn.bound))
	}
	return value{expr: f.callSource(fn, site)}
}

// arguments appends the arguments of a call to its receiver.
func (f *frame) arguments(args []value, site callSite) []value {
	params := site.signature.Params()
	typeAt := func(i int) types.Type {
		if site.signature.Variadic() && !site.Ellipsis.IsValid() && i >= params.Len()-1 {
			return elemOf(params.At(params.Len() - 1).Type())
		}
		return params.At(i).Type()
	}
	if len(site.Args) == 1 && f.isTuple(site.Args[0]) {
		args = f.then(args, site.Pos(), func() value { return value{expr: f.temporary(f.outermost(site.Args[0]).expr, site.Pos())} })
		results := fieldsOf(args[len(args)-1].expr)
		args = args[:len(args)-1]
		for i, v := range results {
			args = append(args, f.assignable(v, typeAt(i), site.Args[0]))
		}
		return args
	}
	for i, arg := range site.Args {
		args = f.then(args, arg.Pos(), func() value { return f.settled(f.valueFor(arg, typeAt(i)), arg.Pos()) })
	}
	return args
}

func (f *frame) isTuple(e ast.Expr) bool {
	_, ok := f.source.Info.TypeOf(e).(*types.Tuple)
	return ok
}

// results lowers a call that has several results. Go's other sources of two values
// (maps, channels and type assertions) are refused on the way.
func (f *frame) results(e ast.Expr) []value {
	return fieldsOf(f.temporary(f.outermost(e).expr, e.Pos()))
}

func fieldsOf(tuple ir.Expr) []value {
	values := make([]value, len(tuple.Type().Fields))
	for i := range values {
		values[i].expr = member(tuple, i)
	}
	return values
}

func (f *frame) packVariadic(site callSite, receivers int) []value {
	last := site.signature.Params().At(site.signature.Params().Len() - 1)
	fixed := receivers + site.signature.Params().Len() - 1
	packed := f.zeroValue(last.Type(), last.Name(), site.Pos())
	if len(site.args) > fixed {
		packed.expr = f.sliceOf(f.allData(site.args[fixed:], site.Pos()), site.Pos())
	}
	return append(site.args[:fixed], packed)
}

func (f *frame) allData(values []value, at token.Pos) []ir.Expr {
	exprs := make([]ir.Expr, len(values))
	for i, v := range values {
		exprs[i] = f.data(v, at)
	}
	return exprs
}

// unknownCall stands for a call that cannot be resolved before the launch.
func (f *frame) unknownCall(site callSite) ir.Expr {
	if result := f.tupleType(site.signature.Results(), "", site.Pos()); result != nil {
		return zero(result)
	}
	return nil
}

// tupleType returns the type of a function's results: nil, its one result's, or a struct.
func (f *frame) tupleType(results *types.Tuple, name string, at token.Pos) *ir.Type {
	var fields []ir.Field
	for result := range results.Variables() {
		if isFunc(f.concrete(result.Type())) {
			f.refuse(at, "GPU code cannot return a function; make the function before the launch and capture it, or pass it as an argument")
		}
		of := f.irType(result.Type(), "the result", at)
		fields = append(fields, ir.Field{Name: nameOr(result.Name(), fmt.Sprint("r", len(fields))), Type: of})
	}
	switch len(fields) {
	case 0:
		return nil
	case 1:
		return fields[0].Type
	}
	return ir.StructOf(name+"Results", fields)
}

func (f *frame) resultType() *ir.Type {
	return f.tupleType(f.signature.Results(), f.source.Name, f.source.Syntax.Pos())
}
