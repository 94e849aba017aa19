package kernel

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"warpbook/internal/plural"
	"warpbook/kernel/internal/pipe"
	"warpbook/protocol"
)

// defaultLines is how much of a cell's start is shown. A page that is sent much more is
// too busy drawing it to notice Stop.
const defaultLines = 5000

// quota is an amount of output. A picture is an output, and so is each run of text on one stream.
type quota struct{ lines, bytes, outputs, pictureBytes int }

// quotaOf returns the quota for a number of lines. The others are in proportion.
func quotaOf(lines int) quota { return quota{lines, 100 * lines, max(1, lines/25), lines << 13} }

const tailLines = 200

// noteInterval is how often the note is brought up to date while the cell goes on.
const noteInterval = time.Second

// excerpt passes on the start and the end of a cell's output, with a note for what lies
// between. Its methods need the lock that it is given.
type excerpt struct {
	out    *protocol.Output
	lock   sync.Locker
	frames *frames
	lines  int // the limit, or 0 for none

	left   quota  // of the start
	stream string // that was printed to last, or "" after a picture
	full   bool

	tail     []piece
	dropped  quota
	note     string      // its display id, once it is shown
	updating *time.Timer // set while the note is out of date
}

// piece is text on a stream, or else an output of some size that show sends.
type piece struct {
	stream string
	text   []byte
	show   func()
	size   int
}

func newExcerpt(out *protocol.Output, lock sync.Locker, lines int) *excerpt {
	f := &frames{lock: lock, free: freeFrames, updates: map[string]func(){}}
	if lines == 0 {
		f.free = -1
	}
	return &excerpt{out: out, lock: lock, frames: f, lines: lines, left: quotaOf(lines)}
}

// clear removes the output so far, and starts the count anew.
func (e *excerpt) clear() {
	*e = excerpt{out: e.out, lock: e.lock, frames: e.frames, lines: e.lines, left: quotaOf(e.lines)}
	e.frames.clear(e.out.Clear)
}

func (e *excerpt) print(stream string, text []byte) {
	fits := len(text)
	if e.lines > 0 {
		fits = e.take(stream, text)
	}
	if start := bytes.Clone(text[:fits]); fits > 0 {
		e.frames.add(func() { e.out.Print(stream, start) })
	}
	if fits < len(text) {
		e.hold(piece{stream: stream, text: text[fits:]})
	}
}

// take returns how many bytes of text belong to the start.
func (e *excerpt) take(stream string, text []byte) (fits int) {
	if stream != e.stream {
		e.stream = stream
		e.left.outputs--
	}
	if e.full || e.left.outputs < 0 {
		return 0
	}
	for line := range bytes.Lines(text) {
		if e.left.lines == 0 || len(line) > e.left.bytes {
			if e.left.lines > 0 && e.left.lines == e.lines { // one long line: its start is all there is
				for fits += e.left.bytes; fits > 0 && !utf8.RuneStart(text[fits]); {
					fits--
				}
			}
			break
		}
		fits, e.left.bytes = fits+len(line), e.left.bytes-len(line)
		e.left.lines -= bytes.Count(line[len(line)-1:], newline)
	}
	return fits
}

var newline = []byte("\n")

// display calls show now, later or never.
func (e *excerpt) display(size int, show func()) {
	if e.lines > 0 && (e.full || e.left.outputs <= 0 || e.left.pictureBytes <= 0) {
		e.hold(piece{show: show, size: size})
		return
	}
	e.stream, e.left.outputs, e.left.pictureBytes = "", e.left.outputs-1, e.left.pictureBytes-size
	e.frames.add(show)
}

