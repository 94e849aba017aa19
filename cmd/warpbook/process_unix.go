//go:build unix

package main

import (
	"os"
	"syscall"
	"time"
)

// awaitExit returns true when this process's parent has ended. It does not look for the
// given id, which means nothing where a container lies between the two.
func awaitExit(int) bool {
	parent := os.Getppid()
	for os.Getppid() == parent {
		time.Sleep(time.Second)
	}
	return true
}

// askToStop lets a process shut down in good order.
func askToStop(p *os.Process) error { return p.Signal(syscall.SIGTERM) }
