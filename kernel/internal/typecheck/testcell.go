package typecheck

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"warpbook/kernel/internal/stdlib"
)

// testDirective marks a cell that grades the others. What they declare cannot change what Go's
// predeclared names and the packages mean in it.
const testDirective = "//warpbook:test"

func hasTestDirective(files ...*ast.File) bool {
	for _, file := range files {
		for _, group := range file.Comments {
			if slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.TrimSpace(c.Text) == testDirective }) {
				return true
			}
		}
	}
	return false
}

// isProtected reports whether this is a test cell that uses a name as Go's own or as a package.
func (c *checker) isProtected(name string) bool {
	m, path := c.mentioned[name], stdlib.Paths()[name]
	return c.IsTest && m != nil && (types.Universe.Lookup(name) != nil || path != "" && slices.ContainsFunc(m.selected, func(member string) bool {
		return stdlib.Import(path).Types.Scope().Lookup(member) != nil
	}))
}

// protectNames refuses a test cell that takes such a name itself, as the answer above a lesson's check may.
func (c *checker) protectNames() {
	for name, object := range c.names {
		if imported := importedBy(object); c.isProtected(name) && (imported == nil || imported.Name() != name) {
			c.errorf(object.Pos(), "a cell with %s cannot declare %s, since its checks rely on that name; choose another", testDirective, name)
		}
	}
}
