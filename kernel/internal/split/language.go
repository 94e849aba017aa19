package split

import (
	"bytes"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
	"sync"
)

// Magic is the first line of a cell that starts with %%.
type Magic struct {
	Name, Options string
	Line          int    // from 1
	Body          string // what follows that line
}

// CutMagic returns a cell's magic, if it has one.
func CutMagic(code string) (m Magic, found bool) {
	rest := strings.TrimLeft(code, "\ufeff \t\r\n")
	if !strings.HasPrefix(rest, "%%") {
		return m, false
	}
	line, body, _ := strings.Cut(rest, "\n")
	name := strings.Fields(line)[0]
	return Magic{name, strings.TrimSpace(line[len(name):]), 1 + strings.Count(code[:len(code)-len(rest)], "\n"), body}, true
}

var signOfC = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(#[ \t]*include\b|__global__\b|int\s+main\s*\(\s*(\)|void\b|int\b))`)
})

// IsC reports whether a cell is CUDA C: it says so, or has what only C has and nothing that only Go has.
func IsC(code string) bool {
	if m, found := CutMagic(code); found {
		return m.Name == "%%cuda" || m.Name == "%%cu"
	}
	if !strings.Contains(code, "include") && !strings.Contains(code, "__global__") && !strings.Contains(code, "main") {
		return false
	}
	text := clean(code)
	items, _ := scan(text, 0)
	isC := false
	for _, it := range items {
		startsLine := it.offset == 0 || text[it.offset-1] == '\n'
		if it.token == token.DEFINE || it.token == token.FUNC && (startsLine || bytes.HasSuffix(text[:it.offset], []byte("__global__ "))) {
			return false
		}
		isC = isC || (it.text == "#" || it.text == "__global__" || it.text == "int") && signOfC().Match(text[it.offset:min(len(text), it.offset+64)])
	}
	return isC
}

// Step is a shell command, or the Go between two commands with its lines where the cell has them.
type Step struct{ Command, Go string }

// Steps divides a cell at the commands that stand outside any brackets. A line that starts
// with ! is Go if it is an expression whose first name isCondition, or is declared in the cell.
func Steps(code string, isCondition func(name string) bool) (steps []Step) {
	var pending strings.Builder
	flush := func() {
		if items, _ := scan([]byte(pending.String()), 0); len(items) > 1 {
			steps = append(steps, Step{Go: pending.String()})
		}
	}
	lines := strings.SplitAfter(code, "\n")
	for i := 0; i < len(lines); i++ {
		command, found := strings.CutPrefix(strings.TrimLeft(lines[i], "\ufeff \t"), "!")
		if found {
			unfinished, _ := Unfinished(pending.String())
			found = !unfinished && !isNegation(command, pending.String(), isCondition)
		}
		if !found {
			pending.WriteString(lines[i])
			continue
		}
		for strings.HasSuffix(strings.TrimRight(command, "\r\n"), `\`) && i+1 < len(lines) {
			i++
			command += lines[i]
		}
		flush()
		steps = append(steps, Step{Command: strings.TrimSpace(strings.ReplaceAll(command, "\r\n", "\n"))})
		pending.Reset()
		pending.WriteString(strings.Repeat("\n", i+1))
	}
	if steps == nil {
		return []Step{{Go: code}}
	}
	flush()
	return steps
}

func isNegation(rest, before string, isCondition func(string) bool) bool {
	if _, err := parser.ParseExpr(rest); err != nil {
		return false
	}
	items, _ := scan([]byte(rest), 0)
	if first, next := items[0], items[1].token; first.token != token.IDENT || next == token.LPAREN || next == token.PERIOD || next == token.LBRACK {
		return true
	}
	earlier, _ := scan([]byte(before), 0)
	for _, it := range earlier {
		if it.token == token.IDENT && it.text == items[0].text {
			return true
		}
	}
	return isCondition(items[0].text)
}

// Words divides a magic's options at spaces, except within quotes, which it removes.
func Words(text string) (words []string, balanced bool) {
	var word []rune
	quote, started := rune(0), false
	for _, r := range text + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, started = r, true
		case quote != 0 || r != ' ' && r != '\t':
			word, started = append(word, r), true
		case started:
			words, word, started = append(words, string(word)), nil, false
		}
	}
	return words, quote == 0
}
