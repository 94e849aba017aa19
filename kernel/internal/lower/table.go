package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ast/astutil"

	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
)

// minTableConstants is how many constants make a composite literal a table. The
// interpreter takes kilobytes for each statement, so a table is built by compiled code,
// as a compiler would put it in a data section.
const minTableConstants = 128

// initializer stores a part of a table in a zero variable. It is given the values of the
// table's operands: the elements that are not constant, in source order.
type initializer func(dst reflect.Value, operands []any)

// table is a composite literal being turned into an initializer.
type table struct {
	*loader
	constants int
	operands  []ast.Expr
	variables map[types.Object]int // the operand that each is
}

// replaceTables puts a call of compiled code in place of each table, until restore is
// called: the GPU compiler reads the same syntax.
func (l *loader) replaceTables() (restore func()) {
	replaced := map[ast.Node]ast.Node{}
	rewrite := func(replacement func(ast.Node) ast.Node) {
		for _, decl := range l.decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && !isGeneric(l.info.Defs[fn.Name].(*types.Func)) {
				astutil.Apply(fn, func(c *astutil.Cursor) bool {
					n := replacement(c.Node())
					if n != nil {
						c.Replace(n)
					}
					return n == nil
				}, nil)
			}
		}
	}
	rewrite(func(n ast.Node) ast.Node {
		e, _ := n.(ast.Expr)
		if literal := literalOf(e); literal == nil || literal.End()-literal.Pos() < 2*minTableConstants {
			return nil
		}
		call := l.tableCall(e)
		if call == nil {
			return nil
		}
		replaced[call] = n
		return call
	})
	return func() {
		if len(replaced) > 0 {
			rewrite(func(n ast.Node) ast.Node { return replaced[n] })
		}
	}
}

// literalOf returns the composite literal that e is, or takes the address of.
func literalOf(e ast.Expr) *ast.CompositeLit {
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = ast.Unparen(address.X)
	}
	literal, _ := e.(*ast.CompositeLit)
	return literal
}

// tableCall returns a call that gives the value of a literal, or nil if that is no table.
func (l *loader) tableCall(e ast.Expr) ast.Expr {
	t, result := &table{loader: l, variables: map[types.Object]int{}}, l.info.TypeOf(e)
	initialize := t.literal(literalOf(e), result)
	if t.constants < max(minTableConstants, len(t.operands)) {
		return nil
	}
	pkg, layout := l.notebook.Package, l.layout(result)
	l.checkSizeAt(e.Pos(), layout)
	operands := types.NewParam(token.NoPos, pkg, "", types.NewSlice(types.Universe.Lookup("any").Type()))
	signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(operands), types.NewTuple(types.NewParam(token.NoPos, pkg, "", result)), true)
	fn := types.NewFunc(token.NoPos, pkg, "table", signature)
	l.declareFunc(fn)
	l.tables[fn] = reflect.MakeFunc(l.layout(signature), func(args []reflect.Value) []reflect.Value {
		return []reflect.Value{initialize.new(layout, args[0].Interface().([]any))}
	})
	name := ast.NewIdent(fn.Name())
	call := &ast.CallExpr{Fun: name, Lparen: e.Pos(), Args: t.operands}
	l.info.Uses[name], l.info.Types[name], l.info.Types[call] = fn, types.TypeAndValue{Type: signature}, types.TypeAndValue{Type: result}
	return call
}

// element returns the initializer of a variable of type want.
func (t *table) element(e ast.Expr, want types.Type) initializer {
	given := t.info.Types[e]
	switch {
	case given.IsNil():
		t.constants++
		return func(reflect.Value, []any) {}
	case given.Value == nil && literalOf(e) == nil || t.layout(given.Type) == unsafePointerType:
		return t.operand(e)
	case types.IsInterface(want):
		initialize, dynamic := t.element(e, given.Type), t.dynamic(given.Type)
		return func(dst reflect.Value, operands []any) {
			dst.Set(forge.View(initialize.new(dynamic.Layout, operands), dynamic.Dynamic()))
		}
	case given.Value != nil:
		t.constants++
		value := constantValue(given.Value, t.layout(want))
		return func(dst reflect.Value, _ []any) { dst.Set(value) }
	}
	return t.literal(literalOf(e), want)
}

