package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"warpbook/internal/test/testenv"
)

func TestReleaseRunsTheLessonsWithNoGoAndNoDownloadLeft(t *testing.T) {
	if os.Getenv("CI") != "true" || runtime.GOOS != "linux" {
		t.Skip("a release build compiles everything anew, so only CI on Linux makes one")
	}
	root := must(filepath.Abs(filepath.Join("..", "..", "..")))(t)
	download, home := t.TempDir(), t.TempDir()
	build := exec.Command(testenv.Need(t, "go"), "run", "./cmd/release", "-dir", download, "-only", "linux/"+runtime.GOARCH, "v0.0.1")
	build.Dir = root
	run(t, build)
	unpacked := filepath.Join(download, "warpbook-v0.0.1-linux-"+runtime.GOARCH)
	run(t, exec.Command(testenv.Need(t, "tar"), "-C", download, "-xzf", unpacked+".tar.gz"))

	asUser := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + home}
		return run(t, cmd)
	}
	asUser(filepath.Join(unpacked, "warpbook"), "install")
	if err := os.RemoveAll(unpacked); err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(home, ".local", "share", "jupyter", "kernels", "warpbook", "warpbook")
	said := asUser(copied, "version")
	for _, lesson := range lessonNames(t) {
		said += asUser(copied, "run", filepath.Join(root, "notebooks", lesson))
	}
	for _, want := range []string{"warpbook v0.0.1 ", "block 5, thread 57"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%.2000s", want, said)
		}
	}
}
