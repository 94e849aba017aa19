package code

import (
	"flag"
	"go/ast"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"warpbook/gpu/internal/gofront"
)

var update = flag.Bool("update", false, "rewrite the expected listings")

// Each NAME.go in the archive is followed by its listing: NAME.code, or NAME.observed.
func TestCodeIsAsListed(t *testing.T) {
	const path = "testdata/golden.txt"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		listing := &archive.Files[i+1]
		name, kind, _ := strings.Cut(listing.Name, ".")
		program, closure, err := gofront.Source(string(archive.Files[i].Data), name)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := gofront.Kernel(program, closure, make([]any, closure.Func.Syntax.(*ast.FuncDecl).Type.Params.NumFields()-1))
		if err != nil {
			t.Fatal(err)
		}
		got := Lower(plan.Kernel, kind == "observed").String()
		if !*update && got != strings.ReplaceAll(string(listing.Data), "\r", "") {
			t.Errorf("%s is now\n%s", listing.Name, got)
		}
		listing.Data = []byte(got)
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryOperationIsInTheTable(t *testing.T) {
	for op, properties := range ops {
		if properties.name == "" {
			t.Errorf("operation %d has no row", op)
		}
	}
}
