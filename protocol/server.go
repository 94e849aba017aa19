package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"warpbook/protocol/internal/wire"
	"warpbook/protocol/internal/zmtp"
)

const (
	// maxQueued requests may wait for the shell; beyond that their sender waits.
	maxQueued = 4096
	// shutdownGrace is how long a running cell gets to end before the sockets close.
	shutdownGrace = time.Second
)

// Server is the kernel's end of a connection.
type Server struct {
	connection Connection
	session    *wire.Session
	sockets    [channels]*zmtp.Socket
	kernel     Kernel
	stop       context.CancelFunc // ends Serve

	queue   chan *request
	inputs  chan *wire.Message
	pace    pacer
	comms   comms
	refusal sync.Once

	interrupts interrupts

	// Only the shell's goroutine uses these.
	history history
	aborted int // how many of the queued requests came before the last error's reply
}

// request is a message with the way back to its sender.
type request struct {
	*wire.Message
	channel  channel
	sender   string
	received time.Time
	abort    bool // it was queued behind a cell that failed
}

// Listen binds the five sockets. Clients can connect from then on, and are answered
// once [Server.Serve] is called.
func Listen(c Connection) (*Server, error) {
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("unusable connection: %w", err)
	}
	s := &Server{
		session: wire.NewSession(c.Key),
		queue:   make(chan *request, maxQueued),
		inputs:  make(chan *wire.Message, 16),
	}
	kinds := [channels]zmq4.SocketType{zmq4.Router, zmq4.Router, zmq4.Router, zmq4.XPub, zmq4.Rep}
	for ch := range channels {
		network, address := c.endpoint(ch)
		if info, err := os.Lstat(address); network == "unix" && err == nil && info.Mode()&fs.ModeSocket != 0 {
			_ = os.Remove(address) // a killed kernel left it, and a restart uses the same name
		}
		socket, err := zmtp.Listen(network, address, kinds[ch])
		if err != nil {
			s.close()
			return nil, err
		}
		s.sockets[ch] = socket
		if tcp, ok := socket.Addr().(*net.TCPAddr); ok {
			*c.ports()[ch] = tcp.Port
		}
	}
	s.connection = c
	return s, nil
}

// Connection returns what a client needs, with the ports that were bound.
func (s *Server) Connection() Connection { return s.connection }

// Serve answers requests until one asks for a shutdown or ctx is cancelled, and then
// closes the sockets.
func (s *Server) Serve(ctx context.Context, kernel Kernel) {
	defer s.close()
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.kernel = kernel

	go s.sockets[heartbeat].Serve(func(sender string, frames [][]byte) { s.sockets[heartbeat].Send(sender, frames) })
	go s.sockets[iopub].Serve(s.welcome)
	go s.receive(shell, func(r *request) {
		select {
		case s.queue <- r:
		case <-ctx.Done():
		}
	})
	go s.receive(control, func(r *request) { s.handle(ctx, r) })
	go s.receive(stdin, func(r *request) {
		select {
		case s.inputs <- r.Message:
		default: // nobody asked
		}
	})

	finished := make(chan struct{})
	go func() {
		defer close(finished)
		s.serveShell(ctx)
	}()
	<-ctx.Done()
	select {
	case <-finished:
	case <-time.After(shutdownGrace):
	}
}

func (s *Server) close() {
	for _, socket := range s.sockets {
		if socket != nil {
			socket.Close()
		}
	}
}

func (s *Server) receive(ch channel, accept func(*request)) {
	s.sockets[ch].Serve(func(sender string, frames [][]byte) {
		message, err := s.session.Decode(frames)
		if err != nil {
			// Once only, or whoever can reach the port could fill the log.
			s.refusal.Do(func() { log.Printf("ignored a message: %v; others like it will not be logged", err) })
			return
		}
		accept(&request{Message: message, channel: ch, sender: sender, received: time.Now()})
	})
}

// welcome tells a subscriber that it will miss nothing from now on.
func (s *Server) welcome(sender string, frames [][]byte) {
	const subscribe = 1
	if len(frames) != 1 || len(frames[0]) == 0 || frames[0][0] != subscribe {
		return
	}
	topic := frames[0][1:]
	_, message := s.session.Encode([][]byte{topic}, "iopub_welcome", nil, nil, map[string]string{"subscription": string(topic)})
	s.sockets[iopub].Send(sender, message)
}

