package main

import (
	"bytes"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// writer prints one package's API. What mentions a type that cells cannot have is dropped.
type writer struct {
	pkg  *types.Package
	own  bool
	docs map[string]string

	body    bytes.Buffer
	imports map[string]bool
	symbols []string
	dropped []string
}

func newWriter(pkg *types.Package) *writer {
	return &writer{pkg: pkg, own: slices.Contains(own, pkg.Path()), imports: map[string]bool{}}
}

func (w *writer) declarations() []byte {
	for _, name := range w.pkg.Scope().Names() {
		object := w.pkg.Scope().Lookup(name)
		if typeName, ok := object.(*types.TypeName); ok && available(typeName) {
			w.typeDecl(typeName)
		}
		if object.Exported() {
			w.member(object)
		}
	}
	text := fmt.Appendf(nil, "%s%spackage %s\n\n", banner, w.doc(""), w.pkg.Name())
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		text = fmt.Appendf(text, "import %s %q\n", alias(path), path)
	}
	return append(text, w.body.Bytes()...)
}

// available reports whether cells have a type. They have an unexported one if it is
// a constraint in this project, or if a variable leads reflection to it.
func available(name *types.TypeName) bool {
	path := name.Pkg().Path()
	if !slices.Contains(own, path) && !slices.Contains(standard, path) {
		return path == "unsafe"
	}
	if slices.Contains(own, path) && isConstraint(name.Type()) || variableOf(name) != nil {
		return true
	}
	if alias, ok := name.Type().(*types.Alias); ok {
		if named, ok := types.Unalias(alias).(*types.Named); ok && !available(named.Obj()) {
			return false
		}
	}
	return name.Exported()
}

func isConstraint(t types.Type) bool {
	i, ok := t.Underlying().(*types.Interface)
	return ok && !i.IsMethodSet()
}

func variableOf(name *types.TypeName) types.Object {
	scope := name.Pkg().Scope()
	for _, other := range scope.Names() {
		if v, ok := scope.Lookup(other).(*types.Var); ok && v.Exported() && v.Type() == name.Type() {
			return v
		}
	}
	return nil
}

var qualified = regexp.MustCompile(`«([^»]+)»\.(\w+)`)

// compilerName is what the compiler calls an unnamed result of a function that ranges over a function.
var compilerName = regexp.MustCompile(`#rv\d+ `)

// text prints a type, and reports whether cells have all that it mentions.
func (w *writer) text(t types.Type) (string, bool) {
	packages := map[string]*types.Package{}
	text := types.TypeString(t, func(p *types.Package) string {
		packages[p.Path()] = p
		return "«" + p.Path() + "»"
	})
	text = compilerName.ReplaceAllString(text, "")
	for _, match := range qualified.FindAllStringSubmatch(text, -1) {
		if name, ok := packages[match[1]].Scope().Lookup(match[2]).(*types.TypeName); !ok || !available(name) {
			return "", false
		}
	}
	return qualified.ReplaceAllStringFunc(text, func(name string) string {
		match := qualified.FindStringSubmatch(name)
		if match[1] == w.pkg.Path() {
			return match[2]
		}
		w.imports[match[1]] = true
		return alias(match[1]) + "." + match[2]
	}), true
}

func (w *writer) doc(key string) string {
	var comment strings.Builder
	for line := range strings.Lines(w.docs[key]) {
		comment.WriteString(strings.TrimRight("// "+line, " \n") + "\n")
	}
	return comment.String()
}

func (w *writer) declare(key, format string, args ...any) {
	fmt.Fprintf(&w.body, "%s%s\n", w.doc(key), fmt.Sprintf(format, args...))
}

// link adds a symbol. In form, %s stands for the qualified name.
func (w *writer) link(name, form string) {
	w.symbols = append(w.symbols, fmt.Sprintf("{%q, "+form+"},\n", name, alias(w.pkg.Path())+"."+name))
}

func (w *writer) member(object types.Object) {
	name := object.Name()
	if fn, ok := object.(*types.Func); ok && fn.Signature().TypeParams() != nil && !w.own {
		return
	}
	if _, ok := object.(*types.TypeName); ok {
		return
	}
	text, ok := w.text(object.Type())
	if !ok {
		w.dropped = append(w.dropped, name)
		return
	}
	switch object := object.(type) {
	case *types.Const:
		w.constant(object, text)
	case *types.Var:
		w.declare(name, "var %s %s", name, text)
		w.link(name, "&%s")
	case *types.Func:
		w.declare(name, "func %s%s", name, strings.TrimPrefix(text, "func"))
		w.linkFunc(object)
	}
}

