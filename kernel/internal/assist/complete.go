// Package assist completes and explains names in a cell that is being written. It asks
// the type checker, after mending the cell enough to parse, and never runs anything.
package assist

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/kernel/internal/split"
	"warpbook/kernel/internal/stdlib"
	"warpbook/kernel/internal/typecheck"
)

// Match is one way to complete.
type Match struct {
	Text      string
	Kind      string // "function", "variable", "constant", "type", "module", "field" or "keyword"
	Signature string
}

// placeholder stands for the name being typed, which may still be empty or a keyword.
const placeholder = "nameAtCursor_"

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// word returns the bounds of the name that touches an offset.
func word(code string, cursor int) (start, end int) {
	return len(strings.TrimRightFunc(code[:cursor], inName)), len(code) - len(strings.TrimLeftFunc(code[cursor:], inName))
}

// atName checks a cell that has name at the offset len(before), and calls use with the
// nodes around that name, innermost first. It drops what follows if that does not parse.
func atName(n *typecheck.Notebook, before, name, after string, use func(*typecheck.Cell, []ast.Node)) (found bool) {
	drafts := []string{split.Close(before + name + after), split.Close(before + name), split.Close(before + name + " {")}
	if i := slices.IndexFunc(drafts, n.Parses); i >= 0 {
		drafts = drafts[i : i+1]
	}
	for _, draft := range drafts {
		n.Draft(draft, func(cell *typecheck.Cell) {
			if path := pathTo(n, cell, len(before), name); path != nil {
				found = true
				use(cell, path)
			}
		})
		if found {
			break
		}
	}
	return found
}

func pathTo(n *typecheck.Notebook, cell *typecheck.Cell, offset int, name string) (path []ast.Node) {
	for _, root := range []ast.Node{cell.Declarations, cell.Body} {
		ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
			if id, ok := node.(*ast.Ident); ok && id.Name == name && len(stack) > 0 && n.Offset(id.Pos()) == offset {
				path = append(slices.Clone(stack), id)
			}
			return path == nil
		})
	}
	slices.Reverse(path)
	return path
}

// Complete returns the names that can replace the bytes from start up to the cursor.
func Complete(n *typecheck.Notebook, code string, cursor int) (matches []Match, start int) {
	start, end := word(code, cursor)
	prefix := code[start:cursor]
	if split.EndsInText(code[:start]) || prefix != "" && unicode.IsDigit(rune(prefix[0])) {
		return nil, cursor
	}
	found := map[string]Match{}
	add := func(m Match) {
		if m.Text != "_" && m.Text != placeholder && strings.HasPrefix(strings.ToLower(m.Text), strings.ToLower(prefix)) {
			found[m.Text] = m
		}
	}
	addObjects := func(objects []types.Object) {
		for _, object := range objects {
			if token.IsIdentifier(object.Name()) && (object.Exported() || object.Pkg() == nil || object.Pkg() == n.Package) {
				add(match(n, object))
			}
		}
	}
	afterDot := strings.HasSuffix(strings.TrimSpace(code[:start]), ".")
	if !afterDot {
		addPredeclared(add)
		addObjects(slices.Collect(maps.Values(n.Names())))
	}
	atName(n, code[:start], placeholder, code[end:], func(cell *typecheck.Cell, path []ast.Node) {
		if selector, ok := path[1].(*ast.SelectorExpr); ok && selector.Sel == path[0] {
			addObjects(members(cell.Info, selector.X))
		} else if !afterDot {
			addObjects(slices.Concat(slices.Collect(maps.Values(n.Names())), locals(cell.Info, path), literalFields(cell.Info, path)))
		}
	})
	return best(slices.Collect(maps.Values(found)), prefix), start
}

// best sorts matches. Those in another letter case count only if there are no others.
func best(matches []Match, prefix string) []Match {
	otherCase := func(m Match) bool { return !strings.HasPrefix(m.Text, prefix) }
	if exact := slices.DeleteFunc(slices.Clone(matches), otherCase); len(exact) > 0 {
		matches = exact
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(a.Text, b.Text) })
	return matches
}

func addPredeclared(add func(Match)) {
	for keyword := token.BREAK; keyword.IsKeyword(); keyword++ {
		add(Match{Text: keyword.String(), Kind: "keyword"})
	}
	for _, name := range types.Universe.Names() {
		add(match(nil, types.Universe.Lookup(name)))
	}
	for name, path := range stdlib.Paths() {
		add(Match{Text: name, Kind: "module", Signature: path})
	}
}

func match(n *typecheck.Notebook, object types.Object) Match {
	m := Match{Text: object.Name()}
	switch object := object.(type) {
	case *types.PkgName:
		return Match{m.Text, "module", object.Imported().Path()}
	case *types.TypeName:
		return Match{Text: m.Text, Kind: "type"}
	case *types.Builtin:
		return Match{Text: m.Text, Kind: "function"}
	case *types.Func:
		m.Kind = "function"
	case *types.Var:
		if m.Kind = "variable"; object.IsField() {
			m.Kind = "field"
		}
	default:
		m.Kind = "constant"
	}
	if n != nil {
		m.Signature = n.Name(object.Type())
	}
	return m
}

func scopeObjects(scope *types.Scope) (objects []types.Object) {
	for _, name := range scope.Names() {
		objects = append(objects, scope.Lookup(name))
	}
	return objects
}

// members returns what can follow x and a dot.
func members(info *types.Info, x ast.Expr) (objects []types.Object) {
	if name, ok := x.(*ast.Ident); ok {
		if pkg, ok := info.Uses[name].(*types.PkgName); ok {
			return scopeObjects(pkg.Imported().Scope())
		}
	}
	t := info.TypeOf(x)
	if t == nil {
		return nil
	}
	if !info.Types[x].IsType() {
		objects = fields(t, map[types.Type]bool{})
	}
	for _, m := range typeutil.IntuitiveMethodSet(t, nil) {
		objects = append(objects, m.Obj())
	}
	return objects
}

// fields lists promoted fields first, so that a struct's own take their place.
func fields(t types.Type, seen map[types.Type]bool) (objects []types.Object) {
	s, ok := typecheck.Deref(t).Underlying().(*types.Struct)
	if !ok || seen[s] {
		return nil
	}
	seen[s] = true
	for f := range s.Fields() {
		if objects = append(objects, f); f.Embedded() {
			objects = append(fields(f.Type(), seen), objects...)
		}
	}
	return objects
}

// locals returns what the blocks around a name have declared before it, outermost first.
func locals(info *types.Info, path []ast.Node) (objects []types.Object) {
	for _, node := range slices.Backward(path) {
		switch function := node.(type) {
		case *ast.FuncDecl:
			node = function.Type
		case *ast.FuncLit:
			node = function.Type
		}
		if scope := info.Scopes[node]; scope != nil {
			objects = append(objects, slices.DeleteFunc(scopeObjects(scope), func(o types.Object) bool { return o.Pos() > path[0].Pos() })...)
		}
	}
	return objects
}

// literalFields returns a struct's fields where a key of its literal can be written.
func literalFields(info *types.Info, path []ast.Node) []types.Object {
	if pair, ok := path[1].(*ast.KeyValueExpr); ok && pair.Key == path[0] {
		path = path[1:]
	}
	if literal, ok := path[1].(*ast.CompositeLit); ok && info.TypeOf(literal) != nil {
		return fields(info.TypeOf(literal), map[types.Type]bool{})
	}
	return nil
}
