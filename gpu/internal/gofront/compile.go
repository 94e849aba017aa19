// Package gofront turns the typed syntax of a GPU kernel into IR.
//
// An expression is lowered to a value, which is either an IR expression or something
// that exists only while compiling: the gpu.Thread, a function, an empty struct, or a
// host variable that has not been needed as data yet. A variable that is never changed
// can stand for any of these. A function is compiled once for each set of type
// arguments and compile-time arguments that it is called with, so the IR has no
// generics and no function values.
//
// What a kernel takes from the host is a tree of inputs: arguments and captured
// variables, their fields, and the captures of the functions among them. The leaves
// are the kernel's parameters. A [Plan] reads the tree again at each launch, and
// notices when one of its functions is no longer the one that was compiled.
//
// Operations with effects are moved into statements of their own, in Go's order. Last,
// a points-to analysis finds what each array is used for, and refuses writes to host
// variables and pointers that outlive their variable.
package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/flow"
	"warpbook/internal/cell/source"
	"warpbook/internal/cell/typed"
)

// Limits on one kernel.
const (
	maxOperations = 100_000  // with each call replaced by the function's body
	maxLocalBytes = 64 << 10 // in the arrays of one thread, likewise
	maxValueBytes = 64 << 10 // in the arguments and captures that are not slices
	maxDepth      = 1000     // of expressions, statements and calls within each other
	maxParams     = 256
	maxNesting    = 16 // of one function within itself, with other function arguments
	maxErrors     = 20
)

// compiler is the state of one compilation.
type compiler struct {
	program typed.Program
	launch  *reader // nil when only checking
	strict  bool    // the function that is checked must be a kernel, not a helper
	plan    *Plan
	kernel  *ir.Kernel
	errors  source.Errors

	prologue  []ir.Stmt
	types     map[types.Type]*ir.Type
	standIns  map[*types.TypeParam]types.Type
	usages    map[*typed.Func]usages
	changers  map[*typed.Func]bool
	instances map[ast.Node][]*instance
	variables map[*ir.Var]*variable
	shared    map[sharedKey]*ir.Shared
	inputs    map[inputKey]*Input
	costs     map[*ir.Func]cost

	work, depth int
}

// variable is what is known about an IR variable.
type variable struct {
	usage    usage
	value    ir.Expr // what it always holds, if anything
	atLaunch bool    // it is a parameter of the kernel
	host     bool    // it stands for a host variable, and so is read-only

	// A function's parameter has the argument of its first call as its value.
	of    *instance
	index int
}

// Kernel compiles a kernel for a launch with the given arguments, of which it looks
// only at functions and the structs that hold them. Refused source is a [source.Errors].
func Kernel(program typed.Program, kernel *typed.Closure, args []any) (*Plan, error) {
	c := newCompiler(program, kernel)
	c.launch = &reader{program: program, args: args, values: []Value{{closure: kernel}}}
	if err := c.run(kernel); err != nil {
		return nil, err
	}
	if err := ir.Verify(c.kernel); err != nil {
		return nil, fmt.Errorf("this is a bug in Warpbook's GPU compiler, not in your code: %w", err)
	}
	return c.plan, nil
}

// Check is [typed.CheckKernel]. As fn may be a helper and not a kernel, it may have
// results and take pointers. Functions that it captures are checked at launch.
func Check(program typed.Program, fn *typed.Func) source.Errors {
	kernel := &typed.Closure{Func: fn}
	return newCompiler(program, kernel).run(kernel)
}

// Unbound compiles a kernel without reading any values. Calls of the functions that it
// takes from the host are left out, so the result is for inspection and not for a launch.
func Unbound(program typed.Program, kernel *typed.Closure) (*ir.Kernel, error) {
	c := newCompiler(program, kernel)
	c.strict = true
	if errs := c.run(kernel); len(errs) > 0 {
		return nil, errs
	}
	return c.kernel, nil
}

func newCompiler(program typed.Program, kernel *typed.Closure) *compiler {
	k := &ir.Kernel{Name: nameOr(kernel.Func.Name, "kernel"), Pos: program.Position(kernel.Func.Syntax.Pos())}
	root := &Input{Name: k.Name, opened: identify(kernel)}
	return &compiler{
		program:   program,
		kernel:    k,
		plan:      &Plan{Kernel: k, inputs: []*Input{root}},
		types:     map[types.Type]*ir.Type{},
		standIns:  map[*types.TypeParam]types.Type{},
		usages:    map[*typed.Func]usages{},
		changers:  map[*typed.Func]bool{},
		instances: map[ast.Node][]*instance{},
		variables: map[*ir.Var]*variable{},
		shared:    map[sharedKey]*ir.Shared{},
		inputs:    map[inputKey]*Input{},
		costs:     map[*ir.Func]cost{},
	}
}

func (c *compiler) run(kernel *typed.Closure) source.Errors {
	catch[abandoned](func() {
		f := c.newFrame(&function{source: kernel.Func, typeArgs: kernel.TypeArgs, closure: c.plan.inputs[0]})
		attempt(func() { f.kernelBody(kernel) })
		if len(c.errors) == 0 {
			c.finish()
		}
	})
	slices.SortStableFunc(c.errors, func(a, b source.Error) int { return a.Pos.Compare(b.Pos) })
	return c.errors
}

// finish fills in what can be known only from the whole kernel.
func (c *compiler) finish() {
	c.checkCost(c.kernel.Body, nil, c.kernel.Pos)
	seen := map[*ir.Func]bool{}
	var visit func(body []ir.Stmt)
	visit = func(body []ir.Stmt) {
		ir.WalkExprs(body, func(e ir.Expr) {
			if call, ok := e.(*ir.Call); ok && !seen[call.Func] {
				seen[call.Func] = true
				visit(call.Func.Body)
				c.kernel.Funcs = append(c.kernel.Funcs, call.Func)
			}
		})
	}
	visit(c.kernel.Body)
	for _, s := range c.kernel.Shared {
		s.Name = nameOr(s.Name, "shared")
	}
	flow.Analyze(c.kernel, variableRules{c})
}

// skipped is the panic that gives up on one statement, and abandoned on the kernel.
// Both follow an error that has been recorded.
type (
	skipped   struct{}
	abandoned struct{}
)

func catch[T skipped | abandoned](try func()) {
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(T); !ok {
				panic(r)
			}
		}
	}()
	try()
}

// attempt goes on after a refusal, so that one run reports every mistake.
func attempt(try func()) { catch[skipped](try) }

// report records an error, unless its line has one already.
func (c *compiler) report(pos source.Pos, message string) {
	if !slices.ContainsFunc(c.errors, func(e source.Error) bool { return e.Pos.WholeLine() == pos.WholeLine() }) {
		c.errors = append(c.errors, source.Error{Pos: pos, Message: message})
	}
	if len(c.errors) >= maxErrors {
		panic(abandoned{})
	}
}

func (c *compiler) abandon(pos source.Pos, format string, args ...any) {
	c.report(pos, fmt.Sprintf(format, args...))
	panic(abandoned{})
}

// refuse reports an error and gives up on the present statement.
func (f *frame) refuse(at token.Pos, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if f.caller != nil && f.outer == nil && !f.library {
		message += fmt.Sprintf(" (GPU code calls %s at %s)", nameOr(f.source.Name, "this function"), f.calledAt)
	}
	f.report(f.position(at), message)
	panic(skipped{})
}

func nameOr(name, fallback string) string {
	if name == "" || name == "_" {
		return fallback
	}
	return name
}
