package kernel

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"warpbook/protocol"
)

// model is a widget's state in version 2.1 of the ipywidgets protocol. What is left out
// has the front end's default.
type model struct {
	ModelModule  string `json:"_model_module"`
	ModelVersion string `json:"_model_module_version"`
	ModelName    string `json:"_model_name"`
	ViewModule   string `json:"_view_module"`
	ViewVersion  string `json:"_view_module_version"`
	ViewName     string `json:"_view_name"`

	position
	Description string   `json:"description,omitempty"`
	Layout      string   `json:"layout,omitempty"`
	Style       string   `json:"style,omitempty"`
	Min         *int     `json:"min,omitempty"`
	Max         *int     `json:"max,omitempty"`
	Step        *int     `json:"step,omitempty"`
	Continuous  *bool    `json:"continuous_update,omitempty"`
	Options     []string `json:"_options_labels,omitempty"`

	Width      string        `json:"width,omitempty"`
	LabelWidth string        `json:"description_width,omitempty"`
	Children   []string      `json:"children,omitempty"`
	Outputs    []modelOutput `json:"outputs,omitzero"`
}

// position is the part of a control's state that the user changes.
type position struct {
	Value *int `json:"value,omitempty"`
	Index *int `json:"index,omitempty"`
}

type modelOutput struct {
	Type     string          `json:"output_type"`
	Data     protocol.Bundle `json:"data"`
	Metadata struct{}        `json:"metadata"`
}

const (
	baseModule     = "@jupyter-widgets/base"
	controlsModule = "@jupyter-widgets/controls"
	outputModule   = "@jupyter-widgets/output"
)

func newModel(module, name string) model {
	version := "2.0.0"
	if module == outputModule {
		version = "1.0.0"
	}
	return model{
		ModelModule: module, ModelVersion: version, ModelName: name + "Model",
		ViewModule: module, ViewVersion: version, ViewName: name + "View",
	}
}

// models returns all that make up a widget, by their comms.
func (w *widget) models() map[string]model {
	all := map[string]model{w.mirror: w.mirrorModel(), w.box: w.boxModel()}
	for _, c := range w.controls {
		all[c.layout], all[c.style], all[c.comm] = c.layoutModel(), styleModel(), c.model()
	}
	return all
}

func reference(comm string) string { return "IPY_MODEL_" + comm }

func (w *widget) boxModel() model {
	m := newModel(controlsModule, "VBox")
	for _, c := range w.controls {
		m.Children = append(m.Children, reference(c.comm))
	}
	m.Children = append(m.Children, reference(w.mirror))
	return m
}

// By default a label is cut to a few letters, or leaves the slider no room.
func (c *control) layoutModel() model {
	m := newModel(baseModule, "Layout")
	m.Width = fmt.Sprintf("min(95%%, %dch + 22em)", utf8.RuneCountInString(c.Label))
	return m
}

func styleModel() model {
	m := newModel(controlsModule, "DescriptionStyle")
	m.ViewModule, m.ViewName, m.LabelWidth = baseModule, "StyleView", "initial"
	return m
}

func (c *control) position() position {
	if c.isDropdown() {
		return position{Index: &c.Value}
	}
	return position{Value: &c.Value}
}

func (c *control) model() (m model) {
	if c.isDropdown() {
		m = newModel(controlsModule, "Dropdown")
		m.Options = c.Options
	} else {
		m = newModel(controlsModule, "IntSlider")
		m.Min, m.Max, m.Step, m.Continuous = &c.Min, &c.Max, &c.Step, new(false)
	}
	m.Description, m.position = c.Label, c.position()
	m.Layout, m.Style = reference(c.layout), reference(c.style)
	return m
}

// hideStill hides the output that follows the box: the picture that can no longer be updated.
const hideStill = `<style>.jp-OutputArea-child:has(.warpbook-mirror) + .jp-OutputArea-child { display: none }</style>` +
	`<span class="warpbook-mirror"></span>`

func (w *widget) mirrorModel() model {
	m := newModel(outputModule, "Output")
	m.Outputs = []modelOutput{}
	if w.reloaded {
		m.Outputs = []modelOutput{{Type: "display_data", Data: w.picture}, {Type: "display_data", Data: protocol.Bundle{HTML: hideStill}}}
	}
	return m
}

func openModel(out *protocol.Output, m model) (comm string) {
	return out.OpenComm("jupyter.widget", json.RawMessage(`{"version":"2.1.0"}`), encodeState("", m))
}

func encodeState[State model | position](method string, state State) json.RawMessage {
	data, _ := json.Marshal(struct { // it holds only strings and numbers
		Method      string   `json:"method,omitempty"`
		State       State    `json:"state"`
		BufferPaths []string `json:"buffer_paths"`
	}{method, state, []string{}})
	return data
}

func viewOf(comm string) json.RawMessage {
	return fmt.Appendf(nil, `{"model_id":%q,"version_major":2,"version_minor":0}`, comm)
}
