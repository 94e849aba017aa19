package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"warpbook/protocol"
)

// served is `warpbook kernel` in a process group of its own, as Jupyter starts it.
type served struct {
	t              *testing.T
	ctx            context.Context
	client         *protocol.Client
	parent         *os.Process // stands for Jupyter
	kernel, worker int
}

func serve(t *testing.T) served {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	dir := t.TempDir()
	connection := protocol.Connection{
		Transport: "ipc", IP: filepath.Join(dir, "k"), Key: "secret",
		ShellPort: 1, ControlPort: 2, StdinPort: 3, IOPubPort: 4, HeartbeatPort: 5,
	}
	file, err := json.Marshal(connection)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "c.json"), file, 0o600))
	self, err := os.Executable()
	check(t, err)
	cmd := exec.Command("/bin/sh", "-c", `trap : INT; JPY_PARENT_PID=$$ "$0" kernel "$1" --added-by=a-front-end; true`, self, filepath.Join(dir, "c.json"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	s := served{t: t, ctx: ctx, parent: cmd.Process}
	s.client, err = protocol.Dial(ctx, connection)
	check(t, err)
	t.Cleanup(s.client.Close)
	s.execute("kept := 42\nfmt.Print(os.Getppid(), os.Getpid())", func(text string) {
		_, err := fmt.Sscan(text, &s.kernel, &s.worker)
		check(t, err)
	})
	if s.kernel <= 1 || s.worker <= 1 {
		t.Fatal("the cell printed no process ids")
	}
	return s
}

// execute returns the reply, or nothing if the kernel ended first.
func (s served) execute(code string, printed func(string)) string {
	reply, _ := s.client.Send("execute_request", map[string]string{"code": code}).Wait(s.ctx, func(m protocol.Message) {
		var content struct{ Text string }
		if m.Type == "stream" && json.Unmarshal(m.Content, &content) == nil {
			printed(content.Text)
		}
	})
	return string(reply.Content)
}

func (s served) awaitExit(pid int) {
	for {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if err != nil || strings.Contains(string(status), "zombie") {
			return
		}
		if s.ctx.Err() != nil {
			s.t.Fatalf("still running:\n%s", status)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

const endless = "fmt.Println(\"started\")\nfor {}"

func TestSignalInterruptsTheCellAndKeepsVariables(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for _, target := range []int{s.kernel, -s.parent.Pid} {
		wantIn(t, s.execute(endless, func(string) { check(t, syscall.Kill(target, syscall.SIGINT)) }), "Interrupted")
	}
	wantIn(t, s.execute("kept", nil), `"status":"ok"`)
}

func TestStuckWorkerIsReplacedAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	s := serve(t)
	wantIn(t, s.execute(endless, func(string) {
		check(t, syscall.Kill(s.worker, syscall.SIGSTOP))
		s.client.Send("interrupt_request", nil)
	}), "did not answer the interrupt")
	wantIn(t, s.execute("1", nil), `"status":"ok"`)
}

func TestNoWorkerOutlivesItsKernel(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(served){
		"shutdown":     func(s served) { s.client.Send("shutdown_request", nil) },
		"SIGTERM":      func(s served) { _ = syscall.Kill(s.kernel, syscall.SIGTERM) },
		"SIGKILL":      func(s served) { _ = syscall.Kill(s.kernel, syscall.SIGKILL) },
		"Jupyter dies": func(s served) { _ = s.parent.Kill() },
		"worker stopped": func(s served) {
			_, _ = syscall.Kill(s.worker, syscall.SIGSTOP), syscall.Kill(s.kernel, syscall.SIGKILL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t)
			s.execute(endless, func(string) { end(s) })
			s.awaitExit(s.kernel)
			s.awaitExit(s.worker)
		})
	}
}
