package zmtp

import (
	"errors"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/google/uuid"
)

const (
	// MaxMessage is the size of the largest message that a Socket accepts.
	MaxMessage = 64 << 20
	// MaxBacklog is how many bytes a peer may leave unread before it is cut off.
	MaxBacklog = 128 << 20

	closeTimeout = time.Second
)

// Socket is a listening ZeroMQ socket. Sending never blocks.
type Socket struct {
	listener net.Listener
	kind     zmq4.SocketType

	mu     sync.Mutex
	peers  map[string]*peer // by identity
	closed bool
}

// Listen returns a socket that accepts peers once [Socket.Serve] is called.
func Listen(network, address string, kind zmq4.SocketType) (*Socket, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	return &Socket{listener: listener, kind: kind, peers: map[string]*peer{}}, nil
}

// Addr is where the socket listens.
func (s *Socket) Addr() net.Addr { return s.listener.Addr() }

// Serve passes each message to receive, from one goroutine per peer, until the socket
// is closed. The sender is named by an identity, which Send takes.
func (s *Socket) Serve(receive func(sender string, frames [][]byte)) {
	for {
		raw, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of file descriptors, most likely
			time.Sleep(50 * time.Millisecond)
			continue
		}
		go s.servePeer(raw, receive)
	}
}

func (s *Socket) servePeer(raw net.Conn, receive func(string, [][]byte)) {
	conn, err := Open(raw, s.kind, "", MaxMessage)
	if err != nil {
		return
	}
	defer conn.Close()
	identity := conn.zmq.Peer.Meta["Identity"]
	if identity == "" || s.kind != zmq4.Router {
		identity = uuid.NewString()
	}
	p := newPeer(conn)
	defer s.remove(identity, p)
	if !s.add(identity, p) {
		return
	}
	for {
		frames, err := conn.Receive()
		if err != nil {
			return
		}
		receive(identity, frames)
	}
}

// add gives an identity to its newest connection: Jupyter reuses it on a page reload.
func (s *Socket) add(identity string, p *peer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if old := s.peers[identity]; old != nil {
		old.finish()
	}
	s.peers[identity] = p
	return true
}

func (s *Socket) remove(identity string, p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peers[identity] == p {
		delete(s.peers, identity)
	}
	p.finish()
}

// Send queues a message for one peer, and reports whether that peer is connected.
func (s *Socket) Send(identity string, frames [][]byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[identity]
	if p != nil {
		p.enqueue(frames)
	}
	return p != nil
}

// Broadcast queues a message for every peer. Subscribers filter by topic themselves.
func (s *Socket) Broadcast(frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		p.enqueue(frames)
	}
}

// Close gives the peers a moment to take what is queued, and disconnects them.
func (s *Socket) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	peers := s.peers
	s.peers, s.closed = nil, true
	s.mu.Unlock()
	deadline := time.Now().Add(closeTimeout)
	for _, p := range peers {
		p.finish()
		select {
		case <-p.drained:
		case <-time.After(time.Until(deadline)):
		}
		p.conn.Close()
	}
}

// peer is a connection with a queue in front of it.
type peer struct {
	conn    *Conn
	drained chan struct{} // closed when nothing more will be written

	mu       sync.Mutex
	changed  sync.Cond
	queue    [][][]byte
	backlog  int
	finished bool
}

func newPeer(conn *Conn) *peer {
	p := &peer{conn: conn, drained: make(chan struct{})}
	p.changed.L = &p.mu
	go p.write()
	return p
}

func (p *peer) enqueue(frames [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.backlog > MaxBacklog {
		p.queue = nil
		p.conn.Close()
		return
	}
	p.queue = append(p.queue, frames)
	p.backlog += weight(frames)
	p.changed.Signal()
}

// finish ends the writer once the queue is empty.
func (p *peer) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	p.changed.Signal()
}

func (p *peer) write() {
	defer close(p.drained)
	for {
		frames, ok := p.next()
		if !ok {
			return
		}
		if p.conn.Send(frames) != nil {
			p.conn.Close()
			return
		}
	}
}

func (p *peer) next() ([][]byte, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 {
		if p.finished {
			return nil, false
		}
		p.changed.Wait()
	}
	frames := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	p.backlog -= weight(frames)
	return frames, true
}

// weight is the memory that a message holds, which is not zero even if it is empty.
func weight(frames [][]byte) int {
	const perFrame = 64
	n := 0
	for _, frame := range frames {
		n += perFrame + len(frame)
	}
	return n
}
