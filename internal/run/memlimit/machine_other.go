//go:build !linux

package memlimit

// machineMemory returns 0, which leaves running out of memory to the operating system.
func machineMemory() int64 { return 0 }
