package random

import "fmt"

// intrinsic is a statement that one thread can run by itself.
func (g *generator) intrinsic() string {
	half := func() string {
		return pick(g, "gpu.ToHalf("+g.expr(pick(g, numbers[:2]...), 1)+")", "gpu.HalfFromBits(uint16(h>>"+g.masked(31, 1)+"))")
	}
	integer := func() string { return fmt.Sprintf("int(h) + %s", g.expr(intType, 1)) }
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("h = mix(h, uint64(%s.%s(%s).Bits()))\n", half(), pick(g, "Add", "Sub", "Mul", "Div"), half())
	case 1:
		return fmt.Sprintf("h = mix(h, floatBits(float64(%s.FMA(%s, %s).Float32())))\n", half(), half(), half())
	case 2:
		return fmt.Sprintf("if %s.%s(%s) {\nh++\n}\n", half(), pick(g, "Less", "Equal"), half())
	case 3:
		return fmt.Sprintf(pick(g, "h = mix(h, uint64(gpu.RandomBits(%s, %s)[h&3]))\n", "h = mix(h, floatBits(float64(gpu.Random(%s, %s))))\n"), integer(), integer())
	case 4:
		return fmt.Sprintf("h = mix(h, gpu.Load%d(in[2*int(%s):])[h&1])\n", pick(g, 2, 4), g.masked(127, 1))
	case 5:
		return fmt.Sprintf("h = mix(h, %s(h, int(%s)))\n", pick(g, "throughVectors[uint32]", "throughVectors[float32]", "throughVectors[int64]"), g.masked(3, 1))
	case 6:
		if g.atomics {
			return fmt.Sprintf(pick(g, "gpu.AtomicXor(&totals[6], h+uint64(%s))\n", "gpu.AtomicSub(&totals[7], h+uint64(%s))\n"), g.masked(127, 1))
		}
	}
	return "fence(t, h&1 == 0)\n"
}

// collectiveIntrinsic is a statement that all threads of a block run together.
func (g *generator) collectiveIntrinsic() string {
	switch n := g.IntN(4); {
	case n == 0 && g.wholeWarps:
		return fmt.Sprintf("h = mix(h, uint64(matchAny(t, %s(h%%%d))))\n", pick(g, "int", "int32", "uint64", "float32", "float64"), 1+g.IntN(9))
	case n == 1 && g.wholeWarps:
		return fmt.Sprintf("h = mix(h, uint64(reduce(t, %d, %s(h))))\n", g.IntN(6), pick(g, "int32", "uint32"))
	case n == 2:
		return fmt.Sprintf("h = mix(h, countRound(t, %d, %d))\n", g.IntN(70), g.IntN(70))
	}
	return fmt.Sprintf("h = mix(h, votes(t, %s))\n", g.condition(1))
}
