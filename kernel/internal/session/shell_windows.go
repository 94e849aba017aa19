package session

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the line as it is, since cmd.exe has quoting rules of its own.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return cmd
}
