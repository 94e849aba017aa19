package kernel

import (
	"bytes"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// stream passes on what a worker prints, and stops at each marker until the event that
// it stands for has been dealt with. Package pipe has the reason.
type stream struct {
	marker []byte
	print  func([]byte)

	atMarker, resumed chan struct{}
	draining, ended   chan struct{}
}

func follow(pipe io.Reader, marker []byte, print func([]byte)) *stream {
	s := &stream{
		marker: marker, print: print,
		atMarker: make(chan struct{}), resumed: make(chan struct{}, 1),
		draining: make(chan struct{}), ended: make(chan struct{}),
	}
	go s.copy(pipe)
	return s
}

func (s *stream) copy(pipe io.Reader) {
	defer close(s.ended)
	buffer := make([]byte, 64<<10)
	held := 0
	for {
		n, err := pipe.Read(buffer[held:])
		text := buffer[:held+n]
		for {
			before, after, found := bytes.Cut(text, s.marker)
			if !found {
				break
			}
			s.print(before)
			s.pause()
			text = after
		}
		if err != nil {
			s.print(text)
			return
		}
		whole := len(text) - s.unfinished(text)
		s.print(text[:whole])
		held = copy(buffer, text[whole:])
	}
}

// unfinished returns how many bytes at the end of text begin a marker or a character.
func (s *stream) unfinished(text []byte) int {
	for n := 1; n <= min(len(text), len(s.marker)); n++ {
		tail := text[len(text)-n:]
		if bytes.HasPrefix(s.marker, tail) || n < utf8.UTFMax && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

func (s *stream) pause() {
	select {
	case s.atMarker <- struct{}{}:
		<-s.resumed
	case <-s.draining:
	}
}

func (s *stream) awaitMarker() {
	select {
	case <-s.atMarker:
	case <-s.ended:
	}
}

func (s *stream) resume() {
	select {
	case s.resumed <- struct{}{}:
	case <-s.ended:
	}
}

// drain lets the rest through, now that no more events will come.
func (s *stream) drain(patience time.Duration) {
	close(s.draining)
	select {
	case <-s.ended:
	case <-time.After(patience):
	}
}

// crashReport takes a worker's standard error, where the Go runtime says why it gave
// up. Users get the one line that names the cause: the stacks are the interpreter's.
type crashReport struct {
	log    io.Writer // may be nil
	logged int
	line   []byte
	cause  string
}

func (c *crashReport) Write(data []byte) (int, error) {
	const maxLogged, maxLine = 16 << 10, 1 << 10
	if n := min(len(data), maxLogged-c.logged); c.log != nil && n > 0 {
		c.logged += n
		_, _ = c.log.Write(data[:n])
	}
	for _, b := range data {
		if b == '\n' {
			c.consider(string(c.line))
			c.line = c.line[:0]
		} else if len(c.line) < maxLine {
			c.line = append(c.line, b)
		}
	}
	return len(data), nil
}

func (c *crashReport) consider(line string) {
	for _, prefix := range []string{"fatal error: ", "panic: ", "SIG"} {
		if c.cause == "" && strings.HasPrefix(line, prefix) {
			c.cause = strings.Replace(line, "runtime: ", "", 1)
		}
	}
}
