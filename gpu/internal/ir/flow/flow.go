// Package flow finds what a kernel does to each of its arrays.
//
// It is an inclusion-based points-to analysis (Andersen's). It ignores the order of
// statements, but tells the fields of a struct apart, and each call of a function from the
// others. It can afford to walk a function again at each call, since the front ends limit
// the size of a kernel by that measure.
package flow

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// Observer hears what happens to threads' variables, some of which a language forbids.
// It may hear one thing several times.
type Observer interface {
	// Changed is a store to, or an atomic on, a variable or a part of it.
	Changed(pos source.Pos, v *ir.Var, use ir.Use)
	// Outlived is holder coming to refer to target, whose scope ends first. A nil holder
	// is a function's result.
	Outlived(pos source.Pos, target, holder *ir.Var)
}

// object is a piece of memory: a variable in one call, or the elements of an array.
type object struct {
	variable *ir.Var
	scope    *scope
	holds    []edge

	use  *ir.Use // of a global or shared array
	unit *int
	// exposed marks a variable whose Raw has been taken, so that it may hold any bytes.
	exposed bool
}

// location is an object, or the field of it that a path such as "2.0." names. All
// elements of an array are one location.
type location struct {
	object *object
	path   string
}

// edge says that the pointer or slice at a path in some value may refer to a location.
type edge struct {
	path string
	to   location
}

// scope is a list of statements in one call.
type scope struct {
	outer *scope
	inner map[scopeKey]*scope
	// objects has the variables of the list.
	objects map[*ir.Var]*object
	// result collects what a function returns. It is set in a function's outermost scope.
	result *object
}

type scopeKey struct {
	stmt   ir.Stmt
	branch int
	call   *ir.Call
}

func (s *scope) enter(key scopeKey) *scope {
	if s.inner == nil {
		s.inner = map[scopeKey]*scope{}
	}
	if s.inner[key] == nil {
		s.inner[key] = &scope{outer: s, result: s.result}
	}
	return s.inner[key]
}

func (s *scope) declare(v *ir.Var) *object {
	if s.objects == nil {
		s.objects = map[*ir.Var]*object{}
	}
	if s.objects[v] == nil {
		s.objects[v] = &object{variable: v, scope: s}
	}
	return s.objects[v]
}

// encloses reports whether s is inner, or is around it.
func (s *scope) encloses(inner *scope) bool {
	for ; inner != nil; inner = inner.outer {
		if inner == s {
			return true
		}
	}
	return false
}

type analysis struct {
	observer Observer
	root     *scope
	live     map[*ir.Var]*object // there is no recursion, so a variable has one object at a time
	shared   map[*ir.Shared]*object
	changed  bool
	// anywhere is what a Raw of unknown origin points into, and locals what one into a variable does.
	anywhere, locals *object
}

// Analyze sets the Use of each of a kernel's arrays, and the Unit of those that Raws reach.
// It returns what the kernel may do to any other memory. The observer may be nil.
func Analyze(k *ir.Kernel, observer Observer) (elsewhere Reach) {
	a := &analysis{observer: observer, root: &scope{}, live: map[*ir.Var]*object{}, shared: map[*ir.Shared]*object{}}
	a.root.result = &object{scope: a.root}
	a.anywhere, a.locals = &object{use: &elsewhere.Use, unit: &elsewhere.Unit}, &object{use: new(ir.Use), unit: new(int)}
	for _, p := range k.Params {
		if p.Var.Of.Kind == ir.Slice {
			a.objectOf(p.Var).holds = []edge{{to: location{object: &object{use: &p.Use, unit: &p.Unit}}}}
		}
	}
	for _, s := range k.Shared {
		a.shared[s] = &object{use: &s.Use, unit: &s.Unit}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		a.statements(k.Body, a.root)
	}
	elsewhere.spread(k)
	return elsewhere
}

func (a *analysis) objectOf(v *ir.Var) *object {
	if a.live[v] == nil {
		a.live[v] = a.root.declare(v) // a parameter of the kernel
	}
	return a.live[v]
}

func (a *analysis) statements(list []ir.Stmt, in *scope) {
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Declare:
			a.live[s.Var] = in.declare(s.Var)
			a.store(location{object: a.live[s.Var]}, a.value(s.Value, in), s.Pos)
		case *ir.Assign:
			a.assign(s, in)
		case *ir.Return:
			a.store(location{object: in.result}, a.value(s.Value, in), s.Pos)
		case *ir.Eval:
			if atomic, ok := s.X.(*ir.Atomic); ok {
				a.atomic(atomic, 0, in)
			} else {
				a.value(s.X, in)
			}
		case *ir.If:
			a.value(s.Cond, in)
			a.statements(s.Then, in.enter(scopeKey{stmt: s}))
			a.statements(s.Else, in.enter(scopeKey{stmt: s, branch: 1}))
		case *ir.Loop:
			loop := in.enter(scopeKey{stmt: s})
			a.statements(s.Init, loop)
			a.value(s.Cond, loop)
			a.statements(s.Body, loop.enter(scopeKey{stmt: s}))
			a.statements(s.Post, loop.enter(scopeKey{stmt: s, branch: 1}))
		case *ir.Block:
			a.statements(s.Body, in.enter(scopeKey{stmt: s}))
		default:
			for _, e := range s.Exprs() {
				a.value(e, in)
			}
		}
	}
}

