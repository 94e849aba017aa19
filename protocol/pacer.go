package protocol

import (
	"sync"
	"time"
)

// jupyter_server drops what exceeds 3000 messages or 3 MB of stream messages in 3
// seconds, and starts counting anew at each idle status. These stay under that with
// room for delays on the way.
const (
	paceWindow   = 3300 * time.Millisecond
	paceMessages = 2700
	paceBytes    = 2_700_000
)

// pacer slows a cell down rather than let Jupyter drop its output.
type pacer struct {
	mu    sync.Mutex
	sent  []sentMessage // within the window, the oldest first
	bytes int
}

type sentMessage struct {
	at    time.Time
	bytes int
}

// admit waits until a message may be sent. It returns false if the message is to be
// dropped, because its cell was interrupted first.
func (p *pacer) admit(interrupted <-chan struct{}, streamBytes int) bool {
	for !p.tryAdmit(time.Now(), streamBytes) {
		select {
		case <-interrupted:
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}

func (p *pacer) tryAdmit(now time.Time, streamBytes int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.sent) > 0 && now.Sub(p.sent[0].at) > paceWindow {
		p.bytes -= p.sent[0].bytes
		p.sent = p.sent[1:]
	}
	if len(p.sent) >= paceMessages || len(p.sent) > 0 && p.bytes+streamBytes > paceBytes {
		return false
	}
	p.sent = append(p.sent, sentMessage{now, streamBytes})
	p.bytes += streamBytes
	return true
}

func (p *pacer) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent, p.bytes = p.sent[:0], 0
}
