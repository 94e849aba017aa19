package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"warpbook/internal/run/memlimit"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/machine"
)

// printer prints one function for the interpreter. Every statement is one of
//
//	x = y    x = op y    x = y op z    x = T(y)    x = &place    x = place    place = x
//	x, y = f(z, w)    if condition { ... }    goto label    return x, y
//
// where a place is *p, p.F or s[i], and the rest are plain names.
type printer struct {
	*loader
	fn *ssa.Function

	symbols   map[string]reflect.Value
	shared    map[any]string // the symbol or variable already made for a type or constant
	variables strings.Builder
	count     int
	names     map[ssa.Value][]string // several for a tuple
	places    map[ssa.Value]string   // what an address points to
	labelled  map[*ssa.BasicBlock]bool
	printed   map[*ssa.BasicBlock]bool
	tracked   bool // whether the variable "at" is ever set
	polled    bool // whether the variable "stop" is ever read

	// The state of the block being printed.
	body     *strings.Builder
	pos      token.Pos
	recorded token.Pos            // the value of "at"
	verified map[string]bool      // the conditions known to be false
	views    map[ssa.Value]string // slices of the arrays that these point to
}

func (l *loader) print(fn *ssa.Function) (source string, symbols map[string]reflect.Value) {
	p := &printer{
		loader: l, fn: fn, pos: fn.Pos(), symbols: map[string]reflect.Value{}, shared: map[any]string{},
		names: map[ssa.Value][]string{}, places: map[ssa.Value]string{},
		labelled: map[*ssa.BasicBlock]bool{}, printed: map[*ssa.BasicBlock]bool{},
	}
	heading := p.heading()
	// In this order a value is defined before its uses are printed.
	blocks := slices.DeleteFunc(fn.DomPreorder(), func(b *ssa.BasicBlock) bool { return b == fn.Recover })
	bodies := make([]strings.Builder, len(blocks))
	for i, block := range blocks {
		p.body, p.recorded, p.verified, p.views = &bodies[i], token.NoPos, map[string]bool{}, map[ssa.Value]string{}
		var next *ssa.BasicBlock
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		p.block(block, next)
	}

	// The interpreter zeroes all variables on entry, and would do so again at each declaration.
	if p.polled {
		fmt.Fprintf(&p.variables, "var stop %s\n", p.typeName(reflect.TypeFor[*bool]()))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s {\ngoto start\nvar at %s\n%sstart:\n", heading, p.typeName(reflect.TypeFor[token.Pos]()), &p.variables)
	if p.tracked {
		text.WriteString("control.At = &at\n")
	}
	if p.polled {
		text.WriteString("stop = control.Stop\n")
	}
	for i, block := range blocks {
		if p.labelled[block] {
			fmt.Fprintf(&text, "b%d:\n", block.Index)
		}
		text.WriteString(bodies[i].String())
	}
	return text.String() + "}\n", p.symbols
}

const mostParameters = 128 // reflect.FuncOf's limit

func (p *printer) heading() string {
	parameters := []string{"control " + p.typeName(reflect.TypeFor[*machine.Control]())}
	declare := func(v ssa.Value) {
		p.names[v] = []string{p.newName("p")}
		parameters = append(parameters, p.names[v][0]+" "+p.typeName(p.layout(v.Type())))
	}
	for _, v := range p.fn.FreeVars {
		declare(v)
	}
	for _, v := range p.fn.Params {
		declare(v)
	}
	var results []string
	for v := range p.fn.Signature.Results().Variables() {
		results = append(results, p.typeName(p.layout(v.Type())))
	}
	if len(parameters)+len(results) > mostParameters {
		p.refuse(p.fn.Pos(), "this function has more than %d parameters, results and captured variables", mostParameters-1)
	}
	return fmt.Sprintf("func F(%s) (%s)", strings.Join(parameters, ", "), strings.Join(results, ", "))
}

// maxLines bounds what the interpreter is given for one cell. It takes up to 16 kB and
// 30 µs for each line, and cannot be interrupted meanwhile.
func maxLines() int { return int(min(100_000, memlimit.Bytes()/(20<<10))) }

func (p *printer) line(format string, args ...any) {
	if p.lines++; p.lines%1024 == 0 && p.lines > maxLines() {
		p.refuse(p.pos, "this cell is too long: by here it has over %d operations; split it, or keep its data in a literal of constants or in a file", maxLines())
	}
	fmt.Fprintf(p.body, format+"\n", args...)
}

func (p *printer) block(b, next *ssa.BasicBlock) {
	p.printed[b] = true
	for i := 0; i < len(b.Instrs); i++ {
		instr := b.Instrs[i]
		if call, x := singleAppend(b.Instrs[i:]); call != nil && p.canAppend(call, x) {
			p.set(call, "append(%s, %s)", p.operand(call.Call.Args[0]), p.variable(x))
			i = slices.Index(b.Instrs[i:], ssa.Instruction(call)) + i
			continue
		}
		if instr.Pos().IsValid() {
			p.pos = instr.Pos()
		}
		switch instr := instr.(type) {
		case *ssa.Jump:
			p.edge(b, b.Succs[0], next)
		case *ssa.If:
			p.branch(instr, next)
		default:
			p.instruction(instr)
		}
	}
}

func (p *printer) branch(instr *ssa.If, next *ssa.BasicBlock) {
	b := instr.Block()
	if comparison, ok := instr.Cond.(*ssa.BinOp); ok && feedsBranch(comparison) {
		p.line("if %s {", p.binary(comparison))
	} else {
		p.line("if %s {", p.variable(instr.Cond))
	}
	p.edge(b, b.Succs[0], next)
	p.line("} else {")
	p.edge(b, b.Succs[1], next)
	p.line("}")
}

// edge prints a jump: the assignments to the φ-nodes of its target, which happen at
// once, and a test of the stop flag if it goes backwards, as some edge of any loop does.
func (p *printer) edge(from, to, next *ssa.BasicBlock) {
	var targets, sources []string
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			target, source := p.register(phi), p.as(phi.Edges[slices.Index(to.Preds, from)], phi.Type())
			if slices.Contains(targets, source) {
				source = p.temporary(source, p.layout(phi.Type()))
			}
			targets, sources = append(targets, target), append(sources, source)
		}
	}
	for i, target := range targets {
		if target != sources[i] {
			p.line("%s = %s", target, sources[i])
		}
	}
	if p.printed[to] {
		p.safepoint()
	}
	// A label needs a statement.
	if to != next || p.body.Len() == 0 {
		p.labelled[to] = true
		p.line("goto b%d", to.Index)
	}
}

