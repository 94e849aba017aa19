package session

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var generated = flag.Int("generated", 8, "how many generated programs to compare with compiled Go")

// TestGeneratedProgramsPrintWhatGoPrints is differential testing, in the manner of Csmith.
func TestGeneratedProgramsPrintWhatGoPrints(t *testing.T) {
	programs := make([]program, *generated)
	for seed := range programs {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		programs[seed] = program{name: fmt.Sprint("seed ", seed), source: g.program()}
	}
	lines, panics := 0, 0
	for i, want := range runCompiled(t, programs) {
		lines, panics = lines+strings.Count(want, "\n"), panics+strings.Count(want, "panicked")
		t.Run(programs[i].name, func(t *testing.T) {
			n := newNotebook(t)
			n.run(programs[i].source)
			if n.play(section{"stdout", want}); t.Failed() {
				t.Log(programs[i].source)
			}
		})
	}
	if panics == 0 || panics > lines/4 {
		t.Errorf("%d of %d lines tell of a panic, so the programs test too little", panics, lines)
	}
}

func TestGeneratedProgramsFailAlikeOnTheScalarMachineAndInYaegi(t *testing.T) {
	if *onlyYaegi {
		t.Skip("it runs both by itself")
	}
	failures := 0
	for seed := range *generated {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		source := strings.ReplaceAll(g.program(), "recover()", "id[any](nil)")
		var told [2]string
		for i := range told {
			n := newNotebook(t)
			n.program.OnlyYaegi = i == 1
			if _, err := n.try(source, time.Minute); err != nil {
				told[i], failures = err.Name+strings.Join(err.Traceback, "\n"), failures+1
			}
			told[i] += n.read(n.stdout)
		}
		if told[0] != told[1] || strings.HasPrefix(told[0], "CompileError") {
			t.Errorf("%s\nThe scalar machine gives\n%s\nand yaegi\n%s", source, told[0], told[1])
		}
	}
	if failures == 0 {
		t.Error("no program failed")
	}
}

// generator writes programs whose output the language specification settles: expressions
// have no effect but to panic, and which of two panics came first is not printed. A tuple
// assignment never panics, since the compiler may have made half of it by then.
type generator struct {
	*rand.Rand
	loops, labels int
}

const generatedPrelude = `
type Pair struct { A int; B [2]uint8 }
func (p Pair) Sum() int { return p.A + int(p.B[0]) - int(p.B[1]) }
func (p *Pair) Add(n int) { p.A += n; p.B[n&1]++ }
func (p Pair) String() string { return fmt.Sprint("<", p.A, p.B, ">") }
type Summer interface{ Sum() int }
type Node struct { Name string; Next *Node; Items []int; W float32 }
func (n Node) Moved(k int) Node { n.W, n.Items = n.W/2+float32(k&7), n.Items[k&1:]; return n }
var int_g, int8_g, uint8_g, int32_g, uint32_g, uint64_g = 1, int8(2), uint8(3), int32(4), uint32(5), uint64(6)
var table [8]int32
var ys = make([]int, 8)
func pick[T any](c bool, a, b T) T { if c { return a }; return b }
func id[T any](x T) T { return x }
func upTo(n int) func(func(int) bool) { return func(yield func(int) bool) { for i := 0; i < n && yield(i); i++ {} } }
`

var integerTypes = []string{"int", "int8", "uint8", "int32", "uint32", "uint64"}

