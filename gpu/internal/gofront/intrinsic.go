package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// provided reports whether the compiler, and not the user's source, has a package's functions.
func provided(path string) bool {
	return path == typed.GPUPath || path == "math" || path == "math/bits" || path == "fmt"
}

var mathFuncs = func() map[string]ir.MathFunc {
	funcs := map[string]ir.MathFunc{
		"Float32bits": ir.Bitcast, "Float32frombits": ir.Bitcast, "Float64bits": ir.Bitcast, "Float64frombits": ir.Bitcast,
	}
	for _, fn := range []ir.MathFunc{
		ir.Abs, ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc, ir.Round, ir.RoundToEven, ir.FMA, ir.Copysign, ir.Mod, ir.Remainder,
		ir.Exp, ir.Exp2, ir.Expm1, ir.Log, ir.Log2, ir.Log10, ir.Log1p, ir.Cbrt, ir.Sin, ir.Cos, ir.Tan, ir.Asin, ir.Acos, ir.Atan,
		ir.Sinh, ir.Cosh, ir.Tanh, ir.Asinh, ir.Acosh, ir.Atanh, ir.Erf, ir.Erfc, ir.Gamma, ir.Pow, ir.Atan2, ir.Hypot, ir.Rsqrt,
	} {
		funcs[string(fn)] = fn
	}
	for _, fn := range []ir.MathFunc{ir.OnesCount, ir.LeadingZeros, ir.TrailingZeros, ir.Reverse} {
		for _, size := range []string{"", "8", "16", "32", "64"} {
			funcs[string(fn)+size] = fn
		}
	}
	return funcs
}()

var atomics = map[string]ir.AtomicOp{
	"AtomicAdd": ir.AtomicAdd, "AtomicMin": ir.AtomicMin, "AtomicMax": ir.AtomicMax, "AtomicAnd": ir.AtomicAnd, "AtomicOr": ir.AtomicOr,
	"AtomicSwap": ir.AtomicSwap, "AtomicCAS": ir.AtomicCAS, "AtomicLoad": ir.AtomicLoad, "AtomicStore": ir.AtomicStore,
	"AtomicSub": ir.AtomicAdd, "AtomicXor": ir.AtomicXor, "AtomicInc": ir.AtomicInc, "AtomicDec": ir.AtomicDec,
}

var warpOps = map[string]ir.WarpOp{
	"SyncWarp": ir.SyncWarp, "ActiveMask": ir.ActiveMask, "Ballot": ir.Ballot, "Any": ir.Any, "All": ir.All,
	"Shuffle": ir.Shuffle, "ShuffleUp": ir.ShuffleUp, "ShuffleDown": ir.ShuffleDown, "ShuffleXor": ir.ShuffleXor,
	"MatchAny": ir.MatchAny, "ReduceAdd": ir.ReduceAdd, "ReduceMin": ir.ReduceMin, "ReduceMax": ir.ReduceMax,
	"ReduceAnd": ir.ReduceAnd, "ReduceOr": ir.ReduceOr, "ReduceXor": ir.ReduceXor,
}

var (
	votes   = map[string]ir.VoteOp{"SyncThreadsCount": ir.VoteCount, "SyncThreadsAnd": ir.VoteAnd, "SyncThreadsOr": ir.VoteOr}
	fences  = map[string]ir.Scope{"ThreadFence": ir.DeviceScope, "ThreadFenceBlock": ir.BlockScope}
	vectors = map[string]int{"Load2": 2, "Store2": 2, "Load4": 4, "Store4": 4}
)

var builtinNames = map[string]ir.BuiltinName{
	"ThreadIdx": ir.ThreadIdx, "BlockIdx": ir.BlockIdx, "BlockDim": ir.BlockDim, "GridDim": ir.GridDim,
	"Warp": ir.WarpIdx, "Lane": ir.LaneIdx,
}

var printStyles = map[string]ir.PrintStyle{"Print": ir.PrintPlain, "Println": ir.Println, "Printf": ir.Printf}

// available reports whether a function of a provided package can be called in a kernel.
func (fn *function) available() bool {
	switch fn.path {
	case "fmt":
		_, ok := printStyles[fn.name]
		return ok
	case typed.GPUPath:
		_, atomic := atomics[fn.name]
		_, warp := warpOps[fn.name]
		_, builtin := builtinNames[fn.name]
		if atomic || warp || builtin || votes[fn.name] != "" || fences[fn.name] != 0 || vectors[fn.name] != 0 || halfFuncs[fn.name] != nil ||
			slices.Contains([]string{"Shared", "SyncThreads", "Global", "Dim"}, fn.name) {
			return true
		}
	}
	return provided(fn.path) && (mathFuncs[fn.name] != "" || fn.name == "Mul64" || libraryFunction(fn.name) != nil)
}

