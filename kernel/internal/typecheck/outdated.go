package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// dependent is a function, or a variable that holds a literal, and the notebook's names that it uses.
type dependent struct {
	pos  token.Pos
	uses []types.Object
	told map[types.Object]bool
}

// GlobalsUnder returns, in order, what the cells have declared that is used under root.
func (n *Notebook) GlobalsUnder(root ast.Node, info *types.Info) (objects []types.Object) {
	seen := map[types.Object]bool{}
	for node := range ast.Preorder(root) {
		name, _ := node.(*ast.Ident)
		object := info.Uses[name]
		if fn, ok := object.(*types.Func); ok {
			object = fn.Origin()
		}
		if object == nil || seen[object] || object.Pkg() != n.Package || importedBy(object) != nil {
			continue
		}
		if _, isFunc := object.(*types.Func); isFunc || object.Parent() == n.Package.Scope() || n.globals[asVariable(object)] {
			seen[object], objects = true, append(objects, object)
		}
	}
	return objects
}

func asVariable(object types.Object) *types.Var {
	v, _ := object.(*types.Var)
	return v
}

func (c *checker) recordDependents() {
	record := func(object types.Object, syntax ast.Node) {
		set(c.Cell, c.n.dependents, object, &dependent{syntax.Pos(), c.n.GlobalsUnder(syntax, c.Info), map[types.Object]bool{}})
	}
	for decl, header := range c.headers {
		record(header, decl)
	}
	for _, stmt := range c.Body.Body.List {
		for _, name := range Defines(stmt) {
			set(c.Cell, c.n.dependents, c.Info.ObjectOf(name), nil)
		}
		assign, ok := stmt.(*ast.AssignStmt)
		for i := 0; ok && i < len(assign.Rhs); i++ {
			name, isName := assign.Lhs[i].(*ast.Ident)
			if literal, isLiteral := assign.Rhs[i].(*ast.FuncLit); isName && isLiteral && c.Info.ObjectOf(name) != nil {
				record(c.Info.ObjectOf(name), literal)
			}
		}
	}
}

// findOutdated remarks, once, on each older function that the cell's statements can reach
// and that goes on using something whose name now means something else.
func (c *checker) findOutdated() {
	const most = 3
	queue, seen := c.n.GlobalsUnder(c.Body, c.Info), map[types.Object]bool{}
	for _, entry := range c.Entries {
		queue = append(queue, entry)
	}
	for i := 0; i < len(queue); i++ {
		u := c.n.dependents[queue[i]]
		if u == nil {
			continue
		}
		for _, used := range u.uses {
			if !seen[used] {
				seen[used], queue = true, append(queue, used)
			}
			if len(c.Warnings) < most && !u.told[used] && c.n.isOutdated(used) {
				u.told[used] = true
				file := c.n.Position(u.pos).File
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s still uses the %s from before it was declared anew; run the cell of %[1]s (%[3]s) again to use the new one.", queue[i].Name(), used.Name(), file))
			}
		}
	}
}

func (n *Notebook) isOutdated(object types.Object) bool {
	switch now := n.names[object.Name()].(type) {
	case *types.Const:
		then, ok := object.(*types.Const)
		return ok && (then.Val().ExactString() != now.Val().ExactString() || !types.Identical(then.Type(), now.Type()))
	case *types.Var:
		return asVariable(object) != nil && object != now
	case *types.Func:
		then, ok := object.(*types.Func)
		return ok && then != now && then.Signature().Recv() == nil
	}
	return false
}
