package assist

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/kernel/internal/split"
	"warpbook/kernel/internal/stdlib"
	"warpbook/kernel/internal/typecheck"
)

// Inspect returns help for the name at the cursor, or else for the function whose
// arguments the cursor is among. It is empty if there is neither.
func Inspect(n *typecheck.Notebook, code string, cursor int) string {
	if help := inspectName(n, code, cursor); help != "" {
		return help
	}
	for _, open := range slices.Backward(split.OpenCalls(code[:cursor])) {
		if help := inspectName(n, code, open); help != "" {
			return help
		}
	}
	return ""
}

func inspectName(n *typecheck.Notebook, code string, cursor int) (help string) {
	start, end := word(code, cursor)
	name := code[start:end]
	if !token.IsIdentifier(name) || split.EndsInText(code[:start]) {
		return ""
	}
	atName(n, code[:start], name, code[end:], func(cell *typecheck.Cell, path []ast.Node) {
		if object := cell.Info.ObjectOf(path[0].(*ast.Ident)); object != nil {
			help = explain(n, object)
		} else if importPath := stdlib.Paths()[name]; importPath != "" && !strings.HasSuffix(code[:start], ".") {
			help = explainPackage(stdlib.Import(importPath))
		}
	})
	return help
}

func paragraphs(texts ...string) string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func explain(n *typecheck.Notebook, object types.Object) string {
	switch object := object.(type) {
	case *types.PkgName:
		return explainPackage(n.Library(object.Imported()))
	case *types.Builtin:
		return paragraphs("func "+object.Name()+builtins[object.Name()], "Built into Go: https://pkg.go.dev/builtin#"+object.Name())
	case *types.TypeName:
		return paragraphs(typeDeclaration(n, object), doc(n, object), methodList(n, object.Type()), source(n, object))
	case *types.Const:
		return paragraphs(fmt.Sprintf("%s = %s", types.ObjectString(object, n.Qualify), object.Val()), doc(n, object), source(n, object))
	}
	if object.Type() == nil || object.Type() == types.Typ[types.Invalid] {
		return ""
	}
	return paragraphs(types.ObjectString(object, n.Qualify), doc(n, object), source(n, object))
}

var builtins = map[string]string{
	"append": "(slice []T, elements ...T) []T", "cap": "(v T) int", "clear": "(sliceOrMap T)", "close": "(c chan<- T)",
	"complex": "(real, imaginary Float) Complex", "copy": "(to, from []T) int", "delete": "(m map[K]V, key K)",
	"imag": "(c Complex) Float", "len": "(v T) int", "make": "(T, length, capacity int) T", "max": "(x T, more ...T) T",
	"min": "(x T, more ...T) T", "new": "(T or value) *T", "panic": "(v any)", "print": "(values ...T)",
	"println": "(values ...T)", "real": "(c Complex) Float", "recover": "() any",
}

func doc(n *typecheck.Notebook, object types.Object) string {
	switch instance := object.(type) {
	case *types.Func:
		object = instance.Origin()
	case *types.Var:
		object = instance.Origin()
	}
	if object.Pkg() == nil || object.Pkg() == n.Package {
		return n.Doc(object)
	}
	return n.Library(object.Pkg()).Doc(object)
}

// source says where to read more: the cell that declares something, or its reference page.
func source(n *typecheck.Notebook, object types.Object) string {
	pos := object.Pos()
	if fn, ok := object.(*types.Func); ok && n.Declared(fn) != nil {
		pos = n.Declared(fn).Syntax.Pos()
	}
	if _, isVariable := object.(*types.Var); isVariable || object.Pkg() == nil {
		return ""
	}
	if where := n.Position(pos); where.Valid() {
		return fmt.Sprintf("Declared in %s, line %d.", where.File, where.Line)
	}
	if object.Parent() == object.Pkg().Scope() && object.Pkg() != n.Package {
		return link(object.Pkg(), "#"+object.Name())
	}
	return link(object.Pkg(), "")
}

func link(pkg *types.Package, anchor string) string {
	if strings.HasPrefix(pkg.Path(), "warpbook/") || strings.HasPrefix(pkg.Path(), ".") || pkg.Path() == "main" {
		return ""
	}
	return "https://pkg.go.dev/" + pkg.Path() + anchor
}

func explainPackage(p *stdlib.Package) string {
	names := slices.DeleteFunc(p.Types.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
	return paragraphs(fmt.Sprintf("package %s (%q)", p.Types.Name(), p.Types.Path()), p.Doc(nil), strings.Join(names, ", "), link(p.Types, ""))
}

func isVisible(n *typecheck.Notebook, object types.Object) bool {
	return object.Exported() || object.Pkg() == n.Package && !typecheck.IsRetired(object)
}

func typeDeclaration(n *typecheck.Notebook, name *types.TypeName) string {
	s, ok := name.Type().Underlying().(*types.Struct)
	if !ok {
		return types.ObjectString(name, n.Qualify)
	}
	var text strings.Builder
	for f := range s.Fields() {
		if !isVisible(n, f) {
			continue
		}
		for line := range strings.Lines(doc(n, f)) {
			text.WriteString("    // " + line)
		}
		fmt.Fprintf(&text, "    %s %s\n", f.Name(), n.Name(f.Type()))
	}
	if text.Len() == 0 {
		return fmt.Sprintf("type %s struct", n.Name(name.Type()))
	}
	return fmt.Sprintf("type %s struct {\n%s}", n.Name(name.Type()), &text)
}

func methodList(n *typecheck.Notebook, t types.Type) string {
	var list strings.Builder
	for _, m := range typeutil.IntuitiveMethodSet(t, nil) {
		if isVisible(n, m.Obj()) && !types.IsInterface(t) {
			list.WriteString(types.ObjectString(m.Obj(), n.Qualify) + "\n")
		}
	}
	return list.String()
}
