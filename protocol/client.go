package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/google/uuid"

	"warpbook/protocol/internal/wire"
	"warpbook/protocol/internal/zmtp"
)

// clientLimit is generous because a client trusts its kernel.
const clientLimit = 1 << 30

var errDisconnected = errors.New("the connection to the Jupyter kernel was lost")

// Message is a message from a kernel.
type Message struct {
	Type     string
	Metadata json.RawMessage
	Content  json.RawMessage
}

// Client is the front end's end of a connection. It may be used from several goroutines.
type Client struct {
	session *wire.Session
	conns   [heartbeat]*zmtp.Conn

	mu    sync.Mutex
	calls map[string]*Call // by message id
	lost  [heartbeat]bool
}

// Dial connects to a kernel that speaks version 5.5, trying until it listens or ctx ends.
func Dial(ctx context.Context, connection Connection) (*Client, error) {
	c := &Client{session: wire.NewSession(connection.Key), calls: map[string]*Call{}}
	if err := c.connect(ctx, connection); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot connect to the Jupyter kernel: %w", err)
	}
	for ch := range heartbeat {
		go c.receive(ch)
	}
	return c, nil
}

func (c *Client) connect(ctx context.Context, connection Connection) error {
	identity := uuid.NewString()
	kinds := [heartbeat]zmq4.SocketType{zmq4.Dealer, zmq4.Dealer, zmq4.Dealer, zmq4.Sub}
	for ch := range heartbeat {
		raw, err := dialUntilListening(ctx, connection, ch)
		if err != nil {
			return err
		}
		if c.conns[ch], err = zmtp.Open(raw, kinds[ch], identity, clientLimit); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, c.Close)()
	subscribeToAll := [][]byte{{1}}
	if err := c.conns[iopub].Send(subscribeToAll); err != nil {
		return err
	}
	// Whether it is the welcome or not, a message proves that output reaches us.
	frames, err := c.conns[iopub].Receive()
	if err == nil {
		_, err = c.session.Decode(frames)
	}
	return err
}

func dialUntilListening(ctx context.Context, connection Connection, ch channel) (net.Conn, error) {
	network, address := connection.endpoint(ch)
	for {
		raw, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil || ctx.Err() != nil {
			return raw, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Close disconnects, and leaves the kernel running.
func (c *Client) Close() {
	for _, conn := range c.conns {
		if conn != nil {
			conn.Close()
		}
	}
}

func (c *Client) receive(ch channel) {
	for {
		frames, err := c.conns[ch].Receive()
		if err != nil {
			c.disconnected(ch)
			return
		}
		if message, err := c.session.Decode(frames); err == nil {
			c.deliver(ch, message)
		}
	}
}

func (c *Client) deliver(ch channel, m *wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls[m.ParentID]
	if call == nil {
		return
	}
	message := Message{m.Type, m.Metadata, m.Content}
	if ch == call.channel {
		call.reply, call.needsReply = message, false
	} else {
		call.unseen = append(call.unseen, message)
		call.needsIdle = call.needsIdle && !isIdle(message)
	}
	if !call.needsReply && !call.needsIdle {
		delete(c.calls, m.ParentID)
	}
	call.wake()
}

func isIdle(m Message) bool {
	var status struct {
		State string `json:"execution_state"`
	}
	return m.Type == "status" && json.Unmarshal(m.Content, &status) == nil && status.State == "idle"
}

func (c *Client) disconnected(ch channel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost[ch] = true
	for _, call := range c.calls {
		call.wake()
	}
}

// Call is a request that was sent.
type Call struct {
	client  *Client
	channel channel
	changed chan struct{}

	// The client's mutex guards these.
	unseen                []Message
	reply                 Message
	needsReply, needsIdle bool
}

// Send sends a message of the specification, such as "execute_request", on the channel
// where it belongs. The content is encoded as JSON. If sending fails, Wait says so.
func (c *Client) Send(kind string, content any) *Call {
	call := &Call{client: c, changed: make(chan struct{}, 1), needsIdle: true, needsReply: strings.HasSuffix(kind, "_request")}
	if kind == "interrupt_request" || kind == "shutdown_request" {
		call.channel = control
	}
	id, frames := c.session.Encode(nil, kind, nil, nil, content)
	c.mu.Lock()
	c.calls[id] = call
	c.mu.Unlock()
	if c.conns[call.channel].Send(frames) != nil {
		c.Close()
	}
	return call
}

// Answer gives a line to a kernel that sent an "input_request".
func (c *Client) Answer(line string) error {
	_, frames := c.session.Encode(nil, "input_reply", nil, nil, map[string]string{"value": line})
	return c.conns[stdin].Send(frames)
}

// Wait returns the reply once the kernel is idle again. Meanwhile it passes every other
// message that the request caused to observe, which may be nil. If ctx ends first, Wait
// can be called again.
func (call *Call) Wait(ctx context.Context, observe func(Message)) (Message, error) {
	for {
		unseen, done, lost := call.poll()
		for i := 0; observe != nil && i < len(unseen); i++ {
			observe(unseen[i])
		}
		switch {
		case done:
			return call.reply, nil
		case lost:
			return Message{}, errDisconnected
		}
		select {
		case <-call.changed:
		case <-ctx.Done():
			return Message{}, ctx.Err()
		}
	}
}

func (call *Call) poll() (unseen []Message, done, lost bool) {
	c := call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	unseen, call.unseen = call.unseen, nil
	lost = call.needsReply && c.lost[call.channel] || call.needsIdle && c.lost[iopub]
	return unseen, !call.needsReply && !call.needsIdle, lost
}

func (call *Call) wake() {
	select {
	case call.changed <- struct{}{}:
	default:
	}
}
