package random

import (
	"fmt"
	"strings"
)

// number is a type of number.
type number struct {
	name   string
	bits   int
	signed bool
	float  bool
}

var (
	intType  = number{"int", 64, true, false}
	integers = []number{
		intType, intType, {"int8", 8, true, false}, {"int16", 16, true, false}, {"int32", 32, true, false}, {"int64", 64, true, false},
		{"uint8", 8, false, false}, {"uint16", 16, false, false}, {"uint32", 32, false, false}, {"uint64", 64, false, false},
	}
	numbers = append([]number{{"float32", 32, true, true}, {"float64", 64, true, true}}, integers...)
)

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) constant(t number) string {
	switch {
	case t.float:
		return pick(g, "0.5", "-1.25", "3", "0.1", "1e-30", "1e20", "7")
	case g.IntN(3) > 0:
		return fmt.Sprint(1 + g.IntN(40))
	case t.signed:
		return fmt.Sprint(pick(g, -1, -1<<(t.bits-1), int64(1)<<(t.bits-1)-1, g.Int64()>>(64-t.bits)|1))
	}
	return fmt.Sprint(pick(g, uint64(1)<<t.bits-1, 1<<(t.bits-1), g.Uint64()>>(64-t.bits)|1))
}

// expr is never a constant expression, whose overflow would not compile.
func (g *generator) expr(t number, depth int) string {
	if depth == 0 || g.IntN(6) == 0 {
		return g.leaf(t)
	}
	x := func() string { return g.expr(t, depth-1) }
	y := func() string {
		if g.IntN(3) == 0 {
			return g.constant(t)
		}
		return x()
	}
	switch n := g.IntN(14); {
	case n < 4:
		// The conversion stops the Go compiler from fusing a product with a sum.
		return fmt.Sprintf("%s(%s %s %s)", t.name, x(), pick(g, "+", "-", "*"), y())
	case n < 6:
		from := pick(g, numbers...)
		return convert(g.expr(from, depth-1), from, t)
	case n == 6:
		return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x(), y())
	case n == 7:
		return fmt.Sprintf("%s(%s)", pick(g, "gpu.Abs", " -"), x())
	case n == 8 && len(g.helpers) > 0:
		h := pick(g, g.helpers...)
		return convert(fmt.Sprintf("%s(t, in, n, %s, %s)", h.name, g.expr(h.params[0], depth-1), g.expr(h.params[1], depth-1)), h.result, t)
	case t.float:
		return pick(g,
			func() string { return fmt.Sprintf("(%s / %s)", x(), y()) },
			func() string { return fmt.Sprintf("%s(%s)", pick(g, "gpu.Sqrt", "gpu.Floor", "gpu.Ceil", " -"), x()) },
			func() string { return fmt.Sprintf("gpu.FMA(%s, %s, %s)", x(), y(), y()) })()
	}
	return g.integerOperation(t, depth-1)
}

func (g *generator) integerOperation(t number, depth int) string {
	x := g.expr(t, depth)
	switch g.IntN(9) {
	case 0, 1:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, "&", "|", "^", "&^"), pick(g, g.constant(t), g.expr(t, depth)))
	case 2, 3:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, "/", "%"), g.divisor(t, depth))
	case 4, 5, 6:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, "<<", ">>"), g.count(depth))
	case 7:
		return fmt.Sprintf("(%s(%s))", pick(g, "^", "-"), x)
	}
	size := pick(g, "8", "16", "32", "64")
	return fmt.Sprintf("%s(bits.%s%s(uint%[3]s(%s)))", t.name, pick(g, "OnesCount", "LeadingZeros", "TrailingZeros", "Reverse", "Len"), size, x)
}

func (g *generator) divisor(t number, depth int) string {
	if g.risk() {
		return g.expr(t, depth)
	}
	return pick(g, g.constant(t), "(("+g.expr(t, depth)+") | 1)")
}

