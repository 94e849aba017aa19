package session

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"warpbook/internal/test/testenv"
)

// The modules are among Warpbook's own requirements, so the toolchain has them.
func TestRealModulesGiveWhatCompiledGoGives(t *testing.T) {
	toolchain := testenv.Need(t, "go")
	for _, s := range readSections(t, "testdata/modules/programs.txt") {
		t.Run(s.heading, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "main.go")
			writeFile(t, file, s.body)
			want, err := exec.Command(toolchain, "run", file).Output()
			if err != nil || len(want) == 0 {
				t.Fatalf("go run printed %q: %v", want, err)
			}
			n := newNotebook(t)
			n.run(s.body)
			n.play(section{"stdout", string(want)})
		})
	}
}

// publish adds a version of a module, with one file of Go, to a module proxy in a folder.
func publish(t *testing.T, proxy, module, version, requires, code string) {
	goMod := "module " + module + "\ngo 1.26\n" + requires
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	for name, text := range map[string]string{"go.mod": goMod, "code.go": code} {
		file, _ := files.Create(module + "@" + version + "/" + name) // errors come again from Close
		_, _ = file.Write([]byte(text))
	}
	if err := files.Close(); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"list": version, version + ".info": `{"Version": "` + version + `"}`, version + ".mod": goMod, version + ".zip": archive.String(),
	} {
		writeFile(t, filepath.Join(proxy, module, "@v", name), text)
	}
}

func TestAModuleIsDownloadedAndThenFoundOffline(t *testing.T) {
	testenv.Need(t, "go")
	proxy := t.TempDir()
	publish(t, proxy, "example.test/base", "v1.0.0", "", "package base\nconst N = 1")
	publish(t, proxy, "example.test/base", "v1.1.0", "", "package base\nconst N = 2")
	publish(t, proxy, "example.test/top", "v1.0.0", "require example.test/base v1.0.0",
		"package top\nimport (\"database/sql/driver\"; \"example.test/base\")\nfunc N() (int, bool) { return base.N, driver.IsValue(int64(1)) }")
	publish(t, proxy, "example.test/web", "v1.0.0", "", "package web\nimport _ \"net/http\"")
	const kernel = "package kernels\nimport \"warpbook/gpu\"\nfunc Fill(t gpu.Thread, out []int) { out[t.Lane()] = 7 }"
	publish(t, proxy, "example.test/kernels", "v1.0.0", "", kernel)
	publish(t, proxy, "example.test/kernels", "v1.1.0", "require warpbook v0.0.0\nreplace warpbook => ../warpbook", kernel)
	t.Chdir(t.TempDir())
	t.Setenv("GOPROXY", (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(proxy))}).String())
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")

	n := newNotebook(t)
	n.play(section{"cell gives: 1 true", `import "example.test/top"; top.N()`})
	n.play(section{"cell gives: 2", `import "example.test/base"; base.N`})
	n.play(section{"cell gives: 1", `import "example.test/base@v1.0.0"; base.N`})
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		n.play(section{"cell gives: [7 7]", `import "example.test/kernels@` + version + `"
			out := make([]int, 2)
			gpu.Config{Grid: 1, Block: 2, Device: gpu.T4}.Launch(kernels.Fill, out)
			out`})
	}
	n.play(section{`cell fails: cannot import "example.test/none": | example.test/none`, `import "example.test/none"`})
	n.play(section{`cell fails: it imports "net/http": it is not among`, `import "example.test/web"`})

	t.Setenv("GOPROXY", "off")
	newNotebook(t).play(section{"cell gives: 1 true", `import "example.test/top"; top.N()`})

	t.Setenv("PATH", "")
	newNotebook(t).play(section{"cell fails: go is not on PATH", `import "example.test/top"`})
}

func TestADownloadCanBeInterrupted(t *testing.T) {
	testenv.Need(t, "go")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		interrupt()
		<-request.Context().Done()
	}))
	defer proxy.Close()
	t.Setenv("GOPROXY", proxy.URL)
	if _, err := newNotebook(t).Execute(ctx, 1, `import "example.test/slow"`); err == nil || err.Name != "Interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestAnImportedPackageHasCompletionAndHelp(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "course/c.go", "package course\n\n// Double gives twice n.\nfunc Double(n int) int { return 2 * n }\n")
	n := newNotebook(t)
	n.run(`import "course"`)
	const code = "import \"course\"\ncourse.Double"
	if help, _ := n.Inspect(code, len(code)); !strings.Contains(help, "gives twice n") || !strings.Contains(help, "course/c.go, line 4") {
		t.Errorf("got %q", help)
	}
	if got := fmt.Sprint(n.Complete("course.Do", len("course.Do"))); !strings.Contains(got, "Double") {
		t.Errorf("got %s", got)
	}
}
