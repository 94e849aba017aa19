package kernel

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"warpbook/kernel/internal/pipe"
)

const (
	// interruptGrace is how long a worker may ignore an interrupt before it is killed.
	// Cells stop within a second; this is for a worker that is itself stuck.
	interruptGrace = 8 * time.Second
	// drainGrace is how long a dead worker's pipes are read. A program that a cell
	// started may keep them open for ever.
	drainGrace = 500 * time.Millisecond
)

// process is one worker process.
type process struct {
	cmd     *exec.Cmd
	screen  *screen
	streams [2]*stream
	crash   crashReport
	answers chan pipe.Event
	dead    chan struct{} // closed once it has ended and its output has been shown

	sending  sync.Mutex
	requests *gob.Encoder
}

// pipes makes pipes, and remembers their ends and the first error.
type pipes struct {
	ours, theirs []*os.File
	err          error
}

func (p *pipes) open(toWorker bool) (ours, theirs *os.File) {
	ours, theirs, err := os.Pipe()
	if toWorker {
		ours, theirs = theirs, ours
	}
	p.ours, p.theirs, p.err = append(p.ours, ours), append(p.theirs, theirs), errors.Join(p.err, err)
	return ours, theirs
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func startWorker(options Options, screen *screen) (*process, error) {
	if os.Getenv(pipe.Variable) != "" { // each copy would start another
		return nil, errors.New("this program was started as a worker, but has not called kernel.RunWorker")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var all pipes
	requests, theirRequests := all.open(true)
	events, theirEvents := all.open(false)
	stdout, theirStdout := all.open(false)
	stderr, theirStderr := all.open(false)
	defer closeAll(all.theirs)

	p := &process{
		cmd: exec.Command(self, "worker"), screen: screen, crash: crashReport{log: options.Log},
		answers: make(chan pipe.Event, 1), dead: make(chan struct{}), requests: gob.NewEncoder(requests),
	}
	setup := pipe.Setup{
		Requests: pipe.Pass(p.cmd, theirRequests), Events: pipe.Pass(p.cmd, theirEvents),
		Stderr: pipe.Pass(p.cmd, theirStderr), Token: rand.Text(),
	}
	encoded, err := json.Marshal(setup)
	p.cmd.Dir = options.Dir
	p.cmd.Env = append(p.cmd.Environ(), pipe.Variable+"="+string(encoded))
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = theirStdout, &p.crash, drainGrace
	if err = errors.Join(all.err, err); err == nil {
		err = startProcess(p.cmd)
	}
	if err != nil {
		closeAll(all.ours)
		return nil, err
	}
	p.streams[0] = follow(stdout, setup.Marker(), func(text []byte) { screen.print("stdout", text) })
	p.streams[1] = follow(stderr, setup.Marker(), func(text []byte) { screen.print("stderr", text) })
	go func() {
		p.relay(events)
		p.reap()
		closeAll(all.ours)
		close(p.dead)
	}()
	return p, nil
}

// relay acts on events until the worker stops sending them.
func (p *process) relay(events io.Reader) {
	decoder := gob.NewDecoder(events)
	for {
		var event pipe.Event
		if decoder.Decode(&event) != nil {
			return
		}
		for _, s := range p.streams {
			s.awaitMarker()
		}
		switch event.Kind {
		case pipe.Done:
			p.answers <- event
		case pipe.Show:
			if event.Widget == 0 {
				p.screen.show(event.Content)
			} else {
				p.screen.showWidget(event.Widget, event.Controls, p.screen.endCapture(event.Content))
			}
		case pipe.Draw:
			p.screen.capture()
		case pipe.Progress:
			p.screen.progress(event.Text, event.Count, event.Total)
		case pipe.Ask:
			go p.ask(event.Count)
		}
		for _, s := range p.streams {
			s.resume()
		}
	}
}

func (p *process) ask(question int) {
	// After an interrupt there is no answer, or the cell would read an end of file and go on.
	if line, err := p.screen.input(); !errors.Is(err, context.Canceled) {
		p.send(pipe.Request{Op: pipe.Input, Number: question, Text: line, EOF: err != nil})
	}
}

func (p *process) reap() {
	p.kill() // a worker can close its pipe and live
	_ = p.cmd.Wait()
	for _, s := range p.streams {
		s.drain(drainGrace)
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) alive() bool {
	select {
	case <-p.dead:
		return false
	default:
		return true
	}
}

// send ignores errors: they mean that the worker has ended, which relay finds out.
func (p *process) send(request pipe.Request) {
	p.sending.Lock()
	defer p.sending.Unlock()
	_ = p.requests.Encode(request)
}

// call returns the answer to a request, or why the worker ended without giving one.
func (p *process) call(ctx context.Context, request pipe.Request) (answer pipe.Event, death string) {
	// Sent from the side, since a stuck worker leaves its pipe full. The interrupt must
	// follow its own request and precede the next.
	answered, sent := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(sent)
		p.send(request)
		select {
		case <-ctx.Done():
			p.send(pipe.Request{Op: pipe.Interrupt})
		case <-answered:
		}
	}()
	defer func() {
		close(answered)
		<-sent
	}()

	interrupted := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case answer := <-p.answers:
			return answer, ""
		case <-p.dead:
			return pipe.Event{}, p.causeOfDeath()
		case <-interrupted:
			interrupted, overdue = nil, time.After(interruptGrace)
		case <-overdue:
			p.kill()
			<-p.dead
			return pipe.Event{}, "it did not answer the interrupt"
		}
	}
}

func (p *process) causeOfDeath() string {
	switch state := p.cmd.ProcessState.String(); {
	case p.crash.cause != "":
		return p.crash.cause
	case state == "signal: killed":
		return "it was killed, most likely because the machine ran out of memory"
	default:
		return state
	}
}