func (g *generator) program() string {
	const functions = 4
	var text, calls strings.Builder
	text.WriteString(generatedPrelude)
	for f := range functions {
		fmt.Fprintf(&text, "func f%d(n int) (result int) {\n", f)
		for _, t := range integerTypes {
			fmt.Fprintf(&text, "%s_a, %[1]s_b := %[1]s(n*%d), %[1]s(n-%[3]d)\n_, _ = %[1]s_a, %[1]s_b\n", t, g.IntN(1000), g.IntN(9))
		}
		text.WriteString(`x, s, xs, m, p, q := float64(n)/3, "añb", []int{n, 2, 3, 4}, map[int]int{}, Pair{A: n}, Pair{}
			y, grid, node := float32(n), [][]int8{{1, 2}, {3, 4}}, Node{"n", &Node{Name: "m"}, make([]int, 99), 1}
			var box any
			var later []func() int
			defer func() {
				if r := recover(); r != nil { _, ok := r.(runtime.Error); fmt.Println("panicked", ok); result = -1 }
				for _, f := range later { func() { defer func() { recover() }(); v := f(); result = result*3 + v }() }
				fmt.Println(int_a, int8_a, uint8_a, int32_a, uint32_a, uint64_a, x, s, xs, m, p, q, box, y, grid, table, ys, int_g, int8_g, uint32_g)
			}()
			`)
		fmt.Fprintf(&text, "%sfmt.Println(node.Name, node.Next.Name, node.W, len(node.Items))\nreturn int_b\n}\n", g.block(8, 2))
		fmt.Fprintf(&calls, "for _, n := range []int{0, 5, -77} { fmt.Println(f%d(n)) }\n", f)
	}
	return fmt.Sprintf("%sfunc main() {\n%s}\n", &text, &calls)
}

func (g *generator) one(options ...string) string { return options[g.IntN(len(options))] }

// fill replaces each hole in a template: «int» and the like by an expression, «T» by one
// of the type t, «i» by an index that is seldom out of range, and «block» by statements.
func (g *generator) fill(template, t string, depth int) string {
	before, rest, found := strings.Cut(template, "«")
	if !found {
		return template
	}
	hole, after, _ := strings.Cut(rest, "»")
	var text string
	switch hole {
	case "T":
		text = g.integer(t, depth)
	case "bool":
		text = g.condition(depth)
	case "i":
		text = fmt.Sprintf("%s&%s", g.integer("int", depth), g.one("3", "3", "3", "3", "3", "7"))
	case "block":
		text = g.block(1+g.IntN(3), depth-1)
	case "quiet":
		text = g.quietBlock()
	case "any":
		text = g.integer(g.one(integerTypes...), depth)
	default:
		text = g.integer(hole, depth)
	}
	return before + text + g.fill(after, t, depth)
}

// integer is never a constant, which the compiler could refuse.
func (g *generator) integer(t string, depth int) string {
	if depth <= 0 || g.IntN(5) == 0 {
		if t == "int" && g.loops > 0 && g.IntN(2) == 0 {
			return fmt.Sprint("i", 1+g.IntN(g.loops))
		}
		return t + g.one("_a", "_b", "_b", "_g")
	}
	operator, constant := g.one("+", "-", "*", "&", "|", "^", "&^"), fmt.Sprint(1+g.IntN(100))
	return g.fill(g.one(
		"(«T» "+operator+" «T»)", "(«T» "+operator+" «T»)", "(«T» "+operator+" "+constant+")", "("+g.one("-", "^")+"«T»)",
		"(«T» "+g.one("/", "%")+" "+g.one(constant, "(«T»|1)", "(«T»|1)", "«T»")+")", "(«T» "+g.one("<<", ">>")+" («uint8» % 70))",
		t+"(«any»)", g.one("min", "max")+"(«T», «T»)", "pick(«bool», «T», «T»)", "id(«T»)",
		t+"("+g.one("xs[«i»]", "m[«i»]", "len(s)", "len(xs[«i»:])", "s[«i»]", "p.Sum()", "Summer(&q).Sum()", "p.B[«int»&1]", "grid[«int»&1][«int»&1]", "table[«i»]", "ys[«i»+1]")+")",
	), t, depth-1)
}

func (g *generator) condition(depth int) string {
	comparison := "«T» " + g.one("<", "<=", "==", "!=", ">", ">=") + " «T»"
	if depth > 0 {
		comparison = g.one(comparison, comparison, "(«bool» && «bool»)", "(«bool» || «bool»)", "!(«bool»)", "p == q", "x < float64(«T»)", "box == any(«T»)")
	}
	return g.fill(comparison, g.one(integerTypes...), depth-1)
}

func (g *generator) block(statements, depth int) string {
	var text strings.Builder
	for range statements {
		text.WriteString(g.statement(depth) + "\n")
	}
	return text.String()
}

