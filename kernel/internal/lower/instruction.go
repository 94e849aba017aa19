package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
	"warpbook/kernel/internal/native"
)

func (p *printer) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Phi, *ssa.DebugRef:
	case *ssa.Return:
		results := make([]string, len(v.Results))
		for i, result := range v.Results {
			results[i] = p.as(result, p.fn.Signature.Results().At(i).Type())
		}
		if len(results) == 0 {
			p.line("at = at") // the interpreter recurses for ever if two jumps lead straight to a bare return
		}
		p.line("return %s", strings.Join(results, ", "))
	case *ssa.Store:
		p.store(v)
	case *ssa.MapUpdate:
		m := v.Map.Type().Underlying().(*types.Map)
		p.recordPos()
		p.line("%s[%s] = %s", p.operand(v.Map), p.as(v.Key, m.Key()), p.as(v.Value, m.Elem()))
	case *ssa.RunDefers:
		p.recordPos()
		p.line("%s()", p.function(machine.RunDefers))
	case *ssa.Defer:
		p.deferCall(v)
	case *ssa.Go:
		p.laterCall(machine.Go, v.Common(), nil, nil)
	case ssa.Value:
		p.value(v)
	default:
		p.compiledOperation(instr)
	}
}

func (p *printer) store(v *ssa.Store) {
	const large = 1 << 10 // a zero to copy from would be made at every call of the function
	if c, ok := v.Val.(*ssa.Const); ok && p.layout(c.Type()).Size() > large {
		p.results(p.runtimeFunc(machine.Clear, p.layouts(v.Addr)), nil, p.temporary("&"+p.place(v.Addr), p.layout(v.Addr.Type())))
		return
	}
	value := p.as(v.Val, elem(v.Addr.Type()))
	p.line("%s = %s", p.place(v.Addr), value)
}

func (p *printer) set(v ssa.Value, format string, args ...any) {
	p.line("%s = %s", p.register(v), fmt.Sprintf(format, args...))
}

func (p *printer) value(value ssa.Value) {
	switch v := value.(type) {
	case *ssa.Alloc:
		p.alloc(v)
	case *ssa.BinOp:
		if phi := inductionVariable(v); phi != nil {
			p.names[v] = []string{p.register(phi)}
			p.line("%s += %s", p.register(phi), p.operand(v.Y))
		} else if !feedsBranch(v) {
			p.set(v, "%s", p.binary(v))
		}
	case *ssa.UnOp:
		p.unary(v)
	case *ssa.Call:
		p.callInstruction(v)
	case *ssa.Extract:
		p.names[v] = []string{p.names[v.Tuple][v.Index]}
	case *ssa.FieldAddr:
		p.fieldAddress(v)
	case *ssa.Field:
		f := field(p.layout(v.X.Type()), v.X.Type(), v.Field)
		p.names[v] = []string{p.cast(p.temporary(p.operand(v.X)+"."+f.Name, f.Type), f.Type, p.layout(v.Type()))}
	case *ssa.IndexAddr:
		p.setAddress(v, p.element(v, v.X, v.Index))
	case *ssa.Index:
		p.set(v, "%s", p.element(v, v.X, v.Index))
	case *ssa.Lookup:
		p.lookup(v)
	case *ssa.Slice:
		p.slice(v)
	case *ssa.Range:
		p.names[v] = p.results(p.runtimeFunc(machine.Range, p.layouts(v.X), iteratorType), []reflect.Type{iteratorType}, p.operand(v.X))
	case *ssa.Next:
		p.next(v)
	default:
		p.conversion(value)
	}
}

func (p *printer) conversion(value ssa.Value) {
	switch v := value.(type) {
	case *ssa.ChangeType:
		if types.IsInterface(v.Type()) {
			p.changeInterface(v, v.X)
		} else {
			p.names[v] = []string{p.cast(p.variable(v.X), p.layout(v.X.Type()), p.layout(v.Type()))}
		}
	case *ssa.Convert:
		from, to := p.layout(v.X.Type()), p.layout(v.Type())
		if from == to || from.Kind() == reflect.UnsafePointer || to.Kind() == reflect.UnsafePointer {
			p.names[v] = []string{p.cast(p.variable(v.X), from, to)}
		} else {
			p.set(v, "%s(%s)", p.typeName(to), p.variable(v.X))
		}
	case *ssa.MakeInterface:
		p.makeInterface(v)
	case *ssa.ChangeInterface:
		p.changeInterface(v, v.X)
	default:
		p.compiledOperation(value.(ssa.Instruction))
	}
}

