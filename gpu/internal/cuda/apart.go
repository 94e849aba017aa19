package cuda

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"warpbook/internal/run/buffer"
)

// apart is a helper process, as its parent sees it: see helper.go.
type apart struct {
	process *os.Process
	modules *lru.Cache[*module, []uint64] // as in reply.Addresses

	mu       sync.Mutex // for one request and its reply
	in       *bufio.Reader
	out      *bufio.Writer
	requests *gob.Encoder
	replies  *gob.Decoder
	printed  *os.File
	files    []io.Closer
	ended    bool
	crashed  bool // and the program has been given the error
}

var errHelperEnded = errors.New("the card's memory was lost when a kernel crashed or was stopped")

// helperFailure is the driver's error in a helper.
type helperFailure reply

func (f *helperFailure) Error() string { return f.Failure }

func startApart() (*apart, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	printed, err := os.CreateTemp("", "warpbook-printed")
	if err != nil {
		return nil, err
	}
	// The helper appends through a file of its own, so that its offset is not ours.
	appended, err := os.OpenFile(printed.Name(), os.O_WRONLY|os.O_APPEND, 0)
	replies, replying, pipeErr := os.Pipe()
	if err = errors.Join(err, pipeErr, os.Remove(printed.Name())); err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Env, command.Stdout, command.ExtraFiles = append(os.Environ(), helperVariable+"=1"), appended, []*os.File{replying}
	requests, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err = errors.Join(err, replying.Close(), appended.Close()); err != nil {
		return nil, fmt.Errorf("the process for kernels in CUDA C cannot start: %w", err)
	}
	go func() { _ = command.Wait() }() // its end shows as that of its replies
	a := &apart{process: command.Process, in: bufio.NewReader(replies), out: bufio.NewWriter(requests), printed: printed, files: []io.Closer{printed, replies}}
	a.requests, a.replies = gob.NewEncoder(a.out), gob.NewDecoder(a.in)
	a.modules, _ = lru.NewWithEvict(maxKernels, func(_ *module, addresses []uint64) { _, _ = a.ask(request{Op: opUnload, Address: addresses[0]}, nil) })
	return a, nil
}

// ask sends a request, with data to upload or to be filled by a download.
func (a *apart) ask(r request, data []byte) (answer reply, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return answer, errHelperEnded
	}
	if err = a.requests.Encode(&r); err == nil && r.Op == opUpload {
		_, err = a.out.Write(data)
	}
	if err = errors.Join(err, a.out.Flush()); err == nil {
		err = a.replies.Decode(&answer)
	}
	if err == nil && answer.Failure != "" {
		return answer, (*helperFailure)(&answer)
	}
	if err == nil && r.Op == opDownload {
		_, err = io.ReadFull(a.in, data)
	}
	if a.ended = err != nil; a.ended {
		return answer, errHelperEnded
	}
	return answer, nil
}

func (a *apart) kill() { _ = a.process.Kill() } // it may have ended by itself

// end gives up a helper whose context is lost.
func (a *apart) end() {
	a.kill()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	for _, file := range a.files {
		_ = file.Close() // nothing in them is wanted
	}
}

// takePrinted returns what kernels have printed since the last call.
func (a *apart) takePrinted() ([]byte, error) {
	text, err := io.ReadAll(a.printed)
	if len(text) == 0 || err != nil {
		return nil, err
	}
	_, err = a.printed.Seek(0, io.SeekStart)
	return text, errors.Join(err, a.printed.Truncate(0))
}

func (a *apart) allocate(size int) (uint64, error) {
	answer, err := a.ask(request{Op: opAllocate, Size: size}, nil)
	if failure, ok := errors.AsType[*helperFailure](err); ok && failure.Code == errOutOfMemory {
		return 0, fmt.Errorf("out of memory on the card: this launch needs %d MiB more", (size+1<<20-1)>>20)
	} else if err != nil {
		return 0, err
	}
	return answer.Addresses[0], nil
}

// free fails only in a helper that has ended, and has freed all.
func (a *apart) free(address uint64) { _, _ = a.ask(request{Op: opFree, Address: address}, nil) }

func (a *apart) upload(address uint64, data []byte) error {
	_, err := a.ask(request{Op: opUpload, Address: address, Size: len(data)}, data)
	return err
}

func (a *apart) download(data []byte, address uint64) error {
	_, err := a.ask(request{Op: opDownload, Address: address, Size: len(data)}, data)
	return err
}

// resident is a program's buffer in a helper's memory.
type resident struct {
	in      *apart
	address uint64
	cleanup runtime.Cleanup
}

func (a *apart) newResident(size int, contents []byte) (buffer.Remote, error) {
	address, err := a.allocate(size)
	if err != nil {
		return nil, err
	}
	r := &resident{in: a, address: address}
	r.cleanup = runtime.AddCleanup(r, func(address uint64) { go a.free(address) }, address)
	return r, a.upload(address, contents)
}

// Download implements [buffer.Remote].
func (r *resident) Download(dst []byte) error {
	defer runtime.KeepAlive(r)
	if r.in.crashed { // as in CUDA, what the memory held is undefined
		return nil
	}
	return r.in.download(dst, r.address)
}

// Free implements [buffer.Remote].
func (r *resident) Free() {
	r.cleanup.Stop()
	r.in.free(r.address)
}
