package parse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type templateKind uint8

const (
	functionTemplate templateKind = iota
	classTemplate
	aliasTemplate
	variableTemplate
	parameterTemplate // a template that is another's parameter
)

// template is a heading, and where the declaration after it starts.
type template struct {
	kind   templateKind
	name   string
	pos    Pos
	params []*templateParam
	scope  *scope // in which it stands
	at     int

	// definition is the declaration that has the body. It may be the template itself.
	definition *template
	partials   []*template
	pattern    []argument // of a partial specialization, or of the class of a member
	patternAt  int
	members    []*template // of a class, defined outside it

	entities  map[string]*entity
	functions map[string]*function // nil for arguments that do not fit
	misfit    *failure             // why the last arguments that were new did not fit
	applied   map[*class]bool      // of a member: the instances that have it
}

type templateParam struct {
	name       string
	index      int
	isValue    bool
	isPack     bool
	isTemplate bool
	typeAt     int // of a value's type
	// fallback is the first token of the default, or 0.
	fallback int
}

// argument is a template's argument: a type, a value, a template, or a pack of those.
type argument struct {
	t         *ctype // the type, or the value's
	isValue   bool
	bits      uint64
	function  *function    // a value that points to one
	overloads *overloadSet // or to one of these, as the parameter's type will tell
	template  *template
	isPack    bool
	pack      []argument

	// A value that depends on a parameter is that parameter itself, or opaque.
	parameter *templateParam
	opaque    bool
	expands   bool
}

func (a argument) dependent() bool {
	return a.parameter != nil || a.opaque || a.t != nil && a.t.dependent || slices.ContainsFunc(a.pack, argument.dependent)
}

func (a argument) isExpansion() bool { return a.expands || a.t != nil && a.t.kind == expansionKind }

func (a argument) String() string {
	switch {
	case a.parameter != nil:
		return a.parameter.name
	case a.opaque:
		return "…"
	case a.function != nil:
		return a.function.displayName()
	case a.isValue && a.t.name == "bool":
		return fmt.Sprint(a.bits != 0)
	case a.isValue && a.t.kind == enumKind:
		return fmt.Sprintf("(%s)%d", a.t, int64(a.bits))
	case a.isValue:
		return fmt.Sprint(int64(a.bits))
	case a.t != nil:
		return a.t.String()
	}
	return a.template.name
}

func spellArguments(args []argument) string {
	texts := make([]string, len(args))
	for i, a := range args {
		texts[i] = shortened(a.String())
	}
	return "<" + strings.Join(texts, ", ") + ">"
}

func keyOf(args []argument) string {
	var key []byte
	for _, a := range args {
		switch {
		case a.isPack:
			key = append(key, "("+keyOf(a.pack)+")"...)
		case a.isValue:
			key = fmt.Appendf(key, "v%d %p %p %t,", a.bits, a.function, a.parameter, a.opaque)
		case a.t != nil:
			key = fmt.Appendf(key, "t%d,", a.t.id)
		default:
			key = fmt.Appendf(key, "%p,", a.template)
		}
	}
	return string(key)
}

func flattened(args []argument) (flat []argument) {
	for _, a := range args {
		if a.isPack {
			flat = append(flat, a.pack...)
		} else {
			flat = append(flat, a)
		}
	}
	return flat
}

// outOfLine is the panic that ends the reading of template <…> T Class<T>::member.
type outOfLine struct{ name }

func (p *parser) templateDeclaration() {
	p.accept("extern")
	p.expect("template")
	if !p.is("<") || p.peek(1) == ">" {
		p.explicitTemplate()
		return
	}
	outer := p.reading
	defer func() { p.scope, p.dependent = outer.scope, outer.dependent }()
	t := p.templateHeading()
	defer func() {
		switch r := recover().(type) {
		case nil:
		case outOfLine:
			if outer.dependent { // a member template: the class's heading came first
				panic(r)
			}
			p.addMember(t, r.name)
		default:
			panic(r)
		}
	}()
	switch key := p.token().text; {
	case key == "template":
		p.templateDeclaration()
	case key == "using":
		p.next()
		t.kind, t.pos, t.name = aliasTemplate, p.pos(), p.identifier().text
		p.expect("=")
		t.at = p.at
		p.declare(t.scope.home(), t.name, &entity{template: t, pos: t.pos})
		p.skipDeclaration()
	case key == "friend" && (p.peek(1) == "class" || p.peek(1) == "struct") && t.scope.class != nil:
		t.scope.class.hasFriends = true
		p.skipDeclaration()
	case key == "struct" || key == "class" || key == "union":
		p.classTemplate(t)
	default:
		p.functionOrVariableTemplate(t)
	}
}

