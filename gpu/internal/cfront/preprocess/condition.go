package preprocess

import (
	"cmp"
	"strconv"
	"strings"
)

// number is a value in an #if: an intmax_t or a uintmax_t.
type number struct {
	bits     uint64
	unsigned bool
}

func truth(b bool) number {
	if b {
		return number{bits: 1}
	}
	return number{}
}

// evaluator reads the expression of an #if by precedence climbing, expanding macros as it goes.
type evaluator struct {
	p         *preprocessor
	in        *input
	directive token
	ahead     token
	skipping  int // how many enclosing operands are not evaluated
}

func (p *preprocessor) holds(directive token, expression []token) bool {
	e := &evaluator{p: p, in: &input{}, directive: directive}
	e.in.unread(expression...)
	e.advance()
	value := e.conditional()
	if e.ahead.Kind != EOF {
		e.expected("an operator")
	}
	return value.bits != 0
}

func (e *evaluator) advance() { e.ahead = e.p.expanded(e.in) }

func (e *evaluator) expected(what string) {
	if e.ahead.Kind == EOF {
		e.p.fail(e.directive.Pos, "this #%s ends where it needs %s", e.directive.Text, what)
	}
	e.p.fail(e.ahead.Pos, "#%s needs %s here, not %s", e.directive.Text, what, e.ahead.Text)
}

func (e *evaluator) expect(punct string) {
	if !e.ahead.is(punct) {
		e.expected(punct)
	}
	e.advance()
}

// operand reads an operand, in which dividing by zero matters only if it is evaluated.
func (e *evaluator) operand(evaluated bool, read func() number) number {
	e.p.nest(e.directive.Pos)
	before := e.skipping
	if !evaluated {
		e.skipping++
	}
	value := read()
	e.skipping = before
	e.p.nesting--
	return value
}

func (e *evaluator) conditional() number {
	test := e.binary(1)
	if !e.ahead.is("?") {
		return test
	}
	e.advance()
	yes := e.operand(test.bits != 0, e.conditional)
	e.expect(":")
	no := e.operand(test.bits == 0, e.conditional)
	if test.bits == 0 {
		yes.bits = no.bits
	}
	return number{yes.bits, yes.unsigned || no.unsigned}
}

var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, ">": 7, "<=": 7, ">=": 7,
	"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

func (e *evaluator) binary(lowest int) number {
	x := e.unary()
	for precedence[e.ahead.Text] >= lowest {
		op := e.ahead
		e.advance()
		decided := op.Text == "&&" && x.bits == 0 || op.Text == "||" && x.bits != 0
		y := e.operand(!decided, func() number { return e.binary(precedence[op.Text] + 1) })
		if y.bits == 0 && (op.Text == "/" || op.Text == "%") {
			if e.skipping == 0 {
				e.p.fail(op.Pos, "this #%s divides by zero", e.directive.Text)
			}
			y.bits = 1
		}
		x = apply(op.Text, x, y)
	}
	return x
}

func apply(op string, x, y number) number {
	a, b, unsigned := x.bits, y.bits, x.unsigned || y.unsigned
	order := cmp.Compare(int64(a), int64(b))
	if unsigned {
		order = cmp.Compare(a, b)
	}
	switch op {
	case "||":
		return truth(a != 0 || b != 0)
	case "&&":
		return truth(a != 0 && b != 0)
	case "==", "!=":
		return truth((order == 0) == (op == "=="))
	case "<", ">=":
		return truth((order < 0) == (op == "<"))
	case ">", "<=":
		return truth((order > 0) == (op == ">"))
	case "<<":
		return number{a << b, x.unsigned}
	case ">>":
		if x.unsigned {
			return number{a >> b, true}
		}
		return number{bits: uint64(int64(a) >> b)}
	case "|":
		a |= b
	case "^":
		a ^= b
	case "&":
		a &= b
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	default:
		quotient := uint64(int64(a) / int64(b))
		if unsigned {
			quotient = a / b
		}
		if op == "/" {
			return number{quotient, unsigned}
		}
		a -= quotient * b
	}
	return number{a, unsigned}
}

func (e *evaluator) unary() number {
	t := e.ahead
	var x number
	switch {
	case t.is("("):
		e.advance()
		x = e.operand(true, e.conditional)
		e.expect(")")
		return x
	case t.is("+") || t.is("-") || t.is("~") || t.is("!"):
		e.advance()
		switch x = e.operand(true, e.unary); t.Text {
		case "-":
			x.bits = -x.bits
		case "~":
			x.bits = ^x.bits
		case "!":
			x = truth(x.bits == 0)
		}
		return x
	case t.Kind == Number:
		x = e.integer(t.Text)
	case t.Kind == Char:
		x = e.character(t.Text)
	case t.Kind == Ident:
		x = e.name(t)
	default:
		e.expected("a value")
	}
	e.advance()
	return x
}

func (e *evaluator) integer(literal string) number {
	digits := strings.TrimRight(literal, "uUlL")
	bits, err := strconv.ParseUint(strings.ReplaceAll(digits, "'", ""), 0, 64)
	if err != nil {
		e.expected("a whole number")
	}
	return number{bits, int64(bits) < 0 || strings.ContainsAny(literal[len(digits):], "uU")}
}

func (e *evaluator) character(literal string) number {
	prefix, inside, _ := strings.Cut(literal[:len(literal)-1], "'")
	r, _, tail, err := strconv.UnquoteChar(inside, '\'')
	if err != nil && len(inside) > 1 { // Go wants three octal or two hexadecimal digits
		var n int64
		n, err = strconv.ParseInt("0"+inside[1:], 0, 32)
		r, tail = rune(n), ""
	}
	if err != nil || tail != "" {
		e.expected("one character")
	}
	if prefix == "" {
		r = rune(int8(r))
	}
	return number{bits: uint64(r)}
}

// name evaluates an identifier that is no macro. The operands of these operators are not expanded.
func (e *evaluator) name(t token) number {
	switch t.Text {
	case "defined":
		operand := []token{e.p.next(e.in)}
		if operand[0].is("(") {
			e.in.unread(operand...)
			operand = e.parenthesized(t)
		}
		if len(operand) != 1 || operand[0].Kind != Ident {
			e.p.fail(t.Pos, "defined needs the name of a macro")
		}
		return truth(e.p.defined(operand[0].Text))
	case "__has_include":
		header, quoted := e.p.header(t, e.parenthesized(t))
		return truth(e.p.find(e.p.open[len(e.p.open)-1].file, header, quoted, t.Pos) != nil)
	case "__has_cpp_attribute", "__has_attribute", "__has_builtin":
		e.parenthesized(t)
	}
	return truth(t.Text == "true")
}

func (e *evaluator) parenthesized(operator token) (inside []token) {
	if e.p.next(e.in).is("(") {
		for t := e.p.next(e.in); t.Kind != EOF; t = e.p.next(e.in) {
			if t.is(")") {
				return inside
			}
			inside = append(inside, t)
		}
	}
	e.p.fail(operator.Pos, "%s needs its operand between ( and )", operator.Text)
	return nil
}
