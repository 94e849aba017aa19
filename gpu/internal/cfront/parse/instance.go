package parse

import (
	"cmp"
	"fmt"
	"slices"

	"warpbook/gpu/internal/cfront/constant"
)

func entityOf(a argument) *entity {
	switch {
	case a.isPack:
		e := &entity{isPack: true}
		for _, item := range a.pack {
			e.pack = append(e.pack, entityOf(item))
		}
		return e
	case a.isValue:
		return &entity{constant: &a}
	}
	return &entity{typ: a.t, template: a.template}
}

// bound returns the scope in which t's parameters mean the arguments, as many as there are.
func (p *parser) bound(t *template, args []argument) *scope {
	s := t.scope.child()
	s.template = true
	for i, a := range args {
		e := entityOf(a)
		if a.isPack && !t.params[i].isValue {
			e.typ = p.opaque // which tells that it holds types
		}
		s.add(t.params[i].name, e)
	}
	return s
}

// given sorts written arguments into t's parameters.
func (p *parser) given(t *template, args []argument, pos Pos) bindings {
	b := unbound(t)
	for _, param := range t.params {
		if len(args) > 0 && param.isPack {
			b[param], args = &binding{argument{isPack: true, pack: args}, true}, nil
		} else if len(args) > 0 {
			b[param], args = &binding{args[0], true}, args[1:]
		}
	}
	if len(args) > 0 {
		p.fail(pos, "the template %s takes only %d arguments in < >", t.name, len(t.params))
	}
	return b
}

// settle returns an argument for each of t's parameters, from bindings and defaults.
func (p *parser) settle(t *template, b bindings, pos Pos) []argument {
	var args []argument
	for _, param := range t.params {
		var a argument
		read := func(at int, read func()) {
			p.apart(at, p.bound(t, args), func() {
				p.dependent, p.closer = slices.ContainsFunc(args, argument.dependent), closesTemplate
				read()
			})
		}
		switch {
		case b[param] != nil:
			a = b[param].argument
		case param.isPack:
			a.isPack = true
		case param.fallback != 0:
			read(param.fallback, func() { a = p.templateArgument() })
		default:
			p.fail(pos, "nothing says what %s is in the template %s; give it in < >", param.name, t.name)
		}
		switch {
		case a.isPack || a.dependent():
		case param.isValue && !a.isValue:
			p.fail(pos, "the parameter %s of %s needs a value, not the type %s", param.name, t.name, a)
		case param.isValue:
			read(param.typeAt, func() { a = p.valueAs(a, p.declarator(&specifiers{t: p.typeSpecifiers()}, maybeNamed).t, pos) })
		case a.isValue || param.isTemplate && a.template == nil || !param.isTemplate && a.t == nil:
			p.fail(pos, "the parameter %s of %s needs a type, not %s", param.name, t.name, a)
		case param.isTemplate:
			a.t = nil
		default:
			a.template = nil
		}
		args = append(args, a)
	}
	return args
}

func (p *parser) valueAs(a argument, t *ctype, pos Pos) argument {
	switch {
	case t.dependent || a.function != nil:
	case a.overloads != nil:
		if t = p.decayed(t); t.kind == pointerKind && t.elem.kind == functionKind {
			a.function = p.functionOfType(a.overloads, t.elem, pos)
		}
		if a.function == nil {
			p.fail(pos, "no function called %s is a %s", a.overloads.name.text, t)
		}
		a.t, a.overloads = t.bare, nil
	case a.t.isFloat() || t.isFloat() || t.kind == classKind:
		p.fail(pos, "a template's value must be an integer, not %s", t)
	case t.bare == p.boolean:
		a.t, a.bits = p.boolean, min(a.bits, 1)
	default:
		a.t, a.bits = t.bare, constant.Wrap(t.scalar, a.bits)
	}
	return a
}

func (p *parser) countInstance(pos Pos) {
	if p.instances++; p.instances > MaxInstances {
		p.refuse(pos, "the program needs more than %d instances of templates, which is the limit; does a recursion lack its last case?", MaxInstances)
	}
}

