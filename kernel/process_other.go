//go:build !linux

package kernel

import "os/exec"

// startProcess starts a worker, which exits when its pipe from the supervisor closes.
func startProcess(cmd *exec.Cmd) error { return cmd.Start() }
