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

// InputOf returns the standard input of a cell, for any goroutine to read.
func InputOf(cell context.Context) io.Reader {
	if k, ok := cell.Value(lineReaderKey{}).(*lineReader); ok {
		return cellInput{cell, k}
	}
	return strings.NewReader("")
}

func input() io.Reader { return InputOf(machine.Context()) }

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

type cellInput struct {
	cell context.Context
	*lineReader
}

// Read ends a goroutine of the cell if that is interrupted, and gives any other the error.
func (in cellInput) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.line.Len() == 0 {
		line, err := in.readLine(in.cell)
		if machine.Context().Err() != nil {
			machine.Halt()
		}
		if err != nil {
			return 0, err
		}
		in.line.Reset(line + "\n")
	}
	return in.line.Read(p)
}
