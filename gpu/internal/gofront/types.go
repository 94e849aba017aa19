package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// maxTypeBytes keeps sizes far from overflow. Variables have lower limits.
const maxTypeBytes = 1 << 32

var basicKinds = map[types.BasicKind]ir.Kind{
	types.Bool: ir.Bool, types.UntypedBool: ir.Bool,
	types.Int: ir.I64, types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Uint: ir.U64, types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Uintptr: ir.U64, types.Float32: ir.F32, types.Float64: ir.F64,
	types.UntypedInt: ir.I64, types.UntypedRune: ir.I32, types.UntypedFloat: ir.F64,
}

// problem is why a type cannot be on a device.
type problem struct{ what, instead string }

var (
	noStrings    = &problem{"strings", "use numbers or a []byte; only constant strings can be printed"}
	noComplex    = &problem{"complex numbers", "use a struct with two float fields"}
	noMaps       = &problem{"maps", "use a slice indexed by a number"}
	noChannels   = &problem{"channels", "threads communicate through gpu.Shared, t.SyncThreads and atomics"}
	noInterfaces = &problem{"interfaces", "use a concrete type, or a generic function"}
	noFuncData   = &problem{"functions as data", "call the function directly, or pass it as an argument"}
	noBuffers    = &problem{"a gpu.Buffer directly", "give the kernel a []T parameter and pass the buffer to the launch"}
	noThreadData = &problem{"a gpu.Thread as data", "pass t itself to the functions that need it"}
	noNesting    = &problem{"slices of slices or of pointers, as in [][]T", "use one flat slice and index it as a[row*width+col]"}
	noCycles     = &problem{"types that refer to themselves", "keep the nodes in a slice and link them by index"}
	noEmpty      = &problem{"empty structs or arrays as data", "give the type a field or an element"}
	noHuge       = &problem{"arrays this large", "use a slice"}
	noUnsafe     = &problem{"unsafe pointers", "use a slice and an index"}
)

// irType returns the type that values of type t have on a device, or refuses subject.
func (f *frame) irType(t types.Type, subject string, at token.Pos) *ir.Type {
	t = f.concrete(t)
	lowered, p := f.lowerType(t)
	if p != nil {
		f.refuseType(p, t, subject, at)
	}
	return lowered
}

func (f *frame) refuseType(p *problem, t types.Type, subject string, at token.Pos) {
	if subject != "" {
		subject = fmt.Sprintf(" (%s has type %s)", subject, typeName(types.Default(t)))
	}
	f.refuse(at, "GPU kernels cannot use %s%s; %s", p.what, subject, p.instead)
}

// typeOf returns the type of e in this specialization.
func (f *frame) typeOf(e ast.Expr) types.Type { return f.concrete(f.source.Info.TypeOf(e)) }

func (f *frame) irTypeOf(e ast.Expr) *ir.Type {
	t := f.typeOf(e)
	lowered, p := f.lowerType(t)
	if p != nil {
		f.refuseType(p, t, types.ExprString(e), e.Pos())
	}
	return lowered
}

func (c *compiler) lowerType(t types.Type) (*ir.Type, *problem) {
	t = types.Unalias(t)
	if lowered, seen := c.types[t]; seen {
		if lowered == nil {
			return nil, noCycles
		}
		return lowered, nil
	}
	c.types[t] = nil
	lowered, p := c.buildType(t)
	if p == nil && lowered.Size > maxTypeBytes {
		p = noHuge
	}
	if p != nil {
		delete(c.types, t)
		return nil, p
	}
	c.types[t] = lowered
	return lowered, nil
}

func (c *compiler) buildType(t types.Type) (*ir.Type, *problem) {
	switch {
	case isBuffer(t):
		return nil, noBuffers
	case isGPUType(t, "Thread"):
		return nil, noThreadData
	case isGPUType(t, "Half"): // cells see only a stand-in for its field
		return ir.StructOf("Half", []ir.Field{{Name: "bits", Type: ir.U16.Type()}}), nil
	case isEmpty(t):
		return nil, noEmpty
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return basicType(u)
	case *types.Struct:
		return c.structType(t, u)
	case *types.Array, *types.Slice, *types.Pointer:
		return c.containerType(u)
	case *types.Map:
		return nil, noMaps
	case *types.Chan:
		return nil, noChannels
	case *types.Signature:
		return nil, noFuncData
	}
	return nil, noInterfaces
}

func basicType(t *types.Basic) (*ir.Type, *problem) {
	switch kind, ok := basicKinds[t.Kind()]; {
	case ok:
		return kind.Type(), nil
	case t.Info()&types.IsString != 0:
		return nil, noStrings
	case t.Info()&types.IsComplex != 0:
		return nil, noComplex
	}
	return nil, noUnsafe
}

func (c *compiler) containerType(t types.Type) (*ir.Type, *problem) {
	elem, p := c.lowerType(elemOf(t))
	if p != nil {
		return nil, p
	}
	switch t := t.(type) {
	case *types.Array:
		if t.Len() > int64(maxTypeBytes/elem.Size) {
			return nil, noHuge
		}
		return ir.ArrayOf(elem, int(t.Len())), nil
	case *types.Slice:
		if !plain(elem) {
			return nil, noNesting
		}
		return ir.SliceOf(elem), nil
	}
	return ir.PointerTo(elem), nil
}

