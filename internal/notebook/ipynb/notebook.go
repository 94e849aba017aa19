// Package ipynb reads and writes Jupyter notebooks in format 4. It changes only what it
// is asked to: every field that it does not know is written back as it was read.
package ipynb

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const firstMinorWithIDs = 5

// fields is a JSON object with its values left as they were.
type fields map[string]json.RawMessage

// Notebook is a notebook file.
type Notebook struct {
	Cells []*Cell

	raw, metadata fields
	minor         int
}

// Cell is one cell. Only Count and Outputs are written back.
type Cell struct {
	Type   string // "code", "markdown" or "raw"
	ID     string // empty before format 4.5
	Source string
	Tags   []string
	// Attachments holds a Markdown cell's images in base64, by name and MIME type.
	Attachments map[string]map[string]string

	// Count and Outputs start empty, whatever the file held: they are for a new run.
	Count   int
	Outputs []*Output

	raw fields
}

// Output is one output of a code cell. Its fields are those of the messages that make it.
type Output struct {
	Type string `json:"-"` // "stream", "display_data", "execute_result" or "error"

	Stream string `json:"name"`
	Text   string `json:"text"`

	Data map[string]string `json:"-"` // by MIME type; images are in base64

	Name      string   `json:"ename"`
	Message   string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

// New returns a notebook with no cells.
func New() *Notebook {
	return &Notebook{raw: fields{}, metadata: fields{"kernelspec": kernelspec()}, minor: firstMinorWithIDs}
}

func kernelspec() json.RawMessage {
	return encode(map[string]string{"name": kernelName, "display_name": "Warpbook (Go)", "language": "go"})
}

// NewCodeCell returns a cell that is in no notebook yet.
func NewCodeCell(source string, tags ...string) *Cell {
	return &Cell{Type: "code", Source: source, Tags: tags, raw: fields{
		"cell_type": encode("code"),
		"source":    encode(lines(source)),
		"metadata":  encode(map[string][]string{"tags": append([]string{}, tags...)}),
	}}
}

// HasTag reports whether the cell's metadata has this tag.
func (c *Cell) HasTag(tag string) bool { return slices.Contains(c.Tags, tag) }

// SetLanguage records the kernel that ran the notebook. A kernelspec that is there stays.
func (n *Notebook) SetLanguage(languageInfo json.RawMessage) {
	n.metadata["language_info"] = languageInfo
	if n.metadata["kernelspec"] == nil {
		n.metadata["kernelspec"] = kernelspec()
	}
}

// Encode returns the notebook's file, laid out as Jupyter does.
func (n *Notebook) Encode() []byte {
	cells := []fields{}
	used := map[string]bool{"": true}
	for _, cell := range n.Cells {
		raw := cell.fields()
		if n.minor >= firstMinorWithIDs && used[cell.ID] {
			raw["id"] = encode(uuid.NewString())
		}
		used[cell.ID] = true
		cells = append(cells, raw)
	}
	raw := maps.Clone(n.raw)
	raw["cells"], raw["metadata"] = encode(cells), encode(n.metadata)
	raw["nbformat"], raw["nbformat_minor"] = encode(4), encode(n.minor)
	var file bytes.Buffer
	_ = json.Indent(&file, encode(raw), "", " ") // it was just encoded
	return file.Bytes()
}

func (c *Cell) fields() fields {
	raw := maps.Clone(c.raw)
	if metadata := raw["metadata"]; metadata == nil || string(metadata) == "null" {
		raw["metadata"] = encode(fields{})
	}
	if c.Type != "code" {
		return raw
	}
	raw["execution_count"] = json.RawMessage("null")
	if c.Count > 0 {
		raw["execution_count"] = encode(c.Count)
	}
	outputs := []fields{}
	for _, output := range c.Outputs {
		outputs = append(outputs, output.fields(c.Count))
	}
	raw["outputs"] = encode(outputs)
	return raw
}

func (o *Output) fields(count int) fields {
	raw := fields{"output_type": encode(o.Type)}
	switch o.Type {
	case "stream":
		raw["name"], raw["text"] = encode(o.Stream), encode(lines(o.Text))
	case "error":
		raw["ename"], raw["evalue"], raw["traceback"] = encode(o.Name), encode(o.Message), encode(append([]string{}, o.Traceback...))
	default:
		data := fields{}
		for mime, value := range o.Data {
			if data[mime] = encode(value); strings.HasPrefix(mime, "text/") {
				data[mime] = encode(lines(value))
			}
		}
		raw["data"], raw["metadata"] = encode(data), encode(fields{})
		if o.Type == "execute_result" {
			raw["execution_count"] = encode(count)
		}
	}
	return raw
}

// PlainText returns the output as a terminal would show it.
func (o *Output) PlainText() string {
	switch o.Type {
	case "stream":
		return o.Text
	case "error":
		return strings.Join(o.Traceback, "\n") + "\n"
	}
	return strings.TrimSuffix(o.Data["text/plain"], "\n") + "\n"
}

func lines(text string) []string { return slices.AppendSeq([]string{}, strings.Lines(text)) }

// encode is for strings, numbers and JSON that was parsed before, which cannot fail.
func encode[T any](value T) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return buffer.Bytes()
}
