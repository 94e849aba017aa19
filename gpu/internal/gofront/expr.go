package gofront

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
)

var operators = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.AND_NOT: ir.AndNot, token.SHL: ir.Shl, token.SHR: ir.Shr,
	token.EQL: ir.Eq, token.NEQ: ir.Ne, token.LSS: ir.Lt, token.LEQ: ir.Le, token.GTR: ir.Gt, token.GEQ: ir.Ge,
	token.LAND: ir.AndAnd, token.LOR: ir.OrOr, token.NOT: ir.Not,
}

// expr lowers e to data without effects.
func (f *frame) expr(e ast.Expr) ir.Expr { return f.data(f.value(e), e.Pos()) }

// value lowers e to a value without effects.
func (f *frame) value(e ast.Expr) value { return f.settled(f.outermost(e), e.Pos()) }

// settled moves the effect of v, if it has one, into a statement.
func (f *frame) settled(v value, at token.Pos) value {
	if v.expr != nil && ir.HasEffect(v.expr) {
		v.expr = f.temporary(v.expr, at)
	}
	return v
}

// valueFor lowers e where a value of type t is wanted. The result may have an effect.
func (f *frame) valueFor(e ast.Expr, t types.Type) value {
	if f.isNil(e) {
		return f.zeroValue(t, "nil", e.Pos())
	}
	return f.assignable(f.outermost(e), t, e)
}

func (f *frame) assignable(v value, t types.Type, e ast.Expr) value {
	t = f.concrete(t)
	if types.IsInterface(t) {
		f.refuseType(noInterfaces, t, "", e.Pos())
	}
	if v.expr != nil {
		v.expr = f.coerce(v.expr, f.irType(t, "", e.Pos()), e.Pos())
	}
	return v
}

func (f *frame) isNil(e ast.Expr) bool { return f.source.Info.Types[e].IsNil() }

func (f *frame) zeroValue(t types.Type, subject string, at token.Pos) value {
	switch t = f.concrete(t); {
	case isEmpty(t):
		return value{}
	case isFunc(t):
		f.refuse(at, "%s", changedFunc(subject))
	}
	return value{expr: zero(f.irType(t, subject, at))}
}

// data returns v as an IR expression.
func (f *frame) data(v value, at token.Pos) ir.Expr {
	switch {
	case v.expr != nil:
		return v.expr
	case v.address:
		return &ir.Addr{X: f.hostData(v.host, at)}
	case v.host != nil:
		return f.hostData(v.host, at)
	case v.thread:
		f.refuseType(noThreadData, nil, "", at)
	case v.fn != nil:
		f.refuseType(noFuncData, nil, "", at)
	}
	f.refuseType(noEmpty, nil, "", at)
	return nil
}

// outermost lowers e. Only the outermost operation of the result may have an effect.
func (f *frame) outermost(e ast.Expr) value {
	defer f.descend(e)()
	if c := f.source.Info.Types[e].Value; c != nil {
		return value{expr: constantOf(c, f.irTypeOf(e).Kind)}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.outermost(e.X)
	case *ast.Ident:
		return f.named(e)
	case *ast.FuncLit:
		return value{fn: f.literal(e)}
	case *ast.CompositeLit:
		return f.composite(e)
	case *ast.SelectorExpr:
		return f.selector(e)
	case *ast.IndexExpr:
		return f.index(e)
	case *ast.IndexListExpr:
		return f.value(e.X)
	case *ast.SliceExpr:
		return value{expr: f.reslice(e)}
	case *ast.StarExpr:
		return f.deref(f.value(e.X), e.Pos())
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return value{expr: f.binary(e)}
	case *ast.CallExpr:
		return f.call(e)
	}
	f.refuseType(noInterfaces, nil, "", e.Pos()) // only a type assertion is left
	return value{}
}

func constantOf(c constant.Value, kind ir.Kind) *ir.Const {
	switch kind {
	case ir.Bool:
		return fold.Bool(constant.BoolVal(c))
	case ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c))
		return fold.Float(kind, float64(x)+0) // a constant that is too small is +0, never -0
	case ir.F64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return fold.Float(kind, x+0)
	}
	if n, exact := constant.Int64Val(constant.ToInt(c)); exact {
		return fold.Int(kind, uint64(n))
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return fold.Int(kind, n)
}

func (f *frame) named(id *ast.Ident) value {
	switch obj := f.source.Info.Uses[id].(type) {
	case *types.Var:
		return f.lookup(obj, id.Pos())
	case *types.Func:
		return value{fn: f.declared(obj, f.concreteList(f.source.Info.Instances[id].TypeArgs), id.Pos())}
	}
	f.refuse(id.Pos(), "GPU kernels cannot use %s here; use a number, or a pointer or slice variable", id.Name)
	return value{}
}

