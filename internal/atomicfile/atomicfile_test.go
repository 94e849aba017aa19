//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWriteReplacesTheTargetOfALinkAndKeepsItsMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(target)
	if err := errors.Join(err, Write(link, []byte("new"), 0o644)); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	before, _ := io.ReadAll(reader)
	after, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if string(before) != "old" || string(after) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("an open reader saw %q and a new one %q; the mode is %v; the folder holds %v", before, after, info.Mode(), entries)
	}
}

func TestErrorNamesTheFileThatWasAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	if err := Write(path, nil, 0o644); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}
