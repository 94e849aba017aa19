package kernel

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"

	"warpbook/internal/cell/output"
	"warpbook/protocol"
)

// maxShown is the size of the largest output. Jupyter can neither pass on nor save much more.
const maxShown = 32 << 20

// screen is what the front end shows. It sends a worker's output to the cell that is
// running or, when none is, to the last one.
type screen struct {
	mu       sync.Mutex
	cell     *cellView // nil before the first cell
	captured *drawing  // takes the output in place of the cell while a widget redraws
	slots    map[string]slot
	widgets  []*widget
}

// cellView is one run of a cell.
type cellView struct {
	out *protocol.Output
	// key is the same for each run of a notebook's cell, as far as can be told.
	key string
	// running is cancelled by an interrupt, and when the cell ends.
	running context.Context
	ended   bool
	// clears counts how often the output was cleared, which removes the displays in it.
	clears       int
	progressID   string
	progressSeen bool // the progress line is not blank
}

// slot is where a named output stands.
type slot struct {
	id     string
	cell   *cellView
	clears int
}

func newScreen() *screen { return &screen{slots: map[string]slot{}} }

// begin directs output to a cell, and returns a function to call when it has ended.
func (s *screen) begin(ctx context.Context, cell protocol.Cell, out *protocol.Output) (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.cell
	view := &cellView{out: out, key: cmp.Or(cell.ID, cell.Code), running: ctx}
	s.cell = view
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		view.ended = true
		view.blankProgress()
		if cell.Number == 0 && previous != nil { // the front end's own request, which nobody looks at
			s.cell = previous
		}
	}
}

func (s *screen) print(stream string, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(text) == 0:
	case s.captured != nil:
		s.captured.print(text)
	case s.cell != nil:
		s.cell.out.Print(stream, text)
	}
}

func (s *screen) notice(text string) { s.show(output.Content{Text: text}, 0) }

// show displays content. If it has a widget, the worker knows that by widgetNumber.
func (s *screen) show(content output.Content, widgetNumber int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.captured != nil:
		s.captured.add(content)
	case s.cell == nil:
	case content.Clear:
		s.cell.out.Clear()
		s.cell.clears++
		s.cell.progressID, s.cell.progressSeen = "", false
	case content.Widget != nil:
		s.showWidget(content, widgetNumber)
	case content.Slot != "":
		s.showInSlot(content)
	case !isEmpty(content):
		s.cell.out.Display(bundle(content), "")
	}
}

// result shows a cell's value. Only a display can be replaced later, so what may change is one.
func (s *screen) result(content output.Content, widgetNumber int) {
	if content.Clear || content.Widget != nil || content.Slot != "" || isEmpty(content) {
		s.show(content, widgetNumber)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cell.out.Result(bundle(content))
}

func (s *screen) showInSlot(content output.Content) {
	at, known := s.slots[content.Slot]
	rerun := known && at.cell != s.cell && at.cell.key == s.cell.key
	if known && !rerun && at.clears == at.cell.clears {
		s.cell.out.Update(bundle(content), at.id)
		return
	}
	at = slot{id: rand.Text(), cell: s.cell, clears: s.cell.clears}
	s.slots[content.Slot] = at
	s.cell.out.Display(bundle(content), at.id)
}

func (s *screen) progress(label string, done, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.cell
	switch {
	case view == nil || s.captured != nil:
	case done >= total:
		view.blankProgress()
	case view.progressID == "":
		view.progressID, view.progressSeen = rand.Text(), true
		view.out.Display(progressLine(label, done, total), view.progressID)
	default:
		view.progressSeen = true
		view.out.Update(progressLine(label, done, total), view.progressID)
	}
}

func (v *cellView) blankProgress() {
	if v.progressSeen {
		v.progressSeen = false
		v.out.Update(protocol.Bundle{}, v.progressID)
	}
}

func progressLine(label string, done, total int) protocol.Bundle {
	const width = 20
	part := max(0, float64(done)/float64(max(total, 1)))
	filled := int(part * width)
	bar := strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
	return protocol.Bundle{Text: fmt.Sprintf("%s %s %d of %d", label, bar, done, total)}
}

// input asks the user of the running cell for a line.
func (s *screen) input() (string, error) {
	s.mu.Lock()
	view := s.cell
	running := view != nil && !view.ended
	s.mu.Unlock()
	if !running {
		return "", io.EOF
	}
	line, err := view.out.Input(view.running)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && view.ended { // a goroutine that the cell left behind was asking
		return "", io.EOF
	}
	return line, err
}

func isEmpty(c output.Content) bool { return size(c) == 0 }

func size(c output.Content) int { return len(c.Text) + len(c.HTML) + len(c.Markdown) + len(c.PNG) }

func bundle(c output.Content) protocol.Bundle {
	if size(c) > maxShown {
		return protocol.Bundle{Text: fmt.Sprintf("An output of %d MiB is not shown: the limit is %d MiB.", size(c)>>20, maxShown>>20)}
	}
	return protocol.Bundle{Text: c.Text, HTML: c.HTML, Markdown: c.Markdown, PNG: c.PNG}
}
