package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"warpbook/kernel/internal/typecheck"
)

// printedName is a type's name as reflect and fmt give it.
func printedName(t types.Type) string {
	t = types.Unalias(t)
	var parts []string
	for _, part := range typecheck.Parts(t) {
		parts = append(parts, printedName(part))
	}
	switch t := t.(type) {
	case *types.Basic:
		return basicTypes[t.Kind()].String()
	case *types.Named:
		name := t.Obj().Name()
		if t.Obj().Pkg() != nil {
			name = t.Obj().Pkg().Name() + "." + name
		}
		if parts != nil {
			name += "[" + strings.Join(parts, ",") + "]"
		}
		return name
	case *types.Struct:
		for i := range parts {
			if !t.Field(i).Embedded() {
				parts[i] = t.Field(i).Name() + " " + parts[i]
			}
			if t.Tag(i) != "" {
				parts[i] += fmt.Sprintf(" %q", t.Tag(i))
			}
		}
		return braced("struct", parts)
	case *types.Interface:
		for i := range parts {
			parts[i] = t.Method(i).Name() + strings.TrimPrefix(parts[i], "func")
		}
		return braced("interface", parts)
	case *types.Signature:
		return signatureName(parts[:t.Params().Len()], parts[t.Params().Len():], t.Variadic())
	case *types.Map:
		return "map[" + parts[0] + "]" + parts[1]
	}
	// What is left has one element, which is written last.
	return strings.TrimSuffix(compose(t, func(types.Type) reflect.Type { return boolType }).String(), "bool") + parts[0]
}

func braced(keyword string, parts []string) string {
	if parts == nil {
		return keyword + " {}"
	}
	return keyword + " { " + strings.Join(parts, "; ") + " }"
}

func signatureName(parameters, results []string, variadic bool) string {
	if last := len(parameters) - 1; variadic {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	name := "func(" + strings.Join(parameters, ", ") + ")"
	if len(results) > 1 {
		return name + " (" + strings.Join(results, ", ") + ")"
	}
	return strings.TrimSpace(name + " " + strings.Join(results, ""))
}
