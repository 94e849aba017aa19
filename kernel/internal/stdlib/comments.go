package stdlib

import (
	"cmp"
	"go/ast"
)

// Comments returns the doc comment of each name that is declared under root.
func Comments(root ast.Node) map[*ast.Ident]string {
	docs := map[*ast.Ident]string{}
	note := func(group *ast.CommentGroup, names ...*ast.Ident) {
		for _, name := range names {
			if group != nil {
				docs[name] = group.Text()
			}
		}
	}
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			note(n.Doc, n.Name)
			return false
		case *ast.Field:
			note(cmp.Or(n.Doc, n.Comment), n.Names...)
		case *ast.GenDecl:
			for _, spec := range n.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					note(cmp.Or(spec.Doc, spec.Comment, n.Doc), spec.Name)
				case *ast.ValueSpec:
					note(cmp.Or(spec.Doc, spec.Comment, n.Doc), spec.Names...)
				}
			}
		}
		return true
	})
	return docs
}
