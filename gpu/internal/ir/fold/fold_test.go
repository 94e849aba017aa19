package fold_test

import (
	"math"
	"testing"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/ir/fold"
)

func apply(t *testing.T, e ir.Expr, want *ir.Const) {
	t.Helper()
	var operands []*ir.Const
	for _, operand := range e.Operands() {
		operands = append(operands, operand.(*ir.Const))
	}
	if got, err := fold.Apply(e, operands); err != nil || *got != *want {
		t.Errorf("%s = %v, %v; want %s", ir.ExprString(e), got, err, ir.ExprString(want))
	}
}

func integers[T int8 | uint16 | int64 | uint64](t *testing.T, kind ir.Kind) {
	t.Helper()
	c := func(v T) *ir.Const { return fold.Int(kind, uint64(v)) }
	values := []int64{0, 1, -1, 7, -128, 127, 40000, math.MinInt64}
	for _, a := range values {
		for _, b := range values {
			x, y, count := T(a), T(b), uint8(b)
			want := map[ir.Op]*ir.Const{
				ir.Add: c(x + y), ir.Sub: c(x - y), ir.Mul: c(x * y), ir.And: c(x & y), ir.Or: c(x | y), ir.Xor: c(x ^ y), ir.AndNot: c(x &^ y),
				ir.Eq: fold.Bool(x == y), ir.Ne: fold.Bool(x != y), ir.Lt: fold.Bool(x < y), ir.Le: fold.Bool(x <= y), ir.Gt: fold.Bool(x > y), ir.Ge: fold.Bool(x >= y),
			}
			if y != 0 {
				want[ir.Div], want[ir.Rem] = c(x/y), c(x%y)
			}
			for op, result := range want {
				apply(t, &ir.Binary{Op: op, X: c(x), Y: c(y)}, result)
			}
			apply(t, &ir.Binary{Op: ir.Shl, X: c(x), Y: fold.Int(ir.U8, uint64(count))}, c(x<<count))
			apply(t, &ir.Binary{Op: ir.Shr, X: c(x), Y: fold.Int(ir.U8, uint64(count))}, c(x>>count))
			apply(t, &ir.Unary{Op: ir.Sub, X: c(x)}, c(-x))
			apply(t, &ir.Unary{Op: ir.Xor, X: c(x)}, c(^x))
			apply(t, &ir.Math{Func: ir.Min, Result: kind, Args: []ir.Expr{c(x), c(y)}}, c(min(x, y)))
			apply(t, &ir.Convert{To: ir.F32, X: c(x)}, fold.Float(ir.F32, float64(float32(x))))
		}
	}
}

func TestIntegersAgreeWithGo(t *testing.T) {
	integers[int8](t, ir.I8)
	integers[uint16](t, ir.U16)
	integers[int64](t, ir.I64)
	integers[uint64](t, ir.U64)
}

func TestFloatsRoundAndSaturate(t *testing.T) {
	third, nan := fold.Float(ir.F32, 1.0/3), fold.Float(ir.F64, math.NaN())
	apply(t, &ir.Binary{Op: ir.Div, X: fold.Float(ir.F32, 1), Y: fold.Float(ir.F32, 3)}, third)
	apply(t, &ir.Binary{Op: ir.Le, X: nan, Y: nan}, fold.Bool(false))
	apply(t, &ir.Convert{To: ir.I64, X: nan}, ir.Int(0))
	apply(t, &ir.Convert{To: ir.I64, X: fold.Float(ir.F64, 1e30)}, ir.Int(math.MaxInt64))
	apply(t, &ir.Convert{To: ir.U32, X: fold.Float(ir.F32, -5)}, fold.Int(ir.U32, 0))
	apply(t, &ir.Convert{To: ir.U8, X: fold.Float(ir.F32, 300.5)}, fold.Int(ir.U8, 44))
}

func TestFaultsAreErrors(t *testing.T) {
	for op, y := range map[ir.Op]int{ir.Div: 0, ir.Rem: 0, ir.Shl: -1} {
		if got, err := fold.Apply(&ir.Binary{Op: op}, []*ir.Const{ir.Int(1), ir.Int(y)}); err == nil {
			t.Errorf("1 %s %d = %v", op, y, got)
		}
	}
}
