package preprocess

import (
	"slices"
	"strconv"
	"strings"
)

type macro struct {
	name     string
	function bool
	params   []string // the last takes the rest if variadic
	variadic bool
	local    bool // it is the user's, and system headers do not see it
	body     []token
	builtin  func(at Pos) (Kind, string)
}

// param returns which of m's parameters t names, or -1.
func (m *macro) param(t token) int {
	if t.Kind != Ident {
		return -1
	}
	return slices.Index(m.params, t.Text)
}

func (m *macro) isOptional(t token) bool { return m.variadic && t.Text == "__VA_OPT__" }

func (p *preprocessor) defineBuiltins() {
	top := func() *reader { return p.open[len(p.open)-1] }
	for name, builtin := range map[string]func(Pos) (Kind, string){
		"__FILE__": func(Pos) (Kind, string) { return String, quote(top().lineName) },
		"__LINE__": func(at Pos) (Kind, string) {
			in, offset := p.files.locate(at)
			return Number, strconv.Itoa(in.line(offset) + top().lineShift)
		},
		"__COUNTER__": func(Pos) (Kind, string) {
			p.counter++
			return Number, strconv.Itoa(p.counter - 1)
		},
	} {
		p.macros[name] = &macro{name: name, builtin: builtin}
	}
}

func (p *preprocessor) define(name token, rest []token) {
	// A compiler's own headers use reserved names, so that a #define T or size cannot break them.
	// Ours use plain ones, and see only those of the user's macros that are spelt like NULL or MAX.
	shouts := len(name.Text) > 2 && name.Text == strings.ToUpper(name.Text) || strings.HasPrefix(name.Text, "__")
	m := &macro{name: name.Text, body: rest, local: !shouts && !p.files.System(name.Pos)}
	if len(rest) > 0 && rest[0].is("(") && !rest[0].Space {
		m.function = true
		m.body = p.parameters(m, rest)
	}
	for i, t := range m.body {
		last := i == len(m.body)-1
		switch {
		case t.is("##") && (i == 0 || last):
			p.fail(t.Pos, "## needs a token on each side")
		case t.is("#") && m.function && (last || m.param(m.body[i+1]) < 0 && !m.isOptional(m.body[i+1])):
			p.fail(t.Pos, "# must be followed by a parameter of %s", m.name)
		case m.isOptional(t):
			end := closingParen(m.body, i+1)
			if end < 0 || m.body[i+2].is("##") || m.body[end-1].is("##") || slices.ContainsFunc(m.body[i+1:end], m.isOptional) {
				p.fail(t.Pos, "__VA_OPT__ needs tokens in parentheses, with no ## at either end and no other __VA_OPT__")
			}
		}
	}
	p.macros[m.name] = m
}

// parameters reads m's parameter list, and returns what follows it.
func (p *preprocessor) parameters(m *macro, tokens []token) []token {
	if len(tokens) > 1 && tokens[1].is(")") {
		return tokens[2:]
	}
	for i := 1; i+1 < len(tokens) && len(m.params) < MaxNesting; i += 2 {
		name := tokens[i].Text
		if tokens[i].is("...") {
			name, m.variadic = "__VA_ARGS__", true
		} else if tokens[i].Kind != Ident || m.param(tokens[i]) >= 0 {
			break
		} else if tokens[i+1].is("...") && i+2 < len(tokens) {
			m.variadic = true
			i++
		}
		m.params = append(m.params, name)
		if tokens[i+1].is(")") {
			return tokens[i+2:]
		}
		if m.variadic || !tokens[i+1].is(",") {
			break
		}
	}
	p.fail(tokens[0].Pos, "the parameters of %s must be at most %d different names between commas, then a ); if the ( starts its value, put a space before it", m.name, MaxNesting)
	return nil
}

