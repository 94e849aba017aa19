package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpbook/internal/notebook/ipynb"
	"warpbook/kernel"
)

// TestMain lets the test binary stand in for warpbook, when it is started with a command.
func TestMain(m *testing.M) {
	kernel.RunWorker()
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		main()
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// warpbook runs a command line, and checks its exit status and what it says.
func warpbook(t *testing.T, line string, status int, parts ...string) {
	t.Helper()
	var said strings.Builder
	if got := execute(t.Context(), strings.Fields(line), console{&said, &said}); got != status {
		t.Errorf("warpbook %s: exit status %d, want %d\n%s", line, got, status, &said)
	}
	wantIn(t, said.String(), parts...)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// write saves a notebook. A cell's first line may be a tag, after a #.
func write(t *testing.T, path string, cells ...string) {
	notebook := ipynb.New()
	for _, source := range cells {
		var tags []string
		if first, rest, _ := strings.Cut(source, "\n"); strings.HasPrefix(first, "#") {
			source, tags = rest, []string{first[1:]}
		}
		notebook.Cells = append(notebook.Cells, ipynb.NewCodeCell(source, tags...))
	}
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, notebook.Encode(), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestWrongCommandLineNamesTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", "1")
	write(t, "b.ipynb", "1")
	for line, want := range map[string]string{
		"":                                      "Usage",
		"lba":                                   `no command "lba"`,
		"install here":                          `unexpected argument "here"`,
		"lab lessons":                           "--dir",
		"run":                                   "at least one notebook",
		"run --nonsense a.ipynb":                "nonsense",
		"run --jobs 0 a.ipynb":                  "at least 1",
		"run --timeout soon a.ipynb":            "such as 30s",
		"run -p 4096 a.ipynb":                   "name=value",
		"run -p n=1 -p n=2 a.ipynb":             "twice",
		"run --html x.html a.ipynb b.ipynb":     "for one notebook",
		"run --report a.ipynb b.ipynb":          "a.ipynb would be overwritten",
		"run --output x --html x a.ipynb":       "but it is an executed notebook",
		"run a.ipynb --output .":                "a folder",
		"run --output x --output-dir y a.ipynb": "not both",
	} {
		warpbook(t, line, 2, want)
	}
	warpbook(t, "help run", 0, "--timeout TIME", "-p NAME=VALUE")
	warpbook(t, "--version", 0, "warpbook ")
}

func TestRunStopsAtAFailureAndStillWritesTheNotebook(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", `fmt.Println(6 * 7)`, "#raises-exception\npanic(1)", "#skip-execution\npanic(2)", "nowhere", `fmt.Println(7 * 8)`)
	warpbook(t, "run a.ipynb", 1, "42\n", "cell 4:", "undefined: nowhere")
	warpbook(t, "run a.ipynb --output a.ipynb --html pages/a.html", 1)
	for _, path := range []string{"a.ipynb", "pages/a.html"} {
		text := read(t, path)
		if wantIn(t, text, "42", "undefined: nowhere"); strings.Contains(text, "56\\n") || strings.Contains(text, ">56") {
			t.Errorf("the cell after the failure ran:\n%s", text)
		}
	}
	warpbook(t, "run --keep-going a.ipynb", 1, "56\n")
}

func TestRunReplacesNoReadOnlyFile(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", "1")
	check(t, os.Mkdir("out", 0o755))
	check(t, os.Chmod("a.ipynb", 0o444))
	for option, path := range map[string]string{"--output kept": "kept", "--html page": "page", "--report json": "json", "--output-dir out": "out/a.ipynb"} {
		check(t, os.WriteFile(path, []byte("mine"), 0o444))
		if warpbook(t, "run a.ipynb "+option, 2, filepath.FromSlash(path)+" is read-only"); read(t, path) != "mine" {
			t.Errorf("%s was replaced", path)
		}
	}
	warpbook(t, "run a.ipynb --output a.ipynb", 2, "a.ipynb is read-only")
}

func TestRunFailsForAGoroutineAndKeepsLongOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.ipynb", "for i := range 20000 { fmt.Println(i) }", "var wg sync.WaitGroup\nwg.Go(func() { check.Equal(1, 2) })\nwg.Wait()")
	warpbook(t, "run a.ipynb", 1, "\n10000\n", "want 2")
}

func TestRunRunsACUDAProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("WARPBOOK_DEVICE", "t4")
	check(t, os.Mkdir("inc", 0o755))
	for name, text := range map[string]string{
		"inc/twice.h": "int twice(int);",
		"twice.cpp":   "#include \"twice.h\"\nint twice(int n) { return 2 * n; }",
		"a.cu":        "\ufeff// caf\xe9\r\n#include <stdio.h>\r\n#include <twice.h>\r\nint main(int c, char **v) { printf(\"%d %s\\n\", twice(N), v[c - 1]); return c; }\r\n",
		"race.cu":     "__global__ void k(int *p) { *p = threadIdx.x; }\nint main() { int *p; cudaMalloc(&p, 4); k<<<1, 64>>>(p); }",
		"ok.cu":       "int main() {}",
	} {
		check(t, os.WriteFile(name, []byte(text), 0o644))
	}
	warpbook(t, "run ok.cu", 0)
	warpbook(t, "run -Iinc a.cu twice.cpp -D N=21 -- -x b.cu", 3, "42 b.cu\n")
	warpbook(t, "run race.cu", 1, "error: race.cu:1:", "race on p[0]")
	warpbook(t, "run a.cu -I inc", 1, "a.cu:4:", "twice(N)", "^")
	warpbook(t, "run twice.cpp -I inc", 1, "no main")
	warpbook(t, "run missing.cu", 1, "missing.cu")
	warpbook(t, "run ok.cu 7", 2, "after --")
	warpbook(t, "run ok.cu --html x", 2, "--html is for notebooks")
	warpbook(t, "run a.ipynb -DN", 2, "-D is for CUDA C files")
}

