package gpu_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
)

// trial is a kernel with a launch of it.
type trial struct {
	corpus.Kernel
	grid, block gpu.Dim3
	args        []any
}

// mutant is a trial with one beginner's mistake.
type mutant struct {
	trial
	slip, what string
	// It is in these lines of the source, or else in the grid or in the length of an argument.
	from, to int
	inGrid   bool
	array    string
}

// sourceText edits Go by the places of its nodes.
type sourceText struct {
	text string
	set  *token.FileSet
	file *ast.File
}

func parseSource(text string) sourceText {
	s := sourceText{text: text, set: token.NewFileSet()}
	s.file, _ = parser.ParseFile(s.set, "", text, 0) // what does not parse is refused when it is launched
	return s
}

func (s sourceText) offset(p token.Pos) int { return s.set.Position(p).Offset }
func (s sourceText) line(p token.Pos) int   { return s.set.Position(p).Line }
func (s sourceText) of(n ast.Node) string   { return s.text[s.offset(n.Pos()):s.offset(n.End())] }

func (s sourceText) with(from, to token.Pos, text string) string {
	return s.text[:s.offset(from)] + text + s.text[s.offset(to):]
}

// reached returns a function and those that it names.
func (s sourceText) reached(name string) (all []*ast.FuncDecl) {
	for names := []string{name}; len(names) > 0; names = names[1:] {
		for _, d := range s.file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Name.Name == names[0] && !slices.Contains(all, f) {
				all, names = append(all, f), append(names, identifiers(f.Body)...)
			}
		}
	}
	return all
}

func identifiers(n ast.Node) (names []string) {
	for n := range ast.Preorder(n) {
		if name, ok := n.(*ast.Ident); ok && !slices.Contains(names, name.Name) {
			names = append(names, name.Name)
		}
	}
	return names
}

var wrongOperators = map[token.Token][]string{
	token.LSS: {"<="}, token.LEQ: {"<"}, token.GTR: {">="}, token.GEQ: {">"}, token.EQL: {"!="}, token.LAND: {"||"}, token.LOR: {"&&"},
	token.ADD: {"-", "*"}, token.SUB: {"+"}, token.MUL: {"+"}, token.QUO: {"%"}, token.REM: {"/"},
}

var wrongBuiltins = map[string][]string{
	"t.Global()": {"t.ThreadIdx", "t.BlockIdx"}, "t.ThreadIdx": {"t.Global()", "t.BlockIdx"}, "t.BlockIdx": {"t.ThreadIdx", "t.Global()"},
	"t.BlockDim": {"t.GridDim"}, "t.GridDim": {"t.BlockDim"},
}

// mutantsOf lists every mistake in the text and the launch of a trial. Many do not compile, or do no harm.
func mutantsOf(right trial) (all []mutant) {
	s := parseSource(right.Source)
	edit := func(slip string, from, to token.Pos, text string) {
		m := mutant{trial: right, slip: slip, from: s.line(from), to: s.line(to)}
		m.Source, m.what = s.with(from, to, text), fmt.Sprintf("line %d: %s for %s", m.from, text, s.text[s.offset(from):s.offset(to)])
		all = append(all, m)
	}
	replace := func(slip string, n ast.Node, texts ...string) {
		for _, text := range texts {
			edit(slip, n.Pos(), n.End(), text)
		}
	}
	name, _, _ := strings.Cut(right.Name, "[")
	functions := s.reached(name)
	for _, f := range functions {
		var variables []string
		for n := range ast.Preorder(f) {
			if name, ok := n.(*ast.Ident); ok && name.Obj != nil && name.Obj.Kind == ast.Var && !slices.Contains(variables, name.Name) {
				variables = append(variables, name.Name)
			}
		}
		ast.PreorderStack(f.Body, nil, func(n ast.Node, stack []ast.Node) bool {
			indexes := slices.ContainsFunc(stack, func(outer ast.Node) bool {
				index, ok := outer.(*ast.IndexExpr)
				return ok && n.Pos() > index.Lbrack
			})
			switch n := n.(type) {
			case *ast.Ident:
				if parent, ok := stack[len(stack)-1].(*ast.IndexExpr); indexes && slices.Contains(variables, n.Name) && (!ok || parent.X != n) {
					replace("index variable", n, variables...)
				}
			case *ast.SelectorExpr:
				if others := wrongBuiltins[s.of(n.X)]; others != nil {
					replace("index variable", n.X, others...)
					replace("index variable", n.Sel, "X", "Y")
				}
			case *ast.BinaryExpr:
				compares := n.Op.Precedence() == token.LSS.Precedence()
				for _, op := range wrongOperators[n.Op] {
					edit(map[bool]string{true: "bound", false: "operator"}[compares], n.OpPos, n.OpPos+token.Pos(len(n.Op.String())), op)
				}
				if compares {
					replace("bound", n.Y, append([]string{s.of(n.Y) + "+1", s.of(n.Y) + "-1"}, variables...)...)
				} else if n.Op == token.LAND || n.Op == token.LOR {
					replace("bound", n, s.of(n.X), s.of(n.Y))
					for _, outer := range stack { // a guard that has lost a test lacks it for all that it guards
						if guard, ok := outer.(*ast.IfStmt); ok && n.End() <= guard.Body.Pos() {
							all[len(all)-1].to, all[len(all)-2].to = s.line(guard.End()), s.line(guard.End())
						}
					}
				} else if s.of(n.Y) == "1" || s.of(n.Y) == "2" {
					replace("operator", n, s.of(n.X))
				}
			case *ast.IfStmt:
				if n.Else == nil && strings.Contains(s.of(n.Cond), "<") {
					opening := "{"
					if n.Init != nil {
						opening += " " + s.of(n.Init)
					}
					edit("bound", n.Pos(), n.Body.Lbrace+1, opening)
					all[len(all)-1].to = s.line(n.End())
				}
			case *ast.ForStmt:
				if step, ok := n.Post.(*ast.AssignStmt); ok && step.Tok == token.ADD_ASSIGN {
					replace("stride", step.Rhs[0], "1", "t.BlockDim.X", "t.GridDim.X", "t.GridDim.X + t.BlockDim.X", "t.GridDim.X * t.BlockDim.X", "t.BlockDim.Y", "2*"+s.of(step.Rhs[0]))
				} else if ok {
					replace("stride", step.Rhs[0], "4")
				}
			case *ast.CallExpr:
				if call := s.of(n.Fun); strings.HasPrefix(call, "gpu.Shared") {
					size := s.of(n.Args[1])
					replace("size", n.Args[1], "("+size+")/2", size+"-1", "32", "t.GridDim.X", "t.BlockDim.X")
				} else if call == "gpu.Blocks" {
					replace("rounding", n, "("+s.of(n.Args[0])+"/("+s.of(n.Args[1])+"))")
				}
			case *ast.BlockStmt:
				for i, statement := range n.List {
					if text := s.of(statement); strings.HasPrefix(text, "t.Sync") {
						all = append(all, s.movedBarrier(right, n, i, stack[max(0, len(stack)-1):])...)
					}
				}
			}
			return true
		})
	}
	return append(all, wrongLaunches(right, functions[0])...)
}

