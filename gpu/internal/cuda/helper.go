package cuda

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"
	"unsafe"

	"warpbook/gpu/internal/cuda/dl"
	"warpbook/internal/run/record"
)

// A kernel in CUDA C has no bounds checks and polls no flag, so a fault costs it its context
// and only killing its process stops it. It therefore runs in a helper: this executable again,
// with a context of its own. This file is that side. Requests come on standard input, each
// followed by any bytes to upload; replies go to the first extra file, each followed by any
// bytes downloaded. What kernels print goes to standard output.

const helperVariable = "WARPBOOK_CARD_HELPER"

func init() {
	if os.Getenv(helperVariable) != "" {
		serveAsHelper()
	}
}

type operation uint8

const (
	opAllocate operation = iota + 1
	opFree
	opUpload
	opDownload
	opCopy
	opLoad
	opUnload
	opLaunch
)

type request struct {
	Op            operation
	Address, From uint64 // Address is also a module or a function
	Size          int    // also of dynamic shared memory
	Cubin         []byte
	Symbols       []string // the kernel's, and then the variables'
	Shape         record.Shape
	Args          [][]byte
}

type reply struct {
	Addresses []uint64 // for opLoad, of the module and of each symbol
	Elapsed   time.Duration
	Failure   string
	Code      int
}

type helper struct {
	*Card
	in     *bufio.Reader
	out    *bufio.Writer
	chunk  []byte
	fflush dl.Func
}

func serveAsHelper() {
	signal.Ignore(os.Interrupt) // Jupyter signals the whole group, and whoever waits decides
	runtime.LockOSThread()
	h := &helper{Card: &Card{}, in: bufio.NewReader(os.Stdin), out: bufio.NewWriter(os.NewFile(3, "replies")), chunk: make([]byte, 4<<20)}
	go exitWithParent()
	requests, replies := gob.NewDecoder(h.in), gob.NewEncoder(h.out)
	broken := h.open()
	for {
		var r request
		if requests.Decode(&r) != nil {
			os.Exit(0)
		}
		answer, err := reply{}, broken
		if err == nil {
			err = h.perform(&r, &answer)
		}
		if err != nil {
			answer.Failure, answer.Code = err.Error(), codeOf(err)
		}
		if replies.Encode(&answer) != nil || r.Op == opDownload && err == nil && h.send(r.Address, r.Size) != nil || h.out.Flush() != nil {
			os.Exit(1)
		}
	}
}

// exitWithParent ends a helper whose kernel never would.
func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(1)
}

func (h *helper) open() error {
	if _, err := h.startDriver(driverLibrary); err != nil {
		return err
	}
	libc, err := dl.Open("libc.so.6")
	if err == nil {
		h.fflush, err = libc.Find("fflush")
	}
	if err != nil {
		return err
	}
	return errors.Join(
		h.call(h.deviceGet, uintptr(unsafe.Pointer(&h.handle)), 0),
		h.call(h.contextRetain, uintptr(unsafe.Pointer(&h.context)), uintptr(h.handle)),
		h.call(h.contextSet, h.context),
		h.call(h.streamCreate, uintptr(unsafe.Pointer(&h.work)), streamNonBlocking),
		h.call(h.eventCreate, uintptr(unsafe.Pointer(&h.start)), 0),
		h.call(h.eventCreate, uintptr(unsafe.Pointer(&h.end)), 0))
}

func (h *helper) perform(r *request, answer *reply) error {
	switch r.Op {
	case opAllocate:
		answer.Addresses = []uint64{0}
		return h.call(h.alloc, uintptr(unsafe.Pointer(&answer.Addresses[0])), uintptr(max(r.Size, 1)))
	case opFree:
		return h.call(h.free, uintptr(r.Address))
	case opUpload:
		return h.receive(r.Address, r.Size)
	case opCopy:
		return h.duplicate(r.Address, r.From, r.Size)
	case opLoad:
		return h.loadModule(r, answer)
	case opUnload:
		return h.call(h.moduleUnload, uintptr(r.Address))
	case opLaunch:
		return h.launchText(r, answer)
	default:
		return nil
	}
}

func (h *helper) receive(address uint64, size int) (err error) {
	for done := 0; done < size; done += len(h.chunk) {
		part := h.chunk[:min(len(h.chunk), size-done)]
		if _, failed := io.ReadFull(h.in, part); failed != nil {
			os.Exit(0)
		}
		if err == nil {
			err = h.upload(address+uint64(done), part)
		}
	}
	return err
}

func (h *helper) send(address uint64, size int) error {
	for done := 0; done < size; done += len(h.chunk) {
		part := h.chunk[:min(len(h.chunk), size-done)]
		if err := h.download(part, address+uint64(done)); err != nil {
			return err
		}
		if _, err := h.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (h *helper) loadModule(r *request, answer *reply) error {
	found := make([]uint64, 1+len(r.Symbols))
	into := func(i int) unsafe.Pointer { return unsafe.Pointer(&found[i]) }
	if err := h.call(h.moduleLoad, uintptr(into(0)), uintptr(unsafe.Pointer(&r.Cubin[0]))); err != nil {
		return err
	}
	var static, most int
	err := errors.Join(
		h.call(h.moduleFunction, uintptr(into(1)), uintptr(found[0]), uintptr(unsafe.Pointer(cString(r.Symbols[0])))),
		h.attribute(h.functionAttribute, uintptr(found[1]), functionStaticShared, &static),
		h.attribute(h.deviceAttribute, uintptr(h.handle), deviceSharedOptIn, &most),
		h.call(h.functionSetAttribute, uintptr(found[1]), functionMaxShared, uintptr(most-static)))
	for i, symbol := range r.Symbols[1:] {
		err = errors.Join(err, h.call(h.moduleGlobal, uintptr(into(2+i)), 0, uintptr(found[0]), uintptr(unsafe.Pointer(cString(symbol)))))
	}
	answer.Addresses = found
	return err
}

func (h *helper) launchText(r *request, answer *reply) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := make([]*byte, len(r.Args)+1)
	for i, arg := range r.Args {
		args[i] = &arg[0]
		pinner.Pin(args[i])
	}
	grid, block := r.Shape.Grid, r.Shape.Block
	defer h.fflush.Call(0)
	if err := errors.Join(
		h.call(h.eventRecord, h.start, h.work),
		h.call(h.launchKernel, uintptr(r.Address), uintptr(grid.X), uintptr(grid.Y), uintptr(grid.Z), uintptr(block.X), uintptr(block.Y), uintptr(block.Z),
			uintptr(r.Size), h.work, uintptr(unsafe.Pointer(&args[0])), 0),
		h.call(h.eventRecord, h.end, h.work),
	); err != nil {
		return err
	}
	if err := h.call(h.contextWait); err != nil {
		return err
	}
	err := h.call(h.eventElapsed, uintptr(unsafe.Pointer(&h.milliseconds)), h.start, h.end)
	answer.Elapsed = time.Duration(float64(h.milliseconds) * float64(time.Millisecond))
	return err
}
