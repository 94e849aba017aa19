package kernel

import (
	"encoding/base64"
	"html"
	"strings"

	"warpbook/internal/cell/output"
)

// maxDrawingParts and maxDrawingText bound what a redraw may show beside its picture.
const (
	maxDrawingParts = 64
	maxDrawingText  = 64 << 10
)

// drawing gathers all that a widget's function shows. It has to become one output: a
// front end shows nothing in answer to a widget but the update of a display.
type drawing struct {
	parts    []output.Content
	printed  int
	printing bool // the last part is printed text
	cut      bool
	outer    *drawing // that of a function which shows a widget itself
}

// capture sends output to a drawing until endCapture is called with its last part.
func (s *screen) capture() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.captured = &drawing{outer: s.captured}
}

func (s *screen) endCapture(last output.Content) output.Content {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.captured
	if d == nil { // its cell has ended
		return last
	}
	if s.captured = d.outer; d.cut {
		d.parts = append(d.parts, output.Content{Text: "(more output is not shown)"})
	}
	return join(append(d.parts, last))
}

// showUnfinished shows what a widget's function had printed when its cell was stopped.
func (s *screen) showUnfinished() {
	s.mu.Lock()
	var parts []output.Content
	for ; s.captured != nil; s.captured = s.captured.outer {
		parts = append(s.captured.parts, parts...)
	}
	s.mu.Unlock()
	if len(parts) > 0 {
		s.show(join(parts))
	}
}

func (d *drawing) print(text []byte) {
	kept := text[:min(len(text), maxDrawingText-d.printed)]
	d.printed += len(kept)
	d.cut = d.cut || len(kept) < len(text)
	if d.printing {
		d.parts[len(d.parts)-1].Text += string(kept)
	} else {
		d.printing = d.add(output.Content{Text: string(kept)})
	}
}

func (d *drawing) add(content output.Content) (added bool) {
	switch {
	case content.Clear:
		*d = drawing{outer: d.outer}
	case len(d.parts) == maxDrawingParts:
		d.cut = true
	case !isEmpty(content):
		d.parts, d.printing = append(d.parts, content), false
		return true
	}
	return false
}

func join(parts []output.Content) output.Content {
	if len(parts) == 1 {
		return parts[0]
	}
	var text, page strings.Builder
	for _, part := range parts {
		if isEmpty(part) {
			continue
		}
		plain := strings.TrimSuffix(part.Text, "\n")
		text.WriteString(plain + "\n")
		switch {
		case part.HTML != "":
			page.WriteString(part.HTML)
		case part.PNG != nil:
			page.WriteString(`<img alt="` + html.EscapeString(plain) + `" src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(part.PNG) + `">`)
		default:
			page.WriteString(`<pre style="margin:4px 0;white-space:pre-wrap">` + html.EscapeString(plain) + "</pre>")
		}
	}
	return output.Content{Text: text.String(), HTML: page.String()}
}
