// Warpbook is a Jupyter kernel in which Go cells launch GPU kernels, and the commands
// that install it, start JupyterLab with it and run notebooks through it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"warpbook/internal/version"
	"warpbook/kernel"
)

// command is one of warpbook's subcommands.
type command struct {
	name, operands, summary string
	// setUp declares the flags, and returns what to do with the other arguments.
	setUp func(*flag.FlagSet) action
}

type action func(ctx context.Context, args []string, console console) error

type console struct{ out, err io.Writer }

var commands = []command{
	{"lab", "[-- JUPYTERLAB-OPTION...]", "install the kernel, copy out the lessons and start JupyterLab", labCommand},
	{"run", "NOTEBOOK... | FILE.cu... [-- ARGUMENT...]", "execute notebooks, folders of them, or a CUDA C program, with no Jupyter", runCommand},
	{"install", "", "make the kernel known to Jupyter", installCommand},
	{"uninstall", "", "remove the kernel, and the JupyterLab that lab set up; notebooks stay", uninstallCommand},
	{"doctor", "", "check Jupyter, the kernel and the GPU, and say how to mend them", doctorCommand},
	{"version", "", "print the version", versionCommand},
	{"kernel", "CONNECTION-FILE", "serve one notebook; Jupyter runs this", kernelCommand},
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

func main() {
	kernel.RunWorker()
	os.Exit(execute(context.Background(), os.Args[1:], console{os.Stdout, os.Stderr}))
}

// execute returns the exit status: 1 for a failure, 2 for a wrong command line.
func execute(ctx context.Context, args []string, console console) int {
	if len(args) == 0 {
		printCommands(console.err)
		return 2
	}
	name := strings.TrimLeft(args[0], "-")
	if name == "help" || name == "h" {
		if len(args) == 1 {
			printCommands(console.out)
			return 0
		}
		name, args = args[1], []string{args[1], "--help"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(console.err, "warpbook: there is no command %q\n\n", args[0])
		printCommands(console.err)
		return 2
	}
	var status exitStatus
	switch err := commands[i].execute(ctx, args[1:], console); {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, new(usageError)):
		fmt.Fprintf(console.err, "warpbook %s: %v\nSee: warpbook help %[1]s\n", name, err)
		return 2
	case !errors.Is(err, errReported):
		fmt.Fprintf(console.err, "warpbook %s: %v\n", name, err)
	}
	return 1
}

func (c command) execute(ctx context.Context, args []string, console console) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	do := c.setUp(flags)
	if c.name == "kernel" && len(args) > 1 && !strings.HasPrefix(args[0], "-") {
		args = args[:1] // some front ends add arguments of their own after the file
	}
	operands, err := parseMixed(flags, detachValues(args))
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(console.out, flags)
		return nil
	case err != nil:
		return usageError{err}
	case c.operands == "" && len(operands) > 0:
		return usagef("unexpected argument %q", operands[0])
	}
	return do(ctx, operands, console)
}

// parseMixed also takes flags that follow an operand, which package flag alone would
// take for more operands. After a CUDA C file it keeps the --, where the program's own begin.
func parseMixed(flags *flag.FlagSet, args []string) (operands []string, err error) {
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		if flags.NArg() == 0 {
			if slices.ContainsFunc(operands, isCSource) {
				operands = append(operands, "--")
			}
			return append(operands, literal...), nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

func printCommands(w io.Writer) {
	fmt.Fprint(w, "Warpbook runs GPU kernels written in Go or CUDA C in Jupyter notebooks, with or without a GPU.\n\nUsage: warpbook COMMAND\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-10s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nStart with: warpbook lab\nFor a command's options: warpbook help COMMAND\n")
}

func (c command) printHelp(w io.Writer, flags *flag.FlagSet) {
	var options strings.Builder
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		dashes := "--"[:min(2, len(f.Name))]
		fmt.Fprintf(&options, "  %-20s %s\n", dashes+f.Name+" "+value, usage)
	})
	usage := "warpbook " + c.name
	if options.Len() > 0 {
		usage += " [OPTION...]"
	}
	fmt.Fprintf(w, "Usage: %s\n\n%s%s.\n\n%s", strings.TrimSpace(usage+" "+c.operands), strings.ToUpper(c.summary[:1]), c.summary[1:], &options)
}

func versionCommand(*flag.FlagSet) action {
	return func(_ context.Context, _ []string, console console) error {
		fmt.Fprintln(console.out, versionLine())
		return nil
	}
}

func versionLine() string {
	return fmt.Sprintf("warpbook %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
