package kernel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"slices"

	"warpbook/internal/cell/output"
	"warpbook/kernel/internal/pipe"
	"warpbook/protocol"
)

// widget is a control and the picture under it.
//
// The picture is an ordinary display, so that it is there in exports, in saved notebooks
// and in front ends without widgets. But a page that is reloaded forgets which output
// has which display id. So the control comes in a box with an output widget, the
// mirror, which is empty until a reload and takes the picture's place from then on.
type widget struct {
	output.Widget
	cell   *cellView
	number int // the worker's name for it, or 0 if that worker has ended
	value  int // a slider's value, or an option's index

	comms    [parts]string
	display  string // the picture's display id
	picture  protocol.Bundle
	reloaded bool
}

func (w *widget) isDropdown() bool { return len(w.Options) > 0 }

func (w *widget) setting() string {
	if w.isDropdown() {
		return w.Label + " = " + w.Options[w.value]
	}
	return fmt.Sprintf("%s = %d", w.Label, w.value)
}

// caption stands in for the control where the front end has no widgets.
func (w *widget) caption() string {
	kind := fmt.Sprintf("A slider from %d to %d", w.Min, w.Max)
	if w.isDropdown() {
		kind = fmt.Sprintf("A drop-down of %d options", len(w.Options))
	}
	return fmt.Sprintf("%s, starting at %s. It needs a running notebook with jupyterlab_widgets.", kind, w.setting())
}

// receive acts on a message from the front end, and reports whether the value changed.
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
		out.SendComm(comm, encodeState("update", w.model(part(slices.Index(w.comms[:], comm)))))
		return false
	}
	value, lowest, highest := message.State.Value, w.Min, w.Max
	if w.isDropdown() {
		value, lowest, highest = message.State.Index, 0, len(w.Options)-1
	}
	if comm != w.comms[controlPart] || message.Method != "update" || value == nil {
		return false
	}
	before := w.value
	w.value = max(lowest, min(*value, highest))
	// The echo moves the control in the notebook's other open pages.
	out.SendComm(comm, encodeState("echo_update", w.position()))
	return w.value != before
}

// redraw replaces the picture. It names the setting, which a saved notebook has nowhere else.
func (w *widget) redraw(content output.Content, out *protocol.Output) {
	footer := "Drawn for " + w.setting()
	markup := "<div><small>" + html.EscapeString(footer) + "</small></div>"
	if content.Markdown != "" && content.HTML == "" {
		content.Text += "\n" + footer
		content.Markdown += "\n\n" + markup
	} else {
		content = join([]output.Content{content, {Text: footer, HTML: markup}})
	}
	w.replace(bundle(content), out)
}

func (w *widget) replace(picture protocol.Bundle, out *protocol.Output) {
	w.picture = picture
	out.Update(picture, w.display)
	if w.reloaded {
		out.SendComm(w.comms[mirrorPart], encodeState("update", w.mirrorModel()))
	}
}

// closeWidgets closes some, so that the worker can free what they draw from. It needs s.mu.
func (s *screen) closeWidgets(which func(*widget) bool) {
	s.widgets = slices.DeleteFunc(s.widgets, func(old *widget) bool {
		if !which(old) {
			return false
		}
		for _, comm := range slices.Backward(old.comms[:]) {
			s.cell.out.CloseComm(comm)
		}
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

// showWidget needs s.mu.
func (s *screen) showWidget(content output.Content, number int) {
	out := s.cell.out
	// Where cells have no ids, the same label is the only sign that a cell was edited and run again.
	s.closeWidgets(func(old *widget) bool {
		return old.number <= number-pipe.MaxWidgets || !s.cell.hasID && !old.cell.hasID && old.cell != s.cell && old.Label == content.Widget.Label
	})
	w := &widget{Widget: *content.Widget, cell: s.cell, number: number, display: rand.Text(), picture: bundle(content)}
	if !w.isDropdown() {
		w.value = w.Min
	}
	for p := range parts {
		w.comms[p] = openModel(out, w.model(p))
	}
	s.widgets = append(s.widgets, w)
	out.Display(protocol.Bundle{Text: w.caption(), Widget: viewOf(w.comms[boxPart])}, "")
	out.Display(w.picture, w.display)
}

func (s *screen) widget(comm string) (*widget, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.widgets, func(w *widget) bool { return slices.Contains(w.comms[:], comm) })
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
