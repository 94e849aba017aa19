package emit

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"warpbook/gpu/internal/ir"
)

// maxPrintfValues is how many values CUDA's printf takes.
const maxPrintfValues = 32

var goVerb = regexp.MustCompile(`%([-+# 0]*\d*(?:\.\d*)?)[^a-zA-Z%]*([a-zA-Z%])`)

// printfCall is a call of C's printf that comes close to one of Go's.
type printfCall struct {
	*generator
	format strings.Builder
	values []string
}

func (g *generator) printf(s *ir.Print) {
	c := &printfCall{generator: g}
	if s.Style == ir.Panic {
		c.text("panic: ")
	}
	if s.Style == ir.Printf || s.Format != "" {
		c.formatted(s.Format, s.Args)
	} else {
		for i, arg := range s.Args {
			if i > 0 && (s.Style == ir.Println || arg.Value != nil && s.Args[i-1].Value != nil) {
				c.text(" ")
			}
			c.argument(arg, "", "v")
		}
	}
	if s.Style == ir.Println || s.Style == ir.Panic {
		c.text("\n")
	}
	g.line("%s(%s);", g.helper("printf"), strings.Join(append([]string{quote(c.format.String())}, c.values...), ", "))
	if s.Style == ir.Panic {
		g.line("__trap();")
	}
}

func (c *printfCall) text(s string) { c.format.WriteString(strings.ReplaceAll(s, "%", "%%")) }

func (c *printfCall) formatted(format string, args []ir.PrintArg) {
	done := 0
	for _, at := range goVerb.FindAllStringSubmatchIndex(format, -1) {
		c.text(format[done:at[0]])
		flags, verb := format[at[2]:at[3]], format[at[4]:at[5]]
		// A width that is an argument is left out.
		args = args[min(len(args), strings.Count(format[at[0]:at[1]], "*")):]
		if done = at[1]; verb == "%" {
			c.text("%")
		} else if len(args) > 0 {
			c.argument(args[0], strings.TrimSuffix(flags, "."), verb)
			args = args[1:]
		}
	}
	c.text(format[done:])
}

func (c *printfCall) argument(arg ir.PrintArg, flags, verb string) {
	switch {
	case arg.Value == nil:
		c.text(fmt.Sprintf("%"+flags+verb, arg.Text))
	case verb == "T":
		c.text(arg.TypeName)
	default:
		c.value(arg.Value, flags, verb)
	}
}

func (c *printfCall) value(e ir.Expr, flags, verb string) {
	t := e.Type()
	if t.Kind.Scalar() {
		c.scalar(c.expr(e), flags, verb)
		return
	}
	brackets := map[ir.Kind]string{ir.Array: "[]", ir.Struct: "{}"}[t.Kind]
	c.text(brackets[:1])
	for i := 0; i < t.Len+len(t.Fields) && len(c.values) <= maxPrintfValues; i++ {
		if i > 0 {
			c.text(" ")
		}
		switch {
		case len(c.values) == maxPrintfValues:
			c.text("...")
			i = t.Len + len(t.Fields)
		case t.Kind == ir.Array:
			c.value(&ir.Index{X: e, I: ir.Int(i)}, flags, verb)
		default:
			c.value(&ir.Member{X: e, Field: i}, flags, verb)
		}
	}
	c.text(brackets[1:])
}

func (c *printfCall) scalar(x code, flags, verb string) {
	switch {
	case x.kind == ir.Bool:
		verb, x.text = "s", x.within(relation)+` ? "true" : "false"`
	case x.kind.Float():
		if !strings.Contains("eEfFgG", verb) {
			verb = "g"
		}
	case verb == "c":
		x = x.as(ir.I32)
	default:
		if !strings.Contains("oxX", verb) {
			verb = map[bool]string{true: "d", false: "u"}[x.kind.Signed()]
		}
		if x.kind.Type().Size == 8 {
			verb = "ll" + verb
		}
	}
	c.format.WriteString("%" + flags + verb)
	c.values = append(c.values, x.text)
}

// quote returns a C string literal that is one line of printable text.
func quote(s string) string {
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == '"' || r == '\\' || r == '?' && i > 0 && s[i-1] == '?':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			for _, each := range []byte(string(r)) {
				fmt.Fprintf(&b, `\%03o`, each)
			}
		}
	}
	return `"` + b.String() + `"`
}
