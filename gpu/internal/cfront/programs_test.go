package cfront_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"warpbook/gpu/internal/cfront"
	"warpbook/gpu/internal/cprogram"
	"warpbook/internal/test/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// eachProgram gives every program in a folder, with what the file beside it says that it prints.
func eachProgram(t *testing.T, folder string, test func(t *testing.T, path, want string)) {
	paths, _ := filepath.Glob(filepath.Join("testdata", folder, "*.cu"))
	if len(paths) == 0 {
		t.Fatal("no programs in", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, read(t, strings.TrimSuffix(path, "cu")+"txt")) })
	}
}

func printsWithoutFindings(t *testing.T, path, want string) {
	program, err := cfront.Compile(t.Context(), path, read(t, path), cfront.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	result, err := cprogram.Run(t.Context(), program, cprogram.Options{Stdout: &out})
	if err != nil {
		t.Fatal(err)
	}
	if result.Failed() {
		t.Error(result.Findings[0].Message)
	}
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestHostProgramsPrintWhatIsRecorded(t *testing.T) {
	eachProgram(t, "programs", printsWithoutFindings)
}

func TestTheRecordsAreWhatTheSystemsCompilerGives(t *testing.T) {
	compiler := testenv.Need(t, "g++")
	eachProgram(t, "programs", func(t *testing.T, path, want string) {
		built := filepath.Join(t.TempDir(), "program")
		if log, err := exec.Command(compiler, "-std=c++17", "-w", "-x", "c++", path, "-o", built).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
		if got, err := exec.Command(built).Output(); err != nil || string(got) != want {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	})
}
