package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Equal reports whether two types are the same.
func (t *Type) Equal(u *Type) bool {
	if t == u || t == nil || u == nil {
		return t == u
	}
	return t.Kind == u.Kind && t.Name == u.Name && t.Len == u.Len && t.Elem.Equal(u.Elem) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// IsPlace reports whether e can be assigned to or have its address taken.
func IsPlace(e Expr) bool {
	switch e := e.(type) {
	case *Var, *Deref, *Pointee, *Vector:
		return true
	case *Member:
		return IsPlace(e.X)
	case *Index:
		return e.X.Type().Kind == Slice || IsPlace(e.X)
	}
	return false
}

// HasEffect reports whether e's own operation has an effect.
func HasEffect(e Expr) bool {
	switch e := e.(type) {
	case *Atomic, *Warp, *BarrierVote:
		return true
	case *Call:
		return !e.Func.Pure
	}
	return false
}

// Verify checks the types, scopes and effects that a front end guarantees.
func Verify(k *Kernel) error {
	v := &verifier{kernel: k, where: "kernel " + k.Name}
	var params []*Var
	for _, p := range k.Params {
		params = append(params, p.Var)
		t := p.Var.Of
		if t.Kind == Slice {
			t = t.Elem
		}
		v.require(!t.Contains(Slice, Pointer), p.Var, "a parameter holds pointers")
	}
	v.function(&Func{Params: params, Body: k.Body}, len(k.Funcs))
	for _, s := range k.Shared {
		if !s.Dynamic {
			v.typed(s.Len, I64.Type())
		}
	}
	for i, f := range k.Funcs {
		v.where = "func " + f.Name
		v.function(f, i)
	}
	return errors.Join(v.errs...)
}

type verifier struct {
	kernel *Kernel
	errs   []error
	where  string

	fn       *Func
	callable []*Func
	inScope  map[*Var]bool
	around   []Stmt
}

func (v *verifier) require(ok bool, e Expr, problem string) {
	if !ok {
		v.errs = append(v.errs, fmt.Errorf("%s: %s: %s", v.where, problem, ExprString(e)))
	}
}

func (v *verifier) function(f *Func, callable int) {
	v.fn, v.callable, v.inScope = f, v.kernel.Funcs[:callable], map[*Var]bool{}
	for _, variable := range slices.Concat(f.Params, f.Free) {
		v.inScope[variable] = true
	}
	v.scope(f.Body, nil)
}

// scope checks a list, and then whatever else is in the scope of its variables.
func (v *verifier) scope(list []Stmt, rest func()) {
	for _, s := range list {
		v.stmt(s)
	}
	if rest != nil {
		rest()
	}
	for _, s := range list {
		if d, ok := s.(*Declare); ok {
			delete(v.inScope, d.Var)
		}
	}
}

func (v *verifier) stmt(s Stmt) {
	v.require(s.Position().Valid(), nil, fmt.Sprintf("%T has no position", s))
	v.around = append(v.around, s)
	defer func() { v.around = v.around[:len(v.around)-1] }()
	switch s := s.(type) {
	case *Declare:
		if s.Value != nil {
			v.whole(s.Value, s.Var.Of)
		}
		v.require(!v.inScope[s.Var], s.Var, "declared twice")
		v.inScope[s.Var] = true
	case *Assign:
		v.assign(s)
	case *Eval:
		v.expr(s.X)
	case *If:
		v.typed(s.Cond, Bool.Type())
		v.scope(s.Then, nil)
		v.scope(s.Else, nil)
	case *Loop:
		v.scope(s.Init, func() {
			if s.Cond != nil {
				v.typed(s.Cond, Bool.Type())
			}
			v.scope(s.Body, nil)
			v.scope(s.Post, nil)
		})
	case *Block:
		v.scope(s.Body, nil)
	case *Break:
		v.require(slices.Contains(v.around, s.Target), nil, "break outside its target")
	case *Continue:
		v.require(slices.Contains(v.around, Stmt(s.Target)), nil, "continue outside its loop")
	case *Return:
		v.require((s.Value == nil) == (v.fn.Result == nil), s.Value, "wrong number of results")
		if s.Value != nil {
			v.whole(s.Value, v.fn.Result)
		}
	case *Print:
		for _, e := range s.Exprs() {
			v.operand(e)
			v.require(!e.Type().Contains(Slice, Pointer), e, "pointers are printed")
		}
	}
}

func (v *verifier) assign(s *Assign) {
	v.require(IsPlace(s.Place), s.Place, "not a place")
	v.require(!slices.ContainsFunc(v.kernel.Params, func(p *Param) bool { return p.Var == Root(s.Place) }), s.Place, "a parameter is assigned to")
	if s.Op != "" {
		v.operand(&Binary{Op: s.Op, X: s.Place, Y: s.Value})
		return
	}
	v.operand(s.Place)
	v.typed(s.Value, s.Place.Type())
}

// whole checks an expression that may have an effect.
func (v *verifier) whole(e Expr, want *Type) {
	v.expr(e)
	v.is(e, want)
}

func (v *verifier) typed(e Expr, want *Type) {
	v.operand(e)
	v.is(e, want)
}

func (v *verifier) is(e Expr, want *Type) {
	if !e.Type().Equal(want) {
		v.require(false, e, fmt.Sprintf("type %v, want %v", e.Type(), want))
	}
}

func (v *verifier) operand(e Expr) {
	v.require(!HasEffect(e), e, "an effect within an expression")
	v.expr(e)
}

func (v *verifier) expr(e Expr) {
	for _, operand := range e.Operands() {
		v.operand(operand)
	}
	switch e := e.(type) {
	case *Var:
		v.require(v.inScope[e], e, "out of scope")
	case *Shared:
		v.require(slices.Contains(v.kernel.Shared, e), e, "not one of the kernel's shared arrays")
	case *Composite:
		v.composite(e)
	case *Unary:
		v.require(accepts(e.Op, e.X.Type().Kind), e, "wrong operand")
	case *Binary:
		v.binary(e)
	case *Convert:
		from := e.X.Type().Kind
		v.require(isNumber(e.To) && isNumber(from) || e.To.Integer() && from == Bool || e.To == Raw && from == U64 || e.To == U64 && from == Raw, e, "not between numbers")
	case *AddressOf:
		v.require(v.hasRawAddress(e.X), e, "it has no raw address")
	case *Advance:
		v.require(e.X.Type().Kind == Raw && e.I.Type().Kind.Integer(), e, "wrong operand")
	case *Pointee:
		v.require(e.X.Type().Kind == Raw && (e.I == nil || e.I.Type().Kind.Integer()) && !e.Of.Contains(Slice, Pointer), e, "wrong operand")
	case *BarrierVote:
		v.is(e.Value, Bool.Type())
	case *Index:
		v.require(e.I.Type().Kind.Integer() && (e.X.Type().Kind == Array || e.X.Type().Kind == Slice), e, "wrong operand")
	case *Deref:
		v.require(e.X.Type().Kind == Pointer, e, "not a pointer")
	case *Addr:
		v.require(IsPlace(e.X), e, "not a place")
	case *Reslice:
		v.require(e.X.Type().Kind == Slice || e.X.Type().Kind == Array && IsPlace(e.X), e, "wrong operand")
		v.all(e.Operands()[1:], I64.Type())
	case *Len:
		v.require(e.X.Type().Kind == Slice, e, "not a slice")
	case *Math:
		v.all(e.Args, e.Args[0].Type())
	case *Call:
		v.call(e)
	case *Atomic:
		v.require(e.Ptr.Type().Kind == Pointer && isNumber(e.Ptr.Type().Elem.Kind) && e.Ptr.Type().Elem.Size >= 4, e, "wrong operand")
		v.all(e.Args, e.Ptr.Type().Elem)
	case *Warp:
		v.all(present(e.Mask), U32.Type())
		v.all(present(e.Lane, e.Width), I64.Type())
		v.require(!e.Op.Reduces() || e.Type().Kind.Integer() && e.Type().Size == 4, e, "wrong operand")
	}
}

func (v *verifier) hasRawAddress(e Expr) bool {
	switch e := e.(type) {
	case *Var:
		return e.Of.Kind != Slice || slices.ContainsFunc(v.kernel.Params, func(p *Param) bool { return p.Var == e })
	case *Shared, *Pointee:
		return true
	case *Member:
		return v.hasRawAddress(e.X)
	case *Index:
		return v.hasRawAddress(e.X)
	}
	return false
}

func (v *verifier) all(list []Expr, want *Type) {
	for _, e := range list {
		v.is(e, want)
	}
}

func (v *verifier) composite(e *Composite) {
	v.require(!e.Of.Kind.Scalar() && (len(e.Elems) == 0 || len(e.Elems) == e.Of.Len+len(e.Of.Fields)), e, "wrong number of elements")
	if e.Of.Kind == Array {
		v.all(e.Elems, e.Of.Elem)
	}
	for i := range min(len(e.Elems), len(e.Of.Fields)) {
		v.is(e.Elems[i], e.Of.Fields[i].Type)
	}
}

func (v *verifier) binary(e *Binary) {
	v.require(accepts(e.Op, e.X.Type().Kind), e, "wrong operand")
	if e.Op == Shl || e.Op == Shr {
		v.require(e.Y.Type().Kind.Integer(), e, "wrong count")
	} else {
		v.is(e.Y, e.X.Type())
	}
}

func (v *verifier) call(e *Call) {
	v.require(slices.Contains(v.callable, e.Func), e, "the function does not come before its caller")
	v.require(len(e.Args) == len(e.Func.Params), e, "wrong number of arguments")
	for i := range min(len(e.Args), len(e.Func.Params)) {
		v.is(e.Args[i], e.Func.Params[i].Of)
	}
	for _, free := range e.Func.Free {
		v.require(v.inScope[free], free, "free variable out of scope")
	}
}

func isNumber(k Kind) bool { return k.Integer() || k.Float() }

func accepts(op Op, k Kind) bool {
	switch op {
	case Eq, Ne:
		return k.Scalar() || k == Pointer
	case Lt, Le, Gt, Ge:
		return isNumber(k) || k == Raw
	case AndAnd, OrOr, Not:
		return k == Bool
	case Rem, And, Or, Xor, AndNot, Shl, Shr:
		return k.Integer()
	default:
		return isNumber(k)
	}
}
