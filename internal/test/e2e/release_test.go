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

func TestRelease(t *testing.T) {
	if os.Getenv("CI") != "true" || runtime.GOOS != "linux" {
		t.Skip("a release build compiles everything anew, so only CI on Linux makes one")
	}
	root := must(filepath.Abs(filepath.Join("..", "..", "..")))(t)
	download := t.TempDir()
	build := exec.Command(testenv.Need(t, "go"), "run", "./cmd/release", "-dir", download, "-only", "linux/"+runtime.GOARCH, "v0.0.1")
	build.Dir = root
	run(t, build)
	t.Run("the archive runs the lessons with no Go and no download left", func(t *testing.T) { tryArchive(t, root, download) })
	t.Run("the wheel gives a new environment the kernel and the magics", func(t *testing.T) { tryWheel(t, root, download) })
}

func tryWheel(t *testing.T, root, download string) {
	// The environment sees Jupyter's packages, but has its own bin and share.
	python, venv := testenv.Python(t, "pip", "venv", "nbclient", "ipykernel", "numpy"), filepath.Join(t.TempDir(), "new environment")
	run(t, exec.Command(python, "-m", "venv", "--system-site-packages", "--without-pip", venv))
	j := jupyter{python: filepath.Join(venv, "bin", "python"), env: append(append(os.Environ(), testenv.IsolateJupyter(t)...), "PATH="+t.TempDir(), "WARPBOOK_DEVICE=t4")}
	inIt := func(args ...string) string {
		cmd := exec.Command(j.python, append([]string{"-m"}, args...)...)
		cmd.Dir, cmd.Env = t.TempDir(), j.env
		return run(t, cmd)
	}
	inIt("pip", "install", "--no-index", "--find-links", download, "warpbook")
	if said := run(t, exec.Command(filepath.Join(venv, "bin", "warpbook"), "version")); !strings.Contains(said, "v0.0.1") {
		t.Errorf("the version is %s", said)
	}
	for _, lesson := range []string{"01-threads.ipynb", "17-cuda-c.ipynb"} {
		if ran := inIt("nbconvert", "--execute", "--to", "notebook", "--stdout", filepath.Join(root, "notebooks", lesson)); !strings.Contains(ran, "Who wrote") {
			t.Errorf("%s draws no owners:\n%.2000s", lesson, ran)
		}
	}
	j.script(t, "magics.py")
}

func tryArchive(t *testing.T, root, download string) {
	home := t.TempDir()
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
