package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
	"warpbook/kernel/internal/stdlib"
	"warpbook/kernel/internal/typecheck"
)

// typeEntry is all that is known of one type.
type typeEntry struct {
	*machine.Type
	source  types.Type
	dynamic reflect.Type // nil until a value of the type, or one that holds it, is boxed
}

var basicTypes = map[types.BasicKind]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](),
	types.Int: intType, types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
	types.Uint: reflect.TypeFor[uint](), types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](),
	types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](), types.Uintptr: reflect.TypeFor[uintptr](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
	types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
	types.UnsafePointer: unsafePointerType, types.UntypedNil: anyType,
}

var (
	intType           = reflect.TypeFor[int]()
	boolType          = reflect.TypeFor[bool]()
	anyType           = reflect.TypeFor[any]()
	unsafePointerType = reflect.TypeFor[unsafe.Pointer]()
)

var directions = map[types.ChanDir]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}

// layout returns the type that the interpreter keeps a value of type t in. A cell's named
// type is reduced to its underlying type, a struct's fields become F0, F1 and so on, and
// a cell's interface becomes any. Compiled packages' types stay as they are.
func (p *Program) layout(t types.Type) reflect.Type {
	if basic, ok := t.(*types.Basic); ok {
		return basicTypes[types.Default(basic).(*types.Basic).Kind()]
	}
	return p.entry(t).Layout
}

func (p *Program) entry(t types.Type) *typeEntry {
	t = types.Default(types.Unalias(t))
	if e, ok := p.types.At(t).(*typeEntry); ok {
		return e
	}
	e := &typeEntry{Type: &machine.Type{Layout: compiled(t), Plain: isPlain(t)}, source: t}
	named, isNamed := t.(*types.Named)
	switch {
	case e.Layout != nil:
	case isNamed && leadsTo(named.Underlying(), named, map[*types.Named]bool{}):
		forged := forge.New(p.outline(t), fmt.Sprintf("layout.%s·%d", named.Obj().Name(), p.types.Len()), "layout", 0)
		e.Layout = forged.Reflect()
		p.types.Set(t, e)
		forged.Define(p.layout(named.Underlying()))
		return e
	case isNamed:
		e.Layout = p.layout(named.Underlying())
	default:
		e.Layout = compose(t, p.layout)
	}
	if reached, ok := p.types.At(t).(*typeEntry); ok {
		return reached // by way of a recursive type
	}
	p.types.Set(t, e)
	return e
}

// compiled returns t itself if compiled code has it under a name, and otherwise nil.
func compiled(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return basicTypes[t.Kind()]
	case *types.Named:
		switch name := t.Obj(); {
		case name.Pkg() == nil:
			return reflect.TypeFor[error]()
		case typecheck.IsNamed(t, typed.GPUPath, "Buffer"):
			return native.BufferType
		case name.Parent() == name.Pkg().Scope():
			if pointer, ok := stdlib.Symbol(name.Pkg(), name.Name()); ok {
				return pointer.Type().Elem()
			}
		}
	case *types.Struct:
		// A library's struct with hidden fields can be had only from its own type.
		for f := range t.Fields() {
			if owner, ok := stdlib.Owner(f); ok {
				return compiled(owner)
			}
		}
	}
	return nil
}

func isPlain(t types.Type) bool {
	t = types.Unalias(t)
	if compiled(t) != nil {
		return true
	}
	switch t := t.(type) {
	case *types.Named:
		return false
	case *types.Struct:
		return t.NumFields() == 0
	case *types.Interface:
		return t.NumMethods() == 0
	}
	return !slices.ContainsFunc(typecheck.Parts(t), func(part types.Type) bool { return !isPlain(part) })
}

// leadsTo reports whether the layout of t needs that of target.
func leadsTo(t types.Type, target *types.Named, seen map[*types.Named]bool) bool {
	t = types.Unalias(t)
	if types.IsInterface(t) || compiled(t) != nil {
		return false
	}
	named, ok := t.(*types.Named)
	if !ok {
		return slices.ContainsFunc(typecheck.Parts(t), func(part types.Type) bool { return leadsTo(part, target, seen) })
	}
	if seen[named] {
		return false
	}
	seen[named] = true
	return types.Identical(named, target) || leadsTo(named.Underlying(), target, seen)
}

// outline returns a type of the same kind and size as t, without following references.
func (p *Program) outline(t types.Type) reflect.Type {
	if known := compiled(types.Unalias(t)); known != nil {
		return known
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return p.layout(t)
	case *types.Struct, *types.Array:
		return compose(t, p.outline)
	case *types.Signature:
		return compose(t, func(types.Type) reflect.Type { return reflect.TypeFor[[]int]() })
	default:
		return compose(t, func(types.Type) reflect.Type { return intType })
	}
}

// compose builds a type literal from its parts.
func compose(t types.Type, part func(types.Type) reflect.Type) reflect.Type {
	var parts []reflect.Type
	if !types.IsInterface(t) {
		for _, t := range typecheck.Parts(t) {
			parts = append(parts, part(t))
		}
	}
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(parts[0])
	case *types.Slice:
		return reflect.SliceOf(parts[0])
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), parts[0])
	case *types.Chan:
		return reflect.ChanOf(directions[t.Dir()], parts[0])
	case *types.Map:
		return reflect.MapOf(parts[0], parts[1])
	case *types.Signature:
		return reflect.FuncOf(parts[:t.Params().Len()], parts[t.Params().Len():], t.Variadic())
	case *types.Struct:
		fields := make([]reflect.StructField, len(parts))
		for i, part := range parts {
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: part}
		}
		return reflect.StructOf(fields)
	case *types.Interface:
		return anyType
	}
	panic(fmt.Sprintf("no layout for %T %[1]v", t))
}

// funcLayout is the layout of a function, with a method's receiver as the first parameter.
func (p *Program) funcLayout(s *types.Signature) reflect.Type {
	if s.Recv() == nil {
		return p.layout(s)
	}
	parameters := append([]*types.Var{s.Recv()}, slices.Collect(s.Params().Variables())...)
	return p.layout(types.NewSignatureType(nil, nil, nil, types.NewTuple(parameters...), s.Results(), s.Variadic()))
}
