// Package testenv lets a test ask for a tool that a developer may not have.
// Without the tool the test is skipped. With CI=true it fails instead, so that a
// green run in CI means that everything ran.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Missing ends a test that cannot run: it skips with the reason, or fails in CI.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI lacks something that this test needs: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Need returns the path of the first of these programs that is on PATH.
func Need(t testing.TB, program string, alternatives ...string) string {
	t.Helper()
	for _, name := range append([]string{program}, alternatives...) {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "%s is not on PATH", program)
	return ""
}

// Python returns the path of a Python on PATH that has all of these modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	const probe = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	python := Need(t, "python3", "python")
	if exec.Command(python, append([]string{"-c", probe}, modules...)...).Run() != nil {
		Missing(t, "%s lacks one of the modules %v", python, modules)
	}
	return python
}
