package display_test

import (
	"encoding/base64"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"warpbook/display"
	"warpbook/display/internal/picture"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

var (
	tagPattern   = regexp.MustCompile(`<([a-zA-Z]+)([^>]*)>`)
	valuePattern = regexp.MustCompile(`([\w-]+)="([^"]*)"`)
	ourTags      = regexp.MustCompile(`^(div|span|b|i|style|details|summary|table|thead|tbody|tr|th|td|img|pre|code|wbr|svg|g|title|rect|circle|path|text|image)$`)
	// JupyterLab drops these from the inline styles of an untrusted notebook.
	fragileStyle = regexp.MustCompile(`var\(|currentColor|inherit|ZgotmplZ`)
)

// checkHTML holds a picture to what every one must be: only our own tags, no script,
// nothing fetched, alt text on each drawing, and words or a mark in each coloured cell.
func checkHTML(t *testing.T, o display.Output) {
	t.Helper()
	checkMarkup(t, output.Of(o).HTML)
}

func checkMarkup(t *testing.T, markup string) {
	t.Helper()
	for _, at := range tagPattern.FindAllStringSubmatchIndex(markup, -1) {
		tag, values := markup[at[2]:at[3]], map[string]string{}
		for _, pair := range valuePattern.FindAllStringSubmatch(markup[at[4]:at[5]], -1) {
			values[pair[1]] = html.UnescapeString(pair[2])
		}
		for name, value := range values {
			if strings.HasPrefix(name, "on") || (name == "src" || name == "href") && !strings.HasPrefix(value, "data:image/") {
				t.Errorf("<%s> has %s=%q", tag, name, value)
			}
		}
		switch {
		case values["id"] != "":
			t.Errorf("<%s> has an id, which every copy on a page would share", tag)
		case !ourTags.MatchString(tag):
			t.Errorf("foreign tag <%s>", tag)
		case fragileStyle.MatchString(values["style"]):
			t.Errorf("<%s> has a style that would be dropped: %s", tag, values["style"])
		case tag == "img" && values["alt"] == "", values["role"] == "img" && values["aria-label"] == "":
			t.Errorf("<%s> has no alt text", tag)
		case tag == "td" && strings.Contains(values["style"], "background") && strings.HasPrefix(markup[at[1]:], "<"):
			t.Errorf("a cell has only its colour: %s", markup[at[0]:at[1]])
		}
		if encoded, ok := strings.CutPrefix(values["src"], "data:image/svg+xml;base64,"); ok {
			checkSVG(t, encoded)
		}
	}
}

// checkSVG checks a drawing in an <img>, where one error of XML would blank it.
func checkSVG(t *testing.T, encoded string) {
	t.Helper()
	document, err := base64.StdEncoding.DecodeString(encoded)
	for decoder := xml.NewDecoder(strings.NewReader(string(document))); err == nil; {
		_, err = decoder.Token()
	}
	if !errors.Is(err, io.EOF) {
		t.Errorf("a drawing is not XML: %v", err)
	}
	if bad := regexp.MustCompile(`="[^"]{0,40}\b(NaN|Inf)\b`).Find(document); bad != nil {
		t.Errorf("a drawing has %s", bad)
	}
	checkMarkup(t, string(document))
}

func TestSourceAndNamesStayText(t *testing.T) {
	const hostile = "</title><script>\"'&\x00\xff"
	for _, threads := range []int{4, 64} {
		out := ints(4 * threads)
		run := try(t, 1, threads, "markup", out)
		l := record.Of(run)
		l.Kernel, l.Arrays[0].Name, l.Sites[0].Array, l.Findings[0].Element = hostile, hostile, hostile, hostile
		for _, o := range append(everyPicture(run), display.Owners(run, out, 1), display.Compare(run, try(t, 1, 1, "empty"))) {
			checkHTML(t, o)
		}
		checkMarkup(t, picture.Summary(l).HTML)
		checkMarkup(t, picture.Findings(l, l.Findings).HTML)
		if markup := output.Of(display.Memory(run)).HTML; !strings.Contains(markup, "&lt;script&gt;alert(") {
			t.Error("the source line is not quoted")
		}
	}
}

func TestFindingMarksBothLines(t *testing.T) {
	l := record.Of(try(t, 1, 64, "reverse", ints(64)))
	for _, c := range []output.Content{picture.Summary(l), picture.Findings(l, l.Findings)} {
		for _, operand := range []string{">tile[t.ThreadIdx.X]</b>", ">tile[63-t.ThreadIdx.X]</b>", "<svg"} {
			if !strings.Contains(c.HTML, operand) {
				t.Errorf("the picture lacks %s:\n%s", operand, c.Text)
			}
		}
	}
	if text := picture.Summary(l).Text; !strings.Contains(text, l.Findings[0].Message) || !strings.Contains(text, "1 block of 64 threads on simulated T4") {
		t.Errorf("the summary is incomplete:\n%s", text)
	}
}

// The golden file makes a change to the markup show in review. It opens in a browser.
func TestMarkupMatchesGoldenFile(t *testing.T) {
	const path = "testdata/golden.html"
	out := ints(12)
	run := try(t, 3, 5, "mark", out)
	got := `<meta charset="utf-8">` + output.Of(display.Owners(run, out, 6)).HTML + output.Of(display.Warps(run, 2)).HTML
	got = regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(got, "base64,") // a copy of the inline drawing
	got = regexp.MustCompile(`<(div|tr|g) `).ReplaceAllString(got, "\n$0") + "\n"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// Machines that fuse multiply and add may round a coordinate the other way.
	plain := regexp.MustCompile(`\r|<svg(?s:.*?)</svg>`)
	want, err := os.ReadFile(path)
	if err != nil || plain.ReplaceAllString(got, "") != plain.ReplaceAllString(string(want), "") {
		t.Errorf("the markup differs from %s (%v); if that is meant, run this test with -update", path, err)
	}
}
