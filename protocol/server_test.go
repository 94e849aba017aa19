package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"warpbook/protocol/internal/wire"
)

// parrot is a kernel whose language is one command on each line.
type parrot struct {
	mu      sync.Mutex
	ran     []string
	release chan struct{}
}

func (p *parrot) Info() Info {
	return Info{Implementation: "parrot", Language: Language{Name: "parrot"}}
}

func (p *parrot) Execute(ctx context.Context, cell Cell, out *Output) *Error {
	p.mu.Lock()
	p.ran = append(p.ran, cell.Code)
	p.mu.Unlock()
	for line := range strings.SplitSeq(cell.Code, "\n") {
		switch command, operand, _ := strings.Cut(line, " "); command {
		case "print":
			out.Print("stdout", []byte(operand))
		case "warn":
			out.Print("stderr", []byte(operand))
		case "flood":
			n, _ := strconv.Atoi(operand)
			out.Print("stdout", []byte(strings.Repeat("é", n/2)))
		case "show":
			out.Display(Bundle{Text: operand}, "")
		case "large":
			out.Display(Bundle{Text: strings.Repeat("x", 4<<20)}, "")
		case "value":
			out.Result(Bundle{Text: operand})
		case "ask":
			answer, err := out.Input(ctx)
			out.Print("stdout", fmt.Append(nil, answer, err))
		case "open":
			out.OpenComm(operand, nil, json.RawMessage("{}"))
		case "wait":
			out.Display(Bundle{Text: "waiting"}, "")
			select {
			case <-p.release:
			case <-ctx.Done():
				return NewError("Interrupted", "interrupted")
			}
		case "fail":
			return NewError("Failure", operand)
		case "panic":
			panic(operand)
		}
	}
	return nil
}

func (p *parrot) Evaluate(_ context.Context, expression string) (Bundle, *Error) {
	if expression == "" {
		return Bundle{}, NewError("Failure", "empty")
	}
	return Bundle{Text: expression}, nil
}

func (p *parrot) Complete(_ context.Context, code string, cursor int) Completion {
	start := strings.LastIndex(code[:cursor], " ") + 1
	return Completion{Matches: []Match{{Text: code[start:cursor] + "!"}}, Start: start, End: cursor}
}

func (p *parrot) Inspect(_ context.Context, code string, cursor int) (string, bool) {
	return code[cursor:], cursor < len(code)
}

func (p *parrot) IsComplete(_ context.Context, code string) (string, string) { return code, "\t" }

func (p *parrot) Receive(_ context.Context, comm string, data json.RawMessage, out *Output) {
	out.SendComm(comm, data)
}

func (p *parrot) executed() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.ran)
}

type fixture struct {
	testing.TB
	kernel *parrot
	server *Server
	client *Client
	served chan struct{}
}

type object = map[string]any

func start(t testing.TB) *fixture { return startOn(t, Connection{IP: "127.0.0.1", Key: "secret"}) }

func startOn(t testing.TB, connection Connection) *fixture {
	f := &fixture{TB: t, kernel: &parrot{release: make(chan struct{})}, served: make(chan struct{})}
	var err error
	f.server, err = Listen(connection)
	f.check(err)
	go func() {
		defer close(f.served)
		f.server.Serve(t.Context(), f.kernel)
	}()
	t.Cleanup(func() { <-f.served })
	f.client = f.dial()
	return f
}

func (f *fixture) dial() *Client {
	client, err := Dial(f.Context(), f.server.Connection())
	f.check(err)
	f.Cleanup(client.Close)
	return client
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wait returns a reply's content, and the messages before it as "type content".
func (f *fixture) wait(call *Call, observe func(Message)) (reply string, messages []string) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	answer, err := call.Wait(ctx, func(m Message) {
		messages = append(messages, m.Type+" "+string(m.Content))
		if observe != nil {
			observe(m)
		}
	})
	f.check(err)
	return string(answer.Content), messages
}

func (f *fixture) request(kind string, content object) (reply string, messages []string) {
	f.Helper()
	return f.wait(f.client.Send(kind, content), nil)
}

func (f *fixture) execute(code string) (reply string, messages []string) {
	f.Helper()
	return f.request("execute_request", object{"code": code})
}

