package e2e

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"warpbook/internal/test/labtest"
)

func TestJupyterLab(t *testing.T) {
	// One test, because starting JupyterLab and a browser takes longer than all the rest.
	lab := labtest.Start(t)
	for _, step := range []func(*testing.T, *labtest.Lab){
		labNeedsItsToken, labRunsFirstLesson, labStopsAtFirstError, labRedrawsWidgetsAfterReload, labAsksForInput, labDropsNoOutput, labStopsAnEndlessPrint,
	} {
		step(t, lab)
	}
}

func labNeedsItsToken(t *testing.T, lab *labtest.Lab) {
	if lab.URL.Hostname() != "127.0.0.1" {
		t.Errorf("JupyterLab is at %s, not on loopback", lab.URL.Host)
	}
	for query, want := range map[string]int{"": http.StatusForbidden, lab.URL.RawQuery: http.StatusOK} {
		response := must(http.Get("http://" + lab.URL.Host + "/api/contents?" + query))(t)
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("with the query %q: %s, want %d", query, response.Status, want)
		}
	}
}

func labRunsFirstLesson(t *testing.T, lab *labtest.Lab) {
	lab.Open(lessonNames(t)[0])
	shown := ""
	for i, cell := range lab.RunAll() {
		if cell.Count != i+1 || cell.Failed {
			t.Errorf("code cell %d of the first lesson ran as In[%d] and shows: %s", i+1, cell.Count, cell.Text)
		}
		shown += cell.Text
	}
	if want := "block 5, thread 57"; !strings.Contains(shown, want) {
		t.Errorf("the first lesson does not show %q", want)
	}
	lab.WaitFor("document.querySelector('.jp-OutputArea-output.jp-RenderedHTML table')")
}

func labStopsAtFirstError(t *testing.T, lab *labtest.Lab) {
	lab.Write("error.ipynb", "n := 1", "nowhere", "n = 2", "n = 3", "n = 4")
	lab.Open("error.ipynb")
	cells := lab.RunAll()
	if !cells[1].Failed || !strings.Contains(cells[1].Text, "In[2]:1:1") {
		t.Errorf("the failing cell shows %q", cells[1].Text)
	}
	lab.WaitFor("document.querySelector('.jp-CodeCell .cm-lineNumbers')")
	for _, cell := range cells[2:] {
		if cell.Count != 0 {
			t.Errorf("a cell after the error ran as In[%d]", cell.Count)
		}
	}
}

func labRedrawsWidgetsAfterReload(t *testing.T, lab *labtest.Lab) {
	lab.Write("widgets.ipynb",
		`display.Slider("threads in each block", 32, 256, 32, func(n int) display.Output { return display.HTML(fmt.Sprint("<b>warps: ", n/32, "</b>")) })`,
		`display.Choice("device", []string{"T4", "H100"}, func(s string) display.Output { return display.HTML("chose " + s) })`)
	lab.Open("widgets.ipynb")
	lab.RunAll()
	lab.WaitForText("warps: 1")
	lab.WaitFor("(label => label && label.scrollWidth <= label.clientWidth)(document.querySelector('.widget-slider .widget-label'))")
	lab.Press(".noUi-handle", kb.ArrowRight)
	lab.WaitForText("warps: 2")
	lab.Press(".widget-dropdown select", "H")
	lab.WaitForText("chose H100")

	lab.Command("docmanager:save")
	lab.Open("widgets.ipynb")
	lab.WaitFor("document.querySelector('.widget-readout')?.innerText == '64'")
	lab.Press(".noUi-handle", kb.ArrowRight)
	lab.WaitForText("warps: 3")
	if shown := lab.Cells()[0].Text; strings.Count(shown, "warps:") != 1 {
		t.Errorf("after a reload the cell shows %q", shown)
	}

	// A copy of what is saved now has no Jupyter kernel behind its controls.
	lab.Command("docmanager:save")
	if err := os.WriteFile(filepath.Join(lab.Dir, "copy.ipynb"), must(os.ReadFile(filepath.Join(lab.Dir, "widgets.ipynb")))(t), 0o644); err != nil {
		t.Fatal(err)
	}
	lab.Open("copy.ipynb")
	lab.WaitForText("warps: 3")
	if shown := lab.Cells()[0].Text; strings.Count(shown, "warps:") != 1 || !strings.Contains(shown, "run its cell") {
		t.Errorf("the saved cell shows %q", shown)
	}
}

