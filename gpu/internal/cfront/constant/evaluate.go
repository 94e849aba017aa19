package constant

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"warpbook/gpu/internal/cfront/tree"
)

// The limits of one evaluation.
const (
	MaxSteps = 1 << 23
	MaxDepth = 512      // of calls
	MaxBytes = 64 << 20 // of variables
)

// Evaluator runs pieces of a program that is still being compiled.
type Evaluator struct {
	// Callable says whether f may be called, and gives it its body if so.
	Callable func(f *tree.Func) bool

	known map[*tree.Var]*object
	all   []*object // by allocation number, less firstObject
}

// object is a variable's memory. data is nil if only its address is a constant.
type object struct {
	variable *tree.Var
	address  uint64
	data     []byte
	frozen   bool
}

const (
	firstObject = tree.FuncAllocation + 1
	middle      = 1 << 39
)

// value is a scalar's bits, or an aggregate's bytes.
type value struct {
	bits  uint64
	bytes []byte
}

// run is one evaluation.
type run struct {
	*Evaluator
	frame               map[*tree.Var]*object
	result              value
	steps, depth, bytes int
}

type notConstant struct{ error }

func fail(format string, args ...any) { panic(notConstant{fmt.Errorf(format, args...)}) }

func (ev *Evaluator) attempt(body func(*run)) (err error) {
	defer func() {
		if r := recover(); r != nil {
			why, ok := r.(notConstant)
			if !ok {
				panic(r)
			}
			err = why.error
		}
	}()
	body(&run{Evaluator: ev, frame: map[*tree.Var]*object{}})
	return nil
}

// Value returns a number or bool. The error says what is not constant.
func (ev *Evaluator) Value(e tree.Expr) (c *tree.Const, err error) {
	if c, ok := e.(*tree.Const); ok {
		return c, nil
	}
	if e.Type().Kind == tree.Pointer {
		return nil, errors.New("an address is not a number")
	}
	err = ev.attempt(func(r *run) { c = &tree.Const{Of: e.Type(), Bits: r.value(e).bits} })
	return c, err
}

// Initialize runs the statements that give v its first value, and sets its Data and Relocs
// unless it is Local. If v is readOnly, later evaluations may read it.
func (ev *Evaluator) Initialize(v *tree.Var, init []tree.Stmt, readOnly bool) error {
	o := ev.outside(v)
	err := ev.attempt(func(r *run) {
		o.data, o.frozen = r.allocate(v), false
		r.frame[v] = o
		r.list(init)
		if v.Space != tree.Local {
			data := slices.Clone(o.data)
			v.Relocs = r.relocate(data, v.Type, 0, nil)
			v.Data = bytes.TrimRight(data, "\x00")
		}
	})
	if o.frozen = true; err != nil || !readOnly {
		o.data = nil
	}
	return err
}

func (ev *Evaluator) add(v *tree.Var) *object {
	o := &object{variable: v, address: uint64(firstObject+len(ev.all))<<40 + middle}
	ev.all = append(ev.all, o)
	return o
}

// outside returns the object of a variable that outlasts the evaluation.
func (ev *Evaluator) outside(v *tree.Var) *object {
	if ev.known == nil {
		ev.known = map[*tree.Var]*object{}
	}
	if ev.known[v] == nil {
		o := ev.add(v)
		if o.frozen = true; v.Space == tree.Literal && v.Relocs == nil {
			o.data = append(slices.Clone(v.Data), make([]byte, v.Type.Size-len(v.Data))...)
		}
		ev.known[v] = o
	}
	return ev.known[v]
}

func (r *run) allocate(v *tree.Var) []byte {
	if r.bytes += v.Type.Size + 64; r.bytes > MaxBytes {
		fail("it needs more than %d MiB while compiling", MaxBytes>>20)
	}
	return make([]byte, v.Type.Size)
}

// relocate takes the pointers to variables out of data.
func (r *run) relocate(data []byte, t *tree.Type, offset int, relocs []tree.Reloc) []tree.Reloc {
	if !t.Holds(tree.Pointer) {
		return relocs
	}
	for _, f := range t.Fields {
		relocs = r.relocate(data, f.Type, offset+f.Offset, relocs)
	}
	for i := range t.Len {
		relocs = r.relocate(data, t.Elem, offset+i*t.Elem.Size, relocs)
	}
	if t.Kind != tree.Pointer {
		return relocs
	}
	address := decode(data[offset:][:8], t).bits
	if o := r.objectAt(address); o != nil {
		if o.variable.Space == tree.Local {
			fail("it points to a temporary")
		}
		clear(data[offset:][:8])
		relocs = append(relocs, tree.Reloc{Offset: offset, Addend: int(address - o.address), Target: o.variable})
	}
	return relocs
}

