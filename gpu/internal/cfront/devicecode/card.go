package devicecode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
)

// describeForCard readies what a card needs. The text is made only if it is asked for.
func (l *lowering) describeForCard(f *tree.Func) {
	k, program, indirect := l.Kernel, l.program, l.indirect
	var shared []*tree.Type // structs that the host hands over
	for _, param := range f.Params {
		if t := cmp.Or(param.Type.Elem, param.Type); t.Kind == tree.Struct && t.Size > 0 && !strings.Contains(t.Name, "unnamed") {
			shared = append(shared, t)
		}
	}
	k.text = sync.OnceValue(func() *job.Text {
		text := &job.Text{Entry: entryOf(program, f), MovesPointers: k.elsewhere.Use != 0 || storesPointers(k.IR)}
		var words map[string]bool
		text.Source, words = sourceFor(program.Files, f.Text, text.Entry)
		for _, t := range shared { // a compiler may put members in the padding of a base, which the front end does not
			text.Source += fmt.Sprintf("static_assert(sizeof(%s) == %d, \"the card lays it out differently\");\n", t.Name, t.Size)
		}
		for i, from := range k.inputs {
			binding := job.Binding{Param: i, Argument: from.argument, Offset: from.offset}
			switch v := from.global; {
			case k.IR.Params[i].Var.Of.Kind != ir.Slice || v != nil && v.Space == tree.Literal:
				continue
			case v != nil && strings.Contains(v.Symbol, "("):
				text.WhyNot = "it has a static variable inside a function"
			case v != nil:
				binding.Global, _, _ = strings.Cut(v.Symbol, " in file ")
			}
			text.Bindings = append(text.Bindings, binding)
		}
		switch {
		case k.launchSites != nil:
			text.WhyNot = "it launches other kernels"
		case indirect:
			text.WhyNot = "it uses pointers to functions, or virtual functions"
		case words["malloc"] || words["new"]:
			text.WhyNot = "it allocates memory"
		case strings.Contains(text.Entry, "lambda at "):
			text.WhyNot = "it is given a lambda from host code"
		}
		return text
	})
}

// entryOf names a kernel, with its type if others have its name.
func entryOf(program *tree.Program, kernel *tree.Func) string {
	if slices.ContainsFunc(program.Funcs, func(f *tree.Func) bool { return f != kernel && f.Name == kernel.Name }) {
		return "static_cast<void (*)" + strings.TrimPrefix(kernel.Symbol, kernel.Name) + ">(" + kernel.Name + ")"
	}
	return kernel.Name
}

func storesPointers(k *ir.Kernel) (found bool) {
	ir.WalkStmts(k.Body, func(s ir.Stmt) {
		if assign, ok := s.(*ir.Assign); ok && ir.Root(assign.Place) == nil && assign.Place.Type().Contains(ir.Raw) {
			found = true
		}
	})
	return found
}