func (e *excerpt) hold(p piece) {
	if last := len(e.tail) - 1; p.show == nil && last >= 0 && e.tail[last].stream == p.stream {
		e.tail[last].text = append(e.tail[last].text, p.text...)
	} else {
		p.text = bytes.Clone(p.text)
		e.tail = append(e.tail, p)
	}
	e.full = true
	e.trim()
	if e.updating == nil {
		var timer *time.Timer
		timer = time.AfterFunc(noteInterval, func() {
			e.lock.Lock()
			defer e.lock.Unlock()
			if e.updating == timer {
				e.updating = nil
				e.showNote(e.interim())
			}
		})
		e.updating = timer
	}
}

// trim drops from the tail what is no longer among the last.
func (e *excerpt) trim() {
	room, first := quotaOf(tailLines), len(e.tail)
	for whole := true; whole && first > 0 && room.outputs > 0 && room.pictureBytes > 0; room.outputs-- {
		first--
		p := &e.tail[first]
		start := startOfEnd(p.text, room)
		e.dropped.add(piece{text: p.text[:start]})
		p.text, whole = p.text[start:], start == 0
		room.lines, room.bytes, room.pictureBytes = room.lines-bytes.Count(p.text, newline), room.bytes-len(p.text), room.pictureBytes-p.size
	}
	for _, p := range e.tail[:first] {
		e.dropped.add(p)
	}
	e.tail = slices.Delete(e.tail, 0, first)
}

// startOfEnd returns where the last lines of text that fit begin, or the end of one line that does not.
func startOfEnd(text []byte, room quota) int {
	start := len(text)
	for lines := 0; start > 0 && lines < room.lines; lines++ {
		previous := bytes.LastIndexByte(text[:start-1], '\n') + 1
		if len(text)-previous > room.bytes {
			if lines == 0 {
				for start = len(text) - room.bytes; start < len(text) && !utf8.RuneStart(text[start]); {
					start++
				}
			}
			break
		}
		start = previous
	}
	return start
}

func (q *quota) add(p piece) {
	if q.lines, q.bytes = q.lines+bytes.Count(p.text, newline), q.bytes+len(p.text); p.show != nil {
		q.outputs++
	}
}

func (q quota) String() string {
	var amounts []string
	if q.bytes > 0 {
		amounts = append(amounts, fmt.Sprintf("%s (%s)", plural.Count(q.lines, "line"), plural.Count(q.bytes, "byte")))
	}
	if q.outputs > 0 {
		amounts = append(amounts, plural.Count(q.outputs, "output"))
	}
	return strings.Join(amounts, " and ")
}

func (e *excerpt) advice() string {
	return fmt.Sprintf("A page cannot draw much more. To see more, run os.Setenv(%q, \"%d\") in a cell before this one.", pipe.LinesVariable, 10*e.lines)
}

// interim is the note while more may come.
func (e *excerpt) interim() string {
	all := e.dropped
	var latest []byte
	for _, p := range e.tail {
		if all.add(p); p.show == nil {
			latest = bytes.TrimRight(p.text, "\r\n")
		}
	}
	text := fmt.Sprintf("… Not shown so far: %s. %s", all, e.advice())
	if latest = latest[bytes.LastIndexAny(latest, "\r\n")+1:]; len(latest) > 0 {
		text += fmt.Sprintf("\nThe latest line: %.200s", latest)
	}
	return text
}

func (e *excerpt) showNote(text string) {
	if e.frames.flush(); e.note != "" {
		e.out.Update(protocol.Bundle{Text: text}, e.note)
	} else if text != "" {
		e.note = rand.Text()
		e.out.Display(protocol.Bundle{Text: text}, e.note)
	}
}

// flush shows the end, when the cell is over or asks for input.
func (e *excerpt) flush() {
	if e.dropped == (quota{}) {
		e.showNote("")
	} else {
		e.showNote(fmt.Sprintf("… Left out here: %s. %s", e.dropped, e.advice()))
	}
	for _, p := range e.tail {
		if p.show != nil {
			p.show()
		} else {
			e.out.Print(p.stream, p.text)
		}
	}
	e.frames.flush()
	e.tail, e.dropped, e.note, e.updating = nil, quota{}, "", nil
}
