package machine

import (
	"reflect"
	"unicode/utf8"
)

// Iterator is the state of a range loop over a map or a string.
type Iterator struct {
	over    reflect.Value
	entries *reflect.MapIter
	offset  int
}

// Range starts an [Iterator].
func Range(args []reflect.Value) []reflect.Value {
	it := &Iterator{over: args[0]}
	if it.over.Kind() == reflect.Map {
		it.entries = it.over.MapRange()
	}
	return one(reflect.ValueOf(it))
}

// NextEntry returns whether a map has another entry, and its key and element.
func NextEntry(args []reflect.Value) []reflect.Value {
	it := (*Iterator)(args[0].UnsafePointer())
	if !it.entries.Next() {
		return []reflect.Value{reflect.ValueOf(false), reflect.Zero(it.over.Type().Key()), reflect.Zero(it.over.Type().Elem())}
	}
	return []reflect.Value{reflect.ValueOf(true), it.entries.Key(), it.entries.Value()}
}

// NextRune returns whether a string has another rune, its offset, and the rune.
func NextRune(it *Iterator) (ok bool, offset int, r rune) {
	r, size := utf8.DecodeRuneInString(it.over.String()[it.offset:])
	it.offset += size
	return size > 0, it.offset - size, r
}
