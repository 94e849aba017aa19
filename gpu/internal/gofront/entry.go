package gofront

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// kernelBody lowers the function that is launched, whose parameters come from the host.
func (f *frame) kernelBody(kernel *typed.Closure) {
	if f.launch != nil || f.strict {
		f.checkLaunchable(kernel)
	}
	f.result = f.resultType()
	body := f.collect(func() {
		params := f.params()
		if f.signature.Recv() != nil {
			attempt(func() { f.bindArgument(params[0], inputKey{from: fromReceiver, parent: f.closure}) })
			params = params[1:]
		}
		f.plan.args = len(params) - 1
		for i, param := range params {
			attempt(func() { f.bindArgument(param, inputKey{from: fromArgument, index: i - 1}) })
		}
		f.functionBody()
	})
	f.kernel.Body = slices.Concat(f.prologue, body)
	if (f.launch != nil || f.strict) && len(f.errors) == 0 {
		for _, param := range f.params() {
			f.checkNotLost(param)
		}
	}
}

func (f *frame) checkLaunchable(kernel *typed.Closure) {
	at, name := f.source.Syntax.Pos(), nameOr(f.source.Name, "this function")
	params := f.signature.Params()
	switch {
	case params.Len() == 0 || !isGPUType(params.At(0).Type(), "Thread"):
		f.refuse(at, "%s is not a GPU kernel: its first parameter must be t gpu.Thread", name)
	case f.signature.Recv() != nil && !kernel.Receiver.IsValid():
		f.refuse(at, "%s is a method: launch it on a value, as in x.%[1]s", name)
	case f.signature.Results().Len() > 0:
		f.refuse(at, "%s returns a value, which a GPU kernel cannot do; write results to a slice, as in out[i] = ...", name)
	case f.signature.Variadic():
		f.refuse(at, "a GPU kernel cannot take a variable number of arguments; make %s a slice", params.At(params.Len()-1).Name())
	}
	if f.launch != nil && len(f.launch.args) != params.Len()-1 {
		f.refuseArgumentCount(len(f.launch.args))
	}
}

func (f *frame) refuseArgumentCount(given int) {
	at, name := f.source.Syntax.Pos(), nameOr(f.source.Name, "the kernel")
	var wanted []string
	for _, param := range slices.Collect(f.signature.Params().Variables())[1:] {
		wanted = append(wanted, strings.TrimSpace(param.Name()+" "+typeName(f.concrete(param.Type()))))
	}
	switch len(wanted) {
	case 0:
		f.refuse(at, "%s takes no arguments after its gpu.Thread, but the launch gave it %d", name, given)
	case 1:
		f.refuse(at, "%s takes 1 argument after its gpu.Thread (%s), but the launch gave it %d", name, wanted[0], given)
	}
	f.refuse(at, "%s takes %d arguments after its gpu.Thread (%s), but the launch gave it %d", name, len(wanted), strings.Join(wanted, ", "), given)
}

// bindArgument gives a parameter of the kernel its value from the host.
func (f *frame) bindArgument(param *types.Var, key inputKey) {
	t := f.concrete(param.Type())
	if isGPUType(t, "Thread") {
		f.bind(param, value{thread: true})
		return
	}
	if of, problem := f.lowerType(t); problem == nil && f.launch == nil && !f.strict {
		// It may come from another GPU function, which can pass writable pointers.
		v := &ir.Var{Name: param.Name(), Of: of}
		f.variables[v] = &variable{atLaunch: true}
		f.bind(param, value{expr: v})
		return
	}
	if isBuffer(t) {
		f.refuse(param.Pos(), "a GPU kernel takes a gpu.Buffer as a slice: declare %s as []T, and pass the buffer to the launch", param.Name())
	}
	v := f.hostValue(f.input(key, param.Name(), t, param.Pos()))
	if v.host != nil && !f.staysOnHost(t) {
		v = value{expr: f.data(v, param.Pos())}
	}
	f.bind(param, v)
}

// checkNotLost refuses a parameter that the kernel assigns to and makes no other use of.
// That is legal Go, but its author expects the host to see the result.
func (f *frame) checkNotLost(param *types.Var) {
	local, ok := f.values[param].expr.(*ir.Var)
	if !ok || !f.usages[param].changesIn(nil) || !plain(local.Of) {
		return
	}
	used := false
	ir.WalkStmts(f.kernel.Body, func(s ir.Stmt) {
		assign, ok := s.(*ir.Assign)
		for _, e := range s.Exprs() {
			used = used || contains(e, func(e ir.Expr) bool {
				if call, isCall := e.(*ir.Call); isCall {
					return slices.Contains(call.Func.Free, local)
				}
				return e == ir.Expr(local) && (!ok || ir.Root(assign.Place) != local)
			})
		}
	})
	if !used {
		f.report(f.position(f.usages[param].first), fmt.Sprintf("%s is each thread's own copy of the argument, so what is written to it is lost; "+
			"make it a slice and write its elements, with gpu.AtomicAdd if several threads add to one", param.Name()))
	}
}
