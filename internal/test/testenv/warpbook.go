package testenv

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Warpbook builds the warpbook command and returns its path. It needs Go and the source.
func Warpbook(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "warpbook")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.Command(Need(t, "go"), "build", "-ldflags=-s -w", "-o", binary, "warpbook/cmd/warpbook")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building warpbook: %v\n%s", err, output)
	}
	return binary
}

// IsolateJupyter returns environment variables that keep all of Jupyter's files in a new
// folder, away from those of whoever runs the test.
func IsolateJupyter(t testing.TB) []string {
	home := t.TempDir()
	variables := []string{"JUPYTER_PATH=", "JUPYTER_TOKEN=", "JUPYTER_PREFER_ENV_PATH=0"}
	for _, name := range []string{
		"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR",
		"JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR",
	} {
		variables = append(variables, name+"="+filepath.Join(home, name))
	}
	return variables
}
