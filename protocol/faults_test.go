package protocol

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"warpbook/protocol/internal/wire"
	"warpbook/protocol/internal/zmtp"
)

// connect opens a bare connection to the fixture's own server.
func (f *fixture) connect(ch channel) net.Conn {
	network, address := f.server.Connection().endpoint(ch)
	raw, err := net.Dial(network, address)
	f.check(err)
	f.Cleanup(func() { _ = raw.Close() })
	return raw
}

func (f *fixture) open(ch channel, kind zmq4.SocketType, identity string) (net.Conn, *zmtp.Conn) {
	raw := f.connect(ch)
	conn, err := zmtp.Open(raw, kind, identity, clientLimit)
	f.check(err)
	f.check(raw.SetDeadline(time.Now().Add(time.Minute)))
	return raw, conn
}

func (f *fixture) wantDisconnected(raw net.Conn) {
	f.Helper()
	f.check(raw.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.Copy(io.Discard, raw); errors.Is(err, os.ErrDeadlineExceeded) {
		f.Error("the connection stayed open")
	}
}

func (f *fixture) wantNewClientServed() {
	f.Helper()
	reply, _ := f.wait(f.dial().Send("execute_request", object{"code": "value 1"}), nil)
	f.want(reply, `"status":"ok"`)
}

func executeFrames(key, code string) [][]byte {
	_, frames := wire.NewSession(key).Encode(nil, "execute_request", nil, nil, object{"code": code})
	return frames
}

func TestForgedAndReplayedMessagesAreNeverExecuted(t *testing.T) {
	f := start(t)
	genuine := executeFrames("secret", "once")
	tampered := executeFrames("secret", "harmless")
	tampered[5] = []byte(`{"code":"tampered"}`)
	upperCase := slices.Clone(genuine)
	upperCase[1] = bytes.ToUpper(genuine[1])

	_, first := f.open(shell, zmq4.Dealer, "")
	f.check(first.Send(genuine))
	_, err := first.Receive()
	f.check(err)
	_, second := f.open(shell, zmq4.Dealer, "")
	for _, frames := range [][][]byte{
		genuine, upperCase, tampered, executeFrames("other", "wrong key"), executeFrames("", "unsigned"),
		genuine[:4], {[]byte("junk")}, {{}}, executeFrames("secret", "last"),
	} {
		f.check(second.Send(frames))
	}
	_, err = second.Receive()
	f.check(err)
	if got := f.kernel.executed(); !slices.Equal(got, []string{"once", "last"}) {
		t.Errorf("executed %q", got)
	}
}

func TestSilentConnectionsBlockNobody(t *testing.T) {
	f := start(t)
	for ch := range channels {
		f.connect(ch)
	}
	f.wantNewClientServed()
}

func longFrame(flags byte, size uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | 2}, size)
}

