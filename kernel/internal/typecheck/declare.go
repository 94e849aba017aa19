package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"warpbook/kernel/internal/split"
)

// shape is the declaration of one type or of one group of constants. If a cell repeats
// it, and all that it refers to is as it was, the old objects are kept: running a cell
// again then does not cut its types off from the functions and values of other cells.
type shape struct {
	tokens  string
	uses    map[string]types.Object
	methods []string // those that the same cell declared
}

// unit is such a declaration in the cell being checked.
type unit struct {
	decl   *ast.GenDecl
	names  []*ast.Ident
	tokens string
}

func (c *checker) units() []unit {
	var units []unit
	add := func(decl *ast.GenDecl, names ...*ast.Ident) {
		if len(names) > 0 {
			start, end := c.n.Offset(decl.Specs[0].Pos()), c.n.Offset(decl.Specs[len(decl.Specs)-1].End())
			if start < 0 || end < start || end > len(c.code) { // broken syntax in a draft
				start, end = 0, 0
			}
			units = append(units, unit{decl, names, split.Tokens(c.code[start:end])})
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
	return units
}

// shapeOf returns the shape that all of u's names have now, if it is u's.
func (c *checker) shapeOf(u unit) (found *shape) {
	for _, name := range u.names {
		if name.Name == "_" {
			continue
		}
		if found = c.n.shapes[c.n.names[name.Name]]; found == nil || found.tokens != u.tokens {
			return nil
		}
	}
	return found
}

// changedUnits returns the units that must be checked, and adds their names to fresh.
func (c *checker) changedUnits(fresh map[string]bool) []ast.Decl {
	units := c.units()
	changed := make([]bool, len(units))
	for again := true; again; {
		again = false
		for i, u := range units {
			if changed[i] || !c.draft && c.isCurrent(c.shapeOf(u), fresh) {
				continue
			}
			changed[i], again = true, true
			for _, name := range u.names {
				fresh[name.Name] = true
			}
		}
	}
	var decls []ast.Decl
	for i, u := range units {
		if changed[i] {
			decls = append(decls, u.decl)
		} else {
			c.keep(u)
		}
	}
	return decls
}

func (c *checker) isCurrent(s *shape, fresh map[string]bool) bool {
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

// keep carries a unit over, without the methods that its cell no longer declares.
func (c *checker) keep(u unit) {
	name := u.names[0].Name
	named, ok := c.earlierType(name)
	if !ok || named.Obj() != c.n.names[name] {
		return
	}
	old, methods := c.shapeOf(u), c.methodNames(name)
	for _, method := range old.methods {
		if m := findMethod(named, method); m != nil && !slices.Contains(methods, method) {
			c.retire(named, m)
		}
	}
	set(c.Cell, c.n.shapes, c.n.names[name], &shape{old.tokens, old.uses, methods})
}

func (c *checker) recordShapes() {
	for _, u := range c.units() {
		s := &shape{u.tokens, map[string]types.Object{}, c.methodNames(u.names[0].Name)}
		for n := range ast.Preorder(u.decl) {
			if name, ok := n.(*ast.Ident); ok && c.Info.Uses[name] != nil && c.Info.Uses[name].Parent() == c.n.Package.Scope() {
				s.uses[name.Name] = c.Info.Uses[name]
			}
		}
		for _, name := range u.names {
			if object := c.Info.Defs[name]; object != nil {
				set(c.Cell, c.n.shapes, object, s)
			}
		}
	}
}

func receiverName(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(strings.Trim(types.ExprString(decl.Recv.List[0].Type), "*()"), "[")
	return name
}

func (c *checker) methodNames(typeName string) (names []string) {
	for _, decl := range c.funcDecls() {
		if receiverName(decl) == typeName {
			names = append(names, decl.Name.Name)
		}
	}
	return names
}

// declare is the first stage. go/types cannot add a method to a type that it finished
// earlier, so those methods are checked under a blank name and added afterwards.
func (c *checker) declare() {
	fresh := map[string]bool{}
	for _, decl := range c.funcDecls() {
		if decl.Recv == nil {
			fresh[decl.Name.Name] = true
		}
	}
	units := c.changedUnits(fresh)
	c.bracketEarlierTypes(units, fresh)
	decls := slices.Clone(units)
	checked := map[*ast.FuncDecl]*ast.FuncDecl{}
	for _, decl := range c.funcDecls() {
		if checked[decl] = decl; decl.Recv != nil && !definesType(units, receiverName(decl)) {
			checked[decl] = blankCopy(decl)
		}
		decls = append(decls, checked[decl])
	}
	hidden := maps.Clone(fresh)
	c.stage(append(decls, c.measuredVariables(decls, hidden)...), false, hidden)
	for name := range fresh {
		if object := c.n.Package.Scope().Lookup(name); object != nil {
			c.names[name] = object
		}
	}
	for _, decl := range c.funcDecls() {
		switch fn, _ := c.Info.Defs[checked[decl].Name].(*types.Func); {
		case fn == nil || decl.Name.Name == "_":
		case decl.Recv == nil:
			c.declareFunc(decl, fn)
		case checked[decl] == decl:
			c.headers[decl] = fn
		default:
			c.declareMethod(decl, fn.Signature())
		}
	}
	c.n.refresh(c.Changed)
}

// bracketEarlierTypes turns "type A B" into "type A (B)" if B is from an earlier cell.
// go/types would otherwise look for B's declaration, to see if it leads back to A.
func (c *checker) bracketEarlierTypes(units []ast.Decl, fresh map[string]bool) {
	for _, decl := range units {
		if spec, ok := decl.(*ast.GenDecl).Specs[0].(*ast.TypeSpec); ok {
			if name, ok := spec.Type.(*ast.Ident); ok && !fresh[name.Name] {
				spec.Type = &ast.ParenExpr{Lparen: name.Pos(), X: name, Rparen: name.End() - 1}
			}
		}
	}
}

// definesType reports whether the changed units make a new type, not an alias, with a name.
func definesType(decls []ast.Decl, name string) bool {
	return slices.ContainsFunc(decls, func(decl ast.Decl) bool {
		spec, ok := decl.(*ast.GenDecl).Specs[0].(*ast.TypeSpec)
		return ok && spec.Name.Name == name && !spec.Assign.IsValid()
	})
}

func (c *checker) earlierType(name string) (*types.Named, bool) {
	object, ok := c.n.names[name].(*types.TypeName)
	if !ok {
		return nil, false
	}
	named, ok := object.Type().(*types.Named)
	return named, ok
}

func (c *checker) declareFunc(decl *ast.FuncDecl, fn *types.Func) {
	old, ok := c.n.names[fn.Name()].(*types.Func)
	if ok && old.Pkg() == c.n.Package && types.Identical(old.Type(), fn.Type()) {
		fn, c.names[fn.Name()] = old, old
	}
	c.headers[decl] = fn
}

func (c *checker) declareMethod(decl *ast.FuncDecl, signature *types.Signature) {
	name := decl.Name.Name
	if signature.Recv() == nil {
		return
	}
	named, ok := Deref(signature.Recv().Type()).(*types.Named)
	if !ok || named.Obj().Pkg() != c.n.Package {
		return // go/types has said why
	}
	named = named.Origin()
	old := findMethod(named, name)
	if s, ok := named.Underlying().(*types.Struct); ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Name() == name }) {
		c.errorf(decl.Name.Pos(), "field and method with the same name %s", name)
		return
	}
	for _, header := range c.headers {
		if header == old {
			c.errorf(decl.Name.Pos(), "method %s.%s already declared in this cell", named.Obj().Name(), name)
			return
		}
	}
	if old != nil && sameMethod(old.Signature(), signature) {
		c.headers[decl] = old
		return
	}
	if old != nil {
		c.retire(named, old)
	}
	m := types.NewFunc(decl.Name.Pos(), c.n.Package, name, signature)
	named.AddMethod(m)
	c.changed(named)
	c.undo = append(c.undo, func() { c.n.rename(m) })
	c.headers[decl] = m
}

// Deref returns what t points to, or else t, without aliases.
func Deref(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

func sameMethod(a, b *types.Signature) bool {
	isPointer := func(s *types.Signature) bool { return Deref(s.Recv().Type()) != types.Unalias(s.Recv().Type()) }
	return isPointer(a) == isPointer(b) && sameType(a, b)
}

// sameType is types.Identical, but for the type parameters of two methods of one type,
// which each has its own of.
func sameType(a, b types.Type) bool {
	a, b = types.Unalias(a), types.Unalias(b)
	if parametersIn(a) == nil || parametersIn(b) == nil {
		return types.Identical(a, b)
	}
	return reflect.TypeOf(a) == reflect.TypeOf(b) && outerForm(a) == outerForm(b) && slices.EqualFunc(Parts(a), Parts(b), sameType)
}

// outerForm is what tells apart two types of one kind whose parts are the same.
func outerForm(t types.Type) string {
	switch t := t.(type) {
	case *types.TypeParam:
		return fmt.Sprint(t.Index())
	case *types.Named:
		return fmt.Sprintf("%p", t.Origin())
	case *types.Array:
		return fmt.Sprint(t.Len())
	case *types.Chan:
		return fmt.Sprint(t.Dir())
	case *types.Signature:
		return fmt.Sprint(t.Params().Len(), t.Variadic())
	case *types.Struct, *types.Interface:
		return t.String()
	}
	return ""
}

func findMethod(named *types.Named, name string) *types.Func {
	for m := range named.Methods() {
		if m.Name() == name {
			return m
		}
	}
	return nil
}

func (c *checker) changed(named *types.Named) {
	if !slices.Contains(c.Changed, named) {
		c.Changed = append(c.Changed, named)
	}
}

// retire takes a method out of use. go/types cannot remove one, so it gets a name that
// nobody can write; older code, which refers to the object, still calls it.
func (c *checker) retire(named *types.Named, m *types.Func) {
	previous := *m
	c.n.rename(m)
	c.changed(named)
	c.undo = append(c.undo, func() { *m = previous })
}

func (n *Notebook) rename(m *types.Func) {
	n.retired++
	*m = *types.NewFunc(m.Pos(), m.Pkg(), fmt.Sprint(retiredMark, n.retired), m.Signature())
}

const retiredMark = "·"

// IsRetired reports whether a method has been replaced or removed.
func IsRetired(m types.Object) bool { return strings.HasPrefix(m.Name(), retiredMark) }
