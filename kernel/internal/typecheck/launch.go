package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/internal/cell/typed"
)

// DisplayPath is the import path of package display.
const DisplayPath = "warpbook/display"

// IsNamed reports whether t is the type, or an instance of the type, path.name.
func IsNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// IsKernel reports whether a function is GPU code: its first parameter is a gpu.Thread.
func IsKernel(s *types.Signature) bool {
	return s.Params().Len() > 0 && IsNamed(s.Params().At(0).Type(), typed.GPUPath, "Thread")
}

// Name writes a type as a cell would.
func (n *Notebook) Name(t types.Type) string { return types.TypeString(t, n.Qualify) }

// Qualify is the types.Qualifier for writing as a cell would.
func (n *Notebook) Qualify(p *types.Package) string {
	if p == n.Package {
		return ""
	}
	return p.Name()
}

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

// isUntyped reports whether a constant had no type before it was passed as an any.
func (c *checker) isUntyped(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return true
	case *ast.Ident:
		basic, ok := c.Info.Uses[e].Type().(*types.Basic)
		return ok && basic.Info()&types.IsUntyped != 0
	case *ast.SelectorExpr:
		return c.isUntyped(e.Sel)
	case *ast.UnaryExpr:
		return c.isUntyped(e.X)
	case *ast.BinaryExpr:
		return c.isUntyped(e.X) && (e.Op == token.SHL || e.Op == token.SHR || c.isUntyped(e.Y))
	case *ast.CallExpr:
		builtin, ok := typeutil.Callee(c.Info, e).(*types.Builtin)
		for _, arg := range e.Args {
			ok = ok && c.Info.Types[arg].Value != nil && c.isUntyped(arg)
		}
		return ok && (builtin.Name() == "min" || builtin.Name() == "max")
	}
	return false
}

// convertConstant has go/types assign an untyped constant to a type.
func (c *checker) convertConstant(e ast.Expr, to types.Type) (types.TypeAndValue, bool) {
	given := c.Info.Types[e]
	untyped := map[types.BasicKind]types.BasicKind{
		types.Bool: types.UntypedBool, types.String: types.UntypedString, types.Int: types.UntypedInt,
		types.Rune: types.UntypedRune, types.Float64: types.UntypedFloat, types.Complex128: types.UntypedComplex,
	}[given.Type.Underlying().(*types.Basic).Kind()]
	scratch := types.NewPackage("scratch", "scratch")
	scratch.Scope().Insert(types.NewConst(token.NoPos, scratch, "value", types.Typ[untyped], given.Value))
	scratch.Scope().Insert(types.NewTypeName(token.NoPos, scratch, "list", types.NewSlice(to)))
	value, info := ast.NewIdent("value"), &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	err := types.CheckExpr(token.NewFileSet(), scratch, token.NoPos, &ast.CompositeLit{Type: ast.NewIdent("list"), Elts: []ast.Expr{value}}, info)
	return info.Types[value], err == nil
}
