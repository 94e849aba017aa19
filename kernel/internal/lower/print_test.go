package lower

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/typecheck"
)

func load(t *testing.T, code string) *Cell {
	t.Helper()
	_, cell := loadProgram(t, code, true)
	return cell
}

func loadProgram(t *testing.T, code string, onlyYaegi bool) (*Program, *Cell) {
	t.Helper()
	notebook := typecheck.New()
	checked, refused := notebook.Check(t.Context(), "In[1]", code)
	if len(refused) > 0 {
		t.Fatal(refused)
	}
	program := New(notebook, nil)
	program.OnlyYaegi = onlyYaegi
	cell, refused := program.Load(checked)
	if len(refused) > 0 {
		t.Fatal(refused)
	}
	cell.Finished = func(int) {}
	return program, cell
}

func printed(cell *Cell) string { return machine.Open(reflect.ValueOf(cell.Run)).Code.Source }

func TestTheInterpreterSeesOnlyTheSubset(t *testing.T) {
	source := printed(load(t, `
		type P struct{ x int }
		m, c := map[string][]P{"a": {{1}}}, make(chan any, 1)
		defer func() { recover() }()
		go close(c)
		outer: for k, ps := range m {
			for i := range len(k) {
				switch v := any(ps[i:]).(type) {
				case error, nil: continue outer
				case []P: v[0].x, ps[0].x = min(i, 2), 3
				}
				select { case c <- i > 0 && k != "": default: }
			}
		}
		for range slices.Values([]int{1}) {}`))
	file, err := parser.ParseFile(token.NewFileSet(), "", "package main\n"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	subset := strings.Fields(`Ident SelectorExpr IndexExpr SliceExpr StarExpr ParenExpr UnaryExpr BinaryExpr CallExpr
		BlockStmt AssignStmt ExprStmt IfStmt LabeledStmt BranchStmt ReturnStmt DeclStmt GenDecl ValueSpec`)
	for n := range ast.Preorder(file.Decls[0].(*ast.FuncDecl).Body) {
		if kind := reflect.TypeOf(n).Elem().Name(); !slices.Contains(subset, kind) {
			t.Fatalf("a %s in\n%s", kind, source)
		}
	}
}

// Each of these goes wrong if the printer's way round one of yaegi's faults is taken out.
func TestTheInterpretersFaultsAreAvoided(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"two jumps to a bare return":    {"func f(b bool) { if b { math.Abs(1) } }\nf(true)\n1", "1"},
		"func result assigned twice":    {"func f() func() int { return func() int { return 2 } }\nfunc g() (n int) { for range 3 { n += f()() }; return }\ng()", "6"},
		"constant divisor of zero":      {"func f() (r any) { defer func() { r = recover() }(); z := 0; return 1 / z }\nf()", "runtime error: integer divide by zero"},
		"constant index out of range":   {"func f() (r any) { defer func() { r = recover() }(); var a [2]int; i := 5; return a[i] }\nf()", "runtime error: index out of range [5] with length 2"},
		"constants that overflow":       {"func f() int8 { a, b := int8(100), int8(100); return a + b }\nf()", "-56"},
		"variables that swap in a loop": {"func f() int { a, b := 1, 2; for range 3 { a, b = b, a }; return 10*a + b }\nf()", "21"},
		"the old counter is kept":       {"type I int\nfunc f() (last I, p int) { for i := 0; i < 3; i++ { last, p = I(i), i }; return }\nf()", "2 2"},
		"a slice is appended whole":     {"fmt.Sprint(append([]any{}, []any{1}), append([][]int{}, nil))", "[[1]] [[]]"},
		"index through a pointer":       {"func f(p *[2]int) int { p[1]++; return p[1] }\nf(new([2]int))", "1"},
	} {
		cell, got := load(t, c.code), ""
		cell.Result = func(values []any) { got = fmt.Sprint(values...) }
		if stop := machine.Run(t.Context(), nil, cell.Run); stop != nil || got != c.want {
			t.Errorf("%s: got %q, %+v; want %q", name, got, stop, c.want)
		}
	}
}

func TestKernelBodiesAreNotLowered(t *testing.T) {
	cell := load(t, "func(t gpu.Thread) { t.SyncThreads() }")
	var kernel any
	cell.Result = func(values []any) { kernel = values[0] }
	machine.Run(t.Context(), nil, cell.Run)
	if code := machine.Open(reflect.ValueOf(kernel)).Code; code.Source != "" || code.Origin.Func == nil {
		t.Errorf("got source %q and origin %v", code.Source, code.Origin)
	}
}
