// Package habits gives Go's spelling of what people type who know CUDA C or Python.
package habits

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"warpbook/internal/cell/cudac"
)

// table has a heading "== kind: language", and under it lines of "names | what follows them | Go".
// The kind is what the tests try a line as. One of kind math also stands for its float forms.
//
//go:embed names.txt
var table string

type spelling struct {
	kind, language string
	names          []string
	rest, inGo     string
}

var spellings = sync.OnceValue(func() (all []spelling) {
	var kind, language string
	for line := range strings.Lines(table) {
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "== "); ok {
			kind, language, _ = strings.Cut(heading, ": ")
			continue
		}
		parts := strings.Split(line, "|")
		s := spelling{kind, language, strings.Fields(parts[0]), strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2])}
		if all = append(all, s); kind == "math" {
			all = append(all, s.forFloats())
		}
	}
	return all
})

func (s spelling) forFloats() spelling {
	names := s.names
	s.names = nil
	for _, name := range names {
		s.names = append(s.names, name+"f")
		if slices.Contains([]string{"sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "pow"}, name) {
			s.names = append(s.names, "__"+name+"f")
		}
	}
	if strings.HasPrefix(s.inGo, "math.") {
		s.inGo = "float32(" + s.inGo + ")"
	}
	return s
}

func find(name string) (spelling, bool) {
	i := slices.IndexFunc(spellings(), func(s spelling) bool { return slices.Contains(s.names, name) })
	if i < 0 {
		return spelling{}, false
	}
	return spellings()[i], true
}

// Name says how Go writes a name of another language, or returns "". before is the cell up to the name.
func Name(name, before string) string {
	if regexp.MustCompile(cParameters + "$").MatchString(before[strings.LastIndex(before, "\n")+1:] + name + ",") {
		return typeLast
	}
	if s, ok := find(name); ok {
		return fmt.Sprintf("for %s's %s%s, write %s", s.language, name, s.rest, withThread(s.inGo, before))
	}
	if _, declared := cudac.Declarations()[name]; declared || regexp.MustCompile(`^(__[a-z]|cuda[A-Z]|make_[a-z]+\d$|(erfinv|lgamma|nextafter)f?$)`).MatchString(name) {
		return "for CUDA C's " + name + ", start the cell with %%cuda"
	}
	if name != strings.ToLower(name) {
		return member(name, before, func(a, b string) bool { return a == b })
	}
	return ""
}

// Member is [Name] for a name that was looked for in package gpu or in a gpu.Thread, in vain.
func Member(name, before string) string {
	switch lower := strings.ToLower(name); lower {
	case "min", "max":
		return "write " + lower + "(x, y), which is built in"
	case "shared":
		return withThread("write gpu.Shared[float32](t, n)", before)
	}
	return member(name, before, func(a, b string) bool { return strings.EqualFold(strings.Trim(a, "_"), strings.Trim(b, "_")) })
}

func member(name, before string, same func(a, b string) bool) string {
	selector := regexp.MustCompile(`^(?:gpu|t)\.(\w+)`)
	for _, s := range spellings() {
		own := selector.FindStringSubmatch(s.inGo)
		if own != nil && (same(own[1], name) || slices.ContainsFunc(s.names, func(n string) bool { return same(n, name) })) {
			return "write " + withThread(s.inGo, before)
		}
	}
	return ""
}

// withThread calls the gpu.Thread what the cell last called one.
func withThread(code, before string) string {
	end := strings.LastIndex(before, " gpu.Thread")
	name := before[strings.LastIndexAny(before[:max(end, 0)], "( \t\n")+1 : max(end, 0)]
	if name == "" || name == "_" {
		return code
	}
	return regexp.MustCompile(`\bt([.,])`).ReplaceAllString(code, name+"$1")
}
