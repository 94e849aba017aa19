package machine

import (
	"cmp"
	"go/token"
	"reflect"
	"unsafe"

	"warpbook/kernel/internal/forge"
)

var (
	intType     = reflect.TypeFor[int]()
	float64Type = reflect.TypeFor[float64]()
	pointerType = reflect.TypeFor[unsafe.Pointer]()
)

// class is the kind whose arithmetic serves t. A narrow integer is a small int64 in a register.
func class(t reflect.Type) reflect.Kind {
	switch {
	case IsNarrow(t) || isSigned(t):
		return reflect.Int64
	case isInteger(t):
		return reflect.Uint64
	}
	return t.Kind()
}

var arithmetic = map[token.Token]map[reflect.Kind]op{
	token.ADD: {reflect.Int64: opAdd, reflect.Uint64: opAdd, reflect.Float64: opAddF64, reflect.Float32: opAddF32},
	token.SUB: {reflect.Int64: opSub, reflect.Uint64: opSub, reflect.Float64: opSubF64, reflect.Float32: opSubF32},
	token.MUL: {reflect.Int64: opMul, reflect.Uint64: opMul, reflect.Float64: opMulF64, reflect.Float32: opMulF32},
	token.QUO: {reflect.Int64: opDiv, reflect.Uint64: opDivU, reflect.Float64: opDivF64, reflect.Float32: opDivF32},
	token.REM: {reflect.Int64: opRem, reflect.Uint64: opRemU},
	token.AND: {reflect.Int64: opAnd, reflect.Uint64: opAnd},
	token.OR:  {reflect.Int64: opOr, reflect.Uint64: opOr},
	token.XOR: {reflect.Int64: opXor, reflect.Uint64: opXor},
	token.SHL: {reflect.Int64: opShl, reflect.Uint64: opShl},
	token.SHR: {reflect.Int64: opShr, reflect.Uint64: opShrU},
}

// CheckShift panics if a count is negative.
func (b *Builder) CheckShift(count Reg) {
	if isSigned(count.Type) {
		b.emit(opCheckShift, count.at)
	}
}

// Binary is dst = x operator y.
func (b *Builder) Binary(dst Reg, x Reg, operator token.Token, y Reg) {
	o, ok := arithmetic[operator][class(dst.Type)]
	switch {
	case ok:
		b.emit(o, dst.at, x.at, y.at)
		if o == opAdd || o == opSub || o == opMul || o == opShl || o == opDiv && isSigned(dst.Type) {
			b.truncate(dst, dst)
		}
	case operator == token.AND_NOT:
		inverted := b.Register(intType)
		b.emit(opXor, inverted.at, y.at, b.number(-1).at)
		b.emit(opAnd, dst.at, x.at, inverted.at)
	case dst.Type.Kind() == reflect.Bool:
		yes, no, end := b.NewLabel(), b.NewLabel(), b.NewLabel()
		b.If(x, operator, y, yes, no)
		b.Mark(yes)
		b.Move(dst, b.number(1))
		b.Jump(end)
		b.Mark(no)
		b.Move(dst, b.number(0))
		b.Mark(end)
	case dst.Type.Kind() == reflect.String:
		b.step("concatenate", func(f *frame) { *f.text(dst.at) = *f.text(x.at) + *f.text(y.at) })
	case dst.Type.Kind() == reflect.Complex64:
		b.step("complex "+operator.String(), complexStep[complex64](dst.at, x.at, operator, y.at))
	default:
		b.step("complex "+operator.String(), complexStep[complex128](dst.at, x.at, operator, y.at))
	}
}

// MulAdd is dst = x*y + z, for integers or floats.
func (b *Builder) MulAdd(dst, x, y, z Reg) {
	o := map[op]op{opAdd: opMulAdd, opAddF64: opMulAddF64, opAddF32: opMulAddF32}[arithmetic[token.ADD][class(dst.Type)]]
	b.emit(o, dst.at, x.at, y.at, z.at)
	b.truncate(dst, dst)
}

// Math is dst = math.Sqrt(x), or Abs.
func (b *Builder) Math(dst Reg, name string, x Reg) {
	b.emit(map[string]op{"Sqrt": opSqrt, "Abs": opAbs}[name], dst.at, x.at)
}

func complexStep[T complex64 | complex128](dst, x int32, operator token.Token, y int32) step {
	return func(f *frame) {
		switch dst, x, y := (*T)(f.at(dst)), *(*T)(f.at(x)), *(*T)(f.at(y)); operator {
		case token.ADD:
			*dst = x + y
		case token.SUB:
			*dst = x - y
		case token.MUL:
			*dst = x * y
		default:
			*dst = x / y
		}
	}
}

// truncate is dst = x for integers, wrapping round if dst is narrow.
func (b *Builder) truncate(dst, x Reg) {
	if IsNarrow(dst.Type) {
		b.Load(dst, x.As(dst.Type).Place())
	} else {
		b.Move(dst, x)
	}
}

// Unary is dst = operator x.
func (b *Builder) Unary(dst Reg, operator token.Token, x Reg) {
	switch kind := dst.Type.Kind(); {
	case operator == token.NOT:
		b.emit(opXor, dst.at, x.at, b.number(1).at)
	case operator == token.XOR:
		b.emit(opXor, dst.at, x.at, b.number(-1).at)
		b.truncate(dst, dst)
	case isInteger(dst.Type):
		b.Binary(dst, b.number(0), token.SUB, x)
	default:
		b.step("negate", negations[kind](dst.at, x.at))
	}
}

var negations = map[reflect.Kind]func(dst, x int32) step{
	reflect.Float32: negation[float32], reflect.Float64: negation[float64],
	reflect.Complex64: negation[complex64], reflect.Complex128: negation[complex128],
}

