package split

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"unicode"
	"unicode/utf8"
)

// clean blanks the invisible characters that editors and web pages add, except in
// strings and comments, and treats a lone carriage return as a newline.
func clean(code string) []byte {
	const byteOrderMark = "\ufeff"
	text := []byte(code)
	for i, b := range text {
		if b == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			text[i] = '\n'
		}
	}
	if strings.HasPrefix(code, byteOrderMark) {
		blank(text[:len(byteOrderMark)])
	}
	if !bytes.ContainsFunc(text, isInvisible) {
		return text
	}
	items, _ := scan(text, 0)
	for _, it := range items {
		if r, size := utf8.DecodeRune(text[it.offset:]); it.token == token.ILLEGAL && isInvisible(r) {
			blank(text[it.offset : it.offset+size])
		}
	}
	return text
}

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

const kernelAdvice = "write a GPU kernel in Go, as func name(t gpu.Thread, out []float32) { ... }"

var cudaWords = map[string]string{
	"__global__":    kernelAdvice,
	"__device__":    "a GPU kernel can call any plain Go function",
	"__host__":      "a plain Go function works both on the host and in a GPU kernel",
	"__shared__":    "write tile := gpu.Shared[float32](t, n)",
	"__constant__":  "let the kernel use an array or a slice of the host's",
	"__restrict__":  "leave it out",
	"__syncthreads": "write t.SyncThreads()",
	"__syncwarp":    "write t.SyncWarp(gpu.FullMask)",
}

var lookalikes = map[string]string{
	"“": `"`, "”": `"`, "„": `"`, "‘": "'", "’": "'",
	"–": "-", "—": "-", "−": "-", "×": "*", "…": "...", "≤": "<=", "≥": ">=", "≠": "!=",
}

// foreign finds the first sign of text that was written for something other than Go.
func foreign(text []byte, items []item) *Error {
	for i, it := range items[:len(items)-1] {
		first := i == 0 || items[i-1].token == token.SEMICOLON || items[i-1].token == token.LBRACE && it.token == token.NOT && bytes.Contains(text[items[i-1].offset:it.offset], []byte("\n"))
		if message := explain(text[it.offset:], it, first); message != "" {
			return &Error{it.offset, message}
		}
	}
	return nil
}

func explain(rest []byte, it item, startsStatement bool) string {
	switch {
	case it.token == token.IDENT && cudaWords[it.text] != "":
		return fmt.Sprintf("%s is CUDA C, and this cell is Go; start it with %%%%cuda, or %s", it.text, cudaWords[it.text])
	case it.token == token.SHL && bytes.HasPrefix(rest, []byte("<<<")) && !bytes.HasPrefix(rest, []byte("<<<-")):
		return "kernel<<<grid, block>>>(args) is CUDA C, for a %%cuda cell with a main; in Go write gpu.Launch(grid, block, kernel, args)"
	case it.token == token.CHAR && utf8.RuneCountInString(it.text) > 3 && it.text[1] != '\\' && strings.HasSuffix(it.text, "'"):
		return `in Go single quotes hold one character; a string goes in double quotes, "like this"`
	case it.token == token.ILLEGAL:
		return explainCharacter(rest, it.text)
	case startsStatement && it.token == token.REM:
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		return fmt.Sprintf("%.40s is a notebook magic that Warpbook does not have here; it has %%%%cuda and %%%%writefile, as a cell's first line (to time code, use time.Now and time.Since)", bytes.Fields(line)[0])
	case startsStatement && it.token == token.NOT && isCommand(rest):
		return `a shell command must start its line, outside any brackets; here use exec.Command("name", "argument").Output()`
	}
	return ""
}

func explainCharacter(rest []byte, character string) string {
	switch plain := lookalikes[character]; {
	case plain == `"` || plain == "'":
		return fmt.Sprintf("%s is a smart quote (curly), as word processors make; write a straight quote, %s", character, plain)
	case plain != "":
		return fmt.Sprintf("%s is a typographic sign; write %s", character, plain)
	case bytes.HasPrefix(rest, []byte("#include")), bytes.HasPrefix(rest, []byte("#define")), bytes.HasPrefix(rest, []byte("#pragma")):
		return "this line is for the C or CUDA C preprocessor, and this cell is Go; start it with %%cuda, or use const for #define, drop #include, and " + kernelAdvice
	case character == "#":
		return "# does not start a comment in Go; write //"
	case character == "?":
		return "Go has no ? operator; write an if statement, or for help on a name press Shift-Tab"
	}
	return ""
}

func isCommand(rest []byte) bool {
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	_, err := parser.ParseExpr(string(line))
	return err != nil && !bytes.ContainsAny(line, "({,&|:}")
}
