package native

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"warpbook/kernel/internal/machine"
)

// lineReader is a cell's standard input, which asks for a line whenever it runs dry.
type lineReader struct {
	readLine func(context.Context) (string, error)

	mu   sync.Mutex
	line strings.Reader
}

type lineReaderKey struct{}

// WithInput returns a context for a cell whose standard input comes from readLine.
// What the cell leaves unread is dropped, so that it cannot answer a later one.
func WithInput(ctx context.Context, readLine func(context.Context) (string, error)) context.Context {
	return context.WithValue(ctx, lineReaderKey{}, &lineReader{readLine: readLine})
}

func input() io.Reader {
	if k, ok := machine.Context().Value(lineReaderKey{}).(*lineReader); ok {
		return k
	}
	return strings.NewReader("")
}

// standardInput is the input of whichever cell reads it, as a Scanner may outlive its cell.
type standardInput struct{}

func (standardInput) Read(p []byte) (int, error) { return input().Read(p) }

// Reader converts a file to an io.Reader, with the cell's input in place of os.Stdin.
func Reader(f *os.File) io.Reader {
	if f == os.Stdin {
		return standardInput{}
	}
	return f
}

// fill needs k.mu to be held.
func (k *lineReader) fill() error {
	if k.line.Len() > 0 {
		return nil
	}
	ctx := machine.Context()
	line, err := k.readLine(ctx)
	if ctx.Err() != nil {
		machine.Halt()
	}
	if err == nil {
		k.line.Reset(line + "\n")
	}
	return err
}

func (k *lineReader) Read(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.fill(); err != nil {
		return 0, err
	}
	return k.line.Read(p)
}