func (p *printer) safepoint() {
	p.polled = true
	p.line("if *stop { %s() }", p.function(machine.At(p.pos, machine.Halt)))
}

// failIf prints a run-time check, unless the block has made it already.
func (p *printer) failIf(condition string, fault func()) {
	if !p.verified[condition] {
		p.verified[condition] = true
		p.line("if %s { %s() }", condition, p.function(machine.At(p.pos, fault)))
	}
}

// recordPos records the position, ahead of something that may panic or block.
func (p *printer) recordPos() {
	if p.recorded != p.pos {
		p.recorded, p.tracked = p.pos, true
		p.line("at = %s", p.literal(reflect.ValueOf(p.pos)))
	}
}

func (p *printer) newName(prefix string) string {
	p.count++
	return fmt.Sprint(prefix, p.count)
}

func (p *printer) symbol(v reflect.Value) string {
	name := p.newName("S")
	p.symbols[name] = v
	return name
}

func (p *printer) function(f any) string { return p.symbol(reflect.ValueOf(f)) }

func (p *printer) once(key any, create func() string) string {
	if _, ok := p.shared[key]; !ok {
		p.shared[key] = create()
	}
	return p.shared[key]
}

func (p *printer) typeName(t reflect.Type) string {
	return p.once(t, func() string { return p.symbol(reflect.Zero(reflect.PointerTo(t))) })
}

// literal names a number, bool or string.
func (p *printer) literal(v reflect.Value) string {
	value := v.Interface()
	return p.once(value, func() string { return p.symbol(reflect.ValueOf(value)) })
}

