package protocol

import (
	"sync"
	"time"
)

// jupyter_server drops what exceeds 3000 messages or 3 MB of stream messages in 3
// seconds, and starts counting anew at each idle status. A burst and 3 seconds at the
// steady rate stay under that. The rate is well below the limit because a server that
// falls behind counts its backlog all at once.
var (
	messageLimit = limit{burst: 800, perSecond: 500}
	byteLimit    = limit{burst: 1_000_000, perSecond: 400_000}
)

type limit struct{ burst, perSecond float64 }

// drain returns what is left of a level after some time, as in a leaky bucket.
func (l limit) drain(level float64, elapsed time.Duration) float64 {
	return max(0, level-l.perSecond*elapsed.Seconds())
}

// pacer slows a cell down rather than let Jupyter drop its output.
type pacer struct {
	mu              sync.Mutex
	at              time.Time
	messages, bytes float64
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
	elapsed := now.Sub(p.at)
	p.at, p.messages, p.bytes = now, messageLimit.drain(p.messages, elapsed), byteLimit.drain(p.bytes, elapsed)
	size := float64(streamBytes)
	if p.messages+1 > messageLimit.burst || p.bytes > 0 && p.bytes+size > byteLimit.burst {
		return false
	}
	p.messages++
	p.bytes += size
	return true
}

func (p *pacer) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.messages, p.bytes = 0, 0
}
