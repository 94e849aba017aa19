package main

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"warpbook/gpu"
	"warpbook/install"
	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
)

// verdict is a line of doctor's report. What can be done without is only noted.
type verdict string

const (
	healthy verdict = "ok"
	noted   verdict = "note"
	broken  verdict = "FAIL"
)

const checkTimeout = time.Minute

func doctorCommand(*flag.FlagSet) action {
	return func(ctx context.Context, _ []string, console console) (err error) {
		lab, _ := install.FindLab()
		fmt.Fprintln(console.out, versionLine())
		for _, c := range []struct {
			subject string
			check   func(ctx context.Context, lab string) (verdict, string)
		}{
			{"JupyterLab", checkLab}, {"widgets", checkWidgets}, {"kernelspec", checkKernelspec},
			{"card", checkCard}, {"NVRTC", checkNVRTC}, {"launch", checkLaunch},
		} {
			limited, cancel := context.WithTimeout(ctx, checkTimeout)
			v, text := c.check(limited, lab)
			cancel()
			fmt.Fprintf(console.out, "%-4s  %-10s  %s\n", v, c.subject, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 18)))
			if v == broken {
				err = errReported
			}
		}
		return err
	}
}

func checkLab(ctx context.Context, lab string) (verdict, string) {
	if lab == "" {
		return noted, "none on PATH that runs and has jupyter_server 2 or later\n`warpbook lab` sets one up; `warpbook run` needs none"
	}
	version, err := exec.CommandContext(ctx, lab, "--version").Output()
	if err != nil {
		return broken, fmt.Sprintf("%s does not start: %v\ninstall it again, or take it off PATH and let `warpbook lab` set one up", lab, err)
	}
	return healthy, fmt.Sprintf("%s, at %s", strings.TrimSpace(string(version)), lab)
}

func checkWidgets(_ context.Context, lab string) (verdict, string) {
	switch {
	case lab == "":
		return noted, "they come with the JupyterLab that `warpbook lab` sets up"
	case !install.HasWidgets(lab):
		return noted, "missing, so sliders are still pictures\n" + widgetsRemedy
	}
	return healthy, "jupyterlab_widgets is installed"
}

func checkKernelspec(ctx context.Context, lab string) (verdict, string) {
	dir, program, err := install.FindKernel(lab)
	remedy := "\nrun: warpbook install"
	if prefix, shared := strings.CutSuffix(filepath.ToSlash(dir), "/share/jupyter/kernels/warpbook"); shared && filepath.Base(prefix) != ".local" {
		remedy += " --prefix " + filepath.FromSlash(prefix)
	}
	if err != nil {
		return broken, err.Error() + remedy
	}
	version, err := exec.CommandContext(ctx, program, "version").Output()
	if err != nil {
		return broken, fmt.Sprintf("%s does not start: %v%s", program, err, remedy)
	}
	if installed := strings.TrimSpace(string(version)); installed != versionLine() {
		return noted, fmt.Sprintf("%s has another version: %s%s", dir, installed, remedy)
	}
	return healthy, dir
}

func checkCard(context.Context, string) (verdict, string) {
	card, err := gpu.Card()
	if err != nil {
		return noted, err.Error() + "\nwithout a card, launches run on the simulator"
	}
	return healthy, fmt.Sprintf("%s, %d SMs", card.Name(), card.SMs())
}

// checkNVRTC compiles for a simulated device, so that it says something without a driver too.
func checkNVRTC(context.Context, string) (verdict, string) {
	empty, err := gpu.Compile("func empty(t gpu.Thread) {}", "empty")
	if err != nil {
		return broken, err.Error()
	}
	run, err := gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}.Try(empty)
	if err != nil {
		return broken, err.Error()
	}
	if _, err := run.Compiled(); err != nil {
		return noted, err.Error() + "\nonly a card and Run.Compiled need it"
	}
	return healthy, "it compiled a GPU kernel"
}

// checkLaunch goes all the way: sockets, worker, interpreter, compiler and default device.
func checkLaunch(ctx context.Context, _ string) (verdict, string) {
	notebook := ipynb.New()
	cell := ipynb.NewCodeCell(`out := make([]int, 64)
run := gpu.Launch(2, 32, func(t gpu.Thread) { out[t.Global().X] = t.Global().X })
if out[63] != 63 { panic("the launch gave a wrong result") }
fmt.Print(run.Device)`)
	notebook.Cells = append(notebook.Cells, cell)
	results, err := runner.Run(ctx, notebook, runner.Options{})
	switch {
	case err != nil:
		return broken, err.Error()
	case results[0].Bad():
		return broken, results[0].Error
	}
	return healthy, "a cell launched a GPU kernel on " + strings.TrimSpace(cell.Outputs[len(cell.Outputs)-1].PlainText())
}
