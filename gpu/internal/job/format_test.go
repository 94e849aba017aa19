package job

import (
	"fmt"
	"math"
	"testing"

	"warpbook/gpu/internal/ir"
)

func TestFormatPrintsAsFmtDoes(t *testing.T) {
	type point struct {
		X int32
		Y [2]float32
	}
	pointType := ir.StructOf("point", []ir.Field{{Name: "X", Type: ir.I32.Type()}, {Name: "Y", Type: ir.ArrayOf(ir.F32.Type(), 2)}})
	args := []ir.PrintArg{
		{Value: &ir.Composite{Of: pointType}, TypeName: "job.point"}, {Text: "text"},
		{Value: ir.Int(0), TypeName: "int"}, {Value: &ir.Const{Kind: ir.Bool}, TypeName: "bool"},
	}
	words := []uint64{math.MaxUint64, uint64(math.Float32bits(0.1)), uint64(math.Float32bits(2)), 42, 1}
	values := []any{point{-1, [2]float32{0.1, 2}}, "text", 42, true}
	for _, format := range []string{"%v %v %v %v", "%+v %q %5d %t", "%T %s %T %% %T", "%6v|%d|%f", "%[3]x %[2]s"} {
		if got, want := Format(&ir.Print{Style: ir.Printf, Format: format, Args: args}, words), fmt.Sprintf(format, values...); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
	for style, want := range map[ir.PrintStyle]string{ir.Println: fmt.Sprintln(values...), ir.PrintPlain: fmt.Sprint(values...)} {
		if got := Format(&ir.Print{Style: style, Args: args}, words); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