func newTemplate(in *scope) *template {
	return &template{scope: in, entities: map[string]*entity{}, functions: map[string]*function{}}
}

// templateHeading reads <…>, and leaves the parser in a scope of placeholders.
func (p *parser) templateHeading() *template {
	t := newTemplate(p.scope)
	p.scope, p.dependent = p.scope.child(), true
	p.scope.template = true
	outer := p.closer
	p.closer = closesTemplate
	p.expect("<")
	for more := true; more; more = p.accept(",") {
		p.addPlaceholder(t, p.templateParameter())
	}
	p.expect(">")
	t.at, p.closer = p.at, outer
	return t
}

func (p *parser) templateParameter() *templateParam {
	param := &templateParam{}
	if param.isTemplate = p.accept("template"); param.isTemplate {
		p.skipAngles()
	}
	if p.is("class") || p.is("typename") && p.peek(2) != "::" && p.peek(2) != "<" {
		p.next()
		if param.isPack = p.accept("..."); p.token().isName() {
			param.name = p.next().text
		}
	} else {
		param.isValue, param.typeAt = true, p.at
		t := p.typeSpecifiers()
		param.isPack = p.accept("...")
		param.name = p.declarator(&specifiers{t: t}, maybeNamed).text
	}
	if p.accept("=") {
		param.fallback = p.at
		p.skipItem()
	}
	return param
}

func (p *parser) addPlaceholder(t *template, param *templateParam) {
	param.index, t.params = len(t.params), append(t.params, param)
	e := &entity{pos: p.pos()}
	switch {
	case param.isValue:
		e.constant = &argument{isValue: true, parameter: param}
	case param.isTemplate:
		e.template = &template{kind: parameterTemplate, name: param.name}
	default:
		e.typ = p.fresh(ctype{kind: placeholderKind, name: param.name, parameter: param, dependent: true})
	}
	p.scope.add(param.name, e)
}

func (p *parser) addMember(t *template, n name) {
	if n.owner.kind != appliedKind {
		p.unsupported(n.pos, "defining a member of a template's inner class outside that class", "define it inside")
	}
	p.outlineName(t.scope, n.owner.template.name)
	t.name, t.pattern, t.applied = n.text, n.owner.args, map[*class]bool{}
	n.owner.template.members = append(n.owner.template.members, t)
}

func (p *parser) classTemplate(t *template) {
	p.next()
	p.attributes(&specifiers{})
	home := t.scope.home()
	t.kind, t.pos = classTemplate, p.pos()
	if p.peek(1) == "<" || p.peek(1) == "::" {
		n := p.name()
		if n.t == nil || n.t.kind != appliedKind {
			p.unsupported(t.pos, "this kind of partial specialization", "")
		}
		p.outlineName(home, n.text)
		t.name, t.pattern, t.patternAt = n.text, n.t.args, t.at
		n.t.template.partials = append(n.t.template.partials, t)
		p.skipDeclaration()
		return
	}
	t.name = p.identifier().text
	p.outlineName(home, t.name)
	first := t
	if old := home.names[t.name]; old != nil && old.template != nil && p.files.System(old.pos) == p.files.System(t.pos) {
		if first = old.template; first.definition != nil && !p.is(";") {
			p.fail(t.pos, "%s is defined twice: it is already defined %s", t.name, p.lineOf(first.pos))
		}
		if !slices.ContainsFunc(first.params, func(param *templateParam) bool { return param.fallback != 0 }) {
			first.params = t.params
		}
	} else {
		p.declare(home, t.name, &entity{template: t, pos: t.pos})
	}
	if !p.is(";") {
		first.definition = t
	}
	p.skipDeclaration()
}

