package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warpbook/internal/cell/cudac"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/memlimit"
)

// exitStatus is a program's own, which becomes the command's.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func isCSource(path string) bool {
	return slices.Contains([]string{".cu", ".c", ".cc", ".cpp", ".cxx"}, strings.ToLower(filepath.Ext(path)))
}

// detachValues turns -DN=4 into -D N=4, and likewise -I, since that is how compilers are called.
func detachValues(args []string) (detached []string) {
	for i, arg := range args {
		switch {
		case arg == "--":
			return append(detached, args[i:]...)
		case len(arg) > 2 && arg[2] != '=' && (arg[:2] == "-D" || arg[:2] == "-I"):
			detached = append(detached, arg[:2], arg[2:])
		default:
			detached = append(detached, arg)
		}
	}
	return detached
}

func readSources(s cudac.Source, files []string) (cudac.Source, error) {
	for _, file := range files {
		if !isCSource(file) {
			return s, usagef("%s is not a CUDA C file; run notebooks apart from programs, and put a program's arguments after --", file)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return s, err
		}
		s.Files = append(s.Files, cudac.File{Name: file, Text: string(text), Dir: filepath.Dir(file)})
	}
	return s, nil
}

// runProgram is `warpbook run` for CUDA C.
func runProgram(ctx context.Context, s cudac.Source, files, args []string, console console) error {
	s, err := readSources(s, files)
	if err != nil {
		return err
	}
	if _, _, remark := memlimit.SetFromEnvironment(); remark != "" {
		fmt.Fprintln(console.err, "warpbook:", remark)
	}
	var outcome cudac.Outcome
	unit, err := cudac.Compile(ctx, s)
	if err == nil && !unit.HasMain() {
		err = fmt.Errorf("%s has no main function", strings.Join(files, ", "))
	}
	if err == nil {
		outcome, err = unit.Run(ctx, cudac.Surroundings{
			Args: args, Stdin: os.Stdin, Stdout: console.out, Stderr: console.err,
			Notice: func(text string) { fmt.Fprintln(console.err, "warpbook:", text) },
		})
	}
	for _, f := range outcome.Findings {
		fmt.Fprintf(console.err, "%s: %s\n", f.Kind.Level(), f.Message)
	}
	refused, isRefused := errors.AsType[source.Errors](err)
	switch {
	case isRefused:
		fmt.Fprintln(console.err, strings.Join(refused.Lines(), "\n"))
		return errReported
	case errors.Is(err, context.Canceled):
		return errors.New(strings.TrimSpace("interrupted\n" + strings.TrimPrefix(err.Error(), context.Canceled.Error())))
	case err != nil:
		return err
	case outcome.Errors() != "":
		return errReported
	case outcome.ExitStatus != 0:
		return exitStatus(outcome.ExitStatus)
	}
	return nil
}
