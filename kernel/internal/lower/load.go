package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/stdlib"
	"warpbook/kernel/internal/typecheck"
)

// Cell is a cell that is ready to run.
type Cell struct {
	Run func()
	// Finished is told how many statements have run, after each that defines a variable.
	Finished func(count int)
	// Result is given the values of the last expression.
	Result func(values []any)

	codes []*machine.Code
}

// loader is the state of one cell's lowering. It makes an ssa.Program of the cell and of
// just the older declarations that the cell refers to, which is dropped afterwards.
type loader struct {
	*Program
	checked *typecheck.Cell
	cell    *Cell

	info     *types.Info
	literals typecheck.Literals
	merged   map[*types.Info]bool
	decls    []ast.Decl
	declared map[types.Object]bool
	packages map[*types.Package]bool
	expanded map[*types.Package]bool // those whose imports are among them
	imports  []*types.Package        // those that came as source, each after what it imports
	walked   map[types.Type]bool

	ssa    *ssa.Program
	codes  map[*ssa.Function]*machine.Code
	slots  map[*ssa.Function]*machine.Slot
	tables map[*types.Func]reflect.Value // what builds each
	lines  int                           // printed or compiled so far
	queue  []func()                      // functions that are yet to be printed
	// Changes to what running code sees wait until all has been printed: first the
	// bodies of functions, then the types whose methods they are.
	install, publish []func()
	undo             []func()
}

// refusal is a panic value for valid Go that cannot be run.
type refusal source.Error

func (l *loader) refuse(pos token.Pos, format string, args ...any) {
	panic(refusal{Pos: l.Position(pos), Message: fmt.Sprintf(format, args...)})
}

// Load lowers a cell and gives its functions their new bodies, or else changes nothing.
func (p *Program) Load(checked *typecheck.Cell) (cell *Cell, refused source.Errors) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &loader{
		Program: p, checked: checked, cell: new(Cell), info: stdlib.NewInfo(), literals: typecheck.Literals{}, merged: map[*types.Info]bool{},
		declared: map[types.Object]bool{}, packages: map[*types.Package]bool{}, expanded: map[*types.Package]bool{}, walked: map[types.Type]bool{},
		codes: map[*ssa.Function]*machine.Code{}, slots: map[*ssa.Function]*machine.Slot{}, tables: map[*types.Func]reflect.Value{},
	}
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		for _, undo := range slices.Backward(l.undo) {
			undo()
		}
		e, ok := r.(refusal)
		if !ok {
			panic(r)
		}
		refused = source.Errors{source.Error(e)}
	}()
	l.load()
	return l.cell, nil
}

func (l *loader) load() {
	stale := l.staleTypes()
	statements, instances := l.statements(), l.redefinedInstances()
	l.merge(l.checked.Info, l.checked.Literals)
	main, again := l.synthesize("cell", statements), l.synthesize("instances", instances)
	for _, fn := range l.checked.Funcs {
		l.declareFunc(fn)
		for _, old := range l.binding(fn).instances {
			for _, t := range old.typeArgs {
				l.declareType(t)
			}
		}
	}
	for _, entry := range stale {
		l.declareType(entry.source)
	}
	for _, pkg := range l.checked.Imports {
		l.declareImported(pkg)
	}
	l.build()

	l.cell.Run = l.afterInitializers(l.runner(l.ssa.FuncValue(main)))
	l.code(l.ssa.FuncValue(again))
	for _, fn := range l.checked.Funcs {
		l.define(fn)
		body := l.Declared(fn)
		l.install = append(l.install, func() { l.binding(fn).uses = l.mentions(body.Syntax, body.Info) })
	}
	for _, entry := range stale {
		l.reify(entry.source)
	}
	for len(l.queue) > 0 {
		next := l.queue[0]
		l.queue = l.queue[1:]
		next()
	}
	for _, commit := range slices.Concat(l.install, l.publish) {
		commit()
	}
	if len(stale) > 0 {
		machine.Renew(addresses(l.live))
	}
}

// runner returns a function that has no parameters or results.
func (l *loader) runner(fn *ssa.Function) func() {
	return (&machine.Closure{Code: l.code(fn)}).Func().Interface().(func())
}

// define queues a function's new body, or those of its instances if it is a generic method.
func (l *loader) define(fn *types.Func) {
	if !isGeneric(fn) {
		l.slot(l.ssa.FuncValue(fn))
		return
	}
	for _, old := range l.binding(fn).instances {
		if old.receiver != nil {
			l.slot(l.ssa.LookupMethod(old.receiver, fn.Pkg(), fn.Name()))
		}
	}
}

func isGeneric(fn *types.Func) bool {
	return fn.Signature().TypeParams() != nil || fn.Signature().RecvTypeParams() != nil
}

func (l *loader) build() {
	l.ssa = ssa.NewProgram(stdlib.Fset, ssa.InstantiateGenerics|ssa.BareInits|ssa.BuildSerially)
	for pkg := range l.packages {
		if imported := l.notebook.Library(pkg); len(imported.Bodies) > 0 || l.notebook.Imported(pkg) != nil {
			l.ssa.CreatePackage(pkg, imported.Files, imported.Info, false)
		} else {
			l.ssa.CreatePackage(pkg, nil, nil, false)
		}
	}
	// A body's own object is for the GPU compiler; callers know the function by another.
	for object := range l.declared {
		if fn, ok := object.(*types.Func); ok && l.hasSyntax(fn) {
			l.info.Defs[l.Declared(fn).Syntax.(*ast.FuncDecl).Name] = fn
		}
	}
	defer l.replaceTables()()
	file := &ast.File{Name: ast.NewIdent("main"), Decls: l.decls}
	l.ssa.CreatePackage(l.notebook.Package, []*ast.File{file}, l.info, false).Build()
}

