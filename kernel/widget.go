package kernel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"warpbook/internal/output"
	"warpbook/kernel/internal/link"
	"warpbook/protocol"
)

// widget is a control in the ipywidgets protocol, version 2.1, and the picture under it.
// The picture is an ordinary display, so it is there in front ends without widgets.
type widget struct {
	output.Widget
	comm    string
	picture string // the display id
	number  int    // the worker's name for it, or 0 if that worker has ended
	value   int    // a slider's value, or an option's index
}

// model is a control's state. What is left out has the front end's default.
type model struct {
	ModelModule  string `json:"_model_module"`
	ModelVersion string `json:"_model_module_version"`
	ModelName    string `json:"_model_name"`
	ViewModule   string `json:"_view_module"`
	ViewVersion  string `json:"_view_module_version"`
	ViewName     string `json:"_view_name"`
	Description  string `json:"description"`
	Tooltip      string `json:"tooltip"` // as the front end cuts a long description short
	position
	Min        *int     `json:"min,omitempty"`
	Max        *int     `json:"max,omitempty"`
	Step       *int     `json:"step,omitempty"`
	Continuous *bool    `json:"continuous_update,omitempty"`
	Options    []string `json:"_options_labels,omitempty"`
}

// position is the part of the state that the user changes.
type position struct {
	Value *int `json:"value,omitempty"`
	Index *int `json:"index,omitempty"`
}

type stateMessage[State model | position] struct {
	Method      string     `json:"method,omitempty"`
	State       State      `json:"state"`
	BufferPaths [0]float64 `json:"buffer_paths"`
}

func (m stateMessage[State]) encode() json.RawMessage {
	data, _ := json.Marshal(m) // it holds only strings and integers
	return data
}

func (w *widget) isDropdown() bool { return len(w.Options) > 0 }

func (w *widget) position() position {
	if w.isDropdown() {
		return position{Index: &w.value}
	}
	return position{Value: &w.value}
}

func (w *widget) model() model {
	const module, version = "@jupyter-widgets/controls", "2.0.0"
	m := model{
		ModelModule: module, ModelVersion: version, ViewModule: module, ViewVersion: version,
		Description: w.Label, Tooltip: w.Label, position: w.position(),
	}
	if w.isDropdown() {
		m.ModelName, m.ViewName, m.Options = "DropdownModel", "DropdownView", w.Options
	} else {
		m.ModelName, m.ViewName = "IntSliderModel", "IntSliderView"
		m.Min, m.Max, m.Step, m.Continuous = &w.Min, &w.Max, &w.Step, new(false)
	}
	return m
}

// caption stands in for the control where the front end has no widgets.
func (w *widget) caption() string {
	const needs = "needs a running notebook with jupyterlab_widgets"
	if w.isDropdown() {
		return fmt.Sprintf("%s = %s (the drop-down of %d options %s)", w.Label, w.Options[w.value], len(w.Options), needs)
	}
	return fmt.Sprintf("%s = %d (the slider from %d to %d %s)", w.Label, w.value, w.Min, w.Max, needs)
}

// receive acts on a message from the front end, and reports whether the value changed.
func (w *widget) receive(data json.RawMessage, out *protocol.Output) (changed bool) {
	var message stateMessage[position]
	if json.Unmarshal(data, &message) != nil {
		return false
	}
	if message.Method == "request_state" { // the page was reloaded
		out.SendComm(w.comm, stateMessage[model]{Method: "update", State: w.model()}.encode())
		return false
	}
	value, lowest, highest := message.State.Value, w.Min, w.Max
	if w.isDropdown() {
		value, lowest, highest = message.State.Index, 0, len(w.Options)-1
	}
	if message.Method != "update" || value == nil {
		return false
	}
	before := w.value
	w.value = max(lowest, min(*value, highest))
	// The echo moves the control in the notebook's other open pages.
	out.SendComm(w.comm, stateMessage[position]{Method: "echo_update", State: w.position()}.encode())
	return w.value != before
}

// showWidget needs s.mu.
func (s *screen) showWidget(content output.Content, number int) {
	out := s.cell.out
	s.widgets = slices.DeleteFunc(s.widgets, func(old *widget) bool {
		forgotten := old.number <= number-link.MaxWidgets
		if forgotten {
			out.CloseComm(old.comm)
		}
		return forgotten
	})
	w := &widget{Widget: *content.Widget, picture: rand.Text(), number: number}
	if !w.isDropdown() {
		w.value = w.Min
	}
	w.comm = out.OpenComm("jupyter.widget", json.RawMessage(`{"version":"2.1.0"}`), stateMessage[model]{State: w.model()}.encode())
	s.widgets = append(s.widgets, w)
	view := fmt.Appendf(nil, `{"model_id":%q,"version_major":2,"version_minor":0}`, w.comm)
	out.Display(protocol.Bundle{Text: w.caption(), Widget: view}, "")
	out.Display(bundle(content), w.picture)
}

func (s *screen) widget(comm string) (*widget, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.widgets, func(w *widget) bool { return w.comm == comm })
	if i < 0 {
		return nil, false
	}
	return s.widgets[i], true
}

func (s *screen) orphanWidgets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.widgets {
		w.number = 0
	}
}