func labAsksForInput(_ *testing.T, lab *labtest.Lab) {
	lab.Write("input.ipynb", "var n int\nfmt.Scan(&n)\nfmt.Println(\"twice that is\", 2*n)")
	lab.Open("input.ipynb")
	labtest.Eval[bool](lab, "Boolean(window.jupyterapp.commands.execute('notebook:run-all-cells'))")
	lab.Press(".jp-Stdin-input", "21"+kb.Enter)
	lab.WaitForText("twice that is 42")
}

// labDropsNoOutput prints more than jupyter_server passes on at once by default.
func labDropsNoOutput(t *testing.T, lab *labtest.Lab) {
	lab.Write("flood.ipynb", `os.Setenv("WARPBOOK_MAX_LINES", "0")`, `for i := range 3200 { fmt.Printf("%01000d\r", i) }; fmt.Println("\nthe end")`)
	lab.Open("flood.ipynb")
	for _, cell := range lab.RunAll() {
		if strings.Contains(cell.Text, "rate exceeded") {
			t.Errorf("Jupyter dropped output: %.300s", cell.Text)
		}
	}
	lab.WaitForText("the end")
}

// labStopsAnEndlessPrint checks what the page is left with. BenchmarkStop times it.
func labStopsAnEndlessPrint(t *testing.T, lab *labtest.Lab) {
	stopAfter(lab, "endless.ipynb", endlessCells["lines"], func() { lab.WaitForText("Not shown so far") })
	text := lab.Cells()[0].Text
	if lines := strings.Count(text, "\n"); !strings.HasPrefix(text, "line 0\n") || !strings.Contains(text, "Left out here") || lines < 5200 || lines > 5220 {
		t.Errorf("the page has %d lines: %.100s … %s", lines, text, text[max(0, len(text)-500):])
	}
}

var endlessCells = map[string]string{
	"lines":       `for i := 0; ; i++ { fmt.Println("line", i) }`,
	"one line":    `for { fmt.Print("x") }`,
	"long lines":  `for { fmt.Println(strings.Repeat("0123456789 ", 100)) }`,
	"two streams": `for { fmt.Println("out"); log.Print("err") }`,
	"animation":   `for i := 0; ; i++ { display.Clear(); fmt.Println(i) }`,
	"updates":     `for i := 0; ; i++ { display.Update("i", display.Markdown(fmt.Sprint(i))) }`,
	"displays":    `for { display.Markdown("**again**") }`,
	"a kernel":    `for { gpu.Launch(2, 32, func(t gpu.Thread) { fmt.Println(t.Lane()) }) }`,
}

// stopAfter runs an endless cell until wait returns, and returns how long it takes from a
// click on Stop until the page has drawn the cell's end.
func stopAfter(lab *labtest.Lab, name, code string, wait func()) time.Duration {
	lab.Write(name, code)
	lab.Open(name)
	labtest.Eval[bool](lab, "Boolean(window.jupyterapp.commands.execute('notebook:run-all-cells'))")
	wait()
	start := time.Now()
	lab.Click(`[data-command="notebook:interrupt-kernel"]`)
	for !lab.Cells()[0].Failed && time.Since(start) < time.Minute {
		time.Sleep(10 * time.Millisecond)
	}
	return time.Since(start)
}

// BenchmarkStop times Stop in JupyterLab after half a minute of each endless cell.
func BenchmarkStop(b *testing.B) {
	lab := labtest.Start(b)
	for _, kind := range slices.Sorted(maps.Keys(endlessCells)) {
		name := strings.ReplaceAll(kind, " ", "-")
		b.ReportMetric(stopAfter(lab, name+".ipynb", endlessCells[kind], func() { time.Sleep(30 * time.Second) }).Seconds(), name+"-s")
	}
}
