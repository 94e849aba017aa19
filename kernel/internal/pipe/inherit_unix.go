//go:build unix

package pipe

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Pass lets cmd inherit file, and returns the number by which it will know it.
func Pass(cmd *exec.Cmd, file *os.File) uintptr {
	const firstExtra = 3
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return uintptr(firstExtra + len(cmd.ExtraFiles) - 1)
}

// Inherit opens a file that was passed, and keeps it from programs that cells start.
func Inherit(number uintptr, name string) *os.File {
	syscall.CloseOnExec(int(number))
	return os.NewFile(number, name)
}

// Duplicate opens a file a second time, so that closing one leaves the other open.
func Duplicate(file *os.File) (*os.File, error) {
	number, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(number), file.Name()), nil
}
