package habits

import (
	"fmt"
	"go/parser"
	"regexp"
	"strings"
	"sync"
)

// longestLine is the most bytes of a line that is worth writing out again.
const longestLine = 200

const (
	cType   = `(?:unsigned int|unsigned|long long|int|float|double|char|short|long|bool|size_t|auto|u?int\d+(?:_t)?|float32|float64)`
	operand = `(?:[\w.]+(?:\[[^\]]*\]|\([^()]*\))*)`
)

type rule struct {
	pattern *regexp.Regexp
	with    func(match []string) string
}

func replace(pattern, template string) rule {
	re := regexp.MustCompile(pattern)
	return rule{re, func(m []string) string { return re.ReplaceAllString(m[0], template) }}
}

func apply(rules []rule, text string) string {
	for _, r := range rules {
		text = r.pattern.ReplaceAllStringFunc(text, func(match string) string { return r.with(r.pattern.FindStringSubmatch(match)) })
	}
	return text
}

// simple rewrites a statement that has no block, or an expression.
var simple = sync.OnceValue(func() []rule {
	return []rule{
		replace(`^(\+\+|--)(`+operand+`)$`, "$2$1"),
		replace(`\b(\d+\.\d*(?:e[-+]?\d+)?)[fF]\b`, "$1"),
		replace(`\b(0x[[:xdigit:]]+|\d+)[uUlL]+\b`, "$1"),
		replace(`->`, "."),
		replace(` and `, " && "),
		replace(` or `, " || "),
		replace(`\bnot (`+operand+`)( &&| \|\||$)`, "!$1$2"),
		replace(`\bnot ([^&|]+?)( &&| \|\||$)`, "!($1)$2"),
		{regexp.MustCompile(`\b(?:(?:threadIdx|blockIdx|blockDim|gridDim)\.([xyz])|True|False)\b`), func(m []string) string {
			s, _ := find(strings.TrimSuffix(m[0], "."+m[1]))
			return strings.Replace(s.inGo, ".X", "."+strings.ToUpper(m[1]), 1)
		}},
		{regexp.MustCompile(`\((` + cType + `)\) *(` + operand + `)`), func(m []string) string {
			return fmt.Sprintf("%s(%s)", goType(m[1]), m[2])
		}},
		{regexp.MustCompile(`^(?:const )?(` + cType + `) +(\w+)((?:\[\w+\])*)$`), func(m []string) string {
			return fmt.Sprintf("var %s %s%s", m[2], m[3], goType(m[1]))
		}},
		{regexp.MustCompile(`^(?:const )?(` + cType + `) +(\w+) *= *(.+)$`), func(m []string) string {
			if t := goType(m[1]); t != "int" && t != "bool" && t != "auto" {
				return fmt.Sprintf("%s := %s(%s)", m[2], t, m[3])
			}
			return m[2] + " := " + m[3]
		}},
	}
})

func goType(c string) string {
	if s, ok := find(strings.Fields(c)[0]); ok {
		return s.inGo
	}
	return c
}

// loops rewrites what stands between for and its block.
var loops = sync.OnceValue(func() []rule {
	return []rule{
		replace(`^(\w+) in range\(([^,]+)\)$`, "$1 := range $2"),
		replace(`^(\w+) in range\(([^,]+), *([^,]+)\)$`, "$1 := $2; $1 < $3; $1++"),
		replace(`^(\w+) in range\(([^,]+), *([^,]+), *-([^,]+)\)$`, "$1 := $2; $1 > $3; $1 -= $4"),
		replace(`^(\w+) in range\(([^,]+), *([^,]+), *([^,]+)\)$`, "$1 := $2; $1 < $3; $1 += $4"),
		replace(`^(\w+), *(\w+) in enumerate\((.+)\)$`, "$1, $2 := range $3"),
		replace(`^(\w+) in (`+operand+`)$`, "_, $1 := range $2"),
		replace(`^`+cType+` (\w+) *: *(`+operand+`)$`, "_, $1 := range $2"),
		replace(`^(1|true|True|; *;)$`, ""),
	}
})

// statement rewrites a line that has no comment, and nothing in its strings.
func statement(line string) string {
	line = strings.TrimRight(line, "; ")
	m := regexp.MustCompile(`^(\} *)?(if|else if|elif|else|while|for)\b *(.*)$`).FindStringSubmatch(line)
	if m == nil {
		return apply(simple(), line)
	}
	keyword := strings.NewReplacer("while", "for", "elif", "} else if", "else", "} else").Replace(m[2])
	head, body := cutHead(m[3])
	if keyword == "} else" && head != "" {
		head, body = "", m[3]
	} else if keyword == "for" {
		head = apply(loops(), head)
	}
	clauses := strings.Split(head, ";")
	for i := range clauses {
		clauses[i] = apply(simple(), strings.TrimSpace(clauses[i]))
	}
	if condition := &clauses[min(1, len(clauses)-1)]; !strings.Contains(*condition, "range ") {
		*condition = regexp.MustCompile(`([\w\]) ])=([^=])`).ReplaceAllString(*condition, "$1==$2")
	}
	line = strings.TrimSpace(keyword+" "+strings.Join(clauses, "; ")) + " {"
	if body = strings.TrimSpace(strings.TrimSuffix(body, "}")); body != "" {
		line += " " + statement(body) + " }"
	}
	return line
}

