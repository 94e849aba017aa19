package split

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// Unfinished reports whether more lines must follow before code can be a cell, and how
// many brackets are open.
func Unfinished(code string) (unfinished bool, depth int) {
	items, problem := scan(clean(code), 0)
	if problem != nil {
		return problem.Message == "raw string literal not terminated" || problem.Message == "comment not terminated", 0
	}
	open, err := unclosed(items)
	if err != nil || len(items) == 1 {
		return false, 0
	}
	// The scanner adds a semicolon after any token that can end a statement.
	return len(open) > 0 || items[len(items)-2].token != token.SEMICOLON, len(open)
}

// Close returns code with the brackets added that it leaves open.
func Close(code string) string {
	items, _ := scan(clean(code), 0)
	open, _ := unclosed(items)
	var closed strings.Builder
	closed.WriteString(code)
	for _, it := range slices.Backward(open) {
		closed.WriteString(closers[it.token].String())
	}
	return closed.String()
}

// EndsInText reports whether code ends inside a string or a comment.
func EndsInText(code string) bool {
	// Outside them, a name added at the end is a token of its own.
	items, _ := scan(clean(code+" x"), scanner.ScanComments)
	return !slices.ContainsFunc(items, func(it item) bool { return it.offset == len(code)+1 && it.token == token.IDENT })
}

// OpenCalls returns, for each call or struct literal that code leaves open, outermost
// first, the offset of the function's or the type's name.
func OpenCalls(code string) (offsets []int) {
	items, _ := scan(clean(code), 0)
	open, _ := unclosed(items)
	for _, bracket := range open {
		i := slices.Index(items, bracket) - 1
		for depth := 0; i >= 0 && (depth < 0 || items[i].token == token.RBRACK); i-- {
			depth += nesting(items[i].token) // skip type arguments
		}
		if bracket.token != token.LBRACK && i >= 0 && items[i].token == token.IDENT && (bracket.token == token.LPAREN || bracket.offset == items[i].offset+len(items[i].text)) {
			offsets = append(offsets, items[i].offset)
		}
	}
	return offsets
}