func (g *generator) statement(depth int) string {
	t := g.one(integerTypes...)
	a, b := t+"_a", t+"_b"
	switch choice := g.IntN(6); {
	case depth > 0 && choice == 0:
		return g.loop(depth)
	case depth > 0 && choice == 1:
		return g.fill(g.one(
			"if «bool» {\n«block»} else {\n«block»}",
			"switch «T» & 3 {\ncase 0:\n«block»fallthrough\ncase 1, 2:\n«block»default:\n«block»}",
			"switch v := box.(type) {\ncase int:\nint_a += v\n«block»case Summer:\nint_b += v.Sum()\ncase nil:\n«block»}",
			"for j := "+g.one("range 3", "range ys[:3]", "0; j < int_g&3; j++", "2; j >= 0; j--")+" {\n_ = j\n«quiet»}",
			"func() {\ndefer fmt.Println(«T»)\ndefer q.Add(«int»)\n«block»}()",
			"func() {\ndefer func() { fmt.Println(recover() != nil) }()\n«block»}()",
		), t, depth)
	}
	return g.fill(g.one(
		a+" = «T»", b+" "+g.one("+=", "-=", "*=", "^=")+" «T»", "{ v := «T»; "+a+", "+b+" = "+b+", "+a+"^v }", a+g.one("++", "--"),
		"xs[«i»] = «int»", "xs[0], xs[3] = xs[3], xs[0]", "xs = append(xs[:4:4], «int»)", "copy(xs[1:], xs)", "m[«i»] += «int»", "delete(m, «i»)",
		"x = float64(x*0.75) + float64(«T»)", "s = s[len(s)-3:] + string(rune('a'+«i»))", "p.Add(«int»)", "p, q = q, p", "q = p; q.B[1] = «uint8»",
		"box = "+g.one("«T»", "p", "&q", "nil"), "{ v := «int»; later = append(later, func() int { v++; return v + «int» }) }",
		t+"_g = «T»", "y = float32(y*0.75) + float32(«T»)", "grid[«int»&1][«int»&1] += «int8»", "grid[0], grid[1] = grid[1], grid[0]",
		"node = node.Moved(«int»)", "node.Name, node.Next.Name = node.Next.Name, node.Name", "{ old := node; node.Next = &old; node.W++ }",
		"later = append(later, p.Sum)", "fmt.Println(«T», «bool»)", "fmt.Println(«any», «any»)",
	), t, 2)
}

// quietBlock calls nothing, so that a loop of it is optimized. Its counter is j.
func (g *generator) quietBlock() string {
	var text strings.Builder
	for range 1 + g.IntN(4) {
		t := g.one(integerTypes...)
		v := func() string { return t + g.one("_a", "_b", "_b", "_g") }
		text.WriteString(g.one(
			v()+" += "+v()+"*"+v()+" + "+t+"(j)", v()+" = "+v()+" - "+v()+"*3", "{ v := "+v()+"; "+v()+" = v*v + 1; "+v()+" -= v }",
			"ys[j+1] += ys[j+int_g&3] - int("+v()+")", "table[j+2] ^= int32(len(ys) - 1)", "if "+v()+" < "+v()+"*2 { "+v()+"++; continue }",
			"{ p := &"+v()+"; *p += 2 }", "{ i := ys[j]; ys = append(ys[1:], i+j) }", "for k := range j { "+v()+" += "+t+"(k*int_g + j) }",
		) + "\n")
	}
	return text.String()
}

func (g *generator) loop(depth int) string {
	g.loops++
	g.labels++
	defer func() { g.loops-- }()
	i, label := fmt.Sprint("i", g.loops), fmt.Sprint("loop", g.labels)
	head := g.one("$ := 0; $ < 3; $++", "$ := 5; $ > 0; $ -= 2", "$ := range 3", "$ := range xs", "_, $ := range [2]int{int_a, 1}", "$ := range s", "$ := range upTo(3)")
	return g.fill(fmt.Sprintf("%s:\nfor %s {\n_ = %s\n«block»if «bool» { %s %[1]s }\n«block»}", label, strings.ReplaceAll(head, "$", i), i, g.one("break", "continue")), "", depth)
}