// closingParen returns the index of the ) that matches tokens[open], or -1.
func closingParen(tokens []token, open int) int {
	if open >= len(tokens) || !tokens[open].is("(") {
		return -1
	}
	for i, depth := open, 0; i < len(tokens); i++ {
		if tokens[i].is("(") {
			depth++
		} else if tokens[i].is(")") {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// hideSet is an immutable set of the macros that a token came from. Nil is empty.
type hideSet struct {
	macro *macro
	rest  *hideSet
	size  int
}

func (s *hideSet) has(m *macro) bool {
	for ; s != nil; s = s.rest {
		if s.macro == m {
			return true
		}
	}
	return false
}

func (s *hideSet) with(m *macro) *hideSet {
	if s == nil {
		return &hideSet{m, nil, 1}
	}
	return &hideSet{m, s, s.size + 1}
}

func (s *hideSet) union(other *hideSet) *hideSet {
	for all := s; ; other = other.rest {
		if other == nil || other == s {
			return all
		}
		if !s.has(other.macro) {
			all = all.with(other.macro)
		}
	}
}

func (s *hideSet) intersection(other *hideSet) (both *hideSet) {
	if s == other {
		return s
	}
	for ; s != nil; s = s.rest {
		if other.has(s.macro) {
			both = both.with(s.macro)
		}
	}
	return both
}

// input is what is left to expand: the pending tokens, from the last to the first, and then perhaps the files.
type input struct {
	pending   []token
	fromFiles bool
}

func (in *input) unread(tokens ...token) {
	for _, t := range slices.Backward(tokens) {
		if t.Kind != placemarker {
			in.pending = append(in.pending, t)
		}
	}
}

func (p *preprocessor) next(in *input) token {
	if last := len(in.pending) - 1; last >= 0 {
		t := in.pending[last]
		in.pending = in.pending[:last]
		return t
	}
	if in.fromFiles {
		return p.read()
	}
	return token{}
}

// expanded returns the next token that no macro replaces.
func (p *preprocessor) expanded(in *input) token {
	for space := false; ; {
		t := p.next(in)
		t.Space = t.Space || space
		if t.Kind != Ident {
			return t
		}
		m := p.macros[t.Text]
		if m == nil || t.hidden.has(m) || m.local && p.files.System(t.Pos) {
			return t
		}
		if m.builtin != nil {
			t.Kind, t.Text = m.builtin(t.Pos)
			return t
		}
		e := expansion{p: p, macro: m, at: t.Pos}
		hidden := t.hidden
		if m.function {
			if open := p.next(in); !open.is("(") {
				in.unread(open)
				return t
			}
			hidden = hidden.intersection(e.readArguments(in).hidden)
		}
		if hidden = hidden.with(m); hidden.size > MaxNesting {
			p.fail(t.Pos, "macros are nested more deeply here than the limit of %d", MaxNesting)
		}
		in.unread(e.replacement(hidden)...)
		space = t.Space
	}
}

func (p *preprocessor) expandAll(tokens []token) []token {
	if !slices.ContainsFunc(tokens, func(t token) bool { return t.Kind == Ident && p.macros[t.Text] != nil }) {
		return tokens
	}
	p.nest(tokens[0].Pos)
	p.spendTokens(tokens[0].Pos, len(tokens))
	in := &input{}
	in.unread(tokens...)
	out := make([]token, 0, len(tokens))
	for t := p.expanded(in); t.Kind != EOF; t = p.expanded(in) {
		out = append(out, t)
	}
	p.nesting--
	return out
}

// expansion is one use of a macro.
type expansion struct {
	*macro
	p              *preprocessor
	at             Pos
	args, expanded [][]token
}

// readArguments reads up to the closing parenthesis, and returns that.
func (e *expansion) readArguments(in *input) token {
	var arg []token
	for depth := 0; ; {
		t := e.p.next(in)
		switch {
		case t.Kind == EOF:
			e.p.fail(e.at, "the arguments of the macro %s have no closing )", e.name)
		case t.is("("):
			depth++
		case t.is(")") && depth > 0:
			depth--
		case t.is(")"):
			e.args = append(e.args, arg)
			e.checkCount()
			return t
		case t.is(",") && depth == 0 && (!e.variadic || len(e.args) < len(e.params)-1):
			e.args, arg = append(e.args, arg), nil
			continue
		}
		arg = append(arg, t)
	}
}

func (e *expansion) checkCount() {
	switch got, want := len(e.args), len(e.params); {
	case got == want, want == 0 && got == 1 && e.args[0] == nil:
	case e.variadic && got == want-1:
		e.args = append(e.args, nil)
	case e.variadic:
		e.p.fail(e.at, "the macro %s takes at least %d arguments, but is given %d", e.name, want-1, got)
	default:
		hint := ""
		if got > want && slices.ContainsFunc(e.args[:got-1], hasOpenBracket) {
			hint = "; a comma between < > or { } also ends an argument, so put that argument in parentheses"
		}
		e.p.fail(e.at, "the macro %s(%s) takes %d, not %d, arguments%s", e.name, strings.Join(e.params, ", "), want, got, hint)
	}
	e.expanded = make([][]token, len(e.args))
}

func hasOpenBracket(arg []token) bool {
	return slices.ContainsFunc(arg, func(t token) bool { return t.is("<") || t.is("<<") || t.is("{") })
}

// replacement returns the macro's body with its arguments, hidden from the given macros.
func (e *expansion) replacement(hidden *hideSet) []token {
	if files := e.p.files; e.at&inMacro == 0 {
		files.uses = append(files.uses, use{e.at, e.macro})
		e.at = inMacro | Pos(len(files.uses)-1)
	}
	out := e.substitute(e.body)
	var last *hideSet // neighbours mostly have the same set
	union := hidden
	for i := range out {
		if out[i].hidden != last {
			last, union = out[i].hidden, hidden.union(out[i].hidden)
			e.p.spendTokens(e.at, union.size)
		}
		out[i].hidden = union
	}
	if len(out) > 0 {
		out[0].Space = false
	}
	return out
}

func (e *expansion) substitute(body []token) []token {
	e.p.spendTokens(e.at, 1)
	out := make([]token, 0, len(body))
	for i := 0; i < len(body); {
		pasted := body[i].is("##")
		if pasted {
			i++
		}
		first, start := body[i], len(out)
		out, i = e.appendOperand(out, body, i, pasted)
		e.p.spendTokens(e.at, len(out)-start)
		switch rest := e.variadic && e.param(first) == len(e.params)-1; {
		case !pasted:
			out[start].Space = first.Space
		case rest && out[start-1].is(","):
			if out[start].Kind == placemarker {
				out = slices.Delete(out, start-1, start)
			}
		default:
			out[start-1] = e.paste(out[start-1], out[start])
			out = slices.Delete(out, start, start+1)
		}
	}
	return out
}

// appendOperand appends what stands for body[i], which is at least a placemarker, and returns
// the index after it.
func (e *expansion) appendOperand(out, body []token, i int, pasted bool) ([]token, int) {
	t, next := body[i], i+1
	var tokens []token
	switch n := e.param(t); {
	case t.is("#") && e.function:
		tokens, next = e.appendOperand(nil, body, next, true)
		return append(out, e.stringize(tokens)), next
	case e.isOptional(t):
		next = closingParen(body, i+1) + 1
		if len(e.argument(len(e.params)-1)) > 0 {
			tokens = e.substitute(body[i+2 : next-1])
		}
	case n < 0:
		t.Pos = e.at
		return append(out, t), next
	case pasted || next < len(body) && body[next].is("##"):
		tokens = e.args[n]
	default:
		tokens = e.argument(n)
	}
	if len(tokens) == 0 {
		return append(out, token{Token: Token{Kind: placemarker, Pos: e.at}}), next
	}
	return append(out, tokens...), next
}

// argument returns an argument with its macros expanded.
func (e *expansion) argument(n int) []token {
	if e.expanded[n] == nil {
		e.expanded[n] = e.p.expandAll(e.args[n])
	}
	return e.expanded[n]
}

func (e *expansion) stringize(tokens []token) token {
	for i, t := range tokens {
		e.p.spendBytes(e.at, len(t.Text))
		if t.Kind == String || t.Kind == Char {
			tokens[i].Text = escaper.Replace(t.Text)
		}
	}
	literal := `"` + spell(tokens) + `"`
	if kind, n := scan(literal); kind != String || n != len(literal) {
		e.p.fail(e.at, "# in the macro %s makes %s, which is not a string", e.name, literal)
	}
	return token{Token: Token{Text: literal, Pos: e.at, Kind: String}}
}

func (e *expansion) paste(left, right token) token {
	switch {
	case right.Kind == placemarker:
		return left
	case left.Kind == placemarker:
		right.Space = left.Space
		return right
	}
	joined := left.Text + right.Text
	e.p.spendBytes(e.at, len(joined))
	kind, n := scan(joined)
	if n != len(joined) {
		e.p.fail(e.at, "## in the macro %s joins %s and %s, which do not make one token", e.name, left.Text, right.Text)
	}
	return token{Token{Text: joined, Pos: e.at, Kind: kind, Space: left.Space}, left.hidden.intersection(right.hidden)}
}
