package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/module"
	"warpbook/kernel/internal/stdlib"
)

// importPackages makes each import a name like any other, so that it outlives its cell.
func (c *checker) importPackages() {
	c.Declarations.Decls = slices.DeleteFunc(c.Declarations.Decls, func(decl ast.Decl) bool {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			return false
		}
		for _, spec := range group.Specs {
			c.importPackage(spec.(*ast.ImportSpec))
		}
		return true
	})
}

func (c *checker) importPackage(spec *ast.ImportSpec) {
	importPath, _ := strconv.Unquote(spec.Path.Value)
	p := stdlib.Import(importPath)
	if p == nil {
		imported, err := c.load(importPath)
		if err != nil {
			c.errorf(spec.Path.Pos(), "cannot import %q: %s", importPath, whyNot(importPath, err))
			return
		}
		p, c.Imports = imported.Package, append(c.Imports, imported.Types)
	}
	name := p.Types.Name()
	if spec.Name != nil {
		name = spec.Name.Name
	}
	switch name {
	case "_":
	case ".":
		for _, member := range p.Types.Scope().Names() {
			if token.IsExported(member) {
				c.names[member] = p.Types.Scope().Lookup(member)
			}
		}
	default:
		c.names[name] = c.packageName(spec.Pos(), name, p.Types)
	}
}

func (c *checker) packageName(pos token.Pos, name string, imported *types.Package) *types.PkgName {
	return types.NewPkgName(pos, c.n.Package, name, imported)
}

func whyNot(importPath string, err error) string {
	switch known := stdlib.Paths()[path.Base(importPath)]; {
	case err != module.ErrNotFound: //nolint:errorlint // one that is wrapped is about another path
		return err.Error()
	case known != "":
		return "write " + strconv.Quote(known) + ", or just use it: packages need no import"
	case importPath == "C":
		return "cells cannot use cgo"
	default:
		return err.Error()
	}
}

// Imported is a package that came as source.
type Imported struct {
	*module.Package
	Literals Literals
}

// load returns a package that is not built in. A draft, which must be quick, gets the last by that path.
func (c *checker) load(importPath string) (*module.Package, error) {
	if c.draft {
		if p := c.n.byPath[importPath]; p != nil {
			return p, nil
		}
		return nil, module.ErrNotFound
	}
	p, err := c.n.loader.Load(c.ctx, importPath)
	if err == nil {
		c.n.byPath[importPath] = p
		c.n.adopt(p)
	}
	return p, err
}

// adopt makes a package's functions and variables known as a cell's are, for good.
func (n *Notebook) adopt(p *module.Package) {
	if n.Imported(p.Types) != nil {
		return
	}
	for _, dependency := range p.Imports {
		n.adopt(dependency)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	imported := &Imported{p, Literals{}}
	n.imported[p.Types] = imported
	for i, file := range p.Files {
		n.texts[stdlib.Fset.File(file.FileStart)] = &text{name: p.Sources[i].Name, code: p.Sources[i].Code}
		imported.Literals.add(file, p.Info)
	}
	for fn, decl := range p.Bodies {
		n.bodies[fn] = &typed.Func{Name: fn.Name(), Syntax: decl, Info: p.Info}
	}
	for _, name := range p.Types.Scope().Names() {
		if v, ok := p.Types.Scope().Lookup(name).(*types.Var); ok {
			n.globals[v] = true
		}
	}
}

// Imported returns nil for the notebook's own package and for a built-in one.
func (n *Notebook) Imported(pkg *types.Package) *Imported {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.imported[pkg]
}

// Library returns any package but the notebook's own.
func (n *Notebook) Library(pkg *types.Package) *stdlib.Package {
	if imported := n.Imported(pkg); imported != nil {
		return imported.Package.Package
	}
	return stdlib.Import(pkg.Path())
}

// meansPackage reports whether a name that an earlier cell took is used here only in ways
// that fit the package of that name and not the object. A function of the user's called
// check then does not break a later check.Equal.
func (c *checker) meansPackage(m *mention, object types.Object, importPath string) bool {
	if importedBy(object) != nil || m.count != len(m.selected) {
		return false
	}
	return !slices.ContainsFunc(m.selected, func(member string) bool {
		own, _, _ := types.LookupFieldOrMethod(object.Type(), true, c.n.Package, member)
		return own != nil || stdlib.Import(importPath).Types.Scope().Lookup(member) == nil
	})
}