func (p *printer) newVariable(t reflect.Type) string {
	p.checkSize(t)
	name := p.newName("v")
	fmt.Fprintf(&p.variables, "var %s %s\n", name, p.typeName(t))
	return name
}

func (p *printer) checkSize(t reflect.Type) { p.checkSizeAt(p.pos, t) }

func (l *loader) checkSizeAt(pos token.Pos, t reflect.Type) {
	if t.Size() > machine.MaxAllocation {
		l.refuse(pos, "out of memory: this value of %d bytes is over the limit of %d GiB", t.Size(), machine.MaxAllocation>>30)
	}
}

// zero names a variable that is never assigned to.
func (p *printer) zero(t reflect.Type) string {
	type zeroOf struct{ reflect.Type }
	return p.once(zeroOf{t}, func() string { return p.newVariable(t) })
}

func (p *printer) temporary(expression string, t reflect.Type) string {
	name := p.newVariable(t)
	p.line("%s = %s", name, expression)
	return name
}

// register returns the variable that holds v.
func (p *printer) register(v ssa.Value) string {
	if p.names[v] == nil {
		p.names[v] = []string{p.newVariable(p.layout(v.Type()))}
	}
	return p.names[v][0]
}

// operand returns a name for the value of v.
func (p *printer) operand(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Const:
		return p.constantName(v)
	case *ssa.Global:
		p.checkSize(p.layout(elem(v.Type())))
		return p.once(v, func() string { return p.symbol(p.global(v)) })
	case *ssa.Function:
		if p.isCompiled(v) {
			return p.callee(v)
		}
		return p.temporary("*"+p.symbol(p.slot(v).Value), p.funcLayout(v.Signature))
	}
	return p.register(v)
}

// variable is like operand, but hides a constant. The interpreter would fold it, or
// refuse an operation on it that Go only faults on at run time.
func (p *printer) variable(v ssa.Value) string {
	name := p.operand(v)
	if _, isSymbol := p.symbols[name]; isSymbol {
		return p.temporary(name, p.layout(v.Type()))
	}
	return name
}

// as is like operand, for a place where a type t with the same representation is wanted.
func (p *printer) as(v ssa.Value, t types.Type) string {
	if c, ok := v.(*ssa.Const); ok && c.Value == nil {
		return p.zero(p.layout(t))
	}
	return p.cast(p.operand(v), p.layout(v.Type()), p.layout(t))
}

func (p *printer) cast(name string, from, to reflect.Type) string {
	if from == to {
		return name
	}
	result := p.newVariable(to)
	p.assignCall([]string{result}, []reflect.Type{to}, p.runtimeFunc(machine.Cast(to), []reflect.Type{from}, to), name)
	return result
}

// runtimeFunc names a compiled function for one use.
func (p *printer) runtimeFunc(body forge.Body, in []reflect.Type, out ...reflect.Type) string {
	return p.symbol(reflect.MakeFunc(reflect.FuncOf(in, out, false), body))
}

func (p *printer) constantName(c *ssa.Const) string {
	t := p.layout(c.Type())
	if c.Value == nil {
		return p.zero(t)
	}
	if t.Kind() == reflect.UnsafePointer {
		address := reflect.ValueOf(uintptr(c.Uint64()))
		return p.cast(p.literal(address), address.Type(), t)
	}
	return p.literal(constantValue(c.Value, t))
}

// constantValue rounds a constant to a number, bool or string type.
func constantValue(c constant.Value, t reflect.Type) reflect.Value {
	v, typed := reflect.New(t).Elem(), ssa.Const{Value: c}
	switch {
	case v.CanInt():
		v.SetInt(typed.Int64())
	case v.CanUint():
		v.SetUint(typed.Uint64())
	case t.Kind() == reflect.Float32:
		f, _ := constant.Float32Val(constant.ToFloat(c))
		v.SetFloat(float64(f))
	case v.CanFloat():
		v.SetFloat(typed.Float64())
	case v.CanComplex():
		v.SetComplex(typed.Complex128())
	case t.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c))
	default:
		v.SetString(constant.StringVal(c))
	}
	return v
}
