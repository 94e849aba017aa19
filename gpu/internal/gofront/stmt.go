package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/gpu/internal/ir"
)

func (f *frame) statements(list []ast.Stmt) {
	for _, s := range list {
		f.statement(s)
	}
}

func (f *frame) block(list []ast.Stmt) []ir.Stmt {
	return f.collect(func() { f.statements(list) })
}

func (f *frame) statement(s ast.Stmt) {
	if s != nil {
		attempt(func() { f.labeled(s, "") })
	}
}

func (f *frame) labeled(s ast.Stmt, label string) {
	defer f.descend(s)()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.LabeledStmt:
		f.labeled(s.Stmt, s.Label.Name)
	case *ast.BlockStmt:
		f.emit(&ir.Block{At: f.at(s.Pos()), Body: f.block(s.List)})
	case *ast.ExprStmt:
		f.expression(s)
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignment(s)
	case *ast.IncDecStmt:
		f.step(s)
	case *ast.ReturnStmt:
		f.returning(s)
	case *ast.IfStmt:
		f.conditional(s)
	case *ast.SwitchStmt:
		f.switching(s, label)
	case *ast.ForStmt:
		f.loop(s, label)
	case *ast.RangeStmt:
		f.ranging(s, label)
	case *ast.BranchStmt:
		f.branch(s)
	default:
		f.refuseStatement(s)
	}
}

func (f *frame) refuseStatement(s ast.Stmt) {
	switch s.(type) {
	case *ast.GoStmt:
		f.refuse(s.Pos(), "GPU kernels cannot start goroutines with go; every thread already runs in parallel, so launch more threads")
	case *ast.DeferStmt:
		f.refuse(s.Pos(), "GPU kernels cannot use defer; make the call before each return")
	case *ast.TypeSwitchStmt:
		f.refuseType(noInterfaces, nil, "", s.Pos())
	}
	f.refuseType(noChannels, nil, "", s.Pos())
}

func (f *frame) expression(s *ast.ExprStmt) {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok || f.source.Info.Types[call.Fun].IsBuiltin() {
		f.outermost(s.X)
		return
	}
	if fn := f.callee(call.Fun); fn.path == "fmt" {
		f.print(printStyles[fn.name], fn.name == "Printf", call)
	} else {
		f.discard(f.callFunction(fn, call), s.Pos())
	}
}

// discard evaluates v for its effects and faults.
func (f *frame) discard(v value, at token.Pos) {
	if v.expr != nil && (ir.HasEffect(v.expr) || contains(v.expr, mayFault)) {
		f.emit(&ir.Eval{At: f.at(at), X: v.expr})
	}
}

func (f *frame) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
			if obj, ok := f.source.Info.Defs[name].(*types.Var); ok && len(spec.Values) == 0 && name.Name != "_" {
				f.define(obj, f.zeroValue(obj.Type(), obj.Name(), name.Pos()))
			}
		}
		if len(spec.Values) > 0 {
			f.assignAll(names, spec.Values)
		}
	}
}

func (f *frame) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		f.assignAll(s.Lhs, s.Rhs)
		return
	}
	x := f.then([]value{{expr: f.place(s.Lhs[0])}}, s.Pos(), func() value { return value{expr: f.expr(s.Rhs[0])} })
	op := operators[s.Tok-token.ADD_ASSIGN+token.ADD]
	f.emit(&ir.Assign{At: f.at(s.Pos()), Place: x[0].expr, Op: op, Value: x[1].expr})
}

func (f *frame) step(s *ast.IncDecStmt) {
	place, op := f.place(s.X), ir.Add
	if s.Tok == token.DEC {
		op = ir.Sub
	}
	f.emit(&ir.Assign{At: f.at(s.Pos()), Place: place, Op: op, Value: convert(ir.Int(1), place.Type().Kind)})
}

// place lowers something that is assigned to.
func (f *frame) place(e ast.Expr) ir.Expr {
	v := f.value(e)
	if v.host != nil {
		t, _ := f.lowerType(v.host.Type)
		f.refuse(e.Pos(), "%s", readOnly(v.host.Name, t))
	}
	place := f.data(v, e.Pos())
	if root := ir.Root(place); root != nil && f.variables[root].host {
		f.refuse(e.Pos(), "%s", readOnly(root.Name, root.Of))
	}
	return place
}

// defined returns the variable that e declares, if it is a name that does.
func (f *frame) defined(e ast.Expr) *types.Var {
	if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
		obj, _ := f.source.Info.Defs[id].(*types.Var)
		return obj
	}
	return nil
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

