package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/typecheck"
)

// dynamic returns t, ready to be the type of a value in an interface.
func (l *loader) dynamic(t types.Type) *machine.Type {
	l.reify(t)
	return l.entry(t).Type
}

// reify returns the type that a compiled program would have for t, making it if need be.
func (l *loader) reify(t types.Type) reflect.Type {
	e := l.entry(t)
	if e.Plain {
		return e.Layout
	}
	if e.dynamic != nil {
		return e.dynamic
	}
	switch e.source.(type) {
	case *types.Named, *types.Struct, *types.Interface:
		l.forge(e)
	default:
		if composed := compose(e.source, l.reify); e.dynamic == nil {
			l.setDynamic(e, composed, nil)
		}
	}
	return e.dynamic
}

func (l *loader) setDynamic(e *typeEntry, dynamicType reflect.Type, methods *[]machine.Method) {
	e.dynamic = dynamicType
	l.undo = append(l.undo, func() { e.dynamic = nil })
	l.publish = append(l.publish, func() {
		if methods == nil {
			methods = new([]machine.Method)
		}
		e.Reify(dynamicType, *methods)
	})
}

// forge makes a type that may have a name, fields and methods, and the pointer to it.
func (l *loader) forge(e *typeEntry) {
	t, pkgPath := e.source, ""
	if named, ok := t.(*types.Named); ok {
		pkgPath = named.Obj().Pkg().Path()
	}
	pointer := l.entry(types.NewPointer(t))
	onValue, onPointer := l.methodSet(t), l.methodSet(pointer.source)
	forged := forge.New(e.Layout, printedName(t), pkgPath, len(onValue))
	forgedPointer := forged.Pointer(len(onPointer))
	var values, pointers []machine.Method
	l.setDynamic(e, forged.Reflect(), &values)
	l.setDynamic(pointer, forgedPointer.Reflect(), &pointers)

	switch underlying := t.Underlying().(type) {
	case *types.Basic:
	case *types.Interface:
		if e.Requires == nil {
			for m := range underlying.Methods() {
				e.Requires = append(e.Requires, machine.Method{Name: l.methodKey(m), Signature: l.entry(m.Type()).Type})
			}
		}
	case *types.Struct:
		if compiled(underlying) == nil && underlying.NumFields() > 0 {
			forged.SetFields(underlying.Field(0).Pkg().Path(), l.fields(underlying))
		}
	default:
		forged.Define(l.reify(underlying))
	}
	values, pointers = l.methods(onValue), l.methods(onPointer)
	l.setMethods(forged, onValue, values, pointers)
	l.setMethods(forgedPointer, onPointer, pointers, pointers)
}

func (l *loader) fields(s *types.Struct) []reflect.StructField {
	fields := make([]reflect.StructField, s.NumFields())
	for i := range fields {
		f := s.Field(i)
		fields[i] = reflect.StructField{Name: f.Name(), Type: l.reify(f.Type()), Tag: reflect.StructTag(s.Tag(i)), Anonymous: f.Embedded()}
	}
	return fields
}

// methodSet returns the methods of a concrete type, sorted by name.
func (l *loader) methodSet(t types.Type) []*types.Selection {
	if types.IsInterface(t) {
		return nil
	}
	set := slices.DeleteFunc(slices.Collect(types.NewMethodSet(t).Methods()), func(m *types.Selection) bool { return typecheck.IsRetired(m.Obj()) })
	slices.SortFunc(set, func(a, b *types.Selection) int { return strings.Compare(a.Obj().Name(), b.Obj().Name()) })
	return set
}

func (l *loader) methods(set []*types.Selection) []machine.Method {
	methods := make([]machine.Method, len(set))
	for i, m := range set {
		methods[i] = machine.Method{Name: l.methodKey(m.Obj()), Signature: l.entry(m.Type()).Type, Slot: l.slot(l.ssa.MethodValue(m))}
	}
	return methods
}

// setMethods gives compiled code a way to call the exported methods.
func (l *loader) setMethods(forged *forge.Type, set []*types.Selection, methods, throughPointer []machine.Method) {
	var exported []forge.Method
	for i, m := range methods {
		if token.IsExported(m.Name) {
			pointer := throughPointer[slices.IndexFunc(throughPointer, func(p machine.Method) bool { return p.Name == m.Name })]
			exported = append(exported, forge.Method{Name: m.Name, Signature: l.reify(set[i].Type()), Value: m.Slot.Call, Pointer: pointer.Slot.Call})
		}
	}
	if err := forged.SetMethods(exported); err != nil {
		l.refuse(l.checked.Body.Body.Lbrace+1, "%v", err)
	}
}

// staleTypes takes their dynamic types from all that involve a type whose method set the
// cell changes, and returns them to be made again.
func (l *loader) staleTypes() (stale []*typeEntry) {
	l.notebook.Refresh(l.types.Keys)
	if len(l.checked.Changed) == 0 {
		return nil
	}
	l.epoch++
	l.types.Iterate(func(t types.Type, value any) {
		e, affected := value.(*typeEntry), false
		if e.dynamic == nil {
			return
		}
		l.notebook.Walk(t, map[types.Type]bool{}, func(part types.Type) {
			named, ok := part.(*types.Named)
			affected = affected || ok && slices.Contains(l.checked.Changed, named.Origin())
		})
		if previous := e.dynamic; affected {
			stale, e.dynamic = append(stale, e), nil
			l.undo = append(l.undo, func() { e.dynamic = previous })
		}
	})
	return stale
}
