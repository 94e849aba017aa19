package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// task is a notebook to run, and where to write it, if anywhere.
type task struct{ input, output string }

// plan finds the notebooks, and refuses before anything runs what would lose work.
func (b *batch) plan(args []string) ([]task, error) {
	inputs, err := findNotebooks(args, b.outputDir)
	switch {
	case err != nil:
		return nil, err
	case len(inputs) == 0:
		return nil, usagef("name at least one notebook")
	case len(inputs) > 1 && b.output+b.html != "":
		return nil, usagef("--output and --html are for one notebook, and there are %d; use --output-dir", len(inputs))
	case b.output != "" && b.outputDir != "":
		return nil, usagef("give --output or --output-dir, not both")
	}
	tasks := make([]task, len(inputs))
	root := commonFolder(inputs)
	for i, input := range inputs {
		tasks[i] = task{input, b.output}
		if b.outputDir != "" {
			// The folders are kept, since every student's file has the same name.
			tasks[i].output = filepath.Join(b.outputDir, strings.TrimPrefix(absolute(input), root))
		}
	}
	return tasks, b.checkDestinations(tasks)
}

func (b *batch) checkDestinations(tasks []task) error {
	uses := map[string]string{}
	for _, t := range tasks {
		uses[resolved(t.input)] = "a notebook to run"
	}
	claim := func(path, use string) error {
		if path == "" {
			return nil
		}
		if other := uses[resolved(path)]; other != "" {
			return usagef("%s would be %s, but it is %s", path, use, other)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return usagef("%s would be %s, but it is a folder", path, use)
		}
		uses[resolved(path)] = use
		return os.MkdirAll(filepath.Dir(path), 0o755)
	}
	// `--report *.ipynb` must not overwrite the first student's work.
	for _, path := range []string{b.report, b.html} {
		if isNotebook(path) {
			return usagef("%s would be overwritten with something that is not a notebook", path)
		}
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	for _, t := range tasks {
		if err := checkWritable(t.output); err != nil {
			return err
		}
		if !sameFile(t.input, t.output) {
			if err := claim(t.output, "an executed notebook"); err != nil {
				return err
			}
		}
	}
	if err := claim(b.html, "the web page"); err != nil {
		return err
	}
	return claim(b.report, "the report")
}

// checkWritable refuses a read-only file, which an atomic write would replace all the same.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close()
	}
	if err != nil || info.Mode().Perm()&0o222 == 0 { // root can open anything
		return usagef("%s is read-only; make it writable, or choose another file", path)
	}
	return nil
}

// findNotebooks replaces each folder by the notebooks under it, and drops repeats.
func findNotebooks(args []string, outputDir string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	for _, arg := range args {
		paths := []string{arg} // a missing file is that notebook's failure, not the batch's
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			if paths, err = notebooksUnder(arg, outputDir); err != nil {
				return nil, err
			}
		}
		for _, path := range paths {
			if !seen[absolute(path)] {
				seen[absolute(path)] = true
				found = append(found, path)
			}
		}
	}
	return found, nil
}

func notebooksUnder(dir, outputDir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if err != nil || name == "." {
			return err
		}
		// Jupyter's checkpoints, and what macOS adds to archives.
		litter := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"
		switch {
		case entry.IsDir() && (litter || sameFile(path, outputDir)):
			return fs.SkipDir
		case !entry.IsDir() && !litter && isNotebook(name):
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("there is no .ipynb file under %s", dir)
	}
	return paths, err
}

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// commonFolder returns the deepest folder that holds all the paths, with a final separator.
func commonFolder(paths []string) string {
	folder, _ := filepath.Split(absolute(paths[0]))
	for _, path := range paths {
		for folder != "" && !strings.HasPrefix(absolute(path), folder) {
			folder, _ = filepath.Split(folder[:len(folder)-1])
		}
	}
	return folder
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return absolute(path)
}