func (a *analysis) assign(s *ir.Assign, in *scope) {
	use := ir.Writes
	if s.Op != "" {
		use |= ir.Reads
	}
	edges := a.value(s.Value, in)
	for _, at := range a.locations(s.Place, in) {
		a.access(at.object, use, s.Pos)
		a.store(at, edges, s.Pos)
	}
}

func (a *analysis) access(o *object, use ir.Use, pos source.Pos) {
	if o.use != nil {
		*o.use |= use
	} else if use != ir.Reads && a.observer != nil {
		a.observer.Changed(pos, o.variable, use)
	}
}

func (a *analysis) store(at location, edges []edge, pos source.Pos) {
	for _, e := range edges {
		e.path = at.path + e.path
		if slices.Contains(at.object.holds, e) {
			continue
		}
		if target := e.to.object; target.scope != nil && !target.scope.encloses(at.object.scope) {
			a.observer.Outlived(pos, target.variable, at.object.variable)
			continue
		}
		at.object.holds, a.changed = append(at.object.holds, e), true
	}
}

// locations returns where a place may be.
func (a *analysis) locations(place ir.Expr, in *scope) []location {
	switch e := place.(type) {
	case *ir.Var:
		return []location{{object: a.objectOf(e)}}
	case *ir.Vector:
		return a.locations(e.Last, in)
	case *ir.Member:
		found := a.locations(e.X, in)
		for i := range found {
			found[i].path += fieldPath(e.Field)
		}
		return found
	case *ir.Pointee:
		return a.pointee(e, in)
	case *ir.Index:
		a.value(e.I, in)
		return a.elements(e.X, in)
	}
	return targets(a.value(place.(*ir.Deref).X, in))
}

// elements returns where the elements of a slice, or of an array that is a place, may be.
func (a *analysis) elements(x ir.Expr, in *scope) []location {
	if x.Type().Kind == ir.Array {
		return a.locations(x, in)
	}
	return targets(a.value(x, in))
}

func fieldPath(i int) string { return fmt.Sprint(i, ".") }

func targets(edges []edge) []location {
	var found []location
	for _, e := range edges {
		if !slices.Contains(found, e.to) {
			found = append(found, e.to)
		}
	}
	return found
}

func pointersTo(locations []location) []edge {
	edges := make([]edge, len(locations))
	for i, at := range locations {
		edges[i].to = at
	}
	return edges
}

// under returns the edges of the part of a value at a path.
func under(edges []edge, path string) []edge {
	var found []edge
	for _, e := range edges {
		if rest, ok := strings.CutPrefix(e.path, path); ok {
			found = append(found, edge{rest, e.to})
		}
	}
	return found
}

// value notes what evaluating e reads, and returns what its result may refer to.
func (a *analysis) value(e ir.Expr, in *scope) []edge {
	if ir.IsPlace(e) {
		var edges []edge
		for _, at := range a.locations(e, in) {
			a.access(at.object, ir.Reads, source.Pos{})
			edges = append(edges, under(at.object.holds, at.path)...)
			edges = append(edges, a.unknownRaws(at.object, e.Type())...)
		}
		return edges
	}
	switch e := e.(type) {
	case nil:
		return nil
	case *ir.Shared:
		return []edge{{to: location{object: a.shared[e]}}}
	case *ir.Addr:
		return pointersTo(a.locations(e.X, in))
	case *ir.Reslice:
		for _, bound := range e.Operands()[1:] {
			a.value(bound, in)
		}
		return pointersTo(a.elements(e.X, in))
	case *ir.Member:
		return under(a.value(e.X, in), fieldPath(e.Field))
	case *ir.Index:
		a.value(e.I, in)
		return a.value(e.X, in)
	case *ir.AddressOf:
		return a.addressOf(e.X, in)
	case *ir.Advance:
		a.value(e.I, in)
		return a.value(e.X, in)
	case *ir.Convert:
		if a.value(e.X, in); e.To == ir.Raw {
			return pointersTo([]location{{object: a.anywhere}})
		}
		return nil
	case *ir.Composite:
		return a.composite(e, in)
	case *ir.Call:
		return a.call(e, in)
	case *ir.Atomic:
		a.atomic(e, ir.Fetches, in)
		return nil
	}
	for _, operand := range e.Operands() {
		a.value(operand, in)
	}
	return nil
}

func (a *analysis) composite(e *ir.Composite, in *scope) []edge {
	var edges []edge
	for i, elem := range e.Elems {
		for _, inner := range a.value(elem, in) {
			if e.Of.Kind == ir.Struct {
				inner.path = fieldPath(i) + inner.path
			}
			edges = append(edges, inner)
		}
	}
	return edges
}

func (a *analysis) call(e *ir.Call, in *scope) []edge {
	args := make([][]edge, len(e.Args))
	for i, arg := range e.Args {
		args[i] = a.value(arg, in)
	}
	callee := in.enter(scopeKey{call: e})
	if callee.result == in.result {
		callee.result = &object{scope: in}
	}
	for i, param := range e.Func.Params {
		a.live[param] = callee.declare(param)
		a.store(location{object: a.live[param]}, args[i], e.Pos)
	}
	a.statements(e.Func.Body, callee)
	return callee.result.holds
}

func (a *analysis) atomic(e *ir.Atomic, use ir.Use, in *scope) {
	for _, arg := range e.Args {
		a.value(arg, in)
	}
	for _, at := range targets(a.value(e.Ptr, in)) {
		a.access(at.object, use|e.Op.Use(), e.Pos)
	}
}
