package session

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"warpbook/internal/cell/host"
	"warpbook/kernel/internal/machine"
)

// runCommand runs a line in the system's shell, where warpbook itself can be called. As in
// IPython, a command that fails does not fail the cell.
func runCommand(line string) {
	cmd := shell(machine.Context(), line)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if self, err := os.Executable(); err == nil {
		cmd.Env = append(cmd.Environ(), "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	}
	const notFound = 127
	err := cmd.Run()
	switch exit, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil || machine.Context().Err() != nil:
	case !ran:
		host.Fail("ShellError", "%v", err)
	case exit.ExitCode() == notFound && strings.HasPrefix(line, "nvcc"):
		host.Current().Notice("There is no nvcc here, and Warpbook needs none: run a file with !warpbook run FILE.cu, or put it in a %%cuda cell.")
	default:
		host.Current().Notice(fmt.Sprintf("The command ended with %v.", exit))
	}
}