func (c *compiler) structType(t types.Type, u *types.Struct) (*ir.Type, *problem) {
	var fields []ir.Field
	for field := range u.Fields() {
		of, p := c.lowerType(field.Type())
		if p != nil {
			return nil, p
		}
		fields = append(fields, ir.Field{Name: field.Name(), Type: of})
	}
	name := ""
	if named, ok := t.(*types.Named); ok {
		name = named.Obj().Name()
	}
	return ir.StructOf(name, fields), nil
}

// plain reports whether t holds no pointers.
func plain(t *ir.Type) bool { return !t.Contains(ir.Slice, ir.Pointer) }

// staysOnHost reports whether a host value of type t is taken apart while compiling,
// and not passed whole. Only the parts that a kernel uses need then suit a device.
func (f *frame) staysOnHost(t types.Type) bool {
	t = f.concrete(t)
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Signature:
		return true
	case *types.Struct, *types.Array:
		lowered, p := f.lowerType(t)
		return p != nil || !plain(lowered)
	}
	return false
}

func isGPUType(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == typed.GPUPath
}

func isBuffer(t types.Type) bool {
	if elem := pointee(t); elem != nil {
		t = elem
	}
	return isGPUType(t, "Buffer")
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func isEmpty(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return t.NumFields() == 0
	case *types.Array:
		return t.Len() == 0
	}
	return false
}

// pointee returns what t points to, or nil.
func pointee(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return nil
}

// elemOf returns the element type of an array, slice or pointer, or nil.
func elemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return nil
}

// typeName writes a type as a cell would.
func typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p.Name() == "main" {
			return ""
		}
		return p.Name()
	})
}

// concrete replaces the type parameters in t. It returns t itself if it has none.
func (f *frame) concrete(t types.Type) types.Type {
	if len(f.typeArgs) == 0 && f.launch != nil {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if arg, ok := f.typeArgs[t]; ok {
			return arg
		}
		return f.standIn(t)
	case *types.Named:
		return f.concreteNamed(t)
	case *types.Struct:
		if fields, changed := f.concreteVars(slices.Collect(t.Fields())); changed {
			return types.NewStruct(fields, nil)
		}
	case *types.Signature:
		params, changed := f.concreteVars(slices.Collect(t.Params().Variables()))
		results, also := f.concreteVars(slices.Collect(t.Results().Variables()))
		if changed || also {
			return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), t.Variadic())
		}
	case *types.Array:
		if elem := f.concrete(t.Elem()); elem != t.Elem() {
			return types.NewArray(elem, t.Len())
		}
	case *types.Slice:
		if elem := f.concrete(t.Elem()); elem != t.Elem() {
			return types.NewSlice(elem)
		}
	case *types.Pointer:
		if elem := f.concrete(t.Elem()); elem != t.Elem() {
			return types.NewPointer(elem)
		}
	}
	return t
}

func (f *frame) concreteVars(vars []*types.Var) (_ []*types.Var, changed bool) {
	for i, v := range vars {
		if t := f.concrete(v.Type()); t != v.Type() {
			vars[i], changed = types.NewField(v.Pos(), v.Pkg(), v.Name(), t, v.Embedded()), true
		}
	}
	return vars, changed
}

func (f *frame) concreteNamed(t *types.Named) types.Type {
	if t.TypeArgs().Len() == 0 {
		return f.concreteLocal(t)
	}
	args := f.concreteList(t.TypeArgs())
	if slices.Equal(args, slices.Collect(t.TypeArgs().Types())) {
		return t
	}
	instance, err := types.Instantiate(nil, t.Origin(), args, false)
	if err != nil {
		panic(err) // only validation fails
	}
	return instance
}

// concreteLocal handles a type declared inside a generic function, which may use the
// function's type parameters without having any of its own.
func (f *frame) concreteLocal(t *types.Named) types.Type {
	obj := t.Obj()
	if obj.Pkg() == nil || obj.Parent() == nil || obj.Parent() == obj.Pkg().Scope() || t.NumMethods() > 0 {
		return t
	}
	if done, ok := f.localTypes[t]; ok {
		return done
	}
	f.localTypes[t] = t
	if u := f.concrete(t.Underlying()); u != t.Underlying() {
		f.localTypes[t] = types.NewNamed(types.NewTypeName(obj.Pos(), obj.Pkg(), obj.Name(), nil), u.Underlying(), nil)
	}
	return f.localTypes[t]
}

func (f *frame) concreteList(list *types.TypeList) []types.Type {
	var concrete []types.Type
	for t := range list.Types() {
		concrete = append(concrete, f.concrete(t))
	}
	return concrete
}

// standIn picks a type for checking a generic function that has not been instantiated.
func (f *frame) standIn(param *types.TypeParam) types.Type {
	if f.standIns[param] == nil {
		f.standIns[param] = types.Typ[types.Int] // first, as the constraint may mention param
		if t := firstTerm(param.Constraint()); t != nil {
			f.standIns[param] = f.concrete(t)
		}
	}
	return f.standIns[param]
}

func firstTerm(t types.Type) types.Type {
	var choices []types.Type
	switch u := t.Underlying().(type) {
	case *types.Interface:
		choices = slices.Collect(u.EmbeddedTypes())
	case *types.Union:
		for term := range u.Terms() {
			choices = append(choices, term.Type())
		}
	case *types.Basic:
		if _, ok := basicKinds[u.Kind()]; !ok {
			return nil
		}
		return t
	default:
		return t
	}
	for _, choice := range choices {
		if term := firstTerm(choice); term != nil {
			return term
		}
	}
	return nil
}
