package gofront

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"

	"warpbook/gpu/internal/ir"
)

// maxPrintBytes is the most that one printed value may take.
const maxPrintBytes = 1024

func (f *frame) print(style ir.PrintStyle, formatted bool, e *ast.CallExpr) {
	if e.Ellipsis.IsValid() {
		f.refuse(e.Ellipsis, "GPU kernels cannot pass a slice as the values to print; write them out")
	}
	p, args := &ir.Print{At: f.at(e.Pos()), Style: style}, e.Args
	if formatted {
		format, ok := f.text(args[0])
		if !ok {
			f.refuse(args[0].Pos(), "in a GPU kernel the format must be a constant string")
		}
		if verb := ir.TooWide(format); verb != "" {
			f.refuse(args[0].Pos(), "%s is too wide: in a GPU kernel a width or precision is at most %d", verb, ir.MaxWidth)
		}
		p.Format, args = format, args[1:]
	}
	var values []value
	for _, arg := range args {
		if text, ok := f.text(arg); ok {
			p.Args, values = append(p.Args, ir.PrintArg{Text: text}), append(values, value{})
			continue
		}
		for i, t := range f.typesOf(arg) {
			f.checkPrintable(t, arg, !formatted || usesMethods.MatchString(p.Format))
			p.Args = append(p.Args, ir.PrintArg{TypeName: types.TypeString(types.Default(t), (*types.Package).Name)})
			if !f.isTuple(arg) {
				values = f.then(values, arg.Pos(), func() value { return f.printable(arg) })
			} else if i == 0 {
				values = f.results(arg)
			}
		}
	}
	for i, v := range values {
		if p.Args[i].Value = v.expr; p.Args[i].TypeName == "gpu.Half" {
			p.Args[i].Value = fromHalf(member(v.expr, 0))
		}
	}
	f.emit(p)
}

// usesMethods matches the verbs for which fmt calls a String or Error method.
var usesMethods = regexp.MustCompile(`%[-+ 0-9.*\[\]]*[vsxXq]`)

func (f *frame) text(e ast.Expr) (string, bool) {
	if c := f.source.Info.Types[e].Value; c != nil && c.Kind() == constant.String {
		return constant.StringVal(c), true
	}
	return "", false
}

// typesOf returns the type of e, or of each of its results.
func (f *frame) typesOf(e ast.Expr) []types.Type {
	tuple, ok := f.source.Info.TypeOf(e).(*types.Tuple)
	if !ok {
		return []types.Type{f.typeOf(e)}
	}
	var list []types.Type
	for result := range tuple.Variables() {
		list = append(list, f.concrete(result.Type()))
	}
	return list
}

func (f *frame) checkPrintable(t types.Type, e ast.Expr, methods bool) {
	if isGPUType(t, "Thread") || isGPUType(t, "Half") {
		return
	}
	name := types.ExprString(e)
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && f.calls(call, "fmt") != "" {
		f.refuse(e.Pos(), "GPU kernels cannot build strings; print the values with one call of fmt.Printf")
	}
	switch of := f.irType(t, name, e.Pos()); {
	case !plain(of):
		f.refuse(e.Pos(), "GPU kernels cannot print slices or pointers (%s has type %s); print the elements that you need", name, typeName(t))
	case of.Size > maxPrintBytes:
		f.refuse(e.Pos(), "%s takes %d bytes, and GPU kernels print values of at most %d; print the elements that you need", name, of.Size, maxPrintBytes)
	case methods && formatsItself(t):
		f.refuse(e.Pos(), "GPU kernels cannot run the method that formats %s; convert it to a number, or print its fields", name)
	}
}

// formatsItself reports whether fmt would call a method to print t or a part of it.
func formatsItself(t types.Type) bool {
	if isGPUType(t, "Half") {
		return true
	}
	for _, name := range []string{"String", "Error", "Format"} {
		if types.NewMethodSet(t).Lookup(nil, name) != nil {
			return true
		}
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Exported() && formatsItself(field.Type()) {
				return true
			}
		}
	}
	return elemOf(t) != nil && formatsItself(elemOf(t))
}

func (f *frame) printable(e ast.Expr) value {
	v := f.value(e)
	if !v.thread {
		return value{expr: f.data(v, e.Pos())}
	}
	var fields []ir.Field
	thread := &ir.Composite{}
	for field := range f.typeOf(e).Underlying().(*types.Struct).Fields() {
		dim := f.builtins(field, e.Pos())
		fields, thread.Elems = append(fields, ir.Field{Name: field.Name(), Type: dim.Type()}), append(thread.Elems, dim)
	}
	thread.Of = ir.StructOf("Thread", fields)
	return value{expr: thread}
}

// panicking lowers panic(x), where x may be a call that formats a message.
func (f *frame) panicking(e *ast.CallExpr) {
	if inner, ok := ast.Unparen(e.Args[0]).(*ast.CallExpr); ok {
		switch name := f.calls(inner, "fmt"); {
		case name == "Sprintf" || name == "Errorf":
			f.print(ir.Panic, true, &ast.CallExpr{Fun: e.Fun, Args: inner.Args, Ellipsis: inner.Ellipsis})
			return
		case name == "Sprint" || f.calls(inner, "errors") == "New":
			e = &ast.CallExpr{Fun: e.Fun, Args: inner.Args, Ellipsis: inner.Ellipsis}
		}
	}
	f.print(ir.Panic, false, e)
}

// calls returns the name of the function that e calls, if it is in the given package.
func (f *frame) calls(e *ast.CallExpr, path string) string {
	if sel, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok {
		if fn, ok := f.source.Info.Uses[sel.Sel].(*types.Func); ok && fn.Pkg() != nil && fn.Pkg().Path() == path {
			return fn.Name()
		}
	}
	return ""
}