// intrinsic lowers a call of an available function. It returns nil if it needs only statements.
func (f *frame) intrinsic(fn *function, site callSite) ir.Expr {
	if site.Ellipsis.IsValid() {
		f.refuse(site.Ellipsis, "GPU kernels cannot pass a slice as the arguments of %s; write the arguments out", fn.name)
	}
	if fn.path == typed.GPUPath {
		if e, ok := f.threadOperation(fn.name, site); ok {
			return e
		}
	}
	if fn.name == "Mul64" {
		x, y := f.reusable(f.data(site.args[0], site.Pos()), site.Pos()), f.reusable(f.data(site.args[1], site.Pos()), site.Pos())
		high := &ir.Math{Func: ir.MulHigh, Result: ir.U64, Args: []ir.Expr{x, y}}
		low := &ir.Binary{Pos: f.position(site.Pos()), Op: ir.Mul, X: x, Y: y}
		return &ir.Composite{Of: f.tupleType(site.signature.Results(), fn.name, site.Pos()), Elems: []ir.Expr{high, low}}
	}
	if math := mathFuncs[fn.name]; math != "" {
		result := f.tupleType(site.signature.Results(), fn.name, site.Pos())
		return &ir.Math{Func: math, Result: result.Kind, Args: f.allData(site.args, site.Pos())}
	}
	return f.callSource(libraryFunction(fn.name), site)
}

func (f *frame) threadOperation(name string, site callSite) (ir.Expr, bool) {
	if op, ok := atomics[name]; ok {
		args := f.allData(site.args, site.Pos())
		if name == "AtomicSub" {
			args[1] = folded(&ir.Unary{Op: ir.Sub, X: args[1]})
		}
		return &ir.Atomic{Pos: f.position(site.Pos()), Op: op, Ptr: args[0], Args: args[1:]}, true
	}
	if op, ok := warpOps[name]; ok {
		return f.warpOperation(op, site), true
	}
	if builtin, ok := builtinNames[name]; ok {
		return &ir.Builtin{Name: builtin}, true
	}
	switch {
	case votes[name] != "":
		return &ir.BarrierVote{Pos: f.position(site.Pos()), Op: votes[name], Value: f.data(site.args[1], site.Pos())}, true
	case fences[name] != 0:
		f.emit(&ir.Fence{At: f.at(site.Pos()), Scope: fences[name]})
		return nil, true
	case vectors[name] != 0:
		return f.vector(vectors[name], site), true
	case halfFuncs[name] != nil:
		return f.half(name, site), true
	}
	switch name {
	case "Shared":
		return f.sharedArray(site), true
	case "SyncThreads":
		f.emit(&ir.Barrier{At: f.at(site.Pos())})
		return nil, true
	case "Global":
		pos := f.position(site.Pos())
		return f.alongAxes(site.signature.Results().At(0).Type(), site.Pos(), func(axis int) ir.Expr {
			first := &ir.Binary{Pos: pos, Op: ir.Mul, X: &ir.Builtin{Name: ir.BlockIdx, Axis: axis}, Y: &ir.Builtin{Name: ir.BlockDim, Axis: axis}}
			return &ir.Binary{Pos: pos, Op: ir.Add, X: first, Y: &ir.Builtin{Name: ir.ThreadIdx, Axis: axis}}
		}), true
	case "Dim":
		if len(site.args) > 3 {
			f.refuse(site.Pos(), "gpu.Dim takes one to three sizes (x, y and z), not %d", len(site.args))
		}
		sizes := append(f.allData(site.args, site.Pos()), ir.Int(1), ir.Int(1))
		return f.alongAxes(site.signature.Results().At(0).Type(), site.Pos(), func(axis int) ir.Expr { return sizes[axis] }), true
	}
	return nil, false
}

// vector lowers a load or store of n elements.
func (f *frame) vector(n int, site callSite) ir.Expr {
	args := f.allData(site.args, site.Pos())
	f.kernel.SharedAlign = ir.MaxRequest
	place := &ir.Vector{Last: &ir.Index{Pos: f.position(site.Pos()), Name: types.ExprString(site.Args[0]), X: args[0], I: ir.Int(n - 1)}}
	if len(args) == 1 {
		return f.temporary(place, site.Pos())
	}
	f.emit(&ir.Assign{At: f.at(site.Pos()), Place: place, Value: args[1]})
	return nil
}

