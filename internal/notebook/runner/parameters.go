package runner

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warpbook/internal/notebook/ipynb"
)

const injectedTag = "injected-parameters"

// Parameter is a value for one of a notebook's variables.
type Parameter struct{ Name, Value string }

// ParseParameter reads "name=value".
func ParseParameter(text string) (Parameter, error) {
	name, value, found := strings.Cut(text, "=")
	if !found || !token.IsIdentifier(name) {
		return Parameter{}, fmt.Errorf("write it as name=value, such as n=4096")
	}
	return Parameter{name, value}, nil
}

// Inject adds a cell that sets the parameters, after the cell tagged "parameters" or
// else first. It refuses a parameter that would have no effect.
func Inject(notebook *ipynb.Notebook, parameters []Parameter) error {
	if len(parameters) == 0 {
		return nil
	}
	cells := slices.DeleteFunc(slices.Clone(notebook.Cells), func(c *ipynb.Cell) bool { return c.HasTag(injectedTag) })
	at := 1 + slices.IndexFunc(cells, func(c *ipynb.Cell) bool { return c.Type == "code" && c.HasTag("parameters") })
	defaults := map[string]declaration{}
	if at > 0 {
		defaults = declarations(cells[at-1].Source)
	}
	lines := []string{"// Parameters"}
	for _, p := range parameters {
		line, err := p.statement(defaults, cells[at:])
		if err != nil {
			return fmt.Errorf("parameter %s: %w", p.Name, err)
		}
		lines = append(lines, line)
	}
	notebook.Cells = slices.Insert(cells, at, ipynb.NewCodeCell(strings.Join(lines, "\n"), injectedTag))
	return nil
}

var (
	plainValue  = regexp.MustCompile(`^(true|false|-?(0|[1-9][0-9_]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)$`)
	leadingZero = regexp.MustCompile(`^-?0[0-9]+$`)
)

// statement assigns where there is a default, so that the variable keeps its type.
func (p Parameter) statement(defaults map[string]declaration, later []*ipynb.Cell) (string, error) {
	d, declared := defaults[p.Name]
	value := p.Value
	_, unquoteErr := strconv.Unquote(value)
	switch {
	case unquoteErr == nil && value[0] != '\'':
	case d.text || !declared && !plainValue.MatchString(value):
		value = strconv.Quote(value)
	case leadingZero.MatchString(value):
		return "", fmt.Errorf("%s would be octal in Go; leave out the leading zero", value)
	default:
		if _, err := parser.ParseExpr(value); err != nil {
			return "", fmt.Errorf("%q is not a Go value", value)
		}
	}
	switch {
	case d.constant:
		return fmt.Sprintf("const %s%s = %s", p.Name, d.typeText, value), nil
	case declared:
		return p.Name + " = " + value, nil
	}
	return p.Name + " := " + value, p.checkUsed(later)
}

func (p Parameter) checkUsed(cells []*ipynb.Cell) error {
	mention := regexp.MustCompile(`(^|[^\pL\pN_.])` + p.Name + `($|[^\pL\pN_])`)
	for _, cell := range cells {
		if cell.Type != "code" {
			continue
		}
		if _, declared := declarations(cell.Source)[p.Name]; declared {
			return fmt.Errorf(`a cell would overwrite it; declare %s in a cell with the tag "parameters"`, p.Name)
		}
		if mention.MatchString(cell.Source) {
			return nil
		}
	}
	return fmt.Errorf("no cell uses %s", p.Name)
}

// declaration is what a cell says of a variable or constant.
type declaration struct {
	constant bool
	text     bool   // it is a string
	typeText string // its type after a space, if one is written
}

// declarations returns the variables and constants that a cell declares for later cells.
func declarations(source string) map[string]declaration {
	found := map[string]declaration{}
	for _, statement := range statements(source) {
		program := "package p; func _() {" + statement + "\n}"
		file, err := parser.ParseFile(token.NewFileSet(), "", program, parser.SkipObjectResolution)
		if err != nil {
			continue // an import, a function, or a mistake that running the cell will report
		}
		for _, s := range file.Decls[0].(*ast.FuncDecl).Body.List {
			specs, constant := valueSpecs(s)
			for _, spec := range specs {
				for i, name := range spec.Names {
					d := declaration{constant: constant}
					if spec.Type != nil {
						d.typeText = " " + program[spec.Type.Pos()-1:spec.Type.End()-1]
					}
					d.text = d.typeText == " string" || i < len(spec.Values) && isString(spec.Values[i])
					found[name.Name] = d
				}
			}
		}
	}
	return found
}

func valueSpecs(statement ast.Stmt) (specs []*ast.ValueSpec, constant bool) {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		spec := &ast.ValueSpec{Values: s.Rhs}
		for _, left := range s.Lhs {
			if name, ok := left.(*ast.Ident); ok && s.Tok == token.DEFINE {
				spec.Names = append(spec.Names, name)
			}
		}
		return []*ast.ValueSpec{spec}, false
	case *ast.DeclStmt:
		group := s.Decl.(*ast.GenDecl)
		for _, spec := range group.Specs {
			if value, ok := spec.(*ast.ValueSpec); ok {
				specs = append(specs, value)
			}
		}
		return specs, group.Tok == token.CONST
	}
	return nil, false
}

func isString(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Kind == token.STRING
}

// statements cuts source at each line end that is outside all brackets.
func statements(source string) []string {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, 0)
	var pieces []string
	start, depth := 0, 0
	for {
		switch pos, kind, text := s.Scan(); kind {
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
		case token.SEMICOLON:
			if end := file.Offset(pos); depth == 0 && text == "\n" {
				pieces, start = append(pieces, source[start:end]), end
			}
		case token.EOF:
			return append(pieces, source[start:])
		}
	}
}
