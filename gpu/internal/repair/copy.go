package repair

import (
	"reflect"

	"warpbook/gpu/internal/ir"
)

// copyOf returns a kernel whose statements and expressions may be changed. Its variables and types are the original's.
func copyOf(k *ir.Kernel) *ir.Kernel {
	own := *k
	c := copier{}
	c.deepen(reflect.ValueOf(&own.Shared).Elem())
	c.deepen(reflect.ValueOf(&own.Funcs).Elem())
	c.deepen(reflect.ValueOf(&own.Body).Elem())
	return &own
}

// copier has the copy of each function, statement and shared array, since several things refer to one.
type copier map[reflect.Value]reflect.Value

// deepen replaces all that v refers to by copies.
func (c copier) deepen(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		switch node := v.Interface(); node.(type) {
		case nil, *ir.Var, *ir.Type:
		default:
			v.Set(c.node(reflect.ValueOf(node)))
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			c.deepen(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			c.deepen(v.Field(i))
		}
	default:
	}
}

func (c copier) node(old reflect.Value) reflect.Value {
	if known, ok := c[old]; ok {
		return known
	}
	fresh := reflect.New(old.Type().Elem())
	if _, isExpr := reflect.TypeAssert[ir.Expr](old); !isExpr || old.Type() == reflect.TypeFor[*ir.Shared]() {
		c[old] = fresh
	}
	fresh.Elem().Set(old.Elem())
	c.deepen(fresh.Elem())
	return fresh
}

// slots returns where the expressions directly in an expression or a statement are kept.
func slots[Node any](n Node) (all []*ir.Expr) {
	if _, isArray := any(n).(*ir.Shared); isArray {
		return nil
	}
	fields := reflect.ValueOf(n).Elem()
	for i := range fields.NumField() {
		switch field := fields.Field(i).Addr().Interface().(type) {
		case *ir.Expr:
			if *field != nil {
				all = append(all, field)
			}
		case *[]ir.Expr:
			for k := range *field {
				all = append(all, &(*field)[k])
			}
		}
	}
	return all
}
