// Package typed carries a GPU kernel's type-checked syntax from the notebook to the
// GPU compiler, with the means to read what the kernel captures.
//
// Syntax is as the user typed it, before any rewrite for the interpreter. The gpu
// package has the import path [GPUPath] in it. Values are laid out in memory as the
// Go compiler would lay out their go/types type, with struct fields in the same
// order; their reflect types may have other names.
package typed

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"warpbook/internal/cell/source"
)

// GPUPath is the path of the gpu package in type information.
const GPUPath = "warpbook/gpu"

// Func is the syntax of one function. Each declaration or literal has one *Func for
// good, so that pointers can be compared; running a cell again makes new ones.
type Func struct {
	Name   string      // the declared name, the variable a literal is first assigned to, or ""
	Syntax ast.Node    // an *ast.FuncDecl or *ast.FuncLit
	Info   *types.Info // with Types, Defs, Uses, Selections, Instances and Implicits
}

// Closure is a func value taken apart.
type Closure struct {
	Func *Func
	// TypeArgs has the type parameters of Func and of the functions around it.
	TypeArgs map[*types.TypeParam]types.Type
	// Receiver is the bound receiver of a method value.
	Receiver reflect.Value
	// Captured has the present values of the variables of enclosing functions that
	// Func uses. A variable that is not here is asked of [Program.Global].
	Captured map[*types.Var]reflect.Value
}

// Program is all the source that a GPU kernel can reach.
type Program interface {
	// Position locates pos in the user's text.
	Position(pos token.Pos) source.Pos
	// Declared returns the definition that a call of fn reaches now, which a later
	// cell may have replaced, or nil if fn is not the user's. For anything generic,
	// fn is the origin.
	Declared(fn *types.Func) *Func
	// Global returns the present value of a variable that outlives its cell.
	Global(v *types.Var) (reflect.Value, bool)
	// Open takes a func value apart without running its body. It returns false for
	// a function whose source is unknown.
	Open(fn reflect.Value) (*Closure, bool)
}

// CheckKernel returns what the GPU compiler refuses in fn, a function whose first
// parameter is gpu.Thread, and in the declared functions that it calls. It reads no
// values, so it can run before the cell does. Package gpu sets it when it is
// initialized, since the compiler is private to that package.
var CheckKernel func(p Program, fn *Func) source.Errors
