package check

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
)

// maxDepth stops the comparison of values that refer to themselves.
const maxDepth = 100

// difference is the first place where two values differ.
type difference struct {
	path string // such as "[2].X"
	text string // such as "is 1, want 2"
}

type comparer struct {
	tolerance float64
	brief     bool // differences are only counted, and need no words
}

func (c comparer) differ(format string, args ...any) *difference {
	if c.brief {
		return &difference{}
	}
	return &difference{text: fmt.Sprintf(format, args...)}
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func (c comparer) compare(got, want reflect.Value, depth int) *difference {
	if depth > maxDepth {
		fail("the values are nested more than %d deep, or refer to themselves, and cannot be compared", maxDepth)
	}
	switch {
	case got.Kind() == reflect.Interface || got.Kind() == reflect.Pointer:
		return c.compare(got.Elem(), want, depth+1)
	case want.Kind() == reflect.Interface || want.Kind() == reflect.Pointer:
		return c.compare(got, want.Elem(), depth+1)
	case isNumber(got) && isNumber(want):
		return c.numbers(got, want)
	case isList(got) && isList(want):
		if got.Len() != want.Len() {
			return c.differ("has length %d, want %d", got.Len(), want.Len())
		}
		return c.parts(got.Len(), depth, func(i int) (g, w reflect.Value) { return got.Index(i), want.Index(i) },
			func(i int) string { return fmt.Sprintf("[%d]", i) })
	case got.Kind() != want.Kind() || got.Kind() == reflect.Struct && got.NumField() != want.NumField():
		return c.differ("is %s, want %s", kindOf(got), kindOf(want))
	case got.Kind() == reflect.Struct:
		return c.parts(got.NumField(), depth, func(i int) (g, w reflect.Value) { return got.Field(i), want.Field(i) },
			func(i int) string { return "." + got.Type().Field(i).Name })
	case got.Kind() == reflect.Map:
		return c.maps(got, want, depth)
	case got.Kind() == reflect.Func:
		return c.differ("is a function, which cannot be compared; call it, and check what it returns")
	case !got.IsValid() || got.CanConvert(want.Type()) && got.Convert(want.Type()).Equal(want):
		return nil
	}
	return c.differ("is %#v, want %#v", got, want)
}

func kindOf(v reflect.Value) string {
	if !v.IsValid() {
		return "nil"
	}
	return "of type " + v.Type().String()
}

func (c comparer) parts(n, depth int, part func(i int) (got, want reflect.Value), name func(i int) string) *difference {
	for i := range n {
		got, want := part(i)
		if d := c.compare(got, want, depth+1); d != nil {
			d.path = name(i) + d.path
			return d
		}
	}
	return nil
}

func (c comparer) maps(got, want reflect.Value, depth int) *difference {
	if got.Type().Key() != want.Type().Key() {
		return c.differ("is %s, want %s", kindOf(got), kindOf(want))
	}
	keys := append(want.MapKeys(), got.MapKeys()...)
	name := func(key reflect.Value) string { return fmt.Sprintf("[%#v]", key) }
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(name(a), name(b)) })
	for _, key := range keys {
		switch {
		case !got.MapIndex(key).IsValid():
			return c.differ("has no key %#v", key)
		case !want.MapIndex(key).IsValid():
			return c.differ("has the key %#v, and should not", key)
		}
	}
	return c.parts(len(keys), depth, func(i int) (g, w reflect.Value) { return got.MapIndex(keys[i]), want.MapIndex(keys[i]) },
		func(i int) string { return name(keys[i]) })
}

func (c comparer) numbers(got, want reflect.Value) *difference {
	if sameNumber(got, want) {
		return nil
	}
	if c.tolerance == 0 {
		return c.differ("is %v, want %v", got, want)
	}
	allowed := c.tolerance * max(1, math.Abs(float(want)))
	if math.Abs(float(got)-float(want)) <= allowed && !math.IsInf(float(want), 0) {
		return nil
	}
	return c.differ("is %v, want %v to within %.3g", got, want, allowed)
}

func sameNumber(a, b reflect.Value) bool {
	switch {
	case a.CanInt() && b.CanInt():
		return a.Int() == b.Int()
	case a.CanUint() && b.CanUint():
		return a.Uint() == b.Uint()
	case math.IsNaN(float(a)) || math.IsNaN(float(b)):
		return math.IsNaN(float(a)) && math.IsNaN(float(b))
	case a.CanFloat() && b.CanFloat() && a.Kind() != b.Kind():
		return float32(a.Float()) == float32(b.Float()) && math.IsInf(a.Float(), 0) == math.IsInf(b.Float(), 0)
	case float(a) != float(b):
		return false
	}
	return math.Abs(float(a)) < 1<<53 || exact(a).Cmp(exact(b)) == 0
}

func float(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return v.Float()
}

func exact(v reflect.Value) *big.Float {
	switch {
	case v.CanInt():
		return new(big.Float).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Float).SetUint64(v.Uint())
	}
	return big.NewFloat(v.Float())
}
