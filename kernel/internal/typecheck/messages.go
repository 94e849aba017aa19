package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"sync"

	"warpbook/kernel/internal/habits"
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
			c.errorf(e.Pos, "%s%s", declaredAt().ReplaceAllString(message, ""), c.hint(message, e.Pos))
		}
	}
}

// declaredAt matches a position within a message. It names no cell, and may be in a library.
var declaredAt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(declared at [^)]*\)| at (\S+:)?\d+:\d+`) })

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
func IsOutput(info *types.Info, e ast.Expr) bool {
	return IsNamed(info.TypeOf(e), DisplayPath, "Output")
}

// isShown reports whether the unused value at pos is one that the notebook displays.
func (c *checker) isShown(pos token.Pos) (shown bool) {
	c.inspect(func(n ast.Node) bool {
		if stmt, ok := n.(*ast.ExprStmt); ok && stmt.Pos() <= pos && pos < stmt.End() {
			shown = stmt.X == c.Last() || IsOutput(c.Info, stmt.X) // the innermost statement has the last word
		}
		return true
	})
	return shown
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL_][\pL\pN_]*`) })

type hint struct {
	pattern *regexp.Regexp
	advice  string
}

const number = `(?:u?int\d*|float\d+|byte)`

var hints = sync.OnceValue(func() []hint {
	return []hint{
		{regexp.MustCompile(`in call to gpu\.Atomic\w+, type \[\d*\]\w+ of (.+) does not match \*T`), "an atomic takes the address of one element, such as &$1[0]"},
		{regexp.MustCompile(`^\[\d*\]\w+ does not satisfy gpu\.(Word|integerWord)`), "an atomic takes the address of one element, such as &name[0]"},
		{regexp.MustCompile(`in call to gpu\.Atomic\w+, type \S+ of (.+) does not match \*T`), "an atomic takes an address, so write &$1"},
		{regexp.MustCompile(`does not satisfy gpu\.(Word|integerWord)`), "atomics work on numbers of 32 or 64 bits, such as int32, and AtomicAnd and AtomicOr on integers only"},
		{regexp.MustCompile(`float32\) as float64 value in argument to math\.(Abs|Ceil|Cos|Exp|FMA|Floor|Log|Pow|Sin|Sqrt|Tanh)$`), "gpu.$1 takes a float32"},
		{regexp.MustCompile(`cannot use generic function|cannot infer`), "write out the type arguments, as in name[float32]"},
		{regexp.MustCompile(`^cannot use (.+) \(\w+ of type ` + number + `\) as (` + number + `) value`), "Go converts no number by itself, so write $2($1)"},
		{regexp.MustCompile(`mismatched types (` + number + `) and ` + number + `\)`), "Go converts no number by itself, so put one side in the other's type, as in $1(x)"},
		{regexp.MustCompile(`[<>]=? .* [<>]=? .*mismatched types untyped bool and`), "Go does not chain comparisons: write a < b && b < c"},
		{regexp.MustCompile(`^non-boolean condition|operator (!|&&|\|\|) not defined on .* ` + number), "in Go only a bool is a condition, so compare, as in n != 0"},
		{regexp.MustCompile(`index -\d+ .*must not be negative`), "the last element of a is a[len(a)-1]"},
		{regexp.MustCompile(`^(\S+)\.(?i:len|length|size|shape) undefined \(type \[`), "write len($1)"},
		{regexp.MustCompile(`^not enough arguments in call to (\w+)\.SyncWarp`), "for the whole warp write $1.SyncWarp(gpu.FullMask)"},
	}
})

// hint adds to a message what a notebook's rules, or habits from another language, have to do with it.
func (c *checker) hint(message string, pos token.Pos) string {
	offset := min(max(c.n.Offset(pos), 0), len(c.code))
	if advice := c.unknownName(message, c.code[:offset], c.code[offset:]); advice != "" {
		return "; " + advice
	}
	if strings.Contains(message, "cannot indirect") && strings.Contains(c.n.Position(pos).Text, "**") {
		return "; Go has no ** operator: write x*x or gpu.Pow(x, y)"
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

// unknownName advises on a name that means nothing. It starts the text after.
func (c *checker) unknownName(message, before, after string) string {
	name := words().FindString(after)
	if strings.Contains(message, "but have ") || strings.Contains(message, "but does have ") {
		return "" // go/types has found it in another case
	}
	if strings.Contains(message, "(type gpu.Dim3 has no field or method") && len(name) == 1 && strings.Contains("xyz", name) {
		return "write ." + strings.ToUpper(name)
	}
	if strings.HasPrefix(message, "undefined: gpu.") || strings.Contains(message, "(type gpu.Thread has no field or method") {
		return habits.Member(name, before)
	}
	if message != "undefined: "+name {
		return ""
	}
	after = strings.TrimLeft(after[len(name):], " ")
	advice := habits.Name(name, before)
	switch {
	case advice != "" && (name != strings.ToLower(name) || strings.HasPrefix(name, "__") || strings.HasPrefix(after, "(")):
		return advice // it is hardly a name of the user's
	case advice != "":
	case stdlib.Paths()[name] != "":
		advice = fmt.Sprintf("to use package %s, follow it with a dot and a name", name)
	case strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "=="):
		advice = fmt.Sprintf("a new variable is declared with %s := ...", name)
	}
	for _, object := range c.Info.Defs {
		if v, ok := object.(*types.Var); ok && v.Name() == name && v.Kind() == types.LocalVar && c.n.Offset(v.Pos()) < len(before) {
			return advice // it is the cell's own, in a scope that has ended
		}
	}
	return strings.TrimPrefix(advice+"; if an earlier cell defines "+name+", run the cells above first", "; ")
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
