package zmtp

import (
	"encoding/binary"
	"errors"
)

// From the ZMTP 3.0 specification, https://rfc.zeromq.org/spec/23/.
const (
	greetingSize = 64
	moreFlag     = 1
	longFlag     = 2
	commandFlag  = 4
)

const maxFrames = 1024

var (
	errTooLarge      = errors.New("ZeroMQ message is too large")
	errCommandInside = errors.New("ZeroMQ command inside a message")
)

// sizeCheck follows the frame headers in a byte stream, so that a message is refused
// before zmq4 allocates the size that it declares.
type sizeCheck struct {
	limit  uint64
	skip   uint64 // bytes until the next header
	header []byte // the part of a header seen so far
	total  uint64 // bytes and frames of the present message
	frames int
}

func newSizeCheck(limit uint64) sizeCheck { return sizeCheck{limit: limit, skip: greetingSize} }

func (c *sizeCheck) scan(data []byte) error {
	for len(data) > 0 {
		if c.skip > 0 {
			n := min(c.skip, uint64(len(data)))
			c.skip -= n
			data = data[n:]
			continue
		}
		c.header = append(c.header, data[0])
		data = data[1:]
		var err error
		switch long := c.header[0]&longFlag != 0; {
		case !long && len(c.header) == 2:
			err = c.frame(uint64(c.header[1]))
		case long && len(c.header) == 9:
			err = c.frame(binary.BigEndian.Uint64(c.header[1:]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sizeCheck) frame(size uint64) error {
	flags := c.header[0]
	c.header = c.header[:0]
	if size > c.limit-c.total || c.frames == maxFrames {
		return errTooLarge
	}
	if flags&commandFlag != 0 && c.frames > 0 {
		return errCommandInside
	}
	c.skip = size
	c.total += size
	c.frames++
	if flags&moreFlag == 0 {
		c.total, c.frames = 0, 0
	}
	return nil
}
