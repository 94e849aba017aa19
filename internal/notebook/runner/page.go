package runner

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"warpbook/internal/notebook/ipynb"
)

//go:embed page.html
var pageSource string

// Page returns the notebook as one web page, in which no script runs.
func Page(notebook *ipynb.Notebook, title string) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"markdown": renderMarkdown,
		"markup":   sanitize,
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = page.Execute(&file, struct {
		Title string
		Cells []*ipynb.Cell
	}{title, notebook.Cells})
	return file.Bytes(), err
}

func renderMarkdown(source string, attachments map[string]map[string]string) (template.HTML, error) {
	for name, forms := range attachments {
		for mime, data := range forms {
			image := "data:" + mime + ";base64," + strings.Join(strings.Fields(data), "")
			source = strings.NewReplacer("attachment:"+url.PathEscape(name), image, "attachment:"+name, image).Replace(source)
		}
	}
	var markup strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	err := markdown.Convert([]byte(source), &markup)
	return sanitize(markup.String()), err
}
