package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes kernels that lean on the machine's shortcuts: index arithmetic that is
// affine in the block or nearly so, guards that change part-way along the grid, and
// now and then a fault, a race or an uninitialized read.
type generator struct {
	*rand.Rand
	text     strings.Builder
	reckless bool
}

const generatedElements = 6000

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) constant() string {
	return g.pick("1", "2", "3", "4", "7", "8", "16", "32", "40", "64", "255", "256", "1000", "n")
}

func (g *generator) index(depth int) string {
	if depth == 0 || g.IntN(5) == 0 {
		return g.pick("i", "i", "tid", "t.BlockIdx.X", "t.Global().X", "t.Global().Y", "t.Lane()", "a", "b")
	}
	x := g.index(depth - 1)
	switch g.IntN(10) {
	case 0, 1:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "-", "+", "*", "^"), g.index(depth-1))
	case 2, 3, 4:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "-", "*", "/", "%", "&"), g.constant())
	case 5:
		return fmt.Sprintf("(%s - %s)", g.constant(), x)
	case 6:
		return fmt.Sprintf("%s(%s, %s)", g.pick("min", "max"), x, g.pick(g.constant(), g.index(depth-1)))
	case 7:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("<<", ">>"), g.pick("1", "3", "5", "22", "56"))
	case 8:
		return fmt.Sprintf("int(%s(%s))", g.pick("int32", "uint32", "int8", "uint8", "int16"), x)
	}
	return fmt.Sprintf("choose(%s, %s, %s)", g.condition(), x, g.index(depth-1))
}

