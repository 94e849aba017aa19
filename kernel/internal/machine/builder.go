package machine

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

// MaxFrame bounds the bytes of a routine's registers, and of each type that it works with.
const MaxFrame = 1 << 30

// maxSpareFrame is the largest frame that is cleared and kept after a call.
const maxSpareFrame = 16 << 10

// Builder makes a [Routine]. It picks each instruction by the types of its registers.
type Builder struct {
	Results, Params, Captured []Reg
	Pos                       token.Pos // of the instructions that follow

	routine   Routine
	size      int
	variables []Reg // those that hold pointers
	fields    []Reg // those, and the constants that do
	constants map[any]Reg
	labels    []int32 // the index of each one's instruction
	marked    int     // the highest of those
}

// Label is a place in the code.
type Label int32

// convention places a function's results and then its parameters in its frame. The first
// parameter comes last, so that the others do not depend on a method's receiver.
func convention(results, params []Reg, place func(reflect.Type) Reg) (placedResults, placedParams []Reg) {
	placedResults, placedParams = slices.Clone(results), slices.Clone(params)
	for i, r := range results {
		placedResults[i] = place(r.Type)
	}
	for i, r := range slices.Backward(params) {
		placedParams[i] = place(r.Type)
	}
	return placedResults, placedParams
}

// NewBuilder starts a function that captures some variables.
func NewBuilder(signature reflect.Type, captured []reflect.Type) *Builder {
	b := &Builder{size: int(unsafe.Sizeof(frame{})), constants: map[any]Reg{}}
	var results, params []Reg
	for t := range signature.Outs() {
		results = append(results, Reg{Type: t})
	}
	for t := range signature.Ins() {
		params = append(params, Reg{Type: t})
	}
	b.Results, b.Params = convention(results, params, b.Register)
	for _, t := range captured {
		b.Captured = append(b.Captured, b.Register(t))
	}
	return b
}

func registerSize(t reflect.Type) int { return int(t.Size()+7) &^ 7 }

func (b *Builder) reserve(t reflect.Type) Reg {
	r := Reg{int32(b.size), t}
	if b.size += registerSize(t); forge.HasPointers(t) {
		b.fields = append(b.fields, r)
	}
	return r
}

// Register returns a new register. It may hold what an earlier call left.
func (b *Builder) Register(t reflect.Type) Reg {
	r := b.reserve(t)
	if forge.HasPointers(t) {
		b.variables = append(b.variables, r)
	}
	return r
}

// Zero returns a register that is always zero.
func (b *Builder) Zero(t reflect.Type) Reg {
	if _, ok := b.constants[t]; !ok {
		b.constants[t] = b.reserve(t)
	}
	return b.constants[t]
}

// Constant returns a register that always holds v.
func (b *Builder) Constant(v reflect.Value) Reg {
	t := v.Type()
	key := any(new(byte))
	if v.Comparable() {
		key = v.Interface()
	}
	r, ok := b.constants[key]
	if !ok {
		r = b.reserve(t)
		b.constants[key] = r
		value, assign, kind := copyOf(v).Addr().UnsafePointer(), forge.Copier(t), t.Kind()
		b.routine.constants = append(b.routine.constants, func(f *frame) {
			assign(f.at(r.at), value)
			f.extend(r.at, kind)
		})
	}
	return r
}

func (b *Builder) number(n int) Reg { return b.Constant(reflect.ValueOf(n)) }

func (b *Builder) add(name string, in instr) {
	in.pos = b.Pos
	b.routine.code, b.routine.names = append(b.routine.code, in), append(b.routine.names, name)
}

func (b *Builder) emit(o op, operands ...int32) {
	operands = append(operands, make([]int32, 6)...)
	b.add("", instr{op: o, a: operands[0], b: operands[1], c: operands[2], d: operands[3], e: operands[4], f: operands[5]})
}

func (b *Builder) step(name string, s step) { b.add(name, instr{op: opStep, step: s}) }

// NewLabel returns a label that is yet to be marked.
func (b *Builder) NewLabel() Label {
	b.labels = append(b.labels, -1)
	return Label(len(b.labels) - 1)
}

