package devicelib

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"testing"
)

func argument(r *rand.Rand, t reflect.Type) reflect.Value {
	floats := []float64{0, math.Copysign(0, -1), 1, -2.5, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, -1e-45, math.MaxFloat64}
	choices := []any{r.Uint64(), r.Uint64() >> r.IntN(64), r.IntN(2), r.IntN(4400) - 2200, math.MaxInt64, math.MinInt64, -1}
	if t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 {
		choices = []any{floats[r.IntN(len(floats))], math.Float64frombits(r.Uint64()), math.Float64frombits(r.Uint64() >> 12), r.NormFloat64()}
	}
	return reflect.ValueOf(choices[r.IntN(len(choices))]).Convert(t)
}

func outcome(f any, args []reflect.Value) (text string) {
	defer func() {
		if recover() != nil {
			text = "panic"
		}
	}()
	for _, result := range reflect.ValueOf(f).Call(args) {
		text += fmt.Sprint(result, " ")
	}
	return text
}

func TestFunctionsAgreeWithTheOriginals(t *testing.T) {
	carrying := [][2]any{{Add, bits.Add}, {Add32, bits.Add32}, {Add64, bits.Add64}, {Sub, bits.Sub}, {Sub32, bits.Sub32}, {Sub64, bits.Sub64}}
	others := [][2]any{
		{Inf, math.Inf}, {NaN, math.NaN}, {IsNaN, math.IsNaN}, {IsInf, math.IsInf}, {Signbit, math.Signbit},
		{Max, math.Max}, {Min, math.Min}, {Dim, math.Dim}, {Modf, math.Modf}, {Frexp, math.Frexp},
		{func(x float64, n int32) float64 { return Ldexp(x, int(n)) }, func(x float64, n int32) float64 { return math.Ldexp(x, int(n)) }},
		{Logb, math.Logb}, {Ilogb, math.Ilogb}, {Nextafter, math.Nextafter}, {Nextafter32, math.Nextafter32},
		{Len, bits.Len}, {Len8, bits.Len8}, {Len16, bits.Len16}, {Len32, bits.Len32}, {Len64, bits.Len64},
		{RotateLeft, bits.RotateLeft}, {RotateLeft8, bits.RotateLeft8}, {RotateLeft16, bits.RotateLeft16},
		{RotateLeft32, bits.RotateLeft32}, {RotateLeft64, bits.RotateLeft64},
		{ReverseBytes, bits.ReverseBytes}, {ReverseBytes16, bits.ReverseBytes16}, {ReverseBytes32, bits.ReverseBytes32},
		{Mul, bits.Mul}, {Mul32, bits.Mul32}, {Div, bits.Div}, {Div32, bits.Div32}, {Rem, bits.Rem}, {Rem32, bits.Rem32},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for i, pair := range append(carrying, others...) {
		for range 1000 {
			var args []reflect.Value
			for param := range reflect.TypeOf(pair[0]).Ins() {
				args = append(args, argument(r, param))
			}
			if i < len(carrying) {
				args[2] = reflect.ValueOf(r.IntN(2)).Convert(args[2].Type())
			}
			if got, want := outcome(pair[0], args), outcome(pair[1], args); got != want {
				t.Fatalf("function %d (%T) of %v = %s, want %s", i, pair[0], fmt.Sprintf("%v", args), got, want)
			}
		}
	}
}
