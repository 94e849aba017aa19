package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode"

	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
	"warpbook/internal/plural"
)

// progress tells the user of `warpbook run` how far it is: a line for each notebook that
// ends and, on a terminal, one that changes with each cell.
type progress struct {
	console console
	total   int
	echo    bool // print the cells' outputs
	live    bool

	mu   sync.Mutex
	done int
}

func newProgress(console console, total int, echo bool) *progress {
	p := &progress{console: console, total: total, echo: echo}
	if file, ok := console.err.(*os.File); ok && !echo && runtime.GOOS != "windows" {
		info, err := file.Stat()
		p.live = err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"
	}
	return p
}

const eraseLine = "\r\x1b[K"

func (p *progress) ran(path string, cell *ipynb.Cell, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprintf(p.console.err, "%s[%d/%d] %.40s: %d of %s", eraseLine, p.done, p.total, printable(filepath.Base(path)), done, plural.Count(total, "cell"))
	}
	for _, output := range cell.Outputs {
		// An error that fails the notebook is told at its end.
		if text := output.PlainText(); p.echo && text != "\n" && (output.Type != "error" || cell.HasTag("raises-exception")) {
			fmt.Fprint(p.console.out, text)
		}
	}
}

func (p *progress) finished(result notebookResult) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	if p.live {
		fmt.Fprint(p.console.err, eraseLine)
	}
	fmt.Fprintf(p.console.err, "[%d/%d] %-6s %s (%.1f s)\n", p.done, p.total, result.Status, printable(result.Path), result.Seconds)
	if result.Status == notRun {
		fmt.Fprintln(p.console.err, indent(result.Error))
	}
	for _, cell := range result.Cells {
		if cell.Bad() {
			fmt.Fprintf(p.console.err, "  cell %d:\n%s\n", cell.Number, indent(cell.Error))
		}
	}
}

func (p *progress) summary(passed int) {
	if p.total > 1 {
		fmt.Fprintf(p.console.err, "%d of %s %s\n", passed, plural.Count(p.total, "notebook"), runner.OK)
	}
}

// indent sets a message off from the lines around it, and keeps its start if it is long.
func indent(message string) string {
	const maxLines, maxLength = 20, 2000
	lines := strings.Split(fmt.Sprintf("%.*s", maxLength, strings.TrimRight(message, "\n")), "\n")
	if len(lines) > maxLines || len(message) > maxLength {
		lines = append(lines[:min(len(lines), maxLines)], "...")
	}
	return "    " + printable(strings.Join(lines, "\n    "))
}

// printable keeps a student's text from steering the grader's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
