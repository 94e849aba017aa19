// Release builds the release archives and wheels. On Linux, from the root of the repository:
//
//	go run ./cmd/release v1.2.3
//
// The Linux builds use cgo, which CUDA needs, through conda-forge's compilers where they are on
// PATH: those link against an old C library. The others have the simulator alone.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const command = "./cmd/warpbook"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/arm64", "darwin/amd64", "windows/amd64"}

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "dist", "the folder for the archives")
	only := flag.String("only", "", "build for one platform, such as linux/amd64, or here for this one")
	flag.Parse()
	if flag.NArg() != 1 || !regexp.MustCompile(`^v\d[\w.-]*$`).MatchString(flag.Arg(0)) {
		log.Fatal("usage: go run ./cmd/release [-dir DIR] [-only OS/ARCH] v1.2.3")
	}
	if *only == "here" {
		platforms = []string{runtime.GOOS + "/" + runtime.GOARCH}
	} else if *only != "" {
		platforms = []string{*only}
	}
	if err := release(flag.Arg(0), *dir); err != nil {
		log.Fatal(err)
	}
}

func release(version, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		if architecture, isLinux := strings.CutPrefix(platform, "linux/"); isLinux && architecture != runtime.GOARCH && oldLibcCompiler(architecture) == "" {
			log.Printf("%s is left out: it needs conda-forge's gcc_linux-* on PATH, as docs/install.md says", platform)
			continue
		}
		files, err := pack(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o644); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
			fmt.Printf("%s (%.1f MB)\n", filepath.Join(dir, name), float64(len(files[name]))/1e6)
		}
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}

// pack returns a platform's archive and wheel, by name.
func pack(version, platform string) (map[string][]byte, error) {
	stage, err := os.MkdirTemp("", "warpbook-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	folder := "warpbook-" + version + "-" + strings.Replace(platform, "/", "-", 1)
	if err := fill(filepath.Join(stage, folder), version, platform); err != nil {
		return nil, err
	}
	name, contents, err := archive(stage, folder, platform)
	files := map[string][]byte{name: contents}
	if !pythonVersion.MatchString(version) {
		log.Printf("there is no wheel, since Python has no such version as %s", version)
	} else if err == nil {
		name, contents, err = wheel(filepath.Join(stage, folder), version, platform)
		files[name] = contents
	}
	return files, err
}

// archive packs stage, which has one folder of that name.
func archive(stage, name, platform string) (_ string, contents []byte, err error) {
	var file bytes.Buffer
	if strings.HasPrefix(platform, "windows/") {
		w := zip.NewWriter(&file)
		err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close())
		return name + ".zip", file.Bytes(), err
	}
	compressed := gzip.NewWriter(&file)
	w := tar.NewWriter(compressed)
	err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close(), compressed.Close())
	return name + ".tar.gz", file.Bytes(), err
}

func fill(dir, version, platform string) error {
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return fmt.Errorf("copying docs (run this from the root of the repository): %w", err)
	}
	for _, name := range []string{"README.md", "LICENSE"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	flags := "-ldflags=-s -w -X warpbook/internal/version.release=" + version
	if _, err := goFor(platform, "build", "-trimpath", flags, "-o", dir+string(filepath.Separator), command); err != nil {
		return err
	}
	text, err := notices(platform)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "NOTICES.txt"), text, 0o644)
}

// notices gathers the licences of what is linked in, which ask to travel with a binary.
func notices(platform string) ([]byte, error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}Go {{$.Root}}{{end}}`
	list, err := goFor(platform, "list", "-deps", "-f", format, command)
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := filepath.Glob(filepath.Join(dir, "L[Ii][Cc][Ee][Nn][CcSs][Ee]*"))
		if len(files) == 0 {
			return nil, fmt.Errorf("found no licence for %s in %s", module, dir)
		}
		licence, err := os.ReadFile(files[0])
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "======== %s\n\n%s\n", module, licence)
	}
	return text, nil
}

func goFor(platform string, args ...string) (string, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", args...)
	cmd.Env = append(cmd.Environ(), "GOOS="+system, "GOARCH="+architecture)
	if compiler := oldLibcCompiler(architecture); system != "linux" {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
	} else if compiler != "" {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1", "CC="+compiler)
	} else {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return string(output), err
}

// oldLibcCompiler returns conda-forge's C compiler for an architecture of Linux, or "".
func oldLibcCompiler(architecture string) string {
	path, _ := exec.LookPath(machines[architecture] + "-conda-linux-gnu-cc")
	return path
}
