package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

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
		c.errorf(spec.Path.Pos(), "cannot import %q: %s", importPath, whyNot(importPath))
		return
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

func whyNot(importPath string) string {
	first, _, _ := strings.Cut(importPath, "/")
	known := stdlib.Paths()[path.Base(importPath)]
	switch {
	case strings.Contains(first, "."):
		return "it is a third-party module, and cells can use only the standard library, gpu, display and check; paste the code that you need into a cell"
	case known != "":
		return "write " + strconv.Quote(known) + ", or just use it: packages need no import"
	case importPath == "C":
		return "cells cannot use cgo"
	default:
		return "it is not among the standard packages that Warpbook has built in, and third-party modules cannot be loaded"
	}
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
