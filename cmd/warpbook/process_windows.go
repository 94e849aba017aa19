package main

import (
	"os"
	"syscall"
)

// awaitExit returns true when Jupyter has ended, or false if it cannot tell. On Windows,
// Jupyter passes a handle to itself.
func awaitExit(handle int) bool {
	event, err := syscall.WaitForSingleObject(syscall.Handle(handle), syscall.INFINITE)
	return err == nil && event == syscall.WAIT_OBJECT_0
}

// askToStop has nothing to do: Ctrl-C reaches every process of the console.
func askToStop(*os.Process) error { return nil }
