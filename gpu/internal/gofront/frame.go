package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// value is what an expression stands for. With no field set it is an empty struct.
type value struct {
	expr    ir.Expr
	thread  bool
	fn      *function
	host    *Input
	address bool // of host, and not host itself
}

// frame is the state of lowering one specialization of one function.
type frame struct {
	*compiler
	*function
	signature *types.Signature
	body      *ast.BlockStmt
	usages    usages
	caller    *frame
	calledAt  source.Pos

	values     map[*types.Var]value
	localTypes map[*types.Named]*types.Named
	result     *ir.Type
	targets    []*target
	out        []ir.Stmt
}

func (c *compiler) newFrame(fn *function) *frame {
	f := &frame{compiler: c, function: fn, values: map[*types.Var]value{}, localTypes: map[*types.Named]*types.Named{}}
	f.signature, f.body = parts(fn.source)
	if fn.outer != nil {
		f.usages = fn.outer.usages
		return f
	}
	if c.usages[fn.source] == nil {
		c.usages[fn.source] = c.findUsages(fn.source, nil)
	}
	f.usages = c.usages[fn.source]
	return f
}

// position puts all of a library function at its call, as the user has no other source.
func (f *frame) position(at token.Pos) source.Pos {
	if f.library {
		return f.calledAt
	}
	return f.program.Position(at)
}

func (f *frame) at(pos token.Pos) ir.At { return ir.At{Pos: f.position(pos)} }

func (f *frame) emit(list ...ir.Stmt) { f.out = append(f.out, list...) }

// collect returns what lower emits, in place of emitting it.
func (f *frame) collect(lower func()) []ir.Stmt {
	saved := f.out
	defer func() { f.out = saved }()
	f.out = nil
	lower()
	return f.out
}

// declare emits a new variable. A nil e is the zero value.
func (f *frame) declare(name string, t *ir.Type, e ir.Expr, at token.Pos) *ir.Var {
	if zero, ok := e.(*ir.Composite); ok && len(zero.Elems) == 0 {
		e = nil
	}
	v := &ir.Var{Name: name, Of: t}
	f.variables[v] = &variable{}
	f.emit(&ir.Declare{At: f.at(at), Var: v, Value: e})
	return v
}

// temporary evaluates e here and now.
func (f *frame) temporary(e ir.Expr, at token.Pos) *ir.Var {
	v := f.declare("", e.Type(), e, at)
	if f.stable(e, nil) {
		f.variables[v].value = e
	}
	return v
}

// storage is a temporary that may be written through its address.
func (f *frame) storage(e ir.Expr, at token.Pos) *ir.Var {
	v := f.declare("", e.Type(), e, at)
	f.variables[v].usage.escapes = true
	return v
}

// pinned returns an expression that keeps the value that e has now.
func (f *frame) pinned(e ir.Expr, at token.Pos) ir.Expr {
	if f.stable(e, nil) {
		return e
	}
	return f.temporary(e, at)
}

// stable reports whether e is cheap, cannot fault, and keeps its value while the code
// in scope runs or, if scope is nil, for as long as its variables live.
func (f *frame) stable(e ir.Expr, scope ast.Node) bool {
	switch e := e.(type) {
	case *ir.Const, *ir.Builtin, *ir.Shared:
		return true
	case *ir.Var:
		return !f.variables[e].usage.changesIn(scope)
	case *ir.Member:
		return f.stable(e.X, scope)
	case *ir.Len:
		return f.stable(e.X, scope)
	}
	return false
}

// define brings a variable of the source into scope.
func (f *frame) define(obj *types.Var, v value) {
	if shared, ok := v.expr.(*ir.Shared); ok {
		shared.Name = nameOr(shared.Name, obj.Name())
		f.bind(obj, v)
		return
	}
	if v.expr == nil && (v.host == nil || f.staysOnHost(obj.Type())) {
		f.bind(obj, v)
		return
	}
	f.defineCopy(obj, v)
}

// bind is define, but with no IR variable if obj never changes. v must be stable.
func (f *frame) bind(obj *types.Var, v value) {
	use := f.usages[obj]
	switch {
	case !use.changesIn(nil) || v == value{}:
		f.values[obj] = v
	case v.thread:
		f.refuse(use.first, "%s cannot be changed or have its address taken: it tells a thread who it is. Copy what you need, as in i := %[1]s.ThreadIdx.X", obj.Name())
	case isFunc(f.concrete(obj.Type())):
		f.refuse(use.first, "%s", changedFunc(obj.Name()))
	default:
		f.defineCopy(obj, v)
	}
}

