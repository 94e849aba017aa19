package gofront

import (
	"fmt"
	"go/token"
	"go/types"
	"strings"

	"warpbook/gpu/internal/ir"
)

// input returns the one Input for a key.
func (f *frame) input(key inputKey, name string, t types.Type, at token.Pos) *Input {
	if in := f.inputs[key]; in != nil {
		return in
	}
	in := &Input{Name: name, Type: t, inputKey: key, id: len(f.plan.inputs), shape: shapeOf(t)}
	if f.launch != nil {
		v, err := f.launch.read(in)
		if err != nil {
			f.refuse(at, "%v", err)
		}
		f.launch.values = append(f.launch.values, v)
	}
	f.inputs[key] = in
	f.plan.inputs = append(f.plan.inputs, in)
	return in
}

func (f *frame) captured(obj *types.Var, at token.Pos) value {
	t := f.concrete(obj.Type())
	switch {
	case isBuffer(t):
		f.refuseType(noBuffers, t, obj.Name(), at)
	case isGPUType(t, "Thread"):
		f.refuse(at, "%s is a gpu.Thread from the host, not this thread; use the kernel's own first parameter", obj.Name())
	}
	key := inputKey{from: fromGlobal, variable: obj}
	if f.launch != nil && f.closure != nil {
		if _, ok := f.launch.values[f.closure.id].closure.Captured[obj]; ok {
			key.from, key.parent = fromCapture, f.closure
		}
	}
	return f.hostValue(f.input(key, obj.Name(), t, at))
}

func (f *frame) hostValue(in *Input) value {
	if isEmpty(in.Type) {
		return value{}
	}
	return value{host: in}
}

// hostPart returns a field of a struct or an element of an array.
func (f *frame) hostPart(whole *Input, i int, at token.Pos) value {
	name, t := fmt.Sprintf("%s[%d]", whole.Name, i), elemOf(whole.Type)
	if s, ok := whole.Type.Underlying().(*types.Struct); ok {
		name, t = whole.Name+"."+s.Field(i).Name(), s.Field(i).Type()
	}
	return f.hostValue(f.input(inputKey{from: fromPart, parent: whole, index: i}, name, t, at))
}

func (f *frame) hostPointee(pointer *Input, at token.Pos) value {
	if isBuffer(pointer.Type) {
		f.refuseType(noBuffers, pointer.Type, pointer.Name, at)
	}
	return f.hostValue(f.input(inputKey{from: fromPointer, parent: pointer}, pointer.Name, pointee(pointer.Type), at))
}

// hostData returns a host value as data: a parameter of the kernel, or something put
// together from parameters.
func (f *frame) hostData(in *Input, at token.Pos) ir.Expr {
	if in.data != nil {
		return in.data
	}
	t := f.irType(in.Type, in.Name, at)
	v := &ir.Var{Name: in.Name, Of: t}
	known := &variable{host: true}
	switch {
	case t.Kind == ir.Pointer:
		known.value = &ir.Addr{X: f.data(f.hostPointee(in, at), at)}
	case t.Kind == ir.Slice || plain(t):
		known.atLaunch = true
		f.addParam(in, v, at)
	default:
		whole := &ir.Composite{Of: t}
		for i := range t.Len + len(t.Fields) {
			whole.Elems = append(whole.Elems, f.data(f.hostPart(in, i, at), at))
		}
		known.value = whole
	}
	if known.value != nil {
		f.prologue = append(f.prologue, &ir.Declare{At: ir.At{Pos: f.kernel.Pos}, Var: v, Value: known.value})
	}
	f.variables[v], in.data = known, v
	return v
}

func (f *frame) addParam(in *Input, v *ir.Var, at token.Pos) {
	if len(f.plan.Params) == maxParams {
		f.abandon(f.position(at), "this GPU kernel takes more than %d arguments and captured values; put them in a slice", maxParams)
	}
	if v.Of.Kind != ir.Slice {
		if f.plan.ValueBytes+v.Of.Size > maxValueBytes {
			f.refuse(at, "%s takes %d bytes, and a GPU kernel's arguments and captures may take %d in all, slices aside; use a slice, such as %[1]s[:] made before the launch",
				in.Name, v.Of.Size, maxValueBytes)
		}
		f.plan.ValueBytes += ir.AlignUp(v.Of.Size, 8)
	}
	f.plan.Params = append(f.plan.Params, in)
	f.kernel.Params = append(f.kernel.Params, &ir.Param{Var: v})
}

// hostFunction finds out which function a host variable holds.
func (f *frame) hostFunction(in *Input, at token.Pos) *function {
	if f.launch == nil {
		return &function{unknown: true}
	}
	if in.fn != nil {
		return in.fn
	}
	v, err := f.launch.open(in, f.launch.values[in.id])
	if err != nil {
		f.refuse(at, "%v", err)
	}
	f.launch.values[in.id] = v
	if v.closure == nil {
		in.opened = &identity{compiled: compiledName(v.Value)}
		in.fn = f.compiledFunction(in, at)
		return in.fn
	}
	in.opened = identify(v.closure)
	fn := &function{source: v.closure.Func, typeArgs: in.opened.typeArgs, closure: in}
	if in.opened.bound {
		signature, _ := parts(fn.source)
		t := f.newFrame(fn).concrete(signature.Recv().Type())
		fn.bound = []value{f.hostValue(f.input(inputKey{from: fromReceiver, parent: in}, nameOr(signature.Recv().Name(), in.Name), t, at))}
	}
	in.fn = fn
	return fn
}

// compiledFunction recognizes a function such as math.Sqrt in a variable.
func (f *frame) compiledFunction(in *Input, at token.Pos) *function {
	if dot := strings.LastIndexByte(in.opened.compiled, '.'); dot >= 0 {
		fn := &function{path: in.opened.compiled[:dot], name: in.opened.compiled[dot+1:]}
		if fn.available() {
			return fn
		}
	}
	f.refuse(at, "%s holds a function whose source is not available, so it cannot run on a GPU; write the function beside the kernel", in.Name)
	return nil
}

// readOnly is the error for a write to a host variable.
func readOnly(name string, t *ir.Type) string {
	const opening = "GPU kernels cannot change %s, which is a variable of the host; "
	switch {
	case t != nil && t.Kind.Scalar():
		return fmt.Sprintf(opening+"make it a slice of one element and write %[1]s[0], or gpu.AtomicAdd(&%[1]s[0], v) if several threads add to it", name)
	case t != nil && t.Kind == ir.Array:
		return fmt.Sprintf(opening+"only the elements of slices are copied back, so make it a slice, or capture s := %[1]s[:] and write to s", name)
	case t != nil && t.Kind == ir.Slice:
		return fmt.Sprintf(opening+"write to its elements, or copy it to a variable of the kernel first, as in s := %[1]s", name)
	}
	return fmt.Sprintf(opening+"only the elements of slices are copied back, so keep results in a slice, with gpu.AtomicAdd if several threads add to one", name)
}
