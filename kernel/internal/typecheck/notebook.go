// Package typecheck checks cells with go/types, as if they were one growing package.
//
// The package's scope is rebuilt for each check from the names that the cell mentions, so
// the cost of a cell does not depend on how many came before. A cell is checked in three
// stages, which lets its statements and its functions refer to each other:
//
//  1. constants, types and the signatures of functions;
//  2. the statements, as a function body whose outermost variables then become global;
//  3. the bodies of the functions.
//
// What is declared again with the same type stays the same types.Object, so that older
// code sees the new value or body. Otherwise the name gets a new object, and older code
// keeps the one that it was checked against.
package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/module"
	"warpbook/kernel/internal/stdlib"
)

// Notebook is what the cells so far have declared. Position, Declared and IsGlobal may
// be called from any goroutine.
type Notebook struct {
	Package *types.Package

	names        map[string]types.Object
	variables    map[string][]*types.Var // every global that has had each name
	fingerprints map[types.Object]*fingerprint
	docs         map[types.Object]string
	dependents   map[types.Object]*dependent
	touched      []*types.Named // see Refresh
	loader       module.Loader
	byPath       map[string]*module.Package // what each import last meant
	retired      int                        // how many methods have been taken out of use

	mu       sync.RWMutex
	texts    map[*token.File]*text
	bodies   map[*types.Func]*typed.Func
	cells    map[*types.Func]*Literals // of the cell that each body is in
	globals  map[*types.Var]bool
	imported map[*types.Package]*Imported
}

// Literals has the one description of each function literal in a cell.
type Literals map[*ast.FuncLit]*typed.Func

// New returns an empty notebook.
func New() *Notebook {
	return &Notebook{
		Package:      types.NewPackage("main", "main"),
		names:        map[string]types.Object{},
		variables:    map[string][]*types.Var{},
		fingerprints: map[types.Object]*fingerprint{},
		docs:         map[types.Object]string{},
		dependents:   map[types.Object]*dependent{},
		texts:        map[*token.File]*text{},
		bodies:       map[*types.Func]*typed.Func{},
		cells:        map[*types.Func]*Literals{},
		globals:      map[*types.Var]bool{},
		imported:     map[*types.Package]*Imported{},
		byPath:       map[string]*module.Package{},
	}
}

// Cell is a checked cell. Its declarations are in force until Undo is called.
type Cell struct {
	Info         *types.Info
	Declarations *ast.File
	Body         *ast.FuncDecl // holds the statements, in the order in which they run
	Funcs        []*types.Func // the functions and methods that it gives a body
	Entries      []*types.Func // init and main, to call after the statements
	Kernels      []*typed.Func // the outermost functions that take a gpu.Thread first
	Literals     Literals
	Imports      []*types.Package // those of its imports that came as source
	// Changed has the earlier cells' types whose method sets are no longer the same.
	Changed []*types.Named
	IsTest  bool // it has the [testDirective]
	// Warnings are for the user, and are no errors.
	Warnings []string

	notebook *Notebook
	names    map[string]types.Object
	shadowed map[string]types.Object // what its variables' names meant before
	definers map[string]int          // the index of the statement that defines each
	undo     []func()
}

// Undo takes back all that the cell declared.
func (c *Cell) Undo() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.undo = nil
	c.notebook.refresh(c.Changed)
}

// Stopped takes back the variables of the statements that did not run to their end.
func (c *Cell) Stopped(finished int) {
	for name, index := range c.definers {
		if index >= finished {
			restore(c.notebook.names, name, c.shadowed[name])
		}
	}
}

func restore[K, V comparable](m map[K]V, key K, value V) {
	var none V
	if m[key] = value; value == none {
		delete(m, key)
	}
}

// set changes one of the notebook's maps in a way that can be undone.
func set[K, V comparable](c *Cell, m map[K]V, key K, value V) {
	locked := func(value V) {
		c.notebook.mu.Lock()
		defer c.notebook.mu.Unlock()
		restore(m, key, value)
	}
	previous := m[key]
	locked(value)
	c.undo = append(c.undo, func() { locked(previous) })
}

// Declared returns the body that a call of fn reaches now, or nil if fn is compiled.
func (n *Notebook) Declared(fn *types.Func) *typed.Func {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.bodies[fn.Origin()]
}

// LiteralsBeside returns the literals of the cell that gave fn its body.
func (n *Notebook) LiteralsBeside(fn *types.Func) Literals { return *n.cells[fn] }

// Forget drops what is known of an object that no name means and no code uses any more.
func (n *Notebook) Forget(object types.Object) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.docs, object)
	delete(n.dependents, object)
	switch object := object.(type) {
	case *types.Func:
		delete(n.bodies, object)
		delete(n.cells, object)
	case *types.Var:
		delete(n.globals, object)
		n.variables[object.Name()] = slices.DeleteFunc(n.variables[object.Name()], func(v *types.Var) bool { return v == object })
	}
}

// IsGlobal reports whether v outlives its cell.
func (n *Notebook) IsGlobal(v *types.Var) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.globals[v]
}

// Names returns what each name means now. The caller must not change it.
func (n *Notebook) Names() map[string]types.Object { return n.names }

// Doc returns the doc comment of something that a cell declared.
func (n *Notebook) Doc(object types.Object) string { return n.docs[object] }

// text is a cell as the user typed it. The parser saw prefix bytes before it.
type text struct {
	name, code string
	prefix     int
}

func (t *text) at(offset int) source.Pos {
	offset = min(max(offset, 0), len(t.code))
	before := strings.ReplaceAll(t.code[:offset], "\r\n", "\n")
	start := strings.LastIndexAny(t.code[:offset], "\r\n") + 1
	line := t.code[start:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	const byteOrderMark = "\ufeff"
	return source.Pos{
		File: t.name,
		Line: strings.Count(before, "\n") + strings.Count(before, "\r") + 1,
		Col:  utf8.RuneCountInString(strings.TrimPrefix(t.code[start:offset], byteOrderMark)) + 1,
		Text: strings.TrimPrefix(line, byteOrderMark),
	}
}

func (n *Notebook) locate(pos token.Pos) (t *text, offset int) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	file := stdlib.Fset.File(pos)
	if t = n.texts[file]; t == nil {
		return nil, -1
	}
	return t, file.Offset(pos) - t.prefix
}

// Position locates pos in the user's text. It is not valid for a place in a library.
func (n *Notebook) Position(pos token.Pos) source.Pos {
	if t, offset := n.locate(pos); t != nil {
		return t.at(offset)
	}
	return source.Pos{}
}

// Offset returns the byte offset of pos in its cell, or a negative number.
func (n *Notebook) Offset(pos token.Pos) int {
	_, offset := n.locate(pos)
	return offset
}
