package worker

import (
	"os"

	"warpbook/kernel/internal/pipe"
)

// stream is the pipe behind os.Stdout or os.Stderr, which a cell may close or assign to.
type stream struct {
	variable **os.File
	given    *os.File // what the variable holds at first
	own      *os.File // out of cells' reach
}

func newStream(variable **os.File) (stream, error) {
	own, err := pipe.Duplicate(*variable)
	return stream{variable, *variable, own}, err
}

// reopen undoes an earlier cell's Close. It does so in place, for the loggers and writers
// that hold the file. A variable that a cell has pointed at another open file stays so.
func (s stream) reopen() {
	if isClosed(s.given) {
		if fresh, err := pipe.Duplicate(s.own); err == nil {
			*s.given = *fresh
		}
	}
	if *s.variable != s.given && isClosed(*s.variable) {
		*s.variable = s.given
	}
}

func isClosed(file *os.File) bool {
	_, err := file.Stat()
	return err != nil
}
