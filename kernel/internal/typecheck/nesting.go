package typecheck

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
)

// A type's name, which reflect keeps for each of its parts, takes memory in the square of
// its depth, and go/types visits a part once for each way to reach it. Neither heeds an
// interrupt, so types are measured first.
const (
	maxTypeDepth = 250
	maxTypeParts = 100_000
)

// extent is how deep a type is, and how many parts it has when it is written out in full.
type extent struct{ depth, parts int }

var leaf = extent{1, 1}

// with returns the extent of a type that has one more part.
func (e extent) with(part extent) extent {
	return extent{max(e.depth, part.depth+1), min(e.parts+part.parts, maxTypeParts+1)}
}

func (e extent) tooLarge() bool { return e.depth > maxTypeDepth || e.parts > maxTypeParts }

func (c *checker) refuseType(pos token.Pos, e extent) {
	c.draft = false // not even a draft may go on
	if e.depth > maxTypeDepth {
		c.errorf(pos, "this type is nested more than %d deep, which is the limit", maxTypeDepth)
	} else {
		c.errorf(pos, "written out in full this type has more than %d parts, which is the limit; use arrays for fields that repeat", maxTypeParts)
	}
}

// measure finds extents, of syntax or of types. One that refers to itself is known by
// name and is never written out, so it is a leaf of others.
type measure[T comparable] struct {
	parts func(T) []T
	known map[T]extent
	path  map[T]int // how deep each type is that is being measured
	cycle int       // the least depth in path that is part of a cycle, or 0
}

func newMeasure[T comparable](parts func(T) []T) *measure[T] {
	return &measure[T]{parts: parts, known: map[T]extent{}, path: map[T]int{}}
}

func (m *measure[T]) of(t T) extent {
	if e, ok := m.known[t]; ok {
		return e
	}
	if at := m.path[t]; at > 0 {
		m.cycle = min(at, cmp.Or(m.cycle, at))
		return leaf
	}
	at, e, outer := len(m.path)+1, leaf, m.cycle
	m.path[t], m.cycle = at, 0
	for _, part := range m.parts(t) {
		e = e.with(m.of(part))
	}
	delete(m.path, t)
	if m.known[t] = e; m.cycle > 0 && !e.tooLarge() {
		m.known[t] = leaf
	}
	if m.cycle == 0 || m.cycle == at || outer > 0 && outer < m.cycle {
		m.cycle = outer
	}
	return m.known[t]
}

// measureSyntax refuses the types that are too large for go/types to look at.
func (c *checker) measureSyntax() {
	specs := map[string]*ast.TypeSpec{}
	c.inspect(func(n ast.Node) bool {
		if spec, ok := n.(*ast.TypeSpec); ok {
			specs[spec.Name.Name] = spec
		}
		return true
	})
	m := newMeasure(func(e ast.Expr) []ast.Expr {
		e = ast.Unparen(e)
		if name, ok := e.(*ast.Ident); ok && specs[name.Name] != nil {
			return []ast.Expr{specs[name.Name].Type}
		}
		return writtenParts(e)
	})
	c.inspect(func(n ast.Node) bool {
		e, _ := n.(ast.Expr)
		if len(c.errors) > 0 || writtenParts(e) == nil {
			return len(c.errors) == 0
		}
		if size := m.of(e); size.tooLarge() {
			c.refuseType(e.Pos(), size)
		}
		return true
	})
}

// writtenParts is [Parts] for syntax.
func writtenParts(e ast.Expr) []ast.Expr {
	switch e := e.(type) {
	case *ast.ArrayType:
		return []ast.Expr{e.Elt}
	case *ast.StarExpr:
		return []ast.Expr{e.X}
	case *ast.ChanType:
		return []ast.Expr{e.Value}
	case *ast.MapType:
		return []ast.Expr{e.Key, e.Value}
	case *ast.StructType:
		return fieldTypes(e.Fields)
	case *ast.InterfaceType:
		return fieldTypes(e.Methods)
	case *ast.FuncType:
		return append(fieldTypes(e.Params), fieldTypes(e.Results)...)
	case *ast.IndexExpr:
		return []ast.Expr{e.Index}
	case *ast.IndexListExpr:
		return e.Indices
	}
	return nil
}

func fieldTypes(fields *ast.FieldList) (list []ast.Expr) {
	if fields == nil {
		return nil
	}
	for _, f := range fields.List {
		for range max(1, len(f.Names)) {
			list = append(list, f.Type)
		}
	}
	return list
}

// measureTypes also finds those that grow by inference, or from cell to cell.
func (c *checker) measureTypes() {
	m := newMeasure(func(t types.Type) []types.Type {
		if named, ok := t.(*types.Named); ok && named.Obj().Pkg() == c.n.Package && !types.IsInterface(t) {
			return append(Parts(t), named.Underlying())
		}
		return Parts(t)
	})
	c.inspect(func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok && len(c.errors) == 0 && c.Info.TypeOf(e) != nil {
			if size := m.of(c.Info.TypeOf(e)); size.tooLarge() {
				c.refuseType(e.Pos(), size)
			}
		}
		return len(c.errors) == 0
	})
}
