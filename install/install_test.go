//go:build unix

package install

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

// emptyHome leaves the test a home folder with nothing in it and a PATH of one empty folder.
func emptyHome(t *testing.T) (home, bin string) {
	home, bin = t.TempDir(), t.TempDir()
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_PATH", "XDG_DATA_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin)
	return home, bin
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKernelIsInstalledFoundAndRemoved(t *testing.T) {
	home, _ := emptyHome(t)
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(home, "my data"))
	dir, err := Kernel("")
	check(t, err)
	if want := filepath.Join(home, "my data", "kernels", "warpbook"); dir != want {
		t.Errorf("installed in %s, want %s", dir, want)
	}
	found, program, err := FindKernel("")
	if err != nil || found != dir || program != filepath.Join(dir, "warpbook") || !exists(program) {
		t.Errorf("found %s, which starts %s: %v", found, program, err)
	}
	if removed, err := Remove(""); err != nil || !slices.Equal(removed, []string{dir}) || exists(dir) {
		t.Errorf("removed %v: %v", removed, err)
	}
}

func TestPrefixInstallIsForEveryoneWhateverTheUmask(t *testing.T) {
	home, _ := emptyHome(t)
	prefix := filepath.Join(home, "prefix")
	defer syscall.Umask(syscall.Umask(0o077))
	dir, err := Kernel(prefix)
	check(t, err)
	if want := prefix + "/share/jupyter/kernels/warpbook"; dir != want {
		t.Errorf("installed in %s, want %s", dir, want)
	}
	check(t, filepath.Walk(prefix, func(path string, info fs.FileInfo, err error) error {
		if mode := info.Mode().Perm(); mode != 0o755 && (mode != 0o644 || info.Name() != specFile) {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	}))
}

func TestInstallingAgainKeepsTheSpecsEnvironment(t *testing.T) {
	home, _ := emptyHome(t)
	dir, err := Kernel(home)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, specFile), []byte(`{"env": {"WARPBOOK_DEVICE": "t4"}}`), 0o644))
	_, err = Kernel(home)
	check(t, err)
	file, err := os.ReadFile(filepath.Join(dir, specFile))
	check(t, err)
	var spec struct {
		Argv     []string
		Language string
		Env      map[string]string
	}
	check(t, json.Unmarshal(file, &spec))
	if spec.Env["WARPBOOK_DEVICE"] != "t4" || spec.Language != "go" || !slices.Contains(spec.Argv, "{connection_file}") {
		t.Errorf("kernel.json is\n%s", file)
	}
}

func TestLessonsNeverOverwriteWork(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "old"), []byte("my work"), 0o644))
	copied, err := Lessons(fstest.MapFS{"old": {Data: []byte("lesson")}, "new": {Data: []byte("lesson")}}, dir)
	check(t, err)
	old, _ := os.ReadFile(filepath.Join(dir, "old"))
	fresh, _ := os.ReadFile(filepath.Join(dir, "new"))
	if copied != 1 || string(old) != "my work" || string(fresh) != "lesson" {
		t.Errorf("copied %d; the files hold %q and %q", copied, old, fresh)
	}
}

func TestSetUpLabTriesTheNextTool(t *testing.T) {
	_, bin := emptyHome(t)
	var log strings.Builder
	if _, err := SetUpLab(t.Context(), &log); err == nil || !strings.Contains(err.Error(), "micromamba, conda, uv or python3") {
		t.Errorf("with no tool: %v", err)
	}

	check(t, os.WriteFile(filepath.Join(bin, "micromamba"), []byte("#!/bin/sh\necho no network; exit 1"), 0o755))
	_, err := SetUpLab(t.Context(), &log)
	if _, found := FindLab(); err == nil || found || !strings.Contains(log.String(), "no network") {
		t.Errorf("with a tool that fails: %v, after\n%s", err, &log)
	}

	const uv = "#!/bin/sh\nPATH=/usr/bin:/bin\nif [ $1 = venv ]; then mkdir -p $2/bin; else echo $@ > $(dirname $4)/jupyter-lab; fi"
	check(t, os.WriteFile(filepath.Join(bin, "uv"), []byte(uv), 0o755))
	lab, err := SetUpLab(t.Context(), &log)
	check(t, err)
	asked, _ := os.ReadFile(lab)
	if found, _ := FindLab(); found != lab || !strings.Contains(string(asked), "jupyterlab jupyterlab_widgets") {
		t.Errorf("made %s with %q, and then found %s", lab, asked, found)
	}
	_, err = Remove("")
	if _, found := FindLab(); err != nil || found {
		t.Errorf("JupyterLab is still there after Remove: %v", err)
	}
}

func TestAShimThatDoesNotRunIsNoJupyterLab(t *testing.T) {
	home, _ := emptyHome(t)
	shims := filepath.Join(home, "shims")
	check(t, os.Mkdir(shims, 0o755))
	t.Setenv("PATH", shims)
	for status, want := range map[string]bool{"0": true, "127": false} {
		check(t, os.WriteFile(filepath.Join(shims, "jupyter-lab"), []byte("#!/bin/sh\nexit "+status), 0o755))
		if _, found := FindLab(); found != want {
			t.Errorf("a shim that exits with %s: found is %v", status, found)
		}
	}
}

func TestPlatformDirsMoveTheUsersFolder(t *testing.T) {
	home, _ := emptyHome(t)
	t.Setenv("APPDATA", "")
	t.Setenv("LOCALAPPDATA", "")
	for _, test := range [][3]string{
		{"darwin", "1", "Library/Application Support/Jupyter"}, {"darwin", "Off", "Library/Jupyter"},
		{"windows", "1", "AppData/Local/Jupyter"}, {"windows", "0", "AppData/Roaming/jupyter"}, {"linux", "1", ".local/share/jupyter"},
	} {
		t.Setenv("JUPYTER_PLATFORM_DIRS", test[1])
		if got, err := userDataDirOn(test[0]); err != nil || got != filepath.Join(home, test[2]) {
			t.Errorf("%v: got %s, %v", test, got, err)
		}
	}
}