// movedBarrier drops a barrier, and puts it past each neighbouring statement and inside it.
func (s sourceText) movedBarrier(right trial, block *ast.BlockStmt, i int, parent []ast.Node) (all []mutant) {
	barrier := block.List[i]
	add := func(what string, at token.Pos) {
		// Its place is anywhere from the statement before to the one after; at either end of a loop, anywhere in that.
		m := mutant{trial: right, slip: "barrier", what: fmt.Sprintf("line %d: barrier %s", s.line(barrier.Pos()), what)}
		if i == 0 || i == len(block.List)-1 {
			m.from, m.to = s.line(parent[0].Pos()), s.line(block.End())
		} else {
			m.from, m.to = s.line(block.List[i-1].Pos()), s.line(block.List[i+1].Pos())
		}
		blank := sourceText{s.with(barrier.Pos(), barrier.End(), strings.Repeat(" ", len(s.of(barrier)))), s.set, s.file}
		if m.Source = blank.text; at.IsValid() {
			m.Source, m.to = blank.with(at, at, "\n"+s.of(barrier)+"\n"), m.to+2
		}
		all = append(all, m)
	}
	add("dropped", token.NoPos)
	if i > 0 {
		add("moved up", block.List[i-1].Pos())
		if branch, ok := block.List[i-1].(*ast.IfStmt); ok {
			add("moved into the if above", branch.Body.Rbrace)
		}
	}
	if i+1 < len(block.List) {
		add("moved down", block.List[i+1].End())
		if branch, ok := block.List[i+1].(*ast.IfStmt); ok {
			add("moved into the if below", branch.Body.Lbrace+1)
		}
	}
	return all
}

func wrongLaunches(right trial, kernel *ast.FuncDecl) (all []mutant) {
	g := right.grid
	for _, grid := range []gpu.Dim3{gpu.Dim(g.X-1, g.Y, g.Z), gpu.Dim(g.X, g.Y-1, g.Z), gpu.Dim(g.X+1, g.Y, g.Z), gpu.Dim(g.Y, g.X, g.Z)} {
		if m := (mutant{trial: right, slip: "rounding", what: fmt.Sprint("a grid of ", grid), inGrid: true}); min(grid.X, grid.Y) > 0 {
			m.grid = grid
			all = append(all, m)
		}
	}
	for i, name := range parameterNames(kernel) {
		if v := reflect.ValueOf(right.args[i]); v.Kind() == reflect.Slice && v.Len() > 1 {
			for _, n := range slices.Compact([]int{v.Len() - 1, v.Len() / 2}) {
				m := mutant{trial: right, slip: "size", what: fmt.Sprintf("%s has %d elements", name, n), array: name}
				m.args = slices.Clone(right.args)
				m.args[i] = v.Slice(0, n).Interface()
				all = append(all, m)
			}
		}
	}
	return all
}

// parameterNames leaves out the thread.
func parameterNames(kernel *ast.FuncDecl) (names []string) {
	for _, field := range kernel.Type.Params.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names[1:]
}
