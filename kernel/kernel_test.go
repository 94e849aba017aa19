package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"warpbook/protocol"
)

func TestMain(m *testing.M) {
	RunWorker()
	os.Exit(m.Run())
}

// notebook is a front end for tests.
type notebook struct {
	*testing.T
	client *protocol.Client
}

func open(t *testing.T) notebook {
	client, stop, err := Start(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return notebook{t, client}
}

type object = map[string]any

// message has the fields of any message that these tests look at.
type message struct {
	Type, Raw    string
	Status, Text string
	Traceback    []string
	Comm         string `json:"comm_id"`
	Data         protocol.Bundle
	Transient    struct {
		ID string `json:"display_id"`
	}
}

// exchange is a reply and the outputs before it.
type exchange struct {
	reply   message
	outputs []message
}

// String has one "type:text" for each output, with the pieces of a stream joined.
func (e exchange) String() string {
	text, previous := "", ""
	for _, m := range e.outputs {
		if m.Type != "stream" || previous != "stream" {
			text += "|" + m.Type + ":"
		}
		text, previous = text+m.Text+m.Data.Text+strings.Join(m.Traceback, "\n"), m.Type
	}
	return strings.TrimPrefix(text, "|")
}

func decode(m protocol.Message) message {
	decoded := message{Type: m.Type, Raw: string(m.Content)}
	_ = json.Unmarshal(m.Content, &decoded) // a comm message has no reply
	return decoded
}

func (n notebook) request(kind string, content object, observe func(message)) (e exchange) {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), time.Minute)
	defer cancel()
	reply, err := n.client.Send(kind, content).Wait(ctx, func(m protocol.Message) {
		if m.Type == "status" || m.Type == "execute_input" {
			return
		}
		e.outputs = append(e.outputs, decode(m))
		if observe != nil {
			observe(decode(m))
		}
	})
	if err != nil {
		n.Fatalf("%v: %v, after %.1000s", content, err, e)
	}
	e.reply = decode(reply)
	return e
}

func (n notebook) run(code string) exchange {
	n.Helper()
	return n.request("execute_request", object{"code": code}, nil)
}

// interrupted runs a cell and interrupts it at its first output.
func (n notebook) interrupted(code string) exchange {
	n.Helper()
	sent := false
	return n.request("execute_request", object{"code": code}, func(message) {
		if !sent {
			sent = true
			n.request("interrupt_request", nil, nil)
		}
	})
}

func (n notebook) want(e exchange, outputs string) {
	n.Helper()
	if got := e.String(); got != outputs {
		n.Errorf("got %.1000q, want %.1000q", got, outputs)
	}
}

func (n notebook) wantIn(text string, parts ...string) {
	n.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			n.Errorf("no %q in %.1000s", part, text)
		}
	}
}

func TestPrintedTextAndDisplaysKeepTheirOrder(t *testing.T) {
	n := open(t)
	want := ""
	for i := range 200 {
		want += fmt.Sprintf("stream:%d|display_data:%d|", i, i)
	}
	n.want(n.run(`for i := range 200 {
	fmt.Fprint([]*os.File{os.Stdout, os.Stderr}[i%2], i)
	display.Markdown(fmt.Sprint(i))
}
fmt.Print("last")
1 + 1`), want+"stream:last|execute_result:2")
}

func TestLogGoesToTheCellsStderr(t *testing.T) {
	n := open(t)
	e := n.run(`log.Print("careful")`)
	n.wantIn(fmt.Sprint(e.outputs), `"name":"stderr"`, "careful")
}

func TestLaterCellsPrintWhateverACellDidToItsStreams(t *testing.T) {
	n := open(t)
	n.run("held := bufio.NewWriter(os.Stdout)")
	for _, code := range []string{
		"os.Stdout.Close()", "io.Closer(os.Stderr).Close()", "os.Stdout.Close()\nos.Stdout = nil",
		"os.Stdout, _ = os.Create(`out`)\ndefer os.Stdout.Close()",
	} {
		n.run(code)
		n.want(n.run("fmt.Print(1); held.WriteString(`2`); held.Flush()"), "stream:12")
		n.wantIn(n.run("log.Print(`careful`)").String(), "careful")
	}
	n.want(n.run("os.Stdout, _ = os.Create(`out`)"), "")
	n.want(n.run("fmt.Print(1)"), "") // as the cell before asked
}

