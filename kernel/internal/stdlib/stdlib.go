// Package stdlib is the packages that cells can import: their types, their compiled
// symbols and their doc comments, with no Go toolchain or GOROOT.
//
// Types come from api/, generated declarations without bodies, which are checked when a
// package is first used. They are source text, so they do not depend on a Go release's
// export format. Reflection cannot carry generic code, so the standard library's is
// written anew in generic/ and is interpreted like a cell.
package stdlib

//go:generate go run ./generate

import (
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	runtime "runtime"
	"slices"
	"strings"
	"sync"
)

//go:embed api generic
var sources embed.FS

// Fset has the positions of all library source. Cells are added to it too, so that
// no position can mean two places.
var Fset = token.NewFileSet()

// symbol is a function, a pointer to a variable, a nil pointer to a type, or the value
// of a constant that differs between systems. An instance is named like "Abs[int]".
type symbol struct {
	name  string
	value any
}

// Package is a checked library package.
type Package struct {
	Types *types.Package
	Files []*ast.File
	Info  *types.Info
	// Bodies has the functions and methods that come with one. Of a built-in package, those are generic.
	Bodies map[*types.Func]*ast.FuncDecl

	docs map[types.Object]string
}

var loaded struct {
	sync.Mutex
	packages map[string]*Package
}

func symbols(importPath string) ([]symbol, bool) {
	if table, ok := ownSymbols[importPath]; ok {
		return table, true
	}
	table, ok := standardSymbols[importPath]
	return table, ok
}

// Import returns the package with an import path, or nil.
func Import(importPath string) *Package {
	loaded.Lock()
	defer loaded.Unlock()
	p, err := load(importPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(fmt.Sprintf("the declarations of package %s are broken: %v", importPath, err))
	}
	return p
}

type importer struct{}

func (importer) Import(importPath string) (*types.Package, error) {
	p, err := load(importPath)
	if err != nil {
		return nil, err
	}
	return p.Types, nil
}

func load(importPath string) (*Package, error) {
	if p := loaded.packages[importPath]; p != nil {
		return p, nil
	}
	if importPath == "unsafe" {
		return &Package{Types: types.Unsafe}, nil
	}
	table, ok := symbols(importPath)
	if !ok {
		return nil, fs.ErrNotExist
	}
	var files []*ast.File
	for _, folder := range []string{"api", "generic"} {
		name := folder + "/" + strings.ReplaceAll(importPath, "/", "_") + ".txt"
		text, err := sources.ReadFile(name)
		if err != nil {
			continue
		}
		file, err := parser.ParseFile(Fset, name, fillConstants(text, table), parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	p, problems := Check(importPath, files, importer{}, "")
	problems = slices.DeleteFunc(problems, func(err error) bool { return strings.Contains(err.Error(), "missing function body") })
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if loaded.packages == nil {
		loaded.packages = map[string]*Package{}
	}
	loaded.packages[importPath] = p
	return p, nil
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`= \$\w+`) })

// fillConstants gives the constants that differ between systems this one's values.
func fillConstants(text []byte, table []symbol) []byte {
	return placeholder().ReplaceAllFunc(text, func(match []byte) []byte {
		v, _ := find(table, string(match[len("= $"):]))
		switch v.Kind() {
		case reflect.String:
			return fmt.Appendf(nil, "= %q", v.String())
		case reflect.Int32:
			return fmt.Appendf(nil, "= %q", rune(v.Int()))
		default:
			return fmt.Appendf(nil, "= %d", v.Interface())
		}
	})
}

// Check checks a package that is written in a version of Go.
func Check(importPath string, files []*ast.File, imports types.Importer, version string) (p *Package, problems []error) {
	p = &Package{Files: files, Info: NewInfo(), Bodies: map[*types.Func]*ast.FuncDecl{}, docs: map[types.Object]string{}}
	p.Info.FileVersions = map[*ast.File]string{}
	config := types.Config{
		Importer: imports, GoVersion: version, Sizes: types.SizesFor("gc", runtime.GOARCH),
		Error: func(err error) { problems = append(problems, err) },
	}
	p.Types, _ = config.Check(importPath, Fset, p.Files, p.Info)
	for _, file := range p.Files {
		for name, doc := range Comments(file) {
			p.docs[p.Info.Defs[name]] = doc
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				fn, _ := p.Info.Defs[decl.Name].(*types.Func) // nil after some errors
				p.Bodies[fn] = decl
			}
		}
	}
	return p, problems
}

// NewInfo returns an Info that records all that the later passes read.
func NewInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

// Doc returns the doc comment of something that p declares, or of p itself for nil.
func (p *Package) Doc(object types.Object) string {
	if i := slices.IndexFunc(p.Files, func(f *ast.File) bool { return f.Doc != nil }); object == nil && i >= 0 {
		return p.Files[i].Doc.Text()
	}
	return p.docs[object]
}

func find(table []symbol, name string) (reflect.Value, bool) {
	i := slices.IndexFunc(table, func(s symbol) bool { return s.name == name })
	if i < 0 {
		return reflect.Value{}, false
	}
	return reflect.ValueOf(table[i].value), true
}

// Symbol returns a compiled function, the address of a variable, or a nil pointer to a type.
func Symbol(pkg *types.Package, name string) (reflect.Value, bool) {
	table, _ := symbols(pkg.Path())
	return find(table, name)
}

// preferred settles which package a name means when several have it.
var preferred = map[string]string{"rand": "math/rand/v2", "template": "text/template", "scanner": "text/scanner"}

// Paths maps the name of each package to the import path that it means without an import.
var Paths = sync.OnceValue(func() map[string]string {
	paths := map[string]string{"unsafe": "unsafe"}
	for _, tables := range []map[string][]symbol{standardSymbols, ownSymbols} {
		for importPath := range tables {
			paths[path.Base(strings.TrimSuffix(importPath, "/v2"))] = importPath
		}
	}
	for name, importPath := range preferred {
		paths[name] = importPath
	}
	return paths
})

// Owner returns the compiled type whose hidden field f stands in for, if it does.
func Owner(f *types.Var) (types.Type, bool) {
	name, ok := strings.CutPrefix(f.Name(), "_")
	if end := strings.LastIndex(name, "_"); ok && end > 0 && f.Pkg() != nil && Import(f.Pkg().Path()) != nil {
		return f.Pkg().Scope().Lookup(name[:end]).Type(), true
	}
	return nil, false
}