func (f *frame) warpOperation(op ir.WarpOp, site callSite) ir.Expr {
	args := f.allData(site.args[1:], site.Pos())
	if len(args) > 4 {
		f.refuse(site.Pos(), "a shuffle takes one width at most, not %d", len(args)-3)
	}
	if len(args) == 3 {
		args = append(args, ir.Int(32))
	}
	var operands [4]ir.Expr
	copy(operands[:], args)
	return &ir.Warp{Pos: f.position(site.Pos()), Op: op, Mask: operands[0], Value: operands[1], Lane: operands[2], Width: operands[3]}
}

// builtins returns a field of gpu.Thread.
func (f *frame) builtins(field *types.Var, at token.Pos) ir.Expr {
	return f.alongAxes(field.Type(), at, func(axis int) ir.Expr { return &ir.Builtin{Name: builtinNames[field.Name()], Axis: axis} })
}

func (f *frame) alongAxes(dim3 types.Type, at token.Pos, along func(axis int) ir.Expr) ir.Expr {
	return &ir.Composite{Of: f.irType(dim3, "", at), Elems: []ir.Expr{along(0), along(1), along(2)}}
}

var insteadOfBuiltin = map[string]string{
	"append":  "allocate the slice before the launch and write to its elements; gpu.AtomicAdd on a counter gives each thread a place",
	"make":    "for memory that a block's threads share, write gpu.Shared[float32](t, n). A plain array, such as var a [8]float32, belongs to one thread. What all blocks use is made before the launch",
	"new":     "declare a variable and take its address",
	"copy":    "write a loop, or let each thread copy one element",
	"clear":   "write a loop, or let each thread clear one element",
	"print":   "use fmt.Print",
	"println": "use fmt.Println",
	"recover": "a panic stops its thread and is reported by the launch",
	"delete":  noMaps.instead,
	"close":   noChannels.instead,
	"complex": noComplex.instead,
	"real":    noComplex.instead,
	"imag":    noComplex.instead,
}

// builtin lowers a call of a built-in function. It returns nil for panic.
func (f *frame) builtin(e *ast.CallExpr) ir.Expr {
	name := types.ExprString(ast.Unparen(e.Fun))
	switch name {
	case "len", "cap":
		x := f.data(f.sequence(e.Args[0]), e.Args[0].Pos())
		if t := x.Type(); t.Kind == ir.Array {
			f.discard(value{expr: x}, e.Pos())
			return ir.Int(t.Len)
		}
		return &ir.Len{X: x, Cap: name == "cap"}
	case "min", "max":
		fn := map[string]ir.MathFunc{"min": ir.Min, "max": ir.Max}[name]
		args := f.operands(e.Args...)
		result := args[0]
		for _, arg := range args[1:] {
			result = &ir.Math{Func: fn, Result: result.Type().Kind, Args: []ir.Expr{result, arg}}
		}
		return result
	case "panic":
		f.panicking(e)
		return nil
	}
	f.refuse(e.Pos(), "GPU kernels cannot call %s; %s", name, nameOr(insteadOfBuiltin[name], noUnsafe.instead))
	return nil
}

// refuseCall explains why a function without source cannot be called.
func (f *frame) refuseCall(fn *types.Func, at token.Pos) {
	name, path := fn.Name(), ""
	if fn.Pkg() != nil {
		name, path = fn.Pkg().Name()+"."+name, fn.Pkg().Path()
	}
	if recv := fn.Signature().Recv(); recv != nil {
		if isBuffer(recv.Type()) {
			f.refuseType(noBuffers, nil, "", at)
		}
		name = strings.TrimPrefix(typeName(recv.Type()), "*") + "." + fn.Name()
	}
	f.refuse(at, "GPU kernels cannot call %s; %s", name, insteadOfCall(path, fn.Name()))
}

func insteadOfCall(path, name string) string {
	switch {
	case path == "fmt":
		return "they can print with fmt.Printf, fmt.Println and fmt.Print"
	case path == "sync/atomic":
		return "use gpu.AtomicAdd and its relatives, which return the old value"
	case path == "sync":
		return "use t.SyncThreads, atomics such as gpu.AtomicAdd, or a lock made of gpu.AtomicCAS and t.ThreadFence"
	case strings.HasSuffix(path, "/rand") || path == "math/rand/v2":
		return "use gpu.Random(seed, t.Global().X), or fill a slice with random numbers before the launch"
	case path == "math" && name == "Pow10":
		return "use math.Pow(10, float64(n))"
	case path == typed.GPUPath && (name == "Launch" || name == "Try"):
		return "launch one kernel after the other from the cell"
	}
	return "call it before the launch, or write it yourself. Kernels can call your own functions, math, math/bits and the functions of gpu that are for threads"
}
