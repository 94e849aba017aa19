package runner

import (
	"encoding/json"
	"fmt"
	"slices"

	"warpbook/internal/notebook/ipynb"
	"warpbook/protocol"
)

// maxRecorded bytes of output are kept for a cell, so that a loop of pictures cannot
// fill the grader's memory.
const maxRecorded = 64 << 20

// recorder turns messages into the outputs of cells.
type recorder struct {
	displays map[string][]*ipynb.Output // by display id

	cell      *ipynb.Cell
	size      int
	clearNext bool
}

func newRecorder() *recorder { return &recorder{displays: map[string][]*ipynb.Output{}} }

func (r *recorder) begin(cell *ipynb.Cell) { r.cell, r.size, r.clearNext = cell, 0, false }

func (r *recorder) observe(message protocol.Message) {
	var content struct {
		ipynb.Output
		Bundle    map[string]json.RawMessage `json:"data"`
		Transient struct {
			DisplayID string `json:"display_id"`
		} `json:"transient"`
	}
	if json.Unmarshal(message.Content, &content) != nil {
		return
	}
	output, id := &content.Output, content.Transient.DisplayID
	output.Type, output.Data = message.Type, stillForms(content.Bundle)
	switch message.Type {
	case "clear_output":
		r.clearNext = true
	case "update_display_data":
		for _, shown := range r.displays[id] {
			shown.Data = output.Data
		}
	case "stream", "display_data", "execute_result", "error":
		if r.add(output, len(message.Content)) && id != "" {
			r.displays[id] = append(r.displays[id], output)
		}
	}
}

// stillForms leaves out the view of a widget, the one form that is not a string: it
// would be dead in a saved notebook.
func stillForms(bundle map[string]json.RawMessage) map[string]string {
	forms := map[string]string{}
	for mime, raw := range bundle {
		var form string
		if json.Unmarshal(raw, &form) == nil {
			forms[mime] = form
		}
	}
	return forms
}

func (r *recorder) add(output *ipynb.Output, size int) (kept bool) {
	if r.clearNext {
		r.cell.Outputs = nil
		r.begin(r.cell)
	}
	wasFull := r.size > maxRecorded
	r.size += size
	last := len(r.cell.Outputs) - 1
	switch {
	case r.size > maxRecorded && output.Type != "error":
		if !wasFull {
			note := fmt.Sprintf("This cell showed more than %d MiB. The rest was not kept.", maxRecorded>>20)
			r.cell.Outputs = append(r.cell.Outputs, &ipynb.Output{Type: "display_data", Data: map[string]string{"text/plain": note}})
		}
		return false
	case output.Type == "stream" && last >= 0 && r.cell.Outputs[last].Stream == output.Stream:
		r.cell.Outputs[last].Text += output.Text
	default:
		r.cell.Outputs = append(r.cell.Outputs, output)
	}
	return true
}

// dropBlanks removes what is left of progress lines.
func dropBlanks(notebook *ipynb.Notebook) {
	for _, cell := range notebook.Cells {
		cell.Outputs = slices.DeleteFunc(cell.Outputs, func(o *ipynb.Output) bool {
			return o.Type == "display_data" && len(o.Data) == 1 && o.Data["text/plain"] == ""
		})
	}
}