func (s *Server) serveShell(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case r := <-s.queue:
			if s.aborted > 0 {
				s.aborted--
				r.abort = true
			}
			running, cancel := context.WithCancel(ctx)
			s.interrupts.begin(r, cancel)
			s.handle(running, r)
			cancel()
		}
	}
}

// handle is the one place that sends busy, the reply and idle, so that no handler can forget.
func (s *Server) handle(ctx context.Context, r *request) {
	out := newOutput(ctx, s, r)
	out.status("busy")
	reply := s.answer(ctx, r, out)
	out.finish()
	if name, ok := strings.CutSuffix(r.Type, "_request"); ok {
		_, frames := s.session.Encode(r.Route, name+"_reply", r.Header, nil, reply)
		s.sockets[r.channel].Send(r.sender, frames)
	}
	out.status("idle")
	if r.channel == shell {
		s.pace.reset()
	}
	if r.Type == "shutdown_request" {
		s.stop()
	}
}

// handler returns the content of the reply to a request.
type handler func(s *Server, ctx context.Context, r *request, out *Output) (any, error)

var handlers = map[channel]map[string]handler{
	shell: {
		"kernel_info_request": (*Server).kernelInfo,
		"execute_request":     (*Server).execute,
		"complete_request":    (*Server).complete,
		"inspect_request":     (*Server).inspect,
		"is_complete_request": (*Server).isComplete,
		"history_request":     (*Server).recall,
		"comm_info_request":   (*Server).commInfo,
		"comm_open":           (*Server).commOpen,
		"comm_msg":            (*Server).commMessage,
		"comm_close":          (*Server).commClose,
		"shutdown_request":    (*Server).shutdown, // before version 5.4
	},
	control: {
		"kernel_info_request": (*Server).kernelInfo,
		"interrupt_request":   (*Server).interruptRequest,
		"shutdown_request":    (*Server).shutdown,
	},
}

// outcome is the part that all replies share.
type outcome struct {
	Status string `json:"status"`
	*Error
}

var succeeded = outcome{Status: "ok"}

func failed(e *Error) outcome { return outcome{Status: "error", Error: e} }

func (s *Server) answer(ctx context.Context, r *request, out *Output) (reply any) {
	refuse := func(e *Error) any {
		if r.Type == "execute_request" {
			out.fail(e)
			return executeReply{outcome: failed(e), Count: s.history.count()}
		}
		return failed(e)
	}
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%s: %v\n%s", r.Type, cause, debug.Stack())
			reply = refuse(NewError("InternalError", fmt.Sprintf("a bug in the Jupyter kernel, not in your code: %v", cause)))
		}
	}()
	h := handlers[r.channel][r.Type]
	if h == nil {
		return failed(NewError("UnsupportedRequest", r.Type+" is not supported on this channel"))
	}
	reply, err := h(s, ctx, r, out)
	if err != nil {
		return refuse(NewError("BadRequest", fmt.Sprintf("cannot read this %s: %v", r.Type, err)))
	}
	return reply
}

// decode reads a request's content over the defaults that are already in content.
func (r *request) decode(content any) error {
	err := json.Unmarshal(r.Content, content)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("its %s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return err
}

func (s *Server) kernelInfo(context.Context, *request, *Output) (any, error) {
	return struct {
		outcome
		Info
		Protocol  string   `json:"protocol_version"`
		Debugger  bool     `json:"debugger"`
		Features  []string `json:"supported_features"`
		HelpLinks []string `json:"help_links"`
	}{succeeded, s.kernel.Info(), wire.Version, false, []string{}, []string{}}, nil
}

func (s *Server) shutdown(_ context.Context, r *request, _ *Output) (any, error) {
	var content struct {
		Restart bool `json:"restart"`
	}
	err := r.decode(&content)
	return struct {
		outcome
		Restart bool `json:"restart"`
	}{succeeded, content.Restart}, err
}
