package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
)

// Refresh brings up to date the instances of generic types that a later pass holds, if
// any check since the last call has touched their methods, even a check that was undone.
func (n *Notebook) Refresh(held func() []types.Type) {
	if len(n.touched) > 0 {
		n.refreshFrom(n.touched, held())
		n.touched = nil
	}
}

// refreshFrom remakes the instances of changed generic types that roots lead to. An
// instance keeps a copy of the methods that its origin had when it was first used.
func (n *Notebook) refreshFrom(changed []*types.Named, roots []types.Type) {
	seen := map[types.Type]bool{}
	for _, root := range roots {
		n.Walk(root, seen, func(t types.Type) {
			named, ok := t.(*types.Named)
			if !ok || named.TypeArgs() == nil || !slices.Contains(changed, named.Origin()) {
				return
			}
			if fresh, err := types.Instantiate(nil, named.Origin(), Parts(named), false); err == nil {
				reflect.ValueOf(named).Elem().Set(reflect.ValueOf(fresh).Elem())
			}
		})
	}
}

func (n *Notebook) refresh(changed []*types.Named) {
	if !slices.ContainsFunc(changed, func(t *types.Named) bool { return t.TypeParams() != nil }) {
		return
	}
	var roots []types.Type
	for _, object := range n.names {
		roots = append(roots, object.Type())
	}
	seen := map[*types.Info]bool{}
	for _, fn := range n.bodies {
		if !seen[fn.Info] {
			seen[fn.Info] = true
			for _, expression := range fn.Info.Types {
				roots = append(roots, expression.Type)
			}
		}
	}
	n.refreshFrom(changed, roots)
	n.touched = append(n.touched, changed...)
}

// edge, in the instantiation graph, says that one type parameter is instantiated with
// another, or with a type made from it.
type edge struct {
	from, to *types.TypeParam
	grows    bool
	pos      token.Pos
}

// refuseEndlessInstances finds generic code that would need ever larger instances of
// itself. go/types does too, but cannot see it across the stages or across cells.
func (c *checker) refuseEndlessInstances() {
	if len(c.errors) > 0 || !slices.ContainsFunc(c.funcDecls(), c.isGeneric) {
		return
	}
	var edges []edge
	bodies := map[*types.Func]bool{}
	for decl, header := range c.headers {
		bodies[header] = true
		edges = append(edges, edgesIn(header, decl, c.Info)...)
	}
	mine := len(edges)
	for header, fn := range c.n.bodies {
		if s := header.Signature(); !bodies[header] && (s.TypeParams() != nil || s.RecvTypeParams() != nil) {
			edges = append(edges, edgesIn(header, fn.Syntax, fn.Info)...)
		}
	}
	for i, f := range edges {
		if f.grows && reaches(edges, f.to, f.from, map[*types.TypeParam]bool{}) {
			c.errorf(edges[min(i, max(mine-1, 0))].pos, "instantiation cycle: %s would need instances for ever larger types", f.to)
			return
		}
	}
}

func (c *checker) isGeneric(decl *ast.FuncDecl) bool {
	header := c.headers[decl]
	return header != nil && (header.Signature().TypeParams() != nil || header.Signature().RecvTypeParams() != nil)
}

func edgesIn(header *types.Func, decl ast.Node, info *types.Info) (edges []edge) {
	// A method's type parameters stand for those of its receiver's type.
	if own := header.Signature().RecvTypeParams(); own != nil {
		receiver := Deref(header.Signature().Recv().Type()).(*types.Named)
		for i := range own.Len() {
			edges = append(edges, edge{receiver.TypeParams().At(i), own.At(i), false, decl.Pos()})
		}
	}
	for n := range ast.Preorder(decl) {
		name, ok := n.(*ast.Ident)
		if !ok || info.Instances[name].TypeArgs == nil || info.Uses[name] == nil {
			continue
		}
		generic, ok := info.Uses[name].Type().(interface{ TypeParams() *types.TypeParamList })
		for i := 0; ok && i < generic.TypeParams().Len(); i++ {
			argument := info.Instances[name].TypeArgs.At(i)
			for _, from := range parametersIn(argument) {
				edges = append(edges, edge{from, generic.TypeParams().At(i), from != argument, name.Pos()})
			}
		}
	}
	return edges
}

func parametersIn(t types.Type) (found []*types.TypeParam) {
	if p, ok := t.(*types.TypeParam); ok {
		return []*types.TypeParam{p}
	}
	for _, part := range Parts(t) {
		found = append(found, parametersIn(part)...)
	}
	return found
}

func reaches(edges []edge, from, to *types.TypeParam, seen map[*types.TypeParam]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(edges, func(f edge) bool { return f.from == from && reaches(edges, f.to, to, seen) })
}
