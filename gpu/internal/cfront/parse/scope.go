package parse

import (
	"maps"
	"slices"

	"warpbook/gpu/internal/cfront/tree"
)

// entity is what a name means. One of the first group of fields is set, except that a
// class's own name is both a type and a template inside an instance.
type entity struct {
	namespace *scope
	typ       *ctype
	template  *template // of classes, aliases or variables
	functions []*function
	variable  *variable
	field     *field
	constant  *argument    // an enumerator, or a template's value parameter
	alias     func() value // a name from a structured binding
	pack      []*entity

	isPack bool
	pos    Pos
	access access
	owner  *class // of a member
}

func (e *entity) takesArguments() bool {
	return e.template != nil || slices.ContainsFunc(e.functions, func(f *function) bool { return f.template != nil })
}

// variable is an object with a name.
type variable struct {
	name string
	pos  Pos
	t    *ctype
	// storage holds it, or its address if it is indirect: a reference, a class passed in
	// memory, or an array of variable length.
	storage  *tree.Var
	indirect bool
	known    *tree.Const // its value, if it is a constant
	owner    *body       // of a local

	defined, used bool
	usedAt        Pos
	class         *class // of a static member
	// initialize is set while the initializer of a system header's global is put off.
	initialize func()
}

// scope is a region in which names are declared.
type scope struct {
	parent *scope
	names  map[string]*entity
	tags   map[string]*entity // classes and enums, which other names may hide
	usings []*scope           // from using namespace

	name      string
	namespace bool
	class     *class
	template  bool // it holds a template's parameters
	hasPacks  bool // it or a parent does
}

func (s *scope) child() *scope { return &scope{parent: s, hasPacks: s.hasPacks} }

func (s *scope) add(text string, e *entity) {
	if s.names == nil {
		s.names = map[string]*entity{}
	}
	s.names[text], s.hasPacks = e, s.hasPacks || e.isPack
}

func (s *scope) addTag(text string, e *entity) {
	if s.tags == nil {
		s.tags = map[string]*entity{}
	}
	s.tags[text] = e
}

// home is where a declaration made in s belongs.
func (s *scope) home() *scope {
	for s.template {
		s = s.parent
	}
	return s
}

func (s *scope) enclosingNamespace() *scope {
	for !s.namespace {
		s = s.parent
	}
	return s
}

// into returns the scope for the rest of a declaration of a member of target: target's,
// with the template parameters that are open in s.
func (s *scope) into(target *scope) *scope {
	if !s.template {
		return target
	}
	moved := *s
	moved.parent = s.parent.into(target)
	moved.hasPacks = moved.hasPacks || moved.parent.hasPacks
	return &moved
}

// prefix is what qualifies a name that is declared in s: "std::chrono::".
func (s *scope) prefix() string {
	switch s = s.home(); {
	case s.class != nil:
		return s.class.String() + "::"
	case s.parent == nil || !s.namespace:
		return ""
	case s.name == "":
		return s.parent.prefix()
	}
	return s.parent.prefix() + s.name + "::"
}

// finder looks a name up in one scope alone.
type finder func(*scope) *entity

func anyNamed(text string) finder {
	return func(s *scope) *entity {
		if e := s.names[text]; e != nil {
			return e
		}
		return s.tags[text]
	}
}

// typeNamed sees through variables and functions, as is done after struct and before ::.
func typeNamed(text string) finder {
	return func(s *scope) *entity {
		if e := s.names[text]; e != nil && (e.typ != nil || e.namespace != nil || e.template != nil || e.isPack) {
			return e
		}
		return s.tags[text]
	}
}

func (s *scope) member(text string) *entity { return s.findMember(anyNamed(text)) }
func (s *scope) lookup(text string) *entity { return s.find(anyNamed(text)) }

// findMember is qualified lookup: in a namespace and those that it uses, or a class and its bases.
func (s *scope) findMember(find finder) *entity {
	e := s.inherited(find)
	if e == nil {
		for _, used := range s.usings {
			e = merged(e, find(used))
		}
	}
	return e
}

func (s *scope) inherited(find finder) *entity {
	e := find(s)
	if e == nil && s.class != nil {
		for _, base := range s.class.bases {
			e = merged(e, base.t.class.scope.inherited(find))
		}
	}
	return e
}

// find is unqualified lookup. The names of a namespace that is used appear in the nearest
// scope that encloses both it and the directive.
func (s *scope) find(find finder) *entity {
	var usings []*scope
	for ; s != nil; s = s.parent {
		usings = append(usings, s.usings...)
		e := s.inherited(find)
		for _, used := range usings {
			if s.namespace && s.encloses(used) {
				e = merged(e, find(used))
			}
		}
		if e != nil {
			return e
		}
	}
	return nil
}

func (s *scope) encloses(inner *scope) bool {
	for inner != nil && inner != s {
		inner = inner.parent
	}
	return inner == s
}

// merged joins overloads. Of other things the first wins.
func merged(a, b *entity) *entity {
	if a == nil {
		return b
	}
	if b == nil || a.functions == nil || b.functions == nil {
		return a
	}
	both := *a
	both.functions = union(a.functions, b.functions)
	return &both
}

func union(a, b []*function) []*function {
	a = slices.Clip(a)
	for _, f := range b {
		if !slices.Contains(a, f) {
			a = append(a, f)
		}
	}
	return a
}

// own lists the names in s, for a spelling hint.
func (s *scope) own() []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(s.names)), maps.Keys(s.tags))
	if s.class != nil {
		for _, base := range s.class.bases {
			all = append(all, base.t.class.scope.own()...)
		}
	}
	slices.Sort(all)
	return all
}

// visible lists the names that can be used in s, the nearest first.
func (s *scope) visible() (all []string) {
	for ; s != nil; s = s.parent {
		all = append(all, s.own()...)
		for _, used := range s.usings {
			all = append(all, used.own()...)
		}
	}
	return all
}

// declare adds a name to a scope. The user's may replace one from a system header, since
// ours declare more than the headers that the user included would.
func (p *parser) declare(in *scope, text string, e *entity) {
	old := in.names[text]
	if old != nil && !p.files.System(old.pos) && (old.typ == nil || old.typ != e.typ) {
		p.fail(e.pos, "%s is declared twice: it is already declared %s", text, p.lineOf(old.pos))
	}
	if in.class != nil {
		e.owner, e.access = in.class, in.class.access
	}
	in.add(text, e)
	p.outlineName(in, text)
}
