// Package lower turns checked cells into code for the scalar machine, or into the small
// part of Go that yaegi runs right, and links them to each other and to compiled code.
//
// go/ssa does the rewriting that depends on Go's rules: order of evaluation, implicit
// conversions, every kind of loop and switch, closures, method wrappers and generics.
// The [compiler] gives each value of what is left a register. The [printer] writes it as one flat
// function of gotos and single operations on variables. That declares no types, methods or
// literals: those, like its constants and everything that it calls, are handed to yaegi as
// compiled symbols.
package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"sync"
	"sync/atomic"
	"weak"

	"golang.org/x/tools/go/types/typeutil"

	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/typecheck"
)

// Program is the functions, variables and types of the cells so far. It is a [typed.Program].
type Program struct {
	// OnlyYaegi leaves nothing to the scalar machine, so that tests can compare the two.
	OnlyYaegi bool

	notebook *typecheck.Notebook
	show     func(output.Holder)
	hooks    hooks

	mu          sync.Mutex
	types       typeutil.Map // to *typeEntry
	bindings    map[types.Object]weak.Pointer[binding]
	held        map[types.Object]*binding       // those that have a name, are methods or a library's, or were used since the last Collect
	initialized map[*types.Package]*atomic.Bool // for those that came as source
	epoch       int                             // counts the cells that have changed a method set
}

// New returns an empty program. It calls show for each display.Output that is discarded.
func New(notebook *typecheck.Notebook, show func(output.Holder)) *Program {
	return &Program{
		notebook: notebook, show: show, hooks: newHooks(notebook.Package),
		bindings: map[types.Object]weak.Pointer[binding]{}, held: map[types.Object]*binding{},
		initialized: map[*types.Package]*atomic.Bool{},
	}
}

// Position locates pos in the user's text.
func (p *Program) Position(pos token.Pos) source.Pos { return p.notebook.Position(pos) }

// Declared returns the definition that a call of fn reaches now.
func (p *Program) Declared(fn *types.Func) *typed.Func { return p.notebook.Declared(fn) }

// Global returns the present value of a variable that outlives its cell.
func (p *Program) Global(v *types.Var) (reflect.Value, bool) {
	if !p.notebook.IsGlobal(v) {
		return reflect.Value{}, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.address(v).Elem(), true
}

// Open takes a func value apart without running its body.
func (p *Program) Open(fn reflect.Value) (*typed.Closure, bool) {
	if fn.Kind() != reflect.Func {
		return nil, false
	}
	closure := machine.Open(fn)
	if closure == nil {
		return nil, false
	}
	origin := closure.Code.Origin
	opened := &typed.Closure{Captured: map[*types.Var]reflect.Value{}}
	for i, v := range origin.Captured {
		opened.Captured[v] = closure.Captured[i].Elem()
	}
	if method := origin.Method; method != nil {
		origin, opened.Receiver = method.Code().Origin, closure.Captured[0]
	} else if origin.MethodName != "" {
		origin, opened.Receiver = dynamicMethod(closure.Captured[0], origin.MethodName)
	}
	opened.Func, opened.TypeArgs = origin.Func, origin.TypeArgs
	return opened, origin.Func != nil
}

// dynamicMethod finds the method of the value that an interface holds.
func dynamicMethod(boxed reflect.Value, name string) (machine.Origin, reflect.Value) {
	m, receiver := machine.MethodOf(boxed.Elem(), name)
	if m.Slot == nil {
		return machine.Origin{}, receiver
	}
	code := m.Slot.Code()
	if target := code.Origin.Method; code.Wrapper && target != nil && receiver.Kind() == reflect.Pointer && receiver.Type().Elem() == target.Call.Type().In(0) {
		return target.Code().Origin, receiver.Elem()
	}
	return code.Origin, receiver
}
