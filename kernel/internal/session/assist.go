package session

import (
	"strings"

	"warpbook/kernel/internal/assist"
	"warpbook/kernel/internal/split"
)

// Completion is what may replace the bytes from Start to End.
type Completion struct {
	Matches    []Match
	Start, End int
}

// Match is one way to complete.
type Match = assist.Match

// Complete lists the names that fit at a byte offset in code.
func (s *Session) Complete(code string, cursor int) (c Completion) {
	cursor = min(max(cursor, 0), len(code))
	c = Completion{Start: cursor, End: cursor}
	defer ignoreFault()
	c.Matches, c.Start = assist.Complete(s.notebook, code, cursor)
	return c
}

// Inspect returns plain-text help for the name or call at a byte offset in code.
func (s *Session) Inspect(code string, cursor int) (help string, found bool) {
	defer ignoreFault()
	help = assist.Inspect(s.notebook, code, min(max(cursor, 0), len(code)))
	return help, help != ""
}

// ignoreFault gives no help rather than lose the notebook: half-written code can be
// stranger than go/types expects.
func ignoreFault() { _ = recover() }

// IsComplete says whether code is "complete", "incomplete" or "invalid", as Jupyter
// spells them, and how to indent the next line of incomplete code.
func (s *Session) IsComplete(code string) (status, indent string) {
	if unfinished, depth := split.Unfinished(code); unfinished {
		return "incomplete", strings.Repeat("\t", depth)
	}
	if !s.notebook.Parses(code) {
		return "invalid", ""
	}
	return "complete", ""
}
