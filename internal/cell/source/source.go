// Package source names places in what the user wrote, and errors about them.
package source

import (
	"cmp"
	"fmt"
	"strings"
)

// Pos is a place in a cell or in the source given to gpu.Compile.
// The zero value is no place.
type Pos struct {
	File      string // "In[4]" for a cell
	Line, Col int    // from 1, in the text as the user typed it
	Text      string // the whole line, for quoting
}

// Valid reports whether p is a place.
func (p Pos) Valid() bool { return p.Line > 0 }

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col) }

// WholeLine returns the same position for every place on p's line.
func (p Pos) WholeLine() Pos {
	p.Col = 0
	return p
}

// Compare orders positions by file, line and column. Of two files the shorter
// name comes first, so that In[9] is before In[10].
func (p Pos) Compare(q Pos) int {
	return cmp.Or(
		cmp.Compare(len(p.File), len(q.File)), cmp.Compare(p.File, q.File),
		cmp.Compare(p.Line, q.Line), cmp.Compare(p.Col, q.Col))
}

// Error is source that was refused. Message says what is wrong and what to write instead.
type Error struct {
	Pos     Pos
	Message string
}

func (e Error) Error() string { return e.Pos.String() + ": " + e.Message }

// Errors is every refusal in one piece of source, in source order.
type Errors []Error

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Lines returns each error with its line of source and a caret.
func (list Errors) Lines() (lines []string) {
	for _, e := range list {
		lines = append(append(lines, strings.Split(e.Error(), "\n")...), e.Pos.Quote(true)...)
	}
	return lines
}

// Quote shows the line at p, or the part around p if it is long.
func (p Pos) Quote(caret bool) []string {
	const indent, width = "    ", 120
	line := []rune(strings.ReplaceAll(p.Text, "\t", " "))
	margin := 0
	for margin < min(len(line), p.Col-1) && line[margin] == ' ' {
		margin++
	}
	if margin == len(line) {
		return nil
	}
	start := max(margin, min(p.Col-width/2, len(line)-width))
	before, after := indent, ""
	if start > margin {
		before += "..."
	}
	if start+width < len(line) {
		after = "..."
	}
	lines := []string{before + string(line[start:min(len(line), start+width)]) + after}
	if caret {
		lines = append(lines, strings.Repeat(" ", len(before)+max(0, p.Col-1-start))+"^")
	}
	return lines
}
