package emit

import (
	_ "embed"
	"regexp"
	"strings"
)

// helperSource has small definitions that plain text may need too, each under a line "//: name".
//
//go:embed runtime/helpers.cuh
var helperSource string

var helperHeading = regexp.MustCompile(`(?m)^//: `)

// helper notes that a definition is needed, and returns its name.
func (g *generator) helper(name string) string {
	g.helpers[name] = true
	return name
}

// helperDefinitions returns the definitions that were needed.
func (g *generator) helperDefinitions() string {
	var b strings.Builder
	for _, section := range helperHeading.Split(helperSource, -1)[1:] {
		if name, text, _ := strings.Cut(section, "\n"); g.helpers[name] {
			b.WriteString(strings.TrimSpace(strings.ReplaceAll(text, "LENGTH", scalarNames[g.lengthKind()])) + "\n\n")
		}
	}
	return b.String()
}
