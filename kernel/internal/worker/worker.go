// Package worker is the process in which cells run. It holds every variable and nothing
// else, so whatever a cell does to it, the supervisor can start another.
package worker

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"
	"weak"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
	"warpbook/kernel/internal/forge"
	"warpbook/kernel/internal/pipe"
	"warpbook/kernel/internal/session"
)

type worker struct {
	session *session.Session
	memory  *memoryGuard
	remarks []string // for the first cell to show

	sending sync.Mutex
	events  *gob.Encoder
	streams [2]stream // stdout and stderr
	marker  []byte

	asking   sync.Mutex
	question int
	answers  chan pipe.Request

	mu       sync.Mutex
	cell     context.Context
	reported map[reportKey]bool
	told     map[weak.Pointer[record.Launch]]bool // all their findings were shown
	widgets  map[int]*output.Widget
	widget   int // the number of the latest

	progress     string // the label on the progress line, if there is one
	progressTime time.Time
}

// job is a request with the context that an interrupt cancels.
type job struct {
	pipe.Request
	ctx context.Context
}

// Run serves the supervisor that started this process, and exits when it is gone.
func Run(encodedSetup string) {
	var setup pipe.Setup
	if err := json.Unmarshal([]byte(encodedSetup), &setup); err != nil {
		log.Fatalf("%s is for Warpbook's own use; unset it", pipe.Variable)
	}
	if err := forge.Verify(); err != nil {
		die(os.Stderr, err.Error())
	}
	// Jupyter signals the whole process group, and the supervisor passes it on in order.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)

	crashReport := os.Stderr
	os.Stderr = pipe.Inherit(setup.Stderr, "/dev/stderr")

	w := &worker{
		events:   gob.NewEncoder(pipe.Inherit(setup.Events, "events")),
		marker:   setup.Marker(),
		answers:  make(chan pipe.Request, 16),
		cell:     context.Background(),
		reported: map[reportKey]bool{},
		told:     map[weak.Pointer[record.Launch]]bool{},
		widgets:  map[int]*output.Widget{},
	}
	for i, variable := range []**os.File{&os.Stdout, &os.Stderr} {
		var err error
		if w.streams[i], err = newStream(variable); err != nil {
			die(crashReport, err.Error())
		}
	}
	w.memory, w.remarks = applyLimits(crashReport)
	w.session = session.New(w)
	host.Attach(w)

	jobs := make(chan job, 1)
	go w.listen(gob.NewDecoder(pipe.Inherit(setup.Requests, "requests")), jobs)
	// The first cell is slow, so have it over with while the front end connects.
	_, _ = w.session.Execute(context.Background(), 0, "")
	for j := range jobs {
		w.release(j.Release)
		done := w.perform(j)
		w.memory.check()
		done.Kind, done.MaxLines = pipe.Done, os.Getenv(pipe.LinesVariable)
		w.emit(done)
	}
}

// die ends the process as the Go runtime does, whose report the supervisor shows in the cell.
func die(crashReport io.Writer, cause string) {
	fmt.Fprintf(crashReport, "\nfatal error: %s\n", cause)
	os.Exit(2)
}

func (w *worker) listen(requests *gob.Decoder, jobs chan<- job) {
	interrupt := func() {}
	for {
		var request pipe.Request
		if requests.Decode(&request) != nil {
			os.Exit(0)
		}
		switch request.Op {
		case pipe.Interrupt:
			interrupt()
		case pipe.Input:
			select {
			case w.answers <- request:
			default: // answers that came too late have piled up
			}
		default:
			// Only an interrupt cancels it: a cell may leave work running.
			ctx, cancel := context.WithCancel(context.Background())
			interrupt = cancel
			jobs <- job{request, ctx}
		}
	}
}

func (w *worker) perform(j job) pipe.Event {
	switch j.Op {
	case pipe.Execute:
		w.begin(j.ctx)
		value, failure := w.session.Execute(j.ctx, j.Number, j.Text)
		if failure == nil && value != nil && value.Widget != nil {
			return outcome(nil, w.session.Call(j.ctx, func() { w.showWidget(value.Widget) }))
		}
		return outcome(value, failure)
	case pipe.Evaluate:
		w.begin(j.ctx)
		return outcome(w.session.Evaluate(j.ctx, j.Text))
	case pipe.Redraw:
		w.begin(j.ctx)
		return w.redraw(j)
	}
	return w.assist(j.Request)
}

func (w *worker) begin(cell context.Context) {
	w.mu.Lock()
	w.cell, w.progress, w.progressTime = cell, "", time.Now()
	clear(w.reported)
	clear(w.told)
	w.mu.Unlock()
	for _, s := range w.streams {
		s.reopen()
	}
	for _, remark := range w.remarks {
		w.Notice(remark)
	}
	w.remarks = nil
}

func outcome(value *output.Content, failure *session.Error) pipe.Event {
	switch {
	case failure != nil:
		return pipe.Event{Answer: pipe.Answer{Failure: &pipe.Failure{
			Name: failure.Name, Message: failure.Message, Traceback: failure.Traceback,
		}}}
	case value == nil:
		return pipe.Event{}
	}
	return pipe.Event{Content: *value}
}

// assist answers the editor. A bug here must not cost the user's variables.
func (w *worker) assist(request pipe.Request) (done pipe.Event) {
	defer func() {
		if cause := recover(); cause != nil {
			done = pipe.Event{Answer: pipe.Answer{Failure: &pipe.Failure{Message: fmt.Sprint(cause)}}}
		}
	}()
	switch request.Op {
	case pipe.Complete:
		completion := w.session.Complete(request.Text, request.Number)
		done.Start, done.End = completion.Start, completion.End
		for _, m := range completion.Matches {
			done.Matches = append(done.Matches, pipe.Match{Text: m.Text, Kind: m.Kind, Signature: m.Signature})
		}
	case pipe.Inspect:
		if help, found := w.session.Inspect(request.Text, request.Number); found {
			done.Text = help
		}
	case pipe.IsComplete:
		done.Text, done.Indent = w.session.IsComplete(request.Text)
	}
	return done
}

func (w *worker) emit(event pipe.Event) {
	w.sending.Lock()
	defer w.sending.Unlock()
	for _, s := range w.streams {
		if _, err := s.own.Write(w.marker); err != nil {
			os.Exit(1)
		}
	}
	if w.events.Encode(event) != nil {
		os.Exit(1)
	}
}
