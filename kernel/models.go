package kernel

import (
	"encoding/json"
	"fmt"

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
	Tooltip     string   `json:"tooltip,omitempty"` // as the front end cuts a long description short
	Min         *int     `json:"min,omitempty"`
	Max         *int     `json:"max,omitempty"`
	Step        *int     `json:"step,omitempty"`
	Continuous  *bool    `json:"continuous_update,omitempty"`
	Options     []string `json:"_options_labels,omitempty"`

	Children []string      `json:"children,omitempty"`
	Outputs  []modelOutput `json:"outputs,omitzero"`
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

func newModel(name string) model {
	module, version := "@jupyter-widgets/controls", "2.0.0"
	if name == "Output" {
		module, version = "@jupyter-widgets/output", "1.0.0"
	}
	return model{
		ModelModule: module, ModelVersion: version, ModelName: name + "Model",
		ViewModule: module, ViewVersion: version, ViewName: name + "View",
	}
}

func (w *widget) model(comm string) model {
	switch comm {
	case w.box:
		return w.boxModel()
	case w.mirror:
		return w.mirrorModel()
	}
	return w.controlModel()
}

func (w *widget) position() position {
	if w.isDropdown() {
		return position{Index: &w.value}
	}
	return position{Value: &w.value}
}

func (w *widget) controlModel() (m model) {
	if w.isDropdown() {
		m = newModel("Dropdown")
		m.Options = w.Options
	} else {
		m = newModel("IntSlider")
		m.Min, m.Max, m.Step, m.Continuous = &w.Min, &w.Max, &w.Step, new(false)
	}
	m.Description, m.Tooltip, m.position = w.Label, w.Label, w.position()
	return m
}

// hideStill hides the output that follows the box: the picture that can no longer be updated.
const hideStill = `<style>.jp-OutputArea-child:has(.warpbook-mirror) + .jp-OutputArea-child { display: none }</style>` +
	`<span class="warpbook-mirror"></span>`

func (w *widget) mirrorModel() model {
	m := newModel("Output")
	m.Outputs = []modelOutput{}
	if w.reloaded {
		m.Outputs = []modelOutput{{Type: "display_data", Data: w.picture}, {Type: "display_data", Data: protocol.Bundle{HTML: hideStill}}}
	}
	return m
}

func (w *widget) boxModel() model {
	m := newModel("VBox")
	m.Children = []string{"IPY_MODEL_" + w.control, "IPY_MODEL_" + w.mirror}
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
