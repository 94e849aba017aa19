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
	"cmd":       {"internal", "gpu", "kernel", "protocol", "install", "notebooks", "golang.org/x/sync"},
	"install":   {"internal/atomicfile", "internal/kernelspec"},
	"notebooks": {},
	"protocol":  {"github.com/go-zeromq/zmq4", "github.com/google/uuid"},

	"kernel":          {"internal/cell", "internal/plural", "internal/version", "protocol"},
	"kernel/internal": {"internal/cell", "internal/run", "internal/plural", "internal/scalar", "gpu", "display", "github.com/traefik/yaegi", "golang.org/x"},

	"display":          {"internal/cell", "internal/run", "gpu"},
	"display/internal": {"internal/cell/output", "internal/cell/source", "internal/run", "internal/plural"},

	"gpu":                   {"internal/cell/buffers", "internal/cell/cudac", "internal/cell/host", "internal/cell/source", "internal/cell/typed", "internal/run", "internal/plural"},
	"gpu/internal/ir":       {"internal/cell/source", "internal/run/language"},
	"gpu/internal/job":      common(),
	"gpu/internal/evidence": common(),
	"gpu/internal/recent":   {"internal/run"},
	"gpu/internal/gofront":  {"gpu/internal/ir", "internal/cell/source", "internal/cell/typed"},
	"gpu/internal/bind":     common("gpu/internal/gofront", "internal/cell/typed"),
	"gpu/internal/cfront":   common("internal/scalar", "internal/spelling"),
	"gpu/internal/sim":      common("gpu/internal/evidence", "golang.org/x/sys"),
	"gpu/internal/cuda":     common(),
	"gpu/internal/report":   common("gpu/internal/evidence"),
	"gpu/internal/repair":   common("gpu/internal/evidence", "gpu/internal/sim"),
	"gpu/internal/replay":   common("gpu/internal/evidence", "gpu/internal/sim/code"),
	"gpu/internal/launch":   common("gpu/internal/repair", "gpu/internal/replay", "gpu/internal/evidence", "gpu/internal/sim", "gpu/internal/cuda", "gpu/internal/report"),
	"gpu/internal/cprogram": common("gpu/internal/cfront", "gpu/internal/cuda", "gpu/internal/launch", "gpu/internal/report", "internal/scalar"),
	"gpu/internal/ckernels": common("gpu/internal/cfront", "gpu/internal/cprogram/libc", "gpu/internal/bind", "gpu/internal/gofront"),

	"internal/atomicfile":      {},
	"internal/kernelspec":      {},
	"internal/plural":          {},
	"internal/version":         {},
	"internal/spelling":        {"github.com/agnivade/levenshtein"},
	"internal/scalar":          {"internal/run/memlimit", "internal/run/buffer"},
	"internal/run":             {"internal/cell/source"},
	"internal/cell":            {"internal/run"},
	"internal/notebook":        {"github.com/google/uuid", "golang.org/x/text"},
	"internal/notebook/runner": {"internal/notebook", "kernel", "protocol", "github.com/yuin/goldmark", "github.com/microcosm-cc/bluemonday", "golang.org/x/net/html"},
	"internal/test":            {"internal/notebook/ipynb", "github.com/chromedp"},
}

// common adds what every package that handles a job may import.
func common(more ...string) []string {
	return append(more, "gpu/internal/ir", "gpu/internal/job", "internal/cell/source", "internal/run", "internal/plural", "github.com/hashicorp/golang-lru")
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
			if !allowed {
				t.Errorf("%s must not import %s", pkg, imported)
			}
		}
	}
}
