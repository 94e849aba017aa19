package session

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// repeated joins n copies of a text, with its number in place of each # in a copy.
func repeated(text string, n int) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#", strconv.Itoa(i)), "§", strconv.Itoa(i+1)))
	}
	return all.String()
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestATableCostsMemoryInProportionToItsSize(t *testing.T) {
	for name, c := range map[string]struct {
		before, row, after, want string
		bytesPerRow              uint64
	}{
		"floats":     {"x := []float32{", "#.5,", "}\nx[999]", "999.5", 4 << 10},
		"rows":       {"x := [...][]int8{", "{1, -2},\n", "}\nx[999]", "[1 -2]", 10 << 10},
		"structs":    {"type P struct{ n int; s string }\nx := []*P{", `{#, "#"},`, "}\n*x[999]", "{999 999}", 10 << 10},
		"a map":      {"x := map[string]any{", `"k#": #,`, "}\nx[`k999`]", "999", 8 << 10},
		"variables":  {"a := 7\nx := []int{", "a,", "}\nx[999]", "7", 4 << 10},
		"calls":      {"x := []float64{", "math.Abs(#),", "}\nx[999]", "999", 32 << 10},
		"arguments":  {"x := append([]int{}, ", "#,", ")\nx[999]", "999", 16 << 10},
		"statements": {"var x [1 << 16]int\n", "x[#] = #\n", "x[999]", "999", 16 << 10},
	} {
		const rows = 4000
		n, got := newNotebook(t), ""
		n.run("math.Abs(1)")
		if cost := allocated(func() { got = n.run(c.before + repeated(c.row, rows) + c.after) }) / rows; cost > c.bytesPerRow || got != c.want {
			t.Errorf("%s: got %s for %d bytes a row; want %s for at most %d", name, got, cost, c.want, c.bytesPerRow)
		}
	}
}

// Each literal is run as it is, and again with enough constants after it to make it a table.
func TestATableHasTheValueOfItsLiteral(t *testing.T) {
	n := newNotebook(t)
	n.run(`type Celsius float32
		func (c Celsius) String() string { return fmt.Sprint(float32(c), "°") }
		type Node struct { Name string; _ int; next *Node; image.Point; Is fmt.Stringer }
		calls, v := 0, 5
		func next() int { calls++; return calls }`)
	for _, literal := range []string{
		`[]float32{0.1, 1e-45, 'a', 5: 3, float32(math.Inf(-1)), 4: 1 << 30}`, `[4]complex64{2: 1i}`, `[]uint64{math.MaxUint64}`,
		`[]any{1, 2.5, "s", nil, Celsius(3), []Celsius{4}, Node{Name: "n"}, 1 < v, error(nil), v, v, time.Second}`,
		`[]fmt.Stringer{Celsius(1), nil, time.Duration(v), image.Point{1, 2}}`, `Node{"a", next(), nil, image.Pt(1, v), Celsius(2)}`,
		`map[image.Point][]string{{1, 2}: {"a"}, {next(), next()}: nil}`, `[][]int{{next(), 1 << v}, {}, nil, {3: next()}}`,
		`[]*big.Int{nil, big.NewInt(3), {}}`, `&Node{Name: "b", Is: &url.URL{Host: "h"}}`, `[]func() int{next}[0]()`,
	} {
		show := func(padding int) string {
			pad := "[...]byte{" + repeated("0,", padding) + "}"
			return n.run(fmt.Sprintf("calls = 0\nx := struct{ pad, value any }{%s, %s}\nfmt.Sprintf(\"%%T %%[1]v %%d\", reflect.Indirect(reflect.ValueOf(x.value)).Interface(), calls)", pad, literal))
		}
		if got, want := show(300), show(0); got != want {
			t.Errorf("%s is\n%s in a table, and\n%s outside", literal, got, want)
		}
	}
}

func TestATableIsMadeAnewEachTimeAndAKernelStillSeesIt(t *testing.T) {
	n := newNotebook(t)
	n.run("func entry(i int) int32 { table := [...]int32{" + repeated("#, ", 300) + "}; table[i]++; return table[i] }")
	if got := n.run("out := make([]int32, 1)\ngpu.Config{Grid: 1, Block: 1, Device: gpu.T4}.Launch(func(gpu.Thread) { out[0] = entry(200) })\nfmt.Sprint(entry(7), entry(7), out)"); got != "8 8 [201]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsTooLargeIsRefusedAndCostsNoVariable(t *testing.T) {
	const deep = 5000
	n := newNotebook(t)
	n.run("kept := 1\ntype Wide0 [2]int\n" + repeated("type Wide§ struct{ a, b Wide# }\n", 12))
	for code, want := range map[string]string{
		"var x " + strings.Repeat("[]", deep) + "int":                                              "nested more than 250 deep",
		"type T " + strings.Repeat("struct{ a ", 900) + "int" + strings.Repeat("}", 900):           "nested more than 250 deep",
		"func f(" + strings.Repeat("map[int]*(", 900) + "int" + strings.Repeat(")", 900) + ") {}":  "nested more than 250 deep",
		"type G[T any] []T\nvar x " + strings.Repeat("G[", 900) + "int" + strings.Repeat("]", 900): "nested more than 250 deep",
		"type T0 int\n" + repeated("type T§ []T#\n", deep):                                         "nested more than 250 deep",
		"p0 := 1\n" + repeated("p§ := &p#\n", deep):                                                "nested more than 250 deep",
		"type T0 struct{}\n" + repeated("type T§ struct{ a, b T# }\n", 60):                         "more than 100000 parts",
		"type T0 Wide12\n" + repeated("type T§ struct{ a, b T# }\n", 4):                            "more than 100000 parts",
		"x := make([]int, 1)\n" + repeated("x[0]++\n", 20_000):                                     "this cell is too long",
		"x := make([]int, 1)\nfor range 2 {" + repeated("x[0]++\n", 20_000) + "}":                  "this cell is too long",
	} {
		if _, err := n.try(code, time.Minute); err == nil || err.Name != "CompileError" || !strings.Contains(err.Message, want) {
			t.Errorf("%.40q: got %.200v, want %s", code, err, want)
		}
		n.Complete(code+"\nke", len(code)+3)
	}
	n.run("var y " + strings.Repeat("[]", 200) + "int\nfmt.Sprint(y, kept)")
	n.run(strings.ReplaceAll(repeated("type N# struct{ @ }\n", 25), "@", repeated("f# *N#; ", 25)) + "var graph N0")
}