// specialize returns what a template of a class, an alias or a variable means with arguments.
func (p *parser) specialize(t *template, written []argument, pos Pos) *entity {
	args, expands := written, slices.ContainsFunc(written, argument.isExpansion)
	if t.kind == parameterTemplate || t.kind == aliasTemplate && expands {
		return &entity{typ: p.opaque}
	}
	if !expands {
		args = p.settle(t, p.given(t, written, pos), pos)
	}
	key, dependent := keyOf(args), slices.ContainsFunc(args, argument.dependent)
	if e := t.entities[key]; e != nil {
		return e
	}
	p.countInstance(pos)
	e := &entity{pos: t.pos}
	switch {
	case t.kind == aliasTemplate:
		p.apart(t.at, p.bound(t, args), func() {
			p.dependent = dependent
			e.typ = p.typeName()
		})
	case t.kind == variableTemplate && dependent:
		e.constant = &argument{isValue: true, opaque: true}
	case t.kind == variableTemplate:
		in := p.bound(t, args).child()
		in.namespace = true
		p.apart(t.at, in, func() { p.simpleDeclaration(false) })
		e = in.names[t.name]
	case dependent:
		e.typ = p.fresh(ctype{kind: appliedKind, template: t, args: flattened(args), dependent: true})
	default:
		c := p.newClass(t.name, t.pos, t.scope)
		c.template, c.args, e.typ = t, flattened(args), c.t
		c.layout.Name = c.String()
	}
	t.entities[key] = e
	return e
}

// instantiateClass defines c from the partial specialization that fits best, or from its template.
func (p *parser) instantiateClass(c *class) {
	chosen, args := c.template.definition, []argument(nil)
	for _, partial := range c.template.partials {
		fitted, ok := p.fitPartial(partial, c)
		if ok && (args == nil || p.deduceArguments(chosen.pattern, partial.pattern, unbound(chosen))) {
			chosen, args = partial, fitted
		}
	}
	if chosen == nil {
		return
	}
	if args == nil {
		args = p.settle(c.template, p.given(c.template, c.args, c.pos), c.pos)
	}
	in := p.bound(chosen, args)
	c.scope.parent, c.scope.hasPacks = in, in.hasPacks
	p.apart(chosen.at, in, func() {
		key, own := p.next().text, &specifiers{}
		p.attributes(own)
		for !p.is("{") && !p.is(":") && !p.is(";") {
			p.skip()
		}
		if !p.is(";") {
			p.defineClass(c, key, own.align)
		}
	})
}

// fitPartial deduces a partial specialization's arguments, and then checks what was opaque.
func (p *parser) fitPartial(partial *template, c *class) (args []argument, ok bool) {
	b := unbound(partial)
	if !p.deduceArguments(partial.pattern, c.args, b) {
		return nil, false
	}
	failed := p.attempt(func() {
		args = p.settle(partial, b, c.pos)
		p.apart(partial.patternAt+1, p.bound(partial, args), func() {
			p.attributes(&specifiers{})
			ok = p.name().t == c.t
		})
	})
	return args, ok && failed == nil
}

// instantiate returns a function template's instance, or nil if the arguments do not fit it.
func (p *parser) instantiate(generic *function, b bindings, pos Pos) (f *function) {
	t := generic.template
	failed := p.attempt(func() {
		args := p.settle(t, b, pos)
		key := keyOf(args)
		if known, ok := t.functions[key]; ok {
			f = known
			return
		}
		p.countInstance(pos)
		t.functions[key] = nil
		f = p.readInstance(generic, t, args)
		f.origin, f.args, f.access, f.class, f.static = t, args, generic.access, generic.class, generic.static
		t.functions[key] = f
	})
	t.misfit = cmp.Or(failed, t.misfit)
	return f
}

// readInstance reads one of a function template's declarations with arguments.
func (p *parser) readInstance(generic *function, t *template, args []argument) (f *function) {
	p.apart(t.at, p.bound(t, args), func() {
		if generic.class != nil && generic.class.closure != nil {
			f = p.lambdaSignature(generic.class)
			return
		}
		s := p.specifiers()
		f = p.makeFunction(s, p.declarator(s, named))
	})
	return f
}

// findBody looks for a definition that came after f was declared or instantiated.
func (p *parser) findBody(f *function) {
	if f.hasBody() || f.specially {
		return
	}
	if f.class != nil {
		p.defineOutOfLine(f.class, f.name)
	}
	if f.origin != nil && f.origin.definition != nil {
		p.redeclare(f, p.readInstance(f, f.origin.definition, f.args))
	}
}