func TestBadHandshakeLosesOnlyItsConnection(t *testing.T) {
	greeting := string(append([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL"), make([]byte, 48)...))
	f := start(t)
	for _, junk := range []string{
		strings.Repeat("GET / HTTP/1.1\r\n", 8),
		greeting + string(longFrame(4, 1<<62)),
		greeting + "\x04\x08\x05READY\x01a",
		greeting + "\x04\x17\x05READY\x0bSocket-Type\x00\x00\x00\x01?",
	} {
		for ch := range channels {
			raw := f.connect(ch)
			_, err := io.WriteString(raw, junk)
			f.check(err)
			f.wantDisconnected(raw)
		}
	}
	f.wantNewClientServed()
}

func TestOversizedMessageLosesOnlyItsConnection(t *testing.T) {
	f := start(t)
	for _, data := range [][]byte{
		longFrame(0, 1<<40),
		longFrame(0, 1<<64-1),
		slices.Concat([]byte{1, 1, 'x'}, longFrame(0, zmtp.MaxMessage)),
		bytes.Repeat([]byte{1, 0}, 2000),
	} {
		raw, _ := f.open(shell, zmq4.Dealer, "")
		_, err := raw.Write(data)
		f.check(err)
		f.wantDisconnected(raw)
	}
	f.wantNewClientServed()
}

func TestStalledSubscriberIsCutOffAndHoldsUpNobody(t *testing.T) {
	f := start(t)
	raw, stalled := f.open(iopub, zmq4.Sub, "")
	f.check(stalled.Send([][]byte{{1}}))
	_, err := stalled.Receive()
	f.check(err)
	for range zmtp.MaxBacklog>>22 + 12 {
		_, messages := f.execute("large")
		f.wantMessages(messages, "execute_input", "display_data")
	}
	f.wantDisconnected(raw)
}

func TestReplyFollowsAnIdentityToItsNewConnection(t *testing.T) {
	f := start(t)
	_, old := f.open(shell, zmq4.Dealer, "page")
	f.check(old.Send(executeFrames("secret", "wait")))
	for len(f.kernel.executed()) == 0 {
		time.Sleep(time.Millisecond)
	}
	_, reloaded := f.open(shell, zmq4.Dealer, "page")
	f.check(reloaded.Send(executeFrames("secret", "next")))
	for len(f.server.queue) == 0 {
		time.Sleep(time.Millisecond)
	}
	close(f.kernel.release)
	frames, err := reloaded.Receive()
	f.check(err)
	f.want(string(frames[len(frames)-1]), `"execution_count":1`)
}

func TestHeartbeatEchoesAndPingIsAnswered(t *testing.T) {
	f := start(t)
	raw, _ := f.open(heartbeat, zmq4.Req, "")
	for _, exchange := range [][2]string{
		{"\x04\x07\x04PING\x00\x00", "\x04\x05\x04PONG"},
		{"\x01\x00\x00\x04beat", "\x01\x00\x00\x04beat"},
	} {
		_, err := io.WriteString(raw, exchange[0])
		f.check(err)
		got := make([]byte, len(exchange[1]))
		_, err = io.ReadFull(raw, got)
		f.check(err)
		f.want(string(got), exchange[1])
	}
}

const connectionFile = `{"ip": "127.0.0.1", "transport": "tcp", "shell_port": 1, "control_port": 2, "stdin_port": 3,
	"iopub_port": 4, "hb_port": 5, "key": "k", "signature_scheme": "hmac-sha256", "kernel_name": "warpbook"}`

func TestBadConnectionFileNamesTheCause(t *testing.T) {
	for want, edit := range map[string][2]string{
		"no key":     {`"key"`, `"kee"`},
		"no ip":      {"127.0.0.1", ""},
		"five ports": {": 5", ": 70000"},
		`"udp"`:      {"tcp", "udp"},
		`"hmac-md5"`: {"sha256", "md5"},
		"CurveZMQ":   {"kernel_name", "curve_secretkey"},
		"end of":     {"}", ""},
	} {
		_, err := parseConnection([]byte(strings.Replace(connectionFile, edit[0], edit[1], 1)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzConnectionFile(f *testing.F) {
	f.Add([]byte(connectionFile))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseConnection(data)
		if err != nil {
			return
		}
		written, _ := json.Marshal(c)
		if again, err := parseConnection(written); err != nil || again != c {
			t.Errorf("%+v became %+v, %v", c, again, err)
		}
	})
}

// FuzzRequestContent checks that no content of a signed request reaches a bug of ours.
func FuzzRequestContent(f *testing.F) {
	for _, seed := range []string{`null`, `[]`, `{"code":"é","cursor_pos":-9}`, `{"hist_access_type":"search","pattern":"(*","n":-1}`, `{"comm_id":"x"}`} {
		f.Add([]byte(seed))
	}
	server := start(f).server
	f.Fuzz(func(t *testing.T, content []byte) {
		for kind, handle := range handlers[shell] {
			if kind == "execute_request" { // the parrot would do what the fuzzer tells it
				continue
			}
			r := &request{Message: &wire.Message{Type: kind, Content: content}}
			reply, _ := handle(server, context.Background(), r, newOutput(t.Context(), server, r))
			if _, err := json.Marshal(reply); err != nil {
				t.Errorf("%s: %v", kind, err)
			}
		}
	})
}
