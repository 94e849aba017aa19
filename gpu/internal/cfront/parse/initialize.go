package parse

import (
	"slices"

	"warpbook/gpu/internal/cfront/tree"
)

type form uint8

const (
	noInitializer form = iota
	assigned           // = x
	parenthesized      // (x, y)
	directList         // {x, y}
	assignedList       // = {x, y}
)

// initializer is what follows a variable's name, or a type in a cast or after new.
type initializer struct {
	form   form
	values []value
}

func copyOf(v value) initializer {
	if v.braced {
		return initializer{assignedList, v.list}
	}
	return initializer{assigned, []value{v}}
}

func (init initializer) isList() bool { return init.form == directList || init.form == assignedList }

func (init initializer) allZero() bool {
	return init.isList() && !slices.ContainsFunc(init.values, func(v value) bool {
		c, ok := v.x.(*tree.Const)
		return v.braced && !copyOf(v).allZero() || !v.braced && (!ok || c.Bits != 0)
	})
}

func (p *parser) initializer() (init initializer) {
	switch {
	case p.accept("="):
		return copyOf(p.initializerClause())
	case p.is("("):
		init.form = parenthesized
	case p.is("{"):
		init.form = directList
	default:
		return init
	}
	init.values, _ = p.arguments(p.token().text)
	return init
}

// onlyValue returns what initializes a scalar or a reference.
func (p *parser) onlyValue(init initializer, t *ctype) value {
	pos := p.previous().pos
	if init.isList() && (len(init.values) != 1 || !t.referent().isScalar() && (init.values[0].t == nil || init.values[0].t.bare != t.referent().bare)) && t.isReference() {
		return value{braced: true, list: init.values, pos: pos}
	}
	if len(init.values) != 1 {
		p.fail(pos, "%s takes one value, not %d", t, len(init.values))
	}
	return init.values[0]
}

func clearing(place tree.Expr, pos Pos) tree.Stmt {
	return &tree.Clear{At: tree.At{Pos: pos}, Place: place}
}

// initialize returns what starts the life of a t in a place that has no effects.
func (p *parser) initialize(place tree.Expr, t *ctype, init initializer, pos Pos) []tree.Stmt {
	defer p.deeper()()
	switch {
	case t.isReference():
		return []tree.Stmt{store(place, p.passed(p.onlyValue(init, t), t), pos)}
	case t.kind == classKind:
		return p.initializeObject(place, t.bare, init, pos)
	case t.kind == arrayKind:
		return p.initializeArray(place, t, init, pos)
	case init.form == noInitializer:
		return nil
	}
	return []tree.Stmt{store(place, p.scalarFrom(t, init), pos)}
}

func (p *parser) scalarFrom(t *ctype, init initializer) tree.Expr {
	if len(init.values) == 0 {
		return p.constantOf(t, 0)
	}
	v := p.onlyValue(init, t)
	if init.form == parenthesized || init.form == directList {
		if c := p.byConversionFunction(v, t.bare, true); c != nil {
			return p.read(c.apply()).x
		}
		if t.kind == enumKind && init.form == directList && v.t != nil && v.t.isInteger() {
			return p.cast(p.read(v).x, t)
		}
	}
	return p.converted(v, t).x
}

// initializePart is initialize for a member, which may be a bit-field.
func (p *parser) initializePart(place tree.Expr, t *ctype, f *field, init initializer, pos Pos) []tree.Stmt {
	if f != nil && f.width > 0 {
		return []tree.Stmt{p.storeBits(place, f, p.scalarFrom(t, init), pos)}
	}
	return p.initialize(place, t, init, pos)
}

func isText(t *ctype) bool {
	return t.kind == arrayKind && t.elem.kind == numberKind && t.elem.rank == 1
}

