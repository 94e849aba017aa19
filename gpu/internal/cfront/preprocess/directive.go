package preprocess

import (
	"strconv"
	"strings"
)

// reader is a file that is being read.
type reader struct {
	*file
	at         int // index of the next lexeme
	conditions []condition

	lineShift int // what #line adds to __LINE__
	lineName  string
}

// condition is an #if whose #endif has not come.
type condition struct {
	at             Pos
	taken, hasElse bool
}

func (p *preprocessor) push(f *file, from Pos) {
	if len(p.open) > MaxIncludeDepth {
		p.fail(from, "headers include each other more than %d deep; does one lack #pragma once?", MaxIncludeDepth)
	}
	p.spendBytes(from, len(f.content))
	p.files.add(f)
	p.spendTokens(max(from, f.base), len(f.lexemes))
	if f.problem != "" {
		p.fail(f.base+Pos(f.problemAt), "%s", f.problem)
	}
	p.open = append(p.open, &reader{file: f, lineName: f.name})
}

func (p *preprocessor) take(r *reader) token {
	t := r.lexemes[r.at].Token
	t.Pos += r.base
	r.at++
	if !r.system && t.Text == "__CUDA_ARCH__" {
		p.usesArch = true
	}
	return token{Token: t}
}

// read returns the files' next token, obeying the directives on the way.
func (p *preprocessor) read() token {
	for {
		r := p.open[len(p.open)-1]
		switch next := &r.lexemes[r.at]; {
		case !next.first:
			return p.take(r)
		case next.Kind == EOF:
			if len(r.conditions) > 0 {
				p.fail(r.conditions[len(r.conditions)-1].at, "this #if has no #endif")
			}
			if len(p.open) == 1 {
				return token{Token: Token{Pos: r.base + next.Pos}}
			}
			p.open = p.open[:len(p.open)-1]
		case next.Text == "#":
			if line := p.readLine(r); len(line) > 1 {
				if pragma := p.directive(r, line[1], line[2:]); pragma.Kind == Pragma {
					return pragma
				}
			}
		default:
			return p.take(r)
		}
	}
}

func (p *preprocessor) readLine(r *reader) []token {
	n := 1
	for !r.lexemes[r.at+n].first {
		n++
	}
	line := make([]token, n)
	for i := range line {
		line[i] = p.take(r)
	}
	return line
}

// directive obeys one line. It returns a token if that is a pragma for the compiler.
func (p *preprocessor) directive(r *reader, name token, rest []token) token {
	switch name.Text {
	case "define":
		p.define(p.macroName(name, rest), rest[1:])
	case "undef":
		delete(p.macros, p.macroName(name, rest).Text)
	case "include":
		p.include(r, name, rest)
	case "if", "ifdef", "ifndef":
		r.conditions = append(r.conditions, condition{at: name.Pos})
		p.branch(r, name, rest)
	case "elif", "else":
		if p.innermost(r, name).hasElse {
			p.fail(name.Pos, "#%s cannot follow #else", name.Text)
		}
		p.branch(r, name, rest)
	case "endif":
		p.innermost(r, name)
		r.conditions = r.conditions[:len(r.conditions)-1]
	case "error":
		p.fail(name.Pos, "#error %s", spell(rest))
	case "warning", "ident":
	case "line":
		p.setLine(r, name, p.expandAll(rest))
	case "pragma":
		return p.pragma(name.Pos, rest)
	default:
		if name.Kind != Number {
			p.fail(name.Pos, "#%s is not a directive; those are #include, #define, #undef, #if, #ifdef, #ifndef, #elif, #else, #endif, #error, #line and #pragma", name.Text)
		}
		p.setLine(r, name, append([]token{name}, rest...))
	}
	return token{}
}

func (p *preprocessor) macroName(directive token, rest []token) token {
	if len(rest) == 0 || rest[0].Kind != Ident || rest[0].Text == "defined" {
		p.fail(directive.Pos, "#%s needs the name of a macro", directive.Text)
	}
	return rest[0]
}

