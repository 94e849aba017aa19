package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/kernel/internal/split"
)

// fingerprint is the declaration of one type or of one group of constants. If a cell repeats
// it, and all that it refers to is as it was, the old objects are kept: running a cell
// again then does not cut its types off from the functions and values of other cells.
type fingerprint struct {
	tokens  string
	uses    map[string]types.Object
	methods []string // those that the same cell declared
}

// definition is such a declaration in the cell being checked.
type definition struct {
	decl   *ast.GenDecl
	names  []*ast.Ident
	tokens string
}

func (c *checker) definitions() []definition {
	var definitions []definition
	add := func(decl *ast.GenDecl, names ...*ast.Ident) {
		if len(names) > 0 {
			start, end := c.n.Offset(decl.Specs[0].Pos()), c.n.Offset(decl.Specs[len(decl.Specs)-1].End())
			if start < 0 || end < start || end > len(c.code) { // broken syntax in a draft
				start, end = 0, 0
			}
			definitions = append(definitions, definition{decl, names, split.Tokens(c.code[start:end])})
		}
	}
	for _, decl := range c.Declarations.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		var constants []*ast.Ident
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				add(&ast.GenDecl{TokPos: spec.Pos(), Tok: token.TYPE, Specs: []ast.Spec{spec}}, spec.Name)
			case *ast.ValueSpec:
				constants = append(constants, spec.Names...)
			}
		}
		add(group, constants...)
	}
	return definitions
}

// fingerprintOf returns the fingerprint that all of u's names have now, if it is u's.
func (c *checker) fingerprintOf(u definition) (found *fingerprint) {
	for _, name := range u.names {
		if name.Name == "_" {
			continue
		}
		if found = c.n.fingerprints[c.n.names[name.Name]]; found == nil || found.tokens != u.tokens {
			return nil
		}
	}
	return found
}

// changedDefinitions returns the definitions that must be checked, and adds their names to fresh.
func (c *checker) changedDefinitions(fresh map[string]bool) []ast.Decl {
	definitions := c.definitions()
	changed := make([]bool, len(definitions))
	for again := true; again; {
		again = false
		for i, u := range definitions {
			if changed[i] || !c.draft && c.isCurrent(c.fingerprintOf(u), fresh) {
				continue
			}
			changed[i], again = true, true
			for _, name := range u.names {
				fresh[name.Name] = true
			}
		}
	}
	var decls []ast.Decl
	for i, u := range definitions {
		if changed[i] {
			decls = append(decls, u.decl)
		} else {
			c.keep(u)
		}
	}
	return decls
}

func (c *checker) isCurrent(s *fingerprint, fresh map[string]bool) bool {
	if s == nil {
		return false
	}
	for name, then := range s.uses {
		now := c.lookup(name)
		if fresh[name] || now != then && (importedBy(now) == nil || importedBy(now) != importedBy(then)) {
			return false
		}
	}
	return true
}

func importedBy(object types.Object) *types.Package {
	if name, ok := object.(*types.PkgName); ok {
		return name.Imported()
	}
	return nil
}

// keep carries a definition over, without the methods that its cell no longer declares.
func (c *checker) keep(u definition) {
	name := u.names[0].Name
	named, ok := c.earlierType(name)
	if !ok || named.Obj() != c.n.names[name] {
		return
	}
	old, methods := c.fingerprintOf(u), c.methodNames(name)
	for _, method := range old.methods {
		if m := findMethod(named, method); m != nil && !slices.Contains(methods, method) {
			c.retire(named, m)
		}
	}
	set(c.Cell, c.n.fingerprints, c.n.names[name], &fingerprint{old.tokens, old.uses, methods})
}

func (c *checker) recordFingerprints() {
	for _, u := range c.definitions() {
		s := &fingerprint{u.tokens, map[string]types.Object{}, c.methodNames(u.names[0].Name)}
		for n := range ast.Preorder(u.decl) {
			if name, ok := n.(*ast.Ident); ok && c.Info.Uses[name] != nil && c.Info.Uses[name].Parent() == c.n.Package.Scope() {
				s.uses[name.Name] = c.Info.Uses[name]
			}
		}
		for _, name := range u.names {
			if object := c.Info.Defs[name]; object != nil {
				set(c.Cell, c.n.fingerprints, object, s)
			}
		}
	}
}
