package typecheck

import (
	"go/types"
	"slices"

	"warpbook/internal/cell/typed"
)

// DisplayPath is the import path of package display.
const DisplayPath = "warpbook/display"

// IsNamed reports whether t is the type, or an instance of the type, path.name.
func IsNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// IsKernel reports whether a function is GPU code: its first parameter is a gpu.Thread.
func IsKernel(s *types.Signature) bool {
	return s.Params().Len() > 0 && IsNamed(s.Params().At(0).Type(), typed.GPUPath, "Thread")
}

// Name writes a type as a cell would.
func (n *Notebook) Name(t types.Type) string { return types.TypeString(t, n.Qualify) }

// Qualify is the types.Qualifier for writing as a cell would.
func (n *Notebook) Qualify(p *types.Package) string {
	if p == n.Package {
		return ""
	}
	return p.Name()
}

// Deref returns what t points to, or else t, without aliases.
func Deref(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

// Walk calls visit once for t and each type that it is made of, with type arguments and
// the signatures of methods. It does not look inside the compiled packages' types.
func (n *Notebook) Walk(t types.Type, seen map[types.Type]bool, visit func(types.Type)) {
	if _, isBasic := t.(*types.Basic); isBasic || t == nil || seen[t] {
		return
	}
	seen[t] = true
	visit(t)
	for _, part := range Parts(t) {
		n.Walk(part, seen, visit)
	}
	if named, ok := t.(*types.Named); ok && (named.Obj().Pkg() == n.Package || named.TypeParams() != nil) {
		n.Walk(named.Underlying(), seen, visit)
		for m := range named.Origin().Methods() {
			n.Walk(m.Type(), seen, visit)
		}
	}
}

// Parts returns the types that are written in t.
func Parts(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		return []types.Type{types.Unalias(t)}
	case *types.Named:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return append(Parts(t.Params()), Parts(t.Results())...)
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	case *types.Interface:
		for m := range t.Methods() {
			parts = append(parts, m.Type())
		}
	}
	return parts
}
