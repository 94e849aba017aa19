package gofront

import (
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"sync"

	"warpbook/gpu/internal/gofront/devicelib"
	"warpbook/internal/cell/typed"
)

// declarations describes the packages that a kernel may use, for type-checking
// source where there is no toolchain.
//
//go:embed prelude/*.txt
var declarations embed.FS

var prelude = sync.OnceValue(func() map[string]*types.Package {
	packages := map[string]*types.Package{}
	for _, name := range []string{typed.GPUPath, "fmt", "math", "math/bits"} {
		fset := token.NewFileSet()
		text := must(declarations.ReadFile("prelude/" + path.Base(name) + ".txt"))
		syntax := must(parser.ParseFile(fset, name, text, parser.SkipObjectResolution))
		packages[name] = must((&types.Config{IgnoreFuncBodies: true}).Check(name, fset, []*ast.File{syntax}, nil))
	}
	return packages
})

type preludeImporter struct{}

func (preludeImporter) Import(name string) (*types.Package, error) {
	if pkg := prelude()[name]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("the source of a GPU kernel can import only %s, fmt, math and math/bits", typed.GPUPath)
}

var librarySource = sync.OnceValue(func() *file { return must(load(devicelib.Source)) })

// libraryFunction returns a function of package devicelib, or nil.
func libraryFunction(name string) *function {
	f := librarySource()
	obj, ok := f.pkg.Scope().Lookup(name).(*types.Func)
	if !ok {
		return nil
	}
	return &function{source: f.funcs[obj], library: true}
}

// must is for source that is part of this package.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
