package native

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Instance returns a generic function of slices, maps or cmp as Go compiled it, if its first
// parameter's layout is made of basic types. Those that call a cell's function are not
// here, since the scalar machine calls one faster than compiled code can.
func Instance(fullName string, first reflect.Type) (reflect.Value, bool) {
	var kinds [2]reflect.Kind
	switch first.Kind() {
	case reflect.Slice:
		kinds[1] = first.Elem().Kind()
	case reflect.Map:
		kinds = [2]reflect.Kind{first.Key().Kind(), first.Elem().Kind()}
	default:
		kinds[1] = first.Kind()
	}
	instances, ok := byKinds[kinds]
	if !ok {
		return reflect.Value{}, false
	}
	fn, ok := instances()[fullName]
	return reflect.ValueOf(fn), ok
}

// byKinds has the instances for a key, if there is one, and an element.
var byKinds = map[[2]reflect.Kind]func() map[string]any{
	{1: reflect.Int}: ofOrdered[int], {1: reflect.Int8}: ofOrdered[int8], {1: reflect.Int16}: ofOrdered[int16],
	{1: reflect.Int32}: ofOrdered[int32], {1: reflect.Int64}: ofOrdered[int64],
	{1: reflect.Uint}: ofOrdered[uint], {1: reflect.Uint8}: ofOrdered[uint8], {1: reflect.Uint16}: ofOrdered[uint16],
	{1: reflect.Uint32}: ofOrdered[uint32], {1: reflect.Uint64}: ofOrdered[uint64], {1: reflect.Uintptr}: ofOrdered[uintptr],
	{1: reflect.Float32}: ofOrdered[float32], {1: reflect.Float64}: ofOrdered[float64], {1: reflect.String}: ofOrdered[string],

	{reflect.Int, reflect.Int}: ofMap[int, int], {reflect.String, reflect.Int}: ofMap[string, int],
	{reflect.Int, reflect.Bool}: ofMap[int, bool], {reflect.String, reflect.Bool}: ofMap[string, bool],
	{reflect.Int, reflect.Float64}: ofMap[int, float64], {reflect.String, reflect.Float64}: ofMap[string, float64],
	{reflect.Int, reflect.String}: ofMap[int, string], {reflect.String, reflect.String}: ofMap[string, string],
}

func ofOrdered[E cmp.Ordered]() map[string]any {
	return map[string]any{
		"slices.Sort": slices.Sort[[]E], "slices.IsSorted": slices.IsSorted[[]E], "slices.BinarySearch": slices.BinarySearch[[]E],
		"slices.Min": slices.Min[[]E], "slices.Max": slices.Max[[]E], "slices.Equal": slices.Equal[[]E], "slices.Compare": slices.Compare[[]E],
		"slices.Index": slices.Index[[]E], "slices.Contains": slices.Contains[[]E],
		"slices.Reverse": slices.Reverse[[]E], "slices.Compact": slices.Compact[[]E],
		"cmp.Compare": cmp.Compare[E], "cmp.Less": cmp.Less[E],
	}
}

func ofMap[K, V comparable]() map[string]any {
	type M = map[K]V
	return map[string]any{"maps.Clone": maps.Clone[M], "maps.Copy": maps.Copy[M, M], "maps.Equal": maps.Equal[M, M]}
}
