package parse

import "warpbook/gpu/internal/cfront/tree"

const anyCast = "a cast"

// namedCast reads static_cast<T>(x) and its like.
func (p *parser) namedCast() value {
	word := p.next()
	if word.text == "dynamic_cast" {
		p.unsupported(word.pos, "dynamic_cast", "use static_cast, or a virtual function")
	}
	p.expect("<")
	outer := p.closer
	p.closer = closesTemplate
	to := p.typeName()
	p.closer = outer
	p.expect(">")
	var v value
	p.bracketed("(", func() { v = p.expression() })
	return p.explicitly(word.text, v, to, word.pos)
}

// explicitly converts as a cast of some kind does.
func (p *parser) explicitly(how string, v value, to *ctype, pos Pos) value {
	if how == anyCast || how == "static_cast" {
		if result, ok := p.staticCast(v, to, pos); ok {
			return result
		}
	}
	if v = p.typed(v); how != "static_cast" {
		if to.isReference() && v.category != prvalue {
			return p.reinterpreted(v, to)
		}
		from := p.read(v)
		isAddress := func(t *ctype) bool { return t.isPointer() || t.isInteger() || t.kind == enumKind }
		if from.t.isPointer() && isAddress(to) || isAddress(from.t) && to.isPointer() || from.t == to.bare {
			return value{t: to.bare, pos: pos, x: p.cast(from.x, to)}
		}
	}
	hint := ""
	if how == "static_cast" && p.decayed(v.t).isPointer() && to.isPointer() {
		hint = "; between unrelated pointers use reinterpret_cast"
	}
	p.fail(pos, "%s cannot turn %s into %s%s", how, v.t, to, hint)
	return value{}
}

func (p *parser) reinterpreted(v value, reference *ctype) value {
	result := p.resultValue(reference, v.pos)
	if result.x = v.x; v.t.bare != reference.elem.bare || reference.elem.quals&isVolatile != 0 {
		name := ""
		if index, ok := v.x.(*tree.Index); ok {
			name = index.Name
		}
		result.x = p.pointee(p.cast(p.addressOf(v.x, p.pointerTo(v.t)), p.pointerTo(result.t)), result.t, name, v.pos)
	}
	return result
}

func (p *parser) staticCast(v value, to *ctype, pos Pos) (value, bool) {
	switch {
	case to.kind == voidKind:
		if v.t != nil && v.t.isScalar() && v.category == prvalue { // so that an error code counts as read
			return value{t: p.void, pos: pos, x: &tree.Convert{To: tree.Void.Type(), X: v.x}}, true
		}
		return value{t: p.void, pos: pos, x: after(p.discard(v), nil)}, true
	case to.isReference():
		return p.castToReference(v, to)
	case to.kind == classKind && v.isClass() && v.t.class == to.class:
		return p.copied(v, to.bare), true
	case to.kind == classKind:
		return p.made(to, initializer{parenthesized, []value{v}}, pos), true
	}
	c := p.byConversionFunction(v, to.bare, true)
	if c == nil {
		c = p.implicitly(v, to, true)
	}
	if c != nil {
		result := p.read(c.apply())
		result.pos = pos
		return result, true
	}
	from := p.asScalar(v)
	isNumber := func(t *ctype) bool { return t.kind == numberKind || t.kind == enumKind }
	switch pointers := from.t.kind == pointerKind && to.kind == pointerKind; {
	case isNumber(from.t) && isNumber(to), pointers && from.t.elem.kind == voidKind:
		return value{t: to.bare, pos: pos, x: p.cast(from.x, to)}, true
	case pointers && from.t.elem.kind == classKind && to.elem.kind == classKind && p.baseDistance(to.elem.class, from.t.elem.class) > 0:
		return p.movedPointer(from, to.bare, -baseOffset(to.elem.class, from.t.elem.class)), true
	}
	return value{}, false
}

func (p *parser) castToReference(v value, to *ctype) (value, bool) {
	moved := v
	if to.kind == rvalueKind && v.category == lvalue {
		moved.category = xvalue
	}
	result := p.resultValue(to, v.pos)
	if c := p.bindReference(moved, to, true); c != nil {
		result.x = c.apply().x
		return result, true
	}
	if v.isClass() && to.elem.kind == classKind && v.category != prvalue && p.baseDistance(to.elem.class, v.t.class) > 0 {
		base := value{x: p.addressOf(v.x, p.pointerTo(v.t)), pos: v.pos}
		result.x = p.pointee(p.movedPointer(base, p.pointerTo(to.elem), -baseOffset(to.elem.class, v.t.class)).x, to.elem, "", v.pos)
		return result, true
	}
	return value{}, false
}