func (r *run) objectAt(address uint64) *object {
	if i := int(address>>40) - firstObject; i >= 0 && i < len(r.all) {
		return r.all[i]
	}
	return nil
}

func (r *run) memory(address uint64, size int, writes bool) []byte {
	o := r.objectAt(address)
	if o == nil {
		fail("it follows a pointer to nothing")
	}
	if o.data == nil || writes && o.frozen {
		fail("the value of %s is not known until the program runs", o.variable.Name)
	}
	offset := int(address - o.address)
	if offset < 0 || offset+size > len(o.data) {
		fail("it reaches outside %s", o.variable.Name)
	}
	return o.data[offset:][:size]
}

func decode(memory []byte, t *tree.Type) (v value) {
	if !t.Kind.Scalar() {
		return value{bytes: slices.Clone(memory)}
	}
	for i, b := range memory {
		v.bits |= uint64(b) << (8 * i)
	}
	return value{bits: Wrap(t.Kind, v.bits)}
}

func (r *run) load(address uint64, t *tree.Type) value {
	return decode(r.memory(address, t.Size, false), t)
}

func (r *run) store(address uint64, t *tree.Type, v value) {
	memory := r.memory(address, t.Size, true)
	if !t.Kind.Scalar() {
		copy(memory, v.bytes)
		return
	}
	for i := range memory {
		memory[i] = byte(v.bits >> (8 * i))
	}
}

func (r *run) address(place tree.Expr) uint64 {
	switch e := place.(type) {
	case *tree.Member:
		return r.address(e.X) + uint64(e.Field.Offset)
	case *tree.Index:
		address := r.value(e.X).bits
		if e.I != nil {
			address += r.value(e.I).bits * uint64(e.Of.Size)
		}
		return address
	}
	v := place.(*tree.Ref).Var
	if o := r.frame[v]; o != nil {
		return o.address
	}
	return r.outside(v).address
}

func must(bits uint64, ok bool) value {
	if !ok {
		fail("it divides by zero, or shifts by more bits than the number has")
	}
	return value{bits: bits}
}

func (r *run) step() {
	if r.steps++; r.steps > MaxSteps {
		fail("it takes more than %d steps while compiling", MaxSteps)
	}
}

func (r *run) value(e tree.Expr) value {
	r.step()
	switch e := e.(type) {
	case *tree.Const:
		return value{bits: e.Bits}
	case *tree.Ref, *tree.Index, *tree.Member:
		return r.load(r.address(e), e.Type())
	case *tree.Addr:
		return value{bits: r.address(e.X)}
	case *tree.FuncAddr:
		return value{bits: e.Func.Address()}
	case *tree.Unary:
		return value{bits: unary(e.Op, e.Type().Kind, r.value(e.X).bits)}
	case *tree.Binary:
		x := r.value(e.X)
		if e.Op != tree.AndAnd && e.Op != tree.OrOr {
			return must(binary(e.Op, e.X.Type().Kind, x.bits, r.value(e.Y).bits))
		} else if (x.bits != 0) == (e.Op == tree.OrOr) {
			return x
		}
		return r.value(e.Y)
	case *tree.Advance:
		return value{bits: r.value(e.X).bits + r.value(e.I).bits*uint64(e.Size)}
	case *tree.Convert:
		return r.convert(e)
	case *tree.Assign:
		v := r.value(e.Value)
		r.store(r.address(e.Place), e.Type(), v)
		return v
	case *tree.Update:
		return r.update(e)
	case *tree.Cond:
		if r.value(e.If).bits != 0 {
			return r.value(e.Then)
		}
		return r.value(e.Else)
	case *tree.Seq:
		if r.list(e.Stmts); e.Value == nil {
			return value{}
		}
		return r.value(e.Value)
	case *tree.Call:
		return r.call(e)
	}
	fail("it launches a kernel")
	return value{}
}

