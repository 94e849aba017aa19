package gofront_test

import (
	"flag"
	"go/ast"
	"os"
	"strings"
	"testing"

	"warpbook/gpu/internal/gofront"
	"warpbook/internal/cell/typed"
)

var update = flag.Bool("update", false, "rewrite the IR in testdata")

type chunk struct{ name, text string }

// chunks splits a file at each line that begins with "== ".
func chunks(t *testing.T, path string) []chunk {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var list []chunk
	for _, part := range strings.Split("\n"+string(data), "\n== ")[1:] {
		name, text, _ := strings.Cut(part, "\n")
		list = append(list, chunk{name, text})
	}
	return list
}

// hostMatrix is the Matrix of testdata/lowering.txt.
type hostMatrix struct {
	name string
	cols int
	data []float32
}

func TestLowering(t *testing.T) {
	const path, divider = "testdata/lowering.txt", "-- ir\n"
	var rewritten []string
	for _, c := range chunks(t, path) {
		text, want, _ := strings.Cut(c.text, divider)
		program, kernel, err := gofront.Source(text, "k")
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		var args []any
		for _, param := range paramTypes(kernel) {
			args = append(args, map[string]any{"main.Matrix": hostMatrix{"a", 1, nil}, "*main.Matrix": &hostMatrix{}, "[3]float32": [3]float32{}}[param])
		}
		plan, err := gofront.Kernel(program, kernel, args)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		got := plan.Kernel.String()
		rewritten = append(rewritten, "== "+c.name+"\n"+strings.TrimSpace(text)+"\n"+divider+got)
		if !*update && got != strings.TrimSpace(want)+"\n" {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// paramTypes returns the types of a kernel's parameters after the Thread.
func paramTypes(kernel *typed.Closure) []string {
	var names []string
	for _, field := range kernel.Func.Syntax.(*ast.FuncDecl).Type.Params.List[1:] {
		for range field.Names {
			names = append(names, kernel.Func.Info.TypeOf(field.Type).String())
		}
	}
	return names
}
