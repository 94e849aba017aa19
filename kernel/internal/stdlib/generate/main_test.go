package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// The standard library's files are left alone: they stay right for later Go releases,
// which only add to what they list.
func TestGeneratedFilesAreUpToDate(t *testing.T) {
	files, err := generate(own, "own")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", name))
		if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date; run: go generate ./kernel/internal/stdlib", name)
		}
	}
}
