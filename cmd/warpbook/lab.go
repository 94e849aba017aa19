package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"warpbook/install"
	"warpbook/notebooks"
)

const (
	loopback       = "127.0.0.1"
	defaultPort    = 8888
	lessonsFolder  = "warpbook-lessons"
	widgetsRemedy  = "install the package jupyterlab_widgets in the same way as JupyterLab"
	labStopTimeout = 15 * time.Second
)

// labServer is a JupyterLab to start.
type labServer struct {
	program, dir string
	port         int
	noBrowser    bool
	extra        []string
}

func labCommand(flags *flag.FlagSet) action {
	var lab labServer
	flags.StringVar(&lab.dir, "dir", "", "keep the lessons in `DIR` (default: "+lessonsFolder+" in your home folder)")
	flags.IntVar(&lab.port, "port", 0, "listen on port `N` (default: 8888, or the next that is free)")
	flags.BoolVar(&lab.noBrowser, "no-browser", false, "only print the address")
	return func(ctx context.Context, args []string, console console) (err error) {
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			return usagef("unexpected argument %q; to work in another folder, use --dir", args[0])
		}
		lab.extra = args
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		if err := lab.prepare(ctx, console); err != nil {
			return err
		}
		if lab.port, err = freePort(lab.port); err != nil {
			return err
		}
		return lab.serve(ctx, console)
	}
}

func (l *labServer) prepare(ctx context.Context, console console) error {
	spec, err := install.Kernel("")
	if err != nil {
		return err
	}
	fmt.Fprintln(console.out, "The kernel is in", spec)
	if l.dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder for the lessons with --dir", err)
		}
		l.dir = filepath.Join(home, lessonsFolder)
	}
	copied, err := install.Lessons(notebooks.Lessons, l.dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(console.out, "The lessons are in %s (%d new; none is ever overwritten)\n", l.dir, copied)

	var found bool
	if l.program, found = install.FindLab(); !found {
		if l.program, err = install.SetUpLab(ctx, console.out); err != nil {
			return err
		}
	}
	if used, _, _ := install.FindKernel(l.program); used != "" && !sameFile(used, spec) {
		fmt.Fprintf(console.out, "Jupyter will use another copy of the kernel, in %s\n", used)
	}
	if !install.HasWidgets(l.program) {
		fmt.Fprintf(console.out, "This JupyterLab cannot draw sliders; to get them, %s.\n", widgetsRemedy)
	}
	return nil
}

func freePort(wanted int) (port int, err error) {
	first, last := wanted, wanted
	if wanted == 0 {
		first, last = defaultPort, defaultPort+100
	}
	for port = first; port <= last; port++ {
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("%w; choose another port with --port", err)
}

func (l *labServer) serve(ctx context.Context, console console) error {
	token := cmp.Or(os.Getenv("JUPYTER_TOKEN"), strings.ToLower(rand.Text()))
	config, err := writeConfig(token)
	defer func() { _ = os.RemoveAll(config) }()
	if err != nil {
		return err
	}
	lessons, _ := fs.Glob(notebooks.Lessons, "*.ipynb")
	page := "/lab/tree/" + lessons[0]

	cmd := exec.CommandContext(ctx, l.program, l.arguments(page)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, console.err, console.err
	cmd.Env = append(cmd.Environ(), inFront("JUPYTER_CONFIG_PATH", config), inFront("PATH", filepath.Dir(l.program)))
	cmd.Cancel, cmd.WaitDelay = func() error { return askToStop(cmd.Process) }, labStopTimeout
	if err := cmd.Start(); err != nil {
		return err
	}
	running, stopped := context.WithCancel(ctx)
	defer stopped()
	go func() {
		address := net.JoinHostPort(loopback, strconv.Itoa(l.port))
		if awaitListener(running, address) {
			fmt.Fprintf(console.out, "\nJupyterLab is at\n  http://%s%s?token=%s\nPress Ctrl-C to stop it.\n", address, page, url.QueryEscape(token))
		}
	}()
	if err := cmd.Wait(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s failed: %w", l.program, err)
	}
	return nil
}

func (l *labServer) arguments(page string) []string {
	args := []string{
		"--ip=" + loopback, "--port=" + strconv.Itoa(l.port), "--ServerApp.port_retries=0",
		"--ServerApp.root_dir=.", "--LabApp.default_url=" + page, "--ServerApp.log_level=WARN",
		// The kernel keeps under the default limits, but a server that has fallen behind sees a flood.
		"--ZMQChannelsWebsocketConnection.iopub_data_rate_limit=1e7", "--ZMQChannelsWebsocketConnection.iopub_msg_rate_limit=1e4",
	}
	if l.noBrowser {
		args = append(args, "--no-browser")
	}
	if os.Geteuid() == 0 { // as in most containers
		args = append(args, "--allow-root")
	}
	return append(args, l.extra...)
}

// writeConfig returns a private folder of Jupyter settings. There the token wins over
// settings that turn it off, and other users cannot read it as they could an argument.
func writeConfig(token string) (dir string, err error) {
	identity, err := json.Marshal(map[string]map[string]string{"IdentityProvider": {"token": token}})
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp("", "warpbook-lab-"); err != nil {
		return "", err
	}
	// Messages cite lines, and after a reload only a control's state has its picture. These are
	// only defaults, which the user's own settings override.
	const defaults = `{"@jupyterlab/notebook-extension:tracker": {"codeCellConfig": {"lineNumbers": true}},
		"@jupyter-widgets/jupyterlab-manager:plugin": {"saveState": true}}`
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "jupyter_server_config.json"), identity, 0o600),
		os.WriteFile(filepath.Join(dir, "jupyter_lab_config.json"), identity, 0o600),
		os.Mkdir(filepath.Join(dir, "labconfig"), 0o700),
		os.WriteFile(filepath.Join(dir, "labconfig", "default_setting_overrides.json"), []byte(defaults), 0o600),
	)
}

func inFront(variable, dir string) string {
	if rest := os.Getenv(variable); rest != "" {
		dir += string(os.PathListSeparator) + rest
	}
	return variable + "=" + dir
}

func awaitListener(ctx context.Context, address string) bool {
	for ctx.Err() == nil {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return true
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
