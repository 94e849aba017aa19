package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// readyFile is written last, so that a set-up that was cut short is done again.
const readyFile = "warpbook-ready"

var labPackages = []string{"jupyterlab", "jupyterlab_widgets"}

// FindLab returns the path of jupyter-lab: the one on PATH, or else the one that
// [SetUpLab] made.
func FindLab() (lab string, found bool) {
	if lab, err := exec.LookPath("jupyter-lab"); err == nil && !isDeadShim(lab) {
		return lab, true
	}
	dir, err := privateLabDir()
	if err != nil {
		return "", false
	}
	lab = programIn(dir, "jupyter-lab")
	if !exists(lab) || !exists(filepath.Join(dir, readyFile)) {
		return "", false
	}
	return lab, true
}

// isDeadShim is for pyenv and asdf, which put a program on PATH if any of their Pythons has it.
func isDeadShim(program string) bool {
	return filepath.Base(filepath.Dir(program)) == "shims" && exec.Command(program, "--version").Run() != nil
}

// HasWidgets reports whether a JupyterLab has the extension that draws sliders.
func HasWidgets(lab string) bool {
	return slices.ContainsFunc(dataDirs(lab), func(data string) bool {
		return exists(filepath.Join(data, "labextensions", "@jupyter-widgets", "jupyterlab-manager"))
	})
}

// route is one way to make an environment with JupyterLab in it.
type route struct {
	tool     string
	commands [][]string
}

func routes(dir string) []route {
	conda := func(tool string) route {
		create := []string{tool, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return route{tool, [][]string{append(create, labPackages...)}}
	}
	python := programIn(dir, "python")
	venv := func(tool string) route {
		return route{tool, [][]string{{tool, "-m", "venv", dir}, append([]string{python, "-m", "pip", "install", "--quiet"}, labPackages...)}}
	}
	uv := route{"uv", [][]string{{"uv", "venv", dir}, append([]string{"uv", "pip", "install", "--python", python}, labPackages...)}}
	all := []route{conda("micromamba"), conda("mamba"), conda("conda"), uv, venv("python3")}
	if runtime.GOOS == "windows" {
		all = append(all, venv("python"), venv("py"))
	}
	return all
}

// SetUpLab installs JupyterLab in a private folder with the first tool that succeeds, and
// returns the path of jupyter-lab. It tells what it does, and shows the tools' output, on log.
func SetUpLab(ctx context.Context, log io.Writer) (lab string, err error) {
	dir, err := privateLabDir()
	if err != nil {
		return "", err
	}
	available := slices.DeleteFunc(routes(dir), func(r route) bool {
		_, err := exec.LookPath(r.tool)
		return err != nil
	})
	if len(available) == 0 {
		return "", errors.New("there is no JupyterLab, and none of micromamba, conda, uv or python3 to set one up with; install one of them and try again")
	}
	fmt.Fprintf(log, "There is no JupyterLab on PATH. Downloading one (a few hundred MB) into\n  %s\n`warpbook uninstall` removes it.\n", dir)
	var tried []string
	for _, r := range available {
		err := r.follow(ctx, dir, log)
		if err == nil {
			return programIn(dir, "jupyter-lab"), nil
		}
		if err := errors.Join(os.RemoveAll(dir), ctx.Err()); err != nil {
			return "", err
		}
		fmt.Fprintf(log, "That did not work with %s: %v\n", r.tool, err)
		tried = append(tried, r.tool)
	}
	return "", fmt.Errorf("cannot set up JupyterLab with %s; the reasons are above. Check the network, or install %s yourself and put jupyter-lab on PATH",
		strings.Join(tried, " or "), strings.Join(labPackages, " and "))
}

func (r route) follow(ctx context.Context, dir string, log io.Writer) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Dir(dir), 0o755)); err != nil {
		return err
	}
	for _, argv := range r.commands {
		fmt.Fprintln(log, "$", strings.Join(argv, " "))
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = log, log
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	if !exists(programIn(dir, "jupyter-lab")) {
		return errors.New("it made no jupyter-lab")
	}
	return os.WriteFile(filepath.Join(dir, readyFile), nil, 0o644)
}

func privateLabDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "warpbook", "jupyterlab"), err
}

func programIn(environment, name string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", executableName(name))
	}
	return filepath.Join(environment, "bin", name)
}
