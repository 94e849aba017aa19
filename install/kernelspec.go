// Package install puts Warpbook where Jupyter finds it, and finds or sets up JupyterLab.
// It needs no Jupyter itself: it follows the paths that jupyter_core documents.
package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warpbook/internal/atomicfile"
	"warpbook/internal/kernelspec"
)

const (
	kernelName = "warpbook"
	specFile   = "kernel.json"
)

// Kernel writes the kernelspec, with a copy of this executable so that it outlives a
// download or a `go run`, and returns its folder. The kernelspec is for this user, or,
// with a prefix, for everyone who uses the Jupyter under that prefix.
func Kernel(prefix string) (dir string, err error) {
	if dir, err = kernelDir(prefix); err != nil {
		return "", err
	}
	if err := makeDir(dir, prefix != ""); err != nil {
		return "", explainPermission(err)
	}
	binary := filepath.Join(dir, executableName(kernelName))
	if err := copySelf(binary); err != nil {
		return "", explainPermission(err)
	}
	path := filepath.Join(dir, specFile)
	spec, err := specFor(binary, path)
	if err == nil {
		err = writeShared(path, spec, 0o644)
	}
	return dir, explainPermission(err)
}

// specFor keeps the environment variables that an administrator added to the old file.
func specFor(binary, old string) ([]byte, error) {
	var kept struct{ Env map[string]string }
	if data, err := os.ReadFile(old); err == nil {
		_ = json.Unmarshal(data, &kept) // a broken file is what installing mends
	}
	return kernelspec.For(binary, kept.Env)
}

func copySelf(to string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return writeShared(to, program, 0o755)
}

// writeShared sets the permissions whatever the umask, or root's install could be of no
// use to others. It leaves a file that is right alone, as Windows locks a running program.
func writeShared(path string, data []byte, perm fs.FileMode) error {
	if old, err := os.ReadFile(path); err != nil || !bytes.Equal(old, data) {
		if err := atomicfile.Write(path, data, perm); err != nil {
			return err
		}
	}
	return os.Chmod(path, perm)
}

// makeDir is os.MkdirAll, but the folders that it makes for everyone ignore the umask.
func makeDir(dir string, forEveryone bool) error {
	if _, err := os.Stat(dir); !forEveryone || !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return os.MkdirAll(dir, 0o755)
	}
	if err := makeDir(filepath.Dir(dir), true); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func explainPermission(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; do this as the owner of that folder, such as with sudo", err)
	}
	return err
}

// Remove undoes [Kernel] and, without a prefix, also removes the JupyterLab that
// [SetUpLab] made. It returns the folders that it removed, and leaves all notebooks.
func Remove(prefix string) (removed []string, err error) {
	dir, err := kernelDir(prefix)
	if err != nil {
		return nil, err
	}
	dirs := []string{dir}
	if labs, err := privateLabDirs(runtime.GOOS); err == nil && prefix == "" {
		dirs = append(dirs, labs...)
	}
	for _, dir := range dirs {
		if !exists(dir) {
			continue
		}
		if err := os.RemoveAll(dir); err != nil {
			return removed, explainPermission(err)
		}
		removed = append(removed, dir)
	}
	return removed, nil
}

// FindKernel returns the kernelspec that the given JupyterLab will use, and the program
// that it starts. The lab may be empty.
func FindKernel(lab string) (dir, program string, err error) {
	for _, data := range dataDirs(lab) {
		dir := filepath.Join(data, "kernels", kernelName)
		file, err := os.ReadFile(filepath.Join(dir, specFile))
		if err != nil {
			continue
		}
		var spec struct{ Argv []string }
		if json.Unmarshal(file, &spec) != nil || len(spec.Argv) == 0 {
			return dir, "", fmt.Errorf("%s is damaged", filepath.Join(dir, specFile))
		}
		return dir, strings.ReplaceAll(spec.Argv[0], kernelspec.OwnFolder, dir), nil
	}
	return "", "", errors.New("not installed")
}

func kernelDir(prefix string) (string, error) {
	data, err := userDataDir()
	if prefix != "" {
		data, err = filepath.Join(prefix, "share", "jupyter"), nil
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(data, "kernels", kernelName))
}

func userDataDir() (string, error) { return userDataDirOn(runtime.GOOS) }

func userDataDirOn(system string) (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set JUPYTER_DATA_DIR to the folder for Jupyter's data", err)
	}
	choice, chosen := os.LookupEnv("JUPYTER_PLATFORM_DIRS")
	switch native := chosen && !slices.Contains([]string{"no", "n", "false", "off", "0", "0.0"}, strings.ToLower(choice)); {
	case system == "darwin" && native:
		return filepath.Join(home, "Library", "Application Support", "Jupyter"), nil
	case system == "darwin":
		return filepath.Join(home, "Library", "Jupyter"), nil
	case system == "windows" && native:
		return filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local")), "Jupyter"), nil
	case system == "windows":
		return filepath.Join(cmp.Or(os.Getenv("APPDATA"), filepath.Join(home, "AppData", "Roaming")), "jupyter"), nil
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), nil
}

// dataDirs lists where Jupyter looks for kernels and extensions, in its order.
func dataDirs(lab string) []string {
	var own []string
	if user, err := userDataDir(); err == nil {
		own = append(own, user)
	}
	if program, err := filepath.EvalSymlinks(lab); lab != "" && err == nil {
		prefix := filepath.Dir(filepath.Dir(program))
		own = append(own, filepath.Join(prefix, "share", "jupyter"))
		if exists(filepath.Join(prefix, "pyvenv.cfg")) || prefix == os.Getenv("CONDA_PREFIX") && os.Getenv("CONDA_DEFAULT_ENV") != "base" {
			slices.Reverse(own) // an environment comes before the user
		}
	}
	return slices.Concat(filepath.SplitList(os.Getenv("JUPYTER_PATH")), own, []string{"/usr/local/share/jupyter", "/usr/share/jupyter"})
}

func executableName(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
