package gofront

import (
	"fmt"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// variableRules refuses what no back end could do with a variable. It is a flow.Observer.
type variableRules struct{ *compiler }

func (r variableRules) Changed(pos source.Pos, v *ir.Var, use ir.Use) {
	switch {
	case r.variables[v].host:
		r.report(pos, readOnly(v.Name, v.Of))
	case use.Atomics() != 0:
		r.report(pos, fmt.Sprintf("atomics work on the elements of slices and shared arrays, but %s belongs to one thread, and no other can see it; "+
			"use an element such as &sum[0], or a plain assignment", nameOr(v.Name, "this value")))
	}
}

func (r variableRules) Outlived(pos source.Pos, target, holder *ir.Var) {
	r.report(pos, outlives(target, holder))
}

func outlives(target, holder *ir.Var) string {
	name := nameOr(target.Name, "a literal")
	if holder == nil {
		return fmt.Sprintf("GPU code has no heap, so a function cannot return a pointer to or slice of its own data (%s); return the value itself, or an array", name)
	}
	return fmt.Sprintf("GPU code has no heap, so %s cannot refer to %s, whose block ends first; declare the data beside %[1]s", nameOr(holder.Name, "this"), name)
}
