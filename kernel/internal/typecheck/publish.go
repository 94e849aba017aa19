package typecheck

import (
	"go/ast"
	"go/types"

	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/stdlib"
)

// publish makes the cell's declarations those of the notebook.
func (c *checker) publish() {
	for name, object := range c.names {
		if _, isVariable := object.(*types.Var); !isVariable || c.variables[name] == nil {
			set(c.Cell, c.n.names, name, object)
		}
	}
	for name, v := range c.variables {
		c.shadowed[name] = c.n.names[name]
		set(c.Cell, c.n.names, name, types.Object(v))
	}
	if len(c.errors) == 0 {
		c.publishFuncs()
		c.publishLiterals()
		c.recordFingerprints()
		c.orderVariables()
		c.findDefiners()
		c.recordDependents()
	}
	if len(c.errors) == 0 && !c.draft {
		c.findOutdated()
	}
	for name, doc := range stdlib.Comments(c.Declarations) {
		object := c.Info.Defs[name]
		for decl, header := range c.headers {
			if decl.Name == name {
				object = header
			}
		}
		if object != nil {
			set(c.Cell, c.n.docs, object, doc)
		}
	}
}

func (c *checker) publishFuncs() {
	var main *types.Func
	for _, decl := range c.funcDecls() {
		header := c.headers[decl]
		if header == nil {
			continue
		}
		fn := &typed.Func{Name: decl.Name.Name, Syntax: decl, Info: c.Info}
		set(c.Cell, c.n.bodies, header, fn)
		set(c.Cell, c.n.cells, header, new(c.Literals))
		set(c.Cell, c.n.docs, types.Object(header), "")
		c.Funcs = append(c.Funcs, header)
		switch {
		case IsKernel(header.Signature()):
			c.Kernels = append(c.Kernels, fn)
		case decl.Recv == nil && fn.Name == "init":
			c.Entries = append(c.Entries, header)
		case decl.Recv == nil && fn.Name == "main":
			main = header
		}
	}
	if main != nil && !c.references(c.Body.Body)[main] {
		c.Entries = append(c.Entries, main)
	}
}

// add describes the function literals under root, each named after the variable that it is assigned to.
func (literals Literals) add(root ast.Node, info *types.Info) {
	names := map[ast.Expr]string{}
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if name, ok := n.Lhs[i].(*ast.Ident); ok {
					names[value] = name.Name
				}
			}
		case *ast.ValueSpec:
			for i, value := range n.Values {
				names[value] = n.Names[min(i, len(n.Names)-1)].Name
			}
		case *ast.FuncLit:
			literals[n] = &typed.Func{Name: names[n], Syntax: n, Info: info}
		}
	}
}

func (c *checker) publishLiterals() {
	c.Literals.add(c.Declarations, c.Info)
	c.Literals.add(c.Body.Body, c.Info)
	var kernel ast.Node
	c.inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if header := c.headers[n]; header != nil && IsKernel(header.Signature()) {
				kernel = n
			}
		case *ast.FuncLit:
			inKernel := kernel != nil && kernel.Pos() <= n.Pos() && n.Pos() < kernel.End()
			if signature, ok := c.Info.TypeOf(n).(*types.Signature); ok && IsKernel(signature) && !inKernel {
				c.Kernels, kernel = append(c.Kernels, c.Literals[n]), n
			}
		}
		return true
	})
}

// references returns the objects that are used under root.
func (c *checker) references(root ast.Node) map[types.Object]bool {
	used := map[types.Object]bool{}
	for n := range ast.Preorder(root) {
		if name, ok := n.(*ast.Ident); ok {
			switch object := c.Info.Uses[name].(type) {
			case *types.Func:
				used[object.Origin()] = true
			case *types.Var:
				used[object] = true
			}
		}
	}
	return used
}
