package typecheck

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"warpbook/internal/cell/source"
	"warpbook/kernel/internal/habits"
	"warpbook/kernel/internal/module"
	"warpbook/kernel/internal/split"
	"warpbook/kernel/internal/stdlib"
)

const (
	maxErrors = 10

	declarationsPrefix = "package main;"
	statementsPrefix   = "package main;func _(){"
)

// checker is the state of one cell's check.
type checker struct {
	*Cell
	ctx    context.Context // stops a download; nil in a draft
	n      *Notebook
	name   string
	code   string
	draft  bool // go on after errors
	errors source.Errors

	mentioned map[string]*mention
	headers   map[*ast.FuncDecl]*types.Func
	variables map[string]*types.Var
}

// Check checks a cell whose positions are to start with name. If it returns errors,
// nothing has changed.
func (n *Notebook) Check(ctx context.Context, name, code string) (*Cell, source.Errors) {
	c := n.newChecker(name, code)
	c.ctx = ctx
	c.run()
	if len(c.errors) > 0 {
		return nil, Tidy(c.errors)
	}
	return c.Cell, nil
}

// Draft checks what it can of a cell that is being written, and lends the result to use.
func (n *Notebook) Draft(code string, use func(*Cell)) {
	c := n.newChecker("this cell", code)
	c.draft = true
	c.run()
	defer c.Undo()
	if c.Body != nil {
		use(c.Cell)
	}
}

// Parses reports whether code has the syntax of a cell.
func (n *Notebook) Parses(code string) bool {
	c := n.newChecker("", code)
	defer c.Undo()
	c.parse()
	return len(c.errors) == 0
}

// Tidy sorts errors, drops repeats, and keeps the first few.
func Tidy(list source.Errors) source.Errors {
	slices.SortStableFunc(list, func(a, b source.Error) int { return a.Pos.Compare(b.Pos) })
	list = slices.Compact(list)
	return list[:min(len(list), maxErrors)]
}

func (n *Notebook) newChecker(name, code string) *checker {
	cell := &Cell{
		Info: stdlib.NewInfo(), Literals: Literals{}, notebook: n,
		names: map[string]types.Object{}, shadowed: map[string]types.Object{}, definers: map[string]int{},
	}
	return &checker{
		Cell: cell, n: n, name: name, code: code,
		mentioned: map[string]*mention{}, headers: map[*ast.FuncDecl]*types.Func{}, variables: map[string]*types.Var{},
	}
}

func (c *checker) run() {
	passed := false
	defer func() {
		if !passed {
			c.Undo()
			c.Body = nil
		}
	}()
	for _, stage := range []func(){
		c.parse, c.measureSyntax, c.importPackages, c.declare, c.checkStatements, c.protectNames, c.checkBodies,
		c.measureTypes, c.refuseEndlessInstances, c.matchLaunches, c.completeIndexes, c.publish,
	} {
		if stage(); c.Body == nil || len(c.errors) > 0 && !c.draft {
			return
		}
	}
	passed = true
}

func (c *checker) errorf(pos token.Pos, format string, args ...any) {
	c.errors = append(c.errors, source.Error{Pos: c.n.Position(pos), Message: fmt.Sprintf(format, args...)})
}

func (c *checker) parse() {
	parts, err := split.Split(c.code)
	if err != nil {
		c.errors = source.Errors{{Pos: (&text{name: c.name, code: c.code}).at(err.Offset), Message: err.Message}}
		return
	}
	c.Declarations = c.parseFile(declarationsPrefix, parts.Declarations, "")
	statements := c.parseFile(statementsPrefix, parts.Statements, "\n}")
	if len(statements.Decls) == 0 {
		return
	}
	c.IsTest = hasTestDirective(c.Declarations, statements)
	c.Body, _ = statements.Decls[0].(*ast.FuncDecl)
	c.inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				m := c.mention(x.Name)
				m.selected = append(m.selected, n.Sel.Name)
			}
		case *ast.Ident:
			c.mention(n.Name).count++
		}
		return true
	})
}

// mention is how an identifier occurs in the cell.
type mention struct {
	count    int
	selected []string // what follows it after a dot
}

func (c *checker) mention(name string) *mention {
	if c.mentioned[name] == nil {
		c.mentioned[name] = new(mention)
	}
	return c.mentioned[name]
}

