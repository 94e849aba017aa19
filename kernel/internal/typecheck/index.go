package typecheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/internal/cell/typed"
)

// completeIndexes writes out as 0 the axes that a call of gpu.Dim leaves out, where it is the
// block or the thread of a picture. Dim would make them 1, as for a size, and at run time
// Dim(1, 0) cannot be told from Dim(1, 0, 1).
func (c *checker) completeIndexes() {
	c.inspect(func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return true
		}
		fn := typeutil.StaticCallee(c.Info, call)
		if fn == nil || fn.Pkg() == nil || fn.Pkg().Path() != "warpbook/display" || len(call.Args) != fn.Signature().Params().Len() {
			return true
		}
		for i, arg := range call.Args {
			if name := fn.Signature().Params().At(i).Name(); name == "block" || name == "thread" {
				c.completeIndex(arg)
			}
		}
		return true
	})
}

func (c *checker) completeIndex(arg ast.Expr) {
	call, ok := ast.Unparen(arg).(*ast.CallExpr)
	if !ok || call.Ellipsis.IsValid() || len(call.Args) == 0 {
		return
	}
	fn := typeutil.StaticCallee(c.Info, call)
	if _, spread := c.Info.TypeOf(call.Args[0]).(*types.Tuple); spread || fn == nil || fn.FullName() != typed.GPUPath+".Dim" {
		return
	}
	for len(call.Args) < 3 {
		zero := &ast.BasicLit{ValuePos: call.Rparen, Kind: token.INT, Value: "0"}
		c.Info.Types[zero] = types.TypeAndValue{Type: types.Typ[types.Int], Value: constant.MakeInt64(0)}
		call.Args = append(call.Args, zero)
	}
}