func (f *frame) selector(e *ast.SelectorExpr) value {
	selection := f.source.Info.Selections[e]
	switch {
	case selection == nil:
		return f.named(e.Sel)
	case selection.Kind() == types.MethodExpr:
		return value{fn: &function{method: selection.Obj()}}
	case selection.Kind() == types.MethodVal:
		fn := f.boundMethod(e)
		for i, receiver := range fn.bound {
			if receiver.expr != nil {
				fn.bound[i].expr = f.temporary(receiver.expr, e.Pos())
			}
		}
		return value{fn: fn}
	}
	v, _ := f.fields(f.value(e.X), f.typeOf(e.X), selection.Index(), e)
	return v
}

// fields follows a path of fields, and the pointers on the way, from v of type t.
func (f *frame) fields(v value, t types.Type, path []int, e ast.Expr) (value, types.Type) {
	for _, i := range path {
		if elem := pointee(t); elem != nil {
			v, t = f.deref(v, e.Pos()), elem
		}
		field := t.Underlying().(*types.Struct).Field(i)
		switch {
		case v.thread:
			v = value{expr: f.builtins(field, e.Pos())}
		case v.host != nil && f.staysOnHost(t):
			v = f.hostPart(v.host, i, e.Pos())
		default:
			v = value{expr: member(f.data(v, e.Pos()), i)}
		}
		t = field.Type()
	}
	return v, t
}

func (f *frame) deref(pointer value, at token.Pos) value {
	switch {
	case pointer.address:
		return value{host: pointer.host}
	case pointer.host != nil:
		return f.hostPointee(pointer.host, at)
	case pointer == value{}:
		return pointer
	}
	if addr, ok := pointer.expr.(*ir.Addr); ok {
		return value{expr: addr.X}
	}
	return value{expr: &ir.Deref{Pos: f.position(at), X: f.data(pointer, at)}}
}

func (f *frame) addressOf(v value, at token.Pos) value {
	switch {
	case v.host != nil:
		return value{host: v.host, address: true}
	case v == value{}:
		return v
	}
	place := f.data(v, at)
	if !ir.IsPlace(place) {
		place = f.storage(place, at)
	}
	return value{expr: &ir.Addr{X: place}}
}

// sequence lowers what is indexed, sliced or ranged over, which may be a pointer to an array.
func (f *frame) sequence(e ast.Expr) value {
	v := f.value(e)
	if pointee(f.typeOf(e)) != nil {
		return f.deref(v, e.Pos())
	}
	return v
}

// indexable returns a slice, or an array that is a place.
func (f *frame) indexable(v value, at token.Pos) ir.Expr {
	x := f.data(v, at)
	if x.Type().Kind == ir.Array && !ir.IsPlace(x) {
		return f.temporary(x, at)
	}
	return x
}

func (f *frame) index(e *ast.IndexExpr) value {
	if isFunc(f.source.Info.TypeOf(e.X)) {
		return f.value(e.X) // an instantiation
	}
	x := f.sequence(e.X)
	if i := f.source.Info.Types[e.Index].Value; i != nil && x.host != nil && x.host.shape.parts > 0 && f.staysOnHost(x.host.Type) {
		return f.hostPart(x.host, int(constantOf(i, ir.I64).Bits), e.Pos())
	}
	operands := f.then([]value{{expr: f.indexable(x, e.Pos())}}, e.Pos(), func() value { return value{expr: f.expr(e.Index)} })
	return value{expr: f.element(e.X, operands[0].expr, operands[1].expr)}
}

func (f *frame) element(syntax ast.Expr, x, i ir.Expr) ir.Expr {
	return &ir.Index{Pos: f.position(syntax.Pos()), Name: types.ExprString(syntax), X: x, I: i}
}

func (f *frame) reslice(e *ast.SliceExpr) ir.Expr {
	operands := []value{{expr: f.indexable(f.sequence(e.X), e.Pos())}}
	f.irTypeOf(e)
	for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		operands = f.then(operands, e.Pos(), func() value {
			if bound == nil {
				return value{}
			}
			return value{expr: convert(f.expr(bound), ir.I64)}
		})
	}
	x := exprsOf(operands)
	return &ir.Reslice{Pos: f.position(e.Pos()), Name: types.ExprString(e.X), X: x[0], Lo: x[1], Hi: x[2], Max: x[3]}
}

func (f *frame) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.AND:
		return f.addressOf(f.value(e.X), e.Pos())
	case token.ARROW:
		f.refuseType(noChannels, nil, "", e.Pos())
	case token.ADD:
		return value{expr: f.expr(e.X)}
	default:
	}
	return value{expr: folded(&ir.Unary{Op: operators[e.Op], X: f.expr(e.X)})}
}

