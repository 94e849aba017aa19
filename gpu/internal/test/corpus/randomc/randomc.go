// Package randomc writes seeded C programs whose results C++17 defines, given two's complement,
// arithmetic right shifts and reading a union through another member. They try promotions, shifts,
// casts, structs, unions, bit-fields, pointer arithmetic and control flow.
//
// As in Csmith, an operation that could be undefined is wrapped so that it is not, and an
// expression has no effects, so the order of evaluation does not matter. No product of floats
// feeds a sum, so neither does fusing the two.
package randomc

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Values is how many numbers each body stores.
const Values = 24

const prelude = `#include <stdio.h>
#ifndef __CUDACC__
#define __host__
#define __device__
#endif
#define BOTH __host__ __device__
typedef unsigned long long u64;
struct Inner { short s; unsigned char c[3]; long long l; };
struct Outer { char c; Inner in[2]; float f; int *p; unsigned u; };
struct Bits { unsigned a : 3; int b : 7; unsigned c : 20; unsigned long long d : 40; bool e : 1; };
union Pun { u64 l; int i[2]; unsigned short s[4]; signed char c[8]; };
template <class T> BOTH T divisor(T d) { return d == 0 || d == T(-1) ? T(7) : d; }
BOTH double bounded(double x) { return x > -1e9 && x < 1e9 ? x : 0.5; }
BOTH Inner swapped(Inner in) { unsigned char first = in.c[0]; in.c[0] = in.c[2]; in.c[2] = first; in.s = ~in.s; return in; }
BOTH int twist(int &x, short by) { x ^= by; return x >> 3; }
`

// Host returns a program that calls some bodies and prints their values, one body to a line.
func Host(seed uint64, bodies int) string {
	return program(seed, bodies, "", "u64 out[%d];", "body%d(out, %d);")
}

// Device returns a program with the same output as Host's, in which kernels call the bodies.
func Device(seed uint64, bodies int) string {
	return program(seed, bodies, "__global__ void kernel%d(u64 *out, int input) { body%[1]d(out, input); }\n",
		"u64 *out; cudaMallocManaged(&out, %d * sizeof(u64));", "kernel%d<<<1, 1>>>(out, %d); cudaDeviceSynchronize();")
}

func program(seed uint64, bodies int, kernel, declare, call string) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.WriteString(prelude)
	for i := range bodies {
		if g.body(i); kernel != "" {
			fmt.Fprintf(g, kernel, i)
		}
	}
	g.line("int main() {")
	g.line(declare, Values)
	for i := range bodies {
		g.line(call, i, g.Int32())
		g.line(`for (int i = 0; i < %d; i++) printf("%%llx%%c", out[i], i < %d ? ' ' : '\n');`, Values, Values-1)
	}
	g.line("}")
	return g.String()
}

type generator struct {
	*rand.Rand
	strings.Builder
	loops, labels int
}

var integers = []string{"bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long", "long long", "u64"}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) body(number int) {
	g.line("BOTH void body%d(u64 *out, int input) {", number)
	for i := range 6 {
		t := g.pick(integers...)
		g.line("%s v%d = (%s)(input ^ %s);", t, i, t, g.literal())
	}
	g.line("int a[8] = {input, %d, %d}, m[2][3] = {{1, 2}, {input >> 4}}, *p = a + %d;", g.Int32(), -g.Int32(), g.IntN(8))
	g.line("float f = input %% 1000 / 8.f; double d = %d.25;", g.IntN(1000))
	g.line("Outer o = {'x', {{-3, {1, 2, 250}, input}}, 1.5f, &m[1][1], 4000000000u}, *q = &o;")
	g.line("Bits b = {5, -9, 77777, 1ull << 39, true}; Pun u = {%dull};", g.Uint64())
	for range 14 {
		g.statement(2)
	}
	results := strings.Fields("v0 v1 v2 v3 v4 v5 a[0]^a[1]^a[2]^a[3] a[4]^a[5]^a[6]^a[7] m[0][2]^m[1][0]^m[1][1] p-a u.l o.c o.u o.in[0].s " +
		"o.in[1].l o.in[0].c[0]+o.in[1].c[2] b.a+b.b+b.c+b.e b.d (long)(bounded(f)*1024) (long)(bounded(d)*1024) (long)(bounded(o.f)*64)")
	for i := range Values {
		if i < len(results) {
			g.line("out[%d] = %s;", i, results[i])
		} else {
			g.line("out[%d] = %s;", i, g.integer(4))
		}
	}
	g.line("}")
}