func (p *printer) makeInterface(v *ssa.MakeInterface) {
	switch t := p.dynamic(v.X.Type()); {
	case t.Layout == reflect.TypeFor[*os.File]() && p.layout(v.Type()) == reflect.TypeFor[io.Reader]():
		p.set(v, "%s(%s)", p.function(native.Reader), p.operand(v.X))
	case t.Plain:
		p.set(v, "%s", p.operand(v.X))
	default:
		p.compiledCall(v, t.Box, v.X)
	}
}

func (p *printer) changeInterface(v, x ssa.Value) {
	if p.mustRebox(v, x) {
		p.compiledCall(v, p.entry(v.Type()).Rebox, x)
	} else {
		p.names[v] = []string{p.operand(x)}
	}
}

func (p *printer) lookup(v *ssa.Lookup) {
	m, isMap := v.X.Type().Underlying().(*types.Map)
	switch {
	case !isMap:
		p.set(v, "%s", p.element(v, v.X, v.Index))
	case v.CommaOk:
		p.compiledCall(v, machine.Lookup, v.X, v.Index)
	default:
		p.recordPos()
		p.set(v, "%s[%s]", p.operand(v.X), p.as(v.Index, m.Key()))
	}
}

func (p *printer) slice(v *ssa.Slice) {
	if _, isNew := v.X.(*ssa.Alloc); isNew && givenBounds(v) == [3]bool{} && p.layout(v.Type()).Name() == "" {
		p.set(v, "(*%s)[:]", p.operand(v.X)) // a slice literal, or the arguments of a variadic call
	} else {
		p.compiledOperation(v)
	}
}

func (p *printer) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		p.set(v, "%s", p.place(v.X))
	case token.ARROW:
		out := []reflect.Type{p.layout(v.X.Type()).Elem(), boolType}
		p.recordPos()
		p.names[v] = p.results(p.runtimeFunc(machine.Receive, p.layouts(v.X), out...), out, p.operand(v.X))
	default:
		p.set(v, "%s%s", v.Op, p.variable(v.X))
	}
}

// binary prints the checks that an operation needs, and returns its expression.
func (p *printer) binary(v *ssa.BinOp) string {
	x, y := v.X, v.Y
	if isNil(x) {
		x, y = y, x
	}
	t := p.layout(x.Type())
	switch {
	case isNil(y):
		return fmt.Sprintf("%s %s nil", p.variable(x), v.Op)
	case t.Kind() == reflect.Interface:
		p.recordPos()
		equal := p.results(p.function(machine.Equal), []reflect.Type{boolType}, p.operand(x), p.operand(y))[0]
		return map[token.Token]string{token.EQL: "", token.NEQ: "!"}[v.Op] + equal
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Array:
		p.recordPos() // it may hold interfaces that cannot be compared
	}
	left, right := p.variable(x), ""
	switch isInteger := t.Kind() >= reflect.Int && t.Kind() <= reflect.Uintptr; {
	case v.Op == token.SHL || v.Op == token.SHR:
		right = p.checkedOperand(y, "<", machine.NegativeShift)
	case isInteger && (v.Op == token.QUO || v.Op == token.REM):
		right = p.checkedOperand(y, "==", machine.DivideByZero)
	default:
		right = p.as(y, x.Type())
	}
	return fmt.Sprintf("%s %s %s", left, v.Op, right)
}

// checkedOperand faults if an integer compares in some way with zero.
func (p *printer) checkedOperand(v ssa.Value, comparison string, fault func()) string {
	if c, ok := v.(*ssa.Const); ok && c.Int64() > 0 {
		return p.operand(v)
	}
	name := p.variable(v)
	p.failIf(fmt.Sprintf("%s %s %s", name, comparison, p.literal(reflect.Zero(p.layout(v.Type())))), fault)
	return name
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

var iteratorType = reflect.TypeFor[*machine.Iterator]()

func (p *printer) next(v *ssa.Next) {
	if v.IsString {
		p.names[v] = p.results(p.function(machine.NextRune), []reflect.Type{boolType, intType, reflect.TypeFor[rune]()}, p.operand(v.Iter))
		return
	}
	m := p.layout(v.Iter.(*ssa.Range).X.Type())
	out := []reflect.Type{boolType, m.Key(), m.Elem()}
	p.names[v] = p.results(p.runtimeFunc(machine.NextEntry, []reflect.Type{iteratorType}, out...), out, p.operand(v.Iter))
}

func (p *printer) compiledOperation(instr ssa.Instruction) {
	v, _ := instr.(ssa.Value)
	body, args := p.operation(instr)
	p.compiledCall(v, body, args...)
}

// compiledCall prints a call of body, which yields v unless that is nil.
func (p *printer) compiledCall(v ssa.Value, body forge.Body, args ...ssa.Value) {
	out := p.resultLayouts(v)
	p.recordPos()
	p.names[v] = p.results(p.runtimeFunc(body, p.layouts(args...), out...), out, p.operands(args)...)
}
