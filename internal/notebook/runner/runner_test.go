package runner

import (
	"strings"
	"testing"

	"warpbook/internal/notebook/ipynb"
	"warpbook/protocol"
)

func TestParametersBecomeGo(t *testing.T) {
	const defaults = `import "fmt"
n, name := 4, "a" // the size
var scale float32 = 1
const (
	tile int32 = 16
)
func helper() { inner := 1; fmt.Println(inner) }
device := gpu.T4`
	for given, want := range map[string]string{
		"n=4096":          "n = 4096",
		"n=1<<20":         "n = 1<<20",
		"scale=2":         "scale = 2",
		"tile=32":         "const tile int32 = 32",
		"device=gpu.H100": "device = gpu.H100",
		"name=2024-01-02": `name = "2024-01-02"`,
		`name=a"b=c`:      `name = "a\"b=c"`,
		`name="quoted"`:   `name = "quoted"`,
		"name=":           `name = ""`,
		"extra=2.5":       "extra := 2.5",
		"extra=007":       `extra := "007"`,
		"n=010":           "octal",
		"n=4,096":         "not a Go value",
		"n=":              "not a Go value",
		"inner=1":         "no cell uses inner",
		"later=1":         "would overwrite it",
	} {
		notebook := ipynb.New()
		notebook.Cells = []*ipynb.Cell{
			ipynb.NewCodeCell(defaults, "parameters"), ipynb.NewCodeCell("n = 8", injectedTag), ipynb.NewCodeCell("later := extra"),
		}
		parameter, err := ParseParameter(given)
		if err == nil {
			err = Inject(notebook, []Parameter{parameter})
		}
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v, want %s", given, err, want)
			}
		} else if got := notebook.Cells[1].Source; len(notebook.Cells) != 3 || !strings.HasSuffix(got, "\n"+want) {
			t.Errorf("%s: the second of %d cells is %q, want %s", given, len(notebook.Cells), got, want)
		}
	}
}

func TestRecorderKeepsWhatAFrontEndWouldShow(t *testing.T) {
	notebook := ipynb.New()
	r := newRecorder()
	for _, messages := range [][]string{{
		`stream {"name": "stdout", "text": "cleared"}`,
		`clear_output {"wait": true}`,
		`display_data {"data": {"text/plain": "old", "application/vnd.jupyter.widget-view+json": {}}, "transient": {"display_id": "d"}}`,
		`clear_output {"wait": true}`,
	}, {
		`display_data {"data": {"text/plain": "half way"}, "transient": {"display_id": "progress"}}`,
		`stream {"name": "stdout", "text": "a"}`,
		`update_display_data {"data": {"text/plain": "new"}, "transient": {"display_id": "d"}}`,
		`update_display_data {"data": {"text/plain": ""}, "transient": {"display_id": "progress"}}`,
		`stream {"name": "stdout", "text": "b"}`,
		`stream {"name": "stderr", "text": "c"}`,
	}} {
		cell := ipynb.NewCodeCell("")
		notebook.Cells = append(notebook.Cells, cell)
		r.begin(cell)
		for _, message := range messages {
			kind, content, _ := strings.Cut(message, " ")
			r.observe(protocol.Message{Type: kind, Content: []byte(content)})
		}
	}
	dropBlanks(notebook)
	got := ""
	for _, cell := range notebook.Cells {
		for _, output := range cell.Outputs {
			got += output.PlainText() + ","
		}
		got += ";"
	}
	if want := "new\n,;ab,c,;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPageKeepsTextAsTextAndForbidsScripts(t *testing.T) {
	notebook, err := ipynb.Parse([]byte(`{"cells": [
		{"cell_type": "markdown", "source": "# Title\n![dot](attachment:a.png)", "attachments": {"a.png": {"image/png": "AAAA"}}},
		{"cell_type": "code", "source": "a <b> c"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	notebook.Cells[1].Outputs = []*ipynb.Output{
		{Type: "stream", Stream: "stdout", Text: "<i>"},
		{Type: "display_data", Data: map[string]string{"text/plain": "table", "text/html": "<table></table>"}},
		{Type: "display_data", Data: map[string]string{"text/plain": "image", "image/png": "BBBB"}},
	}
	page, err := Page(notebook, "<title>")
	for _, want := range []string{
		"<h1>Title</h1>", `src="data:image/png;base64,AAAA"`, "a &lt;b&gt; c", "&lt;i&gt;", "<table></table>",
		`src="data:image/png;base64,BBBB"`, "&lt;title&gt;", "default-src 'none'",
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("no %s (%v) in:\n%s", want, err, page)
		}
	}
}
