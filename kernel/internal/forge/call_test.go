package forge

import (
	"reflect"
	"testing"
	"unsafe"
)

func TestACallPassesAndReturnsEveryKindOfPart(t *testing.T) {
	type mixed struct {
		A int8
		B uint16
		X float32
		P *int
	}
	type operands struct {
		M mixed
		Z complex128
		S string
		E any
	}
	var block struct {
		in, out operands
		_       uint64
	}
	block.in = operands{mixed{-1, 2, 3.5, new(4)}, 5 + 6i, "seven", 8}
	var args, results []Operand
	for f := range reflect.TypeFor[operands]().Fields() {
		args, results = append(args, Operand{f.Offset, f.Type}), append(results, Operand{unsafe.Offsetof(block.out) + f.Offset, f.Type})
	}
	echo := func(m mixed, z complex128, s string, e any) (mixed, complex128, string, any) { return m, z, s, e }
	if NewCall(args, results).Do(Context(reflect.ValueOf(echo)), unsafe.Pointer(&block)); block.out != block.in {
		t.Errorf("got %v, want %v", block.out, block.in)
	}
}

func TestWhatGoesOnTheStackIsLeftToReflect(t *testing.T) {
	for _, operand := range []any{[2]int{}, struct{}{}, struct{ a, b, c, d []int }{}, struct{ a, b, c complex64 }{}} {
		if NewCall([]Operand{{0, reflect.TypeOf(operand)}}, nil) != nil {
			t.Errorf("a %T is passed in registers", operand)
		}
	}
}