func (p *parser) initializeArray(place tree.Expr, t *ctype, init initializer, pos Pos) []tree.Stmt {
	switch {
	case len(init.values) == 1 && init.values[0].isString && isText(t):
		return p.initializeText(place, t, init.values[0])
	case init.isList():
		return p.initializeAggregate(place, t, init.values, pos)
	case len(init.values) > 0:
		p.fail(pos, "an array takes its first values from a list in braces; to copy one, use a loop or memcpy")
	case init.form == parenthesized:
		return p.initializeAggregate(place, t, nil, pos)
	}
	if c := t.innermost().class; c == nil || !c.constructs {
		return nil
	}
	return p.eachElement(t, pos, false, func(t *ctype, element func(tree.Expr) tree.Expr) []tree.Stmt {
		return p.initialize(element(place), t, init, pos)
	})
}

func (p *parser) initializeText(place tree.Expr, t *ctype, text value) []tree.Stmt {
	if text.t.count > t.count {
		p.fail(text.pos, "this string needs %d chars with its final zero, but the array has %d", text.t.count, t.count)
	}
	start := p.pointee(p.addressOf(place, p.pointerTo(text.t)), text.t, "", text.pos)
	return []tree.Stmt{clearing(place, text.pos), store(start, text.x, text.pos)}
}

func (p *parser) initializeObject(place tree.Expr, t *ctype, init initializer, pos Pos) []tree.Stmt {
	c := t.class
	p.sized(t, pos)
	if member, ok := place.(*tree.Member); !ok || member.Field.Name != "" {
		if at := slices.IndexFunc(c.virtuals, func(f *function) bool { return f.pure }); at >= 0 {
			p.fail(pos, "%s is abstract: it has no body for %s", c, c.virtuals[at].name)
		}
	}
	if len(init.values) == 1 && init.values[0].isClass() && p.baseDistance(init.values[0].t.class, c) >= 0 && (c.aggregate || init.values[0].t.class == c) {
		return p.buildIn(place, p.copied(init.values[0], t))
	}
	switch {
	case init.form == assigned:
		return p.buildIn(place, p.converted(init.values[0], t))
	case init.isList() && c.aggregate:
		return p.initializeAggregate(place, t, init.values, pos)
	case init.isList() && c.isInitializerList():
		return p.initializeList(place, t, init.values, pos)
	case init.form == noInitializer && !c.constructs:
		return nil
	}
	call := p.constructorFor(c, init, pos)
	if call == nil && len(init.values) == 1 {
		if made := p.byConversionFunction(init.values[0], t, true); made != nil {
			return p.buildIn(place, made.apply())
		}
	}
	if call == nil {
		p.noneFits(c.constructors, nil, nil, init.values, pos)
	}
	if !call.f.defaulted || len(call.args) > 0 || init.form == noInitializer {
		return p.buildIn(place, p.constructed(call, pos))
	}
	var stmts []tree.Stmt // T() zeroes what no constructor of the user's sets
	if c.bits > 0 {
		stmts = append(stmts, clearing(place, pos))
	}
	if c.constructs {
		stmts = append(stmts, p.buildIn(place, p.constructed(call, pos))...)
	}
	return stmts
}

type constructing uint8

const (
	directly   constructing = iota
	converting              // implicitly, from one value: no explicit constructor, and no second conversion
	fromInitializerList
)

func (c *class) isInitializerList() bool {
	return c != nil && c.template != nil && c.name == "initializer_list"
}

func (p *parser) bestConstructor(c *class, args []value, how constructing, pos Pos) *candidate {
	var all []*candidate
	for _, f := range c.constructors {
		takesList := len(f.params) > 0 && f.t.params[0].referent().class.isInitializerList()
		// Braces for a copy constructor would ask the same question again.
		circular := f.takes() != voidKind && len(args) == 1 && args[0].braced
		if how == converting && f.explicit || how == fromInitializerList && !takesList || circular && !c.aggregate && len(args[0].list) == 1 {
			continue
		}
		if found := p.viable(f, nil, nil, args, how != converting, pos); found != nil {
			all = append(all, found)
		}
	}
	if best, rival := p.best(all); rival == nil {
		return best
	} else if how == directly {
		p.choose(all, args, pos)
	}
	return nil
}

func (p *parser) constructorFor(c *class, init initializer, pos Pos) *candidate {
	if init.isList() && len(init.values) > 0 {
		if call := p.bestConstructor(c, []value{{braced: true, list: init.values, pos: pos}}, fromInitializerList, pos); call != nil {
			return call
		}
	}
	return p.bestConstructor(c, init.values, directly, pos)
}