// assignAll declares or assigns to each of left. As in Go, the operands on both sides
// are evaluated before anything is stored.
func (f *frame) assignAll(left, right []ast.Expr) {
	var all []value // a place for each of left, if it needs one, and then the values
	for _, e := range left {
		all = f.then(all, e.Pos(), func() value { return f.destination(e) })
	}
	for i, e := range right {
		all = f.then(all, e.Pos(), func() value {
			var v value
			switch {
			case len(left) != len(right):
				return value{expr: f.temporary(f.outermost(e).expr, e.Pos())}
			case isBlank(left[i]):
				v = f.outermost(e)
			default:
				v = f.valueFor(e, f.source.Info.TypeOf(left[i]))
			}
			if len(left) == 1 && all[0].expr == nil {
				return v // a declaration can hold an effect itself
			}
			return f.settled(v, e.Pos())
		})
	}
	places, values := exprsOf(all[:len(left)]), all[len(left):]
	if len(left) != len(right) {
		values = fieldsOf(values[0].expr)
	}
	if f.interfere(places, values) {
		f.pinAll(places, values, left[0].Pos())
	}
	for i, e := range left {
		f.store(e, places[i], values[i])
	}
}

// destination lowers the left side of an assignment. It is empty for a new variable.
func (f *frame) destination(e ast.Expr) value {
	if isBlank(e) || f.defined(e) != nil {
		return value{}
	}
	return value{expr: f.place(e)}
}

func (f *frame) store(e ast.Expr, place ir.Expr, v value) {
	if obj := f.defined(e); obj != nil {
		if v.fn != nil && v.fn.outer != nil && v.fn.source.Name == "" {
			v.fn.source.Name = obj.Name()
		}
		f.define(obj, v)
		return
	}
	if place == nil {
		f.discard(v, e.Pos())
		return
	}
	if shared, ok := v.expr.(*ir.Shared); ok && shared.Name == "" {
		shared.Name = types.ExprString(e)
	}
	f.emit(&ir.Assign{At: f.at(e.Pos()), Place: place, Value: f.coerce(f.data(v, e.Pos()), place.Type(), e.Pos())})
}

// interfere reports whether one of several stores could change what a later one reads.
func (f *frame) interfere(places []ir.Expr, values []value) bool {
	for i, place := range places[:len(places)-1] {
		if place == nil {
			continue
		}
		root := ir.Root(place)
		if root == nil || f.variables[root].usage.escapes {
			return true
		}
		reads := func(e ir.Expr) bool {
			_, calls := e.(*ir.Call)
			return calls || e == ir.Expr(root)
		}
		for _, later := range slices.Concat(places[i+1:], exprsOf(values[i+1:])) {
			if later != nil && contains(later, reads) {
				return true
			}
		}
	}
	return false
}

// pinAll leaves out the first store, which happens before anything has changed.
func (f *frame) pinAll(places []ir.Expr, values []value, at token.Pos) {
	for i := 1; i < len(places); i++ {
		if places[i] != nil {
			places[i] = f.pinPlace(places[i], at)
		}
		if values[i].expr != nil {
			values[i].expr = f.pinned(values[i].expr, at)
		}
	}
}

// pinPlace returns a place that stays where it is now.
func (f *frame) pinPlace(place ir.Expr, at token.Pos) ir.Expr {
	return mapOperands(place, func(operand ir.Expr) ir.Expr {
		if kind := operand.Type().Kind; kind == ir.Array || kind == ir.Struct {
			return f.pinPlace(operand, at)
		}
		return f.pinned(operand, at)
	})
}

func (f *frame) returning(s *ast.ReturnStmt) {
	results := f.signature.Results()
	var values []value
	switch {
	case len(s.Results) == 0:
		for result := range results.Variables() {
			values = append(values, f.lookup(result, s.Pos()))
		}
	case len(s.Results) < results.Len():
		values = f.results(s.Results[0])
	default:
		for i, e := range s.Results {
			values = f.then(values, e.Pos(), func() value {
				v := f.valueFor(e, results.At(i).Type())
				if results.Len() > 1 {
					return f.settled(v, e.Pos())
				}
				return v
			})
		}
	}
	ret, exprs := &ir.Return{At: f.at(s.Pos())}, f.allData(values, s.Pos())
	if len(exprs) == 1 {
		ret.Value = f.coerce(exprs[0], f.result, s.Pos())
	} else if len(exprs) > 1 {
		for i, field := range f.result.Fields {
			exprs[i] = f.coerce(exprs[i], field.Type, s.Pos())
		}
		ret.Value = &ir.Composite{Of: f.result, Elems: exprs}
	}
	f.emit(ret)
}
