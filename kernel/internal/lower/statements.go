package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/kernel/internal/typecheck"
)

// hooks are functions that no cell can name, through which it talks to the notebook.
type hooks struct{ show, result, finished *types.Func }

func newHooks(pkg *types.Package) hooks {
	hook := func(name string, parameter types.Type, variadic bool) *types.Func {
		parameters := types.NewTuple(types.NewParam(token.NoPos, pkg, "", parameter))
		return types.NewFunc(token.NoPos, pkg, name, types.NewSignatureType(nil, nil, nil, parameters, nil, variadic))
	}
	anything := types.Universe.Lookup("any").Type()
	return hooks{
		show:     hook("show", anything, false),
		result:   hook("result", types.NewSlice(anything), true),
		finished: hook("finished", types.Typ[types.Int], false),
	}
}

// statements returns the body of the function that runs the cell.
func (l *loader) statements() []ast.Stmt {
	l.showLast()
	l.showDiscarded(l.checked.Body.Body, l.checked.Info)
	l.showDiscarded(l.checked.Declarations, l.checked.Info)
	var list []ast.Stmt
	for i, stmt := range l.checked.Body.Body.List {
		list = append(list, l.assignGlobals(stmt))
		if typecheck.Defines(stmt) != nil {
			count := l.constant(constant.MakeInt64(int64(i+1)), types.Typ[types.Int])
			list = append(list, &ast.ExprStmt{X: l.call(l.hooks.finished, count)})
		}
	}
	for _, fn := range l.checked.Entries {
		list = append(list, &ast.ExprStmt{X: l.call(fn)})
	}
	return list
}

// assignGlobals turns the definition of global variables into an assignment to them,
// as they may hold values from an earlier run of the cell.
func (l *loader) assignGlobals(stmt ast.Stmt) ast.Stmt {
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		if typecheck.Defines(stmt) != nil {
			return &ast.LabeledStmt{Label: stmt.Label, Stmt: l.assignGlobals(stmt.Stmt)}
		}
	case *ast.AssignStmt:
		if stmt.Tok == token.DEFINE {
			return &ast.AssignStmt{Lhs: stmt.Lhs, TokPos: stmt.TokPos, Tok: token.ASSIGN, Rhs: stmt.Rhs}
		}
	case *ast.DeclStmt:
		block := new(ast.BlockStmt)
		for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				block.List = append(block.List, l.assignSpec(spec))
			}
		}
		return block
	}
	return stmt
}

func (l *loader) assignSpec(spec *ast.ValueSpec) ast.Stmt {
	assign := &ast.AssignStmt{TokPos: spec.Pos(), Tok: token.ASSIGN, Rhs: spec.Values}
	for _, name := range spec.Names {
		assign.Lhs = append(assign.Lhs, name)
		if spec.Values == nil {
			// go/ssa reads the predeclared nil as the zero value of its recorded type.
			zero := use(l.checked.Info, types.Universe.Lookup("nil"), l.checked.Info.TypeOf(spec.Type))
			assign.Rhs = append(assign.Rhs, zero)
		}
	}
	return assign
}

// showDiscarded wraps each statement that is a display.Output in a call that shows it.
func (l *loader) showDiscarded(root ast.Node, info *types.Info) {
	for n := range ast.Preorder(root) {
		if stmt, ok := n.(*ast.ExprStmt); ok && typecheck.IsOutput(info, stmt.X) {
			stmt.X = callIn(info, l.hooks.show, stmt.X)
		}
	}
}

// showLast passes the last expression to the notebook, if it has a value worth seeing.
func (l *loader) showLast() {
	last := l.checked.Last()
	if last == nil {
		return
	}
	stmt := l.checked.Body.Body.List[len(l.checked.Body.Body.List)-1].(*ast.ExprStmt)
	value := l.checked.Info.Types[last]
	switch basic, _ := value.Type.(*types.Basic); {
	case value.IsVoid() || typecheck.IsOutput(l.checked.Info, last) || l.isCount(last):
	case value.Value != nil && basic != nil && basic.Kind() == types.UntypedInt:
		// It may not fit an int, and prints the same as text.
		stmt.X = l.call(l.hooks.result, l.constant(constant.MakeString(value.Value.ExactString()), types.Typ[types.String]))
	case value.Value != nil && basic != nil && basic.Kind() == types.UntypedFloat && !fitsFloat64(value.Value):
		stmt.X = l.call(l.hooks.result, l.constant(constant.MakeString(value.Value.String()), types.Typ[types.String]))
	default:
		stmt.X = l.call(l.hooks.result, last)
	}
}

func fitsFloat64(value constant.Value) bool {
	f, exact := constant.Float64Val(value)
	return exact || f != 0 && !math.IsInf(f, 0)
}

// isCount reports whether e is a call that prints, writes or copies and says how much.
func (l *loader) isCount(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	switch callee := typeutil.Callee(l.checked.Info, call).(type) {
	case *types.Builtin:
		return callee.Name() == "copy"
	case *types.Func:
		results, name := callee.Signature().Results(), callee.Name()
		return results.Len() == 2 && results.At(1).Type() == types.Universe.Lookup("error").Type() &&
			(strings.HasPrefix(name, "Print") || strings.HasPrefix(name, "Fprint") || strings.HasPrefix(name, "Write") ||
				callee.Pkg() != l.notebook.Package && (strings.HasPrefix(name, "Scan") || name == "Copy"))
	}
	return false
}

// redefinedInstances mentions the existing instances of the cell's generic functions,
// which is the only way to have go/ssa build them from the new bodies.
func (l *loader) redefinedInstances() (list []ast.Stmt) {
	for _, fn := range l.checked.Funcs {
		for _, old := range l.binding(fn).instances {
			if fn.Signature().TypeParams() == nil {
				continue
			}
			name := use(l.checked.Info, fn, old.signature)
			l.checked.Info.Instances[name] = types.Instance{TypeArgs: typeList(fn, old.typeArgs), Type: old.signature}
			list = append(list, &ast.ExprStmt{X: l.call(l.hooks.result, name)})
		}
	}
	return list
}

// typeList makes a types.TypeList, which only an instance of a generic type gives out.
func typeList(fn *types.Func, list []types.Type) *types.TypeList {
	carrier := types.NewNamed(types.NewTypeName(token.NoPos, fn.Pkg(), "carrier", nil), types.Typ[types.Int], nil)
	parameters := make([]*types.TypeParam, len(list))
	for i := range parameters {
		parameters[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, fn.Pkg(), "T", nil), types.NewInterfaceType(nil, nil))
	}
	carrier.SetTypeParams(parameters)
	instance, _ := types.Instantiate(nil, carrier, list, false) // it cannot fail unless it validates
	return instance.(*types.Named).TypeArgs()
}

func use(info *types.Info, object types.Object, t types.Type) *ast.Ident {
	name := ast.NewIdent(object.Name())
	info.Uses[name], info.Types[name] = object, types.TypeAndValue{Type: t}
	return name
}

func (l *loader) constant(value constant.Value, t types.Type) ast.Expr {
	literal := new(ast.BasicLit)
	l.checked.Info.Types[literal] = types.TypeAndValue{Type: t, Value: value}
	return literal
}

func (l *loader) call(fn *types.Func, args ...ast.Expr) ast.Expr {
	return callIn(l.checked.Info, fn, args...)
}

func callIn(info *types.Info, fn *types.Func, args ...ast.Expr) ast.Expr {
	call := &ast.CallExpr{Fun: use(info, fn, fn.Type()), Args: args}
	info.Types[call] = types.TypeAndValue{Type: types.NewTuple()}
	return call
}
