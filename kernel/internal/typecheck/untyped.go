package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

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
