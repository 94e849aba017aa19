// Package page lays a picture out as HTML and as plain text, from one list of parts.
//
// The HTML has three layers. Tables, images and inline styles survive the sanitizer of an
// untrusted notebook and carry all of the meaning. One style sheet adds the theme's
// colours and the answers to a click. Where inline styles are stripped too, a copy of the
// plain text shows. There is no script, and nothing is fetched. Every string is escaped by
// the templates.
package page

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"sync"

	"warpbook/internal/cell/output"
)

var (
	//go:embed page.html
	templateSource string
	//go:embed page.css
	styleSheet string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Parse(strings.NewReplacer("\r", "", "\n", "", "\t", "").Replace(templateSource)))
	})
)

// Part is one piece of a page.
type Part interface {
	html(w *bytes.Buffer)
	text() string // whole lines, without the last newline; empty if the part is only drawn
}

// Render lays the parts out from top to bottom. Nil parts are skipped.
func Render(parts ...Part) output.Content {
	var w bytes.Buffer
	execute(&w, "open", template.CSS(strings.Join(strings.Fields(styleSheet), " "))) //nolint:gosec // our own file
	Group(parts).html(&w)
	text := Group(parts).text()
	execute(&w, "close", text)
	return output.Content{Text: text, HTML: w.String()}
}

func execute[T any](w *bytes.Buffer, name string, data T) {
	if err := templates().ExecuteTemplate(w, name, data); err != nil {
		panic(err) // the templates and the types that they read are both ours
	}
}

// Group is several parts in a row. Nil parts are skipped.
type Group []Part

func (g Group) html(w *bytes.Buffer) {
	for _, part := range g {
		if part != nil {
			part.html(w)
		}
	}
}

func (g Group) text() string {
	var lines []string
	for _, part := range g {
		if part == nil {
			continue
		}
		if text := part.text(); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// Drawn is parts that only the HTML has. Other parts must say the same in the plain text.
type Drawn []Part

func (d Drawn) html(w *bytes.Buffer) { Group(d).html(w) }
func (Drawn) text() string           { return "" }

// Printed is parts that only the plain text has, as the HTML draws the same.
type Printed []Part

func (Printed) html(*bytes.Buffer) {}
func (p Printed) text() string     { return Group(p).text() }

// Written is text that stands in the plain text for what the HTML draws.
type Written string

func (Written) html(*bytes.Buffer) {}
func (t Written) text() string     { return string(t) }

// Details is parts that the HTML folds away under a summary.
type Details struct {
	Summary string
	Parts   Group
}

func (d Details) html(w *bytes.Buffer) {
	execute(w, "details", d)
	d.Parts.html(w)
	w.WriteString("</details>")
}

func (d Details) text() string {
	body := d.Parts.text()
	if body == "" {
		return ""
	}
	return "\n" + d.Summary + ":\n" + body
}

// Callout sets parts off with a coloured bar.
type Callout struct {
	Color Color
	Parts Group
}

func (c Callout) html(w *bytes.Buffer) {
	execute(w, "callout", c)
	c.Parts.html(w)
	w.WriteString("</div>")
}

func (c Callout) text() string { return c.Parts.text() }