func (g *generator) count(depth int) string {
	if g.risk() {
		return "(int8(" + g.masked(63, depth) + ") - 2)"
	}
	return pick(g, fmt.Sprint(g.IntN(8)), fmt.Sprint(g.IntN(70)), g.masked(pick(g, 7, 63, 127), depth))
}

// masked is an integer of any type from 0 up to mask.
func (g *generator) masked(mask, depth int) string {
	return fmt.Sprintf("((%s) & %d)", g.expr(pick(g, integers...), depth), mask)
}

func convert(x string, from, to number) string {
	if from.float && !to.float {
		limit, lowest := uint64(1)<<(to.bits-2), "0"
		if to.signed {
			lowest = fmt.Sprint("-", limit)
		}
		x = fmt.Sprintf("within(%s, %s, %d)", x, lowest, limit)
	}
	return to.name + "(" + x + ")"
}

// leaf favours values that are the same in all lanes or rise steadily across them,
// as those are what the back ends treat specially.
func (g *generator) leaf(t number) string {
	switch n := g.IntN(10); {
	case n < 6 && len(g.scope) > 0:
		v := pick(g, g.scope...)
		return convert(g.use(v), v.of, t)
	case n < 8:
		builtin := pick(g, "t.ThreadIdx.", "t.ThreadIdx.", "t.BlockIdx.", "t.Global().", "t.BlockDim.", "t.GridDim.") + pick(g, "X", "X", "Y", "Z")
		return t.name + "(" + pick(g, builtin, builtin, builtin, "t.Lane()", "t.Warp()", "n") + ")"
	}
	index := g.inputIndex()
	if t.float {
		return fmt.Sprintf("%s(%s(int16(in[%s])) / 16)", t.name, t.name, index)
	}
	return t.name + "(in[" + index + "])"
}

// inputIndex is mostly linear in the thread and in loop counters, as real indices are.
func (g *generator) inputIndex() string {
	if g.IntN(5) == 0 {
		return fmt.Sprintf("uint16(%s) %% %d", g.leaf(intType), inputLen)
	}
	index := pick(g, "t.ThreadIdx.X", "inBlock(t)", fmt.Sprintf("%d*t.Global().X + %d", g.IntN(3), g.IntN(50)), "t.BlockIdx.X", "300 - inBlock(t)")
	for _, v := range g.scope {
		if v.counter && g.IntN(2) == 0 {
			index += fmt.Sprintf(" + %s*int(%s)", pick(g, "1", "33", "t.BlockDim.Y"), v.name)
		}
	}
	if g.risk() {
		return pick(g, index+" - 2", "len(in) - 3 - ("+index+") + 5", "len(in) - 40 + "+index)
	}
	return index
}

// risk reports whether to write something that faults in some threads.
func (g *generator) risk() bool { return g.mayFault && g.IntN(12) == 0 }

// use names a variable, with an index if it is in an array.
func (g *generator) use(v variable) string {
	if !strings.Contains(v.name, "?") {
		return v.name
	}
	index := fmt.Sprint(g.IntN(v.mask + 1))
	if g.IntN(3) > 0 {
		index = fmt.Sprintf("(%s) & %d", g.leaf(pick(g, integers...)), v.mask)
	}
	return strings.Replace(v.name, "?", index, 1)
}

func (g *generator) condition(depth int) string {
	switch n := g.IntN(8); {
	case n == 0 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.condition(depth-1), pick(g, "&&", "||"), g.condition(depth-1))
	case n == 1 && depth > 0:
		return "!(" + g.condition(depth-1) + ")"
	case n < 4:
		return g.masked(pick(g, 1, 3), 1) + pick(g, " == 0", " != 0")
	}
	t := pick(g, numbers...)
	return fmt.Sprintf("%s %s %s", g.expr(t, 1), pick(g, "<", "<=", ">", ">=", "==", "!="), pick(g, g.constant(t), g.expr(t, 1)))
}
