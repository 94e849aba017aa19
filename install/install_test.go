//go:build unix

package install

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"warpbook/internal/test/testenv"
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

func TestAJupyterLabOnJupyterServer1IsPassedOver(t *testing.T) {
	_, bin := emptyHome(t)
	check(t, os.WriteFile(filepath.Join(bin, "jupyter-lab"), []byte("#!/bin/sh\necho 3.6.8"), 0o755))
	for version, want := range map[string]bool{"1.24.0": false, "2.0.0": true, "10.1.0": true} {
		check(t, os.WriteFile(filepath.Join(bin, "jupyter-server"), []byte("#!/bin/sh\necho "+version), 0o755))
		if _, found := FindLab(); found != want {
			t.Errorf("with jupyter_server %s: found is %v", version, found)
		}
		if _, err := SetUpLab(t.Context(), io.Discard); !want && !strings.Contains(err.Error(), "jupyter_server 1.24.0, and Warpbook needs 2") {
			t.Errorf("the reason is: %v", err)
		}
	}
}

func TestOnWindowsJupyterLabIsSetUpOutsideAppData(t *testing.T) {
	home, _ := emptyHome(t)
	cache, err := os.UserCacheDir()
	check(t, err)
	want := []string{filepath.Join(home, ".warpbook", "jupyterlab"), filepath.Join(cache, "warpbook", "jupyterlab")}
	if dirs, err := privateLabDirs("windows"); err != nil || !slices.Equal(dirs, want) {
		t.Errorf("got %v, %v", dirs, err)
	}
}

// writeWheel makes a stand-in for a package, with one program that prints its version.
func writeWheel(t *testing.T, dir, name, version, requires, program, dataFile string) {
	var wheel bytes.Buffer
	w, info, record := zip.NewWriter(&wheel), name+"-"+version+".dist-info/", ""
	add := func(path, text string) {
		file, err := w.Create(path)
		check(t, err)
		_, err = io.WriteString(file, text)
		check(t, err)
		record += path + ",,\n"
	}
	add(name+".py", fmt.Sprintf("def main(): print(%q)\n", version))
	add(name+"-"+version+".data/data/"+dataFile, "{}")
	add(info+"METADATA", fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, requires))
	add(info+"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	add(info+"entry_points.txt", fmt.Sprintf("[console_scripts]\n%s = %s:main\n", program, name))
	add(info+"RECORD", record+info+"RECORD,,\n")
	check(t, w.Close())
	check(t, os.WriteFile(filepath.Join(dir, name+"-"+version+"-py3-none-any.whl"), wheel.Bytes(), 0o644))
}

func TestUVAndVenvSetUpALabFromWheels(t *testing.T) {
	for _, c := range []struct{ tool, server string }{{"uv", "2.14.0"}, {"uv", "1.24.0"}, {"python3", "2.14.0"}} {
		t.Run(c.tool+" with jupyter_server "+c.server, func(t *testing.T) {
			python, tool, wheels := testenv.Python(t, "venv", "ensurepip"), testenv.Need(t, c.tool), t.TempDir()
			writeWheel(t, wheels, "jupyterlab", "4.4.0", "Requires-Dist: jupyter_server\n", "jupyter-lab", "share/jupyter/lab/package.json")
			writeWheel(t, wheels, "jupyter_server", c.server, "", "jupyter-server", "etc/jupyter/server.json")
			writeWheel(t, wheels, "jupyterlab_widgets", "3.0.0", "", "widgets", "share/jupyter/labextensions/@jupyter-widgets/jupyterlab-manager/package.json")
			_, bin := emptyHome(t)
			check(t, os.Symlink(tool, filepath.Join(bin, c.tool)))
			settings := filepath.Join(wheels, "uv.toml")
			check(t, os.WriteFile(settings, fmt.Appendf(nil, "offline = true\nno-index = true\nfind-links = [%q]\n", wheels), 0o644))
			for name, value := range map[string]string{"UV_CONFIG_FILE": settings, "UV_PYTHON": python, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels} {
				t.Setenv(name, value)
			}

			var log strings.Builder
			lab, err := SetUpLab(t.Context(), &log)
			found, _ := FindLab()
			if c.server == "1.24.0" {
				if err == nil || found != "" || !strings.Contains(log.String(), "needs 2 or later") {
					t.Errorf("found %q: %v, after\n%s", found, err, &log)
				}
				return
			}
			said, _ := exec.Command(lab).Output()
			if err != nil || found != lab || string(said) != "4.4.0\n" || !HasWidgets(lab) {
				t.Errorf("made %q, which says %q, and found %q: %v, after\n%s", lab, said, found, err, &log)
			}
		})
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