// linkFunc links a function, or a generic one's instance for each number type that it takes.
func (w *writer) linkFunc(fn *types.Func) {
	parameters := fn.Signature().TypeParams()
	if parameters == nil {
		w.link(fn.Name(), "%s")
		return
	}
	if parameters.Len() > 1 || !isConstraint(parameters.At(0).Constraint()) {
		return
	}
	for _, number := range types.Typ[types.Int : types.Float64+1] {
		if _, err := types.Instantiate(nil, fn.Type(), []types.Type{number}, true); err == nil {
			w.link(fmt.Sprintf("%s[%s]", fn.Name(), number), "%s")
		}
	}
}

func (w *writer) constant(c *types.Const, typeText string) {
	value := c.Val().ExactString()
	switch basic := c.Type().Underlying().(*types.Basic); {
	case slices.Contains([]string{"os", "path/filepath", "runtime"}, w.pkg.Path()):
		value = "$" + c.Name()
		w.link(c.Name(), "%s")
	case basic.Kind() == types.UntypedRune:
		r, _ := constant.Int64Val(c.Val())
		value = fmt.Sprintf("%+q", rune(r))
	case basic.Info()&types.IsFloat != 0:
		value = strings.Replace(value, "/", ".0 / ", 1) + ".0"
	}
	if strings.HasPrefix(typeText, "untyped ") {
		typeText = ""
	} else {
		typeText += " "
	}
	w.declare(c.Name(), "const %s %s= %s", c.Name(), typeText, value)
}

func (w *writer) typeDecl(object *types.TypeName) {
	name := object.Name()
	named, ok := object.Type().(*types.Named)
	if !ok {
		if text, ok := w.text(types.Unalias(object.Type())); ok {
			w.declare(name, "type %s = %s", name, text)
		}
		return
	}
	if !w.own && (named.TypeParams() != nil || isConstraint(named)) {
		return
	}
	heading, _ := w.text(named)
	w.declare(name, "type %s %s", heading, w.underlying(named))
	switch {
	case named.TypeParams() != nil || isConstraint(named):
	case object.Exported():
		w.link(name, "(*%s)(nil)")
	default:
		w.symbols = append(w.symbols, fmt.Sprintf("{%q, &%s.%s},\n", name, alias(w.pkg.Path()), variableOf(object).Name()))
	}
	if !types.IsInterface(named) {
		w.methods(named)
	}
}

func (w *writer) underlying(named *types.Named) string {
	var members []string
	switch t := named.Underlying().(type) {
	case *types.Struct:
		for i := range t.NumFields() {
			members = append(members, w.field(named, t, i))
		}
		return "struct {\n" + strings.Join(members, "") + "}"
	case *types.Interface:
		if !t.IsMethodSet() {
			break
		}
		for m := range t.Methods() {
			text, ok := w.text(m.Type())
			if !ok || !m.Exported() {
				text = "()"
			}
			members = append(members, "\t"+m.Name()+strings.TrimPrefix(text, "func")+"\n")
		}
		return "interface {\n" + strings.Join(members, "") + "}"
	}
	text, _ := w.text(named.Underlying())
	return text
}

func (w *writer) visible(f *types.Var) (string, bool) {
	if !f.Exported() {
		return "", false
	}
	return w.text(f.Type())
}

// field prints a field, or else a stand-in of the same size whose name tells its struct.
func (w *writer) field(owner *types.Named, s *types.Struct, i int) string {
	f, name := s.Field(i), owner.Obj().Name()
	if text, ok := w.visible(f); ok {
		if !f.Embedded() {
			text = f.Name() + " " + text
		}
		return w.doc(name+"."+f.Name()) + "\t" + text + "\n"
	}
	if f.Exported() {
		w.dropped = append(w.dropped, name+"."+f.Name())
	}
	sizes := types.SizesFor("gc", "amd64")
	align := sizes.Alignof(f.Type())
	unit := fmt.Sprint("uint", 8*align)
	switch {
	case !types.Comparable(f.Type()):
		unit = "func()"
	case align == 8:
		unit = "*byte"
	}
	return fmt.Sprintf("\t_%s_%d [%d]%s\n", name, i, sizes.Sizeof(f.Type())/align, unit)
}

// methods prints the exported methods, with those promoted through hidden fields.
func (w *writer) methods(named *types.Named) {
	name := named.Obj().Name()
	receiver := name
	if named.TypeParams() != nil {
		receiver += "[" + named.TypeParams().At(0).Obj().Name() + "]"
	}
	values := types.NewMethodSet(named)
	for m := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method := m.Obj().Name()
		if len(m.Index()) > 1 {
			if _, ok := w.visible(named.Underlying().(*types.Struct).Field(m.Index()[0])); ok {
				continue
			}
		}
		if !token.IsExported(method) {
			continue
		}
		text, ok := w.text(m.Obj().Type())
		if !ok {
			w.dropped = append(w.dropped, name+"."+method)
			continue
		}
		star := "*"
		if values.Lookup(nil, method) != nil {
			star = ""
		}
		w.declare(name+"."+method, "func (%s%s) %s%s", star, receiver, method, strings.TrimPrefix(text, "func"))
	}
}
