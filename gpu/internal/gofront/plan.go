package gofront

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"runtime"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// Plan is a compiled kernel with the way to read its parameters at a launch. It does
// not change, and holds none of the values that it was compiled with.
type Plan struct {
	Kernel *ir.Kernel
	Params []*Input // one for each of Kernel.Params
	// ValueBytes is the size of the parameters that are not slices, each rounded up to 8.
	ValueBytes int

	inputs []*Input // each after its parent; the first is the kernel itself
	args   int      // how many the kernel takes
	calls  []declaredCall
}

// declaredCall is the definition that a function had when it was compiled.
type declaredCall struct {
	fn     *types.Func
	source *typed.Func
}

type origin uint8

const (
	fromArgument origin = iota + 1
	fromGlobal
	fromCapture  // of the parent, a function
	fromReceiver // of the parent, a method value
	fromPart     // a field or element of the parent
	fromPointer
)

type inputKey struct {
	from     origin
	parent   *Input
	index    int
	variable *types.Var
}

// Input is one value on the host that a kernel depends on.
type Input struct {
	Name string // as the user would write it
	Type types.Type

	inputKey
	id     int
	shape  shape
	opened *identity // what a function was found to be
	fn     *function
	data   *ir.Var // once it has been needed as data
}

// Describe names the input for an error about its value.
func (in *Input) Describe() string {
	if in.from == fromArgument {
		return fmt.Sprintf("the kernel's parameter %s", nameOr(in.Name, fmt.Sprint("number ", in.index+2)))
	}
	return in.Name
}

// Mismatch is the error for a value of the wrong type.
func (in *Input) Mismatch(got string) error {
	return fmt.Errorf("%s has type %s, but the launch gave it %s", in.Describe(), typeName(in.Type), got)
}

// shape is what a value must look like for its parts to be read. Its Kind is Invalid
// for numbers and slices, which are checked when they become arguments.
type shape struct {
	kind  reflect.Kind
	parts int
}

func shapeOf(t types.Type) shape {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return shape{reflect.Struct, t.NumFields()}
	case *types.Array:
		return shape{reflect.Array, int(t.Len())}
	case *types.Pointer:
		return shape{kind: reflect.Pointer}
	case *types.Signature:
		return shape{kind: reflect.Func}
	}
	return shape{}
}

func (s shape) fits(v reflect.Value) bool {
	switch {
	case s.kind == reflect.Invalid:
		return true
	case s.kind != v.Kind():
		return false
	case s.kind == reflect.Struct:
		return v.NumField() == s.parts
	}
	return s.kind != reflect.Array || v.Len() == s.parts
}

// identity is all that decides the code of a function value.
type identity struct {
	source   *typed.Func
	typeArgs map[*types.TypeParam]types.Type
	bound    bool
	compiled string // the full name of a function that has no source
}

func identify(c *typed.Closure) *identity {
	return &identity{source: c.Func, typeArgs: maps.Clone(c.TypeArgs), bound: c.Receiver.IsValid()}
}

func (id *identity) is(v Value) bool {
	if v.closure == nil {
		return id.source == nil && id.compiled == compiledName(v.Value)
	}
	return id.source == v.closure.Func && id.bound == v.closure.Receiver.IsValid() && sameTypeArgs(id.typeArgs, v.closure.TypeArgs)
}

func sameTypeArgs(a, b map[*types.TypeParam]types.Type) bool {
	return len(a) == len(b) && (len(a) == 0 || maps.EqualFunc(a, b, types.Identical))
}

func compiledName(fn reflect.Value) string {
	return strings.TrimSuffix(runtime.FuncForPC(fn.Pointer()).Name(), "[...]")
}

// Value is the value of an [Input] at one launch.
type Value struct {
	reflect.Value
	closure *typed.Closure
}

// Values has a Value for each input of a plan.
type Values []Value

// Of returns the value of one input. It is not valid for an argument that is nil.
func (values Values) Of(in *Input) reflect.Value { return values[in.id].Value }

// Read reads the inputs as they are now. It returns false if the plan is not the one
// for them; compiling again then gives the right plan, or says what is wrong.
func (p *Plan) Read(program typed.Program, kernel *typed.Closure, args []any) (Values, bool) {
	if len(args) != p.args || !p.inputs[0].opened.is(Value{closure: kernel}) {
		return nil, false
	}
	for _, call := range p.calls {
		if program.Declared(call.fn) != call.source {
			return nil, false
		}
	}
	r := reader{program: program, args: args, values: append(make(Values, 0, len(p.inputs)), Value{closure: kernel})}
	for _, in := range p.inputs[1:] {
		v, err := r.read(in)
		if err == nil && in.opened != nil {
			v, err = r.open(in, v)
		}
		if err != nil || in.opened != nil && !in.opened.is(v) {
			return nil, false
		}
		r.values = append(r.values, v)
	}
	return r.values, true
}

// reader reads inputs, parents first.
type reader struct {
	program typed.Program
	args    []any
	values  Values
}

func (r *reader) read(in *Input) (Value, error) {
	v, err := r.find(in)
	if err != nil {
		return Value{}, err
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !in.shape.fits(v) {
		return Value{}, in.Mismatch(Describe(v))
	}
	return Value{Value: v}, nil
}

func (r *reader) find(in *Input) (reflect.Value, error) {
	switch in.from {
	case fromArgument:
		return reflect.ValueOf(r.args[in.index]), nil
	case fromReceiver:
		return r.values[in.parent.id].closure.Receiver, nil
	case fromPart:
		return part(r.values.Of(in.parent), in.index), nil
	case fromPointer:
		if pointer := r.values.Of(in.parent); !pointer.IsNil() {
			return pointer.Elem(), nil
		}
		return reflect.Value{}, fmt.Errorf("%s is a nil pointer; set it before the launch", in.parent.Name)
	case fromCapture:
		if v, ok := r.values[in.parent.id].closure.Captured[in.variable]; ok {
			return v, nil
		}
	case fromGlobal:
	}
	if v, ok := r.program.Global(in.variable); ok {
		return v, nil
	}
	return reflect.Value{}, fmt.Errorf("the value of %s is not available to a GPU kernel; pass it as an argument", in.Name)
}

// part returns a field or element, which can be used even if it is not exported.
func part(whole reflect.Value, i int) reflect.Value {
	if whole.Kind() == reflect.Array {
		return whole.Index(i)
	}
	field := whole.Field(i)
	if field.CanInterface() {
		return field
	}
	field = Addressable(whole).Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// Addressable returns v, or a copy if v has no address.
func Addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	held := reflect.New(v.Type()).Elem()
	held.Set(v)
	return held
}

func (r *reader) open(in *Input, v Value) (Value, error) {
	if v.IsNil() {
		return v, errors.New(in.Name + " is a nil function; set it before the launch")
	}
	if closure, ok := r.program.Open(v.Value); ok {
		v.closure = closure
	}
	return v, nil
}

// Describe says what a host value is, for an error.
func Describe(v reflect.Value) string {
	if !v.IsValid() {
		return "nil"
	}
	return "a value of type " + v.Type().String()
}
