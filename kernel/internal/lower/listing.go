package lower

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"reflect"
	"regexp"
	"strings"
)

// Listing returns the scalar machine's code or yaegi's source for each of the cell's functions. Types
// and constants are written in place of their symbols; a compiled function or variable is
// declared above its first use.
func (p *Program) Listing(cell *Cell) string {
	var text strings.Builder
	symbols := regexp.MustCompile(`\bS\d+\b`)
	for _, code := range cell.codes {
		if code.Routine != nil {
			fmt.Fprintf(&text, "== %s\n%s", cmp.Or(code.Name, "(no name)"), code.Routine)
		}
		if code.Source == "" {
			continue
		}
		source, err := format.Source([]byte(code.Source))
		if err != nil {
			source = []byte(code.Source)
		}
		fmt.Fprintf(&text, "== %s\n", cmp.Or(code.Name, "(no name)"))
		declared := map[string]bool{}
		body := symbols.ReplaceAllStringFunc(string(source), func(name string) string {
			v := code.Symbols[name]
			if spelling, ok := p.spell(v); ok {
				return spelling
			}
			if !declared[name] {
				declared[name] = true
				fmt.Fprintf(&text, "extern %s %s\n", name, v.Type())
			}
			return name
		})
		text.WriteString(body)
	}
	return text.String()
}

// spell writes a symbol that stands for a type or a constant.
func (p *Program) spell(v reflect.Value) (string, bool) {
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return v.Type().Elem().String(), true
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Func:
		return "", false
	case v.Type() == reflect.TypeFor[token.Pos]():
		return p.Position(token.Pos(v.Int())).String(), true
	}
	return fmt.Sprintf("%#v", v), true
}
