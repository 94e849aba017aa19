package session

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"warpbook/internal/test/testenv"
	"warpbook/kernel/internal/stdlib"
)

var update = flag.Bool("update", false, "record in testdata/programs what the Go toolchain's builds print")

// program is a Go program in testdata/programs, without its package clause and imports.
type program struct{ file, name, source, stdout string }

func readPrograms(t *testing.T) (programs []program) {
	files, _ := filepath.Glob("testdata/programs/*.txt")
	for _, file := range files {
		for _, s := range readSections(t, file) {
			source, stdout, _ := strings.Cut(s.body, "-- stdout\n")
			programs = append(programs, program{file, s.heading, strings.TrimSpace(source) + "\n", strings.TrimRight(stdout, "\n")})
		}
	}
	return programs
}

// whole returns the program as a source file.
func (p program) whole(t testing.TB, pkg string) string {
	file, err := parser.ParseFile(token.NewFileSet(), p.name, "package p;"+p.source, 0)
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string]bool{}
	for n := range ast.Preorder(file) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if x, ok := selector.X.(*ast.Ident); ok && x.Obj == nil && stdlib.Paths()[x.Name] != "" {
				imports[fmt.Sprintf("import %q\n", stdlib.Paths()[x.Name])] = true
			}
		}
	}
	return fmt.Sprintf("package %s\n%s%s", pkg, strings.Join(slices.Sorted(maps.Keys(imports)), ""), p.source)
}

func TestProgramsPrintWhatGoPrints(t *testing.T) {
	for _, p := range readPrograms(t) {
		t.Run(strings.TrimSuffix(filepath.Base(p.file), ".txt")+"/"+p.name, func(t *testing.T) {
			n := newNotebook(t)
			n.run(p.whole(t, "main"))
			n.play(section{"stdout", p.stdout})
		})
	}
}

// A declaration waits for the next ones if it does not compile without them. Methods then
// come after their types, and at the end everything is declared for a second time.
func TestProgramsPrintTheSameWithACellForEachDeclaration(t *testing.T) {
	for _, p := range readPrograms(t) {
		if strings.Contains(p.source, "func init()") {
			continue // its output depends on the order of initialization
		}
		t.Run(p.name, func(t *testing.T) {
			const prefix = "package p;"
			file, err := parser.ParseFile(token.NewFileSet(), p.name, prefix+p.source, 0)
			if err != nil {
				t.Fatal(err)
			}
			n, start := newNotebook(t), 0
			for _, decl := range file.Decls {
				end := int(decl.End()) - 1 - len(prefix)
				if _, err := n.try(p.source[start:end], time.Minute); err == nil {
					start = end
				} else if err.Name != "CompileError" {
					t.Fatal(strings.Join(err.Traceback, "\n"))
				}
			}
			first := n.read(n.stdout)
			n.play(section{"stdout", p.stdout})
			n.run(p.source)
			n.play(section{"stdout", first + p.stdout})
		})
	}
}

// TestRecordedOutputIsGos links all the programs into one, since linking is what is slow.
func TestRecordedOutputIsGos(t *testing.T) {
	if os.Getenv("CI") != "true" && !*update {
		t.Skip("builds every program with the Go toolchain; set CI=true")
	}
	programs := readPrograms(t)
	printed := runCompiled(t, programs)
	recorded := map[string]string{}
	for i, p := range programs {
		recorded[p.file] += fmt.Sprintf("== %s\n%s-- stdout\n%s\n\n", p.name, p.source, printed[i])
		if printed[i] != p.stdout && !*update {
			t.Errorf("%s: Go prints\n%s\nbut the record has\n%s", p.name, printed[i], p.stdout)
		}
	}
	for file, text := range recorded {
		if *update {
			writeFile(t, file, strings.TrimSuffix(text, "\n"))
		}
	}
}

func writeFile(t testing.TB, name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// runCompiled makes each program a package named niam, and turns that back into main in
// the output. Each prints a marker before its variables are initialized and before main.
func runCompiled(t *testing.T, programs []program) []string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "go.mod"), "module niam\ngo 1.26\n")
	var imports, calls string
	for i, p := range programs {
		folder := filepath.Join(dir, fmt.Sprint("p", i))
		writeFile(t, filepath.Join(folder, "b.go"), p.whole(t, "niam"))
		writeFile(t, filepath.Join(folder, "a.go"), fmt.Sprintf(`package niam
			import "os"
			var _, _ = os.Stdout.WriteString("§%d§")
			func RunProgram() { os.Stdout.WriteString("§%[1]d§"); main() }`, i))
		imports += fmt.Sprintf("import p%d \"niam/p%[1]d\"\n", i)
		calls += fmt.Sprintf("p%d.RunProgram()\n", i)
	}
	writeFile(t, filepath.Join(dir, "main.go"), fmt.Sprintf("package main\n%sfunc main() {\n%s}", imports, calls))
	command := exec.Command(testenv.Need(t, "go"), "run", "-trimpath", ".")
	var stderr strings.Builder
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go run: %v\n%s", err, &stderr)
	}
	parts := strings.Split(regexp.MustCompile(`niam(/p\d+)?`).ReplaceAllString(string(out), "main"), "§")
	byMarker := map[string]string{}
	for i := 1; i < len(parts); i += 2 {
		byMarker[parts[i]] += parts[i+1]
	}
	printed := make([]string, len(programs))
	for i := range printed {
		printed[i] = strings.TrimRight(byMarker[fmt.Sprint(i)], "\n")
	}
	return printed
}
