package module

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"warpbook/kernel/internal/stdlib"

	"golang.org/x/mod/modfile"
)

// location is where a package is.
type location struct {
	dir, path  string
	isStandard bool
	listing    *listing // that it was found in, if the toolchain found it
}

// listing is what the toolchain says of a package and of all that it imports.
type listing map[string]listed

type listed struct {
	ImportPath, Dir string
	Standard        bool
	Error           *struct{ Err string }
}

// find resolves an import in the first of these that has it: the importer's own build, a
// relative path, the importer's module, the notebook's folder, the modules that go.mod
// requires, and all modules.
func (s *search) find(importPath string, from location) (location, error) {
	if from.listing != nil {
		return from.listing.find(importPath)
	}
	if build.IsLocalImport(importPath) {
		at := s.folder(filepath.Join(from.dir, importPath))
		if !isFolder(at.dir) {
			return at, fmt.Errorf("there is no folder %s", at.dir)
		}
		return at, nil
	}
	bare, _, hasVersion := strings.Cut(importPath, "@")
	if !filepath.IsLocal(bare) || strings.HasPrefix(bare, "-") {
		return location{}, errors.New("write the path of a module, or that of a folder from the notebook's, such as ./helpers")
	}
	own := enclosingModule(from.dir)
	if rest, ok := strings.CutPrefix(importPath+"/", own.path+"/"); ok && isFolder(filepath.Join(own.dir, rest)) {
		return location{dir: filepath.Join(own.dir, rest), path: importPath}, nil
	}
	if dir := filepath.Join(s.notebook, importPath); isFolder(dir) {
		return s.folder(dir), nil
	}
	if own.requires(importPath) && !hasVersion {
		required, err := s.list(from.dir, nil, importPath)
		if err != nil {
			return location{}, err
		}
		return required.find(importPath)
	}
	if !isLikeModule(importPath) {
		return location{}, ErrNotFound
	}
	if s.downloads[importPath] == nil {
		found, err := s.download(importPath)
		if err != nil {
			return location{}, err
		}
		s.downloads[importPath] = found
	}
	return s.downloads[importPath].find(bare)
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// folder gives a package a path that no built-in one has.
func (s *search) folder(dir string) location {
	relative, _ := filepath.Rel(s.notebook, dir) // it cannot fail, as dir was made from the other
	if relative = filepath.ToSlash(relative); !build.IsLocalImport(relative) {
		relative = "./" + relative
	}
	return location{dir: dir, path: relative}
}

func (l *listing) find(importPath string) (location, error) {
	p := (*l)[importPath]
	if p.Dir == "" && p.Error != nil {
		return location{}, errors.New(p.Error.Err)
	} else if p.Dir == "" {
		return location{}, errors.New("the Go toolchain did not find it")
	}
	return location{p.Dir, importPath, p.Standard, l}, nil
}

// goMod is what a go.mod file says.
type goMod struct {
	dir, path, language string
	required            []*modfile.Require
}

func (m goMod) requires(importPath string) bool {
	return slices.ContainsFunc(m.required, func(r *modfile.Require) bool { return strings.HasPrefix(importPath+"/", r.Mod.Path+"/") })
}

// enclosingModule has no path if there is none.
func enclosingModule(dir string) goMod {
	const unstated = "go1.16" // as the toolchain assumes
	for ; ; dir = filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if file, err := modfile.ParseLax("go.mod", text, nil); err == nil && file.Module != nil {
			m := goMod{dir, file.Module.Mod.Path, unstated, file.Require}
			if file.Go != nil {
				m.language = version.Lang("go" + file.Go.Version)
			}
			return m
		}
		if strings.Contains(filepath.Base(dir), "@v") { // a module in the cache, from before go.mod
			return goMod{language: unstated}
		}
		if dir == filepath.Dir(dir) {
			return goMod{language: GoVersion}
		}
	}
}

// download asks for a package in a module of its own, so that no file of the user's changes.
// With no network, the newest version in the module cache will do; that was verified as it came in.
func (s *search) download(importPath string) (*listing, error) {
	dir, err := os.MkdirTemp("", "warpbook-import-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := writeEmptyModule(dir); err != nil {
		return nil, err
	}
	env := []string{"GOWORK=off"}
	if _, online := s.run(dir, env, "get", importPath); online != nil {
		cache, _ := s.run(dir, env, "env", "GOMODCACHE")
		proxy := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(string(bytes.TrimSpace(cache))), "cache/download")}
		env = append(env, "GOPROXY="+proxy.String(), "GOSUMDB=off", "GONOPROXY=none")
		if _, err := s.run(dir, env, "get", importPath); err != nil {
			return nil, online
		}
	}
	bare, _, _ := strings.Cut(importPath, "@")
	return s.list(dir, env, bare)
}

// writeEmptyModule stands empty packages in for Warpbook's, which the toolchain could not download.
func writeEmptyModule(dir string) (err error) {
	write := func(name, text string) {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666))
	}
	write("go.mod", "module notebook\nrequire warpbook v0.0.0\nreplace warpbook => ./warpbook\n")
	write("warpbook/go.mod", "module warpbook\n")
	for name, importPath := range stdlib.Paths() {
		if strings.HasPrefix(importPath, "warpbook/") {
			write(importPath+"/empty.go", "package "+name+"\n")
		}
	}
	return err
}

func (s *search) list(dir string, env []string, importPath string) (*listing, error) {
	out, err := s.run(dir, env, "list", "-e", "-deps", "-json=ImportPath,Dir,Standard,Error", "-tags="+strings.Join(tags, ","), importPath)
	found := listing{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		var p listed
		err = decoder.Decode(&p)
		found[p.ImportPath] = p
	}
	return &found, err
}

// run runs the go command. Its error is the command's own words, without its progress.
func (s *search) run(dir string, env []string, args ...string) ([]byte, error) {
	command := exec.CommandContext(s.ctx, "go", args...)
	command.Dir, command.WaitDelay = dir, time.Second
	command.Env = append(command.Environ(), env...)
	out, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("a module needs the Go toolchain, and go is not on PATH; install Go, or put the package in a folder beside the notebook")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(exit.Stderr))), func(line string) bool { return strings.HasPrefix(line, "go: downloading") })
		return nil, errors.New(cmp.Or(strings.TrimSpace(strings.Join(lines, "")), err.Error()))
	}
	return out, err
}
