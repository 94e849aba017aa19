package parse

import (
	"strconv"
	"strings"

	"warpbook/gpu/internal/cfront/preprocess"
	"warpbook/gpu/internal/cfront/tree"
)

// token is a token as the parser wants it: brackets are paired, and >> is two tokens, since
// it may close two templates.
type token struct {
	text    string
	pos     Pos
	kind    preprocess.Kind
	space   bool
	keyword bool
	pack    uint8 // the most that #pragma pack lets a member be aligned to, or 0
	match   int   // of an opening bracket
	origin  int   // its index in the input
}

func set(words string) map[string]bool {
	all := map[string]bool{}
	for _, word := range strings.Fields(words) {
		all[word] = true
	}
	return all
}

const (
	typeKeywords      = "void bool char wchar_t char16_t char32_t short int long signed unsigned float double auto __int128 _Complex"
	specifierKeywords = `const volatile static extern inline constexpr typedef friend virtual explicit mutable register thread_local
		struct class union enum typename decltype __typeof__ typeof alignas __attribute__ __declspec __align__
		__host__ __device__ __global__ __shared__ __constant__ __managed__ __launch_bounds__ __maxnreg__ __cluster_dims__`
	otherKeywords = `alignof __alignof__ asm __asm__ __asm break case catch const_cast continue default delete do dynamic_cast else false for goto if namespace
		new noexcept nullptr operator private protected public reinterpret_cast return sizeof static_assert static_cast
		switch template this throw true try typeid using while`
)

var (
	typeWords       = strings.Fields(typeKeywords + " const return while __global__ __device__ __host__ __shared__ __constant__")
	startsSpecifier = set(typeKeywords + " " + specifierKeywords)
	keywords        = set(typeKeywords + " " + specifierKeywords + " " + otherKeywords)
	// meaningless words change how code is optimized, never what it does.
	meaningless = set("__restrict__ __restrict __noinline__ __extension__ __grid_constant__ __cdecl __stdcall")
	synonyms    = map[string]string{"__forceinline__": "inline", "__inline__": "inline", "__inline": "inline", "__volatile__": "volatile", "__typeof": "__typeof__"}
	closers     = map[string]string{"(": ")", "[": "]", "{": "}"}
)

func (p *parser) load(input []preprocess.Token) {
	p.tokens = make([]token, 1, len(input)+len(input)/16+8) // index 0 means no token
	var open []int
	packs := []uint8{0}
	p.text = &tree.Text{Tokens: input, HostMembers: map[int]int{}}
	for i, in := range input {
		t := token{origin: i, text: in.Text, pos: in.Pos, kind: in.Kind, space: in.Space, pack: packs[len(packs)-1]}
		switch in.Kind {
		case preprocess.Pragma:
			if operands, ok := strings.CutPrefix(t.text, "pack"); ok {
				packs = p.repack(packs, operands, t.pos)
			}
			continue
		case preprocess.Ident:
			if meaningless[t.text] {
				continue
			}
			if usual, ok := synonyms[t.text]; ok {
				t.text = usual
			}
			t.keyword = keywords[t.text]
		case preprocess.Punct:
			open = p.pair(open, t)
			if t.text == ">>" {
				t.text = ">"
				p.tokens = append(p.tokens, t)
				t.space = false
			}
		default:
		}
		p.tokens = append(p.tokens, t)
	}
	if len(open) > 0 {
		p.unclosed(open[len(open)-1])
	}
	end := p.tokens[len(p.tokens)-1]
	p.tokens, p.at = append(p.tokens, end, end, end, end), 1 // to look ahead without a test
}

// repack obeys #pragma pack. The last of the stack is in force.
func (p *parser) repack(stack []uint8, operands string, pos Pos) []uint8 {
	words := strings.FieldsFunc(operands, func(r rune) bool { return strings.ContainsRune("(), ", r) })
	if len(words) == 0 {
		stack[len(stack)-1] = 0
	}
	for _, word := range words {
		switch n, _ := strconv.Atoi(word); {
		case word == "push":
			stack = append(stack, stack[len(stack)-1])
		case word == "pop":
			stack = stack[:max(1, len(stack)-1)]
		case n > 0 && n <= 16 && n&(n-1) == 0:
			stack[len(stack)-1] = uint8(n)
		default:
			p.unsupported(pos, "#pragma pack with "+word, "use push, pop, or 1, 2, 4, 8 or 16")
		}
	}
	return stack
}

// pair keeps the stack of open brackets, for a token that is about to be added.
func (p *parser) pair(open []int, t token) []int {
	switch t.text {
	case "(", "[", "{":
		if len(open) == MaxNesting {
			p.refuse(t.pos, "brackets are nested more than %d deep here, which is the limit", MaxNesting)
		}
		return append(open, len(p.tokens))
	case ")", "]", "}":
		if len(open) == 0 || t.text != "}" && p.tokens[open[len(open)-1]].text == "{" {
			p.fail(t.pos, "this %s closes nothing", quoted(t.text))
		}
		last := open[len(open)-1]
		if closers[p.tokens[last].text] != t.text {
			p.unclosed(last)
		}
		p.tokens[last].match = len(p.tokens)
		return open[:len(open)-1]
	}
	return open
}