func (g *generator) literal() string {
	switch g.IntN(4) {
	case 0:
		return g.pick("0", "1", "127", "128", "255", "32767", "65535", "2147483647", "2147483648", "0x80000000", "4294967295u", "0xffffffffffffffff", "'\\xff'", "true")
	case 1:
		return fmt.Sprintf("%#x%s", g.Uint64()>>g.IntN(64), g.pick("", "u", "l", "ull"))
	}
	return fmt.Sprintf("(%d%s)", g.IntN(200)-100, g.pick("", "", "u", "LL"))
}

func (g *generator) index(n, depth int) string {
	if depth <= 0 || g.IntN(2) == 0 {
		return fmt.Sprint(g.IntN(n))
	}
	return fmt.Sprintf("(unsigned)%s %% %d", g.integer(depth-1), n)
}

// place returns an integer that can be assigned to.
func (g *generator) place(depth int) string {
	switch g.IntN(12) {
	case 0:
		return "a[" + g.index(8, depth) + "]"
	case 1:
		return "m[" + g.index(2, depth) + "][" + g.index(3, depth) + "]"
	case 2:
		return g.pick("*p", "p[0]", "*o.p", "q->p[-1]", "*(&a[7] - (p - a))")
	case 3:
		return g.pick("o.", "q->") + "in[" + g.index(2, depth) + "]." + g.pick("s", "l", "c["+g.index(3, depth)+"]")
	case 4:
		return g.pick("o.c", "q->u", "u.l", "u.i["+g.index(2, depth)+"]", "u.s["+g.index(4, depth)+"]", "u.c["+g.index(8, depth)+"]")
	case 5:
		return "b." + g.pick("a", "b", "c", "d", "e")
	case 6:
		return "((unsigned char *)a)[" + g.index(32, depth) + "]"
	}
	return fmt.Sprint("v", g.IntN(6))
}

// integer returns an expression that can stand after a cast.
func (g *generator) integer(depth int) string {
	if depth <= 0 {
		if g.IntN(4) == 0 {
			return g.literal()
		}
		return "(" + g.place(0) + ")"
	}
	x, y := g.integer(depth-1), g.integer(g.IntN(depth))
	switch g.IntN(14) {
	case 0:
		return fmt.Sprintf("((%s)%s)", g.pick(integers...), x)
	case 1:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("&", "|", "^"), y)
	case 2:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("<", "<=", ">", ">=", "==", "!=", "&&", "||"), y)
	case 3: // unsigned arithmetic wraps
		return fmt.Sprintf("((%s)%s %s (%s)%s)", g.pick("unsigned", "u64"), x, g.pick("+", "-", "*"), g.pick("unsigned", "int", "short", "unsigned char"), y)
	case 4: // and these cannot overflow
		return fmt.Sprintf("((%s)%s %s (%s)%s)", g.pick("short", "char", "unsigned char"), x, g.pick("+", "-", "*"), g.pick("short", "unsigned short", "long long)(int"), y)
	case 5:
		return fmt.Sprintf("(%s %s divisor(+%s))", x, g.pick("/", "%"), y)
	case 6:
		return fmt.Sprintf("(%s >> (%s & 31))", x, y)
	case 7:
		return fmt.Sprintf("((%s << (%s & %s))", g.pick("unsigned)", "u64)")+x, y, g.pick("7", "31"))
	case 8:
		return fmt.Sprintf("(%s%s)", g.pick("~", "!", "+", "-(unsigned)", "-(short)", "-(u64)"), x)
	case 9:
		return fmt.Sprintf("(%s ? %s : %s)", g.integer(depth-1), x, y)
	case 10:
		return fmt.Sprintf("((%s)bounded(%s))", g.pick("int", "long"), g.real(depth-1))
	case 11:
		return fmt.Sprintf("(%s %s %s)", g.real(depth-1), g.pick("<", ">=", "=="), y)
	case 12:
		return g.pick("(sizeof +"+x+")", "(p - a)", "(p >= &a[4])", "((char *)&o.in[1] - (char *)q)", "(swapped(o.in[0]).c[2])", "(sizeof(Bits) + alignof(Outer))")
	}
	return "(" + g.place(depth) + ")"
}

