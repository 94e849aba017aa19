package random

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// variable is a number that is in scope. A ? in its name stands for an index up to mask.
type variable struct {
	name     string
	of       number
	mask     int
	readOnly bool
	counter  bool // of a loop, from 0 up to 7
}

type helper struct {
	name   string
	params [2]number
	result number
}

type label struct {
	name string
	used bool
}

type generator struct {
	*rand.Rand
	name       string
	wholeWarps bool
	mayFault   bool
	names      int

	helpers    []helper
	scope      []variable
	loops      []*label
	leave      func() string // a statement that returns early, or nil where none may
	atomics    bool
	intrinsics bool
}

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) kernel() string {
	var text strings.Builder
	for range g.IntN(3) {
		text.WriteString(g.helper())
	}
	fmt.Fprintf(&text, "\nfunc %s(t gpu.Thread, in, out, totals []uint64, n int) {\n", g.name)
	text.WriteString("id := ((t.BlockIdx.Z*t.GridDim.Y+t.BlockIdx.Y)*t.GridDim.X+t.BlockIdx.X)*blockSize(t) + inBlock(t)\nh := uint64(id)\n")
	g.scope, g.atomics, g.leave = []variable{{name: "id", of: intType, readOnly: true}}, true, nil
	if g.IntN(2) == 0 {
		fmt.Fprintf(&text, "own := %s\n_ = own\n", pick(g, "ownShared(t)", fmt.Sprintf("out[%d*id:][:2]", Slots)))
		g.scope = append(g.scope, variable{name: "own[?]", of: integers[9], mask: 1})
	}
	together := !g.mayFault && g.IntN(2) == 0
	for slot := range Slots {
		place := fmt.Sprintf("out[%d*id+%d]", Slots, slot)
		if slot == Slots-1 || !together {
			g.leave = func() string { return place + " = h\nreturn\n" }
			text.WriteString(pick(g, "", "", "if id >= n {\n"+g.leave()+"}\n"))
		}
		first := len(g.scope)
		text.WriteString(g.declaration() + g.statements(3-slot%2))
		if g.leave == nil {
			text.WriteString(g.collective())
		}
		text.WriteString(g.hash(g.scope[first:]) + place + " = h\n")
	}
	return text.String() + "}\n"
}

func (g *generator) helper() string {
	h := helper{g.fresh(strings.ToLower(g.name) + "helper"), [2]number{pick(g, numbers...), pick(g, integers...)}, pick(g, numbers...)}
	g.scope = []variable{{name: "a", of: h.params[0]}, {name: "b", of: h.params[1]}}
	g.leave = func() string { return fmt.Sprintf("return %s + %s(int32(h))\n", g.expr(h.result, 1), h.result.name) }
	body := g.block(1) + g.leave()
	g.helpers = append(g.helpers, h)
	return fmt.Sprintf("\nfunc %s(t gpu.Thread, in []uint64, n int, a %s, b %s) %s {\nvar h uint64\n%s}\n",
		h.name, h.params[0].name, h.params[1].name, h.result.name, body)
}

// collective is a loop that all threads of a block run together.
func (g *generator) collective() string {
	round := g.fresh("round")
	body := g.block(1)
	switch t := pick(g, numbers...); {
	case g.intrinsics && g.IntN(2) == 0:
		body += g.collectiveIntrinsic()
	case g.IntN(3) == 0:
		body += fmt.Sprintf("h = mix(h, uint64(ballot(t, %s)))\n", g.condition(1))
	case g.wholeWarps && g.IntN(3) > 0:
		shuffled := fmt.Sprintf("%s(t, %s, %s+%d)", pick(g, "shuffleXor", "shuffleDown"), g.expr(t, 2), round, g.IntN(28))
		body += g.hash([]variable{{name: shuffled, of: t}})
	default:
		body += fmt.Sprintf("h += exchange(t, h, %s+%d)\n", round, g.IntN(40))
	}
	return fmt.Sprintf("for %s := range %s {\n_ = %[1]s\n%[3]s}\n", round, pick(g, "1", "2", "t.BlockIdx.X%3 + 1"), body)
}

func (g *generator) hash(variables []variable) string {
	var text strings.Builder
	for _, v := range variables {
		value := "uint64(" + g.use(v) + ")"
		if v.of.float {
			value = "floatBits(float64(" + g.use(v) + "))"
		}
		text.WriteString("h = mix(h, " + value + ")\n")
	}
	return text.String()
}

// block is the statements of a scope that has the given variables of its own.
func (g *generator) block(depth int, own ...variable) string {
	first := len(g.scope)
	g.scope = append(g.scope, own...)
	text := g.statements(depth) + g.hash(g.scope[first:])
	g.scope = g.scope[:first]
	return text
}

func (g *generator) statements(depth int) string {
	var text strings.Builder
	for range 1 + g.IntN(3) {
		text.WriteString(g.statement(depth))
	}
	return text.String()
}