func TestPromptIsShownWhileInputIsAwaited(t *testing.T) {
	n := open(t)
	const code = "var name string\nfmt.Print(\"name? \")\n_, err := fmt.Scan(&name)\nfmt.Print(name, \"/\", err)"
	// The prompt and the request travel on two sockets, so either may arrive first. The
	// answer waits for both: a prompt that was held back would leave the cell waiting.
	arrived := 0
	e := n.request("execute_request", object{"code": code}, func(m message) {
		if m.Type != "input_request" && m.Type != "stream" {
			return
		}
		if arrived++; arrived == 2 {
			_ = n.client.Answer("Zoë")
		}
	})
	n.wantIn(e.String(), "stream:name? ", "input_request:", "Zoë/<nil>")
	n.want(n.request("execute_request", object{"code": code, "allow_stdin": false}, nil), "stream:name? /EOF")
}

func TestUserExpressionsAndEditingReachTheWorker(t *testing.T) {
	n := open(t)
	e := n.request("execute_request", object{"code": "größe := 21", "user_expressions": object{"a": "2 * größe", "b": "nowhere"}}, nil)
	n.wantIn(e.reply.Raw, `"a":{"status":"ok","data":{"text/plain":"42"}`, `"b":{"status":"error"`)
	n.wantIn(n.request("complete_request", object{"code": `_ = "😀"; grö`, "cursor_pos": 12}, nil).reply.Raw, `"größe"`, `"cursor_start":9`, `"cursor_end":12`)
	n.wantIn(n.request("inspect_request", object{"code": "gpu.Launch", "cursor_pos": 7}, nil).reply.Raw, `"found":true`, "kernel")
	n.wantIn(n.request("is_complete_request", object{"code": "for {"}, nil).reply.Raw, "incomplete")
}

func TestSlotIsReplacedInPlaceUntilItsOutputIsGone(t *testing.T) {
	n := open(t)
	const owner = `for i := range 2 { display.Update("s", display.Markdown(fmt.Sprint(i))) }`
	first := n.run(owner)
	n.want(first, "display_data:0|update_display_data:1")
	later := n.run(`display.Update("s", display.Markdown("later"))`)
	n.want(later, "update_display_data:later")
	if id := first.outputs[0].Transient.ID; id == "" || later.outputs[0].Transient.ID != id {
		t.Errorf("shown as %q, updated as %q", id, later.outputs[0].Transient.ID)
	}
	n.want(n.run(owner), "display_data:0|update_display_data:1")
	n.want(n.run(`for range 2 { display.Clear(); display.Update("t", display.Markdown("x")) }`),
		"clear_output:|display_data:x|clear_output:|display_data:x")
}

func TestWarningIsShownOncePerCellAndNeverOnStderr(t *testing.T) {
	n := open(t)
	n.run("out := make([]int32, 1)\nfunc same(t gpu.Thread) { out[0] = 1 }")
	for range 2 {
		if e := n.run("for range 3 { gpu.Launch(1, 64, same) }"); len(e.outputs) != 1 || e.outputs[0].Type != "display_data" {
			t.Errorf("got %s", e)
		}
	}
}

func TestProgressIsOneLineThatEndsBlank(t *testing.T) {
	t.Setenv("WARPBOOK_DEVICE", "t4")
	n := open(t)
	e := n.interrupted(`out := make([]int32, 64)
for { gpu.Sweep(gpu.Shapes(64, 32, 64), func(t gpu.Thread) { out[t.Global().X] = 1 }) }`)
	first, last := e.outputs[0], e.outputs[len(e.outputs)-2]
	n.wantIn(first.Data.Text, "░", " of 2")
	if strings.Count(e.String(), "|display_data") != 0 || last.Transient.ID != first.Transient.ID || last.Data.Text != "" {
		t.Errorf("got %s", e)
	}
}

func TestAxesThatAnIndexLeavesOutAreZero(t *testing.T) {
	n := open(t)
	n.run("run := gpu.Launch(gpu.Dim(2, 2, 2), gpu.Dim(2, 2, 2), func(t gpu.Thread) { _ = t.Lane() })")
	for call, want := range map[string]string{
		"Warps(run, gpu.Dim(1, 0))":             "block (1, 0, 0)",
		"Warps(run, gpu.Dim(1, 0, 1))":          "block (1, 0, 1)",
		"Step(run, gpu.Dim(1))":                 "Block (1, 0, 0)",
		"Trace(run, gpu.Dim(0, 1), gpu.Dim(1))": "block (0, 1, 0), thread (1, 0, 0)",
	} {
		n.wantIn(n.run("display."+call).String(), want)
	}
}
