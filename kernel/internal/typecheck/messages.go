package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"sync"

	"warpbook/kernel/internal/stdlib"
)

// report records the errors of go/types that are errors in a notebook too.
func (c *checker) report(found []types.Error) {
	reported := false
	for _, e := range found {
		switch message := e.Msg; {
		case strings.HasPrefix(message, "\t"):
			if where := c.n.Position(e.Pos); reported && where.Valid() {
				c.errors[len(c.errors)-1].Message += fmt.Sprintf("\n%s at %s", message, where)
			}
		case e.Soft && strings.Contains(message, "and not used"), strings.HasSuffix(message, "is not used") && c.isShown(e.Pos):
			reported = false
		default:
			reported = true
			c.errorf(e.Pos, "%s%s", innerPosition().ReplaceAllString(message, " at line $1"), c.hint(message))
		}
	}
}

// innerPosition matches a position within a message, whose column counts what split added.
var innerPosition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` at (?:\S+\.txt:)?(\d+):\d+`) })

// Last returns the expression that ends the cell, or nil.
func (c *Cell) Last() ast.Expr {
	if list := c.Body.Body.List; len(list) > 0 {
		if stmt, ok := list[len(list)-1].(*ast.ExprStmt); ok {
			return stmt.X
		}
	}
	return nil
}

// IsOutput reports whether e is a display.Output, which is shown if it is discarded.
func (c *Cell) IsOutput(e ast.Expr) bool { return IsNamed(c.Info.TypeOf(e), DisplayPath, "Output") }

// isShown reports whether the unused value at pos is one that the notebook displays.
func (c *checker) isShown(pos token.Pos) (shown bool) {
	c.inspect(func(n ast.Node) bool {
		if stmt, ok := n.(*ast.ExprStmt); ok && stmt.Pos() <= pos && pos < stmt.End() {
			shown = stmt.X == c.Last() || c.IsOutput(stmt.X) // the innermost statement has the last word
		}
		return true
	})
	return shown
}

var cudaNames = map[string]string{
	"threadIdx": "t.ThreadIdx", "blockIdx": "t.BlockIdx", "blockDim": "t.BlockDim", "gridDim": "t.GridDim",
	"warpSize": "gpu.WarpSize", "atomicAdd": "gpu.AtomicAdd", "dim3": "gpu.Dim", "printf": "fmt.Printf",
	"cudaMalloc": "gpu.Alloc", "cudaMemcpy": "gpu.ToDevice or ToHost", "float": "float32", "double": "float64",
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL_][\pL\pN_]*`) })

type hint struct {
	pattern *regexp.Regexp
	advice  string
}

var hints = sync.OnceValue(func() []hint {
	return []hint{
		{regexp.MustCompile(`in call to gpu\.Atomic\w+, type \S+ of (.+) does not match \*T`), "an atomic takes an address, so write &$1"},
		{regexp.MustCompile(`does not satisfy gpu\.(Word|integerWord)`), "atomics work on numbers of 32 or 64 bits, such as int32, and AtomicAnd and AtomicOr on integers only"},
		{regexp.MustCompile(`float32\) as float64 value in argument to math\.(Abs|Ceil|Cos|Exp|FMA|Floor|Log|Pow|Sin|Sqrt|Tanh)$`), "gpu.$1 takes a float32"},
		{regexp.MustCompile(`cannot use generic function|cannot infer`), "write out the type arguments, as in name[float32]"},
	}
})

// hint adds to a message what a notebook's rules or CUDA C have to do with it.
func (c *checker) hint(message string) string {
	if name, ok := strings.CutPrefix(message, "undefined: "); ok {
		switch {
		case cudaNames[name] != "":
			return fmt.Sprintf(" (that is CUDA C; in Go write %s)", cudaNames[name])
		case stdlib.Paths()[name] != "":
			return fmt.Sprintf(" (to use package %s, follow it with a dot and a name)", name)
		}
		return ""
	}
	for _, h := range hints() {
		if match := h.pattern.FindStringSubmatchIndex(message); match != nil {
			return string(h.pattern.ExpandString([]byte("; "), h.advice, message, match))
		}
	}
	if name, _, ok := strings.Cut(message, "."); ok && strings.Contains(message, " undefined (type ") && stdlib.Paths()[name] != "" && c.lookup(name) != nil && importedBy(c.lookup(name)) == nil {
		return fmt.Sprintf("; your %s hides the package of that name", name)
	}
	return c.olderTypeHint(message)
}

// olderTypeHint explains a message about a type that has been declared more than once.
func (c *checker) olderTypeHint(message string) string {
	for _, word := range words().FindAllString(message, -1) {
		latest, ok := c.lookup(word).(*types.TypeName)
		for old := range c.n.fingerprints {
			if _, isType := old.(*types.TypeName); ok && isType && old.Name() == word && old != latest && c.usesType(old.Type()) {
				return fmt.Sprintf("\n\t%s was declared anew at %s; run again the cells that still use the %[1]s of %[3]s",
					word, c.n.Position(latest.Pos()), c.n.Position(old.Pos()))
			}
		}
	}
	return ""
}

func (c *checker) usesType(t types.Type) bool {
	seen := map[types.Type]bool{}
	for _, object := range c.Info.Uses {
		c.n.Walk(object.Type(), seen, func(types.Type) {})
	}
	return seen[t]
}

var cDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(for\s*\()?(int|float|double|void|unsigned|char|dim3|size_t)[\s*]+\w`)
})

func explainSyntax(message, line string) string {
	if cDeclaration().MatchString(line) {
		return message + " (this looks like C; in Go a variable is declared as i := 0 or var x float32, and a function with func)"
	}
	return message
}
