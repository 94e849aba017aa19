package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"warpbook/gpu/internal/ir"
)

// level is how loosely a C operator binds.
type level int

const (
	primary level = iota
	prefix
	product
	sum
	shift
	relation
	bitwise
	logicalAnd
	logicalOr
)

var levels = map[ir.Op]level{
	ir.Mul: product, ir.Div: product, ir.Rem: product, ir.Add: sum, ir.Sub: sum, ir.Shl: shift, ir.Shr: shift,
	ir.Eq: relation, ir.Ne: relation, ir.Lt: relation, ir.Le: relation, ir.Gt: relation, ir.Ge: relation,
	ir.And: bitwise, ir.Or: bitwise, ir.Xor: bitwise, ir.AndAnd: logicalAnd, ir.OrOr: logicalOr,
}

// code is a C expression.
type code struct {
	text  string
	level level
	// kind is a scalar's type in C, which is I32 for an int64 that is known to be small.
	kind ir.Kind
	// unsigned marks an I32 that C holds as unsigned, as it does threadIdx.x. It is never negative.
	unsigned bool
}

func (c code) String() string { return c.text }

// within returns c as an operand that may bind no more loosely than l.
func (c code) within(l level) string {
	if c.level > l {
		return "(" + c.text + ")"
	}
	return c.text
}

func (c code) as(k ir.Kind) code {
	if c.kind == k && !c.unsigned {
		return c
	}
	if n, err := strconv.ParseUint(c.text, 10, 31); err == nil && k.Integer() && k.Type().Size >= 4 {
		return code{text: fmt.Sprint(n, suffixes[k]), kind: k}
	}
	return code{text: "(" + scalarNames[k] + ")" + c.within(prefix), level: prefix, kind: k}
}

func (c code) signed() code { return c.as(c.kind) }

func unary(op string, x code) code {
	text := x.within(prefix)
	if op == "-" && strings.HasPrefix(text, "-") {
		text = "(" + text + ")"
	}
	return code{text: op + text, level: prefix, kind: x.kind}
}

// infix adds the parentheses that C needs, and those that a reader does.
func infix(x code, op ir.Op, y code) code {
	l := levels[op]
	left, right := l, l-1
	switch l {
	case shift, bitwise:
		left, right = prefix, prefix
	case relation:
		left = l - 1
	case logicalAnd, logicalOr:
		right = relation
		if x.level != l {
			left = relation
		}
	}
	return code{text: fmt.Sprintf("%s %s %s", x.within(left), op, y.within(right)), level: l, kind: x.kind}
}

func invoke(k ir.Kind, function string, args ...code) code {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return code{text: function + "(" + strings.Join(texts, ", ") + ")", kind: k}
}

func number(n int) code { return integer(ir.I64, uint64(n)) }

var suffixes = map[ir.Kind]string{ir.I64: "LL", ir.U32: "u", ir.U64: "ull"}

func integer(k ir.Kind, bits uint64) code {
	n := int64(bits)
	switch {
	case k == ir.U32 || k == ir.U64:
		if bits > 0xffff && (bits&(bits+1) == 0 || bits > math.MaxInt32) {
			return code{text: fmt.Sprintf("%#x%s", bits, suffixes[k]), kind: k}
		}
		return code{text: fmt.Sprint(bits, suffixes[k]), kind: k}
	case n == math.MinInt64:
		return code{text: "(-9223372036854775807LL - 1)", kind: k}
	case n == math.MinInt32:
		return code{text: "(-2147483647 - 1)", kind: ir.I32}
	}
	c := code{text: fmt.Sprint(n), kind: ir.I32}
	if n != int64(int32(n)) {
		c.text, c.kind = c.text+"LL", ir.I64
	}
	if n < 0 {
		c.level = prefix
	}
	return c
}

func (g *generator) constant(e *ir.Const) code {
	switch e.Kind {
	case ir.Bool:
		return code{text: fmt.Sprint(e.Bits != 0), kind: ir.Bool}
	case ir.F32:
		return g.float(e, float64(math.Float32frombits(uint32(e.Bits))), "f", "__uint_as_float(%#xu)")
	case ir.F64:
		return g.float(e, math.Float64frombits(e.Bits), "", "__longlong_as_double(%#xull)")
	}
	return integer(e.Kind, e.Bits)
}

func (g *generator) float(e *ir.Const, x float64, suffix, fromBits string) code {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return code{text: fmt.Sprintf(fromBits+" /* %v */", e.Bits, x), kind: e.Kind}
	}
	// Hexadecimal leaves nothing to the compiler's rounding.
	format := byte('x')
	if g.plain() {
		format = 'g'
	}
	c := code{text: strconv.FormatFloat(x, format, -1, 8*e.Kind.Type().Size), kind: e.Kind}
	if !strings.ContainsAny(c.text, ".ep") {
		c.text += ".0"
	}
	if c.text += suffix; math.Signbit(x) {
		c.level = prefix
	}
	return c
}
