package protocol

import (
	"context"
	"encoding/json"
	"sync"
	"time"
)

// overtaking is how far an interrupt may arrive ahead of a cell that was sent before it.
// The two travel on different sockets.
const overtaking = 250 * time.Millisecond

// interrupts stops the request that is running, and keeps the interrupt until a cell has
// failed, so that one which comes just before a cell starts is not lost.
type interrupts struct {
	mu      sync.Mutex
	running context.CancelFunc // of the latest shell request
	// The pending interrupt's times: by our clock, and by its sender's if it is a message.
	received, sent time.Time
}

func (i *interrupts) raise(sent time.Time) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.received, i.sent = time.Now(), sent; i.running != nil {
		i.running()
	}
}

// begin notes the request that is about to run, and cancels it if it is a cell that came before the pending interrupt.
func (i *interrupts) begin(r *request, cancel context.CancelFunc) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.running = cancel; r.Type != "execute_request" || r.received.After(i.received.Add(overtaking)) {
		return
	}
	if sent := r.date(); r.received.Before(i.received) || !sent.IsZero() && sent.Before(i.sent) {
		cancel()
	}
}

// settle drops the pending interrupt.
func (i *interrupts) settle() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.received, i.sent = time.Time{}, time.Time{}
}

// date returns when a request was sent, or the zero time.
func (r *request) date() time.Time {
	var header struct {
		Date time.Time `json:"date"`
	}
	_ = json.Unmarshal(r.Header, &header) // not every client writes one
	return header.Date
}

// Interrupt stops the request that is running or, if that is no cell or ends well all the
// same, the next cell that has been received already.
func (s *Server) Interrupt() { s.interrupts.raise(time.Time{}) }

func (s *Server) interruptRequest(_ context.Context, r *request, _ *Output) (any, error) {
	s.interrupts.raise(r.date())
	return succeeded, nil
}
