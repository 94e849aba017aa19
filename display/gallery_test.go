package display_test

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"warpbook/internal/test/labtest"
	"warpbook/internal/test/testenv"
)

var (
	update = flag.Bool("update", false, "save the golden file and the screenshots of docs/pictures.md")
	views  = flag.String("views", "", "save each picture in this folder, in both themes, trusted, untrusted and exported")
)

// example is a code block of the manual that has a screenshot under it.
type example struct{ name, code string }

func examples(t *testing.T) []example {
	t.Helper()
	manual, err := os.ReadFile("../docs/pictures.md")
	if err != nil {
		t.Fatal(err)
	}
	var all []example
	pattern := regexp.MustCompile("```go\n([^`]*)\n```\n\n!\\[.*\\]\\(pictures/(.*)\\.png\\)")
	for _, match := range pattern.FindAllStringSubmatch(strings.ReplaceAll(string(manual), "\r", ""), -1) {
		all = append(all, example{match[2], match[1]})
	}
	return all
}

// gallery is the manual's examples as a notebook in JupyterLab.
type gallery struct {
	*labtest.Lab
	t        *testing.T
	examples []example
}

// openGallery starts JupyterLab and opens a notebook of the examples, in a window of 1280 px.
func openGallery(t *testing.T, notebook string, examples []example) gallery {
	g := gallery{labtest.Start(t), t, examples}
	var cells []string
	for _, e := range g.examples {
		cells = append(cells, e.code)
	}
	g.Write(notebook, cells...)
	g.Open(notebook)
	g.Resize(1280, 1500)
	return g
}

// TestGallery runs the manual's examples in JupyterLab, and uses the pictures as a reader would.
func TestGallery(t *testing.T) {
	g := openGallery(t, "gallery.ipynb", examples(t))
	for i, cell := range g.RunAll() {
		if cell.Failed || cell.Text == "" {
			t.Fatalf("%s shows %q", g.examples[i].name, cell.Text)
		}
	}
	g.checkDrawn("trusted", "svg")
	g.moveSliders()
	if *update {
		for _, e := range g.examples {
			save(t, "../docs/pictures/"+e.name+".png", g.Screenshot(g.outputOf(e.name)))
		}
	}
	g.clickElements()
	g.saveViews("trusted")

	// What another program filled in is not trusted.
	g.command(testenv.Warpbook(t), "run", "--output", "handout.ipynb", "gallery.ipynb")
	g.Open("handout.ipynb")
	g.checkDrawn("untrusted", "img")
	g.saveViews("untrusted")

	if *update {
		g.saveFirstScreen()
	}

	testenv.Python(t, "nbconvert")
	g.export()
	g.checkDrawn("exported", "svg")
	g.clickElements()
	g.saveView("exported")

	g.export("--sanitize-html")
	for _, e := range g.examples {
		text := labtest.Eval[string](g.Lab, fmt.Sprintf("document.querySelector('%s').innerText", g.outputOf(e.name)))
		if strings.TrimSpace(text) == "" || regexp.MustCompile(`</?[a-z]+[ >]|base64|\.wb`).MatchString(text) {
			t.Errorf("%s, sanitized, shows %.300q", e.name, text)
		}
	}
	g.WaitForText("out[1337]: block 5, thread 57")
	g.saveView("sanitized")
}

func (g gallery) export(options ...string) {
	g.t.Helper()
	g.command(testenv.Need(g.t, "jupyter-nbconvert"), append(options, "--to", "html", "--HTMLExporter.mathjax_url=", "--HTMLExporter.require_js_url=",
		"--HTMLExporter.mermaid_js_url=", "--HTMLExporter.jupyter_widgets_base_url=", "handout.ipynb")...)
	g.Visit("file://" + filepath.ToSlash(filepath.Join(g.Dir, "handout.html")))
}