func (p *preprocessor) innermost(r *reader, directive token) *condition {
	if len(r.conditions) == 0 {
		p.fail(directive.Pos, "this #%s has no #if", directive.Text)
	}
	return &r.conditions[len(r.conditions)-1]
}

// branch enters the group of lines after a conditional directive, or skips it.
func (p *preprocessor) branch(r *reader, name token, rest []token) {
	c := p.innermost(r, name)
	c.hasElse = name.Text == "else"
	if !c.taken {
		switch name.Text {
		case "ifdef", "ifndef":
			c.taken = p.defined(p.macroName(name, rest).Text) == (name.Text == "ifdef")
		case "else":
			c.taken = true
		default:
			c.taken = p.holds(name, rest)
		}
		if c.taken {
			return
		}
	}
	for depth := 0; r.lexemes[r.at].Kind != EOF; r.at++ {
		switch directiveAt(r.lexemes, r.at) {
		case "if", "ifdef", "ifndef":
			depth++
		case "elif", "else":
			if depth == 0 {
				return
			}
		case "endif":
			if depth--; depth < 0 {
				return
			}
		}
	}
}

func (p *preprocessor) defined(name string) bool {
	return p.macros[name] != nil || name == "__has_include"
}

// setLine changes what __LINE__ and __FILE__ give. Messages keep to the lines that the user sees.
func (p *preprocessor) setLine(r *reader, name token, rest []token) {
	if len(rest) == 0 {
		p.fail(name.Pos, "#line needs a line number")
	}
	n, err := strconv.ParseInt(rest[0].Text, 10, 32)
	if err != nil {
		p.fail(rest[0].Pos, "#line needs a line number")
	}
	r.lineShift = int(n) - r.line(int(r.lexemes[r.at-1].Pos)) - 1
	if len(rest) > 1 && rest[1].Kind == String {
		r.lineName = unquote(rest[1].Text)
	}
}

func (p *preprocessor) pragma(at Pos, words []token) token {
	switch {
	case len(words) == 0:
	case words[0].Text == "once":
		p.once[p.open[len(p.open)-1].path] = true
	case words[0].Text == "push_macro" && len(words) == 4:
		name := unquote(words[2].Text)
		p.pushed[name] = append(p.pushed[name], p.macros[name])
	case words[0].Text == "pop_macro" && len(words) == 4:
		name := unquote(words[2].Text)
		if last := len(p.pushed[name]) - 1; last >= 0 {
			if p.macros[name] = p.pushed[name][last]; p.macros[name] == nil {
				delete(p.macros, name)
			}
			p.pushed[name] = p.pushed[name][:last]
		}
	default:
		return token{Token: Token{Text: spell(words), Pos: at, Kind: Pragma, Space: true}}
	}
	return token{}
}

func (p *preprocessor) pragmaOperator(name token, in *input) token {
	open, literal, closing := p.expanded(in), p.expanded(in), p.expanded(in)
	if !open.is("(") || literal.Kind != String || !closing.is(")") {
		p.fail(name.Pos, `_Pragma needs a string in parentheses, such as _Pragma("unroll")`)
	}
	lexemes := lex(unquote(literal.Text)).lexemes
	words := make([]token, len(lexemes)-1)
	for i := range words {
		words[i].Token = lexemes[i].Token
	}
	return p.pragma(name.Pos, words)
}

var (
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func quote(s string) string { return `"` + escaper.Replace(s) + `"` }

func unquote(literal string) string {
	_, inside, _ := strings.Cut(literal, `"`)
	return unescaper.Replace(strings.TrimSuffix(inside, `"`))
}

// spell returns tokens as text, with one space wherever they had any.
func spell(tokens []token) string {
	var b strings.Builder
	for _, t := range tokens {
		if t.Space && b.Len() > 0 && t.Kind != placemarker {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}
