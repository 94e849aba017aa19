package lower

import (
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"reflect"
	"slices"
	"weak"

	"warpbook/internal/cell/host"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/typecheck"
)

// binding is what a global variable, a function or a type is at run time. The program
// holds it for as long as it has a name. Once that means something else, only the code that
// mentions it does, so the garbage collector decides when an old array goes.
type binding struct {
	object    types.Object
	address   reflect.Value // of a variable
	instances []*instance   // of a function
	uses      []*binding    // what a function's body mentions
}

// binding returns the binding of an object, which it makes if need be.
func (p *Program) binding(object types.Object) *binding {
	b := p.bindings[object].Value()
	if b == nil {
		b = &binding{object: object}
		p.bindings[object] = weak.Make(b)
	}
	p.held[object] = b
	return b
}

func (p *Program) address(v *types.Var) reflect.Value {
	b := p.binding(v)
	if !b.address.IsValid() {
		b.address = reflect.New(p.layout(v.Type()))
	}
	return b.address
}

// mentions returns the bindings of what the cells have declared that is used under root.
func (p *Program) mentions(root ast.Node, info *types.Info) (list []*binding) {
	for _, object := range p.notebook.GlobalsUnder(root, info) {
		list = append(list, p.binding(object))
	}
	return list
}

// addresses returns those of the variables among some bindings.
func addresses(bindings iter.Seq[*binding]) (list []reflect.Value) {
	for b := range bindings {
		if b.address.IsValid() {
			list = append(list, b.address)
		}
	}
	return list
}

// live yields the bindings that have not been collected.
func (p *Program) live(yield func(*binding) bool) {
	for _, pointer := range p.bindings {
		if b := pointer.Value(); b != nil && !yield(b) {
			return
		}
	}
}

// Collect lets go of what has lost its name, and forgets what has been collected since.
// It must be called between cells.
func (p *Program) Collect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := len(p.held)
	for object := range p.held {
		if receiverOf(object) == nil && object.Pkg() == p.notebook.Package && !p.isNamed(object) {
			delete(p.held, object)
			p.unloadMethods(object)
		}
	}
	if len(p.held) < count {
		p.dropOldMethods()
	}
	if len(p.held) == len(p.bindings) {
		return
	}
	for object, pointer := range p.bindings {
		if p.held[object] == nil && pointer.Value() == nil {
			delete(p.bindings, object)
			p.notebook.Forget(object)
		}
	}
}

func (p *Program) unloadMethods(object types.Object) {
	if _, isType := object.(*types.TypeName); !isType {
		return
	}
	for _, t := range []types.Type{object.Type(), types.NewPointer(object.Type())} {
		if e, ok := p.types.At(t).(*typeEntry); ok {
			e.Unload()
		}
	}
}

func (p *Program) isNamed(object types.Object) bool {
	return p.notebook.Names()[object.Name()] == object
}

// receiverOf returns the type that a method is declared on, or nil if object is no method.
func receiverOf(object types.Object) *types.Named {
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named, ok := typecheck.Deref(fn.Signature().Recv().Type()).(*types.Named); ok {
			return named.Origin()
		}
	}
	return nil
}

// dropOldMethods frees the old variables that only methods of old types use. The collector
// cannot: a type, and so its methods, is never freed. So this marks what the names lead to.
// It misses a value in a channel or inside a library, whose method then fails if it is called.
func (p *Program) dropOldMethods() {
	var holders []*binding
	for object, b := range p.held {
		if named := receiverOf(object); named != nil && object.Pkg() == p.notebook.Package && !p.isNamed(named.Obj()) && p.usesOldVariable(b, map[*binding]bool{}) {
			holders = append(holders, b)
		}
	}
	if holders == nil {
		return
	}
	marked := p.mark()
	for _, b := range holders {
		if marked != nil && !marked[b] {
			p.dropMethod(b)
		}
	}
}

func (p *Program) usesOldVariable(b *binding, seen map[*binding]bool) bool {
	if seen[b] {
		return false
	}
	seen[b] = true
	if _, isVariable := b.object.(*types.Var); isVariable {
		return !p.isNamed(b.object)
	}
	return slices.ContainsFunc(b.uses, func(used *binding) bool { return p.usesOldVariable(used, seen) })
}

func (p *Program) dropMethod(b *binding) {
	name := receiverOf(b.object).Obj().Name()
	for _, in := range b.instances {
		in.slot.Set(&machine.Code{Type: in.slot.Call.Type(), Native: func([]reflect.Value) []reflect.Value {
			host.Fail("UsageError", "this value is of an earlier type %s, whose method %s used variables that are gone; run the cell that made the value again", name, b.object.Name())
			return nil
		}})
	}
	b.uses = nil
	p.notebook.Forget(b.object)
}

// mark returns the bindings that the names lead to, or nil if a running goroutine is in the way.
func (p *Program) mark() map[*binding]bool {
	m := marker{Program: p, marked: map[*binding]bool{}, walked: map[types.Type]bool{}}
	for object, b := range p.held {
		if p.isNamed(object) {
			m.visit(b)
		}
	}
	for count := 0; count < len(m.marked); {
		count = len(m.marked)
		reached := machine.Renew(addresses(maps.Keys(m.marked)))
		if reached == nil {
			return nil
		}
		for code := range reached.Codes {
			uses, _ := code.Keep.([]*binding)
			m.visit(uses...)
		}
		p.types.Iterate(func(t types.Type, entry any) {
			if reached.Types[entry.(*typeEntry).Type] {
				m.visitType(t)
			}
		})
	}
	return m.marked
}

type marker struct {
	*Program
	marked map[*binding]bool
	walked map[types.Type]bool
}

func (m marker) visit(bindings ...*binding) {
	for _, b := range bindings {
		if b != nil && !m.marked[b] {
			m.marked[b] = true
			m.visitType(b.object.Type())
			m.visit(b.uses...)
		}
	}
}

func (m marker) visitType(t types.Type) {
	m.notebook.Walk(t, m.walked, func(t types.Type) {
		if named, ok := t.(*types.Named); ok {
			for method := range named.Origin().Methods() {
				m.visit(m.held[method])
			}
		}
	})
}
