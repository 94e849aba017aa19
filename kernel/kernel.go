// Package kernel is Warpbook's Jupyter kernel: it runs Go cells for a [protocol.Server].
//
// It is two processes. The supervisor holds the sockets and what the front end shows.
// The worker, a second copy of the same executable, runs the cells. Some faults of a Go
// program cannot be caught, such as concurrent map writes or running out of memory;
// they end the worker, which costs the variables and never the connection.
//
// Cells are not a sandbox: they can do all that the user can.
package kernel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"warpbook/internal/version"
	"warpbook/kernel/internal/pipe"
	"warpbook/kernel/internal/worker"
	"warpbook/protocol"
)

// Options configure a Jupyter kernel. The zero value works.
type Options struct {
	Dir string    // the cells' working directory; the process's own if empty
	Log io.Writer // takes the Go runtime's report when a worker crashes
}

// RunWorker runs cells and never returns if this process was started as a worker.
// Otherwise it returns at once. A program that calls [Serve] or [Start] must call it
// first thing in main, or in TestMain.
func RunWorker() {
	if setup := os.Getenv(pipe.Variable); setup != "" {
		_ = os.Unsetenv(pipe.Variable)
		worker.Run(setup)
	}
}

// Serve answers the server's clients until one asks for a shutdown or ctx is cancelled.
// No worker is left when it returns.
func Serve(ctx context.Context, server *protocol.Server, options Options) {
	serve(ctx, server, options, defaultLines)
}

func serve(ctx context.Context, server *protocol.Server, options Options, lines int) {
	s := &supervisor{options: options, screen: newScreen(lines)}
	defer s.close()
	_, _ = s.ready() // if it fails, so will the first cell, where the user can see why
	server.Serve(ctx, s)
}

// Start serves a new Jupyter kernel on loopback and returns a client of it. Calling
// stop, or cancelling ctx, ends both. No page draws its output, so long output is not cut
// unless WARPBOOK_MAX_LINES says so.
func Start(ctx context.Context, options Options) (client *protocol.Client, stop func(), err error) {
	server, err := protocol.Listen(protocol.Connection{IP: "127.0.0.1", Key: rand.Text()})
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { serve(ctx, server, options, 0) })
	client, err = protocol.Dial(ctx, server.Connection())
	if err != nil {
		cancel()
		serving.Wait()
		return nil, nil, err
	}
	return client, func() {
		cancel()
		serving.Wait()
		client.Close()
	}, nil
}

// supervisor is the protocol.Kernel. It passes each request to the worker.
type supervisor struct {
	options Options
	screen  *screen

	hasVariables bool   // the worker has run a cell
	unreported   string // why variables were lost while no cell ran

	mu     sync.Mutex
	worker *process
	closed bool
}

// ready returns a live worker, starting one if need be.
func (s *supervisor) ready() (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the Jupyter kernel is shutting down")
	}
	if s.worker != nil && !s.worker.alive() {
		s.forget(s.worker.causeOfDeath())
	}
	var err error
	if s.worker == nil {
		s.worker, err = startWorker(s.options, s.screen)
	}
	return s.worker, err
}

// forget gives up a dead worker. It needs s.mu.
func (s *supervisor) forget(cause string) {
	if s.hasVariables {
		s.unreported = cause
	}
	s.worker, s.hasVariables = nil, false
	s.screen.orphanWidgets()
}

func (s *supervisor) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.worker != nil {
		s.worker.kill()
		<-s.worker.dead
	}
}

const variablesLost = "All variables and functions were lost. Run the cells that define them again."

func (s *supervisor) call(ctx context.Context, request pipe.Request) (pipe.Event, *protocol.Error) {
	p, err := s.ready()
	if err != nil {
		return pipe.Event{}, protocol.NewError("FatalError", "cannot start the process that runs cells: "+err.Error())
	}
	if request.Op == pipe.Execute {
		if s.unreported != "" {
			s.screen.notice(fmt.Sprintf("Since the last cell, the process that runs cells has ended: %s\n%s", s.unreported, variablesLost))
		}
		s.unreported, s.hasVariables = "", true
	}
	request.Release = s.screen.takeReleased()
	answer, death := p.call(ctx, request)
	if death != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hasVariables = s.hasVariables && request.Op != pipe.Execute // a cell reports the loss itself
		s.forget(death)
		return answer, protocol.NewError("FatalError", fmt.Sprintf("The process that runs cells has ended: %s\n%s%s", death, advice(death), variablesLost))
	}
	if f := answer.Failure; f != nil {
		return answer, &protocol.Error{Name: f.Name, Message: f.Message, Traceback: append([]string{}, f.Traceback...)}
	}
	return answer, nil
}