// constructed is the object that a constructor makes.
func (p *parser) constructed(call *candidate, pos Pos) value {
	f, t := call.f, call.f.class.t
	if f.defaulted && !f.deleted && len(call.args) == 1 && !f.class.copies {
		return p.read(call.args[0].apply())
	}
	args := p.argumentsOf(call, pos)
	return value{t: t, pos: pos, build: func(place tree.Expr) []tree.Stmt {
		return p.discard(p.invoke(f, &value{t: t, category: lvalue, x: place, pos: pos}, args, pos, true))
	}}
}

// copied returns a prvalue of a class, from an object of that class or of one derived from it.
func (p *parser) copied(v value, t *ctype) value {
	if v.category == prvalue && v.t.bare == t {
		return v
	}
	if p.sized(t, v.pos); !p.inMemory(t) {
		return p.read(p.asBase(v, t.class))
	}
	if !t.class.copies {
		x := p.asBase(v, t.class).x
		return value{t: t, pos: v.pos, build: func(place tree.Expr) []tree.Stmt { return []tree.Stmt{store(place, x, v.pos)} }}
	}
	call := p.bestConstructor(t.class, []value{v}, directly, v.pos)
	if call == nil {
		p.fail(v.pos, "no constructor of %s can copy a %s", t, v.t)
	}
	return p.constructed(call, v.pos)
}

// made is what T(…) and T{…} mean.
func (p *parser) made(t *ctype, init initializer, pos Pos) value {
	if t.isScalar() {
		return value{t: t.bare, pos: pos, x: p.scalarFrom(t, init)}
	}
	// The arguments are converted now, for a place that is known later.
	pointer := p.temporary(lower(p.pointerTo(t)))
	pointer.Reference = true
	stmts := p.initialize(p.pointee(ref(pointer, pos), t.bare, "", pos), t, init, pos)
	return value{t: t, pos: pos, build: func(place tree.Expr) []tree.Stmt {
		return append([]tree.Stmt{declare(pointer, p.addressOf(place, p.pointerTo(t)), pos)}, stmts...)
	}}
}

// fromList returns how a list in braces converts to a type, or nil.
func (p *parser) fromList(v value, to *ctype) *conversion {
	init := copyOf(v)
	c := &conversion{apply: func() value { return p.made(to, init, v.pos) }}
	switch {
	case to.isScalar() && len(v.list) == 1 && !v.list[0].braced:
		return p.implicitly(v.list[0], to, true)
	case to.isScalar() && len(v.list) == 0:
	case to.kind == arrayKind && len(v.list) <= to.count, to.class.isInitializerList():
		elem := to.elem
		if c.isList = to.kind == classKind; c.isList {
			elem = to.class.args[0].t
		}
		for _, item := range v.list {
			each := p.implicitly(item, elem, true)
			if each == nil {
				return nil
			}
			c.rank = max(c.rank, each.rank)
		}
	case to.kind != classKind || !p.complete(to.class):
		return nil
	default:
		fits := false
		_ = p.attempt(func() {
			p.withoutEvaluating(func() value {
				if to.class.aggregate {
					p.made(to, init, v.pos)
				}
				fits = to.class.aggregate || p.constructorFor(to.class, init, v.pos) != nil
				return p.nothing(v.pos)
			})
		})
		if c.rank = userDefined; !fits {
			return nil
		}
	}
	return c
}

// initializeList puts the items of a std::initializer_list in an array of their own.
func (p *parser) initializeList(place tree.Expr, t *ctype, items []value, pos Pos) []tree.Stmt {
	fields := t.class.fields
	array := p.inPlace(p.made(p.arrayOf(t.class.args[0].t, len(items)), initializer{assignedList, items}, pos))
	return []tree.Stmt{
		store(&tree.Member{X: place, Field: fields[0].storage}, p.addressOf(array.x, fields[0].t), pos),
		store(&tree.Member{X: place, Field: fields[1].storage}, p.constantOf(p.ulong, uint64(len(items))), pos),
	}
}
