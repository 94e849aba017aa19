package session

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"warpbook/internal/cell/host"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/typed"
	"warpbook/internal/run/record"
)

// notebook is a session with a front end that records what it is sent.
type notebook struct {
	*Session
	host.Standalone
	t     testing.TB
	cells int
	ctx   context.Context

	mu             sync.Mutex
	shown, typed   []string
	stdout, stderr *os.File
}

var onlyYaegi = flag.Bool("yaegi", false, "leave nothing to the scalar machine")

// yaegi is the scalar machine's oracle. It gets a process of its own, since some tests leave goroutines stuck.
func TestAllPassWithYaegiAlone(t *testing.T) {
	if *onlyYaegi {
		t.Skip("this is that run")
	}
	if out, err := exec.Command(os.Args[0], "-yaegi", fmt.Sprint("-generated=", *generated)).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func newNotebook(t testing.TB) *notebook {
	n := &notebook{t: t, ctx: context.Background(), stdout: capture(t, &os.Stdout), stderr: capture(t, &os.Stderr)}
	n.Session = New(n)
	n.program.OnlyYaegi = *onlyYaegi
	t.Cleanup(host.Attach(n))
	return n
}

func capture(t testing.TB, stream **os.File) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "stream"))
	if err != nil {
		t.Fatal(err)
	}
	original := *stream
	*stream = file
	t.Cleanup(func() {
		*stream = original
		_ = file.Close()
	})
	return file
}

func (n *notebook) Program() typed.Program   { return n.Session.Program() }
func (n *notebook) Context() context.Context { return n.Session.Context(n.ctx) }

func (n *notebook) Notice(text string) { n.Show(output.Content{Text: text}) }

func (n *notebook) Report(launch *record.Launch, findings []record.Finding) {
	if launch == nil {
		n.Show(host.Pictures.Findings(nil, findings))
	}
}

func (n *notebook) Show(content output.Content) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.shown = append(n.shown, content.Text)
}

func (n *notebook) ReadLine(ctx context.Context) (line string, err error) {
	if n.typed == nil {
		<-ctx.Done()
		return "", ctx.Err()
	}
	if len(n.typed) == 0 {
		return "", io.EOF
	}
	line, n.typed = n.typed[0], n.typed[1:]
	return line, nil
}

func (n *notebook) read(file *os.File) string {
	text, err := os.ReadFile(file.Name())
	if err != nil {
		n.t.Fatal(err)
	}
	return string(text)
}

// try runs a cell, and interrupts it after a while.
func (n *notebook) try(code string, limit time.Duration) (result string, err *Error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	n.cells++
	n.ctx = ctx
	content, err := n.Execute(ctx, n.cells, code)
	if content != nil {
		result = content.Text
	}
	return result, err
}

// run runs a cell that must succeed, and returns the text of its last expression.
func (n *notebook) run(code string) string {
	n.t.Helper()
	result, err := n.try(code, time.Minute)
	if err != nil {
		n.t.Fatalf("cell %d: %s: %s", n.cells, err.Name, strings.Join(err.Traceback, "\n"))
	}
	return result
}

type section struct{ heading, body string }

// sections divides text at the lines that start with a marker.
func sections(text, marker string) (list []section) {
	for _, part := range regexp.MustCompile("(?m)^"+marker+" ").Split(text, -1)[1:] {
		heading, body, _ := strings.Cut(part, "\n")
		list = append(list, section{strings.TrimSpace(heading), body})
	}
	return list
}

func readSections(t testing.TB, name string) []section {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return sections(strings.ReplaceAll(string(text), "\r\n", "\n"), "==")
}

// TestCases runs testdata/*.txt. A case starts with "== name" and has the sections
//
//	-- cell                source that must succeed
//	-- cell gives: text    and whose last expression must show exactly that
//	-- cell shows: a | b   and that must display a and b
//	-- cell fails: a | b   source that must fail, with a and b in its traceback
//	-- file: name          a file to write, in a case that has a folder of its own
//	-- stdout              what all the cells so far have printed
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		for _, c := range readSections(t, file) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+c.heading, func(t *testing.T) {
				n := newNotebook(t)
				if strings.Contains(c.body, "-- file:") {
					t.Chdir(t.TempDir())
				}
				for _, s := range sections(c.body, "--") {
					n.play(s)
				}
			})
		}
	}
}

func (n *notebook) play(s section) {
	mode, words, _ := strings.Cut(s.heading, ":")
	var got string
	switch mode {
	case "stdout":
		if got, want := strings.TrimRight(n.read(n.stdout), "\n "), strings.TrimRight(s.body, "\n "); got != want {
			n.t.Errorf("printed\n%s\nwant\n%s", got, want)
		}
	case "file":
		writeFile(n.t, strings.TrimSpace(words), s.body)
		return
	case "cell gives":
		if got = n.run(s.body); got != strings.TrimSpace(words) {
			n.t.Errorf("cell %d gave %q, want %q", n.cells, got, strings.TrimSpace(words))
		}
		return
	case "cell fails":
		_, err := n.try(s.body, time.Minute)
		if err == nil || err.Name == "InternalError" {
			n.t.Fatalf("cell %d should fail for a reason of its own, but gave %v", n.cells, err)
		}
		got = err.Name + "\n" + strings.Join(err.Traceback, "\n")
	default:
		n.shown = nil
		got = n.run(s.body) + strings.Join(n.shown, "\n")
	}
	for word := range strings.SplitSeq(words, "|") {
		if !strings.Contains(got, strings.TrimSpace(word)) {
			n.t.Errorf("cell %d: no %q in\n%s", n.cells, strings.TrimSpace(word), got)
		}
	}
}
