package typecheck

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/internal/cell/typed"
)

// matchLaunches checks the calls of gpu's and check's functions that end in the
// parameters "kernel any, args ...any", as if they called the kernel with args.
func (c *checker) matchLaunches() {
	if len(c.errors) > 0 {
		return
	}
	c.inspect(func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return true
		}
		fn := typeutil.StaticCallee(c.Info, call)
		if fn == nil || fn.Pkg() == nil || !strings.HasPrefix(fn.Pkg().Path(), typed.GPUPath) || !fn.Signature().Variadic() {
			return true
		}
		// A method expression takes its receiver first, so count in the type as called.
		called, ok := c.Info.TypeOf(call.Fun).Underlying().(*types.Signature)
		own := fn.Signature().Params()
		if ok && own.Len() >= 2 && own.At(own.Len()-2).Name() == "kernel" && len(call.Args) >= called.Params().Len()-1 {
			c.matchLaunch(call, call.Args[called.Params().Len()-2], call.Args[called.Params().Len()-1:])
		}
		return true
	})
}

func (c *checker) matchLaunch(call *ast.CallExpr, kernel ast.Expr, args []ast.Expr) {
	signature, ok := c.Info.TypeOf(kernel).Underlying().(*types.Signature)
	if !ok {
		return
	}
	name := "the kernel"
	if _, isLiteral := kernel.(*ast.FuncLit); !isLiteral {
		name = types.ExprString(kernel)
	}
	if !IsKernel(signature) {
		c.errorf(kernel.Pos(), "%s is a %s, but the first parameter of a GPU kernel must be a gpu.Thread", name, c.n.Name(signature))
		return
	}
	if call.Ellipsis.IsValid() || signature.Variadic() {
		return
	}
	wanted := signature.Params().Len() - 1
	if len(args) != wanted {
		pos, problem := call.Rparen, "not enough"
		if len(args) > wanted {
			pos, problem = args[wanted].Pos(), "too many"
		}
		c.errorf(pos, "%s arguments for %s: it is a %s, so it takes %d after the gpu.Thread, and the launch gives %d", problem, name, c.n.Name(signature), wanted, len(args))
		return
	}
	for i, arg := range args {
		c.matchArgument(arg, signature.Params().At(i+1), name)
	}
}

func (c *checker) matchArgument(arg ast.Expr, parameter *types.Var, kernel string) {
	given, want := c.Info.Types[arg], parameter.Type()
	switch _, wantsSlice := want.Underlying().(*types.Slice); {
	case given.Value != nil && c.isUntyped(arg):
		if converted, ok := c.convertConstant(arg, want); ok {
			if converted.Value == nil { // want is a type parameter, and each instance converts it
				converted = given
				converted.Type = want
			}
			c.Info.Types[arg] = converted
			return
		}
	case given.IsNil() && wantsSlice:
		given.Type = want
		c.Info.Types[arg] = given
		return
	case types.IsInterface(given.Type) && parametersIn(given.Type) == nil, types.AssignableTo(given.Type, want), isBufferFor(given.Type, want):
		return
	}
	which := "a parameter"
	if parameter.Name() != "" {
		which = "parameter " + parameter.Name()
	}
	c.errorf(arg.Pos(), "cannot use %s (of type %s) as %s value for %s of %s", types.ExprString(arg), c.n.Name(given.Type), c.n.Name(want), which, kernel)
}

func isBufferFor(t, want types.Type) bool {
	pointer, isPointer := types.Unalias(t).(*types.Pointer)
	slice, isSlice := want.Underlying().(*types.Slice)
	return isPointer && isSlice && IsNamed(pointer.Elem(), typed.GPUPath, "Buffer") && types.Identical(Parts(Deref(t))[0], slice.Elem())
}