// cutHead divides what follows if or for at the start of its body, and takes C's parentheses away.
func cutHead(rest string) (head, body string) {
	depth, closed := 0, 0
	head = rest
	for i, r := range rest {
		if depth == 0 && (r == '{' || r == ':' && !strings.HasPrefix(rest[i:], ":=")) {
			head, body = strings.TrimSpace(rest[:i]), rest[i+1:]
			break
		}
		if strings.ContainsRune("([", r) {
			depth++
		} else if strings.ContainsRune(")]", r) {
			if depth--; depth == 0 && closed == 0 {
				closed = i + 1
			}
		}
	}
	if strings.HasPrefix(head, "(") && closed > 0 && (closed == len(head) || head == rest) {
		return head[1 : closed-1], head[closed:] + body
	}
	return head, body
}

func parses(line string) bool {
	if strings.HasPrefix(line, "}") {
		line = "if x {" + line
	}
	_, err := parser.ParseExpr("func() {" + line + strings.Repeat("}", max(0, strings.Count(line, "{")-strings.Count(line, "}"))) + "}")
	return err == nil
}

// rewrite returns a line in Go, or "" if it is Go already or no rule makes it so.
func rewrite(line string) string {
	var texts []string
	line = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//.*`).ReplaceAllStringFunc(line, func(text string) string {
		if text[0] == '/' {
			return ""
		}
		texts = append(texts, text)
		return "``"
	})
	if line = strings.TrimSpace(line); len(line) > longestLine || parses(line) {
		return ""
	}
	// A line that ends so goes on, and what follows may be any part of it.
	if strings.ContainsAny(line[len(line)-1:], ",(&|+*<>=") && !strings.HasSuffix(line, "++") {
		return ""
	}
	if line = statement(line); !parses(line) {
		return ""
	}
	for _, text := range texts {
		line = strings.Replace(line, "``", text, 1)
	}
	return line
}

const (
	noDo        = "Go has no do loop: write for { ... }, and end its body with if !(condition) { break }"
	cParameters = `^\s*func\b.*[(,] *(?:const )?` + cType + `[ *]+\w+ *[,)]`
	typeLast    = "in Go a type follows its name, as in (data []float32, n int)"
)

// explanations are for lines that cannot be rewritten by themselves.
var explanations = sync.OnceValue(func() []rule {
	return []rule{
		replace(`^\s*else\b[^:]*$`, "else goes on the line of the brace before it: } else {"),
		replace(`^\s*(?:do|\}\s*while\b.*)$`, noDo),
		replace(`^\s*def +(\w+).*`, "this looks like Python; in Go write func $1(x int) int { ... }"),
		replace(`^\s*import +[\w.]+( as \w+)?$|^\s*from +[\w.]+ +import\b.*`, "this looks like Python; Go's packages, such as gpu and math, need no import here"),
		replace(cParameters+`.*`, typeLast),
		replace(`^.*\w(\+\+|--) *[\]),].*`, "in Go i$1 is a statement of its own, and has no value"),
		replace(`^\s*\w+ *:?= *\[[^\]]*(,[^\]]*)?\]\s*$`, "in Go a list is written []int{1, 2, 3}"),
		replace(`^\s*(?:for\s*\()?(?:static |const )*(?:`+cType+`|void|dim3)[\s*]+\w.*`,
			"this looks like C; in Go a variable is declared as i := 0 or var x float32, and a function with func"),
	}
})

// Syntax explains the syntax error at an offset of a cell, or returns "".
func Syntax(code string, offset int) string {
	offset = min(max(offset, 0), len(code))
	rest, _, _ := strings.Cut(code[offset:], "\n")
	lines := strings.Split(code[:offset]+rest, "\n")
	// The parser may take a line without its brace for the start of a longer statement.
	for i := len(lines) - 1; i >= max(0, len(lines)-2); i-- {
		line := strings.TrimSpace(lines[i])
		if len(line) > longestLine || parses(line) {
			continue
		}
		inGo := rewrite(line)
		if inGo != "" && !explanations()[0].pattern.MatchString(line) {
			return "in Go write " + withThread(inGo, code[:offset])
		}
		for _, r := range explanations() {
			if m := r.pattern.FindStringSubmatch(line); m != nil {
				return r.with(m)
			}
		}
	}
	if regexp.MustCompile(`(?m)^\s*do\s*\{`).MatchString(code[:offset]) { // to the parser, the start of a literal
		return noDo
	}
	return ""
}
