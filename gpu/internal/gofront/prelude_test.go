package gofront_test

import (
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"testing"

	"warpbook/gpu/internal/gofront"
	"warpbook/internal/cell/typed"
)

// original returns a real package or, for gpu, the part that is for threads.
func original(t *testing.T, path string) *types.Package {
	t.Helper()
	fset := token.NewFileSet()
	if path != typed.GPUPath {
		pkg, err := importer.ForCompiler(fset, "gc", nil).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	var files []*ast.File
	for _, name := range []string{"thread", "warp", "atomic", "math", "vector", "half"} {
		file, err := parser.ParseFile(fset, "../../"+name+".go", nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// Only function bodies use the imports, which therefore need not resolve.
	pkg, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check(path, fset, files, nil)
	return pkg
}

var paramNames = regexp.MustCompile(`([(,] ?)\w+ `)

// describe spells out the type and the exported methods of an object, without the
// names of parameters.
func describe(obj types.Object) []string {
	parts := []string{obj.Type().Underlying().String()}
	for method := range types.NewMethodSet(obj.Type()).Methods() {
		if method.Obj().Exported() && method.Obj().Name() != "Format" { // that is for package fmt
			parts = append(parts, method.Obj().Name()+method.Type().String())
		}
	}
	for i, part := range parts {
		parts[i] = regexp.MustCompile(`\) \((\w+)\)$`).ReplaceAllString(paramNames.ReplaceAllString(part, "$1"), ") $1")
	}
	return parts
}

func TestPreludeMatchesTheRealPackages(t *testing.T) {
	for path, declared := range gofront.Prelude() {
		scope := original(t, path).Scope()
		for _, name := range scope.Names() {
			want, got := scope.Lookup(name), declared.Scope().Lookup(name)
			if !want.Exported() || got == nil && path == "fmt" {
				continue
			}
			if got == nil || !slices.Equal(describe(got), describe(want)) {
				t.Errorf("%s.%s is declared as %v, want %v", path, name, got, want)
			} else if c, ok := want.(*types.Const); ok && !sameConstant(c.Val(), got.(*types.Const).Val()) {
				t.Errorf("%s.%s is %v, want %v", path, name, got.(*types.Const).Val(), c.Val())
			}
		}
	}
}

// sameConstant allows for the rounding of long fractions in compiled packages.
func sameConstant(a, b constant.Value) bool {
	x, _ := constant.Float64Val(a)
	y, _ := constant.Float64Val(b)
	return x == y && (a.Kind() != constant.Int || constant.Compare(a, token.EQL, b))
}