func (g gallery) command(program string, args ...string) {
	g.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = g.Dir, g.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		g.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func (g gallery) hideSidebar(width, height int) {
	g.Resize(width, height)
	labtest.Eval[bool](g.Lab, "window.jupyterapp.shell.collapseLeft(), true")
}

// outputOf returns the selector of an example's outputs, in JupyterLab and in its export.
func (g gallery) outputOf(name string) string {
	i := slices.IndexFunc(g.examples, func(e example) bool { return e.name == name })
	return fmt.Sprintf(".jp-Cell:nth-child(%d of .jp-Cell) .jp-Cell-outputArea", i+1)
}

// checkDrawn checks that each diagram shows once, as the given element, and that
// nothing is broken, spilled as loose text or cut.
func (g gallery) checkDrawn(view, element string) {
	g.t.Helper()
	for _, e := range g.examples {
		g.WaitFor(fmt.Sprintf("document.querySelector('%s .wb')", g.outputOf(e.name)))
		fault := labtest.Eval[string](g.Lab, fmt.Sprintf(`(async (output, element) => {
			const shown = selector => [...output.querySelectorAll(selector)].filter(e => e.checkVisibility())
			for (const img of shown('img')) await img.decode()
			const diagrams = output.querySelectorAll('.wb-still').length, visible = shown('.wb-still img, .wb-live > *')
			if (!shown('img, svg').length) return 'nothing is drawn'
			if (visible.length != diagrams || visible.some(e => e.localName != element)) return 'diagrams do not show once each'
			if (element == 'img' && shown('.wb-live').length) return 'the text of a diagram spills out'
			if (shown('td[title]').some(e => !e.style.background)) return 'a cell lost its colour'
			if (shown('td[title]').some(e => getComputedStyle(e).textAlign != 'center')) return 'a cell lost its alignment'
			if (shown('.wb + pre').length) return 'the plain text shows too'
			return ''
		})(document.querySelector('%s'), '%s')`, g.outputOf(e.name), element))
		if fault != "" {
			g.t.Errorf("%s, %s: %s", e.name, view, fault)
		}
	}
	g.checkWhole(view)
}

// checkWhole checks that nothing in an output is wider than its room, and that no word is broken.
func (g gallery) checkWhole(view string) {
	g.t.Helper()
	for _, e := range g.examples {
		fault := labtest.Eval[string](g.Lab, fmt.Sprintf(`(output => {
			const all = [...output.querySelectorAll('.wb div, .wb th, .wb td, .jp-OutputArea-output')]
			const wide = all.find(e => e.checkVisibility() && e.clientWidth && e.scrollWidth > e.clientWidth + 1)
			if (wide) return wide.scrollWidth + ' px are cut to ' + wide.clientWidth + ': ' + wide.innerText.slice(0, 60)
			for (const texts = document.createTreeWalker(output, NodeFilter.SHOW_TEXT); texts.nextNode();) {
				for (const word of texts.currentNode.data.matchAll(/[A-Za-z]+/g)) {
					const range = new Range
					range.setStart(texts.currentNode, word.index), range.setEnd(texts.currentNode, word.index + word[0].length)
					if (new Set([...range.getClientRects()].filter(r => r.width).map(r => r.top)).size > 1) return 'it breaks ' + word[0]
				}
			}
			return ''
		})(document.querySelector('%s'))`, g.outputOf(e.name)))
		if fault != "" {
			g.t.Errorf("%s, %s: %s", e.name, view, fault)
		}
	}
}

func (g gallery) clickElements() {
	g.t.Helper()
	arrows := g.outputOf("owners-arrows")
	answer := fmt.Sprintf(`[...document.querySelectorAll('%s .wb-click')].filter(e => getComputedStyle(e).display != 'none').map(e => e.textContent).join()`, arrows)
	if got := labtest.Eval[string](g.Lab, answer); got != "" {
		g.t.Errorf("before any click the diagram says %q", got)
	}
	g.Click(arrows + " .wb-item:nth-child(7 of .wb-item) > text")
	if got := labtest.Eval[string](g.Lab, answer); !strings.Contains(got, "out[6]: block 1, thread 2 (warp 0, lane 2)") || !strings.Contains(got, "read by no thread") {
		g.t.Errorf("a click on element 6 shows %q", got)
	}
	g.saveOne("clicked-arrows", arrows)

	cell := g.outputOf("owners-ranges") + ` td[title^="out[1337]"]`
	g.Click(cell)
	if got := labtest.Eval[string](g.Lab, fmt.Sprintf("getComputedStyle(document.querySelector('%s'), '::after').content", cell)); !strings.Contains(got, "block 5, thread 57 (warp 1, lane 25)") {
		g.t.Errorf("a click on element 1337 shows %q", got)
	}
	g.saveOne("clicked-table", g.outputOf("owners-ranges"))
}

func (g gallery) moveSliders() {
	g.t.Helper()
	g.WaitForText("1 block of 2 threads")
	for _, move := range []struct {
		slider int
		shape  string
	}{{2, "1 block of 3"}, {1, "2 blocks of 3"}, {2, "2 blocks of 4"}, {2, "2 blocks of 5"}, {1, "3 blocks of 5"}} {
		g.Press(fmt.Sprintf("%s .widget-slider:nth-child(%d) .noUi-handle", g.outputOf("slider"), move.slider), kb.ArrowRight)
		g.WaitFor(fmt.Sprintf("document.querySelector('%s').innerText.includes('%s threads')", g.outputOf("slider"), move.shape))
	}
	if n := labtest.Eval[int](g.Lab, fmt.Sprintf("document.querySelectorAll('%s .wb').length", g.outputOf("slider"))); n != 1 {
		g.t.Errorf("the slider has %d pictures under it, want the one redrawn in place", n)
	}
}

// saveFirstScreen takes the README's screenshot.
func (g gallery) saveFirstScreen() {
	g.Write("owners.ipynb", `n := 2000
out := make([]int32, n)
run := gpu.Launch(gpu.Blocks(n, 256), 256, func(t gpu.Thread) {
	if i := t.BlockIdx.X*t.BlockDim.X + t.ThreadIdx.X; i < n {
		out[i] = int32(i)
	}
})
display.Owners(run, out, 1337)`)
	g.Open("owners.ipynb")
	g.hideSidebar(1100, 790)
	g.RunAll()
	g.WaitForText("5 × 256 + 57 = 1337")
	save(g.t, "../docs/pictures/jupyterlab.png", g.Screenshot(""))
}

func (g gallery) saveViews(view string) {
	if *views == "" {
		return
	}
	g.SetTheme("JupyterLab Dark")
	g.saveView(view + "-dark")
	g.SetTheme("JupyterLab Light")
	g.saveView(view + "-light")
}

func (g gallery) saveView(view string) {
	for _, e := range g.examples {
		g.saveOne(view+"-"+e.name, g.outputOf(e.name))
	}
}

func (g gallery) saveOne(name, selector string) {
	if *views != "" {
		save(g.t, filepath.Join(*views, name+".png"), g.Screenshot(selector))
	}
}

// save writes a screenshot in its 256 commonest colours, which takes a third of the room.
func save(t *testing.T, path string, screenshot []byte) {
	t.Helper()
	full, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		t.Fatal(err)
	}
	small := image.NewPaletted(full.Bounds(), commonColors(full))
	draw.Draw(small, small.Rect, full, small.Rect.Min, draw.Src)
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&encoded, small); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, encoded.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func commonColors(img image.Image) color.Palette {
	counts := map[uint32]int{}
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			r, g, b, _ := img.At(x, y).RGBA()
			counts[r>>8<<16|g>>8<<8|b>>8]++
		}
	}
	var palette color.Palette
	taken := map[uint32]bool{} // one of each group of near colours, so that rare ones get a place
	for _, c := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(counts))), func(a, b uint32) int { return counts[b] - counts[a] }) {
		if near := c & 0xf8f8f8; !taken[near] && len(palette) < 256 {
			taken[near] = true
			palette = append(palette, color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255})
		}
	}
	return palette
}
