package repair

import (
	"regexp"
	"slices"
	"strings"

	"warpbook/internal/cell/source"
	"warpbook/internal/run/language"
)

// The IR has the places of operators, indexes and statements, but not where an operand
// begins and ends. That is found from the tokens of its line, in either language. Whatever
// does not read as the IR says, such as the inside of a macro, has no span and is never changed.

// line is the tokens of a line of source.
type line struct {
	pos      source.Pos
	language language.Language
	tokens   []string
	offsets  []int
	expands  bool // a macro on it makes an operation, which may group otherwise than the tokens do
}

var tokenPattern = regexp.MustCompile(`//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\pL\pN_]+|<<=|>>=|&&|\|\||\+\+|--|->|::|<<|>>|&\^|[-+*/%&|^<>=!:]=|\S`)

func newLine(pos source.Pos, in language.Language) *line {
	l := &line{pos: pos.WholeLine(), language: in}
	for _, at := range tokenPattern.FindAllStringIndex(pos.Text, -1) {
		if text := pos.Text[at[0]:at[1]]; !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "/*") {
			l.tokens, l.offsets = append(l.tokens, text), append(l.offsets, at[0])
		}
	}
	return l
}

// token is "" past either end.
func (l *line) token(i int) string {
	if i < 0 || i >= len(l.tokens) {
		return ""
	}
	return l.tokens[i]
}

// at returns the token that begins at a position, or -1.
func (l *line) at(pos source.Pos) int { return slices.Index(l.offsets, pos.Col-1) }

var precedences = [...]map[string]int{
	language.Go: levels("||", "&&", "== != < <= > >=", "+ - | ^", "* / % << >> & &^"),
	language.C:  levels("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"),
}

func levels(loosestFirst ...string) map[string]int {
	table := map[string]int{}
	for i, operators := range loosestFirst {
		for op := range strings.FieldsSeq(operators) {
			table[op] = i + 1
		}
	}
	return table
}

// tightest is the precedence of an operand without a binary operator.
const tightest = 100

var wordPattern = regexp.MustCompile(`^[\pL\pN_]`)

func isKeyword(token string) bool {
	return slices.Contains([]string{"if", "for", "while", "return", "range", "case", "switch", "else"}, token)
}

func isWord(token string) bool { return wordPattern.MatchString(token) && !isKeyword(token) }

func isAssignment(token string) bool {
	return strings.HasSuffix(token, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, token)
}

// binding returns how tightly a token holds its neighbours: 0 if it parts expressions.
func (l *line) binding(i int) int {
	token, before := l.token(i), l.token(i-1)
	if p := precedences[l.language][token]; p > 0 && (isWord(before) || before == ")" || before == "]" || before == "++" || before == "--") {
		return p
	} else if token == "" || isKeyword(token) || isAssignment(token) || strings.Contains(",;:?{}", token) {
		return 0
	}
	return tightest
}

func (l *line) isBinary(i int) bool { return l.binding(i) > 0 && l.binding(i) < tightest }

func nesting(token string) int {
	return map[string]int{"(": 1, "[": 1, ")": -1, "]": -1}[token]
}

// reach steps from a token for as long as those that it meets bind more tightly than least, and
// returns the first that it does not take.
func (l *line) reach(from, step, least int) int {
	depth := 0
	for i := from + step; ; i += step {
		change := step * nesting(l.token(i))
		if depth += change; depth < 0 || l.token(i) == "" || depth == 0 && change == 0 && l.binding(i) <= least {
			return i
		}
	}
}

// span is the tokens from lo up to hi. The zero value is no span.
type span struct {
	*line
	lo, hi int
}

func (s span) valid() bool { return s.line != nil && s.lo < s.hi }

// after returns the expression that follows a token.
func (l *line) after(i int) span { return span{l, i + 1, l.reach(i, 1, 0)} }

// operands returns what stands on each side of a binary operator.
func (l *line) operands(operator int) (left, right span) {
	p := l.binding(operator)
	return span{l, l.reach(operator, -1, p-1) + 1, operator}, span{l, operator + 1, l.reach(operator, 1, p)}
}

// closing returns the bracket that matches an opening one.
func (l *line) closing(open int) int { return l.reach(open, 1, -1) }

// list returns the expressions, parted by commas, that follow a token.
func (l *line) list(i int) (items []span) {
	for {
		item := l.after(i)
		if items, i = append(items, item), item.hi; l.token(i) != "," {
			return items
		}
	}
}

// bare takes off parentheses.
func (s span) bare() span {
	for s.valid() && s.token(s.lo) == "(" && s.closing(s.lo) == s.hi-1 {
		s.lo, s.hi = s.lo+1, s.hi-1
	}
	return s
}

// converted returns the operand of T(x) or (T)x, and otherwise s.
func (s span) converted() span {
	if !s.valid() || s.precedence() < tightest {
		return s
	} else if isTypeName(s.token(s.lo)) && s.token(s.lo+1) == "(" && s.closing(s.lo+1) == s.hi-1 {
		return span{s.line, s.lo + 2, s.hi - 1}
	} else if s.token(s.lo) == "(" && isTypeName(s.token(s.lo+1)) {
		return span{s.line, s.closing(s.lo) + 1, s.hi}
	}
	return s
}

var isTypeName = regexp.MustCompile(`^(u?int\d*(_t)?|uintptr|byte|unsigned|long|short|char|size_t|float\d*|double)$`).MatchString

// precedence is that of the loosest operator in it.
func (s span) precedence() int {
	loosest, depth := tightest, 0
	for i := s.lo; i < s.hi; i++ {
		if depth += nesting(s.token(i)); depth == 0 && i > s.lo {
			loosest = min(loosest, s.binding(i))
		}
	}
	return loosest
}

func (s span) bytes() (lo, hi int) { return s.offsets[s.lo], s.offsets[s.hi-1] + len(s.tokens[s.hi-1]) }

func (s span) String() string {
	if !s.valid() {
		return ""
	}
	lo, hi := s.bytes()
	return s.pos.Text[lo:hi]
}

// fitted puts text of some precedence in parentheses if it needs them in the place of s.
func (s span) fitted(text string, precedence int) string {
	left, right := s.binding(s.lo-1), s.binding(s.hi)
	if nesting(s.token(s.lo-1)) != 0 {
		left = 0
	}
	if nesting(s.token(s.hi)) != 0 {
		right = 0
	}
	if precedence < tightest && (left >= precedence || right > precedence) {
		return "(" + text + ")"
	}
	return text
}

// replacement is new text for a span.
type replacement struct {
	span
	text string
}

// rewritten returns the line with replacements, which are in order.
func rewritten(all ...replacement) source.Pos {
	pos := all[0].pos
	for _, r := range slices.Backward(all) {
		lo, hi := r.bytes()
		pos.Text, pos.Col = pos.Text[:lo]+r.text+pos.Text[hi:], lo+1
	}
	return pos
}
