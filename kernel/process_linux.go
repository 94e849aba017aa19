package kernel

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// startProcess starts a worker that dies with the supervisor even if it is too stuck
// to notice its pipe closing, and that goes first when the machine runs out of memory.
func startProcess(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid), []byte("1000"), 0) // not every sandbox allows it
	return nil
}
