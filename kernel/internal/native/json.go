package native

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"warpbook/kernel/internal/machine"
)

// decodeJSON calls decode, which fills target. Package json takes an interface that a cell
// wrote for an empty one, and puts maps and numbers in it. Those are taken out again, with
// the error that a compiled program gets.
func decodeJSON(target any, decode func() error) error {
	root := reflect.ValueOf(target)
	if !root.IsValid() || !leadsToInterface(root.Type(), map[reflect.Type]bool{}) {
		return decode()
	}
	before := map[string]reflect.Value{}
	walkInterfaces(root, func(v reflect.Value, at jsonPlace) {
		if !v.IsNil() && !strings.HasPrefix(at.path, inMap) {
			before[at.path] = v.Elem()
		}
	})
	err := decode()
	walkInterfaces(root, func(v reflect.Value, at jsonPlace) {
		if !machine.Misfit(v) || !v.CanSet() {
			return
		}
		if err == nil {
			err = &json.UnmarshalTypeError{Value: jsonKind(v.Elem().Interface()), Type: v.Type(), Struct: at.owner, Field: strings.Join(at.fields, ".")}
		}
		if v.SetZero(); before[at.path].IsValid() {
			v.Set(before[at.path])
		}
	})
	return err
}

func jsonKind(decoded any) string {
	switch decoded.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "bool"
	}
	return "number"
}

func leadsToInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return leadsToInterface(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return isDecoded(f) && leadsToInterface(f.Type, seen) })
	}
	return false
}

func isDecoded(f reflect.StructField) bool {
	return (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-"
}

// jsonPlace is where a value is in the target.
type jsonPlace struct {
	path   string   // tells it from all others
	owner  string   // the innermost struct
	fields []string // as json names them
}

// inMap starts the path within an element of a map, which json replaces whole.
const inMap = "map"

func (p jsonPlace) at(step any) jsonPlace {
	p.path = fmt.Sprint(p.path, "/", step)
	return p
}

// walkInterfaces visits the interfaces that cells wrote, wherever package json can reach them from root.
func walkInterfaces(root reflect.Value, visit func(reflect.Value, jsonPlace)) {
	type pointer struct {
		address uintptr
		t       reflect.Type
	}
	seen := map[pointer]bool{}
	var walk func(v reflect.Value, p jsonPlace)
	walk = func(v reflect.Value, p jsonPlace) {
		switch v.Kind() {
		case reflect.Interface:
			if machine.HasMethods(v.Type()) && v.CanInterface() {
				visit(v, p)
			}
			if v.Elem().Kind() == reflect.Pointer { // json decodes into what that points to
				walk(v.Elem(), p)
			}
		case reflect.Pointer:
			if key := (pointer{v.Pointer(), v.Type()}); !v.IsNil() && !seen[key] {
				seen[key] = true
				walk(v.Elem(), p)
			}
		case reflect.Slice, reflect.Array:
			if leadsToInterface(v.Type(), map[reflect.Type]bool{}) {
				for i := range v.Len() {
					walk(v.Index(i), p.at(i))
				}
			}
		case reflect.Map:
			if !v.CanInterface() || v.Type().Elem() == reflect.TypeFor[any]() || !leadsToInterface(v.Type(), map[reflect.Type]bool{}) {
				return
			}
			for _, key := range v.MapKeys() {
				element := reflect.New(v.Type().Elem()).Elem()
				element.Set(v.MapIndex(key))
				walk(element, jsonPlace{inMap, p.owner, p.fields})
				v.SetMapIndex(key, element)
			}
		case reflect.Struct:
			for f, field := range v.Fields() {
				if isDecoded(f) {
					name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
					walk(field, jsonPlace{p.path, v.Type().Name(), append(slices.Clip(p.fields), cmp.Or(name, f.Name))}.at(f.Name))
				}
			}
		}
	}
	walk(root, jsonPlace{})
}
