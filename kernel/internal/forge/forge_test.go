package forge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"testing"
)

func stringer(t *testing.T, layout reflect.Type, name string, text func(reflect.Value) string) reflect.Type {
	t.Helper()
	implement := func(receiver reflect.Type) reflect.Value {
		signature := reflect.FuncOf([]reflect.Type{receiver}, []reflect.Type{reflect.TypeFor[string]()}, false)
		return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(text(reflect.Indirect(args[0])))}
		})
	}
	forged := New(layout, name, "main", 1)
	method := Method{"String", reflect.TypeFor[func() string](), implement(layout), implement(reflect.PointerTo(layout))}
	if err := forged.SetMethods([]Method{method}); err != nil {
		t.Fatal(err)
	}
	return forged.Reflect()
}

func TestCompiledCodeCallsForgedMethodsOfEveryKind(t *testing.T) {
	for _, value := range []any{
		7, 2.5, "s", []int{1}, [2]int8{1, 2}, map[string]int{"a": 1}, make(chan int), func(int) bool { return true },
		struct{ A, B float32 }{1, 2}, struct{ P *int }{new(1)}, struct{}{},
	} {
		forged := stringer(t, reflect.TypeOf(value), "main.T", func(v reflect.Value) string { return fmt.Sprint("<", v, ">") })
		runtime.GC()
		v := View(reflect.ValueOf(value), forged)
		want := fmt.Sprint("<", reflect.ValueOf(value), ">")
		if got := fmt.Sprintf("%T %[1]v", v.Interface()); got != "main.T "+want {
			t.Errorf("%T printed as %s, want %s", value, got, want)
		}
		if got := forged.Method(0).Func.Call([]reflect.Value{v})[0].String(); got != want {
			t.Errorf("the method expression of %T gave %s, want %s", value, got, want)
		}
	}
}

func TestEveryStubReachesItsOwnTarget(t *testing.T) {
	for i := range 300 {
		forged := stringer(t, reflect.TypeFor[int](), "main.T", func(reflect.Value) string { return fmt.Sprint(i) })
		if got := fmt.Sprint(reflect.Zero(forged).Interface()); got != fmt.Sprint(i) {
			t.Fatalf("method %d answered %s", i, got)
		}
	}
}

func TestStructsCanBeRecursiveAndHideFields(t *testing.T) {
	type layout struct {
		F0, F1 int
		F2     *layout
	}
	node := New(reflect.TypeFor[layout](), "main.Node", "main", 0)
	node.SetFields("main", []reflect.StructField{
		{Name: "hidden", Type: reflect.TypeFor[int]()},
		{Name: "Value", Type: reflect.TypeFor[int](), Tag: `json:"v"`},
		{Name: "Next", Type: node.Pointer(0).Reflect()},
	})
	value := View(reflect.ValueOf(layout{1, 2, &layout{3, 4, nil}}), node.Reflect())
	text, err := json.Marshal(value.Interface())
	if want := `{"v":2,"Next":{"v":4,"Next":null}}`; err != nil || string(text) != want {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
	if got, want := fmt.Sprintf("%#v", value.Field(2).Interface()), "&main.Node{hidden:3, Value:4, Next:(*main.Node)(nil)}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type counter struct{ calls int }

func (c *counter) call([]reflect.Value) []reflect.Value { c.calls++; return nil }

func TestMadeFunctionsAreTakenApartWithoutACall(t *testing.T) {
	c := new(counter)
	fn := reflect.MakeFunc(reflect.TypeFor[func()](), c.call)
	if got := Receivers[counter](new(counter).call)(Context(fn)); got != c || c.calls != 0 {
		t.Errorf("got receiver %p after %d calls, want %p", got, c.calls, c)
	}
	if BodyOf(reflect.ValueOf(runtime.GC)) != nil || BodyOf(reflect.Zero(fn.Type())) != nil {
		t.Error("a compiled or nil function has a body")
	}
}

func TestGoroutinesAreToldApart(t *testing.T) {
	mine, other := Goroutine(), make(chan uintptr)
	go func() { other <- Goroutine() }()
	if <-other == mine || Goroutine() != mine {
		t.Error("identities are not distinct and stable")
	}
}