func (f *frame) binary(e *ast.BinaryExpr) ir.Expr {
	op := operators[e.Op]
	switch op {
	case ir.AndAnd, ir.OrOr:
		return f.logical(op, f.expr(e.X), e.OpPos, func() ir.Expr { return f.expr(e.Y) })
	case ir.Eq, ir.Ne:
		x := f.then([]value{f.comparand(e.X, e.Y)}, e.Pos(), func() value { return f.comparand(e.Y, e.X) })
		return f.equality(op, x[0].expr, x[1].expr, e.OpPos)
	default:
		x := f.operands(e.X, e.Y)
		return folded(&ir.Binary{Pos: f.position(e.OpPos), Op: op, X: x[0], Y: x[1]})
	}
}

// logical returns x && y or x || y. If y needs statements, they run only where y matters.
func (f *frame) logical(op ir.Op, x ir.Expr, at token.Pos, lowerY func() ir.Expr) ir.Expr {
	var y ir.Expr
	needed := f.collect(func() { y = lowerY() })
	if len(needed) == 0 {
		return &ir.Binary{Pos: f.position(at), Op: op, X: x, Y: y}
	}
	result := f.declare("", x.Type(), x, at)
	var matters ir.Expr = result
	if op == ir.OrOr {
		matters = not(result)
	}
	needed = append(needed, &ir.Assign{At: f.at(at), Place: result, Value: y})
	f.emit(&ir.If{At: f.at(at), Cond: matters, Then: needed, Implicit: true})
	return result
}

// comparand lowers e, which is compared for equality with other.
func (f *frame) comparand(e, other ast.Expr) value {
	typed := e
	if f.isNil(e) {
		typed = other
	}
	name := types.ExprString(typed)
	switch f.typeOf(typed).Underlying().(type) {
	case *types.Slice:
		f.refuse(e.Pos(), "GPU kernels cannot tell a nil slice from an empty one; compare len(%s) with 0", name)
	case *types.Signature:
		f.refuse(e.Pos(), "GPU kernels cannot compare the function %s with nil; test it before the launch, and capture a bool", name)
	}
	v := f.settled(f.valueFor(e, f.typeOf(typed)), e.Pos())
	if v.host != nil && pointee(f.typeOf(typed)) != nil {
		f.refuse(e.Pos(), "GPU kernels cannot compare %s, which points into the host's memory; compare it before the launch, and capture a bool", name)
	}
	return value{expr: f.data(v, e.Pos())}
}

// equality compares arrays and structs part by part.
func (f *frame) equality(op ir.Op, x, y ir.Expr, at token.Pos) ir.Expr {
	t := x.Type()
	if t.Kind != ir.Array && t.Kind != ir.Struct {
		return &ir.Binary{Pos: f.position(at), Op: op, X: x, Y: y}
	}
	x, y = f.reusable(x, at), f.reusable(y, at)
	var tests []ir.Expr
	for i := range t.Len + len(t.Fields) {
		if t.Kind == ir.Array || t.Fields[i].Name != "_" {
			f.spend(4)
			tests = append(tests, f.equality(ir.Eq, f.partOf(x, i, at), f.partOf(y, i, at), at))
		}
	}
	if op == ir.Ne {
		return not(f.conjunction(tests, at))
	}
	return f.conjunction(tests, at)
}

// conjunction joins tests in a balanced tree, which stays shallow for a long array.
func (f *frame) conjunction(tests []ir.Expr, at token.Pos) ir.Expr {
	switch len(tests) {
	case 0:
		return fold.Bool(true)
	case 1:
		return tests[0]
	}
	half := (len(tests) + 1) / 2
	return &ir.Binary{Pos: f.position(at), Op: ir.AndAnd, X: f.conjunction(tests[:half], at), Y: f.conjunction(tests[half:], at)}
}

// reusable returns e in a form that costs nothing to mention several times in one statement.
func (f *frame) reusable(e ir.Expr, at token.Pos) ir.Expr {
	costly := contains(e, func(e ir.Expr) bool {
		switch e := e.(type) {
		case *ir.Var, *ir.Const, *ir.Builtin, *ir.Member, *ir.Shared:
			return false
		case *ir.Composite:
			return e.Of.Kind == ir.Array
		}
		return true
	})
	if costly {
		return f.temporary(e, at)
	}
	return e
}

// partOf returns a field, or the element at a constant index.
func (f *frame) partOf(whole ir.Expr, i int, at token.Pos) ir.Expr {
	if whole.Type().Kind == ir.Struct {
		return member(whole, i)
	}
	name := "array"
	if v, ok := whole.(*ir.Var); ok {
		name = nameOr(v.Name, name)
	}
	return &ir.Index{Pos: f.position(at), Name: name, X: whole, I: ir.Int(i)}
}
