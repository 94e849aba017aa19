package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"warpbook/internal/atomicfile"
)

// Lessons copies files into dir, and returns how many were new. A file that is already
// there is someone's work, and stays as it is.
func Lessons(files fs.FS, dir string) (copied int, err error) {
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		copied++
		return atomicfile.Write(path, data, 0o644)
	})
	return copied, err
}