// inspect walks all of the cell's syntax.
func (c *checker) inspect(visit func(ast.Node) bool) {
	ast.Inspect(c.Declarations, visit)
	ast.Inspect(c.Body.Body, visit)
}

func (c *checker) parseFile(prefix, part, suffix string) *ast.File {
	file, err := parser.ParseFile(stdlib.Fset, "", prefix+part+suffix, parser.ParseComments|parser.SkipObjectResolution)
	t := &text{c.name, c.code, len(prefix)}
	handle := stdlib.Fset.File(file.FileStart)
	c.undo = append(c.undo, func() { stdlib.Fset.RemoveFile(handle) })
	set(c.Cell, c.n.texts, handle, t)
	// Only the first syntax error is worth reading: the rest follow from it.
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		first := slices.MinFunc(list, func(a, b *scanner.Error) int { return a.Pos.Offset - b.Pos.Offset })
		offset, message := first.Pos.Offset-len(prefix), first.Msg
		if end := len(strings.TrimRight(part, " \t\r\n")); offset >= end {
			offset, message = end, strings.Replace(message, "found '}'", "found the end of the cell", 1)
		}
		if advice := habits.Syntax(c.code, offset); advice != "" {
			message = strings.TrimSuffix(message, " (missing parentheses around composite literal?)") + "; " + advice
		}
		c.errors = append(c.errors, source.Error{Pos: t.at(offset), Message: "syntax error: " + message})
	}
	return file
}

// lookup returns what a name means at this stage, importing a package if need be.
func (c *checker) lookup(name string) types.Object {
	if object := c.names[name]; object != nil {
		return object
	}
	object, m := c.n.names[name], c.mentioned[name]
	if c.isProtected(name) {
		object = nil
	}
	if path := stdlib.Paths()[name]; path != "" && m != nil && m.selected != nil && (object == nil || c.meansPackage(m, object, path)) {
		return c.packageName(token.NoPos, name, stdlib.Import(path).Types)
	}
	return object
}

// stage checks declarations against the notebook's names, other than those in hidden.
func (c *checker) stage(decls []ast.Decl, bodies bool, hidden map[string]bool) {
	scope := c.n.Package.Scope()
	*scope = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "")
	for name := range c.mentioned {
		if hidden[name] {
			continue
		}
		if object := c.lookup(name); object != nil {
			scope.Insert(object)
		}
	}
	var found []types.Error
	config := &types.Config{
		GoVersion:        module.GoVersion,
		IgnoreFuncBodies: !bodies,
		Sizes:            types.SizesFor("gc", runtime.GOARCH),
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				found = append(found, e)
			}
		},
	}
	file := &ast.File{Name: c.Declarations.Name, Package: c.Declarations.Package, Decls: decls}
	_ = types.NewChecker(config, stdlib.Fset, c.n.Package, c.Info).Files([]*ast.File{file}) // errors go to config.Error
	c.report(found)
}

// blankCopy returns a declaration that can be checked without declaring anything.
func blankCopy(decl *ast.FuncDecl) *ast.FuncDecl {
	blank := *decl
	blank.Name = &ast.Ident{NamePos: decl.Name.Pos(), Name: "_"}
	return &blank
}

func (c *checker) funcDecls() []*ast.FuncDecl {
	var decls []*ast.FuncDecl
	for _, decl := range c.Declarations.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			decls = append(decls, decl)
		}
	}
	return decls
}

// checkBodies checks each function once more, now with its body. That gives it a second
// signature, with the parameters that the body uses, which its callers' object takes on.
func (c *checker) checkBodies() {
	decls := c.funcDecls()
	blanks := make([]ast.Decl, len(decls))
	for i, decl := range decls {
		if blanks[i] = blankCopy(decl); decl.Body == nil {
			c.errorf(decl.Name.Pos(), "missing function body")
		}
	}
	c.stage(blanks, true, nil)
	for i, decl := range decls {
		checked, _ := c.Info.Defs[blanks[i].(*ast.FuncDecl).Name].(*types.Func)
		header := c.headers[decl]
		if checked == nil || header == nil || len(c.errors) > 0 {
			continue
		}
		c.Info.Defs[decl.Name] = types.NewFunc(decl.Name.Pos(), c.n.Package, decl.Name.Name, checked.Signature())
		signature, previous := header.Signature(), *header.Signature()
		*signature = *checked.Signature()
		c.undo = append(c.undo, func() { *signature = previous })
	}
}
