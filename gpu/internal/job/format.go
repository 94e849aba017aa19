package job

import (
	"fmt"
	"math"
	"strings"

	"warpbook/gpu/internal/ir"
)

// Format returns the text of one call of p. words has each scalar of its values, in
// memory order and encoded as in ir.Const.
func Format(p *ir.Print, words []uint64) string {
	args := make([]any, len(p.Args))
	for i, arg := range p.Args {
		if arg.Value == nil {
			args[i] = arg.Text
		} else {
			args[i], words = decode(arg.Value.Type(), arg.TypeName, words)
		}
	}
	switch {
	case p.Style == ir.Println:
		return fmt.Sprintln(args...)
	case p.Style == ir.Printf || p.Format != "":
		ir.RefuseWideStars(p.Format, args)
		return fmt.Sprintf(nameTypes(p, args), args...)
	default:
		return fmt.Sprint(args...)
	}
}

// nameTypes turns each %T into a %s of the type's name in the source, in place in args.
func nameTypes(p *ir.Print, args []any) string {
	format := []byte(p.Format)
	next := 0
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		for i++; i < len(format) && strings.IndexByte("+-# .0123456789*", format[i]) >= 0; i++ {
			if format[i] == '*' {
				next++
			}
		}
		if i == len(format) || format[i] == '[' {
			break
		}
		if format[i] == 'T' && next < len(args) && p.Args[next].TypeName != "" {
			format[i], args[next] = 's', p.Args[next].TypeName
		}
		if format[i] != '%' {
			next++
		}
	}
	return string(format)
}

func decode(t *ir.Type, name string, words []uint64) (any, []uint64) {
	if t.Kind.Scalar() {
		return scalar(t.Kind, name, words[0]), words[1:]
	}
	value := aggregate{of: t, parts: make([]any, t.Len+len(t.Fields))}
	for i := range value.parts {
		part := t.Elem
		if t.Kind == ir.Struct {
			part = t.Fields[i].Type
		}
		value.parts[i], words = decode(part, "", words)
	}
	return value, words
}

// FormatScalar writes a number or a bool, encoded as in ir.Const.
func FormatScalar(k ir.Kind, bits uint64) string { return fmt.Sprint(scalar(k, "", bits)) }

// scalar picks the Go type that fmt would name in a complaint such as %!d(float32=1).
func scalar(k ir.Kind, name string, bits uint64) any {
	switch {
	case k == ir.Bool:
		return bits != 0
	case k == ir.F32:
		return math.Float32frombits(uint32(bits))
	case k == ir.F64:
		return math.Float64frombits(bits)
	case k == ir.I32:
		return int32(bits)
	case k == ir.U32:
		return uint32(bits)
	case k == ir.U8:
		return uint8(bits)
	case name == "int":
		return int(bits)
	case k.Signed():
		return int64(bits)
	}
	return bits
}

// aggregate prints as fmt prints an array or struct.
type aggregate struct {
	of    *ir.Type
	parts []any
}

func (a aggregate) Format(state fmt.State, verb rune) {
	texts := make([]string, len(a.parts))
	for i, part := range a.parts {
		texts[i] = fmt.Sprintf(fmt.FormatString(state, verb), part)
		if a.of.Kind == ir.Struct && verb == 'v' && (state.Flag('+') || state.Flag('#')) {
			texts[i] = a.of.Fields[i].Name + ":" + texts[i]
		}
	}
	brackets := "{%s}"
	if a.of.Kind == ir.Array {
		brackets = "[%s]"
	}
	_, _ = fmt.Fprintf(state, brackets, strings.Join(texts, " ")) // fmt's own buffer cannot fail
}
