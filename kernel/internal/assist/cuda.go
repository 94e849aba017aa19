package assist

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"warpbook/internal/cell/cudac"
)

// cudaHelp has an entry for each of the commonest names: the name, its form if the
// headers do not give that plainly, and what it does.
//
//go:embed cuda.txt
var cudaHelp string

// cudaName is what is known of a name that every CUDA C cell has.
type cudaName struct {
	forms []string
	text  string
}

var cudaNames = sync.OnceValue(func() map[string]cudaName {
	names := map[string]cudaName{}
	for name, forms := range cudac.Declarations() {
		names[name] = cudaName{forms: forms}
	}
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(cudaHelp, "\r", ""), "\n--\n") {
		lines := strings.SplitN(strings.TrimSpace(paragraph), "\n", 3)
		known := names[lines[0]]
		if known.text = lines[len(lines)-1]; len(lines) == 3 {
			known.forms = lines[1:2]
		}
		names[lines[0]] = known
	}
	return names
})

var (
	cWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[A-Za-z_]\w*`) })
	// cText is comments and literals, also one that has yet to be closed.
	cText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`//.*|/\*(?s:.*?)(\*/|$)|"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n])*'?`)
	})
)

// withoutText blanks comments and literals.
func withoutText(code string) string {
	return cText().ReplaceAllStringFunc(code, func(text string) string { return strings.Repeat(" ", len(text)) })
}

// CompleteC is [Complete] for CUDA C. Half-written C++ cannot be parsed, so it offers CUDA's
// names and the cell's own words, without regard to scope or type.
func CompleteC(code string, cursor int) (matches []Match, start int) {
	start, end := word(code, cursor)
	if withoutText(code[:cursor] + "x")[cursor] != 'x' {
		return nil, start
	}
	prefix, found := code[start:cursor], map[string]Match{}
	offer := func(m Match) {
		if strings.HasPrefix(m.Text, prefix) {
			found[m.Text] = m
		}
	}
	owner, isMember := strings.CutSuffix(code[:start], ".")
	if from, _ := word(owner, len(owner)); isMember && slices.Contains([]string{"threadIdx", "blockIdx", "blockDim", "gridDim"}, owner[from:]) {
		for _, axis := range []string{"x", "y", "z"} {
			offer(Match{axis, "field", "unsigned"})
		}
	} else {
		for _, own := range cWords().FindAllString(withoutText(code[:start]+code[end:]), -1) {
			offer(Match{Text: own, Kind: "variable"})
		}
	}
	for name, known := range cudaNames() {
		if !isMember && !strings.HasSuffix(owner, "->") && (known.text != "" || prefix != "") {
			offer(known.match(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		matches = append(matches, found[name])
	}
	return matches, start
}

func (n cudaName) match(name string) Match {
	switch {
	case strings.HasSuffix(name, "__"):
		return Match{Text: name, Kind: "keyword"}
	case n.forms == nil && !strings.HasPrefix(name, "cuda"):
		return Match{Text: name, Kind: "function"}
	case n.forms == nil:
		return Match{Text: name, Kind: "constant"}
	case !strings.Contains(n.forms[0], "("):
		return Match{name, "variable", n.forms[0]}
	}
	return Match{name, "function", n.forms[0]}
}

// InspectC is [Inspect] for CUDA C: it explains the name at the cursor, or else the innermost call that it is in.
func InspectC(code string, cursor int) string {
	code = withoutText(code)
	help := func(at int) string {
		start, end := word(code, at)
		known := cudaNames()[code[start:end]]
		return strings.TrimSpace(strings.Join(known.forms, "\n") + "\n\n" + known.text)
	}
	text := help(cursor)
	if start, _ := word(code, cursor); text == "" && start > 0 && code[start-1] == '.' {
		text = help(start - 1)
	}
	for i, depth := cursor-1, 0; text == "" && i >= 0 && !strings.ContainsRune(";{}", rune(code[i])); i-- {
		switch {
		case code[i] == ')':
			depth++
		case code[i] == '(' && depth > 0:
			depth--
		case code[i] == '(':
			text = help(len(strings.TrimRight(code[:i], " \t")))
		}
	}
	return text
}

// OpenC returns how many brackets CUDA C leaves open, which is negative if it closes too many.
func OpenC(code string) (depth int) {
	for _, r := range withoutText(code) {
		if strings.ContainsRune("([{", r) {
			depth++
		} else if strings.ContainsRune(")]}", r) {
			if depth--; depth < 0 {
				break
			}
		}
	}
	return depth
}
