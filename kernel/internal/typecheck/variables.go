package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// checkStatements is the second stage. It makes the outermost variables global.
func (c *checker) checkStatements() {
	if c.onlyVariables() {
		c.sortVariables(c.namedInitializers())
	}
	c.stage([]ast.Decl{c.Body}, true, nil)
	scope := c.Info.Scopes[c.Body.Type]
	if scope == nil {
		return
	}
	replaced := map[types.Object]types.Object{}
	for _, name := range scope.Names() {
		v, ok := scope.Lookup(name).(*types.Var)
		if !ok {
			continue
		}
		c.variables[name] = c.global(v)
		replaced[v] = c.variables[name]
		// This cell's functions see its variables, unless it declares the name too, as
		// in sum := sum(xs).
		if c.names[name] == nil {
			c.names[name] = c.variables[name]
		}
	}
	for _, objects := range []map[*ast.Ident]types.Object{c.Info.Defs, c.Info.Uses} {
		for name, object := range objects {
			if global := replaced[object]; global != nil {
				objects[name] = global
			}
		}
	}
}

// global returns the variable that has had v's name and type before, or else a new one.
func (c *checker) global(v *types.Var) *types.Var {
	name := v.Name()
	earlier := c.n.variables[name]
	if i := slices.IndexFunc(earlier, func(old *types.Var) bool { return types.Identical(old.Type(), v.Type()) }); i >= 0 {
		return earlier[i]
	}
	global := types.NewVar(v.Pos(), c.n.Package, name, v.Type())
	c.n.variables[name] = append(earlier, global)
	c.undo = append(c.undo, func() { c.n.variables[name] = earlier })
	set(c.Cell, c.n.globals, global, true)
	return global
}

// Declare makes a name mean a variable of a type, as a cell that declared it would.
func (n *Notebook) Declare(name string, t types.Type) *types.Var {
	v := n.newChecker("", "").global(types.NewVar(token.NoPos, n.Package, name, t))
	n.names[name] = v
	return v
}

// Defines returns the names that a statement declares in its own block.
func Defines(stmt ast.Stmt) (names []*ast.Ident) {
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		return Defines(stmt.Stmt)
	case *ast.AssignStmt:
		for _, target := range stmt.Lhs {
			if name, ok := target.(*ast.Ident); ok && stmt.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	case *ast.DeclStmt:
		for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

func (c *checker) findDefiners() {
	for i, stmt := range slices.Backward(c.Body.Body.List) {
		for _, name := range Defines(stmt) {
			if c.variables[name.Name] != nil {
				c.definers[name.Name] = i
			}
		}
	}
}

// onlyVariables reports whether the statements could be those of a Go source file. Their
// order is then that of package initialization, not the order in which they are written.
func (c *checker) onlyVariables() bool {
	return !slices.ContainsFunc(c.Body.Body.List, func(stmt ast.Stmt) bool {
		_, isDeclaration := stmt.(*ast.DeclStmt)
		return !isDeclaration
	})
}

// namedInitializers gives each variable its own statement, and returns a test of whether
// one statement mentions another's variable. That settles the order for checking.
func (c *checker) namedInitializers() func(user, definer ast.Stmt) bool {
	var single []ast.Stmt
	mentions := map[ast.Stmt]map[string]bool{}
	for _, stmt := range c.Body.Body.List {
		group := stmt.(*ast.DeclStmt).Decl.(*ast.GenDecl)
		for _, spec := range group.Specs {
			stmt := &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: group.Tok, Specs: []ast.Spec{spec}}}
			single, mentions[stmt] = append(single, stmt), map[string]bool{}
			noteNames(spec, mentions[stmt])
		}
	}
	c.Body.Body.List = single
	return func(user, definer ast.Stmt) bool {
		return slices.ContainsFunc(Defines(definer), func(name *ast.Ident) bool { return name.Name != "_" && mentions[user][name.Name] })
	}
}

func noteNames(root ast.Node, names map[string]bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			noteNames(n.X, names)
			return false
		case *ast.Field:
			noteNames(n.Type, names)
			return false
		case *ast.Ident:
			names[n.Name] = true
		}
		return true
	})
}

// orderVariables settles the order for running, which also follows calls.
func (c *checker) orderVariables() {
	if !c.onlyVariables() {
		return
	}
	slices.SortFunc(c.Body.Body.List, func(a, b ast.Stmt) int { return int(a.Pos() - b.Pos()) })
	reached := map[ast.Stmt]map[types.Object]bool{}
	for _, stmt := range c.Body.Body.List {
		reached[stmt] = c.references(stmt)
		followed := map[*types.Func]bool{}
		for again := true; again; {
			again = false
			for decl, header := range c.headers {
				if reached[stmt][header] && !followed[header] {
					followed[header], again = true, true
					maps.Copy(reached[stmt], c.references(decl))
				}
			}
		}
	}
	c.sortVariables(func(user, definer ast.Stmt) bool {
		return slices.ContainsFunc(Defines(definer), func(name *ast.Ident) bool { return reached[user][c.Info.Defs[name]] })
	})
}

// sortVariables repeatedly takes the first statement that needs none of those left.
func (c *checker) sortVariables(needs func(user, definer ast.Stmt) bool) {
	left := slices.Clone(c.Body.Body.List)
	for i := range c.Body.Body.List {
		next := max(0, slices.IndexFunc(left, func(user ast.Stmt) bool {
			return !slices.ContainsFunc(left, func(definer ast.Stmt) bool { return definer != user && needs(user, definer) })
		}))
		c.Body.Body.List[i] = left[next]
		left = slices.Delete(left, next, next+1)
	}
}

// measuredVariables lets the first stage see this cell's variables where a constant needs
// them, as in const n = len(table). It returns declarations of them that are only for
// that stage, and adds their names to declared.
func (c *checker) measuredVariables(decls []ast.Decl, declared map[string]bool) (extra []ast.Decl) {
	needed := map[string]bool{}
	for _, decl := range decls {
		ast.Inspect(decl, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok {
				for _, arg := range call.Args {
					noteNames(arg, needed)
				}
			}
			_, isBody := n.(*ast.BlockStmt)
			return !isBody
		})
	}
	specs := c.variableSpecs()
	for again := len(needed) > 0; again; {
		again = false
		for _, spec := range specs {
			if slices.ContainsFunc(spec.Names, func(name *ast.Ident) bool { return declared[name.Name] }) ||
				!slices.ContainsFunc(spec.Names, func(name *ast.Ident) bool { return needed[name.Name] && name.Name != "_" }) {
				continue
			}
			for _, name := range spec.Names {
				declared[name.Name] = true
			}
			noteNames(spec, needed)
			extra, again = append(extra, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{spec}}), true
		}
	}
	return extra
}

// variableSpecs gives the statements that define variables in the form of declarations.
func (c *checker) variableSpecs() (specs []*ast.ValueSpec) {
	for _, stmt := range c.Body.Body.List {
		switch stmt := stmt.(type) {
		case *ast.AssignStmt:
			specs = append(specs, &ast.ValueSpec{Names: Defines(stmt), Values: stmt.Rhs})
		case *ast.DeclStmt:
			for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					specs = append(specs, spec)
				}
			}
		}
	}
	return specs
}
