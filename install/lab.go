package install

import (
	"cmp"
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

// FindLab returns the path of jupyter-lab: the one on PATH, if that runs and has
// jupyter_server 2 or later, or else the one that [SetUpLab] made.
func FindLab() (lab string, found bool) {
	if lab, err := exec.LookPath("jupyter-lab"); err == nil && !isDeadShim(lab) && checkServer(lab) == nil {
		return lab, true
	}
	dirs, _ := privateLabDirs(runtime.GOOS) // without a home there are none
	for _, dir := range dirs {
		if lab = programIn(dir, "jupyter-lab"); exists(lab) && exists(filepath.Join(dir, readyFile)) {
			return lab, true
		}
	}
	return "", false
}

// checkServer refuses a JupyterLab on jupyter_server 1. That has no IdentityProvider to give
// a token to, so it would make up its own and answer ours with 403.
func checkServer(lab string) error {
	if target, err := filepath.EvalSymlinks(lab); err == nil {
		lab = target
	}
	said, _ := exec.Command(filepath.Join(filepath.Dir(lab), "jupyter-server"), "--version").Output() // one that does not say is tried
	if version := strings.TrimSpace(string(said)); strings.HasPrefix(version, "0.") || strings.HasPrefix(version, "1.") {
		return fmt.Errorf("%s has jupyter_server %s, and Warpbook needs 2 or later", lab, version)
	}
	return nil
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
	dirs, err := privateLabDirs(runtime.GOOS)
	if err != nil {
		return "", err
	}
	dir, lack := dirs[0], "there is no JupyterLab on PATH"
	if lab, err := exec.LookPath("jupyter-lab"); err == nil {
		lack = cmp.Or(checkServer(lab), errors.New(lack+" that runs")).Error()
	}
	available := slices.DeleteFunc(routes(dir), func(r route) bool {
		_, err := exec.LookPath(r.tool)
		return err != nil
	})
	if len(available) == 0 {
		return "", fmt.Errorf("%s; to set one up, install micromamba, conda, uv or python3 and try again", lack)
	}
	fmt.Fprintf(log, "Downloading a JupyterLab (a few hundred MB) into\n  %s\nsince %s. `warpbook uninstall` removes it.\n", dir, lack)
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
	if err := checkServer(programIn(dir, "jupyter-lab")); err != nil { // all that an old Python can have
		return err
	}
	return os.WriteFile(filepath.Join(dir, readyFile), nil, 0o644)
}

// privateLabDirs returns the folder for a JupyterLab of our own, and then any where one may be already.
// On Windows the cache is in AppData, where what the Microsoft Store's Python writes is hidden from other programs.
func privateLabDirs(system string) ([]string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	dirs := []string{filepath.Join(cache, "warpbook", "jupyterlab")}
	if system != "windows" {
		return dirs, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return slices.Insert(dirs, 0, filepath.Join(home, ".warpbook", "jupyterlab")), nil
}

func programIn(environment, name string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", executableName(name))
	}
	return filepath.Join(environment, "bin", name)
}
