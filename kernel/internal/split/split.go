// Package split turns a cell, where imports, declarations and statements mix, into two
// texts that Go's parser accepts. Each is the cell with the other's parts blanked out,
// so every byte keeps its offset. It also repairs or explains what people paste.
package split

import (
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// MaxBytes is the size of the largest cell.
const MaxBytes = 1 << 20

// Cell is a cell in two parts, each as long as the original.
type Cell struct {
	Declarations string // imports, constants, types, functions and methods
	Statements   string // the rest, variable declarations included
}

// Error is text that cannot be a cell.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

type item struct {
	offset int
	token  token.Token
	text   string
}

// scan returns the tokens of text, ending in EOF, and the scanner's first complaint.
func scan(text []byte, mode scanner.Mode) (items []item, problem *Error) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, text, func(pos token.Position, message string) {
		if problem == nil {
			problem = &Error{pos.Offset, message}
		}
	}, mode)
	for {
		pos, tok, literal := s.Scan()
		items = append(items, item{file.Offset(pos), tok, literal})
		if tok == token.EOF {
			return items, problem
		}
	}
}

// Split divides a cell. Brackets are balanced in both parts.
func Split(code string) (Cell, *Error) {
	if len(code) > MaxBytes {
		return Cell{}, &Error{0, fmt.Sprintf("this cell has %d bytes, over the limit of %d; read large data from a file", len(code), MaxBytes)}
	}
	text := clean(code)
	items, problem := scan(text, 0)
	if err := foreign(text, items); err != nil {
		return Cell{}, err
	}
	if problem != nil {
		return Cell{}, problem
	}
	open, err := unclosed(items)
	if err != nil {
		return Cell{}, err
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return Cell{}, &Error{last.offset, fmt.Sprintf("this %s is never closed", last.token)}
	}
	return divide(text, items), nil
}

func divide(text []byte, items []item) Cell {
	declarations, statements := slices.Clone(text), slices.Clone(text)
	ends, start := commentEnds(text), 0
	for len(items) > 1 {
		n := statementLength(items)
		end := len(text)
		if n < len(items) && items[n].token != token.EOF {
			end = min(max(items[n-1].offset+1, ends[items[n-1].offset]), len(text))
		}
		if !isDeclaration(items[:n]) {
			blank(declarations[start:end])
		}
		if isDeclaration(items[:n]) || start == 0 && items[0].token == token.PACKAGE && n == 3 {
			blank(statements[start:end])
		}
		start, items = end, items[n:]
	}
	return Cell{string(declarations), string(statements)}
}

// commentEnds maps the first newline in each /* comment */, which may end a statement,
// to the end of that comment.
func commentEnds(text []byte) map[int]int {
	ends := map[int]int{}
	items, _ := scan(text, scanner.ScanComments)
	for _, it := range items {
		if it.token == token.COMMENT && strings.HasPrefix(it.text, "/*") && strings.Contains(it.text, "\n") {
			body := it.offset + len("/*")
			ends[body+bytes.IndexByte(text[body:], '\n')] = body + bytes.Index(text[body:], []byte("*/")) + len("*/")
		}
	}
	return ends
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

func nesting(tok token.Token) int {
	switch tok {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		return 1
	case token.RPAREN, token.RBRACK, token.RBRACE:
		return -1
	default:
		return 0
	}
}

// unclosed returns the brackets that are still open at the end, outermost first.
func unclosed(items []item) (open []item, err *Error) {
	const maxDepth = 1000
	for _, it := range items {
		switch nesting(it.token) {
		case 1:
			if open = append(open, it); len(open) > maxDepth {
				return nil, &Error{it.offset, fmt.Sprintf("brackets are nested more than %d deep", maxDepth)}
			}
		case -1:
			if len(open) == 0 {
				return nil, &Error{it.offset, fmt.Sprintf("this %s closes nothing", it.token)}
			}
			if last := open[len(open)-1]; closers[last.token] != it.token {
				return nil, &Error{it.offset, fmt.Sprintf("found %s where a %s is still open", it.token, last.token)}
			}
			open = open[:len(open)-1]
		}
	}
	return open, nil
}

// statementLength counts the tokens up to and including the first outermost semicolon.
func statementLength(items []item) int {
	depth := 0
	for i, it := range items {
		if depth += nesting(it.token); depth == 0 && it.token == token.SEMICOLON {
			return i + 1
		}
	}
	return len(items)
}

func isDeclaration(items []item) bool {
	if first := items[0].token; first != token.FUNC {
		return first == token.IMPORT || first == token.CONST || first == token.TYPE
	}
	if len(items) > 1 && items[1].token == token.IDENT {
		return true
	}
	// func (r T) name( starts a method, and func(x T) name { starts a literal.
	depth := 0
	for i := 1; i+2 < len(items); i++ {
		if depth += nesting(items[i].token); depth == 0 {
			return items[i+1].token == token.IDENT && items[i+2].token == token.LPAREN
		}
	}
	return false
}

func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}

// Tokens returns code without its comments and layout, for telling whether it changed.
func Tokens(code string) string {
	items, _ := scan(clean(code), 0)
	var joined []byte
	for _, it := range items {
		if it.token != token.SEMICOLON {
			joined = fmt.Appendf(joined, "%s%s ", it.token, it.text)
		}
	}
	return string(joined)
}
