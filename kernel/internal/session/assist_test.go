package session

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const earlierCell = `
// Point is a place.
type Point struct { X, Y int; hidden bool }
// Scale multiplies both coordinates.
func (p *Point) Scale(by int) {}
type Named struct { Point; Name string }
origin, größe := Named{}, 3`

// cursor takes the ‸ out of a text and returns where it was.
func cursor(marked string) (string, int) {
	return strings.Replace(marked, "‸", "", 1), strings.Index(marked, "‸")
}

func TestCompletionOffersWhatTheCheckerKnows(t *testing.T) {
	n := newNotebook(t)
	n.run(earlierCell)
	for marked, want := range map[string]string{
		"ori‸":                             "origin",
		"grö‸":                             "größe",
		"origin.‸":                         "Name Point Scale X Y hidden",
		"fmt.Printl‸":                      "Println",
		"fmt.printl‸":                      "Println",
		"strco‸":                           "strconv",
		"fallt‸":                           "fallthrough",
		"appe‸":                            "append",
		"gpu.Laun‸(1, 2)":                  "Launch",
		"fresh := 1\nfmt.Println(fres‸":    "fresh",
		"if origin.Na‸":                    "Name",
		"for i := range origin.Na‸ {\n}":   "Name",
		"gpu.Config{Gri‸":                  "Grid",
		"gpu.Alloc[int](3).ToH‸":           "ToHost",
		"var b strings.Builder\nb.WriteS‸": "WriteString",
		"func f(count int) {\n\tcou‸\n}":   "count",
		"func f(count int) {}\ncou‸":       "",
		"x := nope()\norigin.Sc‸":          "Scale",
		`"ori‸`:                            "",
		"// ori‸":                          "",
		"1.‸":                              "",
		"switch v := any(1).(type) {\ncase error:\n\tv.‸":              "Error",
		"gpu.Launch(1, 1, func(t gpu.Thread) {\n\ti := t.ThreadI‸":     "ThreadIdx",
		"gpu.Launch(1, 1, func(t gpu.Thread) {\n\tt.Global().‸\n})\nx": "X Y Z",
	} {
		code, at := cursor(marked)
		completion := n.Complete(code, at)
		var got []string
		for _, m := range completion.Matches {
			got = append(got, m.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) || completion.End != at || strings.ContainsAny(code[completion.Start:at], ". ") {
			t.Errorf("%q: got %v from %d to %d, want %s", marked, got, completion.Start, completion.End, want)
		}
	}
}

func TestHelpHasSignaturesAndDocComments(t *testing.T) {
	n := newNotebook(t)
	n.run(earlierCell)
	for marked, want := range map[string]string{
		"gpu.Lau‸nch":                    "func gpu.Launch(grid | kernel",
		"gpu.Launch(1, 2, ‸":             "func gpu.Launch(",
		"gpu.AtomicAdd‸(&x, 1)":          "OLD value",
		"gpu.Shared[float32](t, ‸":       "func gpu.Shared[T any]",
		"display.Owners(‸)":              "func display.Owners(",
		"gpu.Config{‸":                   "Unchecked bool | Launch(",
		"gpu‸":                           "package gpu | Launch",
		"origin.Scale(‸":                 "Scale(by int) | multiplies both | In[1], line 5",
		"Poi‸nt":                         "Point is a place | X int | Scale",
		"origin‸":                        "var origin Named",
		"strings.Repeat(\"a(\", ‸":       "func strings.Repeat(s string, count int) | pkg.go.dev/strings#Repeat",
		"len‸":                           "func len(",
		"math.Pi‸":                       "3.14159",
		"func f(t gpu.Thread) { t.Lane‸": "Lane() int",
	} {
		help, _ := n.Inspect(cursor(marked))
		for part := range strings.SplitSeq(want, " | ") {
			if !strings.Contains(help, part) {
				t.Errorf("%q: no %q in\n%s", marked, part, help)
			}
		}
	}
	if help, found := n.Inspect(cursor("nothing‸")); found {
		t.Errorf("an unknown name has help: %s", help)
	}
}

func TestAssistanceDeclaresNothing(t *testing.T) {
	n := newNotebook(t)
	n.run("type T[E any] struct{}\nfunc (T[E]) Old() int { return 1 }\nv := T[int]{}\nv.Old()")
	n.Complete(cursor("func (T[E]) Old() string { return \"\" }\nfunc (T[E]) String() string { return \"x\" }\nv := 2\nw := v\nw‸"))
	if got := n.run("fmt.Sprint(v, v.Old())"); got != "{} 1" {
		t.Errorf("got %s", got)
	}
	if _, err := n.try("w", time.Minute); err == nil {
		t.Error("w was declared")
	}
}

func TestIsComplete(t *testing.T) {
	s := New(nil)
	for code, want := range map[string]string{
		"": "complete", "x := 1": "complete", "func f() {}\nf() // done": "complete", "undefined(1)": "complete",
		"for {": "incomplete\t", "f(func() {\n": "incomplete\t\t", "x := 1 +": "incomplete", "s := `a": "incomplete", "/* a": "incomplete",
		"}": "invalid", "x := := 1": "invalid", "s := \"a": "invalid", "import = 7q": "invalid",
	} {
		if status, indent := s.IsComplete(code); status+indent != want {
			t.Errorf("%q: got %q, want %q", code, status+indent, want)
		}
	}
}