// hasSyntax reports whether a cell's function must be built from its syntax now.
func (l *loader) hasSyntax(fn *types.Func) bool {
	body := l.Declared(fn)
	return body != nil && (isGeneric(fn) || body.Info == l.checked.Info)
}

func (l *loader) merge(info *types.Info, literals typecheck.Literals) {
	if l.merged[info] {
		return
	}
	l.merged[info] = true
	maps.Copy(l.literals, literals)
	maps.Copy(l.info.Types, info.Types)
	maps.Copy(l.info.Defs, info.Defs)
	maps.Copy(l.info.Uses, info.Uses)
	maps.Copy(l.info.Implicits, info.Implicits)
	maps.Copy(l.info.Instances, info.Instances)
	maps.Copy(l.info.Selections, info.Selections)
}

// declareUses declares all that the syntax under root needs.
func (l *loader) declareUses(root ast.Node, info *types.Info) {
	for n := range ast.Preorder(root) {
		e, ok := n.(ast.Expr)
		if !ok {
			continue
		}
		l.declareType(info.TypeOf(e))
		if name, ok := e.(*ast.Ident); ok {
			switch object := info.ObjectOf(name).(type) {
			case *types.Func:
				if info.Uses[name] != nil {
					l.declareFunc(object.Origin())
				}
			case *types.Var:
				l.declareVar(object)
			}
		}
	}
}

// declareType declares the generic and the imported methods that values of a type can lead to.
func (l *loader) declareType(t types.Type) {
	l.notebook.Walk(t, l.walked, func(t types.Type) {
		named, ok := t.(*types.Named)
		if ok && l.notebook.Imported(named.Obj().Pkg()) != nil {
			l.declareImported(named.Obj().Pkg())
		} else if ok && named.TypeParams() != nil {
			for m := range named.Origin().Methods() {
				l.declareFunc(m)
			}
		}
	})
}

func (l *loader) declareFunc(fn *types.Func) {
	if l.declared[fn] || fn.Pkg() == nil {
		return
	}
	l.declared[fn] = true
	switch {
	case l.notebook.Imported(fn.Pkg()) != nil:
		l.declareImported(fn.Pkg())
	case fn.Pkg() != l.notebook.Package:
		if fn.Signature().Recv() == nil || isGeneric(fn) {
			l.packages[fn.Pkg()] = true
		}
		if imported := stdlib.Import(fn.Pkg().Path()); imported.Bodies[fn] != nil {
			l.declareUses(imported.Bodies[fn], imported.Info)
		}
	case l.hasSyntax(fn):
		body := l.Declared(fn)
		l.merge(body.Info, l.notebook.LiteralsBeside(fn))
		l.decls = append(l.decls, body.Syntax.(*ast.FuncDecl))
		l.declareUses(body.Syntax, body.Info)
	case fn.Signature().Recv() == nil:
		l.decls = append(l.decls, &ast.FuncDecl{Name: l.definition(fn), Type: &ast.FuncType{Params: new(ast.FieldList)}})
	}
}

func (l *loader) declareVar(v *types.Var) {
	switch {
	case l.declared[v] || v.Pkg() == nil:
	case l.notebook.Imported(v.Pkg()) != nil:
		l.declareImported(v.Pkg())
	case v.Pkg() != l.notebook.Package:
		if v.Parent() == v.Pkg().Scope() {
			l.packages[v.Pkg()] = true
		}
	case l.notebook.IsGlobal(v):
		l.declareGlobal(v)
	}
}

func (l *loader) declareGlobal(v *types.Var) {
	l.declared[v] = true
	l.decls = append(l.decls, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{l.definition(v)}}}})
}

func (l *loader) definition(object types.Object) *ast.Ident {
	name := ast.NewIdent(object.Name())
	l.info.Defs[name] = object
	return name
}

// synthesize declares a function with some statements as its body.
func (l *loader) synthesize(name string, statements []ast.Stmt) *types.Func {
	fn := types.NewFunc(token.NoPos, l.notebook.Package, name, types.NewSignatureType(nil, nil, nil, nil, nil, false))
	decl := &ast.FuncDecl{Name: l.definition(fn), Type: &ast.FuncType{Params: new(ast.FieldList)}, Body: &ast.BlockStmt{List: statements}}
	l.decls = append(l.decls, decl)
	l.declareUses(decl.Body, l.checked.Info)
	return fn
}

// hook returns the compiled function behind one of the program's hooks.
func (l *loader) hook(fn *types.Func) (reflect.Value, bool) {
	cell, show := l.cell, l.show
	switch fn {
	case l.hooks.show:
		return reflect.ValueOf(func(value any) { show(value.(output.Holder)) }), true
	case l.hooks.result:
		return reflect.ValueOf(func(values ...any) { cell.Result(values) }), true
	case l.hooks.finished:
		return reflect.ValueOf(func(count int) { cell.Finished(count) }), true
	}
	table, ok := l.tables[fn]
	return table, ok
}
