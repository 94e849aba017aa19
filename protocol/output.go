package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	flushDelay = 50 * time.Millisecond
	maxBatch   = 128 << 10
	maxBatches = 64
	// maxPrinted bytes are sent for one cell. A browser freezes on much more.
	maxPrinted = 8 << 20
)

// Output sends what one request shows, in the order of the calls. Its methods may be
// called from any goroutine. They wait when output comes faster than Jupyter passes it on.
type Output struct {
	server  *Server
	request *request

	mu          sync.Mutex
	interrupted <-chan struct{} // nil once the request is answered
	silent      bool
	canAsk      bool
	count       int
	result      *string
	batches     []*batch // text not yet sent
	flushing    *time.Timer
	printed     int
	dropped     bool
}

type batch struct {
	stream string
	text   []byte
}

type displayContent struct {
	Count     *int              `json:"execution_count,omitempty"`
	Data      Bundle            `json:"data"`
	Metadata  struct{}          `json:"metadata"`
	Transient map[string]string `json:"transient,omitempty"`
}

func newOutput(ctx context.Context, s *Server, r *request) *Output {
	return &Output{server: s, request: r, interrupted: ctx.Done()}
}

// Print writes to "stdout" or "stderr". The text must not end inside a character.
func (o *Output) Print(stream string, text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(text) > 0 && !o.silent && o.printed <= maxPrinted {
		if o.printed == maxPrinted {
			o.printed++
			note := fmt.Sprintf("This cell printed more than %d MiB. The rest is not shown; the cell goes on.", maxPrinted>>20)
			o.send("display_data", displayContent{Data: Bundle{Text: note}})
			return
		}
		n := min(len(text), maxBatch, maxPrinted-o.printed)
		o.printed += n
		for end := min(len(text), n+utf8.UTFMax); n < end && !utf8.RuneStart(text[n]); {
			n++
		}
		o.buffer(stream, text[:n])
		text = text[n:]
	}
}

func (o *Output) buffer(stream string, text []byte) {
	if len(o.batches) == 0 || o.batches[len(o.batches)-1].stream != stream {
		o.batches = append(o.batches, &batch{stream: stream})
	}
	last := o.batches[len(o.batches)-1]
	last.text = append(last.text, text...)
	if len(last.text) >= maxBatch || len(o.batches) == maxBatches {
		o.flush()
	} else if o.flushing == nil {
		o.flushing = time.AfterFunc(flushDelay, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.flush()
		})
	}
}

// Display shows data. With an id, [Output.Update] can replace it later.
func (o *Output) Display(data Bundle, id string) { o.display("display_data", data, id) }

// Update replaces what was displayed with this id, in whichever cell that was.
func (o *Output) Update(data Bundle, id string) { o.display("update_display_data", data, id) }

func (o *Output) display(kind string, data Bundle, id string) {
	content := displayContent{Data: data}
	if id != "" {
		content.Transient = map[string]string{"display_id": id}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send(kind, content)
}

// Result shows the value of the cell.
func (o *Output) Result(data Bundle) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.result = &data.Text
	o.send("execute_result", displayContent{Count: &o.count, Data: data})
}

// Clear clears the cell's output when the next output arrives, so that it does not flicker.
func (o *Output) Clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send("clear_output", map[string]bool{"wait": true})
}

// Input asks the user for a line. It returns io.EOF if the front end cannot ask, if
// the request has been answered, or if the user sends Ctrl-D.
func (o *Output) Input(ctx context.Context) (string, error) {
	o.mu.Lock()
	o.flush()
	canAsk := o.canAsk
	o.mu.Unlock()
	if !canAsk {
		return "", io.EOF
	}
	s, r := o.server, o.request
	question := struct {
		Prompt   string `json:"prompt"`
		Password bool   `json:"password"`
	}{}
	for len(s.inputs) > 0 {
		<-s.inputs // answers to questions that were interrupted
	}
	_, frames := s.session.Encode(r.Route, "input_request", r.Header, nil, question)
	for attempt := 0; !s.sockets[stdin].Send(r.sender, frames); attempt++ {
		if attempt == 50 || ctx.Err() != nil { // the client may still be connecting
			return "", io.EOF
		}
		time.Sleep(20 * time.Millisecond)
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case reply := <-s.inputs:
		var answer struct {
			Value string `json:"value"`
		}
		if json.Unmarshal(reply.Content, &answer) != nil || answer.Value == "\x04" {
			return "", io.EOF
		}
		return answer.Value, nil
	}
}

func (o *Output) begin(content executeRequest, count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.silent, o.canAsk, o.count = content.Silent, content.AllowStdin, count
	o.send("execute_input", struct {
		Code  string `json:"code"`
		Count int    `json:"execution_count"`
	}{content.Code, count})
}

// fail is never held back or dropped: the pacer leaves room for it.
func (o *Output) fail(e *Error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	if o.dropped {
		const note = "Output that was still waiting to be shown was dropped at the interrupt."
		o.publish(o.encode("display_data", nil, displayContent{Data: Bundle{Text: note}}))
	}
	if !o.silent {
		o.publish(o.encode("error", nil, e))
	}
}

func (o *Output) resultText() *string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.result
}

func (o *Output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	o.interrupted, o.canAsk = nil, false
}

func (o *Output) status(state string) {
	o.publish(o.encode("status", nil, map[string]string{"execution_state": state}))
}

// The methods below need o.mu, except for encode and publish.

func (o *Output) send(kind string, content any) {
	o.flush()
	if !o.silent && o.admit(0) {
		o.publish(o.encode(kind, nil, content))
	}
}

func (o *Output) admit(streamBytes int) bool {
	admitted := o.server.pace.admit(o.interrupted, streamBytes)
	o.dropped = o.dropped || !admitted
	return admitted
}

func (o *Output) flush() {
	if o.flushing != nil {
		o.flushing.Stop()
		o.flushing = nil
	}
	for _, b := range o.batches {
		frames := o.encode("stream", nil, map[string]string{"name": b.stream, "text": string(b.text)})
		size := 0
		for _, frame := range frames {
			size += len(frame)
		}
		if o.admit(size) {
			o.publish(frames)
		}
	}
	o.batches = nil
}

func (o *Output) encode(kind string, metadata, content any) [][]byte {
	_, frames := o.server.session.Encode([][]byte{[]byte(kind)}, kind, o.request.Header, metadata, content)
	return frames
}

func (o *Output) publish(frames [][]byte) { o.server.sockets[iopub].Broadcast(frames) }
