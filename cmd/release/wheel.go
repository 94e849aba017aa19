package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"warpbook/internal/kernelspec"
)

// The format is PyPA's "Binary distribution format".

const metadata = `Metadata-Version: 2.4
Name: warpbook
Version: %s
Summary: A Jupyter kernel for learning the CUDA execution model, with or without a GPU
License-Expression: BSD-3-Clause
License-File: LICENSE
License-File: NOTICES.txt
Requires-Python: >=3.9
Provides-Extra: cuda
Requires-Dist: nvidia-cuda-nvrtc-cu12>=12.8; extra == "cuda" and sys_platform == "linux"
`

// pythonVersion is the versions that both Go and Python can spell: v1.2.3-rc.1 is 1.2.3rc1.
var pythonVersion = regexp.MustCompile(`^v(\d+(?:\.\d+)*)(?:-(a|b|rc)\.?(\d+))?$`)

var platformTags = map[string]string{
	"darwin/arm64": "macosx_12_0_arm64", "darwin/amd64": "macosx_12_0_x86_64", "windows/amd64": "win_amd64", "windows/arm64": "win_arm64",
}

var machines = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// tagFor names the platforms on which an executable runs: on Linux, by the newest glibc that it asks for.
func tagFor(platform, executable string) (string, error) {
	architecture, isLinux := strings.CutPrefix(platform, "linux/")
	if !isLinux {
		return platformTags[platform], nil
	}
	file, err := elf.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()  // it was only read
	symbols, _ := file.ImportedSymbols() // a build without cgo has none
	newest := 17
	for _, s := range symbols {
		var minor int
		_, _ = fmt.Sscanf(s.Version, "GLIBC_2.%d", &minor) // other libraries' versions leave it 0
		newest = max(newest, minor)
	}
	return fmt.Sprintf("manylinux_2_%d_%s", newest, machines[architecture]), nil
}

// wheelFile collects the files of a wheel, and the first error.
type wheelFile struct {
	*zip.Writer
	record []byte
	err    error
}

func (w *wheelFile) add(name string, mode fs.FileMode, data []byte, err error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(mode)
	file, failed := w.CreateHeader(header)
	if failed == nil {
		_, failed = file.Write(data)
	}
	sum := sha256.Sum256(data)
	w.record, w.err = fmt.Appendf(w.record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(data)), errors.Join(w.err, err, failed)
}

func (w *wheelFile) copy(name string, mode fs.FileMode, from string) {
	data, err := os.ReadFile(from)
	w.add(name, mode, data, err)
}

// wheel packs the executable in dir, a kernelspec that finds it, and the IPython extension.
func wheel(dir, version, platform string) (name string, contents []byte, err error) {
	version = pythonVersion.ReplaceAllString(version, "$1$2$3")
	executable, scripts := "warpbook", "bin"
	if strings.HasPrefix(platform, "windows/") {
		executable, scripts = "warpbook.exe", "Scripts"
	}
	tag, err := tagFor(platform, filepath.Join(dir, executable))
	if err != nil {
		return "", nil, err
	}
	var file bytes.Buffer
	w, stem := &wheelFile{Writer: zip.NewWriter(&file)}, "warpbook-"+version
	sources, _ := filepath.Glob("python/warpbook/*.*")
	for _, path := range sources {
		w.copy("warpbook/"+filepath.Base(path), 0o644, path)
	}
	w.copy(stem+".data/scripts/"+executable, 0o755, filepath.Join(dir, executable))
	// The environment need not be on PATH, so the way leads from PREFIX/share/jupyter/kernels/warpbook.
	spec, err := kernelspec.For(kernelspec.OwnFolder+"/../../../../"+scripts+"/"+executable, nil)
	w.add(stem+".data/data/share/jupyter/kernels/warpbook/kernel.json", 0o644, spec, err)
	info := stem + ".dist-info/"
	for _, licence := range []string{"LICENSE", "NOTICES.txt"} {
		w.copy(info+"licenses/"+licence, 0o644, filepath.Join(dir, licence))
	}
	w.add(info+"METADATA", 0o644, fmt.Appendf(nil, metadata, version), nil)
	w.add(info+"WHEEL", 0o644, fmt.Appendf(nil, "Wheel-Version: 1.0\nGenerator: warpbook\nRoot-Is-Purelib: false\nTag: py3-none-%s\n", tag), nil)
	w.add(info+"RECORD", 0o644, fmt.Appendf(w.record, "%sRECORD,,\n", info), nil)
	err = errors.Join(w.err, w.Close())
	return stem + "-py3-none-" + tag + ".whl", file.Bytes(), err
}
