// Package atomicfile replaces a file so that a reader, or a crash, finds either the old
// content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write is [os.WriteFile], done atomically. It follows a symbolic link, and keeps the
// permissions of a file that exists.
func Write(path string, data []byte, perm fs.FileMode) error {
	err := write(path, data, perm)
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary file's name
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte, perm fs.FileMode) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() { // such as /dev/stdout
		return os.WriteFile(path, data, perm)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	name := filepath.Join(filepath.Dir(path), ".warpbook-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(name) }()
	if exists {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return os.Rename(name, path)
}
