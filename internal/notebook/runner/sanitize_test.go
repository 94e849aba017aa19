package runner

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"warpbook/internal/notebook/ipynb"
	"warpbook/kernel"
	"warpbook/notebooks"
)

func TestMain(m *testing.M) {
	kernel.RunWorker()
	os.Exit(m.Run())
}

func TestMarkupStaysInsideItsCell(t *testing.T) {
	const refresh = `<meta http-equiv="refresh" content="0;url=elsewhere.html">`
	for _, markup := range []string{
		"a <!-- b", refresh, "<textarea>", "<style>", "<script>", "<plaintext>", "<title>", "<xmp>", "<svg><![CDATA[", "<table><tr><td><div hidden>",
		"</div></section></body>", `<a href="x`, "<b><i>", "<select>", "<template>", `<base href="x"><link rel="stylesheet" href="x"><iframe src="x">`,
		"<svg><foreignObject><style>" + refresh + "</style>", "<math><mtext><table><mglyph><style>" + refresh, strings.Repeat("<div>", 2000),
	} {
		notebook := ipynb.New()
		output := ipynb.NewCodeCell("1")
		output.Outputs = []*ipynb.Output{{Type: "display_data", Data: map[string]string{"text/html": markup}}}
		notebook.Cells = []*ipynb.Cell{{Type: "markdown", Source: markup}, output, {Type: "raw", Source: "the end"}}
		page, err := Page(notebook, "title")
		if err != nil {
			t.Fatal(err)
		}
		document, err := html.Parse(strings.NewReader(string(page)))
		if err != nil {
			t.Fatalf("%.40s: %v", markup, err)
		}
		path := ""
		for n := range document.FirstChild.NextSibling.LastChild.Descendants() {
			if n.Type == html.ElementNode && strings.Contains(" meta base link script iframe ", " "+n.Data+" ") {
				t.Errorf("%.40s: the body has a %s", markup, n.Data)
			}
			if n.Data == "the end" {
				for parent := range n.Ancestors() {
					path += parent.Data + " "
				}
			}
		}
		if path != "pre section body html  " {
			t.Errorf("%.40s: the last cell is in %q", markup, path)
		}
	}
}

func TestPicturesPassTheSanitizerUnchanged(t *testing.T) {
	lessons, _ := notebooks.Lessons.ReadDir(".")
	pictures := 0
	for _, lesson := range lessons {
		text, _ := notebooks.Lessons.ReadFile(lesson.Name())
		notebook, err := ipynb.Parse(text)
		if err == nil {
			_, err = Run(t.Context(), notebook, Options{Dir: t.TempDir()})
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range notebook.Cells {
			for _, output := range cell.Outputs {
				markup := output.Data["text/html"]
				want, _ := balance(markup)
				got := string(sanitize(markup))
				if pictures += min(1, len(markup)); got != want {
					same := 0
					for same < min(len(got), len(want)) && got[same] == want[same] {
						same++
					}
					t.Fatalf("%s: got\n%.200s\nfor\n%.200s", lesson.Name(), got[max(0, same-60):], want[max(0, same-60):])
				}
			}
		}
	}
	if pictures < len(lessons) {
		t.Errorf("the lessons drew only %d pictures", pictures)
	}
}
