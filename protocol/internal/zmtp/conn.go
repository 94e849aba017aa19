// Package zmtp is the part of ZeroMQ that Jupyter needs, made of zmq4's connections.
//
// It does not use zmq4's sockets, where one silent connection blocks all new ones, one
// stalled subscriber stalls the rest, and a frame that declares a huge size ends the
// process. Here each peer has goroutines and a queue of its own, and a peer that
// misbehaves loses only its own connection.
package zmtp

import (
	"bufio"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const handshakeTimeout = 10 * time.Second

// Conn is a connection to one peer. One goroutine may receive while others send.
type Conn struct {
	stream  *stream
	zmq     *zmq4.Conn
	sending sync.Mutex
}

// stream buffers a connection in both directions and checks the sizes that it reads.
type stream struct {
	net.Conn
	in    *bufio.Reader
	out   *bufio.Writer
	sizes sizeCheck
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	if err := s.sizes.scan(p[:n]); err != nil {
		return 0, err
	}
	return n, err
}

func (s *stream) Write(p []byte) (int, error) {
	if s.out == nil {
		return s.Conn.Write(p)
	}
	return s.out.Write(p)
}

// Open shakes hands over raw as a socket of the given type. The Conn refuses messages
// of more than limit bytes. If Open fails it closes raw.
func Open(raw net.Conn, kind zmq4.SocketType, identity string, limit uint64) (conn *Conn, err error) {
	defer func() {
		if r := recover(); r != nil { // zmq4 panics on malformed metadata
			err = fmt.Errorf("malformed ZeroMQ handshake: %v", r)
		}
		if err != nil {
			_ = raw.Close()
		}
	}()
	s := &stream{Conn: raw, in: bufio.NewReader(raw), sizes: newSizeCheck(limit)}
	if err := raw.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return nil, err
	}
	zmq, err := zmq4.Open(s, null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		return nil, err
	}
	s.out = bufio.NewWriterSize(raw, 16<<10)
	return &Conn{stream: s, zmq: zmq}, raw.SetDeadline(time.Time{})
}

// Receive returns the frames of the next message.
func (c *Conn) Receive() ([][]byte, error) {
	for {
		flags, err := c.stream.in.Peek(1)
		if err != nil {
			return nil, err
		}
		if flags[0]&commandFlag == 0 {
			message, err := c.zmq.RecvMsg()
			return message.Frames, err
		}
		if err := c.answerCommand(); err != nil {
			return nil, err
		}
	}
}

// answerCommand holds the send lock, because zmq4 answers a PING as it reads it.
func (c *Conn) answerCommand() error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if _, err := c.zmq.RecvMsg(); err != nil {
		return err
	}
	return c.stream.out.Flush()
}

// Send writes one message.
func (c *Conn) Send(frames [][]byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.zmq.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
		return err
	}
	return c.stream.out.Flush()
}

// Close ends the connection, and any Send or Receive that is waiting.
func (c *Conn) Close() { _ = c.stream.Close() }
