package kernel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"reflect"
	"slices"
	"strings"

	"warpbook/internal/cell/output"
	"warpbook/kernel/internal/pipe"
	"warpbook/protocol"
)

// widget is some controls and the picture under them.
//
// The picture is an ordinary display, so that it is there in exports, in saved notebooks
// and in front ends without widgets. But a page that is reloaded forgets which output
// has which display id. So the controls come in a box with an output widget, the
// mirror, which is empty until a reload and takes the picture's place from then on.
type widget struct {
	cell   *cellView
	number int // the worker's name for it, or 0 if that worker has ended

	controls    []*control
	mirror, box string // comms
	display     string // the picture's display id
	picture     protocol.Bundle
	reloaded    bool
}

// control is a slider or a drop-down, with the comms of its models.
type control struct {
	output.Control
	layout, style, comm string
}

func (c *control) isDropdown() bool { return len(c.Options) > 0 }

func (c *control) setting() string {
	if c.isDropdown() {
		return c.Label + " = " + c.Options[c.Value]
	}
	return fmt.Sprintf("%s = %d", c.Label, c.Value)
}

func (w *widget) settings() (settings []output.Control) {
	for _, c := range w.controls {
		settings = append(settings, c.Control)
	}
	return settings
}

// standIn is for where the front end has no widgets.
func (w *widget) standIn() (text string) {
	for _, c := range w.controls {
		kind := fmt.Sprintf("A slider from %d to %d", c.Min, c.Max)
		if c.isDropdown() {
			kind = fmt.Sprintf("A drop-down of %d options", len(c.Options))
		}
		text += fmt.Sprintf("%s, starting at %s. ", kind, c.setting())
	}
	return text + "Controls need a running notebook with jupyterlab_widgets."
}

// receive acts on a message from the front end, and reports whether a value changed.
func (w *widget) receive(comm string, data json.RawMessage, out *protocol.Output) (changed bool) {
	var message struct {
		Method string
		State  position
	}
	if json.Unmarshal(data, &message) != nil {
		return false
	}
	if message.Method == "request_state" {
		w.reloaded = true
		out.SendComm(comm, encodeState("update", w.models()[comm]))
		return false
	}
	i := slices.IndexFunc(w.controls, func(c *control) bool { return c.comm == comm })
	if i < 0 || message.Method != "update" {
		return false
	}
	c, value := w.controls[i], message.State.Value
	if c.isDropdown() {
		value = message.State.Index
	}
	if value == nil {
		return false
	}
	before := c.Value
	c.Value = max(c.Min, min(*value, c.Max))
	// The echo moves the control in the notebook's other open pages.
	out.SendComm(comm, encodeState("echo_update", c.position()))
	return c.Value != before
}

// setControls follows a redraw, in which one control may have changed the range or the kind of those
// after it. If it failed, those that it did not come to stay.
func (s *screen) setControls(w *widget, reached []output.Control, failed bool, out *protocol.Output) {
	s.mu.Lock()
	defer s.mu.Unlock()
	same := 0
	for same < min(len(reached), len(w.controls)) && reflect.DeepEqual(reached[same], w.controls[same].Control) {
		same++
	}
	if same == len(reached) && (failed || same == len(w.controls)) {
		return
	}
	old := slices.Clone(w.controls[same:])
	w.controls = append(w.controls[:same], openControls(reached[same:], out)...)
	out.SendComm(w.box, encodeState("update", w.boxModel()))
	closeControls(old, out)
}

func openControls(settings []output.Control, out *protocol.Output) (controls []*control) {
	for _, setting := range settings {
		c := &control{Control: setting}
		c.layout, c.style = openModel(out, c.layoutModel()), openModel(out, styleModel())
		c.comm = openModel(out, c.model())
		controls = append(controls, c)
	}
	return controls
}

func closeControls(controls []*control, out *protocol.Output) {
	for _, c := range controls {
		out.CloseComm(c.comm)
		out.CloseComm(c.style)
		out.CloseComm(c.layout)
	}
}

// captioned adds to a picture its settings, which a saved notebook may have nowhere else. It
// also says what to do if there is no Jupyter kernel behind them, as there is nobody to say it then.
func (w *widget) captioned(content output.Content) protocol.Bundle {
	var settings []string
	for _, c := range w.controls {
		settings = append(settings, c.setting())
	}
	caption := "Drawn for " + strings.Join(settings, ", ")
	markup := `<div style="font-size:12px;opacity:0.75">` + html.EscapeString(caption) + ". If a control is missing or does nothing, run its cell.</div>"
	if content.Markdown != "" && content.HTML == "" {
		content.Text += "\n" + caption
		content.Markdown += "\n\n" + markup
		return bundle(content)
	}
	return bundle(join([]output.Content{content, {Text: caption, HTML: markup}}))
}

func (w *widget) replace(picture protocol.Bundle, out *protocol.Output) {
	w.picture = picture
	out.Update(picture, w.display)
	if w.reloaded {
		out.SendComm(w.mirror, encodeState("update", w.mirrorModel()))
	}
}

// closeWidgets closes some, so that the worker can free what they draw from. It needs s.mu.
func (s *screen) closeWidgets(which func(*widget) bool) {
	s.widgets = slices.DeleteFunc(s.widgets, func(old *widget) bool {
		if !which(old) {
			return false
		}
		s.cell.out.CloseComm(old.box)
		s.cell.out.CloseComm(old.mirror)
		closeControls(old.controls, s.cell.out)
		s.released = append(s.released, old.number)
		return true
	})
}

// takeReleased returns the widgets that were closed since the last call.
func (s *screen) takeReleased() (numbers []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	numbers, s.released = s.released, nil
	return numbers
}

// showWidget shows a widget that the worker knows by a number, with its first picture.
func (s *screen) showWidget(number int, controls []output.Control, picture output.Content) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.captured != nil {
		s.captured.add(picture)
		return
	} else if s.cell == nil {
		return
	}
	s.cell.excerpt.display(size(picture), func() {
		out := s.cell.out
		// Where cells have no ids, the same label is the only sign that a cell was edited and run again.
		s.closeWidgets(func(old *widget) bool {
			return old.number <= number-pipe.MaxWidgets || !s.cell.hasID && !old.cell.hasID && old.cell != s.cell && old.controls[0].Label == controls[0].Label
		})
		w := &widget{cell: s.cell, number: number, controls: openControls(controls, out), display: rand.Text()}
		w.picture, w.mirror = w.captioned(picture), openModel(out, w.mirrorModel())
		w.box = openModel(out, w.boxModel())
		s.widgets = append(s.widgets, w)
		out.Display(protocol.Bundle{Text: w.standIn(), Widget: viewOf(w.box)}, "")
		out.Display(w.picture, w.display)
	})
}

func (s *screen) widget(comm string) (*widget, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.widgets, func(w *widget) bool {
		_, has := w.models()[comm]
		return has
	})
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
	s.released = nil
}