func (initialize initializer) new(layout reflect.Type, operands []any) reflect.Value {
	value := reflect.New(layout).Elem()
	initialize(value, operands)
	return value
}

func (t *table) operand(e ast.Expr) initializer {
	name, _ := e.(*ast.Ident)
	i, seen := t.variables[t.info.Uses[name]]
	if seen {
		t.constants++ // Go leaves open when a variable is read, so once will do
	} else {
		i, t.operands = len(t.operands), append(t.operands, e)
		if v, ok := t.info.Uses[name].(*types.Var); ok {
			t.variables[v] = i
		}
	}
	return func(dst reflect.Value, operands []any) {
		switch v := reflect.ValueOf(operands[i]); {
		case !v.IsValid():
		case dst.Kind() == reflect.Interface:
			dst.Set(v)
		default:
			dst.Set(forge.View(v, dst.Type()))
		}
	}
}

func (t *table) literal(e *ast.CompositeLit, of types.Type) initializer {
	switch u := of.Underlying().(type) {
	case *types.Pointer:
		initialize, layout := t.literal(e, u.Elem()), t.layout(u.Elem())
		t.checkSizeAt(e.Pos(), layout)
		return func(dst reflect.Value, operands []any) {
			dst.Set(forge.View(initialize.new(layout, operands).Addr(), dst.Type()))
		}
	case *types.Struct:
		return t.fields(e, of, u)
	case *types.Map:
		return t.entries(e, u)
	default:
		return t.elements(e, u.(interface{ Elem() types.Type }).Elem())
	}
}

func (t *table) fields(e *ast.CompositeLit, of types.Type, s *types.Struct) initializer {
	type part struct {
		offset     uintptr
		layout     reflect.Type
		initialize initializer
	}
	var parts []part
	for i, value := range e.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			for i, value = 0, pair.Value; s.Field(i).Name() != pair.Key.(*ast.Ident).Name; {
				i++
			}
		}
		f := field(t.layout(of), of, i)
		if initialize := t.element(value, s.Field(i).Type()); s.Field(i).Name() != "_" {
			parts = append(parts, part{f.Offset, t.layout(s.Field(i).Type()), initialize})
		}
	}
	return func(dst reflect.Value, operands []any) {
		for _, p := range parts {
			p.initialize(reflect.NewAt(p.layout, unsafe.Add(dst.Addr().UnsafePointer(), p.offset)).Elem(), operands)
		}
	}
}

func (t *table) entries(e *ast.CompositeLit, m *types.Map) initializer {
	entries := make([][2]initializer, len(e.Elts))
	for i, entry := range e.Elts {
		pair := entry.(*ast.KeyValueExpr)
		entries[i] = [2]initializer{t.element(pair.Key, m.Key()), t.element(pair.Value, m.Elem())}
	}
	return func(dst reflect.Value, operands []any) {
		dst.Set(reflect.MakeMapWithSize(dst.Type(), len(entries)))
		for _, entry := range entries {
			dst.SetMapIndex(entry[0].new(dst.Type().Key(), operands), entry[1].new(dst.Type().Elem(), operands))
		}
	}
}

// elements is for an array or a slice.
func (t *table) elements(e *ast.CompositeLit, elem types.Type) initializer {
	indexes, elements := make([]int, len(e.Elts)), make([]initializer, len(e.Elts))
	next, length := 0, 0
	for i, value := range e.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			index, _ := constant.Int64Val(constant.ToInt(t.info.Types[pair.Key].Value))
			next, value = int(index), pair.Value
		}
		indexes[i], elements[i] = next, t.element(value, elem)
		next++
		length = max(length, next)
	}
	return func(dst reflect.Value, operands []any) {
		if dst.Kind() == reflect.Slice {
			dst.Set(machine.Make(dst.Type())([]reflect.Value{reflect.ValueOf(length), reflect.ValueOf(length)})[0])
		}
		for i, initialize := range elements {
			initialize(dst.Index(indexes[i]), operands)
		}
	}
}
