package pipe

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Pass lets cmd inherit file, and returns the number by which it will know it.
func Pass(cmd *exec.Cmd, file *os.File) uintptr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	handle := syscall.Handle(file.Fd())
	// If this fails, so does starting cmd, with a better message.
	_ = syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT)
	cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
	return uintptr(handle)
}

// Inherit opens a file that was passed.
func Inherit(number uintptr, name string) *os.File { return os.NewFile(number, name) }

// Duplicate opens a file a second time, so that closing one leaves the other open.
func Duplicate(file *os.File) (*os.File, error) {
	self, handle := windows.CurrentProcess(), windows.InvalidHandle
	if err := windows.DuplicateHandle(self, windows.Handle(file.Fd()), self, &handle, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(handle), file.Name()), nil
}
