package machine

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// MaxAllocation is the most bytes that one make may ask for. Running out of memory is
// fatal, so a size that is plainly a mistake becomes a panic instead.
const MaxAllocation = 64 << 30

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