func (p *parser) functionOrVariableTemplate(t *template) {
	s := p.specifiers()
	d := p.declarator(s, named)
	t.name, t.pos = d.text, d.pos
	if d.t.kind != functionKind {
		if t.kind = variableTemplate; d.hasArgs {
			p.unsupported(d.pos, "specializing a variable template", "specialize a struct")
		}
		p.declare(t.scope.home(), t.name, &entity{template: t, pos: t.pos})
		p.skipDeclaration()
		return
	}
	f := p.makeFunction(s, d)
	if f.template = t; f.bodyAt != 0 {
		t.definition = t
	}
	p.addFunction(f, s, d)
	p.skipDeclaration()
}

// explicitTemplate reads template <> …, which specializes, or template …, which instantiates.
func (p *parser) explicitTemplate() {
	specializes := p.is("<")
	for p.is("<") {
		p.at += 2
		p.accept("template")
	}
	if key := p.token().text; key == "struct" || key == "class" || key == "union" {
		if specializes {
			p.simpleDeclaration(false)
		} else {
			p.skipDeclaration()
		}
		return
	}
	s := p.specifiers()
	d := p.declarator(s, named)
	if d.t.kind != functionKind {
		p.declareVariable(s, d, p.initializer)
		p.expect(";")
		return
	}
	e := d.entity
	if e == nil {
		e = p.scope.lookup(d.text)
	}
	if e == nil || !e.takesArguments() { // a member of an instance of a class
		if !specializes || !p.functionDeclaration(s, d) {
			p.expect(";")
		}
		return
	}
	declared := p.makeFunction(s, d)
	templates := slices.DeleteFunc(slices.Clone(e.functions), func(f *function) bool { return f.template == nil })
	f := p.functionOfType(&overloadSet{functions: templates, args: d.args}, d.t, d.pos)
	if f == nil {
		p.fail(d.pos, "%s%s matches no template of that name", d.text, d.t.spellParams())
	}
	if specializes {
		p.outlineFunction(declared, cmp.Or(d.from, p.scope))
		f.bodyAt, f.specially = 0, true
		p.redeclare(f, declared)
	}
	p.skipDeclaration()
	if p.findBody(f); f.bodyAt != 0 && !declared.system {
		p.use(f, d.pos)
	}
}

// templateArguments reads <…>.
func (p *parser) templateArguments() (args []argument) {
	outer := p.closer
	p.closer = closesTemplate
	p.expect("<")
	for more := !p.is(">"); more; more = p.accept(",") {
		p.expand(func() { args = append(args, p.templateArgument()) })
	}
	p.expect(">")
	p.closer = outer
	return args
}

func (p *parser) templateArgument() (a argument) {
	start := p.at
	if p.atName() {
		if n, end := p.peekName(); n.entity != nil && n.entity.template != nil && !n.hasArgs {
			p.at = end
			return argument{template: n.entity.template, t: n.t}
		}
	}
	if p.atType() {
		if a.t = p.typeName(); p.is(",") || p.is(">") || p.is("...") {
			if p.packIndex == 0 && p.accept("...") {
				a.t = p.derive(expansionKind, a.t)
			}
			return a
		}
		p.at = start
	}
	return p.valueArgument()
}

// valueArgument reads a constant, or passes one that depends on a parameter.
func (p *parser) valueArgument() argument {
	if start := p.at; p.dependent {
		p.skipItem()
		for i := start; i < p.at; i++ {
			e := p.scope.lookup(p.tokens[i].text)
			if !p.tokens[i].isName() || e == nil || !e.dependent() {
				continue
			}
			if expands := p.previous().text == "..."; e.constant != nil && (p.at == start+1 || expands && p.at == start+2) {
				a := *e.constant
				a.expands = expands
				return a
			}
			return argument{isValue: true, opaque: true}
		}
		p.at = start
	}
	a := argument{isValue: true}
	p.apartFromTemporaries(func() {
		v := p.conditional()
		if v.set != nil && len(v.set.functions) > 0 && p.loneFunction(v) == nil {
			a.t, a.overloads = p.ulong, v.set
			return
		} else if v.set != nil {
			a.function = p.onlyFunction(v)
			a.t = p.pointerTo(a.function.t)
			return
		}
		v = p.asScalar(v)
		a.t, a.bits = v.t, p.constant(v, "a template's argument").Bits
	})
	return a
}

func (e *entity) dependent() bool {
	return !e.isPack && e.typ != nil && e.typ.dependent || e.constant != nil && e.constant.dependent() || e.template != nil && e.template.kind == parameterTemplate
}