// defineOutOfLine gives an instance of a class the members of one name that its template
// has outside its body.
func (p *parser) defineOutOfLine(c *class, text string) {
	if c.template == nil {
		return
	}
	for _, member := range c.template.members {
		if b := unbound(member); member.name == text && !member.applied[c] && p.deduceArguments(member.pattern, c.args, b) {
			member.applied[c] = true
			p.apart(member.at, p.bound(member, p.settle(member, b, c.pos)), p.declaration)
		}
	}
}

// expand reads one item of a list or, if it ends in ..., reads it once for each element of its pack.
func (p *parser) expand(read func()) {
	if !p.scope.hasPacks {
		read()
		return
	}
	start := p.at
	p.skipItem()
	end := p.at
	p.at = start
	// The ellipsis is last or, in a parameter, before the name.
	ellipsis := p.tokens[end-1].text == "..." || p.tokens[end-2].text == "..." && p.tokens[end-1].isName()
	count := p.packLength(start, end)
	if !ellipsis || count < 0 {
		read()
		return
	}
	p.eachInPack(count, start, read)
	p.at = end
}

func (p *parser) eachInPack(count, start int, read func()) {
	outer := p.packIndex
	for i := range count {
		p.at, p.packIndex = start, i+1
		read()
	}
	p.packIndex = outer
}

// packLength returns that of the first pack that some tokens name, or -1.
func (p *parser) packLength(start, end int) int {
	for i := start; i < end; i++ {
		if t := &p.tokens[i]; t.text == "sizeof" && p.tokens[i+1].text == "..." {
			i = max(i, p.tokens[i+2].match)
		} else if t.isName() || t.text == "auto" {
			text := t.text
			if text == "auto" {
				text = autoName(i)
			}
			if e := p.scope.lookup(text); e != nil && e.isPack {
				return len(e.pack)
			}
		}
	}
	return -1
}

// foldDots returns the index of the ... of a fold that is in the brackets at open, or 0.
func (p *parser) foldDots(open int) int {
	for i := open + 1; p.scope.hasPacks && i < p.tokens[open].match; i = max(i, p.tokens[i].match) + 1 {
		if before := p.tokens[i-1].text; p.tokens[i].text == "..." && (before == "(" || before == "," || precedence[before] > 0 && before != ">") {
			return i
		}
	}
	return 0
}

// fold reads what is inside (pack op ...), (... op pack) or (a op ... op b), if that comes next.
func (p *parser) fold() (value, bool) {
	end, dots := p.tokens[p.at-1].match, p.foldDots(p.at-1)
	if dots == 0 {
		return value{}, false
	}
	var operands []value
	side := func(from, to int) (isPack bool) {
		count := p.packLength(from, to)
		read := func() { operands = append(operands, p.unary()) }
		if p.at = from; count >= 0 {
			p.eachInPack(count, from, read)
		} else if from < to {
			read()
		}
		return count >= 0
	}
	op := &p.tokens[dots+1]
	if dots+1 == end {
		op = &p.tokens[dots-1]
	}
	fromRight := side(p.at, dots-1)
	side(dots+2, end)
	if p.at = end; len(operands) == 0 {
		if op.text == "," {
			return p.nothing(op.pos), true
		} else if op.text != "&&" && op.text != "||" {
			p.fail(op.pos, "this fold with %s has nothing to fold", op.text)
		}
		return value{t: p.boolean, x: p.truth(op.text == "&&"), pos: op.pos}, true
	}
	for n := len(operands); n > 1; n = len(operands) {
		if fromRight {
			operands = append(operands[:n-2], p.operate(op.text, operands[n-2], operands[n-1], op.pos))
		} else {
			operands[1], operands = p.operate(op.text, operands[0], operands[1], op.pos), operands[1:]
		}
	}
	return operands[0], true
}

// libraryClass returns an instance of a template of the standard library that the language itself needs.
func (p *parser) libraryClass(text string, pos Pos, args ...argument) *ctype {
	e := p.global.names["std"].namespace.member(text)
	if e == nil {
		panic(fmt.Sprint("the prelude lacks std::", text))
	}
	if e.template != nil {
		e = p.specialize(e.template, args, pos)
	}
	p.sized(e.typ, pos)
	return e.typ
}