func advice(death string) string {
	switch {
	case strings.Contains(death, "concurrent map"):
		return "Goroutines that share a map must hold a sync.Mutex while they use it.\n"
	case strings.Contains(death, "out of memory"):
		return "Use smaller arrays, or set those that you no longer need to nil.\n"
	}
	return ""
}

func (s *supervisor) Info() protocol.Info {
	return protocol.Info{
		Implementation: "warpbook",
		Version:        version.String(),
		Banner:         "Warpbook " + version.String() + ": GPU kernels in Go",
		Language: protocol.Language{
			Name: "go", Version: strings.TrimPrefix(runtime.Version(), "go"), MIMEType: "text/x-go", FileExtension: ".go",
		},
	}
}

func (s *supervisor) Execute(ctx context.Context, cell protocol.Cell, out *protocol.Output) *protocol.Error {
	defer s.screen.begin(ctx, cell, out)()
	if ctx.Err() != nil {
		return protocol.NewError("Interrupted", "the cell was interrupted before it began")
	}
	answer, failure := s.call(ctx, pipe.Request{Op: pipe.Execute, Text: cell.Code, Number: cell.Number})
	if answer.Kind == pipe.Done {
		s.screen.setLines(answer.MaxLines)
	}
	s.screen.showUnfinished()
	s.screen.result(answer.Content)
	return failure
}

func (s *supervisor) Evaluate(ctx context.Context, expression string) (protocol.Bundle, *protocol.Error) {
	answer, failure := s.call(ctx, pipe.Request{Op: pipe.Evaluate, Text: expression})
	return bundle(answer.Content), failure
}

func (s *supervisor) Complete(ctx context.Context, code string, cursor int) protocol.Completion {
	answer, failure := s.call(ctx, pipe.Request{Op: pipe.Complete, Text: code, Number: cursor})
	if failure != nil {
		return protocol.Completion{Start: cursor, End: cursor}
	}
	completion := protocol.Completion{Start: answer.Start, End: answer.End}
	for _, match := range answer.Matches {
		completion.Matches = append(completion.Matches, protocol.Match(match))
	}
	return completion
}

func (s *supervisor) Inspect(ctx context.Context, code string, cursor int) (help string, found bool) {
	answer, _ := s.call(ctx, pipe.Request{Op: pipe.Inspect, Text: code, Number: cursor})
	return answer.Text, answer.Text != ""
}

func (s *supervisor) IsComplete(ctx context.Context, code string) (status, indent string) {
	answer, failure := s.call(ctx, pipe.Request{Op: pipe.IsComplete, Text: code})
	if failure != nil {
		return "unknown", ""
	}
	return answer.Text, answer.Indent
}

// Receive takes a message for a widget, and redraws its picture if a value changed.
func (s *supervisor) Receive(ctx context.Context, comm string, data json.RawMessage, out *protocol.Output) {
	_, _ = s.ready() // so that the widgets of a dead worker are known as such
	w, found := s.screen.widget(comm)
	if !found || !w.receive(comm, data, out) {
		return
	}
	if w.number == 0 {
		w.replace(protocol.Bundle{Text: "The variables behind this control were lost. Run its cell again."}, out)
		return
	}
	s.screen.capture()
	answer, failure := s.call(ctx, pipe.Request{Op: pipe.Redraw, Widget: w.number, Controls: w.settings()})
	if failure != nil {
		answer.Content.Text = strings.Join(failure.Traceback, "\n")
	}
	s.screen.setControls(w, answer.Controls, failure != nil, out)
	w.replace(w.captioned(s.screen.endCapture(answer.Content)), out)
}