func (g *generator) statement(depth int) string {
	if g.intrinsics && g.IntN(6) == 0 {
		return g.intrinsic()
	}
	switch n := g.IntN(16); {
	case n < 2:
		return g.declaration()
	case n < 4:
		return g.jump()
	case n == 4 && g.atomics:
		// Each total gets one kind of update, so their order does not matter.
		kind := g.IntN(3)
		return fmt.Sprintf("gpu.Atomic%s(&totals[%d+%s], uint64(%s))\n", [...]string{"Add", "Max", "Or"}[kind], 2*kind, g.masked(1, 1), g.expr(pick(g, integers...), 1))
	case n < 8 || depth == 0:
		return g.assignment()
	case n < 11:
		text := fmt.Sprintf("if %s {\n%s}", g.condition(2), g.block(depth-1))
		if g.IntN(2) == 0 {
			text += " else {\n" + g.block(depth-1) + "}"
		}
		return text + "\n"
	case n == 11:
		return fmt.Sprintf("switch %s {\ncase 0, 3:\n%s%scase 1:\n%sdefault:\n%s}\n",
			g.masked(3, 1), g.block(depth-1), pick(g, "", "fallthrough\n"), g.block(depth-1), g.block(0))
	}
	return g.loop(depth)
}

func (g *generator) declaration() string {
	name, t := g.fresh("v"), pick(g, numbers...)
	value := g.expr(t, 3)
	switch g.IntN(6) {
	case 0:
		g.scope = append(g.scope, variable{name: name + "[?]", of: t, mask: 3})
		return fmt.Sprintf("%s := [4]%s{%s, 2: %s}\n", name, t.name, value, g.constant(t))
	case 1:
		text := fmt.Sprintf("%s := record{small: %s, real: %s}\n%[1]s.absorb(%[4]s)\n", name, g.expr(integers[2], 1), g.expr(numbers[0], 1), g.expr(integers[8], 1))
		g.scope = append(g.scope, variable{name: name + ".wide", of: integers[9]}, variable{name: name + ".pair[?]", of: integers[3], mask: 1},
			variable{name: name + ".real", of: numbers[0]}, variable{name: name + ".weight()", of: integers[4], readOnly: true})
		return text
	}
	g.scope = append(g.scope, variable{name: name, of: t})
	return name + " := " + value + "\n"
}

func (g *generator) assignment() string {
	writable := slices.DeleteFunc(slices.Clone(g.scope), func(v variable) bool { return v.readOnly })
	v, other := pick(g, writable...), pick(g, writable...)
	switch n := g.IntN(10); {
	case n < 3:
		return fmt.Sprintf("%s = %s\n", g.use(v), g.expr(v.of, 3))
	case n == 3:
		return fmt.Sprintf("%s, %s = %s, %s\n", g.use(v), g.use(other), convert(g.use(other), other.of, v.of), g.expr(other.of, 1))
	case n == 4:
		p := g.fresh("p")
		text := fmt.Sprintf("%s := &%s\n", p, g.use(v))
		if other.of == v.of {
			text += fmt.Sprintf("if %s {\n%s = &%s\n}\n", g.condition(0), p, g.use(other))
		}
		return text + fmt.Sprintf("*%s -= %s\n", p, g.expr(v.of, 1))
	case n < 7 || v.of.float:
		return fmt.Sprintf("%s %s= %s\n", g.use(v), pick(g, "+", "-"), g.expr(v.of, 2))
	}
	return g.use(v) + pick(g, "++", " ^= "+g.expr(v.of, 2), " *= "+g.expr(v.of, 1), " >>= "+g.count(1), " <<= "+g.count(1), " %= "+g.divisor(v.of, 1)) + "\n"
}

func (g *generator) jump() string {
	if len(g.loops) == 0 || g.IntN(5) == 0 {
		if g.leave == nil || g.IntN(2) == 0 {
			return g.assignment()
		}
		return fmt.Sprintf("if %s && %s == 0 {\n%s}\n", g.condition(1), g.masked(3, 1), g.leave())
	}
	jump := pick(g, "break", "continue")
	if g.IntN(2) == 0 {
		target := pick(g, g.loops...)
		jump, target.used = jump+" "+target.name, true
	}
	return fmt.Sprintf("if %s {\nh++\n%s\n}\n", g.condition(1), jump)
}

func (g *generator) loop(depth int) string {
	i := variable{name: g.fresh("i"), of: pick(g, intType, pick(g, integers...)), readOnly: true, counter: true}
	bound := pick(g, fmt.Sprintf("%s(%d)", i.of.name, g.IntN(5)), "(("+g.expr(i.of, 1)+") & 3)", "(("+g.expr(i.of, 1)+") & 7)")
	before, head := "", ""
	switch g.IntN(4) {
	case 0:
		head = fmt.Sprintf("for %s := range %s {\n", i.name, bound)
	case 1:
		head = fmt.Sprintf("for %s := (%s) & 3; %[1]s < %[3]s; %[1]s += %[4]d {\n", i.name, g.expr(i.of, 0), bound, 1+g.IntN(2))
	case 2:
		head = fmt.Sprintf("for %s := %s; %[1]s > 0; %[1]s /= 2 {\n", i.name, bound)
	default:
		before, head = i.name+" := "+bound+"\n", fmt.Sprintf("for {\nif %s == 0 {\nbreak\n}\n%[1]s--\n", i.name)
	}
	name := &label{name: g.fresh("loop")}
	g.loops = append(g.loops, name)
	body := g.block(depth-1, i)
	g.loops = g.loops[:len(g.loops)-1]
	if name.used {
		before += name.name + ":\n"
	}
	return before + head + body + "}\n"
}
