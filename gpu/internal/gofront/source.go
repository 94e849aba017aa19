package gofront

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
)

// maxSourceBytes is the most text that [Source] accepts.
const maxSourceBytes = 1 << 20

// sourceName is the file in the positions of such text.
const sourceName = "source"

// file is a [typed.Program] made of one source file.
type file struct {
	fset    *token.FileSet
	syntax  *ast.File
	pkg     *types.Package
	info    *types.Info
	lines   []string
	added   int // bytes put before the first line
	funcs   map[*types.Func]*typed.Func
	globals map[*types.Var]reflect.Value
}

// Source type-checks Go source that stands alone, and finds a function in it by a name
// such as "scale" or "scale[float32]". The package clause, and the imports of gpu, fmt,
// math and math/bits, may be left out. It needs no Go toolchain.
func Source(text, name string) (typed.Program, *typed.Closure, error) {
	if len(text) > maxSourceBytes {
		return nil, nil, fmt.Errorf("the source has %d bytes, and the limit is %d", len(text), maxSourceBytes)
	}
	f, err := load(text)
	if err != nil {
		return nil, nil, err
	}
	kernel, err := f.find(name)
	if err != nil {
		return nil, nil, err
	}
	return f, kernel, nil
}

func load(text string) (*file, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	f := &file{
		fset:    token.NewFileSet(),
		pkg:     types.NewPackage("main", "main"),
		lines:   strings.Split(text, "\n"),
		funcs:   map[*types.Func]*typed.Func{},
		globals: map[*types.Var]reflect.Value{},
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{}, Implicits: map[ast.Node]types.Object{},
		},
	}
	if err := f.parse(text); err != nil {
		return nil, err
	}
	if errs := f.check(); len(errs) > 0 {
		return nil, errs
	}
	for _, decl := range f.syntax.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			if decl.Name.Name == "init" && decl.Recv == nil {
				return nil, source.Errors{{Pos: f.Position(decl.Pos()), Message: "the source of a GPU kernel cannot have an init function, as nothing would run it"}}
			}
			f.funcs[f.info.Defs[decl.Name].(*types.Func)] = &typed.Func{Name: decl.Name.Name, Syntax: decl, Info: f.info}
		}
	}
	return f, f.initialize()
}

func (f *file) parse(text string) error {
	if _, err := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly); err != nil {
		const clause = "package main;"
		text, f.added = clause+text, len(clause)
	}
	var err error
	f.syntax, err = parser.ParseFile(f.fset, sourceName, text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return source.Errors{{Pos: f.place(list[0].Pos), Message: list[0].Msg}}
	}
	f.syntax.Name.Name = "main"
	return err
}

func (f *file) check() source.Errors {
	f.importImplicitly()
	var errs source.Errors
	config := types.Config{Importer: preludeImporter{}, Sizes: types.SizesFor("gc", "amd64"), Error: func(err error) {
		e, _ := errors.AsType[types.Error](err)
		if unusedImport := e.Soft && strings.Contains(e.Msg, "imported"); !unusedImport && len(errs) < maxErrors {
			message, _, _ := strings.Cut(e.Msg, " (declared at ") // which may be in the prelude
			errs = append(errs, source.Error{Pos: f.Position(e.Pos), Message: strings.TrimSpace(message)})
		}
	}}
	_ = types.NewChecker(&config, f.fset, f.pkg, f.info).Files([]*ast.File{f.syntax}) // Error has seen it
	slices.SortStableFunc(errs, func(a, b source.Error) int { return a.Pos.Compare(b.Pos) })
	return errs
}

// importImplicitly adds the imports whose names the source does not use for anything else.
func (f *file) importImplicitly() {
	taken := map[string]bool{}
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			taken[n.Name.Name] = taken[n.Name.Name] || n.Recv == nil
		case *ast.TypeSpec:
			taken[n.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range n.Names {
				taken[name.Name] = true
			}
		case *ast.ImportSpec:
			path := strings.Trim(n.Path.Value, "\"`")
			taken[cmp.Or(n.Name, ast.NewIdent(path[strings.LastIndexByte(path, '/')+1:])).Name] = true
		default:
			return true
		}
		return false
	})
	for _, pkg := range prelude() {
		if !taken[pkg.Name()] {
			f.pkg.Scope().Insert(types.NewPkgName(token.NoPos, f.pkg, pkg.Name(), pkg))
		}
	}
}

func (f *file) find(name string) (*typed.Closure, error) {
	base, _, _ := strings.Cut(name, "[")
	obj, _ := f.pkg.Scope().Lookup(strings.TrimSpace(base)).(*types.Func)
	if obj == nil {
		return nil, fmt.Errorf("the source has no function %q; %s", base, f.listKernels())
	}
	kernel := &typed.Closure{Func: f.funcs[obj]}
	params := obj.Signature().TypeParams()
	if base == name {
		if params.Len() > 0 {
			return nil, fmt.Errorf("%s is generic: name it with its type arguments, as in %q", name, name+"[float32]")
		}
		return kernel, nil
	}
	info := &types.Info{Instances: map[*ast.Ident]types.Instance{}}
	expr, err := parser.ParseExprFrom(f.fset, "name", name, parser.SkipObjectResolution)
	if err == nil {
		err = types.CheckExpr(f.fset, f.pkg, f.syntax.Name.Pos(), expr, info)
	}
	if err != nil {
		return nil, fmt.Errorf("the kernel cannot be named %q: %w", name, err)
	}
	kernel.TypeArgs = map[*types.TypeParam]types.Type{}
	for id, instance := range info.Instances {
		if id.Name == obj.Name() {
			for i := range params.Len() {
				kernel.TypeArgs[params.At(i)] = instance.TypeArgs.At(i)
			}
		}
	}
	return kernel, nil
}

func (f *file) listKernels() string {
	var names []string
	for obj := range f.funcs {
		if params := obj.Signature().Params(); obj.Signature().Recv() == nil && params.Len() > 0 && isGPUType(params.At(0).Type(), "Thread") {
			names = append(names, obj.Name())
		}
	}
	if len(names) == 0 {
		return "a GPU kernel is declared as func name(t gpu.Thread, ...)"
	}
	slices.Sort(names)
	return "it has " + strings.Join(names, ", ")
}

func (f *file) place(p token.Position) source.Pos {
	pos := source.Pos{File: sourceName, Line: p.Line, Col: p.Column}
	if p.Line == 1 {
		pos.Col = max(1, pos.Col-f.added)
	}
	if p.Line >= 1 && p.Line <= len(f.lines) {
		pos.Text = strings.TrimSuffix(f.lines[p.Line-1], "\r")
	}
	return pos
}

func (f *file) Position(pos token.Pos) source.Pos { return f.place(f.fset.PositionFor(pos, false)) }

func (f *file) Declared(fn *types.Func) *typed.Func { return f.funcs[fn] }

func (f *file) Global(v *types.Var) (reflect.Value, bool) {
	value, ok := f.globals[v]
	return value, ok
}

func (*file) Open(reflect.Value) (*typed.Closure, bool) { return nil, false }
