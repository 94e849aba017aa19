package zmtp

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-zeromq/zmq4"
)

// recording is a connection whose peer has already said all that it will.
type recording struct {
	net.Conn
	said io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.said.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) Close() error                 { return nil }
func (recording) SetDeadline(time.Time) error  { return nil }

var handshake = "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + string(make([]byte, 48)) +
	"\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"

const testLimit = 300

func receiveAll(said io.Reader) (messages [][]byte) {
	conn, err := Open(recording{said: said}, zmq4.Router, "", testLimit)
	for err == nil {
		var frames [][]byte
		if frames, err = conn.Receive(); err == nil {
			messages = append(messages, bytes.Join(frames, nil))
		}
	}
	return messages
}

func TestLimitIsForEachMessage(t *testing.T) {
	half := "\x96" + string(make([]byte, testLimit/2))
	full := "\x01" + half + "\x00" + half
	over := "\x01\x01x" + full
	if got := receiveAll(bytes.NewBufferString(handshake + full + full + over + full)); len(got) != 2 {
		t.Errorf("received %d messages, want the 2 before the large one", len(got))
	}
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte(handshake + "\x01\x01a\x00\x01b\x04\x07\x04PING\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x01c"))
	f.Add([]byte(handshake + "\x02\x40\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		messages := receiveAll(bytes.NewReader(data))
		for _, message := range messages {
			if len(message) > testLimit {
				t.Fatalf("received %d bytes", len(message))
			}
		}
		if dripped := receiveAll(iotest.OneByteReader(bytes.NewReader(data))); len(dripped) != len(messages) {
			t.Errorf("%d messages at once, but %d byte by byte", len(messages), len(dripped))
		}
	})
}