func (g *generator) condition() string {
	x, y := g.index(1), g.pick(g.constant(), g.index(1))
	switch g.IntN(9) {
	case 2:
		return g.pick("h%3 == 1", "f > 20", "bytes[i%len(bytes)] < 100")
	case 0:
		return fmt.Sprintf("uint(%s) < uint(%s)", x, y)
	case 1:
		return fmt.Sprintf("(%s %s %s)", g.condition(), g.pick("&&", "||"), g.condition())
	}
	return fmt.Sprintf("%s %s %s", x, g.pick("<", "<", "<=", ">", ">=", "==", "!="), y)
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

// guarded writes a statement about element j of an array.
func (g *generator) guarded(array, statement string) {
	if g.reckless && g.IntN(8) == 0 {
		g.line("{ j := %s; %s }", g.index(2), statement)
	} else {
		g.line("if j := %s; j >= 0 && j < len(%s) { %s }", g.index(2), array, statement)
	}
}

func (g *generator) statements(depth int, converged bool) {
	for range 1 + g.IntN(4) {
		switch choice := g.IntN(19); {
		case choice >= 17:
			g.unusual(converged)
		case choice == 16 && depth > 0:
			g.line("for k := range (%s)&7 {\nb += k\nif %s { %s }", g.index(1), g.condition(), g.pick("break", "continue"))
			g.statements(depth-1, false)
			g.line("}")
		case choice < 2:
			g.line("%s = %s", g.pick("a", "b"), g.index(2))
		case choice < 5:
			g.guarded("in", g.pick("f += in[j]", "f = f*0.5 - in[j]", "h = h*31 + uint32(bytes[j])", "f = gpu.FMA(f, 0.5, in[j])", "local[tid%4] = in[j]"))
		case choice < 6:
			g.line(g.pick("h ^= uint32(%s)", "f += float32(%s)", "h = uint32(%s)", "f = local[(%s)&3]"), g.index(2))
		case choice < 8 && depth > 0:
			g.line("if %s {", g.condition())
			g.statements(depth-1, false)
			g.line("} else {")
			g.statements(depth-1, false)
			g.line("}")
		case choice < 10 && depth > 0:
			uniform := g.IntN(2) == 0
			g.line("for k := 0; k < %s; k++ {\na += k", map[bool]string{true: g.pick("2", "12"), false: "(" + g.index(1) + ")&3"}[uniform])
			g.statements(depth-1, converged && uniform)
			g.line("}")
		case choice < 11 && converged:
			g.line("tile[tid] = f\nt.SyncThreads()")
			g.guarded("tile", "f -= tile[j]")
			if !g.reckless || g.IntN(4) > 0 {
				g.line("t.SyncThreads()")
			}
		case choice < 12 && converged && g.IntN(2) == 0:
			g.line("tile[tid] = f\nt.SyncWarp(gpu.FullMask)\nif j := tid ^ %s; j < len(tile) { f -= tile[j] }", g.pick("1", "7", map[bool]string{true: "32", false: "16"}[g.reckless]))
			g.line(g.pick("t.SyncThreads()", map[bool]string{true: "t.SyncWarp(gpu.FullMask)", false: "t.SyncThreads()"}[g.reckless]))
		case choice < 12 && converged:
			g.line("if t.BlockDim.X*t.BlockDim.Y%%32 == 0 { f += gpu.%s(t, gpu.FullMask, f, %s) }", g.pick("ShuffleDown", "ShuffleXor"), g.pick("1", "4", "tid"))
		case choice < 13:
			g.guarded("totals", g.pick("gpu.AtomicAdd(&totals[j], int64(h))", "gpu.AtomicAdd(&totals[j], int64(h))", "gpu.AtomicMax(&totals[j], int64(h))",
				"h += uint32(gpu.AtomicAdd(&totals[j], 1))", "gpu.AtomicSwap(&totals[j], int64(i))"))
		case choice < 14 && g.reckless:
			g.guarded("out", g.pick("out[j] = f", "f += out[j]", "if j < len(tile) { f += tile[j] }", "if j%5 == 0 { return }"))
		default:
			g.line("out[i] += f")
		}
	}
}

// unusual writes a statement that takes the machine off its commonest paths.
func (g *generator) unusual(converged bool) {
	switch choice := g.IntN(13); {
	case choice == 9:
		g.line("if j := (%s)&^%s; j >= 0 && j < len(in)-3 { v := gpu.Load4(in[j:]); f += v[0] - v[3] }", g.index(2), map[bool]string{true: g.pick("3", "1"), false: "3"}[g.reckless])
	case choice == 10:
		g.line("f = gpu.ToHalf(f).FMA(gpu.ToHalf(0.5), gpu.ToHalf(float32(%s&63))).Float32()", g.index(1))
	case choice == 0:
		g.line("{ p := &in[i%%len(in)]; if %s { p = &%s }; f += *p }", g.condition(), g.pick("out[i]", "local[tid&3]", "in[7]"))
	case choice == 1:
		g.line("{ row := in[(%s)&1023:][:9]; for _, v := range row[tid%%3:] { f += v } }", g.index(2))
	case choice == 2:
		g.line("{ mask := t.ActiveMask(); h += t.Ballot(mask, %s) }", g.condition())
	case choice == 3:
		g.line("{ kept := local; kept[(%s)&3] = f; local[1] = kept[2] }", g.index(1))
	case !converged:
		g.line("a, b = b, a")
	case choice == 11:
		g.line("a += t.SyncThreadsCount(%s)", g.condition())
	case choice == 12:
		g.line(g.pick("h += gpu.MatchAny(t, gpu.FullMask, %s)", "a += int(gpu.ReduceAdd(t, gpu.FullMask, int32(%s)))", "h ^= gpu.ReduceMax(t, gpu.FullMask, h+uint32(%s))"), g.index(1))
	case choice == 4:
		g.line("{ c := %s; mask := t.Ballot(gpu.FullMask, c); if c { h += gpu.Shuffle(t, mask, h, %s) } }", g.condition(), g.pick("t.Lane()", "t.Lane()", "0"))
	case choice == 5:
		g.line("if %s { a++; h += t.Ballot(gpu.FullMask, a > b); b += a } else { b--; h ^= t.Ballot(gpu.FullMask, f > 2); a -= b }", g.condition())
	case choice == 6:
		g.line("bins[tid] = 0\nt.SyncThreads()\ngpu.AtomicAdd(&bins[uint(%s)%%uint(size)], h)\nt.SyncThreads()\nh += bins[tid]", g.index(1))
	case choice == 7 && g.reckless:
		g.line("if %s { %s }", g.condition(), g.pick("t.SyncThreads()", "t.SyncWarp(gpu.FullMask)", "h += gpu.ShuffleUp(t, gpu.FullMask, h, 1)"))
	default:
		g.line("if t.Any(gpu.FullMask, %s) { a += 3 }", g.condition())
	}
}

func generate(seed int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), reckless: seed%3 == 0}
	g.line(`func choose(c bool, x, y int) int { if c { return x }; return y }
func k(t gpu.Thread, in, out []float32, bytes []uint8, hashes []uint32, totals []int64, n int) {
size := t.BlockDim.X * t.BlockDim.Y
tid := t.ThreadIdx.Y*t.BlockDim.X + t.ThreadIdx.X
i := (t.BlockIdx.Y*t.GridDim.X+t.BlockIdx.X)*size + tid
tile, bins := gpu.Shared[float32](t, size), gpu.Shared[uint32](t, size)
var local [4]float32
a, b, f, h := 0, tid, float32(1), uint32(7)`)
	g.statements(2, true)
	g.statements(2, true)
	g.line("out[i] += f + local[1]\nhashes[i] = h + uint32(a+b+len(tile)+len(bins))\n}")
	return g.text.String()
}