func changedFunc(name string) string {
	return "a function variable in a GPU kernel is set once, where it is declared, and " + name +
		" is not; to choose between functions call each in its own branch, and write recursion as a loop"
}

func (f *frame) defineCopy(obj *types.Var, v value) {
	t := f.irType(obj.Type(), obj.Name(), obj.Pos())
	e := f.coerce(f.data(v, obj.Pos()), t, obj.Pos())
	local := f.declare(obj.Name(), t, e, obj.Pos())
	f.track(obj, local, e)
}

// track makes obj stand for local, which starts as e.
func (f *frame) track(obj *types.Var, local *ir.Var, e ir.Expr) *variable {
	known := &variable{usage: f.usages[obj]}
	if !known.usage.changesIn(nil) {
		known.value = e
	}
	f.variables[local] = known
	f.values[obj] = value{expr: local}
	return known
}

// lookup finds a variable in this function, in the GPU code around it, or on the host.
func (f *frame) lookup(obj *types.Var, at token.Pos) value {
	outermost := f
	for scope := f; scope != nil; scope = scope.outer {
		if v, ok := scope.values[obj]; ok {
			return v
		}
		outermost = scope
	}
	if len(f.errors) > 0 && within(obj.Pos(), outermost.source.Syntax) {
		panic(skipped{}) // its declaration was refused
	}
	return f.captured(obj, at)
}

func within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// then lowers the next of several operands and appends it to the earlier ones. If it
// needs statements, the calls in the earlier ones are made first, as Go requires.
func (f *frame) then(earlier []value, at token.Pos, lower func() value) []value {
	var next value
	needed := f.collect(func() { next = lower() })
	if len(needed) > 0 {
		for i, v := range earlier {
			if v.expr != nil {
				earlier[i].expr = f.makeCalls(v.expr, at)
			}
		}
		f.emit(needed...)
	}
	return append(earlier, next)
}

func (f *frame) makeCalls(e ir.Expr, at token.Pos) ir.Expr {
	switch e := e.(type) {
	case *ir.Call, *ir.Math, *ir.Atomic, *ir.Warp, *ir.BarrierVote:
		return f.temporary(e, at)
	case *ir.Binary:
		if e.Op == ir.AndAnd || e.Op == ir.OrOr {
			return f.temporary(e, at)
		}
	}
	return mapOperands(e, func(operand ir.Expr) ir.Expr { return f.makeCalls(operand, at) })
}

// operands lowers expressions in order, as data without effects.
func (f *frame) operands(list ...ast.Expr) []ir.Expr {
	var values []value
	for _, e := range list {
		values = f.then(values, e.Pos(), func() value { return value{expr: f.expr(e)} })
	}
	return exprsOf(values)
}

func exprsOf(values []value) []ir.Expr {
	exprs := make([]ir.Expr, len(values))
	for i, v := range values {
		exprs[i] = v.expr
	}
	return exprs
}

// params returns the receiver, if any, and the parameters.
func (f *frame) params() []*types.Var { return paramsOf(f.signature) }

func paramsOf(signature *types.Signature) []*types.Var {
	params := slices.Collect(signature.Params().Variables())
	if recv := signature.Recv(); recv != nil {
		return slices.Insert(params, 0, recv)
	}
	return params
}

// descend enters a level of nesting, and returns the function that leaves it.
func (f *frame) descend(n ast.Node) (ascend func()) {
	f.spend(1)
	if f.depth++; f.depth > maxDepth {
		f.abandon(f.position(n.Pos()), "this GPU kernel is nested more than %d deep, counting each operator, block, case and call; "+
			"split long expressions, and use a loop or a table in place of a long switch", maxDepth)
	}
	return func() { f.depth-- }
}

// spend counts work, so that a kernel which would grow without bound is refused quickly.
func (f *frame) spend(operations int) {
	if f.work += operations; f.work > 2*maxOperations {
		f.abandon(f.kernel.Pos, tooLarge, maxOperations)
	}
}
