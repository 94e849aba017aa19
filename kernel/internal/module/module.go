// Package module finds and checks the packages that cells import as source: folders beside the
// notebook, and modules. They are then lowered as cells are, so they must be Go and nothing else.
//
// A folder needs no Go toolchain. For a module, the toolchain only says where its source is.
package module

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/types"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"warpbook/kernel/internal/stdlib"
)

// GoVersion is the language that the later passes know, whichever Go builds them.
const GoVersion = "go1.26"

// Package is one version of a package's source.
type Package struct {
	*stdlib.Package
	Sources []Source   // one for each of Files
	Imports []*Package // those that are source too
}

// Source is a file, under the name that messages give it.
type Source struct{ Name, Code string }

// Loader keeps a package for as long as neither its files nor its imports change.
type Loader struct {
	packages  map[string]*Package // by folder
	downloads map[string]*listing // by what was imported
}

// ErrNotFound is for a path that is neither a folder nor like that of a module.
var ErrNotFound = errors.New("it is not among the standard packages that Warpbook has built in, and no folder beside the notebook has that name")

// Load returns the package that a cell means by a path, which is not that of a built-in one.
func (l *Loader) Load(ctx context.Context, importPath string) (*Package, error) {
	notebook, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if l.packages == nil {
		l.packages, l.downloads = map[string]*Package{}, map[string]*listing{}
	}
	s := &search{Loader: l, ctx: ctx, notebook: notebook, visited: map[string]*Package{}}
	return s.load(importPath, location{dir: notebook})
}

// search is the state of one import of a cell.
type search struct {
	*Loader
	ctx      context.Context
	notebook string
	visited  map[string]*Package // by folder; nil while its imports are being loaded
}

func (s *search) load(importPath string, from location) (*Package, error) {
	at, err := s.find(importPath, from)
	if err != nil {
		return nil, err
	}
	if p, ok := s.visited[at.dir]; ok && p == nil {
		return nil, errors.New("imports cannot form a cycle")
	} else if ok {
		return p, nil
	}
	s.visited[at.dir] = nil
	p, err := s.read(at)
	if err != nil && at.isStandard {
		return nil, errNotBuiltIn
	}
	s.visited[at.dir] = p
	return p, err
}

var errNotBuiltIn = errors.New("it is not among the standard packages that Warpbook has built in")

// tags ask a module for the Go that stands in for its assembly, by the two conventions.
var tags = []string{"purego", "noasm"}

// goFiles returns those of a folder that a build would use, or why they are not enough.
func goFiles(dir string) (*build.Package, error) {
	context := build.Default
	context.CgoEnabled, context.BuildTags = true, tags
	files, err := context.ImportDir(dir, 0)
	switch _, isEmpty := errors.AsType[*build.NoGoError](err); {
	case isEmpty:
		return nil, errors.New("its folder has no Go files for this system")
	case err != nil:
		return nil, err
	case len(files.CgoFiles) > 0:
		return nil, fmt.Errorf("package %s needs cgo, in %s, and cells can import only pure Go", files.Name, files.CgoFiles[0])
	case len(files.EmbedPatterns) > 0:
		return nil, fmt.Errorf("package %s embeds %s, and cells cannot use go:embed", files.Name, files.EmbedPatterns[0])
	case files.IsCommand():
		return nil, errors.New("it is a program; give its files a package name other than main")
	}
	return files, nil
}

func (s *search) read(at location) (*Package, error) {
	files, err := goFiles(at.dir)
	if err != nil {
		return nil, err
	}
	p, imported := new(Package), importer{}
	for _, name := range files.GoFiles {
		code, err := os.ReadFile(filepath.Join(at.dir, name))
		if err != nil {
			return nil, err
		}
		p.Sources = append(p.Sources, Source{path.Join(at.path, name), string(code)})
	}
	parsed, err := parse(p.Sources, files)
	defer func() {
		if p.Package == nil { // it was refused, or is loaded already
			for _, file := range parsed {
				stdlib.Fset.RemoveFile(stdlib.Fset.File(file.FileStart))
			}
		}
	}()
	if err != nil {
		return nil, err
	}
	for _, importPath := range files.Imports {
		if builtIn := stdlib.Import(importPath); builtIn != nil {
			imported[importPath] = builtIn.Types
			continue
		}
		dependency, err := s.load(importPath, at)
		if err != nil {
			return nil, fmt.Errorf("it imports %q: %w", importPath, err)
		}
		p.Imports, imported[importPath] = append(p.Imports, dependency), dependency.Types
	}
	sameCode := func(a, b Source) bool { return a.Code == b.Code }
	if old := s.packages[at.dir]; old != nil && slices.EqualFunc(old.Sources, p.Sources, sameCode) && slices.Equal(old.Imports, p.Imports) {
		return old, nil
	}
	language := enclosingModule(at.dir).language
	if version.Compare(language, GoVersion) > 0 {
		language = GoVersion
	}
	checked, problems := stdlib.Check(at.path, parsed, imported, language)
	if len(problems) > 0 {
		return nil, errors.New(problems[0].Error()) // while its position is known
	}
	p.Package, s.packages[at.dir] = checked, p
	return p, nil
}

func parse(sources []Source, files *build.Package) (parsed []*ast.File, err error) {
	for _, source := range sources {
		file, err := parser.ParseFile(stdlib.Fset, source.Name, source.Code, parser.ParseComments|parser.SkipObjectResolution)
		if parsed = append(parsed, file); err != nil {
			return parsed, err
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body == nil {
				return parsed, withoutBody(files, fn.Name)
			}
		}
	}
	return parsed, nil
}

func withoutBody(files *build.Package, fn *ast.Ident) error {
	if len(files.SFiles) > 0 {
		return fmt.Errorf("package %s needs assembly, in %s, and cells can import only pure Go", files.Name, files.SFiles[0])
	}
	return fmt.Errorf("%s: %s has no body in Go", stdlib.Fset.Position(fn.Pos()), fn.Name)
}

type importer map[string]*types.Package

func (m importer) Import(importPath string) (*types.Package, error) { return m[importPath], nil }

func isLikeModule(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return strings.Contains(first, ".")
}
