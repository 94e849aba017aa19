package machine

import (
	"fmt"
	"go/token"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// MaxAllocation is the most bytes that one make may ask for. Running out of memory is
// fatal, so a size that is plainly a mistake becomes a panic instead.
const MaxAllocation = 64 << 30

// runtimeError is a runtime.Error for what the Go runtime cannot be made to raise itself.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

// The faults below are committed for real, so that they panic with Go's own values.

// NilDereference panics as a use of a nil pointer does.
func NilDereference() { *nowhere = 0 }

var nowhere *int

// NilReceiver returns the fault of calling a value's method through a nil pointer.
func NilReceiver(typeName, method string) func() {
	short := typeName[strings.Index(typeName, ".")+1:]
	return func() {
		panic(runtimeError(fmt.Sprintf("value method %s.%s called using nil *%s pointer", typeName, method, short)))
	}
}

// DivideByZero panics as an integer division by zero does.
func DivideByZero() { runtimeKeep(1 / len(nothing)) }

// NegativeShift panics as a shift by a negative count does.
func NegativeShift() { runtimeKeep(1 << (len(nothing) - 1)) }

var nothing []int

//go:noinline
func runtimeKeep[T any](T) {}

// At returns fault, noting first that the running function has reached pos.
func At(pos token.Pos, fault func()) func() {
	return func() {
		current().top.At = &pos
		fault()
	}
}

// OutOfRange returns the fault of an index at pos that is out of range.
func OutOfRange(pos token.Pos) func(index, length int) {
	return func(index, length int) {
		At(pos, func() { runtimeKeep(make([]struct{}, length)[index]) })()
	}
}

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

func checkAllocation(elem reflect.Type, n int) {
	if size := int(elem.Size()); size > 0 && n > MaxAllocation/size {
		panic(runtimeError(fmt.Sprintf("runtime error: out of memory: %d elements of %d bytes are over the limit of %d GiB", n, size, MaxAllocation>>30)))
	}
}

// Make returns the built-in function make for a type, taking all the sizes that it can have.
func Make(t reflect.Type) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		switch t.Kind() {
		case reflect.Slice:
			length, capacity := Int(args[0]), Int(args[1])
			runtimeKeep(make([]struct{}, length, capacity))
			checkAllocation(t.Elem(), capacity)
			return one(reflect.MakeSlice(t, length, capacity))
		case reflect.Chan:
			size := Int(args[0])
			runtimeKeep(make(chan struct{}, size))
			checkAllocation(t.Elem(), size)
			return one(forge.View(reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), size), t))
		default:
			return one(reflect.MakeMap(t))
		}
	}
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

// Builtin returns a built-in function whose result, if any, has the given type, or nil.
func Builtin(name string, result reflect.Type) forge.Body {
	if effect, ok := effects[name]; ok {
		return func(args []reflect.Value) []reflect.Value {
			effect(args)
			return nil
		}
	}
	compute, ok := functions[name]
	if !ok {
		return nil
	}
	return func(args []reflect.Value) []reflect.Value {
		v := compute(args, result)
		if v.Type() != result {
			v = v.Convert(result)
		}
		return one(v)
	}
}

var effects = map[string]func(args []reflect.Value){
	"clear":   func(args []reflect.Value) { args[0].Clear() },
	"close":   func(args []reflect.Value) { args[0].Close() },
	"delete":  func(args []reflect.Value) { args[0].SetMapIndex(args[1], reflect.Value{}) },
	"panic":   func(args []reflect.Value) { Panic(args) },
	"print":   func(args []reflect.Value) { printAll(args, "", "") },
	"println": func(args []reflect.Value) { printAll(args, " ", "\n") },
}

var functions = map[string]func(args []reflect.Value, result reflect.Type) reflect.Value{
	"append": func(args []reflect.Value, result reflect.Type) reflect.Value {
		return reflect.AppendSlice(args[0], args[1].Convert(result))
	},
	"copy": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(reflect.Copy(args[0], args[1]))
	},
	"complex": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(complex(args[0].Float(), args[1].Float()))
	},
	"real": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(real(args[0].Complex()))
	},
	"imag": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(imag(args[0].Complex()))
	},
	"min": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return foldFloats(args, math.Inf(1), func(a, b float64) float64 { return min(a, b) })
	},
	"max": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return foldFloats(args, math.Inf(-1), func(a, b float64) float64 { return max(a, b) })
	},
	"Add": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(unsafe.Add(args[0].UnsafePointer(), Int(args[1])))
	},
	"Slice": func(args []reflect.Value, result reflect.Type) reflect.Value {
		return reflect.SliceAt(result.Elem(), args[0].UnsafePointer(), Int(args[1]))
	},
	"String": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(unsafe.String((*byte)(args[0].UnsafePointer()), Int(args[1])))
	},
	"SliceData":  firstElement,
	"StringData": firstElement,
	"Sizeof": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(args[0].Type().Size())
	},
	"Alignof": func(args []reflect.Value, _ reflect.Type) reflect.Value {
		return reflect.ValueOf(args[0].Type().Align())
	},
}

func firstElement(args []reflect.Value, result reflect.Type) reflect.Value {
	return reflect.NewAt(result.Elem(), args[0].UnsafePointer())
}

func foldFloats(args []reflect.Value, start float64, f func(a, b float64) float64) reflect.Value {
	for _, arg := range args {
		start = f(start, arg.Float())
	}
	return reflect.ValueOf(start)
}

func printAll(args []reflect.Value, between, end string) {
	var text []byte
	for i, arg := range args {
		if i > 0 {
			text = append(text, between...)
		}
		if arg.Kind() == reflect.Slice {
			text = fmt.Appendf(text, "[%d/%d]", arg.Len(), arg.Cap())
		}
		switch arg.Kind() {
		case reflect.Chan, reflect.Func, reflect.Map, reflect.Pointer, reflect.Slice, reflect.UnsafePointer:
			text = fmt.Appendf(text, "%#x", arg.Pointer())
		default:
			text = fmt.Append(text, arg)
		}
	}
	_, _ = os.Stderr.Write(append(text, end...))
}
