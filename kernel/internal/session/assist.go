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
	if split.IsC(code) {
		c.Matches, c.Start = assist.CompleteC(code, cursor)
	} else {
		c.Matches, c.Start = assist.Complete(s.notebook, code, cursor)
	}
	return c
}

// Inspect returns plain-text help for the name or call at a byte offset in code.
func (s *Session) Inspect(code string, cursor int) (help string, found bool) {
	defer ignoreFault()
	if cursor = min(max(cursor, 0), len(code)); split.IsC(code) {
		help = assist.InspectC(code, cursor)
	} else {
		help = assist.Inspect(s.notebook, code, cursor)
	}
	return help, help != ""
}

// ignoreFault gives no help rather than lose the notebook: half-written code can be
// stranger than go/types expects.
func ignoreFault() { _ = recover() }

// IsComplete says whether code is "complete", "incomplete" or "invalid", as Jupyter
// spells them, and how to indent the next line of incomplete code.
func (s *Session) IsComplete(code string) (status, indent string) {
	if magic, _ := split.CutMagic(code); split.IsC(code) || magic.Name == "%%writefile" {
		// Nothing else tells that such a cell is over, so it ends with an empty line, as in IPython.
		switch depth := assist.OpenC(code); {
		case depth < 0 && magic.Name != "%%writefile":
			return "invalid", ""
		case depth > 0 && magic.Name != "%%writefile" || !strings.HasSuffix(strings.TrimRight(code, " \t\r"), "\n"):
			return "incomplete", strings.Repeat("    ", max(0, depth))
		}
		return "complete", ""
	}
	for _, step := range split.Steps(code, s.isCondition) {
		if unfinished, depth := split.Unfinished(step.Go); unfinished || strings.HasSuffix(step.Command, `\`) {
			return "incomplete", strings.Repeat("\t", depth)
		}
		if !s.notebook.Parses(step.Go) {
			return "invalid", ""
		}
	}
	return "complete", ""
}
