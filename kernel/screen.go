package kernel

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"warpbook/internal/cell/output"
	"warpbook/kernel/internal/pipe"
	"warpbook/protocol"
)

// maxShown is the size of the largest output. Jupyter can neither pass on nor save much more.
const maxShown = 32 << 20

// screen is what the front end shows. It sends a worker's output to the cell that is
// running or, when none is, to the last one.
type screen struct {
	mu       sync.Mutex
	cell     *cellView // nil before the first cell
	captured *drawing  // takes the output in place of the cell while a widget draws
	slots    map[string]slot
	widgets  []*widget
	released []int // closed widgets that the worker has yet to hear of

	defaultLines, lines int // of a cell's excerpt
	linesSetting        string
}

// cellView is one run of a cell.
type cellView struct {
	out     *protocol.Output
	excerpt *excerpt
	hasID   bool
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

func newScreen(defaultLines int) *screen {
	s := &screen{slots: map[string]slot{}, defaultLines: defaultLines}
	s.lines, _ = s.parseLines(os.Getenv(pipe.LinesVariable))
	return s
}

func (s *screen) parseLines(setting string) (lines int, ok bool) {
	if n, err := strconv.ParseUint(strings.TrimSpace(setting), 10, 31); err == nil {
		return int(n), true
	}
	return s.defaultLines, setting == ""
}

// setLines takes the worker's value of the variable, for the cells that follow.
func (s *screen) setLines(setting string) {
	lines, ok := s.parseLines(setting)
	if !ok && setting != s.linesSetting {
		s.notice(fmt.Sprintf("%s=%q is ignored: it must be a number of lines, or 0 for no limit.", pipe.LinesVariable, setting))
	}
	s.lines, s.linesSetting = lines, setting
}

// begin directs output to a cell, and returns a function to call when it has ended.
func (s *screen) begin(ctx context.Context, cell protocol.Cell, out *protocol.Output) (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.cell
	view := &cellView{out: out, excerpt: newExcerpt(out, &s.mu, s.lines), hasID: cell.ID != "", key: cmp.Or(cell.ID, cell.Code), running: ctx}
	s.cell = view
	s.closeWidgets(func(w *widget) bool { return w.cell.key == view.key })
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
		s.cell.excerpt.print(stream, text)
	}
}

func (s *screen) notice(text string) { s.show(output.Content{Text: text}) }

func (s *screen) show(content output.Content) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.captured != nil:
		s.captured.add(content)
	case s.cell == nil:
	case content.Clear:
		s.cell.excerpt.clear()
		s.cell.clears++
		s.cell.progressID, s.cell.progressSeen = "", false
		s.closeWidgets(func(w *widget) bool { return w.cell == s.cell })
	case content.Slot != "" && s.updateSlot(content):
	case content.Slot != "" || !isEmpty(content):
		s.cell.excerpt.display(size(content), func() { s.add(content) })
	}
}

// add makes a new output. It needs s.mu.
func (s *screen) add(content output.Content) {
	switch {
	case content.Slot == "":
		s.cell.out.Display(bundle(content), "")
	case !s.updateSlot(content):
		at := slot{id: rand.Text(), cell: s.cell, clears: s.cell.clears}
		s.slots[content.Slot] = at
		s.cell.out.Display(bundle(content), at.id)
	}
}

// result shows a cell's value. Only a display can be replaced later, so what may change is one.
func (s *screen) result(content output.Content) {
	isDisplay := content.Clear || content.Slot != "" || isEmpty(content)
	if isDisplay {
		s.show(content)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cell.excerpt.flush(); !isDisplay {
		s.cell.out.Result(bundle(content))
	}
}

// updateSlot replaces what a slot shows, and reports whether that was still to be seen.
func (s *screen) updateSlot(content output.Content) bool {
	at, known := s.slots[content.Slot]
	rerun := known && at.cell != s.cell && at.cell.key == s.cell.key
	if !known || rerun || at.clears != at.cell.clears {
		return false
	}
	out := s.cell.out
	s.cell.excerpt.frames.update(content.Slot, func() { out.Update(bundle(content), at.id) })
	return true
}

func (s *screen) progress(label string, done, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.cell
	switch {
	case view == nil || view.ended && s.captured != nil:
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
	if running {
		view.excerpt.flush() // the prompt is in it
	}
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