func (f *fixture) want(got string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.Errorf("no %s in %.500s", part, got)
		}
	}
}

// wantMessages checks what came between busy and idle, by how each message starts.
func (f *fixture) wantMessages(got []string, want ...string) {
	f.Helper()
	want = slices.Concat([]string{`status {"execution_state":"busy"}`}, want, []string{`status {"execution_state":"idle"}`})
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		f.Errorf("got\n%.2000s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestOutputIsBatchedInOrderAndFlushedBeforeIdle(t *testing.T) {
	f := start(t)
	reply, messages := f.execute("print a\nshow b\nvalue c\nprint d\nwarn e\nprint f")
	f.want(reply, `"status":"ok"`, `"execution_count":1`, `"user_expressions":{}`)
	f.wantMessages(messages, "execute_input", `stream {"name":"stdout","text":"a"}`, `display_data {"data":{"text/plain":"b"}`,
		`execute_result {"execution_count":1,"data":{"text/plain":"c"}`, `stream {"name":"stdout","text":"d"}`,
		`stream {"name":"stderr","text":"e"}`, `stream {"name":"stdout","text":"f"}`)
	if _, messages := f.execute(strings.Repeat("print x\n", 5000)); len(messages) > 100 {
		t.Errorf("5000 prints took %d messages", len(messages))
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	f := start(t)
	text := ""
	f.wait(f.client.Send("execute_request", object{"code": "print x\nflood 1000000"}), func(m Message) {
		var content struct{ Text string }
		f.check(json.Unmarshal(m.Content, &content))
		text += content.Text
	})
	if text != "x"+strings.Repeat("é", 500000) {
		t.Errorf("got %d bytes, of which %d characters are damaged", len(text), strings.Count(text, "\ufffd"))
	}
}

func TestPrintingStopsAtTheLimitAndSaysSo(t *testing.T) {
	f := start(t)
	_, messages := f.wait(f.client.Send("execute_request", object{"code": "flood 20000000\nshow after"}), func(Message) {
		f.server.pace.reset() // or the test would take as long as Jupyter needs
	})
	if size := len(strings.Join(messages, "")); size < maxPrinted || size > maxPrinted+maxBatch {
		t.Errorf("%d bytes were sent", size)
	}
	f.want(strings.Join(messages[len(messages)-3:], ""), "more than 8 MiB", "after")
}

func TestInterruptDropsWaitingOutputAndSaysSo(t *testing.T) {
	f := start(t)
	_, messages := f.wait(f.client.Send("execute_request", object{"code": "flood 8000000\nwait"}), func(m Message) {
		if m.Type == "stream" {
			f.server.Interrupt()
		}
	})
	f.want(strings.Join(messages[len(messages)-3:], ""), "dropped at the interrupt", "Interrupted")
}

func TestPacerStaysUnderJupytersLimits(t *testing.T) {
	for _, size := range []int{0, 300, maxBatch} {
		var p pacer
		var admitted []time.Time
		for now := range 200_000 {
			if at := time.UnixMicro(int64(now) * 100); p.tryAdmit(at, size) {
				admitted = append(admitted, at)
			}
		}
		allowed := min(3000, 3_000_000/max(size, 1))
		if len(admitted) < 2*allowed {
			t.Errorf("only %d messages of %d bytes in 20 s", len(admitted), size)
		}
		for i := allowed; i < len(admitted); i++ {
			if admitted[i].Sub(admitted[i-allowed]) <= 3*time.Second {
				t.Fatalf("more than %d messages of %d bytes in 3 s", allowed, size)
			}
		}
	}
}

func TestSilentRequestLeavesNoTrace(t *testing.T) {
	f := start(t)
	reply, messages := f.request("execute_request", object{"code": "print a\nshow b\nvalue c\nfail d", "silent": true})
	f.want(reply, `"status":"error"`, `"execution_count":0`)
	f.wantMessages(messages)
	reply, _ = f.request("history_request", nil)
	f.want(reply, `"history":[]`)
}

func TestFailedCellAbortsQueue(t *testing.T) {
	for stop, want := range map[bool]string{true: `"aborted"`, false: `"ok"`} {
		f := start(t)
		failing := f.client.Send("execute_request", object{"code": "wait\nfail no", "stop_on_error": stop})
		queued := f.client.Send("execute_request", object{"code": "value 1"})
		info := f.client.Send("kernel_info_request", nil)
		reply, messages := f.wait(failing, func(m Message) {
			if m.Type == "display_data" {
				for len(f.server.queue) < 2 {
					time.Sleep(time.Millisecond)
				}
				close(f.kernel.release)
			}
		})
		f.want(reply, `"status":"error"`, `"evalue":"no"`, `"execution_count":1`)
		f.wantMessages(messages, "execute_input", "display_data", "error")
		reply, _ = f.wait(queued, nil)
		f.want(reply, want)
		reply, _ = f.wait(info, nil)
		f.want(reply, `"status":"ok"`, `"protocol_version":"5.5"`)
		reply, _ = f.execute("value 2")
		f.want(reply, `"status":"ok"`)
	}
}

func TestUserExpressionsFailOneByOne(t *testing.T) {
	f := start(t)
	reply, _ := f.request("execute_request", object{"user_expressions": object{"good": "x", "bad": ""}})
	f.want(reply, `"good":{"status":"ok","data":{"text/plain":"x"},"metadata":{}}`, `"bad":{"status":"error","ename":"Failure"`)
}

func TestInterruptStopsOnlyTheRunningCell(t *testing.T) {
	f := start(t)
	f.request("interrupt_request", nil)
	reply, _ := f.wait(f.client.Send("execute_request", object{"code": "wait"}), func(m Message) {
		if m.Type == "display_data" {
			reply, _ := f.request("interrupt_request", nil)
			f.want(reply, `"status":"ok"`)
		}
	})
	f.want(reply, "Interrupted")
	_, messages := f.wait(f.client.Send("execute_request", object{"code": "ask"}), func(m Message) {
		if m.Type == "input_request" {
			f.check(f.client.Answer("still here"))
		}
	})
	f.want(strings.Join(messages, ""), "still here")
}

func TestAnInterruptThatOvertakesItsCellStillStopsIt(t *testing.T) {
	sent := func(kind string, date time.Time, received time.Time) *request {
		header := fmt.Appendf(nil, `{"date":%q}`, date.Format(time.RFC3339Nano))
		return &request{Message: &wire.Message{Type: kind, Header: header}, received: received}
	}
	for _, c := range []struct {
		kind           string
		sent, received time.Duration // after the interrupt
		stopped        bool
	}{
		{"execute_request", -time.Millisecond, time.Millisecond, true},
		{"execute_request", time.Hour, -time.Minute, true}, // it was queued, by a client whose clock is fast
		{"execute_request", time.Microsecond, time.Millisecond, false},
		{"execute_request", -time.Hour, time.Second, false}, // a client whose clock is slow
		{"complete_request", -time.Millisecond, -time.Millisecond, false},
	} {
		var i interrupts
		now, stopped := time.Now(), false
		i.raise(now)
		if i.begin(sent(c.kind, now.Add(c.sent), i.received.Add(c.received)), func() { stopped = true }); stopped != c.stopped {
			t.Errorf("%+v: stopped is %v", c, stopped)
		}
	}
}

func TestAnInterruptSentRightAfterACellStopsIt(t *testing.T) {
	f := start(t)
	for range 50 {
		cell := f.client.Send("execute_request", object{"code": "wait", "stop_on_error": false})
		f.request("interrupt_request", nil)
		reply, _ := f.wait(cell, nil)
		f.want(reply, "Interrupted")
	}
}

func TestInputEndsWhereNoneCanBeGiven(t *testing.T) {
	f := start(t)
	_, messages := f.request("execute_request", object{"code": "ask", "allow_stdin": false})
	f.wantMessages(messages, "execute_input", `stream {"name":"stdout","text":"EOF"}`)
	_, messages = f.wait(f.client.Send("execute_request", object{"code": "ask"}), func(m Message) {
		if m.Type == "input_request" {
			f.check(f.client.Answer("\x04"))
		}
	})
	f.want(strings.Join(messages, ""), "EOF")
}

func TestCursorsAreCodePoints(t *testing.T) {
	f := start(t)
	reply, _ := f.request("complete_request", object{"code": "😀é a😀b", "cursor_pos": 5})
	f.want(reply, `"matches":["a😀!"]`, `"cursor_start":3`, `"cursor_end":5`)
	for cursor, want := range map[int]string{-1: `"😀x"`, 1: `"x"`, 99: `"found":false`} {
		reply, _ = f.request("inspect_request", object{"code": "😀x", "cursor_pos": cursor})
		f.want(reply, want)
	}
}

func TestOnlyIncompleteCodeHasAnIndent(t *testing.T) {
	f := start(t)
	for code, want := range map[string]string{"complete": `{"status":"complete"}`, "incomplete": `{"indent":"\t","status":"incomplete"}`} {
		reply, _ := f.request("is_complete_request", object{"code": code})
		f.want(reply, want)
	}
}

func TestHistory(t *testing.T) {
	f := start(t)
	for _, code := range []string{"value 1", "a[0]", "value 1"} {
		f.execute(code)
	}
	f.request("execute_request", object{"code": "hidden", "store_history": false})
	for want, query := range map[string]object{
		`[[1,2,["a[0]",null]],[1,3,["value 1","1"]]]`: {"hist_access_type": "tail", "n": 2, "output": true},
		`[[1,2,"a[0]"]]`:                    {"hist_access_type": "range", "session": 1, "start": 2, "stop": 3},
		`[[1,1,"value 1"],[1,3,"value 1"]]`: {"hist_access_type": "search", "pattern": "v?l*"},
		`[[1,3,"value 1"]]`:                 {"hist_access_type": "search", "pattern": "v*", "unique": true},
		`[]`:                                {"hist_access_type": "range", "session": -1},
	} {
		reply, _ := f.request("history_request", query)
		f.want(reply, `"history":`+want)
	}
}

func TestComms(t *testing.T) {
	f := start(t)
	_, messages := f.request("comm_open", object{"comm_id": "theirs", "target_name": "unknown"})
	f.wantMessages(messages, `comm_close {"comm_id":"theirs"`)

	_, messages = f.execute("open echo")
	var comm commContent
	f.check(json.Unmarshal([]byte(strings.TrimPrefix(messages[2], "comm_open ")), &comm))
	for target, want := range map[string]string{"": comm.ID, "echo": comm.ID, "other": `"comms":{}`} {
		reply, _ := f.request("comm_info_request", object{"target_name": target})
		f.want(reply, want)
	}
	_, messages = f.request("comm_msg", object{"comm_id": comm.ID, "data": object{}})
	f.wantMessages(messages, "comm_msg")
	f.request("comm_close", object{"comm_id": comm.ID})
	_, messages = f.request("comm_msg", object{"comm_id": comm.ID, "data": object{}})
	f.wantMessages(messages)
}

func TestEveryRequestGetsAReply(t *testing.T) {
	f := start(t)
	reply, _ := f.request("execute_request", object{"code": 5})
	f.want(reply, "BadRequest", "code cannot be a JSON number", `"execution_count":0`)
	reply, _ = f.request("debug_request", nil)
	f.want(reply, "UnsupportedRequest")
	reply, messages := f.execute("panic oops")
	f.want(reply, "not in your code: oops")
	f.wantMessages(messages, "execute_input", "error")
}

func TestShutdownIsAnsweredWhileACellRuns(t *testing.T) {
	f := start(t)
	f.wait(f.client.Send("execute_request", object{"code": "wait"}), func(m Message) {
		if m.Type == "display_data" {
			reply, messages := f.request("shutdown_request", object{"restart": true})
			f.want(reply, `"restart":true`)
			f.wantMessages(messages)
		}
	})
	<-f.served
}

func TestUnixSocketsWithoutAKey(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere the path of a test's folder may be too long for a socket")
	}
	f := startOn(t, Connection{
		Transport: "ipc", IP: filepath.Join(t.TempDir(), "kernel"),
		ShellPort: 1, ControlPort: 2, StdinPort: 3, IOPubPort: 4, HeartbeatPort: 5,
	})
	reply, _ := f.execute("value 1")
	f.want(reply, `"status":"ok"`)
}
