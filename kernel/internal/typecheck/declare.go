package typecheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
)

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
	definitions := c.changedDefinitions(fresh)
	c.bracketEarlierTypes(definitions, fresh)
	decls := slices.Clone(definitions)
	checked := map[*ast.FuncDecl]*ast.FuncDecl{}
	for _, decl := range c.funcDecls() {
		if checked[decl] = decl; decl.Recv != nil && !definesType(definitions, receiverName(decl)) {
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
func (c *checker) bracketEarlierTypes(definitions []ast.Decl, fresh map[string]bool) {
	for _, decl := range definitions {
		if spec, ok := decl.(*ast.GenDecl).Specs[0].(*ast.TypeSpec); ok {
			if name, ok := spec.Type.(*ast.Ident); ok && !fresh[name.Name] {
				spec.Type = &ast.ParenExpr{Lparen: name.Pos(), X: name, Rparen: name.End() - 1}
			}
		}
	}
}

// definesType reports whether the changed definitions make a new type, not an alias, with a name.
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
