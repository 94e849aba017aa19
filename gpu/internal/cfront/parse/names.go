package parse

import (
	"strings"
)

// name is a name as it was written, such as std::vector<int>::size, with what it means.
type name struct {
	text string // the last part: an identifier, "operator+", constructorName or destructorName
	pos  Pos
	from *scope // what the qualifier names, or nil
	// owner is a qualifier that depends on a template's parameter. Nothing is looked up in it.
	owner *ctype

	entity   *entity // nil if it is not declared
	t        *ctype  // if it names a type
	args     []argument
	hasArgs  bool
	converts *ctype // the type in operator T
}

const (
	constructorName = "(constructor)"
	destructorName  = "(destructor)"
	conversionName  = "(conversion)"
)

// Names with template arguments are remembered, since telling a type from an expression
// reads a name twice, and so would read the innermost of n nested ones 2ⁿ times.
type nameKey struct {
	at, packIndex int
	scope         *scope
}

type readName struct {
	name
	end int
}

func (p *parser) atName() bool {
	return p.token().isName() || p.is("operator") || p.is("::") && p.peek(1) != "new" && p.peek(1) != "delete"
}

// name reads a name that may be qualified.
func (p *parser) name() name {
	key := nameKey{p.at, p.packIndex, p.scope}
	if known, ok := p.names[key]; ok {
		p.at = known.end
		return known.name
	}
	defer p.deeper()()
	var n name
	if p.accept("::") {
		n.from = p.global
	}
	n, hadArgs := p.nameAfter(n)
	if hadArgs {
		p.names[key] = readName{n, p.at}
	}
	return n
}

// nameAfter reads the rest of a name, after a qualifier if n has one.
func (p *parser) nameAfter(n name) (_ name, hadArgs bool) {
	for {
		n = p.namePart(n.from, n.owner)
		hadArgs = hadArgs || n.hasArgs
		if !p.is("::") || n.t == nil && n.owner == nil && n.entity != nil && n.entity.namespace == nil {
			return n, hadArgs
		}
		if p.next(); p.is("*") {
			p.unsupported(p.pos(), "pointers to members", "use a lambda")
		}
		n = p.qualifier(n)
	}
}

// qualifier returns what a name means to the name that follows its ::.
func (p *parser) qualifier(n name) name {
	switch {
	case n.owner != nil:
		return name{owner: p.opaque}
	case n.t != nil && n.t.dependent:
		return name{owner: n.t}
	case n.t != nil && n.t.kind == classKind:
		if !p.complete(n.t.class) && n.t.class.state != defining {
			p.sized(n.t, n.pos)
		}
		return name{from: n.t.class.scope}
	case n.t != nil && n.t.kind == enumKind:
		return name{from: n.t.members}
	case n.t != nil:
		p.fail(n.pos, "%s has no members, so :: cannot follow it", n.t)
	case n.entity == nil:
		p.undeclared(n)
	}
	return name{from: n.entity.namespace}
}

func (p *parser) namePart(from *scope, owner *ctype) name {
	n := name{from: from, owner: owner, pos: p.pos()}
	isTemplate := (from != nil || owner != nil) && p.accept("template")
	switch {
	case p.is("operator"):
		p.operatorName(&n)
	case p.accept("~"):
		p.identifier()
		n.text = destructorName
	default:
		n.text = p.identifier().text
		ofClass := from != nil && from.class != nil && from.class.name == n.text || owner != nil && owner.kind == appliedKind && owner.template.name == n.text
		if ofClass && (p.is("(") || p.is(";")) {
			n.text = constructorName
		}
	}
	if owner != nil {
		if p.is("<") && isTemplate {
			p.skipAngles()
		}
		return n
	}
	find := anyNamed(n.text)
	if p.is("::") {
		find = typeNamed(n.text)
	}
	if from != nil {
		n.entity = from.findMember(find)
	} else {
		n.entity = p.scope.find(find)
	}
	p.resolve(&n)
	return n
}

// resolve picks from a pack, and reads template arguments.
func (p *parser) resolve(n *name) {
	e := n.entity
	if e != nil && e.isPack {
		if p.packIndex == 0 || p.packIndex > len(e.pack) {
			p.fail(n.pos, "%s is a pack, and needs ... to expand it", n.text)
		}
		e = e.pack[p.packIndex-1]
		n.entity = e
	}
	if e == nil {
		return
	}
	if n.t = e.typ; !p.is("<") || !e.takesArguments() {
		return
	}
	n.args, n.hasArgs = p.templateArguments(), true
	if e.template != nil {
		n.entity = p.specialize(e.template, n.args, n.pos)
		n.t = n.entity.typ
	}
}

var overloadable = set("+ - * / % ^ & | ~ ! = < > += -= *= /= %= ^= &= |= << >>= <<= == != <= >= && || ++ -- , ->")

func (p *parser) operatorName(n *name) {
	p.expect("operator")
	switch t := p.token(); {
	case t.text == "(" || t.text == "[":
		p.next()
		p.expect(closers[t.text])
		n.text = "operator" + t.text + closers[t.text]
	case t.text == ">" && p.peek(1) == ">":
		p.at += 2
		n.text = "operator>>"
	case overloadable[t.text]:
		n.text = "operator" + p.next().text
	case t.text == "new" || t.text == "delete":
		if n.text = "operator " + p.next().text; p.is("[") {
			p.skip()
			n.text += "[]"
		}
	case strings.HasPrefix(t.text, `"`):
		p.unsupported(t.pos, "user-defined literals", "")
	default:
		n.text, n.converts = conversionName, p.pointers(p.typeSpecifiers())
	}
}

// peekName reads a name without passing it, and returns the index after it too.
func (p *parser) peekName() (name, int) {
	start := p.at
	if p.scope.hasPacks && p.packIndex == 0 { // an expansion may be about to start
		if e := p.scope.lookup(p.token().text); e != nil && e.isPack {
			return name{text: p.token().text, entity: e, t: e.typ}, start + 1
		}
	}
	n := p.name()
	end := p.at
	p.at = start
	return n, end
}

// atType reports whether a type, or a word that can only start a declaration, comes next.
func (p *parser) atType() bool {
	if p.token().keyword {
		return startsSpecifier[p.token().text]
	}
	if !p.atName() {
		return p.is("[") && p.peek(1) == "["
	}
	n, _ := p.peekName()
	return n.t != nil || n.entity != nil && n.entity.template != nil && n.entity.template.kind == classTemplate
}

// afterType returns the index after the one-word type that comes next, or 0 if it is longer.
func (p *parser) afterType() int {
	if p.atName() {
		_, end := p.peekName()
		return end
	}
	switch p.token().text {
	case "typename":
		p.at++
		end := p.afterType()
		p.at--
		return end
	case "decltype":
		return p.tokens[p.at+1].match + 1
	case "void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double":
		return p.at + 1
	}
	return 0
}

// atDeclaration is atType, less casts such as float(i) and dim3{1, 2}.
func (p *parser) atDeclaration() bool {
	if !p.atType() {
		return false
	}
	end := p.afterType()
	switch next := &p.tokens[end]; next.text {
	case "{":
		return false
	case "(":
		inner, after := p.tokens[end+1].text, p.tokens[next.match+1].text
		return (inner == "*" || inner == "&") && (after == "(" || after == "[" || after == "=")
	}
	return true
}
