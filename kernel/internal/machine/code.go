package machine

import (
	"fmt"
	"go/types"
	"io"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/traefik/yaegi/interp"

	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/forge"
)

// Code is one lowered function.
type Code struct {
	Name    string
	Type    reflect.Type // with a method's receiver as the first parameter
	Wrapper bool         // it only forwards a call, and is invisible to recover and in traces

	// Source declares a function F for the interpreter, in terms of Symbols alone. Its
	// parameters are a *Control, what the closure captures, and then those of Type.
	Source  string
	Symbols map[string]reflect.Value
	// Native, if set, is run in place of Source, with the same arguments.
	Native forge.Body
	// Routine, if set, is run in place of either, by the scalar machine.
	Routine *Routine

	Origin Origin
	// Keep holds on to what the source mentions, for the GPU compiler to look up by name.
	Keep any

	compile sync.Once
	fault   *Fault
}

// Origin ties code to the user's source, for the GPU compiler.
type Origin struct {
	Func     *typed.Func
	TypeArgs map[*types.TypeParam]types.Type
	Captured []*types.Var
	// For a method value, which captures only its receiver: the method of a concrete
	// type, or else the name of an interface's.
	Method     *Slot
	MethodName string
}

// Fault is a panic value that is the evaluator's own fault.
type Fault struct{ Message string }

func (f *Fault) Error() string { return f.Message }

// body compiles the code when it is first called. Each function has an interpreter to
// itself, so nothing builds up in one as cells go by, and it is freed with the function.
func (c *Code) body() forge.Body {
	c.compile.Do(func() {
		if c.Native != nil {
			return
		}
		if err := c.interpret(); err != nil {
			c.fault = &Fault{fmt.Sprintf("the interpreter refused %s: %v", c.Name, err)}
		}
	})
	if c.fault != nil {
		panic(c.fault)
	}
	return c.Native
}

func (c *Code) interpret() (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	yaegi := interp.New(interp.Options{Stdout: io.Discard, Stderr: io.Discard, Unrestricted: true})
	if err := yaegi.Use(interp.Exports{"symbols/symbols": c.Symbols}); err != nil {
		return err
	}
	if _, err := yaegi.Eval("package main\nimport . \"symbols\"\n" + c.Source); err != nil {
		return err
	}
	c.Native = forge.BodyOf(yaegi.Symbols("main")["main"]["F"])
	return nil
}

// Closure is code with the addresses of the variables that it captures.
type Closure struct {
	Code     *Code
	Captured []reflect.Value
}

// Bind takes the addresses of the variables that c captures, and returns a func value.
func (c *Code) Bind(captured []reflect.Value) []reflect.Value {
	return one((&Closure{c, captured}).Func())
}

// Func returns c as an ordinary func value.
func (c *Closure) Func() reflect.Value { return reflect.MakeFunc(c.Code.Type, c.call) }

func (c *Closure) call(args []reflect.Value) []reflect.Value {
	if th := current(); th != nil {
		return th.call(c, args)
	}
	return c.callFromLibrary(args)
}

// callFromLibrary serves a goroutine that a library started, such as a timer's. A panic
// there would end the process, so it is reported and only the goroutine ends.
func (c *Closure) callFromLibrary(args []reflect.Value) (results []reflect.Value) {
	th := &thread{task: latest.Load()}
	if !th.run(func() { results = th.call(c, args) }) {
		runtime.Goexit()
	}
	return results
}

// Open returns the closure that fn was made from, or nil if it is not a cell's.
func Open(fn reflect.Value) *Closure { return opener()(forge.Context(fn)) }

var opener = sync.OnceValue(func() func(unsafe.Pointer) *Closure { return forge.Receivers[Closure](new(Closure).call) })

// Slot is a declared function, which a later cell may give a new body.
type Slot struct {
	// Call always runs the latest body. Value points to a func value for the latest
	// body, which keeps that body once it is copied.
	Call, Value reflect.Value

	latest atomic.Pointer[Closure]
}

// NewSlot returns a slot that must be filled before it is called.
func NewSlot(signature reflect.Type) *Slot {
	s := &Slot{Value: reflect.New(signature)}
	s.Call = reflect.MakeFunc(signature, s.call)
	return s
}

func (s *Slot) call(args []reflect.Value) []reflect.Value { return s.latest.Load().call(args) }

// Set gives the function a body.
func (s *Slot) Set(code *Code) {
	c := &Closure{Code: code}
	s.latest.Store(c)
	s.Value.Elem().Set(c.Func())
}

// unload frees the body's interpreter. It is made again if the function is called.
func (s *Slot) unload() {
	if c := s.Code(); c != nil && c.Source != "" {
		s.Set(&Code{Name: c.Name, Type: c.Type, Wrapper: c.Wrapper, Source: c.Source, Symbols: c.Symbols, Origin: c.Origin, Keep: c.Keep})
	}
}

// Code returns the latest body, or nil.
func (s *Slot) Code() *Code {
	if c := s.latest.Load(); c != nil {
		return c.Code
	}
	return nil
}
