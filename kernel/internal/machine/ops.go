package machine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"warpbook/kernel/internal/forge"
)

// Int returns an integer of any type as an int; one that is too large comes out negative.
func Int(v reflect.Value) int {
	if v.CanInt() {
		return int(v.Int())
	}
	return int(v.Uint())
}

func one(v reflect.Value) []reflect.Value { return []reflect.Value{v} }

// Slice returns x[low:high:max] as a result, taking x and the bounds that are given.
func Slice(result reflect.Type, given [3]bool) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		x, rest := args[0], args[1:]
		if x.Kind() == reflect.Pointer {
			if x.IsNil() {
				NilDereference()
			}
			x = x.Elem()
		}
		bounds := [3]int{0, x.Len(), 0}
		for i, isGiven := range given {
			if isGiven {
				bounds[i], rest = Int(rest[0]), rest[1:]
			}
		}
		switch {
		case x.Kind() == reflect.String:
			return one(forge.View(reflect.ValueOf(x.String()[bounds[0]:bounds[1]]), result))
		case x.Kind() == reflect.Array && slices.Max(bounds[:]) > x.Len():
			panic(arrayBoundsError(x.Len(), bounds, given[2]))
		case given[2]:
			runtimeKeep(make([]struct{}, x.Cap())[bounds[0]:bounds[1]:bounds[2]])
			return one(forge.View(x.Slice3(bounds[0], bounds[1], bounds[2]), result))
		default:
			runtimeKeep(make([]struct{}, x.Cap())[bounds[0]:bounds[1]])
			return one(forge.View(x.Slice(bounds[0], bounds[1]), result))
		}
	}
}

// arrayBoundsError words a slice's error for an array, which has a length and no capacity.
func arrayBoundsError(length int, bounds [3]int, full bool) (err runtimeError) {
	defer func() { err = runtimeError(strings.Replace(fmt.Sprint(recover()), "capacity", "length", 1)) }()
	if full {
		runtimeKeep(make([]struct{}, length)[bounds[0]:bounds[1]:bounds[2]])
	}
	runtimeKeep(make([]struct{}, length)[bounds[0]:bounds[1]])
	return ""
}

// Cast returns a conversion to a type that has the same memory layout.
func Cast(t reflect.Type) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		if args[0].Kind() == t.Kind() {
			return one(forge.View(args[0], t))
		}
		return one(reflect.NewAt(t, copyOf(args[0]).Addr().UnsafePointer()).Elem())
	}
}

// ArrayPointer returns the conversion of a slice to the array pointer type t.
func ArrayPointer(t reflect.Type) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		if have, want := args[0].Len(), t.Elem().Len(); have < want {
			panic(runtimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", have, want)))
		}
		return one(forge.View(reflect.NewAt(t.Elem(), args[0].UnsafePointer()), t))
	}
}

// Clear zeroes the variable that its argument points to.
func Clear(args []reflect.Value) []reflect.Value {
	args[0].Elem().SetZero()
	return nil
}

// Lookup is the map index that has two results.
func Lookup(args []reflect.Value) []reflect.Value {
	v := args[0].MapIndex(args[1])
	if !v.IsValid() {
		return []reflect.Value{reflect.Zero(args[0].Type().Elem()), reflect.ValueOf(false)}
	}
	return []reflect.Value{v, reflect.ValueOf(true)}
}