func (g *generator) real(depth int) string {
	switch {
	case depth <= 0:
		return g.pick("f", "d", "o.f", "0.1f", "2.5", "(-1e3f)")
	case g.IntN(3) == 0:
		return fmt.Sprintf("((%s)%s)", g.pick("float", "double"), g.integer(depth-1))
	case g.IntN(3) == 0:
		return fmt.Sprintf("(%s / %s)", g.real(depth-1), g.pick("3", "7.f", "0.3"))
	}
	return fmt.Sprintf("(%s %s %s)", g.real(depth-1), g.pick("+", "-"), g.pick(g.real(depth-1), g.integer(0)))
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(3) {
		g.statement(depth - 1)
	}
}

func (g *generator) statement(depth int) {
	kinds := 13
	if depth <= 0 {
		kinds = 9
	}
	switch g.IntN(kinds) {
	case 0:
		g.line("%s %s= %s;", g.place(2), g.pick("&", "|", "^"), g.integer(3))
	case 1:
		g.line("%s %s= (u64)%s;", g.place(1), g.pick("+", "-", "*"), g.integer(2))
	case 2:
		g.line("%s %s;", g.place(1), g.pick(">>= "+g.integer(1)+" & 15", "/= divisor(+"+g.integer(2)+")", "%= divisor(+"+g.integer(2)+")"))
	case 3:
		g.line("%s %s %s;", g.pick("f", "d", "q->f"), g.pick("=", "+=", "-="), g.real(2))
	case 4:
		g.line("p = %s;", g.pick("a + "+g.index(8, 2), "&a["+g.index(8, 2)+"]", "p > a ? p - 1 : a + 7", "(int *)((char *)a + 4 * ("+g.index(8, 2)+"))"))
	case 5:
		g.line("%s", g.pick("o.in[1] = swapped(q->in[0]);", "{ Outer t = o; t.in[0] = o.in[1]; t.u++; *q = t; }", "v0 = o.u--;", "v1 = ++u.c[3];",
			"v2 = b.a++;", "v3 = twist(a[2], (short)v4);", "v4 = (o.in[0].s *= 0.75);", "if (p < a + 7) *p++ ^= 5;", "v5 = (v0 = o.c, b.b = v0);"))
	case 6:
		if g.loops > 0 {
			g.line("if (%s & 1) %s;", g.integer(1), g.pick("break", "continue"))
			break
		}
		fallthrough
	case 7, 8:
		g.line("%s = %s;", g.place(2), g.integer(3))
	case 9:
		g.line("if (%s) {", g.integer(2))
		g.block(depth)
		g.line("} else {")
		g.block(depth)
		g.line("}")
	case 10:
		g.loop(depth)
	case 11:
		g.line("switch (%s & 7) {", g.integer(2))
		for _, c := range g.Perm(8)[:g.IntN(8)] {
			g.line("%s:", map[bool]string{true: "default", false: fmt.Sprint("case ", c)}[c == 0])
			g.block(1)
			g.line("%s", g.pick("break;", "break;", ""))
		}
		g.line("}")
	case 12:
		g.labels++
		label := g.labels
		g.line("if (%s & 1) goto skip%d;", g.integer(2), label)
		g.block(depth)
		g.line("skip%d:;", label)
	}
}

func (g *generator) loop(depth int) {
	g.loops++
	i, rounds, after := g.loops, 1+g.IntN(5), "}"
	switch g.IntN(3) {
	case 0:
		g.line("for (int i%d = 0; i%[1]d < %d; i%[1]d++) {", i, rounds)
	case 1:
		g.line("for (unsigned char i%d = %d; i%[1]d--;) {", i, rounds)
	default:
		g.line("{ int i%d = %d; do {", i, rounds)
		after = fmt.Sprintf("} while (--i%d); }", i)
	}
	g.line("v%d ^= i%d;", g.IntN(6), i)
	g.block(depth)
	g.line("%s", after)
	g.loops--
}