// unclosed blames the bracket at an index or, for a brace, the first inside it that the
// indentation shows to have taken another's partner.
func (p *parser) unclosed(at int) {
	indent := func(t token) int {
		line := p.files.Position(t.pos).Text
		return len(line) - len(strings.TrimLeft(line, " \t"))
	}
	open := p.tokens[at]
	for _, t := range p.tokens[at+1:] {
		if open.text == "{" && t.text == "{" && t.match != 0 && indent(p.tokens[t.match]) < indent(t) {
			open = t
		}
	}
	p.fail(open.pos, "this %s is never closed: a %s is missing", quoted(open.text), quoted(closers[open.text]))
}

func (p *parser) token() *token       { return &p.tokens[p.at] }
func (p *parser) previous() *token    { return &p.tokens[max(0, p.at-1)] }
func (p *parser) pos() Pos            { return p.tokens[p.at].pos }
func (p *parser) is(text string) bool { return p.tokens[p.at].text == text }
func (p *parser) peek(n int) string   { return p.tokens[p.at+n].text }
func (p *parser) inSystem() bool      { return p.files.System(p.pos()) }

func (t *token) isName() bool { return t.kind == preprocess.Ident && !t.keyword }

func (p *parser) next() *token {
	t := p.token()
	if t.kind != preprocess.EOF {
		p.at++
	}
	return t
}

func (p *parser) accept(text string) bool {
	if p.is(text) {
		p.at++
		return true
	}
	return false
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(quoted(text))
	}
}

func (p *parser) identifier() *token {
	if p.token().keyword {
		p.fail(p.pos(), "expected a name, but %s is a keyword of C++", p.token().text)
	}
	if !p.token().isName() {
		p.expected("a name")
	}
	return p.next()
}

// skip passes one token, or a pair of brackets with all between them.
func (p *parser) skip() {
	if match := p.token().match; match != 0 {
		p.at = match
	}
	p.next()
}

// atEnd reports whether nothing more can belong to an item of a list.
func (p *parser) atEnd() bool {
	switch p.token().text {
	case ",", ";", ")", "]", "}":
		return true
	}
	return p.token().kind == preprocess.EOF
}

// skipItem passes an expression or type without reading it. A < counts as a bracket after
// a name that is, or may be, a template's.
func (p *parser) skipItem() {
	for !p.atEnd() && (p.closer != closesTemplate || !p.is(">")) {
		if p.is("<") && p.mayNameTemplate(p.at-1) {
			p.skipAngles()
		} else {
			p.skip()
		}
	}
}

func (p *parser) mayNameTemplate(at int) bool {
	t := &p.tokens[at]
	if !t.isName() {
		return strings.HasSuffix(t.text, "_cast")
	}
	if before := p.tokens[at-1].text; before == "::" || before == "template" {
		return t.text != "value" && p.anglesEnd(at+1) != 0
	}
	e := p.scope.lookup(t.text)
	return e != nil && e.takesArguments()
}

// anglesEnd returns the index after the > that pairs with a <, or 0.
func (p *parser) anglesEnd(at int) int {
	for depth := 0; p.tokens[at].kind != preprocess.EOF; at = max(at, p.tokens[at].match) + 1 {
		switch p.tokens[at].text {
		case "<":
			depth++
		case ">":
			if depth--; depth == 0 {
				return at + 1
			}
		case ";", ")", "]", "}":
			return 0
		}
	}
	return 0
}

func (p *parser) skipAngles() {
	end := p.anglesEnd(p.at)
	if end == 0 {
		p.fail(p.pos(), "this '<' is never closed: a '>' is missing")
	}
	p.at = end
}

// skipDeclaration passes the rest of a declaration, with its body if it has one.
func (p *parser) skipDeclaration() {
	for !p.accept(";") {
		if p.is("}") || p.token().kind == preprocess.EOF {
			p.expected("';'")
		}
		braces := p.is("{")
		if p.skip(); braces && !p.is(",") && !p.is("{") {
			p.accept(";")
			return
		}
	}
}

// bracketed reads what is between brackets, where > is an operator again.
func (p *parser) bracketed(open string, read func()) {
	p.expect(open)
	outer := p.closer
	p.closer = noCloser
	read()
	p.closer = outer
	p.expect(closers[open])
}

// spell returns the text of the tokens from one index up to another.
func (p *parser) spell(from, to int) string {
	if to == from+1 {
		return p.tokens[from].text
	}
	var text strings.Builder
	for i := from; i < to && text.Len() <= 100; i++ {
		if i > from && p.tokens[i].space {
			text.WriteByte(' ')
		}
		text.WriteString(p.tokens[i].text)
	}
	return shortened(text.String())
}