func (r *run) convert(e *tree.Convert) value {
	from := e.X.Type().Kind
	if e.To.Kind == tree.Void && tree.IsPlace(e.X) {
		return value{bits: r.address(e.X)}
	}
	x := r.value(e.X)
	if e.To.Kind == tree.Void {
		return x
	}
	if from == tree.Pointer && e.To.Kind.Integer() && r.objectAt(x.bits) != nil {
		fail("an address is not known until the program runs")
	}
	return must(convert(from, e.To.Kind, x.bits))
}

func (r *run) update(e *tree.Update) value {
	operand, address, t := r.value(e.Value).bits, r.address(e.Place), e.Type()
	old := r.load(address, t)
	var now value
	if t.Kind == tree.Pointer {
		now = must(binary(e.Op, tree.U64, old.bits, operand*uint64(t.Elem.Size)))
	} else {
		now = must(binary(e.Op, e.In.Kind, must(convert(t.Kind, e.In.Kind, old.bits)).bits, operand))
		now = must(convert(e.In.Kind, t.Kind, now.bits))
	}
	if r.store(address, t, now); e.Post {
		return old
	}
	return now
}

func (r *run) call(e *tree.Call) value {
	if e.Func == nil {
		fail("it calls a function through a pointer")
	}
	if !r.Callable(e.Func) {
		fail("%s is not a constexpr function", e.Func.Name)
	}
	if r.depth++; r.depth > MaxDepth {
		fail("its calls are nested more than %d deep", MaxDepth)
	}
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		args[i] = r.value(arg)
	}
	outer := r.frame
	r.frame = map[*tree.Var]*object{}
	for i, param := range e.Func.Params {
		r.store(r.declare(param), param.Type, args[i])
	}
	r.list(e.Func.Body.List)
	r.frame, r.depth = outer, r.depth-1
	return r.result
}

func (r *run) declare(v *tree.Var) uint64 {
	if r.frame[v] == nil {
		o := r.add(v)
		o.data, r.frame[v] = r.allocate(v), o
	}
	return r.frame[v].address
}

// list returns the jump that left it, or nil.
func (r *run) list(list []tree.Stmt) tree.Stmt {
	for _, s := range list {
		if jump := r.statement(s); jump != nil {
			return jump
		}
	}
	return nil
}

func (r *run) statement(s tree.Stmt) (jump tree.Stmt) {
	r.step()
	switch s := s.(type) {
	case *tree.Declare:
		if address := r.declare(s.Var); s.Value != nil {
			r.store(address, s.Var.Type, r.value(s.Value))
		}
	case *tree.Clear:
		clear(r.memory(r.address(s.Place), s.Place.Type().Size, true))
	case *tree.Eval:
		r.value(s.X)
	case *tree.Block:
		return r.list(s.List)
	case *tree.If:
		if r.value(s.Cond).bits != 0 {
			return r.list(s.Then.List)
		} else if s.Else != nil {
			return r.list(s.Else.List)
		}
	case *tree.Loop:
		return r.loop(s)
	case *tree.Switch:
		return r.choose(s)
	case *tree.Return:
		if s.Value != nil {
			r.result = r.value(s.Value)
		}
		return s
	case *tree.Break, *tree.Continue:
		return s
	case *tree.Goto:
		fail("it has a goto")
	}
	return nil
}

func (r *run) loop(s *tree.Loop) tree.Stmt {
	for first := s.Do; first || s.Cond == nil || r.value(s.Cond).bits != 0; first = false {
		switch jump := r.statement(s.Body).(type) {
		case *tree.Return:
			return jump
		case *tree.Break:
			return nil
		}
		if s.Post != nil {
			r.value(s.Post)
		}
	}
	return nil
}

func (r *run) choose(s *tree.Switch) tree.Stmt {
	bits, label := r.value(s.Value).bits, s.Default
	if i := slices.IndexFunc(s.Cases, func(c tree.Case) bool { return c.Bits == bits }); i >= 0 {
		label = s.Cases[i].Label
	}
	if label == nil {
		return nil
	}
	at := slices.Index(s.Body.List, tree.Stmt(label))
	if at < 0 {
		fail("it has a case inside another statement")
	}
	jump := r.list(s.Body.List[at:])
	if _, leaves := jump.(*tree.Break); leaves {
		return nil
	}
	return jump
}