func TestRunSetsParametersAndWorksInTheNotebooksFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in/a.ipynb", "#parameters\nn, scale := 4, float32(1)\nconst tile = 2",
		`_, err := os.Stat("a.ipynb")`+"\n"+`fmt.Printf("%d %T %d %v", n, scale, len([tile]int{}), err)`)
	warpbook(t, "run -p n=4096 -p scale=2 -p tile=8 in/a.ipynb", 0, "4096 float32 8 <nil>")
	warpbook(t, "run -p size=1 in/a.ipynb", 1, "no cell uses size")
}

func TestOneBadSubmissionHarmsNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "class/good/hw.ipynb", "1")
	write(t, "class/good/.ipynb_checkpoints/hw.ipynb", "nowhere")
	write(t, "class/endless/hw.ipynb", "kept := 42", "for {}", "kept")
	write(t, "class/fatal/hw.ipynb", "var mu sync.Mutex\nmu.Unlock()", "1")
	check(t, os.WriteFile("class/broken.ipynb", []byte(`{"cells": [`), 0o644))
	warpbook(t, "run --keep-going --timeout 3 --jobs 4 --output-dir out --report report.json class missing.ipynb", 1, "1 of 5 notebooks ok", "cut short")

	var report struct {
		Passed, Failed int
		Notebooks      []notebookResult
	}
	check(t, json.Unmarshal([]byte(read(t, "report.json")), &report))
	got := fmt.Sprint(report.Passed, report.Failed)
	for _, notebook := range report.Notebooks {
		got += fmt.Sprintf("\n%s %s:", filepath.ToSlash(notebook.Path), notebook.Status)
		for _, cell := range notebook.Cells {
			got += " " + string(cell.Status)
		}
	}
	wantIn(t, got, `1 4
class/broken.ipynb error:
class/endless/hw.ipynb failed: ok timeout ok
class/fatal/hw.ipynb failed: failed ok
class/good/hw.ipynb ok: ok
missing.ipynb error:`)
	wantIn(t, read(t, "out/class/endless/hw.ipynb"), "time limit of 3s", `"42"`)
}

func TestKernelReadsTheConnectionFileThatTheStoresPythonHid(t *testing.T) {
	appData := filepath.Join(t.TempDir(), "AppData")
	t.Setenv("APPDATA", filepath.Join(appData, "Roaming"))
	t.Setenv("LOCALAPPDATA", filepath.Join(appData, "Local"))
	for _, name := range []string{"Roaming/jupyter/runtime/kernel-1.json", "Local/Temp/kernel-2.json"} {
		hidden := filepath.Join(appData, "Local/Packages/PythonSoftwareFoundation.Python.3.12_qbz5n2kfra8p0/LocalCache", name)
		check(t, os.MkdirAll(filepath.Dir(hidden), 0o755))
		check(t, os.WriteFile(hidden, []byte("{"), 0o600))
		warpbook(t, "kernel "+filepath.Join(appData, name), 1, hidden, "JSON")
	}
	missing := filepath.Join(appData, "Roaming", "kernel-3.json")
	warpbook(t, "kernel "+missing, 1, missing)
}

func TestDoctorFollowsInstallAndUninstall(t *testing.T) {
	for _, name := range []string{"JUPYTER_DATA_DIR", "HOME", "XDG_CACHE_HOME", "LocalAppData", "PATH", "JUPYTER_PATH"} {
		t.Setenv(name, t.TempDir())
	}
	if _, err := os.Stat("/usr/local/share/jupyter/kernels/warpbook"); err != nil {
		warpbook(t, "doctor", 1, "FAIL  kernelspec", "run: warpbook install")
	}
	warpbook(t, "install", 0, os.Getenv("JUPYTER_DATA_DIR"))
	warpbook(t, "doctor", 0, "note  JupyterLab", "ok    kernelspec", "  card  ", "  NVRTC  ", "ok    launch")
	warpbook(t, "uninstall", 0, "Removed")
	warpbook(t, "uninstall", 0, "nothing to remove")
}
