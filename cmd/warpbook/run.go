package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"warpbook/internal/atomicfile"
	"warpbook/internal/cell/cudac"
	"warpbook/internal/notebook/ipynb"
	"warpbook/internal/notebook/runner"
	"warpbook/internal/version"
)

// batch is one `warpbook run`.
type batch struct {
	output, html, outputDir, report string
	jobs                            int
	options                         runner.Options
	parameters                      []runner.Parameter

	progress *progress
}

// notebookResult is a notebook's entry in the report.
type notebookResult struct {
	Path    string              `json:"path"`
	Status  runner.Status       `json:"status"`
	Seconds float64             `json:"seconds"`
	Error   string              `json:"error,omitempty"`
	Cells   []runner.CellResult `json:"cells"`
}

// notRun is the status of a notebook that could not be read, run to its end or written.
const notRun runner.Status = "error"

func runCommand(flags *flag.FlagSet) action {
	var b batch
	flags.StringVar(&b.output, "output", "", "write the executed notebook to `FILE`, which may be the notebook itself")
	flags.StringVar(&b.html, "html", "", "write the executed notebook to `FILE` as a web page")
	flags.StringVar(&b.outputDir, "output-dir", "", "write the executed notebooks under `DIR`")
	flags.StringVar(&b.report, "report", "", "write the result of every cell to `FILE` as JSON")
	flags.IntVar(&b.jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` notebooks at a time (default: one per core)")
	flags.BoolVar(&b.options.KeepGoing, "keep-going", false, "run the cells after one that fails")
	flags.Func("timeout", "stop a cell after `TIME`, such as 30s or 2m (default: no limit)", b.setTimeout)
	flags.Func("p", "set a parameter, as `NAME=VALUE`; may be repeated", b.addParameter)
	var program cudac.Source
	flags.Func("I", "look for a program's headers in `DIR`; may be repeated", appendTo(&program.IncludeDirs))
	flags.Func("D", "define a program's macro, as `NAME[=VALUE]`; may be repeated", appendTo(&program.Defines))
	return func(ctx context.Context, args []string, console console) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		end := slices.Index(args, "--")
		isProgram := end > 0 && slices.ContainsFunc(args[:end], isCSource)
		if err := checkFlags(flags, isProgram); err != nil {
			return err
		}
		if isProgram {
			context.AfterFunc(ctx, stop) // a second Ctrl-C ends a program that waits for input
			return runProgram(ctx, program, args[:end], args[end+1:], console)
		}
		if b.jobs < 1 {
			return usagef("--jobs must be at least 1")
		}
		tasks, err := b.plan(args)
		if err != nil {
			return err
		}
		// With nowhere else to go, the outputs of a single notebook go to the terminal.
		echo := len(tasks) == 1 && b.output+b.html+b.outputDir+b.report == ""
		b.progress = newProgress(console, len(tasks), echo)
		return b.runAll(ctx, tasks)
	}
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}

// checkFlags refuses those that are for the other kind of operand.
func checkFlags(flags *flag.FlagSet, isProgram bool) (err error) {
	flags.Visit(func(f *flag.Flag) {
		if forProgram := f.Name == "I" || f.Name == "D"; forProgram && !isProgram {
			err = usagef("-%s is for CUDA C files, not notebooks", f.Name)
		} else if !forProgram && isProgram {
			err = usagef("%s%s is for notebooks, not CUDA C files", "--"[:min(2, len(f.Name))], f.Name)
		}
	})
	return err
}

func (b *batch) setTimeout(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("write a time such as 30s or 2m")
	}
	b.options.Timeout = limit
	return nil
}

func (b *batch) addParameter(text string) error {
	p, err := runner.ParseParameter(text)
	if slices.ContainsFunc(b.parameters, func(q runner.Parameter) bool { return q.Name == p.Name }) {
		return fmt.Errorf("%s is given twice", p.Name)
	}
	b.parameters = append(b.parameters, p)
	return err
}

func (b *batch) runAll(ctx context.Context, tasks []task) error {
	results := make([]notebookResult, len(tasks))
	var group errgroup.Group
	group.SetLimit(b.jobs)
	for i, t := range tasks {
		group.Go(func() error {
			results[i] = b.runOne(ctx, t)
			b.progress.finished(results[i])
			return nil
		})
	}
	_ = group.Wait() // failures are in the results

	passed := 0
	for _, result := range results {
		if result.Status == runner.OK {
			passed++
		}
	}
	b.progress.summary(passed)
	if b.report != "" {
		if err := writeReport(b.report, results, passed); err != nil {
			return err
		}
	}
	if passed < len(results) {
		return errReported
	}
	return nil
}

func (b *batch) runOne(ctx context.Context, t task) notebookResult {
	start := time.Now()
	cells, err := b.execute(ctx, t)
	result := notebookResult{Path: t.input, Status: runner.OK, Seconds: runner.Seconds(time.Since(start)), Cells: append([]runner.CellResult{}, cells...)}
	switch {
	case err != nil && ctx.Err() != nil:
		result.Status, result.Error = notRun, "stopped before its end; nothing was written"
	case err != nil:
		result.Status, result.Error = notRun, err.Error()
	case slices.ContainsFunc(cells, runner.CellResult.Bad):
		result.Status = runner.Failed
	}
	return result
}

func (b *batch) execute(ctx context.Context, t task) ([]runner.CellResult, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	notebook, err := ipynb.Read(t.input)
	if err != nil {
		return nil, err
	}
	if err := runner.Inject(notebook, b.parameters); err != nil {
		return nil, err
	}
	options := b.options
	options.Dir = filepath.Dir(t.input)
	options.Ran = func(cell *ipynb.Cell, done, total int) { b.progress.ran(t.input, cell, done, total) }
	cells, err := runner.Run(ctx, notebook, options)
	if err == nil {
		err = ctx.Err() // the last cell may have been cut short
	}
	if err == nil && t.output != "" {
		err = atomicfile.Write(t.output, notebook.Encode(), 0o644)
	}
	if err == nil && b.html != "" {
		var page []byte
		if page, err = runner.Page(notebook, filepath.Base(t.input)); err == nil {
			err = atomicfile.Write(b.html, page, 0o644)
		}
	}
	return cells, err
}

func writeReport(path string, results []notebookResult, passed int) error {
	report, err := json.MarshalIndent(struct {
		Version   string           `json:"version"`
		Passed    int              `json:"passed"`
		Failed    int              `json:"failed"`
		Notebooks []notebookResult `json:"notebooks"`
	}{version.String(), passed, len(results) - passed, results}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(report, '\n'), 0o644)
}
