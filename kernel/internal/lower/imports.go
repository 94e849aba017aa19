package lower

import (
	"go/types"
	"maps"
	"slices"
	"sync/atomic"
)

// This file has the packages that came as source. A function of one is lowered when a cell
// first leads to it, so most of a large module never is.

// declareImported declares such a package, with all that it can refer to.
func (l *loader) declareImported(pkg *types.Package) {
	if l.expanded[pkg] {
		return
	}
	l.expanded[pkg], l.packages[pkg] = true, true
	for _, dependency := range pkg.Imports() {
		l.declareImported(dependency)
	}
	imported := l.notebook.Imported(pkg)
	if imported == nil {
		return
	}
	l.imports = append(l.imports, pkg)
	maps.Copy(l.literals, imported.Literals)
	l.declareFunc(l.hooks.show)
	if l.initialized[pkg] == nil {
		l.initialized[pkg] = new(atomic.Bool)
		for _, file := range imported.Files {
			l.showDiscarded(file, imported.Info)
		}
	}
}

// afterInitializers returns run, preceded by the initializers of the packages that the
// cell uses. One that has not run to its end runs again.
func (l *loader) afterInitializers(run func()) func() {
	for _, pkg := range slices.Backward(l.imports) {
		if done, rest := l.initialized[pkg], run; !done.Load() {
			l.ssa.Package(pkg).Build()
			initialize := l.runner(l.ssa.Package(pkg).Func("init"))
			run = func() {
				initialize()
				done.Store(true)
				rest()
			}
		}
	}
	return run
}

// methodKey tells apart the unexported methods of different packages.
func (l *loader) methodKey(m types.Object) string {
	if m.Exported() || l.notebook.Imported(m.Pkg()) == nil {
		return m.Name()
	}
	return m.Name() + " of package " + m.Pkg().Path()
}