func negation[T float32 | float64 | complex64 | complex128](dst, x int32) step {
	return func(f *frame) { *(*T)(f.at(dst)) = -*(*T)(f.at(x)) }
}

// Extreme is dst = min(x, y), or max.
func (b *Builder) Extreme(dst Reg, name string, x, y Reg) {
	b.step(name, extremes[class(dst.Type)](dst.at, name == "min", x.at, y.at))
}

var extremes = map[reflect.Kind]func(dst int32, least bool, x, y int32) step{
	reflect.Int64: extreme[int64], reflect.Uint64: extreme[uint64],
	reflect.Float32: extreme[float32], reflect.Float64: extreme[float64], reflect.String: extreme[string],
}

func extreme[T cmp.Ordered](dst int32, least bool, x, y int32) step {
	if least {
		return func(f *frame) { *(*T)(f.at(dst)) = min(*(*T)(f.at(x)), *(*T)(f.at(y))) }
	}
	return func(f *frame) { *(*T)(f.at(dst)) = max(*(*T)(f.at(x)), *(*T)(f.at(y))) }
}

// Convert is dst = T(x), where the two are laid out differently.
func (b *Builder) Convert(dst, x Reg) {
	switch to, from := class(dst.Type), class(x.Type); {
	case isInteger(dst.Type) && isInteger(x.Type):
		b.truncate(dst, x)
	case to == reflect.Float64 && from == reflect.Int64:
		b.emit(opIntToF64, dst.at, x.at)
	case to == reflect.Float32 && from == reflect.Int64:
		b.emit(opIntToF32, dst.at, x.at)
	case to == reflect.Float64 && from == reflect.Uint64:
		b.step("convert", func(f *frame) { *f.f64(dst.at) = float64(*f.u64(x.at)) })
	case to == reflect.Float32 && from == reflect.Uint64:
		b.step("convert", func(f *frame) { *f.f32(dst.at) = float32(*f.u64(x.at)) })
	case to == reflect.Float32 && from == reflect.Float64:
		b.emit(opF64ToF32, dst.at, x.at)
	case to == reflect.Float64 && from == reflect.Float32:
		b.emit(opF32ToF64, dst.at, x.at)
	case from == reflect.Float32:
		wide := b.Register(float64Type)
		b.Convert(wide, x)
		b.Convert(dst, wide)
	case from == reflect.Float64 && isSigned(dst.Type):
		b.emit(opF64ToInt, dst.at, x.at)
		b.truncate(dst, dst)
	case from == reflect.Float64:
		b.step("convert", func(f *frame) { *f.u64(dst.at) = uint64(*f.f64(x.at)) })
		b.truncate(dst, dst)
	case to == reflect.String && IsNarrow(x.Type):
		b.step("convert", func(f *frame) { *f.text(dst.at) = string(rune(*f.i64(x.at))) })
	case to == reflect.String && from == reflect.Slice && x.Type.Elem().Size() == 1:
		b.step("convert", func(f *frame) { *f.text(dst.at) = string(*(*[]byte)(f.at(x.at))) })
	case from == reflect.String && dst.Type.Elem().Size() == 1:
		b.step("convert", func(f *frame) { *(*[]byte)(f.at(dst.at)) = []byte(*f.text(x.at)) })
	default:
		b.step("convert", func(f *frame) { f.variable(dst).Set(f.variable(x).Convert(dst.Type)) })
	}
}

// IfNil goes to one of two labels, as the first word of x is zero or not. That also tests a bool.
func (b *Builder) IfNil(x Reg, yes, no Label) {
	b.emit(opIfEqual, x.at, b.number(0).at, int32(yes), int32(no))
}

var orderings = map[token.Token]map[reflect.Kind]op{
	token.LSS: {reflect.Int64: opIfLess, reflect.Uint64: opIfLessU, reflect.Float64: opIfLessF64, reflect.Float32: opIfLessF32},
	token.LEQ: {reflect.Float64: opIfAtMostF64, reflect.Float32: opIfAtMostF32},
	token.EQL: {reflect.Int64: opIfEqual, reflect.Uint64: opIfEqual, reflect.Pointer: opIfEqual, reflect.UnsafePointer: opIfEqual, reflect.Chan: opIfEqual},
}

// If goes to one of two labels, by a comparison.
func (b *Builder) If(x Reg, operator token.Token, y Reg, yes, no Label) {
	test := func(test func(f *frame) bool) {
		b.add("if "+operator.String(), instr{op: opIfTest, c: int32(yes), d: int32(no), test: test})
	}
	switch o, ok := orderings[operator][class(x.Type)]; {
	case ok:
		b.emit(o, x.at, y.at, int32(yes), int32(no))
	case operator == token.GTR:
		b.If(y, token.LSS, x, yes, no)
	case operator == token.GEQ:
		b.If(y, token.LEQ, x, yes, no)
	case operator == token.LEQ:
		b.If(y, token.LSS, x, no, yes)
	case operator == token.NEQ:
		b.If(x, token.EQL, y, no, yes)
	case operator == token.LSS:
		test(func(f *frame) bool { return *f.text(x.at) < *f.text(y.at) })
	case x.Type.Kind() == reflect.Interface:
		left, right := unboxer(x), unboxer(y)
		test(func(f *frame) bool { return Equal(left(f), right(f)) })
	case !x.Type.Comparable(): // with nil
		b.emit(opIfEqual, x.at, y.at, int32(yes), int32(no))
	default:
		equal := forge.Equal(x.Type)
		test(func(f *frame) bool { return equal(f.at(x.at), f.at(y.at)) })
	}
}