// Mark puts a label at the next instruction.
func (b *Builder) Mark(l Label) {
	r := &b.routine
	if last := len(r.code) - 1; last >= b.marked && r.code[last].op == opJump && r.code[last].c == int32(l) {
		r.code, r.names = r.code[:last], r.names[:last]
	}
	b.labels[l], b.marked = int32(len(r.code)), len(r.code)
}

// IsMarked reports whether a jump to a label would go backwards.
func (b *Builder) IsMarked(l Label) bool { return b.labels[l] >= 0 }

// Jump goes to a label. One that goes backwards, as some jump of any loop does, heeds an interrupt.
func (b *Builder) Jump(l Label) {
	if b.IsMarked(l) {
		b.emit(opLoop, 0, 0, int32(l))
	} else {
		b.emit(opJump, 0, 0, int32(l))
	}
}

// Return ends the call, whose results are in their registers.
func (b *Builder) Return() { b.emit(opReturn) }

var routines atomic.Int64

// Finish returns the routine, or nil if its registers are too large. If it defers calls, it goes on
// at recovery after one of them has recovered.
func (b *Builder) Finish(recovery *Label) *Routine {
	if b.size > MaxFrame {
		return nil
	}
	b.Return() // so that there is an instruction after each that runs
	b.link()
	r := new(b.routine)
	if recovery != nil {
		r.recovery = &r.code[b.labels[*recovery]]
	}
	r.results, r.params, r.captured, r.layout = b.Results, b.Params, b.Captured, b.layout()
	if b.size <= maxSpareFrame {
		r.isKept, r.spare = true, uint8(routines.Add(1))
		for _, v := range b.variables {
			for _, part := range forge.Parts(nil, v.Type, uintptr(v.at)) {
				if part.Kind == reflect.UnsafePointer {
					r.pointers = append(r.pointers, int32(part.Offset))
				}
			}
		}
	}
	return r
}

// layout ends in a spare word, since eight bytes may be read from anywhere in a register.
func (b *Builder) layout() reflect.Type {
	var fields []reflect.StructField
	end := 0
	add := func(t reflect.Type) {
		fields, end = append(fields, reflect.StructField{Name: fmt.Sprint("R", len(fields)), Type: t}), end+int(t.Size())
	}
	add(reflect.TypeFor[frame]())
	for _, r := range append(b.fields, Reg{int32(b.size), reflect.TypeFor[uint64]()}) {
		if gap := int(r.at) - end; gap > 0 {
			add(reflect.ArrayOf(gap/8, reflect.TypeFor[uint64]()))
		}
		add(r.Type)
	}
	return reflect.StructOf(fields)
}

// link turns labels into distances, after jump threading and loop inversion: the jump back
// to a loop's test becomes a copy of the test, with the increment that comes before that.
func (b *Builder) link() {
	code := b.routine.code
	for i := range code {
		for _, target := range code[i].targets() {
			for *target = b.labels[*target]; code[*target].op == opJump && *target > int32(i); {
				*target = b.labels[code[*target].c]
			}
		}
	}
	one, hasOne := b.constants[1]
	isIncrement := func(in, test instr) bool { return hasOne && in.op == opAdd && in.c == one.at && in.a == test.a }
	for i, in := range slices.Backward(code) {
		switch {
		case in.op == opLoop && code[in.c].op == opIfLess && in.c < int32(i):
			code[i] = code[in.c]
			code[i].op, code[i].pos = opLoopLess, in.pos
		case in.op == opLoop && in.c < int32(i) && code[in.c+1].op == opIfLess && isIncrement(code[in.c], code[in.c+1]):
			code[i] = code[in.c+1]
			code[i].op, code[i].pos, code[i].e = opLoopNext, in.pos, code[in.c].b
		case in.op == opIfLess && code[in.c].op == opLoop && code[in.c].c <= int32(i):
			code[i].op, code[i].pos, code[i].c = opLoopLess, code[in.c].pos, code[in.c].c
		case in.op == opAdd && code[i+1].op == opLoopLess && isIncrement(in, code[i+1]):
			code[i] = code[i+1]
			code[i].op, code[i].e = opLoopNext, in.b
		}
	}
	for i := range code {
		for _, target := range code[i].targets() {
			*target = (*target - int32(i)) * instrSize
		}
	}
}

func (in *instr) targets() []*int32 { return []*int32{&in.c, &in.d}[:operations[in.op].targets] }
