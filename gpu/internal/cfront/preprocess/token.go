package preprocess

import (
	"slices"
	"sort"
	"strings"

	"warpbook/internal/cell/source"
)

// Kind is the class of a preprocessing token.
type Kind uint8

// The kinds of token.
const (
	EOF    Kind = iota
	Ident       // keywords too
	Number      // a pp-number, with its suffix and digit separators
	Char        // with its quotes and prefix
	String      // with its quotes and prefix; adjacent literals are not joined
	Punct       // <<< comes as << and <, >>> as >> and >; and, or, not… as their symbols
	Pragma      // Text is what follows #pragma, macros unexpanded

	stray       // a character that starts no token: an error unless it is skipped or stringized
	headerName  // <stdio.h> after #include
	placemarker // an empty argument next to ##
)

// Token is a token of the preprocessed program.
type Token struct {
	Text  string
	Pos   Pos
	Kind  Kind
	Space bool // white space comes before it
}

// Pos is a place that Files can name. Zero is no place.
type Pos uint32

// inMacro marks a Pos that is an index of Files.uses, not an offset.
const inMacro Pos = 1 << 31

// file is one inclusion of a text. Its bytes have the places from base up.
type file struct {
	*text
	name   string // as messages give it
	dir    string // where its own "headers" are looked for first
	path   string // tells it from other files, for #pragma once
	base   Pos
	from   Pos // the #include, if there is one
	system bool
}

// use is a macro's name as it was typed in a file.
type use struct {
	at    Pos
	macro *macro
}

// Files gives meaning to the places of one Run.
type Files struct {
	files []*file
	uses  []use
	next  Pos
}

func (f *Files) add(added *file) {
	added.base = f.next + 1
	f.next = added.base + Pos(len(added.content))
	f.files = append(f.files, added)
}

func (f *Files) locate(p Pos) (in *file, offset int) {
	if p&inMacro != 0 {
		p = f.uses[p&^inMacro].at
	}
	if p == 0 {
		return nil, 0
	}
	in = f.files[sort.Search(len(f.files), func(i int) bool { return f.files[i].base > p })-1]
	return in, int(p - in.base)
}

// Position returns where the user sees p: for a token from a macro's body the place of the
// outermost use, and for a macro's argument its own place. Columns count bytes.
func (f *Files) Position(p Pos) source.Pos {
	in, offset := f.locate(p)
	if in == nil {
		return source.Pos{}
	}
	line := in.line(offset)
	start := int(in.lines[line-1])
	whole, _, _ := strings.Cut(in.content[start:], "\n")
	return source.Pos{File: in.name, Line: line, Col: offset - start + 1, Text: strings.ToValidUTF8(whole, "\uFFFD")}
}

// Included returns the user's #include that brought in the system header of p, or else p.
func (f *Files) Included(p Pos) Pos {
	for in, _ := f.locate(p); in != nil && in.system && in.from != 0; in, _ = f.locate(p) {
		p = in.from
	}
	return p
}

// System reports whether Position(p) is in a system header.
func (f *Files) System(p Pos) bool {
	in, _ := f.locate(p)
	return in != nil && in.system
}

// Macro returns the name of the outermost macro whose body p came from, or "".
func (f *Files) Macro(p Pos) string {
	if p&inMacro == 0 {
		return ""
	}
	return f.uses[p&^inMacro].macro.name
}

// line returns the number, from 1, of the line that holds offset.
func (t *text) line(offset int) int {
	n, _ := slices.BinarySearch(t.lines, int32(offset)+1)
	return n
}
