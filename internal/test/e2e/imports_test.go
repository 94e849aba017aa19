package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"warpbook/internal/test/testenv"
)

// mayImport lists, for each folder, the others that its packages may import. The longest
// match counts, and a folder may import itself.
var mayImport = map[string][]string{
	"internal":                 {"github.com/google/uuid", "golang.org/x/text"},
	"protocol":                 {"github.com/go-zeromq/zmq4", "github.com/google/uuid"},
	"install":                  {"internal/atomicfile"},
	"notebooks":                {},
	"gpu":                      {"internal", "golang.org/x/sys"},
	"display":                  {"internal", "gpu"},
	"kernel":                   {"internal", "gpu", "display", "protocol", "github.com/traefik/yaegi", "golang.org/x"},
	"internal/notebook/runner": {"internal", "kernel", "protocol", "github.com/yuin/goldmark"},
	"internal/test/labtest":    {"internal", "github.com/chromedp"},
	"cmd":                      {"internal", "gpu", "kernel", "protocol", "install", "notebooks", "golang.org/x/sync"},
}

// mayNotImport keeps Jupyter and HTML out of the packages that have nothing to do with them.
var mayNotImport = map[string][]string{
	"gpu":             {"display/internal/picture", "internal/cell/output", "internal/notebook/runner"},
	"display":         {"internal/notebook/runner"},
	"kernel/internal": {"protocol"},
}

func within(pkg string) func(folder string) bool {
	return func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }
}

// ruleFor returns the longest folder in rules that holds pkg.
func ruleFor(rules map[string][]string, pkg string) (folder string) {
	for candidate := range rules {
		if within(pkg)(candidate) && len(candidate) > len(folder) {
			folder = candidate
		}
	}
	return folder
}

func TestImportsPointOneWay(t *testing.T) {
	list := exec.Command(testenv.Need(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "warpbook/...")
	for line := range strings.Lines(string(must(list.Output())(t))) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], "warpbook/")
		folder := ruleFor(mayImport, pkg)
		if folder == "" {
			t.Errorf("%s is in no folder that this test knows", pkg)
			continue
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, "warpbook/")
			if host, _, _ := strings.Cut(path, "/"); !ours && !strings.Contains(host, ".") {
				continue // the standard library
			}
			allowed := within(imported)(folder) || slices.ContainsFunc(mayImport[folder], within(imported))
			if !allowed || slices.ContainsFunc(mayNotImport[ruleFor(mayNotImport, pkg)], within(imported)) {
				t.Errorf("%s must not import %s", pkg, imported)
			}
		}
	}
}
